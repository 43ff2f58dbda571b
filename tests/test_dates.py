"""The dates of hits and of Retry-After. Those of pages are in test_metadata.py."""

import re
import time
from datetime import date, timedelta

import pytest
from servers import hits, reply, sites

from vera_cli.dates import retry_after_seconds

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
