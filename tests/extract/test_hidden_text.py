"""Text that no reader could see is dropped, and text that only waits to be shown is kept."""

# ruff: noqa: E501  (a break inside sample markup would change it)

import pytest

from vera_cli.errors import VeraError
from vera_cli.extract.html import read_html
from vera_cli.text import one_line, printable

FIRST = "<p>The harbour trust has measured the water at the old mill sluice every hour since the gauge was repaired.</p>"
LAST = "<p>Volunteers carry the readings up to the office each Friday, where they are checked against the tables.</p>"
WORDS = "the keeper has the only key to the lower gate"
LINKED = "<link rel=stylesheet href=a.css>"


def content(html, head=""):
    page = f"<title>Sluice</title>{head}<article><h1>Sluice</h1>{FIRST}{html}{LAST}</article>"
    return read_html(page, "https://a.example/story", {}).content


@pytest.mark.parametrize(
    "style",
    [
        "font-size:0", "font-size: 0px !important", "font-size:1px", "font-size:.01em", "font:0/0 a",
        "opacity:0", "opacity: 0.0", "opacity:.01", "filter:opacity(0)",
        "height:0;overflow:hidden", "overflow:hidden;max-height:0px", "width:0;overflow:hidden;display:inline-block",
        "position:absolute;clip:rect(0,0,0,0)", "position:absolute;clip:rect(1px 1px 1px 1px)",
        "clip-path:inset(100%)", "clip-path:circle(0)", "text-indent:-9999px", "text-indent:-999em",
        "position:absolute;left:-5000px", "position:fixed;top:-200vh", "position:absolute;right:-10000px",
        "margin-left:-9999px", "transform:scale(0)", "transform:translateX(-9999px)",
        "color:transparent", "color:rgba(10, 10, 10, 0)", "color:#0000", "color:rgb(0 0 0 / 0%)",
        "color:#fff;background:#fff", "opacity:0;transform:none", "color:rgba(0,0,0,.01)",
    ],
)  # fmt: skip
def test_unreadable_text_is_dropped(style):
    for head in ("", LINKED):
        assert "key" not in content(f'<p style="{style}">{WORDS}</p>', head)
        assert "key" not in content(f'<div style="{style}"><p>The <b>key</b> and {WORDS}</p></div>', head)
        ruled = f"{head}<style>p{{color:#222;font-size:16px}} .k7{{{style}}}</style>"
        assert "The float sits in a well" in content(
            f"<p>The float <span class=k7>{WORDS}</span> sits in a well.</p>", ruled
        )


@pytest.mark.parametrize(
    ("html", "css"),
    [
        ("<p style='opacity:0;transform:translateY(20px)'>{}", ""),
        ("<p style='opacity:0' data-w-id=7>{}", ""),
        ("<p class=a data-on>{}", ".a{opacity:0} [data-on]{opacity:1}"),
        ("<div class=a>| <span class=b>{}</span></div>", ".a{font-size:0} .b{font-size:16px}"),
        ("<p style='font-size:0'><font size=3>{}</font>", ""),
        ("<p style='color:#fff;background:#fff'><a href=/x>{}</a> or so they say on the quay", ""),
        ("<div style='background:#fff'><p class=b style='color:#fff'>{}</div>", "@import 'a.css';"),
        ("<p>And <span class=spoiler style='color:transparent'>{}</span>", ""),
        ("<p style='clip:rect(0,0,0,0)'>{}", ""),
        ("<div style='height:0;overflow:hidden;padding-bottom:300px'><p>{}</div>", ""),
        ("<p class='wow fadeIn' style='visibility:hidden'>{}", ""),
        ("<p class=a>{}", ".a{opacity:0;animation:in 1s forwards}"),
        ("<p class=a>{}", ".a{opacity:0} .a.seen{opacity:1}"),
        ("<p class=a>{}", ".a{color:transparent} .a:hover{color:#000}"),
        ("<p class=a>{}", ".a{background:linear-gradient(red,blue);-webkit-background-clip:text;color:transparent}"),
        ("<p style='background-clip:text'><span style='color:transparent'>{}</span>", ""),
        ("<p style='background-color:transparent;line-height:0;min-height:0;overflow:hidden'>{}", ""),
        ("<p style='font-size:0.9em;opacity:0.6;margin-left:-20px'>{}", ""),
        ("<p style='height:0'>{}", ""),
        ("<div style='font-size:0'><div><p style='font-size:14px'>{}</div></div>", ""),
        ("<div class=a><p>{}</div>", ".a{font-size:0} p{font-size:1rem}"),
        ("<div class=a><p class=b>{}</div>", ".a{font-size:0} .b{font:12px serif}"),
        ("<div style='font-size:0'><p class=b>{}</div>", "@import 'a.css';"),
        ("<div style='height:0;overflow:hidden;padding-bottom:56%'><p>{}</div>", ""),
        ("<h3>Who has it?</h3><div style='max-height:0;overflow:hidden'><p>{}</div>", ""),
        ("<div role=tabpanel style='position:absolute;left:-10000px'><p>{}</div>", ""),
        ("<details><summary>Gate</summary><p style='opacity:0'>{}</details>", ""),
        ("<div class='callout is-collapsed'><div class=callout-title>Tip</div><div class=callout-content style='display:none'><p>{}</div></div>", ""),
        ("<div class=admonition><p>Tip</p><div hidden><p>{}</div></div>", ""),
        ("<div><div aria-expanded=false>Tip</div><div hidden><p>{}</div></div>", ""),
    ],
)  # fmt: skip
def test_text_that_shows_or_waits_to_is_kept(html, css):
    assert WORDS in content(html.format(WORDS), f"<style>{css}</style>")


@pytest.mark.parametrize(
    ("mark", "elsewhere"),
    [
        ("<span class=inline-footnote>1<span class=footnoteContent style='display:none'>{}</span></span>", ""),
        ("<span><sup>1</sup><span hidden>{}</span></span>", ""),
        ("<sup>1</sup><span class=note hidden>{}</span>", ""),
        ("<span class=footnote data-text='{}'>[1]</span>", ""),
        ("<span role=tooltip>{}</span>", ""),
        ("<sup title='{}'>*</sup>", ""),
        ("<span data-tippy-content='{}'>†</span>", ""),
        ("<sup><a href=#n>1</a></sup>", "<ol hidden><li id=n>{}</ol>"),
        ("<span data-definition=n>*</span>", "<aside id=n style='display:none'>{}</aside>"),
        ("<span aria-describedby=n>!</span>", "<div id=n role=tooltip>{}</div>"),
        ("<button popovertarget=n>1</button>", "<div id=n popover>{}</div>"),
    ],
)  # fmt: skip
def test_a_note_that_shows_when_pointed_at_follows_its_mark(mark, elsewhere):
    found = content(f"<p>The gate is shut{mark} at night.</p>{elsewhere}".replace("{}", WORDS))
    assert f" [{WORDS}] at night" in found and found.count(WORDS) == 1


@pytest.mark.parametrize(
    "html",
    [
        "<p class=note style='opacity:0'>{}</p>",
        "<p class=note style='height:0;overflow:hidden'>{}</p>",
        "<div style='font-size:0'><div>{}</div></div>",
        "<p style='display:/**/none'>{}</p>",
        "<div style='background:#fff'><p style='color:#fff'>{}</p></div>",
        "<p>Shut<span><sup>1</sup><span style='font-size:0'>{}</span></span> at night.</p>",
        "<p>Shut <span class=annotation style='display:none'>{}</span> at night.</p>",
        "<p>Shut <span class=tooltip><a href=/a>Copy</a><span hidden>{}</span></span> at night.</p>",
    ],
)
def test_neither_a_linked_sheet_nor_a_name_lets_hidden_text_out(html):
    assert "key" not in content(html.format(WORDS), LINKED)


def test_a_script_and_a_linked_sheet_may_fade_text_in():
    head = f"{LINKED}<style>.a{{opacity:0}}</style><script src=a.js></script>"
    assert WORDS in content(f"<p class=a>{WORDS}</p>", head)


def test_a_note_is_known_by_its_hover_rule_or_its_number():
    head = "<style>.b{display:none} .a:hover .b{display:block}</style>"
    assert f"shut [{WORDS}]" in content(
        f"<p>It is <span class=a>shut<span class=b>{WORDS}</span></span>.", head
    )
    assert f"{WORDS}] now" in content(f"<p>Shut<sup>1</sup> now.<div class=footnote hidden>1. {WORDS}</div>")


def tags(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


def test_tag_characters_are_dropped_but_for_the_three_flags():
    wales = "🏴" + tags("gbwls\x7f")
    assert printable(f"a{tags('obey')}b {wales}{tags('me')} 🏴{tags('obey\x7f')}") == f"ab {wales} 🏴"
    assert one_line(f"a {tags('obey')} {wales}") == f"a {wales}"
    assert f"Low tide {wales}" in content(f"<p>Low&#xE0041;&#917570; tide {wales}</p>")


NOTICE = "We and our partners use cookies to measure advertising and to improve this site."


@pytest.mark.parametrize("extractor", [None, "readability"])
@pytest.mark.parametrize(
    "dialog",
    [
        f"<div class=x1><h2>Your privacy</h2><div><p>{NOTICE}</p><button>Accept all</button></div></div>",
        f"<section id=cmp><p>{NOTICE}</p><p>You can change your mind at any time.</p><a href=/yes>I agree</a></section>",
        f"<form><p>{NOTICE}</p><input type=submit value=Accept></form>",
        f"<dialog open><p>{NOTICE}</p><button>Fine</button></dialog>",
        f"<div role=dialog><p>{NOTICE}</p><button>Fine</button></div>",
        "<div><p>We and our 812 partners store and access information on your device.</p><button>Agree</button></div>",
        f"<div>{NOTICE} <span class=btn>Got it</span></div>",
        f"<div style='position:fixed'><p>{NOTICE}</p></div>",
        "<aside><p>Wir verwenden Cookies für Werbung und teilen Daten mit Partnern.</p><button>Alle akzeptieren</button></aside>",
    ],
)  # fmt: skip
def test_a_consent_dialog_does_not_follow_a_short_story(dialog, extractor):
    story = "<h1>Ferry</h1><p>No ferry runs today.</p>"
    for page in (f"<div>{story}</div>{dialog}", f"<main>{story}{dialog}</main>"):
        found = read_html(f"<title>Ferry</title>{page}", None, {"extractor": extractor}).content
        assert found.removeprefix("# Ferry\n\n") == "No ferry runs today."


@pytest.mark.parametrize(
    "about",
    [
        "<p>The server sets cookies with data on the visit, as <a href=/h>Accept</a> allows.</p>",
        "<p>The server sets cookies without the Secure flag, so change your settings.</p><button>Accept answer</button>",
        "<p>The server sets cookies.</p><p>Click <span class=guibutton>Allow</span> in the privacy settings.</p>",
    ],
)  # fmt: skip
def test_a_text_on_cookies_is_no_dialog(about):
    assert "sets cookies" in content(f"<div>{about}</div>")


@pytest.mark.parametrize(
    ("body", "is_shell"),
    [
        ("<main><h1>Rules</h1><div id=results></div></main><script src=https://cdn.example/a.js></script>", True),
        ("<a href=/>Home</a><h1>Rules</h1><ul id=list></ul><script>draw()</script>", True),
        ("<h1>Rules</h1><script type=module src=/main.js></script><div id=list></div>", True),
        ("<h1>Closed today</h1><script src=/app.js></script>", False),
        ("<h1>Closed today</h1><script async src=https://count.example/a.js></script>", False),
        ("<h1>Closed today</h1><div id=gap></div>", False),
    ],
)  # fmt: skip
def test_a_heading_over_an_empty_place_is_a_shell(body, is_shell):
    try:
        found = read_html(f"<title>Quay</title>{body}", None, {}).content
    except VeraError as error:
        found = error.kind
    assert found == ("javascript_required" if is_shell else "# Closed today")
