"""How content is to be written."""

from typing import NamedTuple


class Style(NamedTuple):
    base: str  # what links are relative to; they stay relative if it is empty
    as_text: bool = False
    links: bool = True
    images: bool = False
