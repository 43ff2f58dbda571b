"""Starts Chromium through Playwright, with no way out to the network. This runs in the driver process."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.limits import MIB
from vera_cli.wording import by_audience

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
