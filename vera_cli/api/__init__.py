"""vera as a Python library. The command, the menu and the MCP server are all built on it.

with Vera() as vera:
    found = vera.search("tide tables", read=1)
    page = vera.fetch(found.results[0].url)
"""

from typing import TYPE_CHECKING

from vera_cli.api.vera import Vera
from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry
from vera_cli.pages.page import Page
from vera_cli.pages.summary import Summary
from vera_cli.runs.run import Run
from vera_cli.search.results import Attempt, Hit, SearchResult

if TYPE_CHECKING:
    from vera_cli.runs.inputs.source import read_table
    from vera_cli.runs.inputs.table import Table
else:

    def __getattr__(name: str) -> object:
        """Tables load only when asked for, so that they slow no search."""
        if name not in ("Table", "read_table"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from vera_cli.runs.inputs import source

        return getattr(source, name)


Crawl = Run  # what `Vera.crawl` gives

__all__ = [
    "Attempt", "Crawl", "Entry", "Hit", "Page", "Run", "SearchResult", "Summary", "Table", "Vera",
    "VeraError", "read_table",
]  # fmt: skip
