"""Makes the links between saved pages relative, so that the folder can be browsed."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

from vera_cli.errors import VeraError
from vera_cli.markdown_syntax import link_spans
from vera_cli.net.urls import web_url
from vera_cli.pages.canonical_url import ROUTE_MARKS, link_key
from vera_cli.sites.mirror import page_file
from vera_cli.sites.mirror.folder import MirrorFolder
from vera_cli.sites.mirror.names import FILE_KEY
from vera_cli.sites.mirror.records import Records

_RELATIVE = re.compile(r"[^/:?#][^:?#]*")
_REMEMBERED = 8192
_REMEMBERED_PATHS = 65_536  # each costs a query and a look at the disk
_PREPARED_CHARS = 8_000_000


class Linker:
    """For one pass over the files, once all pages are saved. It can be repeated after any crash."""

    def __init__(self, folder: MirrorFolder, records: Records) -> None:
        self._folder, self._records = folder, records
        self._path_for = lru_cache(_REMEMBERED_PATHS)(self._path_of_file)
        self._prepared: dict[str, list[str]] = {}  # by the version of the file
        self._prepared_chars = 0

    def prepare(self, file: page_file.PageFile) -> None:
        """Finds a new file's links while other pages are being read, since the pass has only one core."""
        self._prepared_chars += len(file.body)
        if self._prepared_chars <= _PREPARED_CHARS:
            self._prepared[file.version] = _split_at_urls(file.body)

    def link(self, key: str, path: str) -> None:
        file = page_file.parse(self._folder.read(path))
        if not file or file.is_edited or file.owner != page_file.owner_mark(key):
            return
        targets: set[str] = set()
        pieces = self._prepared.pop(file.version, None) or _split_at_urls(file.body)
        urls = pieces[1::2]
        new_urls = {one: self._rewritten(one, key, path, targets) for one in set(urls)}
        pieces[1::2] = map(new_urls.__getitem__, urls)
        if (linked := "".join(pieces)) != file.body:
            try:
                self._folder.write(path, file._replace(body=linked).encoded())
            except VeraError as error:
                if error.kind != "file":
                    raise
                return  # its links still lead to the web, and the next run tries again
        self._records.note_linked(key, targets)

    def _rewritten(self, written: str, own_key: str, own_path: str, targets: set[str]) -> str:
        """The key of the URL's page joins `targets`."""
        href, mark = (written[:-1], "#") if written.endswith("#") else (written, "")
        key = _key_of_link(href)
        if not key and _RELATIVE.fullmatch(href):
            path = _beside(own_path, href)
            if url := self._records.page_at(path):  # an earlier pass made it
                key = _key_of_link(url)
                if self._folder.has(path):  # a redirect may pass, and the link could not be led back
                    targets.update([key] if key else ())
                    return written
                href = url
            elif own_key.startswith(FILE_KEY):
                key = FILE_KEY + _beside(own_key.removeprefix(FILE_KEY), quote(unquote(href)))
        if not key and href:  # a page that was written in Markdown has its links as its author left them
            key = _key_of_link(href, self._records.page_at(own_path) or "")
        if key:
            targets.add(key)
            if path := self._path_for(key) or "":
                href = "" if mark and path == own_path else _relative(path, own_path.rpartition("/")[0])
        return href + mark

    def _path_of_file(self, key: str) -> str | None:
        found = self._records.file_for(key)
        return found[1] if found and self._folder.has(found[1]) else None


def _split_at_urls(body: str) -> list[str]:
    """Text and URLs in turn. A URL that names a place on its page ends with the `#`."""
    pieces: list[str] = []
    position = 0
    for start, end in link_spans(body):
        if (mark := body.find("#", start, end) + 1) and body[mark] not in ROUTE_MARKS:
            end = mark
        pieces += body[position:start], body[start:end]
        position = end
    return [*pieces, body[position:]]


@lru_cache(_REMEMBERED)
def _key_of_link(href: str, base: str = "") -> str | None:
    try:
        url = web_url(urljoin(base, href.replace("\\&", "&")))
    except ValueError:
        return None
    return url and link_key(url)


def _beside(path: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), reference))


@lru_cache(_REMEMBERED)
def _relative(path: str, folder: str) -> str:
    beside, _, name = path.rpartition("/")
    return name if beside == folder else posixpath.relpath(f"/{path}", f"/{folder}")
