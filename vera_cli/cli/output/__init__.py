"""Formats, tables and the streams that they go to."""
