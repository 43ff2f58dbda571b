"""What a document says about itself. Every format uses Dublin Core for it, each in its own way."""

from vera_cli import limits
from vera_cli.dates import parse_date
from vera_cli.extract.article import Article
from vera_cli.extract.office.package import Xml
from vera_cli.text import one_line, shorten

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
