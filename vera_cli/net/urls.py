"""Checks and comparisons of URLs and domains."""

import re
from urllib.parse import SplitResult, quote, unquote, urlsplit

from vera_cli import limits
from vera_cli.text import printable

TRACKING = re.compile(
    r"utm_\w+|mc_[ce]id|_hs(enc|mi)|_g[al]|(fb|g|d|y|ms|tt|tw)cl(k?id|src)|[gw]braid|gad_source|igshid"
    r"|mkt_tok|srsltid|ref_src|vero_id|oly_(anon|enc)_id",
    re.IGNORECASE,
)
_DOMAIN = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def web_url(value: object) -> str | None:
    """`value` as an http(s) URL that is safe to print on one line, or None."""
    if not isinstance(value, str) or len(value) > limits.URL_CHARS:
        return None
    url = re.sub(r"\s", lambda space: quote(space[0]), printable(value).strip())
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    # Parsers disagree on whether a backslash ends the host.
    return url if usable and "\\" not in parts.netloc else None


def fragment_of(url: str | None) -> str:
    """The place on the page that `url` names, without any words for a browser to highlight."""
    return (url or "").partition("#")[2].partition(":~:")[0]


def host_of(url: str) -> str:
    return _ascii_host(urlsplit(url).hostname or "")


def origin_of(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, host_of(url), parts.port or (443 if parts.scheme == "https" else 80)


def _ascii_host(host: str) -> str:
    """The name as DNS has it, by IDNA 2008, in which `straße.de` is not `strasse.de`."""
    if host.isascii():
        return host.rstrip(".")
    import idna

    try:
        labels = idna.uts46_remap(host, std3_rules=False).rstrip(".").split(".")
        return ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)
    except UnicodeError:  # names with symbols, such as ☃.net, exist only by the older rules
        return _idna_2003_host(host)


def _idna_2003_host(host: str) -> str:
    host = host.rstrip(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


def parse_domain(text: str) -> str | None:
    """The domain in `Example.com`, `*.example.com` or `https://example.com/`, or None."""
    bare = text.strip().lower().removeprefix("site:").split("://")[-1].rstrip("/").lstrip("*.")
    domain = _ascii_host(bare)
    return domain if _DOMAIN.fullmatch(domain) else None


def within(host: str, domains: tuple[str, ...]) -> bool:
    """Matches whole labels: `notpython.org` is not within `python.org`."""
    # The first test is the quick one, and nearly always settles it.
    return host.endswith(domains) and any(host == name or host.endswith(f".{name}") for name in domains)


def identity(url: str) -> str:
    """Equal for URLs of the same page. Its hashes are stored, so a change needs a state migration."""
    parts = urlsplit(url)
    return _page_name(host_of(url), parts) + _route(parts.fragment)


def first_identity(url: str) -> str:
    """`identity` as vera 0.1.0 had it, for the hashes that it stored: IDNA 2003, and no routes."""
    parts = urlsplit(url)
    return _page_name(_idna_2003_host(parts.hostname or ""), parts)


def _page_name(host: str, parts: SplitResult) -> str:
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    return host.removeprefix("www.") + port + _normal_target(parts.path, parts.query)


def _route(fragment: str) -> str:
    """`#/install` and `#!install` name pages of a single-page site. Other fragments are places on a page."""
    if not fragment.startswith(("/", "!")):
        return ""
    path, _, query = fragment.partition("#")[0].partition(":~:")[0].partition("?")
    route = _normal_target(path if path.strip("!/") else "", query)
    return "" if route == "?" else f"#{route}"


def _normal_target(path: str, query: str) -> str:
    pairs = (pair.replace("+", " ").partition("=") for pair in query.split("&") if pair)
    kept = sorted(
        f"{_requote(name)}={_requote(value)}" for name, _, value in pairs if not TRACKING.fullmatch(name)
    )
    return "/".join(map(_requote, path.rstrip("/").split("/"))) + "?" + "&".join(kept)


def _requote(text: str) -> str:
    if text.isascii() and text.replace("-", "").isalnum():
        return text
    return quote(unquote(text, errors="surrogateescape"), safe="", errors="surrogateescape")


def fallback_favicon(url: str) -> str:
    return f"https://www.google.com/s2/favicons?sz=32&domain={quote(host_of(url))}"
