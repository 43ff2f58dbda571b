"""Finding one's way in a page: passages, fragments, the outline, and leaving out links."""

import json
import re

import pytest

from tests.pdfs import make_pdf
from tests.servers import article, hits, reply, stall

ANSWER = "The sluice gauge is cleared of weed every Friday."
FILLER = "<p>Part {} explains, at length, how the <a href=/h>harbour</a> fills and empties twice a day.</p>"


def manual(answer=ANSWER, topic="Tides"):
    def filler(name):
        return "".join(FILLER.format(f"{topic} {name} {number}") for number in range(12))

    return (
        f"<!doctype html><title>{topic}</title><nav id=menu><a href=/>Home</a></nav>"
        f"<main><h1 id=start>{topic}</h1>{filler('a')}<section id=boats><h2>Boats</h2>{filler('b')}"
        f"<p><a name=old></a></p><h3>Café boats</h3>"
        f"{filler('c')}</section><h2 id='écluse'>Locks</h2>{filler('d')}"
        f"<dl><dt id=gauge.read><em>read</em>()</dt><dd><p>{answer}</p></dd></dl>{filler('e')}</main>"
    )


@pytest.fixture
def url(vera, serve):
    vera.env["VERA_ALLOW_PRIVATE"] = "1"
    return serve(reply(manual(), headers={"Content-Type": "text/html; charset=utf-8"})).url + "/page"


def test_read_gives_passages_whose_offsets_read_on(vera, serve, url):
    vera.use(brave=serve(hits(url)))
    command = ("search", "when is weed cleared site:127.0.0.1", "--read", "1", "--max-chars", "600")
    page = vera(*command).json["results"][0]["page"]
    assert ANSWER in page["content"] and len(page["content"]) <= 600 and page["truncated"]
    whole = vera("fetch", url, "--json", "--max-chars", "0").json["content"]
    parts = {one["heading"]: whole[one["offset"] : one["offset"] + one["length"]] for one in page["passages"]}
    assert all(part in page["content"] for part in parts.values()) and page["total_chars"] == len(whole)
    assert any(ANSWER in part for part in parts.values())
    assert "[Passages at " in vera(*command, "--format", "markdown").out

    top = vera(*command, "--from-top").json["results"][0]["page"]
    assert (top["content"], top["next_offset"], top["passages"]) == (whole[:600], 600, None)
    assert vera(*command[:4]).json["results"][0]["page"]["content"] == whole


def test_find_replaces_the_query_and_says_when_nothing_matches(vera, serve, url):
    vera.use(brave=serve(hits(f"{url}#boats")))
    found = vera("search", "boats", "--read", "1", "--max-chars", "400", "--find", "weed").json
    assert ANSWER in found["results"][0]["page"]["content"] and found["warnings"] == []
    found = vera("search", "q", "--read", "1", "--max-chars", "400", "--find", "zebra").json
    assert "nothing in the main content matches" in found["warnings"][0]
    assert found["results"][0]["page"]["content"] is None
    found = vera("search", "zebra", "--read", "1", "--max-chars", "400").json
    assert found["results"][0]["page"]["content"].startswith("## Boats")


@pytest.mark.parametrize("budget", [[], ["--max-chars", "400"]])
def test_a_page_that_lacks_the_words_has_no_content(vera, url, budget):
    run = vera("fetch", url, "--find", "zebra", *budget)
    assert (run.code, run.out) == (1, "") and "matches 'zebra'" in run.err
    page = vera("fetch", url, "--find", "zebra", "--json", *budget).json
    assert (page["content"], page["title"], page["error"]["kind"]) == (None, "Tides", "no_match")


def test_find_works_on_every_kind_of_document(library):
    lines = [f"Line {number} is about the harbour." for number in range(200)]
    lines[150] = ANSWER
    documents = [
        "\n".join(lines).encode(),
        make_pdf(["\n".join(lines[at : at + 40]) for at in range(0, 200, 40)]),
    ]
    for document in (*documents, manual()):
        for text in (False, True):
            page = library.extract(document, find="weed", max_chars=500, text=text)
            assert ANSWER in page.content and len(page.content) <= 500
    assert library.extract(manual(), find="weed", offset=5, max_chars=5).content == "Tides"


@pytest.mark.parametrize("how", [[], ["--from-top"]])
def test_total_chars_is_one_budget_for_all_pages(vera, serve, url, how):
    other = serve({"/mirror": reply(manual()), "/moon": reply(manual("Nothing here.", "Moon"))}).url
    vera.use(brave=serve(hits(f"{other}/moon", url, f"{other}/mirror")))
    found = vera("search", "weed", "--read", "3", "--total-chars", "900", *how).json
    contents = [hit["page"]["content"] for hit in found["results"]]
    assert sum(map(len, contents)) <= 900
    if how:  # evenly, but for a link that a cut would spoil
        assert all(250 < len(text) < 350 for text in contents)
    else:
        assert "".join(contents).count(ANSWER) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--find x", "needs --read"),
        ("--total-chars 9", "needs --read"),
        ("--read 1 --find x --from-top", "--from-top"),
        ("--read 1 --find=", "--find must be some words"),
    ],
)
def test_options_that_would_do_nothing_are_refused(vera, flags, words):
    run = vera("search", "q", *flags.split())
    assert run.code == 2 and words in run.err


@pytest.mark.parametrize("options", [{}, {"text": True}, {"no_links": True}, {"selector": "main"}])
def test_a_fragment_starts_at_its_section_or_definition(library, options):
    def read(fragment, **more):
        return library.extract(manual(), url=f"https://a.example/p{fragment}", **options, **more)

    whole = read("", max_chars=0).content
    starts = {"boats": "Boats", "old": "Café boats", "café-boats": "Café boats", "%C3%A9cluse": "Locks"}
    for fragment, words in (starts | {"gauge.read": "read", "boats:~:text=x": "Boats"}).items():
        page = read(f"#{fragment}", max_chars=50)
        assert page.content.lstrip("#* ").startswith(words) and not page.notices, fragment
        assert whole[page.next_offset - 50 : page.next_offset] == page.content
    for fragment in ("", "top", "/route", "start"):
        page = read(f"#{fragment}", max_chars=0)
        assert (page.content, page.notices) == (whole, ())
    assert read("#boats", offset=0, max_chars=0).content == whole


def test_an_unknown_fragment_gives_the_top_with_a_notice(vera, url):
    run = vera("fetch", f"{url}#absent", "--json")
    assert (run.code, run.json["content"][:14]) == (0, "Part Tides a 0")
    assert "no section #absent" in run.err and "#absent" in run.json["notices"][0]
    assert "has only" in vera("fetch", url, "--offset", "99999").err
    assert vera("fetch", f"{url}#boats", "--json").json["content"].startswith("## Boats")


@pytest.mark.parametrize("flags", [[], ["--text"], ["--no-links"]])
def test_the_outline_leads_to_each_section(vera, url, flags):
    outline = vera("fetch", url, "--outline", "--json", *flags).json["outline"]
    assert [(one["level"], one["heading"]) for one in outline] == [
        (2, "Boats"),
        (3, "Café boats"),
        (2, "Locks"),
    ]
    offset, size = re.search(r"(\d+) +(\d+)  ## Boats", vera("fetch", url, "--outline", *flags).out).groups()
    section = vera("fetch", url, "--json", "--offset", offset, "--max-chars", size, *flags).json["content"]
    assert section.lstrip("# ").startswith("Boats") and "Tides c 11" in section and "Locks" not in section


def test_no_links_keeps_the_words(library):
    page = library.extract(manual(), url="https://a.example/", no_links=True)
    assert "how the harbour fills" in page.content and "](" not in page.content
    kept = "`[a](/b)`, `` [a](/b) `x` `` and x[0](y)\n\n- Run:\n  ```\n  [c](/d)\n  ```\n\n    [e](./f)\n"
    markdown = f'# T\n\n[![Build](b.svg)](https://a.example/x_(y) "t") [Guide](docs/guide.md#top) {kept}'
    markdown += "[1]: https://a.example/\n"
    assert library.extract(markdown.encode(), no_links=True).content == f"# T\n\nBuild Guide {kept}"
    assert "no headings" in library.extract(b"Ebb", outline=True).notices[0]


def test_a_comment_in_code_is_no_heading(library, tmp_path):
    for name, headings in (("a.py", []), ("a.md", ["Tides"])):
        (tmp_path / name).write_text("# Tides\n\nlevel = 3\n")
        assert [one.heading for one in library.extract(tmp_path / name, outline=True).outline] == headings


def test_a_search_knows_code_from_markdown_too(vera, serve, url):
    code = "".join(f"# comment {number}\n\nlevel = {number}\n\n" for number in range(200)) + "weed = 1\n"
    vera.use(brave=serve(hits(serve(reply(code, headers={"Content-Type": "text/x-python"})).url)))
    page = vera("search", "weed", "--read", "1", "--max-chars", "300").json["results"][0]["page"]
    assert "weed = 1" in page["content"] and {one["heading"] for one in page["passages"]} == {None}


def test_a_slow_hit_and_a_huge_one_do_not_cost_the_others_their_passages(vera, serve, url):
    web = serve({"/huge": reply("tide\n" * 300_000, headers={"Content-Type": "text/plain"}), "/slow": stall})
    vera.use(brave=serve(hits(f"{web.url}/huge", url, f"{web.url}/slow")))
    found = vera("search", "weed", "--read", "3", "--deadline", "3", "--max-chars", "500").json
    assert ANSWER in found["results"][1]["page"]["content"] and "no time" in found["warnings"][-1]


def test_total_chars_holds_across_a_resume(vera, serve, url):
    web = serve(reply("", 404))
    vera.use(brave=serve(hits(url, web.url)))
    command = ("search", "--batch", "-", "--read", 2, "--total-chars", 2000, "--output", "out", "--resume")
    vera(*command, stdin="harbour")
    web.routes["*"] = reply(article("Moon", paragraphs=40))
    vera(*command, stdin="harbour")
    sizes = [len(hit["page"]["content"]) for hit in json.loads((vera.folder / "out").read_text())["results"]]
    assert sum(sizes) <= 2000 and min(sizes) > 300


@pytest.mark.parametrize(
    ("markup", "last"),
    [
        ("<h2 id=x>First</h2><p>One</p><h3>Below</h3><p>Last</p><h2>Other</h2>", "Last"),
        ("<div id=x><h2>First</h2><p>Subtitle</p></div><p>Last</p><h2>Other</h2>", "Last"),
        ("<h2>First<a name=x></a></h2><p>Last</p><h2>Other</h2>", "Last"),
        ("<section id=x><h3>First</h3><h3>Note</h3><p>Last</p></section><p>Other</p>", "Last"),
        ("<dl><dt id=x>First<dt>Alias<dd><p>One<dd><p>Last<dt>Other<dd>More</dl>", "Last"),
        ("<div id=x><p>First</p><p>Last</p></div><pre>other = 1</pre>", "Last"),
        ("<ol><li><a id=x></a>First</li><li>Other</li></ol>", "First"),
        ("<p><a name=x></a><b>First</b></p><p>Last</p><h4>Other</h4>", "Last"),
    ],
)
def test_a_fragment_ends_with_its_section(library, markup, last):
    html = f"<html><main><p>Before</p>{markup}</main>"
    whole = library.extract(html, selector="main").content
    page = library.extract(html, selector="main", url="https://a.example/#x")
    assert re.findall("[A-Z]\\w+", page.content)[0] == "First" and page.content.rstrip("\n*").endswith(last)
    assert whole.endswith(page.content + whole[page.next_offset :])


def test_a_fragment_of_markdown_is_the_section_that_it_spells(library):
    text = "# Tides\n\n## Use\n\nEbb\n\n### More\n\nNeap\n\n## Use\n\nFlood\n"
    first, second = (library.extract(text, url=f"https://a.example/#{name}") for name in ("use", "use-1"))
    assert (first.content, second.content) == ("## Use\n\nEbb\n\n### More\n\nNeap\n\n", "## Use\n\nFlood\n")


def test_a_match_in_the_title_is_a_match(library):
    assert library.extract(
        manual().replace("Tides a", "a").replace("Part Tides", "Part"), find="tides"
    ).content
