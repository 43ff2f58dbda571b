"""Reads an HTML page into an Article: its metadata, and its main content as Markdown or text."""

import copy
from typing import TYPE_CHECKING

from turbohtml import Document, Element, SelectorSyntaxError, parse

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.barriers import check_barrier
from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.subject import find_subject
from vera_cli.extract.content.visibility import readable_copy, remove_hidden, visible_body
from vera_cli.extract.engine import keep_content
from vera_cli.extract.metadata.fields import read_metadata
from vera_cli.extract.model.classifier import Model
from vera_cli.extract.render.landmarks import line_of_first, offset_of_line, plain_headings, texts_from_anchor
from vera_cli.extract.render.writer import Style, render
from vera_cli.net.urls import fragment_of

if TYPE_CHECKING:
    from vera_cli.options import ReadingOptions


def parse_html(html: str) -> Document:
    return parse(html, positions=False)


def read_html(
    html: str | Document,
    url: str | None,
    options: "ReadingOptions",
    metadata_only: bool = False,
    model: Model | None = None,
) -> Article:
    """The page's metadata and content, as `options` ask. Raises VeraError if there is nothing to read.

    `model` stands in for the shipped one, for cross-validation.
    """
    document = parse_html(html) if isinstance(html, str) else html
    article = read_metadata(document, url)
    if metadata_only:
        _refuse_challenge(document)
        return article
    selector, as_text = options.get("selector"), options.get("text", False)
    style = Style(base_url(document, url), as_text, not options.get("no_links"), options.get("images", False))
    root = visible_body(document) if selector is None else _selected(document, selector)
    fragment = fragment_of(url)
    anchored = texts_from_anchor(root, fragment) if fragment else []
    if selector is None and (
        options.get("extractor") == "readability" or not keep_content(root, article, model)
    ):
        root = _by_readability(visible_body(document), article)
        anchored = texts_from_anchor(root, fragment) if fragment else []
    line = line_of_first(anchored, root, lambda marked: render(marked, style))
    content = render(root, style)
    check_barrier(document, content)
    if not content:
        where = "What the selector matches" if selector else "The page"
        raise VeraError("no_content", f"{where} has no readable text.")
    return article._replace(
        content=content,
        fragment_offset=None if line is None else offset_of_line(content, line),
        headings=plain_headings(root, content) if as_text else None,
    )


def _refuse_challenge(document: Document) -> None:
    """Raises if the page is a bot challenge.

    An empty JavaScript shell still has metadata of its own, but a challenge has only the challenge's.
    """
    try:
        check_barrier(document, "")
    except VeraError as error:
        if error.kind == "blocked":
            raise


def base_url(document: Document, url: str | None) -> str:
    """The address that the page's links are relative to, as a browser resolves `<base>`. It may be empty."""
    try:
        base = document.base_url(url or "")
    except ValueError:
        base = ""
    return base if base.lower().startswith(("http://", "https://")) else url or ""


def _selected(document: Document, selector: str) -> Element:
    """A copy of what the selector matches, without its hidden text unless that is all there is."""
    try:
        matches = document.select(selector)
    except SelectorSyntaxError as error:
        raise VeraError("usage", f"The CSS selector is not valid: {error}") from None
    if not matches:
        check_barrier(document, "")
        raise VeraError("no_content", f"Nothing on the page matches the selector {selector!r}.")
    chosen = set(matches)
    outermost = [match for match in matches if chosen.isdisjoint(match.ancestors)]
    whole = Element("div", None, [Element("div", None, [copy.deepcopy(match)]) for match in outermost])
    shown = readable_copy(whole)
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
