"""`--max-time`: a run ends, keeps what it finished, and the next goes on."""

import json

import pytest

from tests.servers import article, echo, hits, reply, stall
from vera_cli.api import Vera, VeraError

LIMIT = "--max-time", "3"
PAGES = [f"/{number}" for number in range(5)]


@pytest.fixture(autouse=True)
def local(vera):
    vera.env["VERA_ALLOW_PRIVATE"] = "1"


@pytest.fixture
def site(serve):
    """A chain of five pages, which hangs at the fourth request."""

    def answer(handler):
        if handler.path not in PAGES:
            return reply("", 404)(handler)
        server.asked.append(handler.path)
        following = f"/{min(int(handler.path[1:]) + 1, 4)}"
        html = article(f"Page {handler.path}").replace("/about", following).replace("href=/>", "href=/0>")
        (stall if len(server.asked) == 4 else reply(html))(handler)

    server = serve(answer)
    server.asked, server.pages = [], [server.url + path for path in PAGES]
    return server


def test_a_list_prints_the_pages_that_were_finished_behind_a_stuck_one(vera, serve):
    site = serve({"/stuck": stall, "*": reply(article())})
    run = vera("fetch", f"{site.url}/stuck", f"{site.url}/1", "--json", "--timeout", "90", *LIMIT)
    assert run.code == 1 and [line["url"][-1] for line in run.lines] == ["1"]
    assert run.err == "vera: --max-time ended the run after 3 s\n"


def test_a_run_that_ends_in_time_is_as_any_other(vera, serve):
    url = serve(reply(article())).url
    assert vera("fetch", url, "--max-time", "30").out == vera("fetch", url).out
    assert vera("extract", "-", "--max-time", "30", stdin=article()).code == 0


@pytest.mark.parametrize("command", ["fetch", "crawl"])
def test_saving_goes_on_and_then_starts_afresh(vera, site, command):
    job = command, *site.pages[: 1 if command == "crawl" else None], "--output-dir", "d", "--jobs", "1"
    cut = vera(*job, *LIMIT)
    assert cut.code == 1 and "--max-time" in cut.err and "3 new" in cut.err
    assert vera(*job, "--max-time", "30").code == 0 and sorted(site.asked[4:]) == PAGES[3:]
    assert "5 unchanged" in vera(*job, "--max-time", "30").err and site.asked[6:] == PAGES


def test_a_crawl_does_not_wait_out_a_long_delay(vera, serve):
    rules = reply("User-agent: *\nCrawl-delay: 100", headers={"Content-Type": "text/plain"})
    run = vera("crawl", serve({"/robots.txt": rules, "*": reply(article())}).url, "--max-time", "1")
    assert run.code == 1 and "--max-time" in run.err


def test_a_watch_delivers_what_it_has_and_goes_on(vera, site):
    job = "fetch", *site.pages, "--new", "w", "--json", "--jobs", "1", "--exec", "cat"
    runs = vera(*job, *LIMIT), vera(*job, "--max-time", "30")
    assert [(run.code, len(run.lines)) for run in runs] == [(1, 3), (0, 2)] and site.asked[4:] == ["/4", "/3"]


def test_a_stuck_page_goes_last_and_then_costs_the_others_no_turn(vera, serve):
    site = serve({"/stuck": stall, "*": reply(article())})
    job = "fetch", f"{site.url}/stuck", f"{site.url}/1", "--new", "w", "--json", "--jobs", "1", "--max-time"
    assert vera(*job, "0.5").lines == []
    assert vera(*job, "3").lines[0]["status"] == "new"
    site.routes["*"] = reply(article("Closed"))
    assert vera(*job, "3").lines[0]["status"] == "changed"


def test_a_baseline_takes_every_page_after_a_run_that_was_cut(vera, site):
    job = "fetch", *site.pages, "--new", "w", "--jobs", "1"
    vera(*job, *LIMIT)
    assert vera(*job, "--baseline", "--max-time", "30").code == 0 and site.asked[4:] == PAGES


def test_a_hit_whose_page_was_cut_is_not_reported_again(vera, serve):
    vera.use(brave=serve(hits(serve(stall).url)))
    job = "search", "--batch", "-", "--new", "n", "--read", "1", "--max-time", "1.5"
    assert [len(vera(*job, stdin="q\n").lines) for _ in range(2)] == [1, 0]


def test_the_library_raises_after_the_last_page(vera, serve):
    site = serve({"/stuck": stall, "*": reply(article())})
    with Vera(vera.home) as library:
        pages = library.fetch_many([site.url, f"{site.url}/stuck"], max_time=3, allow_private=True)
        assert next(pages).title == "Tide tables"
        with pytest.raises(VeraError, match=r"^max_time ended") as late:
            next(pages)
        crawl = library.crawl(f"{site.url}/stuck", max_time=0.5, allow_private=True)
        with pytest.raises(VeraError, match=r"^max_time ended"):
            crawl.finish()
    assert late.value.kind == "max_time" and crawl.summary.bounds == ["time"]


@pytest.mark.parametrize("name", ["json", "csv"])
def test_a_batch_saves_what_it_has_and_resumes(vera, serve, name):
    service = serve(lambda handler: (stall if handler.query == "b" else echo)(handler))
    vera.use(brave=service)
    vera.write("t.csv", "no,query\n1,a\n2,b\n3,c\n")
    job = (
        "search",
        "--batch",
        "t.csv",
        "--format",
        name,
        "--output",
        "o",
        "--resume",
        "--provider-timeout",
        "9",
    )
    cut = vera(*job, "--max-time", "1.5")
    assert cut.code == 1 and "--max-time" in cut.err and "--resume" in cut.err
    assert (vera.folder / "o").read_text().count("echo.example/") >= 2
    service.routes["*"] = echo
    assert vera(*job, "--max-time", "30").code == 0 and len(service.requests) == 4
    lines = (vera.folder / "o").read_text().splitlines()[-3:]
    assert [line[2] if name == "csv" else json.loads(line)["query"] for line in lines] == ["a", "b", "c"]


def test_an_alerts_batch_goes_on_past_a_wait_for_its_rate(vera, serve):
    vera.use(brave=(service := serve(lambda handler: hits(f"https://{handler.query}.example/")(handler))))
    job = "search", "--batch", "-", "--new", "n", "--jobs", "1", "--max-time", "1.5", "--exec", "cat"
    vera.config.write_text('[providers.brave]\nrate = "1/m"')
    cut = vera(*job, stdin="a\nb\n")
    assert cut.code == 1 and [line["query"] for line in cut.lines] == ["a"]
    vera.config.unlink()
    assert vera(*job, stdin="a\nb\n").code == 0 and [one.query for one in service.requests] == ["a", "b"]


def test_input_that_never_comes_is_not_waited_for(vera, serve):
    vera.use(brave=serve(echo))
    with vera.start("search", "--batch", "-", "--max-time", "0.3") as process:
        assert process.wait(10) == 1 and b"--max-time" in process.stderr.read()
