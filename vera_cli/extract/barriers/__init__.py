"""Recognises pages that stand in place of the content. Start at `check`."""
