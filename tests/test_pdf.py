"""Reading PDFs."""

import pytest
from pdfs import make_pdf

from vera_cli.extract.article import Article
from vera_cli.extract.pdf import read_pdf


@pytest.fixture
def read(vera):
    def run(data):
        return vera("extract", vera.write("paper.pdf", data), "--json").json

    return run


def test_text_and_information(read):
    pages = ["First line\nSecond café", "", "Last page"]
    page = read(
        make_pdf(pages, "潮汐\n\x07tables", Author="Ada Quay", CreationDate="D:20240503101500+02'00'")
    )
    assert page["content"] == "First line\nSecond café\n\nLast page"
    assert (page["title"], page["author"], page["published"]) == ("潮汐 tables", "Ada Quay", "2024-05-03")


def test_words_broken_at_the_end_of_a_line_are_mended(read):
    page = read(make_pdf(["The har-\nbour is Anglo-\nSaxon and well-\nknown, as well-known as any."]))
    assert page["content"] == "The harbour is Anglo-Saxon and well-known, as well-known as any."


def test_metadata_only_needs_no_text():
    assert read_pdf(make_pdf([""], "Scan"), metadata_only=True) == Article(title="Scan")


def test_scan(read):
    error = read(make_pdf(["", ""]))["error"]
    assert error["kind"] == "no_content"
    assert "OCR" in error["message"]


def test_damaged(read):
    error = read(b"%PDF-1.4\n" + bytes(range(256)))["error"]
    assert error["kind"] == "unreadable"
    assert "damaged" in error["message"]


def test_one_damaged_page_costs_only_itself(read):
    data = make_pdf(["Lost", "Kept"]).replace(b"/Kids [5 0 R", b"/Kids [0 0 R")
    assert read(data)["content"] == "Kept"


def test_encrypted(read):
    key = "ab" * 32
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >> /ID [<00> <00>] /Root"
    error = read(make_pdf(["Secret"]).replace(b"/Root", lock.encode()))["error"]
    assert error["kind"] == "unreadable"
    assert "encrypted" in error["message"]
