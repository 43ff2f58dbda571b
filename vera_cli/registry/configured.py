"""A provider together with the user's settings and key for it."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sdk.types import Provider, Rate
from vera_cli.store.config import ProviderSettings
from vera_cli.store.keys import SavedKeys, clean_key, keyring_key


class ConfiguredProvider(NamedTuple):
    """A provider as one user has it."""

    provider: Provider
    settings: ProviderSettings
    saved_keys: SavedKeys

    def __repr__(self) -> str:
        return f"ConfiguredProvider({self.id})"

    @property
    def id(self) -> str:
        return self.provider.id

    @property
    def label(self) -> str:
        return self.provider.label

    @property
    def base_url(self) -> str:
        return self.settings.base_url or self.provider.base_url or ""

    @property
    def rates(self) -> tuple[Rate, ...]:
        """The user's `rate`, or else the service's own."""
        if self.settings.request_gap:
            return (Rate(1, self.settings.request_gap),)
        return (*self.provider.rates, *(() if self.key_source else self.provider.keyless_rates))

    def page_size(self, search_type: str) -> int | None:
        sizes = self.provider.page_size
        return sizes.get(search_type) if isinstance(sizes, Mapping) else sizes

    @property
    def key_variables(self) -> tuple[str, ...]:
        names = self.provider.key_env
        return (names,) if isinstance(names, str) else names or ()

    @property
    def takes_key(self) -> bool:
        return bool(self.provider.requires_key or self.key_variables)

    @property
    def key_source(self) -> str | None:
        """Known without opening the keyring or running a command, which are slow."""
        if not self.takes_key:
            return None
        if self.id in self.saved_keys:
            return "keyring" if self.saved_keys[self.id] is None else "saved"
        if self.settings.key_command:
            return "command"
        return "env" if self._exported() else None

    @property
    def lacks_key(self) -> bool:
        return self.provider.requires_key and not self.key_source

    @property
    def lacks_base_url(self) -> bool:
        return self.provider.requires_base_url and not self.base_url

    @property
    def missing_setup(self) -> str | None:
        """What keeps it from searching, and the command that supplies that."""
        if self.lacks_key:
            export = "".join(f", or export {name}" for name in self.key_variables[:1])
            return f"no key; run `vera keys set {self.id}`{export}"
        if self.lacks_base_url:
            return f"no URL; run `vera providers add {self.id} --base-url URL`"
        return None

    @property
    def ready(self) -> bool:
        return not self.missing_setup

    def read_key(self, token: CancelToken) -> str | None:
        match self.key_source:
            case "saved":
                return clean_key(self.saved_keys[self.id] or "", "the key store")
            case "keyring":
                return clean_key(keyring_key(self.id, token), "the keyring")
            case "command":
                return clean_key(self._run_key_command(token), "key_command")
            case "env":
                return clean_key(os.environ[self._exported()], self._exported())
        return None

    def _exported(self) -> str:
        return next((name for name in self.key_variables if os.environ.get(name, "").strip()), "")

    def _run_key_command(self, token: CancelToken) -> str:
        from vera_cli.runtime.programs import run_program

        status, output, _ = token.run(lambda: run_program(self.settings.key_command or "", b"", token))
        if status:  # what it printed may hold the key
            raise VeraError(
                "program", f"key_command exited with status {status}", "Run it by hand to see why."
            )
        return output.decode(errors="replace").strip().partition("\n")[0]  # `pass` puts notes on later lines
