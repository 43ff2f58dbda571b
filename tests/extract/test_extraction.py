"""Main-content extraction, on small pages that each show one kind of behaviour."""

import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from vera_cli.api import Vera, VeraError
from vera_cli.extract.html import read_html
from vera_cli.extract.model.forest import Split, build_forest
from vera_cli.extract.model.linear import chance

STORY = [
    "The town council voted on Tuesday to rebuild the old stone bridge, which has been closed to traffic "
    "since the spring floods undermined two of its three arches.",
    "Engineers told the meeting that the foundations could be saved, but that the work would take eighteen "
    "months and cost more than the first estimate had suggested.",
    "Shopkeepers on the east bank, who say that their takings have halved, welcomed the decision and asked "
    "for a temporary footbridge to be opened before the winter.",
    "The county will pay for two thirds of the project. The rest is to come from the town's reserves and "
    "from a grant for historic structures that was confirmed last week.",
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in STORY)
MENU = "".join(f'<li><a href="/{name}">Section {name}</a></li>' for name in "ABCDEF")
SPHINX_PAGE = Path("/usr/share/doc/python3.11/html/library/concurrent.futures.html")
both_extractors = pytest.mark.parametrize("extractor", ["auto", "readability"])


def page(main, title="Bridge to be rebuilt", head=""):
    return f"""<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{head}</head><body>
    <header class="site-header"><a href="/">The Valley Post</a><nav><ul>{MENU}</ul></nav></header>
    <main>{main}</main>
    <footer><p>Copyright The Valley Post. All rights reserved.</p><a href="/privacy">Privacy</a></footer>
    </body></html>"""


def article(extra, head=""):
    first, second = (f"<p>{one}</p><p>{two}</p>" for one, two in (STORY[:2], STORY[2:]))
    return page(f"<article><h1>Bridge to be rebuilt</h1>{first}{extra}{second}</article>", head=head)


@pytest.fixture(scope="module")
def extract(tmp_path_factory):
    """The content of a page, or the kind of its error."""

    def run(html, **options):
        try:
            return library.extract(html.encode(), **options).content
        except VeraError as error:
            return error.kind

    with Vera(tmp_path_factory.mktemp("home")) as library:
        yield run


def test_the_command_passes_its_options_on(vera, extract):
    html = article("<p class=x>Two <b>arches</b> fell.</p>")
    path = vera.write("page.html", html)
    assert vera("extract", path, "--json", "--selector=.x", "--text").json["content"] == "Two arches fell."
    assert vera("extract", path, "--json", "--selector=p[").json["error"]["kind"] == "usage"
    read = vera("extract", path, "--json", "--extractor=readability").json
    assert read["content"] == extract(html, extractor="readability")


def test_news_is_the_body_alone(extract):
    teasers = "".join(
        f'<li><a href="/{n}"><img src="{n}.jpg"><h3>Another story from the valley, part {n}</h3></a></li>'
        for n in range(4)
    )
    html = page(f"""<article><h1>Bridge to be rebuilt</h1>
        <div class="byline">By <a href="/ann">Ann Weaver</a> <time>3 May 2024</time></div>
        <div class="share-bar"><a href="/s">Share on Facebook</a> <a href="/m">Email this</a></div>
        <div class="article-body"><p>{STORY[0]}</p>
        <figure><img src="b.jpg"><figcaption>The bridge after the floods, from the mill.</figcaption></figure>
        <p>{STORY[1]}</p><div class="ad-slot">Advertisement</div><p>{STORY[2]}</p><p>{STORY[3]}</p></div>
        </article><section class="related"><h2>Related stories</h2><ul>{teasers}</ul></section>
        <section id="comments"><h2>2 comments</h2><div class="comment"><p>About time too. I have been driving
        the long way round for months, and it adds half an hour to every trip.</p></div></section>""")
    assert extract(html) == "\n\n".join(STORY)


@pytest.mark.parametrize("post", ["post", "comment"])
def test_a_thread_keeps_its_replies(extract, post):
    posts = "".join(
        f'<div class="{post}"><div class="{post}-meta"><a href="/u/{n}">user{n}</a> {n + 1} hours ago</div>'
        f'<div class="{post}-text"><p>{text}</p></div><a href="/reply/{n}">Reply</a></div>'
        for n, text in enumerate(STORY)
    )
    content = extract(page(f'<h1>Bridge to be rebuilt</h1><div class="thread {post}s">{posts}</div>'))
    assert all(text in content for text in STORY)
    assert "Section A" not in content


def test_a_listing_keeps_its_entries(extract):
    cards = "".join(
        f'<a class="card" href="https://a.example/{n}"><h2>Walk number {n}</h2><p>{text}</p></a>'
        for n, text in enumerate(STORY)
    )
    content = extract(page(f'<h1>Walks</h1><div class="results">{cards}</div>', "Walks"))
    assert f"## [Walk number 2](https://a.example/2)\n\n{STORY[2]}" in content


@pytest.mark.parametrize(
    "sentence",
    [
        "镇议会周二投票决定重建那座老石桥，春季洪水冲坏了桥基，大桥此后一直禁止通行。",
        "町議会は火曜日、春の洪水で通行止めになっていた古い石橋を架け直すことを決めた。",
        "Городской совет во вторник решил восстановить старый каменный мост, закрытый после паводка.",
        "صوت مجلس البلدة يوم الثلاثاء على إعادة بناء الجسر الحجري القديم المغلق منذ فيضانات الربيع.",
        "สภาเมืองลงมติเมื่อวันอังคารให้สร้างสะพานหินเก่าขึ้นใหม่หลังจากปิดมาตั้งแต่น้ำท่วม",
    ],
    ids=["zh", "ja", "ru", "ar", "th"],
)
def test_any_script_without_helpful_markup(extract, sentence):
    paragraphs = [f"{sentence} {n} {sentence}" for n in range(4)]
    links = "".join(f'<div><a href="/{n}">{sentence[n : n + 6]}</a></div>' for n in range(8))
    html = f"<meta charset=utf-8><div>{links}</div><div><p>{'<p>'.join(paragraphs)}</div><div>{links}</div>"
    assert extract(html) == "\n\n".join(paragraphs)


@both_extractors
def test_markdown_keeps_structure(extract, extractor):
    content = extract(
        article("""<h2 id="cost">What it costs<a class="headerlink" href="#cost">¶</a></h2>
        <p>The bill has two parts, which the treasurer set out for the meeting as follows.</p>
        <ul><li>Stone from the quarry at the head of the valley</li><li>Wages for twelve masons</li></ul>
        <table><tr><th>Item</th><th>Cost</th></tr><tr><td>Dressed sandstone</td><td>40</td></tr>
        <tr><td>Wages</td><td>60</td></tr></table>"""),
        extractor=extractor,
    )
    assert "\n## What it costs\n" in content
    assert "- Stone from the quarry at the head of the valley\n- Wages for twelve masons" in content
    assert "| Item | Cost |\n| --- | --- |\n| Dressed sandstone | 40 |\n| Wages | 60 |" in content
    assert "Bridge to be rebuilt" not in content


@both_extractors
@pytest.mark.parametrize(
    "listing",
    [
        '<pre><code class="language-python">if x:\n    y()</code></pre>',
        '<div class="highlight-python"><div class="highlight"><pre><b>if</b> x:\n    y()\n</pre></div></div>',
        '<pre data-lang="python">if x:<br>&nbsp;&nbsp;&nbsp;&nbsp;y()<button>Copy</button></pre>',
        '<pre class="lang-python"><div><span class="lineno">1</span>if x:</div><div>    y()</div></pre>',
    ],
)
def test_code_keeps_indentation_and_language(extract, extractor, listing):
    assert "```python\nif x:\n    y()\n```" in extract(article(listing), extractor=extractor)


def test_plain_text_has_no_markup(extract):
    extra = """<h2>Costs</h2><p>See <a href="/plan">the <b>plan</b></a> for the figures behind this.</p>
        <pre>if x:<br>    y()</pre><table><tr><td>Stone<td>40<tr><td>Wages<td>60</table>
        <ul><li><div><p>Lime for the mortar</p></div></li></ul>"""
    expected = "Costs\n\nSee the plan for the figures behind this.\n\nif x:\n    y()\n\nStone\t40\nWages\t60"
    assert f"{expected}\n\n- Lime for the mortar\n" in extract(article(extra), text=True)


@both_extractors
def test_links_are_absolute_and_safe(extractor):
    extra = """<p>The council has published <a href="plan.html">the plan</a>, along with
        <a href=" JavaScript:go()">a map</a>, <a href="data:text/plain,x">a note</a> and
        <a href="http://[bad">a survey</a> of the river bed.<img src="data:image/png;base64,AAAA"></p>"""
    html = article(extra, head='<base href="/files/">')
    content = read_html(html, "https://a.example/news/1", {"extractor": extractor}).content
    assert "[the plan](https://a.example/files/plan.html), along with a map, a note and a survey" in content
    assert "data:" not in content


def test_a_layout_table_is_not_a_table(extract):
    html = f"<title>Bridge</title><table><tr><td><ul>{MENU}</ul><td><h1>Bridge</h1>{BODY}</table>"
    assert extract(html) == "\n\n".join(STORY)


def test_a_formula_appears_once(extract):
    extra = r"""<p>The load on each arch is <span class="katex"><math><mi>w</mi><annotation
        encoding="application/x-tex">\frac{w}{3}</annotation></math><span>w3</span></span> at most.</p>"""
    assert r"The load on each arch is `$\frac{w}{3}$` at most." in extract(article(extra))


@both_extractors
@pytest.mark.parametrize(
    "hiding", ["hidden", 'style="color:red; DISPLAY: none"', 'style="visibility:hidden"']
)
def test_hidden_text_is_dropped_unless_it_is_all(extract, extractor, hiding):
    assert extract(f"<p>Closed today.</p><div {hiding}>{BODY}</div>", extractor=extractor) == "Closed today."
    assert STORY[1] in extract(f"<nav><ul>{MENU}</ul></nav><div {hiding}>{BODY}</div>", extractor=extractor)


def test_a_copy_for_small_screens_is_dropped(extract):
    copy = f"{BODY}<p>Work begins in June, and the ferry will run every half hour until it is finished.</p>"
    copy += "<p>Drivers are asked to use the northern road, where the weight limit has been lifted.</p>"
    content = extract(
        page(f'<article><div class="wide">{copy}</div><div class="narrow">{copy}</div></article>')
    )
    assert [content.count(paragraph) for paragraph in STORY] == [1] * 4


def test_a_repeated_paragraph_is_kept(extract):
    assert extract(article(f"<p>{STORY[0]}</p>" * 20)).count(STORY[0]) == 21


def test_a_pop_up_is_dropped(extract):
    terms = "<p>These terms govern your use of the site, and by reading on you agree to all of them.</p>" * 9
    assert extract(article(f'<div role="dialog">{terms}</div>')) == "\n\n".join(STORY)


def test_a_short_page_leaves_out_a_longer_footer(extract):
    html = (
        f'<div role="main"><p>This package has one module so far.</p></div><div class="footer">{BODY}</div>'
    )
    assert extract(html) == "This package has one module so far."


def test_a_closed_tab_is_readable(extract):
    text = "In the second phase the parapets will be taken down, numbered and put back stone by stone."
    assert text in extract(article(f'<div role="tabpanel" hidden><p>{text}</p></div>'))


@both_extractors
@pytest.mark.parametrize(
    "html", ["<p>Hi there.</p>", "Hi there.", "<h1>Hi there.</h1>", "<nav>Hi there.</nav>"]
)
def test_a_one_line_page_gives_its_line(extract, extractor, html):
    assert extract(f"<!doctype html>{html}", extractor=extractor, text=True) == "Hi there."


@both_extractors
@pytest.mark.parametrize("html", ["<!-- nothing -->", "<body><img src=a.png>", "<frameset></frameset>"])
def test_nothing_readable(extract, extractor, html):
    assert extract(f"<!doctype html>{html}", extractor=extractor) == "no_content"


@both_extractors
def test_control_characters_are_removed(extract, extractor):
    content = extract(
        article("<div>The mayor &#27;[31msigned\x07 the order, at last.</div>"), extractor=extractor
    )
    assert STORY[3] in content
    assert not re.search("[\x07\x1b]", content)


def test_selector(extract):
    html = article(
        '<div class="x">one <span class="x">two</span><i hidden>no</i></div><b class="x">three</b>'
    )
    assert extract(html, selector=".x", text=True) == "one two\n\nthree"
    assert extract(html, selector="h1") == "# Bridge to be rebuilt"
    assert extract(html, selector=".absent") == "no_content"
    assert extract(html, selector="p[") == "usage"


@both_extractors
def test_deep_nesting_loses_no_text(extract, extractor):
    html = f"<body>{'<div>' * 100_000}<p>{STORY[0]}</p><p>{STORY[1]}</p>"
    assert extract(html, extractor=extractor) == "\n\n".join(STORY[:2])


def test_unclosed_tags_lose_no_text(extract):
    html = "".join(f"<div><p>Stone {n} was lifted out, measured and put back again.</p>" for n in range(300))
    assert extract(f"<body>{html}", max_chars=0).count("Stone") == 300


@pytest.mark.parametrize(
    "unit",
    [
        "<h2>Part {n}</h2><p>Stone {n} was lifted out, <a href='/{n}'>measured</a> and put back again.</p>",
        "<table><tr><td>{n}<td>stone<tr><td>{n}<td>lime</table>",
        "<span hidden>{n}</span><a href='/{n}'>{n}</a><br>",
    ],
)
def test_cost_is_linear(unit):
    def cost(count):
        html = article("".join(unit.format(n=n) for n in range(count)))
        start = time.process_time()
        read_html(html, "https://a.example/", {})
        return time.process_time() - start

    assert min(cost(10_000), cost(10_000)) < 30 * min(cost(1000), cost(1000))


def test_the_default_engine_imports_nothing_heavy():
    script = f"""
import sys
from vera_cli.extract import html
from vera_cli.extract.model import classifier
html.read_html({article("")!r}, None, {{}}, True)
assert not classifier.shipped_model.cache_info().currsize
html.read_html({article("")!r}, None, {{}})
assert not {{"lxml", "readability", "numpy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_forest_agrees_with_walking_its_trees():
    splits = [Split(0, 0.5, 0, 2), Split(1, 0.3, 0, 1), Split(2, 0.7, 3, 4), Split(0, 0.2, 4, 5)]
    forest = build_forest(splits, [[1, 20, 7], [0, 100, 33]], 0.01, -0.5)
    rows = [tuple(random.Random(seed).choices([0, 0.2, 0.3, 0.5, 0.7, 1], k=3)) for seed in range(200)]
    steps = [
        ((1 if b <= 0.3 else 20) if a <= 0.5 else 7) + (0 if c <= 0.7 else 100 if a <= 0.2 else 33)
        for a, b, c in rows
    ]
    columns = [[{"a": a} for a, _, _ in rows], [{"b": b, "c": c} for _, b, c in rows]]
    assert forest.chances(columns) == pytest.approx([chance(total * 0.01 - 0.5) for total in steps])


@pytest.mark.skipif(not SPHINX_PAGE.exists(), reason="needs Debian's python3.11-doc")
def test_a_manual_page_is_clean_and_whole():
    html = SPHINX_PAGE.read_text(encoding="utf-8")
    whole = read_html(html, None, {"selector": "[role=main]", "text": True}).content
    found = read_html(html, None, {"text": True}).content
    assert found.split() == whole.partition("\n")[2].split()


def test_a_brief_loses_its_byline(extract):
    brief = "".join(f"<p>{paragraph[:100]}.</p>" for paragraph in STORY)
    content = extract(page(f'<h1>Bridge to be rebuilt</h1><p class="byline">By the desk, 3 March</p>{brief}'))
    assert content.startswith("The town council")


def test_markdown_has_no_gaps_except_in_code(extract):
    content = extract(article("<p>Before the gap.<br><br><br>After it.</p><pre>a = 1\n\n\nb = 2</pre>"))
    assert "Before the gap.\n\nAfter it." in content and "a = 1\n\n\nb = 2" in content


def test_a_thread_loses_its_reply_links(extract):
    posts = [STORY[0][:75], "Close the road.", "Thanks, that helped!", STORY[1][:70]]
    thread = "".join(
        f"<div class=post><span class=user>user{number}</span><div class=body><p>{text}</p></div>"
        "<a href=#>Reply</a></div>"
        for number, text in enumerate(posts)
    )
    content = extract(page(f"<h1>Bridge to be rebuilt</h1>{thread}"))
    assert (
        all(text.strip() in content for text in posts) and "Reply" not in content and "\n\n\n" not in content
    )
