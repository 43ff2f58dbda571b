"""Which spellings of a URL are one page, to a crawl and to an output folder."""

import re
from collections.abc import Container
from functools import lru_cache

from vera_cli.markdown_syntax import UP_TO_URL_END
from vera_cli.net.urls import identity
from vera_cli.pages.given_url import request_target

ROUTE_MARKS = ("/", "!")  # `#/install` and `#!install` name pages of a single-page site
# Web frameworks reserve these names. Any other, such as `session_id`, may as well number a talk.
_RESERVED = r"(?:jsessionid|phpsessid|aspsessionid\w*)="
_LIKE_SESSION = (
    rf"{_RESERVED}|(?:cfid|cftoken|oscsid|zenid)=|sess(?:ion)?_?id=[\w%.-]{{16}}"
    r"|s(?:id)?=[0-9a-f]{32}(?![\w%.-])"
)
_SESSION_IN_TEXT = re.compile(rf"[;?&](?i:{_LIKE_SESSION})[\w%.!-]*")
_MAYBE_SESSION = re.compile(
    rf"([;?&])((?i:{_LIKE_SESSION}|(?:\w{{0,20}}(?:sess\w{{0,20}}|sid)|s|token)=(?=[a-z_-]*+\d)[\w-]{{8}})"
    r"[\w%.!-]*+)(?=(&)?)"
)
_PARTS = re.compile(r"([^/]*//[^/?#]*)([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
# Most URLs are their own key, and are spared the cost of being taken apart.
_PLAIN = re.compile(
    r"https?://(?:www\.)?+((?:[a-z0-9-]++\.)*+[a-z0-9-]++(?::(?!80/|443/)[1-9]\d*)?/(?:[\w-][\w.-]*+/?)*+)",
    re.ASCII,
)
_INDEX = re.compile(r"/index\.html?$")
_HEADING_OF_ROUTE = re.compile(r"\?id=(?![\da-f-]+$)[^&]*$")  # as docsify names one


def split_url(url: str) -> tuple[str, str, str, str]:
    """The origin, path, query and fragment of an http(s) URL."""
    parts = _PARTS.fullmatch(url)
    assert parts
    return parts[1], parts[2], parts[3], parts[4]


def given_url(url: str, routes: bool) -> str:
    """What to ask for when the user names a page: all but the fragment, unless `routes` and it is one."""
    origin, path, query, fragment = split_url(url)
    if "/." in path or "\\" in path:
        path = request_target(origin + path)
    route = _HEADING_OF_ROUTE.sub("", fragment) if routes and fragment.startswith(ROUTE_MARKS) else ""
    return origin + (path or "/") + (query and f"?{query}") + (f"#{route}" if route.strip("!/") else "")


def tidy_url(url: str, routes: bool, sessions: str = _RESERVED) -> str:
    """What to ask for when a site names a page: also without a campaign or a framework's session."""
    origin, path, query, route = split_url(given_url(url, routes))
    pairs = (pair for pair in query.split("&") if pair and not re.match(rf"(?i){sessions}|utm_\w+=", pair))
    query = "&".join(pairs)
    path = re.sub(rf"(?i);(?:{sessions})[^/]*", "", path) if ";" in path else path
    return origin + path + (query and f"?{query}") + (route and f"#{route}")


def without_sessions(text: str) -> str:
    """For comparing two readings of a page, since some sites put a new session into each link."""
    return _SESSION_IN_TEXT.sub("", text) if "=" in text else text


def possible_sessions(text: str) -> list[str]:
    """Each `name=value` in the text's URLs that may stand for a visitor, or else for a page."""
    return [found[2] for found in _MAYBE_SESSION.finditer(text)] if "=" in text else []


def without_parameters(text: str, pairs: Container[str]) -> str:
    """Takes those of its `possible_sessions` that are among `pairs` out of the text's URLs."""

    def rest(found: re.Match[str]) -> str:
        return found[0] if found[2] not in pairs else "?\0" if found[1] == "?" and found[3] else ""

    # The mark holds the `?` for the next parameter, which may have been taken out as well.
    return _MAYBE_SESSION.sub(rest, text).replace("\0&", "").replace("?\0", "") if "=" in text else text


def with_bare_links(markdown: str) -> str:
    """For comparing pages: no link has its `possible_sessions`. Where the text shows one, that counts."""
    if not (pairs := set(possible_sessions(markdown))):
        return markdown
    return re.sub(UP_TO_URL_END, lambda link: without_parameters(link[0], pairs), markdown)


@lru_cache(maxsize=8192)
def page_key(url: str, routes: bool = True) -> str:
    """Equal for URLs of one page. Output folders and watches store it.

    Unlike `identity`, it keeps `a` and `a/` apart: where they are one, a redirect or the content shows it.
    """
    if plain := _PLAIN.fullmatch(url):
        return f"{_INDEX.sub('/', plain[1])}?"
    return _key(given_url(url, routes))


def _key(url: str) -> str:
    origin, path, query, route = split_url(url)
    path = _INDEX.sub("/", path)
    page, _, rest = identity(f"{origin}{path}?{query}#{route}").partition("?")
    return f"{page}{'/' * path.endswith('/')}?{rest}"


def link_key(url: str, routes: bool = True) -> str:
    """The `page_key` of what a crawl asks for when it finds this URL."""
    return page_key(tidy_url(url, routes) if "=" in url else url, routes)


def sessionless_key(url: str) -> str:
    """Equal for URLs that are one page if their `possible_sessions` are sessions."""
    return link_key(without_parameters(url, possible_sessions(url)))


def page_key_0_2(url: str, routes: bool = True) -> str:
    """`page_key` as vera 0.2.0 stored it: without anything that looks like a session."""
    return _key(tidy_url(url, routes, _LIKE_SESSION))


def key_stem(key: str) -> str:
    """Equal for URLs that are one page if they have the same content."""
    return re.sub(r"(?:/(?:index|default|readme))?(?:\.[a-z]{2,5})?/*$", "", key.partition("?")[0].lower())
