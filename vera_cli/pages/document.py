"""A document before it is read: its bytes, and which kind it is."""

import io
import os
import re
from typing import BinaryIO, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.kinds import KINDS, Opening
from vera_cli.pages.page import Source
from vera_cli.runtime.streams import open_input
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

_CODE_SUFFIXES = ("cfg", "conf", "ini", "json", "jsonl", "pl", "py", "r", "rb", "sh", "toml", "yaml", "yml")

_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_HTML_TAGS = (
    "html head body title meta link base script noscript style template iframe frameset header footer nav "
    "main article aside section div span p h[1-6] a b i u s em strong small font center code pre blockquote "
    "br hr ul ol li dl dt dd table tbody tr td figure img picture video form input button label details"
)
_WHOLE_PAGE = r"<(?:!doctype\s+html|html)[\s>]"
_FRAGMENT = rf"<(?:{_HTML_TAGS.replace(' ', '|')})[\s/>]|<!--|\Z"
_MARKDOWN = r"(?m)^(?:#{1,6} \S|```)"
# Before a page there may be headers, or a warning from the site's own code. But these mean a quotation.
_QUOTING = r'^\s*(?:[{\[#]|<\?xml)|```|"""|[\w,:][ `]+\Z|[`"\']\Z'
# Control characters that text has no use for. Escape and backspace are in logs and man pages.
_BINARY_BYTES = bytes({*range(0x20)} - {*b"\a\b\t\n\v\f\r\x1a\x1b"})
_USE_FETCH = by_audience("For a URL, use vera fetch.", "For a URL, use fetch().", "")


class Document(NamedTuple):
    kind: str  # "html", "text" or one of `KINDS`
    body: bytes
    url: str | None = None
    content_type: str | None = None
    from_web: bool = False  # and so can send its reader on to another URL
    refresh: str = ""  # its Refresh header
    refusal: str = ""  # the HTTP error that it came with; then the only question is whether it is a challenge
    path: str = ""  # of a saved one


class Redirect(NamedTuple):
    location: str


class NotModified:
    """The answer to a conditional request, when the copy still holds."""


class Head(NamedTuple):
    """The start of any response."""

    status: int
    headers: dict[str, str]  # by lower-case name

    @property
    def is_not_modified(self) -> bool:
        return self.status == 304


class NotFound(VeraError):
    """A 404 with a page, whose scripts may yet show what was asked for."""

    def __init__(self, page: Document) -> None:
        super().__init__("http_error", page.refusal)
        self.page = page._replace(refusal="")


def kind_of(content_type: str | None, name: str, start: bytes) -> str:
    """Decides from a signature, the type, the name of the file or URL, or the first bytes; or refuses."""
    declared = _media_type(content_type or "")
    media = _TYPES_BY_SUFFIX.get(_suffix(name), "") if declared in _VAGUE_TYPES else declared
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in (content_type or "").lower()
    text = start.decode("utf-16" if wide else "utf-8-sig", "replace")
    looks_like_html = _looks_like_html(text)
    opening = Opening(media, _suffix(name), start, text, looks_like_html)
    if told := next((key for key, kind in KINDS.items() if kind.matches(opening)), None):
        return told
    if media.startswith(_NOT_TEXT_TYPES):
        raise _unsupported(media)
    if not (wide or looks_like_html) and _looks_binary(start):
        raise _unsupported(media if media.startswith("application/") else "binary data")
    is_xhtml = media in _XML_TYPES and _starts_with(_WHOLE_PAGE, text)
    return "html" if media in _HTML_TYPES or is_xhtml or (looks_like_html and not media) else "text"


def _looks_like_html(text: str) -> bool:
    page = re.search(_WHOLE_PAGE, text, re.IGNORECASE)
    if page and (_starts_with(_WHOLE_PAGE, text) or not re.search(_QUOTING, text[: page.start()])):
        return True
    return _starts_with(_FRAGMENT, text) and not re.search(_MARKDOWN, text)  # a README may open with a tag


def _looks_binary(start: bytes) -> bool:
    return len(start) - len(start.translate(None, _BINARY_BYTES)) > max(2, len(start) // 50)


def _starts_with(pattern: str, text: str) -> bool:
    return bool(re.match(f"{_PROLOGUE}(?:{pattern})", text, re.IGNORECASE | re.DOTALL))


def one_content_type(values: list[str]) -> str | None:
    """Of several types a browser takes the last, unless that only repeats one without its charset."""
    chosen = None
    for value in re.findall(r'(?:"[^"]*"|[^,])+', ",".join(values)):
        media = _media_type(value)
        adds_nothing = chosen and media == _media_type(chosen) and "charset" not in value.lower()
        if re.fullmatch(r"[\w.+-]+/[\w.+-]+", media) and not adds_nothing:
            chosen = value.strip()
    return chosen


def may_be_markdown(document: Document) -> bool:
    """Whether a text's lines that start with `#` can be headings, and not comments."""
    media = _media_type(document.content_type or "")
    is_vague = media in (*_VAGUE_TYPES, "text/plain")
    return "markdown" in media or (
        is_vague and _suffix(document.path or document.url or "") not in _CODE_SUFFIXES
    )


def size_limit(kind: str) -> int:
    return KINDS[kind].size_limit if kind in KINDS else limits.PAGE_BYTES


def is_slow_to_read(document: Document) -> bool:
    kind = KINDS.get(document.kind)
    return bool(kind and kind.is_slow) or len(document.body) > limits.LARGE_PAGE_BYTES


def challenge(status: object) -> VeraError:
    hint = by_audience("Use a browser.", "Use a browser.", "Try another source.")
    return VeraError("blocked", f"the site answered with a bot challenge ({status})", hint)


def _media_type(content_type: str) -> str:
    return re.split(r"[;\s]", content_type.strip().lower())[0]


def _suffix(name: str) -> str:
    """Of a URL, only the path counts: `example.md` is a site in Moldova."""
    path = re.sub(r"^[^/]*//[^/?#]*|[?#].*", "", name) if "://" in name else name
    return path.rpartition(".")[2].lower() if "." in path else ""


def _unsupported(what: str) -> VeraError:
    return VeraError(
        "unsupported_content",
        f"this is {what[:80]}; vera reads HTML, PDF, office files, EPUB and text of any kind",
    )


def path_of(source: Source) -> str | None:
    """The path that `source` names, or None for a document in hand: bytes, or text with a tag or lines."""
    if isinstance(source, os.PathLike):
        return os.fsdecode(source)
    return source if isinstance(source, str) and source and "<" not in source and "\n" not in source else None


def load_source(source: Source, url: str | None) -> Document:
    if (path := path_of(source)) is not None:
        try:
            with open_input(path) as file:
                return _load(file, (url or path) if path == "-" else path, url, None)
        except OSError as error:
            hint = _USE_FETCH if path.startswith(("http://", "https://")) else ""
            hint = "Name the files in it." if isinstance(error, IsADirectoryError) else hint
            raise VeraError("file", f"cannot read the file: {error.strerror}", hint) from None
    if isinstance(source, str):  # it has been decoded, whatever its <meta> says
        body = io.BytesIO(source.encode(errors="replace"))
        return _load(body, url or "", url, "application/octet-stream; charset=utf-8")
    if isinstance(source, bytes | bytearray | memoryview):
        return _load(io.BytesIO(source), url or "", url, None)
    raise VeraError("usage", f"a document is a path, bytes or a string, not {type(source).__name__}")


def _load(file: BinaryIO, name: str, url: str | None, content_type: str | None) -> Document:
    start = file.read(SNIFF_BYTES)
    kind = kind_of(content_type, name, start)
    body = start + file.read(size_limit(kind) + 1 - len(start))
    if len(body) > size_limit(kind):
        raise VeraError("too_large", f"the file is over the limit of {size_limit(kind) // limits.MIB} MiB")
    return Document(kind, body, url, content_type, path=name)
