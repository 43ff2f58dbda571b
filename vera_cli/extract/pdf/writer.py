"""Writes blocks as Markdown or as plain text."""

import re
from collections.abc import Sequence
from statistics import median

from vera_cli.extract.markdown.inline import STRUCK, as_markdown, escaped, escaped_line, fence_for
from vera_cli.extract.pdf.marks import BULLETS, DASHES, LEADER, STROKE, TICKS
from vera_cli.extract.pdf.spelling import Speller, clean
from vera_cli.extract.pdf.types import PdfBlock, PdfLine

Heading = tuple[int, int, str]  # offset, level and words

_CLOSING_HASHES = re.compile(r" (?=#+$)")
_NUMBERED = re.compile(r"\d+[.)]$")
_STRUCK = re.compile(f"(?:.{STROKE})+(?:[ -]+(?:.{STROKE})+)*")
_DEEPEST = 6
_WIDEST_GAP = 120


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
