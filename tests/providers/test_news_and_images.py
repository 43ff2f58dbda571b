"""News and images. The responses are written from each service's documentation, not recorded."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.providers.test_contract import sent, under
from tests.runner import KEY
from tests.servers import hits, reply
from vera_cli.api import Vera

PAGE, IMAGE = "https://paper.example/tides", "https://cdn.example/tides.jpg"
STORY, DAY = {"title": "Tides", "url": PAGE}, "2020-03-05"

# id: (a part of the request, the response around the rows, one row, its source)
NEWS = {
    "brave": (
        "/res/v1/news/search?",
        under("results"),
        {"page_age": DAY, "profile": {"name": "Post"}},
        "Post",
    ),
    "exa": ('"category": "news"', under("results"), {"publishedDate": DAY}, None),
    "tavily": (
        '"topic": "news"',
        under("results"),
        {"published_date": "Thu, 05 Mar 2020 10:00:00 GMT"},
        None,
    ),
    "firecrawl": ('"sources": ["news"]', under("data", "news"), {"date": "Mar 5, 2020"}, None),
    "kagi": ('"workflow": "news"', under("data", "news"), {"time": DAY}, None),
    "serper": ("/news{", under("news"), {"link": PAGE, "date": DAY, "source": "Post"}, "Post"),
    "searxng": (
        "categories=news",
        under("results"),
        {"publishedDate": "5 minute(s) ago", "pubdate": f"{DAY} 10:00:00"},
        None,
    ),
    "hackernews": ("tags=story", under("hits"), {"created_at": f"{DAY}T10:00:00Z"}, None),
}
SIZE = {"width": 640, "height": 480}
GOOGLES = {"imageUrl": IMAGE, "imageWidth": 640, "imageHeight": 480}
# id: (a part of the request, the response around the rows, one row)
IMAGES = {
    "brave": (
        "/res/v1/images/search?",
        under("results"),
        {"url": PAGE, "properties": {"url": IMAGE, **SIZE}},
    ),
    "firecrawl": ('"sources": ["images"]', under("data", "images"), {"url": PAGE, **GOOGLES}),
    "kagi": ('"workflow": "images"', under("data", "image"), {"url": PAGE, "image": {"url": IMAGE, **SIZE}}),
    "serper": ("/images{", under("images"), {"link": PAGE, **GOOGLES}),
    "parallel": (
        "/v1/images/search{",
        under("results"),
        {"source_page_url": PAGE, "image_url": IMAGE, **SIZE},
    ),
    "searxng": (
        "categories=images",
        under("results"),
        {"url": PAGE, "img_src": IMAGE.removeprefix("https:"), "resolution": "640 x 480"},
    ),
}


@pytest.fixture
def search(tmp_path, monkeypatch):
    with Vera(tmp_path) as library:

        def ask(provider, server, **options):
            monkeypatch.setenv(f"VERA_{provider.upper()}_BASE_URL", server.url)
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
            return library.search("tides", provider=provider, **options)

        yield ask


@pytest.mark.parametrize("provider", NEWS)
def test_news_has_its_date_and_source(search, serve, provider):
    asked, wrap, row, source = NEWS[provider]
    (hit,) = search(provider, server := serve(reply(wrap([STORY | row]))), type="news").results
    assert (hit.url, hit.published, hit.to_dict()["source"]) == (PAGE, DAY, source or "paper.example")
    assert asked in sent(server)


@pytest.mark.parametrize(
    ("written", "exact"),
    [
        (f"{DAY}T12:30:00.5+02:00", f"{DAY}T10:30:00Z"),
        ("Thu, 05 Mar 2020 10:00:00 GMT", f"{DAY}T10:00:00Z"),
        *((rough, None) for rough in (DAY, f"{DAY}T00:00:00Z", f"{DAY} 10:00", "2 hours ago", None)),
    ],
)
def test_news_has_a_time_only_where_it_is_exact(search, serve, written, exact):
    (hit,) = search("exa", serve(hits(STORY | {"publishedDate": written})), type="news").results
    assert hit.to_dict()["published_at"] == exact and "published_by" not in repr(hit)


def test_the_librarys_since_keeps_to_a_datetime_or_a_timedelta(search, serve):
    now, span = datetime.now(UTC).replace(microsecond=1), timedelta(minutes=90)
    rows = [{"url": f"{PAGE}/{age}", "publishedDate": str(now - timedelta(hours=age))} for age in (1, 2)]
    for since in (now - span, datetime.now() - span, span):
        assert [hit.url for hit in search("exa", serve(hits(*rows)), since=since).results] == [f"{PAGE}/1"]


@pytest.mark.parametrize("provider", IMAGES)
def test_an_image_has_its_address_page_and_size(search, serve, provider):
    asked, wrap, row = IMAGES[provider]
    (hit,) = search(provider, server := serve(reply(wrap([row]))), type="images").results
    shown = hit.to_dict()
    assert [shown[name] for name in ("url", "page_url", "width", "height")] == [IMAGE, PAGE, 640, 480]
    assert asked in sent(server) and hit.title == "paper.example"


def test_tavilys_images_have_no_page(search, serve):
    body = {"results": [STORY], "images": [IMAGE, {"url": f"{IMAGE}?2", "description": "Waves"}]}
    found = search("tavily", serve(reply(body)), type="images").results
    assert [(hit.title, hit.page_url) for hit in found] == [("cdn.example", None), ("Waves", None)]


@pytest.mark.parametrize(
    ("provider", "kind", "option", "value", "unsent"),
    [
        ("brave", "images", "since", "week", "freshness"),
        ("brave", "images", "safe", "moderate", "moderate"),
        ("firecrawl", "news", "since", "week", "tbs"),
        ("parallel", "images", "since", "week", "after_date"),
        ("tavily", "news", "country", "DE", "germany"),
    ],
)
def test_a_filter_that_a_type_lacks_is_named(search, serve, provider, kind, option, value, unsent):
    server = serve(reply({"results": [], "data": {}}))
    (warning,) = search(provider, server, type=kind, **{option: value}).warnings
    assert f"cannot apply --{option}" in warning and unsent not in sent(server)


def test_a_provider_without_the_type_costs_nothing(vera, serve):
    skipped = serve()
    vera.use(perplexity=skipped, exa=serve(hits(PAGE)))
    vera.config.write_text('[providers.perplexity]\nkey_command = "touch asked"\nmonthly_limit = 0')
    run = vera("search", "q", "--type", "NEWS", "-p", "perplexity", "-p", "exa")
    assert run.statuses == [("perplexity", "unsupported"), ("exa", "ok")]
    run = vera("search", "q", "--type", "images", "-p", "perplexity", "-p", "exa")
    assert run.code == 2 and "These have images: brave, firecrawl, kagi" in run.err
    assert not skipped.requests and not (vera.folder / "asked").exists()


def test_searxngs_fallback_to_general_results_is_not_news(vera, serve):
    vera.use(searxng=serve(hits({"url": PAGE, "category": "general"})))
    assert vera("search", "q", "-p", "searxng", "--type", "news").statuses == [("searxng", "unsupported")]


def test_developer_sites_move_up_only_on_the_web(vera, serve):
    urls = [PAGE, "https://docs.python.org/3/", "https://mine.example/", "https://spam.example/"]
    vera.use(exa=serve(hits(*urls)))
    vera.config.write_text('[ranking]\nboost = ["mine.example"]\nblock = ["spam.example"]')
    assert vera("search", "q", "--type", "news").urls == [urls[2], urls[0], urls[1]]
    web = vera("search", "q")
    assert web.urls == [urls[2], urls[1], urls[0]]
    assert list(web.json["results"][0]) == ["rank", "title", "url", "snippet", "published", "favicon"]


def test_images_are_told_apart_by_file_and_filtered_by_page(vera, serve):
    pages = [PAGE, PAGE, "https://spam.example/", "https://other.example/"]
    rows = [{"url": page, "img_src": f"{IMAGE}?{at}"} for at, page in enumerate(pages)]
    sized = [{"link": PAGE, **GOOGLES, "imageUrl": f"{IMAGE}?1"}]
    vera.use(searxng=serve(reply({"results": [*rows, rows[0]]})), serper=serve(reply({"images": sized})))
    vera.config.write_text('order = ["searxng", "serper"]\n[ranking]\nblock = ["spam.example"]')
    images = ("search", "q", "--type", "images")
    assert vera(*images, "--site", "paper.example", "--new", "a").urls == [f"{IMAGE}?0", f"{IMAGE}?1"]
    assert vera(*images, "--new", "a", "--format", "urls").out == f"{IMAGE}?3\n"
    first = vera(*images, "--merge").json["results"][0]
    assert (first["url"], first["width"], len(first["providers"])) == (f"{IMAGE}?1", 640, 2)
    table = vera(*images, "-p", "serper", "--format", "table").out
    assert f"on {PAGE}" in table and "640 x 480" in table


def test_images_are_not_read_as_pages(vera, serve):
    vera.use(brave=(server := serve()))
    run = vera("search", "q", "--type", "images", "--read", 1)
    assert run.code == 2 and "page_url" in run.err and not server.requests


def test_every_format_shows_what_a_type_adds(vera):
    row = {"url": "https://a.example/i.png", "page_url": "https://a.example/(p)", "width": 4, "height": 3}
    script = f"echo '{json.dumps([row | {'source': 'The *Post*'}])}'"
    vera("providers", "add", "mine", "--command", script, "--types", "news,images")

    def printed(kind, *options):
        return vera("search", "q", "--type", kind, "--format", *options).out

    assert printed("news", "csv").splitlines()[1].endswith(",The *Post*,")
    assert printed("images", "tsv", "--fields", "page_url,width").endswith("https://a.example/(p)\t4\n")
    assert r"(The \*Post\*)" in printed("news", "markdown")
    assert "(4x3) (<https://a.example/%28p%29>)" in printed("images", "markdown")
