"""`index.jsonl`: a line for each page of an output folder, and for each failure."""

import json
import os
import re

from vera_cli.net.urls import web_url
from vera_cli.pages.canonical_url import page_key, tidy_url
from vera_cli.pages.page import Page
from vera_cli.sites.mirror import page_file
from vera_cli.sites.mirror.folder import MirrorFolder, in_the_way
from vera_cli.sites.mirror.names import file_subject
from vera_cli.sites.mirror.records import Records, Saved
from vera_cli.text import printable

_PATH = "index.jsonl"
_FIELDS = ("url", "final_url", "path", "title", "published", "fetched", "error", "status")


def index_line(url: str, page: Page, saved: Saved | None) -> str:
    """A failure keeps the details of the file that an earlier run saved."""
    told = saved.record.details if page.error and saved and saved.record else page._asdict()
    final_url = page.final_url and (saved.url if saved and not page.error else tidy_url(page.final_url, True))
    values = (
        *(url, final_url, saved and saved.path, told.get("title"), told.get("published")),
        *(
            saved and saved.fetched,
            page.error and page.error.to_dict(),
            "gone" if page.status == "gone" else None,
        ),
    )
    fields = dict(zip(_FIELDS, values, strict=True))
    return printable(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))


def refuse_foreign_index(folder: MirrorFolder) -> None:
    if not folder.is_taken(_PATH) or folder.is_empty_file(_PATH):
        return
    lines = folder.read(_PATH).splitlines()
    if not lines or not all(_is_own(line) for line in lines if line.strip()):
        raise in_the_way(folder.shown(_PATH), "not as vera wrote it")


def restore_records(folder: MirrorFolder, records: Records) -> None:
    """For a folder that was copied without them. A line is believed only if its file agrees."""
    for line in filter(bytes.strip, folder.read(_PATH).splitlines()):
        fields = json.loads(line)
        name, path = str(fields["url"]), str(fields["path"] or "")
        url = web_url(name)
        key = page_key(url) if url else file_subject(name or "-", folder.name).key
        is_inside = not os.path.isabs(path) and ".." not in re.split(r"[/\\]", path) and "\0" not in path
        file_key = None
        if file := is_inside and page_file.parse(folder.read(path)):
            final = web_url(fields["final_url"]) or url
            keys = (key, page_key(final), final) if final else (key,)
            if file_key := next((one for one in keys if page_file.owner_mark(one) == file.owner), None):
                records.note_file(file_key, Saved(path, final or name, file.fetched, None), True, True)
        if file_key or (url and not path):
            records.note_url(key, file_key, printable(line.decode("utf-8-sig", "replace")))
    records.commit()


def write_index(folder: MirrorFolder, records: Records) -> None:
    """Leaves the file alone if it is right."""
    data = bytearray()
    for line in records.lines():
        data += f"{line}\n".encode()
    if data != folder.read(_PATH).replace(b"\r\n", b"\n"):
        folder.write(_PATH, data)


def _is_own(line: bytes) -> bool:
    try:
        fields = json.loads(line)
    except ValueError, RecursionError:
        return False
    return isinstance(fields, dict) and fields.keys() | {"status"} == set(_FIELDS)  # 0.2.0 had none
