"""A document before it is read: its bytes, and which kind it is."""

import re
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.wording import by_audience

SNIFF_BYTES = 1024

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_XML_TYPES = ("text/xml", "application/xml")
_VAGUE_TYPES = (
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/unknown",
    "unknown/unknown",
)
_NOT_TEXT_TYPES = ("image/", "audio/", "video/", "font/")
# Saved pages have all sorts of names (`index.php`, `node.js`, `example.com`), so most say nothing.
_TYPES_BY_SUFFIX = {
    **dict.fromkeys(("html", "htm", "xhtml"), "text/html"),
    **dict.fromkeys(("txt", "csv", "tsv", "rst", "md", "markdown", "json", "jsonl"), "text/plain"),
    "svg": "image/svg+xml",
}

_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_HTML_TAGS = (
    "html head body title meta link base script noscript style template iframe frameset header footer nav "
    "main article aside section div span p h[1-6] a b i u s em strong small font center code pre blockquote "
    "br hr ul ol li dl dt dd table tbody tr td figure img picture video form input button label details"
)
_WHOLE_PAGE = r"<(?:!doctype\s+html|html)[\s>]"
_STARTS_AS_HTML = (
    rf"{_PROLOGUE}(?:<(?:{_HTML_TAGS.replace(' ', '|')})[\s/>]|<!--)"
    rf"|(?:{_PROLOGUE}|[^`=\[{{#]*?){_WHOLE_PAGE}"  # as after a warning from the site's own code
)
# Control characters that text has no use for. Escape and backspace are in logs and man pages.
_BINARY_BYTES = bytes({*range(0x20)} - {*b"\a\b\t\n\v\f\r\x1a\x1b"})


class Document(NamedTuple):
    kind: str  # "html", "text" or "pdf"
    body: bytes
    url: str | None = None
    content_type: str | None = None
    from_web: bool = False  # and so can send its reader on to another address
    refresh: str = ""  # its Refresh header
    refusal: str = ""  # the HTTP error that it came with; then the only question is whether it is a challenge


class Refresh(VeraError):
    """The document is only a stop on the way to `message`, an address."""


def kind_of(content_type: str | None, name: str, start: bytes) -> str:
    """Decides from the type, then the name of the file or address, then the first bytes; or refuses it."""
    declared = _media_type(content_type or "")
    vague = declared in _VAGUE_TYPES
    media = _TYPES_BY_SUFFIX.get(_suffix(name), "") if vague else declared
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in (content_type or "").lower()
    text = start.decode("utf-16" if wide else "utf-8-sig", "replace")
    is_html = re.match(_STARTS_AS_HTML, text, re.IGNORECASE | re.DOTALL)
    before, marker, _ = text.partition("%PDF-")
    # PDF readers skip junk before the marker. A page or a text may quote the marker, though.
    quoted = before.strip() and (media or is_html or not re.search(r"\d \d+ obj", text))
    if media == "application/pdf" or (marker and not quoted):
        return "pdf"
    if media.startswith(_NOT_TEXT_TYPES):
        raise _unsupported(media)
    if not wide and len(start) - len(start.translate(None, _BINARY_BYTES)) > max(2, len(start) // 100):
        raise _unsupported(declared if declared.startswith("application/") and not vague else "binary data")
    is_xhtml = media in _XML_TYPES and re.match(_PROLOGUE + _WHOLE_PAGE, text, re.IGNORECASE | re.DOTALL)
    return "html" if media in _HTML_TYPES or is_xhtml or (is_html and not media) else "text"


def one_content_type(values: list[str]) -> str | None:
    """Of several types a browser takes the last, unless that only repeats one without its charset."""
    chosen = None
    for value in re.findall(r'(?:"[^"]*"|[^,])+', ",".join(values)):
        media = _media_type(value)
        adds_nothing = chosen and media == _media_type(chosen) and "charset" not in value.lower()
        if re.fullmatch(r"[\w.+-]+/[\w.+-]+", media) and not adds_nothing:
            chosen = value.strip()
    return chosen


def size_limit(kind: str) -> int:
    return limits.PDF_BYTES if kind == "pdf" else limits.PAGE_BYTES


def challenge(status: object) -> VeraError:
    hint = by_audience("Use a browser.", "Use a browser.", "Try another source.")
    return VeraError("blocked", f"the site answered with a bot challenge ({status})", hint)


def _media_type(content_type: str) -> str:
    return re.split(r"[;\s]", content_type.strip().lower())[0]


def _suffix(name: str) -> str:
    """Of an address, only the path counts: `example.md` is a site in Moldova."""
    path = re.sub(r"^[^/]*//[^/?#]*|[?#].*", "", name) if "://" in name else name
    return path.rpartition(".")[2].lower() if "." in path else ""


def _unsupported(what: str) -> VeraError:
    return VeraError("unsupported_content", f"this is {what[:80]}; vera reads HTML, PDF and text of any kind")
