"""Carries in a document's text what anydoc's model has no place for."""

# Unicode keeps these for a program's own use.
RAISED, LOWERED, UNTITLED_SLIDE = "\ufdd0\ufdd1", "\ufdd2\ufdd3", "\ufdd4"

# What the Symbol font draws for each code from 0x20 and from 0xA1.
_SYMBOL = dict(enumerate(
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x20
)) | dict(enumerate(
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪€⟩∫", 0xA1
))  # fmt: skip
_WINGDINGS = dict(zip(b"\x20JKLlnoq\xa7\xa8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", " ☺😐☹●■☐☐▪☐←→→✗✓☒☑", strict=True))
_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS}
_PRIVATE_CODES = 0xF000


def marked(text: str, pair: str) -> str:
    return f"{pair[0]}{text}{pair[1]}" if pair and text.strip() else text


def is_picture_font(font: str) -> bool:
    return font.lower() in _FONTS


def as_drawn(text: str, font: str) -> str:
    """In the Symbol font, the `m` of `5 mg` is a μ."""
    if not (signs := _FONTS.get(font.lower())):
        return text
    codes = (ord(sign) % 0x100 if ord(sign) >> 8 in (0, _PRIVATE_CODES >> 8) else None for sign in text)
    return "".join(
        sign if code is None or sign.isspace() else signs.get(code, "\ufffd")
        for sign, code in zip(text, codes, strict=True)
    )
