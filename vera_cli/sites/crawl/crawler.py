"""The loop of a crawl.

Pages are read in parallel and taken in order, so two runs make the same choices. Only a page that leaves the
crawl with nothing else to do is overtaken.
"""

import math
import queue
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Links
from vera_cli.net.urls import web_url
from vera_cli.options import CrawlOptions
from vera_cli.pages.canonical_url import given_url, link_key, tidy_url
from vera_cli.pages.given_url import shown_url, typed_url, without_login
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader, job_count
from vera_cli.pages.record import PageRecord, is_rendering
from vera_cli.pages.summary import Summary
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import StepAside
from vera_cli.sites.crawl.frontier import Frontier, Lead, family, gist
from vera_cli.sites.crawl.results import Results
from vera_cli.sites.crawl.robots import Robots
from vera_cli.sites.crawl.scope import Scope
from vera_cli.sites.crawl.sessions import Sessions
from vera_cli.sites.crawl.sitemaps import BEYOND_LIMIT, Sitemaps
from vera_cli.sites.crawl.visit import CrawlVisit, Rules
from vera_cli.sites.mirror.mirror import Mirror, open_mirror
from vera_cli.wording import naming

_AHEAD_FOR_EACH_JOB = 8
_OVERTAKE_SECONDS = 1.0
_LEADING_NOWHERE = ("blocked", "usage", "redirected_away", "duplicate", "robots")
_FREE_SKIPS = 100  # at the least; later ones count as pages, or a site of empty pages would have no bound
_STOPS_HERE = f"the crawl stops here, at its bound of {limits.CRAWL_PAGES} pages, and the site has more"
_BEYOND_BOUND = VeraError(
    "max_pages",
    "the crawl stopped before this page and any after it",
    naming("max_pages", after=" allows more."),
)
_TRAPPED = VeraError(
    "trap", "this page and others like it were not read, as they look like an endless series"
)


class Crawler:
    """One crawl. What is wrong with the URL or the options is raised here, and the rest as it runs."""

    def __init__(
        self, reader: PageReader, typed: str, options: CrawlOptions, notify: Callable[[str], object]
    ) -> None:
        reader.config.refuse_if_readonly("crawl")
        if not (given := typed_url(typed)):
            raise VeraError("usage", f"{shown_url(typed)[:200]!r} is not an http(s) URL")
        self.summary = Summary()
        # For a caller that remembers visits.
        self.around_fetch: Callable[[CrawlVisit, Callable[[], Page]], Page] = lambda visit, fetch: fetch()
        self._reader, self._given, self._options, self._notify = reader, given, options, notify
        self._routes = is_rendering(reader.options)
        self._start = Lead(given_url(without_login(given)[0], self._routes), 0)
        logged_in = bool(reader.options.get("logged_in"))
        self._scope = Scope(self._start.url, options["include"], options["exclude"], logged_in)
        self._most_pages = options["max_pages"] or math.inf
        self._jobs = job_count(options["jobs"])
        self._under_way: deque[CrawlVisit] = deque()
        self._finished: list[tuple[CrawlVisit, Page]] = []  # of those under way, and not yet taken
        self._to_start: queue.SimpleQueue[CrawlVisit | None] = queue.SimpleQueue()
        self._mirror: Mirror | None = None
        self._last: list[Page] = []  # a page that is kept back, to tell of what the crawl has left out
        self._saved: list[tuple[str, int]] = []  # the pages of earlier runs, each with its depth

    def run(self, token: CancelToken) -> Generator[Page]:
        """When `token` expires, the crawl ends as it does at a bound, and the caller tells of it."""
        with ExitStack() as ending:
            if self._options["output_dir"]:
                self._mirror = ending.enter_context(open_mirror(self._options, self._reader, token))
            self._set_up(ending.enter_context(Robots(self._reader, self._given, self._notify, token)), token)
            scheduler = self._reader.scheduler(self._visit, self._jobs, overtake_after=_OVERTAKE_SECONDS)
            pages = scheduler.run(iter(self._to_start.get, None), token)
            ending.callback(self._to_start.put, None)
            yield from self._loop(ending.enter_context(closing(pages)), token)
            if token.ended:
                for visit, page in (*self._finished, *pages):  # finished in time, behind a slower one
                    yield from self._take(visit, page)
            if not token.is_set() or not token.remaining:
                yield from self._end(token)
            yield from self._last_page()

    def _set_up(self, robots: Robots, token: CancelToken) -> None:
        self._frontier = Frontier(self._scope, robots, self._options, self._routes, self.summary)
        recall = self._mirror.recall if self._mirror else lambda url: None
        self._rules = Rules(self._given, self._routes, self._scope, robots, self._frontier, recall)
        self._results = Results(self._rules, self._mirror, self.summary)
        self._sessions = Sessions(self._reader, self._rules, token)
        self._sitemaps = Sitemaps(self._reader, self._given, robots, self._notify)
        self._frontier.claim(self._start.url)
        self._frontier.queue.append(self._start)
        self.summary.scope = self._scope.url
        if not recall(self._start.url):
            self._reader.services.workers.warm_up(min(self._jobs, 2))

    def _loop(self, pages: Iterator[tuple[CrawlVisit, Page]], token: CancelToken) -> Iterator[Page]:
        while not token.ended:
            self._start_visits()
            if reads_sitemap := bool(self._sitemaps) and len(self._frontier.queue) <= max(0, self._room):
                self._frontier.add_links(self._start, self._sitemaps.next_pages(token))
            if not self._may_have_gaps:
                yield from self._last_page()
            if self._under_way:
                if finished := next(pages, None):
                    self._finished.append(finished)
                    yield from self._take_finished()
            elif reads_sitemap:
                continue
            elif self._results.held_count:
                yield from self._results.release_all()
            elif self._saved and not self._frontier.queue:
                for url, depth in self._saved:
                    self._frontier.add_saved(url, depth)
                self._saved = []
            else:
                return

    @property
    def _room(self) -> float:
        """How many more visits may start."""
        paid_skips = max(0, self._results.skipped_visits - max(_FREE_SKIPS, self._most_pages))
        return (
            self._most_pages
            - self.summary.pages
            - self._results.held_count
            - len(self._results.pending)
            - len(self._under_way)
            - paid_skips
        )

    def _start_visits(self) -> None:
        waiting = self._frontier.queue
        while waiting and self._room > 0 and len(self._under_way) < _AHEAD_FOR_EACH_JOB * self._jobs:
            self._under_way.append(visit := CrawlVisit(waiting.popleft(), self._rules))
            self._to_start.put(visit)

    def _visit(self, visit: CrawlVisit, step_aside: StepAside, token: CancelToken) -> Page:
        try:
            visit.ask_robots(visit.lead.url)
        except VeraError as error:
            return Page(visit.lead.url, error=error)
        if self._mirror and (record := self._mirror.just_saved(visit.lead.url)):
            visit.record, visit.links = record, record.links
            return record.unchanged_page(visit.lead.url)
        return self.around_fetch(visit, partial(visit.fetch, self._reader, step_aside, token))

    def _take_finished(self) -> Iterator[Page]:
        while finished := next((one for one in self._finished if self._may_take(one[0].lead)), None):
            self._finished.remove(finished)
            yield from self._take(*finished)

    def _may_take(self, lead: Lead) -> bool:
        """Under a bound on depth, a link must be met at its least depth, which a slow page may give it."""
        bound = self._options["depth"]
        if bound is None or lead.depth >= bound:
            return True
        return all(lead.depth <= visit.lead.depth for visit in self._under_way)

    def _take(self, visit: CrawlVisit, page: Page) -> Iterator[Page]:
        lead, landing = visit.lead, page.final_url or visit.lead.url
        self._under_way.remove(visit)
        if self._mirror:
            self._mirror.note_tried(lead.url, page)
        if lead.depth and _was_read(page):
            try:
                visit.approve(landing)  # a script may have gone on from where the redirects ended
            except VeraError as error:
                page = Page(page.url, page.final_url, error=error)
        links = visit.links = self._links_to_follow(visit, page)
        if not lead.depth and (
            _was_read(page) or links.pages or (page.error and page.error.kind == "no_content")
        ):
            self._settle_scope(landing, links)
        self._scope.note_logouts(links.logouts)
        page = self._sessions.strip(visit, page)
        links, landing = visit.links, page.final_url or lead.url
        record = _record(visit, page)
        page_gist = record.gist if record else "empty" if family(landing) else ""
        self._frontier.add_links(lead._replace(url=landing), links.pages, page_gist)
        if links.canonical and record:
            self._frontier.add_canonical(lead, links.canonical)
        self._sitemaps.add(links.sitemaps)
        if lead.depth or not record or self._scope.is_wanted(landing):
            for taken in self._results.take(visit, page, None if page.error else record):
                earlier, self._last = self._last, [self._with_default_bound(taken)]
                yield from earlier
                if not self._may_have_gaps:
                    yield from self._last_page()

    @property
    def _may_have_gaps(self) -> bool:
        """A folder tells of them in its index."""
        return not self._mirror and bool(
            self._sitemaps or self._sitemaps.unread or self.summary.skipped["trap"]
        )

    def _last_page(self) -> Iterator[Page]:
        if self._last:
            page, gaps = self._last.pop(), list(self._sitemaps.unread.values())
            if count := self.summary.skipped["trap"]:
                gaps.append(f"URLs that look like an endless series were not read: {count}")
            yield page if self._mirror else page._replace(notices=(*page.notices, *gaps))

    def _with_default_bound(self, page: Page) -> Page:
        """Nobody asked for that bound, so the last page tells of it."""
        if self._frontier.queue and self.summary.pages == self._most_pages == limits.CRAWL_PAGES:
            return page._replace(notices=(*page.notices, _STOPS_HERE))
        return page

    def _links_to_follow(self, visit: CrawlVisit, page: Page) -> Links:
        if page.error and page.error.kind in _LEADING_NOWHERE:
            return Links()
        if not _was_read(page) and visit.lead.depth and self._mirror and not visit.links.pages:
            last = next(filter(None, map(self._mirror.last_record, reversed(visit.way))), None)
            return last.links if last else Links()  # what lies behind a failure is still refreshed
        return visit.links

    def _settle_scope(self, landing: str, links: Links) -> None:
        if self._scope.settle(tidy_url(landing, self._routes), links.pages):
            self._notify(f"the URL leads to {landing}, so the crawl keeps to {self._scope.url}")
        if links.are_withheld:
            self._notify(f"{landing} asks crawlers not to follow its links (nofollow)")
        self.summary.scope = self._scope.url
        if self._options["depth"] is None:
            self._sitemaps.look_around(self._scope.url)
        if self._mirror:
            self._saved = self._mirror.saved_pages()

    def _end(self, token: CancelToken) -> Iterator[Page]:
        yield from self._last_page()
        yield from map(self._with_default_bound, self._results.conclude())
        summary, is_cut = self.summary, bool(self._frontier.queue or self._frontier.has_overflowed)
        is_late = token.ended and bool(is_cut or self._under_way or self._sitemaps)
        if is_cut and not is_late:
            left = f"at least {len(self._frontier.queue) or 1} more"
            before = f"stopped at {self._most_pages} pages, with {left} to visit. "
            self._reach("max_pages", naming("max_pages", before, " allows more."))
        if deeper := summary.skipped["too_deep"]:
            before = f"stopped at depth {self._options['depth']}, with {deeper} more linked from there. "
            self._reach("depth", naming("depth", before, " allows more."))
        if self._sitemaps.reached_limit:
            self._reach("sitemaps", BEYOND_LIMIT)
        if not (summary.pages or summary.skipped["no_match"] or is_late):
            nothing = self._results.first_skipped or self._no_match()
            summary.count(nothing.status, bool(nothing.error))
            yield nothing
        elif self._mirror:
            unread = dict.fromkeys(self._frontier.trapped(), _TRAPPED)
            if self._frontier.queue and not is_late and self._most_pages == limits.CRAWL_PAGES:
                unread[self._frontier.queue[0].url] = _BEYOND_BOUND
            unread |= {url: VeraError("sitemap", said) for url, said in self._sitemaps.unread.items()}
            for url, error in unread.items():
                self._mirror.note_failure(Page(url, error=error), link_key(url, self._routes), url)
            if not (summary.bounds or is_late) and summary.pages > summary.failed:
                self._mirror.forget_failures(lambda url: url not in unread and self._is_no_longer_linked(url))

    def _reach(self, bound: str, notice: str) -> None:
        self.summary.bounds.append(bound)
        self._notify(notice)

    def _no_match(self) -> Page:
        error = VeraError("no_content", "neither this page nor any that it links to matches the patterns")
        return Page(self._start.url, error=error)

    def _is_no_longer_linked(self, url: str) -> bool:
        if url in self._sitemaps.known:
            return True
        return bool(web_url(url)) and not self._scope.refusal(url) and not self._frontier.has(url)


def _record(visit: CrawlVisit, page: Page) -> PageRecord | None:
    """The fetch's record, with what only the crawl knows."""
    if not (visit.record and _was_read(page)):
        return None
    record, url = visit.record._replace(depth=visit.lead.depth), page.final_url or page.url
    if page.status == "unchanged":
        return record
    return record._replace(
        url=url, links=visit.links, gist=gist(url, visit.whole_content) if family(url) else ""
    )


def _was_read(page: Page) -> bool:
    return not page.error or page.error.kind == "no_match"
