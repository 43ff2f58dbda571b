"""Takes watermarks out from among a page's words, so that each comes once and cuts no paragraph."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from vera_cli.extract.pdf.lines import find_runs, make_lines
from vera_cli.extract.pdf.types import Cell, PdfBlock, PdfLine, TextStyle, Word

_LARGE = 24.0
_TILES = 3
_SPREAD = 0.35  # of the page, both ways; a chart's slanted labels stand in one row
_SHORTEST, _LONGEST = 3, 200


def take_watermarks(
    page_size: tuple[float, float],
    words: dict[int, list[Word]],
    faint: Collection[int | None],
    known: Collection[str],
) -> list[str]:
    """Removes them from `words`, and returns what they say. `known` are those of earlier pages."""
    layers: dict[tuple[int, TextStyle, bool], list[Word]] = defaultdict(list)
    for direction, own in words.items():
        for word in own if faint or direction % 90 else ():
            if (is_faint := word.owner in faint) or direction % 90:
                layers[direction, word.style, is_faint].append(word)
    found = []
    for (direction, style, is_faint), layer in layers.items():
        if len(layer) > _LONGEST and len({word.text for word in layer}) > _LONGEST / 4:
            continue
        phrases = Counter(cell.text for line in make_lines(find_runs(layer, ()), ()) for cell in line.cells)
        text, is_large = _once(phrases), style.size >= _LARGE
        is_tiled = sum(len(word.text) for word in layer) >= _TILES * len(text.replace(" ", ""))
        is_tiled = is_tiled and _is_spread(layer, page_size)
        text = text if is_tiled else " ".join(map(_period, phrases))
        if not _SHORTEST <= len(text) <= _LONGEST or not (is_tiled or len(phrases) <= _TILES):
            continue
        taken = set(layer)
        others = [word for word in words[direction] if word not in taken]
        if direction % 90:
            is_watermark = is_tiled or is_large or is_faint
        else:  # pale text may as well be a caption, or a table's "n/a"
            is_watermark = text in known or (is_tiled and not _is_in_rows(layer, others))
            is_watermark = is_watermark or ((is_large or is_tiled) and _lies_across(layer, words))
        if is_watermark:
            words[direction] = others
            found.append(text)
    return found


def with_watermarks(
    blocks: list[PdfBlock], watermarks: Mapping[str, list[int]], style: TextStyle
) -> list[PdfBlock]:
    """Each comes after the last of a row of pages that have it."""
    after: dict[int, list[PdfBlock]] = defaultdict(list)
    pages = list(accumulate((block.page for block in blocks), max))
    for text, marked in watermarks.items():
        for page in sorted(set(marked) - {page - 1 for page in marked}):
            line = PdfLine([Cell(0, 0, text, 0)], 0, 0, 0, 0, style, 0)
            after[bisect_right(pages, page)].append(PdfBlock("paragraph", [line], page))
    return [block for at in range(len(blocks) + 1) for block in (*after.get(at, ()), *blocks[at : at + 1])]


def _once(phrases: Counter[str]) -> str:
    """Without the repeats, and the pieces of them that the page's edge leaves."""
    phrases = Counter({_period(phrase): count for phrase, count in phrases.items()})
    whole: list[str] = []
    for phrase in sorted(phrases, key=len, reverse=True):
        if not any(phrase in f"{other} {other}" for other in whole):
            whole.append(phrase)
    return " ".join(phrase for phrase in phrases if phrase in whole)


def _period(phrase: str) -> str:
    words = phrase.split()
    for step in range(1, len(words) // 2 + 1):
        if words[step:] == words[:-step]:
            return " ".join(words[:step])
    return phrase


def _is_spread(layer: Sequence[Word], page_size: tuple[float, float]) -> bool:
    lefts, tops, rights, bottoms = zip(*(word.box for word in layer), strict=True)
    width: float = max(rights) - min(lefts)
    height: float = max(tops) - min(bottoms)
    return min(width, height) > _SPREAD * min(page_size)


def _is_in_rows(layer: Sequence[Word], others: Sequence[Word]) -> bool:
    baselines = {round(word.y) for word in others}
    return sum(round(word.y) in baselines for word in layer) > len(layer) / 2


def _lies_across(layer: Sequence[Word], words: Mapping[int, list[Word]]) -> bool:
    """Whether other words stand on these, and not as their own text does on its shadow."""
    size = layer[0].style.size
    boxes = (word.box for own in words.values() for word in own if word.style.size != size)
    middles = sorted(((top + bottom) / 2, (left + right) / 2) for left, top, right, bottom in boxes)
    return any(
        left < x < right
        for left, top, right, bottom in (word.box for word in layer)
        for _, x in middles[
            bisect_left(middles, (bottom + size / 5,)) : bisect_left(middles, (top - size / 5,))
        ]
    )
