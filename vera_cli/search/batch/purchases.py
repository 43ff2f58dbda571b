"""Sees that a batch buys the answer to each query once."""

import hashlib
import pickle
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from vera_cli.search.batch.scratch import scratch_database
from vera_cli.search.results import Attempt

_MOST_PAGES = 262_144  # of 4 KiB; a stream of queries may have no end
_ANSWERS_A_BUNDLE = 16  # few, since each thread keeps the memory that it has used
_FILTER_BITS = 2**23
_IDLE_SECONDS = 60.0  # a stream that pauses for longer, and then repeats a query, wants a new answer


class Purchases:
    """The providers' answers so far. When the temporary folder can take no more, repeats are bought again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_used = time.monotonic()
        self._under_way: dict[bytes, Future[list[Attempt]]] = {}
        self._answers = _Answers()

    def once(self, question: str, buy: Callable[[], list[Attempt]]) -> list[Attempt]:
        """What `buy` gave for this question. A failure is shared only with those who were waiting for it."""
        key, own = hashlib.sha256(question.encode()).digest()[:16], Future[list[Attempt]]()
        with self._lock:
            self._forget_if_idle()
            if kept := self._answers.get(key):
                return kept
            purchase = self._under_way.setdefault(key, own)
        if purchase is own:
            try:
                own.set_result(attempts := buy())
                if any(attempt.status == "ok" for attempt in attempts):
                    with self._lock:
                        self._answers.add(key, attempts)
            except BaseException as error:
                if not own.done():
                    own.set_exception(error)
                raise
            finally:
                with self._lock:
                    del self._under_way[key]
                    self._last_used = time.monotonic()
        return list(purchase.result())

    def _forget_if_idle(self) -> None:
        if not self._under_way and time.monotonic() - self._last_used > _IDLE_SECONDS:
            self._answers = _Answers()
        self._last_used = time.monotonic()


class _Answers:
    """On disk in bundles, behind a filter in memory, since each call of SQLite or zlib stalls the threads."""

    def __init__(self) -> None:
        self._latest: dict[bytes, bytes] = {}
        self._may_have = bytearray(_FILTER_BITS // 8)
        self._database = scratch_database(
            f"PRAGMA max_page_count = {_MOST_PAGES}; CREATE TABLE bundles (answers BLOB);"
            "CREATE TABLE keys (key BLOB PRIMARY KEY, bundle INTEGER) WITHOUT ROWID",
        )

    def get(self, key: bytes) -> list[Attempt]:
        bundle, (place, bit) = self._latest, _bit_of(key)
        if key not in bundle and self._may_have[place] & bit:
            asked = "SELECT answers FROM keys JOIN bundles ON bundles.rowid = bundle WHERE key = ?"
            with suppress(sqlite3.Error):
                for (packed,) in self._database.execute(asked, (key,)):
                    bundle = pickle.loads(zlib.decompress(packed))  # only this process can reach the database
        attempts: list[Attempt] = pickle.loads(bundle[key]) if key in bundle else []
        return attempts

    def add(self, key: bytes, attempts: list[Attempt]) -> None:
        place, bit = _bit_of(key)
        self._may_have[place] |= bit
        self._latest[key] = pickle.dumps(attempts)
        if len(self._latest) == _ANSWERS_A_BUNDLE:
            bundle, self._latest = self._latest, {}
            with suppress(sqlite3.Error):
                packed = zlib.compress(pickle.dumps(bundle), 1)
                number = self._database.execute("INSERT INTO bundles VALUES (?)", (packed,)).lastrowid
                rows = ", ".join([f"(?, {number})"] * len(bundle))
                self._database.execute(f"INSERT OR IGNORE INTO keys VALUES {rows}", list(bundle))


def _bit_of(key: bytes) -> tuple[int, int]:
    place, bit = divmod(int.from_bytes(key) % _FILTER_BITS, 8)
    return place, 1 << bit
