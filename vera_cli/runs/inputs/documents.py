"""The input of `extract`: files, documents in hand, and the files in folders."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sized
from pathlib import Path

from vera_cli.pages.document import path_of
from vera_cli.pages.page import Source
from vera_cli.runs.inputs.items import Input, Item
from vera_cli.text import one_line


def documents_input(sources: Iterable[Source], own_paths: Iterable[object]) -> Input:
    """A folder gives its files in the order of their names, without hidden ones and the run's `own_paths`."""
    own = {Path(path).resolve() for path in own_paths if isinstance(path, str)}
    items = (item for source in sources for item in _items(source, own))
    if not isinstance(sources, Sized):
        return Input(items)
    listed = list(items)
    return Input(listed, len(listed), is_list=len(listed) != 1 or listed[0].is_found)


def _items(source: Source, own: set[Path]) -> Iterator[Item]:
    if (path := path_of(source)) is None:
        yield Item(hashlib.sha256(ascii(source).encode()).hexdigest(), document=source)
    elif path == "-" or not os.path.isdir(path):
        yield Item(one_line(path), document=source, version=_version(path))
    else:
        yield from _files(Path(path), own)


def _version(path: str) -> str:
    if path == "-" or not os.path.isfile(path):  # a pipe may give anything
        return os.urandom(8).hex()
    return f"{os.path.getsize(path)} {os.path.getmtime(path)}"


def _files(top: Path, own: set[Path]) -> Iterator[Item]:
    refused: list[OSError] = []
    for folder, folders, names in top.walk(on_error=refused.append):
        folders[:] = sorted(one for one in folders if one[0] != "." and (folder / one).resolve() not in own)
        for path in (folder / name for name in sorted(names) if name[0] != "."):
            if path.is_file() and path.resolve() not in own:
                yield Item(one_line(str(path)), document=path, is_found=True, version=_version(str(path)))
    yield from (Item(one_line(error.filename), document=Path(error.filename)) for error in refused)
