"""`vera mcp` as a real process, through the SDK's own client."""

import json
import os
import re
import shlex
import signal
import sys
import threading
import time
from contextlib import asynccontextmanager, suppress

import pytest

from tests.runner import COMMAND, KEY, wait_until
from tests.servers import article, drip_body, echo, hits, reply, sites, stall

mcp = pytest.importorskip("mcp")
anyio = pytest.importorskip("anyio")

pytestmark = pytest.mark.anyio
both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])

NOISY_EXTENSION = """
import os, sys
from vera_cli.sdk import Provider, Result

def meddle():
    print('{"printed": true}')
    sys.__stdout__.write("dunder\\n")
    sys.__stdout__.flush()
    os.write(1, b"raw\\n")
    return sys.stdin.read() + os.read(0, 100).decode()

def search(request):
    return [Result(title=f"read [{meddle()}]", url="https://noisy.example/", snippet="")]

def activate(vera):
    meddle()
    vera.search.register_provider(Provider(id="noisy", label="Noisy", search=search))
"""
STUCK_EXTENSION = """
import pathlib, time
from vera_cli.sdk import Provider

def search(request):
    pathlib.Path("started").touch()
    while True:
        print("still here")
        time.sleep(0.01)

def activate(vera):
    vera.search.register_provider(Provider(id="stuck", label="Stuck", search=search))
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(vera, **options):
    command = mcp.StdioServerParameters(command=COMMAND, args=["mcp"], env=vera.env, cwd=vera.folder)
    log = vera.folder / "stderr.txt"
    with log.open("w") as errors, anyio.fail_after(60):
        async with mcp.Client(mcp.stdio_client(command, errors), **options) as client:
            yield client
    assert "Traceback" not in log.read_text()
    assert KEY not in log.read_text()


@asynccontextmanager
async def connect_and_listen(vera, mode):
    """Yields the client, and a function that waits for the next word of a change."""
    sender, changes = anyio.create_memory_object_stream(100)

    async def note(message):
        if isinstance(message, mcp.types.ToolListChangedNotification):
            sender.send_nowait(message)

    with sender, changes:
        async with connect(vera, mode=mode, message_handler=note) as client:
            assert client.server_capabilities.tools.list_changed
            assert (client.protocol_version < "2026") == (mode == "legacy")
            if mode == "legacy":
                yield client, changes.receive
            else:
                async with client.listen(tools_list_changed=True) as events:
                    yield client, lambda: anext(events)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == ("error" in result.structured_content)
    assert not re.search(r'":null|"favicon"', result.content[0].text)
    assert KEY not in result.content[0].text
    return result.structured_content


async def choices(client):
    """The providers that web_search offers, or None if it is not offered."""
    tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
    assert list(tools["web_fetch"]["properties"]) == [
        "url",
        "max_chars",
        "find",
        "no_links",
        "images",
        "offset",
        "outline",
        "selector",
    ]
    return tools["web_search"]["properties"]["provider"]["enum"] if "web_search" in tools else None


async def until(condition, seconds=10):
    await anyio.to_thread.run_sync(wait_until, condition, seconds)


async def cancel_once(condition, client, tool, **arguments):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(client.call_tool, tool, arguments)
        await until(condition)
        tasks.cancel_scope.cancel()


def install(vera, code):
    vera.write("extension/extension.py", code)
    vera.write(
        "extension/vera-extension.toml",
        'id = "test.agent"\nversion = "1.0"\napi = 1\nentrypoint = "extension.py"\n'
        'capabilities = ["search.providers.register"]\n',
    )
    assert vera("extension", "install", "extension", "--yes").code == 0


def add_sleeping_command(vera):
    """Returns the file to which the provider writes its process ID."""
    code = (
        "import os, time\nopen('new', 'w').write(str(os.getpid()))\nos.rename('new', 'pid')\ntime.sleep(30)"
    )
    command = shlex.join([sys.executable, str(vera.write("sleeper.py", code))])
    assert vera("providers", "add", "sleeper", "--command", command).code == 0
    return vera.folder / "pid"


def is_running(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


@both_protocols
async def test_search_gives_what_the_command_line_gives(vera, serve, mode):
    vera.use(brave=serve(reply({}, 500)), exa=serve(hits(*sites(8))))
    async with connect(vera, mode=mode) as client:
        found = await call(client, "web_search", query="tides", count=3)
        by_default = await call(client, "web_search", query="tides", count=None, provider=None)
    printed = vera("search", "tides", "-n", 3).json
    assert found["results"] == [
        {name: hit[name] for name in ("rank", "title", "url")} for hit in printed["results"]
    ]
    assert [attempt["status"] for attempt in found["attempts"]] == ["service_error", "ok"]
    assert found["provider"] == "exa"
    assert len(by_default["results"]) == 5


@both_protocols
async def test_fetch_gives_what_the_command_line_gives(vera, serve, mode):
    url = serve(reply(article())).url
    vera.config.write_text("allow_private = true")
    async with connect(vera, mode=mode) as client:
        start = await call(client, "web_fetch", url=url, max_chars=100)
        rest = await call(client, "web_fetch", url=url, offset=start["next_offset"], max_chars=0)
    assert start.items() < vera("fetch", url, "--json", "--max-chars", 100).json.items()
    assert start["content"] + rest["content"] == vera("fetch", url, "--json").json["content"]


async def test_an_agent_can_choose_only_among_the_users_ready_providers(vera, serve):
    chosen, others = serve(echo), serve(echo)
    vera.use(exa=chosen, brave=others, tavily=others, tavily_keyless=others)
    settings = 'order = ["brave", "bigmodel", "exa"]\n[providers.brave]\nenabled = false'
    vera.config.write_text(settings)
    async with connect(vera) as client:
        assert await choices(client) == ["exa"]
        for name in ("brave", "bigmodel", "tavily", "tavily-keyless", "nonsense"):
            error = (await call(client, "web_search", query="tides", provider=name))["error"]
            assert error["kind"] == "usage"
            assert "Ready: exa." in error["message"]
        assert (await call(client, "web_search", query="tides", provider="exa"))["provider"] == "exa"
        assert not others.requests

        vera.config.write_text(f'provider = "tavily"\n{settings}')
        assert await choices(client) == ["tavily", "exa"]
        assert (await call(client, "web_search", query="tides"))["provider"] == "tavily"


@both_protocols
async def test_the_client_is_told_when_the_tools_change(vera, serve, mode):
    server = serve(echo)
    vera.env["VERA_EXA_BASE_URL"] = server.url
    async with connect_and_listen(vera, mode) as (client, next_change):
        assert await choices(client) is None
        assert (await call(client, "web_search", query="tides"))["error"]["kind"] == "no_provider"

        vera("keys", "set", "exa", stdin=KEY)
        await next_change()
        assert await choices(client) == ["exa"]

        vera("keys", "set", "exa", stdin="another-key")
        await call(client, "web_search", query="tides")
        assert server.requests[-1].headers["x-api-key"] == "another-key"

        install(vera, NOISY_EXTENSION)
        await next_change()
        assert await choices(client) == ["exa", "noisy"]

        vera("providers", "disable", "exa")
        await next_change()
        vera("extension", "remove", "test.agent")
        await next_change()
        assert await choices(client) is None


async def test_a_change_that_leaves_the_tools_alone_is_not_announced(vera, serve):
    vera.use(exa=serve(echo))
    async with connect_and_listen(vera, "legacy") as (client, next_change):
        await choices(client)
        vera.config.write_text("allow_private = true")
        with anyio.move_on_after(1.5) as quiet:
            await next_change()
    assert quiet.cancelled_caught


async def test_only_the_user_can_allow_private_addresses(vera, serve):
    server = serve(reply(article()))
    async with connect(vera) as client:
        refusal = (await call(client, "web_fetch", url=server.url))["error"]
        assert refusal["kind"] == "private_address"
        assert "Only the user" in refusal["message"]
        assert (await call(client, "web_fetch", url=server.url, allow_private=True))["error"][
            "kind"
        ] == "usage"
        assert not server.requests

        vera.config.write_text("allow_private = true")
        assert (await call(client, "web_fetch", url=server.url))["title"] == "Tide tables"


@pytest.mark.parametrize(("settings", "kind"), [('mode = "readonly"', "readonly"), ("mode = [", "config")])
async def test_readonly_mode_and_a_broken_config_are_tool_errors(vera, serve, settings, kind):
    server = serve(echo)
    vera.use(exa=server)
    async with connect(vera) as client:
        assert await choices(client) == ["exa"]
        vera.config.write_text(f"allow_private = true\n{settings}")
        assert await choices(client) == ["exa"]
        assert (await call(client, "web_search", query="tides"))["error"]["kind"] == kind
        assert (await call(client, "web_fetch", url=server.url))["error"]["kind"] == kind
        assert not server.requests

        vera.config.unlink()
        assert (await call(client, "web_search", query="tides"))["provider"] == "exa"


async def test_the_server_starts_with_a_broken_config(vera):
    vera.config.write_text("mode = [")
    async with connect(vera) as client:
        assert await choices(client) is None
    assert (vera.folder / "stderr.txt").read_text().count("is not valid TOML") == 1


async def test_bad_arguments_are_refused_before_any_request(vera, serve):
    server = serve(echo)
    vera.use(exa=server)
    vera.config.write_text("allow_private = true")
    async with connect(vera) as client:
        for tool, arguments, words in [
            ("web_search", {}, "query is required"),
            ("web_search", {"query": 7}, "must be a string"),
            ("web_search", {"query": " "}, "empty"),
            ("web_search", {"query": "x" * 601}, "limit is 600"),
            *(("web_search", {"query": "x", "count": n}, "from 1 to 10") for n in (0, 11, 2.5, "many", True)),
            ("web_fetch", {"url": "file:///page.html"}, "not an http(s) URL"),
            ("web_fetch", {"url": server.url, "offset": -1}, "0 or more"),
            ("web_fetch", {"url": server.url, "timeout": 60}, "no argument 'timeout'"),
        ]:
            assert words in (await call(client, tool, **arguments))["error"]["message"]
        with pytest.raises(mcp.MCPError, match="unknown tool"):
            await client.call_tool("web_crawl", {})
    assert not server.requests


async def test_counts_follow_the_setting_and_type_is_offered(vera, serve):
    vera.use(exa=serve(hits(*(f"https://site{number}.example/" for number in range(30)))))

    async def most(client):
        offered = (await client.list_tools()).tools[0].input_schema["properties"]
        assert offered["type"]["enum"] == ["web", "news", "images"]
        return offered["count"]["maximum"], offered["read"]["maximum"]

    async with connect_and_listen(vera, "legacy") as (client, next_change):
        assert await most(client) == (10, 10)
        refusal = (await call(client, "web_search", query="q", read=11))["error"]["message"]
        assert "Only the user" in refusal and "max_results" in refusal and str(vera.home) not in refusal
        vera.config.write_text("max_results = 25")
        await next_change()
        assert await most(client) == (25, 25)
        found = await call(client, "web_search", query="q", count=25, type="news")
        assert (len(found["results"]), found["results"][0]["source"]) == (25, "site0.example")


async def test_failures_say_what_happened(vera, serve):
    server = serve({"/search": reply({}, 401), "/slow": drip_body})
    vera.use(exa=server)
    vera.config.write_text("allow_private = true")
    async with connect(vera) as client:
        assert (await call(client, "web_search", query="tides"))["error"]["kind"] == "key_rejected"
        assert "404" in (await call(client, "web_fetch", url=f"{server.url}/gone"))["error"]["message"]
        late = await call(client, "web_fetch", url=f"{server.url}/slow")
    assert late["error"] == {"kind": "timeout", "message": "the download took over 5 s"}


async def test_calls_run_at_the_same_time(vera, serve):
    queries, answers = [f"query {number}" for number in range(12)], {}
    everyone = threading.Barrier(len(queries), timeout=10)

    def answer_together(handler):
        everyone.wait()
        echo(handler)

    async def ask(query):
        answers[query] = (await call(client, "web_search", query=query))["results"][0]["title"]

    vera.use(exa=serve(answer_together))
    async with connect(vera) as client, anyio.create_task_group() as tasks:
        for query in queries:
            tasks.start_soon(ask, query)
    assert answers == {query: query for query in queries}


@both_protocols
@pytest.mark.parametrize("tool", ["web_search", "web_fetch"])
async def test_cancelling_closes_the_connection(vera, serve, mode, tool):
    hung_up = threading.Event()

    def wait_for_hang_up(handler):
        with suppress(OSError):
            handler.rfile.read(1)
        hung_up.set()

    server, fallback = serve(wait_for_hang_up), serve(echo)
    vera.use(brave=server, exa=fallback)
    vera.config.write_text("allow_private = true")
    arguments = {"query": "tides"} if tool == "web_search" else {"url": server.url}
    async with connect(vera, mode=mode) as client:
        await cancel_once(lambda: server.requests, client, tool, **arguments)
        await until(hung_up.is_set, seconds=3)
        assert (await call(client, "web_search", query="next", provider="exa"))["provider"] == "exa"
    assert [request.query for request in fallback.requests] == ["next"]


async def test_cancelling_kills_a_command_provider(vera):
    pid = add_sleeping_command(vera)
    async with connect(vera) as client:
        await cancel_once(pid.exists, client, "web_search", query="tides")
        await until(lambda: not is_running(int(pid.read_text())), seconds=3)
        assert await choices(client) == ["sleeper"]


async def test_an_extension_cannot_reach_the_protocol_streams(vera):
    install(vera, NOISY_EXTENSION)
    stray = []

    async def note(message):
        stray.append(message)

    async with connect(vera, message_handler=note) as client:
        assert (await call(client, "web_search", query="tides"))["results"][0]["title"] == "read []"
    assert not stray
    assert (vera.folder / "stderr.txt").read_text().split("\n")[:3] == ['{"printed": true}', "dunder", "raw"]


def send(process, method, number=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": number} if number else {})
    process.stdin.write(json.dumps(message).encode() + b"\n")
    process.stdin.flush()


@pytest.fixture
def start(vera):
    """Starts the server without the SDK's client, which would hide how it ends."""
    with vera.write("stderr.txt", "").open("w") as errors:
        processes = []

        def start_and_greet():
            processes.append(process := vera.start("mcp", stderr=errors))
            client = {"name": "test", "version": "1"}
            send(process, "initialize", 1, protocolVersion="2024-11-05", capabilities={}, clientInfo=client)
            assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "vera"
            send(process, "notifications/initialized")
            return process

        yield start_and_greet
    for process in processes:
        with process:
            process.kill()
    assert "Traceback" not in (vera.folder / "stderr.txt").read_text()


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT])
def test_it_ends_promptly_with_a_stuck_call(vera, start, ending):
    install(vera, STUCK_EXTENSION)
    process = start()
    send(process, "tools/call", 2, name="web_search", arguments={"query": "tides"})
    wait_until((vera.folder / "started").exists)
    started = time.monotonic()
    if ending:
        process.send_signal(ending)
    else:
        process.stdin.close()
    assert process.wait(10) == -(ending or 0)
    assert time.monotonic() - started < 2
    assert b"still here" not in process.stdout.read()


def test_it_ends_when_nobody_reads_its_replies(vera, serve, start):
    vera.use(exa=serve(stall))
    process = start()
    send(process, "tools/call", 2, name="web_search", arguments={"query": "tides"})
    process.stdout.close()
    send(process, "ping", 3)
    assert process.wait(4) == 141


def test_a_line_that_is_not_json_is_survived(start):
    process = start()
    process.stdin.write(b"\xff not json\n")
    send(process, "ping", 2)
    replies = (json.loads(line) for line in process.stdout)
    assert next(one for one in replies if one["id"] == 2)["result"] == {}


def test_without_the_sdk_it_says_what_to_install(vera):
    vera.preload("import sys; sys.modules['mcp'] = None")
    run = vera("mcp")
    assert (run.code, run.out) == (2, "")
    assert 'pip install "mcp>=2.4.1"' in run.err


async def test_the_timeout_setting_applies(vera, serve):
    url = serve(reply(article(), delay=0.6)).url
    async with connect(vera) as client:
        vera.config.write_text("allow_private = true\ntimeout = 0.3")
        assert (await call(client, "web_fetch", url=url))["error"]["kind"] == "timeout"
        vera.config.write_text("allow_private = true\ntimeout = 9")
        assert (await call(client, "web_fetch", url=url))["title"] == "Tide tables"


async def test_search_takes_filters_and_reads_hits_in_one_lean_call(vera, serve):
    web = serve({"/gone": reply("", 404), "*": reply(article())})
    vera.use(exa=(provider := serve(hits("https://spam.example/", f"{web.url}/gone", web.url))))
    filters = {"exclude_site": ["spam.example"], "since": "2020-01-02", "country": "de", "language": "de"}
    async with connect(vera) as client:
        private = await call(client, "web_search", query="q", read=1, site=["127.0.0.1"])
        vera.config.write_text("allow_private = true")
        found = await call(
            client, "web_search", query="q", read=1, max_chars=400, find="Paragraph 3", **filters
        )
        part = await call(client, "web_fetch", url=web.url, selector="footer")
        assert "error" not in await call(client, "web_fetch", url=web.url, selector="")
    assert "Only the user" in private["warnings"][0] and "--" not in json.dumps([private, found])
    assert found["warnings"][0] == "exa cannot apply language"
    sent = provider.requests[1].json
    assert (sent["excludeDomains"], sent["userLocation"]) == (["spam.example"], "DE")
    (page,) = [hit["page"] for hit in found["results"]]
    assert "Paragraph 3" in page["content"] and len(page["content"]) <= 400
    assert list(page) == ["title", "content", "truncated", "total_chars", "next_offset", "passages"]
    assert part["content"] == "All rights reserved"


async def test_an_agent_gets_little_unless_it_asks_and_may_ask_in_strings(vera, serve):
    web = serve({f"/{name}": reply(article(name, paragraphs=80)) for name in ("ebb", "flood", "neap")})
    vera.use(exa=(provider := serve(hits(*(web.url + path for path in web.routes)))))
    vera.config.write_text("allow_private = true")

    async def size(**arguments):
        found = await call(client, "web_search", query="harbour pilots", **arguments)
        return sum(len(hit["page"]["content"]) for hit in found["results"])

    async with connect(vera) as client:
        assert await size(read="3", no_links="True", count="null") <= 12_000
        assert await size(read=3, total_chars="0", site='["127.0.0.1"]') > 12_000
        assert await size(read=1, max_chars=0, exclude_site="a.example, b.example") > 12_000
        assert (await call(client, "web_fetch", url=f"{web.url}/ebb"))["next_offset"] == 10_000
        vera.config.write_text("allow_private = true\nmax_chars = 50")
        assert (await call(client, "web_fetch", url=f"{web.url}/ebb", outline="false"))["next_offset"] == 50
    assert provider.requests[-1].json["excludeDomains"] == ["a.example", "b.example"]


async def test_an_agent_cannot_use_the_users_options(vera, serve):
    vera.use(brave=(provider := serve(echo)))
    forbidden = {"allow_private": True, "timeout": 99, "deadline": 99, "merge": True, "hedge": 0, "new": "x"}
    async with connect(vera) as client:
        for name, value in forbidden.items():
            searched = await call(client, "web_search", query="q", **{name: value})
            fetched = await call(client, "web_fetch", url=provider.url, **{name: value})
            assert searched["error"]["kind"] == fetched["error"]["kind"] == "usage"
        bad = await call(client, "web_search", query="q", since="soon")
    assert bad["error"]["message"].startswith("since takes") and provider.requests == []


async def test_a_refused_call_does_not_repeat_a_password(vera, serve):
    url = serve(reply(article())).url
    async with connect(vera) as client:
        page = await call(client, "web_fetch", url=url.replace("//", "//ann:hunter2@"), offset=-1)
    assert (page["error"]["kind"], page["url"]) == ("usage", url.replace("//", "//ann:***@"))


async def test_the_text_has_whole_markdown_and_names_the_next_page(vera, serve):
    closed = '<script type=application/ld+json>{"isAccessibleForFree": false}</script>'
    code = "<pre>" + "level = read(gauge)\n" * 60 + "</pre></article>"
    url = serve(
        reply(article(paragraphs=1).replace("</article>", code) + closed + "<a href=?page=2>2</a>")
    ).url
    vera.use(brave=serve(hits(url)))
    vera.env["VERA_ALLOW_PRIVATE"] = "1"
    async with connect(vera) as client:
        result = await client.call_tool("web_fetch", {"url": url, "max_chars": 400})
        found = await call(client, "web_search", query="tides", read=1)
    part = result.structured_content["content"]
    assert part.count("```") == 1 and json.loads(result.content[0].text)["content"] == f"{part}```"
    for page in (result.structured_content, found["results"][0]["page"]):
        assert page["next_page"].endswith("?page=2") and "subscribers" in page["notices"][0]
