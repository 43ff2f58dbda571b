"""Which URLs belong to a crawl: those of its host and folder that the patterns let through."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from urllib.parse import unquote

from vera_cli.errors import VeraError
from vera_cli.pages.canonical_url import link_key, split_url
from vera_cli.pages.hosts import host_name
from vera_cli.wording import naming

_NOT_DOCUMENTS = re.compile(
    r"\.(?:a?png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|heic|psd|eps|mp[34]|m4[av]|og[gav]|opus|wav|flac|aac"
    r"|webm|mov|avi|mkv|wmv|flv|mpe?g|woff2?|[ot]tf|eot|zip|tar|t?gz|bz2|tbz2?|t?xz|zst|7z|rar|jar|whl|egg|gem"
    r"|exe|msi|dmg|pkg|deb|rpm|apk|appimage|iso|img|bin|dll|wasm|swf|css|min\.js|[cj]s+\.map|asc|sig)$",
    re.IGNORECASE,
)
_LOGGING_OUT = re.compile(
    r"(?:log|sign)[-_]?(?:out|off)(?:\.(?!html?\b|md\b)\w+)?/?(?:$|[?&=])", re.IGNORECASE
)
_END_OF_NAME = r"(?:(?<=/)|(?=(?:\.[A-Za-z]+)?(?:$|[/?&#=])))"


class Scope:
    """The site is the start's host, with or without `www.`, over http or https."""

    def __init__(self, start: str, include: Sequence[str], exclude: Sequence[str], logged_in: bool) -> None:
        self._include, self._exclude = _compiled(include, "include"), _compiled(exclude, "exclude")
        self._beyond_folder = _compiled([one for one in include if _is_absolute(one.strip())], "include")
        self._logged_in = logged_in
        self._logouts: set[str] = set()  # the keys of URLs whose links say so
        self._origin, self._start_path, _, _ = split_url(start)
        self._folder = _parent(self._start_path)

    @property
    def url(self) -> str:
        return self._origin + self._folder

    def settle(self, landing: str, links: Iterable[str]) -> bool:
        """Fixes the folder, once the start has been read. Returns whether it led out of the one it named."""
        origin, path, _, _ = split_url(landing)
        has_moved = _site(origin) != _site(self._origin) or not self._holds(path)
        if has_moved:
            self._start_path, self._folder = path, _parent(path)
        self._origin = origin
        if not self._start_path.endswith("/"):  # `/docs` is a page, or a folder if there are pages under it
            below = unquote(f"{self._start_path}/")
            inside = (split_url(url)[1] for url in (landing, *links) if self.is_on_site(url))
            if any(unquote(path).startswith(below) for path in inside):
                self._folder = f"{self._start_path}/"
        return has_moved

    def note_logouts(self, urls: Iterable[str]) -> None:
        self._logouts.update(map(link_key, urls))

    def is_on_site(self, url: str) -> bool:
        return _site(split_url(url)[0]) == _site(self._origin)

    def at_home(self, url: str) -> str:
        """A URL of the site as the start spells its origin, but never taken down from https to http."""
        origin = split_url(url)[0]
        is_safer = origin.lower().startswith("https:") and not self._origin.lower().startswith("https:")
        return url if is_safer else self._origin + url[len(origin) :]

    def refusal(self, url: str) -> str | None:
        """Why the URL is no part of the crawl, or None."""
        origin, path, _, _ = split_url(url)
        if _site(origin) != _site(self._origin):
            return "outside"
        if not self._holds(path) and not _matches(self._beyond_folder, url):
            return "outside"
        if _NOT_DOCUMENTS.search(path) and not path.endswith(".xml.gz"):
            return "not_a_document"
        if self._logged_in and (_LOGGING_OUT.search(url) or link_key(url) in self._logouts):
            return "logout"
        return None if self.is_wanted(url) else "excluded"

    def is_wanted(self, url: str) -> bool:
        return (not self._include or _matches(self._include, url)) and not _matches(self._exclude, url)

    def _holds(self, path: str) -> bool:
        return path.startswith(self._folder) or unquote(f"{path}/").startswith(unquote(self._folder))


@lru_cache(maxsize=256)
def _site(origin: str) -> str:
    return host_name(origin).removeprefix("www.")


def _parent(path: str) -> str:
    return path.rpartition("/")[0] + "/"


def _is_absolute(pattern: str) -> bool:
    return bool(re.match(r"/|https?://", pattern, re.IGNORECASE))


def _compiled(patterns: Sequence[str], option: str) -> list[re.Pattern[str]]:
    """`*` is any text. A pattern matches whole names, and from the path's start if it is absolute."""
    compiled = []
    for pattern in map(str.strip, patterns):
        if not pattern:
            raise VeraError("usage", naming(option, after=" needs a pattern, such as 'api/*'"))
        start = "^" if _is_absolute(pattern) or pattern[0] == "*" else "(?<=[/?&])"
        if pattern[0] in ".?#":
            start = ""
        first, *rest = map(re.escape, unquote(re.sub(r"(?i)^https?://[^/]*/?", "/", pattern)).split("*"))
        middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
        last = f".*{rest[-1]}" if rest else ""
        compiled.append(re.compile(start + first + middle + last + _END_OF_NAME, re.DOTALL))
    return compiled


def _matches(patterns: list[re.Pattern[str]], url: str) -> bool:
    target = unquote(url[len(split_url(url)[0]) :]) if patterns else ""
    return any(pattern.search(target) for pattern in patterns)
