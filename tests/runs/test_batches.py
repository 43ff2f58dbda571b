"""Batches, pacing, budgets and alerts."""

import itertools
import json
import os
import socket
import sqlite3
import threading
from types import SimpleNamespace

import pytest
import trustme

from tests.runner import wait_until
from tests.servers import echo, hits, limited, raw, reply, sites, stall


def queries(count):
    return "".join(f"q{number}\n" for number in range(count))


def test_a_batch_prints_a_line_for_each_in_order(vera, serve):
    vera.use(brave=serve(lambda handler: (hits(delay=0.4) if handler.query == "slow" else echo)(handler)))
    text = '\ufeffslow\r\n\r\n  {"ID": 0, "query": "two"} \r\n{"id": "x"}\n{"query": \n{{ a }} b\n'
    run = vera("search", "--batch", vera.write("in.txt", text.encode() + b"caf\xe9"))
    assert [(line.get("id"), bool(line["error"])) for line in run.lines] == [
        (None, False),
        (0, False),
        ("x", True),
        (None, True),
        (None, False),
        (None, True),
    ]
    assert run.code == 1 and "line 4" in run.lines[2]["error"]["message"]
    sheet = vera("search", "--batch", "-", "--format", "csv", "--fields", "query,title", stdin="a\nb")
    assert sheet.out == "query,title\na,a\nb,b\n"


@pytest.mark.parametrize(
    ("content", "words"),
    [("a\nb".encode("utf-16"), "UTF-8"), ("x" * 70_000, "65536"), ('[\n"a"\n]', "JSON")],
    ids=["utf-16", "long", "array"],
)
def test_a_file_that_is_no_list_is_refused(vera, serve, content, words):
    vera.use(brave=(server := serve(echo)))
    run = vera("search", "--batch", vera.write("in.txt", content))
    assert (run.code, server.requests) == (2, []) and words in run.err


def test_connections_are_kept_alive_and_stuck_ones_do_not_use_up_the_pool(vera, serve):
    vera.use(brave=(server := serve(lambda handler: (stall if handler.query == "stuck" else echo)(handler))))
    run = vera(
        "search",
        "--batch",
        "-",
        "--jobs",
        "2",
        "--provider-timeout",
        "0.5",
        stdin="stuck\n" * 4 + queries(40),
    )
    assert [bool(line["error"]) for line in run.lines] == [True] * 4 + [False] * 40
    assert len({request.port for request in server.requests}) <= 6


def test_a_rejected_provider_is_dropped_for_the_run(vera, serve):
    vera.use(brave=(rejecting := serve(reply("", 401))), exa=serve(echo))
    run = vera("search", "--batch", "-", "--jobs", "1", stdin=queries(5))
    assert (run.code, len(rejecting.requests), run.lines[4]["attempts"][0]["status"]) == (
        0,
        1,
        "key_rejected",
    )


@pytest.mark.parametrize(
    ("rate", "count", "headers"), [(1, 5, None), (1, 5, {"Retry-After": "1"}), (10, 40, None)]
)
def test_a_batch_waits_out_a_rate_limit(vera, serve, rate, count, headers):
    vera.use(brave=(server := serve(limited(rate, headers))))
    run = vera("search", "--batch", "-", stdin=queries(count))
    assert (run.code, [line["results"][0]["title"] for line in run.lines]) == (0, queries(count).split())
    assert len(server.requests) <= count + 12


def test_a_batch_does_not_wait_for_ever(vera, serve):
    vera.use(
        brave=serve(reply("", 429, {"Retry-After": "86400"})),
        exa=serve(reply("", 429, {"Retry-After": "0.05"})),
    )
    run = vera("search", "--batch", "-", stdin=queries(20))
    assert (run.code, {line["error"]["kind"] for line in run.lines}) == (1, {"rate_limited"})


def test_resume_repeats_only_what_is_missing_or_failed(vera, serve):
    vera.use(
        brave=(server := serve(lambda handler: (reply("", 500) if handler.query == "b" else echo)(handler)))
    )
    command = ("search", "--batch", vera.write("in.txt", "a\nb\na\nc\nd\n"), "--output", "out.jsonl")
    output = vera.folder / "out.jsonl"
    assert vera(*command).code == 1
    output.write_bytes(torn := output.read_bytes()[:-30])
    assert (vera(*command).code, output.read_bytes()) == (2, torn)

    server.routes["*"], server.requests = echo, []
    assert vera(*command, "--resume").code == vera(*command, "--resume").code == 0
    assert sorted(request.query for request in server.requests) == ["b"]  # the journal has the torn line
    assert [json.loads(line)["results"][0]["title"] for line in output.read_text().splitlines()] == list(
        "abacd"
    )


def test_resume_leaves_other_files_alone(vera, serve):
    vera.use(brave=serve(echo))
    notes = vera.write("notes.txt", "my notes")
    assert vera("search", "--batch", notes, "--output", notes, "--resume").code == 2
    assert notes.read_text() == "my notes"


def test_rate_spaces_requests_across_processes(vera, serve):
    vera.use(brave=(server := serve(echo)))
    vera.config.write_text('[providers.brave]\nrate = "2/s"')
    assert [process.wait() for process in [vera.start("search", "q") for _ in range(4)]] == [0] * 4
    assert min(later.at - earlier.at for earlier, later in itertools.pairwise(server.requests)) > 0.3

    vera.config.write_text('[providers.brave]\nrate = "1/h"')
    assert (vera("search", "q").code, len(server.requests)) == (5, 4)


def test_a_provider_rests_until_told_otherwise(vera, serve):
    vera.use(brave=(server := serve(reply("", 429, {"Retry-After": "600"}))))
    for wake in (
        lambda: vera("providers", "verify"),
        lambda: vera("keys", "set", "brave", stdin="fresh-key"),
    ):
        server.routes["*"] = reply("", 429, {"Retry-After": "600"})
        vera("search", "q")
        server.routes["*"], server.requests = echo, []
        resting = vera("search", "q")
        assert (resting.code, server.requests) == (5, []) and "resting" in resting.json["attempts"][0][
            "message"
        ]
        wake()
        assert vera("search", "q").code == 0


def test_a_budget_is_a_hard_cap(vera, serve):
    vera.use(brave=(server := serve(echo)))
    vera.config.write_text("[providers.brave]\nmonthly_limit = 5")
    codes = sorted(process.wait() for process in [vera.start("search", "q") for _ in range(12)])
    assert (codes, len(server.requests)) == ([0] * 5 + [5] * 7, 5)
    assert vera("providers", "list").json[0]["used_this_month"] == 5


@pytest.mark.parametrize("damage", ["unwritable", "garbage", "newer"])
def test_without_state_only_a_plain_search_works(vera, serve, damage):
    vera.use(brave=(server := serve(echo)))
    state = vera.home / "state.sqlite3"
    if damage == "unwritable":
        state.mkdir()  # permissions would not stop root
    elif damage == "garbage":
        state.write_text("garbage" * 999)
    else:
        sqlite3.connect(state).execute("PRAGMA user_version = 99").connection.close()
    plain = vera("search", "q")
    assert (plain.code, plain.err) == (0, "")
    alert = vera("search", "q", "--new", "a")
    vera.config.write_text("[providers.brave]\nmonthly_limit = 5")
    for run in (alert, vera("search", "q")):
        assert run.code == 1 and "state.sqlite3" in run.err
    assert len(server.requests) == 1


def test_new_prints_each_hit_once(vera, serve):
    one, two, three = sites(3)
    vera.use(brave=(server := serve(hits(one, two))), exa=serve(hits(f"{one}?utm_source=x#top", three)))
    assert vera("search", "q", "--new", "a").urls == [one, two]
    server.routes["*"] = hits(two)
    for form in ("json", "table", "csv", "markdown"):
        run = vera("search", "q", "--new", "a", "--format", form, "--country", "IS")
        assert (run.code, run.out, run.err) == (0, "", "")
    assert vera("search", "q", "--new", "a", "-p", "exa").urls == [three]
    assert vera("search", "q", "--new", "b").urls == [two]
    assert [(row["name"], row["count"]) for row in vera("seen", "list").json] == [("a", 3), ("b", 1)]
    assert not any(b"site1" in path.read_bytes() for path in vera.home.iterdir())
    assert (vera("seen", "forget", "a").code, vera("seen", "forget", "a").code) == (0, 2)
    assert vera("search", "q", "--new", "a").urls == [two]
    server.routes["*"] = reply("", 500)
    assert "500" in vera("search", "q", "--new", "a", "-p", "brave", "--format", "urls").err


def test_a_hit_is_seen_only_once_written_and_by_one_run(vera, serve):
    vera.use(brave=(server := serve(hits(*sites(3)))))
    reader, writer = os.pipe()
    os.close(reader)
    assert vera.start("search", "q", "--new", "a", stdout=writer).wait() == 141
    os.close(writer)

    together = threading.Event()
    server.routes["*"] = lambda handler: together.wait(10) and hits(*sites(3))(handler)
    runs = [
        vera.start("search", "q", "--new", "a", "--format", "urls", "--provider-timeout", "15")
        for _ in range(5)
    ]
    wait_until(lambda: len(server.requests) == 6)
    together.set()
    assert b"".join(run.communicate()[0] for run in runs).decode().split() == sites(3)


def test_a_batch_waits_out_an_outage_that_names_its_end(vera, serve):
    answers = iter([echo, reply("", 503, {"Retry-After": "1"})])
    vera.use(brave=serve(lambda handler: next(answers, echo)(handler)))
    assert vera("search", "--batch", "-", stdin=queries(40)).code == 0


def test_a_merged_batch_waits_for_every_provider(vera, serve):
    vera.use(brave=serve(limited(2)), exa=serve(echo))
    run = vera("search", "--batch", "-", "--merge", stdin=queries(4))
    assert [line["results"][0]["providers"] for line in run.lines] == [["brave", "exa"]] * 4


def test_resume_repeats_a_query_whose_pages_all_failed(vera, serve):
    web = serve(reply("", 500))
    vera.use(brave=serve(hits(web.url)))
    command = ("search", "--batch", "-", "--read", "1", "--allow-private", "--output", "out", "--resume")
    assert vera(*command, stdin="q").code == 1
    web.routes["*"] = reply("<p>Back again.</p>")
    assert vera(*command, stdin="q").code == 0
    assert json.loads((vera.folder / "out").read_text())["results"][0]["page"]["content"] == "Back again."


def test_a_signal_saves_the_answers_behind_a_slow_query(vera, serve):
    vera.use(brave=(server := serve(lambda handler: (stall if handler.query == "q0" else echo)(handler))))
    command = ("search", "--batch", vera.write("in", queries(20)), "--output", "out", "--jobs", "2")
    process = vera.start(*command)
    wait_until(lambda: len(server.requests) == 20)
    process.terminate()
    process.wait()
    server.routes["*"], server.requests = echo, []
    assert vera(*command, "--resume").code == 0 and len(server.requests) <= 2
    assert [json.loads(line)["query"] for line in (vera.folder / "out").open()] == queries(20).split()


def test_an_alert_with_nothing_new_leaves_no_file_and_says_nothing(vera, serve):
    vera.use(brave=serve(echo))
    vera("search", "q", "--new", "a")
    vera.config.write_text("[providers.bravo]\nmonthly_limit = 5")
    batch = ("search", "--batch", vera.write("in", "q"), "--new", "a")
    for command in (("search", "q", "--new", "a"), (*batch, "--format", "csv")) * 2:
        run = vera(*command, "--output", "out")
        assert (run.code, run.err, list(vera.folder.glob("*out*"))) == (0, "", [])
    assert "bravo" in vera(*batch[:-1], "fresh").err


def test_the_advice_about_an_existing_file_works(vera, serve):
    vera.use(brave=serve(echo))
    batch = ("search", "--batch", vera.write("in", "q"), "--output", "day")
    vera(*batch, "--new", "a")
    for options in (("--new", "a"), ("--format", "csv")):
        run = vera(*batch, *options)
        assert run.code == 2 and "another name" in run.err and "--resume" not in run.err
    assert "nothing was asked for" in vera(*batch, "--new", "a", "--resume").err


@pytest.mark.parametrize(("failures", "lost", "runs"), [(1, 1, 2), (999, 30, 3)])
def test_a_failed_key_command_is_tried_again_but_not_for_every_query(vera, serve, failures, lost, runs):
    vera.use(brave=serve(echo))
    vera.write("key.sh", f"echo >> runs; [ $(wc -l < runs) -gt {failures} ] && echo a-long-key")
    vera.config.write_text('[providers.brave]\nkey_command = "sh key.sh"')
    run = vera("search", "--batch", "-", stdin=queries(30))
    assert sum(bool(line["error"]) for line in run.lines) == lost
    assert len((vera.folder / "runs").read_text()) == runs


@pytest.mark.parametrize(("status", "jobs"), [(503, 8), (503, 1), (429, 1)])
def test_a_query_that_is_always_refused_costs_only_itself(vera, serve, status, jobs):
    refuse = reply("", status, {"Retry-After": "0.01"})
    vera.use(brave=serve(lambda handler: (refuse if handler.query == "q3" else echo)(handler)))
    run = vera("search", "--batch", "-", "--jobs", jobs, stdin=queries(200 if status == 503 else 6))
    assert [line["query"] for line in run.lines if line["error"]] == ["q3"]


def test_a_dead_provider_is_set_aside_and_tried_again_later(vera, serve):
    vera.use(brave=(first := serve(stall)), exa=serve(echo))
    with vera.start("search", "--batch", "-", "--provider-timeout", "0.7", "--jobs", "4") as process:
        numbers = itertools.count()

        def providers(count):
            process.stdin.write("".join(f"q{next(numbers)}\n" for _ in range(count)).encode())
            process.stdin.flush()
            return [json.loads(process.stdout.readline())["provider"] for _ in range(count)]

        assert providers(48) == ["exa"] * 48 and len(first.requests) <= 8
        first.routes["*"] = echo
        wait_until(lambda: providers(1) == ["brave"])
        assert providers(8) == ["brave"] * 8


def test_an_outage_is_told_once_with_a_count(vera, serve):
    vera.use(brave=serve(lambda handler: reply(f"request {handler.query} failed", 503)(handler)))
    run = vera("search", "--batch", "-", stdin=queries(40))
    assert len(run.lines) == 40 and len(run.err.splitlines()) == 4 and "40 times" in run.err


def test_waiting_for_a_turn_is_off_the_clock(vera, serve):
    web = serve(reply("Some text.", headers={"Content-Type": "text/plain"}, delay=1.5))
    vera.use(brave=serve(hits(web.url)))
    vera.config.write_text('[providers.brave]\nrate = "40/m"')
    options = ("--read", "1", "--allow-private", "--deadline", "3", "--provider-timeout", "1")
    assert vera("search", "--batch", "-", *options, stdin=queries(2)).code == 0


@pytest.mark.parametrize("days", [500, 1])
def test_a_rest_taken_under_a_wrong_clock_does_not_outlast_it(vera, serve, days):
    vera.use(brave=(server := serve(reply("", 429, {"Retry-After": "2"}))))
    vera.preload(f"import time\nnow = time.time\ntime.time = lambda: now() + {days} * 86400")
    assert vera("search", "q").code == 5
    vera.preload("")
    server.routes["*"] = echo
    assert vera("search", "q").code == 0


@pytest.mark.parametrize(
    "options", ["--json --fields bogus", "--fields page", "--json -n 11", "--format=json --resume"]
)
def test_bad_usage_still_prints_one_json_value(vera, options):
    run = vera("search", "q", *options.split())
    assert (run.code, run.json["error"]["kind"]) == (2, "usage") and run.err


def test_a_request_that_never_left_costs_nothing(vera, serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        vera.use(brave=SimpleNamespace(url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
        vera.config.write_text("[providers.brave]\nmonthly_limit = 5")
        run = vera("search", "--batch", "-", stdin=queries(10))
    assert {line["error"]["kind"] for line in run.lines} == {"network"}
    vera.use(brave=serve(echo, trustme.CA().issue_cert("127.0.0.1")))
    assert "not trusted" in vera("search", "q").err
    vera.use(brave=serve(raw(b"")))  # it may have been billed
    assert vera("search", "q").code == 1
    assert vera("providers", "list").json[0]["used_this_month"] == 1


def test_a_cooldown_does_not_hold_for_another_exported_key(vera, serve):
    vera.use(brave=(server := serve(reply("", 429, {"Retry-After": "600"}))))
    vera("search", "q")
    server.routes["*"] = echo
    assert vera("search", "q").code == 5
    assert vera("search", "q", env={"BRAVE_API_KEY": "another-key"}).code == 0


@pytest.mark.parametrize(
    ("http", "status", "used"),
    [(401, "key_rejected", 0), (429, "rate_limited", 0), (402, "quota", 0), (500, "service_error", 1)],
)
def test_a_refusal_is_given_back_to_the_budget_and_an_error_is_not(vera, serve, http, status, used):
    vera.use(exa=serve(reply("", http)))
    assert vera("search", "q").statuses == [("exa", status)]
    assert vera("providers", "list").json[0]["used_this_month"] == used


def test_a_budget_starts_afresh_each_month(vera, serve):
    vera.use(brave=serve(echo))
    vera.config.write_text("[providers.brave]\nmonthly_limit = 1")
    vera.preload("import os, time\ntime.gmtime = lambda *_: time.strptime(os.environ['DAY'], '%Y-%m-%d')")
    days = ("2024-01-01", "2024-01-31", "2024-02-01", "2025-01-01")
    assert [vera("search", "q", env={"DAY": day}).code for day in days] == [0, 5, 0, 0]


def test_forgetting_one_alert_leaves_the_others(vera, serve):
    vera.use(brave=serve(hits(*sites(2))))
    for name in "ab":
        vera("search", "q", "--new", name)
    vera("seen", "forget", "a")
    assert [(row["name"], row["count"]) for row in vera("seen", "list").json] == [("b", 2)]


def test_a_query_that_comes_again_much_later_is_not_bought_again(vera, serve):
    vera.use(brave=(server := serve(echo)))
    run = vera("search", "--batch", "-", stdin=queries(150) * 2)
    assert [line["results"][0]["title"] for line in run.lines] == queries(150).split() * 2
    assert len(server.requests) == 150
