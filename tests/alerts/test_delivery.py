"""`--exec` and `--baseline`: a hit is delivered once, and never lost."""

import json
import random
import signal
import sys
import time
from collections import Counter

import pytest

from tests.alerting import Mailbox
from tests.runner import AMPLE, wait_until
from tests.servers import article, hits, reply, sites
from vera_cli.api import Vera, VeraError

A, B, C, D = sites(4)
TROUBLES = "none", "outage", "down", "overlap", "kill", "kill in delivery"


@pytest.fixture
def box(vera):
    return Mailbox(vera)


@pytest.fixture
def service(vera, serve):
    vera.use(brave=(server := serve(hits(A, B))))
    return server


def alert(box, *more, query="tides"):
    return "search", query, "--new", "n", "--exec", box.command, *more


def stored(vera):
    return b"".join(path.read_bytes() for path in vera.home.glob("state.sqlite3*"))


def test_the_command_runs_only_when_there_is_news(vera, service, box):
    runs = [vera(*alert(box)), vera(*alert(box))]
    service.routes["*"] = hits(B, C)
    runs.append(vera(*alert(box, "--format", "urls")))
    assert [(run.code, run.out, run.err) for run in runs] == [(0, "", "")] * 3
    assert [result["url"] for result in json.loads(box.mail[0])["results"]] == [A, B]
    assert box.mail[1:] == [f"{C}\n"]


def test_without_new_it_runs_for_any_hit_and_prints_where_vera_does(vera, service):
    command = "search", "q", "--format", "csv", "--fields", "url", "--exec", "sed s/^/+/"
    assert vera(*command).out == f"+url\n+{A}\n+{B}\n"
    service.routes["*"] = hits()
    assert (vera(*command).out, vera(*command).code) == ("", 0)
    service.routes["*"] = reply("down", 503)
    failed = vera(*command)
    assert (failed.out, failed.code) == ("", 1) and "HTTP 503" in failed.err


def test_hits_that_were_not_delivered_come_again_and_are_then_not_stored(vera, service, box):
    service.routes["*"] = hits({"url": A, "title": "Zanzibar ferry"})
    box.set("down")
    failed = vera(*alert(box))
    assert failed.code == 1 and "the hook is down" in failed.err and "deliver exited with 7" in failed.err
    assert b"Zanzibar" in stored(vera) and vera("seen", "list").json[0]["undelivered"] == 1
    assert (vera.home / "state.sqlite3").stat().st_mode & 0o077 == 0
    box.set("down", False)
    service.routes["*"] = hits(C)
    assert vera(*alert(box)).code == 0
    results = json.loads(*box.mail)["results"]
    assert [(hit["rank"], hit["title"]) for hit in results] == [(1, "Zanzibar ferry"), (2, "Title 1")]
    assert b"Zanzibar" not in stored(vera) and b"tides" not in stored(vera)


@pytest.mark.parametrize(
    ("answer", "query", "code"), [(hits(), "tides", 0), (hits(), "ebb", 0), (reply("", 503), "tides", 1)]
)
def test_they_come_whatever_the_next_search_gives(vera, service, box, answer, query, code):
    box.set("down")
    vera(*alert(box))
    box.set("down", False)
    service.routes["*"] = answer
    assert [vera(*alert(box, query=query)).code for _ in range(2)] == [code, code]
    assert box.urls == [A, B] and json.loads(*box.mail)["error"] is None


def test_a_held_hit_keeps_its_page(vera, serve, box):
    site = serve(reply(article(paragraphs=40)))
    vera.use(brave=(service := serve(hits(site.url))))
    reading = "--read", "1", "--allow-private", "--max-chars", "500"
    expected = vera("search", "pilots", *reading).json["results"]
    box.set("down")
    vera(*alert(box, *reading, query="pilots"))
    service.routes["*"] = hits()
    assert vera("search", "pilots", "--new", "n").json["results"] == expected


def test_a_command_that_hangs_is_killed_with_its_children(vera, service):
    script = "sh -c '(sleep 1; touch late) & sleep 30'"
    run = vera("search", "q", "--new", "n", "--exec", script, "--exec-timeout", "0.3")
    assert run.code == 1 and "took over 0.3 s" in run.err and "--exec-timeout" in run.err
    time.sleep(1)
    assert not (vera.folder / "late").exists() and vera("search", "q", "--new", "n").urls == [A, B]


def test_what_a_command_leaves_running_goes_on(vera, service):
    assert vera("search", "q", "--exec", "sh -c '(sleep 0.3; touch sent) >/dev/null 2>&1 &'").code == 0
    wait_until((vera.folder / "sent").exists)


def test_web_text_reaches_only_stdin(vera, service):
    service.routes["*"] = hits({"url": A, "title": "$(touch owned) {} `x`"})
    show = f"{sys.executable} -c 'import sys; print(sys.argv[1:])' '{{}}' '$HOME' '|'"
    assert vera("search", "q", "--exec", show).out == "['{}', '$HOME', '|']\n"
    assert not (vera.folder / "owned").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--exec", "jq . | curl x"], "sh -c"),
        (["--exec", "cat >out"], "sh -c"),
        (["--exec", " "], "empty"),
        (["--exec", "cat", "--output", "f"], "cannot be given with --output"),
        (["--baseline"], "--new"),
    ],
)
def test_bad_usage_buys_nothing(vera, service, options, words):
    run = vera("search", "q", *options)
    assert run.code == 2 and words in run.err and not service.requests


def test_a_missing_program_loses_nothing_and_is_named_even_without_news(vera, service):
    command = "search", "q", "--new", "n", "--exec", "no-such-mailer"
    assert vera(*command).code == 1
    service.routes["*"] = hits()
    assert vera("search", "q", "--new", "n").urls == [A, B]
    quiet = vera(*command)
    assert quiet.code == 1 and "cannot run no-such-mailer" in quiet.err


def test_a_baseline_marks_and_prints_nothing(vera, service, box):
    run = vera(*alert(box, "--baseline", "--read", "1"))
    assert (run.code, run.out, run.err, box.mail) == (0, "", "", [])
    service.routes["*"] = hits(A, C)
    assert vera("search", "tides", "--new", "n").urls == [C]
    service.routes["*"] = reply("down", 503)
    assert vera(*alert(box, "--baseline")).code == 1


def test_overlapping_runs_wait_for_a_slow_delivery(vera, service, box):
    box.set("hang")
    first = vera.start(*alert(box, "--deadline", AMPLE))
    wait_until(lambda: box.is_set("started"))
    service.routes["*"] = hits(A, B, C)
    others = [vera.start(*alert(box, "--deadline", AMPLE)) for _ in range(2)]
    wait_until(lambda: len(service.requests) == 3)
    time.sleep(AMPLE + 0.1)
    box.set("hang", False)
    assert [process.communicate()[1] for process in (first, *others)] == [b""] * 3
    assert box.urls == [A, B, C] and len(box.mail) == 2


def test_a_signal_ends_the_command_and_keeps_the_hits(vera, service, box):
    box.set("hang")
    process = vera.start(*alert(box))
    wait_until(lambda: box.is_set("started"))
    process.terminate()
    process.communicate(timeout=5)  # which would wait for a command that still had the pipes
    assert process.returncode == -signal.SIGTERM
    box.set("hang", False)
    service.routes["*"] = hits()
    assert vera(*alert(box)).code == 0 and box.urls == [A, B]


def test_the_library_delivers_and_keeps_what_a_failed_block_had(vera, service, box, monkeypatch):
    for name in ("VERA_BRAVE_BASE_URL", "BRAVE_API_KEY"):
        monkeypatch.setenv(name, vera.env[name])
    with Vera(vera.home) as library:
        with pytest.raises(ZeroDivisionError), library.searching("q", new="n", provider="brave"):
            raise ZeroDivisionError
        service.routes["*"] = hits(C)
        box.set("down")
        with pytest.raises(VeraError, match="exited with 7") as failure:
            library.search("q", new="n", exec=box.command, provider="brave")
        box.set("down", False)
        service.routes["*"] = hits(D)
        assert len(list(library.search_many(["q"], new="n", exec=box.command, provider="brave"))) == 1
        assert library.search("q", new="m", baseline=True, provider="brave").results == []
        assert library.search("q", new="m", provider="brave").results == []
        assert b"Snippet" not in stored(vera)
    assert failure.value.kind == "delivery" and box.urls == [A, B, C, D]


@pytest.mark.parametrize("way", ["search", "batch"])
def test_hourly_runs_deliver_every_hit_through_outages_failures_kills_and_overlaps(
    vera, service, box, long, way
):
    """A hit is offered for one hour only. Only one whose delivery a kill fell into may come twice."""
    if way == "batch" and not long:
        pytest.skip("needs --long")
    asking = (
        ["tides"] if way == "search" else ["--batch", vera.write("q.txt", "ebb\nflood\n"), "--max-time", "30"]
    )
    job = "search", *asking, "--new", "n", "--exec", box.command
    dice, offered, may_repeat = random.Random(14), set(), set()
    for hour in range(168 if long else 18):
        fresh = [f"https://news.example/{hour}/{n}" for n in range(dice.randint(1, 3))]
        trouble = TROUBLES[hour] if hour < len(TROUBLES) else dice.choice(TROUBLES)
        service.routes["*"] = reply("down", 503) if trouble == "outage" else hits(*fresh)
        offered.update(() if trouble == "outage" else fresh)
        box.set("down", trouble == "down" or (trouble != "kill in delivery" and dice.random() < 0.2))
        box.set("started", False)
        box.set("hang", trouble == "kill in delivery")
        runs = [vera.start(*job) for _ in range(3 if trouble == "overlap" else 1)]
        if trouble.startswith("kill"):
            before = set(box.urls)
            time.sleep(dice.random() * 0.3)
            wait_until(lambda: box.is_set("started") or not box.is_set("hang"))
            runs[0].kill()
            box.set("hang", False)
            runs[0].communicate()
            may_repeat |= set(box.urls) - before
            # Killed at random, it may not have had its answer yet.
            runs = [vera.start(*job)] if trouble == "kill" else []
        for run in runs:
            run.communicate()
    box.set("down", False)
    service.routes["*"] = hits()
    assert vera(*job).code == 0
    delivered = Counter(box.urls)
    assert set(delivered) == offered and may_repeat
    assert {url for url, count in delivered.items() if count > 1} <= may_repeat


def by_query(handler):
    (reply("down", 503) if "bad" in handler.query else hits(f"https://{handler.query}.example/"))(handler)


def test_a_batch_is_one_delivery_of_its_news(vera, service, box):
    service.routes["*"] = by_query
    job = "search", "--batch", "-", "--new", "n", "--exec", box.command
    assert vera(*job, "--baseline", stdin="a\n").code == 0
    run = vera(*job, stdin="a\nb\nbad\nb\nc\n")
    assert (run.code, run.out) == (1, "") and "HTTP 503" in run.err
    assert [json.loads(line)["query"] for line in box.mail[0].splitlines()] == ["b", "c"] and len(
        box.mail
    ) == 1


def test_a_tables_held_hits_keep_their_rows_even_when_those_have_gone(vera, service, box):
    service.routes["*"] = by_query
    job = (
        "search",
        "--batch",
        "t.csv",
        "--query",
        "{name}",
        "--new",
        "n",
        "--format",
        "csv",
        "--fields",
        "url",
    )
    vera.write("t.csv", "no;name\n01;a\n02;b\n")
    box.set("down")
    assert vera(*job, "--exec", box.command).code == 1
    vera.write("t.csv", "no;name\n02;b\n03;\n04;c\n")
    rows = [f"{row};https://{row[-1]}.example/;" for row in ("02;b", "04;c", "01;a")]
    assert vera(*job, "--exec", "cat").out.splitlines() == ["no;name;url;error", *rows]
    assert vera(*job).out == ""


def test_a_printed_batch_ends_with_the_held_hits_of_other_queries(vera, service, box):
    service.routes["*"] = by_query
    box.set("down")
    vera(*alert(box, query="a"))
    job = "search", "--batch", "-", "--new", "n", "--output", "o.jsonl", "--resume"
    assert [vera(*job, stdin=queries).code for queries in ("b\n", "b\nc\n")] == [0, 0]
    lines = map(json.loads, (vera.folder / "o.jsonl").read_text().splitlines())
    assert [(line["query"], len(line["results"])) for line in lines] == [("b", 1), ("c", 1), ("a", 1)]


def test_a_run_that_cannot_wait_for_another_keeps_its_hits_and_prints_none(vera, service, box):
    box.set("hang")
    first = vera.start(*alert(box))
    wait_until(lambda: box.is_set("started"))
    service.routes["*"] = hits(A, C)
    second = vera("search", "--batch", "-", "--new", "n", "--max-time", AMPLE, stdin="tides\n")
    box.set("hang", False)
    first.communicate()
    assert (second.code, second.out) == (1, "") and box.urls == [A, B]
    service.routes["*"] = hits()
    assert vera("search", "tides", "--new", "n").urls == [C]


def test_it_is_said_when_new_hits_may_not_all_have_fitted(vera, service):
    job = "search", "q", "--new", "n", "-n", "2"
    assert vera(*job).json["warnings"] == []
    service.routes["*"] = hits(C, D)
    assert vera(*job).json["warnings"] == ["all 2 hits are new, so a larger --count may find more"]


def test_stored_hits_keep_their_own_query(vera, service, box):
    box.set("down")
    assert vera(*alert(box)).code == 1
    service.routes["*"] = hits(C)
    assert vera(*alert(box, query="moon")).code == 1
    box.set("down", False)
    service.routes["*"] = hits(D)
    assert vera(*alert(box, query="storms")).code == 0
    told = {mail["query"]: [hit["url"] for hit in mail["results"]] for mail in map(json.loads, box.mail)}
    assert told == {"tides": [A, B], "moon": [C], "storms": [D]}


def test_a_printed_stored_hit_names_its_own_query(vera, service, box):
    assert vera("search", "tides", "--new", "n", "--exec", "false").code == 1
    service.routes["*"] = hits(C)
    found = vera("search", "moon", "--new", "n").json
    assert [(hit["url"], hit.get("query")) for hit in found["results"]] == [
        (A, "tides"),
        (B, "tides"),
        (C, None),
    ]
