"""What a response's headers allow a private cache to do with it (RFC 9111). Nothing is guessed."""

import re
from collections.abc import Mapping

from vera_cli.dates import moment_of_header
from vera_cli.pages.document import Head

Headers = Mapping[str, str]  # by lower-case name

_LASTING = ("cache-control", "pragma", "expires", "vary", "x-robots-tag")
_DIRECTIVE = re.compile(r'([^\s,;=]+)(?:\s*=\s*(?:"([^"]*)"|([^\s,;]*)))?')
# Servers mark the tag of a compressed body in these ways, and leave the mark off their 304.
_CODING_MARKS = re.compile(r'^W/|[-;](?:gzip|deflate|br|zstd)(?="?$)')
_LONGEST_SECONDS = 2**31


def lasting(headers: Headers) -> dict[str, str]:
    """Those that stay in force until a 304 replaces them. Date and Age describe one response only."""
    return {name: headers[name] for name in _LASTING if name in headers}


def may_store(headers: Headers) -> bool:
    return "no-store" not in headers.get("cache-control", "").lower()


def fresh_seconds(headers: Headers, asked_at: float) -> float:
    """For how long after `asked_at` the response may be used without asking again."""
    directives = _DIRECTIVE.findall(headers.get("cache-control", "").lower())
    no_cache = any(name == "no-cache" for name, _, _ in directives)
    if no_cache or "no-cache" in headers.get("pragma", "").lower() or _never_matches(headers):
        return 0.0
    date = _time(headers, "date") or asked_at
    max_ages = [_seconds(quoted or plain) or 0 for name, quoted, plain in directives if name == "max-age"]
    lifetime = min(max_ages) if max_ages else (_time(headers, "expires") or date) - date
    age = _seconds(headers.get("age", "0").partition(",")[0])
    return 0.0 if age is None else max(0.0, lifetime - max(age, asked_at - date))


def conditions(headers: Headers) -> dict[str, str]:
    """The request headers that ask whether this response still holds, as far as a 304 could be believed."""
    if _never_matches(headers):
        return {}
    found = {"If-None-Match": headers.get("etag", "")}
    if (changed := _time(headers, "last-modified")) and (date := _time(headers, "date")):
        # Another change in that second would keep the time, and so the tag that nginx and Caddy make of it.
        if date - changed < 1:
            return {}
        found["If-Modified-Since"] = headers["last-modified"]
    return {name: value for name, value in found.items() if re.fullmatch(r"[!-~][ -~]*", value)}


def confirms(head: Head, asked: Headers) -> bool:
    """Whether this is a 304 about the very response that the conditions `asked` came from."""
    if not head.is_not_modified:
        return False
    headers = head.headers
    if "etag" in headers and "If-None-Match" in asked:
        return _CODING_MARKS.sub("", headers["etag"]) == _CODING_MARKS.sub("", asked["If-None-Match"])
    if "last-modified" in headers and "If-Modified-Since" in asked:
        return _time(headers, "last-modified") == _time(asked, "If-Modified-Since")
    return True


def _never_matches(headers: Headers) -> bool:
    """Any other Vary is met: one version's requests differ only in credentials, which bypass the cache."""
    return "*" in headers.get("vary", "")


def _time(headers: Headers, name: str) -> float | None:
    moment = moment_of_header(headers[name]) if name in headers else None
    return moment.timestamp() if moment else None


def _seconds(text: str) -> float | None:
    return min(float(text), _LONGEST_SECONDS) if re.fullmatch(r"\s*[0-9]+\s*", text) else None
