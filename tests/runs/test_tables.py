"""Tables in, tables out: what a batch reads, and the rows that it gives."""

import csv
import io
import json
import os
import zipfile

import pytest

from tests.runner import wait_until
from tests.servers import echo, hits, reply
from vera_cli.api import SearchResult, Vera, VeraError
from vera_cli.formats import Layout
from vera_cli.formats.sheet import Sheet
from vera_cli.runs.inputs.items import BatchFile, ItemMaker
from vera_cli.runs.inputs.source import open_batch, read_table

TEMPLATE = ("--query", "{ company } site")
ROWS = [
    ["No", "Company", "Country", "Note"],
    ["001", "Müller, Söhne & Töchter", "Germany", "+49 30 123"],
    ["002", 'Café "Zürich"; AG', "Switzerland", "two\nlines"],
    ["003", "Acme", "", "-5"],
]


def written(rows, delimiter=",", end="\r\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue()


def parsed(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def answer(handler):
    if "none" in handler.query:
        hits()(handler)
    elif "fail" in handler.query:
        reply("", 400)(handler)
    else:
        hits({"url": "https://a.example/", "title": f"=東 {handler.query}"}, "https://b.example/")(handler)


@pytest.fixture
def provider(vera, serve):
    vera.use(brave=(server := serve(answer)))
    return server


@pytest.fixture
def library(vera, provider, monkeypatch):
    for name, value in vera.env.items():
        monkeypatch.setenv(name, value)
    with Vera() as opened:
        yield opened


def queries(vera, name, content, template=None, **options):
    source = open_batch(
        BatchFile(str(vera.write(name, content)), **options), ItemMaker("query", template), print
    )
    return [item.error.kind if item.error else item.text for item in source.items]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "above", [[], [["Suppliers, 2024"]], [["Company", "", "", ""], [""] * 4], [["Saved", "today"], []]]
)
def test_a_table_is_the_same_however_it_was_saved(vera, delimiter, encoding, above):
    text = written([*above, *ROWS[:2], [], [""] * 4, *ROWS[2:], []], delimiter)
    table = read_table(vera.write("in.csv", text.encode(encoding)))
    assert list(table) == list(table) == [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    assert len(table.notices) == bool(above) + (encoding == "cp1252")


@pytest.mark.parametrize(
    ("name", "content", "template", "expected"),
    [
        ("a.txt", "Paris, France\nRome,Italy\n#metoo", None, ["Paris, France", "Rome,Italy", "#metoo"]),
        ("a.txt", "query\nsql, query, plan", None, ["query", "sql, query, plan"]),
        ("a.txt", "# one\n// two\nthree", None, ["# one", "// two", "three"]),
        ("a.txt", "id\tQuery\n1\ta, b", None, ["a, b"]),
        ("a.txt", "x\tquery\r\n1\té\r\n".encode("utf-16"), None, ["é"]),
        ("a.csv", 'Company\n"A, B"\nC', None, ["Company", "A, B", "C"]),
        ("a.csv", "Query\nA, B\nC", None, ["A, B", "C"]),
        ("a.CSV", "Company\nA, B\nC, D", "{company}", ["A, B", "C, D"]),
        ("a.csv", "Report, 2024\nName;City\nA, B;C, D\nE, F;G, H", "{name}", ["A, B", "E, F"]),
        ("a.csv", "Table 1\nName\nA", "{name}", ["A"]),
        ("a.csv", "sep=|\nn|query\n1|a,b;c", None, ["a,b;c"]),
        ("a.csv", 'n, query\n1, "a, b"', None, ["a, b"]),
        ("a.csv", "a,b\n1\n2,3,4", "{{{A}}} {b}", ["empty", "{2} 3"]),
        ("a.csv", "a.b,0,a,A\n{a},y,z,Z", "{a.b} {0} {A}", ["{a} y Z"]),
        ("a.csv", "query,x\né,<meta charset=koi8-r>", None, ["é"]),
        ("a.csv", '{"query": "a"}', None, ["a"]),
        ("a", '#note\n// note\n{"query": "a"}\n# note\nb', None, ["a", "b"]),
        ("a", 'Here you are:\n```json\n{"query": "a"}\n```\nEnjoy!', None, ["a"]),
        ("a", '```\n{"N": 1}\n{"n": 0}\n{"m": 2}\n{"n', "q {n}", ["q 1", "q 0", "empty", "query"]),
        ("a", '{"country": "Peru"}\n{"country": "Peru", "safe": 3}', "{country}", ["Peru", "Peru"]),
        ("a", '{"n": "a", "country": "Germany"}', "{n}", ["a"]),
        ("a.csv", "List,,\nSorted by,Company,\n,,\nCompany,City,Land\nAcme,Berlin,DE", "{Company}", ["Acme"]),
        ("a.csv", "Company,,\nAcme,Berlin,x\nGlobex,Paris,y", "{Company}", ["Acme", "Globex"]),
        ("a.csv", "Acme\nquery\nBar", None, ["Acme", "query", "Bar"]),
        ("a.csv", "Company, Q3 list;;\n;;\nCompany;City;Rev\nAcme;Berlin;1,5", "{Company}", ["Acme"]),
        ("a.csv", "Name, full;Name;Rev\nDoe, J;Doe;1", "{Name}", ["Doe"]),
        ("a.csv", "Name; all\nName,City\nA; B,C\nD,E", "{Name}", ["A; B", "D"]),
        ("a.csv", "Firms, Europe, Q3, 2024\nCompany,City\nAcme,Berlin", "{Company}", ["Acme"]),
        ("a.csv", "Firms,Europe,Q3\nSaved,today,by,Ann\nn,query\n1,Acme", None, ["Acme"]),
        ("a.csv", "Firms, 2024\nCompany,City\nAcme,Berlin", "{Company}", ["Acme"]),
        ("a.csv", "Company, City, Q3\nCompany,City\nAcme,Berlin", "{Company}", ["Acme"]),
        ("a.csv", "Firms, Europe, Q3\nCompany\nAcme\nA, B", "{Company}", ["Acme", "A, B"]),
        ("a.txt", "My export\nid,query\n1,foo", None, ["foo"]),
        ("a.txt", "id, query\n1, foo", None, ["foo"]),
        ("a.txt", "#,query\n1,Acme", None, ["Acme"]),
    ],
)
def test_what_is_searched(vera, name, content, template, expected):
    assert queries(vera, name, content, template) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Paris, France", "Rome, Italy"],
        ["Company,City"],
        ["sql, query, plan"],
        ["graphql,query,mutation", "foo", "bar"],
        ["1,000 ways", "20,000 leagues"],
        ["max(a,b) in c", "zip(x,y) in python"],
        ["one", "two", "three", "a,b", "c,d"],
    ],
)
def test_a_list_with_commas_is_still_a_list(vera, lines):
    assert queries(vera, "a.txt", "\n".join(lines)) == lines


def test_a_piped_table_is_refused_unless_it_is_called_a_list(vera, provider):
    run = vera("search", "--batch", "-", stdin=(text := "Company,City\nAcme,Berlin\n"))
    assert (run.code, provider.requests) == (2, []) and "'Company', 'City'" in run.err and "--list" in run.err
    assert [
        line["query"] for line in vera("search", "--batch", "-", "--list", stdin=text).lines
    ] == text.split()


def test_a_stream_is_not_held_up_by_a_comma(vera, provider):
    with vera.start("search", "--batch", "-") as process:
        os.write(process.stdin.fileno(), b"a,b\n")
        wait_until(lambda: provider.requests)
        process.kill()
    assert provider.requests[0].query == "a,b"


def test_lines_that_are_left_out_are_named(vera, provider):
    text = 'plain one\n# note\n#metoo\n```\n{"query":"a"}\n```\nplain three\n'
    run = vera("search", "--batch", "-", stdin=text)
    assert [run.err.count(words) for words in ("plain one", "#metoo", "plain three", "note", "`")] == [
        1,
        1,
        1,
        0,
        0,
    ]
    assert len(run.lines) == 1 and len(queries(vera, "a", text, as_list=True)) == 5


def test_a_row_that_may_be_data_is_not_taken_for_the_header(vera):
    path = vera.write("in.csv", "Company,,\nAcme,Berlin,x\nGlobex,Paris,y")
    with pytest.raises(VeraError, match="title or the header"):
        list(read_table(path))
    assert [row["Company"] for row in read_table(path, "company")] == ["Acme", "Globex"]
    assert list(read_table(vera.write("in.csv", "Title,\nNo,Name\n1,A"))) == [{"No": "1", "Name": "A"}]


@pytest.mark.parametrize(
    ("cells", "encoding"),
    [
        (["Acme Ltd", "£100"], "cp1252"),
        (["Nestlé", "£100"], "cp1252"),
        (["Acme Ltd", "£100"], "utf-8"),
        (["Łódź", "Spółka Żywiec"], "cp1250"),
        (["Łódź", "SPÓŁKA"], "cp1250"),
        (["Газпром", "Москва"], "cp1251"),
    ],
)
def test_a_code_page_is_guessed(vera, cells, encoding):
    table = read_table(vera.write("in.csv", written([["a", "b"], *[cells] * 240]).encode(encoding)))
    assert {tuple(row.values()) for row in table} == {tuple(cells)}


def test_the_encoding_can_be_named(vera, provider):
    path = vera.write("in.csv", "query,n\nMüller,1\n".encode("mac-roman"))
    assert "--encoding" in vera("search", "--batch", path).err
    run = vera("search", "--batch", path, "--encoding", "Mac-Roman")
    assert (run.lines[0]["query"], run.err) == ("Müller", "")
    assert list(read_table(path, encoding="mac-roman")) == [{"query": "Müller", "n": "1"}]
    for name, saved_as in (("a.txt", "cp1254"), ("a.txt", "utf-8-sig"), ("a.csv", "utf-16")):
        assert queries(vera, name, "Işık".encode(saved_as), encoding="cp1254") == ["Işık"]
    for encoding, words in (("ascii", "line 2"), ("klingon", "no 'klingon'"), ("hex", "no 'hex'")):
        with pytest.raises(VeraError, match=words):
            read_table(path, encoding=encoding)


def test_the_name_of_a_column_settles_where_the_header_is(vera):
    path = vera.write("in.csv", "Report, 2024\nName;City\nA, B;C, D\n")
    assert list(read_table(path, "name")) == [{"Name": "A, B", "City": "C, D"}]


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "template", "words"),
    [
        ("a.csv", "Name,City\nA,B", None, "'Name', 'City'"),
        ("a.csv", "Name,Kind\nA,query\nB,C", None, "'Name', 'Kind'"),
        ("a.csv", "Name,City\nA,B", "{Firm}", "'Name', 'City'"),
        ("a.csv", "Name\nA", "{Name.__class__}", "no column"),
        ("a.csv", "Name,Name\nA,B", "{name}", "2 columns"),
        ("a.csv", "Name\nA", "{Name", "brace"),
        ("a.csv", "Name\nA", "Name", "names no column"),
        ("a.csv", 'Name\n"A\nB', "{Name}", "line 2"),
        ("a.csv", "Name" + ",x" * 1000, "{Name}", "1,000 columns"),
        ("a.csv", "", "{Name}", "empty"),
        ("a.csv", "Sorted by,Name\n,\nName,City\nA,B", "{Name}", "line 1 and line 3"),
        ("a.csv", b"\xef\xbb\xbfName\nA\n\xe9\n", "{Name}", "line 3"),
        ("a.csv", "Name\nMüller\n".encode() + b"Caf\xe9\nS\xf6hne", "{Name}", "line 3"),
        ("a.csv", "Name\n東京\n".encode() + b"Caf\xe9", "{Name}", "line 3"),
        ("a.csv", "Firm,Kind\nAcme,Company\nAnn,Person", "{Company}", "'Firm', 'Kind'"),
        ("a.csv", "Name\nA".encode("utf-16")[:-1], "{Name}", "line 2"),
        ("a.txt", "Name\tCity\nA\tB, C", None, "'Name', 'City'"),
        ("a.txt", "My export\n\nName;City\nA;1,5", None, "'Name', 'City'"),
        ("a.csv", "Nr,Code,Firm\n1,AB-1,Acme", None, "{Firm} official"),
        ("a.jsonl", '{"Name": 1}\n{"City": 2}', "{Firm}", "'Name', 'City'"),
        ("a.txt", '```json\n[\n{"query": "a"}\n]\n```', None, "JSON document"),
        ("a.txt", workbook(), None, "workbook"),
        ("a.xls", "<html><table>", "{Name}", "workbook"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_refused(vera, name, content, template, words):
    with pytest.raises(VeraError, match=words) as raised:
        queries(vera, name, content, template)
    assert raised.value.exit_code == 2


def test_a_refusal_comes_before_any_request_or_file(vera, provider):
    run = vera("search", "--batch", vera.write("in.csv", written(ROWS)), "--format", "csv", "--output", "out")
    assert (run.code, provider.requests, list(vera.folder.glob("*out*"))) == (2, [], [])
    assert "--query '{Company} official site'" in run.err


@pytest.mark.parametrize(
    ("delimiter", "end", "encoding", "top", "answer_encoding"),
    [
        (",", "\n", "utf-8", "", "utf-8"),
        (";", "\r\n", "cp1252", "", "utf-8-sig"),
        ("\t", "\r\n", "utf-16", "", "utf-16"),
        (";", "\r\n", "utf-8", "sep=;\r\n", "utf-16"),
    ],
)
def test_every_row_comes_back_as_the_input_was_written(
    vera, provider, delimiter, end, encoding, top, answer_encoding
):
    rows = [*ROWS, ["4", "none", "", ""], ["5", " ", "", "x"], ["6", "fail", "", ""], ["7", "Acme", "", ""]]
    options = ("--format", "csv", "--fields", "title", "-n", 1, "--output", "out.csv")
    table = (top + written(rows, delimiter, end)).encode(encoding)
    run = vera("search", "--batch", "-", *TEMPLATE, *options, stdin=table)
    data = (vera.folder / "out.csv").read_bytes()
    assert data.startswith((top + delimiter.join([*ROWS[0], "title", "error"]) + end).encode(answer_encoding))
    found = parsed(data.decode(answer_encoding).removeprefix(top), delimiter)
    assert [row[:4] for row in found] == rows
    assert [(row[4], row[5][:12]) for row in found[1:]] == [
        *((f"'=東 {row[1]} site", "") for row in ROWS[1:]),
        ("", ""),
        ("", "not searched"),
        ("", "no provider "),
        ("'=東 Acme site", ""),
    ]
    assert (run.code, len(provider.requests)) == (1, 5) and "1 of 6" in run.err
    assert not any("country" in request.params for request in provider.requests)


def test_csv_is_never_parted_by_tabs_in_utf_8(vera, provider):
    provider.routes["*"] = hits({"url": "https://a.example/", "title": "Acme,=6*7,Inc"})
    command = ("search", "--batch", vera.write("in.txt", "n\tquery\n1\ta\n"), "--fields", "title")
    assert vera(*command, "--format", "csv").out == 'n,query,title,error\n1,a,"Acme,=6*7,Inc",\n'
    assert vera(*command, "--format", "tsv", "--output", "out.CSV").code == 2


def test_the_name_of_a_tables_output_gives_its_format(vera, provider):
    def begins(text, name, *options):
        vera("search", "--batch", "-", "--output", name, *options, stdin=text)
        return (vera.folder / name).read_text()[:8]

    table = "n,query\n1,a\n"
    run = vera("search", "--batch", "-", "--output", "a.xlsx", stdin=table)
    assert (run.code, provider.requests, list(vera.folder.glob("*xlsx*"))) == (2, [], [])
    assert (begins(table, "a.csv"), begins(table, "a.TSV")) == ("n,query,", "n\tquery\t")
    assert (begins("a", "c.csv"), begins("a", "c.jsonl")) == ("id,query", '{"query"')
    assert begins(table, "b.csv", "--json") == begins(table + "2,b\n", "b.csv", "--resume") == '{"query"'
    assert (vera.folder / "b.csv").read_text().count("\n") == 2


def test_a_search_that_was_cut_short_says_so_in_its_rows(vera, provider):
    urls = [f"https://h{number}.example/" for number in range(20)]
    provider.routes["*"] = lambda handler: (reply("", 500) if provider.requests[1:] else hits(*urls))(handler)
    vera.env["VERA_MAX_RESULTS"] = "30"
    rows = parsed(vera("search", "--batch", "-", "-n", 30, "--format", "csv", stdin="n,query\n1,a\n").out)
    assert len(rows) == 21 and all("20 of 30" in row[-1] and "HTTP 500" in row[-1] for row in rows[1:])


@pytest.mark.parametrize(
    ("trouble", "cell"),
    [
        ({"error": VeraError("query", "=1+1")}, "'=1+1"),
        ({"warnings": ["x stopped at 8 of 9 results, after page 2: it has no further pages"]}, ""),
    ],
)
def test_the_error_cell_is_no_formula_and_no_false_alarm(trouble, cell):
    sheet = Sheet(Layout("csv", fields=["url"], names=["n"], keys=["n"]))
    assert sheet.search_rows(SearchResult("q", row={"n": "1"}, **trouble)) == f"1,,{cell}\n"


@pytest.mark.parametrize(
    ("slip", "meant"), [("--news", "news"), ("--image", "images"), ("--images", "images")]
)
def test_a_type_given_as_a_flag_gets_a_suggestion(vera, slip, meant):
    run = vera("search", "cats", slip)
    assert run.code == 2 and f"Did you mean '--type {meant}'?" in run.err and "'--new'" not in run.err


def test_columns_that_collide_or_have_no_name_keep_their_cells(vera, provider):
    table = vera.write("in.tsv", 'query\tURL\terror\t\tx\tx\nq\tu\te\tn\t"a\tb"\t2\textra\n\tu\n')
    run = vera("search", "--batch", table, "--format", "tsv", "--fields", "rank,url")
    assert run.code == 0 and parsed(run.out, "\t") == [
        ["query", "URL", "error", "", "x", "x", "", "rank", "result_url", "result_error"],
        ["q", "u", "e", "n", "a\tb", "2", "extra", "1", "https://a.example/", ""],
        ["q", "u", "e", "n", "a\tb", "2", "extra", "2", "https://b.example/", ""],
        ["", "u", *[""] * 7, "not searched, since query is empty"],
    ]
    assert read_table(table).columns == ["query", "URL", "error", "column_4", "x", "x_2", "column_7"]
    bare = vera("search", "--batch", table, "--format", "csv", "--fields", "rank", "--no-header")
    assert bare.out.startswith("q,u,e,n,")


def test_json_carries_the_row(vera, provider):
    rows = [{"id": 1, "Company": "A", "country": "DE"}, {"Company": "none", "n": [1]}, {"Company": None}]
    command = ("search", "--batch", vera.write("in", "\n".join(map(json.dumps, rows))), *TEMPLATE, "-n", 1)
    for form in ("json", "jsonl"):
        lines = vera(*command, "--format", form).lines
        assert [line["row"] for line in lines] == rows and lines[0]["id"] == 1
        assert [line["error"] and line["error"]["kind"] for line in lines] == [None, None, "empty"]
    assert {request.params.get("country") for request in provider.requests} == {None}
    assert parsed(vera(*command, "--format", "csv", "--fields", "rank").out)[:3] == [
        ["id", "Company", "country", "n", "rank", "error"],
        ["1", "A", "DE", "", "1", ""],
        ["", "none", "", "[1]", "", ""],
    ]


def test_an_alert_leaves_out_rows_with_nothing_new(vera, provider):
    table = vera.write("in.csv", "n,query\n1,a\n2,a\n3,\n4,none\n")
    command = ("search", "--batch", table, "--new", "x", "--format", "csv", "--fields", "rank")
    assert vera(*command).out == "n,query,rank,error\n1,a,1,\n1,a,2,\n"
    again = vera(*command)
    assert (again.code, again.out, again.err) == (0, "", "")


def test_identical_queries_are_bought_once_even_at_the_same_time(library, provider):
    provider.routes["*"] = hits("https://a.example/", delay=0.2)
    asked = ["a", " a ", {"query": "a", "country": "DE"}, "b"] * 30
    found = list(library.search_many(asked))
    assert len(provider.requests) == 3 and all(one.results for one in found)
    found[0].settle([])
    assert found[1].results and found[0].attempts is not found[1].attempts


def test_a_failure_is_not_remembered(library, provider):
    provider.routes["*"] = lambda handler: (echo if provider.requests[1:] else reply("", 400))(handler)
    assert [bool(found.error) for found in library.search_many(["a"] * 3, jobs=1)] == [True, False, False]


def test_the_library_takes_tables_and_mappings(vera, library, provider):
    table = read_table(vera.write("in.csv", written(ROWS)))
    for rows in (table, list(table), csv.DictReader(io.StringIO(written(ROWS)))):
        found = list(library.search_many(rows, query="{company} site"))
        assert [(one.query, one.row, one.error) for one in found] == [
            (f"{row['Company']} site", row, None) for row in table
        ]
    provider.requests.clear()
    for rows, query in ((table, None), (table, "{firm}"), (list(table), "{firm}"), (iter(table), "{firm}")):
        with pytest.raises(VeraError, match="'No', 'Company'"):
            list(library.search_many(rows, query=query))
    assert not provider.requests
