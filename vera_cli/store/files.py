"""Reads the small files that vera keeps, and changes them without loss."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from vera_cli import limits
from vera_cli.errors import VeraError


class Busy(VeraError):
    """Somebody else holds the lock."""


def read_settings(path: Path) -> str | None:
    """The text of a small file with its line ends as they are, or None if there is no such file."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(limits.SETTINGS_BYTES + 1)
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise VeraError(
            "config", f"cannot read {path}: {error.strerror}", "Mend that, or set VERA_HOME."
        ) from None
    except UnicodeDecodeError:
        raise VeraError("config", f"{path} is not UTF-8 text", "Save it as UTF-8.") from None
    if len(text) > limits.SETTINGS_BYTES:
        raise VeraError("config", f"{path} is over the limit of {limits.SETTINGS_BYTES // limits.MIB} MiB")
    return text


@contextmanager
def writing(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VeraError("storage", f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def locked(path: Path, seconds: float = limits.LOCK_SECONDS) -> Iterator[None]:
    """Keep other processes from changing `path`. The lock is a file of its own, since `path` is replaced."""
    import filelock

    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)
    with writing(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=seconds, poll_interval=0.01)
        except filelock.Timeout:
            raise Busy("storage", f"another vera process is using {path}", "Try again later.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yields an empty file that takes the place of `path` whole, or not at all. Hold the lock meanwhile."""
    path = path.resolve()  # a symlink stays one
    draft = path.with_name(f".{path.name}.new")
    with writing(path), atomic_write(path, draft, keeps_mode=not private) as file:
        yield draft
        os.fsync(file.fileno())


@contextmanager
def atomic_write(
    path: Path | str, draft: Path | str, mode: int = 0o600, keeps_mode: bool = True
) -> Iterator[BinaryIO]:
    """Yields the new file `draft`, and then renames it to `path`. It follows no symlink at either."""
    try:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
        if keeps_mode and os.path.lexists(path):
            os.chmod(draft, stat.S_IMODE(os.lstat(path).st_mode))
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
