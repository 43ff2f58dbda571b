"""More than 10 results: the setting that allows them, and the pages that they come in."""

import json
from itertools import pairwise

import pytest

from tests.servers import hits, reply, sites, stall

URLS = sites(200)


def pages(total=200, delay=0, **broken):
    """Answers as Brave does. `page_2=...` replaces the answer for that page."""

    def answer(handler):
        size, at = int(handler.params["count"]), int(handler.params.get("offset", 0))
        broken.get(f"page_{at + 1}", hits(*URLS[:total][at * size :][:size], delay=delay))(handler)

    return answer


@pytest.fixture
def brave(vera, serve):
    def use(answer, settings=""):
        vera.config.write_text(f"max_results = 100\n[providers.brave]\n{settings}")
        vera.use(brave=(server := serve(answer)))
        return server.requests

    return use


def test_the_limit_is_10_until_it_is_raised(vera, serve):
    vera.use(exa=(server := serve(hits(*URLS))))
    for option in ("-n", "--read"):
        run = vera("search", "q", option, 11)
        assert run.code == 2 and "from 1 to 10. " in run.err and "max_results" in run.err
    for value in ("101", "0", "many"):
        run = vera("search", "q", env={"VERA_MAX_RESULTS": value})
        assert run.code == 2 and "VERA_MAX_RESULTS must be" in run.err
    assert not server.requests
    assert vera("search", "q", "-n", 100, env={"VERA_MAX_RESULTS": " 100 "}).urls == URLS[:100]
    assert [seen.json["numResults"] for seen in server.requests] == [100]


def test_each_page_is_paced_and_counted(vera, brave):
    requests = brave(pages(), 'rate = "4/s"')
    run = vera("search", "q", "-n", 50)
    assert (run.urls, run.json["warnings"]) == (URLS[:50], [])
    assert [(seen.params["count"], seen.params.get("offset")) for seen in requests] == [
        ("20", offset) for offset in (None, "1", "2")
    ]
    assert requests[-1].at - requests[0].at > 0.3
    assert vera("providers", "list").json[0]["used_this_month"] == 3


@pytest.mark.parametrize(
    ("answer", "given", "asked"),
    [
        (pages(total=25), 25, 3),
        (hits(*URLS[:20]), 20, 2),
        (reply({"query": {"more_results_available": False}, "web": {"results": [{"url": URLS[0]}]}}), 1, 1),
    ],
)
def test_paging_stops_when_there_is_nothing_new(vera, brave, answer, given, asked):
    requests = brave(answer)
    run = vera("search", "q", "-n", 100)
    assert (run.urls, run.json["warnings"], len(requests)) == (URLS[:given], [], asked)


@pytest.mark.parametrize(
    ("answer", "settings", "options", "words"),
    [
        (pages(page_2=reply("", 500)), "", [], "HTTP 500"),
        (pages(), "monthly_limit = 1", [], "budget"),
        (pages(), 'rate = "1/m"', [], "rate"),
        (pages(page_2=stall), "", ["--deadline", 2], ""),
    ],
)
def test_the_hits_that_were_bought_are_kept(vera, serve, brave, answer, settings, options, words):
    brave(answer, settings)
    vera.use(exa=(other := serve(hits(*URLS))))
    run = vera("search", "q", "-n", 50, *options)
    assert (run.code, run.urls, other.requests) == (0, URLS[:20], [])
    (warning,) = run.json["warnings"]
    assert "stopped at 20 of 50" in warning and words in warning


def test_a_short_refusal_between_pages_is_sat_out(vera, brave):
    answers = iter([reply("", 429, {"Retry-After": "0.2"}), hits(*URLS[20:40])])
    brave(pages(page_2=lambda handler: next(answers)(handler)))
    assert vera("search", "q", "-n", 40).urls == URLS[:40]


def test_a_hedge_starts_nobody_once_the_first_page_is_in(vera, serve, brave):
    brave(pages(page_2=hits(*URLS[20:40], delay=1.5)))
    vera.use(exa=(other := serve(hits(*URLS))))
    assert (vera("search", "q", "-n", 40, "--hedge", 1).urls, other.requests) == (URLS[:40], [])


def test_blocked_hits_are_made_up_for(vera, brave):
    brave(pages(), '[ranking]\nblock = ["site1.example"]')
    assert vera("search", "q", "-n", 20).urls == URLS[1:21]


def test_pages_that_the_filters_empty_are_passed_but_not_without_end(vera, brave):
    spam = [hits(*(f"https://spam.example/{page}/{at}" for at in range(20))) for page in range(4)]
    asked = ("search", "q", "-n", 20, "--exclude-site", "spam.example")
    brave(pages(page_1=spam[0]))
    assert vera(*asked).urls == URLS[20:40]
    requests = brave(pages(**{f"page_{at}": answer for at, answer in enumerate(spam, 1)}))
    assert "stopped at 0 of 20 results, after page 3: the filters" in vera(*asked).json["warnings"][0]
    assert len(requests) == 3


def test_a_ceiling_is_kept_to_and_named(vera, serve):
    vera.use(tavily=(server := serve(hits(*URLS[:20]))))
    run = vera("search", "q", "-n", 30, env={"VERA_MAX_RESULTS": "30"})
    assert [seen.json["max_results"] for seen in server.requests] == [20]
    assert (len(run.urls), run.json["warnings"]) == (20, ["tavily gives at most 20 results"])


@pytest.mark.parametrize(("provider", "field"), [("searxng", "pageno"), ("serper", "page"), ("kagi", "page")])
def test_other_services_count_pages_from_one(vera, serve, provider, field):
    def number(seen):
        return int((seen.params | seen.json).get(field, 1))

    def answer(handler):
        rows = [{"url": url, "link": url} for url in URLS[number(handler) * 6 - 6 :][:6]]
        reply({"results": rows, "organic": rows, "data": {"search": rows}})(handler)

    vera.use(**{provider: (server := serve(answer))})
    vera.env["VERA_MAX_RESULTS"] = "20"
    assert vera("search", "q", "-p", provider, "-n", 10).urls == URLS[:6]
    assert vera("search", "q", "-p", provider, "-n", 15).urls == URLS[:15]
    assert list(map(number, server.requests)) == [1, 1, 2, 3]


def test_a_paced_batch_gets_every_page(vera, brave):
    requests = brave(pages(), 'rate = "8/s"')
    queries = "".join(f"{json.dumps({'query': f'q{at}'})}\n" for at in range(8))
    run = vera("search", "--batch", "-", "-n", 40, "--deadline", 1.2, stdin=queries)
    assert [(len(line["results"]), line["warnings"]) for line in run.lines] == [(40, [])] * 8
    assert len(requests) == 16 and sum(b.at - a.at for a, b in pairwise(requests)) > 1.5
