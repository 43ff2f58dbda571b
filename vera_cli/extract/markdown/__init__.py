"""Writes the content as Markdown or plain text. Start at `writer`."""
