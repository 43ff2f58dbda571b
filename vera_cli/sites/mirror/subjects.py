"""What a file in an output folder is of: a URL, a file that was read, or a document in hand."""

import os
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from vera_cli.pages.canonical_url import given_url, page_key
from vera_cli.pages.page import Page
from vera_cli.pages.record import digest
from vera_cli.sites.mirror.names import parts_of_path, parts_of_url
from vera_cli.text import one_line

FILE_KEY = "file:"  # starts the key of a page that was read from a file


class Subject(NamedTuple):
    key: str
    field: str  # of the front matter, which holds `name`
    name: str  # a URL without its login, or the path of a source
    parts: Sequence[str]  # that its path is made of


def web_subject(url: str, routes: bool) -> Subject:
    key, url = page_key(url, routes), given_url(url, routes)
    return Subject(key, "url", url, parts_of_url(url, key))


def file_subject(path: str, root: str) -> Subject:
    """Its key is the way to it from the output folder, so that the two can move together."""
    full, here = os.path.abspath(path), os.path.join(os.getcwd(), "")
    same_drive = os.path.splitdrive(full)[0] == os.path.splitdrive(os.path.abspath(root))[0]
    way = (os.path.relpath(full, root) if same_drive else full).replace(os.sep, "/")
    name = one_line(full.removeprefix(here))
    return Subject(FILE_KEY + quote(os.fsencode(way)), "source", name, parts_of_path(name))


def nameless_subject(page: Page) -> Subject:
    """A document in hand goes by its content, so that the next one does not replace it."""
    content = digest(f"{page.title}\n{page.content}".encode(errors="replace"))
    return Subject(f"content:{content}", "source", "-", [page.title or "page"])
