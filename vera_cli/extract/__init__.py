"""Turns the bytes of a page or a PDF into an article. Start at `html` or `pdf`."""
