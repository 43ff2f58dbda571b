"""A crawl's visit to one URL, which follows a redirect only to where a link could have led."""

import re
from collections.abc import Callable
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.extract.article import Links
from vera_cli.pages.canonical_url import link_key, tidy_url
from vera_cli.pages.document import Document
from vera_cli.pages.hooks import FetchHooks, SkipPage
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.pages.record import PageRecord
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import StepAside
from vera_cli.sites.crawl.frontier import Frontier, Lead
from vera_cli.sites.crawl.robots import Robots
from vera_cli.sites.crawl.scope import Scope
from vera_cli.wording import by_audience

_CODE_OF_A_SITE = re.compile(r"\w+/(?:css|(?:x-)?javascript)\b", re.IGNORECASE)
_READ_ONE = by_audience("vera fetch reads single pages.", "fetch() reads single pages.", "")


class Rules(NamedTuple):
    """What all the visits of a crawl share."""

    given: str
    routes: bool
    scope: Scope
    robots: Robots
    frontier: Frontier
    recall: Callable[[str], PageRecord | None]


class CrawlVisit:
    """Fetches one lead, and holds what the crawl needs of it until its turn comes.

    The start may lead anywhere that robots.txt allows, since the user named it.
    """

    def __init__(self, lead: Lead, rules: Rules) -> None:
        self.lead = lead
        self.way = {link_key(lead.url, rules.routes): lead.url}  # the URLs that this visit has claimed
        self.joins: str | None = None  # the key of the page that it led to, if another visit has that
        self.links = Links()
        self.whole_content = ""
        self.record: PageRecord | None = None
        self._rules = rules

    def fetch(self, reader: PageReader, step_aside: StepAside, token: CancelToken) -> Page:
        hooks = FetchHooks(self._rules.given, self.approve, self._refuse_code, self._rules.recall)
        result = reader.fetch_in_list(self.lead.url, token, step_aside, hooks)
        self.links, self.record, self.whole_content = (
            result.links,
            result.record,
            result.article.content or "",
        )
        return result.page

    def ask_robots(self, url: str) -> None:
        if not self._rules.robots.allows(url):
            where = "this URL" if url == self.lead.url else f"{url[:200]}, to which this URL leads"
            raise VeraError("robots", f"robots.txt forbids crawling {where}", _READ_ONE)

    def approve(self, url: str) -> None:
        key = link_key(url, self._rules.routes)
        if key not in self.way and self.lead.depth and (reason := self._rules.scope.refusal(url)):
            if not self._rules.frontier.has(url):
                raise VeraError("redirected_away", f"it leads to {url[:200]} ({reason})")
        else:
            self.ask_robots(url)
        if key not in self.way and not self._rules.frontier.claim(url):
            self.joins = key
            raise SkipPage("duplicate", "it leads to another page of the crawl")
        self.way[key] = tidy_url(url, self._rules.routes)

    def _refuse_code(self, document: Document) -> None:
        if self.lead.depth and _CODE_OF_A_SITE.match(document.content_type or ""):
            raise SkipPage("unsupported_content", "this is a script or a style sheet")
