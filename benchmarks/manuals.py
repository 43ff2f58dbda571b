"""Scores how much of real manuals comes through, on sites that the model was not trained on."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean

import trafilatura

from benchmarks.scorers import load_scorer
from vera_cli.errors import VeraError
from vera_cli.extract.decoding import decode
from vera_cli.extract.html import read_html

COLUMNS = {
    "words": "Words",
    "headings": "Headings",
    "code": "Exact code",
    "signatures": "Signatures",
    "as_row": "Rows as rows",
    "leak": "Leak",
}
PAGES_A_SITE = 25


def score_manuals(shared: Path, root: Path, seed: int) -> list[list[str]]:
    """A row for each reader, each figure a mean over the sites that are unpacked under `root`."""
    scorer = load_scorer(shared, "manuals")
    samples = [scorer.sample(root.resolve(), site, PAGES_A_SITE, seed) for site in scorer.SITES.values()]
    readers: dict[str, Callable[[bytes], str]] = {"vera": _by_vera, "trafilatura": _by_trafilatura}
    rows = []
    for name, read in readers.items():
        sites = [
            scorer.summarise([scorer.score(truth, read(path.read_bytes())) for path, truth in sample.items()])
            for sample in filter(None, samples)
        ]
        means = (mean(site[column] for site in sites if site[column] is not None) for column in COLUMNS)
        rows.append([f"{name}, {sum(map(len, samples))} pages", *(f"{share:.3f}" for share in means)])
    return rows


def _by_vera(page: bytes) -> str:
    try:
        return read_html(decode(None, page), None, {}).content or ""
    except VeraError:
        return ""


def _by_trafilatura(page: bytes) -> str:
    return trafilatura.extract(page, output_format="markdown") or ""
