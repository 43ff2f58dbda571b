"""Makes the `manuals` collection from Debian's packages: python -m training.manuals FOLDER

A manual's main element is its right answer. None of these manuals is among those that vera is scored on.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from turbohtml import parse

_LIST_PATH = Path(__file__).with_name("manuals.tsv")
_PAGES_A_PACKAGE = 8
_LARGEST_FILE = 120_000
_SHORTEST_ANSWER = 200


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.manuals", description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the folder `manuals`")
    folder = parser.parse_args().folder / "manuals"
    (folder / "pages").mkdir(parents=True)
    numbers: Counter[str] = Counter()
    with _LIST_PATH.open(encoding="utf-8") as lines, (folder / "truth.jsonl").open("w") as truths:
        for site, package, files, element, navigation in list(csv.reader(lines, delimiter="\t"))[1:]:
            for data, content in _sample(package, files, element, navigation):
                numbers[site] += 1
                name = f"{site}-{numbers[site]}"
                (folder / f"pages/{name}.html").write_bytes(data)
                print(json.dumps({"id": name, "type": "manual", "content": content}), file=truths)
    print(f"Wrote {numbers.total()} pages of {len(numbers)} manuals to {folder}")


def _sample(package: str, files: str, element: str, navigation: str) -> Iterator[tuple[bytes, str]]:
    """Some of the package's pages, each with the text of its main element."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True)
        subprocess.run(["dpkg", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
        paths = sorted(path for path in Path(scratch).rglob(files) if not path.is_symlink())
        random.Random(package).shuffle(paths)
        if index := next((path for path in paths if path.name.startswith("index.")), None):
            paths.insert(0, paths.pop(paths.index(index)))  # so that lists of contents are seen too
        wanted = _PAGES_A_PACKAGE
        for path in paths:
            if wanted and len(data := path.read_bytes()) <= _LARGEST_FILE:
                main = parse(data.decode(errors="replace")).select_one(element)
                content = main.remove(f"script, style, {navigation or 'nav'}").to_text() if main else ""
                if len(content) >= _SHORTEST_ANSWER and "\ufffd" not in content:
                    wanted -= 1
                    yield data, content


if __name__ == "__main__":
    main()
