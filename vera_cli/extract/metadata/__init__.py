"""Reads what a page says about itself, such as its title, author and date. Start at `fields`."""
