"""The driver: a child process that runs Playwright, and ends the browser when vera ends in any way.

Being a process of its own keeps Playwright's event loop out of the caller's, and the keys out of its reach.
"""

import asyncio
import os
import pickle
import re
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Error, Playwright, async_playwright

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.limits import MIB
from vera_cli.pages.browser.messages import Answer, Close, KeepWaiting, Open, Order, ProcessGroup, Started
from vera_cli.pages.browser.tab import Tab
from vera_cli.wording import by_audience

_CLOSING_SECONDS = 3.0
_LONGEST_TEMP_PATH = 40  # Chromium puts a socket below it, and a socket's whole path has only 104 bytes
# No name or address resolves, so whatever is not handed to vera fails: WebSockets, prefetches, service
# workers, and the browser's own updates. WebRTC alone can send without resolving, unless it needs a proxy.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ^NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# This list replaces Playwright's. Some would change a request, and the rest cost time at the start.
_UNWANTED_FEATURES = (
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,WebRtcHideLocalIpsWithMdns,PaintHolding,"
    "Translate,OptimizationHints,NetworkTimeServiceQuerying,LensOverlay,AimEnabled,PreconnectToSearch,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    "AvoidCorsURLLoaderRestartOnRedirect,BackForwardCache,RenderDocument"
)
_FLAGS = (
    *_NO_NETWORK,
    f"--disable-features={_UNWANTED_FEATURES}",
    f"--js-flags=--max-old-space-size={limits.RENDER_HEAP_BYTES // MIB}",
    "--enable-features=NetworkServiceInProcess2",  # it has no network to serve
    "--window-size=1280,1024",
    "--disable-gpu",
    "--disable-software-rasterizer",
)
_UNWANTED_FLAGS = (
    "--disable-popup-blocking",
    "--disable-ipc-flooding-protection",
    "--enable-unsafe-swiftshader",
)


async def launch(playwright: Playwright, program: str, scratch: str) -> Browser:
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
    try:
        return await playwright.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            env={**os.environ, "PATH": _path_without_openers(scratch)},
            ignore_default_args=_UNWANTED_FLAGS,
            chromium_sandbox=not is_root,
            timeout=limits.BROWSER_START_SECONDS * 1000,
        )
    except Error as error:
        raise _cannot_start(program, error.message) from None


async def process_group(browser: Browser, scratch: str) -> int | None:
    """Only if the process is seen to be ours: in a container, a browser knows itself by another number."""
    session = await browser.new_browser_cdp_session()
    for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
        with suppress(OSError):
            if os.fsencode(scratch) in Path(f"/proc/{process['id']}/cmdline").read_bytes():
                return os.getpgid(process["id"])
    return None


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


def _path_without_openers(scratch: str) -> str:
    """Chromium hands a `mailto:` address to the desktop without asking, should a page get that far."""
    folder = Path(scratch, "bin")
    folder.mkdir()
    if does_nothing := shutil.which("true"):
        with suppress(OSError):
            for opener in ("xdg-email", "xdg-open"):
                (folder / opener).symlink_to(does_nothing)
    return os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)])


def _cannot_start(program: str, log: str) -> VeraError:
    if re.search("sandboxing failed|No usable sandbox|SUID sandbox|new namespace", log):
        problem = "cannot start its sandbox, and vera runs no page without it"
        hint = "Allow user namespaces, or on Debian run `sudo apt install chromium-sandbox`."
    else:
        problem = "did not start as a Chromium or Chrome would"
        hint = (
            f"To see why, run `{program} --headless --dump-dom about:blank`, or change the browser setting."
        )
    return VeraError(
        "config", f"{program} {problem}", by_audience(hint, hint, "Only the user can mend that.")
    )
