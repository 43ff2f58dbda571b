"""The extensions of one registry. Each can be used once it has loaded, while slower ones still load."""

import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from vera_cli.registry.extensions.loading import Extension, id_in_use
from vera_cli.sdk.types import Provider

# Most extensions load within this, so that their order and not their speed settles a clash of IDs.
_USUAL_LOAD_SECONDS = 0.2


class Roster:
    """Admits extensions as they load. `seconds=None` waits for loading to end, which takes bounded time."""

    def __init__(self, loads: list[Future[Extension]], taken: Iterable[str], notices: list[str]) -> None:
        self.loads = loads
        self._taken = set(taken)
        self._notices = notices
        self._admitted: dict[Future[Extension], Extension] = {}
        self._providers: dict[str, Provider] = {}
        wait(self.loads, _USUAL_LOAD_SECONDS)

    def extensions(self) -> list[Extension]:
        return [self._admit(load) for load in self.loads]

    def extension(self, load: Future[Extension], seconds: float | None) -> Extension | None:
        """The outcome of one of `loads`, or None if it is still loading after `seconds`."""
        return self._admit(load) if wait([load], seconds).done else None

    def provider(self, provider_id: str) -> Provider | None:
        self.settles(provider_id, None)
        return self._providers.get(provider_id)

    def settles(self, provider_id: str, seconds: float | None) -> bool:
        """Whether it is known within `seconds` which extension has this provider, or that none has."""
        started = time.monotonic()
        while (loading := self._admit_loaded()) and provider_id not in self._providers:
            left = None if seconds is None else started + seconds - time.monotonic()
            if not wait(loading, left, FIRST_COMPLETED).done:
                return False
        return True

    def _admit_loaded(self) -> list[Future[Extension]]:
        """Returns the loads that are not over."""
        for load in filter(Future.done, self.loads):
            self._admit(load)
        return [load for load in self.loads if load not in self._admitted]

    def _admit(self, load: Future[Extension]) -> Extension:
        """The extension with those of its providers whose IDs are still free."""
        if load not in self._admitted:
            extension = load.result()
            free = {one.id: one for one in extension.providers if one.id not in self._taken}
            self._notices += extension.notices
            self._notices += [
                id_in_use(extension.id, one.id) for one in extension.providers if one.id not in free
            ]
            self._taken.update(free)
            self._providers |= free
            self._admitted[load] = extension._replace(providers=tuple(free.values()))
        return self._admitted[load]
