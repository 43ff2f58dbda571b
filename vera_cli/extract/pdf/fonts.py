"""Tells bold, italic and fixed-width fonts from the rest."""

import re
from ctypes import c_void_p, cast, create_string_buffer
from functools import lru_cache

from pypdfium2 import raw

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
_EAST_ASIAN = re.compile(r"(?i)mincho|gothic|song|sun|hei|kai|ming|batang|gulim|dotum|cjk|ipa|ryumin")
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
        bool(_MONO.search(name) or (flags & _FIXED_PITCH and not _EAST_ASIAN.search(name))),
    )
