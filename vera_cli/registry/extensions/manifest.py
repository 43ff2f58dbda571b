"""Reads vera-extension.toml."""

import re
from pathlib import Path
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.sdk import API
from vera_cli.store.config import parse_toml, same_name
from vera_cli.store.files import read_settings

MANIFEST = "vera-extension.toml"
REGISTER_PROVIDERS = "search.providers.register"
ID_RULE = "up to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit"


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
