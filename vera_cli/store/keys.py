"""The key store: a file of mode 0600 that holds each saved key, or notes that the system keyring has it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.store.files import locked, read_settings, replacing

_VERSION = 1
_SERVICE = "vera"

SavedKeys = dict[str, str | None]  # None: the key is in the keyring


def clean_key(text: str, source: str) -> str:
    """Errors name only the source, since HTTP libraries would quote a malformed key whole."""
    key = text.lstrip("\ufeff").strip()
    if not key:
        raise VeraError("usage", f"the key from {source} is empty")
    if not re.fullmatch(r"[\x21-\x7e]+", key) or len(key) > limits.KEY_CHARS:
        raise VeraError(
            "usage",
            f"the key from {source} is too long, or has spaces or invisible characters",
            "Copy it again.",
        )
    return key


def load_keys(path: Path) -> SavedKeys:
    text = read_settings(path)
    if text is None:
        return {}
    try:
        stored = json.loads(text)
        version, keys = stored["version"], stored["keys"]
        if version != _VERSION:
            raise VeraError("config", f"{path} is from a newer vera", "Upgrade vera.")
        if all(isinstance(key, str | None) for key in keys.values()):
            return dict(keys)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    raise VeraError("config", f"{path} is damaged", "Repair it, or move it away and save the keys again.")


def save_key(
    path: Path, provider_id: str, key: str, in_keyring: bool = False, wait: float = limits.KEYRING_SECONDS
) -> None:
    def store(keyring: Any) -> None:
        keyring.set_password(_SERVICE, provider_id, key)
        if keyring.get_password(_SERVICE, provider_id) != key:  # the null backend accepts and forgets
            raise RuntimeError

    with _editing(path) as keys:
        if in_keyring:
            _use_keyring(store, seconds=wait)
        keys[provider_id] = None if in_keyring else key


def remove_key(path: Path, provider_id: str) -> None:
    with _editing(path) as keys:
        keys.pop(provider_id, None)


def keyring_key(provider_id: str, token: CancelToken) -> str:
    key = _use_keyring(lambda keyring: keyring.get_password(_SERVICE, provider_id), token)
    if not key:
        raise VeraError("keyring", "the system keyring has no key", f"Run: vera keys set {provider_id}")
    return str(key)


def remove_keyring_key(provider_id: str) -> None:
    def remove(keyring: Any) -> None:
        if keyring.get_password(_SERVICE, provider_id) is not None:
            keyring.delete_password(_SERVICE, provider_id)

    _use_keyring(remove)


@contextmanager
def _editing(path: Path) -> Iterator[SavedKeys]:
    with locked(path):
        keys = load_keys(path)
        yield keys
        with replacing(path, private=True) as draft:
            draft.write_text(json.dumps({"version": _VERSION, "keys": keys}, indent=2) + "\n")


def _use_keyring[R](
    action: Callable[[Any], R], parent: CancelToken | None = None, seconds: float = limits.KEYRING_SECONDS
) -> R:
    def work() -> R:
        import keyring

        return action(keyring)

    try:
        with (parent or CancelToken()).child(seconds) as token:
            return token.run(work)
    except Expired:
        problem = "did not answer in time, and may be locked"
    except Exception as error:  # backends raise what they like, and may quote the key
        name = type(error).__name__
        problem = "is locked" if name == "KeyringLocked" else f"is not available ({name})"
    raise VeraError(
        "keyring", f"the system keyring {problem}", "Unlock it, or save the key without --keyring."
    )
