"""Opens a socket to whichever of a name's addresses answers first (RFC 8305)."""

import os
import selectors
import socket
import time
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

from vera_cli.runtime.cancellation import CancelToken, Expired

Address = tuple[socket.AddressFamily, Any]

_HEAD_START_SECONDS = 0.25
_POLL_SECONDS = 0.05  # how soon a cancel is noticed


def resolve(host: str, port: int | None) -> list[Address]:
    """The addresses of `host`, with IPv6 and IPv4 taking turns, since a whole family is often unreachable."""
    families: dict[int, list[Address]] = {}
    for family, _, _, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
        families.setdefault(family, []).append((family, address))
    return list(filter(None, chain.from_iterable(zip_longest(*families.values()))))


def dial(addresses: list[Address], token: CancelToken) -> socket.socket:
    """Each address starts when the one before has failed or has had its head start."""
    untried, next_start = addresses[::-1], 0.0
    failure = OSError("the name has no address")
    with selectors.DefaultSelector() as connecting:
        try:
            while untried or connecting.get_map():
                if token.ended:
                    raise Expired
                try:
                    if untried and time.monotonic() >= next_start:
                        next_start = time.monotonic() + _HEAD_START_SECONDS
                        _start(untried.pop(), connecting)
                    if connected := _next_connected(connecting):
                        return connected
                except OSError as error:
                    failure, next_start = error, 0.0
        finally:
            for key in connecting.get_map().values():
                key.data.close()
    raise failure


def _start(address: Address, connecting: selectors.BaseSelector) -> None:
    sock = socket.socket(address[0], socket.SOCK_STREAM)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(BlockingIOError):
            sock.connect(address[1])
        connecting.register(sock, selectors.EVENT_WRITE, sock)
    except BaseException:
        sock.close()
        raise


def _next_connected(connecting: selectors.BaseSelector) -> socket.socket | None:
    for key, _ in connecting.select(_POLL_SECONDS):
        sock: socket.socket = connecting.unregister(key.fileobj).data
        if not (code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)):
            return sock
        sock.close()
        raise OSError(code, os.strerror(code))
    return None
