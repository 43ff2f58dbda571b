"""Reads and writes descriptors that the caller may have left non-blocking, as Node.js does.

Their mode is shared with other processes, so vera waits instead of changing it.
"""

import io
import sys
from typing import Any, BinaryIO


class _WaitingReader(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._file = open(descriptor, "rb", 0, closefd=False)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while (size := self._file.readinto(buffer)) is None:
            _wait(readers=[self._file])
        return int(size)


class _Replay(io.RawIOBase):
    def __init__(self, start: bytes, rest: io.BufferedReader) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._read_on(buffer)

    def _read_on(self, buffer: Any) -> int:
        data = self._rest.read1(len(buffer))  # readinto1 may wait for more though it has some
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._rest.close()
        super().close()


class _WaitingWriter(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        write_all(self._descriptor, data)
        return len(data)


def read_descriptor(descriptor: int) -> io.BufferedReader:
    """A file that leaves `descriptor` open when it is closed."""
    return io.BufferedReader(_WaitingReader(descriptor))


def write_descriptor(descriptor: int) -> BinaryIO:
    """A file that leaves `descriptor` open when it is closed."""
    return io.BufferedWriter(_WaitingWriter(descriptor))


def open_input(path: str) -> io.BufferedReader:
    """The file at `path`, or stdin for `-`."""
    return read_descriptor(sys.stdin.fileno()) if path == "-" else open(path, "rb")


def put_back(start: bytes, file: io.BufferedReader) -> BinaryIO:
    """`file` as it was before `start` was read from it, though it may be a pipe."""
    return io.BufferedReader(_Replay(start, file))


def write_all(descriptor: int, data: bytes) -> None:
    # For a Windows console, `open` gives the console's own stream, which takes UTF-8. os.write would not.
    with open(descriptor, "wb", 0, closefd=False) as file:
        rest = memoryview(data)
        while rest:
            written: int | None = file.write(rest)
            if written is None:
                _wait(writers=[file])
            else:
                rest = rest[written:]


def _wait(readers: Any = (), writers: Any = ()) -> None:
    import select

    select.select(readers, writers, ())
