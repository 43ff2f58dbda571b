"""Which URLs are one page, in a list of hits and for an alert."""

import sqlite3
from contextlib import closing

import pytest

from tests.servers import hits

ROUTES = [f"https://app.example/{route}" for route in ("", "#/install", "#/api", "#!faq", "#!/news")]
STREETS = ["https://straße.de/", "https://strasse.de/"]
# As vera 0.1.0 stored them.
OLD_HASHES = {
    "https://app.example/#/install": "c2720565ad52669a2c24f8962c90d19e",
    "https://straße.de/": "2c7d3fe629e005f0a2860241bde77344",
    "https://www.a.example:8443/a%20b/?z=1&utm_source=x&b=c+d#top": "8602e27ead0b9917dd9237283dab03e3",
}


def found(vera, serve, urls, *options):
    vera.use(brave=serve(hits(*urls)))
    run = vera("search", "q", "-n", "10", *options)
    assert run.code == 0
    return run.urls if run.out else []


@pytest.mark.parametrize("options", [[], ["--merge"]])
def test_a_route_is_a_page_and_another_fragment_is_not(vera, serve, options):
    same = ["#top", "#/", "#!", "#!/", "#/install/", "#/api#errors", "#/api?utm_source=x", "#:~:text=a"]
    assert found(vera, serve, [*ROUTES, *(ROUTES[0] + fragment for fragment in same)], *options) == ROUTES


def test_hosts_follow_idna_2008(vera, serve):
    urls = [*STREETS, "https://xn--strae-oqa.de/", "https://_a.straße.de/", "https://xn--n3h.net/"]
    assert found(vera, serve, urls, "--site", "Straße.de") == [urls[0], urls[3]]
    assert found(vera, serve, urls, "--site", "strasse.de,☃.net") == [urls[1], urls[4]]
    vera.use(brave=(server := serve(hits())))
    vera("search", "q", "--site", "straße.de")
    assert server.requests[0].query == "q site:xn--strae-oqa.de"


@pytest.mark.parametrize("urls", [ROUTES[:3] + STREETS, (ROUTES[:3] + STREETS)[::-1]])
def test_a_new_alert_reports_each_page_once(vera, serve, urls):
    for count, url in enumerate(urls, 1):
        assert found(vera, serve, urls[:count], "--new", "mine") == [url]
    assert vera("seen", "list").json[0]["count"] == len(urls)


def test_what_the_first_release_reported_is_not_reported_again(vera, serve):
    found(vera, serve, [], "--new", "old")
    with closing(sqlite3.connect(vera.home / "state.sqlite3")) as db, db:
        db.executemany(
            "INSERT INTO seen VALUES ('old', ?)", [[bytes.fromhex(h)] for h in OLD_HASHES.values()]
        )
    fresh = "https://fresh.example/"
    assert found(vera, serve, [*OLD_HASHES, fresh], "--new", "old") == [fresh]
    assert found(vera, serve, [*OLD_HASHES, fresh], "--new", "old") == []
