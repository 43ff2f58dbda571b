"""A repeated read of a page beside the first. nginx states no freshness, so each repeat gets a 304."""

import json
import statistics
import time
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, faster, within
from benchmarks.jobs.agents import connect
from benchmarks.processes import Command, Measure, empty_cache, expect, run

_PAGE_BYTES = 200_000
_CALLS = 21

_LIBRARY_CALLS = """import json, sys, time
from vera_cli.api import Vera
vera, times = Vera(), []
for _ in range(int(sys.argv[2])):
    vera.clear_cache()
    for _ in range(2):
        began = time.perf_counter()
        page = vera.fetch(sys.argv[1], max_chars=0)
        times.append(time.perf_counter() - began)
print(json.dumps([times, page.content]))"""


def cache(bench: Bench) -> list[Row]:
    (url,) = bench.publish({"almanac.html": services.long_page(_PAGE_BYTES)})
    return [
        *_command(bench, url),
        _compared("Library: a 200 kB page again", _library(bench, url)),
        _compared("`web_fetch`: a 200 kB page again", _mcp(bench, url)),
    ]


def _command(bench: Bench, url: str) -> list[Row]:
    def fetch(*flags: str, keeps_cache: bool = False) -> Command:
        words = [bench.vera, "fetch", "--allow-private", "--max-chars", "0", *flags, url]
        return Command(
            words, bench.env(), lambda output: _expect_whole(output.read()), keeps_cache=keeps_cache
        )

    first, uncached, again, reading_on = bench.time(
        fetch(), fetch("--no-cache"), fetch(keeps_cache=True), fetch("--offset", "100", keeps_cache=True)
    )
    return [
        within("Fetch a 200 kB page, the first time", first, "`--no-cache`", uncached, target=1.05),
        faster("Fetch it again", again, "the first read", first, target=2),
        faster("Read on, with `--offset`", reading_on, "the first read", first, target=2),
    ]


def _library(bench: Bench, url: str) -> list[float]:
    times: list[float] = []

    def collect(output: IO[str]) -> None:
        measured, content = json.load(output)
        _expect_whole(content)
        times.extend(measured)

    words = [bench.venvs.vera.python, "-c", _LIBRARY_CALLS, url, str(bench.runs or _CALLS)]
    run(Command(words, bench.env(VERA_ALLOW_PRIVATE="1"), collect), watch_memory=False)
    return times


def _mcp(bench: Bench, url: str) -> list[float]:
    times, env = [], bench.env(tavily=bench.serve(services.tavily()), VERA_ALLOW_PRIVATE="1")
    with connect(bench, env) as session:
        for _ in range(bench.runs or _CALLS):
            empty_cache(env)
            for _ in range(2):
                began = time.perf_counter()
                result = session.ask("tools/call", name="web_fetch", arguments={"url": url})
                times.append(time.perf_counter() - began)
                expect(result["structuredContent"]["total_chars"] > _PAGE_BYTES / 2, "not the whole page")
    return times


def _compared(job: str, times: list[float]) -> Row:
    """`times` are of first and repeated reads in turn."""
    first, again = (Measure(statistics.median(times[start::2]), None) for start in (0, 1))
    return faster(job, again, "the first read", first, target=2)


def _expect_whole(text: str) -> None:
    expect(services.LAST_WORDS in text, "not the whole text")
