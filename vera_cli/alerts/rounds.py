"""Lets an alert's list go on where `max_time` ended it, so that its last items get their turn."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import TypeVar

from vera_cli.alerts.news import Answer
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import Round
from vera_cli.store.seen import Alert

T = TypeVar("T")


def in_rounds(
    alert: Alert,
    is_baseline: bool,
    jobs: int,
    items: Iterable[T],
    name_of_item: Callable[[T], str],
    work: Callable[[Iterable[T], CancelToken], Generator[Answer, None, None]],
    name_of_answer: Callable[[Answer], str],
    token: CancelToken,
) -> Generator[Answer, None, None]:
    this_round = Round(alert.round(), jobs, "baseline" * is_baseline)
    with closing(work(this_round.left_of(items, name_of_item), token)) as answers:
        for answer in answers:
            yield answer
            this_round.note(name_of_answer(answer), not answer.error)
    alert.note_round(this_round.to_save(token.ended))
