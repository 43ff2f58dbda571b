"""Hands results to the caller, or to the command of `--exec`. An alert's news is seen only after that."""

import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import batched
from typing import Any, BinaryIO, NamedTuple

from vera_cli import limits
from vera_cli.alerts.news import Message, News
from vera_cli.errors import VeraError
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.programs import kill_family, split_command
from vera_cli.search.results import SearchResult
from vera_cli.wording import allows_more, naming

_FOR_A_SHELL = re.compile(r"[|&;]+|[\d&]?[<>].*")
_LEAST_WAIT_SECONDS = 1.0  # for an overlapping run, even when time is up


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


class Outbox[R: (Page, SearchResult)]:
    """`seconds` is the time of the whole run. `render` writes results for the `recipient`."""

    def __init__(
        self,
        news: News[R],
        is_baseline: bool,
        recipient: Recipient | None,
        render: Callable[[Sequence[R]], bytes],
        stop: CancelToken,
        seconds: float | None = None,
    ) -> None:
        self._news: News[R] = news
        self._is_baseline, self._recipient, self._stop = is_baseline, recipient, stop
        self._render: Callable[[Sequence[R]], bytes] = render
        self._time = CancelToken(seconds or math.inf)
        self._waiting: list[R] = []

    @contextmanager
    def passing(self, result: R, seconds: float = limits.LOCK_SECONDS) -> Iterator[R]:
        """Gives it with only its news, which is seen once the block has ended, or else waits for `send`.

        An overlapping run has `seconds` to finish first.
        """
        if self._is_baseline:
            yield self._news.take_as_seen(result)
            return
        result, is_waiting = self._news.take_in(result)
        if self._recipient or not is_waiting:
            self._waiting += [result] * is_waiting
            yield result
            return
        with self._turn(seconds):
            message = self._news.message(result)
            yield message.answer
            self._news.mark([message])

    def keep(self, result: R) -> None:
        """Stores its news for the next run."""
        self._news.take_in(result)

    def leftovers(self) -> Iterator[R]:
        """The news that earlier runs could not deliver. Each is seen once the loop has moved on."""
        if not (self._is_baseline or self._recipient) and self._news.may_have_leftovers():
            with self._turn(limits.LOCK_SECONDS):
                for message in self._news.leftovers():
                    yield message.answer
                    self._news.mark([message])

    def send(self, together: bool = True) -> None:
        """Runs the command, if there is one. That of a single search takes one result at a time."""
        if not (recipient := self._recipient):
            return
        news = self._news
        if not self._is_baseline and (self._waiting or news.may_have_leftovers()):
            with self._turn(recipient.seconds + limits.LOCK_SECONDS):
                messages = [one for one in map(news.message, self._waiting) if one.is_news] + news.leftovers()
                for some in batched(messages, len(messages) if together and messages else 1, strict=True):
                    self._deliver(recipient, some)
        recipient.check_program()  # or a misspelt name would come out only with the first news

    def close(self) -> None:
        if self._news.has_marked:
            self._news.alert.state.empty_log()

    def _deliver(self, recipient: Recipient, messages: Sequence[Message[R]]) -> None:
        try:
            recipient.deliver(self._render([one.answer for one in messages]), self._stop)
        except VeraError as error:
            raise error.reworded(lambda cause: f"{cause}, so the news is kept for the next run") from None
        self._news.mark(messages)

    def _turn(self, seconds: float) -> AbstractContextManager[object]:
        return self._news.alert.turn(min(seconds, self._time.remaining + _LEAST_WAIT_SECONDS), self._stop)
