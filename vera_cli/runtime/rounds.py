"""Ends a long job on time, and lets the next run go on where it stopped."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken, Clock
from vera_cli.wording import naming

T = TypeVar("T")
Job = Callable[[CancelToken], Generator[T, None, None]]


def in_time(job: Job[T], seconds: float | None, stop: CancelToken) -> Generator[T, None, None]:
    """Runs `job` on a token that expires after `seconds`, and then raises, once it has given what it has."""
    return job(stop) if seconds is None else _until(seconds, job, stop)


def _until(seconds: float, job: Job[T], stop: CancelToken) -> Generator[T, None, None]:
    with Clock(seconds, stop).token() as token, closing(job(token)) as answers:
        yield from answers
        if not token.remaining:
            raise VeraError("max_time", naming("max_time", after=f" ended the run after {seconds:g} s"))


class Round:
    """One pass through a list or a site, which may take several runs. `saved` is from the last one."""

    def __init__(self, saved: str | None) -> None:
        self._before = {entry[1:]: entry[0] == "+" for entry in (saved or "").split()}
        self._met: set[str] = set()
        self._done: dict[str, bool] = {}
        self._untried: set[str] = set()
        self._has_given_all = False

    def left_of(self, items: Iterable[T], name_of: Callable[[T], str]) -> Iterator[T]:
        """Those that no run of this round has tried, and last the failures, which might take all the time."""
        failed = []
        for item in items:
            self._met.add(key := _key(name_of(item)))
            if key not in self._before:
                self._untried.add(key)
                yield item
            elif not self._before[key]:
                failed.append(item)
        self._has_given_all = True
        yield from failed

    def has_done(self, name: str) -> bool:
        return self._before.get(_key(name), False)

    def note(self, name: str, succeeded: bool) -> None:
        self._done[_key(name)] = succeeded

    def to_save(self, was_cut: bool) -> str | None:
        """A run that got no further ends the round too, or one stuck item would keep the rest stale."""
        has_tried_all = self._has_given_all and self._untried <= self._done.keys()
        if was_cut and not has_tried_all and self._done.keys() - self._before.keys():
            entries = self._before | self._done
        else:  # the rest may be of another list under the same name
            ours = self._met | self._done.keys()
            entries = {key: succeeded for key, succeeded in self._before.items() if key not in ours}
        return " ".join("-+"[succeeded] + key for key, succeeded in entries.items()) or None


def _key(name: str) -> str:
    import hashlib

    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
