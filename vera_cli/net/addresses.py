"""Decides which addresses a page may be fetched from."""

import ipaddress
import socket
from ipaddress import IPv4Address, IPv6Address

from vera_cli.errors import VeraError
from vera_cli.net.dialing import Address, resolve
from vera_cli.wording import by_audience

# VPNs in "fake-IP" mode answer every public name with an address from this range.
_FAKE_IP = ipaddress.ip_network("198.18.0.0/15")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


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
