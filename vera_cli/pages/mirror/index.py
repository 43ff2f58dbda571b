"""`index.jsonl`: a line for each page of an output folder, and for each failure."""

import json

from vera_cli.pages.mirror.folder import Folder, in_the_way
from vera_cli.pages.mirror.records import Records, Saved
from vera_cli.pages.page import Page
from vera_cli.text import printable

_PATH = "index.jsonl"
_FIELDS = ("url", "final_url", "path", "title", "published", "fetched", "error")


def index_line(url: str, page: Page, saved: Saved | None) -> str:
    """A failure keeps the details of the file that an earlier run saved."""
    told = saved.memo.details if page.error and saved and saved.memo else page._asdict()
    values = (
        *(url, page.final_url, saved and saved.path, told.get("title"), told.get("published")),
        *(saved and saved.fetched, page.error and page.error.to_dict()),
    )
    fields = dict(zip(_FIELDS, values, strict=True))
    return printable(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))


def refuse_foreign_index(folder: Folder) -> None:
    if not folder.is_taken(_PATH) or folder.is_empty_file(_PATH):
        return
    lines = folder.read(_PATH).splitlines()
    if not lines or not all(_is_own(line) for line in lines if line.strip()):
        raise in_the_way(folder.shown(_PATH), "not as vera wrote it")


def write_index(folder: Folder, records: Records) -> None:
    """Leaves the file alone if it is right."""
    data = bytearray()
    for line in records.lines():
        data += f"{line}\n".encode()
    if data != folder.read(_PATH).replace(b"\r\n", b"\n"):
        folder.write(_PATH, data)


def _is_own(line: bytes) -> bool:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(fields, dict) and fields.keys() == set(_FIELDS)
