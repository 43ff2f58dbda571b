"""What `search`, `fetch`, `extract` and `crawl` share: formats, fields, output files and resuming."""

import csv
import json
import os
import signal
import stat
import threading

import pytest

from tests.runner import wait_until
from tests.servers import article, echo, hits, reply, stall
from tests.terminal import Terminal
from vera_cli.api import Vera, VeraError, read_table

TABLE = ("fetch", "--batch", "sites.csv", "--url", "{Website}", "--fields", "title", "--no-cache")


@pytest.fixture
def site(vera, serve):
    server = serve({"/gone": reply("", 404), "*": lambda one: reply(article(f"Page {one.path[1:]}"))(one)})
    vera.env["VERA_ALLOW_PRIVATE"] = "1"
    rows = (f"1,{server.url}/a", "2,", f"3,{server.url}/gone", f"4,{server.url}/b")
    vera.write("sites.csv", "No,Website\n" + "".join(f"{row}\n" for row in rows))
    return server


def rows(vera, name):
    with (vera.folder / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t" if name.endswith("tsv") else ","))


@pytest.mark.parametrize("has_journal", [True, False])
def test_fetch_gives_a_table_back_row_for_row_and_resumes_it(vera, site, has_journal):
    assert vera(*TABLE, "--output", "read.csv", "--resume").code == 1
    assert [(row["No"], row["title"], row["error"][:8]) for row in rows(vera, "read.csv")] == [
        ("1", "Page a", ""),
        ("2", "", "not read"),
        ("3", "", "HTTP 404"),
        ("4", "Page b", ""),
    ]
    journal = vera.folder / ".read.csv.journal"
    assert stat.S_IMODE(journal.stat().st_mode) == 0o600
    if not has_journal:
        journal.unlink()
    site.routes["/gone"], site.requests = reply(article("Back")), []
    assert vera(*TABLE, "--output", "read.csv", "--resume").code == 0
    assert [row["title"] for row in rows(vera, "read.csv")] == ["Page a", "", "Back", "Page b"]
    assert ([one.path for one in site.requests], list(vera.folder.glob("*edited*"))) == (["/gone"], [])


@pytest.mark.parametrize("command", ["search", "fetch", "extract", "crawl"])
@pytest.mark.parametrize(
    ("name", "start"), [("o.csv", "url,title"), ("o.tsv", "url\ttitle"), ("o.jsonl", "{")]
)
def test_the_name_of_the_output_gives_its_format(vera, serve, site, command, name, start):
    vera.use(brave=serve(echo))
    subject = {"search": "tides", "extract": vera.write("a.html", article())}.get(command, f"{site.url}/a")
    assert vera(command, subject, "--fields", "url,title", "--output", name).out == ""
    assert (vera.folder / name).read_text().startswith(start)


@pytest.mark.parametrize("name", ["markdown", "urls", "jsonl", "table"])
def test_every_format_resumes_and_keeps_itself(vera, site, name):
    urls = [f"{site.url}/{path}" for path in "ab"]
    vera("fetch", urls[1], f"{site.url}/gone", "--format", name, "--output", "out", "--no-cache")
    site.requests = []
    assert vera("fetch", *urls, "--output", "out", "--resume", "--no-cache").code == 0
    assert [one.path for one in site.requests] == ["/a"]
    assert (vera.folder / "out").read_text() == vera("fetch", *urls, "--format", name).out
    refused = vera("fetch", *urls, "--output", "out", "--resume", "--format", "csv")
    assert refused.code == 2 and f"holds the format {name}" in refused.err


def test_json_lines_that_0_2_wrote_under_a_sheets_name_stay_json(vera, serve):
    vera.use(brave=(service := serve(echo)))
    line = {"query": "a", "results": [], "attempts": [{"provider": "brave", "status": "ok"}], "error": None}
    vera.write("out.csv", json.dumps(line | {"receipt": {"owed": None}, "note": "mine"}) + "\n")
    assert vera("search", "--batch", "-", "--output", "out.csv", "--resume", stdin="a\nb\n").code == 0
    lines = list(map(json.loads, (vera.folder / "out.csv").read_text().splitlines()))
    assert [(one["query"], one.get("note"), "receipt" in one) for one in lines] == [
        ("a", "mine", False),
        ("b", None, False),
    ]
    assert [one.query for one in service.requests] == ["b"]


def test_a_line_that_is_deleted_from_json_is_done_again_and_an_edit_stands(vera, serve):
    vera.use(brave=(service := serve(echo)))
    command = "search", "--batch", vera.write("in", "a\nb\nc\n"), "--output", "out", "--resume"
    vera(*command)
    first, _, last = (vera.folder / "out").read_text().splitlines()
    vera.write("out", f"{first}\n{json.dumps(json.loads(last) | {'checked': True})}\n")
    assert vera(*command).code == 0 and [one.query for one in service.requests[3:]] == ["b"]
    lines = map(json.loads, (vera.folder / "out").read_text().splitlines())
    assert [(one["query"], "checked" in one) for one in lines] == [("a", False), ("b", False), ("c", True)]


def test_somebody_elses_line_of_json_is_left_alone(vera, serve):
    vera.use(brave=serve(echo))
    path = vera.write("out", '{"query": "mine"}')
    run = vera("search", "--batch", "-", "--output", "out", "--resume", stdin="a\n")
    assert (run.code, path.read_text(), list(vera.folder.glob(".out*"))) == (2, '{"query": "mine"}', [])


def test_a_file_that_is_saved_during_the_run_is_kept_and_written_again(vera, serve):
    release = threading.Event()
    vera.use(brave=serve(lambda one: (one.query == "a" or release.wait(10)) and echo(one)))
    vera.write("in.csv", "no,query\n1,a\n2,b\n3,c\n")
    with vera.start("search", "--batch", "in.csv", "-n", 1, "--output", "out.csv") as process:
        output = vera.folder / "out.csv"
        wait_until(lambda: output.exists() and "\n1," in output.read_text())
        os.replace(vera.write("saved", mine := output.read_text() + "my note\n"), output)
        release.set()
        assert b"out.edited.csv" in process.communicate()[1]
    assert [row["no"] for row in rows(vera, "out.csv")] == ["1", "2", "3"]
    assert (vera.folder / "out.edited.csv").read_text() == mine


def test_a_search_is_in_the_journal_before_its_pages_are_read(vera, serve):
    web = serve(stall)
    vera.use(brave=(service := serve(hits(web.url))))
    command = (
        "search",
        "--batch",
        vera.write("in", "a"),
        "--read",
        1,
        "--allow-private",
        "--output",
        "o",
        "--resume",
    )
    with vera.start(*command) as process:
        wait_until(lambda: web.requests)
        process.kill()
    web.routes["*"] = reply(article())
    assert (vera(*command).code, len(service.requests)) == (0, 1) and "Paragraph" in (
        vera.folder / "o"
    ).read_text()


def test_a_row_whose_paging_was_cut_short_fails_and_is_completed(vera, serve):
    def paged(handler):
        start = 20 * int(handler.params.get("offset", 0))
        urls = [f"https://{number}.example/" for number in range(start, start + 20)]
        (reply("", 500) if start and is_down else hits(*urls))(handler)

    vera.use(brave=serve(paged))
    vera.env["VERA_MAX_RESULTS"] = "30"
    command = (
        "search",
        "--batch",
        vera.write("in.csv", "no,query\n1,a\n"),
        "-n",
        30,
        "--output",
        "o.csv",
        "--resume",
    )
    for is_down, code, count in ((True, 1, 20), (False, 0, 30)):  # noqa: B007
        assert (vera(*command).code, len(rows(vera, "o.csv"))) == (code, count)


def test_a_misspelt_command_is_refused_first_and_a_signal_loses_no_answer(vera, serve):
    vera.use(brave=(service := serve(lambda one: (stall if one.query == "slow" else echo)(one))))
    assert vera("search", "--batch", "-", "--exec", "no-such-program", stdin="a\n").code == 1
    assert not service.requests
    with vera.start("search", "--batch", vera.write("in", "slow\na\n"), "--exec", "true") as process:
        wait_until(lambda: len(service.requests) == 2)
        process.terminate()
        assert json.loads(process.communicate()[0])["query"] == "a"


def test_on_a_signal_a_list_prints_the_pages_behind_a_slow_one(vera, site):
    site.routes["/slow"] = stall
    with vera.start(
        "fetch", f"{site.url}/slow", f"{site.url}/a", "--format", "urls", "--timeout", 30
    ) as process:
        wait_until(lambda: any((vera.home / "cache").rglob("*")), 20)
        threading.Event().wait(0.5)
        process.terminate()
        assert (process.communicate()[0], process.returncode) == (f"{site.url}/a\n".encode(), -signal.SIGTERM)


def test_extract_takes_folders(vera):
    for name in ("b.html", "a/c.html", ".hidden/d.html"):
        vera.write(f"saved/{name}", article(name))
    vera.write("saved/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(60)))
    for _ in range(2):
        run = vera("extract", "saved", "--fields", "title", "--output", "saved/all.csv", "--resume")
        assert (run.code, [row["title"] for row in rows(vera, "saved/all.csv")]) == (
            0,
            ["b.html", "a/c.html"],
        )
        assert "not documents were left out: 1" in run.err


def test_like_notices_are_told_once_with_a_count(vera, site):
    site.routes["*"] = reply("", 404)
    run = vera("fetch", *(f"{site.url}/{name}" for name in "abc"))
    first, count, _ = run.err.splitlines()
    assert first == f"vera: {site.url}/a: HTTP 404 Not Found"
    assert count == f"vera: 3 times: HTTP 404 Not Found. Also: {site.url}/b, {site.url}/c"


def test_progress_has_the_total_and_the_time_left(vera, site):
    with Terminal(vera, "vera", *TABLE, "--output", "read.csv") as terminal:
        terminal.wait_for_exit()
    assert "Pages: 3 of 4 done, 1 failed" in terminal.output and " s left" in terminal.output


def test_the_library_writes_and_resumes(vera, site):
    options = {"url": "{Website}", "fields": ["title"], "output": vera.folder / "o.md", "allow_private": True}
    with Vera(vera.home) as library:
        for saved in (0, 2):
            run = library.fetch_many(read_table(vera.folder / "sites.csv"), resume=True, **options)
            assert [(page.row["No"], page.title) for page in run][::3] == [("1", "Page a"), ("4", "Page b")]
            assert (run.summary.saved, run.summary.failed, run.summary.total) == (saved, 1, 4)
    assert "- title: Page b" in (vera.folder / "o.md").read_text()


def test_a_file_that_has_changed_is_read_again(vera):
    for title in ("First", "The second"):
        vera.write("saved/a.html", article(title))
        vera("extract", "saved", "--output", "files.csv", "--resume")
        vera("extract", "-", "--output", "piped.csv", "--resume", stdin=article(title))
        assert [row["title"] for name in ("files.csv", "piped.csv") for row in rows(vera, name)] == [
            title
        ] * 2


def test_a_broken_document_in_a_folder_is_a_failure(vera):
    vera.write("saved/report.pdf", bytes(range(60)))
    run = vera("extract", "saved", "--json")
    assert (run.code, run.json["error"]["kind"]) == (1, "unsupported_content")


def test_what_hung_is_left_for_last_under_a_time_limit(vera, site):
    site.routes["/hung"] = stall
    command = ("fetch", f"{site.url}/hung", f"{site.url}/a", "--jobs", 1, "--timeout", 60, "--max-time", 2)
    wait_until(lambda: vera(*command, "--output", "a.csv", "--resume") and len(site.requests) > 1, 60)
    assert [request.path for request in site.requests[:2]] == ["/hung", "/a"]


def test_a_copy_is_read_again_for_fields_or_options_that_it_lacks(vera, site):
    command = ("fetch", f"{site.url}/a", f"{site.url}/b", "--resume", "--fields")
    for name, last in (("a.csv", ("url,content",)), ("b.csv", ("url,title", "--text"))):
        vera(*command, "url,title", "--output", name)
        (vera.folder / f".{name}.journal").unlink()
        site.requests = []
        assert (vera(*command, "url,title", "--output", name, "--no-cache").code, site.requests) == (0, [])
        assert (vera(*command, *last, "--output", name, "--no-cache").code, len(site.requests)) == (0, 2)


def test_a_page_that_cannot_be_read_again_is_not_lost(vera, site):
    vera.use(brave=site)
    site.routes["/res/v1/web/search"] = hits(f"{site.url}/a")
    commands = {"p.jsonl": ("fetch", f"{site.url}/a"), "s.jsonl": ("search", "--batch", "-", "--read", 1)}
    for options in ((), ("--max-chars", 5000), ("--max-chars", 5000)):
        for name, command in commands.items():
            vera(*command, *options, "--output", name, "--resume", "--no-cache", stdin="harbour")
            text = (vera.folder / name).read_text()
            assert "Paragraph 3" in text and ("404" in text) == bool(options)
        site.routes["/a"] = reply("", 404)


def test_a_table_that_is_saved_to_a_folder_keeps_its_rows(vera, site):
    vera.write("sites.csv", f"No,Website\n1,{site.url}/a\n2,\n3,{site.url}/a\n4,{site.url}/b\n5,\n")
    for counts in ("2 new", "3 unchanged"):
        run = vera(*TABLE, "--output", "a.csv", "--resume", "--output-dir", "pages")
        assert [row["No"] + row["title"] for row in rows(vera, "a.csv")] == [
            "1Page a",
            "2",
            "3Page a",
            "4Page b",
            "5",
        ]
        assert counts in run.err and "edited" not in run.err


def test_an_empty_cell_that_is_filled_leaves_no_line_behind(vera, site):
    for cell in ("", f"{site.url}/a"):
        vera.write("sites.csv", f"No,Website\n1,{cell}\n")
        vera(*TABLE, "--output", "a.jsonl", "--resume")
    assert json.loads((vera.folder / "a.jsonl").read_text())["title"] == "Page a"


@pytest.mark.parametrize(
    "text",
    ['{"url": "mine", "a": 1,}', '{"url":"a","note":"mine"}\n', '{"url":"a","title":"","error":"mine"}\n'],
)
def test_json_that_only_looks_like_an_output_is_left_alone(vera, site, text):
    path = vera.write("a.jsonl", text)
    run = vera("fetch", site.url, "--fields", "url,title", "--output", path, "--resume")
    assert (run.code, path.read_text()) == (2, text)


def test_a_note_on_a_line_of_chosen_fields_is_kept_in_a_copy(vera, site):
    command, path = (*TABLE, "--output", "a.jsonl", "--resume"), vera.folder / "a.jsonl"
    vera(*command)
    path.write_text(edited := path.read_text().replace('"Page a"', '"Page a","note":"mine"'))
    assert "a.edited.jsonl" in vera(*command).err and (vera.folder / "a.edited.jsonl").read_text() == edited


def test_mappings_are_written_as_rows(vera, site):
    given, path = iter([{"No": 1, "Website": f"{site.url}/a"}]), vera.folder / "a.csv"
    with Vera(vera.home) as library:
        library.fetch_many(given, url="{Website}", fields="title", output=path, allow_private=True).finish()
    assert rows(vera, "a.csv") == [{"No": "1", "Website": f"{site.url}/a", "title": "Page a", "error": ""}]


def test_an_open_run_keeps_its_lock_and_sees_an_edit_in_place(vera, site):
    urls, path = [f"{site.url}/a", f"{site.url}/b"], vera.folder / "a.csv"
    options = {"fields": "title", "output": path, "resume": True, "allow_private": True}
    with Vera(vera.home) as library, library.fetch_many(urls, **options) as first:
        next(first)
        with pytest.raises(VeraError, match="another vera"):
            library.fetch_many(urls, **options).finish()
        assert "another vera" in vera("fetch", *urls, "--output", path, "--resume").err
        path.write_text(path.read_text().replace("Page a", "Page A"))
        first.finish()
    assert "Page A" in (vera.folder / "a.edited.csv").read_text()


def test_a_watched_table_keeps_its_rows_and_a_kill_tells_nothing_twice(vera, site):
    command = (*TABLE, "--new", "w", "--output", "news.csv", "--resume")
    vera.preload(
        "import os, vera_cli.store.seen as seen\nseen.Alert.remember = lambda *_: os.kill(os.getpid(), 9)"
    )
    assert vera(*command).code == -signal.SIGKILL
    vera.preload("")
    vera(*command)
    assert [row["No"] + row["title"] for row in rows(vera, "news.csv")] == ["1Page a", "3", "4Page b"]
