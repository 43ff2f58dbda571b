"""Reads the text and the document information of a PDF."""

import re
from contextlib import closing
from datetime import date

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.text import one_line, printable, shorten
from vera_cli.wording import by_audience

# pdfium joins a word that was hyphenated at the end of a line, and leaves a marker where the hyphen was.
_BREAK_MARKER = re.compile("[\x02\ufffe]\n?")
_LAST_WORD = re.compile(r"\w*$")
_FIRST_WORD = re.compile(r"^\w*")
_SPELLED_OUT = {"\xad": "", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_LONGEST_FIELD = 300


def read_pdf(data: bytes, metadata_only: bool = False) -> Article:
    """The PDF's title, author, date and text. Raises VeraError if it is encrypted, damaged or a scan."""
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            return Article(
                title=_information(document, "Title"),
                author=_information(document, "Author"),
                published=_creation_day(document),
                content=None if metadata_only else _content(document),
            )
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            hint = by_audience(
                "Save a copy without the password and give that to `vera extract`.",
                "Save a copy without the password and give that to extract().",
                "",
            )
            raise VeraError("unreadable", "The PDF is encrypted.", hint) from error
        hint = "Download it again, or repair it with a PDF tool."
        raise VeraError("unreadable", "The PDF is damaged or incomplete.", hint) from error


def _information(document: pypdfium2.PdfDocument, key: str) -> str | None:
    try:
        return shorten(one_line(document.get_metadata_value(key)), _LONGEST_FIELD) or None
    except UnicodeDecodeError:  # half a surrogate pair
        return None


def _creation_day(document: pypdfium2.PdfDocument) -> str | None:
    stamp = (_information(document, "CreationDate") or "").removeprefix("D:")
    try:
        return date.fromisoformat(stamp[:10] if stamp[4:5] == "-" else stamp[:8]).isoformat()
    except ValueError:
        return None


def _content(document: pypdfium2.PdfDocument) -> str:
    pages: list[str] = []
    damage = None
    for index in range(len(document)):
        try:
            pages.append(_page_text(document, index))
        except pypdfium2.PdfiumError as error:  # the other pages are still worth having
            damage = error
    content = "\n\n".join(filter(None, pages))
    if not content:
        if damage:
            raise damage
        raise VeraError(
            "no_content",
            "The PDF has no readable text; it may be a scan",
            "Run it through an OCR tool first.",
        )
    return content


def _page_text(document: pypdfium2.PdfDocument, index: int) -> str:
    with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
        lines = text_page.get_text_range().splitlines()
    text = "\n".join(line.rstrip() for line in lines)
    for character, letters in _SPELLED_OUT.items():
        text = text.replace(character, letters)
    return printable(_mend_words(text)).strip()


def _mend_words(text: str) -> str:
    """Rejoins words that were hyphenated at the end of a line.

    The hyphen stays in "Anglo-Saxon", and in a compound that the page also has in the middle of a line.
    """

    def joint(marker: re.Match[str]) -> str:
        head = _LAST_WORD.findall(text[max(marker.start() - 12, 0) : marker.start()])[0]
        tail = _FIRST_WORD.findall(text[marker.end() : marker.end() + 12])[0]
        starts_word = tail[:1].isdigit() or (tail[:1].isupper() and not head.isupper())
        nearby = text[max(marker.start() - 5000, 0) : marker.end() + 5000]
        return "-" if starts_word or f"{head}-{tail}" in nearby else ""

    return _BREAK_MARKER.sub(joint, text)
