"""The many ways of building a thing give the same content, on a small page for each."""

# ruff: noqa: E501  (a break inside sample markup would change it)

import time

import pytest
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from turbohtml import parse

from vera_cli.extract.content.visibility import visible_body
from vera_cli.extract.html import read_html
from vera_cli.extract.markdown.writer import Style, render

LINES = ["if tide > 4:", "    warn(1)", "", "rest()"]
CODE = "\n".join(LINES)
MARKUP = [line.replace(">", "&gt;") for line in LINES]
SOURCE = "\n".join(MARKUP)


def body(html, css=""):
    page = f"<!doctype html><style>{css}</style><body>{html}"
    return visible_body(parse(page, allow_declarative_shadow_roots=False))


def read(html, css="", as_text=False):
    return render(body(html, css), Style("https://a.example/", as_text))


def each_line(pattern, between="", space=" "):
    lines = (line.replace("    ", space * 4) for line in MARKUP)
    return between.join(pattern.format(line=line, n=n, top=19 * n) for n, line in enumerate(lines, 1))


SAMPLES = {
    "hexo": f"""<figure class="highlight python"><table><tr><td class="gutter"><pre>{each_line("<span>{n}</span><br>")}
        </pre></td><td class="code"><pre>{each_line('<span class="line">{line}</span><br>')}</pre></table></figure>""",
    "rouge": f"""<div class="language-python"><pre><code><table class="rouge-table"><tr><td class="rouge-gutter gl">
        <pre class="lineno">1\n2\n3\n4</pre><td class="rouge-code"><pre>{SOURCE}\n</pre></table></code></pre></div>""",
    "chroma": f"""<div class="chroma"><table class="lntable"><tr><td class="lntd"><pre><code>1\n2\n3\n4\n</code></pre>
        <td class="lntd"><pre><code data-lang="python">{SOURCE}</code></pre></table></div>""",
    "chroma inline": '<pre><code data-lang="python">'
    + each_line('<span style="display:flex"><span style="user-select:none">{n}</span><span>{line}\n</span></span>'),
    "highlight.js": '<pre><code class="hljs python"><table class="hljs-ln">'
    + each_line('<tr><td class="hljs-ln-numbers" data-line-number="{n}"><td class="hljs-ln-code">{line}'),
    "prism": f"""<div class="code-toolbar"><pre class="language-python line-numbers"><code>{SOURCE}</code></pre>
        <div class="toolbar"><div><span>Python</span></div><div><button>Copy</button></div></div></div>""",
    "docusaurus": '<pre class="language-python"><code>' + each_line('<span class="token-line">{line}<br></span>'),
    "shiki": '<pre data-language="python"><code>' + each_line('<span class="line">{line}</span>', "\n"),
    "shiki with no breaks": '<pre data-language="python"><code>' + each_line('<span class="line">{line}</span>'),
    "vitepress": f"""<div class="language-python"><button class="copy"></button><span class="lang">python</span>
        <pre>{SOURCE}</pre><div class="line-numbers-wrapper">{each_line("<span>{n}</span><br>")}</div></div>""",
    "syntaxhighlighter": f"""<div class="syntaxhighlighter python"><div class="toolbar"><a>?</a></div><table><tr>
        <td class="gutter">{each_line("<div>{n}</div>")}<td class="code"><div class="container">
        {each_line('<div class="line"><code>{line}</code></div>', space="&nbsp;")}</div></table></div>""",
    "crayon": f"""<div class="crayon-syntax lang-python"><div class="crayon-toolbar">Python</div><textarea>x</textarea>
        <table><tr><td class="crayon-nums">{each_line("<div>{n}</div>")}<td><div class="crayon-pre">
        {each_line('<div class="crayon-line">{line}</div>', space="&nbsp;")}</div></table></div>""",
    "gist": '<table class="highlight" data-tagsearch-lang="Python">'
    + each_line('<tr>\n  <td class="blob-num" data-line-number="{n}"></td>\n  <td class="blob-code">{line}</td>\n</tr>'),
    "codemirror 5": '<div class="CodeMirror" data-lang="python"><pre>xxxx</pre><div class="CodeMirror-code">'
    + each_line('<div><div class="CodeMirror-gutter-wrapper">{n}</div><pre><span>{line}&#8203;</span></pre></div>'),
    "codemirror 6": f"""<div class="cm-editor"><div class="cm-gutters">{each_line("<div>{n}</div>")}</div>
        <div class="cm-content" data-language="python">{each_line('<div class="cm-line">{line}</div>')}""",
    "monaco": '<div data-mode-id="python"><div class="monaco-editor"><div class="margin">1</div><div class="view-lines">'
    + "".join(each_line('<div class="view-line" style="top:{top}px">{line}</div>', "|").split("|")[::-1]),
    "doxygen": '<div class="fragment lang-python">'
    + each_line('<div class="line"><span class="lineno"> {n}</span>{line}</div>', "\n")
    + '<div class="ttc"><div>Warns.</div></div>',
    "prettify": f"""<pre class="prettyprint lang-python"><ol class="linenums">{each_line("<li>{line}</li>")}</ol>""",
    "geshi": f"""<div class="geshi python"><ol>{each_line("<li><div>{line}</div></li>", chr(10), "&nbsp;")}</ol>""",
    "line breaks": '<p><code class="python">' + each_line("{line}", "<br>\n  ", "&nbsp;"),
    "styled": f'<div class="lang-python" style="font-family: Menlo, monospace; white-space: pre-wrap">{SOURCE}',
    "utility classes": f'<div class="font-mono whitespace-pre" data-lang="python">{SOURCE}',
    "gutter beside": f'<div><pre class="gutter">1\n2\n3\n4</pre><pre lang="python">{SOURCE}</pre></div>',
}  # fmt: skip


@pytest.mark.parametrize("kind", SAMPLES)
def test_code_is_one_block_with_its_language(kind):
    assert read(SAMPLES[kind]) == f"```python\n{CODE}\n```"


@pytest.mark.parametrize("numbers", ["table", "inline"])
@pytest.mark.parametrize("styles_inline", [False, True])
def test_what_pygments_writes(numbers, styles_inline):
    formatter = HtmlFormatter(linenos=numbers, noclasses=styles_inline, linenostart=8)
    assert read(highlight(CODE, PythonLexer(), formatter)) == f"```\n{CODE}\n```"


def test_code_made_plain_reaches_every_extractor():
    story = (
        "<p>The keeper reads the gauge at every tide, and writes the level in the book by the door.</p>" * 4
    )
    for options in ({}, {"extractor": "readability"}, {"selector": "article"}):
        page = f"<article>{story}{SAMPLES['syntaxhighlighter']}{story}</article>"
        assert f"```python\n{CODE}\n```" in read_html(page, None, options).content


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<div><div><span>tide.py</span><button>Copy</button></div><pre>x</pre></div>",
            "tide.py\n\n```\nx\n```",
        ),
        (
            "<div><pre>seq(2)\n# prints</pre><pre>1\n2</pre></div>",
            "```\nseq(2)\n# prints\n```\n\n```\n1\n2\n```",
        ),
        (
            "<table><tr><td>1<td><code>EPERM</code><tr><td>2<td><code>ENOENT</code></table>",
            "| 2 | `ENOENT` |",
        ),
        ('<pre>x = <span class="hljs-number">1</span></pre>', "x = 1"),
        ("<p>Run <code>tide\n  --now</code> first.</p>", "Run `tide --now` first."),
        ('<div style="white-space:pre-wrap">Low water\nat six</div>', "Low water  \nat six"),
    ],
)
def test_what_only_looks_like_a_gutter_or_a_sample(html, expected):
    assert expected in read(html)


TABS = {
    "aria": """<div role=tablist><button role=tab aria-controls=a>Ebb</button><button role=tab aria-controls=b>Flood
        </button></div><div id=a role=tabpanel>Falls</div><div id=b role=tabpanel hidden>Rises</div>""",
    "bootstrap": """<ul class="nav nav-tabs"><li><a data-toggle=tab href=#a>Ebb</a><li><a data-toggle=tab href=#b>Flood
        </a></ul><div class=tab-content><div id=a class=tab-pane>Falls</div><div id=b class=tab-pane>Rises</div></div>""",
    "mkdocs": """<div class=tabbed-set><input type=radio><input type=radio><div class=tabbed-labels><label>Ebb</label>
        <label>Flood</label></div><div class=tabbed-content><div class=tabbed-block>Falls</div>
        <div class=tabbed-block>Rises</div></div></div>""",
    "sphinx": """<div><input type=radio><label>Ebb</label><div class=sd-tab-content>Falls</div>
        <input type=radio><label>Flood</label><div class=sd-tab-content>Rises</div></div>""",
    "own labels": "<div class=tab-pane title=Ebb>Falls</div><div class=tab-pane title=Flood hidden>Rises</div>",
    "unnamed": '<div><button>Ebb</button><button>Flood</button></div><div>Falls</div><div style="display:none">Rises',
    "first closed": "<div><button>Ebb</button><button>Flood</button></div><div hidden>Falls</div><div>Rises</div>",
    "text after": """<div><div><button>Ebb</button><button>Flood</button></div><div class=p>Falls</div>
        <div class=p hidden>Rises</div><div class=foot></div></div>""",
    "only the labels": """<div class=tabs><label>Ebb</label><label>Flood</label></div>
        <div><div class=active>Falls</div><div>Rises</div></div>""",
}  # fmt: skip


@pytest.mark.parametrize("kind", TABS)
def test_each_tab_follows_its_label(kind):
    css = ".tab-pane{display:none}"
    assert read(TABS[kind], css) == "**Ebb**\n\nFalls\n\n**Flood**\n\nRises"
    [whole] = body(TABS[kind], css).select("[data-vera-whole]")
    assert whole.to_text().split() == ["Ebb", "Falls", "Flood", "Rises"]


@pytest.mark.parametrize(
    ("icon", "words"),
    [
        ('<img src=a.png alt="Yes">', "Yes"),
        ("<img src=/icons/tick-green.png>", "✓"),
        ("<svg><title>Included</title></svg>", "Included"),
        ('<span aria-label="Partly"><svg></svg></span>', "Partly"),
        ('<svg><use href="#icon-cross"></use></svg>', "✗"),
        ('<svg class="lucide lucide-check"></svg><span class="sr-only">Supported</span>', "Supported"),
        ('<i class="fa fa-check"></i>', "✓"),
        ('<i class="bi bi-x-circle-fill"></i>', "✗"),
        ('<span class="glyphicon glyphicon-ok"></span>', "✓"),
        ('<span class="material-icons">close</span>', "✗"),
        ('<i class="fa fa-check"></i> 5 users', "✓ 5 users"),
        ("<input type=checkbox checked disabled>", "[x]"),
        ('<i class="fa fa-anchor"></i>', ""),
    ],
)
def test_an_icon_in_a_cell(icon, words):
    assert read(f"<table><tr><th>What<th>Plan<tr><td>Alerts<td>{icon}</table>").endswith(
        f"| Alerts | {words} |"
    )


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('Press <svg aria-label="Menu"></svg> and wait.', "Press Menu and wait."),
        ('Press <svg></svg><span class="sr-only">Menu</span> and wait.', "Press Menu and wait."),
        ('Press <img alt="Menu" width=16> Menu and wait.', "Press Menu and wait."),
        ('Calm <img class="emoji" alt="🌊" src=w.png>', "Calm 🌊"),
        ('See <img alt="The harbour" width=600> the view.', "See the view."),
        ('Read <a>it<span class="sr-only">(opens a window)</span></a> now.', "Read it now."),
        ("2<sup>31</sup> − 1, 10<sup>−6</sup> and e<sup>n + 1</sup>", "2^31 − 1, 10^−6 and e^(n + 1)"),
        ("2<sup>2<sup>n</sup></sup> and x<sup>2</sup>y", "2^(2^n) and x^(2)y"),
        ("H<sub>2</sub>O and 101<sub>2</sub>", "H_2O and 101_2"),
        ("The 1<sup>st</sup> of Acme<sup>®</sup>", "The 1st of Acme®"),
        ("$19<sup>99</sup>, $19.<sup>99</sup> or 19<sup>99</sup> €", "$19.99, $19.99 or 19.99 €"),
        ("3<sup>1</sup>⁄<sub>2</sub> fathoms", "3 1⁄2 fathoms"),
        ('40<sup><a href="#n1">1</a></sup> and 41<a href="#n2"><sup>2</sup></a>', "40[1] and 41[2]"),
        ('40<a role="doc-noteref" href="#n">3</a> and 41<sup class="footnote">4</sup>', "40[3] and 41[4]"),
        ('10<span style="vertical-align: super">3</span> and 10<span class="up">4</span>', "10^3 and 10^4"),
        ("Was <del>$40</del> <s>$30</s> $25", "Was ~~$40~~ ~~$30~~ $25"),
        ('<span style="text-decoration:red line-through">$40</span>$25', "~~$40~~$25"),
        ('<span class="gone">40</span> <span class="line-through">30</span> 25', "~~40~~ ~~30~~ 25"),
        ('<span class="score">6,426</span><span title="gold"><span>8</span></span>', "6,426 8"),
        ('<span aria-hidden="true">36</span><span class="v-visible-sr">36 badges</span>', "36 badges"),
        ('$<span class="whole">19</span><span class="price-fraction">99</span>', "$19.99"),
        ('In <span style="color:red">20</span><span lang="en">19</span>, <b>W</b>ater', "In 2019, Water"),
        ('<span class="label">Depth</span><span class="value">4 m</span>', "Depth 4 m"),
        ('Ask <span data-cfemail="5a3b1a38743935">[email protected]</span>', "Ask a@b.co"),
        ('Ask <span data-cfemail="zz">us</span>', "Ask us"),
    ],
)
def test_a_sentence_says_what_the_page_does(html, expected):
    css = ".up{vertical-align:super}.gone{text-decoration:line-through}"
    assert read(f"<p>{html}</p>", css, as_text=True) == expected
    assert read(f"<p>{html}</p>", css).replace("**", "") == expected


def test_ticks_in_lists():
    boxes = "<li><input type=checkbox checked disabled> Paint<li><label><input type=checkbox>Oil</label>"
    icons = '<li><i class="fa fa-check"></i>Charts<li><i class="fa fa-times"></i>Radar'
    assert read(f"<ul>{boxes}{icons}</ul>") == "- [x] Paint\n- [ ] Oil\n- ✓ Charts\n- ✗ Radar"


def test_a_note_starts_with_its_mark():
    html = """<p>Deep<sup><a href="#a">[a]</a></sup> and cold<sup><a href="#b">2</a></sup>.</p>
        <ol><li id=a>Ten feet. <a href="#r" class="footnote-backref">↩</a><li id=b>In March.</ol>"""
    assert read(html) == "Deep[a] and cold[2].\n\n1. [a] Ten feet.\n2. In March."


@pytest.mark.parametrize(
    ("html", "tex"),
    [
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", r"$\sqrt[3]{8}$"),
        ("<math display=block><msup><mi>x</mi><mn>2</mn></msup></math>", "$$x^{2}$$"),
        ("<math><mi>f</mi><mo>(</mo><mi>x</mi><mo>)</mo></math>", "$f ( x )$"),
        ("<math><mfrac><mn>1</mn></mfrac></math>", r"$\frac{1}{}$"),
        ("<mml:math><mml:msqrt><mml:mn>2</mml:mn></mml:msqrt></mml:math>", r"$\sqrt{2}$"),
        (
            "<math><mtable><mtr><mtd><mn>1</mn></mtd></mtr><mtr><mtd><mn>2</mn></mtd></mtr></mtable></math>",
            r"$\begin{matrix} 1 \\ 2 \end{matrix}$",
        ),
        (r'<math alttext="{\displaystyle x^{2}}"><mi>x</mi></math>', "$x^{2}$"),
        ("<span class=katex><math><annotation encoding=application/x-tex>x^2</annotation></math>x2</span>", "$x^2$"),
        ('<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type="math/tex">x^2</script>', "$x^2$"),
        ("<mjx-container><mjx-math>2</mjx-math><math><msqrt><mn>2</mn></msqrt></math></mjx-container>", r"$\sqrt{2}$"),
        (
            "<mjx-container><mjx-math><mjx-msup><mjx-mi><mjx-c class=mjx-c1D465></mjx-c></mjx-mi><mjx-script><mjx-mn>"
            "<mjx-c class=mjx-c32></mjx-c></mjx-mn></mjx-script></mjx-msup></mjx-math></mjx-container>",
            "$x^{2}$",
        ),
        (
            "<mjx-container><svg><g data-mml-node=msqrt><g><g data-mml-node=mn><use data-c=32 /></g></g>"
            "<g data-mml-node=mo><use data-c=221A /></g></g></svg></mjx-container>",
            r"$\sqrt{2}$",
        ),
        (
            "<span class=katex><span class=katex-html><span class=mfrac><span><span><span class=vlist><span>4</span>"
            "<span></span><span>1</span></span></span></span></span></span></span>",
            r"$\frac{1}{4}$",
        ),
        ('<span data-latex="x^2"><span class=katex>x2</span></span>', "$x^2$"),
        (r'<span class="math notranslate">\(x^2\)</span>', "$x^2$"),
        ('<img class=formulaInl alt="$ x^2 $" src=f.png>', "$x^2$"),
        ('<img alt="x^2" src="/latex.php?x">', "$x^2$"),
    ],
)  # fmt: skip
def test_a_formula_is_tex(html, tex):
    assert read(f"<p>So {html} holds.</p>") == f"So `{tex}` holds."


@pytest.mark.parametrize(
    "html",
    [
        """<div role=table><div role=rowgroup><div role=row><span role=columnheader>Port</span><span role=columnheader>
        Depth</span></div></div><div role=row><div><a role=cell>Leith</a></div><div role=cell>9</div></div></div>""",
        """<div style="display:table-row"><div>Port</div><div>Depth</div></div>
        <div style="display:table-row"><div>Leith</div><div>9</div></div>""",
        "<div class=table-row><p>Port<p>Depth</div><div class=table-row><p>Leith<p>9</div>",
        "<div class=two-column-summary><div>Port</div><div>Depth</div><div>Leith</div><div>9</div></div>",
    ],
)
def test_a_table_of_other_elements(html):
    assert read(html) == "| Port | Depth |\n| --- | --- |\n| Leith | 9 |"


def test_a_shadow_tree_takes_its_slots():
    html = """<x-card><template shadowrootmode=closed><h2><slot name=title>None</slot></h2><slot></slot>
        <p><slot name=foot>No notes</slot></p></template><p>Rises</p><b slot=title>Tide</b><i slot=lost>x</i></x-card>"""
    assert read(html, as_text=True) == "Tide\n\nRises\n\nNo notes"


@pytest.mark.parametrize(
    "tool",
    [
        '<span class="mw-editsection">[<a href="/w?action=edit">edit</a>]</span>',
        ' [<a href="/w?action=edit">edit</a>]',
        '<a class="anchor" href="#t">Permalink</a>',
        '<a href="#t">¶</a>',
    ],
)
def test_a_heading_loses_its_tools(tool):
    assert read(f"<h2>Tides{tool}</h2>") == "## Tides"


@pytest.mark.parametrize(
    ("css", "shows"),
    [
        (".x{display:none}", False),
        (".x{position:absolute;left:-9999px}", False),
        ("/* a */ a, div > p.x { color: red; display : none !important }", False),
        ("@media print{a{color:red}} #y{visibility:hidden}", False),
        ("@media (max-width:9px){a{color:red} .x{display:none}}", True),
        ("/* a{color:red} .x{display:none} */", True),
        (".x{display:none} .x{display:block}", True),
        (".x{display:none} @media (min-width:9px){.z{display:flex}}", True),
        (".x{display:none} div:hover .x{display:block}", True),
        (".x:empty, .x::after, span.x, .other .x{display:none}", True),
        (".no-js .x{display:none}", True),
        (".x{--display:none}", True),
    ],
)
def test_the_pages_own_style_hides_text_only_if_it_surely_does(css, shows):
    assert (
        "Secret" in read('<div class="no-js"><p>Open today.<p class="x z" id=y>Secret</div>', css)
    ) == shows


def test_a_style_rule_does_not_hide_a_whole_story():
    assert "Later" in read("<p>Intro<div class=x><h2>Later</h2><p>More</div>", ".x{display:none}")


@pytest.mark.parametrize(
    "unit",
    [
        "<sup>{n}</sup>",
        "<i class=check></i>",
        "<sup><a href=#n{n}>{n}</a></sup><li id=n{n}>x</li>",
        "<div role=tabpanel hidden>{n}</div>",
        "<a role=tab href=#p{n}>{n}</a><p><span id=p{n}>x</span></p>",
        "<pre>{n}</pre>",
        "<span class=a>{n}</span>",
        "<div class=table-row><p>{n}<p>x</div>",
        "<span class=sr-only>{n}</span>",
        "<input type=checkbox>",
        "<b>[_{n} </b><br>",
    ],
)
@pytest.mark.parametrize(
    "around", ["<div>", "<ul><li>", "<table><tr><th>a<th>b<tr><td>a<td>", "<pre>", "<h2>"]
)
def test_cost_is_linear(unit, around):
    def cost(count):
        html = around + "".join(unit.format(n=n) for n in range(count))
        start = time.process_time()
        read(html)
        return time.process_time() - start

    assert min(cost(3000), cost(3000)) < 40 * cost(200) + 0.03


def test_a_style_rule_does_not_hide_a_slide_or_an_answer():
    slide = "<div class=x><div><div><div>Second</div></div></div></div>"
    answer = "<div class=x data-testid=accordion-0>Yes</div>"
    assert read(f"<p>{'Words. ' * 5}</p>{slide}{answer}", ".x{display:none}").endswith("Second\n\nYes")


def spec(name, value):
    return f"<div class=spec-row><div>{name}</div><div>{value}</div></div>"


def in_cell(cell):
    return f"<table><tr><th>a<th>b<tr><td>c{cell}</table>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<x-a><template shadowrootmode=open><p>Hi <slot>you</slot></template>Ann</x-a>", "Hi Ann"),
        ("<div class=spec-row>Mass <b>1</b> <b>kg</b></div>" * 2, "Mass 1 kg\n\nMass 1 kg"),
        ("<div>With <code>bash</code> so: <pre class=language-bash>ls</pre></div>", "With bash so:\n\nls"),
        (f"<h3>Item</h3>{spec('a', 1)}<h3>Box</h3>{spec('b', 2)}", "Item\n\na\t1\n\nBox\n\nb\t2"),
        ("<div role=table>" + "<div role=row><b>a</b><i role=cell>1</i><i role=cell>2</i></div>" * 2, "a\t1\t2\na\t1\t2"),
        ("<table><tr><td class=num>404<td><code>A</code> b<tr><td class=num>500<td><code>C</code> d</table>", "404\tA b\n500\tC d"),
        ("<div><div class=body-copy>Never run this as root:</div><pre>ls</pre></div>", "Never run this as root:\n\nls"),
        ("<mark class=hit>20</mark>24 and 1,2<span class=x>34</span>", "2024 and 1,234"),
        ("<pre>a = <span class='token inline-number'>7</span>\n<span class='line annotated'>42</span></pre>", "a = 7\n42"),
        (in_cell("<td>d <i class='bi bi-twitter-x'></i>"), "a\tb\nc\td"),
        (in_cell("<td class=col-no>"), "a\tb\nc"),
        (in_cell("<td>d<span class='flex gap-x-2'></span>"), "a\tb\nc\td"),
        (in_cell("<td class=strike>150"), "a\tb\nc\t150"),
        ("<span data-formula='=SUM(A1:A3)' class=text-right>42</span>", "42"),
        ("<h2><a href=/p>Permalinks in WordPress</a> explained</h2>", "Permalinks in WordPress explained"),
        ("2<sup>a</sup>, 2<sup>(a)+(b)</sup>, x<sup class=prefix>2</sup>", "2^a, 2^((a)+(b)), x^2"),
        ("<div role=tabpanel id=a aria-labelledby=b>A</div><div role=tabpanel id=b aria-labelledby=a>B</div>", "A\n\nB"),
        ("<div role=tabpanel id=a aria-labelledby=a>A</div><div role=tabpanel>B</div>", "A\n\nB"),
        ("<p>Use <input readonly value=k-1> here, <input type=password readonly value=s> not", "Use k-1 here, not"),
        ("<textarea readonly>ls -l</textarea><textarea>Your comment</textarea>", "ls -l"),
        ("<p>Embed <input readonly value='<iframe src=x>'><p>Press<button>OK</button>now", "Embed\n\nPress OK now"),
        ("<ul><li><img class=card-checklist-tick>A<li><img class=card-checklist-x>B</ul>", "- ✓ A\n- ✗ B"),
        ("<kbd>Ctrl</kbd><kbd>C</kbd>", "Ctrl C"),
        ("<pre>x = <del>1</del><ins>2</ins></pre>", "x = ~~1~~2"),
        ("<p>Change: <span class=down></span><span class=visually-hidden>minus </span>3%.", "Change: minus 3%."),
        ("<p>By 40<span class=sidenote>5 disputed.</span> percent", "By 40 [5 disputed.] percent"),
        ("<p>Rated <span role=img aria-label='2 out of 5'>★★★★★</span>.", "Rated 2 out of 5."),
        ("<span data-a-strike=true>$39</span>", "~~$39~~"),
        ("<ol style='list-style:none'><li>(1a) b</ol>", "- (1a) b"),
        ("0.<span style='text-decoration:overline'>3</span>", "0.3\u0305"),
        ("<a id=toggle-all-docs>[−]</a><details><summary class=hideme>Expand description</summary>A</details>", "A"),
    ],
)  # fmt: skip
def test_no_word_is_lost_or_invented(html, expected):
    assert read(html, as_text=True) == expected


def test_a_stack_is_no_division():
    tex = read("<math><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac></math>")
    assert tex == r"`$\begin{matrix} n \\ k \end{matrix}$`"


def test_a_quoted_post_is_a_quotation():
    assert read("<div><div class=quote>Try it</div>No!</div>") == "> Try it\n\nNo!"


@pytest.mark.parametrize("rule", [".x p", ".x>*"])
def test_a_rule_can_show_an_element_by_its_tag(rule):
    html = "<p>The first words.</p><div class=x><p class=note>Seen</div><p class=note>Unseen"
    assert read(html, f".note{{display:none}} {rule}{{display:block}}") == "The first words.\n\nSeen"


STORY = (
    "<p>The council voted to rebuild the old harbour bridge, ending a dispute of more than a decade.</p>" * 3
)
ASKS = "aria-expanded=false aria-controls=q"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"<button {ASKS}>Open?</button><div id=q hidden><p>Yes.</div>", "**Open?**\n\nYes."),
        (f"<h3><button {ASKS}>Hours</button></h3><div id=q hidden>Ten.</div>", "### Hours\n\nTen."),
        ("<button data-bs-toggle=collapse data-bs-target=#q>Hours</button><div id=q class=collapse>Ten.</div>", "**Hours**\n\nTen."),
        ("<div class=spoiler-title>Cost</div><div class=spoiler-body style=display:none>Ten.</div>", "**Cost**\n\nTen."),
        ("<p>When you are done, click <button>Save</button> to finish.", "click Save to finish."),
    ],
)  # fmt: skip
def test_the_words_of_a_control_reach_the_content(html, expected):
    page = f"<body><article>{STORY}<div>{html}</div>{STORY}</article>"
    assert expected in read_html(page, "https://a.example/", {}).content


@pytest.mark.parametrize(
    "opened",
    ["<ul id=q hidden><li><a href=/a>Away</a></ul>", "<div id=q role=dialog hidden>Away</div>"],
)
def test_a_menu_or_a_dialog_stays_closed(opened):
    assert "Away" not in read(f"{STORY}<button {ASKS}>Account</button>{opened}")


@pytest.mark.parametrize(
    ("unit", "shared"),
    [
        ("<div class=a{n}-table-row><p>a<p>b</div>", ""),
        (
            "<div><h3>c</h3><p role=tabpanel aria-labelledby=t>a<p role=tabpanel aria-labelledby=t>b</div>",
            "<b>word </b>",
        ),
        ("<h2><q>{n}</q></h2><p>" + "1 " * 100, ""),
    ],
    ids=["classes", "labels", "headings"],
)
def test_cost_is_linear_in_names(unit, shared):
    def cost(count):
        html = f"<body><div id=t>{shared * count}</div>" + "".join(unit.format(n=n) for n in range(count))
        start = time.process_time()
        read_html(html, "https://a.example/", {"selector": "body", "text": True})
        return time.process_time() - start

    assert cost(4000) < 25 * cost(400) + 0.03


def test_a_heading_that_links_back_to_the_contents_is_kept():
    heading = "<h3><a class=toc-backref href=#id1 role=doc-backlink>Running the loop</a></h3><p>Start it.</p>"
    assert read(heading) == "### Running the loop\n\nStart it."
