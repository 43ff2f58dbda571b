"""The cache's files. Each is written whole and checked when read, so nobody ever waits for a lock."""

import os
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypedDict

from vera_cli.pages.cache.names import OWN_NAME
from vera_cli.store.files import atomic_write, writing

# It grows by a byte for each block written, so its length tells any process when to make room.
_TALLY = "vera-cache.tally"
_BLOCK_BYTES = 4096
_CHECKSUM_BYTES = 4
_SHARE_AFTER_TRIMMING = 0.9
_SHARE_FOR_ONE_PAGE = 0.5
# Whatever stands in a file's place, opening it neither waits nor leads elsewhere.
_PLAIN_FILE = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


class CacheInfo(TypedDict):
    """What `vera cache info` prints."""

    path: str
    pages: int
    bytes: int
    limit_bytes: int


class CacheFile(NamedTuple):
    data: bytes
    used_at: float


class CacheFolder:
    """Named records, of which the least recently used make room. Only `clear` ever raises."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._prefix = os.path.join(path, "")
        self._trimming = threading.Lock()

    @property
    def is_writable(self) -> bool:
        return os.access(self._prefix, os.W_OK)

    def has(self, name: str) -> bool:
        return os.path.exists(self._prefix + name)

    def load(self, name: str) -> CacheFile | None:
        """None unless it is there, undamaged and the user's own."""
        with suppress(OSError), open(self._prefix + name, "rb", buffering=0, opener=_open_private) as file:
            status = os.fstat(file.fileno())
            if status.st_size and (os.name != "posix" or status.st_uid == os.geteuid()):
                checksum, data = file.read(_CHECKSUM_BYTES), file.read()
                return CacheFile(data, status.st_mtime) if checksum == _checksum(name, data) else None
        return None

    def save(self, records: Mapping[str, bytes], limit_bytes: int) -> None:
        """Writes them in order. If that fails, none of these names is left with what it held before."""
        blocks = sum(_blocks(_CHECKSUM_BYTES + len(data)) for data in records.values())
        if blocks * _BLOCK_BYTES > limit_bytes * _SHARE_FOR_ONE_PAGE:
            self.remove(*records)
            return
        try:
            tally = self._add_to_tally(blocks)  # first, so that what a kill leaves behind is counted
            for name, data in records.items():
                self._write(name, data)
        except OSError:
            self.remove(*records)
            return
        if tally == blocks or tally * _BLOCK_BYTES > limit_bytes:  # a new tally may stand beside old files
            self._trim(limit_bytes, tally)

    def mark_used(self, *names: str) -> None:
        now = time.time()
        for name in names:
            with suppress(OSError):
                os.utime(self._prefix + name, (now, now))

    def remove(self, *names: str) -> None:
        for name in names:
            with suppress(OSError):
                os.unlink(self._prefix + name)

    def info(self, limit_bytes: int) -> CacheInfo:
        sizes = {name: status.st_size for name, status in self._files()}
        pages = sum(name.endswith(".body") for name in sizes)
        size = sum(map(_blocks, sizes.values())) * _BLOCK_BYTES
        return CacheInfo(path=str(self._path), pages=pages, bytes=size, limit_bytes=limit_bytes)

    def clear(self) -> None:
        with writing(self._path):
            for name in [*(name for name, _ in self._files()), _TALLY]:
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.unlink(self._prefix + name)

    def _write(self, name: str, data: bytes) -> None:
        path = self._prefix + name
        with atomic_write(path, f"{path}.{os.urandom(8).hex()}.new", keeps_mode=False) as file:
            file.writelines((_checksum(name, data), data))

    def _add_to_tally(self, blocks: int) -> int:
        if not self.has(_TALLY):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.mkdir(0o700, exist_ok=True)
            self._path.chmod(self._path.stat().st_mode & 0o700)
        with open(self._prefix + _TALLY, "ab", buffering=0, opener=_open_private) as file:
            file.write(bytes(blocks))
            return file.tell()

    def _trim(self, limit_bytes: int, tally: int) -> None:
        """Counts the files, since the tally knows nothing of removals, and makes room for a while."""
        if not self._trimming.acquire(blocking=False):
            return
        try:
            files = sorted((status.st_mtime, name, _blocks(status.st_size)) for name, status in self._files())
            held = sum(blocks for _, _, blocks in files)
            for _, name, blocks in files:
                if held * _BLOCK_BYTES <= limit_bytes * _SHARE_AFTER_TRIMMING:
                    break
                self.remove(name)
                held -= blocks
            with suppress(OSError):
                added_meanwhile = max(0, os.path.getsize(self._prefix + _TALLY) - tally)
                os.truncate(self._prefix + _TALLY, held + added_meanwhile)
        finally:
            self._trimming.release()

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        with suppress(OSError), os.scandir(self._path) as entries:
            for entry in entries:
                with suppress(OSError):
                    if OWN_NAME.fullmatch(entry.name) and not entry.is_dir(follow_symlinks=False):
                        yield entry.name, entry.stat(follow_symlinks=False)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | _PLAIN_FILE, 0o600)


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)
