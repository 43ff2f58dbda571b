"""The hits of a search that are new to an alert."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import chain

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import identity
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.results import SearchResult
from vera_cli.search.searcher import Searcher


class NewHits:
    def __init__(self, searcher: Searcher) -> None:
        assert searcher.alert
        self._alert, self._read = searcher.alert, searcher.plan.read
        self._given_unread: set[str] = set()

    @contextmanager
    def handing_over(self, found: SearchResult, seconds: float, stop: CancelToken) -> Iterator[None]:
        """Marks the hits as seen once the block has ended. An overlapping run is waited for for `seconds`."""
        alert = self._alert if found.results and not found.amends else None
        with alert.turn(seconds, stop) if alert else nullcontext():
            if alert:
                given = self._given_unread
                found.settle(
                    [h for h in found.results if not (alert.has_seen(h.url) or identity(h.url) in given)]
                )
            yield
            if alert and (hits := found.results):
                # A stop may have come before a hit's page was read. Then a later run must report it again.
                unread = [hit.url for hit in hits[: self._read] if not hit.page]
                self._given_unread.update(map(identity, unread))
                alert.remember(hit.url for hit in hits if hit.url not in unread)

    def each(
        self,
        run: Callable[[CancelToken], Generator[SearchResult, None, None]],
        parent: CancelToken,
        marks_first: bool,
    ) -> Generator[SearchResult, None, None]:
        """If the state fails, the batch stops, but first gives what it has bought, unmarked."""
        with parent.child() as stop, closing(run(stop)) as answers:
            for found in answers:
                not_given = [found]
                try:
                    with self.handing_over(found, limits.LOCK_SECONDS, stop):
                        if not marks_first:
                            yield not_given.pop()
                    yield from not_given
                except VeraError:
                    stop.set()
                    yield from chain(not_given, answers)
                    raise
