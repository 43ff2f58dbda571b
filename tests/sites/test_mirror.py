"""The output folder of `fetch`, `extract` and `crawl`."""
# ruff: noqa: F811 - fixtures are imported

import itertools
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from tests.browsing import browser, npm_files
from tests.programs import find_program, nginx, running
from tests.runner import wait_until
from tests.servers import redirect, reply, stall
from tests.websites import files, index, library, page, shared_library, site, snapshot, text  # noqa: F401
from vera_cli import limits
from vera_cli.api import Page, Vera, VeraError
from vera_cli.sites.mirror import page_file
from vera_cli.sites.mirror.names import candidates, web_subject

MANUAL = Path("/usr/share/doc/python3.11/html")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def web(site):
    return site(
        {
            "/": page("Home", "a.html#part", "sub/b", "gone"),
            "/a.html": page("A", "/", "#own", "sub/b?utm_source=x", "https://other.example/"),
            "/sub/b": page("B", "../a.html", "c"),
            "/sub/c": page("C", "/moved"),
            "/moved": redirect("/a.html"),
        }
    )


def counts(summary):
    return summary.new, summary.changed, summary.unchanged, summary.failed


def links(path):
    return re.findall(r"\]\(([^)]*)\)", path.read_text())


def front_matter(source):
    return yaml.safe_load(source.split("\n---\n")[0])


def without_times(folder):
    return {name: re.sub(r"fetched: .*\nvera: .*", "", (folder / name).read_text()) for name in files(folder)}


def test_a_mirror_can_be_browsed(library, web, out):
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (4, 0, 0, 1)
    top = out / web.host
    assert files(top) == ["a.md", "index.md", "sub/b.md", "sub/c.md"]
    assert links(top / "index.md") == ["a.md#part", "sub/b.md", f"{web.url}/gone"]
    assert links(top / "a.md") == ["index.md", "#own", "sub/b.md", "https://other.example/"]
    assert links(top / "sub/c.md") == ["../a.md"]
    details = front_matter((top / "a.md").read_text())
    assert (details["url"], details["title"]) == (f"{web.url}/a.html", "A") and details["fetched"]
    assert (
        [(line["path"], line["error"] and line["error"]["kind"]) for line in index(out)].count(
            (None, "http_error")
        )
        == len(index(out)) - 4
        == 1
    )


@pytest.mark.parametrize("options", [{}, {"no_cache": True}, {"max_age": 60}])
@pytest.mark.parametrize("validators", [True, False])
def test_a_second_run_changes_nothing_and_a_third_only_what_changed(library, web, out, validators, options):
    web.validators = validators
    library.crawl(web.url, output_dir=out, **options).finish()
    before = snapshot(out)
    assert counts(library.crawl(web.url, output_dir=out, **options).finish()) == (0, 0, 4, 0)
    assert snapshot(out) == before and web.not_modified == (
        4 if validators and "max_age" not in options else 0
    )
    web.pages |= {"/sub/c": page("C again", "d"), "/sub/d": page("D")}
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (1, 1, 3, 0)
    after = snapshot(out)
    assert {path.name for path in out.rglob("*.md") if before.get(path) != after[path]} == {"c.md", "d.md"}


def test_markup_that_differs_each_time_changes_nothing(library, site, out):
    web = site({"/": lambda one: reply(page("Home", head=f"<!-- {os.urandom(4).hex()} -->"))(one)})
    library.crawl(web.url, output_dir=out).finish()
    before = snapshot(out)
    assert library.crawl(web.url, output_dir=out).finish().unchanged == 1 and snapshot(out) == before


def test_a_304_about_another_version_confirms_no_file(library, site, out):
    def careless(handler):
        status = 304 if "If-None-Match" in handler.headers else 200
        return reply(page("New") if status == 200 else "", status, {"ETag": '"new"'})(handler)

    web = site({"/": page("Old")})
    assert [one.status for one in library.fetch_many([web.url], output_dir=out)] == ["new"]
    web.pages["/"] = careless
    assert [one.title for one in library.fetch_many([web.url], output_dir=out)] == ["New"]


def test_other_options_or_another_vera_read_the_pages_again(library, web, out, monkeypatch):
    library.crawl(web.url, output_dir=out).finish()
    assert library.crawl(web.url, output_dir=out, text=True).finish().changed == 4
    assert links(out / web.host / "a.md") == []
    assert library.crawl(web.url, output_dir=out, selector="h1").finish().changed == 4
    monkeypatch.setattr("vera_cli.pages.record.__version__", "99")
    assert library.crawl(web.url, output_dir=out, selector="h1").finish().unchanged == 4
    assert web.not_modified == 0


def test_a_failure_keeps_the_file_and_the_pages_behind_it(library, web, out):
    library.crawl(web.url, output_dir=out).finish()
    good = (out / web.host / "sub/b.md").read_bytes()
    web.pages |= {"/sub/b": reply("", 403), "/": page("Home", "sub/b")}
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 1, 2, 1)
    (failed,) = (line for line in index(out) if line["error"])  # nothing links to /gone any more
    assert (out / failed["path"]).read_bytes() == good and failed["title"] == "B"


def test_a_site_that_is_down_is_one_failure_and_a_page_gone_empty_is_one_too(library, web, out):
    web.pages["/gone"] = page("Here")
    library.crawl(web.url, output_dir=out).finish()
    web.pages["/gone"] = "<html><body></body></html>"
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 0, 4, 1)
    web.pages["/"] = reply("", 403)
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 0, 0, 1) and len(files(out)) == 5


def test_a_copy_without_its_records_keeps_its_index(library, web, out, tmp_path):
    (source := tmp_path / "saved.html").write_text(page("Saved"))
    list(library.extract_many([source], output_dir=out))
    library.crawl(web.url, output_dir=out).finish()
    shutil.rmtree(out / ".vera")
    before = snapshot(out)
    assert [one.status for one in library.fetch_many([web.url], output_dir=out)] == ["unchanged"]
    assert before.items() <= snapshot(out).items()


def test_links_follow_what_later_runs_add_and_lose(library, web, out):
    library.crawl(web.url, output_dir=out, max_pages=2).finish()
    home = out / web.host / "index.md"
    assert links(home)[:2] == ["a.md#part", f"{web.url}/sub/b"]
    list(library.fetch_many([f"{web.url}/sub/b"], output_dir=out))
    assert links(home)[:2] == ["a.md#part", "sub/b.md"]
    (out / web.host / "a.md").unlink()
    gone = web.pages.pop("/a.html")
    library.crawl(web.url, output_dir=out).finish()
    assert links(home)[0] == f"{web.url}/a.html#part"
    web.pages["/a.html"] = gone
    assert library.crawl(web.url, output_dir=out).finish().new == 1 and links(home)[0] == "a.md#part"


def test_a_passing_redirect_to_a_login_spoils_no_link(library, web, out):
    library.crawl(web.url, output_dir=out).finish()
    before = without_times(out)
    web.pages |= {"/sub/b": redirect("/login"), "/login": page("Log in")}
    assert library.crawl(web.url, output_dir=out).finish().new == 1
    assert before.items() < without_times(out).items()


def test_a_failure_at_the_end_of_a_redirect_keeps_the_pages_behind_it(library, site, out):
    web = site({"/": page("Home", "a"), "/a": redirect("/a/"), "/a/": page("A", "b"), "/a/b": page("B")})
    library.crawl(web.url, output_dir=out).finish()
    web.pages |= {"/a/": reply("", 403), "/a/b": page("B again")}
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 1, 1, 1)


def test_the_relative_links_of_a_site_in_markdown_lead_to_its_files(library, site, out):
    notes = reply(
        "# Notes\n\n[a](a.html#x) [b](/sub/b) [up](#top)", headers={"Content-Type": "text/markdown"}
    )
    web = site({"/": notes, "/a.html": page("A"), "/sub/b": page("B")})
    library.crawl(web.url, output_dir=out, max_pages=2).finish()
    library.crawl(web.url, output_dir=out).finish()
    assert links(out / web.host / "index.md") == ["a.md#x", "sub/b.md", "#top"]


@pytest.mark.parametrize("link", ["/a;jsessionid={}", "/a?x=1&PHPSESSID={}#top"])
def test_a_new_session_in_the_links_is_no_change(library, site, out, link):
    web = site({"/": lambda one: reply(page("Home", link.format(os.urandom(8).hex())))(one), "/a": page("A")})
    library.crawl(web.url, output_dir=out).finish()
    before = snapshot(out / web.host)
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 0, 2, 0)
    assert snapshot(out / web.host) == before


def test_a_session_that_a_redirect_gave_stays_out_of_the_index(library, site, out):
    web = site({"/": page("Home", "a"), "/a": redirect("/a?PHPSESSID=hunter2")})
    web.pages["/a?PHPSESSID=hunter2"] = reply("", 403)
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (1, 0, 0, 1)
    assert not any(b"hunter2" in (data or b"") for _, data in snapshot(out).values())


def test_a_link_leads_through_redirects_that_are_linked_themselves(library, site, out):
    moves = {"/a": redirect("/b"), "/b": redirect("/c")}
    web = site({"/": page("Home", *"abc"), "/c": page("C"), **moves})
    library.crawl(web.url, output_dir=out).finish()
    assert links(out / web.host / "index.md") == ["c.md"] * 3


def test_code_is_never_taken_for_a_link(library, site, out):
    web = site({"/a": page("A")})
    link = f"[a]({web.url}/a)"
    code = f"`{link}` ``x ` {link}``\n\n```\n{link}\n```\n\n- ~~~\n  {link}\n  ~~~\n\nSo:\n\n    {link}\n\n"
    notes = f'{code}\\[a\\]({web.url}/a) `` {link}\n\n1. One\n\n    {link}\n\n[`b`]({web.url}/a "t")\n'
    web.pages["/n.md"] = reply(notes, headers={"Content-Type": "text/markdown"})
    web.pages["/n.py"] = text(link)
    list(library.fetch_many([f"{web.url}/{name}" for name in ("n.md", "n.py", "a")], output_dir=out))
    linked = f'{code}\\[a\\]({web.url}/a) `` [a](a.md)\n\n1. One\n\n    [a](a.md)\n\n[`b`](a.md "t")\n'
    assert (out / web.host / "n.md").read_text().endswith(linked)
    assert link in (out / web.host / "n.py.md").read_text()


@pytest.mark.parametrize("forgets", [False, True])
def test_the_users_files_are_never_overwritten(library, web, out, tmp_path, forgets):
    top = out / web.host
    top.mkdir(parents=True)
    (top / "a.md").write_text("mine")
    (tmp_path / "secret").write_text("secret")
    (top / "index.md").symlink_to(tmp_path / "secret")
    assert library.crawl(web.url, output_dir=out).finish().new == 4
    names = files(out)
    edited = top / "sub/b.md"
    edited.write_text(note := edited.read_text() + "My note.\n")
    (top / "sub/c.md").write_bytes((top / "sub/c.md").read_bytes().replace(b"\n", b"\r\n"))
    if forgets:
        shutil.rmtree(out / ".vera")
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 0, 4, 0)
    web.pages |= {"/sub/b": page("B again", "c"), "/sub/c": page("C again")}
    results = {one.url.removeprefix(web.url): one for one in library.crawl(web.url, output_dir=out)}
    assert "was edited" in results["/sub/b"].error.message and results["/sub/c"].status == "changed"
    kept = [(top / name).read_text() for name in ("a.md", "index.md", "sub/b.md")]
    assert kept == ["mine", "secret", note] and files(out) == names


@pytest.mark.parametrize("name", ["index.jsonl", ".vera", "HOST"])
def test_nothing_is_written_through_a_symlink(library, web, out, tmp_path, name):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    out.mkdir()
    (out / name.replace("HOST", web.host)).symlink_to(elsewhere)
    try:
        error = next(library.fetch_many([web.url], output_dir=out)).error
    except VeraError as raised:
        error = raised
    assert error.kind == "file" and "Move it away" in error.hint and not list(elsewhere.iterdir())


def test_an_index_of_the_users_and_damaged_records_are_refused(library, web, out):
    out.mkdir()
    (out / "index.jsonl").write_text('{"url": "mine"}\n')
    with pytest.raises(VeraError, match="not as vera wrote it"):
        library.crawl(web.url, output_dir=out).finish()
    (out / "index.jsonl").unlink()
    library.crawl(web.url, output_dir=out).finish()
    (out / ".vera/records.sqlite3").write_text("damaged" * 100)
    with pytest.raises(VeraError, match="Delete it"):
        library.crawl(web.url, output_dir=out).finish()


def test_names_never_collide_and_stay_the_same_in_any_order(library, site, out):
    web = site({"*": lambda one: reply(page(f"Page {one.path}"))(one)})
    paths = (
        "a a.html a/ a/b A a.md a.md/b a?x=1 a?x=2 a_x=1 con nul.txt/x %2e%2e/%2e%2e/up ..%2f..%2fup "
        "caf%C3%A9 cafe%CC%81 .git/config a%00b a%3Ab a*b "
        f"{'x' * 300} {'x' * 300}y {'deep/' * 90}a index.html index"
    )
    urls = [f"{web.url}/{path}" for path in paths.split()]
    names = {one.url: one.path for one in library.fetch_many(urls, output_dir=out)}
    assert len({name.casefold() for name in names.values()}) == len(urls) == len(files(out))
    plain = [names[url].removeprefix(f"{web.host}/") for url in urls]
    assert {"a.md", "a/index.md", "a/b.md", "a_x=1.md", "con_.md", "café.md"} <= set(plain)
    for _ in range(2):
        again = list(library.fetch_many(urls[::-1], output_dir=out))
        assert {one.url: one.path for one in again} == names and {one.status for one in again} == {
            "unchanged"
        }
        shutil.rmtree(out / ".vera")


@given(st.lists(st.sampled_from([*"./\\?#&%: a", "%2F", "%ff", "CON", "..", "é" * 50, ".md"]) | st.text()))
def test_any_address_gets_a_path_that_every_system_takes(pieces):
    subject = web_subject("http://[::1]:81/" + "".join(pieces), routes=True)
    for path in candidates(subject.parts, subject.key):
        assert len(path.encode()) < 220
        for name in path.split("/"):
            assert re.fullmatch(r'[^\x00-\x20<>:"\\|?*.-][^\x00-\x20<>:"\\|?*]*(?<!\.)', name)
            assert name.upper().partition(".")[0] != "CON"


@given(st.text())
@example("\r")
@example('a: "b"\n---\n\u2028\x85\ufffe\U0001f600 #no')
def test_any_title_is_safe_in_yaml(title):
    data = page_file.compose(Page("u", title=title, content="x"), "key", {"url": "u"}, False).encoded()
    assert front_matter(data.decode())["title"] == title and not page_file.parse(data).is_edited


def test_two_spellings_share_a_file_only_if_they_are_one_page(library, site, out):
    pages = {"/a/": page("A"), "/a/index.html": page("A"), "/b/": page("B"), "/b/index.html": page("Other")}
    web = site(pages)
    urls = [web.url + path for path in pages]
    paths = [one.path for one in library.fetch_many(urls, output_dir=out)]
    assert paths[0] == paths[1] and len(files(out)) == 3
    before = snapshot(out)
    assert [one.path for one in library.fetch_many(urls[::-1], output_dir=out)] == paths[::-1]
    assert snapshot(out) == before


def test_a_password_opens_every_page_and_reaches_no_file(library, web, out):
    start = web.url.replace("//", "//ann:hunter2@")
    pages = list(library.crawl(start, output_dir=out))
    assert all(request.headers["Authorization"] for request in web.server.requests)
    pages += library.fetch_many([f"{start}/gone", f"{start}/moved", "ftp://a:hunter2@b/"], output_dir=out)
    assert not any(b"hunter2" in (data or b"") for _, data in snapshot(out).values())
    assert "hunter2" not in str([one.to_dict() for one in pages]) + str(files(out))


def test_logging_in_reads_the_pages_again_and_never_logs_out(library, web, out):
    web.pages["/sub/c"] = page("C", "/account/log-out?next=1")
    library.crawl(web.url, output_dir=out).finish()
    web.server.requests.clear()
    summary = library.crawl(web.url, output_dir=out, header="X-Token: hunter2").finish()
    assert (web.not_modified, summary.skipped) == (0, {"logout": 1, "dead_link": 1})
    assert {request.headers["X-Token"] for request in web.server.requests} == {"hunter2"}
    assert not any(b"hunter2" in (data or b"") for _, data in snapshot(out).values())


def test_a_docsify_site_is_mirrored_by_its_routes(library, site, out):
    browser()
    shell = (
        "<!doctype html><title>Docs</title><div id=app></div><script>window.$docsify={loadSidebar:true,"
        "subMaxLevel:2}</script><script src=/docsify/lib/docsify.min.js></script>"
    )
    words = "The harbour fills and empties twice a day, and the pilots write the times down by hand.\n\n" * 4
    pages = {
        "/": shell,
        "/docsify/lib/docsify.min.js": npm_files(),
        "/_sidebar.md": text("- [Home](/)\n- [Tides](tides.md)"),
        "/README.md": text(
            f"# Home\n\n{words}## More\n\nRead of [the tides](tides.md), and [plain](/plain ':ignore')."
        ),
        "/tides.md": text(f"# Tides\n\n{words}## Neap tides\n\n{words}"),
        "/plain": page("Plain"),
    }
    web = site(pages)
    assert counts(library.crawl(web.url, output_dir=out, render="auto").finish()) == (3, 0, 0, 0)
    assert files(out / web.host) == ["index.md", "plain.md", "tides.md"]
    assert {"tides.md", "plain.md"} <= set(links(out / web.host / "index.md"))
    pages["/tides.md"] = text(f"# Tides\n\n{words}Spring tides come at the full moon.")
    assert counts(library.crawl(web.url, output_dir=out, render="auto").finish()) == (0, 1, 2, 0)
    assert "full moon" in (out / web.host / "tides.md").read_text() and web.not_modified == 1


def test_two_runs_cannot_share_a_folder(library, web, out, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.2)
    next(first := library.crawl(web.url, output_dir=out))
    with pytest.raises(VeraError, match="another vera process"):
        library.crawl(web.url, output_dir=out).finish()
    first.close()
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (3, 0, 1, 1)


def test_parallel_commands_take_turns(vera, web, out):
    paths = ("/", "/a.html", "/sub/b")
    runs = [vera.start("fetch", web.url + path, "--allow-private", "--output-dir", out) for path in paths]
    assert [(run.communicate()[0], run.returncode) for run in runs] == [(b"", 0)] * 3 and len(index(out)) == 3


def test_fetch_saves_whole_pages(vera, site, out):
    web = site({"/long": page("Long", text="<p id=x>A long sentence, of words.</p>" * 900)})
    command = ("fetch", "-", "--allow-private", "--output-dir", out)
    run = vera(*command, stdin=f"{web.url}/long#x\n{web.url}/gone\nno URL\n")
    assert (run.code, run.out) == (1, "") and run.err.endswith("1 new, 0 changed, 0 unchanged, 2 failed.\n")
    saved = (out / web.host / "long.md").read_text()
    assert len(saved) > 20_000 and "\n# Long\n\nParagraph 0" in saved and len(index(out)) == 3
    (out / web.host / "long.md").unlink()
    run = vera(*command, "--json", "--max-chars", 10_000, stdin=f"{web.url}/long")
    assert (run.json["status"], run.json["truncated"]) == ("new", True)
    assert vera(*command, "--outline").code == vera("fetch", web.url, "--output-dir", "").code == 2


def test_extract_saves_files_and_documents_in_hand(vera, library, out):
    vera.write("in/a.html", page("A", "sub/b.html#x"))
    vera.write("in/sub/b.html", page("B", "../a.html"))
    vera.write("in/a.md", "# Mine\n")
    command = ("extract", "in/a.html", "in/sub/b.html", "in/a.md", "in/none", "--output-dir", out)
    assert "3 new" in vera(*command).err and links(out / "in/a.md") == ["sub/b.md#x"]
    before = snapshot(out)
    assert "3 unchanged, 1 failed" in vera(*command).err and snapshot(out) == before
    saved = library.extract_many([page("Same"), page("Same", "x")], output_dir=out)
    assert len({one.path for one in saved}) == 2
    (one,) = library.extract_many([page("C")], url="https://a:hunter2@c.example/c", output_dir=out)
    assert one.path == "c.example/c.md"


DIE_AT_A_RENAME = """
import itertools, os
calls, replace = itertools.count(1), os.replace
def dying(*paths):
    replace(*paths)
    if next(calls) == int(os.environ.get("LAST_RENAME", 0)):
        os.kill(os.getpid(), 9)
os.replace = dying
"""


@pytest.mark.parametrize("last_rename", [2, 5, 6, 8])
def test_a_kill_between_a_file_and_its_record_loses_nothing(vera, library, web, out, tmp_path, last_rename):
    library.crawl(web.url, output_dir=tmp_path / "whole").finish()
    vera.preload(DIE_AT_A_RENAME)
    env = {"LAST_RENAME": str(last_rename)}
    assert vera("crawl", web.url, "--allow-private", "--output-dir", out, env=env).code == -9
    for path in out.rglob("*.md"):
        assert all((path.parent / one.partition("#")[0]).exists() for one in links(path) if ":" not in one)
    assert library.crawl(web.url, output_dir=out).finish().changed == 0
    assert without_times(out) == without_times(tmp_path / "whole") and len(index(out)) == 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_folder_in_order(vera, site, out, number):
    web = site({"/": page("Home", "a", "slow"), "/a": page("A"), "/slow": stall})
    process = vera.start("crawl", web.url, "--allow-private", "--output-dir", out, "--timeout", 30)
    wait_until(lambda: len(files(out)) == 2, 30)
    process.send_signal(number)
    assert b"Pages: 2 new, 0 changed, 0 unchanged, 0 failed." in process.communicate(timeout=10)[1]
    assert process.returncode == -number and len(index(out)) == 2
    assert links(out / web.host / "index.md") == ["a.md", f"{web.url}/slow"]


@pytest.mark.parametrize("room", [1000, 60_000])
def test_a_full_disk_ends_the_run_and_spoils_nothing(vera, library, site, out, room):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    web = site({"/": page("Home", "a"), "/a": page("A")})
    library.crawl(web.url, output_dir=out).finish()
    before = without_times(out)
    web.pages["/a"] = page("A", text="<p>A long sentence, of words.</p>" * 3000)
    run = vera("crawl", web.url, "--allow-private", "--output-dir", out, preexec_fn=fill_up)
    assert run.code == 1 and "cannot write" in run.err and without_times(out) == before
    assert counts(library.crawl(web.url, output_dir=out).finish()) == (0, 1, 1, 0)


@pytest.mark.skipif(not (find_program("nginx") and MANUAL.is_dir()), reason="needs nginx and python3.11-doc")
def test_pythons_manual_from_nginx_survives_a_kill_and_then_stays_as_it_is(vera, out, long):
    part = "library" if long else "tutorial"
    count = len(list(MANUAL.glob(f"{part}/*.html")))
    with running(nginx, MANUAL) as server:
        command = ("crawl", f"{server.http}/{part}/", "--allow-private", "--output-dir", out)
        with vera.start(*command) as process:
            wait_until(lambda: len(files(out)) >= count // 2, 60)
            process.kill()
        assert vera(*command).code == 0 and len(files(out)) == len(index(out)) == count
        before = snapshot(out)
        assert f"0 new, 0 changed, {count} unchanged, 0 failed" in vera(*command).err
        assert snapshot(out) == before and server.log.read_text().count(" 304 ") >= count
    for path in out.rglob("*.md"):
        assert f"]({server.http}/{part}/" not in path.read_text()
        assert all(
            (path.parent / name).exists() for name in re.findall(r"\]\(([\w.-]+\.md)", path.read_text())
        )


def test_a_logout_is_known_by_its_words_and_a_page_about_it_is_saved(library, site, out):
    home = page("Home", "docs/logout.html", text="<a href=/session/end> Log out </a>")
    web = site({"/": home, "*": page("How logging out works")})
    summary = library.crawl(web.url.replace("//", "//ann:pw@"), output_dir=out).finish()
    assert (web.asked, summary.skipped) == (["/", "/docs/logout.html"], {"logout": 1})
    assert out.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("now", "options", "cause"),
    [
        ("<title>A</title><h1>Hold on</h1><p>Our engineers are looking into it.</p>", {}, "has shrunk"),
        (page("A", text="<p>More.</p>"), {"max_chars": 300}, "cut a page"),
    ],
    ids=["shrunk", "cut"],
)
def test_a_poorer_copy_replaces_no_file_until_that_is_deleted(library, site, out, now, options, cause):
    web = site(
        {"/": page("A", text="<p>The tide tables are printed each spring, for the whole year.</p>" * 20)}
    )
    (first,) = library.crawl(web.url, output_dir=out)
    good, web.pages["/"] = (out / first.path).read_bytes(), now
    (second,) = library.crawl(web.url, output_dir=out, **options)
    assert cause in second.error.message and (out / first.path).read_bytes() == good
    (out / first.path).unlink()
    assert [one.status for one in library.crawl(web.url, output_dir=out, **options)] == ["new"]


def test_a_passing_redirect_leaves_links_as_they_are(library, site, out):
    web = site({"/": page("Home", "a", "b"), "/a": page("A", "b"), "/b": page("B")})
    library.crawl(web.url, output_dir=out).finish()
    web.pages["/b"] = redirect("/")
    library.crawl(web.url, output_dir=out).finish()
    assert "](b.md)" in (out / web.host / "a.md").read_text()


def test_a_broken_link_names_its_page_and_a_dead_canonical_address_is_no_failure(library, site):
    web = site({"/": page("Home", "a"), "/a": page("A", "gone", head="<link rel=canonical href=/nowhere>")})
    (failed,) = (one for one in library.crawl(web.url) if one.error)
    assert (failed.url, failed.error.hint) == (f"{web.url}/gone", f"Linked from {web.url}/a")


def test_a_render_that_lost_a_request_replaces_no_file(library, site, out):
    browser()
    script = """fetch("/text").then(reply => reply.ok ? reply.text() : "No article, sorry. ".repeat(30))
        .then(words => root.innerHTML = `<p>${words}</p>`)"""
    web = site({"/": f"<!doctype html><div id=root></div><script>{script}</script>"})
    web.pages["/text"] = text("The tide tables are printed each spring. " * 20)
    (first,) = library.fetch_many([web.url], output_dir=out, render="always")
    web.pages["/text"] = text("", 500)
    (second,) = library.fetch_many([web.url], output_dir=out, render="always")
    assert "only a part" in second.error.message and "tide tables" in (out / first.path).read_text()


TALKS = [f"/talk?session_id=0000000{n}-aaaa-bbbb-cccc-000000000000" for n in (1, 2)]
STORY = [f"<p>In week {n} the pilots counted {n * 7} ships, and wrote each one down.</p>" for n in range(200)]


def story(paragraphs, end=""):
    return f"<title>Ships</title><article><h1>Ships</h1>{''.join(STORY[:paragraphs])}{end}</article>"


def statuses(pages):
    return [one.status for one in pages]


def test_addresses_that_were_given_are_never_rewritten(library, site, out):
    web = site({"*": lambda one: reply(page(f"Page {one.path}"))(one)})
    paths = [*TALKS, "/talk", "/c?PHPSESSID=1", "/c?PHPSESSID=2", "/d?utm_source=1", "/d?utm_source=2"]
    urls = [web.url + path for path in paths]
    assert statuses(library.fetch_many(urls, output_dir=out)) == ["new"] * 7
    assert statuses(library.fetch_many(urls[::-1], output_dir=out)) == ["unchanged"] * 7
    assert {front_matter((out / line["path"]).read_text())["url"] for line in index(out)} == set(urls)
    assert {line["url"] for line in index(out)} == set(urls)


@pytest.mark.parametrize("kind", ["link", "reply", "sticky", "run", "redirect", "clock", "needed"])
def test_a_site_with_a_session_in_every_link_has_one_file_a_page(library, site, out, kind):
    ticks, of_run = itertools.count(), []

    def fresh():
        return os.urandom(16).hex()

    def answer(handler):
        path, sent = handler.path.partition("?")[0], handler.params.get("sid")
        if path not in ("/", "/a", "/b", "/t") or (kind == "needed" and path != "/" and not sent):
            return reply("", 404)(handler)
        if kind == "redirect" and not sent:
            return redirect(f"{handler.path}{'&' if '?' in handler.path else '?'}sid={fresh()}")(handler)
        own = of_run[-1] if kind == "run" else sent if sent and kind in ("sticky", "redirect") else fresh()
        targets = ("/?sid={}", "/a?sid={}", "/b?sid={}#x", "/t?sid={}&n=1", "/t?n=2&sid={}")
        links = [one.format(fresh() if kind == "link" else own) for one in targets]
        clock = f"<p>This is visit {next(ticks)}.</p>" * (kind == "clock")
        return reply(page(f"Page {path} {handler.params.get('n')}", *links, text=clock))(handler)

    web = site({"*": answer})
    for expected in ((5, 0, 0, 0), (0, 5, 0, 0) if kind == "clock" else (0, 0, 5, 0)):
        of_run.append(fresh())
        assert counts(library.crawl(web.url, output_dir=out).finish()) == expected
    if kind != "needed":
        assert files(out / web.host) == ["a.md", "b.md", "index.md", "t_n=1.md", "t_n=2.md"]
        assert links(out / web.host / "a.md") == ["index.md", "a.md", "b.md#x", "t_n=1.md", "t_n=2.md"]
    assert len(web.asked) < (150 if kind == "needed" else 65)


def test_a_session_that_a_redirect_gives_makes_no_second_copy(library, site, out):
    web = site({"/a": lambda one: redirect(f"/b?sid={os.urandom(16).hex()}")(one), "/b": page("B")})
    for status in ("new", "unchanged"):
        assert statuses(library.fetch_many([f"{web.url}/a"], output_dir=out)) == [status]


@pytest.mark.parametrize("has_records", [True, False])
def test_a_folder_of_0_2_0_is_refreshed_in_place(site, out, has_records, monkeypatch, tmp_path):
    """0.2.0 wrote it by a crawl of `/docs/`, and a fetch of the second talk."""
    shutil.copytree(Path(__file__).parents[1] / "data/mirror-0.2.0", out)
    if has_records:
        (out / "dot-vera").rename(out / ".vera")
    pages = {"/docs/": lambda one: reply(page("Docs", f"a?sid={os.urandom(16).hex()}", "dead"))(one)}
    pages |= {"/docs/a": page("A"), TALKS[0]: page("One"), TALKS[1]: page("Two")}
    proxy = site({f"http://old.example{path}": one for path, one in pages.items()})  # the host is in the keys
    monkeypatch.setenv("http_proxy", proxy.url)
    before = files(out)
    with Vera(tmp_path / "home") as vera:
        crawl = vera.crawl("http://old.example/docs/", output_dir=out, allow_private=True)
        assert sorted(statuses(crawl)) == ["changed", "gone", "unchanged"] and files(out) == before
        talks = [f"http://old.example{talk}" for talk in TALKS]
        for expected in (["new", "changed"], ["unchanged"] * 2):
            assert statuses(vera.fetch_many(talks, output_dir=out, allow_private=True)) == expected
    assert len(files(out)) == len(before) + 1 == len(index(out)) - 1
    assert front_matter((out / "old.example/talk.md").read_text())["url"] == talks[1]


@pytest.mark.parametrize(
    ("first", "now", "second"),
    [
        ({"header": "Cookie: a=1"}, story(80, "<p>Subscribe to read on.</p>"), {"header": "Cookie: a=1"}),
        (
            {"header": "Cookie: a=1"},
            page("Ships", text="<p>Join us today.</p>" * 150),
            {"header": "Cookie: a=2"},
        ),
        ({"header": "Cookie: a=1"}, story(150), {}),
        ({"header": "Cookie: a=1", "selector": "article"}, story(20), {"selector": "article"}),
        ({"header": "Cookie: a=1"}, redirect("/join"), {"header": "Cookie: a=1"}),
        ({}, story(60), {"no_links": True}),
        ({}, story(200), {"offset": 100}),
        ({"max_chars": 9000}, story(200), {"offset": 5000}),
    ],
    ids=["expired", "other-words", "forgotten", "selector", "redirect", "metered", "tail", "tail-for-top"],
)
def test_a_teaser_or_a_tail_replaces_no_page(library, site, out, first, now, second):
    web = site({"/": story(200), "/join": page("Join")})
    (saved,) = library.fetch_many([web.url], output_dir=out, **first)
    good, web.pages["/"] = (out / saved.path).read_bytes(), now
    runs = [library.fetch_many([web.url], output_dir=out, **second)]
    runs += [] if "offset" in second else [library.crawl(web.url, output_dir=out, **second)]
    for (refused,) in runs:
        assert refused.status == "failed" and "delete that file" in refused.error.hint
        assert (out / saved.path).read_bytes() == good
    (out / saved.path).unlink()
    assert statuses(library.fetch_many([web.url], output_dir=out, **second)) == ["new"]


@pytest.mark.parametrize(
    "now", [story(120), page("Ships", text="<p>It is all rewritten.</p>" * 400)], ids="ab"
)
def test_a_page_may_become_shorter(library, site, out, now):
    web = site({"/": story(200)})
    library.crawl(web.url, output_dir=out).finish()
    web.pages["/"] = now
    assert statuses(library.crawl(web.url, output_dir=out)) == ["changed"]


@pytest.mark.parametrize(
    "options", [{"max_chars": 500}, {"find": "week 77", "max_chars": 500}, {"offset": 900}]
)
def test_a_file_says_that_it_is_a_part(library, site, out, options):
    (saved,) = library.fetch_many([site({"/": story(200)}).url], output_dir=out, **options)
    details = front_matter((out / saved.path).read_text())
    assert details["truncated"] and all(details.get(name) == options.get(name) for name in ("find", "offset"))


@pytest.mark.parametrize("options", [{}, {"depth": 3}])
def test_deleted_pages_are_gone_and_pruned_unless_edited(library, site, out, options):
    pages = {
        name: page(name, "/") for name in ("/linked", "/sub/unlinked", "/edited", "/orphan", "/down", "/b")
    }
    web = site({"/": page("Home", *pages), "/kept": page("Kept", "linked"), **pages})
    library.crawl(web.url, output_dir=out, **options).finish()
    top = out / web.host
    (top / "edited.md").write_text((top / "edited.md").read_text() + "Mine.")
    web.pages = {"/": page("Home", "linked"), "/orphan": pages["/orphan"], "/down": reply("", 403)}
    web.pages |= {"/edited": reply("", 410), "/b": pages["/b"]}
    for prune in (False, True):
        crawl = library.crawl(web.url, output_dir=out, prune=prune, **options)
        gone = ["/edited", "/linked", "/sub/unlinked"]
        assert web.paths(one for one in crawl if one.status == "gone") == gone
        assert (crawl.summary.gone, crawl.summary.failed, len(files(out))) == (3, 1, 5 if prune else 7)
        listed = [line["url"].removeprefix(web.url) for line in index(out) if line["status"] == "gone"]
        assert listed == gone
    assert (
        files(top) == ["b.md", "down.md", "edited.md", "index.md", "orphan.md"] and not (top / "sub").exists()
    )
    assert links(top / "index.md") == [f"{web.url}/linked"]
    web.pages["/linked"] = pages["/linked"]
    assert library.crawl(web.url, output_dir=out).finish().new == 1 and links(top / "index.md") == [
        "linked.md"
    ]


def test_nothing_is_pruned_without_the_servers_word_on_that_page(library, site, out):
    web = site(
        {"/": page("Home", "a", "old"), "/a": page("A"), "/old": redirect("/new"), "/new": page("New")}
    )
    library.crawl(web.url, output_dir=out, header="X-Token: 1").finish()
    list(library.fetch_many([f"{web.url}/old"], output_dir=out, header="X-Token: 1"))
    del web.pages["/a"], web.pages["/old"]
    assert statuses(library.fetch_many([f"{web.url}/old"], output_dir=out, prune=True)) == ["unchanged"]
    assert library.crawl(web.url, output_dir=out, prune=True).finish().gone == 0  # the login was forgotten
    web.pages.clear()
    assert statuses(library.crawl(web.url, output_dir=out, prune=True, header="X-Token: 1")) == ["failed"]
    assert len(files(out)) == 3


def test_the_command_tells_of_what_is_gone_and_of_old_dead_links(vera, library, web, out):
    library.crawl(web.url, output_dir=out).finish()
    del web.pages["/sub/c"]
    run = vera("crawl", web.url, "--allow-private", "--output-dir", out, "--json")
    assert (run.code, run.lines[-1]["status"]) == (0, "gone")
    assert "3 unchanged, 1 gone, 0 failed.\nSkipped: 1 already dead" in run.err
    run = vera("fetch", f"{web.url}/sub/c", "--allow-private", "--output-dir", out, "--prune")
    assert run.code == 0 and "c.md was removed" in run.err and len(files(out)) == 3


def test_a_password_anywhere_in_a_list_makes_a_new_folder_private(library, web, out):
    list(library.fetch_many([web.url, f"{web.url.replace('//', '//ann:pw@')}/a.html"], output_dir=out))
    assert out.stat().st_mode & 0o777 == 0o700


LOGIN = {"header": "Cookie: s=1"}


@pytest.mark.parametrize(
    ("first", "second", "hidden"),
    [
        (LOGIN, LOGIN, "abcde"),
        (LOGIN, LOGIN, "ab"),
        (LOGIN, {"header": "Accept-Language: de"}, "ab"),
        (LOGIN, {}, "a"),
        ({}, {}, "abcd"),
    ],
)
def test_pages_that_vanish_together_are_not_pruned(library, site, out, first, second, hidden):
    web = site({"/": page("Home", *"abcde")} | {f"/{name}": page(name) for name in "abcde"})
    urls = [web.url + path for path in web.pages]
    library.crawl(web.url, output_dir=out, **first).finish()
    web.pages |= {f"/{name}": reply("", 404) for name in hidden}
    assert library.crawl(web.url, output_dir=out, prune=True, **second).finish().failed == len(hidden)
    pages = list(library.fetch_many(urls, output_dir=out, prune=True, **second))
    assert [one.url for one in pages] == urls and "fresh one" in pages[1].error.hint
    assert len(files(out)) == 6


@pytest.mark.parametrize(("options", "paths", "length"), [(LOGIN, "a", 30), ({}, "ab", 90)])
def test_a_sign_in_teaser_of_any_length_replaces_no_page(library, site, out, options, paths, length):
    web = site({"/": page("Home", *paths)} | {f"/{name}": story(20) for name in paths})
    library.crawl(web.url, output_dir=out, **options).finish()
    before = without_times(out)
    teaser = f"<p>{'Members enjoy our whole library. Join! ' * length}</p>"
    web.pages |= {f"/{name}": story(0, f"<p>Sign in to read {name}.</p>{teaser}") for name in paths}
    assert library.crawl(web.url, output_dir=out, **options).finish().failed == len(paths)
    assert without_times(out) == before


def test_a_moved_page_is_pruned_only_if_its_text_is_kept(library, site, out):
    web = site({"/": page("Home", "old", "lost"), "/old": story(9), "/lost": story(30)})
    library.crawl(web.url, output_dir=out).finish()
    web.pages |= {"/old": redirect("/new"), "/new": story(9), "/lost": redirect("/")}
    assert library.crawl(web.url, output_dir=out, prune=True).finish().gone == 1
    assert files(out / web.host) == ["index.md", "lost.md", "new.md"]
    assert links(out / web.host / "index.md") == ["new.md", "lost.md"]
