"""What a file in an output folder is of, and its path: readable, and valid on every system."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from vera_cli.net.urls import host_of
from vera_cli.pages.canonical_url import given_url, page_key, split_url
from vera_cli.pages.page import Page
from vera_cli.pages.record import digest
from vera_cli.text import one_line

_NAME_BYTES = 80
_FOLDERS_BYTES = 110  # with a name and a short output folder, within the 260 characters of Windows
_PAGE_SUFFIX = re.compile(r"(?<=.)\.(?:[sx]?html?|php|aspx?|jsp|md|markdown)$", re.IGNORECASE)
_DEVICE = re.compile(r"^(con|prn|aux|nul|(?:com|lpt)[\d¹²³])(?=\.|$)", re.IGNORECASE)
_UNUSUAL = re.compile(r"[^A-Za-z0-9_.,=+@-]")
FILE_KEY = "file:"  # starts the key of a page that was read from a file


def parts_of_url(url: str, key: str) -> list[str]:
    """The host, the folders and the name. The query and the route are those of `key`, which are in order."""
    origin, path, _, _ = split_url(url)
    port = re.search(r":(?!80$|443$)(\d+)$", origin)
    query, _, route = key.partition("?")[2].partition("#")
    route, _, route_query = route.lstrip("!").partition("?")
    segments = path.split("/")[1:] or [""]
    if route:
        segments = [*segments[:-1], _PAGE_SUFFIX.sub("", segments[-1]), *route.split("/")]
    *folders, name = map(unquote, segments)
    name = "_".join(
        filter(None, (_PAGE_SUFFIX.sub("", name) or "index", unquote(query), unquote(route_query)))
    )
    return [host_of(url) + (f"_{port[1]}" if port else ""), *filter(None, folders), name]


def parts_of_path(path: str) -> list[str]:
    *folders, name = re.split(r"[/\\]", path)
    return [*(one for one in folders if one not in ("", ".", "..")), _PAGE_SUFFIX.sub("", name) or "index"]


def candidates(parts: Sequence[str], key: str) -> Iterator[str]:
    """The plain path, and then those for when it is taken. Each depends on nothing but the page."""
    folders = [_folder(part) for part in parts[:-1]]
    while len("/".join(folders).encode()) > _FOLDERS_BYTES:
        folders.pop()
    stem = "/".join([*folders, _safe("_".join(parts[len(folders) :]))])
    yield f"{stem}.md"
    mark = digest(key.encode())
    for length in (6, 10, 16):
        yield f"{stem}-{mark[:length]}.md"


def folded(path: str) -> str:
    """Equal for paths that some file system takes for the same."""
    return unicodedata.normalize("NFKD", path.upper().casefold())


def _folder(part: str) -> str:
    """It never has the name of a page's file, or of the index."""
    name = _safe(part)
    return f"{name}_" if folded(name).endswith((".md", ".jsonl")) else name


def _safe(part: str) -> str:
    name = _UNUSUAL.sub(_letter_or_underscore, unicodedata.normalize("NFC", part))
    name = _DEVICE.sub(r"\1_", re.sub(r"^[.-]|\.$", "_", name)) or "_"
    if len(name.encode()) <= _NAME_BYTES:
        return name
    mark = digest(part.encode(errors="replace"))[:6]
    return f"{name.encode()[: _NAME_BYTES - 7].decode(errors='ignore')}-{mark}"


def _letter_or_underscore(found: re.Match[str]) -> str:
    return found[0] if unicodedata.category(found[0])[0] in "LMN" else "_"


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
