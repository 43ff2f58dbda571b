"""Tells a visitor's session in a site's links from a parameter that names a page, by what pages say."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from vera_cli.errors import VeraError
from vera_cli.pages.canonical_url import (
    link_key,
    possible_sessions,
    sessionless_key,
    tidy_url,
    with_bare_links,
    without_parameters,
)
from vera_cli.pages.hooks import FetchHooks, SkipPage
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sites.crawl.visit import CrawlVisit, Rules

_PAGES_COMPARED = 3


class Sessions:
    """A value is suspect if links to several pages share it, or if it is new each time that a page is read.

    It is a session only if those pages then say the same without it.
    """

    def __init__(self, reader: PageReader, rules: Rules, token: CancelToken) -> None:
        self._reader, self._rules, self._token = reader, rules, token
        self._hooks = FetchHooks(rules.given, self._check_redirect)  # these readings claim no URL
        self._judged: set[str] = set()  # each as `name=value`
        self._sessions: set[str] = set()
        self._names: Counter[str] = Counter()  # that have held a session
        self._readings: set[int] = set()

    def strip(self, visit: CrawlVisit, page: Page) -> Page:
        """Takes the sessions out of the visit's URLs and links, and gives the page without them."""
        if self._is_repeat(visit):
            visit.links = visit.links._replace(
                pages=[one for one in visit.links.pages if not possible_sessions(one)]
            )
        by_name: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for written in filter(possible_sessions, (page.final_url or "", *visit.links.pages)):
            for pair in possible_sessions(link := tidy_url(written, self._rules.routes)):
                if pair not in self._judged and not self._rules.scope.refusal(link):
                    by_name[pair.partition("=")[0]][pair].append(link)
        for name, links in by_name.items():
            self._judge(name, links, visit)
        if not self._sessions:
            return page
        pages, canonical = dict.fromkeys(map(self._bare, visit.links.pages)), visit.links.canonical
        visit.links = visit.links._replace(pages=list(pages), canonical=canonical and self._bare(canonical))
        visit.way = {link_key(url, self._rules.routes): url for url in map(self._bare, visit.way.values())}
        for url in visit.way.values():
            self._rules.frontier.claim(url)
        return page._replace(
            final_url=page.final_url and self._bare(page.final_url),
            content=page.content and self._bare(page.content),
            next_page=page.next_page and self._bare(page.next_page),
        )

    def _is_repeat(self, visit: CrawlVisit) -> bool:
        """Whether it is a known page under another session, which a site that needs one gives without end."""
        if not (visit.whole_content and possible_sessions(visit.lead.url)):
            return False
        targets = frozenset(map(sessionless_key, filter(possible_sessions, visit.links.pages)))
        mark = hash((sessionless_key(visit.lead.url), with_bare_links(visit.whole_content), targets))
        is_known = mark in self._readings
        self._readings.add(mark)
        return is_known and len(targets) > 1

    def _bare(self, text: str) -> str:
        return without_parameters(text, self._sessions)

    def _judge(self, name: str, links: dict[str, list[str]], visit: CrawlVisit) -> None:
        """`links` are by the pair that they have. One page under many values is a list, as of talks."""
        pairs, is_known = set(links), name in self._names
        self._judged |= pairs
        is_one_page = len(_by_page(links, pairs)) == 1
        if is_one_page and len(pairs) > 1 and not is_known:
            return
        if is_one_page or len(pairs) > 1:
            again = {pair for pair in self._read_again(visit) if pair.startswith(f"{name}=")}
            pairs = pairs - again if again - self._judged else set()
        compared = islice(_by_page(links, pairs).values(), _PAGES_COMPARED)
        # One value proves little: the bare URL may default to the very talk that it numbers.
        if pairs and (self._names[name] > 1 or self._change_nothing(compared, pairs)):
            self._sessions |= pairs
            self._names[name] += 1

    def _read_again(self, visit: CrawlVisit) -> list[str]:
        with suppress(VeraError):
            document = self._reader.download(visit.lead.url, self._token, self._hooks)
            return possible_sessions(f"{document.url} {document.body.decode('latin-1')}")
        return []

    def _change_nothing(self, links: Iterable[str], pairs: set[str]) -> bool:
        verdicts = set()
        for link in links:
            verdicts.add(self._are_one_page(link, without_parameters(link, pairs)))
            if False in verdicts:
                return False
        return True in verdicts

    def _are_one_page(self, link: str, bare: str) -> bool | None:
        """None if the link gives nothing to compare. What differs in two readings, as a clock, is no sign."""
        if not self._may_ask(link):  # robots.txt is how many sites tell crawlers to leave a session out
            return self._may_ask(bare) or None
        if not (words := self._words(link)):
            return None
        if not (difference := words ^ self._words(bare)):
            return True
        return len(difference) <= 2 * len(words ^ (self._words(link) or words))

    def _words(self, url: str) -> set[str]:
        if not self._may_ask(url):
            return set()
        article = self._reader.fetch_in_list(url, self._token, hooks=self._hooks).article
        return set(re.findall(r"\w+", with_bare_links(f"{article.title or ''} {article.content or ''}")))

    def _check_redirect(self, url: str) -> None:
        if not self._may_ask(url):
            raise SkipPage("redirected_away", "it leads out of the crawl")

    def _may_ask(self, url: str) -> bool:
        with suppress(VeraError):
            return not self._rules.scope.refusal(url) and self._rules.robots.allows(url)
        return False


def _by_page(links: dict[str, list[str]], pairs: set[str]) -> dict[str, str]:
    """One link for each page that the links with these pairs would lead to without them."""
    return {
        link_key(without_parameters(link, pairs)): link
        for pair, own in links.items()
        if pair in pairs
        for link in own
    }
