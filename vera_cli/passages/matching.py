"""Finds which units of a page hold each term, without cutting the page into words."""

from bisect import bisect_right

from vera_cli.passages.layout import UnitLayout
from vera_cli.passages.markup import blank_tags
from vera_cli.passages.terms import Query, Term, fold

Hits = dict[int, int]  # for each unit that holds a term, where it first does


class Matches:
    """Where the terms of a query are in one page."""

    def __init__(self, layout: UnitLayout, query: Query) -> None:
        self.layout = layout
        self.folded = blank_tags(fold(layout.words))
        self._ends = [unit.end for unit in layout.units]
        self.hits = {term: self._find(term) for term in query.terms}
        self.matched = any(
            hits and term.weight == 1 and term.in_full in self.folded for term, hits in self.hits.items()
        )

    def _find(self, term: Term) -> Hits:
        text, ends, hits = self.folded, self._ends, {}
        stem, starts_word, ending = term.stem, term.starts_word, term.longest_ending
        position = text.find(stem)
        while position >= 0:
            after = position + len(stem)
            if not (starts_word and position and _same_word(text[position - 1], stem[0])) and (
                ending is None or _ends_within(text[after : after + ending + 1], stem[-1], ending)
            ):
                unit = bisect_right(ends, position)
                if unit == len(ends):
                    break
                hits[unit] = position
                after = ends[unit]
            position = text.find(stem, after)
        return hits


def _same_word(neighbour: str, edge: str) -> bool:
    """Whether two characters side by side are of one word. A name may touch Chinese or Thai."""
    return neighbour.isdigit() if edge.isdigit() else neighbour.isalpha() and neighbour < "\u0e00"


def _ends_within(rest: str, edge: str, longest: int) -> bool:
    if len(rest) <= longest or not _same_word(rest[0], edge):
        return True
    return longest > 0 and not rest.isalpha()
