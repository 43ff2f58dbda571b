"""A slow page holds up nothing but its own place."""
# ruff: noqa: F811 - fixtures are imported

import threading

import pytest

from tests.servers import reply
from tests.websites import library, page, shared_library, site  # noqa: F401
from vera_cli.sites.crawl import crawler

WAIT = 20


@pytest.fixture(autouse=True)
def overtaken_soon(monkeypatch):
    monkeypatch.setattr(crawler, "_OVERTAKE_SECONDS", 0.05)


def test_a_crawl_goes_on_to_pages_that_are_found_behind_a_hung_one(library, site):
    chain_ended = threading.Event()

    def hung(handler):
        chain_ended.wait(WAIT)
        reply(page("Hung"))(handler)

    chain = {f"/{number}": page(f"Link {number}", f"/{number + 1}") for number in range(3)}
    web = site({"/": page("Home", "/hung", "/0"), "/hung": hung, **chain, "/3": page("End")})
    titles = []
    for found in library.crawl(web.url, timeout=WAIT):
        titles.append(found.title)
        if found.title == "End":
            chain_ended.set()
    assert titles == ["Home", "Link 0", "Link 1", "Link 2", "End", "Hung"]


def test_overtaking_loses_no_page_within_the_depth(library, site):
    pages = {
        "/": page("Home", "/slow", "/long"),
        "/slow": reply(page("Slow", "/shared"), delay=0.6),
        "/long": page("Long", "/way"),
        "/way": page("Way", "/shared"),
        "/shared": page("Shared", "/deepest"),
        "/deepest": page("Deepest"),
    }
    web = site(pages)
    assert web.paths(library.crawl(web.url, depth=3)) == sorted(pages)


def test_downloads_are_not_bounded_by_the_cores(library, site):
    together = threading.Barrier(40)

    def answer(handler):
        together.wait(WAIT)
        reply(page(handler.path))(handler)

    hosts = [site({"*": answer}) for _ in range(10)]
    urls = [f"{host.url}/{number}" for host in hosts for number in range(4)]
    assert [found.error for found in library.fetch_many(urls, timeout=WAIT)] == [None] * 40
