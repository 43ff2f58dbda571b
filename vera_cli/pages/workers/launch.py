"""Starts a worker process. This imports little, since a worker's start-up is the longest step in reading."""

import os
import re
import subprocess
import sys

MODULE = "vera_cli.pages.workers.main"
_START = f"import gc, sys; gc.disable(); sys.path += sys.argv[1:]; import {MODULE} as worker; worker.main()"
# A worker parses what strangers wrote, so it gets only what Python needs to start, and no keys.
_INHERITED = re.compile(
    r"PYTHON[A-Z]+|__PYVENV_LAUNCHER__|PATH|(DY)?LD_\w*LIBRARY_PATH|LANG|LC_(ALL|CTYPE)|TZ|HOME|TMPDIR|TE?MP"
    r"|SYSTEMROOT|APPDATA|USERPROFILE"
)

_launched_early: list[subprocess.Popen[bytes]] = []


def launch_early() -> None:
    """For the command, before it has even parsed its arguments. The next `launch` takes this process."""
    _launched_early.append(launch())


def launch() -> subprocess.Popen[bytes]:
    if _launched_early:
        return _launched_early.pop()
    # A program that uses the library may have found vera by adding to its own path.
    home_of_vera = __file__.rsplit(os.sep, MODULE.count(".") + 1)[0]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, home_of_vera],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        env={name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
    )
