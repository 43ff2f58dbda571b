"""What one run of the command has open: the user's files, and a `Vera` if it searches or reads."""

import sys
from typing import TYPE_CHECKING

from vera_cli.store.home import Home

if TYPE_CHECKING:
    from vera_cli.api import Vera
    from vera_cli.registry.catalog import Registry
    from vera_cli.registry.edits import RegistryEditor

HOME = Home()
_opened: list[Vera] = []


def open_vera() -> Vera:
    if not _opened:
        from vera_cli.api import Vera
        from vera_cli.cli.console import NOTICES
        from vera_cli.cli.quick_imports import speed_up_requests

        if "requests" not in sys.modules:
            speed_up_requests()
        _opened.append(Vera(on_notice=NOTICES.add))
    return _opened[0]


def open_registry() -> Registry:
    from vera_cli.registry.catalog import load_registry

    return load_registry(HOME)


def registry_editor() -> RegistryEditor:
    from vera_cli.registry.edits import RegistryEditor

    return RegistryEditor(HOME)


def close_session() -> None:
    HOME.close()
    for vera in _opened:
        vera.close(wait=False)
