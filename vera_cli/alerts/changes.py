"""What has changed between two readings of a page, as a diff that a person can read."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from vera_cli.extract.article import OFFER, Area, Line
from vera_cli.markdown_syntax import UP_TO_URL_END
from vera_cli.net.urls import TRACKING
from vera_cli.pages.canonical_url import without_sessions
from vera_cli.text import shorten

# A value ends where a cell of a table or a string of JSON would.
_TRACKER = re.compile(
    rf"[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk|_wpnonce|_?csrf\w*)=[\w%.+~:/=!*@-]*",
    re.IGNORECASE,
)
_SCRAMBLED_EMAIL = re.compile(r"(?<=/cdn-cgi/l/email-protection#)\w+")
_UNITS = (
    "[smhdwy]|mo|(?:sec|second|min|minute|hr|hour|day|wk|week|month|yr|year)s?",
    "(?:sekunde|minute|stunde|woche)n?|(?:tag|monat|jahr)(?:en)?|std",
    "(?:seconde|heure|jour|semaine|an)s?|mois",
    "(?:segundo|minuto|hora|d[ií]a|semana|a[nñ]o)s?|m[eê]s(?:es|[ei])?|(?:second|minut|giorn|ann)[oi]|or[ae]",
    "settiman[ae]|uur|(?:dag|maand)(?:en)?|weken|jaar|minuut",
    "(?:sekund|minut|godzin)[ęy]?|dni|dzień|tygodni[e]?|miesi[ąę]c[ey]?|lata?",
    "(?:секунд|минут|недел)[уыюиь]?|(?:час|месяц|год)(?:а|[ое]в)?|день|дн(?:я|ей)|лет",
)
_AMOUNT = r"\d{1,3} ?|(?:an?|one|a few|eine[mr]|un[ae]?|uma?|een) "
_SPAN = rf"(?:(?:about|over|almost|less than|etwa|environ) )?(?:{_AMOUNT})(?:{'|'.join(_UNITS)})\b\.?"
_SPANS = rf"{_SPAN}(?:,? (?:and )?{_SPAN}){{0,2}}"
# Within a Chinese sentence, the same signs give a deadline.
_EAST_ASIAN = (
    r"\d{1,3} ?(?:秒|分[钟鐘]?|小[时時]|時間|天|日|周|週間?|[个個かヶ]月|年|초|분|시간|일|주|개월|년) ?[前전]"
)
_AGE = re.compile(
    r"^[-\s]*\d{1,3}[hd]$|(?<!than )(?<!least )"  # "more than 30 days ago" is a rule
    rf"\b(?:{_SPANS} (?:ago|fa|geleden|temu|назад|atrás)|(?:vor|il y a|hace|há) {_SPANS}|{_EAST_ASIAN}"
    r"|just now|moments ago|yesterday|last (?:week|month|year)|gerade eben|gestern|刚刚)(?!\w)",
    re.IGNORECASE,
)
_CONTEXT_CHARS = 100
_LONG_LINE_CHARS = 1000
_HEADING = re.compile(r"#{1,6} +(.*)")
_TABLE_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_TITLE_WORDS = 3  # fewer, with a figure, are a date or a count of comments
_WORD = re.compile(r"[^\W\d]+")
_LINK_TARGET = re.compile(UP_TO_URL_END)
_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
_ORDINAL = re.compile(r"^[\s|]*\d{1,4}\. ")
_NUMBER = re.compile(r"\d[\d.,]*")


def essence(line: str) -> str:
    """Equal for lines that differ only in noise."""
    line = _AGE.sub("…", line)
    if "://" not in line:
        return line
    return without_trackers(_LINK_TARGET.sub(lambda link: without_sessions(link[0]), line))


def without_trackers(text: str) -> str:
    plain = _TRACKER.sub("", _SCRAMBLED_EMAIL.sub("", text))
    return plain.replace("&", "?")  # where the first parameter goes, the second is left with its `&`


class Change(NamedTuple):
    """Lines that gave way to others, at this stretch of the new reading."""

    place: slice
    removed: tuple[str, ...]
    added: tuple[str, ...]


def changes_between(old: Sequence[Line], new: Sequence[Line], key: Callable[[str], str] = essence) -> str:
    """Each change under its heading, between the starts of the lines around it; or nothing.

    Lines with the same `key` are the same. A line that stays is no change, whatever its area now.
    """
    if old == new:
        return ""
    if changes := _changes(old, new, key):  # one new item at the top of a list gives all others a new number
        changes = _changes(old, new, lambda text: key(_ORDINAL.sub("", text))) or changes
    return "".join(f"{line}\n" for line in _diff(new, _told_once(changes, new)))


def _changes(old: Sequence[Line], new: Sequence[Line], key: Callable[[str], str]) -> list[Change]:
    numbers: dict[str, int] = {}
    before, after = ([numbers.setdefault(key(line.text), len(numbers)) for line in one] for one in (old, new))
    # First with their areas, or a line of a menu could be paired with its copy in the content.
    old_in_areas, new_in_areas = (
        [len(Area) * number + line.area for number, line in zip(*one, strict=True)]
        for one in ((before, old), (after, new))
    )
    edits = [
        edit
        for stretches in _edits(old_in_areas, new_in_areas, slice(0, len(old)), slice(0, len(new)))
        for edit in _edits(before, after, *stretches)
    ]
    # Teasers take each other's places. A list that only grows, or only shrinks, is no such thing.
    rotates = all(
        any(line.area == Area.NEAR for edit in edits for line in lines[edit[side]])
        for side, lines in enumerate((old, new))
    )
    least = Area.CONTENT if rotates else Area.NEAR
    changes = [_counting(old[gone], new[come], come, least) for gone, come in edits]
    return [change for change in changes if change.removed or change.added]


def _counting(gone: Sequence[Line], come: Sequence[Line], place: slice, least: Area) -> Change:
    """The lines of an edit that are news. Where line gave way to line, both are or neither is."""
    if len(gone) == len(come):
        of_gone = of_come = list(map(_is_news, gone, come))
    else:
        of_gone, of_come = ([line.area >= least for line in lines] for lines in (gone, come))
    return Change(
        place,
        tuple(line.text for line in compress(gone, of_gone)),
        tuple(line.text for line in compress(come, of_come)),
    )


def _is_news(old: Line, new: Line) -> bool:
    if (area := max(old.area, new.area)) != Area.NEAR:
        return area == Area.CONTENT
    before, after = (_LINK_TARGET.sub("", line.text) for line in (old, new))
    words = _WORD.findall(before)
    return before != after and len(words) >= _TITLE_WORDS and words == _WORD.findall(after)


def _told_once(changes: list[Change], new: Sequence[Line]) -> list[Change]:
    """A product's price stands in its data too, and often a second time on the page, for phones."""
    if not any(line.text.startswith(OFFER) for line in new):
        return changes
    told: set[str] = set()
    kept = []
    for change in changes:
        if len(change.removed) != len(change.added):
            kept.append(change)
            told |= _amounts(" ".join(change.added))
            continue
        pairs = []
        for before, after in zip(change.removed, change.added, strict=True):
            amounts = _amounts(after) - _amounts(before)
            is_price = (after.startswith(OFFER) or _CURRENCY.search(after)) and amounts
            if not (is_price and amounts <= told and _NUMBER.sub("", before) == _NUMBER.sub("", after)):
                pairs.append((before, after))
            told |= amounts
        if pairs:
            kept.append(Change(change.place, *zip(*pairs, strict=True)))
    return kept


def _amounts(text: str) -> set[str]:
    """Equal for `1,299.50`, `1.299,50` and `1299.5`."""
    return {re.sub(r"\D", "", number).strip("0") for number in _NUMBER.findall(text)}


def _edits(old: list[int], new: list[int], of_old: slice, of_new: slice) -> Iterator[tuple[slice, slice]]:
    """Each stretch within `of_old` that gave way to another. difflib would take minutes on a long list."""
    if old[of_old] == new[of_new]:
        return
    from rapidfuzz.distance import Levenshtein

    in_both = set(old[of_old]) & set(new[of_new])  # the other lines are changes whatever the alignment
    old_places, new_places = (
        [at for at in range(part.start, part.stop) if lines[at] in in_both]
        for lines, part in ((old, of_old), (new, of_new))
    )
    edits = Levenshtein.editops([old[at] for at in old_places], [new[at] for at in new_places], score_hint=32)
    kept = [
        (old_places[block.a + step], new_places[block.b + step])
        for block in edits.as_matching_blocks()
        for step in range(block.size)
    ]
    old_start, new_start = of_old.start, of_new.start
    for old_at, new_at in (*kept, (of_old.stop, of_new.stop)):
        if (old_at, new_at) != (old_start, new_start):
            yield slice(old_start, old_at), slice(new_start, new_at)
        old_start, new_start = old_at + 1, new_at + 1


def _diff(new: Sequence[Line], changes: list[Change]) -> Iterator[str]:
    heading, table_top, passed, shown = "", -1, 0, -1
    for come, removed, added in changes:
        for at, (text, area) in enumerate(new[passed : come.start], passed):
            heading = found[1] if area and (found := _HEADING.match(text)) else heading
            table_top = at - 1 if _TABLE_RULE.fullmatch(text) else table_top if text[0] == "|" else -1
        passed = come.start
        if come.start > shown:  # or the line before it has just been shown
            yield f"@@ {shorten(heading, _CONTEXT_CHARS)} @@" if heading else "@@"
            yield from _context(new, come.start - 1 if table_top < 0 else table_top)
        removed, added = _without_far_ends(removed, added)
        yield from (f"- {line}" for line in removed)
        yield from (f"+ {line}" for line in added)
        yield from _context(new, come.stop)
        shown = come.stop + 1


def _context(lines: Sequence[Line], at: int) -> list[str]:
    is_shown = 0 <= at < len(lines) and lines[at].area and not lines[at].text.startswith(OFFER)
    return [f"  {shorten(lines[at].text, _CONTEXT_CHARS)}"] if is_shown else []


def _without_far_ends(removed: tuple[str, ...], added: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    """A very long line is shown only around what differs."""
    if len(removed) != 1 or len(added) != 1 or len(added[0]) < _LONG_LINE_CHARS:
        return removed, added
    from rapidfuzz.distance import Postfix, Prefix

    pair = removed[0], added[0]
    same_start = Prefix.similarity(*pair)
    same_end = Postfix.similarity(pair[0][same_start:], pair[1][same_start:])
    start, end = max(0, same_start - _CONTEXT_CHARS), max(0, same_end - _CONTEXT_CHARS)
    return tuple(("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end),) for line in pair)
