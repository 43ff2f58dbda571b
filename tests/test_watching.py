"""`fetch --new`: changes to a page's content, and new entries of a feed."""

import json
import threading

import pytest
from alerting import Mailbox
from hypothesis import given
from hypothesis import strategies as st
from runner import wait_until
from servers import article, reply

from vera_cli.alerts.changes import Reading, changes_between
from vera_cli.api import Vera, VeraError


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
    diff = changes_between(Reading("\n".join(old)), Reading("\n\n".join(new))).splitlines()
    removed, added = ([line[2:] for line in diff if line[0] == mark] for mark in "-+")
    assert sorted(old + added) == sorted(new + removed) and bool(diff) == (old != new)


def test_a_very_long_line_is_shown_around_its_change():
    diff = changes_between(*(Reading("x" * 5000 + word + "y" * 5000) for word in ("old", "new")))
    assert diff == f"@@\n- …{'x' * 100}old{'y' * 100}…\n+ …{'x' * 100}new{'y' * 100}…\n"


def test_a_line_that_is_only_judged_otherwise_is_no_change_and_one_that_moves_is():
    first, doubtful, last = (
        "The ferry runs on the hour.",
        "1. [Times](https://a.example/t)",
        "Dogs go free of charge.",
    )
    shown = f"{first} Times {last}"
    without, within = Reading(f"{first}\n{last}", shown), Reading(f"{first}\n{doubtful}\n{last}", shown)
    assert changes_between(without, within) == changes_between(within, without) == ""
    assert f"+ {doubtful}" in changes_between(without._replace(candidates=f"{first} {last}"), within)
    assert f"+ {doubtful}" in changes_between(without._replace(candidates=f"Times {first} {last}"), within)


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
    diff = changes_between(Reading(text.format(10, "a1")), Reading(text.format(12, "b2")))
    assert diff.startswith("@@\n  | Plan | Price |\n- | Pro | 10 |\n+ | Pro | 12 |\n  [Write]")


def test_a_file_of_addresses_gets_the_way_to_read_it(vera):
    vera.write("urls.txt", "")
    assert "vera fetch - < urls.txt" in vera("fetch", "urls.txt").err
