"""`vera mcp`, spoken to directly, so that no client library's time is counted."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks import services
from benchmarks.bench import Bench, Row
from benchmarks.jobs.reading import expect_content, serve_pages
from benchmarks.jobs.searching import QUERY, expect_five_hits
from benchmarks.processes import Measure, PeakMemory, empty_cache, expect, started

Json = dict[str, Any]


class _Session:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid = process.pid
        self._requests, self._replies = process.stdin, process.stdout
        self._count = 0

    def notify(self, method: str, **fields: object) -> None:
        self._requests.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")
        self._requests.flush()

    def ask(self, method: str, **params: object) -> Json:
        self._count += 1
        self.notify(method, id=self._count, params=params)
        reply = json.loads(self._replies.readline() or "{}")
        result: Json = reply.get("result", {})
        expect(result and not result.get("isError"), f"vera mcp answered {method} with {str(reply)[:300]}")
        return result


def mcp(bench: Bench) -> list[Row]:
    articles = bench.real_articles(1)
    (url,) = serve_pages(bench, articles)
    env = bench.env(tavily=bench.serve(services.tavily()), VERA_ALLOW_PRIVATE="1")
    return [
        Row("`vera mcp`, from start to the tool list", _start_up(bench, env)),
        *_calls(bench, env, "web_search", {"query": QUERY}, lambda found: expect_five_hits(found["results"])),
        *_calls(
            bench,
            env,
            "web_fetch",
            {"url": url, "max_chars": 0},
            lambda page: expect_content(page["content"], articles),
        ),
    ]


@contextmanager
def connect(bench: Bench, env: dict[str, str]) -> Iterator[_Session]:
    with started([bench.vera, "mcp"], env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        session = _Session(process)
        client = {"name": "benchmark", "version": "1"}
        session.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        session.notify("notifications/initialized")
        expect(len(session.ask("tools/list")["tools"]) == 2, "vera mcp does not offer both tools")
        yield session
        process.communicate()


def _start_up(bench: Bench, env: dict[str, str]) -> Measure:
    times = []
    for _ in range(bench.runs or 5):
        began = time.perf_counter()
        with connect(bench, env) as session:
            times.append(time.perf_counter() - began)
            megabytes = PeakMemory(session.pid).sample()
    return Measure(statistics.median(times), megabytes)


def _calls(
    bench: Bench, env: dict[str, str], tool: str, arguments: Json, check: Callable[[Json], None]
) -> list[Row]:
    times = []
    with connect(bench, env) as session:
        for _ in range(1 + (bench.runs or 51)):
            empty_cache(env)
            began = time.perf_counter()
            result = session.ask("tools/call", name=tool, arguments=arguments)
            times.append(time.perf_counter() - began)
            check(result["structuredContent"])
        megabytes = PeakMemory(session.pid).sample()
    first = f"the first call took {times[0] * 1000:.0f} ms"
    return [Row(f"`{tool}`, each call", Measure(statistics.median(times[1:]), megabytes), result=first)]
