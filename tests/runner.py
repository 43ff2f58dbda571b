"""Runs the real `vera` command in a home of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.launcher import Launcher

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = str(Path(sys.executable).with_name("vera"))
KEY = "secret-key-0123456789"
AMPLE = 4  # seconds: a time limit in which even a busy machine starts vera and gets a first response
LAUNCHER = Launcher()


class Run:
    def __init__(self, finished, seconds):
        self.code = finished.returncode
        self.out = finished.stdout.decode()
        self.err = finished.stderr.decode(errors="replace")
        self.seconds = seconds

    def __repr__(self):
        return f"Run(code={self.code}, out={self.out[:2000]!r}, err={self.err[:2000]!r})"

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def statuses(self):
        return [(attempt["provider"], attempt["status"]) for attempt in self.json["attempts"]]

    @property
    def urls(self):
        return [result["url"] for result in self.json["results"]]


class Vera:
    """Call it with the command's arguments. No run may print a traceback or the key."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.config = self.home / "config.toml"
        # Nothing is inherited that could hold a real key, proxy or keyring.
        self.env = {
            "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "VERA_HOME": str(self.home),
            "VERA_DEBUG": "1",
            "LANG": "C.UTF-8",
        }

    def __call__(self, *arguments, stdin="", env=None, timeout=60, **options):
        started = time.monotonic()
        finished = LAUNCHER.run(
            [COMMAND, *(part if isinstance(part, bytes) else str(part) for part in arguments)],
            stdin=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.env | (env or {}),
            cwd=self.folder,
            timeout=timeout,
            **options,
        )
        run = Run(finished, time.monotonic() - started)
        assert "Traceback" not in run.err, run.err
        assert KEY not in run.out + run.err
        return run

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)], env=self.env, cwd=self.folder, **pipes | options
        )

    def use(self, **servers):
        """Point providers at servers, and export a key for each."""
        for name, server in servers.items():
            self.env[f"VERA_{name.upper()}_BASE_URL"] = server.url
            self.env[f"{name.upper()}_API_KEY"] = KEY

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def preload(self, code):
        """Run `code` as each vera process starts: the way to stand in for the system's resolver."""
        self.env["PYTHONPATH"] = str(self.write("preload/sitecustomize.py", code).parent)


def wait_until(condition, seconds=10):
    until = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < until, "the condition never came true"
        time.sleep(0.01)
