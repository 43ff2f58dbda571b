"""Odd responses, byte for byte. Where curl is installed, it is the judge of what a valid one holds."""

import gzip
import json
import shutil
import socket
import subprocess
import time
import zlib

import pytest
import trustme

from tests.asgi_site import CODINGS
from tests.servers import article, echo, endless, hits, raw, redirect, reply, sites

TEXT = "".join(f"line {number} of the tide table\n" for number in range(300)).encode()
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
EARLY_HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"


def sized(body, fields=b"", start=OK):
    return start + fields + b"Content-Length: %d\r\n\r\n" % len(body) + body


def chunks(body, size=999, after_size=b"", trailer=b""):
    parts = (body[at : at + size] for at in range(0, len(body), size))
    return (
        b"".join(b"%X%s\r\n%s\r\n" % (len(part), after_size, part) for part in parts)
        + b"0\r\n%s\r\n" % trailer
    )


def coded(coding, body):
    return sized(body, b"Content-Encoding: %s\r\n" % coding.encode())


def halves(coding):
    return CODINGS[coding](TEXT[:100]) + CODINGS[coding](TEXT[100:])


CHUNKED = OK + b"Transfer-Encoding: chunked\r\n"
VALID = {
    "interim replies": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 102 Processing\r\n\r\n"
    + EARLY_HINTS * 2
    + sized(TEXT),
    "no reason": sized(TEXT, start=b"HTTP/1.1 200 \r\n"),
    "no reason or space": sized(TEXT, start=b"HTTP/1.1 200\r\n"),
    "an unknown success": sized(TEXT, start=b"HTTP/1.1 299 Fine\r\n"),
    "HTTP/1.0": b"HTTP/1.0 200 OK\r\n\r\n" + TEXT,
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: %d\n\n" % len(TEXT) + TEXT,
    "many fields": sized(TEXT, b"".join(b"Set-Cookie: a%d=1\r\n" % number for number in range(300))),
    "a long field": sized(TEXT, b"Content-Security-Policy: " + b"x" * 80_000 + b"\r\n"),
    "a folded field": sized(gzip.compress(TEXT), b"X-Note: a\r\n b\r\nContent-Encoding: gzip\r\n"),
    "a field in Latin-1": sized(TEXT, b"X-Note: caf\xe9\x85\x0c\r\n"),
    "a repeated length": sized(TEXT, b"Content-Length: %d\r\n" % len(TEXT)),
    "a padded length": OK + b"content-length:\t00%d \r\n\r\n" % len(TEXT) + TEXT,
    "bytes after the body": sized(TEXT) + b"\r\n\r\n",
    "chunks of a byte": CHUNKED + b"\r\n" + chunks(TEXT, 1),
    "chunk extensions": CHUNKED + b"\r\n" + chunks(TEXT, after_size=b';a="b c"'),
    "chunks that end in LF": CHUNKED + b"\r\n5\n%s\n%x\n%s\n0\n\n" % (TEXT[:5], len(TEXT) - 5, TEXT[5:]),
    "chunks that end in either": CHUNKED
    + b"\r\n2\r\n%s\n%x\n%s\r\n0\r\n\n" % (TEXT[:2], len(TEXT) - 2, TEXT[2:]),
    "a trailer": CHUNKED + b"Trailer: X-Sum\r\n\r\n" + chunks(TEXT, trailer=b"X-Sum: 1\r\n"),
    "Chunked, padded": OK + b"Transfer-Encoding: Chunked \r\n\r\n" + chunks(TEXT),
    "chunks and a length": CHUNKED + b"Content-Length: 5\r\n\r\n" + chunks(TEXT),
    "gzip in chunks of a byte": CHUNKED + b"Content-Encoding: GZIP\r\n\r\n" + chunks(gzip.compress(TEXT), 1),
    "x-gzip": coded("x-gzip", gzip.compress(TEXT)),
    "deflate without its wrapper": coded("deflate", zlib.compress(TEXT, wbits=-15)),
    "two codings": coded("br, gzip", gzip.compress(CODINGS["br"](TEXT))),
    "identity": coded("identity", TEXT),
    "zstd in two frames": coded("zstd", halves("zstd")),
}
# Valid too, or common enough for browsers to take, but beyond some versions of curl.
TOLERATED = {
    "gzip as a transfer coding": OK
    + b"Transfer-Encoding: gzip, chunked\r\n\r\n"
    + chunks(gzip.compress(TEXT)),
    "gzip in two members": coded("gzip", halves("gzip")),
    "padding after gzip": coded("gzip", gzip.compress(TEXT) + b"\r\n\0"),
    "a charset as the coding": coded("UTF-8", TEXT),
    "a line that is no field": OK
    + b"Oops\r\nBad Name: 1\r\nTransfer-Encoding: chunked\r\n\r\n"
    + chunks(TEXT),
    "a blank line first": b"\r\n" + sized(TEXT),
    "a list of equal lengths": OK
    + b"Content-Length: %d, %d\r\n\r\n" % (len(TEXT), len(TEXT))
    + TEXT
    + b"more",
    "a range that is the whole": sized(
        TEXT, b"Content-Range: bytes 0-%d/%d\r\n" % (len(TEXT) - 1, len(TEXT)), b"HTTP/1.1 206 Partial\r\n"
    ),
}
BROKEN = {
    **{f"{name} is cut short": coded(name, CODINGS[name](TEXT)[:-20]) for name in list(CODINGS)[1:]},
    **{f"{name} is damaged": coded(name, b"\xff" * 50) for name in list(CODINGS)[1:]},
    "gzip's second member is cut short": coded("gzip", halves("gzip")[:-20]),
    "compress cannot undo": coded("compress", b"\x1f\x9d\x90abc"),
    "the last chunk is missing: cut short": CHUNKED + b"\r\n" + chunks(TEXT)[:-5],
    "a chunk longer than it says is damaged": CHUNKED + b"\r\n3\r\nabcde0\r\n\r\n",
    "a negative chunk is damaged": CHUNKED + b"\r\n-1\r\n" + TEXT,
    "the body is cut short": sized(TEXT)[:-1],
    "it closed before the reply's headers ended": OK + b"X-A: 1\r\n",
    "two different lengths": sized(TEXT, b"Content-Length: 5\r\n"),
    "headers over the limit": sized(TEXT, b"X-A: 1\r\n" * 40_000),
    "a part: 206": sized(TEXT, b"Content-Range: bytes 0-9/99999\r\n", b"HTTP/1.1 206 Partial\r\n"),
    "another protocol: 101": b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n" + TEXT,
    "it is not HTTP": b"SSH-2.0-OpenSSH\r\n",
}


@pytest.fixture(autouse=True)
def private_allowed(vera):
    vera.env["VERA_ALLOW_PRIVATE"] = "1"


def fetch_each(vera, serve, replies):
    server = serve({f"/{number}": raw(data) for number, data in enumerate(replies.values())})
    run = vera("fetch", "--json", *(server.url + path for path in server.routes))
    return dict(zip(replies, run.lines, strict=True))


def test_odd_replies_give_their_whole_body(vera, serve):
    pages = fetch_each(vera, serve, VALID | TOLERATED)
    assert {name: page["error"] for name, page in pages.items() if page["content"] != TEXT.decode()} == {}


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_reads_the_valid_ones_alike(serve):
    def curl(data):
        command = ["curl", "-qs", "--noproxy", "*", "--compressed", serve(raw(data)).url]
        return subprocess.run(command, capture_output=True).stdout

    assert [name for name, data in VALID.items() if curl(data) != TEXT] == []


def test_a_broken_reply_is_an_error_that_names_the_cause(vera, serve):
    for name, page in fetch_each(vera, serve, BROKEN).items():
        assert page["content"] is None and name.split()[-1] in page["error"]["message"], (name, page)


@pytest.mark.parametrize("coding", list(CODINGS)[1:])
def test_a_compression_bomb_is_refused(vera, serve, coding):
    url = serve(raw(coded(coding, CODINGS[coding](b" " * 60_000_000)))).url
    assert vera("fetch", url, "--json").json["error"]["kind"] == "too_large"


def test_endless_interim_replies_end(vera, serve):
    assert "over the limit" in vera("fetch", serve(endless(b"", EARLY_HINTS * 999, pause=0)).url).err


def test_each_query_gets_its_own_answer_after_early_hints(vera, serve):
    def hint_first(handler):
        handler.wfile.write(EARLY_HINTS)
        time.sleep(0.05)
        echo(handler)

    vera.use(brave=(server := serve(hint_first)))
    run = vera("search", "--batch", "-", "--jobs", "1", stdin="a\nb\nc")
    assert [line["results"][0]["title"] for line in run.lines] == ["a", "b", "c"]
    assert len(server.requests) == 3


def test_chunks_that_end_in_lf_leave_the_connection_fit_for_reuse(vera, serve):
    server = serve(lambda handler: handler.wfile.write(VALID["chunks that end in LF"]))
    assert vera("fetch", "--jobs", "1", f"{server.url}/a", f"{server.url}/b").code == 0
    assert len({request.port for request in server.requests}) == 1


def test_a_connection_with_doubtful_framing_is_not_reused(vera, serve):
    server = serve(lambda handler: handler.wfile.write(VALID["chunks and a length"]))
    assert vera("fetch", "--jobs", "1", server.url, server.url).code == 0
    assert len({request.port for request in server.requests}) == 2


def hanging_up_on_reuse(answer):
    """Reads a connection's second request, and closes without a word."""

    def respond(handler):
        handler.close_connection = hasattr(handler, "used")
        if not handler.close_connection:
            handler.used = True
            answer(handler)

    return respond


def test_a_page_is_asked_for_again_on_a_fresh_connection(vera, serve):
    server = serve(hanging_up_on_reuse(reply(article())))
    run = vera("fetch", "--jobs", "1", "--timeout", "0.24", *[server.url] * 4)  # too short for a pause
    assert "closed" not in run.err and len(server.requests) == 7


def test_a_search_that_the_service_has_read_is_never_sent_twice(vera, serve):
    vera.use(exa=(server := serve(hanging_up_on_reuse(echo))))
    run = vera("search", "--batch", "-", "--jobs", "1", stdin="a\nb")
    assert [request.query for request in server.requests] == ["a", "b"]
    assert run.lines[0]["error"] is None


def test_a_search_after_a_lull_gets_a_fresh_connection(vera, serve):
    vera.use(exa=(server := serve(hanging_up_on_reuse(echo))))
    with vera.start("search", "--batch", "-") as process:
        for query in "abc":
            process.stdin.write(f"{query}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["error"] is None
            time.sleep(0.3)
    assert len(server.requests) == 3


def test_a_search_that_the_service_never_read_is_sent_again(vera, serve):
    def close_unread(handler):
        echo(handler)
        handler.close_connection = True
        handler.connection.recv(1, socket.MSG_PEEK)  # until the next request is on its way

    vera.use(brave=(server := serve(close_unread)))
    run = vera("search", "--batch", "-", "--jobs", "1", stdin="a\nb\nc\nd")
    assert (run.code, [request.query for request in server.requests]) == (0, list("abcd"))
    assert vera("providers", "list").json[0]["used_this_month"] == 4


def test_the_next_address_is_tried_when_the_first_is_silent(vera, serve):
    server = serve({"/": reply(article()), "*": hits(*sites(1))})
    # A full backlog makes the kernel ignore further connections.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as silent,
        socket.create_connection(silent.getsockname()),
    ):
        addresses = [silent.getsockname(), server.server_address]
        vera.preload(
            f"import socket\nsocket.getaddrinfo = lambda *a, **k: [(2, 1, 6, '', at) for at in {addresses}]"
        )
        vera.env["VERA_SEARXNG_BASE_URL"] = "http://two.example"
        assert vera("fetch", "http://two.example/", "--timeout", "2").code == 0
        assert vera("search", "-p", "searxng", "q", "--provider-timeout", "2").code == 0


def test_a_password_goes_to_its_own_host_and_is_never_shown(vera, serve):
    other = serve(reply(article()))
    page = (
        article()
        .replace("harbour", "<a href=/h>harbour</a>")
        .replace("<title>", "<link rel=icon href=i><title>")
    )
    server = serve({"/": redirect("/in"), "/in": reply(page), "/out": redirect(other.url)})
    secret = server.url.replace("//", "//ann:hunter%32@")
    typed = [secret, f"{secret}/out", f"{secret}/absent", "ftp://ann:hunter2@a/", "http://ann:hun/ter2@a/"]
    runs = [
        vera("fetch", *typed),
        vera("fetch", *typed, "--json"),
        vera("fetch", *typed, "--json", env={"VERA_MODE": "readonly"}),
        vera("extract", "-", "--json", "--url", secret, stdin=page),
    ]
    assert not any(part in run.out + run.err for run in runs for part in ("hun", "ter2"))
    first = runs[1].lines[0]
    assert (first["url"], first["final_url"]) == (server.url.replace("//", "//ann:***@"), f"{server.url}/in")
    assert {request.headers["Authorization"] for request in server.requests} == {"Basic YW5uOmh1bnRlcjI="}
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_a_port_is_no_password_and_a_missing_scheme_is_explained(vera, serve):
    typed = f"127.0.0.1:{serve(reply(article())).server_port}/@ann/post"
    page = vera("fetch", typed, "--json").json
    assert page["url"] == typed and "http://" in page["error"]["message"]


def test_an_address_is_sent_as_a_browser_sends_it(vera, serve):
    sent = {
        "/a%20b%": "/a%20b%",
        "/100%/x?q=50%&r=%7e%2F": "/100%/x?q=50%&r=%7e%2F",
        "/a b/é?x[]=é|1#top": "/a%20b/%C3%A9?x[]=%C3%A9|1",
        "/a/../b/./c//d;v=1?": "/b/c//d;v=1?",
        "/a;": "/a;",
        "/x/..": "/",
        "/a//b/go": "/a//b/d",
        "?only": "/?only",
        "/go": "/a%20b%?c=%7e",
    }
    server = serve({"/go": redirect("/a%20b%?c=%7e"), "/a//b/go": redirect("d"), "*": reply(article())})
    assert vera("fetch", "--jobs", "1", *(server.url + path for path in sent)).code == 0
    assert [request.path for request in server.requests if "go" not in request.path] == list(sent.values())


def test_a_redirect_keeps_the_fragment_and_can_delete_a_cookie(vera, serve):
    def gate(handler):
        deleting = reply("", 302, {"Location": "/gate", "Set-Cookie": "stale=; Max-Age=0"})
        (deleting if handler.headers["Cookie"] else reply(article()))(handler)

    server = serve({"/": reply("", 302, {"Location": "/gate", "Set-Cookie": "stale=1"}), "/gate": gate})
    assert vera("fetch", f"{server.url}/#part", "--json").json["final_url"] == f"{server.url}/gate#part"


def test_an_incomplete_chain_is_named(vera, serve):
    root = trustme.CA()
    leaf = root.create_child_ca().issue_cert("127.0.0.1")
    del leaf.cert_chain_pems[1:]
    leaf.private_key_and_cert_chain_pem = trustme.Blob(
        leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes()
    )
    vera.env["SSL_CERT_FILE"] = str(vera.write("ca.pem", root.cert_pem.bytes()))
    assert "incomplete" in vera("fetch", serve(reply(article()), leaf).url).err


@pytest.mark.parametrize(
    "proxy", ["ftp://ann:hunter2@127.0.0.1:1", "http://ann:hunter2@127.0.0.1:x", "http://"]
)
def test_a_bad_proxy_is_named_without_its_password(vera, serve, proxy):
    run = vera("fetch", serve(reply(article())).url, env={"ALL_PROXY": proxy})
    assert run.code == 1 and "ALL_PROXY" in run.err and "hunter2" not in run.err


def test_a_password_does_not_follow_a_redirect_down_to_http(vera, serve):
    authority = trustme.CA()
    plain = serve(reply(article()))
    secure = serve(redirect("http://tides.example/"), authority.issue_cert("tides.example"))
    vera.env["SSL_CERT_FILE"] = str(vera.write("ca.pem", authority.cert_pem.bytes()))
    vera.preload(
        "import socket\n"
        f"real, ports = socket.getaddrinfo, {{80: {plain.server_port}, 443: {secure.server_port}}}\n"
        "socket.getaddrinfo = lambda _, port, *rest, **more: real('127.0.0.1', ports[port], *rest, **more)"
    )
    assert vera("fetch", "https://ann:hunter2@tides.example/", "--allow-private").code == 0
    sent = [request.headers["Authorization"] for request in secure.requests + plain.requests]
    assert sent == ["Basic YW5uOmh1bnRlcjI=", None]
