"""A story that is only in a page's embedded data is read from there, and no other is."""

import json

import pytest

from vera_cli.api import VeraError

URL = "https://post.example/news/six-winters"
TITLE = "Six winters at the sluice"
PARAGRAPHS = [
    "The harbour trust has measured the water at the old mill sluice every hour, for six full winters.",
    "Volunteers carry the readings up to the office each Friday, where they are checked against the tables.",
    "Most of the trouble comes from weed, which wraps itself around the float late in the summer.",
    "A fuller account will be read at the annual meeting, and then placed in the town library.",
]
TEXT = "\n\n".join(PARAGRAPHS)
HTML = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
OTHER = "<p>The ferry will run twice a day from April, and tickets are to be sold on the quay.</p>" * 9
POST = {"title": TITLE, "body": HTML}


def page(scripts, shown=f"<h1>{TITLE}</h1>", title=TITLE):
    menu = "<nav><a href=/news>News</a> <a href=/boats>Boats</a></nav>"
    main = f"<main>{shown}<div id=app></div></main>"
    return f"<title>{title}</title>{menu}{main}{scripts}<script src=/a.js></script>"


def data(value, attributes="type=application/json"):
    return f"<script {attributes}>{json.dumps(value).replace('</', '<' + chr(92) + '/')}</script>"


def linked(**fields):
    return data(
        {"@graph": [{"@type": "WebSite"}, {"@type": "NewsArticle", **fields}]}, "type=application/ld+json"
    )


def flight(*chunks):
    return "".join(f"<script>self.__next_f.push({json.dumps([1, chunk])})</script>" for chunk in chunks)


CARRIERS = {
    "JSON-LD": linked(headline=TITLE, articleBody=TEXT),
    "JSON-LD text": linked(text=TEXT),
    "Next": data({"props": {"pageProps": {"related": [{"title": "Ferry", "body": OTHER}], "post": POST}}}),
    "by its slug": data({"all": [{"slug": "ferry", "html": OTHER}, {"slug": "six-winters", "html": HTML}]}),
    "state": f"<script>window.__INITIAL_STATE__ = {json.dumps({'items': {'17': POST}})};start()</script>",
    "parsed string": f"<script>window.__DATA__=JSON.parse({json.dumps(json.dumps(POST))})</script>",
    "literal": f"<script>var pageData = {{user: undefined, "
    f"post: {{title: '{TITLE}', content: '{HTML}',}}}}</script>",
    "Nuxt 2": "<script>window.__NUXT__=(function(a,b){return {layout:'default',"
    f"data:[{{article:{{id:7,title:a,draft:!1,body:{json.dumps(HTML)}}}}}]}}}}('{TITLE}',null))</script>",
    "Nuxt 3": data(
        [["ShallowReactive", 1], {"data": 2, "self": 1}, {"title": 3, "body": 4}, TITLE, HTML],
        "type=application/json id=__NUXT_DATA__",
    ),
    "server components": flight(
        f"1a:T{len(HTML):x},", HTML, f'5:["$","div",null,{{"title":"{TITLE}","html":"$1a"}}]\n'
    ),
}
BODIES = {
    "lines": "\n".join(PARAGRAPHS),
    "strings": PARAGRAPHS,
    "sections": [{"paragraphs": PARAGRAPHS[:2]}, {"paragraphs": PARAGRAPHS[2:]}],
    "blocks in a string": json.dumps([["$r", "p", None, {"children": one}] for one in PARAGRAPHS]),
    "WordPress": {"rendered": HTML},
    "typed": [{"type": "text", "content": one} for one in PARAGRAPHS] + [{"type": "promo", "html": OTHER}],
    "Editor.js": {"blocks": [{"type": "paragraph", "data": {"text": one}} for one in PARAGRAPHS]},
    "Portable Text": [
        {
            "_type": "block",
            "style": "normal",
            "children": [{"_type": "span", "text": part} for part in (one[:9], one[9:])],
        }
        for one in PARAGRAPHS
    ],
    "Contentful": {
        "nodeType": "document",
        "content": [
            {"nodeType": "paragraph", "content": [{"nodeType": "text", "value": one}]} for one in PARAGRAPHS
        ],
    },
}
NOT_ITS_OWN = {
    "related": data({"relatedPosts": [{"title": TITLE, "body": OTHER}]}),
    "another title": data({"post": {"title": "The ferry returns", "body": OTHER}}),
    "a shorter title": data({"posts": [{"title": "Six winters at the", "body": OTHER}, {"title": "Weed"}]}),
    "the site": data({"site": {"name": TITLE, "content": OTHER}}),
    "a list": data({"posts": [{"body": OTHER}, {"body": OTHER}]}),
    "interface": data({"i18n": {"article": {"body": OTHER}}}),
    "consent": data({"title": TITLE, "cookieConsent": {"text": OTHER}, "settings": {"text": OTHER}}),
}


@pytest.mark.parametrize("name", CARRIERS)
def test_the_story_is_found_in_each_carrier(library, name):
    read = library.extract(page(CARRIERS[name]), url=URL)
    assert read.content == TEXT and "the page's data" in read.notices[0]


@pytest.mark.parametrize("name", BODIES)
def test_each_form_of_body_keeps_its_paragraphs(library, name):
    assert library.extract(page(data({"title": TITLE, "content": BODIES[name]}))).content == TEXT


def test_markdown_is_written_as_the_options_ask(library):
    html = page(
        data({"title": TITLE, "body": f"# {TITLE}\n\n{TEXT}\n\n## Tides\n\nSee [the table](/tides)."})
    )
    ending = "## Tides\n\nSee [the table](https://post.example/tides)."
    assert library.extract(html, url=URL).content == f"{TEXT}\n\n{ending}"
    assert library.extract(html, text=True).content.endswith("Tides\n\nSee the table.")


def test_blocks_keep_their_structure(library):
    blocks = [
        {"type": "paragraph", "text": TEXT},
        {"type": "heading", "level": 3, "text": "Kit"},
        {"type": "list", "items": ["float", "rope"]},
        {"type": "code", "code": "a <b> c"},
    ]
    content = library.extract(page(data({"title": TITLE, "blocks": blocks}))).content
    assert content.endswith("### Kit\n\n- float\n- rope\n\n```\na <b> c\n```")


def test_the_story_at_the_address_beats_a_longer_one_of_the_same_title(library):
    posts = [{"title": TITLE, "slug": "last-year", "body": OTHER}, {**POST, "slug": "six-winters"}]
    assert library.extract(page(data({"posts": posts})), url=URL).content == TEXT


def test_the_whole_title_beats_its_start(library):
    posts = [{"title": TITLE, "body": OTHER}, {"title": f"{TITLE}: part 2", "body": HTML}]
    assert library.extract(page(data({"posts": posts}), "", f"{TITLE}: part 2 | Post")).content == TEXT


def test_plain_text_with_bullets_keeps_its_signs(library):
    html = page(linked(headline=TITLE, articleBody=f"{TEXT}\n\n- 2*3*4\n- List<String>"))
    assert library.extract(html, text=True).content.endswith("2*3*4\n- List<String>")


@pytest.mark.parametrize(
    ("block", "written"),
    [
        ({"type": "table", "rows": [["Year", "Sunk"], [2020, {"value": 0}]]}, "| 2020 | 0 |"),
        ({"type": "paragraph", "children": [{"text": "10"}, {"text": "6", "format": 64}]}, "10^6"),
        ({"type": "list", "listType": "number", "start": 4, "items": ["rope"]}, "4. rope"),
    ],
)
def test_blocks_keep_their_numbers(library, block, written):
    blocks = [{"type": "paragraph", "text": TEXT}, block]
    assert library.extract(page(data({"title": TITLE, "blocks": blocks}))).content.endswith(written)


def test_a_teaser_gives_way_to_its_story(library):
    assert library.extract(page(data(POST), f"<p>{PARAGRAPHS[0]}</p>")).content == TEXT


def test_a_shell_takes_the_title_of_its_story(library):
    read = library.extract(page(data({"article": POST}), "", "Estuary Post"))
    assert (read.title, read.content) == (TITLE, TEXT)


@pytest.mark.parametrize("count", [1, 3])
def test_a_story_that_the_page_shows_stays(library, count):
    shown = f"<h1>{TITLE}</h1><p>{' '.join(PARAGRAPHS[:3])}</p>" + "".join(
        f"<p>{one}</p>" for one in PARAGRAPHS[1:count]
    )
    assert "ferry" not in library.extract(page(data({"title": TITLE, "body": OTHER * 2}), shown)).content


@pytest.mark.parametrize("name", NOT_ITS_OWN)
def test_other_texts_are_not_taken_for_the_story(library, name):
    with pytest.raises(VeraError) as caught:
        library.extract(page(NOT_ITS_OWN[name]), url=URL)
    assert caught.value.kind == "javascript_required"


@pytest.mark.parametrize("flag", [False, "False"])
def test_a_paywall_is_respected(library, flag):
    scripts = linked(headline=TITLE, articleBody=TEXT, isAccessibleForFree=flag) + data(POST)
    read = library.extract(page(scripts, f"<h1>{TITLE}</h1><p>{PARAGRAPHS[0]}</p>"))
    assert read.content == PARAGRAPHS[0] and "subscribers" in read.notices[0]
