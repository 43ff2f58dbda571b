"""Hacker News, arXiv and Keenable, beyond the contract that every provider keeps."""

import sqlite3
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.providers.test_contract import UNPACED, atom
from tests.servers import hits, reply, sites
from vera_cli.errors import ProviderError
from vera_cli.sdk import Rate
from vera_cli.store.config import ProviderSettings
from vera_cli.store.home import Home
from vera_cli.store.ledger import Ledger

PAPER = {"id": "http://arxiv.org/abs/2210.05489v3", "title": "Tides", "published": "2022-10-11T14:45:07Z"}
ERROR = {"id": "http://arxiv.org/api/errors#bad", "title": "Error", "summary": "Invalid query string"}


def test_none_is_used_until_it_is_chosen(vera, serve):
    server = serve()
    vera.use(hackernews=server, arxiv=server, keenable=server)
    assert (vera("search", "q").code, server.requests) == (3, [])


def test_hacker_news_is_newest_first_with_since(vera, serve):
    rows = [
        {"objectID": "7", "title": "Ask HN: is <dialog> ready?", "url": None, "points": 3},
        {"objectID": "8", "title": "Docs", "url": "https://docs.python.org/3/"},
    ]
    vera.use(hackernews=(server := serve(reply({"hits": rows}))))
    run = vera("search", "q", "-p", "hackernews", "--since", "2h")
    assert (run.urls, run.json["warnings"]) == (
        ["https://news.ycombinator.com/item?id=7", rows[1]["url"]],
        [],
    )
    assert run.json["results"][0]["title"] == rows[0]["title"]
    (seen,) = server.requests
    start = int(seen.params["numericFilters"].removeprefix("created_at_i>="))
    assert "search_by_date" in seen.path and abs(time.time() - 7200 - start) < 60


def test_a_query_stays_text_at_arxiv(vera, serve):
    vera.config.write_text(UNPACED)
    vera.use(arxiv=(server := serve(reply(atom([PAPER])))))
    query = 'the "Black Holes" x-ray ANDNOT cat:cs.* (a\\") submittedDate:[1 TO 2] é" &id_list=1'
    assert vera("search", query, "-p", "arxiv").urls == ["https://arxiv.org/abs/2210.05489"]
    terms = ["black holes", "x-ray", "andnot", "cat cs", "submitteddate 1", "2", "é", "id_list 1"]
    assert server.requests[0].params["search_query"] == " AND ".join(f'all:"{term}"' for term in terms)
    assert vera("search", "***", "-p", "arxiv").statuses == [("arxiv", "unsupported")]
    assert "listed days after" in vera("search", "q", "-p", "arxiv", "--since", "2h").err


@pytest.mark.parametrize(
    ("query", "sent", "warned"),
    [
        ("tides -survey", 'all:"tides" ANDNOT all:"survey"', None),
        ("a OR b OR c d or e?", '(all:"a" OR all:"b" OR all:"c") AND all:"d" AND all:"e"', None),
        ('x -"Big Bang" y -z', '(all:"x" AND all:"y") ANDNOT (all:"big bang" OR all:"z")', None),
        ("OR x OR -y", 'all:"x" ANDNOT all:"y"', "OR"),
        ("C++ NOT rust", 'all:"c" AND all:"rust"', "C++, NOT"),
    ],
)
def test_arxiv_gets_minus_and_or_and_warns_of_what_is_lost(vera, serve, query, sent, warned):
    vera.use(arxiv=(server := serve(reply(atom([PAPER])))))
    warnings = vera("search", query, "-p", "arxiv").json["warnings"]
    assert server.requests[0].params["search_query"] == sent
    assert [warning.endswith(warned) for warning in warnings] == [True] * bool(warned)


def test_a_batch_asks_arxiv_one_at_a_time_and_queues_off_the_clock(vera, serve):
    vera.config.write_text(UNPACED)
    vera.use(arxiv=(server := serve(reply(atom([PAPER]), delay=0.4))))
    options = ("--batch", "-", "--jobs", 6, "--deadline", 1.5)
    run = vera("search", "-p", "arxiv", *options, stdin="\n".join("uvwxyz"))
    assert [len(line["results"]) for line in run.lines] == [1] * 6 and len(server.requests) == 6
    assert all(later.at - earlier.at >= 0.4 for earlier, later in pairwise(server.requests))


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (reply(atom([ERROR])), "service_error", "Invalid query string"),
        (reply(atom([ERROR]), 400), "service_error", "Invalid query string"),
        (reply(atom([], total=12)), "service_error", "lists none"),
        (reply("Rate exceeded.", 503), "rate_limited", "Rate exceeded"),
    ],
)
def test_arxivs_errors_are_neither_hits_nor_zero_results(vera, serve, answer, status, words):
    vera.use(arxiv=serve(answer))
    run = vera("search", "q", "-p", "arxiv")
    assert run.statuses == [("arxiv", status)] and words in run.err


def test_arxivs_rate_holds_across_processes_unless_the_user_sets_one(vera, serve):
    vera.use(arxiv=(server := serve(reply(atom([PAPER])))))
    runs = [vera.start("search", "q", "-p", "arxiv") for _ in range(2)]
    assert [run.communicate(timeout=30) and run.returncode for run in runs] == [0, 0]
    assert server.requests[1].at - server.requests[0].at > 2.5
    vera.config.write_text('[providers.arxiv]\nrate = "1/h"')
    assert "the configured rate" in vera("search", "q", "-p", "arxiv").err


def test_a_batch_that_must_wait_longer_than_its_deadline_loses_nothing(vera, serve):
    vera.config.write_text('[providers.arxiv]\nrate = "5/s"')
    vera.use(arxiv=(server := serve(reply(atom([PAPER])))))
    queries = [f"q{at}" for at in range(10)]
    run = vera("search", "-p", "arxiv", "--batch", "-", "--deadline", 1, stdin="\n".join(queries))
    assert [(line["query"], len(line["results"])) for line in run.lines] == [(query, 1) for query in queries]
    assert len(server.requests) == 10


def test_an_hourly_rate_allows_a_burst_and_never_more_than_its_number(tmp_path):
    ledger = Ledger(Home(tmp_path).state, "one", ProviderSettings(), [Rate(10, 1), Rate(1000, 3600)])
    waits = []
    with pytest.raises(ProviderError, match="the service's rate"):
        while len(waits) <= 1000:
            waits.append(ledger.book_slot("account", 3590))
    assert 990 < len(waits) <= 1000 and waits[40] < 5


def test_keenable_needs_no_key_and_a_key_lifts_the_hourly_rate(vera, serve):
    def rates_kept():
        db = sqlite3.connect(vera.home / "state.sqlite3")
        (count,) = db.execute("SELECT count(*) FROM slots").fetchone()
        db.close()
        return count

    vera.use(keenable=(server := serve(hits(*sites(1)))))
    assert (vera("search", "q", "-p", "keenable").code, rates_kept()) == (0, 1)
    del vera.env["KEENABLE_API_KEY"]
    assert (vera("search", "q", "-p", "keenable").code, rates_kept()) == (0, 2)
    seen = server.requests[1]
    assert [request.json["mode"] for request in server.requests] == ["realtime", "pro"]
    assert (seen.path, seen.headers["X-Keenable-Title"]) == ("/v1/search/public", "vera")
    assert "X-API-Key" not in seen.headers

    reset = (datetime.now(UTC) + timedelta(minutes=9)).isoformat()
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}
    server.routes["*"] = reply({"message": "Sign up"}, 429, spent)
    for _ in range(2):
        run = vera("search", "q", "-p", "keenable")
        assert run.code == 5 and "Sign up" not in run.err
    assert len(server.requests) == 3
