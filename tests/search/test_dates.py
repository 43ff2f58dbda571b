"""The dates of hits and of Retry-After. Those of pages are in tests/extract/test_metadata.py."""

import re
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.servers import hits, reply, sites
from vera_cli.dates import retry_after_seconds
from vera_cli.options import FilterOptions, checked
from vera_cli.search.query import parse_filters

HTTP_DATES = ["%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"]


def days_ago(days):
    return str(date.today() - timedelta(days))


def published(vera, serve, texts, *options):
    rows = [{"url": url, "publishedDate": text} for url, text in zip(sites(10), texts, strict=False)]
    vera.use(exa=serve(hits(*rows)))
    run = vera("search", "q", "-n", "10", *options)
    return [hit["published"] for hit in run.json["results"]]


def test_a_hits_date_in_any_spelling(vera, serve):
    texts = ["March 5, 2020", "5 March 2020", "Mar 5, 2020", "5. März 2020", "2020年3月5日", "2020/03/05"]
    texts += ["2020-03-05T23:00:00-08:00", "Thu, 05 Mar 2020 23:00:00 -0800", "Thu Mar  5 10:00:00 2020"]
    assert published(vera, serve, texts) == ["2020-03-05"] * len(texts)


def test_a_hits_age_becomes_a_date(vera, serve):
    ages = {
        "3 days ago": 3,
        "Yesterday": 1,
        "today": 0,
        "a week ago": 7,
        "48 hours ago": 2,
        "2 months ago": 60,
    }
    assert published(vera, serve, ages) == [days_ago(days) for days in ages.values()]
    assert published(vera, serve, ["2 years ago", "2d ago"], "--since", "week") == [days_ago(2)]


def test_a_doubtful_date_is_null(vera, serve):
    texts = ["03/04/2020", "1970-01-01T00:00:00Z", "0001-01-01", "9999 years ago", "3 moons ago", "soon", 7]
    assert published(vera, serve, texts) == [None] * len(texts)


@pytest.mark.parametrize("zone", ["UTC", "EAST-14", "WEST+12"])
def test_a_span_drops_hits_by_the_hour_where_they_have_one(vera, serve, zone):
    recent, old = (datetime.now(UTC) - timedelta(hours=hours, microseconds=1) for hours in (1, 3))
    kept = [recent.isoformat(), f"{recent:%a, %d %b %Y %H:%M:%S} GMT", "1 hour ago", None]
    kept += [f"{recent.date()}", f"{recent.date()}T00:00:00.000Z"]
    dropped = [old.isoformat(), "3 hours ago", days_ago(3)]
    vera.env["TZ"] = zone
    rows = [{"url": url, "publishedDate": text} for url, text in zip(sites(9), kept + dropped, strict=True)]
    vera.use(exa=(server := serve(hits(*rows))))
    run = vera("search", "q", "-n", 10, "--since", " 2 H ")
    assert (run.urls, run.json["warnings"]) == (sites(len(kept)), [])
    start = datetime.fromisoformat(server.requests[0].json["startPublishedDate"])
    assert abs(recent - timedelta(hours=1) - start) < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("provider", "span", "asked", "warned"),
    [
        ("brave", "2h", "freshness=pd", True),
        ("brave", "3d", f"to{date.today():%Y}", False),
        ("serper", "1h", "qdr:h", False),
        ("serper", "30h", "qdr:w", True),
        ("serper", "1w", "qdr:w", False),
        ("searxng", "2w", "time_range=month", True),
    ],
)
def test_a_service_without_times_gets_what_covers_the_span(vera, serve, provider, span, asked, warned):
    vera.use(**{provider: (server := serve(reply({"type": "search", "organic": [], "results": []})))})
    run = vera("search", "q", "-p", provider, "--since", span)
    assert asked in server.requests[0].path + server.requests[0].body.decode()
    assert (run.code, "cannot apply --since" in run.err) == (0, warned)


@pytest.mark.parametrize("span", ["0h", "9999w", "9" * 5000 + "d", "5m", "1.5h", "٢h"])
def test_a_span_that_makes_no_sense_is_refused(vera, span):
    run = vera("search", "q", "--since", span)
    assert run.code == 2 and "--since takes" in run.err


@pytest.mark.parametrize(("provider", "asked"), [("keenable", "{:%Y-%m-%dT%H:%M}:00Z"), ("serper", "qdr:d")])
def test_since_takes_a_local_time(vera, serve, provider, asked):
    start = datetime.now(UTC) - timedelta(hours=2)
    vera.env["TZ"] = "PST8"
    vera.use(**{provider: (server := serve(reply({"organic": [], "results": []})))})
    run = vera("search", "q", "-p", provider, "--since", f"{start - timedelta(hours=8):%Y-%m-%dT%H:%M}")
    assert asked.format(start) in server.requests[0].body.decode()
    assert ("cannot apply --since" in run.err) == (provider == "serper")
    assert "in the future" in vera("search", "q", "--since", f"{start:%Y-%m-%d %H:%M}").err


def test_a_time_or_a_timedelta_is_the_same_filter_on_any_day():
    given = ("2020-03-05T12:00+02:00", "2020-03-05t10:00z", timedelta(hours=2), timedelta(minutes=90))
    spellings = [
        parse_filters(checked(FilterOptions, {"since": since})).as_json()["since"] for since in given
    ]
    assert spellings == ["2020-03-05T10:00:00+00:00"] * 2 + ["2h", "1.5h"]


def test_a_lines_own_since_replaces_the_whole_of_the_batchs():
    def filters(**given):
        return parse_filters(checked(FilterOptions, given))

    general = filters(since="2h", country="de")
    assert filters(since="week").over(general) == filters(since="week", country="de")
    assert filters(site="a.example").over(general) == general._replace(site=("a.example",))
    spellings = [filters(since=text).as_json()["since"] for text in ("2d", "48H", "1w", "week", "2020-03-05")]
    assert spellings == ["48h", "48h", "week", "week", "2020-03-05"]


@pytest.mark.parametrize("form", HTTP_DATES)
def test_retry_after_is_in_utc(vera, serve, form):
    header = time.strftime(form, time.gmtime(time.time() + 100))
    vera.use(brave=serve(reply("", 429, {"Retry-After": header})))
    vera.env["TZ"] = "PST8"
    vera("search", "q")
    message = vera("search", "q").json["attempts"][0]["message"]
    assert 30 < int(re.search(r"(\d+) s\b", message)[1]) <= 100


@pytest.mark.parametrize(
    ("header", "seconds"),
    [(" 7 ", 7), ("1.5", 1.5), ("Sun Nov  6 08:49:37 1994", 0), ("", None), ("-1", None), ("²", None)],
)
def test_retry_after_seconds(header, seconds):
    assert retry_after_seconds(header) == seconds
