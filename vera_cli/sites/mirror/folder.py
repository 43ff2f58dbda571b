"""The files under an output folder. Each is written whole or not at all, and never through a symlink."""

import errno
import os
import stat
from contextlib import suppress

from vera_cli.errors import VeraError
from vera_cli.store.files import atomic_write, writing

OWN_FOLDER = ".vera"
_ABOUT_ONE_PATH = (errno.EACCES, errno.EPERM, errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.EXDEV)


class MirrorFolder:
    """Paths are relative to it, with `/`. A `file` error is about one path, and `storage` about them all."""

    def __init__(self, root: str) -> None:
        self.name = root
        self._root = os.path.abspath(root)
        self._is_new_and_open = False

    def full(self, path: str) -> str:
        return os.path.join(self._root, path)

    def shown(self, path: str) -> str:
        return os.path.join(self.name, path)

    def create(self) -> None:
        self._is_new_and_open = not os.path.exists(self._root)
        with writing(self.name):
            os.makedirs(self._root, exist_ok=True)
            self._make_way(f"{OWN_FOLDER}/")

    def make_private(self) -> None:
        """Only a folder that this run made. A list may come to its first login at any line."""
        if self._is_new_and_open:
            self._is_new_and_open = False
            with suppress(OSError):  # some file systems have no modes
                os.chmod(self._root, 0o700)

    @property
    def is_private(self) -> bool:
        status = self._status("")
        return bool(status and not status.st_mode & 0o077)

    def is_taken(self, path: str) -> bool:
        return os.path.lexists(self.full(path))

    def has(self, path: str) -> bool:
        """Whether a plain file is there. An empty one is what a power cut leaves."""
        status = self._status(path)
        return bool(status and stat.S_ISREG(status.st_mode) and status.st_size)

    def is_empty_file(self, path: str) -> bool:
        status = self._status(path)
        return bool(status and stat.S_ISREG(status.st_mode) and not status.st_size)

    def read(self, path: str) -> bytes:
        """Empty for anything but a plain file that can be read."""
        if self.has(path):
            with suppress(OSError), open(self.full(path), "rb") as file:
                return file.read()
        return b""

    def write(self, path: str, data: bytes | bytearray) -> None:
        """Only the holder of the folder's lock may call this."""
        try:
            self._make_way(path)
            with atomic_write(self.full(path), self.full(f"{OWN_FOLDER}/draft"), 0o666) as file:
                file.write(data)
        except OSError as error:
            kind = "file" if error.errno in _ABOUT_ONE_PATH else "storage"
            raise VeraError(kind, f"cannot write {self.shown(path)}: {error.strerror}") from None

    def remove(self, path: str) -> None:
        """With the folders that this leaves empty."""
        self._make_way(path)
        try:
            os.unlink(self.full(path))
        except OSError as error:
            raise VeraError("file", f"cannot remove {self.shown(path)}: {error.strerror}") from None
        with suppress(OSError):
            while path := path.rpartition("/")[0]:
                os.rmdir(self.full(path))

    def _make_way(self, path: str) -> None:
        way = ""
        for name in path.split("/")[:-1]:
            way += name
            if not (status := self._status(way)):
                os.mkdir(self.full(way))
            elif not stat.S_ISDIR(status.st_mode):
                raise in_the_way(self.shown(way), "a link or a file, where a folder is needed")
            way += "/"

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self.full(path))
        except OSError:
            return None


def in_the_way(path: str, what: str) -> VeraError:
    return VeraError("file", f"{path} is {what}", "Move it away, or save to another folder.")
