import csv
import io
from datetime import date

import pytest

from tests.runner import KEY
from tests.servers import article, hits, redirect, reply, sites, stall


def test_falls_back_and_reports_every_failure(vera, serve):
    unused = serve(hits("https://b.example/"))
    vera.use(
        brave=serve(reply("", 429)), exa=serve(reply("", 500)), tavily=serve(hits(*sites(7))), bigmodel=unused
    )
    run = vera("search", "tide", "tables")
    assert run.statuses == [("brave", "rate_limited"), ("exa", "service_error"), ("tavily", "ok")]
    assert list(run.json) == ["query", "provider", "results", "attempts", "warnings", "error"]
    assert (run.code, run.json["query"], run.urls, unused.requests) == (0, "tide tables", sites(5), [])
    assert run.json["results"][0] == {
        "rank": 1,
        "title": "Title 1",
        "url": "https://site1.example/",
        "snippet": "Snippet 1",
        "published": None,
        "favicon": "https://www.google.com/s2/favicons?sz=32&domain=site1.example",
    }
    table = vera("search", "tides", "--format", "table").out
    assert "brave: rate_limited" in table and "5 results from tavily" in table
    assert "brave: rate_limited" in vera("search", "tides", "--format", "urls").err


def test_zero_results_is_a_success_and_stops(vera, serve):
    vera.use(brave=serve(hits()), exa=serve(hits(*sites(1))))
    run = vera("search", "tides")
    assert (run.code, run.statuses, run.urls) == (0, [("brave", "ok")], [])


@pytest.mark.parametrize(
    ("first", "second", "code", "kind"),
    [
        (401, 401, 4, "key_rejected"),
        (429, 402, 5, "rate_limited"),
        (401, 429, 1, "mixed"),
        (500, 500, 1, "service_error"),
    ],
)
def test_exit_code_when_all_fail(vera, serve, first, second, code, kind):
    vera.config.write_text('order = ["brave", "exa", "tavily"]')
    vera.use(exa=serve(reply("", first)), tavily=serve(reply("", second)))
    run = vera("search", "tides")
    assert (run.code, run.json["error"]["kind"], run.json["provider"]) == (code, kind, None)
    assert run.statuses[0] == ("brave", "no_key")
    assert all(name in run.err for name in ("brave", "exa", "tavily"))


def test_with_no_provider_nothing_is_sent_and_the_fix_is_given(vera, serve):
    server = serve(hits(*sites(1)))
    vera.use(tavily_keyless=server, serper=server, wikipedia=server)
    run = vera("search", "tides")
    assert (run.code, server.requests) == (3, [])
    assert "vera search -p tavily-keyless" in run.err
    assert vera("search", "-p", "tavily-keyless", "tides").code == 0
    assert server.requests[0].headers["X-Tavily-Access-Mode"] == "keyless"


def test_choosing_providers(vera, serve):
    vera.use(brave=serve(hits()), exa=serve(hits()), tavily=serve(reply("", 500)))
    vera.config.write_text('provider = "exa"')
    assert vera("search", "q").statuses == [("exa", "ok")]
    assert vera("search", "q", "-p", "Tavily", "-p", "brave").statuses == [
        ("tavily", "service_error"),
        ("brave", "ok"),
    ]
    unknown = vera("search", "q", "-p", "exa", "-p", "bing")
    assert unknown.code == 2 and "bigmodel, brave" in unknown.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x" * 601], "600"),
        (["a " * 76], "75"),
        ([" "], "empty"),
        ([b"caf\xe9"], "UTF-8"),
        (["q", "-n", "11"], "10"),
        (["q", "-site:x"], "quote"),
        (["q", "--deadline", "nan"], "seconds"),
        (["q", "--since", "01/02/2024"], "YYYY-MM-DD"),
        (["q", "--site", "a.example b"], "domain"),
        (["q", "--language", "x.example/"], "code"),
        (["q", "--fields", "titel"], "title"),
        (["q", "--resume"], "--output"),
    ],
)
def test_bad_input_is_refused_before_any_request(vera, serve, arguments, words):
    vera.use(brave=(server := serve(hits())))
    run = vera("search", *arguments)
    assert (run.code, server.requests) == (2, []) and words in run.err


def test_readonly_sends_nothing(vera, serve):
    vera.use(brave=(server := serve(hits())))
    vera.config.write_text('mode = "readonly"')
    for command in (["search", "q"], ["fetch", server.url, "--allow-private"], ["providers", "verify"]):
        assert vera(*command).code == vera(*command, "--json").code == 6
    assert server.requests == []
    assert vera("search", "q", env={"VERA_MODE": "auto"}).code == 0


def test_results_are_plain_text_with_unique_web_addresses(vera, serve):
    first = {
        "url": "https://a.example/x",
        "title": "A&#27;]0;evil\x07 \u202e\x9b\ud83d &lt;div&gt;\nB",
        "description": f"<strong>Tom</strong> &amp; Jo {KEY}",
        "content": "vector<int> a&copy=1 <b>bold</b> 2**8",
    }
    server = serve(
        hits(
            first,
            "javascript:alert(1)",
            "http://www.a.example/x/?utm_source=z#top",
            "",
            "https://b.example/a b",
        )
    )
    vera.use(brave=server, searxng=server)
    run = vera("search", "q", "-n", "2")
    assert run.urls == ["https://a.example/x", "https://b.example/a%20b"]
    assert [run.json["results"][0][name] for name in ("title", "snippet")] == [
        "A]0;evil <div> B",
        "Tom & Jo [key]",
    ]
    assert (
        vera("search", "q", "-p", "searxng").json["results"][0]["snippet"] == "vector<int> a&copy=1 bold 2**8"
    )


def test_ranking(vera, serve):
    docs, answer = "https://docs.python.org/3/", "https://github.com/a/b/discussions/1"
    fakes = ["https://notdocs.python.org.example/", "https://github.com/a/b/issues/1"]
    vera.use(brave=(server := serve(hits(*sites(4), answer, *fakes, docs))))
    assert vera("search", "q").urls == [docs, sites(1)[0], answer, *sites(3)[1:]]
    assert vera("search", "q", "--no-rank").urls == [*sites(4), answer]
    assert [request.params["count"] for request in server.requests] == ["12", "5"]

    vera.config.write_text('[ranking]\nboost = ["Site4.example"]\nblock = ["site1.example"]')
    assert vera("search", "q", "-n", "4").urls == [sites(4)[3], docs, answer, sites(2)[1]]


def test_forums_never_push_out_the_first_hit(vera, serve):
    vera.use(brave=serve(hits(*sites(1), "https://stackoverflow.com/q/1", "https://en.wikipedia.org/wiki/A")))
    assert vera("search", "q", "-n", "1").urls == sites(1)
    assert vera("search", "q", "-n", "2").urls == ["https://stackoverflow.com/q/1", *sites(1)]


def test_only_the_users_own_boost_pushes_out_the_first_hit(vera, serve):
    (first,), studies = sites(1), [f"https://kubernetes.io/case-studies/{name}/" for name in "ab"]
    vera.use(brave=serve(hits(first, *studies, "https://mine.example/")))
    assert vera("search", "q", "-n", "1").urls == [first]
    assert vera("search", "q", "-n", "2").urls == [studies[0], first]
    vera.config.write_text('[ranking]\nboost = ["mine.example"]')
    assert vera("search", "q", "-n", "1").urls == ["https://mine.example/"]
    assert vera("search", "q", "-n", "2").urls == ["https://mine.example/", first]


def test_sites_and_known_dates_are_enforced_locally(vera, serve):
    old = {"url": "https://a.example/old", "published_date": "Mon, 01 Jan 2001 10:00:00 GMT"}
    new = {"url": "https://a.example/new", "published_date": f"{date.today()}T01:00:00Z"}
    vera.use(
        tavily=serve(hits(old, new, "https://nota.example/", "https://x.a.example/", "https://y.a.example/"))
    )
    run = vera("search", "q", "--site", "a.example", "--exclude-site", "x.a.example", "--since", "2020-01-01")
    assert run.urls == [new["url"], "https://y.a.example/"]


def test_hedge_takes_the_first_success(vera, serve):
    slow, fast = serve(stall), serve(hits(*sites(1)))
    vera.use(brave=slow, exa=fast)
    assert vera("search", "q", "--hedge", "0.3").statuses == [("brave", "cancelled"), ("exa", "ok")]
    assert fast.requests[0].at - slow.requests[0].at > 0.1
    assert vera("search", "q", "--hedge", "3", "-p", "exa", "-p", "brave").statuses == [("exa", "ok")]


def test_merge_fuses_by_reciprocal_rank(vera, serve):
    one, two, three = sites(3)
    vera.use(
        brave=serve(hits(one, two)),
        exa=serve(hits(three, f"{two}?utm_medium=x")),
        tavily=serve(reply("", 500)),
    )
    run = vera("search", "q", "--merge")
    assert [(hit["url"], hit["providers"]) for hit in run.json["results"]] == [
        (two, ["brave", "exa"]),
        (one, ["brave"]),
        (three, ["exa"]),
    ]
    assert (run.code, run.statuses[2]) == (0, ("tavily", "service_error"))


def test_read_replaces_failed_pages_and_keeps_rank_order(vera, serve):
    web = serve({f"/{name}": reply(article(name), delay=0.5 if name == "a" else 0) for name in "abcd"})
    vera.use(brave=serve(hits(*(f"{web.url}/{name}" for name in ("a", "gone", "b", "c", "d")))))
    run = vera("search", "q", "--read", "3", "--allow-private", "--max-chars", "50")
    assert [(hit["rank"], hit["page"]["title"]) for hit in run.json["results"]] == [
        (1, "a"),
        (3, "b"),
        (4, "c"),
    ]
    assert len(run.json["results"][0]["page"]["content"]) == 50
    assert "/gone: HTTP 404" in run.json["warnings"][0]
    assert "/d" not in [request.path for request in web.requests]

    visited = vera("search", "q", "--metadata", "--allow-private").json["results"]
    assert [hit["page"]["title"] for hit in visited] == ["a", None, "b", "c", "d"]
    assert {hit["page"]["content"] for hit in visited} == {None}


def test_unreadable_pages_are_not_zero_results(vera, serve):
    web = serve(reply(article()))
    vera.use(brave=serve(hits(web.url)))
    run = vera("search", "q", "--read", "1")
    assert (run.code, run.json["results"][0]["page"]["error"]["kind"], web.requests) == (
        6,
        "private_address",
        [],
    )


def test_formats_keep_web_text_as_text(vera, serve):
    hit = {"url": "https://a.example/(x)", "title": '=cmd|"a",\tb\r\n[c]', "content": '"@sum <img src=x>'}
    vera.use(searxng=serve(hits(hit, *sites(1))))

    def printed(*options):
        return vera("search", "q", "-p", "searxng", "--format", *options)

    assert list(csv.reader(io.StringIO(printed("csv", "--fields", "title, Rank").out))) == [
        ["title", "rank"],
        ['\'=cmd|"a", b [c]', "1"],
        ["Title 2", "2"],
    ]
    assert printed("tsv", "--fields", "snippet,provider", "--no-header").out == (
        "'\"@sum <img src=x>\tsearxng\nSnippet 2\tsearxng\n"
    )
    assert printed("urls").out == "https://a.example/(x)\nhttps://site1.example/\n"
    assert printed("jsonl", "--fields", "rank").lines == [{"rank": 1}, {"rank": 2}]
    assert printed("json", "--fields", "rank").json["results"] == [{"rank": 1}, {"rank": 2}]
    assert printed("markdown").out.startswith(
        '1. [=cmd|"a", b \\[c\\]](https://a.example/%28x%29): "@sum \\<img'
    )


@pytest.mark.parametrize("fields", [[], ["--fields", "rank,title,snippet"], ["--fields", "title,url"]])
def test_the_table_fits_and_never_cuts_a_url(vera, serve, fields):
    from wcwidth import width

    url = "https://a.example/" + "long-" * 20
    vera.use(brave=serve(hits({"url": url, "title": "潮汐表" * 30, "description": "word 満潮 " * 60})))
    lines = vera("search", "q", "--format", "table", *fields, env={"COLUMNS": "50"}).out.splitlines()
    assert max(width(line) for line in lines if url not in line) <= 50
    assert any(url in line for line in lines) or "url" not in fields[1]


def test_a_key_goes_nowhere_else(vera, serve):
    other = serve(hits())
    vera.write(".netrc", "default login me password other")
    vera.use(tavily=(server := serve(redirect(other.url, 307))))
    run = vera("search", "q", env={"HTTP_PROXY": other.url})
    assert (run.statuses, other.requests) == ([("tavily", "service_error")], [])
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"

    run = vera("search", "q", env={"VERA_TAVILY_BASE_URL": "http://search.example", "HTTP_PROXY": other.url})
    assert "plain HTTP" in run.err and other.requests == []


def test_a_malformed_key_is_named_by_its_source_only(vera, serve):
    vera.use(brave=(server := serve(hits())))
    assert vera("search", "q", env={"BRAVE_API_KEY": f" {KEY}\r\n"}).code == 0
    run = vera("search", "q", env={"BRAVE_API_KEY": f"{KEY}\u200b"})
    assert run.code == 3 and "BRAVE_API_KEY" in run.err and len(server.requests) == 1


def test_a_hit_whose_host_has_a_backslash_is_dropped(vera, serve):
    vera.use(brave=serve(hits("https://other.example\\@site1.example/a", *sites(1))))
    assert vera("search", "q", "--site", "site1.example").urls == sites(1)


def test_since_includes_the_day_itself(vera, serve):
    before, on = ({"url": f"https://a.example/{day}", "published_date": f"2024-03-{day}"} for day in (14, 15))
    vera.use(tavily=serve(hits(before, on)))
    assert vera("search", "q", "--since", "2024-03-15").urls == [on["url"]]


def test_blocked_domains_are_removed_without_ranking_too(vera, serve):
    vera.use(brave=serve(hits(*sites(3))))
    vera.config.write_text('[ranking]\nblock = ["site1.example"]')
    assert vera("search", "q", "--no-rank").urls == sites(3)[1:]


def test_long_titles_and_snippets_are_cut(vera, serve):
    vera.use(brave=serve(hits({"url": sites(1)[0], "title": "tide " * 999, "description": "ebb " * 999})))
    (hit,) = vera("search", "q").json["results"]
    assert 290 < len(hit["title"]) <= 300 and 990 < len(hit["snippet"]) <= 1000


def test_an_icon_that_is_no_web_address_is_replaced(vera, serve):
    icons = ["https://a.example/icon.png", "javascript:alert(1)"]
    vera.use(
        tavily=serve(
            hits(*({"url": url, "favicon": icon} for url, icon in zip(sites(2), icons, strict=True)))
        )
    )
    assert [hit["favicon"] for hit in vera("search", "q").json["results"]] == [
        icons[0],
        "https://www.google.com/s2/favicons?sz=32&domain=site2.example",
    ]


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_every_start_of_a_formula_is_defused(vera, serve, form):
    titles = [f"{sign}SUM(A1)" for sign in "=+-@＝＋－＠"]
    vera.use(
        brave=serve(
            hits(*({"url": url, "title": title} for url, title in zip(sites(8), titles, strict=True)))
        )
    )
    run = vera("search", "q", "-n", "8", "--format", form, "--fields", "title", "--no-header")
    assert run.out.splitlines() == [f"'{title}" for title in titles]


@pytest.mark.parametrize(("flag", "value"), [("--exec-timeout", "0"), ("--deadline", "5m")])
def test_wrong_seconds_are_told_what_is_expected(vera, flag, value):
    run = vera("search", "q", flag, value)
    assert run.code == 2 and f"must be a number of seconds, above 0 and up to 86400, not '{value}'" in run.err
