"""Measures how often the passages chosen for a question hold its answer, and how long choosing takes."""

import argparse
import json
import re
import tarfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from vera_cli.api import Vera
from vera_cli.passages.choosing import choose_passages
from vera_cli.passages.types import PageText

BUDGETS = (1000, 2000, 4000, 10000)
CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "questions.tar.xz"
MANUAL = Path("/usr/share/doc/python3.11/html")
MANUAL_QUESTIONS = Path(__file__).with_name("questions.jsonl")
TYPICAL_PAGE = 25_000
WINDOW = 20


class Question(NamedTuple):
    """A question on a page. Any one string of `evidence` answers it."""

    page: str
    text: str
    evidence: list[str]
    held_out: bool


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.passages", description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS, help="questions.tar.xz")
    parser.add_argument("--manual", type=Path, default=MANUAL, help="the Python 3.11 manual, as HTML")
    parser.add_argument("--held-out", action="store_true", help="only the pages that were not tuned on")
    arguments = parser.parse_args()
    print(f"{'':8}{'questions':>10}", *(f"{budget:7,}" for budget in BUDGETS), f" CPU ms a {TYPICAL_PAGE:,}")
    if arguments.corpus.exists():
        rows = [report(*named, arguments.held_out) for named in load_corpus(arguments.corpus).items()]
        print(f"{'mean':18}", *(f"{mean(column):7.1%}" for column in zip(*rows, strict=True)))
    else:
        print(f"No corpus at {arguments.corpus}")
    if arguments.manual.exists():
        report("manual", load_manual(arguments.manual), arguments.held_out)
    else:
        print(f"No manual at {arguments.manual}; Debian has it as python3.11-doc")


def report(name: str, questions: Sequence[Question], only_held_out: bool) -> list[float]:
    """Print one set's row, and return its share of answers at each budget."""
    questions = [question for question in questions if question.held_out or not only_held_out]
    shares, seconds = zip(*(measure(questions, budget) for budget in BUDGETS), strict=True)
    milliseconds = 1000 * mean(seconds) * TYPICAL_PAGE / sum(len(question.page) for question in questions)
    print(f"{name:8}{len(questions):10}", *(f"{share:7.1%}" for share in shares), f"{milliseconds:6.1f}")
    return list(shares)


def measure(questions: Sequence[Question], budget: int) -> tuple[float, float]:
    """The share of the questions answered within `budget` characters, and the CPU seconds taken."""
    start = time.process_time()
    chosen = [choose_passages([PageText(question.page)], question.text, budget)[0] for question in questions]
    seconds = time.process_time() - start
    assert all(len(selection.content) <= budget for selection in chosen), "over the budget"
    pairs = zip(chosen, questions, strict=True)
    return mean(holds(selection.content, question.evidence) for selection, question in pairs), seconds


def holds(content: str, evidence: Iterable[str]) -> bool:
    """Whether four fifths of the windows of some evidence are in `content`."""
    letters = _letters(content)
    for wanted in filter(None, map(_letters, evidence)):
        windows = [wanted[start : start + WINDOW] for start in range(max(1, len(wanted) - WINDOW + 1))]
        if sum(window in letters for window in windows) >= 0.8 * len(windows):
            return True
    return False


def load_corpus(archive: Path) -> dict[str, list[Question]]:
    """The corpus's sets by name."""
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.name.endswith(".jsonl") and (file := tar.extractfile(member)):
                files[Path(member.name).parts[-2:]] = [json.loads(line) for line in file]
    return {
        name: _questions(
            {page["id"]: page["markdown"] for page in files[name, "docs.jsonl"]},
            files[name, "questions.jsonl"],
            page_key="doc",
        )
        for name in sorted({name for name, _ in files})
    }


def load_manual(folder: Path) -> list[Question]:
    """The questions on the Python manual, with their pages as vera reads them."""
    rows = [json.loads(line) for line in MANUAL_QUESTIONS.read_text(encoding="utf-8").splitlines()]
    with Vera() as vera:
        paths = {row["page"] for row in rows}
        pages = {path: vera.extract(folder / path, max_chars=0).content or "" for path in paths}
    return _questions(pages, rows, page_key="page")


def _questions(pages: dict[str, str], rows: list[dict[str, Any]], page_key: str) -> list[Question]:
    held_out = set(sorted(pages)[2::3])
    return [
        Question(pages[row[page_key]], row["question"], row["evidence"], row[page_key] in held_out)
        for row in rows
    ]


def _letters(text: str) -> str:
    return re.sub(r"\]\([^)\s]*\)|[\W_]", "", text.lower())


if __name__ == "__main__":
    main()
