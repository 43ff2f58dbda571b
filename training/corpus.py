"""Loads the pages and right answers of the corpus."""

import hashlib
import json
import tarfile
import tempfile
import zlib
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

COLLECTIONS = ("wcxb", "snippets", "mozilla")
FOLDS = 5
_SECOND_LEVELS = {"ac", "co", "com", "edu", "gov", "gv", "net", "or", "org"}


class Page(NamedTuple):
    """A saved page and its right answer."""

    collection: str
    html: str
    truth: dict[str, Any]  # its line of truth.jsonl
    digest: str  # of the file's bytes

    @property
    def url(self) -> str | None:
        return self.truth.get("url") or None

    @property
    def site(self) -> str:
        """The site's name without its suffix, so that its national editions count as one."""
        labels = (urlsplit(self.url or "").hostname or "").split(".")[:-1]
        if len(labels) > 1 and labels[-1] in _SECOND_LEVELS:
            labels.pop()
        # Pages without an address are named after their site, as in "daily-2".
        return labels[-1] if labels else str(self.truth["id"]).partition("-")[0]

    @property
    def fold(self) -> int:
        """The page's part in cross-validation, which all pages of a site share."""
        return zlib.crc32(self.site.encode()) % FOLDS


def short_digest(data: bytes) -> str:
    """Enough of a SHA-256 to notice a change."""
    return hashlib.sha256(data).hexdigest()[:8]


def load_corpus(folder: Path, skip_missing: bool = False) -> list[Page]:
    """The pages of every collection in `folder`, which holds each as NAME.tar.xz or unpacked."""
    pages = []
    for name in COLLECTIONS:
        packed = folder / f"{name}.tar.xz"
        if unpacked := next(folder.glob(f"**/{name}/truth.jsonl"), None):
            pages += _load_collection(unpacked.parent, skip_missing)
        elif packed.exists() or not skip_missing:
            with tempfile.TemporaryDirectory() as scratch, tarfile.open(packed) as archive:
                archive.extractall(scratch, filter="data")
                pages += _load_collection(Path(scratch, name), skip_missing)
    return pages


def _load_collection(folder: Path, skip_missing: bool) -> list[Page]:
    # Only the snippets pages are saved in the encodings that they declare.
    content_type = None if folder.name == "snippets" else "text/html; charset=utf-8"
    pages = []
    with (folder / "truth.jsonl").open(encoding="utf-8") as lines:
        # Sorted, since the fitted weights depend on the order.
        for truth in sorted(map(json.loads, lines), key=itemgetter("id")):
            path = folder / "pages" / f"{truth['id']}.html"
            if path.exists() or not skip_missing:
                data = path.read_bytes()
                _, html = html_to_unicode(content_type, data)
                pages.append(Page(folder.name, html, truth, short_digest(data)))
    return pages
