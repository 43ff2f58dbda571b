"""Sets words into lines, and cuts the lines into cells at wide gaps."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

from vera_cli.extract.pdf.bidi import RIGHT_TO_LEFT, in_reading_order
from vera_cli.extract.pdf.types import Cell, Line, Rule, Style, Word

_WIDE_GAP = 0.85  # in ems, as are the other lengths here
_WORD_GAP = 0.17
_NEEDS_NO_MARK = re.compile(r"(?:st|nd|rd|th|er?|re|ème|[oa]|TM|[^\w+−–-]+)$")
_LEFT = attrgetter("left")


def make_lines(words: Sequence[Word], down: Sequence[Rule]) -> list[Line]:
    """Words share a line if they share a baseline and are stored one after another."""
    lines: list[Line] = []
    order = 0
    by_letter = RIGHT_TO_LEFT.search("".join([word.text for word in words])) is not None
    for run in _runs(words, by_letter):
        lines.append(_line(run, down, order, by_letter))
        order += len(lines[-1].cells)
    return lines


def _runs(words: Sequence[Word], any_order: bool) -> Iterator[list[Word]]:
    run: list[Word] = []
    y = size = left = 0.0
    for word in words:
        own = word.style.size
        em = own if own > size else size
        if run and abs(word.y - y) < 0.55 * em and (any_order or word.left > left - em):
            run.append(word)
            if own > size and (len(run) < 4 or own < 1.5 * size):
                y, size = word.y, own
        else:
            if run:
                yield run
            run, y, size = [word], word.y, own
        left = word.left
    if run:
        yield run


def _line(words: list[Word], down: Sequence[Rule], order: int, by_letter: bool) -> Line:
    style, y = _main_style(words)
    turned = by_letter and any(RIGHT_TO_LEFT.search(word.text) for word in words)
    if by_letter:
        words = sorted(words, key=_LEFT)
    em = style.size
    groups, right = [[words[0]]], words[0].right
    for word in words[1:]:
        gap = word.left - right
        if gap > _WIDE_GAP * em or (down and gap > 0.3 * em and _is_ruled(down, right, word.left, y)):
            groups.append([word])
        else:
            groups[-1].append(word)
        if word.right > right:
            right = word.right
    cells = [
        Cell(group[0].left, group[-1].right, _turned(group) if turned else _text(group, em, y), order + at)
        for at, group in enumerate(groups)
    ]
    return Line(cells, words[0].left, right, y - 0.75 * em, y, style, order, words[0].style, words[-1].tag)


def _main_style(words: list[Word]) -> tuple[Style, float]:
    shares: dict[Style, int] = {}
    for word in words:
        shares[word.style] = shares.get(word.style, 0) + len(word.text)
    if len(shares) == 1:
        return words[0].style, words[len(words) // 2].y
    total = sum(shares.values())
    largest = max(style.size for style, share in shares.items() if share >= total / 5 or share == max(shares.values()))
    main = max((style for style in shares if style.size >= 0.85 * largest), key=shares.__getitem__)
    prose = [style for style in shares if not style.mono]
    if main.mono and prose:
        main = max(prose, key=shares.__getitem__) if sum(shares[s] for s in prose) > total / 8 else main
    y = next(word.y for word in words if word.style == main)
    plain = sum(shares[style] for style in prose if not style.bold)
    upright = sum(shares[style] for style in prose if not style.italic)
    bold, italic = main.bold and plain <= total / 8, main.italic and upright <= total / 4
    return Style(main.size if not main.mono or not prose else largest, main.font, bold, italic, main.mono), y


def _is_ruled(down: Sequence[Rule], left: float, right: float, y: float) -> bool:
    between = down[bisect_left(down, (left,)) : bisect_left(down, (right,))]
    return any(rule.start < y < rule.end + 1 for rule in between)


def _text(words: list[Word], em: float, y: float) -> str:
    parts: list[str] = []
    right, small, script = words[0].left, 0.9 * em, ""
    for left, end, baseline, text, style, spaced, _ in words:
        apart = spaced or left - right > _WORD_GAP * em
        mark = ""
        if style.size < small:
            mark = "^" if y - baseline > 0.18 * em else "_" if baseline - y > 0.08 * em else ""
        if script and not mark and text[0].isdigit():
            apart = True
        if apart and parts:
            parts.append(" ")
        if mark and (mark != script or apart):
            after_digit = bool(parts) and parts[-1][-1].isdigit()
            if after_digit if mark == "_" else not _NEEDS_NO_MARK.match(text):
                parts.append(mark)
        parts.append(text)
        right, script = end, mark
    return "".join(parts)


def _turned(letters: list[Word]) -> str:
    glyphs: list[str] = []
    last = letters[0]
    right = last.right
    for letter in letters:
        if glyphs and abs(letter.left - last.left) < 0.01 and abs(letter.right - last.right) < 0.01:
            glyphs[-1] += letter.text  # a ligature
            continue
        if letter.left - right > 0.12 * letter.style.size:
            glyphs.append(" ")
        glyphs.append(letter.text)
        last, right = letter, max(right, letter.right)
    return in_reading_order(glyphs)


def merge_rows(lines: Sequence[Line]) -> list[Line]:
    """The lines from the top down, with those that stand side by side made one."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=attrgetter("y")):
        if rows and _fits_beside(line, rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [row[0] if len(row) == 1 else _merged(row) for row in rows]


def _fits_beside(line: Line, row: list[Line]) -> bool:
    first = row[0]
    if line.rows or first.rows or line.y - first.y > 0.45 * max(line.style.size, first.style.size):
        return False
    slack = line.style.size
    return not any(
        min(cell.right, own.right) - max(cell.left, own.left) > slack
        for other in row[-8:]
        if other.left < line.right and line.left < other.right
        for cell in other.cells
        for own in line.cells[:8]
    )


def _merged(row: list[Line]) -> Line:
    main = max(row, key=lambda line: len(line.text))
    em = main.style.size
    cells: list[Cell] = []
    for cell in sorted((cell for line in row for cell in line.cells), key=_LEFT):
        if cells and cell.left - cells[-1].right < 0.5 * em:
            last = cells[-1]
            fuses = last.text[-1].isdigit() and cell.text[0].isdigit()
            space = " " if fuses or abs(cell.left - last.right) > _WORD_GAP * em else ""
            texts = (cell.text, last.text) if RIGHT_TO_LEFT.search(cell.text) else (last.text, cell.text)
            cells[-1] = Cell(last.left, max(last.right, cell.right), space.join(texts), last.order)
        else:
            cells.append(cell)
    right, order = max(line.right for line in row), min(line.order for line in row)
    opening = min(row, key=_LEFT).opening
    return Line(cells, cells[0].left, right, main.top, main.y, main.style, order, opening, main.tag)
