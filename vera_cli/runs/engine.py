"""The one loop of every batch, table, list, crawl and alert: inputs → scheduler → journal → outputs."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vera_cli.errors import VeraError
from vera_cli.formats import Layout, rendered
from vera_cli.pages.page import Page
from vera_cli.runs.inputs.items import BatchFile, Input, Item, ItemMaker, Task
from vera_cli.runs.jobs import Job
from vera_cli.runs.writers import Writer, format_for
from vera_cli.runtime.cancellation import CancelToken, Clock, Expired
from vera_cli.runtime.output import Output
from vera_cli.search.results import SearchResult
from vera_cli.store.files import Busy
from vera_cli.wording import by_audience, naming

if TYPE_CHECKING:
    from vera_cli.runs.journal import Journal
    from vera_cli.runs.outbox import Outbox, Recipient
    from vera_cli.runtime.checkpoint import Checkpoint


class Engine[R: (Page, SearchResult)]:
    """Carries out one run. A fault in `given` or the options is raised at once, where that can be told.

    With `marks_first`, news is seen before it is yielded, so that no lock outlives a loop.
    """

    def __init__(
        self,
        job: Job[R],
        given: Iterable[object],
        maker: ItemMaker,
        layout: Layout,
        options: Mapping[str, Any],
        notify: Callable[[str], object],
        marks_first: bool,
    ) -> None:
        self._job: Job[R] = job
        self._maker, self._layout = maker, layout
        if options["output"] and maker.template and isinstance(given, Iterator):
            given = list(given)  # a sheet's header needs all the keys
        self._input = given if isinstance(given, BatchFile | Input) else maker.input_of(given)
        self._options, self._notify, self._marks_first = options, notify, marks_first
        self._started = time.monotonic()
        self._stream = options["output"] if isinstance(options["output"], Output) else None
        self._path = None if self._stream or options["output"] is None else Path(options["output"])
        self._recipient: Recipient | None = None
        if options.get("exec") is not None:
            from vera_cli.runs.outbox import recipient_of

            self._recipient = recipient_of(options)
        self._journal: Journal | None = None
        self._outbox: Outbox[R] | None = None
        self._has_news = False
        if self._path:
            format_for(self._path, options["format"], "")

    def results(self, stop: CancelToken) -> Generator[R]:
        """Setting `stop` ends the run promptly, with all that is finished written. So does `max_time`."""
        with ExitStack() as stack:
            seconds, job = self._options["max_time"], self._job
            left = seconds and seconds - (time.monotonic() - self._started)
            token = stack.enter_context(stop.child() if seconds is None else Clock(left, stop).token())
            try:
                source = token.run(self._open_input) if seconds else self._open_input()
            except Expired:
                raise self._late("the input had not come within ") from None
            job.summary.total = source.total
            for notice in source.notices:
                self._notify(notice)
            writer = self._open_output(source, stack, stop)
            ending = None
            try:
                yield from self._loop(source, writer, token)
                if not token.remaining:
                    raise self._late()
                if not stop.is_set():
                    yield from self._leftovers(writer)
                    writer.end()
            except VeraError as error:
                ending = error
            self._send(stop)
            if ending:
                raise ending

    def _open_input(self) -> Input:
        """A file may be a pipe, so it is opened within the run's time."""
        if isinstance(self._input, Input):
            return self._input
        from vera_cli.runs.inputs.source import open_batch

        return open_batch(self._input, self._maker, self._notify)

    def _open_output(self, source: Input, stack: ExitStack, stop: CancelToken) -> Writer:
        job, options = self._job, self._options
        layout_for = partial(self._layout_for, source)
        if job.news:
            from vera_cli.runs.outbox import Outbox

            render = partial(rendered, layout_for(None))
            terms = options["baseline"], self._recipient, render, stop, options["max_time"]
            self._outbox = stack.enter_context(closing(Outbox(job.news, *terms)))
        if self._path:
            from vera_cli.runs.output_file import OutputFile

            file = OutputFile(self._path, job, self._maker, self._notify)
            self._journal = stack.enter_context(file.opened(layout_for, options["resume"])).journal
            return file
        if job.is_billed:
            from vera_cli.runs.journal import Journal

            self._journal = stack.enter_context(closing(Journal()))
        if self._recipient and not job.news:
            import tempfile

            self._spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            return Writer(layout_for(None), Output(self._spool.fileno(), "a temporary file"))
        return Writer(layout_for(None), None if self._recipient else self._stream)

    def _layout_for(self, source: Input, format_of_file: str | None) -> Layout:
        layout = self._layout._replace(is_list=source.is_list, is_file=bool(self._path))
        if self._path:
            name = self._options["format"] or format_of_file or format_for(self._path, None, layout.format)
            layout = layout._replace(format=name)
        for_terminal = bool(self._stream and self._stream.is_terminal and not self._recipient)
        return source.shaping(layout, for_terminal)

    def _loop(self, source: Input, writer: Writer, token: CancelToken) -> Generator[R]:
        job, items = self._job, source.items
        if checkpoint := self._checkpoint():
            items = checkpoint.left_of(items, job.name)
        with token.child() as running, closing(job.run(self._tasks(items), self._journal, running)) as done:
            if self._journal:
                self._journal.is_for_stream, self._journal.on_failure = source.total is None, running.set
            for task, result in done:
                try:
                    yield from self._give(task, result, writer)
                except _StateTrouble as trouble:
                    running.set()
                    yield from self._rescue(trouble, done, writer)
                    raise trouble.error from None
                if checkpoint:
                    checkpoint.note(job.name(task.item), not result.error)
        if self._journal and self._journal.failure:
            raise self._journal.failure
        if checkpoint and job.news:
            job.news.alert.note_round(checkpoint.to_save(token.ended))

    def _checkpoint(self) -> Checkpoint | None:
        """Lets an alert go on where `max_time` ended it. A resumed file already knows what is left."""
        if not (self._job.news and self._options["max_time"]) or self._options["resume"]:
            return None
        from vera_cli.runtime.checkpoint import Checkpoint

        return Checkpoint(
            self._job.news.alert.round(), self._job.jobs, "baseline" * self._options["baseline"]
        )

    def _tasks(self, items: Iterable[Item]) -> Iterator[Task]:
        position, later = -1, []
        for position, item in enumerate(items):
            keys = self._job.keys(item) if self._path else []
            task = Task(item, keys[0] if keys else "", position)
            task = self._journal.claim(task, *keys[1:]) if self._journal and keys else task
            if self._options["max_time"] and task.record and not task.is_done:  # it may hang again
                later.append(task)
            else:
                yield task
        if position >= 0:
            self._job.summary.total = position + 1
        yield from sorted(later, key=lambda task: task.id or 0)

    def _give(self, task: Task, result: R, writer: Writer) -> Iterator[R]:
        outbox, news, is_written, is_marking = self._outbox, self._job.news, False, True
        if news and task.is_delivered:  # a kill may have come between writing and marking
            news.confirm(result)
        try:
            with outbox.passing(result) if outbox and not task.is_delivered else nullcontext(result) as given:
                is_marking = False
                self._write(task, given, writer)
                is_written = True
                if not self._marks_first:
                    yield given
                is_marking = True
        except VeraError as error:
            if not is_marking:
                raise
            raise _StateTrouble(error, [] if is_written else [(task, result)]) from None
        if self._marks_first:
            yield given

    def _rescue(self, trouble: _StateTrouble, rest: Iterator[tuple[Task, R]], writer: Writer) -> Iterator[R]:
        """What the run has bought is stored for the next one, or else given without being marked."""
        assert self._outbox
        unwritten: list[tuple[Task, R]] = trouble.unwritten
        for task, result in chain(unwritten, rest):
            if isinstance(trouble.error, Busy):
                self._outbox.keep(result)
            elif self._job.is_billed and not self._options["baseline"]:
                self._write(task, result, writer)
                yield result

    def _write(self, task: Task, result: R, writer: Writer) -> None:
        if not task.is_delivered:
            writer.write(task, result)
        self._has_news |= self._job.has_news(result)
        self._job.count(result)
        failure = self._job.failure(result)
        code = 0 if not failure else 1 if self._job.is_billed else failure.exit_code
        self._job.summary.note(code, task.is_saved_work)

    def _leftovers(self, writer: Writer) -> Iterator[R]:
        given = []
        for result in self._outbox.leftovers() if self._outbox else ():
            writer.write(Task(Item(""), is_done=True), result)
            if self._marks_first:
                given.append(result)
            else:
                yield result
        yield from given

    def _send(self, stop: CancelToken) -> None:
        """The command runs once, also where an error or the time has ended the run early."""
        if self._outbox and not stop.is_set():
            self._outbox.send()
        if self._outbox or not (self._recipient and self._has_news):
            return
        try:
            self._recipient.deliver(self._spool, stop)
        except VeraError:
            if self._stream and self._job.is_billed:  # nothing else keeps what was paid for
                self._spool.seek(0)
                for data in iter(partial(self._spool.read, 1 << 16), b""):
                    self._stream.write(data)
            raise

    def _late(self, before: str = "") -> VeraError:
        seconds = f" {self._options['max_time']:g}"
        hint = "Run it again to go on." if self._options.get("output_dir") else ""
        if self._path:
            hint = by_audience(
                "Run again with --resume to go on.", "Run again with resume=True to go on.", ""
            )
        after = seconds if before else f" ended the run after{seconds} s"
        self._job.summary.bounds.append("time")
        return VeraError("max_time", naming("max_time", before, after), hint)


class _StateTrouble(Exception):
    """The alert's state cannot be used."""

    def __init__(self, error: VeraError, unwritten: list[tuple[Task, Any]]) -> None:
        self.error, self.unwritten = error, unwritten
