"""Reads the content and the document information of a PDF."""

from contextlib import closing
from datetime import date

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.pdf.troubles import damaged
from vera_cli.text import one_line, shorten
from vera_cli.wording import by_audience

_LONGEST_FIELD = 300


def read_pdf(
    data: bytes, metadata_only: bool = False, as_text: bool = False, timeout: float | None = None
) -> Article:
    """Raises VeraError if the PDF is encrypted, damaged or a scan. A long `timeout` lets more be laid out."""
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            article = Article()
            if not metadata_only:
                from vera_cli.extract.pdf.content import read_content

                article = read_content(document, data, as_text, max(timeout or 0, limits.LARGE_PAGE_SECONDS))
            return article._replace(
                title=_information(document, "Title"),
                author=_information(document, "Author"),
                published=_creation_day(document),
            )
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            hint = by_audience(
                "Save a copy without the password and give that to `vera extract`.",
                "Save a copy without the password and give that to extract().",
                "",
            )
            raise VeraError("unreadable", "The PDF is encrypted.", hint) from error
        raise damaged() from error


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
