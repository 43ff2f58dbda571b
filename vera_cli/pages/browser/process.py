"""The browser of one `Vera`, as seen from outside its driver process."""

import importlib.util
import itertools
import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.pages.browser.messages import Close, Launch, Order, ProcessGroup, Report, Started
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL
from vera_cli.wording import by_audience

_MODULE = "vera_cli.pages.browser.main"
_START = f"import sys; sys.path.append(sys.argv[1]); import {_MODULE} as driver; driver.main(sys.argv[2])"
# The browser runs what strangers wrote, so it gets only what it needs to start, and no keys.
_INHERITED = re.compile(
    r"PYTHON[A-Z]+|__PYVENV_LAUNCHER__|PATH|(DY)?LD_\w*LIBRARY_PATH|LANG|LC_(ALL|CTYPE)|TZ|HOME|TMPDIR|TE?MP"
    r"|SYSTEMROOT|(LOCAL)?APPDATA|USERPROFILE|PLAYWRIGHT_NODEJS_PATH|CHROME_DEVEL_SANDBOX"
)
_CLOSING_SECONDS = 5.0
_PLAYWRIGHT = "playwright>=1.49"
_PROGRAMS = (
    "chromium-headless-shell",  # the quickest to start
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_INSTALL = {"darwin": "brew install --cask google-chrome", "win32": "winget install Google.Chrome"}


class _DriverProcess:
    """One process, and the threads that talk to it, so that nobody else ever waits on its pipes."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.started: Future[None] = Future()
        self.ended = threading.Event()
        self.inboxes: dict[int, queue.SimpleQueue[Report | None]] = {}
        self.outbox: queue.SimpleQueue[tuple[int, Order] | None] = queue.SimpleQueue()
        self._group: int | None = None
        home_of_vera = __file__.rsplit(os.sep, _MODULE.count(".") + 1)[0]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, home_of_vera, program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
        )
        POOL.submit(self._write)
        self.gone = POOL.submit(self._read)

    def stop(self) -> None:
        """The browser dies at once. The driver then clears up after it."""
        group, self._group = self._group, None
        self.ended.set()
        with suppress(OSError):
            if group:
                os.killpg(group, signal.SIGKILL)
        self._process.terminate()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while message := self.outbox.get():
                pickle.dump(message, pipe)
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                self._deliver(*pickle.load(pipe))
        self.stop()
        self.outbox.put(None)
        if not self.started.done():
            hint = "To see whether it works, run: python -m playwright --version"
            self.started.set_exception(VeraError("config", "Playwright ended as it was starting", hint))
        for inbox in list(self.inboxes.values()):
            inbox.put(_stopped())
        self._process.wait()

    def _deliver(self, number: int, report: Report | Started | ProcessGroup) -> None:
        if isinstance(report, Started):
            self.started.set_result(None)
        elif isinstance(report, ProcessGroup):
            self._group = report.id
        elif isinstance(report, VeraError) and not number:
            self.started.set_exception(report)
        elif inbox := self.inboxes.get(number):
            inbox.put(report)


class TabChannel:
    """The way to one tab."""

    def __init__(self, driver: _DriverProcess, number: int) -> None:
        self._driver, self._number = driver, number
        self.inbox: queue.SimpleQueue[Report | None] = queue.SimpleQueue()

    def send(self, order: Order) -> None:
        self._driver.outbox.put((self._number, order))

    def receive(self, token: CancelToken) -> Report:
        with suppress(queue.Empty), token.on_set(lambda: self.inbox.put(None)):
            if not token.ended and (report := self.inbox.get(timeout=token.remaining)) is not None:
                return report
        raise Expired


class Browser:
    """Starts when a page needs it, and again after a crash or a long rest. Setting `token` ends it."""

    def __init__(self, token: CancelToken) -> None:
        self._token = token
        self._drivers: list[_DriverProcess] = []
        self._numbers = itertools.count(1)
        self._slots = threading.Semaphore(limits.RENDER_PAGES)
        self._used_at = 0.0
        self._lock = threading.Lock()
        token.when_set(self._stop)

    def close(self) -> None:
        """Wait until nothing is left of it."""
        for driver in list(self._drivers):
            with suppress(TimeoutError):
                driver.gone.result(_CLOSING_SECONDS)

    def warm_up(self, setting: str | None) -> _DriverProcess:
        """Starts Playwright, which takes as long as the browser does, but not yet the browser."""
        program = find_browser(setting)
        with self._lock:
            self._used_at = time.monotonic()
            self._drivers = [driver for driver in self._drivers if not driver.gone.done()]
            for driver in self._drivers:
                if driver.program == program and not driver.ended.is_set():
                    return driver
            self._drivers.append(driver := _DriverProcess(program))
        POOL.submit(self._stop_when_idle, driver)
        if self._token.is_set():
            driver.stop()
        return driver

    @contextmanager
    def tab(self, setting: str | None, token: CancelToken) -> Iterator[TabChannel]:
        """Waits for a place, and for the browser to start."""
        while not self._slots.acquire(timeout=min(0.05, token.remaining)):
            if token.ended:
                raise Expired
        try:
            driver, number = self.warm_up(setting), next(self._numbers)
            line = TabChannel(driver, number)
            driver.inboxes[number] = line.inbox
            try:
                line.send(Launch())
                self._wait_for_start(driver, token)
                yield line
            finally:
                self._used_at = time.monotonic()
                del driver.inboxes[number]
                line.send(Close())
        finally:
            self._slots.release()

    def _wait_for_start(self, driver: _DriverProcess, token: CancelToken) -> None:
        try:
            with token.child(limits.BROWSER_START_SECONDS) as starting:
                starting.result(driver.started)
        except Expired:
            if token.ended:
                raise
            driver.stop()
            seconds = limits.BROWSER_START_SECONDS
            raise VeraError("timeout", f"{driver.program} took over {seconds:g} s to start") from None
        if driver.ended.is_set():
            raise _stopped()

    def _stop_when_idle(self, driver: _DriverProcess) -> None:
        while not driver.ended.wait(limits.BROWSER_IDLE_SECONDS / 4):
            with self._lock:
                if not driver.inboxes and time.monotonic() - self._used_at > limits.BROWSER_IDLE_SECONDS:
                    driver.stop()

    def _stop(self) -> None:
        for driver in list(self._drivers):
            driver.stop()


def _stopped() -> VeraError:
    return VeraError("unreadable", "the browser stopped while it was showing the page", "Try again.")


def find_browser(setting: str | None) -> str:
    """The path of the program to run."""
    if not importlib.util.find_spec("playwright"):
        raise _missing(
            "rendering needs Playwright",
            f'Run `pip install "{_PLAYWRIGHT}"` in vera\'s environment, '
            'or `pip install ".[browser]"` in a checkout of vera.',
        )
    for name in (os.path.expanduser(setting),) if setting else _PROGRAMS:
        if path := shutil.which(name):
            return os.path.abspath(path)
    if setting:
        raise _missing(
            f"the browser {setting} is not a program",
            "Correct the browser setting or VERA_BROWSER, or remove it to use the one on PATH.",
        )
    install = _INSTALL.get(sys.platform, "sudo apt install chromium")
    raise _missing(
        "rendering needs Chromium or Chrome, and neither is on PATH",
        f"Run `{install}`, or give its path in the browser setting or VERA_BROWSER.",
    )


def _missing(problem: str, hint: str) -> VeraError:
    return VeraError("config", problem, by_audience(hint, hint, f"Only the user can mend that. {hint}"))
