"""Decides which blocks to keep, from each one's chance and the structure of the page."""

from vera_cli.extract.content import gaps, indexes, manuals, prices, structures, trimming
from vera_cli.extract.content.selection import Selection


def choose_blocks(page: Selection, manual_score: float) -> None:
    """Turns the model's likely blocks into the content."""
    trimming.drop_footer(page)
    if any(page.kept) and manuals.is_manual(page, manual_score):
        manuals.keep_main_element(page)
    else:
        _choose_from_any_page(page)
    structures.keep_notes(page)
    if page.subject.is_title:
        page.kept[page.subject.headline or 0] = False


def _choose_from_any_page(page: Selection) -> None:
    if not indexes.has_story(page):
        indexes.keep_discussion(page)
    structures.complete_series(page)
    structures.settle_structures(page)
    gaps.fill_gaps(page)
    structures.keep_questions(page)
    trimming.drop_second_copies(page)
    trimming.drop_captions(page)
    trimming.drop_byline(page)
    trimming.settle_headings(page)
    trimming.drop_inserts(page)
    trimming.drop_pointers(page)
    if not indexes.has_story(page):
        indexes.keep_index(page)
    prices.keep_price(page)
