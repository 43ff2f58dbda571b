"""`fetch --new`: changes to a page's content, and new entries of a feed."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.alerting import Mailbox
from tests.runner import wait_until
from tests.servers import article, reply
from vera_cli.alerts.changes import changes_between
from vera_cli.alerts.watcher import text_lines
from vera_cli.api import Vera, VeraError
from vera_cli.extract.article import Area, Line


def page(price="10", menu="Home", tracking="utm_source=a", paragraphs=6):
    link = f"<a href='/t?{tracking}&day=1'>see the times</a>"
    offer = f"<h2>Fares</h2><p>A crossing costs {price} pounds; {link}.</p>"
    html = article(paragraphs=paragraphs).replace("</article>", f"{offer}</article>")
    return html.replace("Home", menu).replace("All rights", f"{menu} rights")


def feed(*numbers):
    items = "".join(
        f"<item><title>Notice {n}</title><link>https://port.example/{n}</link></item>" for n in numbers
    )
    body = f"<?xml version='1.0'?><rss version='2.0'><channel><title>Port</title>{items}</channel></rss>"
    return reply(body, headers={"Content-Type": "application/rss+xml"})


@pytest.fixture
def site(vera, serve):
    vera.env["VERA_ALLOW_PRIVATE"] = "1"
    return serve(reply(page()))


@pytest.fixture
def watch(vera, site):
    def run(answer, *options):
        site.routes["*"] = reply(answer) if isinstance(answer, str) else answer
        return vera("fetch", site.url, "--new", "w", *options)

    return run


def said(run):
    return run.code, run.out, run.err


def test_the_content_comes_once_and_then_only_what_changes(vera, site, watch):
    assert watch(page()).out == vera("fetch", site.url).out
    assert said(watch(page())) == said(watch(page(), "--json")) == (0, "", "")
    lines = watch(page("12")).out.splitlines()
    assert lines[:6] == [f"==> {site.url} <==", "", "# Tide tables", "", "@@ Fares @@", "  ## Fares"]
    assert [line[:22] for line in lines[6:8]] == ["- A crossing costs 10 ", "+ A crossing costs 12 "]
    changed = watch(page("14"), "--json").json
    assert changed["status"] == "changed" and "+ A crossing costs 14" in changed["changes"]
    assert "Paragraph 0" in changed["content"] and "Paragraph" not in changed["changes"]


@pytest.mark.parametrize(
    "noise", [{"menu": "Sale"}, {"tracking": "utm_source=b&fbclid=1"}, {"tracking": "PHPSESSID=4f2a"}]
)
def test_menus_footers_and_tracking_are_not_changes(watch, noise):
    watch(page())
    assert said(watch(page(**noise))) == (0, "", "")
    assert "day=2" in watch(page(**noise).replace("day=1", "day=2")).out


def test_a_change_is_seen_past_the_cut_in_the_headline_and_behind_a_fresh_copy(watch):
    def fresh(html):
        return reply(html, headers={"Cache-Control": "max-age=3600"})

    assert "Truncated" in watch(fresh(page(paragraphs=100)), "--max-chars", "300").out
    assert "+ A crossing costs 12" in watch(fresh(page("12", paragraphs=100)), "--max-chars", "300").out
    assert "+ # Closed" in watch(page("12", paragraphs=100).replace(">Tide tables<", ">Closed<")).out


@pytest.mark.parametrize(
    "failure", [reply("gone", 404), reply("<title>Just a moment...</title>", 403), reply("")]
)
def test_a_page_that_fails_is_an_error_and_no_change(watch, failure):
    watch(page())
    failed = watch(failure)
    assert (failed.code, failed.out) == (1, "") and failed.err
    assert said(watch(page())) == (0, "", "")


def test_a_selector_watches_only_its_part(watch):
    html = page().replace("<footer>", "<footer><b id=stock>In stock</b>")
    assert said(watch(html, "--selector", "#stock", "--baseline")) == (0, "", "")
    assert (
        watch(html.replace("10 pounds", "9 pounds").replace("Tide", "Ebb"), "--selector", "#stock").out == ""
    )
    assert "+ **Sold out**" in watch(html.replace("In stock", "Sold out"), "--selector", "#stock").out
    assert watch(page(), "--selector", "#stock").code == 1
    assert watch(html).out.startswith("# Tide tables")


def test_a_feed_gives_its_new_entries(watch):
    assert watch(feed(2, 1)).out.count("Notice") == 2
    assert said(watch(feed(2))) == (0, "", "")
    new = watch(feed(4, 3, 2, 1), "--json").json
    assert [entry["title"] for entry in new["entries"]] == ["Notice 4", "Notice 3"]
    assert new["content"] == "- [Notice 4](https://port.example/4)\n\n- [Notice 3](https://port.example/3)"
    assert watch(feed(*range(1000, 0, -1))).out.count("Notice") == 996
    maintenance = watch(page())
    assert (maintenance.code, maintenance.out) == (1, "") and "was a feed" in maintenance.err


def test_changes_and_entries_that_were_not_delivered_come_again(vera, watch):
    box = Mailbox(vera)
    watch(page(), "--baseline")
    box.set("down")
    assert [watch(page(price), "--exec", box.command).code for price in ("5", "10")] == [1, 1]
    box.set("down", False)
    assert [watch(reply("", 404), "--exec", box.command).code for _ in range(2)] == [1, 1]
    (mail,) = box.mail
    assert [line[:21] for line in mail.splitlines() if line.startswith("+")] == [
        "+ A crossing costs 5 ",
        "+ A crossing costs 10",
    ]
    vera("seen", "forget", "w")
    box.set("down")
    assert [watch(feed(n), "--exec", box.command).code for n in (1, 2)] == [1, 1]
    assert [entry["title"] for entry in watch(feed(), "--json").json["entries"]] == ["Notice 2", "Notice 1"]


def test_a_list_gives_one_report_of_what_changed(vera, site):
    box, urls = Mailbox(vera), "".join(f"{site.url}/{name}\n" for name in "abca")
    assert said(vera("fetch", "-", "--new", "w", "--baseline", stdin=urls)) == (0, "", "")
    site.routes |= {"/a": reply(page("11")), "/b": reply("gone", 404), "/c": reply(page("13"))}
    run = vera("fetch", "-", "--new", "w", "--json", "--exec", box.command, stdin=urls)
    assert (run.code, run.out) == (1, "") and "/b: HTTP 404" in run.err
    assert [json.loads(line)["url"][-1] for line in box.mail[0].splitlines()] == ["a", "c"]
    assert vera("seen", "list").json[0]["pages"] == 3


def test_a_change_that_could_not_be_printed_comes_again(vera, site, watch):
    watch(page())
    site.routes["*"] = reply(page("12"))
    with open("/dev/full", "w") as full:
        failed = vera.start("fetch", site.url, "--new", "w", stdout=full)
        assert b"cannot write" in failed.communicate()[1]
    assert "+ A crossing costs 12" in watch(page("12")).out


def test_a_slow_run_does_not_report_an_old_reading_as_a_change(vera, site, watch):
    watch(page())
    release = threading.Event()
    site.routes["*"] = lambda handler: release.wait(10) and reply(page())(handler)
    slow = vera.start("fetch", site.url, "--new", "w")
    wait_until(lambda: len(site.requests) == 2)
    assert "costs 12" in watch(page("12")).out
    release.set()
    assert slow.communicate() == (b"", b"") and watch(page("12")).out == ""


def test_exec_gets_a_page_without_new_too(vera, site):
    assert vera("fetch", site.url, "--exec", "head -1").out == "# Tide tables\n"


@pytest.mark.parametrize("option", [["--find", "x"], ["--outline"], ["--offset", "5"], ["--output-dir", "d"]])
def test_what_cannot_be_watched_is_refused(site, watch, option):
    run = watch(page(), *option)
    assert run.code == 2 and option[0] in run.err and not site.requests


def test_the_library_watches(vera, site):
    options = {"new": "w", "allow_private": True}
    with Vera(vera.home) as library:
        assert [library.fetch(site.url, **options).status for _ in range(2)] == ["new", "unchanged"]
        site.routes["*"] = reply(page("12"))
        with library.fetching_many([site.url], **options) as pages:
            assert next(pages).changes
        assert "costs 12" in library.fetch(site.url, **options).changes
        assert [one.status for one in library.fetch_many([site.url, "x"], **options)] == [
            "unchanged",
            "failed",
        ]
        with pytest.raises(VeraError, match="no option 'jobs'"):
            library.fetch(site.url, jobs=2, **options)


@given(st.lists(st.sampled_from("abcdef")), st.lists(st.sampled_from("abcdef")))
def test_a_diff_accounts_for_every_line(old, new):
    diff = changes_between(text_lines("\n".join(old)), text_lines("\n\n".join(new))).splitlines()
    removed, added = ([line[2:] for line in diff if line[0] == mark] for mark in "-+")
    assert sorted(old + added) == sorted(new + removed) and bool(diff) == (old != new)


def test_a_very_long_line_is_shown_around_its_change():
    diff = changes_between(*(text_lines("x" * 5000 + word + "y" * 5000) for word in ("old", "new")))
    assert diff == f"@@\n- …{'x' * 100}old{'y' * 100}…\n+ …{'x' * 100}new{'y' * 100}…\n"


def test_a_line_that_is_only_judged_otherwise_is_no_change_and_one_that_moves_is():
    first, doubtful, last = text_lines(
        "The ferry runs on the hour.\n[Times](https://a.example/t)\nDogs go free."
    )
    aside, within = Line(doubtful.text, Area.ELSEWHERE), [first, doubtful, last]
    assert (
        changes_between([first, aside, last], within) == changes_between(within, [first, aside, last]) == ""
    )
    assert f"+ {doubtful.text}" in changes_between([first, last], within)
    assert f"+ {doubtful.text}" in changes_between([aside, first, last], within)


def test_lines_that_come_go_or_move_in_the_content_are_changes(watch):
    notice = "<p>No boats will sail on Sunday, since the channel is being dredged.</p>"
    watch(page())
    assert "+ No boats" in watch(page().replace("<h2>", f"{notice}<h2>")).out
    assert "- No boats" in watch(page().replace("</h1>", f"</h1>{notice}")).out
    assert "- No boats" in watch(page()).out


def notices(*numbers, link="https://port.example/status"):
    items = "".join(f"<item><title>N{n}</title><link>{link.format(n)}</link></item>" for n in numbers)
    return reply(
        f"<rss version='2.0'><channel><title>Port</title>{items}</channel></rss>",
        headers={"Content-Type": "text/xml"},
    )


@pytest.mark.parametrize("link", ["https://port.example/status", "https://port.example/view?ref={}"])
def test_entries_without_ids_are_told_apart(watch, link):
    runs = [watch(notices(*numbers, link=link), "--json") for numbers in ([1], [2], [1, 2, 3], [4, 3])]
    assert [[entry["title"] for entry in run.json["entries"]] for run in runs] == [
        ["N1"],
        ["N2"],
        ["N3"],
        ["N4"],
    ]


def test_an_edit_to_an_entry_with_an_id_is_no_news(watch):
    watch(notices(1, link="https://port.example/1</link><guid>one</guid><link>"))
    assert said(watch(notices(2, link="https://port.example/1</link><guid>one</guid><link>"))) == (0, "", "")


def test_a_held_change_comes_after_its_page_has_left_the_list(vera, site, watch):
    watch(page(), "--baseline")
    assert watch(page("12"), "--exec", "false").code == 1
    assert "+ A crossing costs 12" in vera("fetch", f"{site.url}/other", "--new", "w").out
    assert vera("seen", "list").json[0]["undelivered"] == 0


def test_addresses_that_differ_by_a_slash_are_two_pages(vera, site):
    site.routes["/a/"] = reply(page("12"))
    job = "fetch", f"{site.url}/a", f"{site.url}/a/", "--new", "w", "--json"
    assert [[line["status"] for line in vera(*job).lines] for _ in range(2)] == [["new", "new"], []]


def test_a_products_stated_price_and_stock_are_watched(watch):
    def product(stock):
        offer = {"price": 60, "priceCurrency": "USD", "availability": f"https://schema.org/{stock}"}
        data = json.dumps({"@type": "Product", "offers": [offer]})
        return page().replace("</head>", f"<script type=application/ld+json>{data}</script></head>")

    watch(product("InStock"))
    assert "+ Offer in the page's data: 60 USD OutOfStock\n" in watch(product("OutOfStock")).out


def test_a_changed_row_comes_under_its_tables_header_and_a_scrambled_email_is_no_change():
    text = "| Plan | Price |\n| --- | --- |\n| Basic | 5 |\n| Pro | {} |\n"
    text += "[Write](https://a.example/cdn-cgi/l/email-protection#{})"
    diff = changes_between(text_lines(text.format(10, "a1")), text_lines(text.format(12, "b2")))
    assert diff.startswith("@@\n  | Plan | Price |\n- | Pro | 10 |\n+ | Pro | 12 |\n  [Write]")


def test_a_file_of_addresses_gets_the_way_to_read_it(vera):
    vera.write("urls.txt", "")
    assert "vera fetch --batch urls.txt" in vera("fetch", "urls.txt").err


PLAN = "<div class='plan popular'><h3>Pro</h3><p>${}</p><a href=/buy>Buy now</a></div>"
JOB = "<div class=card><h3><a href=/j>A new job on the night boat</a></h3></div>"


def shop(part="", header="", side="", data=""):
    cards = side or "<h3><a href=/a>Ten walks along the old sea wall</a></h3><p>Where to go at low water.</p>"
    teasers = f"<div class=card>{cards}</div><div class=card><h3><a href=/b>A year of storms</a></h3></div>"
    html = article(paragraphs=6).replace("</article>", f"{part}</article><section>{teasers}</section>")
    data = data and f"<script type=application/ld+json>{data}</script>"
    return html.replace("<body>", f"<body><header>{header}</header>").replace("</head>", f"{data}</head>")


@pytest.fixture
def changes(vera, site):
    """What the library reports of the second of two responses."""

    def between(before, after, **options):
        with Vera(vera.home) as library:
            for answer in (before, after):
                site.routes["*"] = reply(answer) if isinstance(answer, str) else answer
                found = library.fetch(site.url, new="w", allow_private=True, **options)
        return found.changes

    return between


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        (shop(), shop("<div>All ferries are cancelled</div>"), "+ All ferries are cancelled"),
        (shop(), shop(header="<div>No boats today</div>"), "+ No boats today"),
        (shop(), shop("<p><a href=/new>The timetable for next summer</a></p>"), "+ [The timetable for"),
        (shop("<button>Sold out</button>"), shop("<button>Add to basket</button>"), "+ Add to basket"),
        (
            shop("<input type=submit value=Buy disabled>"),
            shop("<input type=submit value=Buy>"),
            "- Buy (disa",
        ),
        (shop("<select><option>S<option>M</select>"), shop("<select><option>S</select>"), "- - M"),
        (shop("<div hidden>Sold out</div>"), shop("<div>Sold out</div>"), "+ Sold out"),
        (shop("<p>Ships in 2 days</p>"), shop("<p>Ships in 9 days</p>"), "+ Ships in 9 days"),
        (shop("<p>More than 30 days ago.</p>"), shop("<p>More than 7 days ago.</p>"), "+ More than 7 days"),
        (
            shop("<p class=nav-row><button>Buy</button>"),
            shop("<p class=nav-row><button>Gone</button>"),
            "+ Gone",
        ),
        (shop(), shop().replace("</nav>", "<div role=alert>No boats</div></nav>"), "+ No boats"),
        (shop(side=PLAN.format(20)), shop(side=PLAN.format(29)), "+ $29"),
        (shop(), shop().replace("</section>", f"{JOB}</section>"), "+ ### [A new job"),
        (shop("<p>Il y a 2 annonces</p>"), shop("<p>Il y a 3 annonces</p>"), "+ Il y a 3 annonces"),
        (shop("<p>请于15日前提交</p>"), shop("<p>请于12日前提交</p>"), "+ 请于12日前提交"),
    ],
    ids=range(15),
)
def test_all_that_is_where_the_content_is_counts(changes, before, after, told):
    assert told in changes(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (shop(), shop(side="<h3><a href=/c>The night that the pier burned</a></h3><p>A look back.</p>")),
        (shop(header="<a href=/cart>Basket (1)</a>"), shop(header="<a href=/cart>Basket (2)</a>")),
        (shop("<p>Updated 59 minutes ago.</p>"), shop("<p>Updated an hour ago.</p>")),
        (shop("<p>Geändert vor 2 Stunden</p>"), shop("<p>Geändert vor einem Tag</p>")),
        (shop("<p hidden>Request 4f2a</p>"), shop("<p hidden>Request 77c1</p>")),
    ],
    ids=range(5),
)
def test_teasers_ages_and_hidden_text_are_not_changes(changes, before, after):
    assert changes(before, after) is None


def test_a_selector_sees_its_buttons(changes):
    before, after = (shop(f"<form><input type=submit value='{words}'></form>") for words in ("Gone", "Buy"))
    assert changes(before, after, selector="form") == "@@\n- Gone\n+ Buy\n"


def test_a_price_is_told_once_and_two_prices_twice(changes):
    def product(price):
        data = json.dumps({"@type": "Product", "offers": {"price": float(price), "priceCurrency": "GBP"}})
        return shop(f"<p>£{price}</p><p>Made of steel.</p><div>Now £{price}</div>", data=data)

    told = changes(product("18.50"), product("16.50"))
    assert (told.count("18.5"), told.count("16.5")) == (1, 1)
    fruit = "<p>Apples</p><p>£{0}</p><p>Pears</p><p>£{0}</p>"
    assert changes(shop(fruit.format(5)), shop(fruit.format(6))).count("+ £6") == 2


def test_a_new_item_is_not_buried_by_the_numbers_of_the_others(changes):
    def jobs(*names):
        return shop(f"<ol>{''.join(f'<li>{name} wanted' for name in names)}</ol>")

    told = changes(jobs("Cook", "Mate"), jobs("Pilot", "Cook", "Mate"))
    assert [line for line in told.splitlines() if line[0] in "+-"] == ["+ 1. Pilot wanted"]


def typed(body, kind):
    return reply(body, headers={"Content-Type": kind})


def test_json_is_compared_by_its_values(changes):
    before = typed('{"plots": [{"no": 1, "rent": 40.10}], "open": true}', "application/json")
    reordered = '{\n  "open": true,\n  "plots": [{"rent": 40.10, "no": 1}]\n}'
    assert changes(before, typed(reordered, "application/json")) is None
    assert '"rent": 40.20' in changes(before, typed(reordered.replace(".10", ".20"), "application/json"))


def test_a_tracker_ends_with_its_cell(changes):
    def prices(source, price):
        return typed(f"url,price\nhttps://a.example/can?utm_source={source},{price}\n", "text/csv")

    assert changes(prices("feed", 18), prices("mail", 18)) is None
    assert "feed,16" in changes(prices("feed", 18), prices("feed", 16))


def test_a_redirect_to_another_page_is_told_as_that(site, watch):
    watch(page())
    site.routes |= {"/same": reply(page()), "/shop": reply(article("Our shop"))}
    assert watch(reply("", 302, {"Location": "/same"})).out == ""
    told = watch(reply("", 302, {"Location": "/shop"}), "--json").json["changes"]
    assert (
        told.startswith(f"@@ Redirects to another page @@\n- {site.url}") and f"+ {site.url}/shop\n" in told
    )
    assert "Paragraph" not in told and watch(reply("", 302, {"Location": "/shop"})).out == ""
    assert "@@ No longer redirects @@" in watch(page()).out


def test_a_signed_download_gives_its_diff(site, watch):
    for signature, price in enumerate((10, 12)):
        site.routes["/file"] = typed(f"fare\n{price}\n", "text/csv")
        run = watch(reply("", 302, {"Location": f"/file?signature={signature}"}))
    assert "+ 12" in run.out and "signature" not in run.out


def test_a_language_makes_another_page_and_a_renewed_login_does_not(watch):
    def by_language(handler):
        reply(page("10" if handler.headers["Accept-Language"] == "de" else "12"))(handler)

    def status(language, token):
        headers = f"Accept-Language: {language}", f"Authorization: Bearer {token}", f"Cookie: s={token}"
        run = watch(by_language, "--json", *(word for one in headers for word in ("-H", one)))
        return run.out and run.json["status"]

    assert [status(*one) for one in (("de", 1), ("en", 1), ("de", 2), ("en", 3))] == ["new", "new", "", ""]


def test_addresses_that_differ_by_a_session_id_are_two_pages(vera, site):
    site.routes["*"] = lambda handler: reply(page(handler.path[-1]))(handler)
    urls = [f"{site.url}/talk?session_id={digit * 32}" for digit in "12"]
    assert [len(vera("fetch", *urls, "--new", "w", "--json").lines) for _ in range(2)] == [2, 0]


def entries(*items):
    """Each is an ID, a link, a day and a title."""
    written = "".join(
        f"<item><guid isPermaLink='false'>{guid}</guid><link>https://port.example/{link}</link>"
        f"<pubDate>{day and f'{day} Mar 2026 09:00 GMT'}</pubDate><title>{title}</title></item>"
        for guid, link, day, title in items
    )
    return typed(f"<rss version='2.0'><channel><title>Port</title>{written}</channel></rss>", "text/xml")


TALK = "https://port.example/talk?session_id=" + "0" * 31


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ([("1", "a", 1, "Sheds")], [("x2", "b", 2, "Gates"), ("x1", "a", 1, "Sheds")], ["Gates"]),
        ([("1", "a", 1, "Sheds")], [("1", "b", 2, "Gates")], ["Gates"]),
        ([(f"{TALK}1", f"{TALK}1", 1, "Ebb")], [(f"{TALK}2", f"{TALK}2", 1, "Ebb")], ["Ebb"]),
        ([("1", "a", "", "Closed")], [("2", "a", "", "Closed")], ["Closed"]),
        ([("", "a", 1, "Sheds"), ("", "b", 2, "Paths")], [("", "a", 1, "Huts"), ("", "b", 2, "Paths")], []),
        ([("", "a", 1, "Late")], [("", "a", 1, "Cancelled")], ["Cancelled"]),
        ([(f"{TALK}1", "a", 1, "Ebb")], [(f"{TALK}2", "b", 1, "Flood")], ["Flood"]),
    ],
)
def test_an_entry_is_known_through_a_new_id_or_title(watch, before, after, new):
    watch(entries(*before))
    run = watch(entries(*after), "--json")
    assert [entry["title"] for line in run.lines for entry in line["entries"]] == new


def test_a_reader_that_has_changed_is_no_change(vera, watch):
    watch(page())
    vera.preload(
        "from vera_cli.extract.markdown import inline\n"
        "line = inline.escaped_line\n"
        "inline.escaped_line = lambda text: line(text).replace('harbour', 'HARBOUR')\n"
    )
    told = watch(page("12"), "--no-cache", "--json").json
    assert "HARBOUR" in told["content"]
    assert [line[:21] for line in told["changes"].splitlines() if line[0] == "+"] == ["+ A crossing costs 12"]
