"""Copies extension folders into vera's home, and removes them."""

import shutil
from collections.abc import Callable
from pathlib import Path

from vera_cli.errors import VeraError
from vera_cli.registry.extensions.manifest import MANIFEST, Manifest
from vera_cli.store.files import locked, writing

_NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "venv", "__pycache__")


def installed_folders(root: Path) -> list[Path]:
    return sorted(path.parent for path in root.glob(f"[!.]*/{MANIFEST}"))


def install_folder(root: Path, source: Path, manifest: Manifest, check: Callable[[Path], None]) -> None:
    """Copy `source` into `root`. `check` sees the copy first, and raises to refuse it."""
    target = root / manifest.id
    if target.parent.resolve().is_relative_to(source.resolve()):
        raise VeraError("usage", f"{source} contains vera's home", "Give the extension a folder of its own.")
    draft = target.with_name(".installing")
    with locked(root), writing(target):
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(source, draft, ignore=_NOT_COPIED, copy_function=shutil.copy)
        for folder in (draft, *filter(Path.is_dir, draft.rglob("*"))):
            folder.chmod(0o700)  # a copy of a read-only folder could not be removed
        try:
            check(draft)
            _discard(target, replacement=draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    with locked(folder.parent), writing(folder):
        _discard(folder)


def _discard(folder: Path, replacement: Path | None = None) -> None:
    """Renames first, so that no reader meets half an extension."""
    old = folder.with_name(".removing")
    shutil.rmtree(old, ignore_errors=True)
    if folder.exists():
        folder.rename(old)
    if replacement:
        replacement.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
