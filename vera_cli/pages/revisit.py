"""A visit that asks only for what has changed since the last, and notes what the next will need."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vera_cli import __version__
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article, Links
from vera_cli.options import FetchOptions
from vera_cli.pages.cache import freshness
from vera_cli.pages.document import Document, Head
from vera_cli.pages.page import Page
from vera_cli.pages.spelling import link_key, with_bare_links
from vera_cli.pages.steering import Steering, unchanged

_LEAVE_CONTENT_ALONE = ("timeout", "allow_private", "max_age", "no_cache", "header", "cookies")
_LONGEST_RULE = 1000
_DETAILS = ("title", "favicon", "description", "image", "site", "author", "published", "language")
_RULE_WITH_VALUE = re.compile(r"\b(?:max-[\w-]+|unavailable_after)\s*:[^,]*", re.IGNORECASE)
_NO_FOLLOWING = re.compile(r"(?:^|\bvera:)(?:[^:]*\bnofollow|(?:[^:]*,)?\s*none)\b", re.IGNORECASE)


class Memo(NamedTuple):
    """All that is needed of a page that has not changed, so that it need not be read again."""

    url: str
    recipe: str
    conditions: Mapping[str, str]
    body: str  # a digest, for servers that cannot be asked whether it has changed
    links: Links
    content: str  # a digest that is the same at any of the page's addresses
    gist: str  # for a crawl, what the page has in common with others of a trap
    details: dict[str, Any]  # fields of its Page
    logged_in: bool | None = None  # 0.2.0 did not note it
    depth: int = 0  # how many links from its start a crawl found it


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def is_dead(message: str) -> bool:
    """Whether an error's message is the server's word that there is no such page."""
    return message.startswith(("HTTP 404", "HTTP 410"))


def is_rendering(options: FetchOptions) -> bool:
    return options["render"] in ("auto", "always")


def recipe_of(options: FetchOptions, logged_in: bool) -> str:
    """Stands for all that shapes a page's file besides the page."""
    shaping = {name: value for name, value in options.items() if name not in _LEAVE_CONTENT_ALONE}
    return digest(json.dumps([__version__, shaping, logged_in], sort_keys=True).encode())


class Revisit(Steering):
    """`recall` gives the memo of an address, if its file is there and the same options would make it."""

    def __init__(self, recall: Callable[[str], Memo | None], given: str | None = None) -> None:
        super().__init__(given)
        self.links = Links()
        self.whole_content = ""
        self.confirmed: Memo | None = None  # set if the page has not changed
        self._recall = recall
        self._recalled: dict[str, Memo | None] = {}
        self._heads: dict[str, Head] = {}
        self._not_to_follow: set[str] = set()
        self._body = ""

    def conditions(self, url: str) -> Mapping[str, str]:
        memo = self._memo(url)
        return memo.conditions if memo else {}

    def note_head(self, url: str, head: Head) -> None:
        self._heads[url] = head
        rules = head.headers.get("x-robots-tag", "")[:_LONGEST_RULE]
        if _NO_FOLLOWING.search(_RULE_WITH_VALUE.sub("", rules)):
            self._not_to_follow.add(url)
        if head.is_not_modified and (memo := self._recalled.get(url)) and memo.conditions:
            self._confirm(memo)

    def article(self, document: Document, read: Callable[[], Article]) -> Article:
        if document.refusal or not document.url:
            return read()
        self.confirmed, self._body = None, digest(f"{document.content_type}".encode() + document.body)
        if (memo := self._memo(document.url)) and memo.body == self._body:
            self._confirm(memo._replace(conditions=self._validators(document.url) or memo.conditions))
            raise unchanged()
        try:
            article = read()
        except VeraError as error:
            self._note_links(document.url, vars(error).get("links", ()))
            raise
        self._note_links(document.url, article.links)
        self.whole_content = article.content or ""
        return article

    def completed(self, page: Page) -> Page:
        """The page that the visit gave, or for one that has not changed, all but its content."""
        if not (self.confirmed and page.error and page.error.kind == "unchanged"):
            self.confirmed = None
            return page
        return self.as_before(page.url, self.confirmed)

    def has_asked(self, url: str) -> bool:
        """Whether a reply came from the page at this address."""
        return link_key(url) in map(link_key, self._heads)

    def as_before(self, url: str, memo: Memo) -> Page:
        """Takes the page as unchanged."""
        self._confirm(memo)
        return Page(url, memo.url, **memo.details, status="unchanged")

    def memo_of(self, page: Page, recipe: str) -> Memo:
        if self.confirmed:
            return self.confirmed
        url = page.final_url or page.url
        own_link = with_bare_links(f"]({url.partition('#')[0]}")
        words = with_bare_links(f"{page.title}\n{self.whole_content}").replace(own_link, "](")
        content = digest(words.encode(errors="replace"))
        details = {name: value for name in _DETAILS if (value := getattr(page, name))}
        return Memo(url, recipe, self._validators(url), self._body, self.links, content, "", details)

    def _confirm(self, memo: Memo) -> None:
        self.confirmed, self.links = memo, memo.links

    def _memo(self, url: str) -> Memo | None:
        if url not in self._recalled:
            self._recalled[url] = self._recall(url)
        return self._recalled[url]

    def _validators(self, url: str) -> dict[str, str]:
        head = self._heads.get(url)
        return freshness.conditions(head.headers) if head else {}

    def _note_links(self, url: str, fields: Any) -> None:
        self.links = Links(*fields)
        if url in self._not_to_follow:
            self.links = Links(canonical=self.links.canonical, are_withheld=True)
