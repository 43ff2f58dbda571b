"""Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, so that none lands in the middle of a write."""

import math
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vera_cli.cli.console import STDERR, tell
from vera_cli.errors import STOP_SIGNALS, Stopped, VeraError

_ECHO_SECONDS = 0.2  # `timeout` signals its child and then the group, which is still one request
_STDERR_SECONDS = 0.7
_PIPE_SECONDS = 1.2
_TICK_SECONDS = 0.1


@contextmanager
def graceful_shutdown(may_block: bool, stop: Callable[[], None]) -> Iterator[None]:
    """Calls `stop` on the first signal. The block finishes its work, and then `Stopped` is raised.

    If it takes too long it is cut short, but only after a second signal or where the output `may_block`.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    with writer:
        watch = _Watch(reader, stop, may_block)
        threading.Thread(target=watch.run, daemon=True).start()
        # Python runs a handler only when the main thread is free to, and this reaches the watch at once.
        wakeup = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        handlers = {number: signal.signal(number, watch.handle) for number in watch.numbers}
        try:
            yield
        except VeraError as error:
            if not watch.received:
                raise
            if error.kind != "cancelled":
                tell(f"vera: {error.text}")
        finally:
            signal.set_wakeup_fd(wakeup)
            for number, handler in handlers.items():
                if not watch.received:  # or an echo of the signal would cut short the clean-up
                    signal.signal(number, handler)
            if watch.received:
                raise Stopped(watch.received)


class _Watch:
    def __init__(self, signals: socket.socket, stop: Callable[[], None], may_block: bool) -> None:
        self.numbers = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        self.received = 0
        self._signals = signals
        self._stop = stop
        self._may_block = may_block
        self._out_of_patience = False

    def handle(self, number: int, frame: object) -> None:
        self.received = self.received or number
        if self._out_of_patience:
            self._out_of_patience = False
            raise Stopped(self.received)

    def run(self) -> None:
        with self._signals:
            while data := self._signals.recv(1):
                if data[0] in self.numbers:
                    self.received = self.received or data[0]
                    self._stop()
                    self._hurry()

    def _hurry(self) -> None:
        """See that the main thread gets to the end, whatever it is stuck on."""
        started, muted = time.monotonic(), False
        longest = _PIPE_SECONDS if self._may_block else math.inf
        while True:
            came = (
                self._signals.recv(64) if select.select([self._signals], [], [], _TICK_SECONDS)[0] else None
            )
            if came == b"":
                return
            waited = time.monotonic() - started
            # A terminal that closes sends SIGHUP more than once, and nobody is asking twice.
            if waited > _ECHO_SECONDS and {signal.SIGINT, signal.SIGTERM}.intersection(came or b""):
                longest = _PIPE_SECONDS  # not at once, or a double Ctrl-C would lose the answers
            if waited > longest:
                self._out_of_patience = True
                self._interrupt_main_thread()
                time.sleep(_TICK_SECONDS)
            elif waited > _STDERR_SECONDS and not muted:  # answers must not wait behind a warning
                muted = True
                with open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), STDERR.descriptor)
                self._interrupt_main_thread()

    def _interrupt_main_thread(self) -> None:
        """Make it run the handler, and begin any blocked write afresh."""
        if hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, self.received)
            self._signals.recv(1)  # that one is no second signal
        elif self._out_of_patience:
            os._exit(128 + self.received)
