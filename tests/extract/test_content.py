"""What the engine keeps whole, fills in and leaves out, on a small page for each kind."""

import pytest

from tests.extract.test_extraction import BODY, MENU, STORY, article, page
from vera_cli.extract.html import read_html

DATED = '<meta property="article:published_time" content="2024-05-03">'
ROWS = [
    ("Arch", "Span", "State"),
    ("North", "12", "Sound"),
    ("Middle", "15", "Cracked"),
    ("South", "12", "Lost"),
]


def read(html, **options):
    return read_html(html, "https://a.example/", options).content


def table(cell):
    return "<table>" + "".join(f"<tr>{''.join(map(cell.format, row))}</tr>" for row in ROWS) + "</table>"


@pytest.mark.parametrize(
    "cell", ["<td>{}", "<td><div>{}</div>", "<td><p><b>{}</b></p>", "<td><span class=meta>{}"]
)
@pytest.mark.parametrize("wrapper", ["{}", "<div class=widget><div>{}</div></div>", "<figure>{}</figure>"])
def test_a_table_keeps_every_row(cell, wrapper):
    content = read(article(wrapper.format(table(cell)), DATED), text=True)
    assert "\n".join("\t".join(row) for row in ROWS) in content


def test_a_table_at_the_end_of_the_text_is_kept():
    content = read(page(f"<article><h1>Bridge</h1><div>{BODY}{table('<td><div>{}</div>')}</div></article>"))
    assert "| South | 12 | Lost |" in content


@pytest.mark.parametrize(
    ("inserted", "words"),
    [
        ("<aside><h4>Spandrel</h4><p>A spandrel is the wall between an arch and the road.</p></aside>",
         "spandrel is the wall"),
        ("<ul><li>Lime<li><a href=/sand>Sand</a><li>Water<li>Share</ul>", "- Lime\n- Sand\n- Water\n- Share"),
        ("<dl><dt>Voussoir<dd>A wedge<dt>Pier<dd>A leg</dl>", "Voussoir\n\nA wedge\n\nPier\n\nA leg"),
        ("<div class=widget><pre>make arch</pre></div>", "make arch"),
        ("<p>Not so.</p>", "Not so."),
        ("<blockquote><p>It will stand.</p><footer><a href=/ann>Ann Weaver</a></footer></blockquote>",
         "It will stand.\n\nAnn Weaver"),
        ("<p>The papers that were put before the meeting can be had from the clerk, or here:</p>"
         "<ul><li><a href=/1.pdf>Survey</a><li><a href=/2.pdf>Estimate</a></ul>", "- Survey\n- Estimate"),
    ],
    ids=["aside", "list", "definitions", "code", "short line", "quotation", "links led up to"],
)  # fmt: skip
def test_no_hole_inside_the_text(inserted, words):
    assert words in read(article(inserted, DATED), text=True)


@pytest.mark.parametrize(
    "inserted",
    [
        "<div class=ad-slot>Advertisement</div>",
        "<div class=newsletter><p>Get the briefing from our newsroom, free, every day of the week.</p>"
        "<form><button>Sign up</button></form></div>",
        "<ul class=related><li><a href=/a>Ferry fares to rise</a><li><a href=/b>New slipway opens</a></ul>",
        f"<aside class=pullquote><blockquote>{STORY[2][:80]}</blockquote></aside>",
    ],
    ids=["advertisement", "newsletter", "teasers", "pull quote"],
)
def test_furniture_inside_the_text_is_dropped(inserted):
    assert read(article(inserted, DATED)) == "\n\n".join(STORY)


@pytest.mark.parametrize(
    "notes",
    [
        "<footer class=footnotes><ol><li id=n1>By the clerk's count. <a href=#r1>↩</a></ol></footer>",
        "<div class=smallprint><p><a name=n1 href=#r1>[1]</a> By the clerk's count.</p></div>",
    ],
)
def test_a_note_goes_with_its_mark(notes):
    marked = "<p>Forty lorries crossed it each day before the floods came.<sup><a href=#n1>1</a></sup></p>"
    content = read(page(f"<article><h1>Bridge</h1><div>{BODY}{marked}</div></article>{notes}", head=DATED))
    assert "By the clerk's count." in content


@pytest.mark.parametrize("name", ["class=gdpr-overlay", "id=cookieBar"])
def test_a_consent_notice_is_dropped(name):
    terms = (
        "<p>We and our partners store and read information on your device, and measure advertising.</p>" * 4
    )
    notice = f"<div {name}>{terms}<button>Accept all</button></div>"
    assert read(f"<title>Bridge</title>{notice}<div><h1>Bridge</h1><p>{STORY[0]}</p></div>") == STORY[0]


def test_a_section_about_cookies_is_kept():
    section = f"<div id=cookies><p>{STORY[3]} Allow cookies.</p><button>Copy</button></div>"
    assert "Allow cookies." in read(article(section))


def test_a_manual_keeps_its_main_element_and_nothing_else():
    members = "".join(
        f"<div class=memitem><h3 id=m{n}>span{n}</h3><div class=proto><code>int span{n}(<a href=A.html>Arch"
        f"</a> a)</code></div><dl><dt>Since:<dd>1.{n}<dt>See:<dd><a href=#m0>span0</a></dl></div>"
        for n in range(3)
    )
    html = f"""<title>Bridge</title><div class=navheader><a href=a.html>Prev</a> <a href=c.html>Next</a></div>
        <div class="document" role=main><div class=section><h1>Bridge</h1><p>{STORY[0]}</p>{members}
        <div class=highlight><pre>bridge.span0(north)</pre></div></div></div>
        <div class=sphinxsidebar><ul>{MENU}</ul></div>"""
    whole = read(html, selector="[role=main]", text=True)
    assert read(html, text=True) == whole.removeprefix("Bridge\n\n")


@pytest.mark.parametrize(
    "entry",
    [
        "<tr><td><a href=/f/{0}>Board {0}</a><td>{0}1<td><a href=/u/{0}>user{0}</a>",
        "<li><a href=/f/{0}>Board {0}</a>",
        "<div class=row><a href=/f/{0}>Board {0}</a></div>",
    ],
    ids=["table", "list", "divs"],
)
def test_an_index_gives_its_list(entry):
    holder = {"<tr": "table", "<li": "ul"}.get(entry[:3], "div")
    entries = "".join(map(entry.format, range(12)))
    content = read(
        page(f"<h1>Boards</h1><p>Welcome to the forum.</p><{holder}>{entries}</{holder}>", "Boards")
    )
    assert all(f"[Board {n}](https://a.example/f/{n})" in content for n in range(12))
    assert "Section A" not in content


def test_a_story_among_teasers_in_a_page_of_tables():
    sentence = "Городской совет во вторник решил восстановить старый каменный мост, закрытый после паводка."
    story = [f"{sentence} {n} {sentence}" for n in range(6)]
    teaser = "Паромная переправа подорожает с первого мая, сообщили в управлении порта"
    teasers = "".join(f"<div class=n{n % 2}><a href=/{n}>{teaser[n:]}</a> 12:0{n}</div>" for n in range(9))
    html = f"""<title>Мост восстановят</title><table class=t1><tr><td class=l><ul>{MENU}</ul><td class=c>
        <div class=zag>Мост восстановят</div><div class=tekst><p>{"<p>".join(story)}</div>
        <td class=r><b>Новости</b><div class=lenta>{teasers}</div>
        <tr><td colspan=3>© 2012 Вестник. <a href=/o>О нас</a></table>"""
    assert read(html) == "\n\n".join(story)


def test_a_heading_that_the_title_does_not_repeat_is_kept():
    content = read(page(f"<article><h1>Closed until further notice</h1>{BODY}</article>", "Valley news"))
    assert content.startswith("# Closed until further notice\n")


def test_images_are_those_of_the_story():
    figure = """<figure><img data-src=/arch.jpg alt=Arch><figcaption>After the floods.</figcaption>
        </figure><div class=ad><img src=/ad.jpg alt=Buy></div><p><img src=/plan.png alt=Plan></p>
        <div class=related><a href=/other><img src=/teaser.jpg alt=Other><h3>Ferry fares</h3></a></div>"""
    html = article(figure, DATED).replace("<header", "<div><img src=/masthead.png alt=Post></div><header")
    pictures = (
        "![Arch](https://a.example/arch.jpg)\n\nAfter the floods.\n\n![Plan](https://a.example/plan.png)"
    )
    assert read(html, images=True) == "\n\n".join([*STORY[:2], pictures, *STORY[2:]])
    assert read(html) == "\n\n".join(STORY)


def test_a_description_shown_in_two_places_is_given_once():
    html = article(f"<div class=summary><div class=text><p>{STORY[0]}</p></div></div>")
    assert read(html).count(STORY[0]) == 1


def test_a_warning_under_each_heading_is_kept():
    sections = "".join(
        f"<section><h2>Stage {n}</h2><p>{text}</p><div class=warning><p>{STORY[0]}</p></div></section>"
        for n, text in enumerate(STORY[1:])
    )
    assert read(page(f"<article><h1>Bridge</h1>{sections}</article>", head=DATED)).count(STORY[0]) == 3


HALF = "".join(f"<p>{paragraph}</p>" for paragraph in STORY[:2])


@pytest.mark.parametrize(
    ("main", "words"),
    [
        (f"<div class='banner banner-warning'>Not for lorries.</div><div>{BODY}</div>", "Not for lorries."),
        (f"<aside><h2>You need</h2><ul><li>200 g lime<li>3 stones</ul></aside><div>{BODY}</div>",
         "You need\n\n- 200 g"),
        (f"<div>{BODY}</div><div><h2>Key dates</h2><ul><li>March: work<li>June: ferry</ul></div>",
         "June: ferry"),
        (f"{BODY}<details><summary>Method</summary>We counted.</details>", "We counted."),
        (f"{BODY}<p>These are the crossings to be closed:</p><ul>{MENU}</ul>", "Section F"),
        (f"{HALF}<div class=share-price><p>The builder's shares closed at 41.20.</p></div>{HALF}", "41.20"),
        (f"{HALF}<div class=code-toolbar><pre>make arch</pre><button>Copy</button></div>{HALF}", "make arch"),
        (f"{HALF}<figure><figcaption>In metres</figcaption>{table('<td>{}')}</figure>{HALF}", "In metres"),
        (f"<p>{STORY[0]}</p><div class=menu><div>Soup 6</div><div>Risotto with beans and lemon 14</div>"
         "<div>Steak and kidney pudding 24</div><div>Apple tart 7</div></div>", "Soup 6"),
        ("".join(f"<div class=entry><div class=side>v{n}.0</div><p>{STORY[n]}</p></div>" for n in range(4)),
         "v2.0"),
    ],
    ids=["warning", "aside", "closing", "details", "links", "share", "code", "caption", "menu", "label"],
)  # fmt: skip
def test_what_stands_beside_the_paragraphs_is_kept(main, words):
    assert words in read(page(f"<h1>Bridge to be rebuilt</h1>{main}"), text=True)


def test_a_pointer_to_another_story_is_dropped():
    pointer = "<p>Read more: <a href=/beaches>The ten best beaches within an hour of the town</a></p>"
    assert read(article(pointer, DATED)) == "\n\n".join(STORY)


def test_selected_rows_stay_rows():
    assert "| North | 12 | Sound |" in read(article(table("<td>{}")), selector="tr")


def test_a_short_page_that_forwards_only_readers_without_scripts_is_read(vera):
    head = "<noscript><meta http-equiv=refresh content='0; url=noscript.html'></noscript>"
    assert STORY[0] in vera("extract", "-", stdin=f"<html><head>{head}</head><p>{STORY[0]}").out


def test_a_generated_manual_is_read_without_the_model(monkeypatch):
    monkeypatch.setattr("vera_cli.extract.html.shipped_model", None)
    inner = f"""<h1>Bridge</h1>{BODY}<div class=share><a href=/share>share()</a></div>
        <div class=prev-next-area><a href=a.html>previous</a></div>"""
    main = f"<div class=sidebar><ul>{MENU}</ul></div><div><article>{inner}</article></div>"
    html = page(main, "Bridge", "<meta name=generator content='mkdocs-1.6.1'>")
    assert read(html, text=True) == "\n\n".join([*STORY, "share()"])


def test_a_side_bar_inside_a_manuals_landmark_is_dropped():
    side = f"<aside class=sidebar><h1 class=app-name><a href='#/'>Team</a></h1><ol>{MENU}</ol></aside>"
    text = (
        f"<article class=markdown-section><h1 id=cache>Cache</h1>{BODY}<pre><code>make</code></pre></article>"
    )
    content = read(f"<title>Cache</title><main>{side}<section class=content>{text}</section></main>")
    assert content.startswith(STORY[0])


def test_a_cell_is_kept_whatever_its_name():
    rows = table("<td><div class=market-share><a href=/more>{}</a></div>")
    assert "Middle\t15\tCracked" in read(
        article(f"<p>The survey of the three arches found this:</p>{rows}"), text=True
    )


def test_a_doubtful_line_with_no_element_of_its_own_is_kept():
    text = f"<div class=sidebar>{BODY}Arches: 3 | Piers: 2{BODY.replace('e ', 'e, ')}</div>"
    assert "Arches: 3 | Piers: 2" in read(page(f"<h1>Bridge to be rebuilt</h1>{text}", head=DATED), text=True)


def test_a_manuals_last_section_is_kept_though_it_is_doubtful():
    fixes = "".join(f"<li><p>{text} <code>fix{n}()</code></p>" for n, text in enumerate(STORY * 4))
    link = "<ul><li><a href=/1>Subscribe to the newsletter</a></ul>"
    last = f"<div class=section id=ads><h2>Advertising</h2>{link}</div>"
    sections = f"<div class=section><h2>Fixes</h2><ul>{fixes}</ul></div>{last}"
    html = f"<title>Notes</title><div class=document><div class=section><h1>Notes</h1>{sections}</div></div>"
    assert read(html, text=True).endswith("Subscribe to the newsletter")


def test_the_price_under_a_products_name_is_kept():
    offer = (
        "<div class=sidebar><h1>Bridge kit</h1><div class=meta>$24.00</div><div class=meta>$19.00</div></div>"
    )
    others = "<div class=related><h2>See also</h2><div class=meta>$5.00</div></div>"
    content = read(f"<title>Bridge kit</title>{MENU}{offer}<div class=description>{BODY}</div>{others}")
    assert content.startswith("$24.00\n\n$19.00") and "$5.00" not in content
