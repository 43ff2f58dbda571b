"""What users have stored opens in every later release. Version 0.1.0 wrote data/home-0.1.0; never edit it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.runner import ROOT
from vera_cli.store.state import STEPS

WHEN_IT_WAS_WRITTEN = "import time\nreal = time.gmtime\ntime.gmtime = lambda *now: real(1_780_000_000)\n"
ADD_STEP = "from vera_cli.store.state import STEPS\nSTEPS.append({!r})"


@pytest.fixture(autouse=True)
def released_home(vera):
    shutil.copytree(ROOT / "tests/data/home-0.1.0", vera.home, dirs_exist_ok=True)
    vera.preload(WHEN_IT_WAS_WRITTEN)


def state(vera, query):
    with closing(sqlite3.connect(vera.home / "state.sqlite3")) as db:
        return db.execute(query).fetchall()


def test_the_released_home_opens_whole(vera):
    listed = vera("providers", "list")
    assert listed.err == ""
    assert [
        (one["id"], one["enabled"], one["key_source"], one["used_this_month"]) for one in listed.json
    ] == [
        ("almanac", True, "saved", 2),
        ("exa", False, "saved", 0),
        ("notes", True, None, 0),
    ]
    (new,) = vera("search", "q", "--new", "tides").json["results"]
    assert (new["title"], new["url"]) == ("first key-1", "https://c.example/#/moon")
    assert vera("search", "q").statuses == [("almanac", "quota"), ("notes", "ok")]
    assert vera("providers", "enable", "exa").code == 0 and vera.config.read_text().startswith(
        "# my settings"
    )


def test_a_new_step_is_taken_once_and_keeps_what_was_there(vera):
    step = ("ALTER TABLE usage ADD COLUMN note TEXT", "UPDATE usage SET requests = requests * 10")
    vera.preload(WHEN_IT_WAS_WRITTEN + ADD_STEP.format(step))
    processes = [vera.start("seen", "list") for _ in range(4)]
    assert [b'"count":2' in process.communicate()[0] for process in processes] == [True] * 4
    assert state(vera, "SELECT requests, note FROM usage") == [(20, None)]
    assert state(vera, "PRAGMA user_version") == [(len(STEPS) + 1,)]


def test_a_step_that_fails_changes_nothing(vera):
    vera.preload(ADD_STEP.format(("DELETE FROM seen", "not SQL")))
    assert "state.sqlite3" in vera("seen", "list").err
    assert state(vera, "SELECT count(*) FROM seen") == [(2,)]
    assert state(vera, "PRAGMA user_version") == [(1,)]


@pytest.mark.parametrize("kind", ["script", "extension"])
def test_a_provider_of_the_users_keeps_an_id_that_is_now_built_in(vera, serve, kind):
    vera.env["VERA_ARXIV_BASE_URL"] = serve().url
    if kind == "script":
        script = """echo '[{"url": "https://c.example/"}]'"""
        assert vera("providers", "add", "arxiv", "--command", script).code == 0
    else:
        code = vera.home / "extensions/example.almanac/extension.py"
        code.write_text(code.read_text().replace('"almanac"', '"arxiv"').replace("requires_key=True", ""))
    run = vera("search", "q", "-p", "arxiv")
    assert run.statuses == [("arxiv", "ok")] and "c.example" in run.urls[-1]
