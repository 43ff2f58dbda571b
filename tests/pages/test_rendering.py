"""Pages that need JavaScript, in a real browser. Most tests share one, as the pages of a run do."""

import asyncio
import json
import os
import re
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from tests.browsing import browser, npm_files, processes_using
from tests.pdfs import make_pdf
from tests.runner import KEY, wait_until
from tests.servers import article, endless, hits, redirect, reply, stall
from vera_cli import limits
from vera_cli.api import Vera, VeraError
from vera_cli.mcp.tools import web_fetch
from vera_cli.net import dialing
from vera_cli.pages.browser.process import Browser
from vera_cli.pages.workers.pool import WorkerPool

TEXT = "The harbour fills and empties twice a day, and the pilots still write the times down by hand."
SCRIPT = {"Content-Type": "text/javascript"}
PLAIN = {"Content-Type": "text/plain"}
OPEN_TO_ALL = {**PLAIN, "Access-Control-Allow-Origin": "*"}


def app(script="show(TEXT)", headers=None, head="", status=200):
    """A shell. Its script can `show` a paragraph, and `get` the text at a URL."""
    helpers = (
        f"const TEXT = {TEXT!r}, root = document.getElementById('root');"
        "const show = text => root.innerHTML = `<p>${text}</p>`;"
        "const get = (...request) => fetch(...request).then(reply => reply.text());"
    )
    page = f"<!doctype html><title>Tides</title>{head}<div id=root></div><script>{helpers}{script}</script>"
    return reply(page, status, headers)


def paths(server):
    return [request.path for request in server.requests]


@pytest.fixture
def render(library):
    browser()

    def page(url, **options):
        (read,) = library.fetch_many([url], **{"render": "auto", "allow_private": True, **options})
        return read

    return page


@pytest.fixture
def scratch(vera):
    """The command's folder for temporary files. It is short, or the browser would be given another."""
    browser()
    if sys.platform != "linux":
        pytest.skip("needs /proc")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        vera.env |= {"TMPDIR": folder, "VERA_ALLOW_PRIVATE": "1", "VERA_RENDER": "auto"}
        yield Path(folder)
        wait_until(lambda: not processes_using(folder))


def test_docsify_and_its_routes(render, serve):
    shell = (
        "<!doctype html><meta charset=utf-8><link rel=stylesheet href=/docsify/lib/themes/pure.css>"
        "<div id=app></div><script src=/docsify/lib/docsify.min.js></script>"
    )
    guide = f"# Mooring\n\n{TEXT} See [the start](README.md).\n\n```sh\nmoor --bow\n```"
    site = serve({"/": reply(shell), "/guide.md": reply(guide, headers=PLAIN), "*": npm_files()})
    page = render(f"{site.url}/#/guide")
    assert f"{TEXT} See [the start]({site.url}/#/README)." in page.content
    assert "```sh\nmoor --bow\n```" in page.content and page.notices == ()
    assert render(f"{site.url}/#/missing", timeout=20).error.kind == "no_content"


def test_swagger_ui(render, serve):
    shell = (
        "<!doctype html><link rel=stylesheet href=/swagger-ui-dist/swagger-ui.css><div id=swagger-ui></div>"
        "<script src=/swagger-ui-dist/swagger-ui-bundle.js></script>"
        "<script>SwaggerUIBundle({url: '/api.json', dom_id: '#swagger-ui', validatorUrl: null})</script>"
    )
    operations = {f"/tides/{day}": {"get": {"summary": f"List the tides of day {day}"}} for day in range(3)}
    api = {"openapi": "3.0.0", "info": {"title": "Harbour", "description": TEXT}, "paths": operations}
    site = serve({"/": reply(shell), "/api.json": reply(api), "*": npm_files()})
    content = render(site.url).content
    assert TEXT in content and re.findall(r"List the tides of day (\d)", content) == ["0", "1", "2"]


def test_react_with_a_slow_posted_query_and_a_router(render, serve):
    head = "".join(
        f"<script src=/{name}/umd/{name}.production.min.js></script>" for name in ("react", "react-dom")
    )
    script = """
        function App() {
            const [text, setText] = React.useState("This page is on its way to you, and will be here.");
            React.useEffect(() => { get("/query", {method: "POST", body: "tides é"}).then(setText) }, []);
            return React.createElement("p", null, text);
        }
        history.replaceState(null, "", "/ports/leith");
        ReactDOM.createRoot(root).render(React.createElement(App));"""
    site = serve({"/": app(script, head=head), "/query": reply(TEXT, delay=0.5), "*": npm_files()})
    page = render(site.url)
    assert (page.content, page.final_url) == (TEXT, f"{site.url}/ports/leith")
    assert site.requests[-1].body.decode() == "tides é" and paths(site).count("/") == 1


@pytest.mark.parametrize(
    "script",
    [
        "show('The first words are here, and the rest follows.'); setTimeout(() => show(TEXT), 700)",
        "show('Loading…'); setTimeout(() => show(TEXT), 2600)",
        "show('The first words are here, and the rest follows.'); setTimeout('show(TEXT)', 400)",
        "show('The first words are here, and the rest follows.'); const due = Date.now() + 400;"
        "(function draw() { Date.now() > due ? show(TEXT) : requestAnimationFrame(draw) })()",
        "alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 'stay'; show(TEXT)",
        "show(TEXT); setTimeout(() => location.reload(), 50)",
        "new Worker('/worker.js').onmessage = event => show(event.data)",
        "import('/module.js').then(module => show(module.text))",
        "get('/moved').then(show)",
        "root.attachShadow({mode: 'closed'}).innerHTML = '<p>The harbour <slot></slot></p>';"
        "root.innerHTML = `<span>${TEXT.slice(12)}</span>`",
        "show(`${TEXT}<span class=gone> Not this sentence.</span><i class=unseen>Nor this.</i>`)",
    ],
    ids=[
        "late",
        "very late",
        "code as text",
        "frames",
        "dialogs",
        "reload",
        "worker",
        "module",
        "redirect",
        "shadow",
        "hidden",
    ],
)
def test_the_text_that_a_reader_would_see(render, serve, script):
    site = serve(
        {
            "/": app(script, head="<link rel=stylesheet href=/site.css>"),
            "/site.css": reply(
                ".gone{display:none}.unseen{visibility:hidden}", headers={"Content-Type": "text/css"}
            ),
            "/worker.js": reply("fetch('/text').then(got => got.text()).then(postMessage)", headers=SCRIPT),
            "/module.js": reply(f"export const text = {TEXT!r}", headers=SCRIPT),
            "/moved": redirect("/text"),
            "/text": reply(TEXT),
        }
    )
    page = render(site.url)
    assert (page.content, page.notices, page.error) == (TEXT, (), None)


def test_undeclared_utf_8_and_cookies_that_came_with_the_page(render, serve):
    site = serve(
        {
            "/": app(
                "get('/text').then(text => show(`${text} Café ${document.cookie}`))", {"Set-Cookie": "a=1"}
            ),
            "/text": reply(TEXT, headers={"Set-Cookie": "b=2"}),
            "/other": app("show(`${TEXT} [${document.cookie}]`)"),
        }
    )
    assert render(site.url).content == f"{TEXT} Café a=1; b=2"
    assert site.requests[1].headers["Cookie"] == "a=1"
    assert "a=1" not in render(f"{site.url}/other").content


def test_a_script_that_goes_elsewhere_is_a_redirect(render, serve):
    site = serve({"/": app("location.replace('/next')"), "/next": reply(article())})
    assert render(site.url).final_url == f"{site.url}/next"


@pytest.mark.parametrize(
    ("script", "kind", "words"),
    [
        ("", "no_content", "even after its JavaScript ran"),
        ("get('/gone')", "http_error", "answered HTTP 404"),
        ("get('/endless')", "too_large", "10 MiB"),
        ("get('/', {method: 'POST', body: 'x'.repeat(11e6)})", "too_large", "sends over 10 MiB"),
        ("show('word '.repeat(2200000))", "too_large", "the rendered page"),
        ("while (true);", "timeout", "kept the browser busy"),
    ],
)
def test_a_page_that_gives_nothing_says_why(render, serve, script, kind, words):
    hidden = "<style>p{display:none}</style>"  # laying out so much text would take seconds
    site = serve(
        {"/": app(script, head=hidden), "/endless": endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 2**20, 0)}
    )
    error = render(site.url, timeout=1 if kind == "timeout" else 20).error
    assert error.kind == kind and words in error.message and "render=" not in str(error)


def test_a_page_that_never_settles_is_read_at_its_time_limit(render, serve):
    site = serve(
        {"/": app("show(TEXT); get('/open'); get('/broken')"), "/open": stall, "/broken": reply("", 500)}
    )
    page = render(site.url, timeout=2.5)
    assert page.content == TEXT and "time ran out" in page.notices[0] and "HTTP 500" in page.notices[1]


def test_requests_are_counted(render, serve, monkeypatch):
    monkeypatch.setattr(limits, "RENDER_REQUESTS", 5)
    site = serve({"/": app("show(TEXT); for (let n = 0; n < 20; n++) get(`/${n}`)"), "*": reply("")})
    assert "more than 5 requests" in render(site.url).notices[0] and len(site.requests) == 6


def test_no_request_of_a_page_reaches_a_private_address(render, serve, monkeypatch):
    """Here `localhost` passes for public, and 127.0.0.1 is private as ever."""
    monkeypatch.setattr(dialing, "_is_public", lambda address, host: host == "localhost")
    inner = serve(reply(TEXT, headers=OPEN_TO_ALL))
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        place, udp_place = (f"127.0.0.1:{one.getsockname()[1]}" for one in (tcp, udp))
        script = f"""
            const url = "http://{place}/", add = html => document.head.insertAdjacentHTML("beforeend", html);
            for (const attempt of [
                () => get(url), () => get("/moved"), () => import(url), () => navigator.sendBeacon(url),
                () => new WebSocket("ws://{place}/"), () => new EventSource(url), () => open(url),
                () => new Worker("/worker.js"), () => new SharedWorker("/worker.js"),
                () => navigator.serviceWorker.register("/worker.js"),
                () => ["prefetch", "preconnect", "stylesheet"].map(
                    rel => add(`<link rel=${{rel}} href=${{url}}>`)),
                () => add(`<iframe src=${{url}}></iframe><img src=${{url}}><object data=${{url}}></object>`),
                () => document.head.append(Object.assign(document.createElement("script"), {{
                    type: "speculationrules", text: JSON.stringify({{prefetch: [{{urls: [url]}}]}})}})),
                () => {{
                    const servers = [{{urls: "stun:{udp_place}"}},
                        {{urls: "turn:{place}?transport=tcp", username: "a", credential: "b"}}];
                    window.call = new RTCPeerConnection({{iceServers: servers}});
                    call.createDataChannel("a");
                    call.setLocalDescription();
                }},
            ]) try {{ attempt() }} catch {{}}
            get("file://{__file__}").then(show, () => setTimeout(() => show(TEXT), 700));"""
        worker = f"fetch('http://{place}/'); new WebSocket('ws://{place}/'); new WebTransport('https://{udp_place}')"
        site = serve(
            {
                "/": app(script),
                "/moved": redirect(f"http://{place}/"),
                "/worker.js": reply(worker, headers=SCRIPT),
                "/needy": app(f"get('{inner.url}').then(show)"),
                "/leaving": app(f"location = '{inner.url}'"),
            }
        )
        public = f"http://localhost:{site.server_port}"
        page = render(public, allow_private=False)
        assert page.content == TEXT and "private address" in page.notices[0]
        for listener, take in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()
    for path in ("needy", "leaving"):
        assert render(f"{public}/{path}", allow_private=False).error.kind == "private_address"
    assert inner.requests == []


def test_what_a_page_may_not_load_or_read(render, serve):
    other = serve(reply("Another site's private text, which has no CORS header."))
    script = f"""
        document.head.insertAdjacentHTML("beforeend", `<style>@font-face {{font-family: f; src: url(/font)}}
            p {{font-family: f; background: url(/picture)}}</style><link rel=icon href=/icon>`);
        document.body.insertAdjacentHTML("beforeend", "<img src=/picture><video src=/film autoplay></video>");
        Object.assign(document.createElement("a"), {{href: "/file", download: "file"}}).click();
        get("/tides", {{method: "DELETE"}});
        get("{other.url}").then(show, () => show(TEXT));"""
    site = serve({"/": app(script), "*": reply("")})
    assert render(site.url).content == TEXT and paths(site) == ["/"]


def test_credentials_go_to_the_pages_own_origin_alone(render, serve, tmp_path):
    third = serve(reply("", headers=OPEN_TO_ALL))
    script = f"Promise.all([get('/text'), get('{third.url}/a'), get('/out')]).then(([text]) => show(text))"
    site = serve({"/": app(script), "/text": reply(TEXT), "/out": redirect(f"{third.url}/b")})
    assert render(site.url, header=f"X-Key: {KEY}").content == TEXT
    assert {request.headers["X-Key"] for request in site.requests} == {KEY}
    assert sorted(paths(third)) == ["/a", "/b"] and not any(one.headers["X-Key"] for one in third.requests)

    jar = tmp_path / "cookies.txt"
    jar.write_text(f"#HttpOnly_localhost\tFALSE\t/\tFALSE\t0\tsession\t{KEY}\n")
    named = f"http://localhost:{site.server_port}"
    stranger = serve(app(f"get('{named}/text', {{credentials: 'include'}}).catch(() => show(TEXT))"))
    site.routes |= {
        "/away": redirect(stranger.url),
        "/own": app("get('/text').then(t => show(t + document.cookie))"),
    }
    assert render(f"{named}/own", cookies=str(jar)).content == TEXT
    assert site.requests[-1].headers["Cookie"] == f"session={KEY}"
    assert render(f"{named}/away", header=f"X-Key: {KEY}", cookies=str(jar)).content == TEXT
    assert paths(site)[-1] == "/text" and KEY not in str(site.requests[-1].headers)


def test_a_rendered_page_is_never_cached_and_a_cached_one_never_stands_in(render, serve):
    fresh = {"Cache-Control": "max-age=600"}
    whole = article().replace(
        "</article>", "</article><script>document.querySelector('p').append(' Added.')</script>"
    )
    site = serve({"/": app(headers=fresh), "/whole": reply(whole, headers=fresh)})
    assert render(site.url).content == TEXT
    assert render(site.url, render="never").error.kind == "javascript_required"
    for mode in ("auto", "always", "never"):
        assert ("Added." in render(f"{site.url}/whole", render=mode).content) == (mode == "always")


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_a_crawl_follows_rendered_links_and_sees_changes_behind_an_unchanged_shell(
    library, serve, tmp_path, mode
):
    def shell(handler):
        page = app("get(`/text?of=${location.hash.slice(2)}`).then(show)", {"ETag": '"1"'})
        (reply("", 304) if handler.headers["If-None-Match"] else page)(handler)

    def crawl():
        pages = library.crawl(
            site.url, render=mode, allow_private=True, output_dir=tmp_path, header="X-Key: 1"
        )
        return [page.error.text if page.error else page.status for page in pages]

    browser()
    texts = {None: f"{TEXT} <a href=#/more>More</a>", "more": f"{TEXT} It is noon."}
    site = serve({"/": shell, "/text": lambda handler: reply(texts[handler.params.get("of")])(handler)})
    assert crawl() == ["new", "new"]
    texts["more"] = f"{TEXT} It is midnight."
    assert crawl() == ["unchanged", "changed"]
    assert all(request.headers["X-Key"] for request in site.requests)


def test_inside_an_event_loop_and_in_parallel(library, serve):
    async def read():
        return list(library.fetch_many([site.url] * 3, render="auto", allow_private=True))

    def when_all_have_asked(handler):
        wait_until(lambda: paths(site).count("/text") == 3)
        reply(TEXT)(handler)

    browser()
    site = serve({"/": app("get('/text').then(show)"), "/text": when_all_have_asked})
    assert [page.content for page in asyncio.run(read())] == [TEXT] * 3


def test_pages_share_the_connections_to_their_host(library, serve):
    def slow(handler):
        if places.acquire(blocking=False):
            handler.server.closing.wait(0.1)
            places.release()
        else:
            excess.append(handler.path)
        reply(TEXT)(handler)

    def when_both_have_asked(handler):
        wait_until(lambda: paths(site).count("/start") == 2, 30)
        reply("")(handler)

    browser()
    places, excess = threading.Semaphore(limits.HOST_CONNECTIONS), []
    script = (
        "get('/start').then(() => Promise.all([1, 2, 3, 4].map(n => get(`/${n}`)))).then(([t]) => show(t))"
    )
    site = serve({"/": app(script), "/start": when_both_have_asked, "*": slow})
    pages = library.fetch_many([site.url] * 2, render="auto", allow_private=True, timeout=60)
    assert [page.content for page in pages] == [TEXT] * 2 and excess == []


def test_a_crawl_delay_does_not_starve_a_pages_requests(library, serve):
    browser()
    script = "Promise.all([...'abcdefghijkl'].map(name => get(`/${name}`))).then(([text]) => show(text))"
    robots = reply("User-agent: *\nCrawl-delay: 0.5", headers=PLAIN)
    site = serve({"/": app(script), "/robots.txt": robots, "/sitemap.xml": reply("", 404), "*": reply(TEXT)})
    (page,) = library.crawl(site.url, render="auto", allow_private=True, timeout=5)
    assert page.error is None and paths(site).count("/l") == 1


def test_playwright_starts_early_for_a_plain_shell_alone(library, serve, monkeypatch):
    steps, read = [], WorkerPool.read

    def missing(*_):
        steps.append("start")
        raise VeraError("config", "there is no browser")

    monkeypatch.setattr(Browser, "warm_up", missing)
    monkeypatch.setattr(WorkerPool, "read", lambda *given: steps.append("read") or read(*given))
    site = serve({"/page": reply(article(paragraphs=1) + "<script>count()</script>"), "/shell": app()})
    urls = [f"{site.url}/page", f"{site.url}/shell"]
    page, shell = library.fetch_many(urls, render="auto", allow_private=True, no_cache=True, jobs=1)
    assert steps == ["read", "start", "read", "start"] and (page.error, shell.error.kind) == (None, "config")


def test_the_setting_holds_for_search_and_agents_and_the_flag_overrides_it(vera, serve):
    browser()
    site = serve(app())
    vera.env["TMPDIR"] = str(vera.write(f"{'long' * 20}/file", "").parent)  # too long for a socket's path
    vera.use(brave=serve(hits(site.url)))
    vera.config.write_text('render = "Auto"\nallow_private = true')
    assert vera("search", "tides", "--read", "1").json["results"][0]["page"]["content"] == TEXT
    assert "with --render auto" in vera("fetch", site.url, "--render", "never").err
    with Vera(vera.home) as library:
        assert web_fetch({"url": site.url}, library).structured["content"] == TEXT
        assert (
            web_fetch({"url": site.url, "render": "always"}, library).structured["error"]["kind"] == "usage"
        )
        vera.config.write_text("allow_private = true")
        assert (
            'setting render = "auto"' in web_fetch({"url": site.url}, library).structured["error"]["message"]
        )
        with pytest.raises(VeraError, match='with render="auto"'):
            library.fetch(site.url)
    vera.config.write_text("render = true")
    assert 'render must be "never", "auto" or "always"' in vera("fetch", site.url).err


def test_no_browser_starts_for_what_needs_none(vera, serve):
    pytest.importorskip("playwright")
    program = vera.write("browser", '#!/bin/sh\ntouch "$0.ran"')
    program.chmod(0o755)
    challenge = "<title>Just a moment...</title><script>window._cf_chl_opt = {}</script><div id=root></div>"
    site = serve(
        {
            "/page": reply(article()),
            "/pdf": reply(make_pdf([TEXT]), headers={"Content-Type": "application/pdf"}),
            "/text": reply(TEXT, headers=PLAIN),
            "/challenge": reply(challenge),
            "/shell": app(),
        }
    )

    def kinds(mode, *names):
        urls = [f"{site.url}/{name}" for name in names]
        run = vera(
            "fetch", "--json", "--allow-private", "--render", mode, *urls, env={"VERA_BROWSER": str(program)}
        )
        return [page["error"] and page["error"]["kind"] for page in run.lines]

    assert kinds("auto", "page", "challenge") == [None, "blocked"]
    assert kinds("always", "pdf", "text", "challenge") == [None, None, "blocked"]
    assert not (vera.folder / "browser.ran").exists()
    assert kinds("always", "shell") == ["config"] and (vera.folder / "browser.ran").exists()


def test_what_is_missing_is_named_with_the_command_that_mends_it(vera, serve):
    pytest.importorskip("playwright")
    command = ("fetch", serve(app()).url, "--allow-private", "--render", "auto")
    if sys.platform == "linux":
        assert "`sudo apt install chromium`" in vera(*command, env={"PATH": str(vera.folder)}).err
    assert "the browser nowhere is not a program" in vera(*command, env={"VERA_BROWSER": "nowhere"}).err
    vera.preload("import sys; sys.modules['playwright'] = None")
    run = vera(*command)
    assert run.code == 2 and 'pip install ".[browser]"' in run.err


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_browser_has_no_keys_starts_no_program_and_does_not_outlive_vera(vera, serve, scratch, ending):
    script = "location = 'mailto:a@b.example'; setTimeout(() => get('/begun').then(() => { for (;;); }), 300)"
    site = serve({"/": app(script), "*": reply("")})
    (mailer := vera.write("bin/xdg-email", '#!/bin/sh\ntouch "$0.ran"')).chmod(0o755)
    vera.env["PATH"] = f"{mailer.parent}{os.pathsep}{vera.env['PATH']}"
    vera.env["BRAVE_API_KEY"] = KEY
    with vera.start("fetch", site.url, "--timeout", "60") as process:
        wait_until(lambda: "/begun" in paths(site), 30)
        family = processes_using(scratch)
        assert any("--type=renderer" in line for line in family.values())
        assert any("--no-sandbox" in line for line in family.values()) == (os.geteuid() == 0)
        for pid, line in family.items():
            if "--type=" not in line:
                assert KEY.encode() not in Path(f"/proc/{pid}/environ").read_bytes()
        process.send_signal(ending)
        process.wait(20)
    wait_until(lambda: not processes_using(scratch) and not list(scratch.iterdir()), 15)
    assert not mailer.with_suffix(".ran").exists()


def test_a_crashed_browser_costs_only_its_page(vera, serve, scratch):
    site = serve({"/": app("get('/begun')"), "/begun": stall, "/next": app()})
    with vera.start("fetch", "--json", "--jobs", "1", site.url, f"{site.url}/next") as process:
        wait_until(lambda: "/begun" in paths(site), 30)
        family = processes_using(scratch).items()
        (main,) = [pid for pid, line in family if "debugging-pipe" in line and "--type=" not in line]
        os.kill(main, signal.SIGKILL)
        first, second = map(json.loads, process.communicate(timeout=30)[0].splitlines())
    assert "the browser stopped" in first["error"]["message"] and second["content"] == TEXT


LONG = "show(`${TEXT} `.repeat(4))"


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_an_application_that_is_served_with_404_is_read(render, serve, mode):
    page = render(f"{serve(app(LONG, status=404)).url}/guide/water", render=mode)
    assert TEXT in page.content and "HTTP 404" in page.notices[0]


def test_a_404_page_may_hand_its_route_to_the_application(render, serve):
    restoring = app(f"history.replaceState(null, '', location.search.slice(1)); {LONG}")
    site = serve({"/": restoring, "*": app("location.replace('/?' + location.pathname)", status=404)})
    page = render(f"{site.url}/guide/water")
    assert TEXT in page.content and page.final_url == f"{site.url}/guide/water"


@pytest.mark.parametrize(
    "missing",
    [
        reply(f"{article()}<script>1</script>", 404),
        app("show('Hier ist leider gar nichts, gehen Sie doch zur Startseite.')", status=404),
        app("show(`We can’t find that one. ${`${TEXT} `.repeat(40)}`)", status=404),
        app(f"history.replaceState(null, '', '/'); {LONG}", status=404),
        app("location.replace('/')", status=404),
        app("", status=404),
    ],
)
def test_a_real_404_stays_an_error(render, serve, missing):
    page = render(f"{serve({'/': reply(article()), '*': missing}).url}/guide/water", render="always")
    assert (page.content, page.error.kind, page.error.message) == (None, "http_error", "HTTP 404 Not Found")


@pytest.mark.parametrize("opening", ["WebSocket(`ws://${location.host}/live`)", "EventSource('/live')"])
def test_a_refused_stream_is_named(render, serve, opening):
    page = render(serve({"/": app(f"show(TEXT); new {opening}")}).url)
    assert TEXT in page.content and "WebSocket or event stream" in page.notices[-1]
