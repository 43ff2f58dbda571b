"""Runs `vera mcp`: carries the tools over stdio, and tells the client when their list changes."""

import asyncio
import io
import json
import math
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from vera_cli import __version__, limits
from vera_cli.api import Vera
from vera_cli.errors import VeraError
from vera_cli.mcp.tools import TOOLS, Offer, current_offer, describe_tools
from vera_cli.runtime.collector import start_collecting
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.streams import read_descriptor, write_descriptor
from vera_cli.text import printable

_WATCH_SECONDS = 0.5
_RESCAN_SECONDS = 30.0  # for what changes none of vera's files, such as a newly installed package


def serve(vera: Vera, responses: int, tell: Callable[[str], None]) -> None:
    """Answer on the descriptor `responses` until stdin closes. `tell` is given what the user should know."""
    # The SDK would divert stdin too, but it gives it back on its way out, while extensions may still run.
    requests = _reserve_stdin()
    start_collecting()
    POOL.submit(vera.warm_up)
    try:
        # In the pool, since Ctrl-C raises in the main thread, and must not wait for the event loop to unwind.
        POOL.submit(asyncio.run, _serve(vera, requests, responses, tell)).result()
    except* BrokenPipeError:
        raise BrokenPipeError from None


def _reserve_stdin() -> int:
    """A descriptor for the real stdin. From now on, an extension that reads stdin finds it empty."""
    reserved = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return reserved


class _Requests(anyio.AsyncFile[str]):
    """A read that can be abandoned, so that the server ends when only its stdout is closed."""

    async def readline(self) -> str:
        return await asyncio.wrap_future(POOL.submit(self.wrapped.readline))


async def _serve(vera: Vera, requests: int, replies: int, tell: Callable[[str], None]) -> None:
    tools = _ToolList(vera, tell)
    server = Server(
        "vera",
        version=__version__,
        on_list_tools=tools.on_list,
        on_call_tool=partial(_call_tool, vera, asyncio.Semaphore(limits.MAX_JOBS)),
        on_subscriptions_listen=ListenHandler(tools.subscriptions),
    )
    server.add_notification_handler("notifications/initialized", types.NotificationParams, tools.on_handshake)
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    # Never closed: closing a file waits for a thread that is still reading or writing it.
    stdin = _Requests(io.TextIOWrapper(read_descriptor(requests), "utf-8", "replace"))
    stdout = anyio.wrap_file(io.TextIOWrapper(write_descriptor(replies), "utf-8", newline="\n"))
    async with stdio_server(stdin, stdout) as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(tools.watch)
        await server.run(incoming, outgoing, options)
        tasks.cancel_scope.cancel()


async def _call_tool(
    vera: Vera, slots: asyncio.Semaphore, context: ServerRequestContext, call: types.CallToolRequestParams
) -> types.CallToolResult:
    if call.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"unknown tool {call.name!r}. Known: {', '.join(TOOLS)}.")
    async with slots:
        reply = await _in_pool(vera, partial(TOOLS[call.name], call.arguments or {}))
    structured, text = (
        printable(json.dumps(one, ensure_ascii=False, separators=(",", ":"))) for one in reply
    )
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)],
        structured_content=json.loads(structured),
        is_error="error" in reply.structured,
    )


async def _in_pool[R](vera: Vera, work: Callable[[Vera], R]) -> R:
    """Cancelling the caller cancels the work, and does not wait for it."""
    with vera.cancellable() as own:
        return await asyncio.wrap_future(POOL.submit(work, own))


class _ToolList:
    """The tools on offer, which follow the user's providers and settings."""

    def __init__(self, vera: Vera, tell: Callable[[str], None]) -> None:
        self._vera = vera
        self._tell = tell
        # Clients of protocol 2026-07-28 and later subscribe to changes. Older ones are told on their session.
        self.subscriptions = InMemorySubscriptionBus()
        self._session: ServerSession | None = None
        self._offer: Offer | None = None
        self._refreshing = asyncio.Lock()
        self._problem: str | None = None

    async def on_handshake(self, context: ServerRequestContext, params: object) -> None:
        self._session = context.session

    async def on_list(self, context: ServerRequestContext, params: object) -> types.ListToolsResult:
        tools = describe_tools(*await self._refresh())
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def watch(self) -> None:
        home, seen, scanned = self._vera.home, None, -math.inf
        while True:
            stamps = [_stamp(path) for path in (home.config_path, home.keys_path, home.extensions_path)]
            if stamps != seen or time.monotonic() - scanned > _RESCAN_SECONDS:
                seen, scanned = stamps, time.monotonic()
                await self._refresh()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _refresh(self) -> Offer:
        async with self._refreshing:
            before = self._offer
            self._offer = offer = await self._scan()
        if before is not None and offer != before:
            with anyio.CancelScope(shield=True):  # the change is noted, so nobody else would announce it
                await self.subscriptions.publish(ToolsListChanged())
                if self._session:
                    await self._session.send_tool_list_changed()
        return offer

    async def _scan(self) -> Offer:
        """While a file is broken the list stays as it was, so that a call can say what is wrong."""
        try:
            offer = await _in_pool(self._vera, current_offer)
        except (VeraError, OSError) as error:
            if str(error) != self._problem:
                self._tell(error.text if isinstance(error, VeraError) else str(error))
            self._problem = str(error)
            return self._offer or Offer()
        self._problem = None
        return offer


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns
