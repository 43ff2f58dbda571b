"""Loads an extension once before it is installed, in a process of its own that it may crash or hang."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.registry.extensions.loading import HANGS, load_folder
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.store.config import load_config
from vera_cli.store.home import Home

_LOADED = "loaded"
_START_UP_SECONDS = 5.0


def check_that_it_loads(home: Home, folder: Path) -> None:
    # -P keeps the current folder off its path, as it is off vera's. -B leaves the folder as it was.
    command = [sys.executable, "-P", "-B", "-m", __name__, str(folder), str(home.folder or "")]
    try:
        trial = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=limits.EXTENSION_SECONDS + _START_UP_SECONDS,
            check=False,
        )
        verdict = (
            trial.stdout.decode(errors="replace") or f"it ended the process with status {trial.returncode}"
        )
    except subprocess.TimeoutExpired as late:  # a process that it forked may be what holds the pipe
        verdict = (late.stdout or b"").decode(errors="replace") or HANGS
    if verdict != _LOADED:
        raise VeraError("config", f"the extension failed to load, so nothing was changed: {verdict}")


def _report_on(folder: Path, home: Home) -> NoReturn:
    report = os.dup(1)
    os.dup2(2, 1)  # what the extension prints is no verdict
    sys.stdout = sys.stderr
    try:
        settings = load_config(home).extensions
        CancelToken(limits.EXTENSION_SECONDS).run(lambda: load_folder(folder, settings))
        verdict = _LOADED
    except Expired:
        verdict = HANGS
    except VeraError as error:
        verdict = error.text
    os.write(report, verdict.encode(errors="replace"))
    os._exit(0)  # without joining the extension's threads


if __name__ == "__main__":
    _report_on(Path(sys.argv[1]), Home(sys.argv[2]))
