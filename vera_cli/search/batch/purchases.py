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
_IDLE_SECONDS = 60.0  # a stream that pauses for longer, and then repeats a query, wants a new answer


class Purchases:
    """The providers' answers so far. When the temporary folder can take no more, repeats are bought again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_used = time.monotonic()
        self._under_way: dict[bytes, Future[list[Attempt]]] = {}
        self._answers = scratch_database(
            self,
            f"PRAGMA max_page_count = {_MOST_PAGES};"
            "CREATE TABLE answers (key BLOB PRIMARY KEY, attempts BLOB)",
        )

    def once(self, question: str, buy: Callable[[], list[Attempt]]) -> list[Attempt]:
        """What `buy` gave for this question. A failure is shared only with those who were waiting for it."""
        key, own = hashlib.sha256(question.encode()).digest()[:16], Future[list[Attempt]]()
        with self._lock:
            self._forget_if_idle()
            if kept := self._recall(key):
                return kept
            purchase = self._under_way.setdefault(key, own)
        if purchase is own:
            try:
                own.set_result(attempts := buy())
                if any(attempt.status == "ok" for attempt in attempts):
                    self._keep(key, attempts)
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
            with suppress(sqlite3.Error):
                self._answers.execute("DELETE FROM answers")
        self._last_used = time.monotonic()

    def _recall(self, key: bytes) -> list[Attempt]:
        attempts: list[Attempt] = []
        with suppress(sqlite3.Error):
            for (packed,) in self._answers.execute("SELECT attempts FROM answers WHERE key = ?", (key,)):
                attempts = pickle.loads(zlib.decompress(packed))  # only this process can reach the database
        return attempts

    def _keep(self, key: bytes, attempts: list[Attempt]) -> None:
        packer = zlib.compressobj(1, wbits=12, memLevel=4)  # small, since each thread keeps what it has used
        packed = packer.compress(pickle.dumps(attempts)) + packer.flush()
        with self._lock, suppress(sqlite3.Error):
            self._answers.execute("INSERT INTO answers VALUES (?, ?)", (key, packed))
