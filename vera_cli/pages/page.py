"""A page as vera reports it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.extract.article import Entry
from vera_cli.wording import Audience

if TYPE_CHECKING:
    from vera_cli.passages.types import Passage

ONLY_IF_SET = ("outline", "entries", "notices", "path", "status", "changes", "row")
_NEVER_PRINTED = ("headings", "margins", "entry_spans", "is_partial", "fragment_end", "imported")
Source = str | bytes | os.PathLike[str]  # a saved document: its path, its bytes or its HTML
Status = Literal["new", "changed", "unchanged", "failed", "gone"]


class Section(NamedTuple):
    """A heading, and the stretch of the content that it heads."""

    level: int
    heading: str
    offset: int
    length: int


class Page(NamedTuple):
    """What a page says about itself and a part of its content, or with `error`, why it could not be read."""

    url: str  # as given, with any password masked
    final_url: str | None = None
    title: str | None = None
    favicon: str | None = None
    description: str | None = None
    image: str | None = None
    site: str | None = None
    author: str | None = None
    published: str | None = None  # YYYY-MM-DD
    language: str | None = None
    content: str | None = None
    truncated: bool = False
    total_chars: int | None = None
    next_offset: int | None = None  # the `offset` that reads on from the cut
    next_page: str | None = None  # where the content goes on: the next page, or a frame
    passages: tuple[Passage, ...] | None = None  # what `content` is made of, if it was chosen by a query
    outline: tuple[Section, ...] | None = None
    notices: tuple[str, ...] = ()
    error: VeraError | None = None
    headings: Sequence[Sequence[Any]] | None = None  # as in Article; for choosing passages, and never printed
    margins: tuple[str, str] = ("", "")  # what a cut leaves `content` short of, at its start and its end
    fragment_end: int | None = None  # as in Article; tells a section's end from a cut, and is never printed
    entries: tuple[Entry, ...] | None = None  # of a feed: those that `content` shows
    entry_spans: Sequence[Sequence[int]] = ()  # as in Article; for choosing entries, and never printed
    is_partial: bool = False  # as in Article; a notice says why, so it is never printed
    path: str | None = None  # of its file, from the output folder
    status: Status | None = None  # beside what that folder, or an alert, had
    changes: str | None = None  # of a watched page, as a diff
    row: dict[str, Any] | None = None  # the table's row that its URL came from
    imported: dict[str, Any] | None = (
        None  # its fields in an output that had no journal, which are all there is
    )

    @property
    def whole_content(self) -> str | None:
        """`content` to show by itself: a code fence that a cut runs through is opened and closed."""
        return self.content and self.content.join(self.margins)

    def to_dict(self, audience: Audience = "command") -> dict[str, Any]:
        """What `--json` prints."""
        if self.imported:
            return self.imported | ({} if self.row is None else {"row": self.row})
        data = self._asdict() | {
            "passages": None if self.passages is None else [passage._asdict() for passage in self.passages],
            "outline": None if self.outline is None else [section._asdict() for section in self.outline],
            "entries": None if self.entries is None else [entry._asdict() for entry in self.entries],
            "notices": list(self.notices) or None,
            "error": self.error and self.error.to_dict(audience),
        }
        for name in _NEVER_PRINTED:
            del data[name]
        return {name: value for name, value in data.items() if value is not None or name not in ONLY_IF_SET}
