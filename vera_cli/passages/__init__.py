"""Chooses the parts of a page that bear on a query. Standard library only, and no I/O."""
