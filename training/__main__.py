"""Rebuilds the extraction model: python -m training CORPUS"""

import argparse
import json
from pathlib import Path

from training.fit import Trainer
from training.manifest import add_corpus_arguments, load_checked_corpus
from vera_cli.extract.model.classifier import MODEL_PATH


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description="Rebuild the extraction model.")
    add_corpus_arguments(parser)
    arguments = parser.parse_args()
    pages = load_checked_corpus(arguments.corpus, arguments.allow_differences)
    data = json.dumps(Trainer(pages).fit(), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    size = Path(MODEL_PATH).write_bytes(f"{data}\n".encode())
    print(f"Wrote {MODEL_PATH}: {size / 1000:.0f} kB from {len(pages)} pages")


if __name__ == "__main__":
    main()
