"""Says how likely each unit of a page is to hold the answer, for what it costs to give."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate, pairwise
from math import exp, inf, log
from operator import mul
from typing import NamedTuple

from vera_cli.passages.layout import INTRODUCING, Unit, UnitLayout
from vera_cli.passages.markup import blank_tags
from vera_cli.passages.terms import BACK_MATTER, Query, Term, fold

Hits = dict[int, int]  # for each unit that holds a term, where it first does
_DECAY = 0.55
_PHRASE_REACH = 12
_WEAK_MATCH = 0.1
_OVERHEAD = 100  # what a unit costs beyond its own length, in headings and gap marks
_SPILL = 0.15
_NUDGE = 1e-6
_OPENING_SHARE = 0.02
_OPENING_REACH = 1500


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


class Signals[T](NamedTuple):
    """The things that speak for a unit or against it."""

    own: T  # how much of the query it holds
    relative: T  # the same, beside the page's best
    phrases: T  # terms side by side, as in the query
    verbatim: T  # the same with stop words between them, exactly as in the query
    before: T  # terms that it lacks and the unit before it has
    after: T
    paragraph: T
    section: T
    heading: T  # terms in its heading or its definition's term
    columns: T  # terms in its table's header
    parents: T  # terms in the headings above that
    trail: T  # matches further back, fading with distance
    approach: T  # and further on
    early: T
    links: T  # the share of it that is URLs
    code: T
    item: T
    label: T  # it only names what follows
    back_matter: T
    number: T  # it has a year or an amount, and the query asks for one


# Each is a step in the logarithm of the odds. They are fitted on questions: see docs/passages.md.
WEIGHTS = Signals(
    own=5.5,
    relative=1.2,
    phrases=1.1,
    verbatim=8.0,
    before=3.0,
    after=1.1,
    paragraph=1.7,
    section=1.2,
    heading=7.0,
    columns=4.0,
    parents=2.3,
    trail=1.2,
    approach=1.7,
    early=0.3,
    links=-3.0,
    code=-0.8,
    item=-0.3,
    label=-2.0,
    back_matter=-1.4,
    number=2.3,
)


def weigh_terms(pages: Sequence[Matches], query: Query) -> dict[Term, float]:
    """Each term's share of the query. A term counts for more when few units of these pages hold it."""
    units = sum(len(page.layout.units) for page in pages)
    weights = {}
    for term in query.terms:
        if count := sum(len(page.hits[term]) for page in pages):
            weights[term] = term.weight * log(1 + (units - count + 0.5) / (count + 0.5))
    total = sum(weight for term, weight in weights.items() if not (term.stands_for or term.is_phrase))
    scale = (20 * max(total, 3)) ** 0.5  # a longer query gives more evidence, but not in proportion
    return {term: weight / scale for term, weight in weights.items()}


def score_units(page: Matches, query: Query, weights: dict[Term, float]) -> list[float]:
    """For each unit, the logarithm of its odds of being the answer, divided by its cost."""
    signals = read_signals(page, query, weights)
    rows = zip(*signals, strict=True)
    units = page.layout.units
    odds = [exp(sum(map(mul, row, WEIGHTS))) for row in rows]
    odds = _favour_opening(_spill(odds, units), page.layout)
    scores = [log(odd / (unit.end - unit.start + _OVERHEAD)) for odd, unit in zip(odds, units, strict=True)]
    if query.is_identifier:  # what is said of other things is no answer, however much room there is
        near = (signals.own, signals.before, signals.after, signals.heading, signals.parents, signals.columns)
        return [score if any(signs) else -inf for score, *signs in zip(scores, *near, strict=True)]
    return _promote_lone_names(scores, page, query)


def _promote_lone_names(scores: list[float], page: Matches, query: Query) -> list[float]:
    """The only unit with a name from the query comes first or second, whatever holds the common words."""
    lone = [
        index
        for term, hits in page.hits.items()
        if term.stem in query.names and len(hits) == 1
        for index in hits
    ]
    if lone:
        runner_up = nlargest(2, scores)[-1]
        for index in lone:
            scores[index] = max(scores[index], runner_up + _NUDGE)
    return scores


def _spill(odds: list[float], units: list[Unit]) -> list[float]:
    """An answer often runs over several sentences, so each shares in the odds of those beside it."""
    spilt = odds.copy()
    for index in range(1, len(units)):
        if units[index].block != index:
            spilt[index] += _SPILL * odds[index - 1]
            spilt[index - 1] += _SPILL * odds[index]
    return spilt


def _favour_opening(odds: list[float], layout: UnitLayout) -> list[float]:
    """An opening sums its page up, so it may hold the answer whatever its words."""
    per_character = _OPENING_SHARE * sum(odds) / _OPENING_REACH
    read = 0
    for index in layout.running_text():
        size = layout.units[index].end - layout.units[index].start
        odds[index] += per_character * size * exp(-read / _OPENING_REACH)
        read += size
        if read > 4 * _OPENING_REACH:
            break
    return odds


def read_signals(page: Matches, query: Query, weights: dict[Term, float]) -> Signals[list[float]]:
    """Everything that a score is made of."""
    units, text = page.layout.units, page.folded
    holders = _holders(page, {term: weight for term, weight in weights.items() if not term.is_phrase})
    own, before, after = _nearby(holders, len(units))
    heading, parents = _inherited(page.layout, own)
    best = max(own, default=0.0) + _WEAK_MATCH
    kinds = [unit.kind for unit in units]
    back_matter = {
        index
        for index, unit in enumerate(units)
        if unit.kind == "heading" and text[unit.start : unit.end].strip("# ") in BACK_MATTER
    }
    return Signals[list[float]](
        own=own,
        relative=[score / best for score in own],
        phrases=_phrases(page, weights),
        verbatim=_verbatim(page, weights),
        before=before,
        after=after,
        paragraph=_shared(holders, [unit.block for unit in units], saturation=0.2),
        section=_shared(holders, [unit.owner for unit in units], saturation=1.2),
        heading=heading,
        columns=[own[unit.needs[0]] if unit.kind == "row" and unit.needs else 0.0 for unit in units],
        parents=parents,
        trail=_fading(own),
        approach=_fading(own[::-1])[::-1],
        early=[-log(index + 2) for index in range(len(units))],
        links=[text.count("\0", start, end) / (end - start + 1) for start, end, _, _, _, _ in units],
        code=[kind == "code" for kind in kinds],
        item=[kind == "item" for kind in kinds],
        label=[kind in INTRODUCING for kind in kinds],
        back_matter=[unit.owner in back_matter for unit in units],
        number=[bool(query.figure and query.figure.search(text, unit.start, unit.end)) for unit in units],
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


def _verbatim(page: Matches, weights: dict[Term, float]) -> list[float]:
    scores = [0.0] * len(page.layout.units)
    for term, weight in weights.items():
        if term.is_phrase:
            for index in page.hits[term]:
                scores[index] += weight / len(page.hits[term]) ** 0.5  # a page repeats its own subject
    return scores


def _shared(holders: Holders, groups: list[int], saturation: float) -> list[float]:
    """For each unit, the BM25 score of the group that it is in."""
    sizes = Counter(groups)
    scores = dict.fromkeys(sizes, 0.0)
    typical = len(groups) / max(1, len(sizes))
    for weight, units in holders:
        for group, count in Counter(map(groups.__getitem__, units)).items():
            scores[group] += weight * count / (count + saturation * (0.25 + 0.75 * sizes[group] / typical))
    return [scores[group] for group in groups]


def _inherited(layout: UnitLayout, own: list[float]) -> tuple[list[float], list[float]]:
    heading: list[float] = []
    parents: list[float] = []
    for unit in layout.units:
        owner = unit.owner
        heading.append(own[owner] if owner >= 0 else 0.0)
        parents.append(heading[owner] + parents[owner] / 2 if owner >= 0 else 0.0)
    return heading, parents


def _fading(own: list[float]) -> list[float]:
    return list(accumulate(own, lambda carried, score: carried * _DECAY + score, initial=0.0))[:-1]
