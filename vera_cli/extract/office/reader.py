"""Reads an office file or a book into an Article."""

from collections.abc import Callable

import anydoc
from turbohtml import Element

from vera_cli import limits
from vera_cli.dates import parse_date
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.kinds import OLE
from vera_cli.extract.markdown.landmarks import plain_headings
from vera_cli.extract.markdown.writer import Style, render
from vera_cli.extract.normalize.inventory import Inventory
from vera_cli.extract.normalize.raised import write_raised_text
from vera_cli.extract.normalize.style_rules import StyleSheet
from vera_cli.extract.office import epub
from vera_cli.extract.office.extras import Extras
from vera_cli.extract.office.markup import as_html
from vera_cli.extract.office.old_sheets import prepare_old_workbook
from vera_cli.extract.office.opendocument import prepare_opendocument
from vera_cli.extract.office.package import Package, Xml, damaged, encrypted
from vera_cli.extract.office.sheets import prepare_sheets
from vera_cli.extract.office.slides import prepare_slides
from vera_cli.extract.office.word import prepare_word
from vera_cli.extract.parsing import parse_html
from vera_cli.text import one_line, shorten

_MANIFEST = "META-INF/manifest.xml"
# By the parts that mark a format: what prepares it for anydoc.
_PREPARATIONS: dict[str, Callable[[Package], Extras]] = {
    r"word/document\d*\.xml": prepare_word,
    r"ppt/presentation\.xml": prepare_slides,
    r"xl/workbook\.(?:xml|bin)": prepare_sheets,
    r"content\.xml|encrypted-package": prepare_opendocument,
}
# What programs put there when the writer has put nothing.
_DEFAULTS = (
    "word document",
    "powerpoint presentation",
    "untitled",
    "unknown",
    "python-docx",
    "openpyxl",
    "und",
)


def read_office(body: bytes, style: Style, metadata_only: bool) -> Article:
    """Raises VeraError if the file is encrypted, damaged, too large or of a kind that vera does not read."""
    if body.startswith(OLE):
        workbook = _old_workbook(body)
        return Article() if metadata_only else _converted(Article(), *workbook, style)
    package = Package(body)
    if epub.CONTAINER in package.names:
        article = read_properties(package.xml(epub.contents_name(package)))
        if metadata_only:
            return article
        chapters, notices = epub.read_chapters(package)
        return _written(article._replace(notices=notices, is_partial=bool(notices)), chapters, style)
    prepare = next((work for mark, work in _PREPARATIONS.items() if package.matching(mark)), None)
    if prepare is None:
        raise _unsupported()
    if _MANIFEST in package.names and b"encryption-data" in package[_MANIFEST]:
        raise encrypted()
    article = read_properties(package.xml("meta.xml" if "meta.xml" in package.names else "docProps/core.xml"))
    if metadata_only:
        return article
    extras = prepare(package)
    return _converted(article, package.repacked(), extras, style)


def _old_workbook(body: bytes) -> tuple[bytes, Extras]:
    """Of the binary formats only Excel's is read. anydoc runs the others' deleted text in with the rest."""
    if "EncryptedPackage".encode("utf-16-le") in body:
        raise encrypted()
    match anydoc.format_from_bytes(body):
        case "xlsx":
            return prepare_old_workbook(body)
        case "doc" | "ppt" as old:
            hint = f"Save it as .{old}x, as `soffice --convert-to {old}x FILE` does."
            raise VeraError("unsupported_content", f"vera does not read the old .{old} format", hint)
    raise _unsupported()


def _converted(article: Article, body: bytes, extras: Extras, style: Style) -> Article:
    try:
        kind = anydoc.format_from_bytes(body)
        html = as_html(anydoc.to_document(body, kind), kind in ("pptx", "odp"), extras)
    except anydoc.EncryptedError:
        raise encrypted() from None
    except anydoc.ResourceLimitError as error:
        raise VeraError("too_complex", f"the document is too complex to read: {str(error)[:200]}") from None
    except anydoc.UnsupportedError:
        raise _unsupported() from None
    except anydoc.ConvertError:
        raise damaged() from None
    root = parse_html(html).select_one("body") or Element("body")
    if "<su" in html:
        page = Inventory(root)
        write_raised_text(page, StyleSheet("", page))
    return _written(article._replace(notices=list(dict.fromkeys(extras.notices))), root, style)


def _written(article: Article, root: Element, style: Style) -> Article:
    if not (content := render(root, style)):
        why = "".join(f"; {notice}" for notice in article.notices)
        raise VeraError(
            "unreadable" if article.is_partial else "no_content", f"the document has no readable text{why}"
        )
    return article._replace(
        content=content, headings=plain_headings(root, content) if style.as_text else None
    )


def _unsupported() -> VeraError:
    message = "this is an archive or binary file, and no Word, PowerPoint, Excel, OpenDocument or EPUB file"
    return VeraError("unsupported_content", message)


def read_properties(root: Xml) -> Article:
    def values(*tags: str) -> list[str]:
        """Of the first of the tags that has any."""
        for tag in tags:
            texts = (one_line(element.text or "") for element in root.iter(f"{{*}}{tag}"))
            if found := [text for text in texts if text and text.lower() not in _DEFAULTS]:
                return found
        return []

    def first(*tags: str) -> str:
        return next(iter(values(*tags)), "")

    description = first("description")
    return Article(
        title=shorten(first("title"), limits.TITLE_CHARS) or None,
        # To OpenDocument, the creator and the date are those of the last change.
        author=shorten(", ".join(values("initial-creator", "creator")), limits.TITLE_CHARS) or None,
        published=parse_date(first("created", "creation-date", "date")),
        description=None
        if description.startswith("generated ")
        else shorten(description, limits.SNIPPET_CHARS) or None,
        language=first("language")[:35] or None,
    )
