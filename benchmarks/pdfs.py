"""Scores the Markdown of PDFs against their publisher's XML or HTML, and times it, beside other readers."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from types import ModuleType

import pypdfium2

from benchmarks.scorers import load_scorer
from vera_cli.errors import VeraError
from vera_cli.extract.pdf.reader import read_pdf

COLUMNS = ("text", "order", "paragraphs", "headings", "true", "rows", "running")
SPEED = "CPU ms a page"
Reader = Callable[[Path], str]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pdfs", description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds scoring/pdfs.py")
    parser.add_argument("folders", type=Path, nargs="+", help="PDFs, each beside NAME.xml or NAME.html")
    parser.add_argument("--pymupdf4llm", action="store_true", help="also this peer, which is slow")
    arguments = parser.parse_args()
    if empty := [str(folder) for folder in arguments.folders if not any(folder.glob("*.pdf"))]:
        parser.error(f"no PDF in {', '.join(empty)}")
    report(arguments.shared, arguments.folders, arguments.pymupdf4llm)


def report(shared: Path, folders: Sequence[Path], with_pymupdf4llm: bool = False) -> None:
    """Print one Markdown table, with a row for each folder and reader."""
    scorer = load_scorer(shared, "pdfs")
    readers = {"vera": _vera, "liteparse": _liteparse(), "pdf-inspector": _pdf_inspector()}
    if with_pymupdf4llm:
        readers["pymupdf4llm"] = _pymupdf4llm()
    print("| Files | Reader |", " | ".join((*COLUMNS, SPEED)), "|")
    print("|---" * (len(COLUMNS) + 3) + "|")
    for folder in folders:
        truths = {pdf: scorer.read_truth(pdf) for pdf in sorted(folder.glob("*.pdf"))}
        for name, reader in readers.items():
            scores = measure(reader, truths, scorer)
            shares = [f"{scores[column]:.3f}" if column in scores else "" for column in COLUMNS]
            cells = [f"{folder.name} ({len(truths)})", name, *shares, f"{scores[SPEED]:.1f}"]
            print("|", " | ".join(cells), "|", flush=True)


def measure(reader: Reader, truths: dict[Path, object], scorer: ModuleType) -> dict[str, float]:
    """The mean over files of each score that applies to any, and the time over all their pages."""
    reader(min(truths, key=lambda pdf: pdf.stat().st_size))  # so that loading the reader is not timed
    scores, seconds = [], 0.0
    for pdf, truth in truths.items():
        start = time.process_time()
        markdown = reader(pdf)
        seconds += time.process_time() - start
        scores.append(scorer.score(truth, markdown))
    found = {column: [score[column] for score in scores if score[column] is not None] for column in COLUMNS}
    pages = sum(len(pypdfium2.PdfDocument(pdf)) for pdf in truths)
    return {column: mean(values) for column, values in found.items() if values} | {
        SPEED: 1000 * seconds / pages
    }


def _vera(pdf: Path) -> str:
    try:
        return read_pdf(pdf.read_bytes()).content or ""
    except VeraError:
        return ""


def _liteparse() -> Reader:
    from liteparse import LiteParse

    parser = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True)
    return lambda pdf: parser.parse(str(pdf)).text


def _pdf_inspector() -> Reader:
    from pdf_inspector import process_pdf

    return lambda pdf: process_pdf(str(pdf)).markdown or ""


def _pymupdf4llm() -> Reader:
    from pymupdf4llm import to_markdown

    return lambda pdf: to_markdown(str(pdf), use_ocr=False, header=False, footer=False)


if __name__ == "__main__":
    main()
