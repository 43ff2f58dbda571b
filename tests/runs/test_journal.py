"""The journal and the outbox, by themselves."""

import stat
import threading
from contextlib import closing

import pytest

from vera_cli.alerts.news import NewHits
from vera_cli.api import Hit, SearchResult, VeraError
from vera_cli.runs.inputs.items import Item, Task
from vera_cli.runs.journal import Journal
from vera_cli.runs.outbox import Outbox
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.store.seen import Alert
from vera_cli.store.state import State


def task(key, position):
    return Task(Item(key), key, position, is_done=True)


def test_each_entry_is_claimed_once_and_the_file_follows_the_input(tmp_path):
    with closing(Journal(path := tmp_path / "journal")) as journal:
        for position, key in enumerate("aba"):
            journal.save(one := task(key, position), {"n": position})
            journal.deliver(one)
    with closing(Journal(path)) as journal:
        claimed = [journal.claim(task(key, position)).record for position, key in enumerate("baaa")]
        assert claimed == [{"n": 1}, {"n": 0}, {"n": 2}, None]
        assert [record["n"] for _, record in journal.written()] == [0, 1, 2]
        journal.put_in_order()
        assert [record["n"] for _, record in journal.written()] == [1, 0, 2]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and list(tmp_path.iterdir()) == [path]


def test_a_second_run_is_kept_out_and_a_damaged_journal_is_named(tmp_path):
    with closing(Journal(path := tmp_path / "journal")), pytest.raises(VeraError, match="another vera"):
        Journal(path)
    path.write_text("my notes " * 100)
    with pytest.raises(VeraError, match="damaged"):
        Journal(path)


def test_a_question_is_bought_once_however_many_ask_at_once():
    bought = []

    def ask(position):
        with journal.asking("q") as earlier:
            if not earlier:
                bought.append(position)
                journal.save(task("q", position), {}, "q")

    with closing(Journal()) as journal:
        threads = [threading.Thread(target=ask, args=(position,)) for position in range(20)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        ask(20)
    assert len(bought) == 1


def test_news_is_seen_only_once_its_block_has_ended(tmp_path):
    def pass_on(fails):
        news = NewHits(Alert(state, "n"), True, False, 0, CancelToken())
        outbox = Outbox(news, False, None, bytes, CancelToken())
        with outbox.passing(SearchResult("q", [Hit("A", "https://a.example/", "", None, "")])) as found:
            if fails:
                raise OSError
            return len(found.results)

    with closing(State(tmp_path / "state")) as state:
        with pytest.raises(OSError):
            pass_on(fails=True)
        assert [pass_on(fails=False), pass_on(fails=False)] == [1, 0]


def test_claiming_equal_keys_takes_no_longer_for_many(tmp_path):
    def steps_for(count):
        with closing(Journal(path := tmp_path / str(count))) as journal:
            for position in range(count):
                journal.save(task("blank", position), {})
        with closing(Journal(path)) as journal:
            steps = []
            journal._db.set_progress_handler(lambda: steps.append(1), 1)
            assert journal.claim(task("blank", 0)).record == {}
        return len(steps)

    assert steps_for(500) == steps_for(5)
