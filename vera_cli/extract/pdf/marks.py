"""The wording by which a list item, a caption or the end of a sentence is known."""

import re

BULLETS = "•●○◦▪▫■□◆◇♦‣⁃∙·▶►▸➢➤✓✔❖・\uf0a7\uf0b7\uf0d8\uf0fc\uf076\uf06c\uf06e\uf0a8"
STROKE = "\u0336"  # follows each letter that is struck out, until the writer marks them
DASHES = "–—*-"
_NUMBER = r"\d{1,3}[.)]|\(\d{1,3}\)|\[\d{1,3}\]|\(?(?:[a-z]|[ivx]{2,4})\)|(?:[a-z]|[ivx]{2,4})\."
# What only looks like a marker: a minus sign, a raised decimal point, and the star of a note on significance.
_SIGN = r"[–-] [$€£]?(?:\d+[.,]\d+(?!\.?\d)|\d[\d,. ]*%?$)|·\d|\* [pP] ?[<≤=]"
MARKER = re.compile(rf"(?!{_SIGN})(?:[{BULLETS}] ?|(?:[{DASHES}]|{_NUMBER}) )(?=\S)")
TICKS = "✓✔□"  # bullets that say yes or no
_ONLY_MARKER = re.compile(rf"[{BULLETS}o{DASHES}]|{_NUMBER}")
CAPTION = re.compile(
    r"(?i:fig(?:ure|ura)?\.?|table(?:au)?|tab(?:elle|la|ella|\.)|abb(?:ildung|\.)|scheme|listing|рис(?:унок|\.)|таблица|图|図|表)"
    r" ?[A-Z]?\d+(?:[.-]\d+)*(?:[.:|]| [^a-z(]|$)"
)
LEADER = re.compile(r"(?:[.·] ?){5,}")
SENTENCE_END = re.compile(r"[.!?:。！？：؟][\u0336\"'”’)\]」』）]*(?: ?\^[\d,–-]+)?$")
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.)|[IVX]+(?=\.))((?:\.\d{1,3})*)\.?\s")
DENSE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60\u0e00-\u0e7f"  # scripts with no space between words


def is_marker(text: str) -> bool:
    return _ONLY_MARKER.fullmatch(text) is not None


def ends_sentence(text: str) -> bool:
    return SENTENCE_END.search(text[-24:]) is not None
