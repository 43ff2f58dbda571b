"""Checks that a corpus is the one behind the shipped model: python -m training.manifest CORPUS"""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

from training.corpus import Page, load_corpus, short_digest

MANIFEST_PATH = Path(__file__).with_name("manifest.tsv")
_HEADER = "collection\tid\tpage\tlabels"


class Digests(NamedTuple):
    page: str
    labels: str


Manifest = dict[tuple[str, str], Digests]  # by collection and ID


def manifest_of(pages: list[Page]) -> Manifest:
    return {(page.collection, page.truth["id"]): Digests(page.digest, _labels_digest(page)) for page in pages}


def _labels_digest(page: Page) -> str:
    """A digest of the page's labels, however their line in `truth.jsonl` is spaced, ordered or escaped."""
    return short_digest(json.dumps(page.truth, sort_keys=True, separators=(",", ":")).encode())


def read_manifest(path: Path = MANIFEST_PATH) -> Manifest:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:])
    return {(collection, page_id): Digests(page, labels) for collection, page_id, page, labels in rows}


def write_manifest(manifest: Manifest, path: Path = MANIFEST_PATH) -> None:
    lines = [_HEADER, *("\t".join((*key, *digests)) for key, digests in manifest.items())]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def differences(found: Manifest, listed: Manifest) -> list[str]:
    """A line for each way in which a page is not as listed."""
    lines = []
    for key in listed | found:
        name = "/".join(key)
        if key not in found:
            lines.append(f"{name}: missing")
        elif key not in listed:
            lines.append(f"{name}: not in the manifest")
        else:
            if found[key].page != listed[key].page:
                lines.append(f"{name}: the page differs")
            if found[key].labels != listed[key].labels:
                lines.append(f"{name}: the labels differ")
    return lines


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares what `load_checked_corpus` takes."""
    parser.add_argument("corpus", type=Path, nargs="+", help="folders that hold the collections")
    parser.add_argument(
        "--allow-differences", action="store_true", help="go on even if the corpus differs from the manifest"
    )


def load_checked_corpus(folders: list[Path], allow_differences: bool) -> list[Page]:
    """The corpus, after naming on stderr each page that differs from the manifest. Exits unless allowed."""
    pages = load_corpus(*folders)
    if not pages:
        sys.exit(f"{folders[0]} holds no collection. training/README.md says how to make them.")
    if lines := differences(manifest_of(pages), read_manifest()):
        print(*lines, f"Differences from training/manifest.tsv: {len(lines)}.", sep="\n", file=sys.stderr)
        if not allow_differences:
            sys.exit("The model and scores would not be the published ones. --allow-differences goes on.")
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.manifest", description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--write", action="store_true", help="make the manifest list this corpus")
    arguments = parser.parse_args()
    if arguments.write:
        write_manifest(manifest_of(load_corpus(*arguments.corpus)))
    print(f"Checked {len(load_checked_corpus(arguments.corpus, arguments.allow_differences))} pages")


if __name__ == "__main__":
    main()
