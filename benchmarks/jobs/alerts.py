"""Alerts and page watches that find nothing new, as most runs do, and tables of queries."""

import csv
import shlex
import subprocess
import time
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, faster
from benchmarks.jobs.searching import QUERY
from benchmarks.processes import Command, expect

_LIBRARY_WATCH = """import sys
from vera_cli.api import Vera
for page in Vera().fetch_many(sys.argv[1:], new="w", allow_private=True):
    if page.status != "unchanged":
        print(page.status)"""
_TAVILY_TABLE = """import csv, os, sys, tavily
from concurrent.futures import ThreadPoolExecutor
client = tavily.TavilyClient(api_base_url=os.environ["TAVILY_API_BASE_URL"])
rows, out = list(csv.DictReader(open(sys.argv[1]))), csv.writer(sys.stdout)
out.writerow(["No", "Company", "url"])
ask = lambda row: client.search(f"{row['Company']} official site", max_results=1)["results"][0]["url"]
out.writerows([*row.values(), url] for row, url in zip(rows, ThreadPoolExecutor(8).map(ask, rows)))"""


def alert(bench: Bench) -> list[Row]:
    env = bench.env(tavily=bench.serve(services.tavily()))
    words = ["search", QUERY, "--new", "tides", "--exec", "cat"]
    bench.set_up(env, *words, "--baseline")
    seen = bench.write("seen.txt", "\n".join(services.HIT_URLS))
    tvly = shlex.join([str(bench.venvs.peer("tavily-cli").program("tvly")), "search", "--json", QUERY])
    script = (
        f"set -o pipefail; {tvly} | jq -er '.results[].url' | {{ ! grep -vxFf {shlex.quote(str(seen))}; }}"
    )
    vera, peer = bench.time(
        Command([bench.vera, *words], env, _expect_silence),
        Command(["bash", "-c", script], env, _expect_silence),
    )
    return [faster("An alert with nothing new", vera, "tvly, jq, grep", peer, target=2)]


def watch(bench: Bench) -> list[Row]:
    return [row for count in (1, 20, 200) for row in _watch(bench, count)]


def _watch(bench: Bench, count: int) -> list[Row]:
    """Each response differs in a comment, as those of live sites do, so both sides must read each page."""
    pages = {f"/{number}": page.html for number, page in enumerate(bench.real_articles(count))}
    site = bench.serve(lambda asked: services.html(f"{pages[asked.path]}<!--{time.time()}-->")(asked))
    urls, env = [site + path for path in pages], bench.env()
    ours = [bench.vera, "fetch", "--allow-private", "--new", "w", *urls]
    jobs = "\n---\n".join(f"url: {url}\nfilter:\n  - html2text: pyhtml2text" for url in urls)
    urlwatch = bench.venvs.peer("urlwatch", "html2text").program("urlwatch")
    theirs = [urlwatch, "--urls", bench.write(f"{count}-jobs.yaml", jobs)]
    for first_run in (ours, theirs):
        subprocess.run(first_run, env=env, capture_output=True, check=True)
    vera, library, peer = bench.time(
        Command(ours, env, _expect_silence),
        Command([bench.venvs.vera.python, "-c", _LIBRARY_WATCH, *urls], env, _expect_silence),
        Command(theirs, env, _expect_silence),
        runs=5,
    )
    rows = [faster(f"Watch {count} real page{'s' * (count > 1)}", vera, "urlwatch, with html2text", peer, 2)]
    return rows + [faster("The same from the library", library, "urlwatch", peer, 2)] * (count == 200)


def table(bench: Bench) -> list[Row]:
    return [_table(bench, count) for count in (300, 3000)]


def _table(bench: Bench, count: int) -> Row:
    numbers = [f"{number:04}" for number in range(count)]
    path = bench.write(f"{count}.csv", "No,Company\n" + "".join(f"{one},Firm {one}\n" for one in numbers))
    env = bench.env(tavily=bench.serve(services.tavily()))

    def check(output: IO[str]) -> None:
        rows = list(csv.reader(output))[1:]
        expect([row[0] for row in rows if services.HIT_URLS[0] in row] == numbers, "rows are missing")

    options = "--query", "{Company} official site", "-n", "1", "--format", "csv"
    vera, peer = bench.time(
        Command([bench.vera, "search", "--batch", path, *options], env, check),
        Command([bench.venvs.peer("tavily-cli").python, "-c", _TAVILY_TABLE, path], env, check),
        runs=3,
    )
    return faster(f"A table of {count:,} rows, instant server", vera, "`TavilyClient` in 8 threads", peer, 2)


def _expect_silence(output: IO[str]) -> None:
    expect(not (said := output.read()), f"it reported {said[:200]!r}")
