"""Which pages a crawl visits, and what it says of the rest."""
# ruff: noqa: F811 - fixtures are imported

import gzip
import itertools
import os
import time
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers import redirect, reply, stall
from tests.websites import index, library, page, shared_library, site, text  # noqa: F401
from vera_cli import limits
from vera_cli.api import VeraError
from vera_cli.pages.canonical_url import page_key, page_key_0_2


def sitemap(*urls, tag="url"):
    root = "urlset" if tag == "url" else "sitemapindex"
    rows = "".join(f"<{tag}><loc>{url}</loc></{tag}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</{root}>'


def named_after_path(handler):
    reply(page(f"Page {handler.path}"))(handler)


def test_it_keeps_to_the_host_and_folder_and_takes_menus(library, site):
    other = site({"*": page("Other")})
    links = ("a.html", "/blog/", "/docs-old/x", f"{other.url}/docs/", "mailto:a@b.example", "javascript:go()")
    web = site({"/docs/": page("Docs", *links, menu=["deep/b"]), "*": named_after_path})
    crawl = library.crawl(f"{web.url}/docs/")
    assert web.paths(crawl) == web.asked == ["/docs/", "/docs/a.html", "/docs/deep/b"]
    assert other.server.requests == [] and crawl.summary.skipped == {"outside": 2}


@pytest.mark.parametrize(
    ("start", "links", "found"),
    [
        ("/docs", ["/docs/a", "/blog"], ["/docs", "/docs/a"]),
        ("/docs/intro", ["/docs/a", "/blog"], ["/docs/a", "/docs/intro"]),
        ("/old/", ["/new/a", "/blog"], ["/new/", "/new/a"]),
        ("/docs/moved", ["/docs/a"], ["/docs/a", "/docs/en/start"]),
    ],
)
def test_the_folder_comes_from_the_start(library, site, start, links, found):
    moves = {"/old/": redirect("/new/"), "/docs/moved": redirect("/docs/en/start")}
    web = site({**moves, "*": lambda one: reply(page(one.path, *links))(one)})
    assert web.paths(library.crawl(web.url + start)) == found
    assert bool(library.notices) == (start == "/old/")


def test_each_page_is_fetched_once_however_it_is_spelled(library, site):
    web = site({"*": named_after_path})
    spellings = (
        "a~b a%7Eb a~b#x ./x/../a~b a~b?utm_source=n a~b?fbclid=1 a~b;jsessionid=9F a~b?PHPSESSID=1 a~b? "
        "index.html ./ q?x=1&y=2 q?y=2&x=1 hop"
    )
    web.pages |= {"/": page("Home", *spellings.split(), f"{web.url.upper()}/a~b"), "/hop": redirect("/a~b")}
    assert web.paths(library.crawl(web.url)) == ["/", "/a~b", "/q?x=1&y=2"]
    assert web.asked == ["/", "/a~b", "/hop", "/q?x=1&y=2"]


@given(st.lists(st.sampled_from([*"aB1-_./", "index.html", "www.", ":80", ":81", "..", "%41"]), max_size=8))
def test_plain_addresses_get_the_key_that_any_other_spelling_would(pieces):
    for origin in ("http://www.a.example", "https://a.example:443", "http://a:8080"):
        url = f"{origin}/{''.join(pieces)}"
        assert page_key(url) == page_key(f"{url}?utm_source=x#place")


def test_canonical_merges_copies_and_never_different_pages(library, site):
    def naming(target, title):
        return page(title, head=f"<link rel=canonical href={target}>")

    pages = {"/print": naming("/real", "Real"), "/real": page("Real"), "/wrong": naming("/", "Wrong")}
    web = site({"/": page("Home", "print", "wrong", "s", "s/"), "/s": page("S"), "/s/": page("S"), **pages})
    crawl = library.crawl(web.url)
    assert web.paths(crawl) == ["/", "/real", "/s", "/wrong"] and crawl.summary.skipped == {"duplicate": 2}


def test_base_frames_and_pages_without_content_lead_on(library, site):
    frames = "<html><frameset><frame src=menu name=nav><frame src=body name=main></frameset></html>"
    pages = {
        "/menu": "<html><body><a href=a><img src=a.png></a><map><area href=b></map></body></html>",
        "/body": page("Body", "c", head="<base href=/base/>"),
        "/a": reply("# Notes\n\n[one](d) `[no](e)`", headers={"Content-Type": "text/markdown"}),
    }
    web = site({"/": frames, **pages, "*": named_after_path})
    crawl = library.crawl(web.url)
    assert web.paths(crawl) == ["/a", "/b", "/base/c", "/body", "/d"]
    assert (crawl.summary.failed, crawl.summary.skipped) == (0, {"no_content": 2})


@pytest.mark.parametrize(
    ("home", "is_said"),
    [
        (page("Home", "a", head="<meta name=ROBOTS content='noindex, nofollow'>"), True),
        (page("Home", text="<a rel='nofollow noopener' href=a>Edit</a>"), False),
        (reply(page("Home", "a"), headers={"X-Robots-Tag": "noindex, nofollow"}), True),
        (reply(page("Home", "a"), headers={"X-Robots-Tag": "max-snippet: -1, nofollow"}), True),
    ],
)
def test_nofollow(library, site, home, is_said):
    web = site({"/": home, "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == web.asked == ["/"]
    assert len(library.notices) == is_said


def test_a_cached_page_keeps_its_nofollow(library, site):
    headers = {"X-Robots-Tag": "nofollow", "Cache-Control": "max-age=600"}
    web = site({"/": reply(page("Home", "a"), headers=headers), "*": named_after_path})
    for _ in range(2):
        assert web.paths(library.crawl(web.url)) == web.asked == ["/"]


@pytest.mark.parametrize("base", ["http://127.0.0.1:port/", "http://[/", "{url}/x y/", "{login}/b/"])
def test_a_strange_base_neither_ends_the_crawl_nor_brings_a_login(library, site, base):
    web = site({"*": named_after_path})
    base = base.format(url=web.url, login=web.url.replace("//", "//ann:pw@"))
    web.pages["/"] = page("Home", "a", f"{web.url}/z", head=f'<base href="{base}">')
    pages = list(library.crawl(web.url))
    assert "/z" in web.paths(pages) and not any(one.error or " " in one.url for one in pages)
    assert not any(request.headers["Authorization"] for request in web.server.requests)


def test_a_sitemap_or_a_feed_can_be_the_start(library, site):
    web = site({"*": named_after_path})
    item = f"<item><title>B</title><link>{web.url}/b</link></item>"
    web.pages["/map.xml"] = text(sitemap(f"{web.url}/a"))
    web.pages["/feed"] = text(f'<rss version="2.0"><channel><title>News</title>{item}</channel></rss>')
    assert web.paths(library.crawl(f"{web.url}/map.xml")) == ["/a", "/map.xml"]
    assert web.paths(library.crawl(f"{web.url}/feed")) == ["/b", "/feed"]


def test_pictures_and_archives_are_no_failures(library, site):
    picture = reply(b"\x89PNG" + bytes(2000), headers={"Content-Type": "image/png"})
    web = site({"/": page("Home", "a.PNG", "src.tar.gz", "s.css?v=1", "photo", "gone"), "/photo": picture})
    crawl = library.crawl(web.url)
    assert [one.error and one.error.kind for one in crawl] == [None, "http_error"]
    assert web.asked == ["/", "/gone", "/photo"] and crawl.summary.skipped == {"not_a_document": 4}


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"exclude": "api"}, "/d/ /d/apiary /d/log.html /d/p?print=1"),
        ({"exclude": ["log", "print=*", "/d/api/*"]}, "/d/ /d/apiary"),
        ({"exclude": "*.html"}, "/d/ /d/api/x /d/apiary /d/p?print=1"),
        ({"include": "api*", "exclude": "x"}, "/d/apiary"),
        ({"include": ["/blog/*", "http://127.0.0.1/d/api/"]}, "/blog/a /d/api/x"),
    ],
)
def test_patterns(library, site, options, found):
    home = page("Home", "api/x", "apiary", "log.html", "p?print=1", "/blog/a")
    web = site({"/d/": home, "*": named_after_path})
    assert web.paths(library.crawl(f"{web.url}/d/", **options)) == found.split()


def test_a_crawl_that_finds_nothing_fails(library, site):
    web = site({"/": page("Home", "a"), "/empty": "<html><body></body></html>"})
    for crawl in (library.crawl(web.url, include="nothing"), library.crawl(f"{web.url}/empty")):
        assert [one.error.kind for one in crawl] == ["no_content"] and crawl.summary.failed == 1


@pytest.mark.parametrize(
    ("options", "count", "bounds"),
    [
        ({"depth": 0}, 1, ["depth"]),
        ({"depth": 2}, 3, ["depth"]),
        ({"depth": 4}, 5, []),
        ({"max_pages": 4}, 4, ["max_pages"]),
        ({"max_pages": 5}, 5, []),
    ],
)
def test_a_bound_is_said_only_if_it_kept_a_page_back(library, site, options, count, bounds):
    web = site({f"/{n}": page(f"Page {n}", "0", str((n + 1) % 5)) for n in range(5)})
    crawl = library.crawl(f"{web.url}/0", **options)
    assert len(list(crawl)) == len(web.asked) == count and crawl.summary.bounds == bounds
    assert len(library.notices) == len(bounds)


def test_robots_txt_holds_for_links_and_redirects(library, site):
    rules = (
        "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUser-agent: Vera\r\nDisallow: /d/no\r\nAllow: /d/not-so"
    )
    other = site({"*": page("Other")})
    moves = {"/d/in": redirect("/d/no2"), "/d/out": redirect("/up"), "/d/away": redirect(other.url)}
    home = page("Home", "no", "not-so", "in", "out", "away")
    web = site({"/robots.txt": text(rules), "/d/": home, **moves, "*": named_after_path})
    crawl = library.crawl(f"{web.url}/d/")
    assert web.paths(crawl) == ["/d/", "/d/not-so"]
    assert web.asked == ["/d/", "/d/away", "/d/in", "/d/not-so", "/d/out"] and not other.server.requests
    assert crawl.summary.skipped == {"robots": 2, "redirected_away": 2}
    assert [one.error.kind for one in library.crawl(f"{web.url}/d/no")] == ["robots"]


@pytest.mark.parametrize(("status", "asked"), [(500, []), (403, ["/"]), (404, ["/"])])
def test_robots_txt_that_fails(library, site, status, asked):
    web = site({"/robots.txt": text("no", status), "/": page("Home")})
    (only,) = library.crawl(web.url)
    assert web.asked == asked and (asked or "robots.txt cannot be read (HTTP 500" in only.error.message)


def test_the_crawl_delay_holds_for_the_crawl_alone(library, site):
    robots = text("User-agent: *\nCrawl-delay: 0.2")
    web = site({"/robots.txt": robots, "/": page("Home", *"abc"), "*": named_after_path})
    assert library.crawl(web.url, depth=1).finish().new == 4
    times = [request.at for request in web.server.requests]
    assert times[-1] - times[0] > 0.7
    assert library._resources.hosts().serving(web.url)._crawl_delays == []


def test_sitemaps_are_found_by_robots_txt_by_index_and_in_the_folder(library, site):
    web = site({"/d/": page("Home"), "*": named_after_path})
    packed = gzip.compress(sitemap(f"{web.url}/d/a", f"{web.url}/outside", f"{web.url}/d/").encode())
    web.pages |= {
        "/robots.txt": text(f"Sitemap: {web.url}/maps.xml"),
        "/maps.xml": text(sitemap(*(f"{web.url}/{n}" for n in ("1.xml.gz", "maps.xml", "2")), tag="sitemap")),
        "/1.xml.gz": reply(packed, headers={"Content-Type": "application/gzip"}),
        "/2": text("", 404),
        "/d/sitemap.xml": text(f"{web.url}/d/b\n"),
    }
    assert web.paths(library.crawl(f"{web.url}/d/")) == ["/d/", "/d/a", "/d/b"]
    assert library.notices == [f"the sitemap {web.url}/2 could not be read: HTTP 404 Not Found"]


def test_the_sitemap_at_the_root(library, site):
    web = site({"*": named_after_path})
    web.pages["/sitemap.xml"] = text(sitemap(f"{web.url}/d/a"))
    assert web.paths(library.crawl(f"{web.url}/d/")) == ["/d/", "/d/a"] and not library.notices
    assert library.crawl(f"{web.url}/d/", max_pages=1).finish().bounds == ["max_pages"]


def calendar(handler):
    year, month = map(int, handler.path.split("/")[2:4])
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    links = [f"/cal/{y}/{m + 1}" for y, m in near] + [f"/cal/{year}/{month}/{day}" for day in range(1, 29)]
    return page(f"{time.strftime('%B', (year, month, 1, *[0] * 6))} {year}", menu=links)


def endless_parameter(handler):
    return page(f"Page {handler.params.get('p')}", f"?p={int(handler.params.get('p', 0)) + 1}")


def random_token(handler):
    return page(f"For {handler.params.get('t')}", *(f"?t={os.urandom(8).hex()}" for _ in range(3)))


def filters(handler):
    mixes = (handler.params | {name: value} for name in "abcdef" for value in ("red", "blue", "green"))
    title = "".join(f"{name}{value}" for name, value in sorted(handler.params.items()))
    return page(f"Shoes {title}", menu=[f"?{urlencode(mix)}" for mix in mixes])


@pytest.mark.parametrize(
    ("start", "trap", "most"),
    [
        ("/cal/2024/5", calendar, 150),
        ("/list", endless_parameter, 40),
        ("/list", random_token, 50),
        ("/shop", filters, 250),
        ("/x/", lambda handler: page(handler.path, "more/on/"), 10),
    ],
)
def test_traps_end_and_are_said(library, site, start, trap, most):
    def answer(handler):
        reply("", 404)(handler) if "." in handler.path else reply(trap(handler))(handler)

    web = site({"/": page("Home", start, "real"), "/real": page("Real"), "*": answer})
    crawl = library.crawl(web.url, no_cache=True)
    pages = list(crawl)
    assert "endless series" in pages[-1].notices[-1]
    assert "/real" in web.paths(pages) and len(web.asked) < most
    assert crawl.summary.skipped["trap"] and not crawl.summary.bounds


def test_long_lists_and_numbered_pages_are_no_traps(library, site):
    words = ["".join(letters) for letters in itertools.product("bcdfghjk", repeat=2)]
    pages = {"/": page("Home", "list?p=0", "t?f=1&t=2&start=0", *(f"i?id={n}" for n in range(40)))}
    for n in range(40):
        pages[f"/list?p={n}"] = page(f"List {n}", f"item{n}", f"?p={(n + 1) % 40}")
        pages[f"/t?f=1&t=2&start={n}"] = page(f"Posts {words[n]}", f"?f=1&t=2&start={(n + 1) % 40}")
    summary = library.crawl(site({**pages, "*": named_after_path}).url, no_cache=True).finish()
    assert (summary.new, summary.skipped) == (161, {})


WORDS = ["".join(letters) for letters in itertools.product("bcdfghjk", repeat=3)]


@pytest.mark.parametrize(
    ("listing", "item", "lists", "each"),
    [
        ("/list?p={}", "/item?id={}", 3, 45),
        ("/list?p={}", "/item?id={}", 40, 1),
        ("/archive/19{:02}/1", "/minutes/2020-01-01-{}", 40, 1),
    ],
)
def test_lists_that_look_alike_are_no_trap_while_their_items_differ(
    library, site, listing, item, lists, each
):
    pages = {"/": page("Home", listing.format(0))}
    for n in range(lists):
        items = {item.format(one): page(WORDS[one]) for one in range(n * each, (n + 1) * each)}
        pages |= {listing.format(n): page(f"List {n}", *items, listing.format((n + 1) % lists)), **items}
    summary = library.crawl(site(pages).url, no_cache=True).finish()
    assert (summary.new, summary.skipped) == (len(pages), {})


def test_cursors_and_names_among_many_parameters_are_no_filters(library, site):
    urls = [f"/index.php?option=content&view=article&id={word}" for word in WORDS[:40]]
    pages = {url: page(f"On {WORDS[-n]}", *urls[n : n + 1]) for n, url in enumerate(urls, 1)}
    summary = library.crawl(site({"/": page("Home", urls[0]), **pages}).url, no_cache=True).finish()
    assert (summary.new, summary.skipped) == (41, {})


@pytest.mark.parametrize(
    ("cell", "is_trap"),
    [
        (lambda n, row: f"{row}.{n}5", False),
        (lambda n, row: 3000 + 50 * n + row, False),
        (lambda n, row: f"{row}.03.{1980 + n}, 10:{row}", True),
        (lambda n, row: f"<a href=#{row}>{100 + n + row}</a>", True),
    ],
)
def test_pages_of_figures_are_no_trap_but_those_of_dates_and_page_numbers_are(library, site, cell, is_trap):
    def table(n):
        return "<table>" + "".join(f"<tr><td>Reading<td>{cell(n, row)}" for row in range(10, 25)) + "</table>"

    pages = {f"/t?p={n}": page("Tides", f"?p={(n + 1) % 40}", text=table(n)) for n in range(40)}
    summary = library.crawl(f"{site(pages).url}/t?p=0", no_cache=True).finish()
    assert (summary.new < 40, summary.skipped["trap"]) == (is_trap, is_trap)


def test_robots_txt_in_utf_16(library, site):
    robots = text("User-agent: *\r\nDisallow: /a".encode("utf-16"))
    web = site({"/robots.txt": robots, "/": page("Home", "a", "b"), "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == web.asked == ["/", "/b"]


def test_a_short_session_id_numbers_a_page(library, site):
    talks = ["/talk?session_id=1", "/talk?session_id=2"]
    web = site({"/": page("Home", *talks), "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == web.asked == ["/", *talks]


@pytest.mark.parametrize("name", ["session_id", "sid", "s", "cfid"])
def test_a_long_one_may_name_a_page_too(library, site, name):
    talks = [f"/talk?{name}={digit * 32}" for digit in "123"]
    pages = {talk: page("To be announced" if "3" not in talk else "Tides") for talk in talks}
    web = site({"/": page("Home", *talks), **pages})
    assert web.paths(library.crawl(web.url)) == ["/", talks[0], talks[2]] and web.asked == ["/", *talks]


def test_a_value_that_is_shared_or_drawn_by_lot_is_no_session_if_pages_differ_without_it(library, site):
    ids = itertools.cycle(digit * 32 for digit in "12")
    shared = [f"/{name}?sid={'3' * 32}" for name in ("about", "slides")]
    pages = {
        "/": lambda one: reply(page("Home", "b", f"talk?sid={next(ids)}"))(one),
        "/b": page("B", *shared),
    }
    web = site({**pages, "/about": page("About"), "*": named_after_path})
    assert {f"/talk?sid={'1' * 32}", shared[1]} < set(web.paths(library.crawl(web.url)))


@pytest.mark.parametrize("query", ["session_id=" + "k3" * 10, "PHPSESSID=1&utm_source=x"])
def test_the_start_is_asked_for_and_told_as_it_was_given(library, site, query):
    web = site({"*": named_after_path})
    assert web.paths(library.crawl(f"{web.url}/talk?{query}")) == [*set(web.asked)] == [f"/talk?{query}"]


def test_a_session_that_robots_txt_forbids_is_left_out(library, site):
    links = [f"/{name}?sid={'1' * 32}" for name in "ab"]
    robots = text("User-agent: *\nDisallow: /*sid=")
    web = site({"/robots.txt": robots, "/": page("Home", *links), "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == web.asked == ["/", "/a", "/b"]


def test_the_keys_of_sessions_are_apart_and_those_of_0_2_0_can_be_had():
    urls = [f"http://a.example/t{rest}" for rest in (f"?sid={'1' * 32}", "?PHPSESSID=1", ";jsessionid=2", "")]
    assert len(set(map(page_key, urls))) == 4 and set(map(page_key_0_2, urls)) == {"a.example/t?"}


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ("User-agent: vera/0.2.0\nDisallow: /a\nUser-agent: *\nDisallow: /b", "/b"),
        ("User-agent: ver\nUser-agent: vera-bot\nDisallow: /a\nUser-agent: *\nDisallow: /b", "/a"),
        ("User-agent: vera\nCrawl-delay: 0\nContent-Signal: ai=no\n\nUser-agent: x\nDisallow: /a", "/b"),
        ("User-agent: x\nCrawl-delay: 900\nUser-agent: *\nDisallow: /a", "/b"),
        ("User-agent: VERA\rDisallow: /a\rUser-agent: vera/1\rDisallow: /b", ""),
        ("User-agent: vera\nDisallow:\nUser-agent: *\nDisallow: /", "/a /b"),
        ("Disallow: /b\nUser-agent: *\nDisallow: /\nUser-agent: vera", "/a /b"),
        ("User-agent: *\nDisallow: /a\0", "/b"),
    ],
)
def test_the_groups_of_robots_txt(library, site, rules, found):
    web = site({"/robots.txt": text(rules), "/": page("Home", "a", "b"), "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == ["/", *found.split()] and not library.notices


@pytest.mark.parametrize("kind", ["nuls", "huge", "packed"])
def test_the_start_of_robots_txt_holds_whatever_follows(library, site, kind):
    rules = b"User-agent: *\nDisallow: /a\n" + (bytes(2000) if kind == "nuls" else b"# more\n" * 1_600_000)
    robots = (
        reply(gzip.compress(rules, 1), headers={"Content-Encoding": "gzip"})
        if kind == "packed"
        else text(rules)
    )
    web = site({"/robots.txt": robots, "/": page("Home", "a", "b"), "*": named_after_path})
    assert web.paths(library.crawl(web.url)) == ["/", "/b"]


def test_the_sitemap_index_is_tried_when_there_is_no_other(library, site):
    web = site({"/": page("Home"), "/a": page("A"), "/b": page("B")})
    web.pages["/sitemap_index.xml"] = text(sitemap(f"{web.url}/posts.xml", tag="sitemap"))
    web.pages["/posts.xml"] = text(sitemap(f"{web.url}/a"))
    assert web.paths(library.crawl(web.url)) == ["/", "/a"]
    web.pages["/sitemap.xml"] = text(sitemap(f"{web.url}/b"))
    assert web.paths(library.crawl(web.url)) == ["/", "/b"] and not library.notices


def test_pages_that_do_not_match_are_counted_and_lead_on(library, site, tmp_path):
    pages = {f"/?p={n}": page(WORDS[n], f"?p={n + 1}") for n in range(35)}
    web = site({"/": page("Home", "?p=0"), **pages, "/?p=35": page("Z", text="<p>The ferry is late.</p>")})
    for options in ({"no_cache": True}, *[{"output_dir": tmp_path / "out"}] * 2):
        crawl = library.crawl(web.url, find="ferry", **options)
        assert web.paths(crawl) == ["/?p=35"] and crawl.summary.skipped == {"no_match": 36}
    web.pages["/?p=35"] = page("Z")
    summary = library.crawl(web.url, find="ferry", output_dir=tmp_path / "out").finish()
    assert (summary.pages, summary.skipped) == (0, {"no_match": 37})
    assert [line["error"]["kind"] for line in index(tmp_path / "out")] == ["no_match"]


def test_the_output_tells_of_the_default_bound_and_the_index_of_a_trap(library, site, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CRAWL_PAGES", 2)
    monkeypatch.setattr(limits, "TRAP_PAGES", 2)
    web = site({"*": lambda one: reply(endless_parameter(one))(one)})
    first, last = library.crawl(web.url, max_pages=2, output_dir=(out := tmp_path / "out"))
    assert not first.notices and "the site has more" in last.notices[0]
    assert [line["error"]["kind"] for line in index(out) if line["error"]] == ["max_pages"]
    library.crawl(web.url, output_dir=out).finish()
    assert [line["error"]["kind"] for line in index(out) if line["error"]] == ["trap"]


def test_redirects_that_lead_only_to_each_other_fail(library, site):
    web = site({"/": page("Home", "a", "b"), "/a": redirect("/b"), "/b": redirect("/a")})
    (failed,) = (one for one in library.crawl(web.url) if one.error)
    assert "redirects" in failed.error.message


def test_pages_are_whole_and_cached_pages_still_lead_on(library, site):
    web = site({"/": page("Home", "a", text="<p>A long sentence, of words.</p>" * 900), "/a": page("A")})
    for _ in range(2):
        home, other = library.crawl(f"{web.url}/#nowhere")
        assert len(home.content) > 20_000 and not home.notices and other.title == "A"
    assert web.not_modified == 2
    assert next(library.crawl(web.url, max_chars=100)).truncated


def test_a_deadline_ends_it_cleanly(library, site, tmp_path):
    web = site({"/": page("Home", "a", "slow"), "/a": page("A", "/"), "/slow": stall})
    library.fetch(web.url)
    crawl = library.crawl(web.url, output_dir=tmp_path / "out", timeout=30, max_time=2)
    with pytest.raises(VeraError, match="max_time"):
        crawl.finish()
    summary = crawl.summary
    assert (summary.new, summary.failed, summary.bounds) == (2, 0, ["time"])
    assert "(index.md)" in (tmp_path / "out" / web.host / "a.md").read_text()


@pytest.mark.parametrize(("url", "options"), [("no URL", {}), ("a.example", {"include": " "})])
def test_bad_usage_is_raised_at_once(library, url, options):
    with pytest.raises(VeraError) as caught:
        library.crawl(url, **options)
    assert caught.value.kind == "usage"


def test_the_command(vera, site):
    web = site({"/": page("Home", "a", "gone", "x.zip"), "/a": page("A")})
    refused = vera("crawl", web.url)
    assert (refused.code, web.server.requests) == (6, []) and "--allow-private" in refused.err
    run = vera("crawl", web.url, "--allow-private")
    assert (run.code, [line["title"] for line in run.lines]) == (1, ["Home", "A", None])
    assert run.err.endswith("Pages: 2 read, 1 failed.\nSkipped: 1 not documents.\n")
    run = vera("crawl", web.url, "--allow-private", "--list", "--max-pages", 2)
    assert (run.code, run.out) == (0, f"{web.url}/\n{web.url}/a\n") and "--max-pages allows more" in run.err
    assert vera("crawl", web.url, "--output-dir", "out", env={"VERA_MODE": "readonly"}).code == 6
    assert not (vera.folder / "out").exists()


def test_the_output_tells_of_a_sitemap_that_could_not_be_read(library, site, tmp_path):
    web = site({"/": page("Home")})
    web.pages["/robots.txt"] = text(f"Sitemap: {web.url}/map")
    (home,) = library.crawl(web.url)
    assert "could not be read" in home.notices[0]
    for expected in (["sitemap"], []):
        library.crawl(web.url, output_dir=(out := tmp_path / "out")).finish()
        assert [line["error"]["kind"] for line in index(out) if line["error"]] == expected
        web.pages["/map"] = text(sitemap(web.url))
