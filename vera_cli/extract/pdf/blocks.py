"""Groups the rows of a column into paragraphs, list items and code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from vera_cli.extract.pdf.bidi import is_right_to_left
from vera_cli.extract.pdf.marks import BULLETS, DENSE, LEADER, MARKER, ends_sentence
from vera_cli.extract.pdf.types import Cell, PdfBlock, PdfLine, Plane, TextStyle

_FIRST_WORD = re.compile(f"[{DENSE}]{{1,3}}|[^ {DENSE}]*")
_URL_START = re.compile(r"(?:@|://|www)\S*\.$")
_SHORTEST_MEASURE = 12  # in ems; narrower text is taken to be broken by hand


class Norms(NamedTuple):
    """How a document sets its ordinary text."""

    body: TextStyle
    leading: dict[float, float]  # the step from line to line, by font size
    has_code: bool  # a fixed-width font stands out from the rest


def find_norms(sheets: Sequence[Plane]) -> Norms:
    styles: Counter[TextStyle] = Counter()
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for sheet in sheets:
        for line in sheet.lines:
            # Prose says more about the body than tables and references do.
            styles[line.style] += len(line.cells[0].text)
        for above, line in pairwise(sheet.lines):
            size, step = line.style.size, line.y - above.y
            if size == above.style.size and 0.9 * size < step < 2.6 * size and len(above.cells[-1].text) > 25:
                steps[size][round(step * 2) / 2] += 1 if ends_sentence(above.cells[-1].text) else 3
    prose = Counter({style: count for style, count in styles.items() if not style.mono})
    has_code = prose.total() > styles.total() / 20
    ranked = (prose if has_code else styles).most_common(3) or [(TextStyle(10.0), 0)]
    body = max(
        (style for style, count in ranked if count >= 0.6 * ranked[0][1]), key=lambda style: style.size
    )
    leading = {size: found.most_common(1)[0][0] for size, found in steps.items() if found.total() > 5}
    return Norms(body, leading, has_code)


def make_blocks(rows: list[PdfLine], page: int, norms: Norms) -> list[PdfBlock]:
    ends, starts = sorted(row.right for row in rows), sorted(row.left for row in rows)
    blocks: list[PdfBlock] = []
    above = None
    for run in _runs(rows, norms):
        left, margin = starts[0], ends[-1 - len(rows) // 8]
        if is_right_to_left("".join([row.text for row in run[:6]])):
            run, left, margin = [_mirrored(row) for row in run], -ends[-1], -starts[len(rows) // 8]
        for block in _divided(run, page, norms, margin):
            first, last = block.lines[0], block.lines[-1]
            block.indent = first.left - left
            block.ends_full = last.right > margin - last.style.size and len(last.text) > 22
            block.space_above = (first.top - above.y) / first.style.size - 0.45 if above else 9.0
            blocks.append(block)
            above = last
    blocks[0].opens_column = True
    return blocks


def _mirrored(row: PdfLine) -> PdfLine:
    cells = [Cell(-cell.right, -cell.left, cell.text, cell.order) for cell in reversed(row.cells)]
    return replace(row, cells=cells, left=-row.right, right=-row.left)


def _runs(rows: list[PdfLine], norms: Norms) -> Iterator[list[PdfLine]]:
    """Rows of one style, evenly spaced."""
    run = [rows[0]]
    for above, row in pairwise(rows):
        if _is_apart(above, row, run, norms):
            yield run
            run = []
        run.append(row)
    yield run


def _is_apart(above: PdfLine, row: PdfLine, run: list[PdfLine], norms: Norms) -> bool:
    if above.rows or row.rows or above.tag != row.tag:
        return True
    upper, lower, step = above.style, row.style, row.y - above.y
    size = max(upper.size, lower.size)
    usual = norms.leading.get(size, 1.3 * size)
    if size > 1.15 * norms.body.size:
        usual = max(usual, 1.3 * size)
    if norms.has_code and lower.mono and run[0].style.mono:
        return step > 2.4 * usual
    if step > min(usual + 0.19 * size, 2.7 * size) and not (step < usual + size / 2 and _runs_on(above, row)):
        return True
    if upper.mono != lower.mono and norms.has_code:
        # A line of a paragraph may happen to be all code.
        if lower.mono:
            return (
                (ends_sentence(above.text) and not _cuts_url(above, row))
                or len(above.text) < 40
                or row.left > above.left + size
            )
        return run[0].style.mono and not (
            len(run) == 1 and abs(above.left - row.left) < 1 and _runs_on(above, row)
        )
    if abs(upper.size - lower.size) > 0.06 * size:
        return not (
            abs(upper.size - lower.size) < 0.2 * size and len(above.text) > 40 and _runs_on(above, row)
        )
    if upper[1:] != lower[1:] and len(run) <= 3 and run[0].style == upper:
        both_stand_out = (upper.bold and lower.bold) or size > 1.08 * norms.body.size
        if both_stand_out and upper.font != lower.font and len(above.text) < 30 and row.text[0].isupper():
            return True
        is_title = upper.bold > lower.bold or (
            upper.font != norms.body.font and lower.font == norms.body.font
        )
        if is_title and not _runs_on(above, row) and (upper.bold or above.right < row.right - 2 * size):
            return row.opening != upper
    return lower.bold > upper.bold and ends_sentence(above.text) and above.right < row.right


def _runs_on(above: PdfLine, row: PdfLine) -> bool:
    """Whether `row` carries on a sentence that filled the line above."""
    em, before = row.style.size, above.text
    if not row.cells[0].text[0].islower() or len(before) <= 30 or ends_sentence(before):
        return False
    return -2 * em < row.left - above.left < 1 and above.right > row.right - 3 * em


def _cuts_url(above: PdfLine, row: PdfLine) -> bool:
    return bool(_URL_START.search(above.text[-80:])) and row.cells[0].text[0].islower()


def _divided(run: list[PdfLine], page: int, norms: Norms, margin: float) -> Iterator[PdfBlock]:
    if run[0].rows:
        yield PdfBlock("table", run, page)
        return
    if norms.has_code and run[0].style.mono and all(row.style.mono for row in run):
        yield PdfBlock("code", run, page)
        return
    em = run[0].style.size
    ends = sorted(row.right for row in run)
    right = ends[-1 - len(ends) // 8]
    if right - min(row.left for row in run) < _SHORTEST_MEASURE * em or len(run) == 2:
        right = max(right, margin if right < margin - 8 * em else right)
    justified = sum(abs(end - right) < 0.15 * em for end in ends) > max(2, len(ends) / 2)
    block = _opened(run[0], page)
    for at, (above, row) in enumerate(pairwise(run), 2):
        text, room = row.text, right - above.right
        needed, is_narrow = _first_word_width(row, text), right - above.left < 8 * em
        short = room > (em if justified else needed + 1.5 * em) or is_narrow
        following = run[at] if at < len(run) else None
        if _begins_block(block, row, following, short):
            yield from _with_term_apart(block)
            block = _opened(row, page)
            continue
        wraps = text[0].islower() and room < 0.3 * (right - above.left)
        if short and not wraps and not _is_centred(above, row) and (is_narrow or room > needed):
            block.breaks.add(row)
        block.lines.append(row)
    yield from _with_term_apart(block)


def _with_term_apart(block: PdfBlock) -> list[PdfBlock]:
    """A term may stand in the margin beside its definition."""
    first, *rest = block.lines
    if (
        block.kind == "item"
        or not rest
        or len(first.cells) < 2
        or abs(first.cells[-1].left - rest[0].left) > 1
    ):
        return [block]
    *term, opening = first.cells
    if not any(character.isalpha() for character in term[0].text):
        return [block]
    block.lines[0] = replace(first, cells=[opening], left=opening.left)
    return [PdfBlock("paragraph", [replace(first, cells=term, right=term[-1].right)], block.page), block]


def _first_word_width(row: PdfLine, text: str) -> float:
    word = _FIRST_WORD.match(text)
    return (row.right - row.left) * (word.end() if word else 0) / len(text)


def _is_centred(above: PdfLine, row: PdfLine) -> bool:
    return abs(above.left + above.right - row.left - row.right) < 3 < abs(above.left - row.left)


def _opened(row: PdfLine, page: int) -> PdfBlock:
    if marker := MARKER.match(row.text):
        return PdfBlock("item", [row], page, marker=marker[0].strip())
    return PdfBlock("paragraph", [row], page)


def _begins_block(block: PdfBlock, row: PdfLine, following: PdfLine | None, after_short: bool) -> bool:
    above, em = block.lines[-1], row.style.size
    text, before = row.text, above.text
    ended = ends_sentence(before)
    shift = (row.left - above.left) / em
    if LEADER.search(before):
        return True
    if MARKER.match(text):
        hangs = following is not None and 0.5 * em < following.left - row.left < 4 * em
        in_list = block.kind == "item" and row.left < block.lines[0].left + 0.7 * em
        if (
            text[0] in BULLETS
            or in_list
            or after_short
            or hangs
            or (ended and (shift > 0.5 or before[-1] == ":"))
        ):
            return True
    if before.endswith("\ufffe") or (_is_centred(above, row) and not ended) or _cuts_url(above, row):
        return False
    if len(above.cells) > 1 and shift > 0.5 and above.cells[-1].left - above.cells[-2].right > 2 * em:
        return row.left < above.cells[-1].left - em  # as under a signature with a label at the margin
    if after_short and (ended or abs(shift) > 0.5):
        return True
    if shift > 0.5:  # an indented first line, unless it is the second line of a hanging one
        returns = following is not None and following.left < row.left - 0.5 * em
        if len(block.lines) > 1:
            return ended or (returns and not text[0].islower())
        return ended and returns and block.kind != "item"
    if shift < -0.5:
        return len(block.lines) > 1 and (ended or not text[0].islower())
    return False
