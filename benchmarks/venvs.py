"""Installs vera and each peer as a user would: with pip, which compiles bytecode, into a venv of its own."""

import shutil
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = dict(
    line.split("==")
    for line in Path(__file__).with_name("requirements-commands.txt").read_text().splitlines()
    if line and not line.startswith("#")
)
_NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")


class Venv:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = self.program("python")
        if not self.python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            self.pip("uninstall", "--yes", "setuptools")  # its .pth file would slow every start

    def program(self, name: str) -> Path:
        return self.folder / "bin" / name

    def package_file(self, name: str) -> Path:
        return next(self.folder.glob(f"lib/*/site-packages/{name}"))

    def pip(self, *arguments: str) -> None:
        quiet = ["-qq", "--disable-pip-version-check"]
        subprocess.run([self.python, "-m", "pip", *quiet, *arguments], check=True, stdout=sys.stderr)


class Venvs:
    """Each is made when a job first needs it, and kept for later runs."""

    def __init__(self, work: Path) -> None:
        self._work = work

    @cached_property
    def vera(self) -> Venv:
        print("Installing vera", file=sys.stderr)
        venv = Venv(self._work / "vera")
        venv.pip("uninstall", "--yes", "vera-cli")
        with tempfile.TemporaryDirectory() as scratch:
            # From a copy, since a build folder in the checkout would keep modules that were since deleted.
            source = Path(scratch, "source")
            shutil.copytree(ROOT, source, ignore=self._not_copied)
            venv.pip("install", "--compile", f"{source}[mcp,browser]")
        return venv

    def peer(self, name: str, *with_it: str) -> Venv:
        venv = Venv(self._work / f"{name}-{PEERS[name]}")
        installed = venv.folder / "installed"
        if not installed.exists():
            print(f"Installing {name}", file=sys.stderr)
            venv.pip("install", "--compile", *(f"{one}=={PEERS[one]}" for one in (name, *with_it)))
            installed.touch()
        return venv

    def _not_copied(self, folder: str, names: list[str]) -> set[str]:
        return _NOT_COPIED(folder, names) | {name for name in names if Path(folder, name) == self._work}
