"""`vera_cli.api`, in this process."""

import asyncio
import itertools
import json
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.runner import KEY, wait_until
from tests.servers import article, echo, hits, reply, sites, stall
from vera_cli.api import Hit, Page, SearchResult, Vera, VeraError


@pytest.fixture
def library(vera, monkeypatch):
    """A `Vera` with the home and the environment that the `vera` fixture gives the command."""
    monkeypatch.setattr("os.environ", vera.env)
    with Vera() as library:
        yield library


@pytest.fixture
def web(serve):
    return serve(
        {"/gone": reply("", 404), "/slow": stall, "*": lambda one: reply(article(one.path[1:]))(one)}
    )


def without_times(value):
    return json.loads(json.dumps(value), object_hook=lambda one: {**one, "elapsed_ms": 0})


def test_to_dict_is_what_the_command_prints(vera, library, serve, web):
    answer = serve(hits(f"{web.url}/gone", f"{web.url}/a", f"{web.url}/b"))
    vera.use(brave=answer, exa=answer)
    found = library.search(
        "tides", count=2, read=1, merge=True, language="de", allow_private=True, max_chars=99
    )
    flags = "-n 2 --read 1 --merge --language de --allow-private --max-chars 99"
    assert without_times(found.to_dict()) == without_times(vera("search", "tides", *flags.split()).json)
    assert found.to_dict() == json.loads(json.dumps(found.to_dict()))
    hit = found.results[0]
    assert (type(found), type(hit), type(hit.page)) == (SearchResult, Hit, Page)
    assert (hit.rank, hit.page.title, hit.page.truncated, found.provider) == (2, "a", True, "brave")

    page = library.fetch(f"{web.url}/a", allow_private=True, text=True, offset=5)
    assert (
        page.to_dict() == vera("fetch", page.url, "--json", "--allow-private", "--text", "--offset", 5).json
    )
    saved = vera.write("saved.html", article())
    assert library.extract(saved).to_dict() == vera("extract", saved, "--json").json
    lines = vera("search", "--batch", "-", stdin='a\n{"query": "b", "id": 7, "since": "week"}').lines
    many = library.search_many(["a", {"query": "b", "id": 7, "since": "week"}])
    assert without_times([found.to_dict() for found in many]) == without_times(lines)


def test_extract_takes_a_path_bytes_or_text(vera, library):
    html = article("Marées").replace("<title>", "<meta charset=utf-8><title>")
    path = vera.write("saved.html", html)
    mislabelled = html.replace("utf-8", "koi8-r")
    pages = list(library.extract_many([path, str(path), html.encode(), mislabelled, "absent.html", "", 7]))
    assert [page.title or page.error.kind for page in pages] == ["Marées"] * 4 + [
        "file",
        "no_content",
        "usage",
    ]
    linked = library.extract(html.replace("harbour", "<a href=/h>harbour</a>"), url="https://a.example/x")
    assert linked.url == "https://a.example/x" and "(https://a.example/h)" in linked.content


def test_extract_says_when_it_is_given_an_address(library):
    with pytest.raises(VeraError, match=r"use fetch\(\)"):
        library.cancellable().extract("https://a.example/")


def test_a_single_call_raises_and_a_list_yields_its_failures(vera, library, serve, web):
    vera.use(
        brave=serve(reply("", 401)),
        exa=serve(lambda one: (echo if one.query == "a" else reply("", 401))(one)),
    )
    with pytest.raises(VeraError) as raised:
        library.search("b")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, [one.provider for one in error.attempts]) == ("key_rejected", ["brave", "exa"])
    assert KEY not in repr(vars(error))
    results = library.search_many(["a", "", {"query": "a", "country": 7}], jobs=1)
    assert [found.error and found.error.kind for found in results] == [None, "query", "usage"]
    with pytest.raises(VeraError, match="404") as raised:
        library.fetch(f"{web.url}/gone", allow_private=True)
    assert (raised.value.kind, raised.value.attempts) == ("http_error", [])
    pages = library.fetch_many([f"{web.url}/gone", None, f"{web.url}/a"], allow_private=True)
    assert [page.title or page.error.kind for page in pages] == ["http_error", "usage", "a"]


def test_an_error_gives_its_way_out_in_the_librarys_terms(library, web):
    with pytest.raises(VeraError) as raised:
        library.fetch(web.url)
    error = raised.value
    assert (error.message, error.hint) == (
        "127.0.0.1 is a private address",
        "To read it, pass allow_private=True.",
    )
    assert str(error) == f"{error.message}. {error.hint}"
    assert error.result.to_dict()["error"]["message"].endswith("pass --allow-private.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"count": 11}, "count must be a whole number from 1 to 10"),
        ({"count": True}, "count must be"),
        ({"count": "3"}, "count must be"),
        ({"max_chars": -1}, "max_chars must be a whole number of 0 or more"),
        ({"deadline": float("nan")}, "deadline must be a number of seconds"),
        ({"deadline": 0}, "deadline must be"),
        ({"merge": "no"}, "merge must be true or false"),
        ({"safe": "very"}, "safe must be off, moderate or strict"),
        ({"site": ["a.example", 7]}, "site must be a string or a list"),
        ({"exclude_site": "a.example/path"}, "exclude_site takes a domain"),
        ({"merge": True, "hedge": 0}, "merge starts every provider at once. Drop hedge."),
        ({"jobs": 2}, "there is no option 'jobs'"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_sent(vera, library, serve, options, words):
    vera.use(brave=(server := serve(echo)))
    with pytest.raises(VeraError) as raised:
        library.search("q", **options)
    assert (raised.value.kind, server.requests) == ("usage", []) and str(raised.value).startswith(words)


def test_values_come_in_pythons_own_forms(vera, library, serve):
    vera.use(exa=(server := serve(hits(*sites(3)))))
    found = library.search("q", provider="EXA", site="site2.example", since=date(2020, 1, 2), count=None)
    assert [hit.url for hit in found.results] == sites(2)[1:]
    assert server.requests[0].json["startPublishedDate"].startswith("2020-01-02")
    with pytest.raises(VeraError, match="Put it in a list"):
        library.search_many("one query")


def test_the_users_settings_budget_and_mode_apply_and_are_read_afresh(vera, library, serve, web):
    vera.use(brave=serve(echo))
    vera.config.write_text("allow_private = true\n[providers.brave]\nmonthly_limit = 2")
    assert library.search("q").results and vera("search", "q").code == 0
    assert next(library.search_many(["q"])).error.kind == "quota"
    assert library.fetch(f"{web.url}/a").title == "a"
    assert next(library.fetch_many([web.url], allow_private=False)).error.kind == "private_address"
    vera.config.write_text('mode = "readonly"')
    for call in (library.search, library.fetch, library.verify):
        with pytest.raises(VeraError, match="readonly"):
            call("brave")
    assert len(web.requests) == 1 and library.extract(article()).content


def test_a_saved_page_is_read_whatever_the_config_or_the_kind_of_path(vera, library):
    vera.config.write_text("x = =")
    (entry,) = os.scandir(bytes(vera.write("saved/a.html", article()).parent))
    assert next(library.extract_many([entry])).title == "Tide tables"
    run = vera("extract", "saved/a.html")
    assert run.code == 0 and "config.toml" in run.err and vera("fetch", "a.example").code == 2


def test_notices_go_to_the_callback(vera, library):
    vera.config.write_text("timout = 3")
    notices = []
    with Vera(on_notice=notices.append) as listening:
        listening.extract(article())
    assert len(notices) == 1 and "timout" in notices[0]


def test_hits_are_seen_only_once_they_have_been_dealt_with(vera, library, serve):
    vera.use(brave=serve(lambda handler: hits(f"https://a.example/{handler.query}")(handler)))
    with pytest.raises(OSError, match="full"), library.searching("a", new="x"):
        raise OSError("the disk is full")
    assert [len(library.search("a", new="x").results) for _ in range(2)] == [1, 0]
    with library.searching_many(["b", "c"], new="x") as results:
        assert [next(results).query, next(results).query] == ["b", "c"]
    left_open = library.search_many(["c", "d"], new="x")
    assert next(left_open).results
    assert [len(found.results) for found in library.search_many(["b", "c", "d"], new="x")] == [0, 0, 1]


def test_a_list_streams_and_is_not_read_far_ahead(vera, library, serve, web):
    vera.use(brave=serve(echo))
    for many, item in ((library.search_many, "q"), (library.fetch_many, f"{web.url}/a")):
        got_first, taken = threading.Event(), itertools.count()

        def endless(item=item, got_first=got_first, taken=taken):
            yield item
            got_first.wait(30)
            while next(taken) < 100_000:
                yield item

        answers = many(endless(), allow_private=True)
        assert next(answers).error is None
        got_first.set()
        assert next(answers).error is None
        threading.Event().wait(0.5)
        assert next(taken) < 1000
    assert len(web.requests) < 1000


def test_many_threads_and_asyncio_share_one(vera, library, serve, web):
    vera.use(brave=serve(echo))

    def work(number):
        name = f"n{number}"
        return library.search(name).results[0].title, library.fetch(
            f"{web.url}/{name}", allow_private=True
        ).title

    async def in_a_loop():
        return work(40), await asyncio.to_thread(work, 41)

    with ThreadPoolExecutor(16) as threads:
        titles = [*threads.map(work, range(40)), *asyncio.run(in_a_loop())]
    assert titles == [(f"n{number}", f"n{number}") for number in range(42)]
    assert vera("providers", "list").json[0]["used_this_month"] == 42


def test_cancelling_ends_only_its_own_calls_and_never_looks_like_the_end(vera, library, serve, web):
    vera.use(brave=(provider := serve(stall)))
    with ThreadPoolExecutor() as threads, library.cancellable() as own:
        calls = [
            threads.submit(own.search, "q"),
            threads.submit(own.fetch, f"{web.url}/slow", allow_private=True),
            threads.submit(list, own.fetch_many([f"{web.url}/slow"] * 9, allow_private=True)),
            threads.submit(list, own.search_many(["q"] * 9, jobs=1)),
        ]
        wait_until(lambda: len(provider.requests) == 2 and len(web.requests) == 4)
        own.close()
        assert [call.exception(3).kind for call in calls] == ["cancelled"] * 4
    assert library.fetch(f"{web.url}/a", allow_private=True).title == "a"
    library.close()
    with pytest.raises(VeraError, match="closed"):
        library.extract(article())


def test_two_homes_do_not_mix(vera, library, serve):
    server = serve(echo)
    code = (
        "import time\ntime.sleep(0.2)\nimport helper\nfrom . import own\n"
        "from vera_cli.sdk import Provider, Result\n"
        "search = lambda request: [Result(helper.NAME + own.NAME, 'https://a.example/')]\n"
        "activate = lambda vera: vera.search.register_provider(Provider('mine', 'Mine', search))"
    )
    manifest = 'id = "same"\nversion = "1"\napi = 1\nentrypoint = "e.py"\n'
    manifest += 'capabilities = ["search.providers.register"]'
    for name in "ab":
        files = {"e.py": code, "helper.py": f"NAME = {name!r}", "own.py": f"NAME = {name!r}"}
        for file, text in (files | {"vera-extension.toml": manifest}).items():
            vera.write(f"{name}/extensions/same/{file}", text)
        vera.write(f"{name}/config.toml", f'[providers.brave]\nbase_url = "{server.url}"\nmonthly_limit = 1')
        vera.write(f"{name}/keys.json", json.dumps({"version": 1, "keys": {"brave": f"key-of-{name}"}}))
    with Vera(vera.folder / "a") as one, Vera(home=str(vera.folder / "b")) as other:
        assert [each.search("q", new="x").provider for each in (one, other)] == ["brave"] * 2
        with ThreadPoolExecutor() as threads:
            found = threads.map(lambda each: each.search("q", new="x"), (one, other))
        assert [each.results[0].title for each in found] == ["aa", "bb"]
    assert [request.headers["X-Subscription-Token"] for request in server.requests] == [
        "key-of-a",
        "key-of-b",
    ]
    assert list(vera.home.iterdir()) == []
