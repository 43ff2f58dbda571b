"""Sets words into lines, and cuts the lines into cells at wide gaps."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter, countOf

from vera_cli.extract.pdf.bidi import RIGHT_TO_LEFT, in_reading_order
from vera_cli.extract.pdf.types import Box, Cell, PdfLine, Rule, TextStyle, Word

_WIDE_GAP = 0.85  # in ems, as are the other lengths here
_WORD_GAP = 0.17
_NEEDS_NO_MARK = re.compile(r"(?:TM|[^\w+−–-]+)$")
_ORDINAL = re.compile(r"[\dnIVX](?:st|nd|rd|th)$|[\dIVX](?:er?|re|ème)$")
_EXPRESSION = re.compile(r"\w[+−/=] ?\w|[^\W\d][ -]\w|^[+−–-] \w")
_CLUSTERED = re.compile("[\u0900-\u109f\u1780-\u17ff]")  # scripts whose clusters leave gaps inside a word
_LAM_ALEF_BACKWARD = re.compile("[اأإآ]ل")
_LEFT, _STYLE = attrgetter("left"), attrgetter("style")
_SAME_LINE = 0.55  # in ems, as are the other lengths here
_NEIGHBOURS = 10


def make_lines(runs: Sequence[list[Word]], down: Sequence[Rule]) -> list[PdfLine]:
    lines: list[PdfLine] = []
    order = 0
    for run in runs:
        lines.append(_line(run, down, order))
        order += len(lines[-1].cells)
    return lines


def _line(words: list[Word], down: Sequence[Rule], order: int) -> PdfLine:
    style, y = _main_style(words)
    letters = "".join([word.text for word in words])
    is_ascii = letters.isascii()
    turned = not is_ascii and RIGHT_TO_LEFT.search(letters) is not None
    joined = {pair for pair in pairwise(words) if _are_joined(*pair)} if turned else set()
    if turned:
        words = sorted(words, key=_LEFT)
    word_gap = _WIDE_GAP if not is_ascii and _CLUSTERED.search(letters) else _WORD_GAP
    em = style.size
    groups, right = [[words[0]]], words[0].right
    for word in words[1:]:
        gap = word.left - right
        if gap > _WIDE_GAP * em or (down and gap > 0.15 * em and _is_ruled(down, right, word.left, y)):
            groups.append([word])
        else:
            groups[-1].append(word)
        if word.right > right:
            right = word.right
    cells = [
        Cell(
            group[0].left,
            group[-1].right,
            _turned(group, joined) if turned else _text(group, em, y, word_gap),
            order + at,
        )
        for at, group in enumerate(groups)
    ]
    return PdfLine(cells, words[0].left, right, y - 0.75 * em, y, style, order, words[0].style, words[-1].tag)


def _are_joined(first: Word, second: Word) -> bool:
    return not second.spaced and first.text.isalpha() and second.text.isalpha()


def _main_style(words: list[Word]) -> tuple[TextStyle, float]:
    if countOf(map(_STYLE, words), words[0].style) == len(words):
        return words[0].style, words[len(words) // 2].y
    shares: dict[TextStyle, int] = {}
    for word in words:
        shares[word.style] = shares.get(word.style, 0) + len(word.text)
    total = sum(shares.values())
    largest = max(
        style.size for style, share in shares.items() if share >= total / 5 or share == max(shares.values())
    )
    main = max((style for style in shares if style.size >= 0.85 * largest), key=shares.__getitem__)
    prose = [style for style in shares if not style.mono]
    if main.mono and prose:
        main = max(prose, key=shares.__getitem__) if sum(shares[s] for s in prose) > total / 8 else main
    y = next(word.y for word in words if word.style == main)
    plain = sum(shares[style] for style in prose if not style.bold)
    upright = sum(shares[style] for style in prose if not style.italic)
    bold, italic = main.bold and plain <= total / 8, main.italic and upright <= total / 4
    return TextStyle(
        main.size if not main.mono or not prose else largest, main.font, bold, italic, main.mono
    ), y


def _is_ruled(down: Sequence[Rule], left: float, right: float, y: float) -> bool:
    between = down[bisect_left(down, (left,)) : bisect_left(down, (right,))]
    return any(rule.start < y < rule.end + 1 for rule in between)


def _text(words: list[Word], em: float, y: float, word_gap: float) -> str:
    parts: list[str] = []
    scripts: list[tuple[int, str]] = []  # where each stretch on, above or below the baseline begins
    right, small, last = words[0].left, 0.9 * em, ""
    for left, end, baseline, text, style, spaced, _, _, _, _ in words:
        mark = ""
        if style.size < small:
            mark = "^" if y - baseline > 0.18 * em else "_" if baseline - y > 0.08 * em else ""
        elif parts and not spaced and y - baseline > 0.25 * em and parts[-1][-1].isdigit():
            mark = "^"  # raised, though no smaller
        if parts and (spaced or left - right > word_gap * em):
            if last and not mark:
                scripts.append((len(parts), ""))
                last = ""
            parts.append(" ")
        if mark != last:
            scripts.append((len(parts), mark))
        parts.append(text)
        right, last = end, mark
    if not scripts:
        return "".join(parts)
    written = "".join(parts[: scripts[0][0]])
    for (start, mark), (stop, _) in pairwise([*scripts, (len(parts), "")]):
        text = "".join(parts[start:stop])
        written += _script(written, mark, text, "".join(parts[stop : stop + 1])) if mark else text
    return written


def _script(before: str, mark: str, text: str, after: str) -> str:
    """A subscript is marked only where it would fuse with a number, so that H2O can be searched for."""
    if mark == "_" and not before[-1:].isdigit() and not after[:1].isdigit():
        return text
    joined = before[-1:] + text
    if mark == "^" and (_NEEDS_NO_MARK.match(text) or _ORDINAL.match(joined) or joined == "LA"):  # of LaTeX
        return text
    runs_on = after[:1].isdigit() or (before[-1:].isalnum() and after[:1].isalpha() and after < "\u2e80")
    return f"{mark}({text})" if runs_on or _EXPRESSION.search(text) else mark + text


def _turned(letters: list[Word], joined: set[tuple[Word, Word]]) -> str:
    """`joined` has the pairs of letters that the file stores with no space between."""
    marks = [letter for letter in letters if unicodedata.combining(letter.text[0])]
    bases = [letter for letter in letters if not unicodedata.combining(letter.text[0])] or marks
    above = dict.fromkeys(bases, "")
    for mark in marks if bases is not marks else ():
        at = bisect_left(bases, (mark.left + mark.right) / 2 + 0.1, key=_LEFT)
        above[bases[max(at - 1, 0)]] += mark.text
    glyphs: list[str] = []
    last = bases[0]
    right = last.right
    for letter in bases:
        if glyphs and abs(letter.left - last.left) < 0.01 and abs(letter.right - last.right) < 0.01:
            ligature = glyphs[-1] + letter.text
            glyphs[-1] = ligature[::-1] if _LAM_ALEF_BACKWARD.fullmatch(ligature) else ligature
            continue
        gap = (letter.left - right) / letter.style.size
        is_joined = (last, letter) in joined or (letter, last) in joined
        if gap > (0.5 if is_joined else 0.12):
            glyphs.append(" ")
        glyphs.append(letter.text + above[letter])
        last, right = letter, max(right, letter.right)
    return in_reading_order(glyphs)


def merge_rows(lines: Sequence[PdfLine], walled: bool = False) -> list[PdfLine]:
    """The lines from the top down, with those that stand side by side made one.

    Cells that nearly touch become one too, unless a table's walls may stand between them.
    """
    rows: list[list[PdfLine]] = []
    for line in sorted(lines, key=attrgetter("y")):
        if rows and _fits_beside(line, rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [row[0] if len(row) == 1 else _merged(row, walled) for row in rows]


def _fits_beside(line: PdfLine, row: list[PdfLine]) -> bool:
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


def _merged(row: list[PdfLine], walled: bool) -> PdfLine:
    main = max(row, key=lambda line: len(line.text))
    em = main.style.size
    cells: list[Cell] = []
    for cell in sorted((cell for line in row for cell in line.cells), key=_LEFT):
        if cells and not walled and cell.left - cells[-1].right < 0.5 * em:
            last = cells[-1]
            fuses = last.text[-1].isdigit() and cell.text[0].isdigit()
            space = " " if fuses or abs(cell.left - last.right) > _WORD_GAP * em else ""
            texts = (cell.text, last.text) if RIGHT_TO_LEFT.search(cell.text) else (last.text, cell.text)
            cells[-1] = Cell(last.left, max(last.right, cell.right), space.join(texts), last.order)
        else:
            cells.append(cell)
    right, order = max(line.right for line in row), min(line.order for line in row)
    opening = min(row, key=_LEFT).opening
    return PdfLine(cells, cells[0].left, right, main.top, main.y, main.style, order, opening, main.tag)


def find_runs(words: Sequence[Word], specks: Sequence[Box]) -> list[list[Word]]:
    """`specks` are the page's small shapes."""
    runs = _with_strays_placed(list(_stored_runs(words)))
    if specks:
        specks = sorted(specks, key=lambda box: box[3])
        bottoms = [box[3] for box in specks]
        for run in runs:
            y, em = run[0].y, run[0].style.size
            for speck in specks[bisect_left(bottoms, y - em / 2) : bisect_left(bottoms, y + em / 4)][:20]:
                _add_drawn_character(run, speck)
    return runs


def _stored_runs(words: Sequence[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    y = size = left = 0.0
    for word in words:
        own = word.style.size
        if len(run) == 1 and size > 1.8 * own and _is_drop_cap(run[0], word):
            word, run = word._replace(left=left, text=run[0].text + word.text), []
        em = own if own > size else size
        is_level = abs(word.y - y) < _SAME_LINE * (em if em < 2 * own else own)
        if run and is_level and (word.left > left - em or _is_turning(word, run)):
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


def _is_drop_cap(letter: Word, word: Word) -> bool:
    beside = -1 < word.left - letter.right < word.style.size and word.text[0].isalpha()
    hangs = 0.8 * word.style.size < letter.y - word.y < letter.style.size
    return beside and hangs and len(letter.text) == 1 and letter.text.isupper()


def _is_turning(word: Word, run: list[Word]) -> bool:
    return any(RIGHT_TO_LEFT.search(other.text) for other in (word, *run[-40:]))


def _with_strays_placed(runs: list[list[Word]]) -> list[list[Word]]:
    """Some programs store a line's superscripts, links or italics after the rest of it."""
    order = sorted(range(len(runs)), key=lambda index: runs[index][0].y)
    for place, index in enumerate(order):
        for other in order[place + 1 : place + _NEIGHBOURS]:
            upper, lower = runs[index], runs[other]
            if not upper:
                break
            if not lower:
                continue
            em = max(upper[0].style.size, lower[0].style.size)
            if lower[0].y - upper[0].y > _SAME_LINE * em:
                break
            if upper[0].left < lower[-1].right + em / 3 and lower[0].left < upper[-1].right + em / 3:
                both = sorted(upper + lower, key=_LEFT)
                if em < 2 * min(upper[0].style.size, lower[0].style.size) and _interlock(both, em):
                    runs[min(index, other)], runs[max(index, other)] = both, []
                    index = min(index, other)
    return [run for run in runs if run]


def _interlock(words: list[Word], em: float) -> bool:
    return len(words) < 400 and all(a.right - b.left < 0.3 * em for a, b in pairwise(words))


def _add_drawn_character(run: list[Word], speck: Box) -> None:
    """Browsers draw bullets as shapes, and TeX draws underscores as rules."""
    left, top, right, bottom = speck
    first = run[0]
    em, width, height = first.style.size, right - left, bottom - top
    if height > 0.18 * em:
        if abs(width - height) < 1 and width < 0.6 * em and 0.2 * em < first.left - right < 1.5 * em:
            run[:1] = [first._replace(left=left, right=right, text="•"), first._replace(spaced=True)]
    elif 0.22 * em < width < 0.7 * em and bottom > first.y - 0.1 * em:
        at = bisect_left(run, left, key=_LEFT)
        if (
            0 < at < len(run)
            and -0.2 * em < left - run[at - 1].right < em / 3
            and run[at].left > right - 0.2 * em
        ):
            run[at] = run[at]._replace(spaced=False)
            run.insert(at, run[at - 1]._replace(left=run[at - 1].right, right=right, text="_", spaced=False))
