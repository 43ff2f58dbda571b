"""Reads an HTML page into an Article: its metadata, and its main content as Markdown or text."""

import copy
import re
from collections.abc import Callable
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from turbohtml import Document, Element, SelectorSyntaxError, Text

from vera_cli.errors import VeraError, in_a_frame
from vera_cli.extract.article import Article
from vera_cli.extract.barriers.check import refuse_challenge, refuse_closed_page, refuse_unfilled_page
from vera_cli.extract.barriers.shells import is_script_notice, only_waits, without_script_notices
from vera_cli.extract.content.blocks import BLOCK_TAGS, BlockTree, read_layout
from vera_cli.extract.content.boilerplate import generated_main, remove_boilerplate, trim_main
from vera_cli.extract.content.choice import choose_blocks, choose_pictures
from vera_cli.extract.content.selection import Selection
from vera_cli.extract.content.subject import find_subject
from vera_cli.extract.content.visibility import body_to_search, readable_copy, remove_hidden, visible_body
from vera_cli.extract.frames import main_frame, only_frame
from vera_cli.extract.markdown.landmarks import (
    lines_of_section,
    offset_of_line,
    plain_headings,
    texts_from_anchor,
)
from vera_cli.extract.markdown.style import Style, chosen_style
from vera_cli.extract.markdown.writer import render
from vera_cli.extract.metadata.fields import read_metadata
from vera_cli.extract.metadata.linked_data import is_for_subscribers
from vera_cli.extract.model.classifier import Model, shipped_model
from vera_cli.extract.normalize.style_rules import own_css
from vera_cli.extract.pagination import find_next_page
from vera_cli.extract.parsing import parse_html
from vera_cli.extract.screen import MOST_TEXT, read_screen, weight
from vera_cli.extract.urls import base_url
from vera_cli.markdown_syntax import LINK
from vera_cli.net.urls import fragment_of

if TYPE_CHECKING:
    from vera_cli.options import ReadingOptions

_LONGEST_TEASER = 1200
_LONG_WALL = re.compile("cookie|consent|partner|404")
_FOR_SUBSCRIBERS = "the publisher keeps this page for subscribers, so the content may be only its start"
_FROM_DATA = "the page does not show this text until its JavaScript runs, so it comes from the page's data"
_IN_A_FRAME = "most of the page is in a frame, which is named as the next page"


def read_html(
    html: str | Document,
    url: str | None,
    options: ReadingOptions,
    metadata_only: bool = False,
    model: Model | None = None,
) -> Article:
    """The page's metadata and content, as `options` ask. Raises VeraError if there is nothing to read.

    `model` stands in for the shipped one, for cross-validation.
    """
    document = parse_html(html) if isinstance(html, str) else html
    article = read_metadata(document, url)
    if metadata_only:
        refuse_challenge(document)  # a shell still has metadata of its own, but a challenge has not
        return article
    selector, style = options.get("selector"), chosen_style(base_url(document, url), options)
    fragment = fragment_of(url)

    def main_content(body: Callable[[Document], Element]) -> Article:
        root = body(document)
        anchored = texts_from_anchor(root, fragment) if fragment else []
        by_engine = options.get("extractor") != "readability"
        if not (by_engine and keep_content(root, article, model, style.images)):
            root = _by_readability(body(document), article)
            anchored = texts_from_anchor(root, fragment) if fragment else []
        return _written(root, anchored, article, style)

    main = None
    if selector is not None:
        if options.get("for_watch"):
            from vera_cli.extract.watched import show_controls

            show_controls(document)
        found = _written_whole(_selected(document, selector), fragment, article, style)
    elif options.get("extractor") != "readability" and (main := generated_main(document)):
        root = visible_body(document, main)
        anchored = texts_from_anchor(root, fragment) if fragment else []
        trim_main(root, article.title or "")
        found = _written(root, anchored, article, style)
    elif is_script_notice(document, (found := main_content(body_to_search)).content or ""):
        found = main_content(lambda page: without_script_notices(visible_body(page)))
    article = found._replace(
        next_page=None if main else find_next_page(document, url, style.base),  # a manual has chapters
        notices=(_FOR_SUBSCRIBERS,) if is_for_subscribers(document) else (),
    )
    content = article.content or ""
    if selector is not None:
        _check_selection(document, content)
    elif _is_little(content):
        article = _behind_little_text(document, article, url, style)
    elif len(content) <= MOST_TEXT:
        refuse_challenge(document)
    if not article.content:
        where = "What the selector matches" if selector else "The page"
        raise VeraError("no_content", f"{where} has no readable text.")
    if options.get("for_watch") and selector is None:
        from vera_cli.extract.watched import lines_of_page

        return article._replace(lines=lines_of_page(document, article.content, style))
    return article


def _is_little(content: str) -> bool:
    """Whether it could be a wall or a teaser. Links do not count, and a consent page may run longer."""
    if len(content) > 4 * MOST_TEXT:
        return False
    amount = weight(re.sub(LINK, "", content))
    return amount <= _LONGEST_TEASER or (
        amount <= MOST_TEXT and _LONG_WALL.search(content.lower()) is not None
    )


def _written(root: Element, anchored: list[list[Text]], article: Article, style: Style) -> Article:
    lines = lines_of_section(anchored, root, lambda marked: render(marked, style))
    content = render(root, style)
    start, end = (None if line is None else offset_of_line(content, line) for line in lines)
    return article._replace(
        content=content,
        fragment_offset=start,
        fragment_end=end,
        headings=plain_headings(root, content) if style.as_text else None,
    )


def _written_whole(root: Element, fragment: str, article: Article, style: Style) -> Article:
    return _written(root, texts_from_anchor(root, fragment) if fragment else [], article, style)


def _behind_little_text(document: Document, article: Article, url: str | None, style: Style) -> Article:
    """A page with little to read may be a wall, or keep its content in its data or in a frame."""
    refuse_challenge(document)
    if (screen := read_screen(document)) is None:
        return article
    refuse_closed_page(screen)
    if _FOR_SUBSCRIBERS not in article.notices and document.select_one("script:not([src]), [data-page]"):
        from vera_cli.extract.embedded.story import find_story

        if story := find_story(screen, article, url):
            article = article._replace(title=story.title or article.title, notices=(_FROM_DATA,))
            return _written_whole(story.root, fragment_of(url), article, style)
    if frame := only_frame(screen, style.base):
        raise in_a_frame(frame)
    refuse_unfilled_page(screen, article.content or "")
    if frame := main_frame(screen, style.base):
        return article._replace(next_page=frame, notices=(*article.notices, _IN_A_FRAME))
    return article


def _check_selection(document: Document, content: str) -> None:
    """Whoever names an element wants its text, so only a challenge or a placeholder is refused."""
    if len(content) <= MOST_TEXT:
        refuse_challenge(document)
    if only_waits(content) and (screen := read_screen(document)):
        refuse_closed_page(screen)
        refuse_unfilled_page(screen, content)


def _selected(document: Document, selector: str) -> Element:
    """A copy of what the selector matches, without its hidden text unless that is all there is."""
    try:
        matches = document.select(selector)
    except SelectorSyntaxError as error:
        raise VeraError("usage", f"The CSS selector is not valid: {error}") from None
    if not matches:
        _check_selection(document, "")
        raise VeraError("no_content", f"Nothing on the page matches the selector {selector!r}.")
    chosen = set(matches)
    outermost = [match for match in matches if chosen.isdisjoint(match.ancestors)]
    whole = Element("div")
    for are_rows, run in groupby(outermost, lambda match: match.tag == "tr"):
        copies = [copy.deepcopy(match) for match in run]
        whole.extend(
            [Element("table", None, copies)] if are_rows else [Element("div", None, [own]) for own in copies]
        )
    shown = readable_copy(whole, own_css(document))
    remove_hidden(shown)
    return shown if shown.text.strip() else readable_copy(whole)


def _by_readability(body: Element, article: Article) -> Element:
    """The content that readability-lxml finds, without the headline, or else the whole body."""
    layout = read_layout(body)
    blocks = layout.blocks
    if len(blocks) < 2:
        return body
    headline = find_subject(layout, article).headline
    if headline is not None:
        for node in blocks[headline].nodes:
            node.data = ""

    from vera_cli.extract.content.readability_extractor import find_content

    found = find_content(body)
    return found if found.text.strip() else body


def keep_content(
    body: Element,
    article: Article,
    model: Model | None = None,
    with_pictures: bool = False,
) -> bool:
    """Removes all but the main content from `body`. Returns False if nothing in it looks like content."""
    remove_boilerplate(body)
    layout = read_layout(body)
    if not layout.blocks:
        return False
    subject = find_subject(layout, article)
    verdict = (model or shipped_model()).judge(layout, subject)
    page = Selection(layout, verdict.chances, subject)
    choose_blocks(page, verdict.manual_score)
    if not any(page.kept):
        return False
    if with_pictures:
        _remove_unkept_around(choose_pictures(page), layout, page.kept)
    else:
        remove_unkept(layout, page.kept)
    return True


def _remove_unkept_around(pictures: set[Element], layout: BlockTree, kept: list[bool]) -> None:
    for picture in layout.boxes[0].element.select("img"):
        if picture not in pictures:
            picture.extract()
    remove_unkept(layout, kept, lambda element: element.select_one("img") is not None)


def remove_unkept(
    layout: BlockTree, kept: list[bool], spares: Callable[[Element], bool] | None = None
) -> None:
    """Empties the blocks that are not kept, in the tree that `layout` was read from.

    An element that `spares` accepts loses only its text.
    """
    totals = [0, *accumulate(kept)]
    emptied = [False] * len(layout.boxes)
    for index, box in enumerate(layout.boxes):
        if emptied[box.parent]:
            emptied[index] = True
        elif (
            totals[box.start] == totals[box.end]
            and box.tag in BLOCK_TAGS
            and not (spares and spares(box.element))
        ):
            # The element stays, to keep the text on its two sides apart and a table's columns in line.
            box.element.clear()
            emptied[index] = True
    for block, keep in zip(layout.blocks, kept, strict=True):
        if not keep and not emptied[block.box]:
            for node in block.nodes:
                node.data = ""
