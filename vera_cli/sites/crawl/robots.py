"""What each origin's robots.txt allows a crawl (RFC 9309)."""

import re
import threading
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.pages.canonical_url import split_url
from vera_cli.pages.document import Head
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken

if TYPE_CHECKING:
    from protego import Protego

_AGENT = "vera"
_PRODUCT = re.compile(r"[a-z_-]+|\*(?!\S)", re.IGNORECASE)
# With the slips that other crawlers forgive too.
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<rule>allow|dis+al+[oa]w|diasllow)|(?P<delay>crawl[- ]delay)"
    r"|site-?maps?)(?:\s*+:|\s|$)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_TOO_MANY_REQUESTS = 429
_NOTABLE_DELAY_SECONDS = 1
_NO_RULES = ("http_error", "blocked")


class Robots(ExitStack):
    """Reads an origin's file when it is first asked about. Crawl delays hold until this is closed."""

    def __init__(
        self, reader: PageReader, given: str, notify: Callable[[str], object], token: CancelToken
    ) -> None:
        super().__init__()
        self._reader, self._given, self._notify, self._token = reader, given, notify, token
        self._known: dict[str, Protego | VeraError | None] = {}
        self._loading = threading.Lock()

    def allows(self, url: str) -> bool:
        """Raises if the site could not say, which forbids all of it."""
        rules = self._rules(url)
        return not rules or rules.can_fetch(url.partition("#")[0], _AGENT)

    def sitemaps(self, url: str) -> list[str]:
        rules = self._rules(url)
        return list(rules.sitemaps) if rules else []

    def _rules(self, url: str) -> Protego | None:
        origin = split_url(url)[0].lower()
        if origin not in self._known:
            with self._loading:
                if origin not in self._known:
                    self._known[origin] = self._load(origin)
        if isinstance(rules := self._known[origin], VeraError):
            raise rules.reworded(str)
        return rules

    def _load(self, origin: str) -> Protego | VeraError | None:
        heads: list[Head] = []
        hooks = FetchHooks(self._given, on_head=heads.append, first_bytes=limits.ROBOTS_BYTES)
        try:
            body = self._reader.download(f"{origin}/robots.txt", self._token, hooks).body
        except VeraError as error:
            status = heads[-1].status if heads else 0
            if status >= 500 or status == _TOO_MANY_REQUESTS:
                message = f"the site's robots.txt cannot be read ({error.message}), which forbids a crawl"
                return VeraError(error.kind, message, "Try again later.")
            if status and error.kind in _NO_RULES:
                return None
            return error if error.kind == "private_address" else error.reworded("for robots.txt, {}".format)
        from protego import Protego

        encoding = "utf-16" if body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
        lines = re.split(r"[\r\n\0]", body[: limits.ROBOTS_BYTES].decode(encoding, "replace"))
        if len(body) > limits.ROBOTS_BYTES:
            lines.pop()  # half a path would be another rule
        rules = Protego.parse("\n".join(_own_group(lines)))
        if delay := min(rules.crawl_delay(_AGENT) or 0, limits.MAX_SECONDS):
            self.enter_context(self._reader.services.hosts.serving(origin).keeping_apart(delay))
            if delay >= _NOTABLE_DELAY_SECONDS:
                self._notify(f"{origin}/robots.txt asks for {delay:g} s between requests")
        return rules


def _own_group(lines: list[str]) -> list[str]:
    """The sitemaps, and one group of all that is meant for vera. Protego does not group as the RFC does."""
    sitemaps: list[str] = []
    groups: dict[str, list[str]] = {}
    agents: set[str] = set()  # of the present group, as far as they matter
    has_rules = False
    for line in filter(None, (_LINE.match(line.partition("#")[0]) for line in lines)):
        if line["agent"]:
            if has_rules:
                agents, has_rules = set(), False
            if (product := _PRODUCT.match(line["value"])) and (name := product[0].lower()) in (_AGENT, "*"):
                agents.add(name)
                groups.setdefault(name, [])
        elif line["rule"] or line["delay"]:
            has_rules = has_rules or bool(line["rule"])
            for name in agents:
                groups[name].append(line[0])
        else:
            sitemaps.append(line[0])
    return [*sitemaps, "User-agent: *", *groups.get(_AGENT, groups.get("*", []))]
