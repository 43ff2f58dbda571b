"""Which spellings of an address are one page, to a crawl and to an output folder."""

import re
from functools import lru_cache

from vera_cli.net.urls import identity
from vera_cli.pages.address import request_target

ROUTE_MARKS = ("/", "!")  # `#/install` and `#!install` name pages of a single-page site
_SESSION_NAME = r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)"
# `sid` and `session_id` also number stories and talks, so only a long one is a visitor's.
_SESSION_START = rf"(?:{_SESSION_NAME}=|sess(?:ion)?_?id=[\w%.-]{{16}}|s(?:id)?=[0-9a-f]{{32}}(?![\w%.-]))"
_SESSION = re.compile(rf"(?:{_SESSION_START}|utm_\w+=).*", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(rf";{_SESSION_START}[^/]*", re.IGNORECASE)
_SESSION_IN_TEXT = re.compile(rf"[;?&](?i:{_SESSION_START})[\w%.!-]*")
_PARTS = re.compile(r"([^/]*//[^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
# Most addresses are their own key, and are spared the cost of being taken apart.
_PLAIN = re.compile(
    r"https?://(?:www\.)?+((?:[a-z0-9-]++\.)*+[a-z0-9-]++(?::(?!80/|443/)[1-9]\d*)?/(?:[\w-][\w.-]*+/?)*+)",
    re.ASCII,
)
_INDEX = re.compile(r"/index\.html?$")
_HEADING_OF_ROUTE = re.compile(r"\?id=(?![\da-f-]+$)[^&]*$")  # as docsify names one


def split_address(url: str) -> tuple[str, str, str, str]:
    """The origin, path, query and fragment of an http(s) address."""
    parts = _PARTS.fullmatch(url)
    assert parts
    return parts[1], parts[2], parts[3], parts[4]


def tidy_address(url: str, routes: bool) -> str:
    """What to ask for: no session, no campaign, and no fragment, unless `routes` and it is one."""
    origin, path, query, fragment = split_address(url)
    if "/." in path or "\\" in path:
        path = request_target(origin + path)
    query = "&".join(pair for pair in query.split("&") if pair and not _SESSION.fullmatch(pair))
    route = _HEADING_OF_ROUTE.sub("", fragment) if routes and fragment.startswith(ROUTE_MARKS) else ""
    path = _SESSION_IN_PATH.sub("", path) if ";" in path else path
    return origin + (path or "/") + (query and f"?{query}") + (f"#{route}" if route.strip("!/") else "")


def without_sessions(text: str) -> str:
    """For comparing two readings of a page, since some sites put a new session into each link."""
    return _SESSION_IN_TEXT.sub("", text) if "=" in text else text


@lru_cache(maxsize=8192)
def page_key(url: str, routes: bool = True) -> str:
    """Equal for addresses of one page. Output folders store it.

    Unlike `identity`, it keeps `a` and `a/` apart: where they are one, a redirect or the content shows it.
    """
    if plain := _PLAIN.fullmatch(url):
        return f"{_INDEX.sub('/', plain[1])}?"
    origin, path, query, route = split_address(tidy_address(url, routes))
    path = _INDEX.sub("/", path)
    page, _, rest = identity(f"{origin}{path}?{query}#{route}").partition("?")
    return f"{page}{'/' * path.endswith('/')}?{rest}"


def key_stem(key: str) -> str:
    """Equal for addresses that are one page if they have the same content."""
    return re.sub(r"(?:/(?:index|default|readme))?(?:\.[a-z]{2,5})?/*$", "", key.partition("?")[0].lower())
