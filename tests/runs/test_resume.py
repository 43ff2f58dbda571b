"""A batch's record of what was bought: resuming, and signals."""

import json
import os
import pty
import random
import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.runner import ROOT, wait_until
from tests.servers import echo, hits, reply, stall

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PROMPTLY = 4


class Shop:
    """A provider with two hits for each query, and their pages. Paths that match `down` fail."""

    def __init__(self, vera, serve):
        self.vera, self.down, self.failure = vera, "^$", reply("", 404)
        self.web, self.provider = serve(self.page), serve(self.answer)
        self.output = vera.folder / "out"
        vera.use(brave=self.provider)

    def urls(self, query):
        return [f"{self.web.url}/{query}/{number}" for number in (1, 2)]

    def answer(self, handler):
        (stall if handler.query == "slow" else hits(*self.urls(handler.query)))(handler)

    def page(self, handler):
        page = reply(f"<title>{handler.path}</title><p>Text of {handler.path}.</p>")
        (self.failure if re.search(self.down, handler.path) else page)(handler)

    def command(self, queries, options):
        self.options = options
        listing = self.vera.write("in", "\n".join(queries))
        return ("search", "--batch", listing, "--output", "out", "--allow-private", *options.split())

    def run(self, queries, options="", down="^$"):
        self.down, self.web.requests, self.provider.requests = down, [], []
        return self.vera(*self.command(queries, f"--resume {options}"))

    @property
    def bought(self):
        return sorted(request.query for request in self.provider.requests)

    @property
    def visited(self):
        return sorted(request.path for request in self.web.requests)

    @property
    def lines(self):
        return [json.loads(line) for line in self.output.read_text().splitlines()]

    @property
    def owed(self):
        """For each line, `search` or the ranks of the hits whose pages the last command wanted and lacks."""
        read = re.search(r"--read (\d)", self.options)

        def lacks(at, hit):
            page = hit.get("page") or {name[5:]: value for name, value in hit.items() if "page." in name}
            if read and at < int(read[1]):
                return not page or page.get("error") or not page.get("content", "not shown")
            return "--metadata" in self.options and (not page or page.get("error"))

        return [
            "search"
            if line["error"]
            else [at + 1 for at, hit in enumerate(line["results"]) if lacks(at, hit)] or None
            for line in self.lines
        ]


@pytest.fixture
def shop(vera, serve):
    return Shop(vera, serve)


def start(vera, *command, ignoring=None, **options):
    def set_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN if number == ignoring else signal.SIG_DFL)

    return vera.start(*command, preexec_fn=set_signals, **options)


def stop(process, number=signal.SIGTERM):
    process.send_signal(number)
    assert process.wait(PROMPTLY) == -number


@pytest.mark.parametrize("fields", ["", "--fields url,page.title", "--fields page.title"])
def test_resuming_reads_only_the_pages_that_failed(shop, fields):
    options = f"--new x --read 2 {fields}"
    assert shop.run("abc", options, down="/a/|/b/1").code == 1
    assert shop.owed == [[1, 2], [1], None]
    assert (shop.run("abc", options, down="/a/").code, shop.owed) == (1, [[1, 2], None, None])
    assert (shop.bought, shop.visited) == ([], ["/a/1", "/a/2", "/b/1"])
    assert (shop.run("abc", options).code, shop.bought, shop.visited) == (0, [], ["/a/1", "/a/2"])
    titles = [hit.get("page.title") or hit["page"]["title"] for line in shop.lines for hit in line["results"]]
    assert titles == [f"/{query}/{number}" for query in "abc" for number in (1, 2)]
    assert not any(line["warnings"] for line in shop.lines)
    finished = shop.output.read_bytes()
    assert (shop.run("abc", options).code, shop.bought, shop.visited) == (0, [], [])
    assert shop.output.read_bytes() == finished


@pytest.mark.parametrize("fields", ["", "--fields title"])
def test_pages_can_be_added_to_a_finished_file_and_only_improve_it(shop, fields):
    shop.run("a", fields)
    shop.provider.routes["*"] = reply("", 500)
    assert (shop.run("a", "--metadata", down="/2").code, shop.owed) == (0, [[2]])
    assert (shop.run("a", "--metadata").code, shop.visited, shop.owed) == (0, ["/a/2"], [None])
    assert (shop.run("a", "--read 1", down="/").code, shop.owed) == (1, [[1]])
    assert shop.lines[0]["results"][0]["page"]["title"] == "/a/1"
    assert (shop.run("a", "--read 1").code, shop.visited, shop.bought) == (0, ["/a/1"], [])
    assert [(hit["title"], hit["page"]["content"]) for hit in shop.lines[0]["results"]] == [
        ("Title 1", "Text of /a/1."),
        ("Title 2", None),
    ]


def test_a_hit_that_moves_up_is_described_too(vera, serve, shop):
    shop.provider.routes["*"], shop.down = hits(*shop.urls("a"), *shop.urls("b")), "/a/1"
    run = vera("search", "--batch", "-", "-n", 2, "--read", 1, "--metadata", "--allow-private", stdin="q")
    pages = [(hit["rank"], hit["page"]["title"], hit["page"]["content"]) for hit in run.json["results"]]
    assert pages == [(2, "/a/2", "Text of /a/2."), (3, "/b/1", None)]


def test_a_kill_before_tidying_leaves_each_repeat_of_a_query_its_own_answer(shop):
    shop.run("aab", "--read 2", down="/")
    shop.vera.preload("import os\nos.replace = lambda *paths: os.kill(os.getpid(), 9)")
    # The cache renames files too, which would bring the kill forward.
    assert shop.run("aab", "--read 2 --no-cache", down="/b/2").code == -9
    shop.vera.preload("")
    assert (shop.run("aaba", "--read 2").code, shop.bought) == (0, [])
    assert shop.visited == ["/b/2"]
    assert ([line["query"] for line in shop.lines], shop.owed) == (list("aaba"), [None] * 4)


def test_hits_that_a_kill_left_saved_but_unmarked_become_seen(shop):
    shop.vera.preload("import os\nos.fsync = lambda descriptor: os.kill(os.getpid(), 9)")
    assert shop.run("a", "--new x --fields title").code == -9
    shop.vera.preload("")
    assert shop.vera("seen", "list").json[0]["count"] == 0
    assert (shop.run("aa", "--new x --fields title").code, shop.bought) == (0, [])
    assert [len(line["results"]) for line in shop.lines] == [2, 0]


def test_a_file_from_version_0_1_resumes(shop):
    old = (ROOT / "tests/data/batch-0.1.0.jsonl").read_text()
    shop.output.write_text(re.sub(r"http://127.0.0.1:\d+", shop.web.url, old))
    before = shop.lines
    queries = [line["query"] for line in before]
    assert (shop.run(queries).code, shop.bought, shop.visited) == (0, ["failed"], [])
    run = shop.run(queries, "--read 2")
    assert (run.code, shop.bought) == (0, []) and "no URLs" in run.err
    lacking = ("down", "failed", "plain", "titles")
    assert shop.visited == [f"/{query}/{rank}" for query in lacking for rank in (1, 2)]
    kept = [new["query"] for old, new in zip(before, shop.lines, strict=True) if old == new]
    assert kept == ["read", "bare"]


def test_an_answer_from_version_0_1_is_kept_whatever_filters_its_line_has(shop):
    old = (ROOT / "tests/data/batch-0.1.0.jsonl").read_text().splitlines()
    shop.output.write_text(re.sub(r"http://127.0.0.1:\d+", shop.web.url, f"{old[0]}\n{old[3]}\n"))
    lines = ['{"query": "read", "country": "Germany"}', '{"query": "plain", "site": "a.example"}']
    for options in ("", "--read 2", "--read 2"):
        assert (shop.run(lines, options).code, shop.bought, len(shop.lines)) == (0, [], 2)


def test_other_fields_come_from_the_journal_and_another_question_reads_the_pages_again(shop):
    shop.run("a", "--read 2 --fields title")
    assert (shop.run("a", "--read 2 --fields title,page.content").code, shop.visited) == (0, [])
    assert [hit["page.content"] for hit in shop.lines[0]["results"]] == ["Text of /a/1.", "Text of /a/2."]
    for visited in (["/a/1", "/a/2"], []):
        assert (shop.run("a", "--read 2 --find zebra").code, shop.bought, shop.visited) == (0, [], visited)
        assert [hit["page"]["error"]["kind"] for hit in shop.lines[0]["results"]] == ["no_match"] * 2


def test_a_copy_without_its_journal_keeps_its_answers_and_gains_the_pages_that_it_lacks(shop):
    shop.run("a", "--read 2 --fields url,page.title")
    (shop.vera.folder / ".out.journal").unlink()
    assert (shop.run("a", "--read 2 --fields url,page.title").code, shop.bought, shop.visited) == (0, [], [])
    shop.run("a", "--read 2 --fields url,page.content")
    assert [hit["page.content"] for hit in shop.lines[0]["results"]] == ["Text of /a/1.", "Text of /a/2."]


def test_a_state_file_that_fails_mid_batch_loses_no_answer(shop):
    process = start(shop.vera, *shop.command(["slow", *"abcdef"], "--new x --provider-timeout 1"))
    wait_until(lambda: len(shop.bought) == 7)
    with closing(sqlite3.connect(shop.vera.home / "state.sqlite3")) as state:
        state.execute("DROP TABLE seen")
    assert b"state.sqlite3" in process.communicate()[1] and process.returncode == 1
    assert [line["query"] for line in shop.lines if line["results"]] == list("abcdef")


def test_a_double_ctrl_c_loses_no_answer(shop):
    process = start(shop.vera, *shop.command(["slow", *"abcdef"], ""))
    wait_until(lambda: len(shop.bought) == 7)
    process.send_signal(signal.SIGINT)
    time.sleep(0.3)
    stop(process, signal.SIGINT)
    assert [line["query"] for line in shop.lines] == list("abcdef")


def test_a_hit_whose_page_a_signal_left_unread_is_reported_again(shop):
    shop.down, shop.failure = "/2", stall
    process = start(shop.vera, *shop.command("a", "--new x --read 2 --format csv"))
    wait_until(lambda: len(shop.visited) == 2)
    stop(process)
    assert "/a/2" in shop.output.read_text()
    assert shop.urls("a")[1] in shop.vera("search", "a", "--new", "x").urls


def test_a_line_has_its_own_filters(vera, serve):
    vera.use(exa=(server := serve(hits("https://a.example/", "https://b.example/", "https://c.example/"))))
    lines = [
        {"query": "q", "site": "a.example", "since": "2020-01-02", "colour": ["red"]},
        {"query": "q", "site": ["b.example", "c.example"], "exclude_site": "c.example", "country": None},
        {"query": "q", "since": "soon"},
        {"query": "q", "safe": True},
        {"query": "q", "language": ""},
    ]

    def run(lines):
        server.requests = []
        command = (
            "search",
            "--batch",
            "-",
            "--site",
            "c.example",
            "--output",
            "out",
            "--resume",
            "--jobs",
            1,
        )
        vera(*command, stdin="\n".join(map(json.dumps, lines)))
        saved = map(json.loads, (vera.folder / "out").read_text().splitlines())
        return [[hit["url"][8] for hit in line["results"]] or line["error"]["message"][:14] for line in saved]

    assert run(lines) == [["a"], ["b"], "line 3: since ", "line 4: safe m", ["c"]]
    assert [b"2020-01-02" in request.body for request in server.requests] == [True, False, False]
    assert (run(lines[::-1]), server.requests) == (
        [["c"], "line 2: safe m", "line 3: since ", ["b"], ["a"]],
        [],
    )


def test_signals_at_random_moments_lose_no_finished_answer(vera, shop, long):
    draw, answered = random.Random(1), []

    def answer(handler):
        time.sleep(random.Random(handler.query).choice([0, 0, 0, 0.02, 0.3]))
        shop.answer(handler)
        answered.append(handler.query)

    shop.provider.routes["*"] = answer
    signals = number = 0
    while signals < (200 if long else 5):
        number += 1
        queries = [f"r{number}q{index}" for index in range(40)]
        shop.output.unlink(missing_ok=True)
        shop.down, finished = "q1/", set()
        for _ in range(3):
            answered.clear()
            shop.provider.requests, shop.web.requests = [], []
            process = start(vera, *shop.command(queries, "--resume --new x --read 2"))
            requests = draw.randrange(50)
            wait_until(
                lambda process=process, requests=requests: (
                    len(shop.provider.requests + shop.web.requests) >= requests or process.poll() is not None
                )
            )
            time.sleep(draw.random() * (0.05 if requests else 0.4))
            assert not finished.intersection(shop.bought)
            finished.update(list(answered))
            process.send_signal(sent := draw.choice(SIGNALS))
            assert b"Traceback" not in process.communicate(timeout=PROMPTLY)[1]
            assert process.returncode in (-sent, 1)  # it may have reached its end first
            signals += process.returncode == -sent
            saved = (
                {line["query"] for line in shop.lines if line["results"]} if shop.output.exists() else set()
            )
            assert finished <= saved
            finished = saved
        assert shop.run(queries, "--new x --read 2").code == 0 and not finished.intersection(shop.bought)
        assert [
            [hit["page"]["url"] for hit in line["results"] if hit["page"]["content"]] for line in shop.lines
        ] == [shop.urls(query) for query in queries]
        assert vera("seen", "list").json[0]["count"] == 80 * number


@pytest.mark.parametrize(
    ("number", "form"),
    list(zip(SIGNALS * 2, ["json", "csv", "jsonl", "urls", "markdown", "table"], strict=True)),
)
def test_a_signal_saves_answers_behind_a_slow_query_and_with_pages_to_come(shop, number, form):
    shop.down, shop.failure = "/a/", stall
    process = start(shop.vera, *shop.command(["slow", "a", "b"], f"--read 1 --format {form}"))
    wait_until(lambda: len(shop.web.requests) == 2)
    stop(process, number)
    assert all(shop.urls(query)[0] in shop.output.read_text() for query in "ab")
    if form == "json":
        assert (shop.owed[0], shop.lines[0]["warnings"]) == ([1], [])


def test_a_signal_waits_a_moment_for_a_request_that_has_left(vera, serve):
    vera.use(brave=(server := serve(hits("https://a.example/", delay=0.1))))
    process = start(vera, "search", "--batch", "-", "--format", "urls")
    process.stdin.write(b"q\n")
    process.stdin.flush()  # and then it stays idle
    wait_until(lambda: server.requests)
    stop(process)
    assert process.stdout.read() == b"https://a.example/\n"


@pytest.mark.parametrize("limit", ["service", "rate"])
def test_a_signal_ends_a_wait_for_a_turn(vera, serve, limit):
    vera.use(brave=(server := serve(reply("", 429, {"Retry-After": "600"}) if limit == "service" else echo)))
    vera.config.write_text('[providers.brave]\nrate = "8/m"' * (limit == "rate"))
    process = start(vera, "search", "--batch", vera.write("in", "a\nb\nc"), "--jobs", 1)
    wait_until(lambda: server.requests)
    time.sleep(0.3)
    stop(process)
    assert len(server.requests) == 1


def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    return reader, writer


def test_a_blocked_stdout_holds_up_no_signal_and_marks_nothing_seen(shop):
    reader, writer = full_pipe()
    process = start(shop.vera, "search", "--batch", shop.vera.write("in", "a"), "--new", "x", stdout=writer)
    wait_until(lambda: shop.provider.requests)
    stop(process, signal.SIGHUP)
    assert shop.vera("seen", "list").json[0]["count"] == 0
    os.close(reader), os.close(writer)


def test_a_blocked_stderr_loses_no_answer(shop):
    reader, writer = full_pipe()
    process = start(shop.vera, *shop.command(["{}", "a", "b"], ""), stderr=writer)
    wait_until(lambda: len(shop.provider.requests) == 2)
    stop(process)
    assert shop.owed == ["search", None, None]
    os.close(reader), os.close(writer)


def test_a_second_signal_ends_a_stuck_write(shop):
    shop.vera.preload("import os, time\nos.fsync = lambda descriptor: time.sleep(30)")
    process = start(shop.vera, *shop.command("a", "--new x"))
    wait_until(lambda: shop.output.exists() and shop.output.read_text())
    process.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)
    stop(process)


@pytest.mark.parametrize("ignoring", [None, signal.SIGHUP])
def test_a_batch_copes_when_its_terminal_goes(shop, ignoring):
    ours, theirs = pty.openpty()
    command = shop.command(["slow", "a", "b"], "--provider-timeout 1.5")
    process = start(shop.vera, *command, ignoring=ignoring, stderr=theirs)
    wait_until(lambda: len(shop.provider.requests) == 3)
    os.close(theirs), os.close(ours)
    process.send_signal(signal.SIGHUP)
    assert process.wait(PROMPTLY) == (1 if ignoring else -signal.SIGHUP)
    assert shop.owed == ["search"] * bool(ignoring) + [None, None]
