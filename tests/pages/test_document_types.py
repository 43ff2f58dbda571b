"""What a document is taken to be, where it sends its reader, and how it gets in and out."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.pages.test_fetch import RESOLVER
from tests.pdfs import make_pdf
from tests.runner import KEY, wait_until
from tests.servers import article, raw, reply, stall

XML = '<?xml version="1.0"?>\n<feeding><title>rss</title>  <link>/</link></feeding>'
XHTML = '<?xml version="1.0"?>\n<!-- saved -->\n<html xmlns="http://www.w3.org/1999/xhtml"><p>Ebb</p></html>'
AS_TEXT = [
    XML,
    "<places><url><loc>https://a.example/</loc></url></places>",
    '{"html": "<html><p>é</p></html>"}',
    "# Notes\n\n```html\n<!doctype html>\n<meta charset=utf-8>\n```\n\n* é  <b>",
    "#include <stdio.h>\n    int a;",
    "A PDF starts with %PDF-1.4, and this is not one.",
    "Every page starts with <html> and ends with </html>.",
    '<p align="center">Logo</p>\n\n# Tides\n',
    "Café: put <meta charset=utf-8> in the head.",
]
AS_PAGES = [
    XHTML,
    "\ufeff \n<P>Ebb",
    "<!-- a --><article>Ebb</article>",
    "<!DOCTYPE HTML><x-app>Ebb</x-app>",
    " " * 2000 + "<p>Ebb",
    "<p title='" + "\x01" * 50 + "'>Ebb",
]


def served(body, *types):
    fields = "".join(f"Content-Type: {kind}\r\n" for kind in types)
    return raw(
        f"HTTP/1.1 200 OK\r\n{fields}\r\n".encode() + (body if isinstance(body, bytes) else body.encode())
    )


def refresh(content, body="Moved", wrap="{}"):
    tag = wrap.format(f'<meta http-equiv="Refresh" content="{content}">')
    return f"<html><head>{tag}</head><body>{body}"


@pytest.fixture
def fetch_all(vera, serve):
    def fetch(answers, **others):
        routes = answers if isinstance(answers, dict) else {f"/{at}": one for at, one in enumerate(answers)}
        server = serve(routes | {f"/{path}": answer for path, answer in others.items()})
        run = vera(
            "fetch", "--allow-private", "--json", "-", stdin="\n".join(server.url + at for at in routes)
        )
        return [page["content"] or page["error"]["kind"] for page in run.lines]

    return fetch


def test_without_a_type_the_first_bytes_decide_alike_everywhere(vera, fetch_all):
    cases = {text.encode(): text for text in AS_TEXT} | {page.encode(): "Ebb" for page in AS_PAGES}
    cases |= {
        "<p>Ebb".encode("utf-16"): "Ebb",
        "é <b>".encode("utf-16"): "é <b>",
        make_pdf(["On paper"]): "On paper",
        b"PK\3\4\x14\0\0\0\x08\0holiday/beach.jpg": "unsupported_content",
    }
    expected = list(cases.values())
    assert fetch_all([served(body) for body in cases]) == expected
    assert fetch_all([served(body, "application/octet-stream") for body in cases]) == expected
    saved = vera("extract", "--json", *(vera.write(f"saved{at}", body) for at, body in enumerate(cases)))
    assert [page["content"] or page["error"]["kind"] for page in saved.lines] == expected
    assert vera("extract", "-", "--json", stdin=AS_TEXT[2]).json["content"] == AS_TEXT[2]


def test_the_type_beats_the_name_and_the_name_beats_the_bytes(vera, fetch_all):
    routes = {
        "/a.md": served("<p>Ebb", "text/html"),
        "/b.html": served("<p>Ebb", "text/plain"),
        "/c.MD": served("<p>Ebb"),
        "/d.html": served("Ebb <b></b>"),
        "/node.js": served("<!doctype html>Ebb"),
    }
    assert fetch_all(routes) == ["Ebb", "<p>Ebb", "<p>Ebb", "Ebb", "Ebb"]
    files = [vera.write("c.MD", "<p>Ebb"), vera.write("d.html", "Ebb <b></b>"), vera.write("e.pdf", "<p>Ebb")]
    assert [page["content"] for page in vera("extract", "--json", *files).lines] == ["<p>Ebb", "Ebb", "Ebb"]


def test_a_page_may_follow_headers_or_a_warning(vera):
    for before in (
        "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n",
        "Warning: [a.b] failed.\n",
    ):
        assert vera("extract", "-", "--json", stdin=before + article()).json["title"] == "Tide tables"


def test_an_atom_feed_needs_no_namespace(fetch_all):
    feed = "<feed><entry><title>Ebb</title><link href='https://a.example/'/></entry></feed>"
    data = "<feed><entry><title>Ebb</title><price>5</price></entry></feed>"
    answers = [served(text, "application/xml") for text in (feed, data)]
    assert fetch_all(answers) == ["- [Ebb](https://a.example/)", data]


def test_types(fetch_all):
    textual = [
        "application/xml",
        "application/rss+xml",
        "application/javascript",
        "application/yaml",
        "text/css",
    ]
    assert fetch_all([served(XML, kind) for kind in textual]) == [XML] * len(textual)
    cases = {
        served(XHTML, "application/xml"): "Ebb",
        served("<p>Ebb", "text/html", "text/html"): "Ebb",
        served("<p>Ebb", "text/plain, text/html", "*/*"): "Ebb",
        served("<p>Отлив".encode("koi8-r"), "text/html; charset=koi8-r", "text/html"): "Отлив",
        served(AS_TEXT[-1], "text/plain"): AS_TEXT[-1],
        served('<?xml version="1.0" encoding="KOI8-R"?><a>я</a>'.encode("koi8-r"), "text/xml"): (
            '<?xml version="1.0" encoding="KOI8-R"?><a>я</a>'
        ),
        served(b"PK\3\4\0\0\0\0", "application/zip"): "unsupported_content",
    }
    assert fetch_all(list(cases)) == list(cases.values())


def test_a_refresh_is_followed_unless_the_page_is_one_to_read(fetch_all):
    story = "<p>" + "The ebb runs for six hours, and then it turns. " * 20
    followed = [
        reply(refresh("0; url=new")),
        reply(refresh("5;URL='/new'")),
        reply(refresh("0;/new", "", "<noscript>{}</noscript>")),
        reply(refresh("0;url=../new", "", "<base href=/a/b>{}")),
        reply(refresh("0;url=/new", story)),
        reply("Moved", headers={"Refresh": "0; url=/new"}),
    ]
    assert fetch_all(followed, new=reply("<p>Arrived")) == ["Arrived"] * len(followed)
    stayed = [
        reply(refresh("0", story)),
        reply(refresh("0;url=#top", story)),
        reply(refresh("0;url=/absent", story)),
        reply(refresh("900;url=/new", story)),
        reply(refresh("0;url=myapp://open", story)),
        reply(refresh("0;url=/new", story, "<noscript>{}</noscript>")),
    ]
    assert fetch_all(stayed, new=reply("<p>Arrived")) == [story[3:].strip()] * len(stayed)


def test_a_refresh_has_the_checks_of_a_redirect(vera, serve):
    vera.preload(RESOLVER)
    server = serve({"/a": reply(refresh("0;url=/b")), "/b": reply(refresh("0;url=/a"))})
    server.routes["/file"] = reply(refresh("0;url=file:///etc/hosts"))
    server.routes["/inward"] = reply(refresh(f"0;url={server.url}/secret"))
    urls = (f"http://public.example:{server.server_port}/{path}" for path in ("a", "file", "inward"))
    errors = [page["error"] for page in vera("fetch", "--json", *urls).lines]
    assert [error["kind"] for error in errors] == ["http_error", "http_error", "private_address"]
    assert "10 redirects" in errors[0]["message"] and len(server.requests) == 13


def test_a_saved_redirect_is_not_content(vera):
    run = vera("extract", "-", "--url", "https://a.example/old", stdin=refresh("0;url=/new"))
    assert (run.code, run.out) == (1, "") and "https://a.example/new" in run.err


@pytest.mark.parametrize("command", ["fetch", "extract"])
def test_a_non_blocking_stdin_is_read_to_its_end(vera, serve, command):
    url = serve(reply(article())).url
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    private = ["--allow-private"] * (command == "fetch")
    process = vera.start(command, "-", "--json", *private, stdin=reader)
    for _ in range(3):
        os.write(writer, f"{url}\n".encode())
        time.sleep(0.3)
    os.close(writer)
    pages = [json.loads(line) for line in process.communicate()[0].splitlines()]
    assert len(pages) == 3 if command == "fetch" else pages[0]["content"] == f"{url}\n" * 3
    assert not os.get_blocking(reader)


def test_a_non_blocking_stdout_gets_everything(vera):
    text = "tide\n" * 100_000
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    process = vera.start("extract", vera.write("a.txt", text), "--max-chars", "0", stdout=writer)
    os.close(writer)
    with open(reader) as output:
        first = output.read(1)
        time.sleep(0.2)
        assert (first + output.read() == text, process.wait()) == (True, 0)


@pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs /proc")
def test_a_page_worker_is_given_no_keys(vera, serve):
    vera.env |= {"BRAVE_API_KEY": KEY, "MY_TOKEN": KEY}
    server = serve(stall)
    with vera.start("fetch", server.url, "--allow-private", stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: server.requests)
        lists = Path(f"/proc/{process.pid}/task").glob("*/children")
        (worker,) = [child for children in lists for child in children.read_text().split()]
        environment = Path(f"/proc/{worker}/environ").read_text()
        process.terminate()
    assert "PATH=" in environment and KEY not in environment
