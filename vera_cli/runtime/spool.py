"""Keeps results that wait for their turn: the first few megabytes in memory, the rest in a temporary file."""

import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO

from vera_cli import limits

_MEMORY_BYTES = 8 * limits.MIB


class Spool[R]:
    """Any thread may use it. Without `size`, everything stays in memory."""

    def __init__(self, size: Callable[[R], int] | None) -> None:
        self._size = size
        self._bytes_in_memory = self._on_disk = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        """Only if the disk would not take a result."""
        return self._bytes_in_memory > _MEMORY_BYTES

    def keep(self, result: R) -> Callable[[], R]:
        """Returns the function that takes it out again, once."""
        size = self._size(result) if self._size else 0
        with self._lock:
            if self._bytes_in_memory + size > _MEMORY_BYTES:
                with suppress(OSError):
                    return self._write(pickle.dumps(result))
            self._bytes_in_memory += size
        return partial(self._release, result, size)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _release(self, result: R, size: int) -> R:
        with self._lock:
            self._bytes_in_memory -= size
        return result

    def _write(self, data: bytes) -> Callable[[], R]:
        import tempfile

        file = self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        offset = file.seek(0, 2)
        if file.write(data) != len(data):
            raise OSError("the disk is full")
        self._on_disk += 1
        return partial(self._load, file, offset, len(data))

    def _load(self, file: IO[bytes], offset: int, length: int) -> R:
        with self._lock:
            file.seek(offset)
            result: R = pickle.loads(file.read(length))
            self._on_disk -= 1
            if not self._on_disk:
                file.truncate(0)
        return result
