"""A batch: many searches in one run, in which no answer is bought twice."""

import json
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any

from vera_cli.errors import EMPTY, VeraError
from vera_cli.formats import Layout
from vera_cli.options import FilterOptions, SearchManyOptions, declared
from vera_cli.runs.inputs.items import Item, Task
from vera_cli.runs.jobs import Job, reading_terms
from vera_cli.runs.journal import Journal
from vera_cli.runtime.cancellation import CancelToken, Clock
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.scheduler import Scheduler
from vera_cli.search.circuit_breaker import CircuitBreaker
from vera_cli.search.failover import FailoverPolicy, ProviderState, Stopping
from vera_cli.search.records import from_record, to_record
from vera_cli.search.results import Attempt, Hit, SearchResult, no_provider_error, unread_warning
from vera_cli.search.searcher import Searcher
from vera_cli.search.throttle import Throttle
from vera_cli.wording import option_name

_GRACE_SECONDS = 0.5
_CHOOSING_HITS = ("count", "type", *declared(FilterOptions))
_EVEN_WHEN_FAILED = ("page.url", "page.final_url", "page.favicon")


class BatchJob(Job[SearchResult]):
    """`notify` is told of a long wait, from any thread. Setting `abort` ends everything at once."""

    is_billed = True

    def __init__(
        self,
        searcher: Searcher,
        options: SearchManyOptions,
        layout: Layout,
        notify: Callable[[str], object],
        stop: CancelToken,
        abort: CancelToken,
    ) -> None:
        super().__init__()
        if searcher.alert:
            from vera_cli.alerts.news import NewHits

            self.news = NewHits(searcher.alert, False, options["exec"] is not None, searcher.plan.read, stop)
        self.jobs, self._searcher, self._notify, self._abort = options["jobs"], searcher, notify, abort
        self._page_fields = [name for name in layout.fields or ["page"] if name.partition(".")[0] == "page"]
        chosen = {name: value for name in _CHOOSING_HITS if (value := options.get(name))}
        self._terms = {"bought": json.loads(json.dumps(chosen, default=str)), "read": reading_terms(options)}
        tried = list(searcher.registry.chain(searcher.plan.providers))
        if not any(configured.ready for configured in tried):
            raise no_provider_error([Attempt(one.id, "no_key", one.missing_setup) for one in tried])
        self._providers = {
            name: ProviderState(session, Throttle(notify), CircuitBreaker())
            for name, session in searcher.sessions()
        }

    def keys(self, item: Item) -> list[str]:
        filters = "wrong" if item.error else item.filters_json
        return [_key(item.id, item.text, filters), _key(item.id, item.text, None)]

    def identify(self, result: SearchResult) -> tuple[str, str | None]:
        if not (result.attempts or result.error):  # an alert's stored hits
            return "", None
        return _key(result.id, result.query, result.filters), _key(None, result.query, result.filters or {})

    def name(self, item: Item) -> str:
        return json.dumps([item.text, item.filters_json])

    def has_news(self, result: SearchResult) -> bool:
        return bool(result.results)

    def is_done(self, result: SearchResult) -> bool:
        # An alert has delivered the hits that it got, and another search would leave them out of the file.
        return not (result.error or (result.cut_short and not self.news))

    def failure(self, result: SearchResult) -> VeraError | None:
        failure = result.failure or (result.cut_short and VeraError("mixed", result.cut_short))
        return failure if failure and failure.kind != EMPTY else None

    def run(
        self, tasks: Iterable[Task], journal: Journal | None, stop: CancelToken
    ) -> Generator[tuple[Task, SearchResult]]:
        """After `stop`, requests under way get a moment, and each answer comes with the pages it has."""
        assert journal
        with (
            self._abort.child() as over,
            stop.child() as begun,
            begun.on_set(partial(self._allow_grace, over)),
        ):
            scheduler = Scheduler[Task, SearchResult](
                lambda task, *_: self._work(task, journal, Stopping(begun, over)), self.jobs, size=_size
            )
            with closing(scheduler.run(tasks, begun)) as results:
                yield from results

    def _allow_grace(self, over: CancelToken) -> None:
        def end_after_grace() -> None:
            over.wait(_GRACE_SECONDS)
            over.set()

        if not self._abort.is_set():
            POOL.submit(end_after_grace)

    def _work(self, task: Task, journal: Journal, stopping: Stopping) -> SearchResult | None:
        item = task.item
        question = None if item.error else _key(None, item.text, item.filters_json)

        def save(found: SearchResult) -> SearchResult:
            found.id, found.row, task.is_done = item.id, item.row, self.is_done(found)
            journal.save(task, to_record(found), question)
            return found

        if task.record and task.is_done:
            found: SearchResult = from_record(task.record)
            self._note_other_options(task.terms.get("bought"))
            task.is_saved_work = not self._read_owed_pages(found, task, stopping.begun)
            return (
                found if task.is_saved_work and (found.id, found.row) == (item.id, item.row) else save(found)
            )
        partial_answer = task.record and from_record(task.record)
        task.terms, task.is_delivered = dict(self._terms), False
        if not question:
            return save(SearchResult(item.text, error=item.error, filters=item.filters_json))
        with journal.asking(question) as earlier:
            if not earlier:
                found = self._search(task, stopping, save)
                if found.error and stopping.begun.is_set():
                    return None
                return save(
                    partial_answer if found.error and partial_answer and partial_answer.results else found
                )
        record, task.terms = earlier
        (found := from_record(record)).filters = item.filters_json
        self._read_owed_pages(found, task, stopping.begun)
        return save(found)

    def _search(self, task: Task, stopping: Stopping, save: Callable[[SearchResult], object]) -> SearchResult:
        item, plan = task.item, self._searcher.plan
        filters = item.filters.over(plan.filters) if item.filters else plan.filters
        policy = FailoverPolicy(self._providers, plan, stopping, task.position or 0, filters)
        found, reserve = self._searcher.choose_hits(item.text, policy.ask(item.text), filters)
        found.filters = item.filters_json
        if found.results and (plan.read or plan.metadata):
            save(found)  # it is paid for, and its pages may take long
            # In a table's row, another hit would pass for the answer, such as another company's page.
            self._searcher.read_hits(found, None if item.is_row else reserve, policy.clock)
        return found

    def _note_other_options(self, bought: dict[str, Any] | None) -> None:
        now: Any = self._terms["bought"]
        if other := [
            name for name in _CHOOSING_HITS if bought is not None and bought.get(name) != now.get(name)
        ]:
            flags = ", ".join(sorted(option_name(name, "command") for name in other))
            self._notify(
                f"the output keeps answers that were bought with another {flags}. "
                "To search again, choose another --output."
            )

    def _read_owed_pages(self, found: SearchResult, task: Task, stop: CancelToken) -> bool:
        """Adds the pages that the options ask for and the answer lacks. Returns whether there were any."""
        plan, is_stale = self._searcher.plan, task.terms.get("read") not in (None, self._terms["read"])
        owed = {}  # by rank: whether its content is wanted
        for at, hit in enumerate(found.results):
            has = self._what_it_has(hit)
            needs_content = at < plan.read and (has != "content" or is_stale)
            if needs_content or (plan.metadata and not has):
                owed[hit.rank] = needs_content
        if any(not hit.url and hit.rank in owed for hit in found.results):
            self._notify("some answers in the output have no URLs, so their pages stay unread")
        fresh = SearchResult(
            found.query, [hit._replace(page=None) for hit in found.results if hit.url and hit.rank in owed]
        )
        if not fresh.results:
            return False
        saved_chars = sum(
            len(hit.page.content or "") for hit in found.results if hit.page and hit.rank not in owed
        )
        with self._searcher.hit_reader(Clock(plan.deadline, stop)) as reader:
            reader.revisit(fresh, owed, plan, saved_chars)
        new = {hit.rank: hit for hit in fresh.results if hit.page}
        if is_stale and all(hit.page and not hit.read_error for hit in fresh.results):
            task.terms = task.terms | {"read": self._terms["read"]}
        found.results = [self._improved(hit, new.get(hit.rank)) for hit in found.results]
        outdated = tuple(start for hit in new.values() for start in (unread_warning(hit.url), f"{hit.url}: "))
        found.warnings = [one for one in found.warnings if not one.startswith(outdated)] + fresh.warnings
        has_content = any(self._what_it_has(hit) == "content" for hit in found.results)
        found.unread = None if has_content else fresh.unread
        return True

    def _what_it_has(self, hit: Hit) -> str:
        """Of its page: `content`, `metadata` or nothing. An imported hit has only the fields of its file."""
        if hit.page:
            is_read = hit.page.total_chars is not None or hit.page.content is not None
            return "" if hit.read_error else "content" if is_read else "metadata"
        fields = hit.imported or {}
        shown = [name for name in fields if name.startswith("page.") and name not in _EVEN_WHEN_FAILED]
        if fields.get("page.error") or not (
            any(map(fields.get, shown)) and fields.keys() >= {*self._page_fields}
        ):
            return ""
        return "content" if fields.get("page.content", "not shown") else "metadata"

    def _improved(self, hit: Hit, new: Hit | None) -> Hit:
        """An error says more than nothing, but less than the page that is there."""
        has_page = (hit.page and not hit.read_error) or (hit.imported or {}).get("page.content")
        if not new or (new.read_error and has_page):
            return hit
        rest = hit.imported and {
            name: one for name, one in hit.imported.items() if not name.startswith(("page", "error"))
        }
        return new._replace(imported=rest)


def _key(item_id: object, query: str, filters: object) -> str:
    item_id = str(item_id) if isinstance(item_id, int) else item_id  # a sheet's cell cannot tell 7 from "7"
    return json.dumps([item_id, query, filters], sort_keys=True, default=str)


def _size(found: SearchResult) -> int:
    return sum(2000 + len((hit.page and hit.page.content) or "") for hit in found.results)
