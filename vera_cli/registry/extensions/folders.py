"""An extension's folder, and the manifest that describes it."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.sdk import API
from vera_cli.store.config import parse_toml, same_name
from vera_cli.store.files import locked, read_settings, writing

_NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "venv", "__pycache__")
MANIFEST = "vera-extension.toml"
REGISTER_PROVIDERS = "search.providers.register"
ID_RULE = "up to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit"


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


class Manifest(NamedTuple):
    id: str
    version: str
    entrypoint: str
    capabilities: tuple[str, ...]


def is_id(text: str) -> bool:
    """The rule for the IDs of extensions and of providers."""
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", text))


def read_manifest(folder: Path, packaged: bool = False) -> Manifest:
    """A package's entry point takes the place of `entrypoint`."""
    path = folder / MANIFEST
    text = read_settings(path)
    if text is None:
        raise VeraError("usage", f"{folder} is not an extension: it holds no {MANIFEST}")
    table = {same_name(name): value for name, value in parse_toml(text, path).items()}

    def require(condition: object, problem: str) -> None:
        if not condition:
            raise VeraError("config", f"{path}: {problem}")

    extension_id, version, entrypoint = (
        str(table.get(name, "")).strip() for name in ("id", "version", "entrypoint")
    )
    capabilities = table.get("capabilities", [])
    require(is_id(extension_id.lower()), f"id must be {ID_RULE}")
    require(version, 'version is missing; add version = "1.0.0"')
    require(table.get("api") == API, f"api must be {API}, the extension API that this vera has")
    require(isinstance(capabilities, list), f'capabilities must be a list such as ["{REGISTER_PROVIDERS}"]')
    if not packaged:
        script = Path(entrypoint)
        inside = not script.is_absolute() and ".." not in script.parts and (folder / script).is_file()
        require(inside and script.suffix == ".py", "entrypoint must name a .py file inside the folder")
    return Manifest(
        extension_id.lower(), version, entrypoint, tuple(str(name).strip().lower() for name in capabilities)
    )
