"""What `vera extract` reports about a page."""

import json

import pytest

BODY = "<p>The ferry leaves the north pier every morning, and returns when the tide allows it to.</p>"


@pytest.fixture
def check(vera):
    """Reads all the pages in one run, and compares one field of each with its expected value."""

    def run(field, cases, url="https://harbour.example/notes/17"):
        paths = [vera.write(f"{index}.html", page + BODY) for index, page in enumerate(cases)]
        replies = vera("extract", *paths, "--json", *(["--url", url] if url else [])).lines
        assert [reply["error"] for reply in replies] == [None] * len(cases)
        assert {page: reply[field] for page, reply in zip(cases, replies, strict=True)} == cases

    return run


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def linked(data):
    return (
        f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'
    )


def test_title_order(check):
    social = meta("twitter:title", "Bird") + meta("og:title", "Graph")
    check(
        "title",
        {
            "<title>Own</title>" + social + "<h1>Heading</h1>": "Own",
            "<title> </title>" + social: "Graph",
            meta("twitter:title", "Bird"): "Bird",
            social + "<svg><title>Icon</title></svg>": "Graph",
            "<h1>Heading</h1>": None,
            "<title>Two\n  lines &amp; &#27;more</title>": "Two lines & more",
            f"<title>{'x' * 5000}</title>": "x" * 499 + "…",
        },
    )


def test_a_heading_wins_only_where_it_rewords_the_title(check):
    title = "<title>Best tide tables for sailors (2026)</title>"
    check(
        "title",
        {
            title + "<h1>The best tide tables for sailors</h1>": "The best tide tables for sailors",
            title + "<h1>Tide tables</h1>": "Best tide tables for sailors (2026)",
        },
    )


def test_site_name_leaves_the_title_only_when_confirmed(check):
    check(
        "title",
        {
            "<title>Tide tables | Pier Post</title>" + meta("og:site_name", "Pier Post"): "Tide tables",
            "<title>Pier Post: Tide tables</title>" + meta("og:site_name", "Pier Post"): "Tide tables",
            "<title>Tide tables - Pier Post</title><h1>Tide tables</h1>": "Tide tables",
            "<title>Tide tables - Pier Post</title>" + meta("og:title", "Tide tables"): "Tide tables",
            "<title>Tide tables - Harbour</title>": "Tide tables",
            '<title>Pier Post - Tides</title><h1><a href="/">Pier Post</a></h1>': "Tides",
            "<title>潮汐表_码头日报</title><h1>潮汐表</h1>": "潮汐表",
            "<title>Tide tables - Pier Post</title>": "Tide tables - Pier Post",
            "<title>Tide tables - Pier Post</title><h1>Pier Post</h1>": "Tide tables - Pier Post",
            "<title>Tides - a primer</title>" + meta("og:title", "Read this"): "Tides - a primer",
            "<title>Tides: a primer | Harbour</title><h1>Tides: a primer</h1>": "Tides: a primer",
        },
    )


def test_favicon(check):
    fallback = "https://www.google.com/s2/favicons?sz=32&domain=harbour.example"
    check(
        "favicon",
        {
            '<link rel="icon" href="i.png">': "https://harbour.example/notes/i.png",
            '<link rel="SHORTCUT Icon" href=" /i.ico ">': "https://harbour.example/i.ico",
            '<base href="//cdn.example/a/"><link rel=icon href=i.png>': "https://cdn.example/a/i.png",
            '<base href="http://[bad"><link rel=icon href=/i.png>': "https://harbour.example/i.png",
            '<link rel=icon href="data:,"><link rel=icon href=/b.png>': "https://harbour.example/b.png",
            '<link rel=icon href="javascript:go()">': fallback,
            '<link rel=icon href="http://[bad">': fallback,
            '<link rel=mask-icon href="/m.svg">': fallback,
        },
    )


def test_image(check):
    check(
        "image",
        {
            meta("og:image", "/a b.jpg"): "https://harbour.example/a%20b.jpg",
            meta("og:image", "file:///a.jpg") + meta("twitter:image", "/t"): "https://harbour.example/t",
            linked({"@type": "Article", "image": {"url": "/l.jpg"}}): "https://harbour.example/l.jpg",
        },
    )


def test_image_of_a_page_without_an_address(check):
    canonical = '<link rel=canonical href="https://pier.example/a">'
    image = meta("og:image", "/a.jpg")
    check("image", {image: None, canonical + image: "https://pier.example/a.jpg"}, url=None)


def test_description_site_and_language(check):
    plain = '<meta name="Description" content="Plain">'
    check("description", {plain: "Plain", plain + meta("og:description", "Social"): "Social", "": None})
    check(
        "site", {meta("og:site_name", "Pier"): "Pier", linked({"@type": "WebSite", "name": "Quay"}): "Quay"}
    )
    check(
        "language", {"<html lang=de>": "de", meta("og:locale", "pt_BR"): "pt-BR", "<html lang={{x}}>": None}
    )


def test_author(check):
    paper = '<meta name=citation_author content="Quay, Ada"><meta name=citation_author content="Bo">'
    graph = [{"@type": "NewsArticle", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ada O&#39;Quay"}]
    check(
        "author",
        {
            '<meta name="author" content="Ada Quay">': "Ada Quay",
            linked({"@graph": graph}): "Ada O'Quay",
            linked({"@type": "Article", "author": [{"name": "Ada"}, "Bo"]}): "Ada, Bo",
            paper: "Ada Quay, Bo",
            "<h1>Tides</h1><p>By <a href=/p>Ada Quay</a> on 3 May 2024</p>": "Ada Quay",
            "<h1>Tides</h1><p>Written by Ada Quay | 4 min</p>": "Ada Quay",
            "<h1>Gezeiten</h1><p>Von Jörg Kai</p>": "Jörg Kai",
            "<h1>潮汐</h1><p>作者：王海</p>": "王海",
            meta("author", "Pier") + meta("og:site_name", "Pier") + "<a rel=author>Ada</a>": "Ada",
            "<h1>Tides</h1><p>By the time we came it was dark.</p>": None,
            meta("article:author", "https://social.example/ada"): None,
            '<div class="testimonial"><span class="author">Glad Customer</span></div>': None,
            linked({"@type": "Product", "review": {"author": "Bo"}}) + "<b class=author>Bo</b>": None,
        },
    )


def test_published(check):
    check(
        "published",
        {
            meta("article:published_time", "2024-05-03T23:30:00-07:00"): "2024-05-03",
            linked({"@type": "BlogPosting", "datePublished": "2024-05-03"}): "2024-05-03",
            '<time datetime="2024-05-03">Friday</time>': "2024-05-03",
            "<h1>Tides</h1><p>Updated June 1, 2025</p><p>Published May 3rd, 2024</p>": "2024-05-03",
            "<h1>Tides</h1><p>Updated June 1, 2025</p>": "2025-06-01",
            '<html lang=en-US><p class="date">05/03/2024</p>': "2024-05-03",
            '<html lang=en-GB><p class="date">03/05/2024</p>': "2024-05-03",
            '<p class="date">03.05.2024</p>': "2024-05-03",
            '<p class="date">3. März 2024</p>': "2024-03-03",
            '<p class="date">3 de mayo de 2024</p>': "2024-05-03",
            '<p class="date">3 мая 2024 г.</p>': "2024-05-03",
            '<p class="date">2024年5月3日</p>': "2024-05-03",
            meta("article:published_time", "2024-02-31"): None,
            meta("article:published_time", "1970-01-01T00:00:00Z"): None,
            "<h1>Tides</h1><p>10 Marinas 2024</p><footer>© 2024</footer>": None,
            '<aside><time datetime="2024-05-03">Another story</time></aside>': None,
        },
    )
    check("published", {"": "2024-05-03"}, url="https://harbour.example/2024/05/03/tides")


def test_broken_linked_data_is_passed_over(check):
    blocks = [
        '{"@type": "Article", "author": ',
        '{"a":' * 50_000,
        '{"a": ' + "9" * 5000 + "}",
        {"@type": {"a": 1}, "@id": [], "@graph": 3},
        {"@type": "Article", "author": [[{}], None, {"@id": {}}, {"name": 4}], "datePublished": 2024},
        {"@type": "Article", "@id": "#self", "author": {"@id": "#self"}},
    ]
    check("author", {linked(block) + meta("author", "Ada"): "Ada" for block in blocks})
