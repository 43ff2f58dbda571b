"""Writes blocks as Markdown or as plain text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median

from vera_cli.extract.markdown.inline import STRUCK, as_markdown, escaped, escaped_line, fence_for
from vera_cli.extract.pdf.marks import BULLETS, DASHES, DENSE, LEADER, STROKE, TICKS
from vera_cli.extract.pdf.types import PdfBlock, PdfLine
from vera_cli.text import printable

Heading = tuple[int, int, str]  # offset, level and words

_CLOSING_HASHES = re.compile(r" (?=#+$)")
_NUMBERED = re.compile(r"\d+[.)]$")
_STRUCK = re.compile(f"(?:.{STROKE})+(?:[ -]+(?:.{STROKE})+)*")
_DEEPEST = 6
_WIDEST_GAP = 120
_HYPHENS = "-\u2010\ufffe"  # the last is pdfium's sign for one at the end of a line
_PUNCTUATION = ".,;:!?()[]\"'“”‘’«»"
_DENSE = re.compile(f"[{DENSE}]")
_URL = re.compile(r"(?:https?:|www\.)\S*$")
# Ligatures, the shapes of Arabic letters and vertical punctuation, and radicals that stand for Han.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc\u2f00-\u2fd5]+")
# English words that are far more often a part of a compound than a syllable of a longer word.
_FIRST_PART = re.compile("self|well|non|cross|half|high|low|long|short|third|user|open")
_LAST_PART = re.compile(
    "based|(?:in)?dependent|specific|related|like|free|known|term|scale|level|wide|induced|associated|driven"
    "|oriented|defined|specified|mediated|linked|friendly|aware|sized|quality|flowing|making"
)
_PREFIX = re.compile("inter|over|under|where|there|with|some|through|world|nation|like|other")
_SELDOM_HYPHENATES = re.compile("Skia|Microsoft")  # browsers, Google Docs and Word
_ENOUGH_LINES = 150


def write(
    blocks: Sequence[PdfBlock], plain: Sequence[str], as_text: bool, producer: str
) -> tuple[str, list[Heading]]:
    """The content and its headings. `plain` is the text of pages that follow the blocks."""
    speller = Speller([line.text for block in blocks for line in block.lines], producer)
    parts: list[str] = []
    headings = []
    length = 0
    indents: list[int] = []  # where the text of each open list item begins
    for block in blocks:
        joint = "\n" if indents and block.kind == "item" else "\n\n"
        if block.kind == "item":
            del indents[min(block.level, _DEEPEST) - 1 :]
            text = _item(block, speller, indents, as_text)
        else:
            indents = []
            text = _block(block, speller, as_text)
        text = _with_strikes(text, "~~", "~~")  # in code and plain text too, since they change the meaning
        if not text.strip():
            continue
        if parts:
            parts.append(joint)
            length += len(joint)
        if block.kind == "heading":
            headings.append((length, min(block.level, _DEEPEST), text))
        parts.append(text)
        length += len(text)
    for page in plain:
        text = clean(page.replace("\ufffe", "-\n").replace("\r\n", "\n")).strip()
        if text:
            parts += ["\n\n"] * bool(parts) + [text if as_text else _escaped(text)]
    return "".join(parts), headings


def _with_strikes(text: str, opening: str, closing: str) -> str:
    if STROKE not in text:
        return text
    return _STRUCK.sub(lambda found: opening + found[0].replace(STROKE, "") + closing, text)


def _inline(text: str) -> str:
    if STROKE not in text:
        return escaped(text)
    return "\n".join(as_markdown(_with_strikes(line, *STRUCK), []) for line in text.split("\n"))


def _escaped(text: str) -> str:
    lines = "\n".join([line.strip() for line in text.split("\n")])
    marked = "\n\n".join(map(_inline, lines.split("\n\n")))
    return "\n".join(map(escaped_line, marked.split("\n")))


def _block(block: PdfBlock, speller: Speller, as_text: bool) -> str:
    if block.kind == "table":
        return _table(block.lines[0].rows or [], speller, as_text)
    if block.kind == "code":
        code = _code(block.lines)
        fence = fence_for(code, 3)
        return code if as_text or not code.strip() else f"{fence}\n{code}\n{fence}"
    if block.kind == "heading":
        text = " ".join(clean(speller.join(line.text for line in block.lines)).split())
        marked = _CLOSING_HASHES.sub(r" \\", _inline(text))
        return text if as_text or not text else f"{'#' * min(block.level, _DEEPEST)} {marked}"
    text = _prose(block, speller)
    return text if as_text else _escaped(text)


def _prose(block: PdfBlock, speller: Speller, skip: int = 0) -> str:
    stretches: list[list[str]] = []
    for line in block.lines:
        if not stretches or (line in block.breaks and stretches[-1][-1][-1:] not in "-\ufffe"):
            stretches.append([])
        stretches[-1].append(line.text[skip:])
        skip = 0
    text = "\n".join([clean(speller.join(stretch)).strip() for stretch in stretches])
    return LEADER.sub("… ", text) if ". . ." in text or "....." in text else text


def _item(block: PdfBlock, speller: Speller, indents: list[int], as_text: bool) -> str:
    """Markdown has only bullets and numbers, so any other label stays in the item's text."""
    is_number = bool(_NUMBERED.match(block.marker))
    marker = f"{block.marker} " if is_number else "- "
    is_bullet = block.marker in BULLETS + DASHES and block.marker not in TICKS
    text = _prose(block, speller, len(block.marker) if is_number or is_bullet else 0)
    outer = indents[-1] if indents else 0
    indents.append(outer + len(marker))
    return (
        " " * outer + marker + (text if as_text else _escaped(text)).replace("\n", "\n" + " " * indents[-1])
    )


def _table(rows: list[list[str]], speller: Speller, as_text: bool) -> str:
    grid = [[clean(speller.join(cell.split("\n"))) for cell in row] for row in rows]
    if as_text:
        return "\n".join("\t".join(row).rstrip() for row in grid)
    grid = [[_inline(cell).replace("|", "\\|") for cell in row] for row in grid]
    grid.insert(1, ["---"] * len(grid[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in grid)


def _code(lines: list[PdfLine]) -> str:
    """Gaps become the spaces and blank lines that would fill them."""
    pitch = max(
        median((cell.right - cell.left) / len(cell.text) for line in lines for cell in line.cells), 0.1
    )
    left = min(line.left for line in lines)
    written = []
    y = lines[0].y
    for line in lines:
        if line.y - y > 1.9 * line.style.size:
            written.append("")
        text, y, right = "", line.y, left
        for cell in line.cells:
            text += " " * min(max(round((cell.left - right) / pitch), bool(text)), _WIDEST_GAP) + cell.text
            right = cell.right
        written.append(clean(text))
    return "\n".join(written)


def clean(text: str) -> str:
    if not text.isascii():
        text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
        text = text.replace("\ufffe", "-").replace("\xad", "")
    return text if text.isprintable() else printable(text)


class Speller:
    """Knows how a document spells its words where no line's end cuts them."""

    def __init__(self, lines: Sequence[str], producer: str) -> None:
        self._lines, self._producer = lines, producer

    @cached_property
    def _words(self) -> set[str]:
        tokens: set[str] = set()
        was_cut = False
        for line in self._lines:
            tokens.update(line.split()[was_cut:])
            was_cut = line.endswith(tuple(_HYPHENS))
        return {clean(token).strip(_PUNCTUATION).lower() for token in tokens}

    @cached_property
    def _breaks_words(self) -> bool:
        """False if the document seems to end a line with a hyphen only where the word has one."""
        cuts = [
            clean(line[:-1].rpartition(" ")[2] + following.partition(" ")[0]).strip(_PUNCTUATION).lower()
            for line, following in pairwise(self._lines)
            if line.endswith(tuple(_HYPHENS)) and line[-2:-1].isalpha()
        ]
        if sum(cut in self._words for cut in cuts) > len(cuts) / 5:
            return True
        full_lines = sum(len(line) > 40 for line in self._lines)
        is_plain = full_lines >= _ENOUGH_LINES or _SELDOM_HYPHENATES.search(self._producer)
        return not is_plain or len(cuts) > 2 + full_lines / 20

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, lines):
            if parts:
                parts[-1] = self._ending(parts[-1], line.replace(STROKE, ""))
            parts.append(line)
        return "".join(parts)

    def _ending(self, line: str, following: str) -> str:
        last = line[-1]
        if last == "\xad":
            return line[:-1]
        if last in _HYPHENS and line[-2:-1].strip():
            word, rest = line[:-1].rpartition(" ")[2], following.partition(" ")[0]
            if rest in ("and", "or", "und", "oder") and f"{word}{rest}".lower() not in self._words:
                return f"{line} "  # as in "pre- and post-war"
            return line if self._keeps_hyphen(clean(word).replace(STROKE, ""), clean(rest)) else line[:-1]
        if _DENSE.match(last) and _DENSE.match(following):
            return line
        if (
            last in "–—/"
            and line[-2:-1].strip()
            and (last != "/" or "/" in line[-40:-1] or line[-2].isalpha())
        ):
            return (
                line if not _URL.search(line[-200:]) or re.match(r"\S*[/.#=_-]\w", following) else f"{line} "
            )
        if (
            last in ".:_"
            and _URL.search(line[-200:])
            and re.match(r"[a-z/]\S*[/.]\w|(?:html?|pdf|org|com|net)\b", following)
        ):
            return line
        return f"{line} "

    def _keeps_hyphen(self, word: str, rest: str) -> bool:
        head = re.split(r"[\W\d_]", word[-40:])[-1]
        tail = re.split(r"[\W\d_]", rest[:40])[0]
        if not head or not tail or _URL.search(word[-200:]) or (tail[0].isupper() and not head.isupper()):
            return True
        if head.isupper() and len(head) > 1 and tail.islower():
            return True
        head, tail, words = head.lower(), tail.lower(), self._words
        if f"{head}-{tail}" in words:
            return True
        if head + tail in words or _PREFIX.fullmatch(head):
            return False
        if ("-" in word or "-" in rest) and head in words and tail in words:
            return True
        if not self._breaks_words or len(head) == 1 or (_LAST_PART.fullmatch(tail) and len(head) > 3):
            return True
        is_word = len(tail) > 3 and tail in words
        return is_word and (bool(_FIRST_PART.fullmatch(head)) or (len(head) > 3 and head in words))
