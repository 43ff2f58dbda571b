"""What is written says the same as the page when a Markdown parser reads it back."""

import html
import random

import pytest
from markdown_it import MarkdownIt
from turbohtml import parse_fragment

from vera_cli.extract.content.visibility import readable_copy
from vera_cli.extract.html import read_html

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def write(page, **options):
    return read_html(f"<body>{page}", "https://a.example/d/", {"selector": "body", **options}).content


def read_back(markdown):
    return parse_fragment(MARKDOWN.render(markdown))


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<strong>注意：</strong>这是 <em>one</em>", "**注意**：这是 *one*"),
        ("<b> a </b><b>b</b><i></i> <code>c</code><code>d</code>", "**a** **b** `cd`"),
        ("<b><p>a</p><p>b<br>c</p></b>", "**a**\n\n**b**  \n**c**"),
        ("was<del>$4</del>now", "was ~~$4~~now"),
        ("max_depth, 2 * 3, a[0], ~5 and x < y", "max_depth, 2 * 3, a[0], ~5 and x < y"),
        ("__init__ ![x](y) &lt;img src=x&gt;", r"\_\_init\_\_ !\[x\](y) \<img src=x>"),
        ("<p>1. a<br># b<br>---</p>", "1\\. a  \n\\# b  \n\\---"),
        ("<pre>a\n`&shy;``\n# b</pre>", "````\na\n```\n# b\n````"),
        ('<code><a href="x">f()</a></code>', "[`f()`](https://a.example/d/x)"),
        ('<a href="a b)">c [1]</a>', r"[c \[1\]](https://a.example/d/a%20b%29)"),
        ("<ol start=4><li>a<li value=9>b<li>c</ol>", "4. a\n9. b\n10. c"),
        ("<ol reversed><li>a<li>b</ol>", "- 2. a\n- 1. b"),
        ("<ol type=a><li>x<li>y</ol><ol type=I start=4><li>z</ol>", "- a. x\n- b. y\n\n- IV. z"),
        ("<ul><li>a<ol><li>b<pre>c</pre></ol><li>d</ul>", "- a\n  1. b\n\n     ```\n     c\n     ```\n- d"),
        (
            '<dt class="sig">f()<a href="s"><span class="viewcode-link">[source]</span></a>',
            "`f()` ([source](https://a.example/d/s))",
        ),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<dl><dt>Neap<dd>Small<dt><code>-v</code><dd>Loud</dl>", "**Neap**\n\nSmall\n\n`-v`\n\nLoud"),
        ('<dl><dt class="sig"><em>class </em>Tide(<em>*a</em>)<dd>One</dl>', "`class Tide(*a)`\n\nOne"),
    ],
)
def test_markdown(page, expected):
    assert write(page) == expected


SPANS = """<table><tr><th>Port<th>Summer<th>Winter<tr><td rowspan=2>Leith<td colspan=2>4<tr><td>5<td>6
    <tr><td colspan=2>All<td>7<tr><td><td>8|9</table>"""


def test_spans_keep_columns_in_line():
    rows = [
        ["Port", "Summer", "Winter"],
        ["Leith", "4", "←"],
        ["↑", "5", "6"],
        ["All", "", "7"],
        ["", "8|9", ""],
    ]
    assert read_back(write(SPANS)).select_one("table").rows() == rows
    assert write(SPANS, text=True).split("\n") == ["\t".join(row).rstrip() for row in rows]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<ul><li>a<li>b</ul>", "• a • b |"),
        ("<blockquote><p>a<p>b</blockquote>", "a b |"),
        ("12<br>345", "12; 345 |"),
        ("<pre>a | b</pre>", r"`a \| b` |"),
        ("<pre>if a:\n  b</pre>", "[code 1] |\n\n[code 1]\n\n```\nif a:\n  b\n```"),
        (
            "<table><tr><td>a<td>b<tr><td>c<td>d</table>",
            "[table 1] |\n\n[table 1]\n\n| a | b |\n| --- | --- |\n| c | d |",
        ),
    ],
)  # fmt: skip
def test_a_cell_with_blocks_stays_in_its_row(cell, expected):
    table = f"<table><tr><th>K<th>V<tr><td>k<td>{cell}</table>"
    assert write(table) == f"| K | V |\n| --- | --- |\n| k | {expected}"


def test_labels_and_values_get_no_header():
    table = "<table><caption>Pier</caption><tr><th>Built<td>1890<tr><th>Length<td>40 m</table>"
    assert write(table) == "Pier\n\n|  |  |\n| --- | --- |\n| Built | 1890 |\n| Length | 40 m |"


def test_spans_cannot_multiply_a_page():
    table = "<table><tr><th>a<th>b" + "<tr><td>x<td colspan=1000 rowspan=0>y" * 500
    assert len(write(table)) < 10 * len(table)


@pytest.mark.parametrize(
    "picture",
    [
        '<img src="p.jpg" alt="Pier">',
        '<img src="data:,AA" data-src="p.jpg" alt="Pier"><noscript><img src="q.jpg"></noscript>',
        '<img src="/blank.gif" alt="Pier"><noscript><img src="p.jpg" alt="Pier"></noscript>',
        '<img src="s.jpg" srcset="s.jpg 400w, p.jpg 1200w,m.jpg 800w" alt="Pier">',
        '<picture><source srcset="p.jpg"><img alt="Pier"></picture>',
        '<img src="t.gif" width="1" height="1"><img src="javascript:x"><img src="p.jpg" alt="Pier">',
    ],
)
def test_pictures(picture):
    page = f"<figure>{picture}<figcaption>At dusk</figcaption></figure>"
    assert write(page, images=True) == "![Pier](https://a.example/d/p.jpg)\n\nAt dusk"
    assert write(page, images=True, text=True) == "Pier (https://a.example/d/p.jpg)\n\nAt dusk"
    assert write(page) == "At dusk"


SCRAPS = [*"ab1注：.*_`~[]()<>&#!\\|-+=:$", " ", " ", " ", "__", "```", "&amp;", "<b>", "1. ", "](x)", "\xad"]
TAGS = ["b", "i", "del", "code", "a href=/x", "span"]


def scrambled(chance, depth=0):
    parts = []
    for _ in range(chance.randint(1, 4)):
        if depth < 3 and chance.random() < 0.4:
            tag = chance.choice(TAGS)
            parts.append(f"<{tag}>{scrambled(chance, depth + 1)}</{tag.split()[0]}>")
        else:
            parts.append(
                "<br>" if chance.random() < 0.1 else html.escape("".join(chance.choices(SCRAPS, k=2)))
            )
    return "".join(parts)


@pytest.mark.parametrize("around", ["<p>", "<h2>", "<ul><li>", "<table><tr><th>k<th>v<tr><td>k<td>"])
def test_any_text_is_read_back_as_it_was(around):
    def letters(tree):
        return "".join(tree.text.replace("\xad", "").replace(";", "").split())

    for seed in range(300):
        page = f"<p>Start</p>{around}{scrambled(random.Random(seed))}"
        if "[code 1]" not in (markdown := write(page)):
            if "<del>" in page and any(
                "~~" in pre.text for pre in readable_copy(parse_fragment(page)).select("pre")
            ):
                continue  # a block of code shows a line through text as tildes
            assert letters(read_back(markdown)) == letters(parse_fragment(page)), page


@pytest.mark.parametrize(("first", "second"), [("_a", "b_"), ("~a", "b~")])
def test_the_paragraphs_of_a_cell_do_not_join_into_markup(first, second):
    table = write(f"<table><tr><th>x<th>y<tr><td>z<td><p>{first}</p><p>{second}</p></table>")
    assert f"{first} b\\{second[-1]}" in table
    assert read_back(table).select("td")[1].text == f"{first} {second}"


def test_brackets_leave_emphasis_in_pairs():
    assert write("です。<b>「注意」</b>して") == "です。「**注意**」して"
