"""From a document's bytes to an Article. This runs in a worker process."""

from typing import TYPE_CHECKING

from turbohtml import Document as Tree

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article, Links
from vera_cli.extract.barriers.challenges import is_challenge
from vera_cli.extract.decoding import decode
from vera_cli.extract.html import read_html
from vera_cli.extract.kinds import KINDS, ReadRequest, listing_kind
from vera_cli.extract.markdown.style import chosen_style
from vera_cli.extract.parsing import parse_html
from vera_cli.extract.refresh import find_forwarding
from vera_cli.extract.urls import resolved_url
from vera_cli.markdown_syntax import link_spans, without_links
from vera_cli.pages.document import Document, challenge, may_be_markdown
from vera_cli.text import printable

if TYPE_CHECKING:
    from vera_cli.options import ReaderOptions

    Job = tuple[Document, ReaderOptions, bool]  # the arguments of `read_document`


def read_document(document: Document, options: ReaderOptions, metadata_only: bool = False) -> Article:
    if options.get("as_0_2"):
        from vera_cli.extract.views_0_2 import views_of

        return Article(views_0_2=views_of(document.kind, document.body, document.content_type))
    if not options.get("with_links") or document.kind == "html":
        return _read(document, options, metadata_only)
    if document.kind == "sitemap":
        from vera_cli.extract.sitemaps import parse_sitemap

        pages, sitemaps = parse_sitemap(document.body, document.url)
        return _read(document, options, metadata_only)._replace(links=Links(pages, None, sitemaps))
    article = _read(document, options, metadata_only)
    return article._replace(links=_written_links(article, document.url))


def _written_links(article: Article, url: str | None) -> Links:
    markdown = (article.content or "") if article.headings is None else ""
    written = [markdown[start:end] for start, end in link_spans(markdown)][: limits.PAGE_LINKS]
    return Links(list(filter(None, (resolved_url(one, url or "") for one in dict.fromkeys(written)))))


def _read(document: Document, options: ReaderOptions, metadata_only: bool) -> Article:
    if document.kind == "html":
        return _read_page(document, options, metadata_only)
    if document.kind == "text":
        return _read_text(document, options, metadata_only)
    style = chosen_style(document.url or "", options)
    asked = ReadRequest(document.body, document.content_type, style, metadata_only, options.get("timeout"))
    return KINDS[document.kind].read(asked)


def _read_page(document: Document, options: ReaderOptions, metadata_only: bool) -> Article:
    page = parse_html(decode(document.content_type, document.body))
    if document.refusal:
        if is_challenge(page):
            raise challenge(document.refusal)
        return Article()
    if forwarding := find_forwarding(page, document.url, document.refresh, document.from_web):
        target, is_notice = forwarding
        if document.from_web:
            return Article(forwards_to=target, has_own_content=not is_notice)
        raise VeraError("no_content", f"the page only redirects to {target[:200]}", "Fetch that instead.")
    if options.get("with_links"):
        return _read_with_links(page, document.url, options)
    return read_html(page, document.url, options, metadata_only)


def _read_with_links(page: Tree, url: str | None, options: ReaderOptions) -> Article:
    from vera_cli.extract.links import find_links

    links = find_links(page, url, bool(options.get("logged_in")))
    try:
        return read_html(page, url, options)._replace(links=links)
    except VeraError as error:
        vars(error)["links"] = links  # a menu or a frameset has nothing to read, and still leads on
        raise


def _read_text(document: Document, options: ReaderOptions, metadata_only: bool) -> Article:
    text = decode(document.content_type, document.body)
    if not text.strip():
        raise VeraError("no_content", "the document has no readable text")
    if kind := listing_kind(text):  # its first bytes were too few to tell
        return _read(document._replace(kind=kind), options, metadata_only)
    is_markdown = may_be_markdown(document)
    if is_markdown and options.get("no_links"):
        text = without_links(text)
    return Article(content=None if metadata_only else printable(text), headings=None if is_markdown else ())
