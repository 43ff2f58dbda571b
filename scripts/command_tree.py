"""The click tree as plain data, for the completion scripts and the man pages."""

import inspect
from collections.abc import Iterator
from typing import NamedTuple

import click

from vera_cli.cli.commands.completions import NAME_LISTS
from vera_cli.cli.commands.parameters import EXTENSION_ID, PROVIDER_ID
from vera_cli.cli.root import COMMANDS, cli
from vera_cli.formats import PAGE_FIELDS, SEARCH_FIELDS
from vera_cli.sdk.types import PERIOD_DAYS


class Value(NamedTuple):
    """What Tab offers.

    `kind` is "words" (one of them), "commas" (several of the words, joined by commas), "file", "directory",
    "text" (nothing) or a key of NAME_LISTS.
    """

    kind: str
    words: tuple[str, ...] = ()

    @property
    def listed(self) -> bool:
        """Whether the script has to ask `vera completions --list`."""
        return self.kind in NAME_LISTS


# What click takes as free text, by command and parameter.
_SUGGESTIONS = {
    ("vera search", "since"): Value("words", tuple(PERIOD_DAYS)),
    ("vera search", "fields"): Value("commas", SEARCH_FIELDS),
    **{(f"vera {name}", "fields"): Value("commas", PAGE_FIELDS) for name in ("fetch", "extract", "crawl")},
    ("vera search", "new"): Value("alerts"),
    ("vera fetch", "new"): Value("alerts"),
    ("vera seen forget", "name"): Value("alerts"),
    ("vera providers add", "command"): Value("file"),
    ("vera providers move", "where"): Value("words", ("up", "down", "top", "bottom")),
}


class Option(NamedTuple):
    names: tuple[str, ...]
    help: str
    value: Value | None = None  # None for a flag
    metavar: str = ""
    repeats: bool = False
    default: str | None = None
    bounds: str | None = None


class Argument(NamedTuple):
    metavar: str
    value: Value
    repeats: bool


class Command(NamedTuple):
    path: str  # such as "vera providers add"
    summary: str
    paragraphs: tuple[str, ...]
    examples: tuple[str, ...]
    options: tuple[Option, ...]
    arguments: tuple[Argument, ...]
    children: tuple[Command, ...]
    runs_alone: bool

    @property
    def name(self) -> str:
        return self.path.rpartition(" ")[2]

    def walk(self) -> Iterator[Command]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_tree() -> Command:
    return _command(cli, "vera", None)


def _command(command: click.Command, path: str, parent: click.Context | None) -> Command:
    context = click.Context(command, parent, **command.context_settings)
    blocks = inspect.cleandoc(command.help or "").split("\n\n")
    paragraphs = tuple(" ".join(block.split()) for block in blocks if not block.startswith("\b"))
    # An example block is the mark that stops click from wrapping, a caption, and then the commands.
    examples = [line.strip() for block in blocks if block.startswith("\b") for line in block.split("\n")[2:]]
    parameters = command.get_params(context)
    shown = [p for p in parameters if isinstance(p, click.Option) and not p.hidden]
    children = []
    if isinstance(command, click.Group):
        for child_name in command.list_commands(context):
            if (child := command.get_command(context, child_name)) and not child.hidden:
                children.append(_command(child, f"{path} {child_name}", context))
    return Command(
        path=path,
        summary=COMMANDS.get(path.removeprefix("vera "), paragraphs[0]).partition(". ")[0].rstrip("."),
        paragraphs=paragraphs,
        examples=tuple(examples),
        options=tuple(option for p in shown for option in _options(path, p)),
        arguments=tuple(
            Argument(p.metavar or str(p.name).upper(), _value(path, p), p.nargs == -1)
            for p in parameters
            if isinstance(p, click.Argument)
        ),
        children=tuple(children),
        runs_alone=not isinstance(command, click.Group) or command.invoke_without_command,
    )


def _options(path: str, option: click.Option) -> Iterator[Option]:
    value = None if option.is_flag else _value(path, option)
    default = f"{option.default:g}" if isinstance(option.default, float) else str(option.default)
    kind = option.type
    yield Option(
        names=tuple(sorted(option.opts, key=len)),
        help=option.help or "",
        value=value,
        metavar=(option.metavar or "|".join(value.words) or kind.name.upper()) if value else "",
        repeats=option.multiple,
        default=default if option.show_default else None,
        bounds=f"{kind.min} to {kind.max}" if isinstance(kind, click.IntRange) and kind.max else None,
    )
    if option.secondary_opts:
        yield Option(tuple(option.secondary_opts), f"Turn {option.opts[0]} off, whatever the settings say.")


def _value(path: str, parameter: click.Parameter) -> Value:
    kind = parameter.type
    if kind is PROVIDER_ID:
        return Value("providers")
    if kind is EXTENSION_ID:
        return Value("extensions")
    if isinstance(kind, click.Choice):
        return Value("words", tuple(map(str, kind.choices)))
    if isinstance(kind, click.Path):
        return Value("file" if kind.file_okay else "directory")
    return _SUGGESTIONS.get((path, str(parameter.name)), Value("text"))
