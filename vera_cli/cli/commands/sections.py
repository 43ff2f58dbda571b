"""Parts the many options of a command into sections, with the common ones first."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import click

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
