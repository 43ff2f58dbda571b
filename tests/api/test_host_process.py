"""The library leaves its host's process as it found it. Each test is a program of its own."""

import os
import subprocess
import sys
import time

import pytest

from tests.servers import article, drip_body, echo, hits, reply, stall

HUNG_RESOLVER = "import socket\nsocket.getaddrinfo = lambda *a, **k: time.sleep(60)\n"


@pytest.fixture
def program(vera, serve):
    """Runs code that has `vera`, `PAGE` and `SLOW`. Returns its output, and how long its exit took."""
    web, slow = serve(reply(article())), serve(drip_body)  # at one host, slow pages could take every turn
    answers = {"slow": stall, "read": hits(web.url, f"{web.url}/2")}
    vera.use(brave=serve(lambda handler: answers.get(handler.query, echo)(handler)))
    vera.env["VERA_ALLOW_PRIVATE"] = "1"

    def run(code, before=""):
        start = f"import time\nPAGE, SLOW = {web.url!r}, {slow.url!r}\n{before}\n"
        text = f"{start}from vera_cli.api import Vera, VeraError\nvera = Vera()\n{code}\nprint(time.time())"
        reader, writer = os.pipe()  # a stdin that stays open
        command = [sys.executable, "-W", "error::ResourceWarning", vera.write("program.py", text)]
        done = subprocess.run(command, env=vera.env, stdin=reader, capture_output=True, text=True, timeout=25)
        os.close(reader), os.close(writer)
        assert (done.returncode, done.stderr) == (0, "")
        *lines, ended = done.stdout.splitlines()
        return lines, time.time() - float(ended)

    return run


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_it_prints_nothing_and_leaves_the_process_as_it_was(program):
    before = """
import gc, glob, os, signal, sys, threading
def snapshot():
    children = "".join(open_text(path) for path in glob.glob(f"/proc/self/task/{os.getpid()}/children"))
    descriptors = {name: os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")}
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    streams = sys.stdin, sys.stdout, sys.stderr
    return descriptors, children, handlers, gc.isenabled(), gc.get_freeze_count(), streams, dict(os.environ)
def open_text(path):
    with open(path) as file:
        return file.read()
gc.disable()
found = snapshot()"""
    code = """
with vera:
    vera.search("read", read=2, new="x", country="AQ")
    list(vera.search_many(["a", "b", ""]))
    pages = vera.fetch_many([PAGE, SLOW, "x"], timeout=1)
    assert [bool(page.error) for page in pages] == [False, True, True]
    vera.extract(b"<p>Ebb")
assert snapshot() == found, (found, snapshot())
time.sleep(0.3)
import requests
reply = requests.Response()
reply._content = ("Прилив и отлив повторяются дважды в сутки. " * 9).encode("cp1251")
print(threading.active_count(), reply.apparent_encoding.lower())"""
    assert program(code, before)[0] == ["1 windows-1251"]


@pytest.mark.parametrize(
    "code",
    [
        "for page in vera.fetch_many([PAGE, *[SLOW] * 50], timeout=60): break",
        "kept = vera.search_many(['a', *['slow'] * 50], provider_timeout=60, deadline=60)\nnext(kept)",
        "import itertools, sys\nnext(vera.fetch_many(itertools.chain([PAGE], sys.stdin)))",
        HUNG_RESOLVER + "assert next(vera.search_many(['q'], deadline=0.3)).error.kind == 'timeout'",
    ],
    ids=["a loop left early", "a list left open", "input that never ends", "a hung look-up"],
)
def test_the_interpreter_exits_promptly(program, code):
    assert all(program(code)[1] < 2 for _ in range(3))  # how the threads stand at the exit varies


def test_loops_that_only_the_collector_can_close_block_nothing(program):
    code = """
for _ in range(60):
    job = {"answers": vera.search_many([""] * 500)}
    job["itself"] = job
    next(job["answers"])
    del job
vera.close()"""
    assert program(code)[0] == []


def test_a_worker_that_is_killed_sends_the_host_no_sigpipe(program):
    code = """
import signal
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
for _ in range(3):
    print(next(vera.extract_many([b"<p>tide " * 1_000_000], timeout=0.002)).error.kind)"""
    assert program(code)[0] == ["timeout"] * 3


def test_a_deadline_is_kept_and_ctrl_c_leaves_it_usable(program):
    code = """
import os, signal, threading
vera.search("warm")
started = time.monotonic()
try:
    vera.search("slow", deadline=0.5)
except VeraError as error:
    print(error.kind, 0.5 <= time.monotonic() - started < 0.8)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    list(vera.fetch_many([SLOW] * 9, timeout=60))
except KeyboardInterrupt:
    print(vera.fetch(PAGE).title)"""
    assert program(code)[0] == ["timeout True", "Tide tables"]


def test_a_forked_child_and_its_parent_both_go_on(program):
    code = """
import multiprocessing, warnings
warnings.simplefilter("ignore", DeprecationWarning)
def work(query):
    return vera.search(query).results[0].title + vera.fetch(PAGE).title[0]
print(work("a"), flush=True)
with multiprocessing.get_context("fork").Pool(2) as children:
    print(*children.map(work, "bc"))
print(work("d"))"""
    assert program(code)[0] == ["aT", "bT cT", "dT"]
