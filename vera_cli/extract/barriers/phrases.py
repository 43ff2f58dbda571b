"""Looks for wording. A pattern is compiled on first use, since an ordinary page needs none of them."""

import re
from functools import cache

_QUOTATION = r"""["“«„「][^"“”»」]*["“”»」]|(?<!\w)['‘].*?['’](?!\w)"""


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


def says(wording: str, text: str) -> re.Match[str] | None:
    """The first use of the wording that is the page's own, and not a quotation."""
    return pattern(wording).search(pattern(_QUOTATION).sub("…", text))


def mentions(wording: str, text: str) -> bool:
    return pattern(wording).search(text) is not None


def is_only(wording: str, text: str) -> bool:
    """Whether the text is the wording, apart from signs at its ends."""
    return pattern(rf"\W*+(?:{wording})\W*").fullmatch(text) is not None
