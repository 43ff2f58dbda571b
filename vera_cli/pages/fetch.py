"""Takes one URL or saved document to its Page.

Each step calls the next and gets a value back: `fetch` handles errors, then come meta refreshes, the
download (a `RedirectChain`), rendering, the cache of articles, and last a worker.
"""

import re
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import ContentElsewhere, VeraError, describe
from vera_cli.extract.article import Article, Links
from vera_cli.net.urls import fallback_favicon, origin_of
from vera_cli.options import ReaderOptions, shaping
from vera_cli.pages.document import Document, NotFound, load_source, path_of
from vera_cli.pages.excerpt import excerpt
from vera_cli.pages.given_url import shown_url, typed_url, without_login
from vera_cli.pages.hooks import FetchHooks, SkipPage
from vera_cli.pages.hosts import RetryLimit
from vera_cli.pages.page import Page, Source
from vera_cli.pages.timeouts import DownloadTimeout, reading_seconds
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.scheduler import StepAside
from vera_cli.text import one_line
from vera_cli.wording import allows_more, by_audience

if TYPE_CHECKING:
    from vera_cli.pages.browser.renderer import Renderer
    from vera_cli.pages.cache.entry import CacheTransaction
    from vera_cli.pages.download import Download
    from vera_cli.pages.reader import PageReader
    from vera_cli.pages.record import PageRecord
    from vera_cli.pages.redirects import RedirectChain

_LONGEST_RULE = 1000
_RULE_WITH_VALUE = r"(?i)\b(?:max-[\w-]+|unavailable_after)\s*:[^,]*"
_NO_FOLLOWING = r"(?i)(?:^|\bvera:)(?:[^:]*\bnofollow|(?:[^:]*,)?\s*none)\b"


class FetchResult(NamedTuple):
    """A Page with what it came from, for callers that compare, save or crawl pages."""

    page: Page
    document: Document | None = None  # the last that was read
    article: Article = Article()  # whole; empty if the page is unchanged or could not be read
    links: Links = Links()  # with the option `with_links`; a page with nothing to read can have some too
    record: PageRecord | None = None  # with the hook `recall`, unless the page could not be read
    answered: Collection[str] = ()  # the URLs that gave a response


class PageFetch:
    """Does the work for one page, once."""

    def __init__(
        self,
        reader: PageReader,
        token: CancelToken,
        metadata_only: bool = False,
        in_list: bool = False,
        hooks: FetchHooks | None = None,
    ) -> None:
        self._options, self._services, self._config = reader.options, reader.services, reader.config
        self._credentials = reader.credentials
        self._token, self._metadata_only, self._in_list = token, metadata_only, in_list
        self._hooks = hooks or FetchHooks()
        self._render = "never" if metadata_only else self._options.get("render") or "never"
        self._timeout = DownloadTimeout(self._options["timeout"])
        self._cache: CacheTransaction | None = None
        # How far it got, which a failed page tells too.
        self._document: Document | None = None
        self._links = Links()

    def fetch(self, typed: str, step_aside: StepAside) -> FetchResult:
        name = shown_url(typed)
        try:
            chain = self._start_chain(typed, step_aside)
        except Exception as failure:
            return FetchResult(self._failed(name, failure))
        try:
            found = self._fetch_handling_not_found(chain)
        except Exception as failure:  # whatever a site provokes, the rest of the list goes on
            result = FetchResult(
                self._failed(name, failure), self._document, links=self._allowed_links(chain)
            )
        else:
            result = self._result(name, found, chain)
        return result._replace(page=_with_notices(result.page, *chain.notices()), answered=tuple(chain.heads))

    def download(self, url: str) -> Document:
        self._config.refuse_if_readonly("fetch")
        self._render = "never"
        document = self._send(self._chain(url, nullcontext))
        assert isinstance(document, Document)
        return document

    def extract(self, source: Source, url: str | None, alone: bool) -> Page:
        """One of several documents goes by its path, since they would all have the same URL."""
        path = path_of(source)
        name = shown_url(url) if url and (alone or path is None) else one_line("-" if path is None else path)
        try:
            return self._page(name, self._read(load_source(source, url and without_login(url)[0])))
        except Exception as failure:
            return self._failed(name, failure)

    def _fetch_handling_not_found(self, chain: RedirectChain) -> Article | PageRecord:
        """A 404 stands, unless it came with a mere shell whose scripts show a page for this URL."""
        try:
            return self._fetch_handling_refreshes(chain)
        except NotFound as not_found:
            try:
                if found := self._render_not_found(not_found, chain):
                    return found
            except SkipPage:
                raise
            except VeraError:
                pass
            self._document = None
            raise

    def _fetch_handling_refreshes(self, chain: RedirectChain) -> Article | PageRecord:
        """A page with content of its own is read after all, if the one that it forwards to cannot be."""
        fallback, target = None, None
        while True:
            try:
                if target is not None:
                    chain.follow(target)
                if not isinstance(response := self._send(chain), Document):
                    return response
                article = self._read_handling_scripts(response, chain)
            except VeraError as error:
                if not fallback or self._token.ended or isinstance(error, SkipPage):
                    raise
                return self._read(fallback._replace(from_web=False))
            if (target := article.forwards_to) is None:
                return article
            self._document, fallback = None, fallback or (response if article.has_own_content else None)

    def _send(self, chain: RedirectChain) -> Document | PageRecord:
        try:
            return chain.send()
        except Expired:
            raise self._late("download", self._timeout.granted) from None

    def _read_handling_scripts(self, document: Document, chain: RedirectChain) -> Article:
        if self._render == "never" or document.kind != "html":
            return self._read(document)
        if self._render == "always":
            self._document = document
            glance = self.read_in_worker(document, {}, metadata_only=True)  # raises for a challenge
            return glance if glance.forwards_to is not None else self._read_in_browser(document, chain)
        from vera_cli.pages.browser.guessing import looks_like_shell

        if looks_like_shell(document.body):
            self._warm_up_browser()
        try:
            return self._read(document)
        except VeraError as error:
            is_unmatched = error.kind == "no_content" and self._options["selector"]
            if error.kind != "javascript_required" and not (
                is_unmatched and b"<script" in document.body.lower()
            ):
                raise
        return self._read_in_browser(document, chain)

    def _render_not_found(self, not_found: NotFound, chain: RedirectChain) -> Article | PageRecord | None:
        from vera_cli.pages.browser.guessing import carries_path, shows_page

        def read(shown: Document) -> Article:
            if not shows_page(url, shown.url or "", self.read_in_worker(shown, {"text": True})):
                raise not_found
            return self._read(shown)

        url = not_found.page.url or ""
        if not self._is_shell(not_found.page):
            return None
        article = self._read_in_browser(not_found.page, chain, read)
        # Such a host's 404 page may hand the route to the application.
        if article.forwards_to and carries_path(url, article.forwards_to):
            chain.follow(article.forwards_to)
            if not isinstance(response := self._send(chain), Document):
                return response
            article = self._read_in_browser(response, chain, read)
        if article.forwards_to is not None:
            return None
        notice = (
            f"the server answered {not_found.message}; this is what the page's scripts showed all the same"
        )
        return article._replace(notices=(*article.notices, notice))

    def _is_shell(self, document: Document) -> bool:
        try:
            self.read_in_worker(document, {})
        except VeraError as error:
            return error.kind == "javascript_required"
        return False

    def _read_in_browser(
        self, document: Document, chain: RedirectChain, read: Callable[[Document], Article] | None = None
    ) -> Article:
        self._services.browser().warm_up(self._config.browser)
        from vera_cli.pages.browser.renderer import Relay

        def headers_for(target: str) -> dict[str, bytes]:
            """A page that a redirect has led to must not act as the user at the origin that was given."""
            return chain.headers_for(target) if origin_of(target) == origin_of(document.url or "") else {}

        relay = Relay(
            self._services.network(), self._services.hosts, bool(self._options["allow_private"]), headers_for
        )
        try:
            return self._renderer.article(document, chain.cookies(), relay, read or self._read)
        except Expired:
            raise self._late("rendering", 0) from None

    def _read(self, document: Document) -> Article:
        self._document = document
        self._hooks.check_document(document)
        extract = partial(self.read_in_worker, options=self._options, metadata_only=self._metadata_only)
        try:
            article = self._cache.read(document, extract) if self._cache else extract(document)
        except VeraError as error:
            self._links = Links(*vars(error).get("links", ()))
            raise
        self._links = Links(*article.links)
        return article

    def read_in_worker(
        self, document: Document, options: ReaderOptions, metadata_only: bool = False
    ) -> Article:
        """A worker gets no option that is missing from the cache's key, and so no credentials either."""
        seconds = reading_seconds(document, self._options["timeout"])
        given: Any = shaping(options, "article") | {"timeout": self._options["timeout"]}
        try:
            return self._services.workers.read((document, given, metadata_only), self._token, seconds)
        except Expired:
            raise self._late("reading", seconds) from None

    def _start_chain(self, typed: str, step_aside: StepAside) -> RedirectChain:
        self._config.refuse_if_readonly("fetch")
        if not (url := typed_url(typed)):
            hint = by_audience("For a saved page, use vera extract.", "For a saved page, use extract().", "")
            raise VeraError("usage", "not an http(s) URL", hint)
        if self._render == "always":
            self._warm_up_browser()
        elif self._config.cache_bytes and not (self._options["no_cache"] or self._credentials):
            from vera_cli.pages.cache.entry import CacheTransaction

            folder, limit = self._services.cache(), self._config.cache_bytes
            self._cache = CacheTransaction(folder, limit, self._options, self._metadata_only)
        return self._chain(url, step_aside)

    def _chain(self, url: str, step_aside: StepAside) -> RedirectChain:
        from vera_cli.pages.redirects import RedirectChain

        start = partial(self._start_download, step_aside)
        return RedirectChain(url, start, self._cache, self._services.workers, self._hooks, self._credentials)

    def _start_download(self, step_aside: StepAside, url: str) -> Download:
        from vera_cli.net.tls import preload_tls

        preload_tls(url)
        from vera_cli.pages.download import Download, Terms

        usual = self._timeout.usual
        longest = limits.HOST_WAIT_SECONDS if self._in_list and not self._options["timeout"] else usual
        terms = Terms(
            self._timeout,
            RetryLimit(usual, longest),
            bool(self._options["allow_private"]),
            self._token,
            step_aside,
            self._render != "never",
        )
        return Download(terms, self._services.hosts, self._services.network(), self._raise_if_challenge)

    def _raise_if_challenge(self, refusal: Document) -> None:
        self._document = refusal
        self.read_in_worker(refusal, {})

    def _warm_up_browser(self) -> None:
        with suppress(VeraError):  # the page may turn out to need none
            self._services.browser().warm_up(self._config.browser)

    @cached_property
    def _renderer(self) -> Renderer:
        from vera_cli.pages.browser.renderer import Renderer

        return Renderer(self._services.browser(), self._config.browser, self._options, self._token)

    def _result(self, name: str, found: Article | PageRecord, chain: RedirectChain) -> FetchResult:
        if not isinstance(found, Article):
            return FetchResult(found.unchanged_page(name), links=found.links, record=found)
        assert self._document
        page, links, record = self._page(name, found), self._allowed_links(chain), None
        if self._hooks.recall:
            from vera_cli.pages.record import record_of

            record = record_of(page, found.content or "", links, self._document, self._headers(chain))
        return FetchResult(page, self._document, found, links, record)

    def _headers(self, chain: RedirectChain) -> dict[str, str]:
        """Of the response that the document came from. Scripts may have changed its URL since."""
        head = self._document and (chain.heads.get(self._document.url or "") or chain.heads.get(chain.url))
        return head.headers if head else {}

    def _allowed_links(self, chain: RedirectChain) -> Links:
        rules = self._headers(chain).get("x-robots-tag", "")[:_LONGEST_RULE]
        if rules and re.search(_NO_FOLLOWING, re.sub(_RULE_WITH_VALUE, "", rules)):
            return Links(canonical=self._links.canonical, are_withheld=True)
        return self._links

    def _page(self, name: str, article: Article) -> Page:
        try:
            return excerpt(self._whole_page(name, article), article.fragment_offset, self._options)
        except Exception as failure:
            return self._failed(name, failure)

    def _failed(self, name: str, failure: Exception) -> Page:
        error = failure if isinstance(failure, VeraError) else VeraError("unreadable", describe(failure))
        next_page = failure.next_page if isinstance(failure, ContentElsewhere) else None
        return self._whole_page(name, Article(next_page=next_page))._replace(error=error.reworded(one_line))

    def _whole_page(self, name: str, article: Article) -> Page:
        final_url = self._document and self._document.url
        favicon = article.favicon or (final_url and fallback_favicon(final_url))
        told: dict[str, Any] = {  # the cache gives lists for tuples
            field: tuple(value) if isinstance(value, list) else value
            for field, value in article._asdict().items()
            if field in Page._fields
        }
        return Page(name, final_url, **told)._replace(favicon=favicon)

    def _late(self, step: str, seconds: float) -> VeraError:
        if not self._token.remaining:
            return VeraError("timeout", f"the deadline passed during the {step}", allows_more("deadline"))
        if self._token.is_set():
            return VeraError("cancelled", f"the {step} was stopped")
        return VeraError("timeout", f"the {step} took over {seconds:.3g} s", allows_more("timeout"))


def _with_notices(page: Page, *unsent: str) -> Page:
    """`unsent` tells of credentials that were left out, which may be the cause of a refusal."""
    if not page.error:
        return page._replace(notices=(*page.notices, *unsent))
    if unsent and page.error.kind in ("blocked", "http_error"):
        return page._replace(error=page.error.reworded(lambda text: "; ".join((text.rstrip("."), *unsent))))
    return page
