"""Rendering a page that needs JavaScript."""

import subprocess
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, faster
from benchmarks.processes import Command, expect
from tests.programs import find_program

_DOCSIFY = "docsify@4.13.1"
_SHELL = (
    b"<!doctype html><meta charset=utf-8><link rel=stylesheet href=pure.css><div id=app></div>"
    b"<script src=docsify.min.js></script>"
)
# It is given the same browser, kept from other hosts, and told what to wait for, which vera has to find out.
_CRAWL4AI = """
import asyncio, sys
from crawl4ai import AsyncWebCrawler, BrowserConfig, CrawlerRunConfig
from playwright.async_api import BrowserType

url, program = sys.argv[1:]
launch = BrowserType.launch
BrowserType.launch = lambda self, **given: launch(self, **given | dict(executable_path=program, channel=None))

async def main():
    only_loopback = "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False, extra_args=[only_loopback])) as crawler:
        page = await crawler.arun(url, CrawlerRunConfig(verbose=False, wait_for="css:.markdown-section h1"))
        print(page.markdown)

asyncio.run(main())
"""


def render(bench: Bench) -> list[Row]:
    chromium = find_program("chromium")  # type: ignore[no-untyped-call]
    expect(chromium and find_program("npm"), "install chromium and npm first")  # type: ignore[no-untyped-call]
    url, *_ = bench.publish({"index.html": _SHELL, "README.md": _guide(), **_docsify(bench)})
    env = bench.env(VERA_BROWSER=chromium, LITELLM_LOCAL_MODEL_COST_MAP="True")
    fetch = [str(bench.vera), "fetch", "--allow-private", "--max-chars", "0", url, "--render"]
    always, auto, peer = bench.time(
        Command([*fetch, "always"], env, _has_guide),
        Command([*fetch, "auto"], env, _has_guide),
        Command([bench.venvs.peer("crawl4ai").python, "-c", _CRAWL4AI, url, chromium], env, _has_guide),
        runs=7,
    )
    return [
        faster("Render one docsify page", always, "crawl4ai", peer, target=2),
        faster("The same with `--render auto`", auto, "crawl4ai", peer),
    ]


def _docsify(bench: Bench) -> dict[str, bytes]:
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", str(bench.folder), _DOCSIFY]
    expect(not subprocess.run(command, capture_output=True).returncode, f"npm cannot install {_DOCSIFY}")
    built = bench.folder / "node_modules" / "docsify" / "lib"
    return {
        path.name: path.read_bytes() for path in (built / "docsify.min.js", built / "themes" / "pure.css")
    }


def _guide() -> bytes:
    parts = "".join(f"## Part {number}\n\n{services.prose(number, 6)}\n\n" for number in range(10))
    return f"# Almanac\n\n{parts}{services.prose(0, 3)} {services.LAST_WORDS}\n".encode()


def _has_guide(output: IO[str]) -> None:
    text = output.read()
    expect(services.prose(1, 6) in text and services.LAST_WORDS in text, "not the whole text")
