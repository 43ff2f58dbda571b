"""Says how likely each unit of a page is to hold the answer, for what it costs to give."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import log
from operator import mul
from typing import NamedTuple

from vera_cli.passages.layout import Layout
from vera_cli.passages.matching import Matches
from vera_cli.passages.terms import Query, Term

_DECAY = 0.7
_PHRASE_REACH = 12
_DIGIT = re.compile(r"\d")
_COST_EXPONENT = 1.0
_OVERHEAD = 40


class Signals(NamedTuple):
    """One number for each unit, for each thing that speaks for it."""

    own: list[float]  # the share of the query that it holds
    phrases: list[float]  # terms side by side, as in the query
    before: list[float]  # terms that it lacks and the unit before it has
    after: list[float]
    paragraph: list[float]
    section: list[float]
    heading: list[float]  # terms in its heading or its definition's term
    under_heading: list[float]  # the same, fading with the distance from there
    parents: list[float]
    trail: list[float]  # matches further back, fading
    approach: list[float]
    early: list[float]
    leads: list[float]  # how near it is to the start of its section
    length: list[float]
    code: list[float]
    number: list[float]  # it has a figure, and the query asks for one


WEIGHTS = (8.0, 2.0, 2.0, 1.0, 3.0, 2.0, 2.0, 2.0, 1.0, 0.5, 0.5, 0.3, 0.3, 0.6, -0.3, 1.0)


def weigh_terms(pages: Sequence[Matches], query: Query) -> dict[Term, float]:
    """Each term's share of the query. A term counts for more when few units of these pages hold it."""
    units = sum(len(page.layout.units) for page in pages)
    weights = {}
    for term in query.terms:
        if count := sum(len(page.hits[term]) for page in pages):
            weights[term] = term.weight * log(1 + (units - count + 0.5) / (count + 0.5))
    total = sum(weight for term, weight in weights.items() if not term.stands_for)
    scale = (20 * max(total, 3)) ** 0.5  # a longer query gives more evidence, but not in proportion
    return {term: weight / scale for term, weight in weights.items()}


def score_units(page: Matches, query: Query, weights: dict[Term, float]) -> list[float]:
    """For each unit, the logarithm of its odds of being the answer, a character."""
    rows = zip(*read_signals(page, query, weights), strict=True)
    return [
        sum(map(mul, row, WEIGHTS)) - _COST_EXPONENT * log(unit.end - unit.start + _OVERHEAD)
        for row, unit in zip(rows, page.layout.units, strict=True)
    ]


def read_signals(page: Matches, query: Query, weights: dict[Term, float]) -> Signals:
    """Everything that a score is made of."""
    units, text = page.layout.units, page.folded
    holders = _holders(page, weights)
    own, before, after = _nearby(holders, len(units))
    heading, parents = _inherited(page.layout, own)
    leads = [1 / (index - unit.owner) for index, unit in enumerate(units)]
    return Signals(
        own=own,
        phrases=_phrases(page, weights),
        before=before,
        after=after,
        paragraph=_shared(holders, [unit.block for unit in units], saturation=0.2),
        section=_shared(holders, [unit.owner for unit in units], saturation=1.2),
        heading=heading,
        under_heading=list(map(mul, heading, leads)),
        parents=parents,
        trail=_fading(own),
        approach=_fading(own[::-1])[::-1],
        early=[-log(index + 2) for index in range(len(units))],
        leads=leads,
        length=[log(end - start - text.count("\0", start, end) + 10) for start, end, _, _, _, _ in units],
        code=[unit.kind == "code" for unit in units],
        number=[query.wants_number and bool(_DIGIT.search(text, unit.start, unit.end)) for unit in units],
    )


Holders = list[tuple[float, set[int]]]


def _holders(page: Matches, weights: dict[Term, float]) -> Holders:
    """Each term's weight, and the units where it counts. A synonym counts only in place of its word."""
    holders = []
    counted: dict[str, set[int]] = {}
    for term, weight in weights.items():
        already = counted.setdefault(term.stands_for or term.stem, set())
        holders.append((weight, page.hits[term].keys() - already))
        already.update(page.hits[term])
    return holders


def _nearby(holders: Holders, count: int) -> tuple[list[float], list[float], list[float]]:
    own, before, after = [0.0] * count, [0.0] * (count + 1), [0.0] * (count + 1)
    for weight, units in holders:
        for index in units:
            own[index] += weight
            if index + 1 not in units:
                before[index + 1] += weight
            if index - 1 not in units:
                after[index - 1] += weight
    return own, before[:count], after[:count]


def _phrases(page: Matches, weights: dict[Term, float]) -> list[float]:
    phrases = [0.0] * len(page.layout.units)
    for first, second in pairwise(term for term in weights if term.weight == 1):
        reach = len(first.stem) + len(second.stem) + _PHRASE_REACH
        for index in page.hits[first].keys() & page.hits[second].keys():
            position = page.hits[first][index]
            if page.folded.find(second.stem, position + 1, position + reach) >= 0:
                phrases[index] += min(weights[first], weights[second])
    return phrases


def _shared(holders: Holders, groups: list[int], saturation: float) -> list[float]:
    """For each unit, the BM25 score of the group that it is in."""
    sizes = Counter(groups)
    scores = dict.fromkeys(sizes, 0.0)
    typical = len(groups) / max(1, len(sizes))
    for weight, units in holders:
        for group, count in Counter(map(groups.__getitem__, units)).items():
            scores[group] += weight * count / (count + saturation * (0.25 + 0.75 * sizes[group] / typical))
    return [scores[group] for group in groups]


def _inherited(layout: Layout, own: list[float]) -> tuple[list[float], list[float]]:
    heading: list[float] = []
    parents: list[float] = []
    for unit in layout.units:
        owner = unit.owner
        heading.append(own[owner] if owner >= 0 else 0.0)
        parents.append(heading[owner] + parents[owner] / 2 if owner >= 0 else 0.0)
    return heading, parents


def _fading(own: list[float]) -> list[float]:
    return list(accumulate(own, lambda carried, score: carried * _DECAY + score, initial=0.0))[:-1]
