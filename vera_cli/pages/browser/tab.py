"""One page in the browser, with cookies and storage of its own. This runs in the driver process."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Error

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.pages.browser.messages import (
    Answer,
    BrowserRequest,
    Departure,
    DomSnapshot,
    Open,
    Report,
    Unchanged,
)

_LOOK_SECONDS = 0.02
_QUIET_SECONDS = 0.06
# Timers and polling may go on for ever, so they are waited for only this long after the text has changed.
_RESTLESS_SECONDS = 2.2
_AFTER_AN_ANSWER_SECONDS = 0.25
_EMPTY_SECONDS = 1.0
_WATCH = Path(__file__).with_name("watch.js").read_text("utf-8")
# No pop-ups, dialogs, downloads, links to other programs, other sites' frames or plug-ins.
_POLICY = "sandbox allow-scripts allow-same-origin allow-forms; frame-src 'self'; object-src 'none'"
_FOR_CONTENT = ("Script", "XHR", "Fetch")
_WANTED = (*_FOR_CONTENT, "Stylesheet", "Document", "Preflight", "Other")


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


class Tab:
    """Intercepts by DevTools' own protocol. Playwright's routes miss redirects, and waive the CORS rules."""

    _session: CDPSession

    def __init__(self, browser: Browser, page: Open, report: Callable[[Report], None]) -> None:
        self._page, self._report = page, report
        self._main_frame: str | None = None
        self._wanted_stream = False
        self._settling = Settling(self._state, time.monotonic() + page.seconds)
        self._tasks: set[asyncio.Task[None]] = set()
        self._context = asyncio.create_task(
            browser.new_context(
                user_agent=page.user_agent,
                no_viewport=True,
                accept_downloads=False,
                service_workers="block",
                reduced_motion="reduce",
            )
        )
        self._start(self._open())

    def keep_waiting(self) -> None:
        self._start(self._show_if_changed())

    def answer(self, answer: Answer) -> None:
        self._settling.note_answer(answer.request_id)
        self._start(self._fulfil(answer))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(Error):
            await (await self._context).close()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        async def reporting_failure() -> None:
            try:
                await work
            except VeraError as error:
                self._report(error)
            except Exception as error:  # a page can make its own state anything
                reason = str(error).partition("\n")[0].partition(" at http")[0][:200]
                self._report(VeraError("unreadable", f"the browser could not show the page ({reason})"))

        self._tasks.add(task := asyncio.create_task(reporting_failure()))
        task.add_done_callback(self._tasks.discard)

    async def _open(self) -> None:
        context = await asyncio.shield(self._context)
        await asyncio.gather(context.add_init_script(_WATCH), self._add_cookies(context))
        page = await context.new_page()
        page.on("crash", lambda _: self._report(_crashed()))
        self._session = session = await context.new_cdp_session(page)
        session.on("Fetch.requestPaused", self._on_request)
        session.on("Network.requestWillBeSent", self._on_loading)
        session.on("Network.webSocketCreated", lambda _: self._on_loading({"type": "WebSocket"}))
        for ending in ("Network.loadingFinished", "Network.loadingFailed"):
            session.on(ending, lambda event: self._settling.loading.discard(event["requestId"]))
        await asyncio.gather(session.send("Fetch.enable"), session.send("Network.enable"))
        await page.goto(self._page.url, wait_until="commit", timeout=0)
        await self._show()

    async def _add_cookies(self, context: BrowserContext) -> None:
        adding = (context.add_cookies([cookie]) for cookie in self._page.cookies)
        await asyncio.gather(*adding, return_exceptions=True)  # one that is refused must not cost the others

    async def _show(self) -> None:
        is_settled = await self._settling.wait_until_settled()
        url, html = await self._evaluate(f"snapshot({limits.PAGE_BYTES})")
        if html is None or len(body := html.encode(errors="replace")) > limits.PAGE_BYTES:
            size = limits.PAGE_BYTES // limits.MIB
            raise VeraError("too_large", f"the rendered page is over the limit of {size} MiB")
        self._report(DomSnapshot(str(url), body, is_settled, self._wanted_stream))

    async def _show_if_changed(self) -> None:
        if await self._settling.wait_for_change():
            await self._show()
        else:
            self._report(Unchanged(self._settling.is_out_of_time))

    async def _state(self, may_hurry: bool) -> Any:
        return await self._evaluate(f"state({may_hurry:d})")

    async def _evaluate(self, call: str) -> Any:
        reply = await self._session.send(
            "Runtime.evaluate", {"expression": f"__vera.{call}", "returnByValue": True}
        )
        if "exceptionDetails" in reply:
            raise VeraError("unreadable", "the page's scripts left it in a state that cannot be read")
        return reply["result"]["value"]

    def _on_loading(self, event: dict[str, Any]) -> None:
        self._wanted_stream |= event.get("type") in ("WebSocket", "EventSource")
        if event.get("type") in _FOR_CONTENT:
            self._settling.loading.add(event["requestId"])

    def _on_request(self, event: dict[str, Any]) -> None:
        number, request, kind = event["requestId"], event["request"], event["resourceType"]
        if kind == "Document" and self._main_frame is None:
            self._main_frame = event["frameId"]
            headers = (("Content-Type", self._page.content_type), ("Content-Security-Policy", _POLICY))
            self.answer(Answer(number, 200, headers, self._page.body))
        elif kind == "Document" and event["frameId"] == self._main_frame:
            if request["method"] == "GET" and request["url"] != self._page.url.partition("#")[0]:
                self._report(Departure(request["url"] + request.get("urlFragment", "")))
            self.answer(Answer(number, 204))  # which leaves the page as it is
        elif kind not in _WANTED or request["headers"].get("Accept", "").startswith("image/"):
            self._start(self._fulfil(Answer(number)))
        else:
            parts = request.get("postDataEntries", ())
            body = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
            self._settling.note_request(number)
            method, url, sent = request["method"], request["url"], request["headers"]
            self._report(BrowserRequest(number, method, url, sent, body, kind in _FOR_CONTENT))

    async def _fulfil(self, answer: Answer) -> None:
        request = {"requestId": answer.request_id}
        if answer.status:
            headers = "\0".join(f"{name}: {value}" for name, value in answer.headers).encode("latin-1")
            reply = {
                "responseCode": answer.status,
                "responsePhrase": "-",
                "binaryResponseHeaders": base64.b64encode(headers).decode(),
                "body": base64.b64encode(answer.body).decode(),
            }
            with suppress(Error):
                await self._session.send("Fetch.fulfillRequest", request | reply)
                return
        with suppress(Error):  # the page may have given it up
            await self._session.send("Fetch.failRequest", request | {"errorReason": "BlockedByClient"})


def _crashed() -> VeraError:
    return VeraError("too_complex", "the page ran out of memory in the browser, or crashed it")
