"""Lets an alert's list go on where `max_time` ended it, so that its last items get their turn."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing

from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import Round
from vera_cli.search.results import SearchResult
from vera_cli.store.seen import Alert


def in_rounds[Answer: (Page, SearchResult), T](
    alert: Alert,
    is_baseline: bool,
    jobs: int,
    items: Iterable[T],
    name_of_item: Callable[[T], str],
    work: Callable[[Iterable[T], CancelToken], Generator[Answer]],
    name_of_answer: Callable[[Answer], str],
    token: CancelToken,
) -> Generator[Answer]:
    this_round = Round(alert.round(), jobs, "baseline" * is_baseline)
    with closing(work(this_round.left_of(items, name_of_item), token)) as answers:
        for answer in answers:
            yield answer
            this_round.note(name_of_answer(answer), not answer.error)
    alert.note_round(this_round.to_save(token.ended))
