"""Finds extensions and activates them in the pool, so that a broken or hanging one stays contained."""

import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import ProviderError, VeraError, describe
from vera_cli.registry.extensions.folders import (
    ID_RULE,
    MANIFEST,
    REGISTER_PROVIDERS,
    Manifest,
    installed_folders,
    is_id,
    read_manifest,
)
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.debugging import show_traceback
from vera_cli.runtime.pool import POOL
from vera_cli.sdk.responses import dig
from vera_cli.sdk.types import TYPES, Provider, Rate

Settings = Mapping[str, dict[str, Any]]
HANGS = "it hangs"
_on_the_path: dict[str, set[str]] = {}  # the folders that were added to sys.path, and the files in each
_turns: dict[str, threading.Lock] = {}  # by file name, held while an extension with that file loads


class Extension(NamedTuple):
    id: str
    folder: Path | None  # None for a package
    version: str | None = None
    providers: tuple[Provider, ...] = ()
    notices: tuple[str, ...] = ()
    failure: ProviderError | None = None


class _SearchApi:
    """What an extension sees as `vera.search`."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.providers: dict[str, Provider] = {}
        self.notices: list[str] = []

    def register_provider(self, provider: Provider) -> None:
        if REGISTER_PROVIDERS not in self.manifest.capabilities:
            raise PermissionError(f"its manifest does not declare the capability {REGISTER_PROVIDERS}")
        if not isinstance(provider, Provider) or not callable(provider.search):
            raise TypeError("register_provider takes a vera_cli.sdk.Provider with a search function")
        provider_id = (provider.id or "").strip().lower()
        if not is_id(provider_id):
            raise ValueError(f"a provider ID must not be empty, and is {ID_RULE}")
        if provider_id in self.providers:
            self.notices.append(id_in_use(self.manifest.id, provider_id))
            return
        variables = [provider.key_env] if isinstance(provider.key_env, str) else provider.key_env or ()
        types = (provider.types,) if isinstance(provider.types, str) else tuple(provider.types)
        if not types or not set(types) <= set(TYPES):
            raise ValueError(f"a provider's types are some of {', '.join(TYPES)}")
        sizes = provider.page_size
        self.providers[provider_id] = provider._replace(
            id=provider_id,
            label=str(provider.label or provider_id),
            key_env=tuple(map(str, variables)),
            base_url=str(provider.base_url or ""),
            filters=tuple(provider.filters or ()),
            free_results=int(provider.free_results or 0),
            max_query_chars=int(provider.max_query_chars or 0),
            types=types,
            page_size={
                name: int((sizes.get(name) if isinstance(sizes, Mapping) else sizes) or 0) for name in types
            },
            max_pages=int(provider.max_pages or 1),
            rates=_checked_rates(provider.rates),
            keyless_rates=_checked_rates(provider.keyless_rates),
        )

    def unregister_provider(self, provider_id: str) -> None:
        self.providers.pop(str(provider_id).strip().lower(), None)


def _checked_rates(given: Iterable[Rate]) -> tuple[Rate, ...]:
    rates = tuple(Rate(int(requests), float(seconds)) for requests, seconds in given)
    if not all(rate.requests > 0 and 0 < rate.seconds <= limits.MAX_SECONDS for rate in rates):
        raise ValueError("a Rate is 1 or more requests in up to a day's seconds")
    return rates


def id_in_use(extension_id: str, provider_id: str) -> str:
    return f"extension {extension_id}: the provider ID {provider_id} is already in use, so it is ignored"


class _Activation(NamedTuple):
    future: Future[_SearchApi]
    time_to_load: CancelToken


# The menu and the MCP server ask again and again. An extension runs anew only if it or its settings changed.
_activations: dict[str, _Activation] = {}


def start_loading(root: Path, settings: Settings, token: CancelToken) -> list[Future[Extension]]:
    """One future for each extension. It ends in time, with a `failure` if the extension did not load."""

    def start(version: object, activate: Callable[[Settings], _SearchApi]) -> _Activation:
        key = repr((version, settings))
        if key not in _activations:
            _activations[key] = _Activation(
                POOL.submit(activate, settings), CancelToken(limits.EXTENSION_SECONDS)
            )
        return _activations[key]

    started = [
        (Extension(folder.name, folder), start(_version(folder), partial(load_folder, folder)))
        for folder in installed_folders(root)
    ] + [
        (Extension(point.name.lower(), None), start(point, partial(_from_package, point)))
        for point in sorted(entry_points(group="vera.extensions"), key=lambda point: point.name)
    ]
    # Half of what is left at most, so that the extensions that do load have time to search.
    seconds = token.remaining / 2
    return [
        POOL.submit(_finished, extension, activation, token, seconds) for extension, activation in started
    ]


def _version(folder: Path) -> object:
    return folder, [path.stat().st_mtime_ns for path in (folder / MANIFEST, *sorted(folder.glob("*.py")))]


def _finished(extension: Extension, activation: _Activation, token: CancelToken, seconds: float) -> Extension:
    future = activation.future
    try:
        with token.child(min(seconds, activation.time_to_load.remaining)) as waiting:
            api = waiting.result(future)
    except Expired, ProviderError:
        status, reason = ("service_error", future.exception()) if future.done() else ("timeout", HANGS)
        way_out = f"vera extension remove {extension.id}" if extension.folder else "uninstall its package"
        message = f"extension {extension.id} failed to load: {reason}. Mend it, or {way_out}"
        return extension._replace(failure=ProviderError(status, message))
    return extension._replace(
        id=extension.id if extension.folder else api.manifest.id,
        version=api.manifest.version,
        providers=tuple(api.providers.values()),
        notices=tuple(api.notices),
    )


def load_folder(folder: Path, settings: Settings) -> _SearchApi:
    def load() -> tuple[Manifest, Any]:
        manifest = read_manifest(folder)
        script = folder / manifest.entrypoint
        name = f"vera_extension_{os.fsencode(folder).hex()}"  # two homes may have the same ID
        spec = importlib.util.spec_from_file_location(
            name, script, submodule_search_locations=[str(script.parent)]
        )
        assert spec and spec.loader
        others = [
            one for one in installed_folders(folder.parent) if one.name not in (folder.name, manifest.id)
        ]
        with plain_imports(script, others):
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        return manifest, module

    return _activate(load, settings)


def _from_package(point: EntryPoint, settings: Settings) -> _SearchApi:
    def load() -> tuple[Manifest, Any]:
        target = point.load()
        folder = Path(sys.modules[point.module].__file__ or "").parent
        if (folder / MANIFEST).is_file():
            return read_manifest(folder, packaged=True), target
        version = point.dist.version if point.dist else ""
        return Manifest(point.name.lower(), version, point.value, (REGISTER_PROVIDERS,)), target

    return _activate(load, settings)


def _activate(load: Callable[[], tuple[Manifest, Any]], settings: Settings) -> _SearchApi:
    try:
        manifest, target = load()
        api = _SearchApi(manifest)
        activate = target if callable(target) else target.activate
        own = settings.get(manifest.id) or dig(settings, *manifest.id.split("."))  # or written without quotes
        activate(SimpleNamespace(search=api, settings=dict(own or {})))
    except BaseException as error:  # sys.exit too; Ctrl-C reaches only the main thread
        if not isinstance(error, VeraError):
            show_traceback(error)
        reason = error.text if isinstance(error, VeraError) else describe(error)
        raise ProviderError("service_error", reason) from None
    return api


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
