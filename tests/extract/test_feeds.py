"""Feeds as lists of entries, and sitemaps as lists of URLs."""

import gzip
import json
import time

import pytest
from markdown_it import MarkdownIt

from tests.servers import reply
from vera_cli.api import Vera, VeraError
from vera_cli.extract.sitemaps import parse_sitemap
from vera_cli.mcp.tools import web_fetch

URL = "https://a.example/news/feed"
ENTRY = {
    "id": "e1",
    "title": "Ebb & flood",
    "url": "https://a.example/news/1",
    "published": "2024-03-04",
    "author": "Ann",
    "summary": "Low. High.",
}


def rss(*items, before=""):
    listed = "".join(f"<item>{item}</item>" for item in items)
    return f'{before}<rss version="2.0"><channel><title>Tides</title>{listed}</channel></rss>'


def urlset(*addresses):
    listed = "".join(
        f"<url><loc>{one}</loc><i:image><i:loc>/a.png</i:loc></i:image></url>" for one in addresses
    )
    return f'\n<?xml version="1.0"?><urlset xmlns:i="pictures">{listed}</urlset>'.encode()


RSS = rss(
    "<guid>e1</guid><title>Ebb &amp; flood</title><link>1</link><author>ann@a.example (Ann)</author>"
    "<pubDate>Mon, 04 Mar 2024 23:00:00 -0800</pubDate>"
    "<description><![CDATA[<p>Low.</p><script>x</script><p>High.</p>]]></description>"
)
FEEDS = {
    "rss": RSS,
    "a bare ampersand": RSS.replace("&amp;", "&"),
    "an entity of HTML, and a control": RSS.replace("Ebb ", "Ebb&nbsp;&#27;\x01"),
    "a tag left open": RSS.replace("<title>Tides", "<br><title>Tides"),
    "junk around it": f"\ufeff\r\n<?xml version='1.0'?><!-- <a> -->{RSS}<!-- cached -->junk",
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title><author><name>Ann</name></author>'
    '<entry><id>e1</id><title type="html">&lt;b>Ebb&lt;/b> &amp;amp; flood</title><link rel="edit" href="x"/>'
    '<link href="1"/><updated>2024-03-04T01:00:00+09:00</updated><content type="xhtml">'
    '<div xmlns="http://www.w3.org/1999/xhtml"><p>Low.</p><p>High.</p></div></content></entry></feed>',
    "rdf": '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns="http://purl.org/rss/1.0/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Tides</title></channel><item rdf:about="e1">'
    "<title>Ebb &amp; flood</title><link>1</link><dc:date>2024-03-04</dc:date><dc:creator>Ann</dc:creator>"
    "<description>Low. High.</description></item></rdf:RDF>",
    "json": '{"version": "https://jsonfeed.org/version/1.1", "title": "Tides", "items": [null, {"id": "e1", '
    '"title": "Ebb & flood", "url": "1", "date_published": "2024-03-04T10:00:00Z", '
    '"authors": [{"name": "Ann"}], "content_html": "<p>Low.<p>High."}]}',
}
LONG = rss(
    *(f"<guid>{n}</guid><title>Tide {n}</title><description>Word{n}x. </description>" for n in range(60))
)


@pytest.mark.parametrize("name", FEEDS)
def test_every_format_gives_the_same(library, name):
    page = library.extract(FEEDS[name].encode(), url=URL)
    assert (page.title, page.to_dict()["entries"]) == ("Tides", [ENTRY])
    assert page.content == "- [Ebb & flood](https://a.example/news/1)  \n  2024-03-04, Ann  \n  Low. High."


def test_the_command_gives_entries_whatever_the_type_and_from_the_cache(vera, serve):
    body = (
        '<?xml version="1.0" encoding="KOI8-R"?>' + rss("<title>Отлив</title>", before=f"<!--{' ' * 2000}-->")
    ).encode("koi8-r")
    server = serve(reply(body, headers={"Content-Type": "text/plain", "Cache-Control": "max-age=600"}))
    first, second = (vera("fetch", server.url, "--allow-private", "--json").json for _ in range(2))
    assert first == second and first["entries"][0]["title"] == "Отлив" and len(server.requests) == 1


def test_text_and_no_links(library):
    assert library.extract(RSS, url=URL, no_links=True).content.startswith("- Ebb & flood  \n")
    assert library.extract(RSS, url=URL, text=True).content.startswith(f"- Ebb & flood\n  {ENTRY['url']}\n")


@pytest.mark.parametrize(
    "text", ["a] (b) [c", "![a](https://b.example/)", "<img src=x>", "# *a* `b", "1. a\\"]
)
def test_a_feeds_text_stays_text(library, text):
    items = [{"title": text, "summary": text, "url": url} for url in ("https://a.example/(", "javascript:x")]
    page = library.extract(json.dumps({"version": "https://jsonfeed.org/version/1", "items": items}).encode())
    tokens = [child for token in MarkdownIt().parse(page.content) for child in token.children or ()]
    assert "".join(token.content for token in tokens if token.type == "text") == text * 4
    assert [token.attrs["href"] for token in tokens if token.attrs] == ["https://a.example/%28"]
    assert page.entries[1].url is None


def test_entities_are_never_expanded(library, serve, tmp_path):
    server, secret = serve(reply("secret")), tmp_path / "secret"
    secret.write_text("secret")
    entities = f'<!ENTITY a "aaaa"><!ENTITY b SYSTEM "{secret.as_uri()}"><!ENTITY c SYSTEM "{server.url}">'
    doctype = f'<!DOCTYPE rss SYSTEM "{server.url}" [{entities}]>'
    assert library.extract(rss("<title>&a;&b;&c;</title>", before=doctype)).entries[0].title == "&a;&b;&c;"
    assert parse_sitemap(doctype.encode() + urlset("https://a.example/&b;")).pages == [
        "https://a.example/&b;"
    ]
    assert not server.requests


def test_ids_are_distinct_and_outlast_new_entries_and_a_move(library):
    old = ["<title>A</title>", "<link>/b</link>", *(f"<guid>same</guid><title>{n}</title>" for n in "CD")]
    before = [entry.id for entry in library.extract(rss(*old), url=URL).entries]
    grown = rss("<guid>same</guid><title>E</title>", *old)
    after = [entry.id for entry in library.extract(grown, url="https://b.example/").entries]
    assert after[1:] == before and len(set(after)) == 5


@pytest.mark.parametrize("size", [9, 100, 333])
def test_paging_gives_each_entry_once(library, size):
    pages = [library.extract(LONG, max_chars=size)]
    while pages[-1].truncated:
        pages.append(library.extract(LONG, max_chars=size, offset=pages[-1].next_offset))
    assert [entry.id for page in pages for entry in page.entries] == [str(n) for n in range(60)]
    assert "".join(page.content for page in pages) == library.extract(LONG, max_chars=0).content
    assert size < 100 or all(entry.summary in page.content for page in pages for entry in page.entries)


def test_entries_follow_the_passages(library):
    page = library.extract(LONG, find="Word41x", max_chars=300)
    assert "41" in [entry.id for entry in page.entries] and len(page.entries) < 15
    assert library.extract(LONG, outline=True).entries == ()


def test_a_feed_that_is_cut_short_or_empty_says_so(library):
    page = library.extract(LONG[:-40], max_chars=0)
    assert len(page.entries) == 59 and "cut short" in page.notices[0]
    assert library.extract(rss()).to_dict()["entries"] == []
    for damaged in (RSS[:90], FEEDS["json"][:-9]):
        with pytest.raises(VeraError, match="cut short"):
            library.extract(damaged.encode())


@pytest.mark.parametrize("text", ["<feed><entry>hay</entry></feed>", f'{{"example": {FEEDS["json"]}}}'])
def test_other_xml_and_json_are_unchanged(library, text):
    page = library.extract(text.encode())
    assert page.content == text and "entries" not in page.to_dict()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_sitemaps(library, pack):
    pages = ["https://a.example/?a=1&copy=2", "https://a.example/b"]
    xml = urlset(pages[0], "\n<![CDATA[/b]]> ", "javascript:x", pages[1])
    plain = f"\ufeff{pages[0]}\r\n\r\n {pages[1]}\r\n".encode()
    index = b"<sitemapindex><sitemap><loc>https://a.example/1.xml</loc></sitemap></sitemapindex>"
    assert parse_sitemap(pack(xml), URL) == parse_sitemap(pack(plain)) == (pages, [])
    assert parse_sitemap(pack(index)) == ([], ["https://a.example/1.xml"])
    assert library.extract(pack(xml), url=URL).content.splitlines() == pages
    assert "index" in library.extract(pack(index)).notices[0]


def test_a_long_prologue_is_quick():
    start = time.process_time()
    assert parse_sitemap(b"<!DOCTYPE" * 30_000 + b"><urlset></urlset>").pages == []
    assert time.process_time() - start < 1


def test_a_feed_does_not_end_where_an_entry_quotes_its_end(library):
    feed = b"<rss><channel><item><title><![CDATA[On </channel>]]></title></item><item><title>Ha"
    assert "cut short" in library.extract(feed).notices[0]


def test_a_full_sitemap_is_quick(library):
    body = urlset(*(f"https://a.example/{'a' * 200}/{n}" for n in range(50_000)))
    start = time.process_time()
    assert len(parse_sitemap(body).pages) == 50_000 and time.process_time() - start < 3
    assert library.extract(body, max_chars=100).truncated  # though it is larger than a page may be


@pytest.mark.parametrize(
    ("build", "kind"),
    [
        (lambda: urlset("https://a.example/")[:-4], "unreadable"),
        (lambda: gzip.compress(urlset("https://a.example/"))[:-6], "unreadable"),
        (lambda: gzip.compress(b"<urlset>" + b" " * 60_000_000, 1), "too_large"),
        (lambda: gzip.compress(b"Ebb and flood"), "unsupported_content"),
    ],
)
def test_sitemaps_that_are_refused(library, build, kind):
    body = build()
    for read in (parse_sitemap, library.extract):
        with pytest.raises(VeraError) as caught:
            read(body)
        assert caught.value.kind == kind


def test_an_agents_reply_is_bounded_by_max_chars(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("VERA_ALLOW_PRIVATE", "1")
    with Vera(tmp_path) as vera:
        page = web_fetch({"url": serve(reply(LONG)).url, "max_chars": 100}, vera).structured
    assert "entries" not in page and page["content"] and page["truncated"]
