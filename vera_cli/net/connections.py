"""Kept-alive connections that a token can cut, and that can refuse private addresses."""

import socket
import ssl
import time
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.contrib.socks import SOCKSConnection
from urllib3.exceptions import NewConnectionError

from vera_cli import limits
from vera_cli.net.dialing import dial, refuse_private, resolve
from vera_cli.net.exchange import current
from vera_cli.net.framing import FinalResponse
from vera_cli.net.tls import tls_context
from vera_cli.runtime.cancellation import Expired

_ROUND_TRIP_SECONDS = 0.4  # generous; a server that hangs up later than this was working on the request


class _CheckedResponse(FinalResponse):
    """Notes when a kept-alive connection turns out to have been closed."""

    def __init__(self, sock: Any, *arguments: Any, **named: Any) -> None:
        super().__init__(sock, *arguments, **named)
        self._socket = _outermost(sock)

    def begin(self) -> None:
        if (exchange := current()).reused:
            until = time.monotonic() + _ROUND_TRIP_SECONDS
            try:
                if not self.fp.peek(1):
                    exchange.may_resend |= not exchange.billed or self._is_reset_by(until)
            except ConnectionError, ssl.SSLEOFError:
                exchange.may_resend |= not exchange.billed or time.monotonic() < until
                raise
        super().begin()

    def _is_reset_by(self, until: float) -> bool:
        """A server that closed without reading the request also resets. One that read it does not."""
        while time.monotonic() < until:
            if self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                return True
            time.sleep(0.005)
        return False


class _Connection(HTTPConnection):
    response_class = _CheckedResponse
    idle_since = 0.0

    def _new_conn(self) -> socket.socket:
        sock = self._open()
        current().watch(sock)
        return sock

    def _open(self) -> socket.socket:
        exchange = current()
        try:
            addresses = resolve(self._dns_host, self.port)
            # Connecting to the very addresses that were checked leaves the name no chance to change them.
            if exchange.public_only and not exchange.proxied:
                refuse_private(self._dns_host, addresses)
            sock = dial(addresses, exchange.token)
        except OSError as error:
            raise NewConnectionError(self, "cannot connect") from error
        sock.settimeout(self.timeout)
        return sock

    def request(self, method: str, url: str, *arguments: Any, **named: Any) -> None:
        exchange = current()
        if self.is_closed:
            self.connect()
        exchange.sent = True  # before the check, so that whoever sets the token never sees too little
        if exchange.token.ended:  # after a slow look-up, a request would be billed and never read
            raise Expired
        if exchange.target:
            origin = "" if url.startswith("/") else "/".join(url.split("/")[:3])  # a proxy is told the host
            url = origin + exchange.target
        try:
            super().request(method, url, *arguments, **named)
        except OSError:
            exchange.may_resend = exchange.reused
            raise


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _SocksConnection(_Connection, SOCKSConnection):
    def _open(self) -> socket.socket:
        sock: socket.socket = SOCKSConnection._new_conn(self)
        return sock


class _SecureSocksConnection(_SocksConnection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls: Any = _Connection

    def _get_conn(self, timeout: float | None = None) -> Any:
        connection: Any = super()._get_conn(timeout)
        exchange, sock = current(), connection.sock
        unasked_for = isinstance(sock, ssl.SSLSocket) and sock.pending()  # urllib3 looks only beneath TLS
        if sock and (unasked_for or time.monotonic() - connection.idle_since >= exchange.longest_idle):
            connection.close()
        exchange.reused = not connection.is_closed
        if exchange.reused:
            exchange.watch(_outermost(sock))
        return connection

    def _put_conn(self, conn: Any) -> None:
        current().watch(None)  # from here on it may carry another thread's request
        if conn:
            conn.idle_since = time.monotonic()
        super()._put_conn(conn)


class _SecurePool(_Pool, HTTPSConnectionPool):
    ConnectionCls: Any = _SecureConnection


class _SocksPool(_Pool):
    ConnectionCls = _SocksConnection


class _SecureSocksPool(_SecurePool):
    ConnectionCls = _SecureSocksConnection


def _outermost(sock: Any) -> socket.socket:
    """TLS inside a proxy's TLS is not a socket, but wraps one."""
    outer: socket.socket = getattr(sock, "socket", sock)
    return outer


class Adapter(HTTPAdapter):
    """Gives requests the connections above, and the one TLS context."""

    def __init__(self) -> None:
        super().__init__(pool_connections=32, pool_maxsize=limits.MAX_JOBS)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.lower().startswith("https"):
            options["proxy_ssl_context"] = tls_context()
        manager = super().proxy_manager_for(proxy, **options)
        manager.pool_classes_by_scheme = (
            {"http": _SocksPool, "https": _SecureSocksPool}
            if proxy.lower().startswith("socks")
            else self.poolmanager.pool_classes_by_scheme
        )
        return manager

    def build_connection_pool_key_attributes(
        self, request: PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, ({"ssl_context": tls_context()} if host["scheme"] == "https" else pool)

    def close(self) -> None:
        """urllib3 only forgets its pools, and leaves their sockets to the garbage collector."""
        for manager in (self.poolmanager, *self.proxy_manager.values()):
            for key in manager.pools.keys():  # noqa: SIM118 - it cannot be iterated
                if pool := manager.pools.get(key):
                    pool.close()
        super().close()

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The shared context verifies. The inherited method would reload the certificates each time."""
