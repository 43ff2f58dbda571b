"""Titles, code, prices and pagers come out right, however they are marked up."""

# ruff: noqa: E501  (a break inside sample markup would change it)

import pytest

from tests.extract.test_normalization import read
from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.selection import Selection
from vera_cli.extract.content.structures import keep_questions
from vera_cli.extract.content.subject import find_subject
from vera_cli.extract.html import read_html
from vera_cli.extract.parsing import parse_html

TEXT = "<p>The gauge client reads levels from a logger on the quay and writes them to a local store.</p>"
URL = "https://a.example/docs/story"


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Tides — Gauge 3.2 documentation", "<h1><a href=../index.html>Gauge 3.2 documentation</a></h1><h1>Tides</h1>"),
        ("Tides | Gauge v20 Documentation", "<h1>Gauge v20 documentation</h1><h2>Tides<a href=#t>#</a></h2>"),
        ("Tides - The Gauge Client Book", "<h1>The Gauge Client Book</h1><main><h1>Tides</h1></main>"),
        ("The Gauge Client Book - Tides", "<h1>The Gauge Client Book</h1><h1>Tides</h1>"),
        ("The Gauge Client Book", "<h1 class=logo>The Gauge Client Book</h1><h1>Tides</h1>"),
        ("Tides | Gauge", "<h1 class=catalogo-titulo>Tides</h1><h2>Gauge</h2>"),
        ("Tides | Gauge", "<main><h1 class='title logo'>Tides</h1><h2>Gauge</h2></main>"),
        ("Gauge | Tides", "<header><h1>Tides</h1></header>"),
    ],
)  # fmt: skip
def test_the_title_is_the_pages_and_not_the_sites(title, body):
    assert read_html(f"<title>{title}</title>{body}{TEXT}", URL, {}).title == "Tides"


CODE = "if a | b:\n    warn(1)"
BROKEN = "if a | b:<br>&nbsp;&nbsp;&nbsp;&nbsp;warn(1)"


@pytest.mark.parametrize(
    ("html", "css"),
    [
        (f"<p><code>{CODE}</code></p>", ""),
        (f"<div class=x>{CODE}</div>", ".x{white-space:pre;font-family:Menlo,monospace}"),
        (f"<div style='white-space:pre-wrap'>{CODE}</div>", ""),
        (f"<div class=terminal-output>{CODE}</div>", ""),
        (f"<div class=code>{CODE}</div>", ""),
        (f"<div style='font-family:Courier'>{BROKEN}</div>", ""),
        (f"<p><font face='Courier New'>{BROKEN}</font></p>", ""),
        (f"<samp>{CODE}</samp>", ""),
        (f"<tt>{BROKEN}</tt>", ""),
        ("<div class=highlight><div>if a | b:</div><div>    warn(1)</div></div>", ""),
        ("<div class=code><p>if a | b:</p><p>&nbsp;&nbsp;&nbsp;&nbsp;warn(1)</p></div>", ""),
        ("<code><span style='display:block'>if a | b:</span><span style='display:block'>    warn(1)</span></code>", ""),
        ("<code><span class=row>if a | b:</span><span class=row>    warn(1)</span></code>", ".row{display:block}"),
        (f"<p>Write <code class=x>{CODE}</code></p>", ".x{display:block;white-space:pre}"),
    ],
)  # fmt: skip
def test_code_outside_pre_keeps_its_lines(html, css):
    assert read(html, css).removeprefix("Write\n\n") == f"```\n{CODE}\n```"


def test_prose_in_a_box_named_like_code_stays_prose():
    assert read("<div class=highlight>The gate is shut at night.\nAsk the keeper (Ann).</div>")[0] == "T"
    assert read("<p><code>warn\n  [ -c ]\n  [ -i ]</code>") == "`warn [ -c ] [ -i ]`"
    assert read("<p>Call <code>warn(1,\n 2)</code> first") == "Call `warn(1, 2)` first"


def test_several_lines_of_code_in_a_sentence():
    assert read(f"<p>Write <code>{CODE}\nrest()</code>") == f"Write\n\n```\n{CODE}\nrest()\n```"


def test_the_answers_to_a_question_are_kept():
    choices = "".join(
        f"<div><input type=radio id={n}><label for={n}>{n}</label></div>" for n in ("Ebb", "Flood")
    )
    page = f"<article>{TEXT * 3}<fieldset><legend>Which tide?</legend>{choices}<button>Check</button></fieldset>{TEXT}"
    assert "Which tide?\n\n- Ebb\n- Flood" in read_html(page, URL, {}).content
    assert read("<p><input type=radio>Ebb<input type=radio>Flood") == "Ebb Flood"


def test_a_drawn_formula_keeps_its_matrix_and_limits():
    def stack(name, *rows):
        return f"<span class='{name}'><span class=vlist>{''.join(f'<span>{row}</span>' for row in rows)}</span></span>"

    matrix = f"<span class=mtable>{stack('col-align-c', 'a', 'c')}{stack('col-align-c', 'b', 'd')}</span>"
    limits = stack("mop op-limits", "<i class=mtight>i</i>", "∑", "<i class=mtight>n</i>")
    found = read(f"<span class=katex><span class=katex-html>{limits}{matrix}</span></span>")
    assert found == r"`$∑_{i}^{n}\begin{matrix}a & b \\ c & d\end{matrix}$`"


def test_numbered_code_with_a_title():
    html = f"""<table><tr><th colspan=2 class=filename>level.py</th></tr><tr><td class=linenos><pre>1\n2</pre>
        <td class=code><pre><code>{CODE}</code></pre></table>"""
    assert read(html) == f"level.py\n\n```\n{CODE}\n```"


def test_changed_lines_get_their_signs():
    lines = "<span class=line>a</span>\n<span class='line diff remove'>{}b</span>\n<span class='line diff add'>{}c</span>"
    assert read(f"<pre><code>{lines.format('', '')}</code></pre>") == "```\n a\n-b\n+c\n```"
    assert read(f"<pre><code>{lines.format('-', '+')}</code></pre>") == "```\na\n-b\n+c\n```"


@pytest.mark.parametrize(
    ("html", "price"),
    [
        ("£5<small>99</small>", "£5.99"),
        ("£5 <small>99</small> each", "£5 99 each"),
        ("$25 <small>18</small>+ only", "$25 18+ only"),
        ("$15<span style='font-size:12pt'>00</span>", "$1500"),
        ("<span style='font-size:12pt'>$15</span><span style='font-size:12pt;color:#000'>00</span>", "$1500"),
        ("<span style='font-size:24px'>$15</span><span style='font-size:12px'>00</span>", "$15.00"),
        ("CAD 5<small>99</small>, Rs. 5<small>99</small>", "CAD 5.99, Rs. 5.99"),
        ("£5<sub>99</sub>", "£5.99"),
        ("<span>$1,299</span><span style='font-size:60%'>00</span>", "$1,299.00"),
        ("<span>£</span><span class=pounds>5</span>\n<span class=pence>99</span>", "£5.99"),
        ("<sup>$</sup>5<sup>99</sup>", "$5.99"),
        ("<span>$</span><span class=a>5</span><span class=b>99</span>", "$5 99"),
        ("1.299<small>00 €</small>", "1.299,00 €"),
        ("5<small>99</small> zł", "5.99 zł"),
        ("£5.<small>99</small>", "£5.99"),
        ("£5 <small>12</small> left", "£5 12 left"),
        ("£5.20<small>12</small>", "£5.20 12"),
        ("$1<span>00</span>", "$100"),
        ("Row 5<small>12</small>", "Row 5 12"),
    ],
)
def test_small_cents_get_a_decimal_point(html, price):
    assert read(f"<p>{html}") == price


@pytest.mark.parametrize(
    ("pager", "following"),
    [
        ("<p>Page 1 of 2 <a href=/b7>Next</a>", "/b7"),
        ("<div><span>Page <b>1</b> of <b>2</b></span><ul><li><a href=/b7>»</a></ul></div>", "/b7"),
        ("<p>Page 1 of 2: <a href=story-continued>Continue reading</a>", "/docs/story-continued"),
        ("<p>Seite 2 von 3 <a href=/a1>1</a> <a href=/b7>3</a>", "/b7"),
        ("<a href=/b7>Page 1 of 2 ›</a>", "/b7"),
        ("<a href=/docs/story/2>Page 1 of 2</a>", "/docs/story/2"),
        ("<a href=?part=2>Page 2 of 2</a>", "/docs/story?part=2"),
        ("<link rel=next href=/b7><p>Page 1 of 2", "/b7"),
        ("<p>Page 2 of 2 <a href=/b7>Next</a>", None),
        ("<p>Page 1 of 2 <a href=/b7>Next article</a>", None),
        ("<p>Page 1 of 2 <a href=#>Next</a>", None),
        ("<div id=comments><p>Page 1 of 2 <a href=/b7>Next</a></div>", None),
    ],
)
def test_a_page_that_counts_its_pages_names_the_next(pager, following):
    found = read_html(f"<article>{TEXT * 3}{pager}</article>", URL, {}).next_page
    assert found == (following and f"https://a.example{following}")


def content(html, head=""):
    return read_html(
        f"<title>Tides</title>{head}<article><h1>Tides</h1>{TEXT}{html}</article>", URL, {}
    ).content


def test_cents_may_be_made_small_by_a_rule():
    assert "$5.99" in content("<p>It costs <span class=a>$5</span><span class=b>99</span> a day.", "<style>.a{font-size:30px}.b{font-size:14px}</style>")  # fmt: skip


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ("<span class=line>items:</span>\n<span class='line diff remove'>  - a</span>", " items:\n-  - a"),
        ("<span class=line>i = 1</span>\n<span class='line diff add'>++i;</span>", " i = 1\n+++i;"),
        ("<div>b=1</div><div class='diff remove'>a=1</div><div class='diff add'>a=2</div>", " b=1\n-a=1\n+a=2"),
        ("<div class=removed>-a=1</div><div class=added>+a=2</div>", "-a=1\n+a=2"),
    ],
)  # fmt: skip
def test_a_changed_line_has_one_sign_before_its_code(html, code):
    assert read(f"<pre><code>{html}</code></pre>") == f"```\n{code}\n```"


def test_labelled_lines_are_no_code():
    assert "```" not in read("<div class=listing>Price: £450,000<br>Bedrooms: 3<br>Garden: yes</div>")


@pytest.mark.parametrize(
    ("pager", "leads_on"),
    [
        ("<div><span>1 of 2</span> <a href=story-b>Next</a></div>", True),
        ("<div>Page <b>1</b> of <b>2</b></div><div><a href=story-b>Continue reading</a></div>", True),
        ("<div><a href=story-b>Page 2 of 2</a></div>", True),
        ("<div><span>1 of 9</span> <a href=/photos/b>Next</a></div>", False),
        ("<div>Page 1 of 2 <a href=/shop>More offers</a></div>", False),
        ("<section class=related><div>Page 1 of 5 <a href=/related?p=2>Next</a></div></section>", False),
        ("<p>Page 1 of 12 of the report. <a href=/report.pdf>Read more</a></p>", False),
    ],
)
def test_a_count_of_pages_leads_on_only_within_the_story(pager, leads_on):
    page = f"<title>Tides</title><article><h1>Tides</h1>{TEXT * 3}{pager}</article>"
    assert read_html(page, URL, {}).next_page == (f"{URL}-b" if leads_on else None)


def test_an_answer_keeps_its_question():
    entry = "<div><b>May I park?</b><p>Yes, on the quay.</p></div>"
    layout = read_layout(parse_html(entry * 3).select_one("body"))
    page = Selection(layout, [0.1, 0.9, 0.1, 0.9, 0.1, 0.1], find_subject(layout, read_html(TEXT, URL, {})))
    keep_questions(page)
    assert all(page.kept)
