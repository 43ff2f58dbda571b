"""Version 0.2.0 wrote data/watch-0.2.0, by watching PAGES with the options below. Never edit it."""

import shutil

import pytest

from tests.runner import ROOT
from tests.servers import article, reply

# Today's reader makes something else of each of these than that one did.
EXTRAS = (
    "<p>A day return costs £5<small>99</small> on every sailing, and a bicycle costs 2 pounds more.</p>"
    "<p style='font-size:0'>Nobody can read this line, though it is as long as any other on the page.</p>"
    "<p>Dogs go free<span class=tooltip><span class=tooltiptext hidden>if on a lead</span></span>"
    " all year.</p>"
    "<p>See <a href=/times-2027.pdf>the timetable</a> for the last boat of each day, or ask at the pier.</p>"
    "<form><select><option>Adult<option>Child</select><input type=submit value=Book></form>"
)
ENTRY = "<item><title>Sheds</title><guid>https://port.example/?a=1&amp;p=1</guid></item>"
PAGES = {
    "fares?session_id=" + "7" * 32: ("text/html", article().replace("</article>", f"{EXTRAS}</article>")),
    "plots": ("application/json", '{"rent": 40, "plot": 12}'),
    "news": ("text/xml", f"<rss version='2.0'><channel><title>Port</title>{ENTRY}</channel></rss>"),
}


@pytest.fixture
def watch(vera, serve):
    """Through a proxy, since the stored URLs have no port."""
    shutil.copytree(ROOT / "tests/data/watch-0.2.0", vera.home, dirs_exist_ok=True)
    proxy = serve()

    def run(old="", new=""):
        for name, (kind, body) in PAGES.items():
            edited = body.replace(old, new) if old else body
            proxy.routes[f"/{name.partition('?')[0]}"] = reply(edited, headers={"Content-Type": kind})
        urls = [f"http://port.test/{name}" for name in PAGES]
        options = "--new", "w", "-H", "Accept-Language: en", "--json", "--allow-private"
        done = vera("fetch", *urls, *options, env={"http_proxy": proxy.url})
        assert done.code == 0
        return done.lines

    return run


def test_unchanged_pages_stay_quiet_and_are_then_watched_exactly(vera, watch):
    assert watch() == watch() == []
    assert vera("seen", "list").json[0]["pages"] == len(PAGES)
    (page,) = watch("<option>Child", "")
    assert "- - Child" in page["changes"]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("costs 2 pounds", "costs 3 pounds", "a bicycle costs 3"),
        ("£5<small>", "€5<small>", "€5.99"),
        ("times-2027", "times-2028", "times-2028"),
        ("<form>", "<div>All ferries are cancelled</div><form>", "+ All ferries are cancelled"),
        ('"rent": 40', '"rent": 45', '+ {"plot": 12, "rent": 45}'),
        ("<item>", "<item><title>Gates</title></item><item>", "- Gates"),
    ],
)
def test_an_edit_made_at_the_same_time_is_reported_alone(watch, old, new, told):
    (page,) = watch(old, new)
    news = page.get("changes") or page["content"]
    assert page["status"] == "changed" and told in news
    assert "Sheds" not in news and sum(line[0] == "+" for line in news.splitlines()) <= 1
    assert watch(old, new) == []
