"""Where one user's files are."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vera_cli.store.state import State


class Home:
    """Locates the user's files: in a given folder, in VERA_HOME, or else in the system's usual folders."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        named = os.fspath(folder or os.environ.get("VERA_HOME", "").strip())
        self.folder = Path(os.path.expanduser(named)).absolute() if named else None
        self._opened: dict[str, State] = {}

    @cached_property
    def config_path(self) -> Path:
        return self._folder_for("config") / "config.toml"

    @cached_property
    def keys_path(self) -> Path:
        return self._folder_for("data") / "keys.json"  # not beside the config, which people publish

    @cached_property
    def extensions_path(self) -> Path:
        return self._folder_for("data") / "extensions"

    @cached_property
    def cache_path(self) -> Path:
        return self.folder / "cache" if self.folder else self._folder_for("cache")

    @property
    def state(self) -> State:
        if not self._opened:
            from vera_cli.store.state import State

            self._opened.setdefault("state", State(self._folder_for("state") / "state.sqlite3"))  # one wins
        return self._opened["state"]

    def close(self) -> None:
        for state in self._opened.values():
            state.close()

    def _folder_for(self, kind: str) -> Path:
        if self.folder:
            return self.folder
        import platformdirs

        return Path(getattr(platformdirs, f"user_{kind}_dir")("vera", appauthor=False))
