"""Deadlines, signals, pipes and start-up, with real sockets and processes."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.runner import wait_until
from tests.servers import OK, drip_body, drip_headers, echo, endless, hits, reply, sites, stall

PROMISE = 0.3  # seconds from the deadline to the exit
SLACK = 1.5  # where no promise is at stake; the slow servers would take 30 s
HUNG_RESOLVER = "import socket, time\nsocket.getaddrinfo = lambda *a, **k: time.sleep(30)"


@pytest.mark.parametrize("slow", [stall, drip_headers, drip_body])
def test_a_slow_provider_costs_only_its_time(vera, serve, slow):
    vera.use(brave=serve(slow), exa=serve(hits(*sites(1))))
    run = vera("search", "q", "--provider-timeout", "0.7")
    assert run.statuses == [("brave", "timeout"), ("exa", "ok")]
    assert 650 < run.json["attempts"][0]["elapsed_ms"] < 700 + SLACK * 1000
    run = vera("search", "q", "--deadline", "1.5")
    assert (run.code, run.statuses) == (1, [("brave", "timeout")])
    assert 1.5 <= run.seconds < 1.5 + SLACK


def test_a_hung_name_look_up_does_not_hold_the_process(vera, serve):
    vera.use(brave=(server := serve(hits())))
    vera.preload(HUNG_RESOLVER)
    for run in (
        vera("search", "q", "--deadline", "1"),
        vera("fetch", server.url, "--timeout", "1", "--json"),
    ):
        assert run.json["error"]["kind"] == "timeout" and run.seconds < 1.5 + SLACK


def test_the_deadline_covers_reading_pages(vera, serve):
    vera.use(brave=serve(hits(serve(drip_body).url)))
    run = vera("search", "q", "--read", "1", "--allow-private", "--deadline", "2")
    assert run.json["results"][0]["page"]["error"]["kind"] == "timeout" and run.seconds < 2 + SLACK


@pytest.mark.parametrize("stuck_on", ["silence", "headers", "body", "a page", "a look-up"])
def test_the_process_ends_within_the_promise_of_its_deadline(vera, serve, stuck_on):
    slow = {"silence": stall, "headers": drip_headers, "body": drip_body}.get(stuck_on)
    vera.use(brave=serve(slow or hits(serve(drip_body).url)))
    # Timed from the first of the search's imports, which is made slow, as on a cold disk.
    stamp = (
        "import sys, time\nsys.addaudithook(lambda event, arguments: event == 'import' "
        "and arguments[0] == 'vera_cli.cli.single_search' "
        "and (print(time.time(), file=sys.stderr), time.sleep(0.4)))\n"
    )
    vera.preload(stamp + HUNG_RESOLVER * (stuck_on == "a look-up"))

    def overrun():
        run = vera("search", "q", "--deadline", "1.2", "--read", "1", "--allow-private")
        assert run.code == 1
        return time.time() - float(run.err.split()[0]) - 1.2

    assert any(-0.1 < overrun() < PROMISE for _ in range(3))  # a busy machine may spoil one try


def test_an_endless_reply_is_cut_off(vera, serve):
    vera.use(brave=serve(endless(OK + b"\r\n", b" " * 65536, pause=0)))
    assert "5 MiB" in vera("search", "q").json["attempts"][0]["message"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_at_once(vera, serve, number):
    stuck, later = serve(stall), serve(hits())
    vera.use(brave=stuck, exa=later)
    process = vera.start("search", "q")
    wait_until(lambda: stuck.requests)
    process.send_signal(number)
    assert process.communicate(timeout=SLACK) == (b"", b"")
    assert (process.returncode, later.requests) == (-number, [])


@pytest.mark.parametrize("command", [["search", "q"], ["--help"], ["providers", "list"]])
def test_a_closed_pipe_is_silent(vera, serve, command):
    vera.use(brave=serve(hits()))
    reader, writer = os.pipe()
    os.close(reader)
    process = vera.start(*command, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_stdout_is_a_clear_error(vera, serve):
    vera.use(brave=serve(hits()))
    with open("/dev/full", "w") as full:
        process = vera.start("search", "q", stdout=full)
    assert process.communicate()[1] == b"vera: cannot write to standard output: No space left on device\n"
    assert process.returncode == 1


def test_a_silent_open_stdin_is_not_waited_for_and_any_locale_works(vera, serve):
    vera.use(brave=serve(hits({"url": "https://a.example/", "title": "日本"})))
    vera.env |= {"LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    with vera.start("search", "q") as process:
        assert process.wait(10) == 0
        assert json.load(process.stdout)["results"][0]["title"] == "日本"


def test_a_batch_streams_while_its_input_is_still_open(vera, serve):
    vera.use(brave=serve(echo))
    with vera.start("search", "--batch", "-", stderr=subprocess.DEVNULL) as process:
        for query in ("one", "two"):
            process.stdin.write(f"{query}\n".encode())
            process.stdin.flush()
            started = time.monotonic()
            assert json.loads(process.stdout.readline())["query"] == query
            assert time.monotonic() - started < 10


@pytest.mark.parametrize(
    ("command", "banned"),
    [
        (["--help"], {"socket", "json", "tomllib", "sqlite3", "vera_cli.cli.commands"}),
        (["search", "--help"], {"socket", "sqlite3"}),
        (["providers", "list"], {"tomlkit", "ssl"}),
    ],
)
def test_commands_load_only_what_they_need(vera, command, banned):
    log = vera(*command, env={"PYTHONPROFILEIMPORTTIME": "1", "BRAVE_API_KEY": "k"}).err
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in loaded
    assert not loaded & (banned | {"requests", "turbohtml", "html5lib", "lxml", "keyring", "mcp"})


def test_requests_comes_without_its_charset_guessers(vera, serve):
    vera.use(brave=(server := serve(hits())))
    for command in (["search", "q"], ["fetch", server.url]):
        log = vera(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
        assert "requests.adapters" in log and "chardet." not in log and "charset_normalizer." not in log


def test_an_extension_still_has_charset_detection(vera, serve):
    text = "Прилив и отлив повторяются дважды в сутки. " * 9
    server = serve(reply(text.encode("cp1251"), headers={"Content-Type": "application/x-unknown"}))
    code = (
        "import requests\nfrom vera_cli.sdk import Provider, Result\n"
        f"search = lambda request: [Result(requests.get({server.url!r}).text[:6], 'https://a.example/')]\n"
        "activate = lambda vera: vera.search.register_provider(Provider('mine', 'Mine', search))"
    )
    vera.write("home/extensions/mine/e.py", code)
    manifest = 'id = "mine"\nversion = "1"\napi = 1\nentrypoint = "e.py"\n'
    vera.write(
        "home/extensions/mine/vera-extension.toml", manifest + 'capabilities = ["search.providers.register"]'
    )
    assert vera("search", "q").json["results"][0]["title"] == "Прилив"
