"""The steps from an open PDF to its content."""

from typing import Any

from pypdfium2.raw import FORMTYPE_XFA_FULL, FPDF_GetMetaText

from vera_cli.extract.article import Article
from vera_cli.extract.pdf import troubles
from vera_cli.extract.pdf.blocks import find_norms, make_blocks
from vera_cli.extract.pdf.calls import wide_string
from vera_cli.extract.pdf.columns import find_columns
from vera_cli.extract.pdf.damage import find_damaged_pages
from vera_cli.extract.pdf.flow import join_blocks
from vera_cli.extract.pdf.headings import mark_headings, read_bookmarks
from vera_cli.extract.pdf.lines import merge_rows
from vera_cli.extract.pdf.margins import remove_line_numbers, remove_running_text
from vera_cli.extract.pdf.pages import read_pages
from vera_cli.extract.pdf.tables import with_aligned_tables, with_ruled_tables
from vera_cli.extract.pdf.watermarks import with_watermarks
from vera_cli.extract.pdf.writer import write

_USABLE_SHARE = 0.75  # of the time; the rest is for starting, and for handing the content over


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
