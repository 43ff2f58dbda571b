"""Writes and delivers one search. It has a deadline of its own, and no need of a scheduler or a journal."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.formats import Layout, make_format, rendered, search_layout
from vera_cli.runs.writers import check_destination, format_for, new_file
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.output import Output
from vera_cli.search.results import SearchResult
from vera_cli.search.searcher import Searcher


@contextmanager
def delivered(
    searcher: Searcher, query: str, options: Mapping[str, Any], token: CancelToken, stop: CancelToken
) -> Iterator[SearchResult]:
    """The result, once it has been written. An alert's hits are seen when the block ends."""
    output, found = options["output"], None
    # An alert's output is its news, and a file that holds only a failure would block the next run.
    is_printed = isinstance(output, Output) and options["new"] is None and options["exec"] is None
    layout = search_layout(options)._replace(is_list=False, marks_failure=is_printed)
    with ExitStack() as stack:
        if not isinstance(output, Output | None):
            path = Path(output)
            layout = layout._replace(format=format_for(path, options["format"], layout.format))
            check_destination(path, layout)
            output = stack.enter_context(
                new_file(path, lambda: bool(found and not (found.error or layout.only_news)))
            )
        if options["new"] is None and options["exec"] is None:
            found = searcher.search(query, token)
        else:
            found = stack.enter_context(_handed_over(searcher, query, options, layout, token, stop))
        if output and options["exec"] is None:
            output.write(make_format(layout, output).render(found))
        yield found


@contextmanager
def _handed_over(
    searcher: Searcher,
    query: str,
    options: Mapping[str, Any],
    layout: Layout,
    token: CancelToken,
    stop: CancelToken,
) -> Iterator[SearchResult]:
    from vera_cli.alerts.news import NewHits
    from vera_cli.runs.outbox import Outbox, recipient_of

    recipient = None if options["exec"] is None else recipient_of(options)
    found = searcher.search(query, token)
    with ExitStack() as stack:
        try:
            if searcher.alert:
                news = NewHits(searcher.alert, True, bool(recipient), searcher.plan.read, stop)
                outbox = Outbox(news, options["baseline"], recipient, partial(rendered, layout), stop)
                stack.enter_context(closing(outbox))
                found = stack.enter_context(outbox.passing(found, token.remaining))
                outbox.send(together=False)
            elif recipient and found.results:
                recipient.deliver(rendered(layout, [found]), stop)
        except VeraError as error:
            error.result = found if recipient else None
            raise
        yield found
