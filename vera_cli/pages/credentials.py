"""The user's headers and cookies. No error here quotes one, since any may be secret."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import NamedTuple
from urllib.parse import urlsplit

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import host_of
from vera_cli.runtime.lines import read_lines
from vera_cli.wording import naming

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.ASCII | re.DOTALL)
_NOT_IN_A_HEADER = re.compile("[\0-\x08\n-\x1f\x7f\ud800-\udfff]")
# They describe the connection, or would make the response something other than the whole page.
_VERAS_OWN = re.compile(
    "host|connection|keep-alive|content-length|transfer-encoding|te|trailer|upgrade|expect|range"
    "|proxy-(authorization|connection)|if-(match|none-match|range|(un)?modified-since)"
)
_COOKIE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^\s#]+?)(?:(?<!:):(?P<port>\d{1,5}))? *"  # wget names a port
    r"\t *(?P<subdomains>true|false) *\t *(?P<path>/[^\t]*?) *"
    r"\t *(?P<secure>true|false) *\t *(?P<expires>-?\d{1,20})?(?:\.\d*)? *\t(?P<name>[^\t=;]*)"
    r"(?:\t(?P<value>[^\t]*))?",
    re.IGNORECASE,
)
_HOST_ONLY_UNLESS_STATED = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
_COOKIE_FORMAT = "Use the Netscape format, with seven fields and tabs between them, as `curl -c` writes it."

_Jars = dict[str, dict[int | None, CookieJar]]  # by `_site`, and by port or None for any other


class Credentials(NamedTuple):
    """What one run was given. The jars are shared by its pages, since a site may renew its session."""

    headers: dict[str, bytes]
    jars: _Jars
    jars_as_read: _Jars | None  # None if there is no file

    def jar_for(self, url: str) -> CookieJar | None:
        return _jar_for(url, self.jars)

    def jar_as_read(self, url: str) -> CookieJar | None:
        """Without what sites have set since."""
        return _jar_for(url, self.jars_as_read or {})

    def lacks_cookies_for(self, url: str) -> bool:
        """Whether a cookie file was given, and has nothing to send to `url`."""
        from vera_cli.pages.request import has_cookies_for

        if self.jars_as_read is None:
            return False
        return not has_cookies_for(url, self.jar_as_read(url) or CookieJar())


def load_credentials(headers: Sequence[str], cookie_file: str | None) -> Credentials:
    cookies = [] if cookie_file is None else list(_read_cookies(cookie_file))
    return Credentials(
        _read_headers(headers), _jars(cookies), None if cookie_file is None else _jars(cookies)
    )


def _jars(cookies: list[tuple[Cookie, int | None]]) -> _Jars:
    """A jar holds one cookie of a name, so a port that has cookies of its own has a jar of its own."""
    jars: _Jars = {}
    for cookie, port in sorted(cookies, key=lambda pair: pair[1] is not None):
        by_port = jars.setdefault(_site(cookie.domain), {})
        if port not in by_port:
            by_port[port] = CookieJar(_HOST_ONLY_UNLESS_STATED)
            for shared in by_port.get(None, ()):
                by_port[port].set_cookie(shared)
        by_port[port].set_cookie(cookie)
    return jars


def _jar_for(url: str, jars: _Jars) -> CookieJar | None:
    by_port, parts = jars.get(_site(host_of(url)), {}), urlsplit(url)
    return by_port.get(parts.port or (443 if parts.scheme == "https" else 80), by_port.get(None))


def _site(domain: str) -> str:
    """Equal for any two names that could share a cookie. The jar decides whether they do."""
    labels = re.sub(r"[][]", "", domain).strip(".").split(".")
    return ".".join([*labels, "local"] if len(labels) == 1 else labels[-2:])


def _read_headers(arguments: Sequence[str]) -> dict[str, bytes]:
    headers: dict[str, bytes] = {}
    spellings: dict[str, str] = {}
    for place, line in _header_lines(arguments):
        name, value = _header(place, line)
        name = spellings.setdefault(name.lower(), name)
        joint = b"; " if name.lower() == "cookie" else b", "
        headers[name] = headers[name] + joint + value if name in headers else value
        if sum(map(len, headers.values())) + sum(map(len, headers)) > limits.LINE_CHARS:
            raise VeraError("usage", f"the headers are over the limit of {limits.LINE_CHARS} bytes")
    return headers


def _header_lines(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    for number, argument in enumerate(arguments, 1):
        if not (argument := argument.strip()).startswith("@"):
            yield f"header {number}", argument
        elif lines := [(at, line) for at, line in _lines(argument[1:]) if not line.startswith("#")]:
            yield from ((f"line {at} of {argument[1:]}", line) for at, line in lines)
        else:
            raise VeraError("usage", f"{argument[1:]} has no headers", "Put one 'Name: value' on each line.")


def _header(place: str, line: str) -> tuple[str, bytes]:
    if not (header := _HEADER.fullmatch(line)):
        raise VeraError("usage", f"{place} is not of the form 'Name: value'")
    name, value = header[1], header[2].strip()
    if _NOT_IN_A_HEADER.search(value):
        raise VeraError("usage", f"{place} has a line break, a control character or bytes that are not UTF-8")
    if not value:
        raise VeraError(
            "usage", f"{place} has no value", "If it comes from a variable, check that it is set."
        )
    if _VERAS_OWN.fullmatch(name.lower()):
        raise VeraError("usage", f"{place} sets {name}, which is left to vera", "Remove it.")
    return name, value.encode()


def _read_cookies(path: str) -> Iterator[tuple[Cookie, int | None]]:
    if "=" in path and not os.path.exists(os.path.expanduser(path)):
        message = naming("cookies", after=" takes a file, and there is none of that name")
        raise VeraError("usage", message, "To send name=value, give the header 'Cookie: name=value'.")
    if not (lines := [line for line in _lines(path) if not re.match("(?i)#(?!HttpOnly_)", line[1])]):
        hint = "Sign in, and save them again. wget needs --keep-session-cookies."
        raise VeraError("usage", f"{path} has no cookies", hint)
    for number, line in lines:
        if not (fields := _COOKIE.fullmatch(line)) or _NOT_IN_A_HEADER.search(line):
            raise VeraError("usage", f"line {number} of {path} is not a cookie", _COOKIE_FORMAT)
        if not 0 < int(fields["expires"] or 0) <= time.time():
            yield _cookie(fields), int(fields["port"]) if fields["port"] else None


def _cookie(fields: re.Match[str]) -> Cookie:
    host = fields["domain"].lower().strip(".")
    host = f"[{host.strip('[]')}]" if ":" in host else host
    has_subdomains = fields["subdomains"].lower() == "true"
    # The jar's own names, so that a cookie that the site sends replaces this one.
    domain = "." * has_subdomains + host + ("" if "." in host else ".local")
    name, value = ((fields[part] or "").strip().encode().decode("latin-1") for part in ("name", "value"))
    return Cookie(
        version=0,
        name=name,
        value=value,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=has_subdomains,
        domain_initial_dot=has_subdomains,
        path=fields["path"],
        path_specified=True,
        secure=fields["secure"].lower() == "true",
        expires=max(0, int(fields["expires"] or 0)) or None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if fields[0].startswith("#") else {},
    )


def _lines(path: str) -> Iterator[tuple[int, str]]:
    """`-` is a file like any other here, since the URLs may be on stdin."""
    if not path or "\0" in path:
        raise VeraError("usage", "the name of the file of headers or cookies is empty or is not text")
    size = 0
    for number, line in read_lines("./-" if path == "-" else os.path.expanduser(path)):
        if (size := size + len(line)) > limits.PAGE_BYTES:
            raise VeraError("usage", f"{path} is over the limit of {limits.PAGE_BYTES // limits.MIB} MiB")
        yield number, line
