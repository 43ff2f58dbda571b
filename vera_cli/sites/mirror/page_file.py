"""The text of a page's file. Its front matter proves whose it is, and whether anybody has edited it."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from vera_cli.pages.canonical_url import without_sessions
from vera_cli.pages.page import Page
from vera_cli.pages.record import digest
from vera_cli.passages.headline import headline

_DETAILS = ("published", "author", "site", "language", "description", "next_page", "truncated", "notices")
# What JSON leaves as it is, and YAML refuses or takes for a line's end.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_LAYOUT = re.compile(r'(---\n(?:\w+: [^\n]*\n)*?)fetched: "([^"\n]*)"\nvera: "(\w+)-(\w+)-(\w+)"\n---\n\n')


class PageFile(NamedTuple):
    details: str  # the front matter that comes from the page
    fetched: str
    owner: str  # a digest of the page's key
    version: str  # a digest of what the page gave, before any link was made relative
    body: str
    is_edited: bool = False

    def encoded(self) -> bytes:
        stamp = f"{self.owner}-{self.version}-{self._seal()}"
        front_matter = f'{self.details}fetched: "{self.fetched}"\nvera: "{stamp}"\n---\n\n'
        return (front_matter + self.body).encode(errors="replace")

    def detail(self, name: str) -> str | None:
        """A field of the front matter, as it is written."""
        found = re.search(rf"^{name}: (.*)", self.details, re.MULTILINE)
        return found and found[1]

    def _seal(self) -> str:
        return digest(f"{self.details}{self.fetched}{self.body}".encode(errors="replace"))


def owner_mark(key: str) -> str:
    return digest(key.encode())


def compose(
    page: Page, key: str, origin: dict[str, str], as_text: bool, choice: Mapping[str, object] | None = None
) -> PageFile:
    """`origin` is the first field: the page's URL, or the path of its source.

    `choice` has the options that took only a part of it.
    """
    fields = {**origin, "title": page.title} | {
        name: got for name in _DETAILS if (got := getattr(page, name))
    }
    if choice and "offset" in choice:
        fields["truncated"] = True
    fields |= {name: got for name, got in (choice or {}).items() if name != "find" or page.truncated}
    details = "---\n" + "".join(f"{name}: {_yaml(value)}\n" for name, value in fields.items())
    content = page.whole_content or ""
    body = ("" if as_text else headline(page.title, content)) + content + "\n" * (not content.endswith("\n"))
    body = body.replace("\r", "")  # `parse` takes it for an editor's
    version = digest(without_sessions(details + body).encode(errors="replace"))
    return PageFile(details, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", owner_mark(key), version, body)


def parse(data: bytes) -> PageFile | None:
    """None for a file that vera did not write. The line ends that git or an editor gave it are no edit."""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if not (found := _LAYOUT.match(text)):
        return None
    file = PageFile(found[1], found[2], found[3], found[4], text[found.end() :])
    return file._replace(is_edited=file._seal() != found[5])


def _yaml(value: object) -> str:
    """JSON is YAML, and its quotes keep a title such as `no` or `a: b` a string."""
    return _NOT_YAML.sub(lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(value, ensure_ascii=False))
