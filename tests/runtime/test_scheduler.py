"""The scheduler that runs every batch, list and crawl."""

import itertools
import tempfile
import threading
import time
import weakref
from contextlib import closing

import pytest

from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import Scheduler

WAIT = 20  # seconds that only a failing test takes


def results(work, items, jobs=2, stop=None, **options):
    return (result for _, result in Scheduler(work, jobs, **options).run(items, stop or CancelToken(WAIT)))


def echo(item, step_aside, token):
    return item


def test_results_keep_the_input_order_and_none_is_left_out():
    assert list(results(echo, [0, None, *range(1, 500)], jobs=8)) == list(range(500))


def test_no_more_than_jobs_run_at_once_also_after_stepping_aside():
    running, counts = set(), []

    def work(item, step_aside, token):
        with step_aside():
            time.sleep(0.001)
        running.add(item)
        time.sleep(0.001)
        counts.append(len(running))
        running.remove(item)
        return item

    assert list(results(work, range(100), jobs=3, group=lambda item: str(item % 7))) == list(range(100))
    assert max(counts) <= 3


class Large:
    def __init__(self, number):
        self.number = number


@pytest.mark.parametrize("group", [None, str])
def test_work_goes_on_behind_a_slow_item_with_flat_memory(group):
    last_began, alive, held = threading.Event(), weakref.WeakSet(), []

    def work(item, step_aside, token):
        if item == 0:
            assert last_began.wait(WAIT)
        if item == 999:
            held.append(len(alive))
            last_began.set()
        alive.add(result := Large(item))
        return result

    found = results(work, range(1000), group=group, size=lambda _: 1_000_000)
    assert [result.number for result in found] == list(range(1000))
    assert held[0] < 12


def test_without_a_disk_the_work_waits_and_nothing_is_lost(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    started, behind_the_first = [], []

    def work(item, step_aside, token):
        started.append(item)
        if item == 0:
            time.sleep(0.1)
            behind_the_first.append(len(started))
        return item

    assert list(results(work, range(100), size=lambda _: 1_000_000)) == list(range(100))
    assert behind_the_first[0] < 12


def test_a_group_that_waits_holds_up_no_other():
    other_ran = threading.Event()

    def work(item, step_aside, token):
        if item == "other":
            other_ran.set()
        with step_aside():
            return other_ran.wait(WAIT)

    assert list(results(work, ["busy"] * 300 + ["other"], group=str)) == [True] * 301


@pytest.mark.parametrize("slow", [None, 1])
def test_a_consumer_that_takes_nothing_stops_new_work(slow):
    started = []

    def work(item, step_aside, token):
        started.append(item)
        if item:
            token.wait(WAIT if item == slow else 0.002)
        return item

    with closing(results(work, itertools.count())) as found:
        next(found)
        before = len(started)
        time.sleep(0.15)
        assert len(started) - before <= 12


def test_slow_input_holds_back_no_result_and_its_error_comes_last():
    taken = threading.Event()

    def items():
        yield 1
        assert taken.wait(WAIT)
        yield 2
        raise ValueError("bad line")

    found = results(echo, items())
    assert next(found) == 1
    taken.set()
    assert next(found) == 2
    with pytest.raises(ValueError, match="bad line"):
        next(found)


def test_an_error_of_the_work_is_raised_in_its_turn():
    found = results(lambda item, *_: 6 // item, [3, 2, 0, 1], jobs=4)
    assert [next(found), next(found)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(found)


@pytest.mark.parametrize("by_deadline", [False, True])
def test_a_stop_yields_what_is_finished_with_gaps(by_deadline):
    stop = CancelToken(0.5 if by_deadline else WAIT)

    def work(item, step_aside, token):
        if item == 4 and not by_deadline:
            stop.set()
        if item in (0, 4):
            assert token.wait(WAIT)
        return item or None

    assert list(results(work, itertools.count(), stop=stop)) == [1, 2, 3, 4]


def test_closing_cancels_what_is_under_way_without_waiting():
    began, cancelled, may_end = threading.Event(), threading.Event(), threading.Event()

    def work(item, step_aside, token):
        if item:
            began.set()
            token.when_set(cancelled.set)
            may_end.wait(WAIT)
        return item

    with closing(results(work, [0, 1])) as found:
        assert next(found) == 0
        assert began.wait(WAIT)
    assert cancelled.wait(WAIT)
    may_end.set()


def test_an_item_that_leaves_the_jobs_idle_may_be_overtaken():
    overtaken = threading.Event()
    found = results(lambda item, *_: item or overtaken.wait(WAIT) * -1, range(4), overtake_after=0.05)
    assert [next(found), next(found), next(found)] == [1, 2, 3]
    overtaken.set()
    assert list(found) == [-1]
