"""Hands over the pages, changes and feed entries that a `Watcher` has found new."""

from collections import defaultdict

from vera_cli.alerts.entries import feed_items, with_items
from vera_cli.alerts.news import Message, News
from vera_cli.alerts.watcher import Watcher, unchanged
from vera_cli.pages.page import Page
from vera_cli.search.records import page_from
from vera_cli.store.seen import Alert, Held


class NewPages(News[Page]):
    def __init__(self, alert: Alert, watcher: Watcher, for_command: bool) -> None:
        super().__init__(alert)
        self._watcher, self._for_command = watcher, for_command
        self._in_messages: set[int] = set()
        self._not_to_print: set[int] = set()

    def take_in(self, answer: Page) -> tuple[Page, bool]:
        held = self._held(answer)
        if answer.error and not self._for_command:  # in printed output it keeps its one place
            self._not_to_print.update(one.id for one in held)
        return answer, bool(held) and not answer.error

    def take_as_seen(self, answer: Page) -> Page:
        if (held := self._held(answer)) and not answer.error:
            self.alert.remember((), held)
        return answer if answer.error else unchanged(answer)

    def message(self, answer: Page) -> Message[Page]:
        message = self._message(self._held(answer)) or Message(unchanged(answer))
        return message._replace(answer=message.answer._replace(row=answer.row))

    def confirm(self, answer: Page) -> None:
        if held := self._held(answer):
            news = _joined([page_from(one.report) for one in held])
            if (news.content, news.changes) == (answer.content, answer.changes):
                self.alert.remember((), held)

    def may_have_leftovers(self) -> bool:
        return bool(self.alert.pages_left_by_earlier_runs())

    def leftovers(self) -> list[Message[Page]]:
        by_page = defaultdict(list)
        for held in self.alert.pages_left_by_earlier_runs():
            if held.id not in self._not_to_print:
                by_page[held.key].append(held)
        return list(filter(None, map(self._message, by_page.values())))

    def _held(self, page: Page) -> list[Held]:
        if page.error and page.error.kind == "storage":  # it would fail every other page too
            raise page.error
        return self._watcher.stored(page.url).held()

    def _message(self, held: list[Held]) -> Message[Page] | None:
        held = [one for one in held if one.id not in self._in_messages]
        self._in_messages.update(one.id for one in held)
        return Message(_joined([page_from(one.report) for one in held]), held=held) if held else None


def _joined(reports: list[Page]) -> Page:
    """One page for all that could not be delivered: every diff, oldest first, or every entry."""
    first, latest = reports[0], reports[-1]
    changes = "".join(page.changes or "" for page in reports) or None
    page = latest._replace(status=first.status, changes=changes)
    if latest.entries is None:
        return page
    return with_items(page, [item for page in reversed(reports) for item in feed_items(page)])
