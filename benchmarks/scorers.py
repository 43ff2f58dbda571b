"""Loads the scorers that are kept beside the corpus, outside the project."""

import importlib
import sys
from pathlib import Path
from types import ModuleType


def load_scorer(shared: Path, name: str) -> ModuleType:
    """A scorer imports its neighbours by their bare names."""
    sys.path.insert(0, str(shared / "scoring"))
    try:
        return importlib.import_module(name)
    finally:
        del sys.path[0]
