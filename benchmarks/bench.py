"""What a job works with, and what it reports."""

import os
import subprocess
import tempfile
from collections import deque
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import trustme

from benchmarks.processes import Command, Measure, alternate, expect
from benchmarks.services import Route
from benchmarks.venvs import Venvs
from tests.programs import nginx, running
from tests.servers import Server
from training.corpus import Page, load_corpus

_LONG_AGO = 1_700_000_000


class Row(NamedTuple):
    job: str
    vera: Measure
    against: str = ""
    peer: Measure | None = None
    result: str = ""
    target: str = ""
    met: bool | None = None


def faster(job: str, vera: Measure, against: str, peer: Measure, target: float | None = None) -> Row:
    ratio = peer.seconds / vera.seconds
    row = Row(job, vera, against, peer, f"{ratio:.2f}x as fast")
    return row._replace(target=f"{target:g}x", met=ratio >= target) if target else row


def within(job: str, vera: Measure, against: str, peer: Measure, target: float | None = None) -> Row:
    ratio = vera.seconds / peer.seconds
    row = Row(job, vera, against, peer, f"{ratio:.2f}x its time")
    return row._replace(target=f"within {target:g}x", met=ratio <= target) if target else row


class Bench(ExitStack):
    """One job's scratch folder and servers."""

    def __init__(self, venvs: Venvs, corpus: Path, runs: int | None) -> None:
        super().__init__()
        self.venvs = venvs
        self.vera = venvs.vera.program("vera")
        self.runs = runs
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._corpus = corpus

    def time(self, *commands: Command, runs: int = 11) -> list[Measure]:
        return alternate(commands, self.runs or runs)

    def serve(self, routes: Route | dict[str, Route], certificate: trustme.LeafCert | None = None) -> str:
        server = Server(routes, certificate)  # type: ignore[no-untyped-call]
        # A record of 100,000 requests would slow the server.
        server.requests = deque(maxlen=0)  # type: ignore[assignment]
        self.callback(server.close)
        return server.url

    def publish(self, files: dict[str, bytes]) -> list[str]:
        """The URLs at which nginx serves these files, with gzip."""
        site = Path(tempfile.mkdtemp(dir=self.folder))
        for name, content in files.items():
            (site / name).write_bytes(content)
            os.utime(site / name, (_LONG_AGO, _LONG_AGO))  # a file of this very second cannot be revalidated
        server = self.enter_context(running(nginx, site))
        return [f"{server.http}/{name}" for name in files]

    def env(self, tavily: str | None = None, **variables: str) -> dict[str, str]:
        """A new home, and nothing inherited that could hold a real key or proxy."""
        home = tempfile.mkdtemp(dir=self.folder)
        if tavily:
            variables |= {
                "VERA_TAVILY_BASE_URL": tavily,
                "TAVILY_API_BASE_URL": tavily,
                "TAVILY_API_KEY": "tvly-x",
            }
        return {"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **variables}

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return path

    def set_up(self, env: dict[str, str], *arguments: str | Path) -> str:
        """Run vera off the clock, and return what it printed."""
        done = subprocess.run([self.vera, *arguments], env=env, capture_output=True, text=True)
        expect(done.returncode == 0, f"vera {arguments[0]}: {done.stderr[-300:]!r}")
        return done.stdout

    def real_pages(self, count: int) -> list[Page]:
        """Evenly spread over WCXB, with all its types of page."""
        pages = _wcxb(self._corpus)
        return [pages[index * len(pages) // count] for index in range(count)]

    def real_articles(self, count: int) -> list[Page]:
        """WCXB's articles of median size."""
        articles = [page for page in _wcxb(self._corpus) if page.truth["type"] == "article"]
        return sorted(articles, key=lambda page: len(page.html))[len(articles) // 2 :][:count]


@cache
def _wcxb(corpus: Path) -> list[Page]:
    return [page for page in load_corpus(corpus) if page.collection == "wcxb"]
