"""The menu behind a bare `vera providers`. Every change goes through the code that the subcommands call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vera_cli.cli.lists import state_of
from vera_cli.cli.menu.dialogs import Dialogs, MenuEntry, MenuHeading, Note
from vera_cli.cli.menu.terminal import open_terminal
from vera_cli.cli.session import open_registry, open_vera, registry_editor
from vera_cli.errors import VeraError
from vera_cli.registry.catalog import Registry
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.pool import POOL

_CONNECT = "+connect"  # no provider's ID
_KEY_SOURCES = {
    "saved": "saved key",
    "keyring": "key in the keyring",
    "command": "key from key_command",
    "env": "key from the environment",
}


def run_menu() -> None:
    with open_terminal() as terminal:
        _Menu(Dialogs(terminal)).run()


class _Menu:
    """Each screen reads the files anew, so it shows what other processes changed too."""

    def __init__(self, dialogs: Dialogs) -> None:
        self._dialogs = dialogs
        self._editor = registry_editor()

    def run(self) -> None:
        chosen = None
        while chosen := self._pick_provider(chosen):
            with self._showing_errors():
                if chosen == _CONNECT:
                    chosen = self._connect() or _CONNECT
                else:
                    self._offer_actions(chosen)

    def _pick_provider(self, start: str | None) -> str | None:
        while True:
            with self._showing_errors():
                registry = open_registry()
                listed = [
                    MenuEntry(name, f"{place}. {name}", _describe(registry.find(name)))
                    for place, name in enumerate(registry.listed_ids(), 1)
                ]
                if not self._dialogs.note.text:
                    problems = (*registry.notices, *registry.load_failures().values())
                    self._dialogs.note = Note("\n".join(map(str, problems)), "yellow")
                heading = MenuHeading("Search providers", _how_searches_go(registry, bool(listed)))
                groups = [listed, [MenuEntry(_CONNECT, "Connect provider")]]
                return self._dialogs.pick(heading, groups, start, escape="quit")
            retry = [[MenuEntry("retry", "Try again")]]
            if not self._dialogs.pick(MenuHeading("Search providers"), retry, None, escape="quit"):
                return None

    def _offer_actions(self, provider_id: str) -> None:
        action = None
        while provider_id in (order := list((registry := open_registry()).listed_ids())):
            provider = registry.find(provider_id)
            facts = (f"Number {order.index(provider_id) + 1} of {len(order)}", *_describe(provider)[:2])
            heading = MenuHeading(provider.label if provider else provider_id, ", ".join(filter(None, facts)))
            if not (action := self._dialogs.pick(heading, _actions(provider), action)):
                return
            with self._showing_errors():
                self._act(action, provider_id, heading)

    def _act(self, action: str, provider_id: str, heading: MenuHeading) -> None:
        match action:
            case "set key":
                self._ask_key(open_registry().get(provider_id))
            case "remove key":
                self._report(self._editor.remove_key(provider_id))
            case "set URL":
                self._ask_url(open_registry().get(provider_id))
            case "verify":
                self._verify(provider_id, heading)
            case "up" | "down":
                self._report(self._editor.move_provider(provider_id, action))
            case "switch":
                enabled = open_registry().config.settings_for(provider_id).enabled
                self._report(self._editor.set_enabled(provider_id, not enabled))
            case "remove":
                self._report(self._editor.remove_provider(provider_id))

    def _connect(self) -> str | None:
        """The ID that joined the list, if any did."""
        chosen = None
        while True:
            registry = open_registry()
            listed = set(registry.listed_ids())
            others = [registry.get(name) for name in registry.known_ids() if name not in listed]
            if not others:
                self._dialogs.note = Note("Every known provider is in the list already.")
                return None
            choices = [
                MenuEntry(provider.id, provider.id, (_needs(provider), provider.label)) for provider in others
            ]
            if not (chosen := self._dialogs.pick(MenuHeading("Connect provider"), [choices], chosen)):
                return None
            with self._showing_errors():
                if self._supply_and_add(registry.get(chosen)):
                    return chosen

    def _supply_and_add(self, provider: ConfiguredProvider) -> bool:
        if provider.lacks_key and not self._ask_key(provider):
            return False
        if provider.lacks_base_url:
            return self._ask_url(provider)
        if not (
            provider.lacks_key and provider.settings.enabled
        ):  # a saved key connects, but does not enable
            self._report(self._editor.add_provider(provider.id))
        return True

    def _ask_key(self, provider: ConfiguredProvider) -> bool:
        heading = MenuHeading(f"Key for {provider.label}", "Type or paste it. It is never shown.")
        return self._ask_until_saved(
            lambda _: self._dialogs.ask(heading, "Key", masked=True),
            lambda key: self._editor.set_key(provider.id, key, attended=True),
        )

    def _ask_url(self, provider: ConfiguredProvider) -> bool:
        heading = MenuHeading(f"URL of {provider.label}", "Such as http://127.0.0.1:8888")
        return self._ask_until_saved(
            lambda refused: self._dialogs.ask(heading, "Base URL", refused or provider.base_url),
            lambda url: self._editor.add_provider(provider.id, url),
        )

    def _ask_until_saved(self, ask: Callable[[str], str | None], save: Callable[[str], str]) -> bool:
        """`ask` is given the answer that was last refused."""
        answer: str | None = ""
        while (answer := ask(answer or "")) is not None:
            with self._showing_errors():
                self._report(save(answer))
                return True
        return False

    def _verify(self, provider_id: str, heading: MenuHeading) -> None:
        with open_vera().cancellable() as vera:  # leaving the block closes the request's socket
            work = POOL.submit(vera.verify, provider_id)
            if not self._dialogs.wait_for(heading, "Verifying", work):
                self._dialogs.note = Note("Verify cancelled.")
            elif (attempt := work.result()[0]).status == "ok":
                self._report(f"{attempt}, in {attempt.elapsed_ms} ms")
            else:
                self._dialogs.note = Note(str(attempt), "red")

    def _report(self, done: str) -> None:
        self._dialogs.note = Note(done, "green")

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        try:
            yield
        except VeraError as error:
            self._dialogs.note = Note(f"Error: {error.text}", "red")


def _actions(provider: ConfiguredProvider | None) -> list[list[MenuEntry]]:
    remove = MenuEntry("remove", "Remove")
    if not provider:
        return [[remove]]
    access = (
        (MenuEntry("set key", "Set key"), provider.takes_key),
        (
            MenuEntry("remove key", "Remove saved key"),
            provider.takes_key and provider.id in provider.saved_keys,
        ),
        (MenuEntry("set URL", "Set URL"), provider.provider.requires_base_url),
        (MenuEntry("verify", "Verify (one search, which can be billed)"), True),
    )
    return [
        [choice for choice, applies in access if applies],
        [MenuEntry("up", "Move up"), MenuEntry("down", "Move down")],
        [MenuEntry("switch", "Disable" if provider.settings.enabled else "Enable"), remove],
    ]


def _how_searches_go(registry: Registry, any_listed: bool) -> str:
    if registry.config.provider:
        return f"Searches use only {registry.config.provider}, the default provider."
    return "Searches try them from top to bottom." if any_listed else "No providers yet."


def _describe(provider: ConfiguredProvider | None) -> tuple[str, ...]:
    if not provider:
        return ("unknown provider",)
    return state_of(provider), _KEY_SOURCES.get(provider.key_source or "", ""), provider.label


def _needs(provider: ConfiguredProvider) -> str:
    if provider.lacks_key:
        return "needs a key"
    if provider.lacks_base_url:
        return "needs a URL"
    return _KEY_SOURCES.get(
        provider.key_source or "", "key optional" if provider.takes_key else "no key needed"
    )
