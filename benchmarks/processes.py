"""Measures the wall-clock time and the peak memory of whole processes."""

import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

_LONGEST_SECONDS = 900


class WrongOutput(Exception):
    """A command did not do its job, so its time means nothing."""


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise WrongOutput(problem)


class Command(NamedTuple):
    words: Sequence[str | Path]
    env: dict[str, str]
    check: Callable[[IO[str]], object]  # gets stdout; the exit code is not enough, since peers fail with 0
    stdin: Path = Path(os.devnull)
    exit_codes: tuple[int, ...] = (0,)
    keeps_cache: bool = False  # otherwise each run is a first read, with vera's cache on but empty


class Measure(NamedTuple):
    seconds: float
    megabytes: float | None


def alternate(commands: Sequence[Command], runs: int) -> list[Measure]:
    """Median times. Memory comes from a warm-up run, so that watching it slows no timed run."""
    warm_ups = [run(command) for command in commands]
    rounds = [[run(command, watch_memory=False).seconds for command in commands] for _ in range(runs)]
    return [
        Measure(statistics.median(times), warm_up.megabytes)
        for warm_up, *times in zip(warm_ups, *rounds, strict=True)
    ]


def empty_cache(env: dict[str, str]) -> None:
    for folder in (".cache/vera", "Library/Caches/vera"):
        shutil.rmtree(Path(env["HOME"], folder), ignore_errors=True)


def run(command: Command, watch_memory: bool = True) -> Measure:
    if not command.keeps_cache:
        empty_cache(command.env)
    with command.stdin.open() as stdin, _scratch_file() as stdout, _scratch_file() as stderr:
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        began = time.perf_counter()
        with started(command.words, command.env, **streams) as process:
            memory = PeakMemory(process.pid)
            with memory if watch_memory else nullcontext():
                code = process.wait()
                seconds = time.perf_counter() - began
        stdout.seek(0)
        stderr.seek(0)
        try:
            expect(code in command.exit_codes, f"exit code {code}")
            command.check(stdout)
        except (WrongOutput, ValueError, LookupError, TypeError) as error:
            name = Path(command.words[0]).name
            raise WrongOutput(f"{name}: {error!r}. Its stderr ends: {stderr.read()[-300:]!r}") from None
    return Measure(seconds, memory.megabytes)


@contextmanager
def started(
    words: Sequence[str | Path], env: dict[str, str], **streams: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """The time limit is a timer, since `wait(timeout)` polls, which would round every time up."""
    with subprocess.Popen(words, env=env, cwd=env["HOME"], start_new_session=True, **streams) as process:

        def kill() -> None:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(_LONGEST_SECONDS, kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            kill()


def _scratch_file() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


class PeakMemory:
    """The largest sum of the peak resident sizes of a process and its living descendants. Linux only.

    `getrusage` would not do: it misses workers that are killed and never waited for, and a child's figure
    starts at the size of the process that forked it. `VmHWM` starts afresh with each program.
    """

    def __init__(self, pid: int) -> None:
        self.megabytes: float | None = None
        self._pid = pid
        self._parents: dict[int, int] = {}
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> PeakMemory:
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        began = time.monotonic()
        while not self._done.wait(min(0.1, 0.0005 + (time.monotonic() - began) / 100)):
            self.sample()

    def sample(self) -> float | None:
        if not os.path.isdir("/proc"):
            return None
        pids = (int(name) for name in os.listdir("/proc") if name.isdecimal())
        self._parents = {
            pid: self._parents[pid] if pid in self._parents else _status(pid, "PPid") for pid in pids
        }
        if kibibytes := self._family_size(self._pid):
            self.megabytes = max(self.megabytes or 0, kibibytes * 1024 / 1e6)
        return self.megabytes

    def _family_size(self, pid: int, parents_program: bytes | None = None) -> int:
        # Between fork and exec, a child shows its parent's memory as its own.
        program = _read(pid, "cmdline")
        own = 0 if program == parents_program else _status(pid, "VmHWM")
        children = (child for child, parent in self._parents.items() if parent == pid)
        return own + sum(self._family_size(child, program) for child in children)


def _status(pid: int, field: str) -> int:
    found = re.search(rf"^{field}:\s*(\d+)".encode(), _read(pid, "status"), re.MULTILINE)
    return int(found[1]) if found else 0


def _read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""
