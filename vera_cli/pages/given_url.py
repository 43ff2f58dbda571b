"""A page's URL: as people type it, as it is shown, and as a browser would send it."""

import re
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from vera_cli.errors import VeraError
from vera_cli.net.urls import web_url
from vera_cli.text import has_undecoded_bytes, one_line

Login = tuple[bytes, bytes]

# What the URL Standard leaves unescaped. A lone % is among them.
_SAFE_IN_PATH = "!$%&'()*+,/:;=@[]|"
_SAFE_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"
_PRINTABLE_ASCII = "".join(map(chr, range(0x20, 0x7F)))


def typed_url(typed: str) -> str | None:
    """The http(s) URL that was meant, or None. People leave the scheme off `example.com/page`."""
    typed = typed.strip()
    if has_undecoded_bytes(typed):
        return None
    return web_url(f"https://{typed}" if re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)", typed) else typed)


def shown_url(typed: str) -> str:
    """What was typed, on one line and with its password masked."""
    password = "[^/?#]*" if typed_url(typed) else ".*"  # an unescaped / in it makes the URL invalid
    return re.sub(rf"^((?:[\w+.-]+://)?+[^/?#:]*:){password}@", r"\1***@", one_line(typed))


def without_login(url: str) -> tuple[str, Login | None]:
    parts = urlsplit(url)
    userinfo, at, _ = parts.netloc.rpartition("@")
    login = unquote_to_bytes(parts.username or ""), unquote_to_bytes(parts.password or "")
    return url.replace(userinfo + at, "", 1), login if any(login) else None


def request_target(url: str) -> str:
    """The path and query for the request line. Existing escapes stay, since a signature may cover them."""
    path, mark, query = re.sub(r"^[^/]*//[^/?#]*|#.*", "", url).partition("?")
    return quote(_without_dots(path), _SAFE_IN_PATH) + mark + quote(query, _SAFE_IN_QUERY)


def _without_dots(path: str) -> str:
    """Resolves `.` and `..`. `urljoin` would also drop a final semicolon."""
    segments, kept = re.split(r"[/\\]", path)[1:], [""]
    for segment in segments:
        if segment == "..":
            kept[1:] = kept[1:-1]
        elif segment != ".":
            kept.append(segment)
    return "/".join(kept) + ("/" if segments[-1:] in ([], ["."], [".."]) else "")


def header_url(value: str) -> str:
    """Headers arrive as Latin-1. Escaping those bytes keeps the URL, whatever its real encoding."""
    return quote(value.strip(" \t"), _PRINTABLE_ASCII, encoding="latin-1")


def redirected(url: str, location: str) -> str:
    """Where a redirect from `url` leads. The fragment comes along unless it gives one (RFC 9110, 10.2.2)."""
    path, rest = re.split(r"(?=[?#]|$)", location, maxsplit=1)
    path = path.replace("\\", "/")
    if path and not re.match(r"/|[\w+.-]+:", path):  # `urljoin` would drop the empty segments of the base
        path = f"/.{urlsplit(url).path.rpartition('/')[0]}/{path}"
    try:
        target = web_url(urljoin(url, path + rest)) if location else None
    except ValueError:
        target = None
    if not target:
        shown = shown_url(location)[:200]
        raise VeraError("http_error", f"a redirect to {shown!r}, which is not an http(s) URL")
    fragment = urlsplit(url).fragment
    return f"{target}#{fragment}" if fragment and "#" not in target + location else target
