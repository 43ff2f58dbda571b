"""The work on one page: getting it, rendering it if need be, and having a worker read it."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from vera_cli import limits
from vera_cli.errors import ContentElsewhere, VeraError, describe
from vera_cli.extract.article import Article
from vera_cli.net.urls import fallback_favicon, origin_of
from vera_cli.options import FetchOptions
from vera_cli.pages.address import shown_address, typed_address, without_login
from vera_cli.pages.allowance import Allowance, reading_seconds
from vera_cli.pages.document import Document, Head, NotFound, Refresh
from vera_cli.pages.excerpt import excerpt
from vera_cli.pages.hosts import Patience, StepAside
from vera_cli.pages.page import Page, Source
from vera_cli.pages.route import Route
from vera_cli.pages.saved import load_source, path_of
from vera_cli.pages.steering import Halt, Steering
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.text import one_line
from vera_cli.wording import allows_more, by_audience

if TYPE_CHECKING:
    from vera_cli.pages.browser.renderer import Renderer
    from vera_cli.pages.cache.trail import Trail
    from vera_cli.pages.download import Download
    from vera_cli.pages.reader import PageReader

_VALIDATORS = ("etag", "last-modified")


class Visit:
    """Serves one page, once."""

    def __init__(
        self,
        reader: PageReader,
        token: CancelToken,
        metadata_only: bool = False,
        in_list: bool = False,
        steering: Steering | None = None,
    ) -> None:
        self._options, self._services, self._config = reader.options, reader.services, reader.config
        self._credentials = reader.credentials
        self._token = token
        self._render = "never" if metadata_only else self._options.get("render") or "never"
        self._metadata_only = metadata_only
        self._in_list = in_list
        self._steering = steering or Steering()
        self._final_url: str | None = None
        self._trail: Trail | None = None
        self._route_taken: Route | None = None

    def fetch(self, typed: str, step_aside: StepAside) -> Page:
        page = self._page(shown_address(typed), lambda: self._download_and_read(typed, step_aside))
        unsent = tuple(self._route_taken.notices()) if self._route_taken else ()
        if not page.error:
            return page._replace(notices=(*page.notices, *unsent))
        if unsent and page.error.kind in ("blocked", "http_error"):  # it may be the cause
            error = page.error.reworded(lambda message: "; ".join((message.rstrip("."), *unsent)))
            return page._replace(error=error)
        return page

    def download(self, url: str) -> Document:
        self._config.refuse_if_readonly("fetch")
        allowance = Allowance(self._options["timeout"])
        try:
            return self._route(url, allowance, nullcontext).document()
        except Expired:
            raise self._late("download", allowance.granted) from None

    def extract(self, source: Source, url: str | None, alone: bool) -> Page:
        """One of several documents goes by its path, since they would all have the same address."""
        path = path_of(source)
        name = (
            shown_address(url) if url and (alone or path is None) else one_line("-" if path is None else path)
        )
        return self._page(name, lambda: self._read(load_source(source, url and without_login(url)[0])))

    def _page(self, name: str, work: Callable[[], Article]) -> Page:
        next_page = None
        try:
            return excerpt(self._describing(name, article := work()), article.fragment_offset, self._options)
        except VeraError as failure:
            error = failure.reworded(one_line)
            next_page = failure.next_page if isinstance(failure, ContentElsewhere) else None
        except Exception as failure:  # whatever a site provokes, the rest of the list goes on
            error = VeraError("unreadable", one_line(describe(failure)))
        return self._describing(name, Article(next_page=next_page))._replace(error=error)

    def _describing(self, name: str, article: Article) -> Page:
        favicon = article.favicon or (self._final_url and fallback_favicon(self._final_url))
        told: dict[str, Any] = {  # the cache gives lists for tuples
            field: tuple(value) if isinstance(value, list) else value
            for field, value in article._asdict().items()
            if field in Page._fields
        }
        return Page(name, self._final_url, **told)._replace(favicon=favicon)

    def _download_and_read(self, typed: str, step_aside: StepAside) -> Article:
        self._config.refuse_if_readonly("fetch")
        if not (url := typed_address(typed)):
            hint = by_audience("For a saved page, use vera extract.", "For a saved page, use extract().", "")
            raise VeraError("usage", "not an http(s) address", hint)
        allowance = Allowance(self._options["timeout"])
        if self._render == "always":
            self._warm_up_browser()
        self._trail = self._start_trail()
        self._route_taken = route = self._route(url, allowance, step_aside)
        try:
            return self._read_through_refreshes(route, allowance)
        except NotFound as error:
            return self._read_despite(error, route)

    def _warm_up_browser(self) -> None:
        with suppress(VeraError):  # the page may turn out to need none
            self._services.browser().warm_up(self._config.browser)

    def _route(self, url: str, allowance: Allowance, step_aside: StepAside) -> Route:
        start_download = partial(self._start_download, allowance, step_aside)
        takes_unchanged = self._render != "always"  # a 304 says nothing of what a page's scripts will show
        workers = self._services.workers
        return Route(
            url, start_download, self._trail, workers, self._steering, self._credentials, takes_unchanged
        )

    def _start_trail(self) -> Trail | None:
        is_of_no_use = self._credentials or self._render == "always"
        if self._options["no_cache"] or not self._config.cache_bytes or is_of_no_use:
            return None
        from vera_cli.pages.cache.trail import Trail

        return Trail(self._services.cache(), self._config.cache_bytes, self._options, self._metadata_only)

    def _start_download(self, allowance: Allowance, step_aside: StepAside, url: str) -> Download:
        from vera_cli.net.tls import preload_tls

        preload_tls(url)
        from vera_cli.pages.download import Download, Terms

        # A list has no deadline, and would rather wait for a host than lose its pages.
        longest = (
            limits.HOST_WAIT_SECONDS if self._in_list and not self._options["timeout"] else allowance.usual
        )
        terms = Terms(
            allowance,
            Patience(allowance.usual, longest),
            bool(self._options["allow_private"]),
            self._token,
            step_aside,
            self._route_taken is not None and self._render != "never",
        )
        return Download(terms, self._services.hosts, self._services.network(), self._read)

    def _read_through_refreshes(self, route: Route, allowance: Allowance) -> Article:
        """A page with content of its own is read after all, if the one that it forwards to cannot be."""
        fallback, target = None, None
        while True:
            try:
                if target:
                    route.follow(target)
                return self._read_or_render(document := route.document(), route)
            except Refresh as refresh:
                self._final_url, target = None, refresh.message
                fallback = fallback or (document if refresh.kind == Refresh.FROM_CONTENT else None)
            except (Expired, VeraError) as error:
                if fallback and not self._token.ended and not isinstance(error, Halt):
                    return self._read(fallback._replace(from_web=False))
                raise (
                    error if isinstance(error, VeraError) else self._late("download", allowance.granted)
                ) from None

    def _read_despite(self, not_found: NotFound, route: Route) -> Article:
        """The 404 stands, unless it came with a mere shell whose scripts show a page for this address."""
        from vera_cli.pages.browser.not_found import carries_path, shows_page

        def check(shown: Document) -> None:
            if not shows_page(url, shown.url or "", self._read_in_worker(shown, {"text": True}, False)):
                raise not_found

        url = not_found.page.url or ""
        try:
            if not self._is_shell(not_found.page):
                raise not_found
            try:
                article = self._rendered(not_found.page, route, check)
            except Refresh as refresh:  # such a host's 404 page may hand the route to the application
                if not carries_path(url, refresh.message):
                    raise
                route.follow(refresh.message)
                article = self._rendered(route.document(), route, check)
        except (Expired, VeraError) as error:
            if isinstance(error, Halt):
                raise
            self._final_url = None
            raise not_found from None
        notice = (
            f"the server answered {not_found.message}; this is what the page's scripts showed all the same"
        )
        return article._replace(notices=(*article.notices, notice))

    def _is_shell(self, document: Document) -> bool:
        try:
            self._read_in_worker(document, {}, False)
        except VeraError as error:
            return error.kind == "javascript_required"
        return False

    def _read_or_render(self, document: Document, route: Route) -> Article:
        if self._render == "always" and document.kind == "html":
            self._final_url = document.url
            self._read_in_worker(document, {}, True)  # raises for a challenge or a meta refresh
            return self._rendered(document, route)
        if self._render == "auto" and document.kind == "html":
            from vera_cli.pages.browser.guessing import looks_like_shell

            if looks_like_shell(document.body):
                self._warm_up_browser()
        try:
            return self._read(document)
        except VeraError as error:
            if self._render != "auto" or not self._may_be_mended_by_scripts(error, document):
                raise
        return self._rendered(document, route)

    def _may_be_mended_by_scripts(self, error: VeraError, document: Document) -> bool:
        if error.kind == "no_content" and self._options["selector"]:
            return document.kind == "html" and b"<script" in document.body.lower()
        return error.kind == "javascript_required"

    def _rendered(
        self, document: Document, route: Route, check: Callable[[Document], None] | None = None
    ) -> Article:
        self._services.browser().warm_up(self._config.browser)
        from vera_cli.pages.browser.relay import Relay

        def headers_for(target: str) -> dict[str, bytes]:
            """A page that a redirect has led to must not act as the user at the origin that was given."""
            return route.headers_for(target) if origin_of(target) == origin_of(url) else {}

        def read(shown: Document) -> Article:
            """The validators were those of the shell, which can stay the same while the text changes."""
            if check:
                check(shown)
            headers = {
                name: value for name, value in route.last_head.headers.items() if name not in _VALIDATORS
            }
            self._steering.note_head(shown.url or url, Head(200, headers))
            return self._read(shown)

        url = document.url or ""
        relay = Relay(
            self._services.network(), self._services.hosts, bool(self._options["allow_private"]), headers_for
        )
        try:
            return self._renderer.article(document, route.cookies(), relay, read)
        except Expired:
            raise self._late("rendering", 0) from None

    @cached_property
    def _renderer(self) -> Renderer:
        from vera_cli.pages.browser.renderer import Renderer

        browser = self._services.browser()
        return Renderer(browser, self._config.browser, self._options, self._token)

    def _read(self, document: Document) -> Article:
        self._final_url = document.url
        extract = partial(self._read_in_worker, document, self._options, self._metadata_only)
        read = partial(self._trail.article, document, extract) if self._trail else extract
        return self._steering.article(document, read)

    def _read_in_worker(self, document: Document, options: FetchOptions, metadata_only: bool) -> Article:
        seconds = reading_seconds(document, self._options["timeout"])
        try:
            return self._services.workers.read((document, options, metadata_only), self._token, seconds)
        except Expired:
            raise self._late("reading", seconds) from None

    def _late(self, step: str, seconds: float) -> VeraError:
        if not self._token.remaining:
            return VeraError("timeout", f"the deadline passed during the {step}", allows_more("deadline"))
        if self._token.is_set():
            return VeraError("cancelled", f"the {step} was stopped")
        return VeraError("timeout", f"the {step} took over {seconds:.3g} s", allows_more("timeout"))
