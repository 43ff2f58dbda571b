"""The page cache: what is reused, what is asked for again, and what is never kept."""

import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from tests import programs
from tests.runner import wait_until
from tests.servers import article, hits, raw, redirect, reply
from vera_cli.api import Vera, VeraError
from vera_cli.extract.article import Article
from vera_cli.pages.cache.entry import CacheEntry
from vera_cli.pages.workers.pool import WorkerPool

FRESH = {"Cache-Control": "max-age=600"}
TAGGED = {"ETag": '"one"'}
LONG_AGO = "Wed, 01 Jan 2020 00:00:00 GMT"


@pytest.fixture(autouse=True)
def allowing(vera, monkeypatch):
    for name in list(os.environ):
        if name.startswith("VERA_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    vera.config.write_text("allow_private = true\n")


@pytest.fixture
def library(vera):
    with Vera(vera.home) as opened:
        yield opened


@pytest.fixture
def extractions(monkeypatch):
    jobs, read = [], WorkerPool.read
    monkeypatch.setattr(
        WorkerPool, "read", lambda pool, job, *rest: jobs.append(job) or read(pool, job, *rest)
    )
    return jobs


@pytest.fixture
def move_clock(monkeypatch):
    def move(seconds):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + seconds)

    return move


def page(headers=None, title="One", status=200):
    return reply(article(title), status, headers)


def unchanged(headers, then=None, title="One"):
    """Answers any conditional request with a 304 that has the headers `then`."""

    def answer(handler):
        is_conditional = "If-None-Match" in handler.headers or "If-Modified-Since" in handler.headers
        (reply("", 304, then) if is_conditional else page(headers, title))(handler)

    return answer


def dated(headers):
    """A page with exactly these headers, since `reply` adds a Date of its own."""
    body = article()
    fields = {"Content-Type": "text/html", "Content-Length": len(body), "Connection": "close", **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return raw(f"HTTP/1.1 200 OK\r\n{head}\r\n{body}".encode())


def forwarding(target, headers=None):
    return reply(f"<html><meta http-equiv=refresh content='0; url={target}'>Moved", headers=headers)


def stored(vera):
    return [path for path in (vera.home / "cache").glob("*") if path.suffix != ".tally"]


def failure(library, url, **options):
    with pytest.raises(VeraError) as caught:
        library.fetch(url, **options)
    return caught.value.kind


def test_freshness_is_only_what_the_server_states(library, serve):
    def at(seconds):
        return formatdate(time.time() + seconds, usegmt=True)

    fresh = [
        FRESH,
        {"Cache-Control": 'Private, MAX-AGE="600", must-revalidate'},
        {"Expires": at(600), "Date": at(0)},
        FRESH | {"Expires": LONG_AGO},
        FRESH | {"Age": 100},
        FRESH | {"Vary": "Accept-Encoding, Cookie", "Set-Cookie": "id=1"},
        {"Cache-Control": "max-age=" + "9" * 5000},
    ]
    stale = [
        {},
        {"Last-Modified": LONG_AGO, "Date": at(0)},
        *({"Cache-Control": value} for value in ("max-age=0", "max-age=-1", "max-age=soon", "s-maxage=600")),
        *({"Cache-Control": f"max-age=600, {more}"} for more in ("no-cache", "no-store", "max-age=0")),
        {"Cache-Control": 'note="a, max-age=600"'},
        {"Cache-Control": "max-age=0", "Expires": at(600)},
        {"Expires": "0"},
        {"Expires": at(600), "Date": at(900)},
        FRESH | {"Age": 600},
        FRESH | {"Age": "old"},
        FRESH | {"Date": at(-700)},
        FRESH | {"Pragma": "no-cache"},
        FRESH | {"Vary": "Accept, *"},
    ]
    site = serve({f"/{number}": dated(headers) for number, headers in enumerate(fresh + stale)})
    for number, headers in enumerate(fresh + stale):
        site.requests.clear()
        assert library.fetch(f"{site.url}/{number}") == library.fetch(f"{site.url}/{number}")
        assert len(site.requests) == (1 if headers in fresh else 2), headers


@pytest.mark.parametrize("seconds", [601, -5])
def test_a_copy_ends_with_its_time_or_when_the_clock_is_set_back(library, serve, move_clock, seconds):
    site = serve(page(FRESH))
    library.fetch(site.url)
    site.routes["*"] = page(FRESH, "Two")
    move_clock(seconds)
    assert library.fetch(site.url).title == "Two"


def test_a_clock_set_back_to_within_the_copys_life_is_noticed(library, serve, monkeypatch):
    site = serve(page(FRESH))
    library.fetch(site.url)
    before = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: before() + 3600)
    library.fetch(site.url, offset=5)
    assert len(site.requests) == 2


def test_a_304_skips_extraction_and_updates_the_headers(library, serve, extractions):
    site = serve(unchanged({"ETag": 'W/"one-gzip"', "Last-Modified": LONG_AGO, "Age": 900}, TAGGED | FRESH))
    assert len({library.fetch(site.url).content for _ in range(3)}) == 1
    _, second = site.requests
    assert (second.headers["If-None-Match"], second.headers["If-Modified-Since"]) == (
        'W/"one-gzip"',
        LONG_AGO,
    )
    assert len(extractions) == 1


def test_a_304_about_another_version_is_not_believed(library, serve):
    site = serve(unchanged(TAGGED))
    library.fetch(site.url)
    site.routes["*"] = unchanged({"ETag": '"two"'}, {"ETag": '"two"'}, "Two")
    assert library.fetch(site.url).title == "Two"


def test_a_304_after_a_retry_keeps_the_copy(library, serve):
    answers = [page(TAGGED), reply("", 502), reply("", 304)]
    site = serve(lambda handler: answers.pop(0)(handler))
    assert [library.fetch(site.url, offset=offset).title for offset in (0, 0, 5)] == ["One"] * 3


def test_a_time_of_change_within_the_second_of_the_reply_is_no_validator(library, serve):
    date = formatdate(usegmt=True)
    site = serve(dated({"Date": date, "Last-Modified": date} | TAGGED))
    library.fetch(site.url), library.fetch(site.url)
    assert not [name for name in site.requests[1].headers if name.startswith("If-")]


def test_a_stale_page_never_stands_in_for_a_server_that_is_down(library, serve):
    site = serve(page(TAGGED))
    library.fetch(site.url)
    site.routes["*"] = raw(b"")
    assert failure(library, site.url) == "network"
    assert library.fetch(site.url, max_age=60).title == "One"


@pytest.mark.parametrize(
    "later",
    [
        page({"Cache-Control": "no-store"}, "Two"),
        reply("", 304, {"Cache-Control": "no-store"}),
        reply("gone", 404),
        reply(b"\x89PNG", headers={"Content-Type": "image/png"}),
        page({"cf-mitigated": "challenge"}),
    ],
)
def test_a_later_reply_that_cannot_be_kept_ends_the_copy(library, serve, later):
    site = serve(page(FRESH | TAGGED))
    library.fetch(site.url)
    site.routes["*"] = later
    list(library.fetch_many([site.url], max_age=0))
    assert library.cache_info()["pages"] == 0
    site.routes["*"] = page(title="Three")
    assert library.fetch(site.url, offset=5, max_age=600).title == "Three"


@pytest.mark.parametrize("forward", [redirect, lambda target: redirect(target, 301), forwarding])
def test_each_hop_has_its_own_freshness(library, serve, forward):
    site = serve({"/": forward("/one"), "/one": page(FRESH), "/two": page(FRESH, "Two")})
    library.fetch(site.url), library.fetch(site.url)
    site.routes["/"] = forward("/two")
    assert library.fetch(site.url).title == "Two"
    assert [request.path for request in site.requests] == ["/", "/one", "/", "/", "/two"]


def test_reading_on_needs_no_request_and_no_worker(library, serve, extractions, move_clock):
    site = serve({"/": redirect("/a"), "/a": forwarding("/b"), "/b": page({"Cache-Control": "no-cache"})})
    whole = library.fetch(site.url).content
    site.routes["/b"] = page(title="Two")
    for offset in (10, 20):
        move_clock(400)
        part = library.fetch(site.url, offset=offset, max_chars=10, timeout=9)
        assert (part.content, part.final_url) == (whole[offset : offset + 10], f"{site.url}/b")
    assert (len(site.requests), len(extractions)) == (3, 2)
    move_clock(101)  # reading on has not made the fifteen minutes longer
    assert library.fetch(site.url, offset=30).title == "Two"


def test_reading_on_after_a_search_loads_neither_requests_nor_a_worker(vera, serve):
    site = serve(page())
    vera.use(brave=serve(hits(site.url)))
    vera("search", "secret words", "--read", "1", "--max-chars", "50")
    vera.preload("import subprocess\nsubprocess.Popen.__init__ = None")
    run = vera("fetch", site.url, "--offset", "50", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Paragraph 3" in run.out and " requests\n" not in run.err and len(site.requests) == 1
    assert sorted(path.suffix for path in stored(vera)) == [".article", ".body", ".reply"]
    assert not any(b"Snippet" in path.read_bytes() or b"secret" in path.read_bytes() for path in stored(vera))


def test_searching_and_extracting_load_no_cache(vera, serve):
    vera.use(brave=serve(hits("https://example.com/")))
    for command in (["search", "q"], ["extract", "-"]):
        run = vera(*command, stdin=article(), env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert run.code == 0 and "pages.cache" not in run.err


def test_other_options_and_fragments_share_the_download_but_not_the_article(library, serve, extractions):
    site = serve(page(FRESH))
    assert failure(library, site.url, selector="table") == "no_content"
    for _ in range(2):
        assert "About us" in library.fetch(site.url, selector="nav").content
        assert "About us" not in library.fetch(site.url).content
        assert library.fetch(site.url, selector="nav", text=True).content == "Home About us"
        assert library.fetch(f"{site.url}/#part").final_url.endswith("/#part")
    assert (len(site.requests), len(extractions)) == (1, 5)


def test_a_search_for_metadata_leaves_no_empty_article(vera, serve):
    site = serve(page(FRESH))
    vera.use(brave=serve(hits(site.url)))
    vera("search", "q", "--metadata")
    assert "Paragraph 3" in vera("fetch", site.url).out and len(site.requests) == 1


def test_max_age_no_cache_and_the_setting(vera, serve):
    site = serve(page(FRESH | {"Age": 9000}))

    def asks(*flags):
        site.requests.clear()
        assert vera("fetch", site.url, *flags).code == 0
        return bool(site.requests)

    assert asks("--no-cache") and not stored(vera)
    assert asks() and not asks("--max-age", "60") and asks("--max-age", "0.001")
    assert asks("--offset", "5", "--max-age", "0") and asks("--offset", "5", "--no-cache")
    vera.config.write_text("allow_private = true\ncache_mb = 0\n")
    assert asks("--max-age", "60")


def test_nothing_personal_is_stored_or_served(vera, library, serve):
    def members(handler):
        known = "Authorization" in handler.headers or "Cookie" in handler.headers
        page(FRESH, "Member" if known else "Guest")(handler)

    site = serve({"/": members, "/in": reply("", 302, FRESH | {"Location": "/", "Set-Cookie": "id=1"})})
    login = site.url.replace("//", "//ann:secret@")
    site.routes |= {"/told": reply("", 302, FRESH | {"Location": login}), "/meta": forwarding(login, FRESH)}
    personal = [login, *(site.url + path for path in ("/in", "/told", "/meta"))]
    assert {library.fetch(url).title for url in personal} == {"Member"} and not stored(vera)
    assert library.fetch(site.url).title == "Guest"
    assert {library.fetch(url, offset=5).title for url in personal} == {"Member"}
    assert library.fetch(site.url).title == "Guest"


@pytest.mark.parametrize(
    "answer",
    [
        reply("<html><body><div id=root></div><script src=app.js></script>", headers=FRESH),
        reply("%PDF-1.7 damaged", headers=FRESH | {"Content-Type": "application/pdf"}),
        dated(FRESH | {"Content-Length": 99_999}),
        page(FRESH, status=202),
        page(FRESH, status=404),
    ],
)
def test_walls_damage_and_errors_are_not_stored(vera, library, serve, answer):
    list(library.fetch_many([serve(answer).url]))
    assert not stored(vera)


def test_the_private_address_rule_and_readonly_mode_apply(vera, serve):
    site = serve({"/": reply("", 301, FRESH | {"Location": "/page"}), "/page": page(FRESH)})
    vera("fetch", site.url)
    for url in (site.url, f"{site.url}/page"):
        assert vera("fetch", url, "--no-allow-private", "--offset", "5", "--max-age", "60").code == 6
    assert vera("fetch", site.url, env={"VERA_MODE": "readonly"}).code == 6
    assert vera("fetch", site.url).code == 0 and len(site.requests) == 2


def test_a_public_redirect_does_not_open_a_private_copy(vera, serve):
    inside = serve(page(FRESH))
    proxy = serve(reply("", 301, FRESH | {"Location": inside.url}))
    vera.preload(
        "import socket\nreal = socket.getaddrinfo\n"
        "def resolve(host, *rest, **named):\n"
        "    if host != '127.0.0.1': raise socket.gaierror\n"
        "    return real(host, *rest, **named)\n"
        "socket.getaddrinfo = resolve\n"
    )
    vera.env |= {"HTTP_PROXY": proxy.url, "NO_PROXY": "127.0.0.1"}
    assert vera("fetch", "http://public.example/").code == 0
    assert vera("fetch", "http://public.example/", "--no-allow-private").code == 6
    assert (len(proxy.requests), len(inside.requests)) == (2, 1)


@pytest.mark.parametrize("kind", [".reply", ".body", ".article"])
def test_a_damaged_or_missing_file_is_only_a_miss(vera, library, serve, kind):
    site = serve(unchanged(TAGGED))
    first = library.fetch(site.url)
    (path,) = (path for path in stored(vera) if path.suffix == kind)
    for damage in (
        lambda: path.write_bytes(path.read_bytes().replace(b"ne", b"no")),
        lambda: path.write_bytes(path.read_bytes()[:-9]),
        lambda: path.write_bytes(b""),
        path.unlink,
        lambda: (path.unlink(), os.mkfifo(path)),
        lambda: (path.unlink(), path.mkdir()),
    ):
        damage()
        assert library.fetch(site.url) == first


def test_a_cache_that_cannot_be_written_fails_no_read(vera, serve):
    site = serve(reply(article(paragraphs=100), headers=FRESH))
    full = vera("fetch", site.url, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
    assert (full.code, full.err, stored(vera)) == (0, "", [])
    vera.write("other/cache", "a file in the folder's place")
    elsewhere = {"VERA_HOME": str(vera.folder / "other"), "VERA_ALLOW_PRIVATE": "1"}
    assert vera("fetch", site.url, env=elsewhere).out == full.out
    assert vera("cache", "clear", env=elsewhere).code == 0


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_cache_gives_no_copy_that_it_could_not_remove(vera, serve):
    site = serve(page(FRESH))
    vera("fetch", site.url)
    (vera.home / "cache").chmod(0o500)
    site.routes["*"] = page(title="Two")
    assert "Two" in vera("fetch", site.url, "--max-age", "0").out
    assert "Two" in vera("fetch", site.url, "--offset", "5").out


def test_the_least_recently_used_make_room(vera, library, serve):
    vera.config.write_text("allow_private = true\ncache_mb = 1\n")
    text = FRESH | {"Content-Type": "text/plain"}
    site = serve(
        {"*": reply("tide " * 10_000, headers=text), "/huge": reply("tide " * 300_000, headers=text)}
    )
    for name in (*range(30), "huge"):
        library.fetch(f"{site.url}/favourite"), library.fetch(f"{site.url}/{name}")
        assert sum(path.stat().st_size for path in stored(vera)) <= library.cache_info()["bytes"] <= 1_000_000
    library.fetch(f"{site.url}/29"), library.fetch(f"{site.url}/0")
    paths = [request.path for request in site.requests]
    assert [paths.count(path) for path in ("/favourite", "/29", "/0")] == [1, 1, 2]


def test_threads_processes_kills_and_clearing_never_mix_pages(vera, library, serve):
    vera.config.write_text("allow_private = true\ncache_mb = 1\n")
    site = serve(lambda handler: unchanged(TAGGED, title=f"Page {handler.path[1:]}")(handler))
    urls = [f"{site.url}/{number % 100}" for number in range(300)]

    def read(url):
        if url.endswith("/50"):
            library.clear_cache()
        return f"of Page {url.rpartition('/')[2]} explains" in library.fetch(url).content

    with vera.start("fetch", *urls, stdout=subprocess.DEVNULL) as killed:
        wait_until(lambda: len(site.requests) > 20, 30)
        killed.kill()
    with vera.start("fetch", "--json", *urls) as other, ThreadPoolExecutor(8) as threads:
        assert all(threads.map(read, urls))
        titles = [json.loads(line)["title"] for line in other.stdout]
    assert titles == [f"Page {number % 100}" for number in range(300)]


def test_info_and_clear_in_the_users_private_folder(vera, serve):
    del vera.env["VERA_HOME"]
    folder = vera.folder / ("Library/Caches/vera" if sys.platform == "darwin" else ".cache/vera")
    empty = {"path": str(folder), "pages": 0, "bytes": 0, "limit_bytes": 256_000_000}
    assert vera("cache", "info").json == empty and vera("cache", "clear").code == 0 and not folder.exists()
    vera("fetch", serve(page()).url, "--allow-private", umask=0)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    assert vera("cache", "info", "--json").json == empty | {"pages": 1, "bytes": 3 * 4096}
    (folder / "my.article").write_text("mine")
    assert vera("cache", "clear").code == 0
    assert [path.name for path in folder.iterdir()] == ["my.article"]


@pytest.mark.parametrize("name", ["nginx", "caddy"])
def test_real_servers_confirm_a_page_and_report_each_change(
    library, tmp_path, extractions, name, monkeypatch
):
    if not programs.find_program(name):
        pytest.skip(f"needs {name}")
    statuses, note = [], CacheEntry.update
    monkeypatch.setattr(CacheEntry, "update", lambda *given: statuses.append(given[2].status) or note(*given))
    path = tmp_path / "page.html"
    path.write_text(article("One", 1000))
    os.utime(path, (1e9, 1e9))
    with programs.running(getattr(programs, name), tmp_path) as server:
        url = f"{server.http}/page.html"
        assert library.fetch(url) == library.fetch(url) == library.fetch(url)
        assert (statuses, len(extractions)) == ([200, 304, 304], 1)
        for title in ("Two", "Six", "Ten"):  # of one size, and mostly within one second
            path.write_text(article(title, 1000))
            assert library.fetch(url).title == title


def test_a_hurried_reading_is_not_kept(library, serve, monkeypatch):
    readings = iter([Article(content="Bare lines", is_partial=True), Article(content="Laid out")])
    monkeypatch.setattr(WorkerPool, "read", lambda *_: next(readings))
    url = serve(page(FRESH)).url
    assert [library.fetch(url).content for _ in range(3)] == ["Bare lines", "Laid out", "Laid out"]
