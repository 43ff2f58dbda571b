"""Runs `vera search` for one query, and sets up what a batch shares with that."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from vera_cli import limits
from vera_cli.cli.output.console import STDOUT, Output
from vera_cli.cli.output.formats import Formatter, parse_fields
from vera_cli.cli.output.reporter import Reporter
from vera_cli.errors import VeraError
from vera_cli.net.tls import preload_tls
from vera_cli.registry.catalog import Registry
from vera_cli.runtime.cancellation import PROCESS, CancelToken, Expired
from vera_cli.search.query import FILTER_NAMES, SearchPlan, parse_filters
from vera_cli.search.results import SearchResult
from vera_cli.store.config import Config, load_config
from vera_cli.store.files import writing
from vera_cli.text import one_line

if TYPE_CHECKING:
    from vera_cli.pages.reader import PageReader
    from vera_cli.search.searcher import Searcher
    from vera_cli.store.seen import Alert

Given = dict[str, Any]


def run_search(given: Given, started: float) -> int:
    query, answered = " ".join(given["words"]), False
    with PROCESS.child(given["deadline"] - (time.monotonic() - started)) as token, ExitStack() as stack:
        try:
            formatter = make_formatter(given)
            searcher, alert = prepare(given, token)
            output = stack.enter_context(open_output(given, keep_empty=lambda: answered and not alert))
            reporter = Reporter(formatter, output, alert)
        except VeraError as error:
            outcome = SearchResult(one_line(query), error=error)
            reporter = Reporter(Formatter(_format_name(given), [], [], batch=False, header=False), STDOUT)
        else:
            outcome = searcher.search(query, token)
        reporter.report(outcome, token.remaining)
        answered = not outcome.error
    return outcome.failure.exit_code if outcome.failure else 0


def print_usage_error(message: str) -> None:
    """The JSON value for a search whose options could not be parsed."""
    STDOUT.write(STDOUT.json(SearchResult("", error=VeraError("usage", message)).to_dict()))


def _format_name(given: Given) -> str:
    for_a_person = STDOUT.is_terminal and not (given["as_json"] or given["batch"] or given["output"])
    return given["format"] or ("table" if for_a_person else "json")


def make_formatter(given: Given) -> Formatter:
    extras = {
        "providers": given["merge"],
        "page.description": given["metadata"],
        "page.content": given["read"],
    }
    fields = parse_fields(given["fields"])
    if any(name.startswith("page") for name in fields) and not (given["read"] or given["metadata"]):
        raise VeraError("usage", "the fields of a page need --read or --metadata")
    return Formatter(
        _format_name(given),
        fields,
        [name for name, wanted in extras.items() if wanted],
        batch=given["batch"] is not None,
        header=not given["no_header"],
    )


def prepare(given: Given, token: CancelToken) -> "tuple[Searcher, Alert | None]":
    read = given["read"] or 0
    options = SearchPlan(
        count=max(given["count"] or read or limits.DEFAULT_COUNT, read),
        rank=not given["no_rank"],
        read=read,
        filters=parse_filters(**{name: given[name] for name in FILTER_NAMES}),
        **{
            name: given[name]
            for name in ("providers", "deadline", "provider_timeout", "hedge", "merge", "metadata")
        },
    )
    config = load_config()
    config.refuse_if_readonly("search")
    pages = _page_reader(given, config) if read or given["metadata"] else None
    alert = None
    if given["new"] is not None:
        from vera_cli.store.seen import Alert

        try:
            alert = token.run(lambda: Alert(given["new"]))
        except Expired:
            raise VeraError("timeout", "the deadline passed while vera waited for its state file") from None
    registry = Registry(config, token)
    first = next(registry.chain(options.providers, patience=0), None)
    if first and first.base_url.startswith("https"):
        preload_tls()
    # Last, so that requests loads while the page worker starts and the certificates load.
    from vera_cli.search.searcher import Searcher

    return Searcher(registry, options, pages, alert.has_seen if alert else None), alert


def _page_reader(given: Given, config: Config) -> "PageReader":
    from vera_cli.pages.reader import PageOptions, PageReader

    allow_private = config.private_allowed(given["allow_private"])
    timeout = given["timeout"] or config.timeout
    return PageReader(PageOptions(timeout=timeout, max_chars=given["max_chars"], allow_private=allow_private))


@contextmanager
def open_output(given: Given, keep_empty: Callable[[], bool]) -> Iterator[Output]:
    """Stdout, or the --output file. An empty file would block the next run, so it stays only if asked to."""
    path = given["output"]
    if path is None:
        yield STDOUT
        return
    existed = os.path.lexists(path)
    if existed and not given["resume"]:
        raise VeraError("usage", f"{path} already exists. {_way_past_existing_file(given)}")
    flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
    with writing(path):
        descriptor = os.open(path, flags | (os.O_APPEND if given["resume"] else os.O_EXCL), 0o666)
    try:
        yield Output(descriptor, path)
    finally:
        is_empty = not os.fstat(descriptor).st_size
        os.close(descriptor)
        if is_empty and not (existed or keep_empty()):
            with suppress(OSError):
                os.remove(path)


def _way_past_existing_file(given: Given) -> str:
    if not given["batch"] or _format_name(given) != "json":
        return "Move it away, or choose another name."
    if given["new"] is None:
        return "Pass --resume to go on with it, or remove it."
    return "To look for new hits, move it away or choose another name, such as one with the date."
