import json
import os
import re
import shlex
import signal
import sys
import textwrap

import pytest

from tests.runner import AMPLE, KEY, ROOT, SHARED, wait_until
from tests.servers import hits, reply, sites

DUCKDUCKGO = ROOT / "examples/extensions/duckduckgo-search"
MANIFEST = 'id = "{}"\nversion = "1.0.0"\napi = 1\nentrypoint = "extension.py"\ncapabilities = {}\n'
SOURCE = """
import os, sys, time
from vera_cli.sdk import Provider, Result

def search(request):
{search}

def activate(vera):
    global settings
    settings = vera.settings
    def add(id, **more):
        vera.search.register_provider(Provider(id=id, label="Mine", search=search, **more))
{activate}
"""
FOUND = "return [Result(title='t', url='https://mine.example/', snippet='s')]"


def source(search=FOUND, activate="add('mine')"):
    return SOURCE.format(search=textwrap.indent(search, "    "), activate=textwrap.indent(activate, "    "))


def write(vera, folder, name="test.mine", capabilities='["search.providers.register"]', **code):
    vera.write(f"{folder}/extension.py", source(**code))
    vera.write(f"{folder}/vera-extension.toml", MANIFEST.format(name, capabilities))


def install(vera, name="test.mine", **code):
    write(vera, name, name, **code)
    return vera("extension", "install", name, "--yes")


def put_in_place(vera, name="test.mine", **code):
    """An extension that broke or slowed down after it was installed."""
    write(vera, f"home/extensions/{name}", name, **code)


def listed(vera):
    return [row["id"] for row in vera("providers", "list").json]


def test_installing_needs_consent(vera):
    assert "--yes" in vera("extension", "install", DUCKDUCKGO, stdin="y\n").err
    assert vera("extension", "install", DUCKDUCKGO, "--yes", env={"VERA_MODE": "readonly"}).code == 6
    assert vera("extension", "install", vera.folder / "home", "--yes").code == 2
    assert vera("extension", "list").json == []
    assert vera("extension", "install", DUCKDUCKGO, env={"VERA_MODE": "auto"}).code == 0
    assert vera("extension", "list").json[0]["providers"] == ["duckduckgo"]


def test_a_provider_joins_at_the_bottom_and_leaves_with_its_extension(vera, serve):
    vera.use(brave=serve(reply("", 500)))
    install(vera)
    assert vera("search", "q").statuses == [("brave", "service_error"), ("mine", "ok")]
    vera("providers", "remove", "mine")
    assert listed(vera) == ["brave"]
    vera("providers", "add", "mine")
    vera("providers", "move", "mine", "top")
    assert vera("search", "q").statuses == [("mine", "ok")]
    assert vera("providers", "verify", "mine").code == vera("extension", "remove", "test.mine").code == 0
    assert listed(vera) == ["brave"] and "mine" not in vera.config.read_text()


def test_it_gets_the_query_count_key_and_its_own_settings(vera):
    install(
        vera,
        search="title = f'{request.query} {request.count} {request.key[::-1]} {settings}\\x1b'\n"
        "return (Result(title, f'https://a.example/{n}', None) for n in range(10**9))",
        activate="add('mine', requires_key=True, key_env='MINE_KEY')",
    )
    vera.config.write_text('[extensions."test.mine"]\na = 1\n[extensions.other]\nb = 2')
    assert vera("search", "q").statuses == [("mine", "no_key")]
    results = vera("search", "q", "-n", "2", env={"MINE_KEY": "abc"}).json["results"]
    assert [hit["title"] for hit in results] == ["q 2 cba {'a': 1}"] * 2


def test_ids_in_use_are_ignored_and_providers_can_be_taken_back(vera):
    run = install(
        vera,
        activate="add('brave'); add('mine'); add('mine'); add('gone')\n"
        "for id in ('gone', 'unknown', 'exa'): vera.search.unregister_provider(id)",
    )
    assert "brave is already in use" in run.err and "mine is already in use" in run.err
    assert listed(vera) == ["mine"]
    assert vera("search", "q", "-p", "exa").statuses == [("exa", "no_key")]


@pytest.mark.parametrize(
    ("broken", "status", "words"),
    [
        ({"activate": "add('')"}, "service_error", "empty"),
        ({"capabilities": "[]"}, "service_error", "search.providers.register"),
        ({"activate": "def ("}, "service_error", "SyntaxError"),
        ({"activate": "print('hello'); sys.exit(3)"}, "service_error", "SystemExit"),
        ({"activate": "time.sleep(60)"}, "timeout", "hangs"),
        ({"search": "raise KeyboardInterrupt"}, "service_error", "KeyboardInterrupt"),
        (
            {"search": "raise ValueError(request.key)", "activate": "add('mine', key_env='MINE_KEY')"},
            "service_error",
            "[key]",
        ),
        (
            {"search": "from vera_cli.sdk import ProviderError as E; raise E('network', OSError('x'))"},
            "network",
            "x",
        ),
        ({"activate": "add('mine', free_results='many')"}, "service_error", "many"),
        ({"search": "return None"}, "service_error", "list"),
        ({"search": "while True: print('a'); os.write(1, b'b'); time.sleep(0.01)"}, "timeout", "1 s"),
    ],
)
def test_a_broken_extension_costs_one_attempt(vera, broken, status, words):
    put_in_place(vera, **broken)
    del vera.env["VERA_DEBUG"]
    run = vera("search", "q", "--provider-timeout", "1", "--deadline", "4", env={"MINE_KEY": KEY})
    (attempt,) = run.json["attempts"]
    assert (run.code, attempt["status"]) == (1, status) and words in attempt["message"] and run.seconds < 5
    assert vera("extension", "remove", "test.mine").code == 0


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ({"activate": "def ("}, "SyntaxError"),
        ({"activate": "import absent_library"}, "absent_library"),
        ({"capabilities": "[]"}, "search.providers.register"),
        ({"activate": "print('loaded', end=''); sys.exit(0)"}, "SystemExit"),
        ({"activate": "os._exit(0)"}, "ended the process"),
        ({"activate": "time.sleep(60)"}, "hangs"),
    ],
)
def test_a_broken_extension_is_refused_and_the_working_copy_stays(vera, broken, words):
    del vera.env["VERA_DEBUG"]
    install(vera)
    run = install(vera, **broken)
    assert (run.code, run.out) == (2, "") and words in run.err and "Installed" not in run.err
    assert vera("search", "q").statuses == [("mine", "ok")]
    assert [path.name for path in (vera.home / "extensions").iterdir()] == ["test.mine"]


def test_an_update_is_tried_with_its_own_modules_and_settings(vera):
    vera.config.write_text('[extensions."test.mine"]\nsuffix = "-x"')
    for name in ("old", "new"):
        vera.write("test.mine/helper.py", f"NAME = '{name}'")
        assert install(vera, activate="import helper; add(helper.NAME + settings['suffix'])").code == 0
        assert listed(vera) == [f"{name}-x"]


@pytest.mark.parametrize(
    ("broken", "command", "function"),
    [
        ({"activate": "{}['absent']"}, "search q", "activate"),
        ({"activate": "{}['absent']"}, "extension install again --yes", "activate"),
        ({"search": "{}[request.key]", "activate": "add('mine', key_env='MINE_KEY')"}, "search q", "search"),
    ],
)
def test_debug_shows_the_traceback_without_the_key(vera, broken, command, function):
    put_in_place(vera, **broken)
    write(vera, "again", **broken)
    vera.env["MINE_KEY"] = KEY
    errors = vera.start(*command.split()).communicate(timeout=30)[1].decode()
    assert re.search(rf'Traceback.*extension.py", line \d+, in {function}\n.*KeyError', errors, re.DOTALL)
    assert KEY not in errors


SLOW = "time.sleep(2); open('loaded', 'w'); add('slow')"


@pytest.mark.parametrize("options", ["--hedge 0.05", "-p brave -p slow", "--hedge 0.05 -p brave -p slow"])
def test_a_loading_extension_does_not_hold_back_an_answer(vera, serve, options):
    put_in_place(vera, activate=SLOW)
    vera.use(brave=serve(hits(*sites(1), delay=0.3)))
    assert vera("search", "q", *options.split()).statuses == [("brave", "ok")]
    assert not (vera.folder / "loaded").exists()


@pytest.mark.parametrize("options", ["", "-p slow -p brave"])
def test_hedge_goes_past_a_loading_extension(vera, serve, options):
    put_in_place(vera, activate=SLOW)
    vera.config.write_text('order = ["slow", "brave"]')
    vera.use(brave=serve(hits(*sites(1))))
    assert vera("search", "q", "--hedge", "0.05", *options.split()).statuses == [("brave", "ok")]
    assert not (vera.folder / "loaded").exists()


@pytest.mark.parametrize("options", ["", "-p mine"])
def test_a_loading_extension_does_not_hold_back_another(vera, options):
    put_in_place(vera)
    put_in_place(vera, "test.slow", activate=SLOW)
    assert vera("search", "q", *options.split()).statuses == [("mine", "ok")]
    assert not (vera.folder / "loaded").exists()


@pytest.mark.parametrize(
    ("options", "provider"), [("--hedge 0.05", "brave"), ("--merge", "brave"), ("-p slow -p brave", None)]
)
def test_a_slow_extension_still_gets_its_turn(vera, serve, options, provider):
    put_in_place(vera, activate="time.sleep(0.8); add('slow')")
    vera.use(brave=serve(reply("", 500, delay=0.3)))
    failed = [(provider, "service_error")] if provider else []
    assert vera("search", "q", *options.split()).statuses == [*failed, ("slow", "ok")]


def test_an_extension_is_not_loaded_until_it_is_needed(vera, serve):
    install(vera, activate="print('loaded')")
    vera.use(brave=serve(hits(*sites(1))))
    assert vera("search", "q").err == ""


def test_the_signal_is_set_at_the_deadline(vera, serve):
    install(vera, search="request.signal.wait(); open('stopped', 'w'); time.sleep(60)")
    vera.use(brave=serve(hits(delay=0.2)))
    run = vera("search", "q", "-p", "mine", "-p", "brave", "--provider-timeout", "1")
    assert run.json["provider"] == "brave" and (vera.folder / "stopped").exists()


def test_a_package_with_an_entry_point(vera):
    vera.write("lib/packaged.py", source())
    vera.write("lib/packaged-2.0.dist-info/METADATA", "Name: packaged\nVersion: 2.0\n")
    vera.write("lib/packaged-2.0.dist-info/entry_points.txt", "[vera.extensions]\ntest.packaged = packaged\n")
    vera.env["PYTHONPATH"] = str(vera.folder / "lib")
    assert vera("search", "q").json["provider"] == "mine"
    assert "pip uninstall" in vera("extension", "remove", "test.packaged").err
    del vera.env["VERA_DEBUG"]
    vera.write("lib/vera-extension.toml", MANIFEST.format("test.packaged", "[]"))
    assert listed(vera) == []


def add_script(vera, code):
    vera.write("my script.py", code)
    assert (
        vera(
            "providers", "add", "script", "--command", shlex.join([sys.executable, "my script.py", "$HOME;"])
        ).code
        == 0
    )


def test_a_command_provider(vera):
    add_script(
        vera,
        "import json, sys\nprint(json.dumps([{'title': sys.stdin.read(), "
        "'url': 'https://a.example/', 'snippet': sys.argv[1]}]))",
    )
    (hit,) = vera("search", "a; b").json["results"]
    assert (json.loads(hit["title"]), hit["snippet"]) == ({"query": "a; b", "count": 5}, "$HOME;")
    assert str(vera.folder / "my script.py") in vera.config.read_text()
    for code, words in (
        ("print('[]'); exit('no luck')", "no luck"),
        ("print('hi')", "JSON"),
        ("while True: print('x' * 9999)", "5 MiB"),
    ):
        add_script(vera, code)
        run = vera("search", "q")
        assert run.statuses == [("script", "service_error")] and words in run.err


ECHO_SCRIPT = """import json, sys
print(json.dumps([{"title": sys.stdin.read(), "url": "https://cdn.example/a.png", "source": "The Post",
                   "page_url": "https://a.example/", "width": "640", "height": 480}]))"""


def test_a_script_gets_the_filters_and_is_believed_only_once_it_declares_them(vera):
    add_script(vera, ECHO_SCRIPT)
    asked = ("search", "q", "--since", "2h", "--language", "DE")
    run = vera(*asked)
    question = json.loads(run.json["results"][0]["title"])
    assert (question["type"], sorted(question["filters"])) == ("web", ["language", "since", "since_time"])
    assert "cannot apply --since" in run.err and "cannot apply --language" in run.err
    assert "width" not in run.json["results"][0]
    assert vera("search", "q", "--type", "news").statuses == [("script", "unsupported")]

    assert vera("providers", "add", "script", "--types", " Images,news", "--filters", "since").code == 0
    run = vera(*asked, "--type", "images")
    (hit,) = run.json["results"]
    assert (json.loads(hit["title"])["type"], hit["page_url"], hit["width"]) == (
        "images",
        "https://a.example/",
        640,
    )
    assert run.json["warnings"] == ["script cannot apply --language"]
    assert vera("providers", "verify", "script").code == 0  # with a type that it has


STRICT_SCRIPT = """
import json, sys
def search(query, count):
    return [{"title": query, "url": "https://a.example/"}]
question = json.load(sys.stdin)
with open("asked.txt", "a") as log:
    print(len(question), file=log)
print(json.dumps(search(**question)))
"""


def test_a_script_that_takes_only_query_and_count_works_under_a_filter(vera, tmp_path):
    add_script(vera, STRICT_SCRIPT.replace('"asked.txt"', repr(str(log := tmp_path / "asked.txt"))))
    run = vera("search", "--batch", "-", "--jobs", 1, "--language", "de", stdin="one\ntwo\n")
    assert [len(line["results"]) for line in run.lines] == [1, 1]
    assert log.read_text().split() == ["4", "2", "2"]
    vera("providers", "add", "script", "--filters", "language")
    assert vera("search", "q", "--language", "de").statuses == [("script", "service_error")]


def test_wrong_types_are_refused_and_change_nothing(vera):
    for arguments, words in (("mine --command x --types videos", "'videos'"), ("exa --types news", "script")):
        run = vera("providers", "add", *arguments.split())
        assert run.code == 2 and words in run.err and not vera.config.exists()


@pytest.mark.parametrize(("most", "given"), [(100, 30), (12, 10)])
def test_a_released_extension_answers_a_count_over_10(vera, most, given):
    results = "[Result('t', f'https://a.example/{n}') for n in range(request.count)]"
    install(vera, search=f"assert request.count <= {most}; return {results}")
    del vera.env["VERA_DEBUG"]
    run = vera("search", "q", "-n", 30, env={"VERA_MAX_RESULTS": "30"})
    assert (len(run.urls), "so vera asked for 10" in run.err) == (given, given == 10)


def test_an_extension_offers_news_in_pages(vera):
    code = """
from vera_cli.sdk import Provider, Rate, Result

def search(request):
    urls = [f"https://a.example/{request.page}/{n}" for n in range(request.count)]
    return [Result(request.type, url, source="Post") for url in urls]

def activate(vera):
    offer = dict(types=("news",), page_size=4, max_pages=2, rates=[Rate(100, 1)])
    vera.search.register_provider(Provider(id="paged", label="Paged", search=search, **offer))
"""
    vera.write("paged/vera-extension.toml", MANIFEST.format("paged", '["search.providers.register"]'))
    vera.write("paged/extension.py", code)
    assert vera("extension", "install", "paged", "--yes").code == 0
    run = vera("search", "q", "--type", "news", "-n", 9)
    assert [(hit["title"], hit["source"]) for hit in run.json["results"]] == [("news", "Post")] * 8
    assert run.json["warnings"] == ["paged stopped at 8 of 9 results, after page 2: it has no further pages"]


def test_only_plain_paths_in_a_command_are_pinned(vera):
    for name in ("tool", "search", "1.5", "notes.py", "bin/run"):
        vera.write(name, "")
    vera("providers", "add", "mine", "--command", "tool search 1.5 notes.py ./search bin/run absent.py")
    pinned = " ".join(str(vera.folder / name) for name in ("notes.py", "search", "bin/run"))
    assert f'"tool search 1.5 {pinned} absent.py"' in vera.config.read_text()


@pytest.mark.parametrize("ending", ["deadline", "signal"])
def test_a_command_is_killed_with_its_children(vera, ending):
    os.mkfifo(pipe := vera.folder / "alive")
    alive = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    add_script(
        vera,
        "import os, time\nheld = open('alive', 'w')\nif not os.fork(): open('started', 'w')\ntime.sleep(60)",
    )
    process = vera.start("search", "q", "--deadline", AMPLE)
    wait_until((vera.folder / "started").exists)
    if ending == "signal":
        process.send_signal(signal.SIGTERM)
    process.wait(10)
    os.set_blocking(alive, True)
    signal.alarm(10)
    assert os.read(alive, 1) == b""  # the end comes only when every holder has died
    signal.alarm(0)


def duckduckgo(vera, server, *options):
    vera("extension", "install", DUCKDUCKGO, "--yes")
    vera.use(duckduckgo=server)
    return vera("search", "anomaly", *options)


def test_duckduckgo_unwraps_links_and_drops_ads(vera, serve):
    def row(href, snippet=None, kind=""):
        link = f"<tr class='{kind}'><td><a class='result-link' href='{href}'>A <b>title</b></a></td></tr>"
        return link + (
            f"<tr class='{kind}'><td class='result-snippet'>{snippet}</td></tr>" if snippet else ""
        )

    page = "<p>A panel</p><table>" + "".join(
        [
            row("https://shop.example/", "ad", "result-sponsored"),
            row("/l/?uddg=https%3A%2F%2Fa.example%2F%2541&amp;rut=1"),
            row("//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad", "ad"),
            row("https://b.example/", "real"),
        ]
    )
    results = duckduckgo(vera, serve(reply(page)), "-n", "2").json["results"]
    assert [(hit["url"], hit["snippet"]) for hit in results] == [
        ("https://a.example/%41", ""),
        ("https://b.example/", "real"),
    ]


@pytest.mark.parametrize(("http", "status"), [(202, "blocked"), (403, "blocked"), (200, "service_error")])
def test_duckduckgo_never_shows_a_failure_as_zero_results(vera, serve, http, status):
    assert duckduckgo(vera, serve(reply("<p>Something else</p>", http))).statuses == [("duckduckgo", status)]


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ("<div class='no-results__container'><span class='no-results'>Nothing</span></div>", "ok"),
        ("<form id='challenge-form' action='/anomaly.js'>Pick the ducks</form>", "blocked"),
    ],
)
def test_duckduckgo_tells_no_results_from_a_challenge(vera, serve, page, status):
    run = duckduckgo(vera, serve(reply(f"<input name=q value=anomaly>{page}")))
    assert (run.statuses, run.urls) == ([("duckduckgo", status)], [])


@pytest.mark.skipif(not SHARED.exists(), reason="needs the recorded pages")
@pytest.mark.parametrize(
    ("sample", "status", "count"),
    [("200_results", "ok", 4), ("200_no_results", "ok", 0), ("202_challenge", "blocked", 0)],
)
def test_duckduckgo_on_recorded_pages(vera, serve, sample, status, count):
    page = (SHARED / f"samples/duckduckgo/lite_{sample}.html").read_bytes()
    run = duckduckgo(vera, serve(reply(page)))
    assert (run.statuses, len(run.urls)) == ([("duckduckgo", status)], count)


def test_extensions_never_get_each_others_modules(vera):
    del vera.env["VERA_DEBUG"]
    for name, statement in (("a", "import helper"), ("b", "from . import helper")):
        vera.write(f"{name}/helper.py", f"NAME = '{name}'")
        install(vera, name, activate=f"{statement}; add(helper.NAME)")
        assert listed(vera) == [name]
    assert "No module named 'helper'" in vera("extension", "list").json[0]["error"]


def test_read_gets_spares_from_any_provider(vera, serve):
    web = serve({"/1": reply("<p>Found.</p>")})
    install(vera, search=f"return [Result('t', f'{web.url}/{{n}}') for n in range(request.count)]")
    assert vera("search", "q", "--read", "1", "--allow-private").urls == [f"{web.url}/1"]
