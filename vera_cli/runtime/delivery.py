"""Hands output to the command of `--exec`."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, BinaryIO, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.programs import kill_family, split_command
from vera_cli.wording import allows_more, naming

_FOR_A_SHELL = re.compile(r"[|&;]+|[\d&]?[<>].*")


class Recipient(NamedTuple):
    """A command, the time that it has, and where it prints."""

    command: str
    seconds: float
    stdout: int | None = None

    def check_words(self) -> None:
        split_command(self.command)
        lexer = shlex.shlex(self.command)  # which keeps quotes, so that a quoted '|' is not taken for a pipe
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            marks = [word for word in lexer if _FOR_A_SHELL.fullmatch(word)]
        except ValueError:  # an escaped quote, which only `split_command` understands
            return
        if marks:
            message = naming("exec", after=f" runs without a shell, so {marks[0]} would be an argument")
            raise VeraError("usage", message, "Put the command in a script, or in sh -c '…'.")

    def check_program(self) -> None:
        if not shutil.which(program := split_command(self.command)[0]):
            raise VeraError("delivery", f"cannot run {program}: no such program", "Give its full path.")

    def deliver(self, report: bytes | BinaryIO, stop: CancelToken) -> None:
        """Raises unless the command exits 0. What it then leaves running, as `mail` does, may go on."""
        words = split_command(self.command)
        if stop.is_set():
            raise VeraError("cancelled", "the command was not run")
        try:
            # From a pipe, a command that outlived vera would take half a report for the whole.
            with tempfile.TemporaryFile() if isinstance(report, bytes) else nullcontext(report) as file:
                file.write(report if isinstance(report, bytes) else b"")
                file.seek(0)
                process = subprocess.Popen(words, stdin=file, stdout=self.stdout, start_new_session=True)
        except OSError as error:
            raise VeraError("delivery", f"cannot run {words[0]}: {error.strerror}") from None
        name = os.path.basename(words[0])  # its arguments may hold a secret
        try:
            with stop.child(self.seconds) as waiting:
                status = waiting.run(process.wait)
        except Expired:
            if stop.is_set():
                raise VeraError("cancelled", f"{name} was stopped") from None
            raise VeraError(
                "delivery", f"{name} took over {self.seconds:g} s", allows_more("exec_timeout")
            ) from None
        finally:
            if process.returncode is None:
                kill_family(process)
                process.wait()
        if status:
            ending = f"exited with {status}" if status > 0 else f"died of signal {-status}"
            raise VeraError("delivery", f"{name} {ending}")


def recipient_of(options: Mapping[str, Any]) -> Recipient:
    """Without an alert to keep the results, a command that is not there is refused before any request."""
    stream = options.get("output")
    recipient = Recipient(options["exec"], options["exec_timeout"], getattr(stream, "descriptor", None))
    recipient.check_words()
    if options["new"] is None:
        recipient.check_program()
    return recipient
