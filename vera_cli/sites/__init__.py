"""Whole sites: crawling them, and mirroring pages to a folder."""
