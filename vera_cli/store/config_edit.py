"""Changes config.toml, keeping the user's comments and line ends."""

import re
import tomllib
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array, Comment, InlineTable, Table, Whitespace

from vera_cli.errors import VeraError
from vera_cli.store.config import parse_config, same_name
from vera_cli.store.files import locked, read_settings, replacing

_FIRST_TABLE = re.compile(r"^(?:[ \t]*#.*\n){0,20}[ \t]*\[[\w\"' .-]+\][ \t]*(?:#.*)?$", re.MULTILINE)


class ConfigEditor:
    def __init__(self, text: str, path: Path) -> None:
        self.config = parse_config(text, path)
        self.document = tomlkit.parse(text)

    def set_list(self, name: str, ids: Sequence[str]) -> None:
        name = _as_written(self.document, name)
        if name not in self.document:  # tomlkit would put it between the first table and that table's comment
            text = self.document.as_string()
            if table := _FIRST_TABLE.search(text):
                above = text[: table.start()].rstrip("\n")
                self.document = tomlkit.parse(f"{above}\n{name} = []\n\n{text[table.start() :]}".lstrip("\n"))
        old = self.document.get(name)
        commented = isinstance(old, Array) and "#" in old.as_string()
        self.document[name] = (
            _with_comments(ids, old.as_string()) if old is not None and commented else [*ids]
        )

    def unset(self, name: str) -> None:
        """Turns its line into a comment."""
        line = re.compile(rf"^(?=[ \t\"']*{name}[\"' \t]*=)", re.MULTILINE | re.IGNORECASE)
        self.document = tomlkit.parse(line.sub("# ", self.document.as_string(), count=1))

    def set_for_provider(self, provider_id: str, name: str, value: object) -> None:
        section = _as_written(self.document, "providers")
        providers = self.document.get(section, {})
        written = next((key for key in providers if key.strip().lower() == provider_id), provider_id)
        if written not in providers and isinstance(providers, InlineTable):
            providers[written] = tomlkit.inline_table()
        elif written not in providers:
            # As text at the end: among dotted keys, tomlkit would put the header above other settings.
            header = f"[{section}.{tomlkit.key(written).as_string()}]"
            self.document = tomlkit.parse(f"{self.document.as_string().rstrip()}\n\n{header}\n".lstrip("\n"))
        table = self.document.get(section, {})[written]
        # Comments at the end of a table are about what follows it, so a new setting goes above them.
        body, trailing = table.value.body if isinstance(table, Table) else [], []
        while body and isinstance(body[-1][1], Comment | Whitespace):
            trailing.append(body.pop())
        table[_as_written(table, name)] = value
        body += reversed(trailing)


@contextmanager
def edit_config(path: Path) -> Iterator[ConfigEditor]:
    """Holds the lock, and saves what was changed when the block ends."""
    with locked(path):
        saved = read_settings(path) or ""
        before = saved.replace("\r\n", "\n")
        editor = ConfigEditor(before, path)
        yield editor
        after = editor.document.as_string()
        if after == before:
            return
        if not _reads_back(after, editor.document.unwrap()):
            raise VeraError("config", f"this change does not fit the layout of {path}", "Edit it by hand.")
        with replacing(path) as draft:
            draft.write_text(after, encoding="utf-8", newline="\r\n" if "\r\n" in saved else "\n")


def _as_written(table: MutableMapping[str, Any], name: str) -> str:
    return next((key for key in table if same_name(key) == name), name)


def _reads_back(text: str, intended: dict[str, Any]) -> bool:
    """tomlkit edits and tomllib reads, and they do not always agree."""
    try:
        return tomllib.loads(text) == intended
    except ValueError:
        return False


def _with_comments(ids: Sequence[str], old: str) -> Any:
    """tomlkit leaves comments behind when items move, so the list is written anew, each with its own."""
    above: dict[str, list[str]] = {}
    beside: dict[str, str] = {}
    loose: list[str] = []
    for line in old[1:-1].splitlines():
        code, mark, comment = line.partition("#")
        items = [item.lower() for part in code.split(",") if (item := part.strip(" \t\"'"))]
        if items:
            above[items[0]], loose = loose, []
        if mark and items:
            beside[items[-1]] = mark + comment
        elif mark:
            loose.append(mark + comment)
    lines = []
    for item in ids:
        lines += [*above.pop(item, []), f"{tomlkit.item(item).as_string()},  {beside.pop(item, '')}".rstrip()]
    orphans = [comment for comments in above.values() for comment in comments] + [*beside.values()]
    return tomlkit.array("[\n" + "".join(f"    {line}\n" for line in lines + orphans + loose) + "]")
