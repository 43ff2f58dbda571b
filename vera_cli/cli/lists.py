"""The lists of providers, keys and extensions, and of what `providers verify` found."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from vera_cli.cli.console import STDOUT, tell
from vera_cli.cli.session import open_vera
from vera_cli.errors import VeraError
from vera_cli.text import one_line

if TYPE_CHECKING:
    from vera_cli.registry.catalog import Registry
    from vera_cli.registry.configured import ConfiguredProvider

Rows = Sequence[Mapping[str, object]]


def print_list(rows: Rows, as_json: bool, when_empty: str, for_people: Rows | None = None) -> None:
    if as_json or not STDOUT.is_terminal:
        STDOUT.write(STDOUT.json(rows))
    elif rows:
        from vera_cli.formats.table import columns

        cells = [{name: one_line(_words(value)) for name, value in row.items()} for row in for_people or rows]
        STDOUT.write(columns(cells, STDOUT))
    else:
        tell(when_empty)


def print_providers(registry: Registry, everything: bool, as_json: bool) -> None:
    from vera_cli.store.ledger import monthly_use

    providers = registry.listed()
    listed = {one.id for one in providers}
    if everything:
        providers += [registry.get(name) for name in registry.known_ids() if name not in listed]
    try:
        use = {one.id: 0 for one in providers} | monthly_use(registry.home.state)
    except VeraError as error:
        use = {}
        tell(f"vera: {error}")
    rows = [
        {
            "id": one.id,
            "label": one.label,
            "enabled": one.settings.enabled and one.id in listed,
            "ready": one.ready,
            "key_source": one.key_source,
            "used_this_month": use.get(one.id),
            "monthly_limit": one.settings.monthly_limit,
        }
        for one in providers
    ]
    for_people = [
        {
            "id": one.id,
            "label": one.label,
            "state": state_of(one) if one.id in listed else "not in the list",
            "key": one.key_source,
            "this_month": " of ".join(
                str(n) for n in (use.get(one.id), one.settings.monthly_limit) if n is not None
            ),
            "types": list(one.provider.types),
        }
        for one in providers
    ]
    print_list(rows, as_json, "No providers yet. `vera providers list --all` shows the choices.", for_people)
    _tell_problems(registry)


def state_of(provider: ConfiguredProvider) -> str:
    return (provider.missing_setup or "ready").partition(";")[0] if provider.settings.enabled else "disabled"


def print_keys(registry: Registry, as_json: bool) -> None:
    sources = {name: "saved" if key else "keyring" for name, key in registry.saved_keys.items()}
    sources |= {name: source for name in registry.known_ids() if (source := registry.get(name).key_source)}
    rows = [{"id": name, "key_source": sources[name]} for name in sorted(sources)]
    print_list(rows, as_json, "No keys. Save one with: vera keys set ID")


def print_extensions(registry: Registry, as_json: bool) -> None:
    rows = [
        {
            "id": extension.id,
            "version": extension.version,
            "source": "folder" if extension.folder else "package",
            "providers": [provider.id for provider in extension.providers],
            "error": extension.failure and extension.failure.text,
        }
        for extension in registry.extensions()
    ]
    print_list(rows, as_json, "No extensions. Install one with: vera extension install PATH")
    _tell_problems(registry)


def tell_about_extension(registry: Registry, extension_id: str) -> None:
    added = [p.id for one in registry.extensions() if one.id == extension_id for p in one.providers]
    tell(f"Installed {extension_id}." + (f" It provides {', '.join(added)}." if added else ""))
    _tell_problems(registry)


def _tell_problems(registry: Registry) -> None:
    for notice in (*dict.fromkeys(registry.notices), *registry.load_failures().values()):
        tell(f"vera: {notice}")


def _words(value: object) -> str:
    return ", ".join(value) or "-" if isinstance(value, list) else "-" if value is None else str(value)


def print_verification(provider_id: str | None, as_json: bool) -> int:
    """Returns the exit code."""
    from vera_cli.search.results import total_failure

    attempts = open_vera().verify(provider_id)
    print_list([attempt.to_dict() for attempt in attempts], as_json, "")
    failed = [attempt for attempt in attempts if attempt.status != "ok"]
    for attempt in failed:
        tell(f"vera: {attempt}")
    if not failed:
        return 0
    return total_failure(failed).exit_code if len(failed) == len(attempts) else 1
