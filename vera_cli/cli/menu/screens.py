"""The menu behind a bare `vera providers`. Every change goes through the code that the subcommands call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vera_cli.cli.menu.dialogs import Choice, Dialogs, Heading, Note
from vera_cli.cli.menu.terminal import open_terminal
from vera_cli.cli.output.lists import state_of
from vera_cli.errors import VeraError
from vera_cli.registry import edits
from vera_cli.registry.catalog import Registry, load_registry
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import PROCESS
from vera_cli.runtime.pool import POOL
from vera_cli.store.config import load_config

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
                registry = load_registry()
                listed = [
                    Choice(name, f"{place}. {name}", _describe(registry.find(name)))
                    for place, name in enumerate(registry.listed_ids(), 1)
                ]
                if not self._dialogs.note.text:
                    problems = (*registry.notices, *registry.load_failures().values())
                    self._dialogs.note = Note("\n".join(map(str, problems)), "yellow")
                heading = Heading("Search providers", _how_searches_go(registry, bool(listed)))
                groups = [listed, [Choice(_CONNECT, "Connect provider")]]
                return self._dialogs.pick(heading, groups, start, escape="quit")
            retry = [[Choice("retry", "Try again")]]
            if not self._dialogs.pick(Heading("Search providers"), retry, None, escape="quit"):
                return None

    def _offer_actions(self, provider_id: str) -> None:
        action = None
        while provider_id in (order := list((registry := load_registry()).listed_ids())):
            configured = registry.find(provider_id)
            facts = (f"Number {order.index(provider_id) + 1} of {len(order)}", *_describe(configured)[:2])
            heading = Heading(
                configured.provider.label if configured else provider_id, ", ".join(filter(None, facts))
            )
            if not (action := self._dialogs.pick(heading, _actions(configured), action)):
                return
            with self._showing_errors():
                self._act(action, provider_id, heading)

    def _act(self, action: str, provider_id: str, heading: Heading) -> None:
        match action:
            case "set key":
                self._ask_key(load_registry().get(provider_id))
            case "remove key":
                self._report(edits.remove_key(provider_id))
            case "set address":
                self._ask_address(load_registry().get(provider_id))
            case "verify":
                self._verify(provider_id, heading)
            case "up" | "down":
                self._report(edits.move_provider(provider_id, action))
            case "switch":
                enabled = load_config().settings_for(provider_id).enabled
                self._report(edits.set_enabled(provider_id, not enabled))
            case "remove":
                self._report(edits.remove_provider(provider_id))

    def _connect(self) -> str | None:
        """The ID that joined the list, if any did."""
        chosen = None
        while True:
            registry = load_registry()
            listed = set(registry.listed_ids())
            entries = [registry.get(name) for name in registry.known_ids() if name not in listed]
            if not entries:
                self._dialogs.note = Note("Every known provider is in the list already.")
                return None
            choices = [
                Choice(configured.id, configured.id, (_needs(configured), configured.provider.label))
                for configured in entries
            ]
            if not (chosen := self._dialogs.pick(Heading("Connect provider"), [choices], chosen)):
                return None
            with self._showing_errors():
                if self._supply_and_add(registry.get(chosen)):
                    return chosen

    def _supply_and_add(self, configured: ConfiguredProvider) -> bool:
        if _needs_key(configured) and not self._ask_key(configured):
            return False
        if _needs_address(configured):
            return self._ask_address(configured)
        if not (
            _needs_key(configured) and configured.settings.enabled
        ):  # saving a key connects, but does not enable
            self._report(edits.add_provider(configured.id))
        return True

    def _ask_key(self, configured: ConfiguredProvider) -> bool:
        heading = Heading(f"Key for {configured.provider.label}", "Type or paste it. It is never shown.")
        return self._ask_until_saved(
            lambda _: self._dialogs.ask(heading, "Key", masked=True),
            lambda key: edits.set_key(configured.id, key, attended=True),
        )

    def _ask_address(self, configured: ConfiguredProvider) -> bool:
        heading = Heading(f"Address of {configured.provider.label}", "Such as http://127.0.0.1:8888")
        return self._ask_until_saved(
            lambda refused: self._dialogs.ask(heading, "Base URL", refused or configured.base_url),
            lambda url: edits.add_provider(configured.id, url),
        )

    def _ask_until_saved(self, ask: Callable[[str], str | None], save: Callable[[str], str]) -> bool:
        """`ask` is given the answer that was last refused."""
        answer: str | None = ""
        while (answer := ask(answer or "")) is not None:
            with self._showing_errors():
                self._report(save(answer))
                return True
        return False

    def _verify(self, provider_id: str, heading: Heading) -> None:
        from vera_cli.search.searcher import verify

        registry = load_registry()
        with PROCESS.child() as token:  # leaving the block closes the request's socket
            work = POOL.submit(verify, registry, registry.get(provider_id), token)
            if not self._dialogs.wait_for(heading, "Verifying", work):
                self._dialogs.note = Note("Verify cancelled.")
            elif (attempt := work.result()).status == "ok":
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
            self._dialogs.note = Note(f"Error: {error}", "red")


def _actions(configured: ConfiguredProvider | None) -> list[list[Choice]]:
    remove = Choice("remove", "Remove")
    if not configured:
        return [[remove]]
    access = (
        (Choice("set key", "Set key"), configured.takes_key),
        (
            Choice("remove key", "Remove saved key"),
            configured.takes_key and configured.id in configured.saved_keys,
        ),
        (Choice("set address", "Set address"), configured.provider.requires_base_url),
        (Choice("verify", "Verify (one search, which can be billed)"), True),
    )
    return [
        [choice for choice, applies in access if applies],
        [Choice("up", "Move up"), Choice("down", "Move down")],
        [Choice("switch", "Disable" if configured.settings.enabled else "Enable"), remove],
    ]


def _how_searches_go(registry: Registry, any_listed: bool) -> str:
    if registry.config.provider:
        return f"Searches use only {registry.config.provider}, the default provider."
    return "Searches try them from top to bottom." if any_listed else "No providers yet."


def _describe(configured: ConfiguredProvider | None) -> tuple[str, ...]:
    if not configured:
        return ("unknown provider",)
    return state_of(configured), _KEY_SOURCES.get(configured.key_source or "", ""), configured.provider.label


def _needs(configured: ConfiguredProvider) -> str:
    if _needs_key(configured):
        return "needs a key"
    if _needs_address(configured):
        return "needs an address"
    return _KEY_SOURCES.get(
        configured.key_source or "", "key optional" if configured.takes_key else "no key needed"
    )


def _needs_key(configured: ConfiguredProvider) -> bool:
    return configured.provider.requires_key and not configured.key_source


def _needs_address(configured: ConfiguredProvider) -> bool:
    return configured.provider.requires_base_url and not configured.base_url
