"""One attempt at one provider: its key, its pacing and budget, its time limit, and what went wrong."""

import hashlib
import threading
import time

from vera_cli import limits
from vera_cli.errors import ProviderError, VeraError
from vera_cli.net.client import Client, as_failure
from vera_cli.net.transport import Network
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import CancelToken, Clock, Expired
from vera_cli.sdk.types import Filters, Request
from vera_cli.search.cleaning import clean_results
from vera_cli.search.query import SearchPlan
from vera_cli.search.redaction import redact
from vera_cli.search.results import FAILURES, Attempt, Hit
from vera_cli.store.ledger import Ledger
from vera_cli.store.state import State
from vera_cli.text import one_line, shorten
from vera_cli.wording import naming

_MOST_WARNINGS = 5
_KEY_TRIES = 3
_KEY_PAUSE_SECONDS = 0.5
_KEY_COOLDOWN_SECONDS = 30.0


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
        self._ledger = Ledger(state, configured.id, configured.settings)
        self._key = _Key(configured)

    def attempt(
        self, query: str, token: CancelToken, filters: Filters | None = None, clock: Clock | None = None
    ) -> Attempt:
        """Ask once. A batch gives each query its own `filters`, and a `clock` in place of a deadline."""
        started, request = time.monotonic(), None
        clock = clock or Clock(token.remaining, token)
        try:
            self._check(query)
            with token.child(min(self._plan.provider_timeout, clock.remaining)) as key_time:
                self._key.read(key_time)
            seconds = self._plan.provider_timeout - (time.monotonic() - started)
            account = self._account()
            self._take_turn(account, token, clock)
            with (
                self._ledger.spending(account, min(seconds, clock.remaining / 2)) as month,
                token.child(min(seconds, clock.remaining)) as asking,
            ):
                request = self._request(query, filters or self._plan.filters, asking)
                try:
                    hits = self._ask(request, clock)
                except ProviderError as error:
                    asking.set()  # so that a request which has not left never will
                    self._ledger.record_failure(account, month, error, request.http.never_left)
                    raise
            attempt = Attempt(self._configured.id, "ok", hits=hits, warnings=self._warnings(request))
        except VeraError as error:
            attempt = Attempt(
                self._configured.id,
                error.kind if error.kind in FAILURES else "service_error",
                self._safe(error.text),
                retry_after=getattr(error, "retry_after", None),
            )
        return attempt._replace(elapsed_ms=round((time.monotonic() - started) * 1000), sent=bool(request))

    def _account(self) -> str:
        """Stands for the address and key, so that a cooldown ends when either changes."""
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

    def _take_turn(self, account: str, token: CancelToken, clock: Clock) -> None:
        longest_wait = max(clock.remaining - self._plan.provider_timeout, clock.remaining / 2)
        if not clock.wait(self._ledger.book_slot(account, longest_wait), token):
            raise ProviderError("timeout", "the search ended before the request could be sent")

    def _request(self, query: str, filters: Filters, token: CancelToken) -> Request:
        # Where extra hits may cost more, they are asked for only to replace pages that cannot be read.
        most = self._configured.provider.free_results or (limits.MAX_COUNT if self._plan.read else 0)
        with_extra_hits = min(limits.CANDIDATES, most) if self._wants_extra_hits or filters.in_use() else 0
        return Request(
            query=query,
            count=max(self._plan.count, with_extra_hits),
            key=self._key.value,
            signal=token,
            http=Client(self._network, token, self._key.value),
            base_url=self._configured.base_url,
            filters=filters,
            settings=self._configured.settings._asdict(),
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
            return clean_results(provider.search(request), provider.markup, self._key.value)
        except Expired:
            raise
        except BaseException as error:  # sys.exit too; Ctrl-C reaches only the main thread
            raise as_failure(error) from None

    def _warnings(self, request: Request) -> tuple[str, ...]:
        warnings = [
            naming(name, f"{self._configured.id} cannot apply ", _LOCALLY.get(name, ""))
            for name in request.filters.in_use()
            if name in request.unapplied or name not in self._configured.provider.filters
        ]
        warnings += [
            f"{self._configured.id}: {self._safe(text)}" for text in request.warnings[:_MOST_WARNINGS]
        ]
        if self._ledger.problem and self._configured.settings.request_gap:
            warnings.append(f"rate holds within this process only: {self._ledger.problem}")
        return tuple(warnings)


_LOCALLY = {
    "site": "; vera dropped the hits from other sites",
    "exclude_site": "; vera dropped the hits from those sites",
    "since": " as given; vera dropped the hits known to be older",
}
