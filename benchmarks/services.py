"""Made-up responses of a realistic size, for the loopback servers that stand in for services and sites."""

# The test helpers have no annotations.
# mypy: disable-error-code="no-untyped-call, no-any-return"

import math
import random
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache

import trustme

from tests.pdfs import make_pdf
from tests.servers import Handler, reply

Route = Callable[[Handler], None]

HIT_URLS = [f"https://site{number}.example/guides/tide-tables-{number}" for number in range(20)]
LAST_WORDS = "Here the almanac ends."
_HTML = {"Content-Type": "text/html; charset=utf-8"}
_VOCABULARY = (
    "the a of and to in that with for when harbour pilot tide moon channel vessel chart depth current "
    "morning estuary keeper records measures crosses rises falls slowly twice narrow northern careful"
)


def prose(seed: int, sentences: int) -> str:
    choose, words = random.Random(seed).choices, _VOCABULARY.split()
    return " ".join(
        f"{' '.join(choose(words, k=8)).capitalize()}, {' '.join(choose(words, k=7))}."
        for _ in range(sentences)
    )


def html(page: str) -> Route:
    return reply(page, headers=_HTML)


def tavily(urls: Sequence[str] = HIT_URLS, delay: float = 0) -> Route:
    """As many hits as are asked for, each with about 500 characters of text."""

    @cache
    def answer(count: int) -> Route:
        results = [
            {"title": prose(-rank, 1)[:60], "url": url, "content": prose(rank, 5), "score": 1 / (rank + 1)}
            for rank, url in enumerate(urls[:count])
        ]
        return reply({"query": "tides", "results": results, "images": [], "response_time": 0.1}, delay=delay)

    return lambda handler: answer(handler.json.get("max_results") or 5)(handler)


def exa() -> Route:
    """As many dated hits as are asked for."""

    @cache
    def answer(count: int) -> Route:
        details = {"publishedDate": "2026-03-01T10:00:00.000Z", "highlights": [prose(0, 5)]}
        urls = (f"https://site{number}.example/news/{number}" for number in range(count))
        return reply({"results": [{"title": prose(1, 1)[:60], "url": url, **details} for url in urls]})

    return lambda handler: answer(handler.json["numResults"])(handler)


class OnePerSecond:
    """Refuses any search that comes within a second of the last one that it answered."""

    def __init__(self, retry_after: bool) -> None:
        self.refused = 0
        self._answer = tavily()
        self._refuse = reply(
            {"detail": {"error": "Too many requests."}}, 429, {"Retry-After": 1} if retry_after else {}
        )
        self._answered_at = -math.inf
        self._lock = threading.Lock()

    def __call__(self, handler: Handler) -> None:
        with self._lock:
            now = time.monotonic()
            if allowed := now - self._answered_at >= 1:
                self._answered_at = now
            else:
                self.refused += 1
        (self._answer if allowed else self._refuse)(handler)


def slow_site(handler: Handler) -> None:
    """The path gives the seconds that a page takes, or says that it is refused."""
    _, fate, number = handler.path.split("/")
    if fate == "refused":
        reply("Forbidden", 403, delay=0.1)(handler)
    else:
        page = f"<title>Tides</title><article><p>{prose(int(number), 60)} {LAST_WORDS}</p></article>"
        reply(page, headers=_HTML, delay=float(fate))(handler)


def slow_web(sites: Sequence[str], pages: int) -> list[str]:
    """Most take 0.1 to 0.6 s. One in ten is refused, one in twenty takes 3 s, and one in twenty hangs."""
    chance = random.Random(0)
    unusual = {0: "refused", 9: "3", 10: "refused", 19: "600"}  # the very last page hangs
    fates = (unusual.get(number % 20) or f"{chance.uniform(0.1, 0.6):.2f}" for number in range(pages))
    hosts = chance.sample([sites[number % len(sites)] for number in range(pages)], pages)
    return [f"{hosts[number]}/{fate}/{number}" for number, fate in enumerate(fates)]


def duckduckgo_lite() -> Route:
    rows = "".join(
        f"<tr><td>{rank}.</td><td><a class=result-link href='{url}'>{prose(-rank, 1)[:60]}</a></td></tr>"
        f"<tr><td></td><td class=result-snippet>{prose(rank, 3)}</td></tr>"
        f"<tr><td></td><td><span class=link-text>{url}</span></td></tr><tr><td></td><td></td></tr>"
        for rank, url in enumerate(HIT_URLS[:10])
    )
    return html(f"<!doctype html><title>tides</title><form><input name=q></form><table>{rows}</table>")


def duckduckgo_proxy(authority: trustme.CA) -> dict[str, Route]:
    """A proxy that forwards nothing: it ends each tunnel's TLS itself, and answers with a results page."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("html.duckduckgo.com").configure_cert(context)

    def tunnel(handler: Handler) -> None:
        handler.close_connection = True
        if handler.command == "CONNECT":
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with context.wrap_socket(handler.connection, server_side=True) as inner:
                Handler(inner, handler.client_address, handler.server)

    results = "".join(
        '<div class="result"><div class="links_main result__body">'
        f'<h2 class="result__title"><a href="{url}">{prose(-rank, 1)[:60]}</a></h2>'
        f'<div class="result__extras"><a class="result__url" href="{url}">{url}</a></div>'
        f'<a class="result__snippet" href="{url}">{prose(rank, 3)}</a></div></div>'
        for rank, url in enumerate(HIT_URLS[:10])
    )
    page = html(f"<!doctype html><html><head><title>tides</title></head><body>{results}</body></html>")
    return {"/html": page, "/html/": page, "*": tunnel}


def long_pdf(pages: int) -> bytes:
    texts = ["\n".join(prose(page * 50 + line, 1)[:90] for line in range(50)) for page in range(pages)]
    texts[-1] += f"\n{LAST_WORDS}"
    return make_pdf(texts, "Almanac")


def long_page(size: int) -> bytes:
    """A manual on one page, with headings, links, lists and code."""
    sections: list[str] = []
    while size > 0:
        number = len(sections)
        items = "".join(f"<li>{prose(number + item, 1)}</li>" for item in range(3))
        sections.append(
            f"<section id=part{number}><h2>Part {number}</h2><p>{prose(number, 6)}</p>"
            f"<p>See <a href=#part{number // 2}>an earlier part</a>. <em>Note:</em> {prose(-number, 4)}</p>"
            f"<ul>{items}</ul><pre><code>depth = chart[{number}] + tide</code></pre></section>"
        )
        size -= len(sections[-1])
    return (
        "<!doctype html><html lang=en><title>Almanac</title><nav><a href=/>Home</a></nav><main><article>"
        f"<h1>Almanac</h1>{''.join(sections)}<p>{prose(0, 3)} {LAST_WORDS}</p></article></main></html>"
    ).encode()
