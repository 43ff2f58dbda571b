"""Fetches and searches through servers and proxies that others wrote, and compares with the files served."""

import json
import random
import time
from contextlib import ExitStack

import pytest

from tests import programs
from tests.asgi_site import CODINGS
from tests.pdfs import make_pdf
from tests.servers import article

# Around the bytes that are sniffed, the buffers of Python, TLS, nginx and vera, and a large document.
SIZES = [1, *(size + step for size in (1024, 4096, 8192, 16384, 32768, 65536, 131072) for step in (-1, 0, 1))]
SIZES.append(1024 * 1024 + 1)
ASGI_ROUTES = [f"/{framing}/{coding}" for framing in ("sized", "chunked") for coding in CODINGS] + [
    "/moved/br"
]
ROUTES = {
    "uvicorn": ASGI_ROUTES,
    "hypercorn": ASGI_ROUTES,
    "nginx": ["", "/sized", "/until-closed", "/moved"],
    "caddy": ["", "/gzip", "/moved"],
}
PROXIES = [("tinyproxy", "http"), ("microsocks", "socks5h"), ("microsocks", "socks5")]
HITS = [{"url": f"https://site{number}.example/", "content": "tide " * 150} for number in range(10)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("site"), random.Random(1)
    for size in SIZES:
        (folder / f"{size}.txt").write_text(chance.randbytes(size).hex()[:size])
    (folder / "short.html").write_text(article("Marées"), encoding="utf-8")
    (folder / "long.html").write_text(article(paragraphs=700))
    (folder / "paper.pdf").write_bytes(make_pdf([f"Page {number} of the almanac" for number in range(200)]))
    (folder / "search").write_text(json.dumps({"results": HITS}))
    return folder


@pytest.fixture(scope="module")
def start(site):
    """Starts a program on first use, and keeps it for the other tests."""
    started = {}

    def start(name):
        if name not in ("uvicorn", "hypercorn") and not programs.find_program(name):
            pytest.skip(f"needs {name}")
        if name not in started:
            program = programs.running(getattr(programs, name), site if name in ROUTES else None)
            started[name] = stack.enter_context(program)
        return started[name]

    with ExitStack() as stack:
        yield start


@pytest.fixture(autouse=True)
def trusting(vera):
    vera.env["SSL_CERT_FILE"] = str(vera.write("ca.pem", programs.AUTHORITY.cert_pem.bytes()))
    vera.env["VERA_ALLOW_PRIVATE"] = "1"


def assert_all_arrive(vera, site, bases):
    """Text must equal its file, and a page or PDF what `extract` makes of its file."""
    expected = {path.name: path.read_text() for path in site.glob("*.txt")}
    others = ["short.html", "long.html", "paper.pdf"]
    extracted = vera("extract", "--json", "--max-chars", "0", *(site / name for name in others)).lines
    expected |= {name: page["content"] for name, page in zip(others, extracted, strict=True)}
    assert "Paragraph 699" in expected["long.html"] and "Page 199" in expected["paper.pdf"]
    wanted = {f"{base}/{name}": content for base in bases for name, content in expected.items()}
    run = vera("fetch", "-", "--json", "--max-chars", "0", stdin="\n".join(wanted))
    assert (run.code, run.err, len(run.lines)) == (0, "", len(wanted))
    assert [page["url"] for page in run.lines if page["content"] != wanted[page["url"]]] == []


def search(vera, base, *arguments, **options):
    return vera(
        "search", "-p", "searxng", "-n", "10", *arguments, env={"VERA_SEARXNG_BASE_URL": base}, **options
    )


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("name", ROUTES)
def test_every_file_arrives_whole(vera, site, start, name, scheme):
    origin = getattr(start(name), scheme)
    assert_all_arrive(vera, site, [origin + route for route in ROUTES[name]])


@pytest.mark.parametrize("name", ROUTES)
def test_a_search_reads_every_kind_of_reply(vera, start, name):
    for route in ROUTES[name]:
        run = search(vera, start(name).https + route, "q")
        if "moved" in route:
            assert "redirect" in run.err
        else:
            assert run.urls == [hit["url"] for hit in HITS]


@pytest.mark.parametrize(("proxy", "scheme"), PROXIES)
@pytest.mark.parametrize("name", ["caddy", "nginx"])
def test_files_and_searches_go_through_a_proxy(vera, site, start, name, proxy, scheme):
    server, address = start(name), f"127.0.0.1:{start(proxy).port}"
    # 127.1 is loopback to the proxy, but not to vera, which would go there directly.
    provider = server.http.replace("127.0.0.1", "127.1")
    vera.env["ALL_PROXY"] = f"{scheme}://ann:secret@{address}"
    assert_all_arrive(vera, site, [server.http, server.https, f"{server.http}/moved"])
    assert len(search(vera, provider, "q").urls) == 10

    vera.env["ALL_PROXY"] = f"{scheme}://ann:wrong-word@{address}"
    for refused in (vera("fetch", f"{server.https}/1.txt"), search(vera, provider, "q")):
        assert refused.code != 0 and "wrong-word" not in refused.out + refused.err
    assert vera("fetch", f"{server.https}/1.txt", env={"NO_PROXY": "127.0.0.1"}).code == 0


@pytest.mark.parametrize("name", ROUTES)
def test_input_that_comes_as_the_keep_alive_ends(vera, start, name):
    base = start(name).https + ROUTES[name][0]
    vera.env["VERA_SEARXNG_BASE_URL"] = base
    fetching, searching = (
        vera.start("fetch", "-", "--json"),
        vera.start("search", "-p", "searxng", "--batch", "-"),
    )
    with fetching, searching:
        for pause in (0, programs.KEEP_ALIVE_SECONDS - 0.005, programs.KEEP_ALIVE_SECONDS + 0.1):
            time.sleep(pause)
            for process, line in ((fetching, f"{base}/1024.txt\n"), (searching, f"q {pause}\n")):
                process.stdin.write(line.encode())
                process.stdin.flush()
            assert [json.loads(one.stdout.readline())["error"] for one in (fetching, searching)] == [None] * 2
    assert vera("providers", "list", "--all").out.count('"used_this_month":3') == 1


def test_connections_are_kept_alive(vera, start):
    server = start("nginx")
    before = len(server.log.read_text())
    assert vera("fetch", "--jobs", "1", *[f"{server.https}/8192.txt"] * 10).code == 0
    connections = [line.split()[0] for line in server.log.read_text()[before:].splitlines() if "8192" in line]
    assert (len(connections), len(set(connections))) == (10, 1)


def test_a_rate_limit_that_names_no_wait_is_learnt(vera, start):
    server = start("nginx")
    run = vera("fetch", "--json", *[f"{server.http}/limited/1024.txt"] * 20)
    assert (run.code, run.err) == (0, "")
    assert 0 < server.log.read_text().count("503 /limited") <= 12
