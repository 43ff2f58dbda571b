"""Times the reading of office files and books, beside markitdown with its docx, pptx and xlsx extras."""

import argparse
import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vera_cli.extract.markdown.style import Style
from vera_cli.extract.office.reader import read_office

ROUNDS = 3


def main() -> None:
    from markitdown import MarkItDown

    parser = argparse.ArgumentParser(prog="python -m benchmarks.office", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    peer = MarkItDown()

    def markitdown(body: bytes, suffix: str) -> object:
        return peer.convert_stream(io.BytesIO(body), file_extension=suffix)

    print("| File | vera, CPU ms | markitdown, CPU ms |\n|---|---|---|")
    for file in parser.parse_args().files:
        body = file.read_bytes()
        readers = (partial(read_office, body, Style(""), False), partial(markitdown, body, file.suffix))
        rounds = [[cpu_ms(reader) for reader in readers] for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*rounds, strict=True))  # the best leaves out the loading
        print(f"| {file.name} | {ours:.0f} | {theirs:.0f} |", flush=True)


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


if __name__ == "__main__":
    main()
