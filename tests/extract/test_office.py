"""Word, PowerPoint, Excel, OpenDocument and EPUB files say in vera what they say in their own programs."""

import shutil
import subprocess

import pytest

from tests.office_files import (
    DUBLIN_CORE,
    OOXML,
    SHEET,
    SLIDE,
    WORD,
    amended,
    box,
    docx,
    epub,
    opendocument,
    pptx,
    relations,
    run,
    shape,
    xls,
    xlsx,
    zipped,
)
from tests.servers import endless, hits, reply
from vera_cli.api import VeraError

RAISED = '<w:vertAlign w:val="superscript"/>'
EBB = docx(f"<w:p>{run('Ebb')}</w:p>")
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
FIELD = (
    '<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{}</w:ffData></w:fldChar></w:r>'
    '<w:r><w:fldChar w:fldCharType="separate"/></w:r>{}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
).format
SVG = "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
CHOICES = '<w:listEntry w:val="Small"/><w:listEntry w:val="Large"/>'
WORD_RUNS = {
    "☒ Key": FIELD('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>', "") + run(" Key"),
    "☐ Key": FIELD('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>', "") + run(" Key"),
    "Large": FIELD(f'<w:ddList><w:result w:val="1"/>{CHOICES}</w:ddList>', ""),
    "Small": FIELD(f"<w:ddList>{CHOICES}</w:ddList>", run("Small")),
    "☒": f"<w:sdt><w:sdtPr><w:checkbox><w:checked/></w:checkbox></w:sdtPr><w:sdtContent>{run('R')}"
    "</w:sdtContent></w:sdt>",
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
        ("<v>1234567.891</v>", "£#,##0.00", "£1,234,567.89"),
        ("<v>1234.5</v>", "#,##0.00 USD", "1,234.50 USD"),
        ("<v>-2</v>", "0.0 €;[Red]0.0 €", "-2.0 €"),
        ("<v>45355</v>", "yyyy年m月d日", "2024-03-04"),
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


def test_an_old_workbook_gives_its_hidden_rows_and_names_what_it_loses(library):
    hidden_row, note = (0x208, bytes(12) + b"\x20\0\0\0"), (0x1C, bytes(12))
    page = library.extract(xls("£#,##0.00;[Red]£#,##0.00", hidden_row, note))
    assert page.content == "-£1,234.50"
    assert "'Old'" in page.notices[0] and "file: comments;" in page.notices[1]


def test_what_lies_on_a_sheet(library):
    rows = (
        '<row r="3"><c r="B3"><v>1</v></c><c r="C3" s="1"><v>2</v></c></row><row r="4"><c r="B4" t="str">'
        '<f>HYPERLINK("https://b.example/","Go")</f><v>Go</v></c><c r="C4"><v>4</v></c></row>'
    )
    after = '<hyperlinks><hyperlink ref="C3:C4" r:id="r0"/></hyperlinks>'
    kinds = ("hyperlink", "https://a.example/"), ("comments", "../n.xml"), ("drawing", "../d.xml")
    parts = {
        "xl/worksheets/_rels/a.xml.rels": relations(*kinds),
        "xl/n.xml": f'<comments {SHEET}><author>Ann</author><comment ref="B3" authorId="0"><text>'
        "<t>Ann: Net</t></text></comment></comments>",
        "xl/d.xml": f"<wsDr {SLIDE}><anchor>{box('Draft &lt;b>', 0, 0)}</anchor></wsDr>",
    }
    assert library.extract(amended(xlsx(rows, "0.0", after), parts)).content == (
        "| 1 [Comment by Ann: Net] | [2.0](https://a.example/) |\n| --- | --- |\n"
        "| [Go](https://b.example/) | [4](https://a.example/) |\n\nDraft \\<b>"
    )
    computed = cell('<f>HYPERLINK("https://a.example/"&amp;B1,"Go")</f><v>Go</v>', kind="str")
    assert "URLs of links" in library.extract(computed).notices[1]


def test_word_comments_and_headers(library):
    body = (
        f'<w:p>{run("Pay ")}<w:commentRangeStart w:id="1"/>{run("500")}<w:commentRangeEnd w:id="1"/><w:r>'
        f'<w:commentReference w:id="1"/></w:r>{run(" now.")}</w:p><w:p>{run("End")}</w:p>'
        '<w:sectPr><w:headerReference w:type="default" r:id="r4"/></w:sectPr>'
    )
    parts = {
        "word/comments.xml": f'<w:comments {WORD}><w:comment w:id="1" w:author="Ann"><w:p>{run("550?")}</w:p>'
        "</w:comment></w:comments>",
        "word/header.xml": f"<w:hdr {WORD}><w:p>{run('Draft')}</w:p></w:hdr>",
    }
    assert library.extract(amended(docx(body), parts)).content == (
        "Pay 500 now.\n\n[Comment by Ann on “500”: 550?]\n\nEnd\n\n[Page header: Draft]"
    )


@pytest.mark.parametrize(
    "boxes",
    [
        [("a", 0, 0), ("bbb", 0, 60), ("c", 0, 200), ("ddd", 0, 260)],
        [("a", 0, 0), ("bbb", 0, 150), ("c", 410, 0), ("ddd", 410, 150)],  # columns
        [("a", 0, 5), ("bbb", 600, 0), ("c", 0, 65), ("ddd", 600, 60)],  # rows
        [
            ("t", 0, 0, 900),
            ("a", 0, 100),
            ("b", 0, 160),
            ("c", 500, 100),
            ("d", 500, 160),
            ("e", 420, 300, 60),
        ],
    ],
)
def test_boxes_are_read_by_their_place(library, boxes):
    slides = pptx("".join(box(*one) for one in boxes[::-1]), "", "")
    assert library.extract(slides, text=True).content.split()[2:-2] == [one[0] for one in boxes]


def test_a_slides_signs_comments_and_charts(library):
    arrows = '<a:r><a:rPr><a:sym typeface="Wingdings"/></a:rPr><a:t>\uf0e0 Sow \uf0e0 reap</a:t></a:r>'
    chart = f'xmlns="{OOXML}/drawingml/2006/chart"'
    frame = f'<graphicFrame><chart {chart} r:id="r1"/></graphicFrame>'
    parts = {
        "ppt/slides/_rels/a.xml.rels": relations(("comments", "../c.xml"), ("chart", "../charts/a.xml")),
        "ppt/c.xml": "<cmLst><cm><text>When?</text></cm></cmLst>",
        "ppt/charts/a.xml": f'<chartSpace {chart}><ser><tx><v>kg</v></tx><cat><pt idx="0"><v>May</v></pt>'
        '<pt idx="1"><v>June</v></pt></cat><val><pt idx="1"><v>7</v></pt></val></ser></chartSpace>',
    }
    content = library.extract(amended(pptx(shape("title", arrows) + frame, "", ""), parts)).content
    assert content.startswith("## → Sow → reap\n")
    assert "| May |  |\n| June | 7 |\n\n[Comment: When?]" in content


def test_a_document_of_pictures_says_so(library):
    frame = f'<drawing:frame><title xmlns="{SVG}">Scan</title></drawing:frame>'
    assert "pictures" in library.extract(opendocument("text", f"<text:p>1{frame}</text:p>")).notices[0]


def test_what_lies_on_an_opendocument_sheet(library):
    body = (
        '<table:table table:name="A"><table:shapes><drawing:rect><text:p>Draft</text:p></drawing:rect>'
        f"</table:shapes><table:table-row><table:table-cell><office:annotation {DUBLIN_CORE}><dc:creator>Ann"
        "</dc:creator><text:p>Net</text:p></office:annotation><text:p>5</text:p></table:table-cell>"
        "</table:table-row></table:table>"
    )
    assert library.extract(opendocument("spreadsheet", body)).content == "5 [Comment by Ann: Net]\n\nDraft"


def test_a_cell_in_wingdings(library):
    fonts = '<fonts><font><name val="Wingdings"/></font></fonts><cellXfs><xf/><xf fontId="0"/></cellXfs>'
    styles = {"xl/styles.xml": f"<styleSheet {SHEET}>{fonts}</styleSheet>"}
    assert library.extract(amended(cell("<v>ü</v>", kind="str"), styles)).content == "✓"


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
    assert library.extract(opendocument("text", body, styles)).content == "10^6 m\n\n[Comment: Sure?]"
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


@pytest.mark.parametrize(
    ("chapter", "fault", "kept"),
    [
        ("<html><body><p>Flood</p><p", "cut short", "\n\nFlood"),
        ("<html><body><p>Flood" + "\0" * 99 + "</body></html>", "damaged", "\n\nFlood"),
        (bytes(range(255, 0, -1)), "damaged", ""),
        (" ", "empty", ""),
        ("<html><body></body></html>", "empty", ""),
        (None, "missing", ""),
    ],
    ids=range(6),
)
def test_a_damaged_chapter_is_named(library, chapter, fault, kept):
    page = library.extract(amended(epub("Ebb"), {"book/b.xhtml": chapter}))
    assert page.content == f"Ebb{kept}" and page.is_partial and f"b.xhtml is {fault}" in page.notices[0]


@pytest.mark.parametrize(
    ("chapter", "expected"),
    [
        ("<p><b>I. Ebb</b></p><p>Out</p><p id='x'>Low</p><p>Mud", "# I. Ebb\n\nOut\n\n## Low\n\nMud"),
        (
            "<div>I</div><div>EBB</div><p>Out</p><a id='x'/><p>Low tide",
            "# I. Ebb\n\nOut\n\n## Low\n\nLow tide",
        ),
        ("<p>I went.</p><div id='x'><b>Low</b><br/>Mud</div>", "# I. Ebb\n\nI went.\n\n## Low\n\nMud"),
        ("<h1>Ebb</h1><p id='x'>1.2. Low</p>", "# Ebb\n\n## 1.2. Low"),
        ("<p>One</p><h2>Ebb</h2><p id='x'>Mud", "One\n\n## Ebb\n\n### Low\n\nMud"),
    ],
)
def test_the_table_of_contents_gives_missing_headings(library, chapter, expected):
    point = '<navPoint><navLabel><text>{}</text></navLabel><content src="a%201.xhtml{}"/>'.format
    parts = {
        "book/all.opf": '<package><manifest><item id="a" href="a%201.xhtml"/><item href="toc.ncx" '
        'media-type="application/x-dtbncx+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
        "book/toc.ncx": f"<ncx>{point('I. Ebb', '')}{point('Low', '#x')}</navPoint></navPoint></ncx>",
    }
    page = library.extract(amended(epub(chapter), parts))
    assert (page.content, page.is_partial) == (expected, False)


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
    "lost sheet": (lambda: amended(cell(""), {"xl/worksheets/a.xml": None}), "unreadable", "damaged"),
    "lost slide": (lambda: amended(pptx("", "", ""), {"ppt/slides/b.xml": None}), "unreadable", "damaged"),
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


@pytest.mark.parametrize("name", ["G/標準", "Standard"])
def test_general_has_other_names(library, name):
    assert "12.345" in library.extract(cell("<v>12.345</v>", name)).content


def test_white_and_tiny_text_is_left_out_unless_it_shows(library):
    white = '<w:color w:val="FFFFFF"/>'
    body = f"<w:p>{run('Ebb')}{run(' white', white)}{run(' tiny', '<w:sz w:val="2"/>')}</w:p>"
    body += f'<w:p><w:pPr><w:shd w:val="clear" w:fill="000080"/></w:pPr>{run("Flow", white)}</w:p>'
    assert library.extract(docx(body)).content == "Ebb\n\nFlow"


@pytest.mark.parametrize("is_field", [False, True])
def test_only_a_field_is_a_page_number(library, is_field):
    text = f'<w:fldSimple w:instr="PAGE">{run("2025")}</w:fldSimple>' if is_field else run("2025")
    file = docx(f'<w:p>{run("Ebb")}</w:p><w:sectPr><w:headerReference r:id="r4"/></w:sectPr>')
    file = amended(file, {"word/header.xml": f"<w:hdr {WORD}><w:p>{text}</w:p></w:hdr>"})
    assert ("2025" in library.extract(file).content) != is_field


@pytest.mark.parametrize(
    ("inside", "kind", "shown"),
    [
        ("<v>99</v>", "n", "~~99~~"),
        ("<is><r><t>99</t></r><r><rPr/><t> 80</t></r></is>", "inlineStr", "~~99~~ 80"),
        ("<is><r><rPr/><t>80 </t></r><r><rPr><strike/></rPr><t>99</t></r></is>", "inlineStr", "80 ~~99~~"),
    ],
)
def test_a_struck_cell_is_marked(library, inside, kind, shown):
    styles = '<fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs>'
    file = amended(cell(inside, kind=kind), {"xl/styles.xml": f"<styleSheet {SHEET}>{styles}</styleSheet>"})
    assert shown in library.extract(file).content
