"""Reading PDFs."""

import random
import re
import textwrap
import zlib

import pypdfium2
import pytest

from tests.pdfs import FIRST_EXTRA, PICTURE, draw_pdf, make_pdf, put
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.extract.pdf import pages as page_reading
from vera_cli.extract.pdf.reader import read_pdf

GAUGE = (
    "The harbour trust has measured the water at the old mill sluice every hour since the gauge was "
    "repaired, and the record now covers six full winters without a gap."
)
WEED = (
    "Most of the trouble comes from weed, which wraps itself around the float in late summer and holds it "
    "a few centimetres below the true level until someone clears it."
)
TIDES = [["Station", "Season", "Highest"], ["Mill sluice", "Winter", "4.85"], ["Outer bar", "", "4.20"]]
TIDES_TABLE = (
    "| Station | Season | Highest |\n| --- | --- | --- |\n"
    "| Mill sluice | Winter | 4.85 |\n| Outer bar |  | 4.20 |"
)


@pytest.fixture
def read(vera):
    def run(data, *flags):
        return vera("extract", vera.write("paper.pdf", data), "--json", *flags).json

    return run


def content(*pages, **parts):
    return read_pdf(draw_pdf(*pages, **parts)).content


def prose(y, text=GAUGE, x=60, width=90, **how):
    return put(x, y, textwrap.fill(text, width), **how)


def grid(rows, top=700, step=18):
    cells = ((60 + 150 * x, top - step * y, text) for y, row in enumerate(rows) for x, text in enumerate(row))
    return "".join(put(*cell) for cell in cells if cell[2])


def rules(*heights):
    return "".join(f"55 {y} m 500 {y} l S " for y in heights)


def test_text_and_information(read):
    pages = ["First line\nSecond café", "", "Last page"]
    page = read(
        make_pdf(pages, "潮汐\n\x07tables", Author="Ada Quay", CreationDate="D:20240503101500+02'00'")
    )
    assert page["content"] == "First line\nSecond café\n\nLast page"
    assert (page["title"], page["author"], page["published"]) == ("潮汐 tables", "Ada Quay", "2024-05-03")


def test_words_broken_at_the_end_of_a_line_are_mended(read):
    page = read(make_pdf(["The har-\nbour is Anglo-\nSaxon and well-\nknown, as well-known as any."]))
    assert page["content"] == "The harbour is Anglo-Saxon and well-known, as well-known as any."


def test_metadata_only_needs_no_text():
    assert read_pdf(make_pdf([""], "Scan"), metadata_only=True) == Article(title="Scan")


def test_scan(read):
    error = read(make_pdf(["", ""]))["error"]
    assert error["kind"] == "no_content"
    assert "OCR" in error["message"]


def test_damaged(read):
    error = read(b"%PDF-1.4\n" + bytes(range(256)))["error"]
    assert error["kind"] == "unreadable"
    assert "damaged" in error["message"]


def test_one_damaged_page_costs_only_itself(read):
    data = make_pdf(["Lost", "Kept"]).replace(b"/Kids [%d 0 R" % FIRST_EXTRA, b"/Kids [00 0 R")
    assert (read(data)["content"], read(data)["notices"]) == ("Kept", ["PDF page 1: damaged, and left out"])


def test_encrypted(read):
    key = "ab" * 32
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >> /ID [<00> <00>] /Root"
    error = read(make_pdf(["Secret"]).replace(b"/Root", lock.encode()))["error"]
    assert error["kind"] == "unreadable"
    assert "encrypted" in error["message"]


def test_paragraphs_are_told_apart_by_space_or_by_indent():
    assert content(prose(700) + prose(660, WEED)) == f"{GAUGE}\n\n{WEED}"
    first, rest = textwrap.fill(WEED, 90).split("\n")
    assert content(prose(700) + put(75, 672.5, first) + put(60, 658.75, rest)) == f"{GAUGE}\n\n{WEED}"


def test_the_short_lines_of_a_letter_stay_apart():
    address = "Ada Quay\n12 Mill Lane\nPorthaven"
    assert (
        content(put(60, 760, address) + prose(690) + put(60, 640, "Yours,"))
        == f"{address}\n\n{GAUGE}\n\nYours,"
    )


@pytest.mark.parametrize("stored", ["in order", "back to front", "row by row"])
def test_columns(stored):
    sides = [
        [put(x, 700 - 14 * at, line) for at, line in enumerate(textwrap.wrap(text, 44))]
        for x, text in ((60, GAUGE), (320, WEED))
    ]
    orders = {"in order": sides, "back to front": sides[::-1], "row by row": zip(*sides, strict=True)}
    assert content("".join(map("".join, orders[stored]))) == f"{GAUGE}\n\n{WEED}"


def test_a_paragraph_is_whole_across_a_footnote_a_page_and_a_figure():
    start, end = textwrap.wrap(WEED, 90)
    first = prose(200) + put(60, 160, start) + put(60, 100, "A footnote.", size=8)
    second = put(60, 700, "Figure 1. The float.") + put(60, 660, end)
    assert content(first, second) == f"{GAUGE}\n\n{WEED}\n\nA footnote.\n\nFigure 1. The float."


def test_running_headers_and_page_numbers_go():
    pages = [
        put(60, 805, "Annual Report", size=8) + prose(600, f"{n}: {GAUGE}") + put(290, 30, str(n))
        for n in range(7, 12)
    ]
    assert content(*pages) == "\n\n".join(f"{n}: {GAUGE}" for n in range(7, 12))


def test_numbered_things_that_keep_step_with_the_pages_stay():
    text = content(*(put(60, 800, f"Question {n}") + prose(700, f"{GAUGE} " * n) for n in range(1, 7)))
    assert text.count("Question") == 6


def test_a_short_documents_letterhead_is_kept_once():
    head = put(60, 805, "Quay Chandlers", size=9)
    assert content(head + prose(700), head + prose(700, WEED)) == f"Quay Chandlers\n\n{GAUGE}\n\n{WEED}"


def test_content_that_recurs_at_the_edge_of_pages_stays():
    invoices = [
        put(60, 800, f"Invoice {1040 + n}") + prose(700) + put(60, 50, f"Total {n * 7}") for n in range(6)
    ]
    assert all(
        f"Invoice {1040 + n}" in content(*invoices) and f"Total {n * 7}" in content(*invoices)
        for n in range(6)
    )
    slides = [put(60, 790, "Results", size=28) + prose(600, f"{n}: {GAUGE}") for n in range(6)]
    assert content(*slides).count("# Results") == 6
    sheets = [
        grid([TIDES[0], *([f"Buoy {n}{m}", "May", f"{n * m}"] for m in "123")], 800, 22) for n in range(1, 7)
    ]
    assert content(*sheets).startswith("| Station | Season | Highest |\n| --- | --- | --- |\n| Buoy 11 |")
    assert content(*sheets).count("Station") == 1 and content(*sheets).count("Buoy") == 18


def full_page(number):
    return "".join(
        prose(700 - 50 * at, f"{'abcdefg'[number]}{at} {GAUGE} {'hijklmn'[number]}") for at in range(9)
    )


@pytest.mark.parametrize(
    ("y", "label", "values"),
    [
        (800, "Patient:", ["Ann", "Ann", "Bob", "Bob", "Cy", "Di", "Di"]),
        (60, "Balance due", ["10.00", "0.00", "0.00", "35.50", "0.00", "0.00"]),
    ],
)
def test_a_field_in_the_margin_whose_value_changes_stays(y, label, values):
    text = content(*(put(60, y, f"{label} {value}") + full_page(n) for n, value in enumerate(values)))
    assert re.findall(rf"{label} (\S+)", text) == values


def test_a_field_that_never_changes_or_counts_the_pages_goes():
    pages = (put(60, 800, "Status: draft") + full_page(n) + put(60, 40, f"Page: {n + 1}") for n in range(6))
    assert ":" not in content(*pages)


def test_letters_that_differ_by_a_number_keep_their_text():
    letters = (
        put(60, 780, "Dear member,") + prose(740, f"{n} {GAUGE}") + put(60, 80, "Pay.") for n in range(5)
    )
    text = content(*letters)
    assert f"0 {GAUGE}" in text and all(f"{n} The harbour" in text for n in range(5))


def test_a_cross_at_the_foot_of_a_form_is_no_page_number():
    assert content(*map(full_page, range(4)), full_page(4) + put(60, 100, "X")).endswith("X")


def test_years_beside_prose_are_no_line_numbers():
    lines = textwrap.wrap(" ".join([GAUGE, WEED] * 2), 46)
    page = "".join(
        put(30, 700 - 14 * at, str(2001 + at)) + put(80, 700 - 14 * at, s) for at, s in enumerate(lines)
    )
    assert re.findall(r"\d+", content(page)) == [str(2001 + at) for at in range(len(lines))]


def test_line_numbers_go():
    text = " ".join([GAUGE, WEED] * 2)
    lines = textwrap.wrap(text, 46)
    page = "".join(
        put(30, 700 - 14 * at, str(at + 10), size=7) + put(60, 700 - 14 * at, line)
        for at, line in enumerate(lines)
    )
    assert content(page).split() == text.split()


HEADED = (
    put(60, 780, "Tides", "B", 20)
    + put(60, 740, "1 Method", "B", 14)
    + prose(715)
    + put(60, 665, "The float", "I")
    + prose(648, WEED)
)


def test_headings_have_levels():
    article = read_pdf(draw_pdf(HEADED))
    assert article.content == f"# Tides\n\n## 1 Method\n\n{GAUGE}\n\n### The float\n\n{WEED}"
    assert article.headings is None


def test_plain_text_has_its_headings_beside_it(read):
    data = draw_pdf(HEADED + grid(TIDES, 580) + put(60, 480, "2 * 3"))
    article = read_pdf(data, as_text=True)
    assert read(data, "--text")["content"] == article.content
    assert article.content.endswith("Mill sluice\tWinter\t4.85\nOuter bar\t\t4.20\n\n2 * 3")
    assert [(article.content[at:].split("\n")[0], level, words) for at, level, words in article.headings] == [
        ("Tides", 1, "Tides"),
        ("1 Method", 2, "1 Method"),
        ("The float", 3, "The float"),
    ]


def test_bookmarks_name_headings_that_look_like_text():
    marks = [
        "<< /First 11 0 R >>",
        "<< /Title (Report) /First 12 0 R /Next 11 0 R >>",  # its own successor
        "<< /Title (The gauge) /Dest [13 0 R /Fit] >>",
    ]
    page = put(60, 714, "The gauge") + prose(700)
    assert content(page, catalog="/Outlines 10 0 R", objects=marks) == f"## The gauge\n\n{GAUGE}"


def test_tags_name_headings_that_look_like_text():
    tree = [
        "<< /Type /StructTreeRoot /K [11 0 R] /ParentTree << /Nums [0 [11 0 R]] >> >>",
        "<< /Type /StructElem /S /H3 /P 10 0 R /Pg 12 0 R /K 0 >>",
    ]
    page = f"/H3 << /MCID 0 >> BDC {put(60, 714, 'The gauge')} EMC {prose(700)}"
    catalog = "/StructTreeRoot 10 0 R /MarkInfo << /Marked true >>"
    assert (
        content(page, page="/StructParents 0", catalog=catalog, objects=tree) == f"### The gauge\n\n{GAUGE}"
    )


def test_lists():
    page = (
        put(60, 700, "• Ropes")
        + put(80, 686, "1. Long\n2. Short")
        + "60 659 4 4 re f "
        + put(72, 658, "Buoys")
    )
    assert content(page) == "- Ropes\n  1. Long\n  2. Short\n- Buoys"


def test_ticks_and_empty_boxes_stay():
    assert content(put(60, 700, "✓ Insured\n□ Moored", "U")) == "- ✓ Insured\n- □ Moored"


def test_code_keeps_its_indents_and_is_not_escaped():
    code = put(60, 650, "if *tide:", "M") + put(86.4, 636, "say('```')", "M")
    assert content(prose(700) + code) == f"{GAUGE}\n\n````\nif *tide:\n    say('```')\n````"


@pytest.mark.parametrize("drawn", ["", rules(714, 695, 655), rules(714, 695, 677, 655)])
def test_tables(drawn):
    assert (
        content(prose(770) + grid(TIDES) + drawn + prose(620, WEED)) == f"{GAUGE}\n\n{TIDES_TABLE}\n\n{WEED}"
    )


def test_figures_set_to_the_right_stay_under_their_headers():
    figures = put(282, 682, "120") + put(438, 664, "35") + put(294, 646, "7")
    page = grid([["Item", "Debit", "Credit"], ["Rope"], ["Oar"], ["Buoy"]]) + figures
    assert content(page) == (
        "| Item | Debit | Credit |\n| --- | --- | --- |\n| Rope | 120 |  |\n| Oar |  | 35 |\n| Buoy | 7 |  |"
    )


@pytest.mark.parametrize("step", [14, 18])
def test_a_figure_alone_in_its_row_keeps_its_row_and_column(step):
    rows = [["Item", "Low", "High"], ["Rope", "-5", "4"], ["", "7", ""], ["Oar", "1", "2"]]
    assert content(grid(rows, step=step)).split("\n")[2:] == [f"| {' | '.join(row)} |" for row in rows[1:]]


def test_a_slides_background_is_no_table():
    assert (
        content("0 0 595 842 re S " + put(210, 740, "Tides", size=24) + grid(TIDES))
        == f"# Tides\n\n{TIDES_TABLE}"
    )


def test_cells_of_several_lines_and_totals_under_the_last_rule():
    rope = put(60, 680, "Rope, three\nstrands | white") + put(210, 673, "2") + put(360, 673, "28.00")
    rest = grid([["Buoy", "1", "7.50"], ["Oar", "1", "9.00"], ["", "Total", "44.50"]], 645)
    assert content(grid([["Item", "Count", "Price"]]) + rope + rest + rules(714, 695, 659, 640, 622)).split(
        "\n"
    )[2:] == [
        "| Rope, three strands \\| white | 2 | 28.00 |",
        "| Buoy | 1 | 7.50 |",
        "| Oar | 1 | 9.00 |",
        "|  | Total | 44.50 |",
    ]


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("permit-", "ted", "permitted"),
        ("weather-", "dependent", "weather-dependent"),
        ("inter-", "dependent", "interdependent"),
        ("COVID-", "19", "COVID-19"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("https://tides.example/high-", "water", "https://tides.example/high-water"),
    ],
)
def test_hyphens(end, start, joined):
    assert joined in content(
        put(60, 700, f"Mooring beside the gauge is {end}\n{start} at any state of the tide.")
    )


def test_a_document_that_breaks_no_words_keeps_its_hyphens():
    rope = put(
        60, 700, "The boat is tied up with a length of three-\nstrand rope, which is as old as the quay."
    )
    assert "three-strand" in content(rope, information={"Producer": "Microsoft® Word"})
    assert "three-strand" in content(rope, prose(800, f"{GAUGE} " * 90, size=3))


def test_accents_ligatures_and_drawn_underscores():
    assert content("BT /R 11 Tf 60 700 Td [(mar) -111 <b4> 444 (ee)] TJ ET") == "marée"
    assert content(put(60, 700, "ﬁrst ﬂoat", "U")) == "first float"
    assert (
        content(put(60, 700, "size", "M", 10) + "84.5 700 4 0.4 re f " + put(89, 700, "t", "M", 10))
        == "size_t"
    )


@pytest.mark.parametrize(
    ("base", "rise", "script", "after", "written"),
    [
        ("10", 4, "6", " m", "10^6 m"),
        ("2", 4, "n+1", "", "2^(n+1)"),
        ("101", -2, "2", "", "101_2"),
        ("H", -2, "2", "O", "H2O"),
        ("1", 4, "st", "", "1st"),
        ("m", 4, "e", "", "m^e"),
        ("e", 4, "x", "y", "e^(x)y"),
        ("10", 4, "- 3", "", "10^(- 3)"),
    ],
)
def test_scripts_do_not_fuse_with_numbers(base, rise, script, after, written):
    raised = f"/R 7 Tf {rise} Ts ({script}) Tj /R 11 Tf 0 Ts"
    page = f"BT /R 11 Tf 60 700 Td (It is {base}) Tj {raised} ({after}) Tj ET"
    assert content(page) == f"It is {written}"


def test_a_power_as_large_as_its_base():
    assert (
        content("BT /R 11 Tf 60 700 Td (It is 10) Tj 4 Ts (6) Tj 0 Ts ( litres) Tj ET") == "It is 10^6 litres"
    )


def test_a_superscript_that_is_stored_last_finds_its_place():
    page = put(60, 700, "10") + put(80, 700, "litres") + prose(650) + put(72.3, 704, "6", size=7)
    assert content(page) == f"10^6 litres\n\n{GAUGE}"


def test_a_drop_cap_joins_its_word():
    first, second = textwrap.wrap(GAUGE[1:], 85)
    assert content(put(60, 686, "T", size=32) + put(81, 700, f"{first}\n{second}")) == GAUGE


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("# 1 <script> *a* `b` _c_ d_e", r"\# 1 \<script> \*a\* \`b\` \_c\_ d_e"),
        ("> ![a](http://b) &amp; 1 < 2", r"\> !\[a\](http://b) \&amp; 1 < 2"),
        ("[a]: http://b", r"\[a\]: http://b"),
        ("<1ann@quay.example> a~b~c", r"\<1ann@quay.example> a\~b\~c"),
        ("- 120.00", r"\- 120.00"),
        ("– 5.2 degrees", "– 5.2 degrees"),
        ("·05 was the level", "·05 was the level"),
        ("* p < 0.05", r"\* p < 0.05"),
        ("2026. A year", r"2026\. A year"),
        ("---", r"\---"),
    ],
)
def test_text_that_looks_like_markup_stays_text(text, escaped):
    assert content(put(60, 700, text)) == escaped


@pytest.mark.parametrize("turn", ["0 1 -1 0", "-1 0 0 -1", "0 -1 1 0", "0.8 0.6 -0.6 0.8"])
@pytest.mark.parametrize("page", ["", "/Rotate 90"])
def test_turned_text(turn, page):
    assert content(prose(420, x=300, width=45, turn=turn), page=page) == GAUGE


def test_a_table_on_its_side():
    assert content(f"0 1 -1 0 842 0 cm {grid(TIDES)}{rules(714, 695, 655)}") == TIDES_TABLE


def test_chinese_and_japanese_lines_join_without_a_space():
    line = "港口水位" * 7
    assert content(put(60, 700, f"{line}\n{line}。", "U")) == f"{line}{line}。"
    lines = ["みなとのみずは", "たかい。"]
    page = "".join(
        put(300 - 18 * x, 700 - 11 * y, c, "U") for x, s in enumerate(lines) for y, c in enumerate(s)
    )
    # Outlined, since pdfium skips a lone glyph that covers nothing, and this font has no shapes.
    assert "".join(content(f"1 Tr {page}").split()) == "".join(lines)


def test_right_to_left_text_is_in_reading_order():
    shown = f"{'בנמל'[::-1]} Grey Heron 2024 {'שלום עולם'[::-1]}"
    assert content(put(60, 700, shown, "U")) == "שלום עולם Grey Heron 2024 בנמל"


def test_a_filled_form():
    def field(y, entries):
        return f"<< /Type /Annot /Subtype /Widget /T (f{y}) /Rect [160 {y - 4} 380 {y + 12}] {entries} >>"

    fields = [
        field(700, "/FT /Tx /V (Grey Heron)"),
        field(660, "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 9 0 R >> >>"),
        field(620, "/FT /Ch /Ff 131072 /Opt [[(n) (North quay)] [(s) (South quay)]] /V (s)"),
        field(580, "/FT /Tx /Ff 8192 /V (secret)"),
    ]
    listed = "[10 0 R 11 0 R 12 0 R 13 0 R]"
    labels = "".join(
        put(60, 700 - 40 * at, label) for at, label in enumerate(["Boat:", "Insured:", "Berth:", "PIN:"])
    )
    filled = content(
        labels, page=f"/Annots {listed}", catalog=f"/AcroForm << /Fields {listed} >>", objects=fields
    )
    assert " ".join(filled.split()) == "Boat: Grey Heron Insured: ☒ Berth: South quay PIN:"


def test_a_form_that_only_asks_for_another_reader():
    catalog = "/NeedsRendering true /AcroForm << /Fields [] /XFA 9 0 R >>"
    with pytest.raises(VeraError, match="XFA"):
        content(put(60, 700, "Please wait..."), catalog=catalog)


def test_scanned_pages_among_text_are_reported(read):
    page = read(draw_pdf(prose(700), PICTURE, PICTURE, "", PICTURE))
    assert page["content"] == GAUGE
    assert page["notices"][0].startswith("PDF pages 2-3, 5: a scan")


def test_a_stamp_does_not_make_a_scan_readable():
    with pytest.raises(VeraError, match="scan"):
        content(*(PICTURE + put(60, 20, f"Scanned, page {number}") for number in (1, 2)))


def test_text_without_a_unicode_map():
    glyphs = "".join(chr(ord(letter) - 29) for letter in GAUGE[:80])
    with pytest.raises(VeraError, match="which letters"):
        content(put(20, 700, glyphs, "G"))
    article = read_pdf(draw_pdf(prose(700), put(20, 700, glyphs, "G")))
    assert article.content == GAUGE and article.notices[0].startswith("PDF page 2: left out")


@pytest.mark.parametrize(("seconds", "read_to_the_end"), [(150, True), (30, False)])
def test_a_pdf_too_long_for_the_time_degrades_and_says_so(monkeypatch, seconds, read_to_the_end):
    class Clock:
        """Loading a page takes half a second, and reading its words one more."""

        now = 0.0

        def monotonic(self):
            return self.now

    def slowed(function, cost):
        def call(*arguments):
            clock.now += cost
            return function(*arguments)

        return call

    clock = Clock()
    monkeypatch.setattr(page_reading, "time", clock)
    monkeypatch.setattr(pypdfium2.PdfPage, "get_textpage", slowed(pypdfium2.PdfPage.get_textpage, 0.5))
    monkeypatch.setattr(page_reading, "read_words", slowed(page_reading.read_words, 1))
    article = read_pdf(make_pdf([f"Leaf {number} *" for number in range(100)]), timeout=seconds)
    assert clock.now < seconds and "bare lines" in article.notices[0] and article.is_partial
    assert article.content.endswith(r"Leaf 99 \*") == read_to_the_end
    assert any("left out" in notice for notice in article.notices) != read_to_the_end


@pytest.mark.parametrize("seed", range(40))
def test_no_layout_loses_a_word(seed):
    dice = random.Random(seed)
    words = [f"w{number}x" for number in range(120)]
    places = dice.sample([(x, y) for x in range(40, 560, 65) for y in range(500, 780, 14)], len(words))
    if seed % 2:
        places.sort(key=lambda place: (-place[1], place[0]))
    page = "".join(
        put(*place, word, dice.choice("RRRBIM"), dice.choice([7, 11, 11, 12]))
        for place, word in zip(places, words, strict=True)
    )
    text = content(page + rules(*dice.sample(range(495, 790, 14), seed % 7)))
    assert [word for word in words if text.count(word) != 1] == []


def packed(*pages, tail=None):
    """A PDF whose content streams are compressed. `tail` changes the end of each."""
    data = draw_pdf(*pages)
    for page in pages:
        stream = zlib.compress(page.encode())
        stream = tail(stream) if tail else stream
        new = b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s" % (len(stream), stream)
        data = data.replace(f"<< /Length {len(page)} >>\nstream\n{page}".encode(), new)
    return data


def overwritten(data, at, patch):
    return data[:at] + patch + data[at + len(patch) :]


LEAVES = [prose(700), prose(700, WEED) + full_page(1), prose(700, "The end.")]


@pytest.mark.parametrize("patch", [bytes(100), b"\xa7"], ids=["zeros", "one byte"])
def test_damage_inside_a_compressed_stream_names_its_page(patch):
    data = packed(*LEAVES)
    article = read_pdf(overwritten(data, data.index(zlib.compress(LEAVES[1].encode())) + 300, patch))
    assert article.notices == ("PDF page 2: damaged, so text may be missing or wrong",) and article.is_partial


@pytest.mark.parametrize(
    ("place", "named"),
    [
        (b"<4d6f7374", "page 2"),
        (b"13 0 obj", "page 2"),
        (b"/Contents 13", "page 2"),
        (b"begincmap", "page 4"),
    ],
)
def test_zeros_name_the_pages_that_lost_something(place, named):
    data = draw_pdf(*LEAVES, put(60, 700, "Tides", "U"))
    article = read_pdf(overwritten(data, data.index(place), bytes(100)))
    assert f"PDF {named}: damaged" in article.notices[0] and article.is_partial


def test_a_revision_that_is_cut_off_is_damage():
    assert read_pdf(draw_pdf(*LEAVES) + b"11 0 obj\n<< /Length 900 >>\nstream\nBT").is_partial


@pytest.mark.parametrize("tail", [None, lambda stream: stream[:-4]], ids=["whole", "no checksum"])
def test_a_careless_file_is_not_damaged(tail):
    assert not read_pdf(packed(*LEAVES, tail=tail) + bytes(2000)).notices


def test_a_mirror_refuses_a_damaged_copy(vera, tmp_path):
    data = draw_pdf(*LEAVES)
    path = vera.write("paper.pdf", data)
    assert vera("extract", path, "--output-dir", tmp_path / "saved").code == 0
    (saved,) = (tmp_path / "saved").rglob("paper*.md")
    before = saved.read_text()
    vera.write("paper.pdf", overwritten(data, data.index(b"<4d6f7374"), bytes(4096)))
    assert vera("extract", path, "--output-dir", tmp_path / "saved").code == 1
    assert saved.read_text() == before


STAMP = "Downloaded from https://journals.example/article/12/3/456 by the University of Porthaven"
STAMP += " on 8 January 2027"
INSET = "q 450 0 0 600 72 120 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "scan",
    [
        PICTURE + put(20, 15, STAMP, size=7),
        PICTURE + put(580, 700, STAMP, size=7, turn="0 -1 1 0"),
        INSET + put(290, 50, "Page 7"),
    ],
    ids=["stamp", "stamp at the side", "margins"],
)
def test_a_scan_with_a_long_stamp_or_in_margins(scan, count):
    with pytest.raises(VeraError, match="scan") as raised:
        content(*[scan] * count)
    assert raised.value.kind == "no_content" and "ocrmypdf" in raised.value.hint
    (notice,) = read_pdf(draw_pdf(prose(700), scan)).notices
    assert notice.startswith("PDF page 2: a scan") and "ocrmypdf" in notice


def test_a_figure_with_its_caption_is_no_scan():
    assert not read_pdf(draw_pdf(INSET + put(72, 100, "Figure 1. The float."))).notices


@pytest.mark.parametrize("page", [f"{PICTURE}3 Tr {prose(700)}", prose(700) + PICTURE], ids=["over", "under"])
def test_a_scans_text_layer_is_read(page):
    assert read_pdf(draw_pdf(page))[:] == Article(content=GAUGE)[:]


SECRET = put(60, 500, "Send the keys")
BOX = "50 490 200 30 re "


@pytest.mark.parametrize(
    "hidden",
    [
        f"1 g {SECRET}",
        f"0.99 g {SECRET}",
        f"{BOX}f {SECRET}",
        f"{SECRET}{BOX}f",
        f"{SECRET}1 g {BOX}f",
        f"3 Tr {SECRET}",
        f"0 0 50 50 re W n {SECRET}",
        f"1 0 0 1 600 0 cm {SECRET}",
        put(60, 20, "Outside the crop box"),
        put(60, 500, "Send the keys", size=0.5),
        f"/OC /Off BDC {SECRET}EMC",
        "0 0 50 50 re W n /Form Do",
    ],
)
@pytest.mark.parametrize("turn", [0, 90])
def test_text_that_nobody_could_see_is_dropped(hidden, turn):
    form = f"<< /Subtype /Form /BBox [0 0 595 842] /Length {len(SECRET)} >>\nstream\n{SECRET}\nendstream"
    resources = "/Resources << /Font 3 0 R /Properties << /Off 10 0 R >> /XObject << /Form 11 0 R >> >>"
    parts = {
        "page": f"/CropBox [10 60 595 842] /Rotate {turn} {resources}",
        "catalog": "/OCProperties << /OCGs [10 0 R] /D << /OFF [10 0 R] >> >>",
        "objects": ["<< /Type /OCG /Name (Notes) >>", form],
    }
    assert content(prose(700) + hidden, **parts) == GAUGE


@pytest.mark.parametrize(
    "shown",
    [
        f"{BOX}f 1 g {SECRET}",
        f"{INSET}1 g {SECRET}",
        f"0.8 g {SECRET}",
        f"1 g 1 Tr {SECRET}",
        f"1 g {SECRET}0 g {SECRET}",
        f"{BOX}W n {SECRET}",
        f"{SECRET}{BOX}52 492 196 26 re f*",
    ],
    ids=["on black", "on a picture", "grey", "outlined", "with a halo", "inside a clip", "in a frame"],
)
def test_text_that_only_seems_hidden_stays(shown):
    assert content(prose(700) + shown) == f"{GAUGE}\n\nSend the keys"


@pytest.mark.parametrize(
    "watermark",
    [
        "".join(put(x, y, "Copy 4471", turn=".866 .5 -.5 .866") for x in (60, 400) for y in (90, 400, 690)),
        "0.8 g " + "".join(put(x, y, "Copy 4471", size=16) for x in (60, 400) for y in (90, 400, 693)),
        "0.8 g " + put(90, 670, "Copy 4471", size=70),
        put(150, 300, "Copy 4471", size=70, turn=".7 .7 -.7 .7"),
    ],
    ids=["slanted tiles", "level tiles", "large and pale", "large and slanted"],
)
def test_a_watermark_comes_once(watermark):
    assert content(prose(700) + watermark, prose(700, WEED) + watermark) == f"{GAUGE}\n\n{WEED}\n\nCopy 4471"


def test_pale_cells_and_slanted_labels_are_no_watermark():
    rows = "".join(
        f"0 g {put(60, y, f'Buoy {y}')}0.7 g {put(210, y, 'None')}{put(450, y, 'None')}"
        for y in range(400, 700, 20)
    )
    labels = "".join(put(x, 200, "Control", turn=".7 .7 -.7 .7") for x in range(100, 500, 80))
    text = content(f"{rows}0 g {labels}")
    assert (text.count("None"), text.count("Control")) == (30, 5)


RENT = prose(750) + put(60, 700, "The rent is thirty, or forty.")


@pytest.mark.parametrize(
    ("drawn", "written"),
    [
        ("114 703 24 0.6 re f", "The rent is ~~thirty~~, or forty."),
        ("82 703.5 m 138 703.5 l S", "The ~~rent is thirty~~, or forty."),
        ("1.6 w 114 703 m 138 703 l S", "The rent is ~~thirty~~, or forty."),
        ("114 698.5 24 0.6 re f", "The rent is thirty, or forty."),
        ("30 703 m 500 703 l S", "The rent is thirty, or forty."),
    ],
    ids=["a bar", "a line", "a thick line", "an underline", "a rule"],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_struck_text_is_marked(drawn, written, as_text):
    assert read_pdf(draw_pdf(RENT + drawn), as_text=as_text).content == f"{GAUGE}\n\n{written}"


def test_a_reviewers_strike_is_marked():
    note = "<< /Subtype /StrikeOut /Rect [114 697 138 710] /QuadPoints [114 710 138 710 114 697 138 697] >>"
    assert "is ~~thirty~~, or" in content(RENT, page="/Annots [10 0 R]", objects=[note])


def test_indic_words_have_no_stray_spaces():
    def drawn(x, meant, *signs):
        glyphs = "".join(put(x + 6.1 * at, 700, sign) for at, sign in enumerate(signs))
        return f"/Span << /ActualText <feff{meant.encode('utf-16-be').hex()}> >> BDC {glyphs} EMC "

    assert content(drawn(60, "भा", "n", "u") + drawn(72.2, "रत", "o") + drawn(83, "एक", "e")) == "भारत एक"


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("picture", "y"), [(INSET, 790), (PICTURE, 400)], ids=["inset", "full"])
def test_text_beside_a_picture_is_kept(picture, y, count):
    article = read_pdf(
        draw_pdf(*(picture + put(60, y, f"Total {120 + at * 7}.00 EUR") for at in range(count)))
    )
    assert "Total 120.00 EUR" in article.content and "a scan" in article.notices[0]


@pytest.mark.parametrize(
    "scan",
    [f"q .5 0 0 .5 99 99 cm {PICTURE}Q {put(290, 30, '7')}", PICTURE + put(30, 300, STAMP, size=10)],
    ids=["small", "stamp in the middle"],
)
def test_a_scan_does_not_pass_in_silence(scan):
    assert read_pdf(draw_pdf(prose(700), scan, scan)).notices[0].startswith("PDF pages 2-3: a scan")


def test_a_layer_that_a_click_shows_is_read():
    button = "<< /Subtype /Link /Rect [0 0 9 9] /A << /S /SetOCGState /State [/ON 10 0 R] >> >>"
    parts = {
        "page": f"/Resources << /Font 3 0 R /Properties << /Off 10 0 R >> >> /Annots [{button}]",
        "catalog": "/OCProperties << /OCGs [10 0 R] /D << /OFF [10 0 R] >> >>",
        "objects": ["<< /Type /OCG /Name (Notes) >>"],
    }
    assert "Send the keys" in content(f"{prose(700)}/OC /Off BDC {SECRET}EMC", **parts)


def test_spaces_over_a_stream_or_a_whole_object_are_damage():
    data = draw_pdf(*LEAVES)
    start, end = data.index(b"13 0 obj"), data.index(b"14 0 obj")
    for at, size in ((start, end - start), (start + 100, 600)):
        assert read_pdf(overwritten(data, at, b" " * size)).notices[0].startswith("PDF page 2: damaged")
