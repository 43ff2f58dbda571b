"""Joins what a column's end, a page's end or a figure has cut in two, and nests lists."""

from vera_cli.extract.pdf.marks import CAPTION, LEADER, ends_sentence
from vera_cli.extract.pdf.types import PdfBlock

_MOST_FLOATS = 150


def join_blocks(blocks: list[PdfBlock]) -> list[PdfBlock]:
    """Footnotes, figures and tables that interrupt a paragraph come after it."""
    joined: list[PdfBlock] = []
    for block in blocks:
        if block.kind == "paragraph" and (start := _beginning(block, joined)):
            start.lines += block.lines
            start.breaks |= block.breaks
            start.ends_full, start.page = block.ends_full, block.page
        elif joined and block.opens_column and _goes_on(joined[-1], block):
            rows, more = joined[-1].lines[0].rows or [], block.lines[0].rows or []
            rows += more[1:]
        else:
            joined.append(block)
    _nest(joined)
    return joined


def _goes_on(table: PdfBlock, block: PdfBlock) -> bool:
    rows, more = table.lines[0].rows, block.lines[0].rows
    return bool(rows and more and rows[0] == more[0])


def _beginning(block: PdfBlock, earlier: list[PdfBlock]) -> PdfBlock | None:
    first = block.lines[0]
    text, size = first.text, first.style.size
    if CAPTION.match(text) or LEADER.search(text):
        return None
    lower = text[0].islower()
    crossed, floated = block.opens_column, False
    for other in reversed(earlier[-_MOST_FLOATS:]):
        if other.page < block.page - 3:
            break
        last = other.lines[-1]
        alike = abs(last.style.size - size) < 0.03 * size or abs(other.style.size - size) < 0.03 * size
        is_caption = other.kind == "table" or CAPTION.match(other.lines[0].text) is not None
        if other.kind in ("paragraph", "item") and alike and not is_caption:
            if (crossed or (floated and lower)) and _is_continued(other, block, lower):
                return other
            is_label = len(other.lines) < 3 and len(other.text) < 40  # as in a figure
            if not (is_label and lower and (floated or crossed)):
                break
        elif _is_barrier(other, size, in_figure=lower and floated):
            break
        crossed = crossed or other.opens_column
        floated = floated or is_caption
    return None


def _is_barrier(block: PdfBlock, size: float, in_figure: bool) -> bool:
    """Whether no paragraph of this `size` goes on past `block`."""
    if block.kind in ("heading", "code"):
        return block.style.size > 0.95 * size and not in_figure
    return block.style.size > 1.1 * size and len(block.lines) > 2


def _is_continued(start: PdfBlock, block: PdfBlock, lower: bool) -> bool:
    last, first = start.lines[-1], block.lines[0]
    text, em = last.text, first.style.size
    if LEADER.search(text) or last.style.bold != first.style.bold:
        return False
    indented = len(block.lines) > 1 and first.left - block.lines[1].left > 0.5 * em
    if indented:
        return False
    width = max(line.right - line.left for line in (*start.lines[-3:], *block.lines[:3]))
    long = last.right - last.left > max(0.7 * width, 10 * em) and len(last.cells[-1].text) > 10
    if not ends_sentence(text):
        if lower:
            return long or start.ends_full
        is_prose = len(block.lines) > 1 or ends_sentence(first.text)
        return long and is_prose and (len(start.lines) > 1 or start.ends_full)
    above = start.lines[-2] if len(start.lines) > 1 else last
    flush = start.ends_full and abs(above.right - last.right) < 0.2 * em
    if lower or len(start.lines) < 2:
        return lower and long and text[-1] == "." and not (first.opening and first.opening.mono)
    return flush and text[-1] != ":" and (len(block.lines) > 1 or block.indent < 0.5 * em)


def _nest(blocks: list[PdfBlock]) -> None:
    indents: list[float] = []
    for block in blocks:
        if block.kind != "item":
            indents = []
            continue
        slack = 0.8 * block.style.size
        while indents and block.indent < indents[-1] + slack:
            indents.pop()
        indents.append(block.indent)
        block.level = len(indents)
