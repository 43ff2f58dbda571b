"""Keeps one prompt_toolkit application on the terminal for as long as the menu is open.

One for each screen would flicker. It has a thread of its own, so that Ctrl-C works while the menu is busy,
and so that `Stopped` is never raised inside the event loop, which would swallow it.
"""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from threading import Thread
from typing import Any, NoReturn

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.clipboard import DummyClipboard
from prompt_toolkit.key_binding import DynamicKeyBindings, KeyBindings, KeyPress, merge_key_bindings
from prompt_toolkit.layout import Layout, Window
from prompt_toolkit.output import create_output

from vera_cli.cli.console import STDERR, STDOUT
from vera_cli.errors import Stopped

_SILENCE_SECONDS = 0.05  # ends a paste, and tells Escape from the start of an arrow key
_PASTE_SECONDS = 2.0
_POLL_SECONDS = 0.1
_TICK_SECONDS = 0.5


class Terminal:
    """Shows screens in turn. Keys that are pressed between two screens wait for the second."""

    def __init__(self, app: Application[None]) -> None:
        self._app = app
        self._held: list[KeyPress] = []
        self._holding = self._keys = KeyBindings()
        self._holding.add("<any>", eager=True)(lambda event: self._held.extend(event.key_sequence))
        app.key_bindings = merge_key_bindings([DynamicKeyBindings(lambda: self._keys), _signal_keys()])
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(
            lambda _, failure: self._exit(failure.get("exception", RuntimeError))
        )
        Thread(target=self._loop.run_forever, daemon=True).start()
        self._running = asyncio.run_coroutine_threadsafe(
            app.run_async(set_exception_handler=False), self._loop
        )

    def show[T](self, layout: Layout, keys: KeyBindings, answer: Future[T], ticking: bool = False) -> T:
        """Waits until `answer` is set. A ticking screen is redrawn as time passes."""

        async def until_answered() -> T:
            self._app.layout, self._keys = layout, keys
            answer.add_done_callback(lambda _: self._hold_keys())
            self._app.key_processor.feed_multiple(self._held)
            self._held.clear()
            self._app.key_processor.process_keys()
            answered = asyncio.wrap_future(answer)
            while not answered.done():
                self._app.invalidate()
                await asyncio.wait([answered], timeout=_TICK_SECONDS if ticking else None)
            return answered.result()

        return self._call(until_answered())

    def discard_input(self) -> None:
        """Drops keys until they stop coming, since a paste without brackets looks like typing."""

        async def until_silent() -> None:
            self._hold_keys()
            for _ in range(round(_PASTE_SECONDS / _SILENCE_SECONDS)):
                self._held.clear()
                await asyncio.sleep(_SILENCE_SECONDS)
                if not self._held:
                    return
            self._held.clear()

        self._call(until_silent())

    def close(self) -> None:
        if self._running.done():
            return
        with _handling(signal.SIGINT, signal.SIG_IGN):  # a second Ctrl-C must not cut this short
            try:
                self.discard_input()  # the rest of a pasted key must not reach the shell
            finally:
                self._loop.call_soon_threadsafe(self._exit)
                self._running.exception()

    def suspend(self, number: int, frame: object) -> None:
        async def until_continued() -> None:
            async with in_terminal():
                signal.raise_signal(number)  # returns on `fg`

        with _handling(number, signal.SIG_DFL):
            self._call(until_continued())

    def _exit(self, reason: BaseException | type[BaseException] = EOFError) -> None:
        if self._app.future and not self._app.is_done:
            self._app.exit(exception=reason)

    def _hold_keys(self) -> None:
        self._keys = self._holding

    def _call[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        work = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        while not self._running.done():
            with suppress(TimeoutError):
                return work.result(_POLL_SECONDS)
        with suppress(EOFError, OSError):  # the terminal is gone
            self._running.result()
        raise Stopped(getattr(signal, "SIGHUP", signal.SIGTERM))


@contextmanager
def open_terminal() -> Iterator[Terminal]:
    with ExitStack() as stack:
        stack.enter_context(_stray_output_hidden())
        # Never closed, since flushing it would fail after a hang-up.
        stdout = open(STDOUT.descriptor, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        app: Application[None] = Application(
            Layout(Window(always_hide_cursor=True)),
            clipboard=DummyClipboard(),  # or Ctrl-Y would bring an erased key back, unmasked
            full_screen=True,
            erase_when_done=True,
            include_default_pygments_style=False,
            terminal_size_polling_interval=_POLL_SECONDS if sys.platform == "win32" else None,
            output=create_output(stdout),
        )
        app.ttimeoutlen = _SILENCE_SECONDS
        terminal = Terminal(app)
        stack.callback(terminal.close)
        if sys.platform != "win32":
            stack.enter_context(_handling(signal.SIGWINCH, lambda *_: app.invalidate()))
            stack.enter_context(_handling(signal.SIGTSTP, terminal.suspend))
            stack.enter_context(_handling(signal.SIGHUP, _stop))
        yield terminal


def _signal_keys() -> KeyBindings:
    """In raw mode these are plain keys. The terminal would have signalled the whole process group."""
    keys = KeyBindings()
    if sys.platform == "win32":
        keys.add("c-c", eager=True)(lambda _: signal.raise_signal(signal.SIGINT))
        keys.add("c-z", eager=True)(lambda _: None)
    else:
        keys.add("c-c", eager=True)(lambda _: os.killpg(0, signal.SIGINT))
        keys.add("c-z", eager=True)(lambda _: os.killpg(0, signal.SIGTSTP))
    return keys


@contextmanager
def _handling(number: int, handler: Callable[[int, Any], object] | signal.Handlers) -> Iterator[None]:
    previous = signal.getsignal(number)
    if previous != signal.SIG_IGN:
        signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


@contextmanager
def _stray_output_hidden() -> Iterator[None]:
    """Only changes are drawn, so what an extension printed over the screen would stay there."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere, ExitStack() as stack:
        if sys.platform == "win32":  # prompt_toolkit finds the console through descriptor 1
            targets = {1: STDOUT.descriptor}
            stack.enter_context(redirect_stdout(nowhere))
        else:
            targets = dict.fromkeys((1, 2) if STDERR.is_terminal else (), nowhere.fileno())
        for descriptor, target in targets.items():
            stack.callback(os.close, saved := os.dup(descriptor))
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(target, descriptor)
        yield
