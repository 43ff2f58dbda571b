"""What `Vera.crawl` gives."""

from collections.abc import Generator

from vera_cli.pages.page import Page
from vera_cli.pages.summary import Summary


class Crawl:
    """An iterator of a site's pages, nearest to the start first. `summary` is of the crawl so far."""

    def __init__(self, pages: Generator[Page], summary: Summary) -> None:
        self._pages = pages
        self.summary = summary

    def __iter__(self) -> Crawl:
        return self

    def __next__(self) -> Page:
        return next(self._pages)

    def finish(self) -> Summary:
        """Runs to the end, for a caller that only wants the files."""
        for _ in self._pages:
            pass
        return self.summary

    def close(self) -> None:
        """Cancels what is under way, and leaves the output folder in order."""
        self._pages.close()
