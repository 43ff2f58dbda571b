"""Finds Playwright and a browser, or says how to get them."""

import importlib.util
import os
import shutil
import sys

from vera_cli.errors import VeraError
from vera_cli.wording import by_audience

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
