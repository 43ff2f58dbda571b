"""A search for news, at the usual size and at ten times that, through each front end."""

import json
import statistics
import time
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, within
from benchmarks.jobs.agents import connect
from benchmarks.jobs.searching import QUERY
from benchmarks.processes import Command, Measure, expect, run

_COUNTS = (10, 100)
_CALLS = 51
_LIBRARY_CALLS = f"""import statistics, sys, time
from vera_cli.api import Vera
vera, times, count = Vera(), [], int(sys.argv[1])
for _ in range({_CALLS}):
    began = time.perf_counter()
    assert len(vera.search({QUERY!r}, type="news", count=count).results) == count
    times.append(time.perf_counter() - began)
print(statistics.median(times))"""


def news(bench: Bench) -> list[Row]:
    env = bench.env(VERA_EXA_BASE_URL=bench.serve(services.exa()), EXA_API_KEY="x", VERA_MAX_RESULTS="100")
    ways = {
        "": bench.time(*(_command(bench, env, count) for count in _COUNTS)),
        "Library: ": [_library(bench, env, count) for count in _COUNTS],
        "`web_search`: ": [_mcp(bench, env, count) for count in _COUNTS],
    }
    return [within(f"{way}100 hits of news", many, "vera, 10 hits", few) for way, (few, many) in ways.items()]


def _command(bench: Bench, env: dict[str, str], count: int) -> Command:
    def check(output: IO[str]) -> None:
        expect(len(json.load(output)["results"]) == count, "hits are missing")

    return Command([bench.vera, "search", QUERY, "--type", "news", "-n", str(count)], env, check)


def _library(bench: Bench, env: dict[str, str], count: int) -> Measure:
    seconds: list[float] = []
    words = [bench.venvs.vera.python, "-c", _LIBRARY_CALLS, str(count)]
    run(Command(words, env, lambda output: seconds.append(float(output.read()))), watch_memory=False)
    return Measure(seconds[0], None)


def _mcp(bench: Bench, env: dict[str, str], count: int) -> Measure:
    times, arguments = [], {"query": QUERY, "type": "news", "count": count}
    with connect(bench, env) as session:
        for _ in range(_CALLS):
            began = time.perf_counter()
            result = session.ask("tools/call", name="web_search", arguments=arguments)
            times.append(time.perf_counter() - began)
            expect(len(result["structuredContent"]["results"]) == count, "hits are missing")
    return Measure(statistics.median(times), None)
