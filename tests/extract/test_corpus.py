"""The corpus's manifest, the benchmark's scores, and the floor under extraction quality."""

import json
import tarfile
from statistics import mean

import pytest

from benchmarks.metadata_scores import split_by_answer
from benchmarks.text_scores import overlap_f1, passage_f1
from tests.runner import SHARED
from training import manifest
from training.corpus import load_corpus
from vera_cli.errors import VeraError
from vera_cli.extract.html import read_html

# The shipped model has seen most of these pages, so the floors guard against regressions and measure nothing.
# Each is about 0.005 under the score: of every tenth page, and with --long of all.
FLOORS = {
    "wcxb": (0.908, 0.899),
    "snippets": (0.938, 0.942),
    "mozilla": (0.956, 0.961),
    "magic": (0.883, 0.881),
    "daniel": (0.792, 0.843),
}


@pytest.fixture(scope="module")
def corpus():
    if not (SHARED / "corpus").exists():
        pytest.skip("needs the corpus in ../shared/corpus; see training/README.md")
    return load_corpus(SHARED / "corpus")


def text_of(page):
    try:
        return read_html(page.html, page.url, {"text": True}).content
    except VeraError:
        return ""


def score(collection, pages):
    if collection == "snippets":
        return passage_f1((text_of(page), page.truth["with"], page.truth["without"]) for page in pages)
    return mean(
        overlap_f1(text_of(page), page.truth["content"], han_apart=collection in ("magic", "daniel"))
        for page in pages
    )


# One test, so that parallel runs unpack the corpus once.
def test_the_listed_corpus_scores_above_the_floors(corpus, long):
    listed = {key: digests for key, digests in manifest.read_manifest().items() if key[0] != "manuals"}
    assert manifest.differences(manifest.manifest_of(corpus), listed) == []
    too_low = {}
    for collection, (sample_floor, whole_floor) in FLOORS.items():
        pages = [page for page in corpus if page.collection == collection]
        f1 = score(collection, pages if long else pages[::10])
        if f1 < (whole_floor if long else sample_floor):
            too_low[collection] = f1
    assert too_low == {}


def write_labels(folder, labels, **style):
    (folder / "truth.jsonl").write_text("".join(json.dumps(own, **style) + "\n" for own in labels))


@pytest.fixture
def labels():
    return [{"id": name, "content": f"Café {name}"} for name in "abcd"]


@pytest.fixture
def collection(tmp_path, labels, monkeypatch):
    """A small collection, and a manifest that lists it."""
    folder = tmp_path / "wcxb"
    (folder / "pages").mkdir(parents=True)
    for own in labels:
        (folder / f"pages/{own['id']}.html").write_text(f"<p>Page {own['id']}")
    write_labels(folder, labels)
    manifest.write_manifest(manifest.manifest_of(load_corpus(tmp_path)), tmp_path / "list")
    listed = manifest.read_manifest(tmp_path / "list")
    monkeypatch.setattr(manifest, "read_manifest", lambda: listed)
    return folder


def test_the_check_names_each_difference(collection, labels, capsys):
    (collection / "pages/a.html").rename(collection / "pages/e.html")
    (collection / "pages/b.html").write_text("<p>Another page")
    labels[2]["content"] = "Another answer"
    write_labels(collection, [*labels, {"id": "e", "content": ""}])
    with pytest.raises(SystemExit, match="--allow-differences"):
        manifest.load_checked_corpus([collection.parent], False)
    assert capsys.readouterr().err.splitlines()[:-1] == [
        "wcxb/a: missing",
        "wcxb/b: the page differs",
        "wcxb/c: the labels differ",
        "wcxb/e: not in the manifest",
    ]
    assert [page.truth["id"] for page in manifest.load_checked_corpus([collection.parent], True)] == list(
        "bcde"
    )


def test_the_form_of_a_copy_is_no_difference(collection, labels, tmp_path_factory):
    original = manifest.load_checked_corpus([collection.parent], False)
    write_labels(collection, reversed(labels), sort_keys=True, separators=(" , ", " : "))
    packed = tmp_path_factory.mktemp("packed")
    with tarfile.open(packed / "wcxb.tar.xz", "w:xz") as archive:
        archive.add(collection, "wcxb")
    assert manifest.load_checked_corpus([packed], False) == original


def test_an_empty_folder_is_no_corpus(tmp_path):
    with pytest.raises(SystemExit, match="holds no collection"):
        manifest.load_checked_corpus([tmp_path], True)


def test_pages_without_an_answer_are_scored_apart():
    pairs = [("2024-01-02", "2024-01-02"), (None, "2024-01-03"), ("2024-01-04", None), (None, "")]
    assert split_by_answer(pairs) == (pairs[:2], pairs[2:])
