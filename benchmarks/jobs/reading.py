"""Fetching and reading pages."""

import re
import shlex
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, faster
from benchmarks.jobs.searching import QUERY
from benchmarks.processes import Command, expect
from training.corpus import Page

_WHOLE_PAGES = ("--allow-private", "--max-chars", "0")  # as trafilatura gives them


def serve_pages(bench: Bench, pages: Sequence[Page]) -> list[str]:
    return bench.publish({f"article-{page.truth['id']}.html": page.html.encode() for page in pages})


def expect_content(text: str, pages: Sequence[Page], share: float = 1) -> None:
    """A page counts as read if the text has half of the word pairs of its right answer."""
    found = _word_pairs(text)
    answers = [_word_pairs(page.truth["content"]) for page in pages]
    read = sum(2 * len(answer & found) >= len(answer) for answer in answers)
    expect(read >= share * len(pages), f"only {read} of {len(pages)} pages were read")


def fetch(bench: Bench) -> list[Row]:
    articles = bench.real_articles(1)
    (url,) = serve_pages(bench, articles)
    env, check = bench.env(), _has_content(articles)
    vera, peer = bench.time(
        Command([bench.vera, "fetch", *_WHOLE_PAGES, url], env, check),
        Command([*_trafilatura(bench), "--with-metadata", "-u", url], env, check),
    )
    return [
        faster("Fetch one article", vera, "`trafilatura -u --markdown --with-metadata`", peer, target=1.3)
    ]


def read(bench: Bench) -> list[Row]:
    articles = bench.real_articles(12)
    env = bench.env(tavily=bench.serve(services.tavily(serve_pages(bench, articles))))
    check = _has_content(articles[:3])
    tvly = shlex.join([str(bench.venvs.peer("tavily-cli").program("tvly")), "search", "--json", QUERY])
    urls = f"set -o pipefail; {tvly} | jq -r '.results[:3][].url'"
    trafilatura = shlex.join(map(str, [*_trafilatura(bench), "--with-metadata"]))
    vera, three, one = bench.time(
        Command([bench.vera, "search", "--json", "--read", "3", *_WHOLE_PAGES, QUERY], env, check),
        Command(["bash", "-c", f"{urls} | xargs -P3 -n1 {trafilatura} -u"], env, check),
        Command(["bash", "-c", f"{urls} | {trafilatura} -i /dev/stdin"], env, check),
    )
    return [
        faster("`search --read 3`", vera, "tvly, jq, `xargs -P3 trafilatura -u`", three, target=2),
        faster("`search --read 3`", vera, "tvly, jq, `trafilatura -i`", one, target=2),
    ]


def pages(bench: Bench) -> list[Row]:
    real = bench.real_pages(200)
    urls = bench.write("urls.txt", "".join(f"{url}\n" for url in serve_pages(bench, real)))
    # No extractor reads every real page, and one page that fails makes the exit code 1.
    env, check = bench.env(), _has_content(real, share=0.75)
    vera, peer = bench.time(
        Command([bench.vera, "fetch", *_WHOLE_PAGES, "-"], env, check, urls, exit_codes=(0, 1)),
        Command([*_trafilatura(bench), "-i", urls], env, check),
        runs=3,
    )
    return [faster("200 real pages from a list", vera, "`trafilatura -i --markdown`", peer, target=3)]


def slow_web(bench: Bench) -> list[Row]:
    def check(output: IO[str]) -> None:
        expect(output.read().count(services.LAST_WORDS) == 170, "not every page that answers was read")

    sites = [bench.serve(services.slow_site) for _ in range(50)]
    urls = bench.write("urls.txt", "".join(f"{url}\n" for url in services.slow_web(sites, 200)))
    fetch_all: list[str | Path] = [bench.vera, "fetch", *_WHOLE_PAGES, "--no-cache", "-"]
    (vera,) = bench.time(Command(fetch_all, bench.env(), check, urls, exit_codes=(1,)), runs=3)
    return [Row("200 pages on 50 hosts, some slow or hung", vera, target="7 s", met=vera.seconds <= 7)]


def pdf(bench: Bench) -> list[Row]:
    return [_fetch_to_the_end(bench, "Fetch a PDF of 50 pages", "almanac.pdf", services.long_pdf(50))]


def big_page(bench: Bench) -> list[Row]:
    return [_fetch_to_the_end(bench, "Fetch a 5 MB page", "almanac.html", services.long_page(5_000_000))]


def _fetch_to_the_end(bench: Bench, job: str, name: str, document: bytes) -> Row:
    def check(output: IO[str]) -> None:
        text = output.read()
        expect(len(text) > 100_000 and services.LAST_WORDS in text, "not the whole text")

    command = Command(
        [bench.vera, "fetch", *_WHOLE_PAGES, *bench.publish({name: document})], bench.env(), check
    )
    return Row(job, bench.time(command, runs=5)[0])


def trafilatura_settings(bench: Bench) -> Path:
    """Its own settings, changed to allow loopback and not to sleep between pages."""
    settings = (
        bench.venvs.peer("trafilatura").package_file("trafilatura/settings.cfg").read_text(encoding="utf-8")
    )
    for name, value in (("SSRF_PROTECTION", "off"), ("SLEEP_TIME", "0")):
        settings = re.sub(rf"(?m)^{name} *=.*", f"{name} = {value}", settings)
    return bench.write("settings.cfg", settings)


def _trafilatura(bench: Bench) -> list[str | Path]:
    program = bench.venvs.peer("trafilatura").program("trafilatura")
    return [program, "--config-file", trafilatura_settings(bench), "--markdown"]


def _has_content(pages: Sequence[Page], share: float = 1) -> Callable[[IO[str]], None]:
    return lambda output: expect_content(output.read(), pages, share)


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text.lower())))
