"""Headers and cookies: where they go, where they never go, and the files that they come in."""

import pickle
import shutil
import socket
import subprocess

import pytest

from tests.runner import KEY
from tests.servers import article, redirect, reply
from tests.test_docs import blocks
from vera_cli.api import Vera, VeraError
from vera_cli.options import FetchOptions
from vera_cli.pages.hooks import FetchHooks
from vera_cli.pages.workers.pool import WorkerPool

PAGE = reply(article(), headers={"Cache-Control": "max-age=600"})
SIGN_IN = (
    "<title>Sign in</title><h1>Sign in</h1><form><label>Name <input name=user></label>"
    "<label>Password <input type=password></label><button>Sign in</button></form>"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text("allow_private = true")
    with Vera(home) as vera:
        yield vera


def sent(server, name):
    return [request.headers[name] for request in server.requests]


def cookie(name, domain="127.0.0.1", subdomains="FALSE", path="/", secure="FALSE", expires=0, value="1"):
    return f"{domain}\t{subdomains}\t{path}\t{secure}\t{expires}\t{name}\t{value}\n"


@pytest.mark.parametrize("way", ["redirect", "refresh"])
@pytest.mark.parametrize("differing", ["host", "port"])
def test_headers_stay_with_the_origin_that_was_given(library, serve, way, differing):
    site, other = serve({"/end": PAGE}), serve({"/end": PAGE})
    target = f"{other.url}/end" if differing == "port" else f"http://localhost:{site.server_port}/end"
    leave = (
        redirect(target)
        if way == "redirect"
        else reply(f"<meta http-equiv=refresh content='0;url={target}'>")
    )
    site.routes |= {"/": redirect("/on"), "/on": leave}
    library.fetch(site.url, header=f"X-Key: {KEY}")
    assert sent(site, "X-Key") + sent(other, "X-Key") == [KEY, KEY, None]


def test_each_address_of_a_list_has_them_but_not_one_that_a_crawl_found_elsewhere(library, serve):
    site, other = serve(PAGE), serve(PAGE)
    list(library.fetch_many([site.url, other.url], header=f"X-Key: {KEY}"))
    reader, _ = library._pages.reader(FetchOptions, {"header": f"X-Key: {KEY}"})
    for url in (f"{site.url}/found", f"{other.url}/found"):
        reader.fetch_in_list(url, library._token, hooks=FetchHooks(given=site.url))
    assert (sent(site, "X-Key"), sent(other, "X-Key")) == ([KEY, KEY], [KEY, None])


def test_headers_replace_veras_own_and_join_each_other(library, serve):
    site = serve({"/": reply("", 302, {"Location": "/on", "Set-Cookie": "c=3"}), "/on": PAGE})
    library.fetch(site.url, header=["user-agent:mine", "Cookie: a=1", "cookie: b=2", "X-Name: Zoë"])
    headers = site.requests[1].headers
    assert headers.get_all("User-Agent") == ["mine"] and headers.get_all("Cookie") == ["a=1; b=2; c=3"]
    assert headers["X-Name"].encode("latin-1").decode() == "Zoë"


@pytest.mark.parametrize("option", ["header", "cookies"])
def test_nothing_reaches_the_cache_or_a_worker(vera, serve, monkeypatch, option):
    jobs, read = [], WorkerPool.read
    monkeypatch.setattr(
        WorkerPool, "read", lambda pool, job, *rest: jobs.append(job) or read(pool, job, *rest)
    )
    login = {"header": f"X-Key: {KEY}", "cookies": str(vera.write(KEY, cookie("session", value=KEY)))}
    site = serve(PAGE)
    with Vera(vera.home) as library:
        library.fetch(site.url, allow_private=True, **{option: login[option]})
        assert library.cache_info()["pages"] == 0 and KEY.encode() not in pickle.dumps(jobs)
        library.fetch(site.url, allow_private=True)
        library.fetch(site.url, allow_private=True, **{option: login[option]})
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"header": KEY}, "header 1 is not of the form"),
        ({"header": ["A: b", f"Bearer {KEY}: c"]}, "header 2 is not of the form"),
        ({"header": f"A: {KEY}\r\nB: c"}, "a line break"),
        ({"header": f"A: {KEY}\udcff"}, "not UTF-8"),
        ({"header": f"{KEY}: "}, "has no value"),
        ({"header": f"host: {KEY}"}, "sets host"),
        ({"header": "Transfer-Encoding: chunked"}, "sets Transfer-Encoding"),
        ({"header": "Range: bytes=0-9"}, "sets Range"),
        ({"header": f"A: {KEY * 4000}"}, "over the limit"),
        ({"header": "@missing"}, "cannot read missing"),
        ({"header": "@empty"}, "has no headers"),
        ({"header": "@wrong"}, "line 2 of wrong is not of the form"),
        ({"cookies": "wrong"}, "line 2 of wrong is not a cookie"),
        ({"cookies": "empty"}, "has no cookies"),
        ({"cookies": ""}, "is empty"),
        ({"cookies": f"session={KEY}"}, "takes a file"),
    ],
)
def test_bad_input_is_refused_before_any_request_and_never_quoted(
    library, vera, serve, monkeypatch, options, words
):
    vera.write("empty", "# Netscape HTTP Cookie File\n")
    vera.write("wrong", f"# note\n{KEY}\n")
    monkeypatch.chdir(vera.folder)
    site = serve(PAGE)
    with pytest.raises(VeraError, match=words) as caught:
        library.fetch(site.url, **options)
    assert caught.value.kind == "usage" and KEY not in caught.value.text and site.requests == []


def test_files_as_people_save_them(vera, serve):
    vera.write("headers", f"\ufeff# mine\r\n\r\n  Authorization :  Bearer {KEY} \r\n")
    lines = cookie("a", "#HttpOnly_127.0.0.1") + "\n# note\n" + cookie("b", subdomains="false", value="")
    vera.write(
        "jar", "\ufeff" + (lines + cookie("c", expires="4102444800.5", value='"x y"')).replace("\n", "\r\n")
    )
    site = serve(PAGE)
    assert (
        vera("fetch", "-", "--allow-private", "-H", "@headers", "--cookies", "jar", stdin=site.url).code == 0
    )
    assert sent(site, "Authorization") + sent(site, "Cookie") == [f"Bearer {KEY}", 'a=1; b=; c="x y"']


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("harbour.example/", "host family"),
        ("harbour.example/in/page", "inner host family"),
        ("harbour.example/inside", "host family"),
        ("www.harbour.example/", "family"),
        ("notharbour.example/", ""),
        ("wiki/", "dotless"),
    ],
)
def test_cookies_obey_their_domain_path_secure_and_expiry(
    library, serve, tmp_path, monkeypatch, address, names
):
    lookup, site = socket.getaddrinfo, serve(PAGE)
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **named: lookup("127.0.0.1", *rest, **named)
    )
    (jar := tmp_path / "jar").write_text(
        cookie("host", "harbour.example")
        + cookie("family", ".Harbour.example", "TRUE")
        + cookie("inner", "harbour.example", path="/in")
        + cookie("secure", "harbour.example", secure="TRUE")
        + cookie("expired", "harbour.example", expires=1)
        + cookie("dotless", "wiki")
    )
    library.fetch(f"http://{address.replace('/', f':{site.server_port}/', 1)}", cookies=str(jar))
    assert sorted((sent(site, "Cookie")[0] or "").replace("=1", "").replace(";", "").split()) == sorted(
        names.split()
    )


def test_a_renewed_session_serves_the_rest_of_the_list_and_the_file_is_left_alone(library, serve, tmp_path):
    site = serve(reply(article(), headers={"Set-Cookie": "session=2; Path=/"}))
    (jar := tmp_path / "jar").write_text(saved := cookie("session", "localhost"))
    list(library.fetch_many([f"http://localhost:{site.server_port}/"] * 2, cookies=jar, jobs=1))
    assert sent(site, "Cookie") == ["session=1", "session=2"] and jar.read_text() == saved


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_recipe_with_a_jar_that_curl_wrote(vera, serve):
    def report(handler):
        reply(article() if handler.headers["Cookie"] == f"session={KEY}" else SIGN_IN)(handler)

    site = serve({"/login": reply("", headers={"Set-Cookie": f"session={KEY}; HttpOnly"}), "/report": report})
    vera.env |= {"VERA_ALLOW_PRIVATE": "1", "SITE": site.url}
    vera.write("password.txt", "tides")
    assert "--cookies FILE or -H @FILE" in vera("fetch", f"{site.url}/report").err
    ((_, code),) = blocks("browser-and-logins.md", "A recipe")
    done = subprocess.run(
        ["bash", "-ec", code], env=vera.env, cwd=vera.folder, capture_output=True, text=True
    )
    assert done.stderr == "" and "Paragraph 0" in done.stdout


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_wgets_file_keeps_each_ports_session(library, serve, tmp_path, host):
    sites = [serve({"/in": reply("", headers={"Set-Cookie": f"id={at}"}), "/": PAGE}) for at in range(3)]
    urls, jar = [f"http://{host}:{site.server_port}/" for site in sites], tmp_path / "cookies.txt"
    saving = ["--keep-session-cookies", "--save-cookies", jar]
    subprocess.run(
        ["wget", "--no-config", "--no-proxy", "-qO-", *saving, f"{urls[0]}in", f"{urls[1]}in"], check=True
    )
    jar.write_text(jar.read_text() + cookie("all", host))
    pages = list(library.fetch_many(urls, cookies=jar))
    got = [set(sent(site, "Cookie")[-1].split("; ")) for site in sites]
    assert got == [{"id=0", "all=1"}, {"id=1", "all=1"}, {"all=1"}]
    assert [page.notices for page in pages] == [()] * 3


@pytest.mark.parametrize(
    "unfit", [{"domain": "other.example"}, {"path": "/admin"}, {"secure": "TRUE"}, {"expires": 1}]
)
def test_a_cookie_file_with_nothing_for_the_page_is_named(library, serve, tmp_path, unfit):
    (jar := tmp_path / "cookies.txt").write_text(cookie("id", **unfit))
    site = serve({"/": PAGE, "/closed": reply("", 403), "/form": reply(SIGN_IN)})
    page, *refused = library.fetch_many([site.url + path for path in site.routes], cookies=jar)
    assert all(
        "no current cookie" in said for said in (*page.notices, *(one.error.message for one in refused))
    )
    assert page.notices


def test_headers_that_a_redirect_left_behind_are_named(library, serve):
    other = serve(PAGE)
    (notice,) = library.fetch(serve(redirect(other.url)).url, header="X-Key: 1").notices
    assert "headers were not sent" in notice and not library.fetch(other.url, header="X-Key: 1").notices
