"""A document's text as vera 0.2.0 could see it, for the first run of a watch that it made.

That version stored only its own reading, so nothing else can tell an edit from a reader that has improved.
"""

from typing import NamedTuple

from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.boilerplate import remove_boilerplate
from vera_cli.extract.content.visibility import body_to_search
from vera_cli.extract.decoding import decode
from vera_cli.extract.parsing import parse_html

_MARKS_OF_NOTES = 'sup a[href^="#"], a[href^="#"] sup'
_MAYBE_HIDDEN = (
    "[hidden], [style*='display:none'], [style*='display: none'], [role=tooltip], [popover], label, select, "
    "[aria-expanded=false] + *"
)


class Views(NamedTuple):
    """The texts to look for an old reading in. Each is empty where the content will do."""

    everything: str = ""  # whatever any reader may have taken, seen or not
    searched: str = ""  # what it chose the content from
    doubtful: str = ""  # the part of that which it may have taken for hidden


def views_of(kind: str, body: bytes, content_type: str | None) -> Views:
    if kind == "html":
        document = parse_html(decode(content_type, body))
        remove_boilerplate(searched := body_to_search(document, _MARKS_OF_NOTES))
        document.remove("script, style, template")
        doubtful = document.select(f"body :is({_MAYBE_HIDDEN}):not(body :is({_MAYBE_HIDDEN}) *)")
        return Views(
            " ".join(document.stripped_strings),
            " ".join(block.text for block in read_layout(searched).blocks),
            " ".join(words for element in doubtful for words in element.stripped_strings),
        )
    if kind == "pdf":
        import pypdfium2

        pages = (page.get_textpage() for page in pypdfium2.PdfDocument(body))
        return Views(" ".join(page.get_text_range() for page in pages))
    if kind == "office":
        import anydoc

        try:
            return Views(anydoc.to_markdown_bytes(body))
        except anydoc.ConvertError:
            return Views()
    return Views()
