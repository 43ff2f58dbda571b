"""What the tests of rendering need: a browser, and real applications from npm."""

import mimetypes
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import filelock
import pytest

from tests.programs import find_program
from tests.runner import ROOT
from tests.servers import reply
from vera_cli.errors import VeraError
from vera_cli.pages.browser.process import find_browser

PACKAGES = ("docsify@4.13.1", "react@18.3.1", "react-dom@18.3.1", "swagger-ui-dist@5.36.0")
_DOWNLOADS = ROOT / "build" / "npm"


def browser():
    try:
        return find_browser(None)
    except VeraError as error:
        pytest.skip(error.message)


def npm_files():
    """Answers for `/PACKAGE/FILE`. The packages are downloaded once, and none of their scripts is run."""
    if not (npm := find_program("npm")):
        pytest.skip("needs npm")
    _DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(_DOWNLOADS / "lock"):
        if not (done := _DOWNLOADS / "+".join(PACKAGES)).exists():
            quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
            command = [npm, "install", "--prefix", _DOWNLOADS, *quietly, *PACKAGES]
            if subprocess.run(command, capture_output=True).returncode:
                pytest.skip(f"npm could not install {', '.join(PACKAGES)}")
            done.touch()

    def answer(handler):
        path = _DOWNLOADS / "node_modules" / urlsplit(handler.path).path.lstrip("/")
        if not path.is_file():
            return reply("not found", 404)(handler)
        reply(path.read_bytes(), headers={"Content-Type": mimetypes.guess_type(path)[0]})(handler)

    return answer


def processes_using(folder):
    """The command lines, by process ID, of the browser and the driver that have their files in `folder`."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            line, environment = (process / "cmdline").read_bytes(), (process / "environ").read_bytes()
        except OSError:
            continue
        is_driver = b"browser.main" in line or b"run-driver" in line
        if f"{folder}/vera-".encode() in line or (is_driver and f"TMPDIR={folder}".encode() in environment):
            found[int(process.name)] = line.replace(b"\0", b" ").decode()
    return found
