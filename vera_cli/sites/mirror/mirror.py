"""One run's work on an output folder: which page gets which file, and when a file may be replaced."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.net.urls import web_url
from vera_cli.pages.canonical_url import link_key, page_key, page_key_0_2, possible_sessions, sessionless_key
from vera_cli.pages.hosts import host_name
from vera_cli.pages.page import Page, Status
from vera_cli.pages.reader import PageReader, job_count
from vera_cli.pages.record import PageRecord, is_dead, is_rendering, options_hash
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.checkpoint import Checkpoint
from vera_cli.sites.mirror import page_file
from vera_cli.sites.mirror.folder import OWN_FOLDER, MirrorFolder, in_the_way
from vera_cli.sites.mirror.index import index_line, refuse_foreign_index, restore_records, write_index
from vera_cli.sites.mirror.linking import Linker
from vera_cli.sites.mirror.losses import Evidence, how_poorer, is_copy, new_phrases
from vera_cli.sites.mirror.names import Subject, candidates
from vera_cli.sites.mirror.page_file import PageFile
from vera_cli.sites.mirror.records import Records, Saved

Pending = Callable[[], Page]  # to be called once the run has seen all its other pages

_TO_TAKE_IT = "If it needs a login, give a fresh one. To take it as it is now, delete that file."
_CHANGES_TO_FIRST_INDEX = 40
_LINKING_SECONDS_AFTER_STOP = 0.5


@contextmanager
def open_mirror(options: Mapping[str, object], reader: PageReader, token: CancelToken) -> Iterator[Mirror]:
    """However the block ends, the index and the links are then brought up to date."""
    folder = MirrorFolder(str(options["output_dir"]))
    refuse_foreign_index(folder)
    folder.create()
    with closing(Records(folder, token)) as records:
        if not folder.is_taken(ignore_file := f"{OWN_FOLDER}/.gitignore"):
            folder.write(ignore_file, b"*\n")
        if records.is_empty:
            restore_records(folder, records)
        mirror = Mirror(folder, records, reader, options)
        try:
            yield mirror
        except GeneratorExit:  # the loop was left early, which is no error
            mirror.finish(token)
            raise
        except BaseException:
            with suppress(VeraError):  # the first error is the one to tell
                mirror.finish(token)
            raise
        mirror.finish(token)


class Mirror:
    """`recall` and `just_saved` may be called from any thread, and the rest from one."""

    def __init__(
        self, folder: MirrorFolder, records: Records, reader: PageReader, options: Mapping[str, Any]
    ) -> None:
        self._options_hash = options_hash(reader.options, logged_in=bool(reader.credentials))
        self._folder, self._records = folder, records
        self._linker = Linker(folder, records)
        self._as_text = bool(reader.options["text"])
        self._choice = {
            name: got for name in ("selector", "find", "offset") if (got := reader.options.get(name))
        }
        self._prunes = bool(options.get("prune"))
        self._logged_in = bool(reader.credentials or reader.options.get("logged_in"))
        if self._logged_in:
            folder.make_private()
        self._routes = is_rendering(reader.options)
        self._next_index_at = records.changes + _CHANGES_TO_FIRST_INDEX
        self._sites: defaultdict[str, Evidence] = defaultdict(Evidence)
        self._not_asked: set[str] = set()
        self._moved: set[str] = set()
        self._round = None
        if options["max_time"]:
            self._round = Checkpoint(records.round(self._options_hash), job_count(options["jobs"]))

    def left_of[T](self, items: Iterable[T], name_of: Callable[[T], str]) -> Iterable[T]:
        """Without those that a run saved before its time ran out."""
        return self._round.left_of(items, name_of) if self._round else items

    def just_saved(self, url: str) -> PageRecord | None:
        """The record of a page that a run saved before its time ran out."""
        if record := self.recall(url) if self._round and self._round.has_done(url) else None:
            self._not_asked.add(record.url)
        return record

    def note_tried(self, name: str, page: Page) -> None:
        if self._round:
            self._round.note(name, not page.error)

    def recall(self, url: str) -> PageRecord | None:
        """The record that can stand in for reading `url`."""
        saved = self._records.saved(page_key(url, self._routes))
        record = saved and saved.record
        holds = (
            record
            and record.options_hash == self._options_hash
            and record.url.partition("#")[0] == url.partition("#")[0]
        )
        return record if saved and holds and self._folder.has(saved.path) else None

    def last_record(self, key: str) -> PageRecord | None:
        saved = self._records.saved(key)
        return saved and saved.record

    def saved(self, key: str) -> Saved | None:
        """None also if its file is no longer there."""
        saved = self._records.saved(key)
        return saved if saved and self._folder.has(saved.path) else None

    def has_file(self, key: str) -> bool:
        return bool(self.saved(key))

    def file_key(self, key: str) -> str:
        """That of the file which a URL led to last time, or else its own."""
        return (self._records.file_for(key) or (key,))[0]

    def saved_pages(self) -> list[tuple[str, int]]:
        """The URL of each that a crawl would file where it is, and how deep one found it."""
        return [
            (url, saved.record.depth if saved.record else 0)
            for key, url in self._records.files()
            if web_url(url) and link_key(url, self._routes) == key and (saved := self.saved(key))
        ]

    def was_dead(self, key: str) -> bool:
        error = json.loads(self._records.line(key) or "{}").get("error")
        return isinstance(error, dict) and is_dead(str(error.get("message")))

    def turned_away(self, key: str, landing: PageRecord | None) -> VeraError | None:
        """The failure of a page that was saved with a login, and now redirects to one of another title."""
        if not ((saved := self.saved(key)) and saved.record and saved.record.logged_in):
            return None
        if landing and landing.details.get("title") == saved.record.details.get("title"):
            return None
        path = self._folder.shown(saved.path)
        return VeraError("moved", f"it now leads to another page, so {path} stays as it is", _TO_TAKE_IT)

    def under_other_session(self, url: str, record: PageRecord) -> str | None:
        """Where an earlier run found this very content, if the URLs differ only by a session."""
        if not possible_sessions(url) or self.has_file(page_key(url, self._routes)):
            return None
        return self._with_sessions.get((sessionless_key(url), record.content))

    @cached_property
    def _with_sessions(self) -> dict[tuple[str, str], str]:
        found = ((url, self.last_record(key)) for key, url in self._records.files() if possible_sessions(url))
        return {(sessionless_key(url), record.content): url for url, record in found if record}

    def note_start(self, url: str) -> None:
        """That a crawl's start answers shows little, as it is often open to all."""
        self._evidence(url).start = link_key(url, self._routes)

    def save(
        self, page: Page, subject: Subject, record: PageRecord, asked: tuple[str, str]
    ) -> Page | Pending:
        """Gives the page with its `path` and `status`. `asked` is the key and name that the index lists."""
        self._adopt(page, subject, asked[0])
        known = page.status != "unchanged" and self.saved(subject.key)
        if known and (old := page_file.parse(self._folder.read(known.path))):
            new = self._compose(page, subject)
            if new.version != old.version and (phrases := new_phrases(new, old)):
                self._evidence(subject.name).phrases.update(set(phrases))
                return partial(self.save_now, page, subject, record, asked, phrases)
        return self.save_now(page, subject, record, asked)

    def save_now(
        self,
        page: Page,
        subject: Subject,
        record: PageRecord | None,
        asked: tuple[str, str],
        phrases: list[int] | None = None,
    ) -> Page:
        record = record and record._replace(options_hash=self._options_hash, logged_in=self._has_login(page))
        evidence = self._evidence(subject.name)
        try:
            saved, status = self._store(page, subject, record, bool(phrases and evidence.is_shared(phrases)))
        except VeraError as error:
            if error.kind != "file":
                raise
            return self.note_failure(page._replace(error=error, content=None), *asked)
        if status != "new" and not phrases and page.final_url not in self._not_asked:
            evidence.answering.add(subject.key)
        self._records.note_url(asked[0], subject.key, index_line(asked[1], page, saved))
        self._settle()
        return page._replace(path=saved.path, status=status)

    def note_twin(self, page: Page, file_key: str, asked: tuple[str, str]) -> Page:
        """Lists another spelling of a page that this run has saved."""
        saved = self._records.saved(file_key)
        self._records.note_url(asked[0], file_key, index_line(asked[1], page, saved))
        self._settle()
        return page._replace(path=saved and saved.path, status="unchanged")

    def note_missing(self, page: Page, key: str, name: str, file_key: str) -> Pending:
        """The server says that there is no page at the URL of the file that has `file_key`."""
        if not self._was_gone(key):
            self._evidence(name).missing.add(file_key)
        return partial(self._judge_missing, page, key, name, file_key)

    def note_dead(self, page: Page, key: str, name: str) -> Page:
        """The same of a URL that has no file."""
        return self.note_failure(page, key, name, "gone" if self._was_gone(key) else "failed")

    def prune_copies(self) -> Iterator[Page]:
        """A redirect proves no deletion, so a moved page's file goes only if its text is in the new one."""
        for key in sorted(self._moved) if self._prunes else ():
            target = self.file_key(key)
            if target == key or not ((saved := self.saved(key)) and (other := self.saved(target))):
                continue
            old, new = (page_file.parse(self._folder.read(one.path)) for one in (saved, other))
            if old and new and is_copy(old, new):
                notice = self._prune(key, saved.path)
                if not self.has_file(key):
                    self._records.note_loss(key)
                    self._records.note_url(key, target, None)
                error = VeraError("moved", f"it is now {other.url}")
                yield Page(saved.url, error=error, notices=(notice,), status="gone")

    def _judge_missing(self, page: Page, key: str, name: str, file_key: str) -> Page:
        saved = self._records.saved(file_key)
        assert saved and page.error
        doubt = self._evidence(name).doubt(self._is_private(page, saved))
        if self._lacks_login(page, saved):
            doubt = "it was saved with a login"
        if doubt and not self._was_gone(key):
            message = f"{page.error.message}, but {doubt}, so {self._folder.shown(saved.path)} stays"
            hint = "If it needs a login, give a fresh one. If it was deleted, delete that file."
            return self.note_failure(page._replace(error=VeraError("http_error", message, hint)), key, name)
        if self._prunes:
            page = page._replace(notices=(self._prune(file_key, saved.path),))
        if file_key != key:
            self._records.note_url(key, file_key, None)
            if self._records.line(file_key):
                self.note_failure(page, file_key, saved.url, "gone")
        return self.note_failure(page, key, name, "gone")

    def note_failure(self, page: Page, key: str, name: str, status: Status = "failed") -> Page:
        """Any file that the URL has stays as it is."""
        self._has_login(page)
        page, file_key = page._replace(status=status), self.file_key(key)
        if (saved := self._records.saved(file_key)) and not self._folder.has(saved.path):
            self._records.note_loss(file_key)
            saved = None
        self._records.note_url(key, saved and file_key, index_line(name, page, saved))
        self._settle()
        return page._replace(path=saved and saved.path)

    def note_alias(self, key: str, url: str, other_key: str) -> None:
        """The URL leads to another page. It is in the index only if it has a file from before."""
        line = None
        if (saved := self._records.saved(key)) and self._folder.has(saved.path):
            self._moved.add(key)
            moved = VeraError("moved", "it now leads to another page, so its file is no longer refreshed")
            line = index_line(url, Page(url, error=moved), saved)
        self._records.note_url(key, other_key, line)
        self._settle()

    def forget_failures(self, is_outdated: Callable[[str], bool]) -> None:
        for key, line in self._records.urls_without_file():
            if is_outdated(json.loads(line)["url"]):
                self._records.forget_url(key)

    def finish(self, token: CancelToken) -> None:
        """After a stop it does not take long, and the next run does the rest."""
        if self._round:
            self._records.note_round(self._options_hash, self._round.to_save(token.ended))
        self._records.commit()
        write_index(self._folder, self._records)
        until = math.inf
        for key, path in self._records.files_to_link():
            if token.is_set() and time.monotonic() > (
                until := min(until, time.monotonic() + _LINKING_SECONDS_AFTER_STOP)
            ):
                break
            self._linker.link(key, path)
        else:
            self._records.note_all_linked()
        self._records.commit()

    def _settle(self) -> None:
        """The index is rewritten ever more rarely, so that all the rewriting takes linear time."""
        self._records.commit()
        if self._records.changes >= self._next_index_at:
            self._next_index_at = self._records.changes * 3 // 2
            write_index(self._folder, self._records)

    def _has_login(self, page: Page) -> bool:
        if has_password := ":***@" in page.url:
            self._folder.make_private()
        return has_password or self._logged_in

    def _lacks_login(self, page: Page, saved: Saved | None) -> bool:
        return bool(saved and saved.record and saved.record.logged_in) and not self._has_login(page)

    def _is_private(self, page: Page, saved: Saved | None) -> bool:
        """Whether a login may play a part. Where the records do not say, the folder's mode does."""
        had_login = saved.record.logged_in if saved and saved.record else None
        return self._has_login(page) or (self._folder.is_private if had_login is None else had_login)

    def _evidence(self, name: str) -> Evidence:
        return self._sites[(host_name(web_url(name) or "") or "").removeprefix("www.")]

    def _was_gone(self, key: str) -> bool:
        return bool(json.loads(self._records.line(key) or "{}").get("status") == "gone")

    def _compose(self, page: Page, subject: Subject) -> PageFile:
        return page_file.compose(
            page, subject.key, {subject.field: subject.name}, self._as_text, self._choice
        )

    def _prune(self, key: str, path: str) -> str:
        """Gives what became of the file."""
        file = page_file.parse(self._folder.read(path))
        if not file or file.is_edited or file.owner != page_file.owner_mark(key):
            return f"{self._folder.shown(path)} was edited or replaced, so it stays"
        try:
            self._folder.remove(path)
        except VeraError as error:
            return error.message
        return f"{self._folder.shown(path)} was removed"

    def _adopt(self, page: Page, subject: Subject, asked_key: str) -> None:
        """Gives the page its file from 0.2.0, which left all that looks like a session out of a key."""
        url = page.final_url or ""
        if not (possible_sessions(url) and web_url(subject.name)) or self._records.saved(subject.key):
            return
        if not (saved := self.saved(key := page_key_0_2(url, self._routes))):
            return
        if saved.record:
            is_own = page_key(saved.record.url) == page_key(url)
        else:
            old = page_file.parse(self._folder.read(saved.path))
            is_own = bool(
                old and json.loads(old.detail("title") or "null") == page.title and not old.is_edited
            )
        if is_own or asked_key != key == self.file_key(asked_key):
            self._records.change_key(key, subject.key)

    def _store(
        self, page: Page, subject: Subject, record: PageRecord | None, is_shared: bool
    ) -> tuple[Saved, Status]:
        known = self._records.saved(subject.key)
        if known and page.status == "unchanged":
            self._renew_record(subject.key, known.record, record)
            return known, "unchanged"
        record = None if page.is_partial else record  # so that the next run reads it again
        file = self._compose(page, subject)
        path, old = self._own_file(known, file) if known else self._free_path(subject, file)
        has_links = page.headings is None and not self._as_text and "](" in file.body
        if old and old.version == file.version and (old.owner == file.owner or old.is_edited):
            saved = Saved(path, subject.name, old.fetched, record)
            if known and known.fetched == old.fetched:
                self._renew_record(subject.key, known.record, record)
            else:  # a run was killed before it could note the file
                self._records.note_file(subject.key, saved, True, has_links)
            return saved, "unchanged"
        if old and old.is_edited:
            raise self._edited(path)
        logins = self._lacks_login(page, known), bool(record) and self._is_private(page, known)
        fault = old and how_poorer(file, old, page.is_partial, *logins)
        if fault := fault or ("it has turned into the same text as other pages" if is_shared else None):
            raise VeraError("file", f"{fault}, so {self._folder.shown(path)} stays as it is", _TO_TAKE_IT)
        if known:  # should the run be killed next, the old record must not vouch for the new file
            self._records.note_file(subject.key, known._replace(record=None, fetched=""), not old, has_links)
            self._records.commit()
        self._folder.write(path, file.encoded())
        if has_links:
            self._linker.prepare(file)
        saved = Saved(path, subject.name, file.fetched, record)
        self._records.note_file(subject.key, saved, not old, has_links)
        return saved, "changed" if old else "new"

    def _renew_record(self, key: str, old: PageRecord | None, new: PageRecord | None) -> None:
        """What would only save a little time is not worth being a run's only write."""
        if not new or new == old:
            return
        is_minor = old and _essence(old) == _essence(new) and old.conditions in ({}, new.conditions)
        if self._records.changes or not is_minor:
            self._records.note_record(key, new)

    def _own_file(self, known: Saved, new: PageFile) -> tuple[str, PageFile | None]:
        path, first_key = known.path, page_key(known.url) if web_url(known.url) else ""  # see `_adopt`
        if not self._folder.is_taken(path) or self._folder.is_empty_file(path):
            return path, None
        old = page_file.parse(self._folder.read(path))
        if not old or old.owner not in (new.owner, page_file.owner_mark(first_key)):
            raise self._edited(path)
        return path, old

    def _free_path(self, subject: Subject, new: PageFile) -> tuple[str, PageFile | None]:
        """A path that nothing else has, or the one at which the page is, though it was never noted."""
        free = None
        for path in candidates(subject.parts, subject.key):
            if self._records.page_at(path) is not None:
                continue
            if not self._folder.is_taken(path):
                free = free or path
            elif (old := page_file.parse(self._folder.read(path))) and old.owner == new.owner:
                return path, old
        if not free:
            raise in_the_way(self._folder.shown(path), "not this page's file")
        return free, None

    def _edited(self, path: str) -> VeraError:
        message = f"{self._folder.shown(path)} was edited or replaced, so vera leaves it as it is"
        return VeraError("file", message, "To get the page again, move that file away.")


def _essence(record: PageRecord) -> str:
    return json.dumps(record._replace(conditions={}, body=""))
