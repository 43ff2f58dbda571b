"""One attempt at one provider: its key, its pacing and budget, its time limit, and what went wrong."""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import ProviderError, VeraError
from vera_cli.net.client import Client, as_failure
from vera_cli.net.transport import Network
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import CancelToken, Clock, Expired
from vera_cli.sdk.types import Filters, Request
from vera_cli.search.cleaning import clean_results, redact
from vera_cli.search.query import SearchPlan
from vera_cli.search.ranking import passes
from vera_cli.search.results import FAILURES, Attempt, Hit
from vera_cli.store.ledger import Ledger
from vera_cli.store.state import State
from vera_cli.text import one_line, shorten
from vera_cli.wording import naming

_MOST_WARNINGS = 5
_KEY_TRIES = 3
_KEY_PAUSE_SECONDS = 0.5
_KEY_COOLDOWN_SECONDS = 30.0
_last_in_line: dict[str, CancelToken] = {}  # by provider; set when that request and all before it are done
_joining = threading.Lock()


class _Key:
    """A provider's key, read once. A failure may pass, so it is tried again, but rarely: it may prompt."""

    def __init__(self, configured: ConfiguredProvider) -> None:
        self.value: str | None = None
        self._configured = configured
        self._lock = threading.Lock()
        self._failures = 0
        self._failure = ""
        self._failed_at = 0.0

    def read(self, token: CancelToken) -> None:
        with self._lock:
            if self.value:
                return
            if self._failures:
                since = time.monotonic() - self._failed_at
                if self._failures < _KEY_TRIES:
                    token.wait(min(self._failures * _KEY_PAUSE_SECONDS - since, token.remaining / 2))
                elif since < _KEY_COOLDOWN_SECONDS:
                    raise ProviderError("no_key", self._failure)
            try:
                self.value = self._configured.read_key(token)
            except Expired:
                raise ProviderError("timeout", "key_command did not answer in time") from None
            except VeraError as error:
                self._failures += 1
                self._failure, self._failed_at = error.text, time.monotonic()
                raise ProviderError("no_key", error.text) from None


class _Question(NamedTuple):
    """What one request asks for."""

    query: str
    filters: Filters
    wanted: int
    batch_clock: Clock | None
    page: int = 1

    def clock(self, token: CancelToken) -> Clock:
        return self.batch_clock or Clock(token.remaining, token)


class ProviderSession:
    """Asks one provider, for one search or a whole batch. Many threads may call `attempt` at once."""

    def __init__(
        self,
        configured: ConfiguredProvider,
        plan: SearchPlan,
        state: State,
        network: Network,
        wants_extra_hits: bool,
    ) -> None:
        self._configured = configured
        self._plan = plan
        self._network = network
        self._wants_extra_hits = wants_extra_hits
        self._ledger = Ledger(state, configured.id, configured.settings, configured.rates)
        self._page_size = configured.page_size(plan.type)
        self._key = _Key(configured)

    def attempt(
        self, query: str, token: CancelToken, filters: Filters | None = None, clock: Clock | None = None
    ) -> Attempt:
        """The first page. A batch gives a query its own `filters`, and a `clock` in place of a deadline."""
        name, wanted, search_type = self._configured.id, self._plan.count, self._plan.type
        if search_type not in self._configured.provider.types:
            return Attempt(name, "unsupported", f"has no {search_type} search", missing_type=search_type)
        question = _Question(query, filters or self._plan.filters, wanted, clock)
        first = self._one_request(question, token)
        if first.status == "ok":
            return self._going_on(question, first)
        # A provider that states no page size may have passed on a count that its service refuses.
        if wanted > limits.MAX_COUNT and not self._page_size and _may_be_about_the_count(first):
            second = self._one_request(question._replace(wanted=limits.MAX_COUNT), token)
            warning = f"{name} failed when asked for {wanted} results, so vera asked for {limits.MAX_COUNT}"
            elapsed_ms = first.elapsed_ms + second.elapsed_ms
            return second._replace(warnings=(*second.warnings, warning), elapsed_ms=elapsed_ms)
        return first

    def _going_on(self, question: _Question, first: Attempt) -> Attempt:
        """`first` with the means to buy further pages, or with a warning if the service's ceiling cut it."""
        wanted, size, max_pages = question.wanted, self._page_size, self._configured.provider.max_pages
        if max_pages > 1 and wanted > min(size or limits.MAX_COUNT, limits.MAX_COUNT):
            from vera_cli.search.paging import Paging

            is_usable = partial(passes, filters=question.filters, blocked=self._plan.blocked)
            ask = partial(self._later_page, question)
            return first._replace(paging=Paging(first, ask, max_pages, wanted, is_usable))
        if size and size < wanted and 0 < len(first.hits) < wanted:
            return first._replace(
                warnings=(*first.warnings, f"{first.provider} gives at most {size} results")
            )
        return first

    def _later_page(self, question: _Question, page: int, token: CancelToken) -> Attempt:
        """Pages follow each other closely, so one short wait that the service asks for is sat out."""
        question = question._replace(page=page)
        attempt, clock = self._one_request(question, token), question.clock(token)
        pause = attempt.retry_after if attempt.status == "rate_limited" else None
        if pause and pause < clock.remaining / 2 and clock.wait(pause, token):
            return self._one_request(question, token)
        return attempt

    def _one_request(self, question: _Question, token: CancelToken) -> Attempt:
        started, request, clock = time.monotonic(), None, question.clock(token)
        try:
            self._check(question.query)
            with token.child(min(self._plan.provider_timeout, clock.remaining)) as key_time:
                self._key.read(key_time)
            seconds = self._plan.provider_timeout - (time.monotonic() - started)
            account = self._account()
            with (
                self._turn(account, question, token, clock),
                self._ledger.spending(account, min(seconds, clock.remaining / 2)) as month,
                token.child(min(seconds, clock.remaining)) as asking,
            ):
                request = self._request(question, asking)
                try:
                    hits = self._ask(request, clock)
                except ProviderError as error:
                    asking.set()  # so that a request which has not left never will
                    self._ledger.record_failure(account, month, error, request.http.never_left)
                    raise
            attempt = Attempt(
                self._configured.id,
                "ok",
                hits=hits,
                warnings=self._warnings(request),
                newest_first=bool(request.newest_first),
                is_last_page=bool(request.is_last_page),
            )
        except VeraError as error:
            attempt = Attempt(
                self._configured.id,
                error.kind if error.kind in FAILURES else "service_error",
                self._safe(error.text),
                retry_after=getattr(error, "retry_after", None),
            )
        return attempt._replace(elapsed_ms=round((time.monotonic() - started) * 1000), sent=bool(request))

    def _account(self) -> str:
        """Stands for the URL and key, so that a cooldown ends when either changes."""
        return hashlib.sha256(f"{self._configured.base_url} {self._key.value}".encode()).hexdigest()[:16]

    def _safe(self, message: str) -> str:
        """A service's words as one short line, without the key."""
        return shorten(one_line(redact(message, self._key.value)), limits.MESSAGE_CHARS)

    def _check(self, query: str) -> None:
        if missing_setup := self._configured.missing_setup:
            raise ProviderError("no_key", missing_setup)
        limit = self._configured.provider.max_query_chars
        if limit and len(query) > limit:
            raise ProviderError("unsupported", f"takes queries of at most {limit} characters")

    @contextmanager
    def _turn(self, account: str, question: _Question, token: CancelToken, clock: Clock) -> Iterator[None]:
        with ExitStack() as held:
            if self._configured.provider.one_at_a_time:  # first, so that the rate counts from the real start
                longest_wait = token.remaining if question.batch_clock else self._time_to_spare(token, clock)
                held.enter_context(in_single_file(self._configured.id, longest_wait, token, clock))
            longest_wait = self._time_to_spare(token, clock)
            if question.batch_clock and question.page > 1:  # a batch comes back only for a first page
                longest_wait = limits.BATCH_WAIT_SECONDS
            if not clock.wait(self._ledger.book_slot(account, longest_wait), token):
                raise ProviderError("timeout", "the search ended before the request could be sent")
            yield

    def _time_to_spare(self, token: CancelToken, clock: Clock) -> float:
        left = min(token.remaining, clock.remaining)
        return max(left - self._plan.provider_timeout, left / 2)

    def _request(self, question: _Question, token: CancelToken) -> Request:
        filters = question.filters
        # Where extra hits may cost more, they are asked for only to replace pages that cannot be read.
        most = self._configured.provider.free_results or (limits.MAX_COUNT if self._plan.read else 0)
        with_extra_hits = min(limits.CANDIDATES, most) if self._wants_extra_hits or filters.in_use() else 0
        count = max(question.wanted, with_extra_hits)
        return Request(
            query=question.query,
            count=min(count, self._page_size or count),
            key=self._key.value,
            signal=token,
            http=Client(self._network, token, self._key.value),
            base_url=self._configured.base_url,
            filters=filters,
            settings=self._configured.settings._asdict(),
            type=self._plan.type,
            page=question.page,
            wanted=question.wanted,
        )

    def _ask(self, request: Request, clock: Clock) -> tuple[Hit, ...]:
        try:
            return request.signal.run(lambda: self._search(request))
        except Expired:
            if request.signal.remaining:
                raise ProviderError("cancelled", "the search was stopped") from None
            limit = self._plan.provider_timeout if clock.remaining else self._plan.deadline
            raise ProviderError("timeout", f"no answer within {limit:g} s") from None

    def _search(self, request: Request) -> tuple[Hit, ...]:
        provider = self._configured.provider
        try:
            return clean_results(provider.search(request), provider.markup, request)
        except Expired:
            raise
        except BaseException as error:  # sys.exit too; Ctrl-C reaches only the main thread
            raise as_failure(error) from None

    def _warnings(self, request: Request) -> tuple[str, ...]:
        hours = request.filters.hours
        is_whole_days = hours and not hours % 24
        if request.filters.since_time and not (is_whole_days or request.keeps_to_the_hour):
            request.cannot_apply("since")
        warnings = [
            naming(name, f"{self._configured.id} cannot apply ", _LOCALLY.get(name, ""))
            for name in request.filters.in_use()
            if name in request.unapplied or name not in self._configured.provider.filters
        ]
        warnings += [
            f"{self._configured.id}: {self._safe(text)}" for text in request.warnings[:_MOST_WARNINGS]
        ]
        if self._ledger.problem and self._configured.rates:
            warnings.append(f"rate holds within this process only: {self._ledger.problem}")
        return tuple(warnings)


def _may_be_about_the_count(failed: Attempt) -> bool:
    return failed.sent and failed.status in ("service_error", "unsupported") and not failed.retry_after


_LOCALLY = {
    "site": "; vera dropped the hits from other sites",
    "exclude_site": "; vera dropped the hits from those sites",
    "since": " as given; vera dropped the hits known to be older",
}


@contextmanager
def in_single_file(provider_id: str, longest_wait: float, token: CancelToken, clock: Clock) -> Iterator[None]:
    """Waits off the clock for those that came earlier."""
    done = CancelToken()
    with _joining:
        ahead, _last_in_line[provider_id] = _last_in_line.get(provider_id), done
    try:
        if ahead:
            with token.child() as waiting, ahead.on_set(waiting.set):
                clock.wait(longest_wait, waiting)
            if not clock.wait(0, token):
                raise ProviderError("timeout", "the search ended before the request could be sent")
            if not ahead.is_set():
                raise ProviderError("rate_limited", "takes one request at a time, and others are ahead")
        yield
    finally:
        if ahead:
            ahead.when_set(done.set)
        else:
            done.set()
