"""Makes the links between saved pages relative, so that the folder can be browsed."""

import posixpath
import re
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

from vera_cli.errors import VeraError
from vera_cli.net.urls import web_url
from vera_cli.pages.markdown_links import link_spans
from vera_cli.pages.mirror import page_file
from vera_cli.pages.mirror.folder import Folder
from vera_cli.pages.mirror.records import Records
from vera_cli.pages.mirror.subjects import FILE_KEY
from vera_cli.pages.spelling import ROUTE_MARKS, page_key

_RELATIVE = re.compile(r"[^/:?#][^:?#]*")
_REMEMBERED = 8192
_REMEMBERED_PATHS = 65_536  # each costs a query and a look at the disk


class Linker:
    """For one pass over the files, while no page is being saved. It can be repeated after any crash."""

    def __init__(self, folder: Folder, records: Records) -> None:
        self._folder, self._records = folder, records
        self._path_for = lru_cache(_REMEMBERED_PATHS)(self._path_of_file)

    def link(self, key: str, path: str) -> None:
        file = page_file.parse(self._folder.read(path))
        if not file or file.is_edited or file.owner != page_file.owner_mark(key):
            return
        targets: set[str] = set()
        new_addresses: dict[str, tuple[str, str]] = {}
        pieces: list[str] = []
        position, body = 0, file.body
        for start, end in link_spans(body):
            mark = body.find("#", start, end)
            has_place = mark >= 0 and body[mark + 1] not in ROUTE_MARKS
            if (address := body[start : (end := mark if has_place else end)]) not in new_addresses:
                new_addresses[address] = self._lead(address, key, path, targets)
            pieces += body[position:start], new_addresses[address][has_place]
            position = end
        if (linked := "".join(pieces) + body[position:]) != body:
            try:
                self._folder.write(path, file._replace(body=linked).encoded())
            except VeraError as error:
                if error.kind != "file":
                    raise
                return  # its links still lead to the web, and the next run tries again
        self._records.note_linked(key, targets)

    def _lead(self, address: str, own_key: str, own_path: str, targets: set[str]) -> tuple[str, str]:
        """What the address becomes, alone and before a fragment. The key of its page joins `targets`."""
        key = _key_of_link(address)
        if not key and _RELATIVE.fullmatch(address):
            path = _beside(own_path, address)
            if url := self._records.page_at(path):  # an earlier pass made it
                key = _key_of_link(url)
                if self._folder.has(path):  # a redirect may pass, and the link could not be led back
                    targets.update([key] if key else ())
                    return address, address
                address = url
            elif own_key.startswith(FILE_KEY):
                key = FILE_KEY + _beside(own_key.removeprefix(FILE_KEY), quote(unquote(address)))
        if not key and address:  # a page that was written in Markdown has its links as its author left them
            key = _key_of_link(address, self._records.page_at(own_path) or "")
        if key:
            targets.add(key)
            if path := self._path_for(key) or "":
                relative = _relative(path, own_path.rpartition("/")[0])
                return relative, "" if path == own_path else relative
        return address, address

    def _path_of_file(self, key: str) -> str | None:
        found = self._records.file_for(key)
        return found[1] if found and self._folder.has(found[1]) else None


@lru_cache(_REMEMBERED)
def _key_of_link(address: str, base: str = "") -> str | None:
    try:
        url = web_url(urljoin(base, address.replace("\\&", "&")))
    except ValueError:
        return None
    return url and page_key(url)


def _beside(path: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), reference))


@lru_cache(_REMEMBERED)
def _relative(path: str, folder: str) -> str:
    beside, _, name = path.rpartition("/")
    return name if beside == folder else posixpath.relpath(f"/{path}", f"/{folder}")
