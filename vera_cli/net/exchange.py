"""One request's terms, and what became of it, shared with the connection that carries it."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vera_cli.runtime.cancellation import CancelToken

_PAGE_IDLE_SECONDS = 30.0  # routers forget an idle connection without a word
# Shorter than any server's keep-alive, so that a request that costs money never meets a closing connection.
_BILLED_IDLE_SECONDS = 0.25

_thread = threading.local()


class Exchange:
    """One request's terms and fate. `target` is its path and query, which nothing may escape again."""

    def __init__(
        self, token: CancelToken, public_only: bool = False, billed: bool = False, target: str | None = None
    ) -> None:
        self.token = token
        self.public_only = public_only
        self.billed = billed
        self.target = target
        self.longest_idle = _BILLED_IDLE_SECONDS if billed else _PAGE_IDLE_SECONDS
        self.proxied = False
        self.reused = False  # it went on a kept-alive connection
        self.sent = False  # the server may have it
        self.may_resend = False  # that connection had been closed, and a second copy can do no harm
        self._socket: socket.socket | None = None
        self._guard = threading.Lock()

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Makes this the thread's `current()`, since urllib3 has no way to hand it to a connection."""
        _thread.exchange = self
        with self.token.on_set(self._cut):
            try:
                yield
            finally:
                self.watch(None)

    def watch(self, sock: socket.socket | None) -> None:
        """Name the socket that the token cuts. A copy is kept, since a TLS handshake takes the original."""
        with self._guard:
            if self._socket:
                self._socket.close()
            self._socket = sock and socket.fromfd(sock.fileno(), sock.family, socket.SOCK_STREAM)
        if self.token.is_set():
            self._cut()

    def _cut(self) -> None:
        with self._guard, suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)


def current() -> Exchange:
    exchange: Exchange = _thread.exchange
    return exchange
