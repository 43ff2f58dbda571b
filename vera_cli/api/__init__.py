"""vera as a Python library. The command, the menu and the MCP server are all built on it.

with Vera() as vera:
    found = vera.search("tide tables", read=1)
    page = vera.fetch(found.results[0].url, max_chars=0)
"""

from vera_cli.api.crawl import Crawl
from vera_cli.api.vera import Vera
from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry
from vera_cli.pages.page import Page
from vera_cli.pages.summary import Summary
from vera_cli.search.results import Attempt, Hit, SearchResult

__all__ = ["Attempt", "Crawl", "Entry", "Hit", "Page", "SearchResult", "Summary", "Vera", "VeraError"]
