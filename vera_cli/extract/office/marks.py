"""Carries in a document's text what anydoc's model has no place for."""

import re

# Unicode keeps these for a program's own use.
RAISED, LOWERED, UNTITLED_SLIDE = "\ufdd0\ufdd1", "\ufdd2\ufdd3", "\ufdd4"
LINK_START, LINK_TEXT, LINK_END = "\ufdd5", "\ufdd6", "\ufdd7"
IN_FONT = "\ufdd9"  # before a font's name, its text, and what follows
STRUCK = "\ufdda\ufddb"
OWN_FONT = "\ufddc"  # where the font of a cell gives way to those of its parts
FILLER = "\ufdd8"  # keeps a cell from being empty

# What the Symbol font draws for each code from 0x20 and from 0xA1.
_SYMBOL = dict(enumerate(
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x20
)) | dict(enumerate(
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪€⟩∫", 0xA1
))  # fmt: skip
_WINGDINGS = dict(
    zip(b"(*CDFJKLlmnopqruvx\x9f\xa1\xa4\xa7\xa8\xab\xd8", "☎✉👍👎☞☺😐☹●○■☐☐☐☐◆❖☒•○◉▪☐★➢", strict=True)
)
_WINGDINGS |= {0x20: " "} | dict(enumerate("←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳", 0xDF)) | dict(enumerate("✗✓☒☑", 0xFB))
_WINGDINGS_2 = dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True))
_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS, "wingdings 2": _WINGDINGS_2}
_PRIVATE_CODES = re.compile("[\uf020-\uf0ff]")


def linked(text: str, url: str) -> str:
    return f"{LINK_START}{url}{LINK_TEXT}{text}{LINK_END}" if url and text.strip() else text


def tick(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def marked(text: str, pair: str) -> str:
    return f"{pair[0]}{text}{pair[1]}" if pair and text.strip() else text


def is_picture_font(font: str) -> bool:
    return font.lower() in _FONTS


def as_drawn(text: str, font: str, symbol_font: str = "") -> str:
    """In the Symbol font, the `m` of `5 mg` is a μ. Where signs have private codes, the rest is words."""
    has_private = not text.isascii() and _PRIVATE_CODES.search(text)
    if not (signs := _FONTS.get(((has_private and symbol_font) or font).lower())):
        return text
    drawn = _PRIVATE_CODES if has_private else re.compile("[!-~\xa1-\xff]")
    return drawn.sub(lambda sign: signs.get(ord(sign[0]) % 0x100, "\ufffd"), text)
