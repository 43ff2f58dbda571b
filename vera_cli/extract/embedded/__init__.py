"""Reads a story that is only in the data of a page's scripts. Start at `story`."""
