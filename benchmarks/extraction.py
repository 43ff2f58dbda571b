"""Measures extraction quality and speed beside the peers: python -m benchmarks.extraction CORPUS..."""

import argparse
import gc
import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import mean

import rs_trafilatura
import trafilatura

from benchmarks import manuals, pdfs
from benchmarks.metadata_scores import FIELDS, Pair, accuracy, split_by_answer
from benchmarks.text_scores import overlap_f1, passage_f1
from training.corpus import FOLDS, Page
from training.fit import Trainer
from training.manifest import add_corpus_arguments, load_checked_corpus
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.html import read_html
from vera_cli.extract.model.classifier import Model
from vera_cli.options import ReadingOptions

PAGE_TYPES = ("article", "documentation", "service", "forum", "listing", "collection", "product")
LANGUAGES = ("Chinese", "Greek", "Polish", "Russian")
HAN_APART = ("magic", "daniel")  # where each Han character is a word
METHOD = f"""\
vera's text is held out: {FOLDS} folds by site, each read by a model fitted wholly on the others.
Features, settings and rules were chosen on these same folds, so the figures are somewhat optimistic.
The metadata rules are not learned, and were written with wcxb in view: those figures are not held out.
Time is CPU time on one core, from decoded HTML to text. The extractors take turns on each page."""

Extractor = Callable[[Page], str]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extraction", description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--readability", action="store_true", help="also measure --extractor readability")
    parser.add_argument(
        "--shared", type=Path, default=Path("../shared"), help="the folder that holds scoring/"
    )
    parser.add_argument("--manuals", type=Path, metavar="ROOT", help="where Debian's manuals are unpacked")
    parser.add_argument("--seed", type=int, default=0, help="which pages of the manuals")
    parser.add_argument("--pdfs", type=Path, nargs="+", metavar="FOLDER", help="as for benchmarks.pdfs")
    arguments = parser.parse_args()
    pages = load_checked_corpus(arguments.corpus, arguments.allow_differences)
    models = fit_held_out_models(pages)
    pages = [page for page in pages if page.collection != "manuals"]  # only for training
    extractors: dict[str, Extractor] = {
        "vera": lambda page: read(page, {"text": True}, models[page.fold]).content or "",
        f"rs-trafilatura {version('rs-trafilatura')}": by_rs_trafilatura,
        f"trafilatura {version('trafilatura')}": by_trafilatura,
    }
    if arguments.readability:
        extractors["vera, readability"] = lambda page: (
            read(page, {"extractor": "readability", "text": True}).content or ""
        )
    extractors["Markdown"] = lambda page: read(page, {}, models[page.fold]).content or ""
    texts, times = run(extractors, pages)
    del texts["Markdown"]  # its link URLs would count as words
    print(f"{len(pages)} pages, Python {platform.python_version()}, {platform.machine()}\n\n{METHOD}")
    print_quality(pages, texts)
    print_speed(pages, times)
    print(f"\nvera gives an error for {texts['vera'].count('')} of {len(pages)} pages.")
    print_metadata([page for page in pages if page.collection == "wcxb"])
    if arguments.manuals:
        rows = manuals.score_manuals(arguments.shared, arguments.manuals, arguments.seed)
        print_table(["Manuals", *manuals.COLUMNS.values()], rows)
    if arguments.pdfs:
        print()
        pdfs.report(arguments.shared, arguments.pdfs)


def fit_held_out_models(pages: list[Page]) -> list[Model]:
    trainer = Trainer(pages)
    return [Model.from_json(trainer.fit(held_out=fold)) for fold in range(FOLDS)]


def read(
    page: Page, options: ReadingOptions, model: Model | None = None, metadata_only: bool = False
) -> Article:
    try:
        return read_html(page.html, page.url, options, metadata_only, model)
    except VeraError:
        return Article()


def by_trafilatura(page: Page) -> str:
    return trafilatura.extract(page.html, url=page.url, include_comments=False) or ""


def by_rs_trafilatura(page: Page) -> str:
    try:
        return str(rs_trafilatura.extract(page.html, url=page.url).main_content)
    except Exception:  # it has no error class of its own for a page without content
        return ""


def run(
    extractors: dict[str, Extractor], pages: list[Page]
) -> tuple[dict[str, list[str]], dict[str, list[float]]]:
    # Otherwise whichever extractor set off a collection would pay for scanning the corpus.
    gc.collect()
    gc.freeze()
    texts: dict[str, list[str]] = {name: [] for name in extractors}
    times: dict[str, list[float]] = {name: [] for name in extractors}
    for page in pages:
        for name, extract in extractors.items():
            start = time.process_time()
            texts[name].append(extract(page))
            times[name].append(time.process_time() - start)
    return texts, times


def print_quality(pages: list[Page], texts: dict[str, list[str]]) -> None:
    def f1(collection: str, kind: str | None = None, shingle: int = 1) -> list[float]:
        chosen = [
            (index, page.truth)
            for index, page in enumerate(pages)
            if page.collection == collection
            and kind in (None, page.truth.get("type"), page.truth.get("language"))
        ]
        if not chosen:  # with --allow-differences
            return []
        if collection == "snippets":
            return [
                passage_f1((own[i], truth["with"], truth["without"]) for i, truth in chosen)
                for own in texts.values()
            ]
        return [
            mean(
                overlap_f1(own[i], truth["content"] or "", shingle, collection in HAN_APART)
                for i, truth in chosen
            )
            for own in texts.values()
        ]

    rows = {
        "`wcxb`": f1("wcxb"),
        **{f"`wcxb` {page_type}": f1("wcxb", page_type) for page_type in PAGE_TYPES},
        "`wcxb` article, four-word shingles": f1("wcxb", "article", 4),
        "`snippets`": f1("snippets"),
        "`mozilla`": f1("mozilla"),
        **{f"`magic` {page_type}": f1("magic", page_type) for page_type in ("article", "forum")},
        **{f"`daniel` {language}": f1("daniel", language) for language in LANGUAGES},
    }
    print_table(
        ["F1", *texts],
        [[name, *(f"{score:.3f}" for score in scores)] for name, scores in rows.items() if scores],
    )


def print_speed(pages: list[Page], times: dict[str, list[float]]) -> None:
    rows = []
    for label, collections in (("`wcxb`", {"wcxb"}), ("All pages", {page.collection for page in pages})):
        if not any(page.collection in collections for page in pages):
            continue
        means = [
            mean(spent for spent, page in zip(own, pages, strict=True) if page.collection in collections)
            for own in times.values()
        ]
        rows.append([label, *(f"{spent * 1000:.1f} ({spent / means[0]:.1f}x)" for spent in means)])
    print_table(["CPU ms a page", *(name.replace("Markdown", "vera, Markdown") for name in times)], rows)


def print_metadata(pages: list[Page]) -> None:
    ours = [read(page, {}, metadata_only=True) for page in pages]
    documents = [trafilatura.extract_metadata(page.html, default_url=page.url) for page in pages]
    theirs = [Article(title=found.title, author=found.author, published=found.date) for found in documents]
    rows = []
    for field in FIELDS:
        truths = [page.truth[field] for page in pages]
        (our_answered, our_blank), (their_answered, their_blank) = (
            split_by_answer(
                [(getattr(found, field), truth) for found, truth in zip(articles, truths, strict=True)]
            )
            for articles in (ours, theirs)
        )
        if our_answered:
            rows.append(metadata_row(field, "with one", our_answered, their_answered))
        if our_blank:
            rows.append(metadata_row(field, "without", our_blank, their_blank))
    print_table(["Right on `wcxb`: exactly (or containing)", "Pages", "vera", "trafilatura"], rows)


def metadata_row(field: str, group: str, ours: list[Pair], theirs: list[Pair]) -> list[str]:
    scores = (
        f"{accuracy(field, own):.3f} ({accuracy(field, own, lenient=True):.3f})" for own in (ours, theirs)
    )
    return [f"{field}, on pages {group}", f"{len(ours):,}", *scores]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    print()
    for row in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


if __name__ == "__main__":
    main()
