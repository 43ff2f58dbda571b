"""Resuming a csv or tsv file."""

import json
import random
import signal
import time

import pytest

from tests.runner import wait_until
from tests.runs.test_tables import answer, parsed, written
from tests.servers import hits, reply, stall
from vera_cli.api import Vera, read_table

ROWS = [["No", "Company"], ["001", "a"], ["0\n2", "b"], ["0\n2", "b"], ["4", "none"], ["5", ""], ["6", "c"]]
KILL_AT_RENAME = (
    "import os\nreplace = os.replace\n"
    "os.replace = lambda a, b: os.kill(os.getpid(), 9) if str(b).endswith('csv') else replace(a, b)"
)


class Job:
    def __init__(self, vera, serve):
        self.vera, self.provider = vera, serve(answer)
        self.output, self.journal = vera.folder / "out.csv", vera.folder / ".out.csv.journal"
        vera.use(brave=self.provider)

    def command(self, rows, *options):
        table = self.vera.write("in.csv", written(rows))
        fixed = ("--format", "csv", "--output", "out.csv", "--resume", "--allow-private")
        return ("search", "--batch", table, "--query", "{Company}", *fixed, *options)

    def run(self, rows=ROWS, *options):
        """The exit code, and what was bought."""
        self.provider.requests = []
        self.last = self.vera(*self.command(rows, *options))
        return self.last.code, sorted(request.query for request in self.provider.requests)

    @property
    def rows(self):
        return parsed(self.output.read_bytes().decode("utf-8-sig"))

    @property
    def copies(self):
        return [path.read_bytes() for path in self.vera.folder.glob("*edited*")]


@pytest.fixture
def job(vera, serve):
    return Job(vera, serve)


def test_300_rows_in_give_300_rows_out_through_a_kill_and_a_resume(job):
    names = [{3: "", 5: f"none {n}", 7: "twin", 9: f"fail {n}"}.get(n % 50, f"firm {n}") for n in range(300)]
    rows = [["No", "Company", "Note"], *([f"{n:03}", name, "a\r\nb"] for n, name in enumerate(names))]
    job.provider.routes["*"] = lambda handler: (stall if handler.query == "firm 150" else answer)(handler)
    with job.vera.start(*job.command(rows, "-n", 1)) as process:
        wait_until(lambda: job.output.exists() and b"\n149," in job.output.read_bytes())
        wait_until(lambda: len(job.provider.requests) == len(set(names) - {""}))  # the others go on behind it
        time.sleep(0.5)
        process.kill()
    job.provider.routes["*"] = hits("https://a.example/")
    code, bought = job.run(rows, "-n", 1)
    failed = {name for name in names if "fail" in name}
    assert (code, bought) == (0, sorted({"firm 150"} | failed))
    assert [row[:3] for row in job.rows] == rows
    assert [bool(row[-1]) for row in job.rows[1:]] == [not name for name in names]
    finished = job.output.read_bytes()
    assert (job.run(rows, "-n", 1), job.output.read_bytes(), job.copies) == ((0, []), finished, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_is_torn_at_any_byte_is_mended_from_its_journal(job, encoding, long):
    table = read_table(
        job.vera.write("in.csv", written([["n", "query"], ['"a\n', "a"], ["é", "b"]]).encode(encoding))
    )
    job.vera.config.write_text(
        f'[providers.brave]\nbase_url = "{job.provider.url}"\nkey_command = "echo key"'
    )
    with Vera(job.vera.home) as library:
        library.search_many(table, output=job.output).finish()
        whole = job.output.read_bytes()
        for size in range(len(whole)) if long else random.Random(1).sample(range(len(whole)), 30):
            job.output.write_bytes(whole[:size])
            assert library.search_many(table, output=job.output, resume=True).finish().saved == 2
            assert job.output.read_bytes() == whole
    assert (len(job.provider.requests), job.copies) == (2, [])


def test_an_alerts_stored_hits_stay_at_the_end(job):
    job.provider.routes["*"] = lambda handler: hits(f"https://{handler.query}.example/")(handler)
    job.vera("search", "old", "--new", "n", "-n", 1, "--exec", "false")
    for rows in ([ROWS[0], ROWS[-1]], [ROWS[0], ROWS[1], ROWS[-1]]):
        job.run(rows, "--new", "n", "-n", 1)
    assert [row[1] for row in job.rows] == ["Company", "a", "c", ""]
    assert "old" in job.rows[-1][4]


def test_a_kill_before_new_columns_are_written_is_no_edit(job):
    job.run(ROWS[:3])
    job.vera.preload(KILL_AT_RENAME)
    wider = [[*row, "x"] for row in ROWS[:3]]
    assert job.run(wider)[0] == -signal.SIGKILL
    job.vera.preload("")
    assert (job.run(wider), job.copies, job.rows[1][:4]) == ((0, []), [], ["001", "a", "x", "1"])


def test_an_edited_input_buys_only_its_new_queries(job):
    assert job.run(ROWS, "-n", 1) == (0, ["a", "b", "c", "none"])
    edited = [["No", "Company"], ["6", "c"], ["5", "mended"], ["02", "b"], ["001", "a"], ["7", "a"]]
    assert job.run(edited, "-n", 1) == (0, ["mended"])
    assert [row[:2] for row in job.rows] == edited and job.last.err.count("no longer in the input") == 1
    assert (job.run(edited, "-n", 1), job.last.err) == ((0, []), "")
    assert job.run(ROWS, "-n", 1) == (0, []) and [row[:2] for row in job.rows] == ROWS


def test_an_edited_template_does_not_double_the_rows(job):
    for template, bought in (("{Company}", ["a"]), ("{Company} x", ["a x"]), ("{Company}", [])):
        assert job.run(ROWS[:2], "-n", 1, "--query", template) == (0, bought)
        assert [row[:2] for row in job.rows] == ROWS[:2]


@pytest.mark.parametrize("has_journal", [True, False])
def test_cells_that_would_be_lost_are_kept_in_a_copy(job, has_journal):
    job.run()
    finished = job.output.read_bytes()
    if not has_journal:
        job.journal.unlink()
    rows = [["Company", "Owner"], ["a", "x"]] if has_journal else ROWS[:2]
    assert (job.run(rows, "-n", 1), job.copies) == ((0, []), [finished]) and "out.edited.csv" in job.last.err
    assert {tuple(row[:2]) for row in job.rows} == set(map(tuple, rows))


def test_answers_that_were_bought_with_other_options_are_named(job):
    job.run(ROWS[:2], "-n", 1, "--site", "a.example")
    assert job.run(ROWS[:2], "-n", 2) == (0, []) and job.last.err.count("another --count, --site") == 1
    assert (job.run(ROWS[:2], "-n", 1, "--site", "a.example"), job.last.err) == ((0, []), "")


def test_without_a_journal_rank_1_begins_another_rows_answer(job):
    job.run(twins := [ROWS[0], ROWS[1], ROWS[1]], "-n", 1)
    top, _, last = job.output.read_bytes().rpartition(b"a.example")
    job.output.write_bytes(top + b"z.example" + last)  # as when the twin was bought in a later run
    job.journal.unlink()
    assert job.run(twins, "-n", 1) == (0, []) and len(job.rows) == 3


def test_a_kill_before_the_sheet_is_put_in_order_is_no_edit(job):
    job.run(ROWS[:3])
    job.vera.preload(KILL_AT_RENAME)
    assert job.run(turned := [ROWS[0], ROWS[2], ROWS[1]])[0] == -signal.SIGKILL
    job.vera.preload("")
    assert (job.run(turned), job.copies, job.rows[1][:2]) == ((0, []), [], ROWS[2])


def test_without_its_journal_a_file_is_not_bought_again_and_a_deleted_one_is(job):
    job.run()
    finished = job.output.read_bytes()
    job.journal.unlink()
    assert (job.run(), job.output.read_bytes(), job.copies) == ((0, []), finished, [])
    job.journal.unlink()
    job.output.write_bytes(finished[:-9])
    assert (job.run(), job.output.read_bytes()) == ((0, ["c"]), finished)
    job.output.unlink()
    assert (job.run(), job.output.read_bytes()) == ((0, ["a", "b", "c", "none"]), finished)


@pytest.mark.parametrize("has_journal", [True, False])
def test_a_file_that_a_spreadsheet_saved_is_kept_and_written_again(job, has_journal):
    job.run()
    finished = job.output.read_bytes()
    saved = written([[row[0].removeprefix("00"), *row[1:]] for row in job.rows], ";").encode("utf-16")
    job.output.write_bytes(saved)
    if not has_journal:
        job.journal.unlink()
    assert (job.run(), job.output.read_bytes(), job.copies) == ((0, []), finished, [saved])
    assert "out.edited.csv" in job.last.err


def test_a_file_that_is_not_veras_is_left_alone_and_the_advice_works(job):
    job.output.write_text("No,Company\n1,mine\n")
    assert (job.run(), job.output.read_text(), job.journal.exists()) == (
        (2, []),
        "No,Company\n1,mine\n",
        False,
    )
    job.output.unlink()
    job.run()
    finished = job.output.read_bytes()
    assert (job.run([["company"], ["x"]]), job.output.read_bytes()) == ((2, []), finished)
    job.output.write_text("my notes")
    assert (job.run(), job.output.read_text()) == ((2, []), "my notes") and "empty it" in job.last.err
    job.output.write_text("")
    assert (job.run(), job.output.read_bytes()) == ((0, []), finished)


def test_pages_that_failed_are_read_without_searching_again(job, serve):
    web = serve(reply("", 404))
    job.provider.routes["*"] = hits(web.url)
    assert job.run(ROWS[:2], "--read", 1) == (1, ["a"]) and "404" in job.rows[1][-1]
    web.routes["*"] = reply("<p>Back again.</p>")
    assert job.run(ROWS[:2], "--read", 1) == (0, [])
    assert [row[-2:] for row in job.rows] == [["page.content", "error"], ["Back again.", ""]]


def test_a_plain_list_resumes_as_tsv(job):
    command = ("search", "--batch", "-", "--format", "tsv", "--output", "out.tsv", "-n", 1)
    job.output, job.journal = job.vera.folder / "out.tsv", job.vera.folder / ".out.tsv.journal"
    lines = '-a\nnone\nfail\n{"id": 7, "query": "b"}\n-a\n'
    assert job.vera(*command, stdin=lines).code == 1
    job.provider.routes["*"], job.provider.requests = hits("https://a.example/"), []
    assert job.vera(*command, "--resume", stdin=lines).code == 0
    found = [row[:2] for row in parsed(job.output.read_text(), "\t")]
    assert found == [["id", "query"], ["", "'-a"], ["", "fail"], ["7", "b"], ["", "'-a"]]
    job.journal.unlink()
    assert job.vera(*command, "--resume", stdin=lines).code == 0
    assert [request.query for request in job.provider.requests] == ["fail", "none"]


def test_a_json_file_follows_an_edited_row(job):
    for rows, bought in ((ROWS[:2], ["a"]), ([ROWS[0], ["1", "a"], ["2", "a"], ["3", ""]], [])):
        assert job.run(rows, "--format", "json") == (0, bought)
    lines = [json.loads(line) for line in job.output.read_text().splitlines()]
    assert [(line["row"]["No"], len(line["results"])) for line in lines] == [
        ("1", 2),
        ("2", 2),
        ("3", 0),
    ]
