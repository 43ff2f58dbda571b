"""Changes to the provider list and to keys, for the subcommands and the menu."""

from collections.abc import Iterator
from contextlib import contextmanager

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.registry.catalog import DEFAULT_ORDER, RESERVED, Registry, load_registry
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.registry.extensions.folders import ID_RULE, is_id, remove_folder
from vera_cli.runtime.programs import pin_paths
from vera_cli.store import keys
from vera_cli.store.config import parse_base_url, parse_filter_names, parse_types
from vera_cli.store.config_edit import ConfigEditor, edit_config
from vera_cli.store.home import Home
from vera_cli.store.ledger import end_cooldown

# At a terminal, the user may have an unlock dialog to answer.
_UNLOCK_SECONDS = 30.0


class RegistryEditor:
    """Each change reads the files afresh, and returns a sentence that says what it did."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def add_provider(
        self,
        provider_id: str,
        base_url: str | None = None,
        command: str | None = None,
        types: str | None = None,
        filters: str | None = None,
    ) -> str:
        with self._editing_list() as (editor, registry, order):
            if command is not None:
                _check_free(registry, provider_id)
                editor.set_for_provider(provider_id, "command", pin_paths(command))
            elif registry.get(provider_id).lacks_base_url and not base_url:
                raise VeraError(
                    "usage",
                    f"{provider_id} needs a URL: vera providers add {provider_id} --base-url URL",
                )
            if base_url is not None:
                try:
                    editor.set_for_provider(provider_id, "base_url", parse_base_url(base_url))
                except ValueError as expected:
                    raise VeraError("usage", f"the base URL must be {expected}") from None
            is_script = command is not None or bool(registry.get(provider_id).settings.command)
            _describe_script(editor, provider_id, is_script, types, filters)
            if not editor.config.settings_for(provider_id).enabled:
                editor.set_for_provider(provider_id, "enabled", True)
            place = _append(editor, order, provider_id)
        missing = load_registry(self._home).get(provider_id).missing_setup
        return f"{provider_id} is number {place} in the list." + (f" It has {missing}." if missing else "")

    def remove_provider(self, provider_id: str) -> str:
        with self._editing_list() as (editor, registry, order):
            if provider_id not in order:
                registry.get(provider_id)
                return f"{provider_id} is not in the list."
            from_extension = any(p.id == provider_id for e in registry.extensions() for p in e.providers)
            if from_extension:  # or it would join again by itself
                editor.set_list("removed", [*editor.config.removed, provider_id])
            _take_off(editor, order, [provider_id])
        return f"Removed {provider_id}." + (" Its key is kept." if provider_id in registry.saved_keys else "")

    def set_enabled(self, provider_id: str, enabled: bool) -> str:
        with self._editing_list() as (editor, registry, order):
            registry.get(provider_id)
            editor.set_for_provider(provider_id, "enabled", enabled)
        done = f"{'Enabled' if enabled else 'Disabled'} {provider_id}."
        if not enabled and editor.config.provider == provider_id:
            return f"{done} Searches still use it until you remove the `provider` setting that names it."
        return done if provider_id in order or not enabled else f"{done} {_not_listed(provider_id)}"

    def move_provider(self, provider_id: str, where: str) -> str:
        with self._editing_list() as (editor, registry, order):
            if provider_id not in order:
                registry.get(provider_id)
                raise VeraError("usage", _not_listed(provider_id))
            now, last = order.index(provider_id), len(order) - 1
            places = {"up": max(now - 1, 0), "down": min(now + 1, last), "top": 0, "bottom": last}
            places |= {str(index + 1): index for index in range(len(order))}
            if (place := places.get(where.strip().lower())) is None:
                raise VeraError(
                    "usage", f"the place must be up, down, top, bottom or a number from 1 to {last + 1}"
                )
            order.insert(place, order.pop(now))
            editor.set_list("order", order)
        return f"{provider_id} is number {place + 1} in the list."

    def provider_taking_key(self, provider_id: str) -> ConfiguredProvider:
        configured = _find_discreetly(load_registry(self._home), provider_id)
        if not configured.takes_key:
            raise VeraError(
                "usage", f"{provider_id} takes no key", f"To use it: vera providers add {provider_id}"
            )
        return configured

    def set_key(self, provider_id: str, typed: str, in_keyring: bool = False, attended: bool = False) -> str:
        configured = self.provider_taking_key(provider_id)
        key = keys.clean_key(typed, "the input")
        keys.save_key(
            self._home.keys_path,
            provider_id,
            key,
            in_keyring,
            _UNLOCK_SECONDS if attended else limits.KEYRING_SECONDS,
        )
        end_cooldown(self._home.state, provider_id)
        with self._editing_list() as (editor, _, order):
            if editor.config.order is not None or provider_id not in DEFAULT_ORDER:
                _append(editor, order, provider_id)
        done = f"Saved the key for {provider_id}" + (" in the system keyring." if in_keyring else ".")
        if not configured.settings.enabled:
            done += f" It is disabled; to use it: vera providers enable {provider_id}"
        left_keyring = configured.key_source == "keyring" and not in_keyring
        return done + (_clear_keyring(provider_id) if left_keyring else "")

    def remove_key(self, provider_id: str) -> str:
        registry = load_registry(self._home)
        if provider_id not in registry.saved_keys:
            _find_discreetly(registry, provider_id)
            return f"{provider_id} has no saved key."
        keys.remove_key(self._home.keys_path, provider_id)
        left = _clear_keyring(provider_id) if registry.saved_keys[provider_id] is None else ""
        return f"Removed the saved key for {provider_id}.{left}"

    def remove_extension(self, extension_id: str) -> str:
        with self._editing_list() as (editor, registry, _):
            extensions = {extension.id: extension for extension in reversed(registry.extensions())}
            if not (extension := extensions.get(extension_id)):
                installed = ", ".join(sorted(extensions)) or "none"
                raise VeraError(
                    "usage", f"no extension has the ID {extension_id!r}", f"Installed: {installed}."
                )
            if not extension.folder:
                raise VeraError(
                    "usage", f"{extension_id} is a Python package", "Remove it with pip uninstall."
                )
            remove_folder(extension.folder)
            gone = [provider.id for provider in extension.providers]
            _take_off(editor, list(editor.config.order or ()), gone)
            _allow_again(editor, gone)
        return f"Removed {extension_id}. Its keys and settings are kept."

    @contextmanager
    def _editing_list(self) -> Iterator[tuple[ConfigEditor, Registry, list[str]]]:
        load_registry(self._home).extensions()  # their code runs before the lock is taken, not under it
        with edit_config(self._home.config_path) as editor:
            registry = Registry(self._home, editor.config)
            yield editor, registry, list(registry.listed_ids())


def _find_discreetly(registry: Registry, provider_id: str) -> ConfiguredProvider:
    """Like `Registry.get`, but an unknown ID is not repeated, since it may be a key."""
    if configured := registry.find(provider_id):
        return configured
    raise VeraError("usage", "unknown provider", f"Known: {', '.join(registry.known_ids())}.")


def _describe_script(
    editor: ConfigEditor, provider_id: str, is_script: bool, types: str | None, filters: str | None
) -> None:
    for name, typed, parse in (("types", types, parse_types), ("filters", filters, parse_filter_names)):
        if typed is None:
            continue
        if not is_script:
            raise VeraError("usage", f"--{name} is for a script, and {provider_id} declares its own")
        try:
            editor.set_for_provider(provider_id, name, list(parse(typed)))
        except ValueError as expected:
            raise VeraError("usage", f"--{name} must be {expected}") from None


def _append(editor: ConfigEditor, order: list[str], provider_id: str) -> int:
    order = order if provider_id in order else [*order, provider_id]
    if tuple(order) != editor.config.order:
        editor.set_list("order", order)
    _allow_again(editor, [provider_id])
    return order.index(provider_id) + 1


def _take_off(editor: ConfigEditor, order: list[str], ids: list[str]) -> None:
    if set(ids) & set(order):
        editor.set_list("order", [name for name in order if name not in ids])
    if editor.config.provider in ids:
        editor.unset("provider")


def _allow_again(editor: ConfigEditor, ids: list[str]) -> None:
    if set(ids) & set(editor.config.removed):
        editor.set_list("removed", [name for name in editor.config.removed if name not in ids])


def _check_free(registry: Registry, provider_id: str) -> None:
    if not is_id(provider_id):
        raise VeraError("usage", f"a provider ID must not be empty, and is {ID_RULE}")
    of_extensions = (one.id for extension in registry.extensions() for one in extension.providers)
    if provider_id in RESERVED or provider_id in of_extensions:
        raise VeraError("usage", f"the ID {provider_id} is already in use", "Choose another.")


def _clear_keyring(provider_id: str) -> str:
    try:
        keys.remove_keyring_key(provider_id)
    except VeraError:
        return " The system keyring could not be opened, so its copy is still there, unused."
    return ""


def _not_listed(provider_id: str) -> str:
    return f"{provider_id} is not in the list. To add it: vera providers add {provider_id}"
