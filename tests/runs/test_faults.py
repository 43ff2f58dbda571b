"""Hostile servers, kills and full disks. `--long` runs them at full length."""

import gzip
import json
import os
import random
import resource
import socket
import sqlite3
import struct
import threading
import time
from contextlib import closing

import pytest

from tests.runner import KEY, wait_until
from tests.servers import OK, drip_body, drip_headers, echo, hits, raw, redirect, reply, stall


def reset(handler):
    handler.close_connection = True
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()


def noise(handler):
    reply(random.Random(handler.query).randbytes(300).replace(b"<", b""))(handler)


# name: (what the server does, the status that it must give)
FAULTS = {
    "good": (echo, "ok"),
    "echoed-key": (hits({"url": f"https://a.example/{KEY}", "title": KEY}), "ok"),
    "stall": (stall, "timeout"),
    "drip-headers": (drip_headers, "timeout"),
    "drip-body": (drip_body, "timeout"),
    "reset": (reset, "network"),
    "hang-up": (raw(b""), "network"),
    "not-http": (raw(KEY.encode() + b"\0\r\n\r\n"), "network"),
    "short-body": (raw(OK + b'Content-Length: 900\r\n\r\n{"type": "search"}'), "network"),
    "short-chunk": (raw(OK + b"Transfer-Encoding: chunked\r\n\r\nff\r\n{"), "network"),
    "bad-gzip": (reply(b"{}" * 9, headers={"Content-Encoding": "gzip"}), "network"),
    "bomb": (reply(gzip.compress(b" " * 6_000_000), headers={"Content-Encoding": "gzip"}), "service_error"),
    "short-json": (raw(OK + b'\r\n{"type": "search", "web": {"res'), "service_error"),
    "deep-json": (reply("[" * 100_000), "service_error"),
    "noise": (noise, "service_error"),
    "redirect": (redirect("http://[bad"), "service_error"),
    "error-with-key": (reply({"message": "x" * 380 + KEY}, 500), "service_error"),
}


def faulty(handler):
    FAULTS[handler.query.split()[0]][0](handler)


def faulty_queries(count):
    draw = random.Random(1)
    return [f"{name} {number}" for number, name in enumerate([*FAULTS, *draw.choices([*FAULTS], k=count)])]


def check(line):
    (attempt,) = line["attempts"]
    assert attempt["status"] == FAULTS[line["query"].split()[0]][1], line
    assert attempt["elapsed_ms"] < 3000 and KEY[:10] not in json.dumps(line)


def test_each_fault_gives_json_and_its_exit_code(vera, serve, long):
    vera.use(brave=serve(faulty))
    for query in faulty_queries(200 if long else 0):
        run = vera("search", query, "--provider-timeout", "0.6")
        check(run.json)
        assert run.code == (run.json["provider"] is None)


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="counts threads and sockets in /proc")
def test_a_storm_of_faults_leaks_nothing(vera, serve, long):
    vera.use(brave=serve(faulty))
    queries, jobs = faulty_queries(10_000 if long else 400), 24
    with open(vera.folder / "errors", "wb") as errors:
        process = vera.start(
            "search", "--batch", "-", "--jobs", jobs, "--provider-timeout", "1.5", stderr=errors
        )
    text = "".join(f"{query}\n" for query in queries).encode()
    threading.Thread(target=lambda: (process.stdin.write(text), process.stdin.flush()), daemon=True).start()
    with process:
        for query in queries:
            line = json.loads(process.stdout.readline())
            assert line["query"] == query
            check(line)
        # Its input is still open, so whatever it leaked is still there to count.
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/fd")) <= jobs + 10)
        assert len(os.listdir(f"/proc/{process.pid}/task")) <= 4 * jobs + 10
        process.stdin.close()
        assert process.wait() == 1
    assert KEY[:10] not in (vera.folder / "errors").read_text()


# Kills the process at the Nth step of the code that writes. A timer would hardly ever land there.
KILLER = """
import os, sys, threading
left = int(os.environ.get("KILL_AT", 0))
WRITERS = tuple(
    f"{name}.py" for name in "files config_edit keys state ledger seen journal output output_file".split()
)

def step(frame, event, argument):
    global left
    code = frame.f_code
    in_function = code.co_flags & 1
    if in_function and code.co_filename.endswith(WRITERS) and "vera_cli" in code.co_filename:
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
        with open("steps", "a") as steps:
            steps.write(".")

if left:
    sys.setprofile(step)
    threading.setprofile(step)
"""


class Workload:
    """Four kinds of write, and what must hold after any of them is interrupted."""

    QUERIES = tuple(f"q{number}" for number in range(6))

    def __init__(self, vera, serve):
        self.vera = vera
        self.server = serve(lambda handler: hits(f"https://a.example/{handler.query}")(handler))
        vera.use(brave=self.server)
        vera.env["PYTHONDONTWRITEBYTECODE"] = "1"
        vera.config.write_text('# mine\norder = ["brave"]\n[providers.brave]\nmonthly_limit = 9999\n')
        vera("keys", "set", "brave", stdin="kept-key")
        vera("search", "old", "--new", "alert")
        self.batch = (
            "search",
            "--batch",
            vera.write("in.txt", "\n".join(self.QUERIES)),
            "--output",
            "out",
            "--resume",
        )
        vera(*self.batch)
        self.output = vera.folder / "out"
        self.half_done = b"".join(self.output.read_bytes().splitlines(keepends=True)[1::2])

    def run(self, kind, number, **options):
        self.output.write_bytes(self.half_done)
        command = {
            "config": ("providers", "add", f"script{number}", "--command", "true"),
            "key": ("keys", "set", "exa"),
            "state": ("search", f"new{number}", "--new", "alert", "-p", "brave"),
            "batch": (*self.batch, "-p", "brave"),
        }[kind]
        self.again = lambda: self.vera(*command, stdin=f"exa-key-{number}")
        return self.vera(*command, stdin=f"exa-key-{number}", **options)

    def check(self):
        home, asked = self.vera.home, len(self.server.requests)
        assert self.vera.config.read_text().startswith('# mine\norder = ["brave"')
        assert json.loads((home / "keys.json").read_text())["keys"]["brave"] == "kept-key"
        assert set(self.half_done.splitlines()) <= set(self.output.read_bytes().splitlines())
        with closing(sqlite3.connect(home / "state.sqlite3")) as db:
            assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            assert db.execute("SELECT count(*) FROM seen").fetchone()[0] >= 1
            assert db.execute("SELECT sum(requests) FROM usage").fetchone()[0] >= asked
        assert self.again().code == 0
        done = [json.loads(line)["query"] for line in self.output.read_text().splitlines()]
        assert tuple(done) in (self.QUERIES, self.QUERIES[1::2])


KINDS = ("config", "key", "state", "batch")


@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_at_any_point_loses_nothing(vera, serve, long, kind):
    workload = Workload(vera, serve)
    vera.preload(KILLER)
    for _ in range(2):  # the first run of a kind has more to do than later ones
        steps = vera.write("steps", "")
        workload.run(kind, time.monotonic_ns(), env={"KILL_AT": "-1"})
    points = range(1, int(len(steps.read_text()) * 0.97))
    for number, point in enumerate(random.Random(1).sample(points, 50 if long else 3)):
        assert workload.run(kind, number, env={"KILL_AT": str(point)}).code == -9
        workload.check()


@pytest.mark.parametrize("kind", KINDS)
def test_a_full_disk_loses_nothing(vera, serve, long, kind):
    workload = Workload(vera, serve)
    room = {"config": 60, "key": 60, "state": 4000, "batch": 1500}[kind]
    if kind == "batch":  # without a budget, so that it gets as far as its output
        vera.env["VERA_SEARXNG_BASE_URL"] = serve(echo).url
        workload.batch += ("-p", "searxng")
    for number, size in enumerate(random.Random(1).sample(range(room), 50 if long else 2)):
        run = workload.run(
            kind, number, preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        )
        assert run.code == 1 and "cannot" in run.err, run
        workload.check()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("extract /dev/zero", "binary data"),
        ("extract big.pdf", "50 MiB"),
        ("search --batch /dev/zero", "UTF-8"),
        ("search --batch line.txt", "65536"),
        ("search q" + "".join(f" --site s{number}.example" for number in range(101)), "100"),
        ("extension install big --yes", "1 MiB"),
        ("extension install deep --yes", "nest"),
    ],
    ids=lambda value: value[:24],
)
def test_limits_are_refused_quickly_in_little_memory(vera, serve, command, words):
    vera.use(brave=serve(echo))
    os.truncate(vera.write("big.pdf", "%PDF-1.4"), 2**32)
    vera.write("line.txt", "x" * 1_000_000)
    vera.write("big/vera-extension.toml", "#" * 2_000_000)
    vera.write("deep/vera-extension.toml", "a = " + "[" * 100_000)
    cap = 400 * 2**20
    run = vera(*command.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)))
    assert run.code in (1, 2) and words in run.err and run.seconds < 10
