"""Word, PowerPoint, Excel, OpenDocument and EPUB files say in vera what they say in their own programs."""

import shutil
import subprocess

import pytest
from office_files import docx, epub, opendocument, pptx, run, shape, xlsx, zipped
from servers import endless, hits, reply

from vera_cli.api import Vera, VeraError
from vera_cli.extract.office.sheets import with_minus_signs

RAISED = '<w:vertAlign w:val="superscript"/>'
EBB = docx(f"<w:p>{run('Ebb')}</w:p>")
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
WORD_RUNS = {
    "10^-6 m": run("10") + run("-", RAISED) + run("6", RAISED) + run(" m"),
    "2^31": run("2") + run("31", '<w:rStyle w:val="Up"/>'),
    "3^2": run("3") + run("2", '<w:position w:val="8"/>'),
    "5-7": "<w:r><w:t>5</w:t><w:noBreakHyphen/><w:t>7</w:t></w:r>",
    "5 μg": run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"),
    "≥ 3": '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run(" 3"),
    "Pay 200": run("Pay ")
    + f"<w:del><w:r><w:delText>100</w:delText></w:r></w:del><w:ins>{run('200')}</w:ins>",
    "東京都": f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt>"
    f"<w:rubyBase>{run('東')}{run('京')}</w:rubyBase></w:ruby></w:r>" + run("都"),
    "Shown": run("Shown") + run("Hidden", "<w:vanish/>"),
    "1**2**3": run("1") + run("2", "<w:b/>") + run("3"),
    "40[1]\n\n[1] Net.": run("40") + '<w:r><w:footnoteReference w:id="7"/></w:r>',
    r"\<script> \*a\*": run("&lt;script> *a*"),
    "Run": f'<w:hyperlink r:id="r3">{run("Run")}</w:hyperlink>',
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with Vera(tmp_path_factory.mktemp("home")) as vera:
        yield vera


def cell(inside, number_format="General", kind="n", **options):
    return xlsx(f'<row r="1"><c r="A1" s="1" t="{kind}">{inside}</c></row>', number_format, **options)


@pytest.mark.parametrize("expected", WORD_RUNS)
def test_word_text(library, expected):
    assert library.extract(docx(f"<w:p>{WORD_RUNS[expected]}</w:p>")).content == expected


def test_a_deleted_row_is_gone(library):
    rows = [("", "ab"), ("<w:trPr><w:del/></w:trPr>", "cd"), ("", "ef")]
    table = "".join(
        f"<w:tr>{mark}{''.join(f'<w:tc><w:p>{run(text)}</w:p></w:tc>' for text in texts)}</w:tr>"
        for mark, texts in rows
    )
    assert library.extract(docx(f"<w:tbl>{table}</w:tbl>"), text=True).content == "a\tb\ne\tf"


def test_the_rows_of_a_repeating_section_are_read(library):
    first, second = (
        f"<w:tr>{''.join(f'<w:tc><w:p>{run(text)}</w:p></w:tc>' for text in texts)}</w:tr>"
        for texts in ("ab", "cd")
    )
    control = "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>".format
    table = f"<w:tbl>{first}{control(control(second) + control(first))}</w:tbl>"
    assert library.extract(docx(table), text=True).content == "a\tb\nc\td\na\tb"


def test_headings_deeper_than_markdowns(library):
    body = "".join(f'<w:p><w:pPr><w:outlineLvl w:val="{at}"/></w:pPr>{run("Ebb")}</w:p>' for at in (6, 7))
    assert library.extract(docx(body)).content == "###### Ebb\n\n###### Ebb"


def test_an_embedded_part_is_said_to_be_missing(library):
    (notice,) = library.extract(docx(f'<w:p>{run("Ebb")}</w:p><w:altChunk r:id="r9"/>')).notices
    assert "is left out" in notice


def test_text_and_no_links(library):
    file = docx(f'<w:p><w:hyperlink r:id="r2">{run("Ebb", "<w:b/>")}</w:hyperlink></w:p>')
    forms = [library.extract(file, **options).content for options in ({}, {"no_links": True}, {"text": True})]
    assert forms == ["[**Ebb**](https://a.example/)", "**Ebb**", "Ebb"]


@pytest.mark.parametrize(
    ("inside", "number_format", "expected"),
    [
        ("<v>501</v>", "00000", "00501"),
        ("<v>0.256</v>", "0.0%", "25.6%"),
        ("<v>123456789012345</v>", "General", "123456789012345"),
        ("<v>45355</v>", "dd/mm/yyyy", "2024-03-04"),
        ("<v>0.00105</v>", "mm:ss.00", "00:01:30.72"),
        ("<v>-5</v>", "0.00;[Red]0.00", "-5.00"),
        ("<v>45000.5</v>", "hh:mm:ss.000", "12:00:00.000"),
        ("<v>1.5</v>", "[h]:mm:ss.0", "36:00:00.0"),
        ("<v>-5</v>", "[$$-409]0.00;[Red][$$-409]0.00", "-$5.00"),
        ("<v>-5</v>", "0_-;[Blue]0_-", "-5"),
        ("<v>5</v>", "[>9]0;[Red]0", "5"),
        ("<v>-5</v>", "0;[Red](0)", "(5)"),
        ("<f>1+1</f><v>2</v>", "General", "2"),
        ("<f>1-1</f><v>0</v>", "General", "0"),
        ("<f>1+1</f><v></v>", "General", "=1+1"),
    ],
)
def test_a_cell_is_as_the_sheet_shows_it(library, inside, number_format, expected):
    page = library.extract(cell(inside, number_format), text=True)
    assert page.content.splitlines()[-1] == expected
    assert any("formulas" in notice for notice in page.notices) == expected.startswith("=")


@pytest.mark.parametrize(("colour", "sign"), [(b"[Red]", b'"-"""'), (b"[Blue]", b'\\-""""')])
def test_an_old_workbooks_sign_takes_exactly_the_place_of_its_colour(colour, sign):
    record = b"\x1e\x04\x13\0\xa4\0\x0e\0\x000.0;%b0.0\0"
    assert with_minus_signs(record % colour) == record % sign


def test_a_placeholder_is_not_a_formulas_result(library):
    file = cell("<f>1+1</f><v>0</v>", calculation='<calcPr fullCalcOnLoad="1"/>')
    assert library.extract(file).content.endswith("=1+1")


def test_a_note_mark_in_a_cell_is_no_digit(library):
    runs = '<r><t>2023</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>1</t></r>'
    assert library.extract(cell(f"<is>{runs}</is>", kind="inlineStr")).content.endswith("2023^1")


def test_merged_cells_filtered_rows_and_hidden_sheets(library):
    rows = (
        '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c></row>'
        '<row r="2"><c r="A2"><v>3</v></c><c r="B2"><v>4</v></c></row>'
        '<row r="3" hidden="1"><c r="B3"><v>5</v></c></row>'
    )
    page = library.extract(xlsx(rows, after='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'))
    assert page.content.endswith("| 1 | 2 |\n| --- | --- |\n| 3 | 4 |\n| ↑ | 5 |")
    assert page.notices == ("hidden sheets are left out: 'Old'",)


def test_slides_are_kept_apart_and_notes_are_named(library):
    def words(text, shift=0):
        return f'<a:r><a:rPr baseline="{shift}"/><a:t>{text}</a:t></a:r>'

    second = shape("subTitle", words("10") + words("6", 30000))
    page = library.extract(pptx(shape("title", words("Ebb")), second, shape("body", words("Smile."))))
    assert page.content == "## Ebb\n\n> Speaker notes: Smile.\n\n## Slide 2\n\n10^6"


def test_opendocument_text(library):
    styles = (
        '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
        '<style:style style:name="no"><style:text-properties text:display="none"/></style:style>'
    )
    body = (
        '<text:p>10<text:span text:style-name="up">6</text:span><office:annotation><text:p>Sure?</text:p>'
        '</office:annotation> m<text:span text:style-name="no">Hidden</text:span></text:p>'
    )
    assert library.extract(opendocument("text", body, styles)).content == "10^6 m"
    body = (
        '<text:section text:display="none"><text:p>Hidden</text:p></text:section>'
        '<text:p>10<text:span text:style-name="up">'
        '<text:span text:style-name="bold">6</text:span></text:span></text:p>'
    )
    assert library.extract(opendocument("text", body, styles)).content == "10^6"


def test_opendocument_text_outside_the_flow(library):
    body = (
        "<drawing:frame><drawing:text-box><text:p>Notice</text:p></drawing:text-box></drawing:frame>"
        "<text:p><text:ruby><text:ruby-base>Ebb</text:ruby-base><text:ruby-text>eb</text:ruby-text></text:ruby>"
        "<drawing:g><drawing:custom-shape><text:p>Arrow</text:p></drawing:custom-shape></drawing:g></text:p>"
        "<text:numbered-paragraph><text:p>Flood</text:p></text:numbered-paragraph>"
    )
    assert library.extract(opendocument("text", body)).content == "Notice\n\nEbb\n\nArrow\n\nFlood"


def test_opendocument_sheets(library):
    style = '<style:style style:name="no"><style:table-properties table:display="false"/></style:style>'
    row = (
        '<table:table-row><table:table-cell office:value-type="float" office:value="-5"><text:p>5</text:p>'
        "</table:table-cell></table:table-row></table:table>"
    )
    body = f'<table:table table:name="A">{row}<table:table table:name="B" table:style-name="no">{row}'
    page = library.extract(opendocument("spreadsheet", body, style))
    assert (page.content, page.notices) == ("-5", ("hidden sheets are left out: 'B'",))


def test_a_book_is_read_in_the_order_of_its_spine(library):
    book = epub('<h1>One</h1><p>2<sup>31</sup>, <a href="b.xhtml">on</a></p>', "<h1>Two</h1><script/>End")
    assert library.extract(book, url="https://a.example/b").content == "# One\n\n2^31, on\n\n# Two\n\nEnd"
    assert [one.heading for one in library.extract(book, text=True, outline=True).outline] == ["One", "Two"]


def test_a_books_style_sheet_is_obeyed(library):
    book = epub('<p><span class="was">$40</span> for 10<span class="up">6</span></p>')
    assert library.extract(book).content == "~~$40~~ for 10^6"


def test_a_books_cdata_is_text(library):
    book = epub(
        "<style>/*<![CDATA[*/ p>i {display: none} /*]]>*/</style><pre><![CDATA[a > b && <c/>]]></pre>"
    )
    assert library.extract(book, text=True).content == "a > b && <c/>"


def test_properties(library):
    for file in (EBB, cell("<v>1</v>"), opendocument("text", "<text:p>Ebb</text:p>"), epub("Ebb")):
        page = library.extract(file)
        assert (page.title, page.author, page.published) == ("Tides", "Ann", "2024-03-04")


REFUSED = {
    "cut short": (lambda: EBB[:-30], "unreadable", "damaged"),
    "bad text": (lambda: docx(f"<w:p>{run('Ebb')}</w:p><w:p>"), "unreadable", "damaged"),
    "bad sheet": (lambda: xlsx("<row><c><v>1</v></c></row><row>"), "unreadable", "damaged"),
    "password": (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "unreadable", "encrypted"),
    "locked": (lambda: opendocument("text", "", manifest="<encryption-data/>"), "unreadable", "encrypted"),
    "DRM": (lambda: epub("Ebb", encrypted="b.xhtml"), "unreadable", "DRM"),
    "bomb": (lambda: docx(" " * 60_000_000), "too_large", "50 MiB"),
    "cells": (lambda: xlsx("<row><c><v>1</v></c></row>" * 500_001), "too_large", "500,000"),
    "repeated cells": (
        lambda: opendocument(
            "spreadsheet",
            '<table:table><table:table-row table:number-rows-repeated="3000">'
            '<table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>'
            "</table:table-row></table:table>",
        ),
        "too_large",
        "500,000",
    ),
    "far corner": (
        lambda: xlsx('<row><c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c></row>'),
        "too_complex",
        "limit",
    ),
    "empty": (lambda: docx("<w:p/>"), "no_content", "no readable text"),
    "archive": (lambda: zipped({"mimetype": "a/b", "a.txt": "Ebb"}), "unsupported_content", "archive"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(library, name):
    build, kind, words = REFUSED[name]
    with pytest.raises(VeraError, match=words) as caught:
        library.extract(build())
    assert caught.value.kind == kind


def test_the_content_counts_and_not_the_type_or_name(vera, serve):
    types = ("application/octet-stream", "application/zip", "text/html", "application/pdf")
    routes = {f"/{at}.txt": reply(EBB, headers={"Content-Type": kind}) for at, kind in enumerate(types)}
    routes["/a.xls"] = reply("Ebb", headers={"Content-Type": "application/vnd.ms-excel"})
    server = serve(routes)
    fetched = vera("fetch", "--allow-private", "--json", *(server.url + path for path in routes))
    assert [page["content"] for page in fetched.lines] == ["Ebb"] * 5
    assert (
        vera("extract", "-", stdin=EBB).out
        == vera("extract", vera.write("a.html", EBB)).out
        == "# Tides\n\nEbb\n"
    )
    vera.use(brave=serve(hits(f"{server.url}/0.txt")))
    assert (
        vera("search", "ebb", "--read", "1", "--allow-private").json["results"][0]["page"]["content"] == "Ebb"
    )


def test_another_archive_is_refused_at_its_start(library, serve):
    start = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\n\r\n" + zipped({"a.jpg": "x"}) + bytes(2000)
    with pytest.raises(VeraError) as caught:
        library.fetch(serve(endless(start, bytes(65_536))).url, allow_private=True)
    assert caught.value.kind == "unsupported_content"


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_what_libreoffice_writes(library, tmp_path):
    source = tmp_path / "a.html"
    source.write_text("<h1>Tides</h1><p>10<sup>6</sup> m<table><tr><td>007<td>b<tr><td>c<td>d</table>")
    for kind in ("odt:writer8", "docx:MS Word 2007 XML", "doc:MS Word 97"):
        command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--convert-to", kind]
        subprocess.run([*command, source], cwd=tmp_path, capture_output=True, check=True)
    if not (tmp_path / "a.odt").exists():
        pytest.skip("needs LibreOffice Writer")
    for name in ("a.odt", "a.docx"):
        assert library.extract(tmp_path / name, text=True).content == "Tides\n\n10^6 m\n\n007\tb\nc\td"
    with pytest.raises(VeraError, match=r"old \.doc"):
        library.extract(tmp_path / "a.doc")
