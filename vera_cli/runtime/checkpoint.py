"""Lets an alert or a mirror go on where `max_time` ended its last run."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

# An item that was under way at the end of one run is cut, and at the end of two, stuck.
_DONE, _FAILED, _CUT, _STUCK = "+", "x", "-", "!"


class Checkpoint:
    """One pass through a list or a site, which may take several runs of `jobs` items at once.

    `saved` is from the last run. It may also hold other lists, and rounds of another `kind`.
    """

    def __init__(self, saved: str | None, jobs: int, kind: str = "") -> None:
        self._before = {entry[1:]: entry[0] for entry in (saved or "").split()}
        self._jobs, self._kind = jobs, kind
        self._met: set[str] = set()
        self._given: dict[str, None] = {}
        self._finished: dict[str, str] = {}
        self._has_met_all = False

    def left_of[T](self, items: Iterable[T], name_of: Callable[[T], str]) -> Iterator[T]:
        """Those that no run of this round has done, with the ones that might take all the time last."""
        later: dict[str, list[tuple[str, T]]] = {_CUT: [], _FAILED: [], _STUCK: []}
        for item in items:
            self._met.add(key := self._key(name_of(item)))
            if (mark := self._before.get(key)) in later:
                later[mark].append((key, item))
            elif mark != _DONE:
                self._given[key] = None
                yield item
        self._has_met_all = True
        for key, item in chain(*later.values()):
            self._given[key] = None
            yield item

    def has_done(self, name: str) -> bool:
        return self._before.get(self._key(name)) == _DONE

    def note(self, name: str, succeeded: bool) -> None:
        self._finished[self._key(name)] = _DONE if succeeded else _FAILED

    def to_save(self, was_cut: bool) -> str | None:
        marks, met = self._before | self._finished, self._met | self._finished.keys()
        unfinished = [key for key in list(self._given) if key not in self._finished]
        for key in unfinished[: self._jobs]:  # these were under way
            marks[key] = _STUCK if key in self._before else _CUT
        has_had_turn = self._has_met_all and all(marks.get(key, _CUT) != _CUT for key in met)
        # A run that gets no further ends the round too, or the rest would stay stale.
        if not was_cut or has_had_turn or marks == self._before:
            marks = {key: mark for key, mark in marks.items() if key not in met or mark == _STUCK}
        return " ".join(mark + key for key, mark in marks.items()) or None

    def _key(self, name: str) -> str:
        import hashlib

        return hashlib.sha256(f"{self._kind} {name}".encode(errors="replace")).hexdigest()[:16]
