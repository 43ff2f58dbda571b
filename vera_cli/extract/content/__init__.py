"""Cleans a page, cuts it into blocks of text, and chooses the blocks to keep."""
