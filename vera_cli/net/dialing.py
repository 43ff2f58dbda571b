"""Resolves a name, refuses private addresses, and connects to whichever answers first (RFC 8305)."""

import ipaddress
import os
import selectors
import socket
import time
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from itertools import chain, zip_longest
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.wording import by_audience

Address = tuple[socket.AddressFamily, Any]

_HEAD_START_SECONDS = 0.25
_POLL_SECONDS = 0.05  # how soon a cancel is noticed
# VPNs in "fake-IP" mode answer every public name with an address from this range.
_FAKE_IP = ipaddress.ip_network("198.18.0.0/15")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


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


def is_loopback(host: str) -> bool:
    address = _literal(host)
    return address.is_loopback if address else host == "localhost"


def refuse_private(host: str, addresses: list[Address]) -> None:
    """Raises if any of the addresses that `host` resolved to is private."""
    for _, (address, *_) in addresses:
        if not _is_public(address, host):
            raise _refusal(host if host == address else f"{host} ({address})")


def check_behind_proxy(host: str) -> None:
    """A proxy makes the connection itself, so the best check is what the name means here, if anything."""
    try:
        refuse_private(host, resolve(host, None))
    except socket.gaierror:
        if "." not in host or host.endswith((".localhost", ".local", ".internal")):
            raise _refusal(host) from None


def _refusal(place: str) -> VeraError:
    hint = by_audience(
        "To read it, pass --allow-private.",
        "To read it, pass allow_private=True.",
        "Only the user can allow that, with the allow_private setting.",
    )
    return VeraError("private_address", f"{place} is a private address", hint)


def _is_public(text: str, host: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, IPv6Address):
        if address.is_site_local:
            return False
        nat64 = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or nat64 or address
    if address in _FAKE_IP:
        return host.rstrip(".").rpartition(".")[2][:1].isalpha() and ":" not in host
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
