"""Mirrors Python's library manual from nginx beside crawl4ai, and a generated site for memory and growth."""

import json
import shutil
from pathlib import Path
from typing import IO

from benchmarks.bench import Bench, Row, faster
from benchmarks.processes import Command, Measure, expect, run
from tests.programs import nginx, running

MANUAL = Path("/usr/share/doc/python3.11/html")
_LAST_WORDS = {"queue": "do not require locking", "stdtypes": "singleton tuple whose only element"}
_MANY_PAGES, _FEWER_PAGES = 50_000, 5_000
_MOST_MEGABYTES = 300
_MOST_GROWTH = 1.25

_CRAWL4AI = """import asyncio, pathlib, sys
from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, FilterChain, URLFilter

class InFolder(URLFilter):
    def apply(self, url):
        return url.startswith(start.rpartition("/")[0] + "/")

async def main():
    links = BFSDeepCrawlStrategy(max_depth=10, max_pages=1000, filter_chain=FilterChain([InFolder()]))
    config = CrawlerRunConfig(
        deep_crawl_strategy=links, cache_mode=CacheMode.BYPASS, mean_delay=0, max_range=0, verbose=False
    )
    folder.mkdir()
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        for page in await crawler.arun(start, config=config):
            if page.success:
                (folder / (pathlib.PurePath(page.url).stem + ".md")).write_text(page.markdown)

start, folder = sys.argv[1], pathlib.Path(sys.argv[2])
asyncio.run(main())"""


def crawl(bench: Bench) -> list[Row]:
    expect(MANUAL.is_dir(), "install Debian's python3.11-doc first")
    count = len(list(MANUAL.glob("library/*.html")))
    start = f"{bench.enter_context(running(nginx, MANUAL)).http}/library/index.html"
    fresh, kept, peers = (bench.folder / name for name in ("fresh", "kept", "peer"))

    def take_whole(folder: Path) -> None:
        files = {path.stem: path for path in folder.rglob("*.md")}
        expect(len(files) == count, f"{len(files)} pages of {count}")
        for name, words in _LAST_WORDS.items():
            expect(words in files[name].read_text(encoding="utf-8"), f"{name} is not whole")
        shutil.rmtree(folder)

    def mirror(folder: Path) -> list[str | Path]:
        return [bench.vera, "crawl", start, "--allow-private", "--output-dir", folder]

    bench.set_up(bench.env(), *mirror(kept)[1:])
    before = _times_of_files(kept)
    peer = [bench.venvs.peer("crawl4ai").python, "-c", _CRAWL4AI, start, peers]
    first, again, crawl4ai = bench.time(
        Command(mirror(fresh), bench.env(), lambda _: take_whole(fresh)),
        Command(
            mirror(kept), bench.env(), lambda _: expect(_times_of_files(kept) == before, "a file changed")
        ),
        Command(peer, bench.env(LITELLM_LOCAL_MODEL_COST_MAP="True"), lambda _: take_whole(peers)),
        runs=3,
    )
    return [
        faster(f"Crawl the {count} pages of Python's library manual", first, "crawl4ai", crawl4ai, target=10),
        faster("The same again, nothing changed", again, "the first run", first, target=2),
    ]


def big_crawl(bench: Bench) -> list[Row]:
    fewer, many = (_crawl_generated(bench, count) for count in (_FEWER_PAGES, _MANY_PAGES))
    growth = (many.seconds / _MANY_PAGES) / (fewer.seconds / _FEWER_PAGES)
    row = Row(
        f"Crawl {_MANY_PAGES:,} generated pages",
        many,
        f"{_FEWER_PAGES:,} pages",
        fewer,
        f"{growth:.2f}x the time a page",
        f"under {_MOST_MEGABYTES} MB, linear",
        growth <= _MOST_GROWTH and (many.megabytes or 0) < _MOST_MEGABYTES,
    )
    return [row]


def _crawl_generated(bench: Bench, count: int) -> Measure:
    site, folder = bench.folder / f"site-{count}", bench.folder / f"mirror-{count}"
    site.mkdir()
    for number in range(count):
        (site / f"{number}.html").write_text(_generated_page(number, count))

    def check(output: IO[str]) -> None:
        with (folder / "index.jsonl").open(encoding="utf-8") as index:
            saved = sum((folder / json.loads(line)["path"]).is_file() for line in index)
        expect(saved == count, f"{saved} pages of {count}")

    with running(nginx, site) as server:
        flags = ["--allow-private", "--max-pages", "0", "--output-dir", str(folder)]
        return run(Command([bench.vera, "crawl", f"{server.http}/0.html", *flags], bench.env(), check))


def _generated_page(number: int, count: int) -> str:
    """The pages form a tree with ten branches. Each has a menu too, and links across the site in its text."""
    below = range(10 * number + 1, min(10 * number + 11, count))
    menu = "".join(f'<li><a href="{other}.html">Station {other}</a>' for other in (*range(10), *below))
    text = "".join(
        f"<p>At station {number}, the harbour fills and empties twice a day, and the pilots, who still write "
        f'the times down by hand, compare them with <a href="{number * step % count}.html">another</a>.</p>'
        for step in (7, 31, 127, 8191)
    )
    return (
        f"<!doctype html><html lang=en><title>Station {number}</title><nav><ul>{menu}</ul></nav>"
        f"<main><h1>Station {number}</h1>{text}</main><footer>All rights reserved</footer>"
    )


def _times_of_files(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
