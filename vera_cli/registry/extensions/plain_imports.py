"""Lets an extension write `import helper` for a file of its own, without getting another extension's."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vera_cli import limits
from vera_cli.errors import VeraError

_on_the_path: dict[str, set[str]] = {}  # the folders that were added to sys.path, and the files in each
_turns: dict[str, threading.Lock] = {}  # by file name, held while an extension with that file loads


@contextmanager
def plain_imports(script: Path, neighbours: list[Path]) -> Iterator[None]:
    """For loading `script`. It does nothing if one of its home's `neighbours` has a file of the same name.

    Extensions in different homes take turns instead, and each keeps the modules that it has imported.
    """
    modules = (*script.parent.glob("*.py"), *(path.parent for path in script.parent.glob("*/__init__.py")))
    names = {module.name for module in modules if module != script}
    with ExitStack() as turns:
        if names and not any(next(folder.rglob(name), None) for folder in neighbours for name in names):
            for name in sorted(names):
                if not _turns.setdefault(name, threading.Lock()).acquire(timeout=limits.EXTENSION_SECONDS):
                    raise VeraError("timeout", f"another extension that has a {name} is still loading")
                turns.callback(_turns[name].release)
            for folder in [folder for folder, theirs in list(_on_the_path.items()) if names & theirs]:
                _take_off_the_path(folder)
            _on_the_path[str(script.parent)] = names
            sys.path.append(str(script.parent))  # last, so that its files shadow nothing
        yield


def _take_off_the_path(folder: str) -> None:
    names = {name.removesuffix(".py") for name in _on_the_path.pop(folder, ())}
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in names and str(getattr(module, "__file__", "")).startswith(folder):
            del sys.modules[name]
