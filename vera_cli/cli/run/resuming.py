"""Keeps a batch's --output file fit to be resumed, and resumes it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from vera_cli.api import SearchResult
from vera_cli.cli.output.console import NOTICES
from vera_cli.cli.output.destination import Printing, check_destination
from vera_cli.cli.output.formats import Formatter
from vera_cli.options import SearchManyOptions
from vera_cli.search.batch.items import Item
from vera_cli.search.batch.journal import Journal
from vera_cli.search.batch.receipt import PagesWanted
from vera_cli.store.files import locked
from vera_cli.store.home import Home
from vera_cli.store.seen import Alert

if TYPE_CHECKING:
    from vera_cli.cli.output.sheet_journal import SheetJournal

_URLS_AT_ONCE = 5000


class Resuming:
    """A JSON file is its own journal, and a sheet has one beside it. Other output has none."""

    def __init__(self, printing: Printing, options: SearchManyOptions, formatter: Formatter) -> None:
        self._printing, self._options, self._formatter = printing, options, formatter
        self._path, self._is_alert = Path(printing.output or ""), options["new"] is not None
        self._journal: Journal | None = None
        self._sheet: SheetJournal | None = None
        self._record: Callable[[SearchResult], None] | None = None

    @property
    def had_answers(self) -> bool:
        return bool(self._journal and not self._journal.was_empty)

    @contextmanager
    def holding_file(self) -> Iterator[None]:
        """Keeps other runs out. Enter it before the output is opened, since it may write a sheet again."""
        printing, formatter = self._printing, self._formatter
        # An alert writes a new file each time, and would leave two hidden ones beside each.
        is_passing = formatter.is_sheet and self._is_alert and not printing.resume
        with ExitStack() as stack:
            if printing.resumable and not is_passing:
                stack.enter_context(locked(self._path.resolve(), seconds=0))
                if formatter.is_sheet:
                    self._record = stack.enter_context(self._prepare_sheet().recording())
            yield

    def take_stock(self, home: Home) -> None:
        """Call it once the output is open."""
        if self._printing.resume and not self._sheet:
            self._journal = Journal(self._path, self._wanted(self._formatter.fields), self._is_alert)
        if not self._journal:
            return
        if (name := self._options["new"]) is not None:  # a kill may have come between saving and marking hits
            alert, urls = Alert(home.state, name), self._journal.saved_urls()
            while some := list(islice(urls, _URLS_AT_ONCE)):
                alert.remember(some)
        if count := self._journal.without_addresses:
            NOTICES.add(f"{count} lines of {self._path} have no URLs, so their pages stay unread")

    def unfinished(self, items: Iterable[Item]) -> Iterable[Item]:
        return self._journal.unfinished(items) if self._journal else items

    def record(self, found: SearchResult) -> None:
        """Call it with each result, before the output has that."""
        if self._record:
            self._record(found)

    def tidy(self) -> None:
        """Put the file in input order. Call it only when the batch has reached its end."""
        if self._journal and self._sheet:
            self._sheet.tidy(self._journal)
        elif self._journal:
            self._journal.tidy()

    def _prepare_sheet(self) -> SheetJournal:
        from vera_cli.cli.output.sheet_journal import SheetJournal

        layout = self._formatter.sheet
        self._sheet = SheetJournal(self._path, layout, NOTICES.add, self._options)
        if self._printing.resume:
            self._journal = self._sheet.resume(self._wanted(layout.fields), self._options["query"])
            if self._path.exists() and self._path.stat().st_size:
                self._formatter.begin()  # the file has its header
        else:
            check_destination(self._printing, self._is_alert)  # another run may have made it meanwhile
            self._sheet.begin()
        return self._sheet

    def _wanted(self, fields: Iterable[str]) -> PagesWanted:
        return PagesWanted(self._options["read"] or 0, self._options["metadata"], list(fields))
