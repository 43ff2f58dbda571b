"""Turns the declarations in `vera_cli.options` into a command's flags, and their sections in its help."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import click

from vera_cli import values
from vera_cli.cli.commands.parameters import PROVIDER_ID
from vera_cli.options import Option, declared
from vera_cli.wording import option_name

_COMMON, _OTHER = "Common options", "Other options"
_SECTIONS = {
    "Filters": "site exclude_site since country language safe",
    "Reading pages": "metadata find max_chars total_chars from_top offset outline selector extractor text "
    "no_links images",
    "Getting pages": "render header cookies allow_private max_age no_cache",
    "Output": "format fields no_header output resume",
    "Batches and lists": "batch query url as_list encoding output_dir prune jobs",
    "Alerts": "new baseline exec exec_timeout",
    "Providers": "hedge merge no_rank",
    "Time limits": "deadline provider_timeout timeout max_time",
}


def flags_for[F: Callable[..., Any]](group: type) -> Callable[[F], F]:
    """A decorator. The command gets each option as a keyword, ready to pass to `Vera`."""

    def add_flags(command: F) -> F:
        for name, option in reversed(declared(group).items()):
            command = _flag(name, option)(command)
        return command

    return add_flags


def _flag[F: Callable[..., Any]](name: str, option: Option) -> Callable[[F], F]:
    flag = option_name(name, "command")
    if isinstance(option.kind, values.Switch):
        # A setting may have turned it on, so there must be a way to turn it off.
        both_ways = f"{flag}/--no-{flag[2:]}" if option.setting else flag
        return click.option(both_ways, is_flag=True, default=option.default, help=option.help)
    names = [f"-{option.short}", flag] if option.short else [flag]
    shown = {"default": option.default, "show_default": True} if option.default else {}
    return click.option(*names, help=option.help, **shown, **_parsing(option.kind))


def _parsing(kind: values.Kind) -> dict[str, Any]:
    match kind:
        case values.Whole():
            return {"type": click.IntRange(kind.least, kind.most), "metavar": "N"}
        case values.Seconds():
            return {"type": _SecondsParameter(kind)}
        case values.Choice():
            return {"type": click.Choice(kind.words, case_sensitive=False)}
        case values.ProviderIds():
            return {"type": PROVIDER_ID, "multiple": True}
        case values.Folder():
            return {"type": click.Path(file_okay=False), "metavar": kind.placeholder}
        case values.Text():
            return {"metavar": kind.placeholder, "multiple": isinstance(kind, values.Texts)}
    raise TypeError(f"{type(kind).__name__} has no flag")


class _SecondsParameter(click.FloatRange):
    name = "seconds"

    def __init__(self, kind: values.Seconds) -> None:
        super().__init__(0, kind.most, min_open=not kind.zero_allowed)
        self._kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        with suppress(ValueError):
            if (seconds := self._kind.clean(float(value))) is not None:
                return seconds
        self.fail(f"it must be {self._kind.expected}, not {value!r}.", param, ctx)

    def _describe_range(self) -> str:
        return f"up to {self.max}" if self.min_open else f"0 to {self.max}"


class SectionedCommand(click.Command):
    """`common` names the options to show first. The man pages get the same order."""

    def __init__(self, *arguments: Any, common: Sequence[str], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._titles: dict[str | None, str] = dict.fromkeys(common, _COMMON)
        for title, names in _SECTIONS.items():
            self._titles |= {name: title for name in names.split() if name not in common}
        places = {name: place for place, name in enumerate(self._titles)}
        self.params.sort(key=lambda parameter: places.get(parameter.name, len(places)))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        for title, section in groupby(options, lambda option: self._titles.get(option.name, _OTHER)):
            with formatter.section(title):
                formatter.write_dl([row for option in section if (row := option.get_help_record(ctx))])
