"""Turns a PDF into Markdown or plain text, from the fonts and positions of its words. Start at `reader`."""
