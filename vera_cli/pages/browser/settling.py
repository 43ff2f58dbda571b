"""Decides when a page has finished. This runs in the driver process."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

_LOOK_SECONDS = 0.02
_QUIET_SECONDS = 0.06
# Timers and polling may go on for ever, so they are waited for only this long after the text has changed.
_RESTLESS_SECONDS = 2.2
_AFTER_AN_ANSWER_SECONDS = 0.25
_EMPTY_SECONDS = 1.0


class Settling:
    """`state` gives a hash of the text, whether the page will soon do more, and whether it has any timer.

    It is told whether the page is waiting for no request, so that its short timers can be brought forward.
    """

    def __init__(self, state: Callable[[bool], Awaitable[Any]], deadline: float) -> None:
        self.loading: set[str] = set()  # requests that the page's own process has not seen the end of
        self._state, self._deadline = state, deadline
        self._unanswered: set[str] = set()
        self._text: object = None
        self._has_timers = False
        self._changed_at = self._busy_at = self._answered_at = self._now = time.monotonic()

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def note_request(self, request_id: str) -> None:
        self._unanswered.add(request_id)

    def note_answer(self, request_id: str) -> None:
        self._unanswered.discard(request_id)
        self._answered_at = time.monotonic()

    async def wait_until_settled(self) -> bool:
        """False if the time ran out first."""
        while await self._look():
            is_quiet = self._now - max(self._changed_at, self._busy_at, self._answered_at) >= _QUIET_SECONDS
            only_restless = (
                self._now - self._changed_at >= _RESTLESS_SECONDS
                and self._now - self._answered_at >= _AFTER_AN_ANSWER_SECONDS
            )
            if not self._unanswered and (is_quiet or only_restless):
                return True
        return False

    async def wait_for_change(self) -> bool:
        """For a page with nothing to read yet, which is given as long as anything may still happen."""
        text, hopeful_at = self._text, time.monotonic()
        while await self._look() and self._text == text:
            if self._has_timers or self._unanswered:
                hopeful_at = self._now
            elif self._now - hopeful_at >= _EMPTY_SECONDS:
                break
        return self._text != text

    async def _look(self) -> bool:
        """Returns whether there is time left."""
        await asyncio.sleep(_LOOK_SECONDS)
        asked_at = time.monotonic()
        text, is_busy, self._has_timers = await self._state(not (self._unanswered or self.loading))
        self._now = asked_at  # the time for which a busy page kept the question waiting was not quiet
        if text != self._text:
            self._text, self._changed_at = text, time.monotonic()
        if is_busy or self.loading:
            self._busy_at = time.monotonic()
        return not self.is_out_of_time
