"""What the library gives for a batch, a list or a crawl."""

from collections.abc import Generator
from typing import Self

from vera_cli.pages.summary import Summary


class Run[R]:
    """An iterator of results, in order. The work is done as the loop takes them, and `summary` is of that."""

    def __init__(self, results: Generator[R], summary: Summary) -> None:
        self._results = results
        self.summary = summary

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> R:
        return next(self._results)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def finish(self) -> Summary:
        """Runs to the end, for a caller that only wants the files."""
        for _ in self._results:
            pass
        return self.summary

    def close(self) -> None:
        """Cancels what is under way, and leaves the output in order."""
        self._results.close()
