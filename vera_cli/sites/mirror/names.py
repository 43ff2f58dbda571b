"""The path of a page's file: readable, and valid on every system."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from vera_cli.net.urls import host_of
from vera_cli.pages.canonical_url import split_url
from vera_cli.pages.record import digest

_NAME_BYTES = 80
_FOLDERS_BYTES = 110  # with a name and a short output folder, within the 260 characters of Windows
_PAGE_SUFFIX = re.compile(r"(?<=.)\.(?:[sx]?html?|php|aspx?|jsp|md|markdown)$", re.IGNORECASE)
_DEVICE = re.compile(r"^(con|prn|aux|nul|(?:com|lpt)[\d¹²³])(?=\.|$)", re.IGNORECASE)
_UNUSUAL = re.compile(r"[^A-Za-z0-9_.,=+@-]")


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
