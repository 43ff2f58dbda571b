"""One attempt at one provider: its key, its pacing and budget, its time limit, and what went wrong."""

import hashlib
import threading
import time
from collections.abc import Callable

from vera_cli import limits
from vera_cli.deadline import Expired, Signal
from vera_cli.entry import Entry
from vera_cli.errors import ProviderError, VeraError
from vera_cli.models import Request
from vera_cli.net.client import Client, as_failure
from vera_cli.search.cleaning import clean_results, redact
from vera_cli.search.outcome import FAILURES, Attempt, Hit
from vera_cli.search.query import Options
from vera_cli.store.ledger import Ledger
from vera_cli.text import one_line, shorten

Call = Callable[[str, Signal], Attempt]
_MOST_WARNINGS = 5


class Caller:
    """Reads the key once, and may then be called from many threads."""

    def __init__(self, entry: Entry, options: Options, spares: bool) -> None:
        self._entry = entry
        self._options = options
        # Where spares may cost more, they are asked for only to replace pages that cannot be read.
        most = entry.provider.free_results or (limits.MAX_COUNT if options.read else 0)
        self._count = max(options.count, min(limits.CANDIDATES, most) if spares else 0)
        self._ledger = Ledger(entry.id, entry.settings)
        self._key: str | None = None
        self._no_key: ProviderError | None = None
        self._key_lock = threading.Lock()

    def __call__(self, query: str, signal: Signal) -> Attempt:
        started, sent = time.monotonic(), False
        try:
            self._check(query)
            with signal.child(self._options.provider_timeout) as key_time:
                self._read_key(key_time)
                seconds = key_time.remaining
            account = hashlib.sha256(f"{self._entry.base_url} {self._key}".encode()).hexdigest()[:16]
            month = self._take_turn(account, signal)
            sent = True
            try:
                hits, warnings = self._ask(query, signal, seconds)
            except ProviderError as error:
                self._ledger.record_failure(account, month, error)
                raise
            attempt = Attempt(self._entry.id, "ok", hits=hits, warnings=warnings)
        except VeraError as error:
            attempt = Attempt(
                self._entry.id,
                error.kind if error.kind in FAILURES else "service_error",
                self._safe(error.message),
                retry_after=getattr(error, "retry_after", None),
            )
        return attempt._replace(elapsed_ms=round((time.monotonic() - started) * 1000), sent=sent)

    def _safe(self, message: str) -> str:
        """A service's words as one short line, without the key."""
        return shorten(one_line(redact(message, self._key)), limits.MESSAGE_CHARS)

    def _check(self, query: str) -> None:
        if lacks := self._entry.lacks:
            raise ProviderError("no_key", lacks)
        limit = self._entry.provider.max_query_chars
        if limit and len(query) > limit:
            raise ProviderError("unsupported", f"takes queries of at most {limit} characters")

    def _read_key(self, signal: Signal) -> None:
        with self._key_lock:
            if not self._key and not self._no_key:
                try:
                    self._key = self._entry.read_key(signal)
                except Expired:
                    raise ProviderError("timeout", "key_command did not answer in time") from None
                except VeraError as error:
                    self._no_key = ProviderError("no_key", error.message)
            if self._no_key:
                raise ProviderError("no_key", self._no_key.message)

    def _take_turn(self, account: str, signal: Signal) -> str:
        longest_wait = max(signal.remaining - self._options.provider_timeout, signal.remaining / 2)
        if signal.wait(self._ledger.book_slot(account, longest_wait)) or signal.ended:
            raise ProviderError("timeout", "the search ended before the request could be sent")
        return self._ledger.spend(account)

    def _ask(self, query: str, search: Signal, seconds: float) -> tuple[tuple[Hit, ...], tuple[str, ...]]:
        with search.child(seconds) as signal:
            request = Request(
                query=query,
                count=self._count,
                key=self._key,
                signal=signal,
                http=Client(signal, self._key),
                base_url=self._entry.base_url,
                filters=self._options.filters,
                settings=self._entry.settings._asdict(),
            )
            try:
                return signal.run(lambda: self._search(request)), self._warnings(request)
            except Expired:
                limit = self._options.provider_timeout if search.remaining else self._options.deadline
                raise ProviderError("timeout", f"no answer within {limit:g} s") from None

    def _search(self, request: Request) -> tuple[Hit, ...]:
        provider = self._entry.provider
        try:
            return clean_results(provider.search(request), provider.markup, self._key)
        except Expired:
            raise
        except BaseException as error:  # sys.exit too; Ctrl-C reaches only the main thread
            raise as_failure(error) from None

    def _warnings(self, request: Request) -> tuple[str, ...]:
        warnings = [
            f"{self._entry.id} cannot apply --{name.replace('_', '-')}{_LOCALLY.get(name, '')}"
            for name in request.filters.in_use()
            if name in request.unapplied or name not in self._entry.provider.filters
        ]
        warnings += [f"{self._entry.id}: {self._safe(text)}" for text in request.warnings[:_MOST_WARNINGS]]
        if self._ledger.problem and self._entry.settings.rate:
            warnings.append(f"rate holds within this process only: {self._ledger.problem}")
        return tuple(warnings)


_LOCALLY = {
    "site": "; vera dropped the hits from other sites",
    "exclude_site": "; vera dropped the hits from those sites",
    "since": " as given; vera dropped the hits known to be older",
}
