"""What a document says beside the text that anydoc reads: comments, page headers, what lies on a sheet."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from vera_cli.extract.office.marks import LOWERED, RAISED
from vera_cli.text import one_line, shorten

Place = tuple[int, int]  # a cell's row and column, from 0

QUOTED_CHARS = 80
EMBEDDED = "something that is embedded in another program's format is left out"
_WITHOUT_PAIRS = str.maketrans(RAISED[0] + LOWERED[0], "^_", RAISED[1] + LOWERED[1])
_PAGE_NUMBER = re.compile(r"(?:page|of|[\W_]|\d{1,4}(?!\d))*+", re.IGNORECASE)


@dataclass
class Overlay:
    """What lies on the cells of a sheet."""

    links: dict[Place, str] = field(default_factory=dict)
    comments: dict[Place, list[str]] = field(default_factory=lambda: defaultdict(list))
    struck: set[Place] = field(default_factory=set)
    boxes: list[str] = field(default_factory=list)


@dataclass
class Extras:
    """Gathers what a document says beside the text that anydoc reads. Its texts may hold marks."""

    notices: list[str] = field(default_factory=list)
    overlays: dict[str, Overlay] = field(default_factory=dict)  # by the name of the sheet
    closing: list[str] = field(default_factory=list)  # paragraphs for the end, where each is said once

    def add_margin(self, kind: str, text: str, page_fields: int = 0) -> None:
        """`kind` is header or footer. `page_fields` of the numbers in `text` count pages."""
        if not is_page_number(text, page_fields):
            self.closing.append(f"[Page {kind}: {one_line(text)}]")

    def add_hidden_sheets(self, names: list[str]) -> None:
        if names:
            self.notices.append(f"hidden sheets are left out: {', '.join(map(repr, names))[:300]}")


def is_page_number(text: str, page_fields: int = 0) -> bool:
    """A number that is typed, such as a year, is the same on every page."""
    return bool(_PAGE_NUMBER.fullmatch(text)) and len(re.findall(r"\d+", text)) <= page_fields


def comment(author: str, text: str, about: str = "") -> str:
    """Set apart, so that nobody takes it for the document's own words."""
    about = about.translate(_WITHOUT_PAIRS)  # to shorten it could part one
    author, about = shorten(one_line(author), QUOTED_CHARS), shorten(one_line(about), QUOTED_CHARS)
    text = one_line(text).removeprefix(f"{author}:").strip()  # Excel begins a note with the name
    label = "Comment" + f" by {author}" * bool(author) + f" on “{about}”" * bool(about)
    return f"[{label}: {text}]" if text else ""


def named_chart(title: str, sources: list[str]) -> str:
    """For a chart on a sheet, whose figures are those of the cells that it names."""
    cells = ", ".join(dict.fromkeys(filter(None, sources))).replace("$", "")
    return "[Chart" + f" “{title}”" * bool(title) + f" of {cells}" * bool(cells) + "]"
