"""Finds providers and puts them in search order. Extensions load only when the search reaches them."""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, NoReturn

from vera_cli import limits, providers
from vera_cli.errors import ProviderError, VeraError
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sdk.types import TYPES, Provider, Request
from vera_cli.store.config import Config, ProviderSettings, load_config
from vera_cli.store.home import Home
from vera_cli.store.keys import load_keys

if TYPE_CHECKING:
    from concurrent.futures import Future

    from vera_cli.registry.extensions.loading import Extension
    from vera_cli.registry.extensions.roster import Roster

DEFAULT_ORDER = ("brave", "exa", "tavily", "bigmodel")
BUILT_IN = sorted(
    name.removesuffix(".py").replace("_", "-")
    for name in os.listdir(providers.__path__[0])
    if name.endswith(".py") and not name.startswith("_")
)
# Every later built-in provider gives way to a script or an extension that has its ID, as users may have one.
RESERVED = (
    "bigmodel", "brave", "exa", "firecrawl", "kagi", "marginalia", "parallel", "perplexity", "searxng",
    "serper", "tavily", "tavily-keyless", "wikipedia",
)  # fmt: skip
_POLL_SECONDS = 0.02

# A place in the search order. Gives its providers, or None if they are still loading after so many seconds.
_Turn = Callable[[float | None], list[ConfiguredProvider] | None]


def built_in_provider(provider_id: str) -> Provider:
    provider: Provider = importlib.import_module(
        f"{providers.__name__}.{provider_id.replace('-', '_')}"
    ).PROVIDER
    return provider


def built_in_with(search_type: str) -> list[str]:
    return [name for name in BUILT_IN if search_type in built_in_provider(name).types]


class Registry:
    """The providers that a user has. It is a snapshot: make a new one to see later changes."""

    def __init__(self, home: Home, config: Config, token: CancelToken | None = None) -> None:
        self.home = home
        self.config = config
        self.saved_keys = load_keys(home.keys_path)
        self.notices = list(config.notices)
        self._token = token or CancelToken()
        self._notice_misspelt_tables()

    def extensions(self) -> list[Extension]:
        """Each with the providers whose IDs were still free."""
        return self._roster.extensions()

    def load_failures(self) -> dict[str, ProviderError]:
        return {extension.id: extension.failure for extension in self.extensions() if extension.failure}

    def known_ids(self) -> list[str]:
        return list(dict.fromkeys([*BUILT_IN, *self._command_ids(), *self._extension_providers()]))

    def find(self, provider_id: str) -> ConfiguredProvider | None:
        provider_id = provider_id.strip().lower()
        settings = self.config.settings_for(provider_id)
        provider: Provider | None = None
        if settings.command and provider_id not in RESERVED:
            from vera_cli.registry.scripts import command_provider

            provider = command_provider(provider_id, settings.command, settings.types, settings.filters)
        elif provider_id not in RESERVED:
            provider = self._roster.provider(provider_id)
        if not provider and provider_id in BUILT_IN:
            provider = built_in_provider(provider_id)
        return ConfiguredProvider(provider, settings, self.saved_keys) if provider else None

    def get(self, provider_id: str) -> ConfiguredProvider:
        if configured := self.find(provider_id):
            return configured
        raise VeraError(
            "usage", f"unknown provider {provider_id!r}", f"Known: {', '.join(self.known_ids())}."
        )

    def listed_ids(self) -> Iterator[str]:
        """The user's list, with disabled providers, and IDs that nothing provides now."""
        yield from self._ordered_ids()
        yield from filter(self._joins_by_itself, self._extension_providers())

    def listed(self) -> list[ConfiguredProvider]:
        return list(filter(None, map(self._find_listed, self.listed_ids())))

    def chosen_and_ready(self) -> Iterator[str]:
        """The IDs that the user's searches could use. Lazy, so a built-in one waits on no extension."""
        enabled = (name for name in self.listed_ids() if self.config.settings_for(name).enabled)
        for name in chain([self.config.provider] if self.config.provider else [], enabled):
            if (configured := self.find(name)) and configured.ready:
                yield configured.id

    def chain(
        self, wanted: tuple[str, ...] = (), longest_load: float | None = None
    ) -> Iterator[ConfiguredProvider]:
        """The providers that a search tries. An extension that did not load is one that always fails.

        With `longest_load`, a provider that is still loading after that many seconds goes behind the others.
        """
        if wanted := wanted or ((self.config.provider,) if self.config.provider else ()):
            names = dict.fromkeys(name.strip().lower() for name in wanted)
            turns = [partial(self._named_turn, name, self._find_wanted) for name in names]
            for turn in turns:  # an unknown ID is refused before any provider runs, if that takes no waiting
                turn(0)
            yield from _take_turns(turns, longest_load)
        else:
            yield from _take_turns(self._listed_turns(), longest_load)
            yield from (_failing(name, failure) for name, failure in self.load_failures().items())

    @cached_property
    def _roster(self) -> Roster:
        from vera_cli.registry.extensions.loading import start_loading
        from vera_cli.registry.extensions.roster import Roster

        loads = start_loading(self.home.extensions_path, self.config.extensions, self._token)
        return Roster(loads, (*RESERVED, *self._command_ids()), self.notices)

    def _ordered_ids(self) -> tuple[str, ...]:
        if self.config.order is None:
            return tuple(name for name in DEFAULT_ORDER if self.get(name).key_source)
        return self.config.order

    def _joins_by_itself(self, provider_id: str) -> bool:
        """An extension's provider is at the bottom of the list until the user places or removes it."""
        return provider_id not in (*(self.config.order or ()), *self.config.removed)

    def _listed_turns(self) -> Iterator[_Turn]:
        for name in self._ordered_ids():
            if self.config.settings_for(name).enabled:
                yield partial(self._named_turn, name, self._find_listed)
        yield from (partial(self._extension_turn, load) for load in self._roster.loads)

    def _named_turn(
        self, name: str, find: Callable[[str], ConfiguredProvider | None], seconds: float | None
    ) -> list[ConfiguredProvider] | None:
        if name not in (*RESERVED, *self._command_ids()) and not self._roster.settles(name, seconds):
            return None
        return [configured] if (configured := find(name)) else []

    def _extension_turn(
        self, load: Future[Extension], seconds: float | None
    ) -> list[ConfiguredProvider] | None:
        if not (extension := self._roster.extension(load, seconds)):
            return None
        found = (self.get(one.id) for one in extension.providers if self._joins_by_itself(one.id))
        return [configured for configured in found if configured.settings.enabled]

    def _find_listed(self, provider_id: str) -> ConfiguredProvider | None:
        configured = self.find(provider_id)
        if not configured and not self.load_failures():
            self.notices.append(
                f"the list names an unknown provider; `vera providers remove {provider_id}` takes it off"
            )
        return configured

    def _find_wanted(self, provider_id: str) -> ConfiguredProvider:
        try:
            return self.get(provider_id)
        except VeraError as unknown:
            for failure in self.load_failures().values():  # it may be one that this extension provides
                return _failing(provider_id, ProviderError(failure.kind, f"{failure}. Until then: {unknown}"))
            raise

    def _notice_misspelt_tables(self) -> None:
        """A budget under a misspelt ID caps nothing. Other unknown IDs are likely an extension's."""
        for name in self.config.providers.keys() - {*BUILT_IN, *self._command_ids()}:
            from difflib import get_close_matches

            if (meant := get_close_matches(name, BUILT_IN, 1, 0.75)) and not self.find(name):
                self.notices.append(f"[providers.{name}] in the config is ignored. Did you mean {meant[0]}?")

    def _command_ids(self) -> list[str]:
        return [name for name, one in self.config.providers.items() if one.command and name not in RESERVED]

    def _extension_providers(self) -> dict[str, Provider]:
        return {provider.id: provider for extension in self.extensions() for provider in extension.providers}


def load_registry(home: Home, token: CancelToken | None = None) -> Registry:
    return Registry(home, load_config(home), token)


def _take_turns(turns: Iterable[_Turn], longest_load: float | None) -> Iterator[ConfiguredProvider]:
    while turns:
        late = []
        for turn in turns:
            if (found := turn(longest_load)) is None:
                late.append(turn)
            else:
                yield from found
        turns, longest_load = late, _POLL_SECONDS  # whichever has loaded goes next


def _failing(name: str, failure: ProviderError) -> ConfiguredProvider:
    def search(request: Request) -> NoReturn:
        raise ProviderError(failure.kind, failure.text)

    stand_in = Provider(id=name, label=name, search=search, types=TYPES, page_size=limits.HIGHEST_MAX_COUNT)
    return ConfiguredProvider(stand_in, ProviderSettings(), {})
