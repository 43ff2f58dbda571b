"""Tells the user about pages that gave no text, or less than they hold."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal

from vera_cli.errors import VeraError

Trouble = Literal["damaged", "corrupt", "scanned", "garbled", "patchy", "plain", "unread"]
_OCR = "`ocrmypdf --force-ocr in.pdf out.pdf`"
_NOTICES: dict[Trouble, str] = {
    "damaged": "damaged, and left out",
    "corrupt": "damaged, so text may be missing or wrong",
    "scanned": f"a scan or a picture, and any words in it are left out; OCR can read them: {_OCR}",
    "garbled": f"left out, since the fonts do not say which letters they draw; OCR can read them: {_OCR}",
    "patchy": "some words are missing or wrong, since their font does not say which letters it draws",
    "plain": "given as bare lines, hidden text included, since the PDF is too long to lay out in time",
    "unread": "left out, since the PDF is too long to read in time; a longer timeout reads more",
}
_MOST_RANGES = 12
_OCR_HINT = f"Run it through OCR first: {_OCR}"
PARTIAL: tuple[Trouble, ...] = ("damaged", "corrupt", "plain", "unread")  # another try may give more


def notices(troubles: Mapping[Trouble, Sequence[int]]) -> tuple[str, ...]:
    return tuple(f"PDF {_named(pages)}: {_NOTICES[trouble]}" for trouble, pages in troubles.items())


def damaged() -> VeraError:
    hint = "Download it again, or repair it with a PDF tool."
    return VeraError("unreadable", "The PDF is damaged or incomplete.", hint)


def scripted_form() -> VeraError:
    """The one page of such a file only asks for another reader."""
    hint = "Print it to a new PDF from a viewer that shows it."
    return VeraError("unreadable", "The PDF is an XFA form, which has no pages of its own.", hint)


def no_text(troubles: Mapping[Trouble, Sequence[int]]) -> VeraError:
    if "corrupt" in troubles:
        return damaged()
    if "garbled" in troubles:
        return VeraError("unreadable", "The PDF's fonts do not say which letters they draw.", _OCR_HINT)
    if "damaged" in troubles:
        return damaged()
    return VeraError("no_content", "The PDF has no readable text; it may be a scan", _OCR_HINT)


def _named(indexes: Sequence[int]) -> str:
    ranges = []
    for _, group in groupby(enumerate(indexes), key=lambda pair: pair[1] - pair[0]):
        run = [index + 1 for _, index in group]
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    more = f" and others, {len(indexes)} in all" if len(ranges) > _MOST_RANGES else ""
    return f"page{'s' * (len(indexes) > 1)} {', '.join(ranges[:_MOST_RANGES])}{more}"
