"""The next page of the same content, or the frame that holds it, is named."""

import pytest

from tests.servers import article, hits, reply
from vera_cli.api import VeraError

SITE = "https://post.example"


@pytest.mark.parametrize(
    ("path", "link", "following"),
    [
        ("/story", "<link rel=next href=/story/2>", "/story/2"),
        ("/story/2/", "<a href=/story/>1</a> 2 <a href=/story/3/>3</a> <a href=/story/4/>4</a>", "/story/3/"),
        ("/story/2", "<link rel=prev href=/story><link rel=next href=/story/3>", "/story/3"),
        ("/read?id=7&utm_source=a", "<a href='?id=7&page=2'>Weiter</a>", "/read?id=7&page=2"),
        ("/blog/page/2/", "<a href=/blog/page/3/>Older posts</a>", "/blog/page/3/"),
        ("/a/20240515.html", "<a href=20240515_2.html>下一页</a>", "/a/20240515_2.html"),
        ("/thread-9921-1-1.html", "<a href=thread-9921-2-1.html>2</a>", "/thread-9921-2-1.html"),
        ("/t?t=1&start=15", "<a href=?t=1&start=45>4</a><a href=?t=1&start=30>3</a>", "/t?t=1&start=30"),
        ("/story", "<a href=https://ann:secret@post.example/story?page=2>2</a>", "/story?page=2"),
        (
            "/story",
            "<p><a href=/story/the-second-half rel=next>Next</a> Page 1 of 2",
            "/story/the-second-half",
        ),
        ("/story", "<link rel=next href=/ferry>", None),
        ("/notes/", "<a rel=next href=/notes-2/>Next</a>", None),
        ("/post/41", "<a rel=next href=/post/42>Next</a>", None),
        ("/?p=41", "<a rel=next href=/?p=42>Next</a>", None),
        ("/chapter-1.html", "<a rel=next href=chapter-2.html>Next page</a>", None),
        ("/intro.html", "<a rel=next href=install.html>Next page</a>", None),
        ("/item?id=41", "<a href=?id=42>42</a>", None),
        ("/story", "<a href=?rating=2>2</a>", None),
        ("/story", "<a href=?from=2019>2019</a>", None),
        ("/story?page=3", "<a href=?page=2>2</a>", None),
        ("/story", "<div class=comment-pagination><a href=?page=2>2</a></div>", None),
        ("/story", "<a rel=next href=javascript:next(2)>2</a>", None),
    ],
)
def test_only_the_same_content_has_a_next_page(library, path, link, following):
    assert library.extract(article() + link, url=SITE + path).next_page == (following and SITE + following)


@pytest.mark.parametrize(
    "html",
    [
        "<frameset cols=20%,*><frame src=/inner.html name=main><frame src=/menu.html></frameset>",
        "<frameset cols=20%,*><frame src=/a.html><frame src=//ann:secret@post.example/inner.html></frameset>",
        "<h1>Lesson 3</h1><iframe src=/t width=1 height=1></iframe><iframe src=inner.html></iframe>",
    ],
)
def test_a_page_that_is_only_a_frame_names_it(library, html):
    with pytest.raises(VeraError) as caught:
        library.extract(html, url=f"{SITE}/")
    assert (caught.value.kind, caught.value.result.next_page) == ("no_content", f"{SITE}/inner.html")
    assert f"{SITE}/inner.html" in str(caught.value)


def test_a_large_frame_under_an_introduction_is_named_but_not_one_in_an_article(library):
    frame = "<iframe src=/inner.html height=900></iframe>"
    page = library.extract(f"<p>The lesson is below.</p>{frame}", url=SITE)
    assert page.next_page == f"{SITE}/inner.html" and "frame" in page.notices[0]
    assert library.extract(article() + frame, url=SITE).next_page is None


def test_the_next_page_and_notices_survive_the_cache_and_reach_every_output(vera, serve):
    closed = '<script type=application/ld+json>{"isAccessibleForFree": false}</script>'
    html = f"{article()}{closed}<a href=/story?page=2>2</a>"
    web = serve({"/story": reply(html, headers={"Cache-Control": "max-age=600"})})
    url = f"{web.url}/story"
    vera.use(brave=serve(hits(url)))
    for command in (
        ("fetch", url),
        ("fetch", url, "--text"),
        ("search", "tides", "--read", "1", "--format", "markdown"),
    ):
        run = vera(*command, "--allow-private")
        assert f"[Next page: <{url}?page=2>]" in run.out and "subscribers" in run.err
    found = vera("search", "tides", "--read", "1", "--allow-private").json
    for page in (vera("fetch", url, "--allow-private", "--json").json, found["results"][0]["page"]):
        assert page["next_page"] == f"{url}?page=2" and "subscribers" in page["notices"][0]
    assert len(web.requests) == 1
