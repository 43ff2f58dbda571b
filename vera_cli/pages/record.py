"""What a crawl or a mirror keeps of a page, so that the next run reads it only if it has changed."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from vera_cli import __version__
from vera_cli.extract.article import Links
from vera_cli.options import FetchOptions, shaping
from vera_cli.pages.cache import freshness
from vera_cli.pages.canonical_url import with_bare_links
from vera_cli.pages.document import Document
from vera_cli.pages.page import Page

_DETAILS = ("title", "favicon", "description", "image", "site", "author", "published", "language")


class PageRecord(NamedTuple):
    """Stands in for a page that has not changed. Mirrors store the fields by position."""

    url: str
    options_hash: str
    conditions: Mapping[str, str]
    body: str  # a digest, for servers that cannot be asked whether it has changed
    links: Links
    content: str  # a digest that is the same at any of the page's URLs
    gist: str  # for a crawl, what the page has in common with others of a trap
    details: dict[str, Any]  # fields of its Page
    logged_in: bool | None = None  # 0.2.0 did not note it
    depth: int = 0  # how many links from its start a crawl found it

    def is_of(self, document: Document) -> bool:
        return self.body == _body_digest(document)

    def renewed(self, headers: freshness.Headers) -> PageRecord:
        """For when the same body has come again, perhaps with other validators."""
        return self._replace(conditions=freshness.conditions(headers) or self.conditions)

    def unchanged_page(self, url: str) -> Page:
        return Page(url, self.url, **self.details, status="unchanged")


def record_of(
    page: Page, whole_content: str, links: Links, document: Document, headers: freshness.Headers
) -> PageRecord:
    url = page.final_url or page.url
    own_link = with_bare_links(f"]({url.partition('#')[0]}")
    words = with_bare_links(f"{page.title}\n{whole_content}").replace(own_link, "](")
    details = {name: value for name in _DETAILS if (value := getattr(page, name))}
    record = PageRecord(url, "", {}, "", links, digest(words.encode(errors="replace")), "", details)
    if not document.from_web:  # as when scripts made it: the response can stay the same while this changes
        return record
    return record._replace(conditions=freshness.conditions(headers), body=_body_digest(document))


def options_hash(options: FetchOptions, logged_in: bool) -> str:
    """Tells whether a saved file was made the way that this run would make it."""
    chosen = shaping(options, "article", "page")
    return digest(json.dumps([__version__, chosen, logged_in], sort_keys=True).encode())


def _body_digest(document: Document) -> str:
    return digest(f"{document.content_type}".encode() + document.body)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def is_dead(message: str) -> bool:
    """Whether an error's message is the server's word that there is no such page."""
    return message.startswith(("HTTP 404", "HTTP 410"))


def is_rendering(options: FetchOptions) -> bool:
    return options["render"] in ("auto", "always")
