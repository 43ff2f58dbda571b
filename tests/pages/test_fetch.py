import gzip
import threading

import pytest
import trustme

from tests.pdfs import make_pdf
from tests.servers import OK, article, drip_body, endless, raw, redirect, reply

MIB = 1024 * 1024

# Public names lead to the test's own servers, and no other connection is ever opened.
RESOLVER = """
import socket
NAMES = {"public.example": "93.184.216.34", "vpn.example": "198.18.0.5", "inner.example": "127.0.0.1"}
real_lookup, real_connect = socket.getaddrinfo, socket.socket.connect

def lookup(host, port, *rest, **options):
    if host == "rebind.example":
        NAMES[host] = "127.0.0.2" if host in NAMES else "93.184.216.34"
    return real_lookup(NAMES.get(host, host), port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)

def connect(self, address):
    assert address[0] in ("93.184.216.34", "198.18.0.5", "127.0.0.1")
    real_connect(self, ("127.0.0.1", address[1]))

socket.getaddrinfo, socket.socket.connect = lookup, connect
"""


@pytest.fixture
def fetch(vera):
    return lambda *arguments, **options: vera("fetch", "--allow-private", *arguments, **options)


def test_a_page_as_markdown_and_json(fetch, serve):
    server = serve({"/old": redirect("/new"), "/new": reply(article())})
    text = fetch(f"{server.url}/old").out
    assert text.startswith("# Tide tables\n\nParagraph 0") and "About us" not in text and "rights" not in text
    page = fetch(f"{server.url}/old", "--json").json
    assert page | {"content": None, "total_chars": None} == {
        **dict.fromkeys(
            (
                "description",
                "image",
                "site",
                "author",
                "published",
                "content",
                "total_chars",
                "next_offset",
                "next_page",
                "passages",
                "error",
            )
        ),
        "url": f"{server.url}/old",
        "final_url": f"{server.url}/new",
        "title": "Tide tables",
        "favicon": "https://www.google.com/s2/favicons?sz=32&domain=127.0.0.1",
        "language": "en",
        "truncated": False,
    }
    assert (
        len({request.headers["Accept"] for request in server.requests}) == 1
    )  # one document for every output


def test_the_cut_is_marked_and_can_be_continued(fetch, serve):
    url = serve(reply(article(paragraphs=100))).url
    assert fetch(url, "--max-chars", 10000).out.endswith("Read on with --offset 10000]\n")
    first, rest = (
        fetch(url, "--json", "--max-chars", 10000).json,
        fetch(url, "--json", "--offset", "10000").json,
    )
    assert (first["truncated"], first["next_offset"], rest["truncated"]) == (True, 10000, False)
    assert first["content"] + rest["content"] == fetch(url, "--json", "--max-chars", "0").json["content"]


def test_content_types_and_encodings(fetch, serve):
    def typed(body, kind, **headers):
        return reply(body, headers={"Content-Type": kind, **headers})

    cases = {
        "日本": typed(b"<meta charset=shift_jis><p>\x93\xfa\x96\x7b</p>", "text/html"),
        "café €": typed(b"<p>caf\xe9 \x80</p>", "text/html; charset=iso-8859-1"),
        "naïve": typed(gzip.compress("<p>naïve</p>".encode()), "text/html", **{"Content-Encoding": "gzip"}),
        "a  <b>\n    c": typed("a  <b>\r\n    c\x1b", "text/plain"),
        "é <meta charset=utf-8>": typed("é <meta charset=utf-8>", "text/markdown"),
        '{"a": "<é>"}': typed('{"a": "<é>"}', "application/json"),
        "On paper": typed(b"Warning: junk\n" + make_pdf(["On paper"]), "application/octet-stream"),
    }
    server = serve({f"/{number}": answer for number, answer in enumerate(cases.values())})
    run = fetch("--json", *(server.url + path for path in server.routes))
    assert [page["content"].strip() for page in run.lines] == list(cases)


@pytest.mark.parametrize("coding", ["identity", "gzip"])
def test_a_chunked_page_comes_whole(fetch, serve, coding):
    text = "".join(f"line {number}\n" for number in range(400))
    body = gzip.compress(text.encode()) if coding == "gzip" else text.encode()
    parts = [body[at : at + 700] for at in range(0, len(body), 700)] + [b""]
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: {coding}\r\n"
    framed = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
    assert fetch(serve(raw(f"{head}Transfer-Encoding: chunked\r\n\r\n".encode() + framed)).url).out == text


def test_each_failure_has_its_kind_and_costs_only_itself(fetch, serve):
    pdf = b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n%PDF-1.4"
    cases = [
        ("http_error", reply("gone", 404)),
        ("http_error", redirect("/1")),
        ("http_error", redirect("file:///etc/hosts")),
        ("http_error", redirect("http://[bad")),
        ("blocked", reply("", 403, {"cf-mitigated": "challenge"})),
        ("javascript_required", reply("<div id=app></div><script src=a.js></script>")),
        ("no_content", reply("")),
        ("unsupported_content", reply(b"\x89PNG", headers={"Content-Type": "image/png"})),
        ("unsupported_content", reply(b"PK\3\4" + b"\0\1\2" * 99)),
        ("unreadable", raw(pdf + b"\0\xff" * 99)),
        ("too_large", endless(pdf, b"x" * MIB, pause=0)),
        ("too_large", reply(gzip.compress(b" " * 11 * MIB), headers={"Content-Encoding": "gzip"})),
        ("network", raw(OK + b"Content-Length: 500\r\n\r\n<p>short")),
        ("network", raw(b"\0\1 not http")),
        ("timeout", drip_body),
        (None, endless(b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9\r\n\r\n")),
    ]
    server = serve({f"/{number}": answer for number, (_, answer) in enumerate(cases)})
    urls = [server.url + path for path in server.routes]
    server.routes["/caf%E9"] = reply(article())
    run = fetch(
        "-", "--json", "--timeout", "3", stdin="\ufeff# list\r\n\r\n" + " \r\n".join([*urls, "not a url"])
    )
    assert [page["error"] and page["error"]["kind"] for page in run.lines] == [
        *(kind for kind, _ in cases),
        "usage",
    ]
    assert run.code == 1
    assert [request.path for request in server.requests].count("/1") == 11


def test_a_page_that_stalls_the_parser_costs_only_itself(vera):
    reopened = "<p>" + "".join(f"<b id={number}>" for number in range(500)) + "</p>" + "<p>x</p>" * 1_000_000
    files = [vera.write("bad.html", reopened), vera.write("good.html", article())]
    run = vera("extract", *files, *files, "--json", "--timeout", "1")
    assert [page["title"] for page in run.lines] == [None, "Tide tables"] * 2
    assert run.lines[0]["error"]["kind"] in ("timeout", "too_complex") and run.seconds < 10


def test_private_addresses_are_refused_on_every_hop(vera, serve):
    vera.preload(RESOLVER)
    server = serve({"/": reply(article())})
    port = server.server_port
    server.routes["/hop"] = redirect(f"http://inner.example:{port}/secret")
    allowed = [f"http://{host}.example:{port}/" for host in ("public", "vpn", "rebind")]
    assert vera("fetch", *allowed).code == 0
    hosts = ("127.0.0.1", "2130706433", "0x7f.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "inner.example")
    run = vera(
        "fetch",
        "--json",
        f"http://public.example:{port}/hop",
        *(f"http://{host}:{port}/secret" for host in hosts),
    )
    assert (run.code, {page["error"]["kind"] for page in run.lines}) == (6, {"private_address"})
    assert "/secret" not in [request.path for request in server.requests]
    assert vera("fetch", server.url, env={"VERA_ALLOW_PRIVATE": "1"}).code == 0


def test_proxy_variables(vera, serve):
    vera.preload(RESOLVER)
    proxy = serve(reply(article()))
    vera.env["http_proxy"] = proxy.url
    assert vera("fetch", "http://only-the-proxy-knows.example/a").code == 0
    assert vera("fetch", "http://inner.example/a").code == 6
    assert [request.path for request in proxy.requests] == ["http://only-the-proxy-knows.example/a"]


def test_certificates(vera, fetch, serve):
    authority = trustme.CA()
    bundle = str(vera.write("ca.pem", authority.cert_pem.bytes()))
    server = serve({"/": reply(article()), "/slow": drip_body}, authority.issue_cert("127.0.0.1"))
    assert "not trusted" in fetch(server.url).err
    assert "missing.pem" in fetch(server.url, env={"REQUESTS_CA_BUNDLE": "missing.pem"}).err
    for variable in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        assert fetch(server.url, env={variable: bundle}).code == 0
    vera.env["SSL_CERT_FILE"] = bundle
    assert "took over 1 s" in fetch(f"{server.url}/slow", "--timeout", "1").err
    assert "not trusted" in fetch(serve(reply(article()), authority.issue_cert("other.example")).url).err


def test_netrc_stays_home_and_cookies_follow_redirects(vera, fetch, serve):
    vera.write(".netrc", "default login me password other")
    server = serve(
        {"/": reply("", 302, {"Location": "/in", "Set-Cookie": "seen=1"}), "/in": reply(article())}
    )
    fetch(server.url)
    assert [(one.headers["Cookie"], one.headers["Authorization"]) for one in server.requests] == [
        (None, None),
        ("seen=1", None),
    ]


def test_a_list_is_parallel_in_order_and_polite(fetch, serve):
    busy, peaks = set(), []

    def page(handler):
        busy.add(threading.get_ident())
        peaks.append(len(busy))
        handler.server.closing.wait(0.2)
        busy.remove(threading.get_ident())
        reply(article(handler.path[1:]))(handler)

    server = serve(page)
    run = fetch(
        "-", "--json", "--jobs", "16", stdin="\n".join(f"{server.url}/n{number}" for number in range(20))
    )
    assert [page["title"] for page in run.lines] == [f"n{number}" for number in range(20)]
    assert max(peaks) == 4


def test_extract(vera):
    page = article().replace("harbour", "<a href=/h>harbour</a>")
    assert "(https://a.example/h)" in vera("extract", "-", "--url", "https://a.example/x", stdin=page).out
    files = [vera.write("notes.md", "<b>x</b>"), vera.write("big.html", b" " * (10 * MIB + 1)), "absent.html"]
    run = vera("extract", *files, "--json")
    assert [page["content"] or page["error"]["kind"] for page in run.lines] == [
        "<b>x</b>",
        "too_large",
        "file",
    ]


def test_the_range_that_vpns_use_is_allowed_only_by_name(vera, serve):
    vera.preload(RESOLVER)
    server = serve(reply(article()))
    assert vera("fetch", f"http://198.18.0.5:{server.server_port}/").code == 6
    assert server.requests == []


def test_one_private_address_among_public_ones_is_refused(vera, serve):
    both = "lambda host, *rest, **options: lookup('public.example', *rest) + lookup('inner.example', *rest)"
    vera.preload(f"{RESOLVER}socket.getaddrinfo = {both}")
    server = serve(reply(article()))
    assert vera("fetch", f"http://mixed.example:{server.server_port}/").code == 6
    assert server.requests == []


def test_a_proxy_is_not_asked_for_local_names(vera, serve):
    vera.preload(RESOLVER)
    proxy = serve(reply(article()))
    urls = [f"http://{host}/" for host in ("wiki", "wiki.localhost", "wiki.local", "wiki.internal")]
    run = vera("fetch", "--json", *urls, env={"http_proxy": proxy.url})
    assert (run.code, proxy.requests) == (6, [])
    assert [page["error"]["kind"] for page in run.lines] == ["private_address"] * 4


def test_a_page_that_just_fits_is_not_marked_as_cut(vera):
    path = vera.write("page.html", article())
    size = vera("extract", path, "--json").json["total_chars"]
    pages = [vera("extract", path, "--json", "--max-chars", most).json for most in (size, size - 1)]
    assert [(page["truncated"], page["next_offset"]) for page in pages] == [(False, None), (True, size - 1)]
