"""Each printed part is whole Markdown, while the parts in JSON join exactly."""

import csv
import re

import pytest
from markdown_it import MarkdownIt

from tests.servers import article, hits, reply

CODE = "".join(f"level_{number} = read(gauge, {number})\n" for number in range(12))
LINK = "[the tide table](https://post.example/tides_(2026)?a=1,2)"
ADDRESS = "https://post.example/a/long/path,with?many=parts"
NOTES = (
    f"See {LINK} and {ADDRESS} first.\n\n```python\n{CODE}```\n\n- An item\n\n  ~~~\n  one\n  two\n  ~~~\n\n"
    f"> ````\n> quoted\n> ```\n> more\n> ````\n\nThen {LINK} again."
)


def swallows_what_follows(markdown):
    return "<h1>Next</h1>" not in MarkdownIt().render(f"{markdown}\n\n# Next")


@pytest.mark.parametrize("size", [7, 20, 33, 64, 101, 250])
def test_parts_join_exactly_and_each_is_whole(library, size):
    pages = [library.extract(NOTES, max_chars=size)]
    while pages[-1].next_offset is not None:
        pages.append(library.extract(NOTES, max_chars=size, offset=pages[-1].next_offset))
    assert "".join(page.content for page in pages) == NOTES
    assert sum(page.content.count(LINK) for page in pages) == 2
    assert any(ADDRESS in page.content for page in pages)
    for page in pages:
        assert not swallows_what_follows(page.whole_content)
        outside_code = re.sub(r"(?s)<pre>.*?</pre>", "", MarkdownIt().render(page.whole_content))
        assert "level_" not in outside_code and "quoted" not in outside_code


def test_any_offset_is_printed_whole(library):
    for offset in range(0, len(NOTES), 3):
        page = library.extract(NOTES, max_chars=90, offset=offset)
        assert NOTES.startswith(page.content, offset) and not swallows_what_follows(page.whole_content)
    assert library.extract(NOTES, offset=30).whole_content.startswith(LINK)


def test_the_commands_print_a_cut_fence_closed(vera, serve):
    web = serve(reply(NOTES, headers={"Content-Type": "text/markdown"}))
    vera.use(brave=serve(hits(web.url)))
    cut = ("--allow-private", "--max-chars", "220")
    assert not swallows_what_follows(vera("fetch", web.url, *cut).out)
    assert vera("fetch", web.url, *cut, "--offset", "200").out.startswith("```python\n")
    found = vera("search", "tides", "--read", "1", "--from-top", "--format", "markdown", *cut)
    assert "level_0" in found.out and not swallows_what_follows(found.out)


def test_a_title_stays_text(vera):
    title = "![x](//a.example/x) &lt;img src=x onerror=y> __init__ max_chars"
    first = vera("extract", vera.write("a.html", article(title))).out.splitlines()[0]
    assert MarkdownIt().render(first) == f"<h1>{title.replace('>', '&gt;')}</h1>\n"


def test_a_selector_does_not_print_the_title_twice(vera):
    html = (
        "<title>Tides *today*</title><article><p>News</p><h1>Tides *today*</h1><p>High at six.</p></article>"
    )
    assert vera("extract", vera.write("a.html", html), "--selector", "article").out.count("Tides") == 1


def test_a_csv_cell_with_a_semicolon_is_quoted(vera, serve):
    vera.use(brave=serve(hits({"url": "https://a.example/", "title": "a;=1+1", "description": 'b,"c"'})))
    out = vera("search", "tides", "--format", "csv", "--fields", "title,snippet,rank", "--no-header").out
    assert out.startswith('"a;=1+1",') and list(csv.reader([out])) == [["a;=1+1", 'b,"c"', "1"]]
