"""The driver: a child process that runs Playwright, and ends the browser when vera ends in any way.

Being a process of its own keeps Playwright's event loop out of the caller's, and the keys out of its reach.
"""

import asyncio
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from playwright.async_api import Browser, Playwright, async_playwright

from vera_cli.errors import VeraError
from vera_cli.pages.browser.launching import launch, process_group
from vera_cli.pages.browser.messages import Answer, Close, KeepWaiting, Open, Order, ProcessGroup, Started
from vera_cli.pages.browser.tab import Tab

_CLOSING_SECONDS = 3.0
_LONGEST_TEMP_PATH = 40  # Chromium puts a socket below it, and a socket's whole path has only 104 bytes


class _Driver:
    def __init__(self, program: str, scratch: str) -> None:
        self._program, self._scratch = program, scratch
        self._reports = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._tabs: dict[int, Tab] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended = asyncio.Event()
        self._group: int | None = None

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._ended.set))
        orders: asyncio.Queue[tuple[int, Order]] = asyncio.Queue()
        threading.Thread(target=self._listen, args=(loop, orders), daemon=True).start()
        playwright = await async_playwright().start()
        serving = asyncio.create_task(self._serve(playwright, orders))
        serving.add_done_callback(lambda _: self._ended.set())
        await self._ended.wait()
        with suppress(OSError):
            self._reports.close()
        with suppress(OSError):
            if self._group:
                os.killpg(self._group, signal.SIGKILL)
        await asyncio.wait_for(playwright.stop(), _CLOSING_SECONDS)

    def _listen(self, loop: asyncio.AbstractEventLoop, orders: asyncio.Queue[tuple[int, Order]]) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):  # vera has gone
            while True:
                loop.call_soon_threadsafe(orders.put_nowait, pickle.load(sys.stdin.buffer))
        loop.call_soon_threadsafe(self._ended.set)

    async def _serve(self, playwright: Playwright, orders: asyncio.Queue[tuple[int, Order]]) -> None:
        await orders.get()  # the first is a Launch
        try:
            browser = await launch(playwright, self._program, self._scratch)
        except VeraError as error:
            self._report(0, error)
            return
        browser.on("disconnected", lambda _: self._ended.set())
        self._report(0, Started())
        self._in_background(self._find_group(browser))
        while True:
            self._obey(browser, *await orders.get())

    async def _find_group(self, browser: Browser) -> None:
        if group := await process_group(browser, self._scratch):
            self._group = group
            self._report(0, ProcessGroup(group))

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _obey(self, browser: Browser, number: int, order: Order) -> None:
        tab = self._tabs.get(number)
        match order:
            case Open():
                self._tabs[number] = Tab(browser, order, partial(self._report, number))
            case Answer() if tab:
                tab.answer(order)
            case KeepWaiting() if tab:
                tab.keep_waiting()
            case Close() if tab:
                self._in_background(self._tabs.pop(number).close())

    def _report(self, number: int, report: object) -> None:
        with suppress(OSError, ValueError):
            pickle.dump((number, report), self._reports)
            self._reports.flush()


def main(program: str) -> None:
    """The profile, and all else that the browser writes, goes into one folder that is then removed."""
    is_too_long = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_TEMP_PATH
    scratch = tempfile.mkdtemp(prefix="vera-", dir="/tmp" if is_too_long else None)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TMP", "TEMP"), scratch))
    try:
        asyncio.new_event_loop().run_until_complete(_Driver(program, scratch).run())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # a thread is still reading stdin
