"""Rewrites the many ways of building a thing into one plain way, before scoring. Start at `form`."""
