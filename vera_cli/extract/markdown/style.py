"""How content is to be written."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vera_cli.options import ReadingOptions


class Style(NamedTuple):
    base: str  # what links are relative to; they stay relative if it is empty
    as_text: bool = False
    links: bool = True
    images: bool = False


def chosen_style(base: str, options: ReadingOptions) -> Style:
    return Style(base, bool(options.get("text")), not options.get("no_links"), bool(options.get("images")))
