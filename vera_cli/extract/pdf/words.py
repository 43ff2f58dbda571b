"""Asks pdfium where each word of a page stands, and in what style."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from ctypes import byref, c_double, c_float, c_void_p, cast, create_string_buffer
from functools import lru_cache
from itertools import compress, count, repeat
from operator import ne
from typing import Any

from pypdfium2 import raw

from vera_cli.extract.pdf import calls
from vera_cli.extract.pdf.bidi import RIGHT_TO_LEFT
from vera_cli.extract.pdf.types import Box, TextStyle, Word

# pdfium puts U+FFFE for a hyphen at the end of a line, and no line break after it.
_WORD = re.compile(r"[^\s\ufffe]+\ufffe?|\ufffe")
_CHARACTER = re.compile(r"\S")
_LINE = re.compile(r"[^\n]+")
_EAST_ASIAN = re.compile("[\u3040-\u9fff]")
_new = tuple.__new__  # half the cost of calling a named tuple
_Setting = tuple[TextStyle, int, float, int]  # a text object's style, direction, baseline and heading tag
_HAN_OR_KANA = re.compile("[\u2e80-\u9fff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uff60]{1,3}$")
_STOPS = "、。，．"
_SHORTEST = 5
# Besides the plain words, the short forms of TeX's, URW's, Libertine's and the typesetters' own fonts.
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi(?!l)|semib|-medi(?:ital)?$|^(?:cm|ec|sf|tc)(?:ss)?(?:bx|b\d|sx|bi))"
    r"|[.-](?:B|BI|Bd\w*|Sb|SB)(?:\+\w+)?$|^Lin\w+[TO][BZ]I?$|-W[6-9]"
)
_ITALIC = re.compile(
    r"(?i:ital|obli|slant|^(?:cm|ec|sf)(?:bx)?(?:ti|sl|bi|si|ssi))|[.-](?:B?I|\w*It)(?:\+\w+)?$|^Lin\w+[TO][BZ]?I$"
)
_MONO = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|code|nimbusmon|cursor|lettergothic"
    r"|^(?:cm|ec|sf|tc|tx|t1x)(?:sl|i|b)?tt|^cmtex|^sf[is]t\d"
)
# These have fixed widths and say so, but are for prose.
_EAST_ASIAN_FONT = re.compile(r"(?i)mincho|gothic|song|sun|hei|kai|ming|batang|gulim|dotum|cjk|ipa|ryumin")
_FIXED_PITCH, _ITALIC_FLAG, _FORCE_BOLD = 1, 1 << 6, 1 << 18

# Word processors give the Symbol font's characters as private ones, at U+F000 plus their place in the font.
_SYMBOLS = {
    0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA2: "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
    0xC4: "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
    0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
}
SYMBOL_FONT = {
    0xF000 + start + at: sign for start, signs in _SYMBOLS.items() for at, sign in enumerate(signs)
}

Face = tuple[str, bool, bool, bool]  # the name, and whether it is bold, italic and of fixed width


def upright(box: Box, direction: int) -> Box:
    """A box of the page (left, top, right, bottom, y upward) as one who reads in `direction` sees it."""
    left, top, right, bottom = box
    if direction == 90:
        return bottom, left, top, right
    if direction == 180:
        return -right, bottom, -left, top
    if direction == 270:
        return -top, -right, -bottom, -left
    return left, -top, right, -bottom


def read_words(
    text_page: Any, text: str, indexes: Sequence[int], tags: Mapping[int, int]
) -> dict[int, list[Word]]:
    """The words in the order stored, by the direction they run in: degrees anticlockwise."""
    page = calls.handle(text_page)
    spans, owners = _spans(page, _word_spans(text), indexes)
    firsts = calls.boxes_at(page, [indexes[start] for start, _ in spans])
    lasts = calls.boxes_at(page, [indexes[end - 1] for _, end in spans])
    settings = _Settings(page, tags)
    words = defaultdict(list)
    current: int | None = -1
    for at, (start, end), owner in zip(range(0, len(firsts), 4), spans, owners, strict=True):
        if owner != current:
            current = owner
            style, direction, y, tag = settings.of(owner, indexes[start])
            is_symbol, step = "Symbol" in style.font, 0.7 * style.size
        left, right, heading, baseline = firsts[at], lasts[at + 2], direction, y
        box = left, firsts[at + 1], right, firsts[at + 3]
        if direction or firsts[at + 3] - lasts[at + 3] > step:
            first, last = firsts[at : at + 4], lasts[at : at + 4]
            box = _around(first, last)
            if direction % 90:
                left = settings.origin(indexes[start], direction)[0]
                middle = _along((last[0] + last[2]) / 2, (last[1] + last[3]) / 2, direction)[0]
                right = 2 * middle - settings.origin(indexes[end - 1], direction)[0]
            else:
                heading = direction or 270  # upright letters, one under another
                left, _, _, edge = upright((first[0], first[1], first[2], first[3]), heading)
                right = upright((last[0], last[1], last[2], last[3]), heading)[2]
                baseline = y if direction else edge
        elif right < left:  # a ligature's letters, or mirrored ones
            box = _around(firsts[at : at + 4], lasts[at : at + 4])
        spaced = text[start - 1] == " "
        letters = text[start:end]
        if is_symbol:
            letters = letters.translate(SYMBOL_FONT)
        words[heading].append(
            _new(Word, (left, right, baseline, letters, style, spaced, tag, owner, box, start))
        )
    if _EAST_ASIAN.search(text):
        words[270] += take_vertical(words[0])
    return words


def letter_boxes(text_page: Any, indexes: Sequence[int], word: Word) -> list[Box]:
    edges = iter(calls.boxes_at(calls.handle(text_page), indexes[word.start : word.start + len(word.text)]))
    return list(zip(edges, edges, edges, edges, strict=True))


def _along(x: float, y: float, direction: int) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(direction)), math.sin(math.radians(direction))
    return x * cos + y * sin, x * sin - y * cos


def _around(a: Sequence[float], b: Sequence[float]) -> Box:
    return min(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3])


def _word_spans(text: str) -> list[tuple[int, int]]:
    if not RIGHT_TO_LEFT.search(text):
        return [word.span() for word in _WORD.finditer(text)]
    # Right-to-left text is put in order from where each letter stands.
    return [
        word.span()
        for line in _LINE.finditer(text)
        for word in (_CHARACTER if RIGHT_TO_LEFT.search(line[0]) else _WORD).finditer(text, *line.span())
    ]


def _spans(
    page: c_void_p, spans: list[tuple[int, int]], indexes: Sequence[int]
) -> tuple[list[tuple[int, int]], list[int | None]]:
    """Cuts words where one text object ends and the next begins, and gives each piece's object."""
    firsts = list(map(calls.object_at, repeat(page), [indexes[start] for start, _ in spans]))
    pieces: list[tuple[int, int]] = []
    owners: list[int | None] = []
    done = 0
    for place in compress(count(), map(ne, firsts, [*firsts[1:], -1])):  # only an object's last word is cut
        (start, end), owner = spans[place], firsts[place]
        if end - start == 1 or (last := calls.object_at(page, indexes[end - 1])) == owner:
            continue
        pieces += spans[done:place]
        owners += firsts[done:place]
        done = place + 1
        for at in range(start + 1, end):
            if (other := calls.object_at(page, indexes[at])) != owner:
                pieces.append((start, at))
                owners.append(owner)
                start, owner = at, other
                if owner == last:
                    break
        pieces.append((start, end))
        owners.append(owner)
    return pieces + spans[done:], owners + firsts[done:]


class _Settings:
    """How the text objects of one page are set."""

    def __init__(self, page: c_void_p, tags: Mapping[int, int]) -> None:
        self._page, self._tags = page, tags
        self._faces: dict[int | None, Face] = {}
        self._known: dict[tuple[Any, ...], tuple[TextStyle, int]] = {}
        self._matrix, self._x, self._y = (c_float * 6)(), c_double(), c_double()
        self._x_and_y = byref(self._x), byref(self._y)

    def of(self, owner: int | None, index: int) -> _Setting:
        page, text_object = self._page, c_void_p(owner)
        calls.matrix_at(page, index, self._matrix)
        key: tuple[Any, ...] = (
            calls.font_of(text_object),
            calls.font_size_at(page, index),
            *self._matrix[:4],
        )
        style, direction = self._known.get(key) or self._known.setdefault(key, self._style(*key))
        tag = self._tags.get(calls.content_id_of(text_object), 0) if self._tags else 0
        return style, direction, self.origin(index, direction)[1], tag

    def origin(self, index: int, direction: int) -> tuple[float, float]:
        calls.origin_at(self._page, index, *self._x_and_y)
        x, y = self._x.value, self._y.value
        return _along(x, y, direction) if direction else (x, -y)

    def _style(
        self, font: int | None, size: float, a: float, b: float, c: float, d: float
    ) -> tuple[TextStyle, int]:
        if font not in self._faces:
            self._faces[font] = face_of(font)
        height = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
        if not math.isfinite(height):
            return TextStyle(1.0), 0
        angle = math.degrees(math.atan2(b * size, a * size))
        square = round(angle / 90) * 90  # a scan's text layer is a little askew
        direction = square if abs(angle - square) < 5 else round(angle)
        return TextStyle(max(round(height, 1), 0.1), *self._faces[font]), direction % 360


def take_vertical(words: list[Word]) -> list[Word]:
    """Removes such characters from `words`, and returns them as one who reads downward sees them."""
    stacks: list[list[Word]] = []
    for word in words:
        if stacks and _is_under(word, stacks[-1]):
            stacks[-1].append(word)
        else:
            stacks.append([word])
    kept: list[Word] = []
    turned: list[Word] = []
    follows = False
    for stack in stacks:
        first, em = stack[0], stack[0].style.size
        is_tail = follows and 0 < -first.left - turned[-1].y < 3 * em  # the short last line of a paragraph
        steps = sum(len(word.text) for word in stack[:-1])
        is_solid = stack[-1].y - first.y <= 1.12 * em * steps  # a table's rows are further apart
        follows = is_solid and (len(stack) >= _SHORTEST or (is_tail and bool(_HAN_OR_KANA.match(first.text))))
        if not follows:
            kept += stack
            continue
        at = first.y - em
        for word in stack:
            turned.append(word._replace(left=at, right=at + len(word.text) * em, y=-first.left, spaced=False))
            at = turned[-1].right
    words[:] = kept
    return turned


def _is_under(word: Word, stack: list[Word]) -> bool:
    """Loosely, since punctuation and small kana sit in a corner of their square."""
    last, em = stack[-1], word.style.size
    if not (_HAN_OR_KANA.match(word.text) and _HAN_OR_KANA.match(last.text)):
        return False
    aside, step = abs(word.left - stack[0].left) / em, (word.y - last.y) / em
    if word.text[0] in _STOPS:
        return len(stack) > 1 and aside < 1 and -0.3 < step < 2
    return aside < 0.5 and 0.1 < step < len(last.text) + (1.6 if last.text[-1] in _STOPS else 0.9)


def face_of(url: int | None) -> Face:
    font = cast(c_void_p(url), raw.FPDF_FONT)
    name = create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    return _face(name.value.decode("latin-1"), max(raw.FPDFFont_GetFlags(font), 0))


@lru_cache(maxsize=512)
def _face(name: str, flags: int) -> Face:
    name = re.sub(r"^[A-Z]{6}\+|\+\w\w$|-Identity-[HV]$", "", name)
    return (
        name,
        bool(flags & _FORCE_BOLD or _BOLD.search(name)),
        bool(flags & _ITALIC_FLAG or _ITALIC.search(name)),
        bool(_MONO.search(name) or (flags & _FIXED_PITCH and not _EAST_ASIAN_FONT.search(name))),
    )
