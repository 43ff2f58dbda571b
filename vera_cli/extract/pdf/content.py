"""The steps from an open PDF to its content."""

from typing import Any

from pypdfium2.raw import FORMTYPE_XFA_FULL, FPDF_GetMetaText

from vera_cli.extract.article import Article
from vera_cli.extract.pdf import troubles
from vera_cli.extract.pdf.blocks import find_norms, make_blocks
from vera_cli.extract.pdf.calls import wide_string
from vera_cli.extract.pdf.columns import find_columns
from vera_cli.extract.pdf.damage import find_damaged_pages
from vera_cli.extract.pdf.headings import mark_headings, read_bookmarks
from vera_cli.extract.pdf.lines import merge_rows
from vera_cli.extract.pdf.margins import remove_line_numbers, remove_running_text
from vera_cli.extract.pdf.marks import CAPTION, LEADER, ends_sentence
from vera_cli.extract.pdf.pages import read_pages
from vera_cli.extract.pdf.tables import with_aligned_tables, with_ruled_tables
from vera_cli.extract.pdf.types import PdfBlock
from vera_cli.extract.pdf.watermarks import with_watermarks
from vera_cli.extract.pdf.writer import write

_USABLE_SHARE = 0.75  # of the time; the rest is for starting, and for handing the content over
_MOST_FLOATS = 150


def read_content(document: Any, data: bytes, as_text: bool, seconds: float) -> Article:
    """The content, its headings, and notices of what it lacks."""
    if document.get_formtype() == FORMTYPE_XFA_FULL and len(document) == 1:
        raise troubles.scripted_form()
    pages = read_pages(document, _USABLE_SHARE * seconds, find_damaged_pages(document, data))
    if pages.are_only_scans():
        raise troubles.no_text(pages.troubles)
    remove_line_numbers(pages.sheets)
    norms = find_norms(pages.sheets)
    remove_running_text(pages.sheets, norms.body.size)
    blocks = [
        block
        for sheet in pages.sheets
        for column in find_columns(with_ruled_tables(sheet))
        for block in make_blocks(with_aligned_tables(merge_rows(column)), sheet.page, norms)
    ]
    blocks = join_blocks(mark_headings(blocks, norms.body, read_bookmarks(document)))
    blocks = with_watermarks(blocks, pages.watermarks, norms.body)
    producer = wide_string(FPDF_GetMetaText, document, b"Producer")
    content, headings = write(blocks, pages.plain, as_text, producer)
    if not content:
        raise troubles.no_text(pages.troubles)
    return Article(
        content=content,
        headings=headings if as_text else None,
        notices=troubles.notices(pages.troubles),
        is_partial=any(trouble in pages.troubles for trouble in troubles.PARTIAL),
    )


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
