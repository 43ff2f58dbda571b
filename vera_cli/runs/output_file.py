"""Where the results of a run go: a stream, or a file that its journal can write again at any time."""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vera_cli.errors import VeraError
from vera_cli.formats import Layout, make_format
from vera_cli.runs import importer
from vera_cli.runs.inputs.items import Item, ItemMaker, Task
from vera_cli.runs.inputs.template import listed
from vera_cli.runs.journal import Journal
from vera_cli.runs.writers import Writer, check_destination, new_file
from vera_cli.search.records import from_record, to_record
from vera_cli.store.files import Busy, replacing, writing

if TYPE_CHECKING:
    from vera_cli.runs.jobs import Job


class OutputFile(Writer):
    """Unless somebody changes it, the file is always the start of what its journal gives.

    So a kill at any byte loses nothing, and an edit can be told.
    """

    journal: Journal

    def __init__(self, path: Path, job: Job[Any], maker: ItemMaker, notify: Callable[[str], object]) -> None:
        self._path, self._job, self._maker, self._notify = path, job, maker, notify
        self._journal_path = (real := path.resolve()).with_name(f".{real.name}.journal")
        self._copy: Path | None = None  # of a sheet that had no journal, until the run has shown it needless
        self.is_complete = False

    @contextmanager
    def opened(self, layout_for: Callable[[str | None], Layout], resume: bool) -> Iterator[OutputFile]:
        """`layout_for` is given the format that the file has, if it has one."""
        if not resume:
            check_destination(self._path, layout_for(None), self._journal_path.exists())
        with self._holding_journal(resume):
            existed = resume and self._path.exists()
            if existed:
                self._resume(layout_for)
            else:
                self.journal.clear()
                self.journal["layout"] = (layout := layout_for(None))._asdict()
                self._format = make_format(layout)
            with new_file(self._path, lambda: self._is_worth_keeping(resume), append=existed) as self._output:
                self._written = self._hash()
                try:
                    yield self
                except VeraError, GeneratorExit:
                    with suppress(VeraError):  # the first trouble is the one to tell
                        self._finish(existed)
                    raise
                self._finish(existed)

    def write(self, task: Task, result: Any) -> None:
        only_news = self._format.layout.only_news
        self.journal.deliver(task, to_record(result) if only_news else None)
        # A line that the journal lacks looks like an edit, which only an answer that is paid for is worth.
        if self.journal.failure and not (self._job.is_billed and self._format.layout.format == "json"):
            raise self.journal.failure
        if only_news and self._job.has_news(result):
            self.journal.sync()
        self._append(self._format.render(result))
        if only_news and self._job.has_news(result):  # on the disk before they count as seen
            os.fsync(self._output.descriptor)

    def end(self) -> None:
        self.is_complete = True
        self._append(self._format.end())

    def _append(self, data: bytes) -> None:
        try:
            self._output.write(data)
        except VeraError:
            self._written = self._hash()  # a full disk is no edit
            raise
        self._written.update(data)

    def _is_worth_keeping(self, resume: bool) -> bool:
        """Of an empty file, which would block a next run that does not resume."""
        return not self._format.layout.only_news and (resume or self.journal.has_answers())

    @contextmanager
    def _holding_journal(self, resume: bool) -> Iterator[None]:
        path = self._journal_path
        earlier = path.with_name(f"{path.name}.old")
        try:
            self.journal = journal = Journal(path)
        except VeraError as error:
            with writing(path):  # to open a busy one would drop the lock of another run in this process
                if isinstance(error, Busy) or not (path.exists() and importer.holds_json(path)):
                    raise
                os.replace(path, earlier)
            self.journal = journal = Journal(path)
        try:
            if resume and earlier.exists() and not journal["layout"]:
                try:
                    self._import_journal(earlier)
                except VeraError:
                    os.replace(earlier, path)
                    raise
            earlier.unlink(missing_ok=True)
            yield
        finally:
            is_needed = True
            with suppress(VeraError):
                # An alert writes a new file each time, and would leave a journal beside each.
                is_spent = self.is_complete and self._format.layout.only_news and not resume
                is_needed = earlier.exists() or (journal["layout"] and self._path.exists() and not is_spent)
            journal.close()
            if not (is_needed or importer.holds_json(path)):
                path.unlink()

    def _import_journal(self, path: Path) -> None:
        layout, answers = importer.read_journal_0_2(path, self._journal_path)
        with self.journal.transaction():
            for found, terms, is_left_out in answers:
                self._import([found], {"bought": terms} if terms is not None else {}, is_left_out)
            self.journal["layout"] = layout._asdict()
            records = (record for _, record in self.journal.written())
            if self._path.exists() and importer.is_as_0_2_wrote(self._path, layout, records):
                self.journal["replaced"] = self._digest()

    def _import(self, results: Iterable[Any], terms: dict[str, Any], is_left_out: bool = False) -> None:
        for result in results:
            key, question = self._job.identify(result)
            task = Task(Item(""), key, terms=terms, is_done=self._job.is_done(result))
            self.journal.save(task, to_record(result), question)
            if self.journal.failure:
                raise self.journal.failure
            if not is_left_out:
                self.journal.deliver(task)
        self.journal.had_entries = True

    def _resume(self, layout_for: Callable[[str | None], Layout]) -> None:
        """Sees that to write the file again would lose nothing, and does that if it is not in order."""
        path, stored = self._path, self.journal["layout"]
        with writing(path):
            before, is_empty = stored and Layout(**stored), not path.stat().st_size
            has = before.format if before else "json" if importer.holds_json(path) else None
            layout = layout_for(has)
            is_other = before and before.kind != layout.kind
            if is_other or (has and not is_empty and layout.format not in (has, *["jsonl"] * (not before))):
                holds = "the results of another command" if is_other else f"the format {has}"
                raise _left_alone(f"{path} holds {holds}", "Leave out --format, or choose another --output.")
            self._format = make_format(layout)
            if not before:
                with self.journal.transaction():
                    self._import(() if is_empty else importer.read_output(path, layout, self._maker), {})
                    self.journal["layout"], self.journal["replaced"] = layout._asdict(), self._digest()
                    self._copy = self._keep_copy() if layout.format != "json" and not is_empty else None
            elif (
                not is_empty
                and self._check(before, layout)
                and stored == json.loads(json.dumps(layout._asdict()))
            ):
                self.journal["digest"], self._format.has_begun = None, True
                return
            self._rewrite()

    def _check(self, before: Layout, layout: Layout) -> bool:
        """Returns whether the file has all that the journal says, and nothing else."""
        path, old, new = self._path, set(before.keys), set(layout.keys)
        if layout.is_sheet and (old or new) and not old & new:
            raise _left_alone(
                f"{path} was written from an input with other columns", "Choose another --output."
            )
        is_whole = (digest := self._digest()) == self.journal["digest"] or self._is_as_written(
            before, whole=True
        )
        if is_whole or digest == self.journal["replaced"] or self._is_as_written(before, whole=False):
            if lost := [key for key in before.keys if layout.is_sheet and key not in new]:
                copy = self._keep_copy()
                self._notify(
                    f"{path} has columns that the input lacks: {listed(lost)}. What it held is now in {copy}."
                )
        elif before.format == "json":
            self._take_edits(before)
        elif before.is_sheet and not importer.has_header(path, before):
            hint = "Copy it elsewhere and empty it, and --resume writes it again with what it has bought."
            raise _left_alone(f"{path} has been replaced, or has other columns now", hint)
        else:
            self._keep_edited()
        return is_whole

    def _is_as_written(self, layout: Layout, whole: bool) -> bool:
        """Unless it must be `whole`, it may be torn."""
        writer, fits = make_format(layout), bytes.__eq__ if whole else bytes.startswith
        parts = (writer.render(from_record(record)) for _, record in self.journal.written())
        with self._path.open("rb") as file:
            if not all(fits(part, file.read(len(part))) for part in parts):
                return False
            rest = file.read(1 << 20)
            return not rest or (not whole and writer.end().startswith(rest))

    def _take_edits(self, layout: Layout) -> None:
        """A line that was deleted is done again. An edited one stands, if it has a whole answer."""
        writer, unmatched = make_format(layout), defaultdict(list)
        for number, record in self.journal.written():
            unmatched[hash(writer.render(from_record(record)).strip())].append(number)
        with self._path.open("rb") as file:
            lines = ((line, unmatched[hash(line.strip())]) for line in file if line.strip())
            edited = [line for line, same in lines if not (same and same.pop(0))]
        readable = set() if layout.fields else set(edited)
        results = list(importer.read_json_lines(self._path, layout, self._maker, readable.__contains__))
        if len(results) != len(edited):
            return self._keep_edited()
        with self.journal.transaction():
            self._import(results, {})
            if self.journal["digest"]:  # after a kill, a line may be missing for other reasons
                self.journal.remove(number for numbers in unmatched.values() for number in numbers)
            self.journal["replaced"] = self._digest()

    def _finish(self, is_resumed: bool) -> None:
        path, layout = self._path, self._format.layout
        with writing(path):
            is_ours = (digest := self._digest()) == self._written.hexdigest()
            if not is_ours and path.exists():
                self._keep_edited()
            if is_resumed and self.is_complete:
                # An alert's hits count as seen, so they must stay in sight.
                follows_input = layout.is_sheet and layout.names is not None and not layout.only_news
                if gone := self.journal.drop_unclaimed(follows_input):
                    self._notify(
                        f"answers to queries or URLs that are no longer in the input are left out of {path}: "
                        f"{gone}. Its journal keeps them."
                    )
            if is_resumed or not is_ours:
                self._output.close()  # Windows cannot replace an open file
                self._rewrite()
                digest = self._digest()
            self.journal["digest"] = digest
            if self._copy and self.is_complete and importer.is_within(self._copy, path, layout):
                self._copy.unlink()
            elif self._copy:
                self._notify(f"{path} had no journal, so what it held is kept in {self._copy}")

    def _rewrite(self) -> None:
        layout = self._format.layout
        with self.journal.transaction():
            self.journal["layout"], self.journal["replaced"] = layout._asdict(), self._digest()
            self.journal["digest"] = None
            self.journal.put_in_order()
        self._format = make_format(layout)
        with replacing(self._path) as draft, draft.open("wb") as file:
            file.writelines(self._format.render(from_record(record)) for _, record in self.journal.written())
            file.write(self._format.end() if self.is_complete else b"")

    def _digest(self) -> str:
        return self._hash().hexdigest() if self._path.exists() else ""

    def _hash(self) -> hashlib._Hash:
        with self._path.open("rb") as file:
            return hashlib.file_digest(file, "sha256")

    def _keep_edited(self) -> None:
        changed = f"{self._path} has been changed since vera wrote it, so it is written again"
        self._notify(f"{changed}. What it held is now in {self._keep_copy()}.")

    def _keep_copy(self) -> Path:
        path = self._path
        names = (f"{path.stem}.edited{'' if n == 1 else f'-{n}'}{path.suffix}" for n in count(1))
        copy = next(other for other in map(path.with_name, names) if not os.path.lexists(other))
        with replacing(copy) as draft:
            shutil.copy2(path, draft)
        return copy


def _left_alone(cause: str, hint: str) -> VeraError:
    return VeraError("usage", f"{cause}, so it is left as it is", hint)
