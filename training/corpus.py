"""Loads the pages and right answers of the corpus."""

import hashlib
import json
import tarfile
import tempfile
import zlib
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from vera_cli.extract.decoding import decode

COLLECTIONS = ("wcxb", "snippets", "mozilla", "magic", "manuals", "daniel")
MEASURED_ONLY = "daniel"  # its licence rules out training, and so it shows how the model does on the unknown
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
        # Pages without a URL are named after their site, as in "daily-2".
        return labels[-1] if labels else str(self.truth["id"]).partition("-")[0]

    @property
    def fold(self) -> int:
        """The page's part in cross-validation, which all pages of a site share."""
        return zlib.crc32(self.site.encode()) % FOLDS


def short_digest(data: bytes) -> str:
    """Enough of a SHA-256 to notice a change."""
    return hashlib.sha256(data).hexdigest()[:8]


def load_corpus(*folders: Path) -> list[Page]:
    """The pages of the collections that `folders` hold, each as NAME.tar.xz or unpacked."""
    pages = []
    for name, folder in product(COLLECTIONS, folders):
        if unpacked := next(folder.glob(f"**/{name}/truth.jsonl"), None):
            pages += _load_collection(unpacked.parent)
        elif (packed := folder / f"{name}.tar.xz").exists():
            with tempfile.TemporaryDirectory() as scratch, tarfile.open(packed) as archive:
                archive.extractall(scratch, filter="data")
                pages += _load_collection(Path(scratch, name))
    return pages


def _load_collection(folder: Path) -> list[Page]:
    pages = []
    # Their makers converted these to UTF-8, and left each page's own label.
    content_type = "text/html; charset=utf-8" if folder.name in ("mozilla", "wcxb", "daniel") else None
    with (folder / "truth.jsonl").open(encoding="utf-8") as lines:
        # Sorted, since the fitted weights depend on the order.
        for truth in sorted(map(json.loads, lines), key=itemgetter("id")):
            path = folder / "pages" / f"{truth['id']}.html"
            if path.exists():
                data = path.read_bytes()
                pages.append(Page(folder.name, decode(content_type, data), truth, short_digest(data)))
    return pages
