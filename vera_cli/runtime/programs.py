"""Runs a program that the user configured: without a shell, and killed with its children on the token."""

import os
import re
import shlex
import signal as signals
import subprocess
import sys
from contextlib import suppress
from typing import IO, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL


class Finished(NamedTuple):
    status: int
    output: bytes
    last_errors: str


def split_command(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise VeraError("usage", f"the command cannot be split into words: {error}") from None
    if not words or "\0" in command:
        raise VeraError("usage", "the command is empty or is not text")
    return [os.path.expanduser(word) for word in words]


def pin_paths(command: str) -> str:
    """Make the paths of the program and its script absolute, so that the command runs from any folder."""
    words = split_command(command)
    pinned = [
        os.path.abspath(word)
        if _is_plainly_a_path(word, is_program=not index) and os.path.isfile(word)
        else word
        for index, word in enumerate(words)
    ]
    return command if pinned == words else shlex.join(pinned)


def _is_plainly_a_path(word: str, is_program: bool) -> bool:
    """`./search` and `search.py` are. `search` may be a subcommand, and a bare program is found on PATH."""
    has_suffix = re.search(r"\.[a-zA-Z]\w*$", word) and not word.startswith("-")
    return bool(os.path.dirname(word) or (has_suffix and not is_program))


def run_program(command: str, stdin: bytes, token: CancelToken) -> Finished:
    words = split_command(command)
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    except OSError as error:
        raise VeraError("program", f"cannot run {words[0]}: {error.strerror}") from None
    assert process.stdin and process.stdout and process.stderr

    def read_output(stream: IO[bytes]) -> bytes:
        output = stream.read(limits.RESPONSE_BYTES + 1)
        if len(output) > limits.RESPONSE_BYTES:
            kill_family(process)
            raise VeraError(
                "program", f"{words[0]} printed more than {limits.RESPONSE_BYTES // limits.MIB} MiB"
            )
        return output

    with process, token.on_set(lambda: kill_family(process)):
        output, errors = POOL.submit(read_output, process.stdout), POOL.submit(_tail, process.stderr)
        with suppress(OSError), process.stdin:  # it need not read its input
            process.stdin.write(stdin)
        status = process.wait()
        kill_family(process)  # a child left behind would hold the pipes open
        return Finished(status, output.result(), errors.result())


def _tail(stream: IO[bytes]) -> str:
    tail = b""
    while chunk := stream.read(65_536):
        tail = (tail + chunk)[-4096:]
    return tail.decode(errors="replace").strip().rpartition("\n")[2]


def kill_family(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(OSError):
            os.killpg(process.pid, signals.SIGKILL)
