"""Fetches a watched page, compares it with the last visit, and stores it together with any news."""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from vera_cli.alerts.changes import changes_between
from vera_cli.alerts.entries import Marks, entry_keys, feed_items, with_items
from vera_cli.errors import VeraError
from vera_cli.extract.article import Area, Article, Line
from vera_cli.net.urls import identity
from vera_cli.options import WatchOptions, shaping
from vera_cli.pages.canonical_url import page_key, page_key_0_2, without_sessions
from vera_cli.pages.document import Document
from vera_cli.pages.excerpt import stretch
from vera_cli.pages.fetch import FetchResult
from vera_cli.pages.given_url import typed_url
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.passages.headline import headline
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.scheduler import StepAside
from vera_cli.search.records import page_record
from vera_cli.store.seen import Alert, Snapshot, Source, WatchedPage
from vera_cli.text import printable

# The order in which stored keys list the options that shape an article. A newer one counts only if it is set.
_KEY_ORDER = ("selector", "extractor", "text", "no_links", "images")
_LOGIN_HEADER = re.compile("auth|cookie|cred|csrf|jwt|key|login|pass|secret|sess|sign|token|xsrf")
_SECRET_VALUE = re.compile(r"(?=.*\d)[\w.+/=-]{20,}")
_PREFERENCE_COOKIE = re.compile(r"[\w-]*(?:lang|locale|currency|country|region)[\w-]*=[^;]*", re.IGNORECASE)
_RECORD_CHARS = 200  # a value up to this long stays on one line, where its keys say what has changed


class Watcher:
    """`reader` gives whole pages. Any number of threads may `visit` at once."""

    def __init__(self, alert: Alert, reader: PageReader, options: WatchOptions) -> None:
        self._alert, self._reader, self._options = alert, reader, options
        way = shaping(options, "article")
        self._way = json.dumps(
            [way.pop(name) for name in _KEY_ORDER] + [one for one in way.items() if one[1]]
        )

    def stored(self, url: str) -> WatchedPage:
        return WatchedPage(self._alert, f"{_key(url, page_key)}{_variant(self._reader, url)} {self._way}")

    def visit(self, url: str, step_aside: StepAside, token: CancelToken) -> Page:
        """The page with its `status`. What is new in it is then held by the alert."""
        asked_at = time.time()
        reading = self._reader.fetch_in_list(url, token, step_aside)
        page = reading.page
        try:
            if page.error:
                raise page.error
            return self._compare(page, reading, asked_at, token)
        except VeraError as error:
            return page._replace(error=error, content=None, entries=None, status="failed")

    def _compare(self, page: Page, reading: FetchResult, asked_at: float, token: CancelToken) -> Page:
        stored = self.stored(page.url)
        if not (last := stored.last()):
            stored.inherit(WatchedPage(self._alert, f"{_key(page.url, page_key_0_2)} {self._way}"))
            last = stored.last()
        _refuse_false_change(page, last)
        if last and asked_at < last.changed <= time.time():  # another run has a later reading
            return unchanged(page)
        url, document = page.final_url or page.url, reading.document
        assert document
        if page.entries is not None:
            news, keys = self._new_entries(page, reading.article, stored, last)
            if last and last.url and not keys:
                return unchanged(page)
            snapshot = None
        else:
            lines, keys = self._lines(reading.article), set()
            if last and last.url and not changes_between([Line(*one) for one in last.reading or ()], lines):
                return unchanged(page)
            snapshot = lines, Source(document.kind, document.content_type, document.body)
            news = stretch(page, 0, self._options["max_chars"] or None)._replace(status="new")
            if last:
                changes = self._changes(page, reading, lines, stored, last, token)
                news = news._replace(status="changed", changes=changes) if changes else None
        report = news and not self._options["baseline"] and page_record(news)
        return news if stored.replace(last, url, snapshot, keys, report) and news else unchanged(page)

    def _lines(self, article: Article) -> list[Line]:
        return lines_of(article, with_title=not self._options["selector"])

    def _changes(
        self,
        page: Page,
        reading: FetchResult,
        lines: list[Line],
        stored: WatchedPage,
        last: Snapshot,
        token: CancelToken,
    ) -> str:
        """The last document is read again, so that a reader that has changed since is no change."""
        if not last.url:
            return self._changes_since_0_2(reading, lines, last.reading or ["", ""], token)
        before, url = [Line(*one) for one in last.reading or ()], page.final_url or page.url
        if source := stored.source():
            with suppress(VeraError):  # if today's reader refuses it, the stored lines are all there is
                document = Document(source.kind, source.body, url, source.content_type)
                before = self._lines(self._reader.read(document, token))
        changes = changes_between(before, lines)
        if changes and _place(url) != _place(last.url):
            return _redirect(page, last.url, before, lines, changes)
        return changes

    def _changes_since_0_2(
        self, reading: FetchResult, lines: list[Line], stored: Sequence[str], token: CancelToken
    ) -> str:
        assert reading.document
        if reading.document.kind in ("text", "sitemap"):  # these were passed through, as they are now
            return changes_between(text_lines(stored[0]), lines)
        from vera_cli.alerts.upgrade import changes_since_0_2

        views = self._reader.read(reading.document, token, as_0_2=True).views_0_2
        return changes_since_0_2(stored, lines, reading.article.content or "", *views)

    def _new_entries(
        self, feed: Page, article: Article, stored: WatchedPage, last: Snapshot | None
    ) -> tuple[Page | None, set[str]]:
        """The feed with only those, and the keys that are not yet stored."""
        marks = [Marks(*one) for one in article.entry_marks]
        url = _key(feed.url, page_key) + _variant(self._reader, feed.url)
        keys = known_by = [[f"{url} {key}" for key in own] for own in entry_keys(marks)]
        if last and not last.url:
            from vera_cli.alerts.upgrade import entry_keys_0_2

            url = _key(feed.url, page_key_0_2)
            known_by = [[*own, f"{url} {key}"] for own, key in zip(keys, entry_keys_0_2(marks), strict=True)]
        unseen = stored.unseen(key for own in known_by for key in own)
        items = [item for own, item in zip(known_by, feed_items(feed), strict=True) if unseen.issuperset(own)]
        news = with_items(feed._replace(status="changed" if last else "new"), items) if items else None
        return news, {key for own in keys for key in own if key in unseen}


def unchanged(page: Page) -> Page:
    no_entries = None if page.entries is None else ()
    return page._replace(status="unchanged", changes=None, content=None, entries=no_entries)


def _key(shown_url: str, key_of: Callable[[str], str]) -> str:
    return key_of(url) if (url := typed_url(shown_url)) else shown_url


def _variant(reader: PageReader, shown_url: str) -> str:
    """What else makes another page of a URL, such as its language. A login does not: it gets renewed."""
    asked = ["rendered"] * (reader.options.get("render") == "always")
    for name, raw in reader.credentials.headers.items() if reader.credentials else ():
        name, value = name.lower(), raw.decode("latin-1")
        if name == "cookie":
            asked += _PREFERENCE_COOKIE.findall(value)
        elif name.startswith("accept") or not (_LOGIN_HEADER.search(name) or _SECRET_VALUE.fullmatch(value)):
            asked.append(f"{name}: {value}")
    jar = reader.credentials and (url := typed_url(shown_url)) and reader.credentials.jar_as_read(url)
    asked += filter(_PREFERENCE_COOKIE.fullmatch, (f"{one.name}={one.value}" for one in jar or ()))
    return f" {json.dumps(sorted(asked))}" if asked else ""


def _refuse_false_change(page: Page, last: Snapshot | None) -> None:
    if page.is_partial:
        raise VeraError("unreadable", f"only part of the page could be read: {'; '.join(page.notices)}")
    if last and last.reading is None and page.entries is None:
        hint = "If that is for good, watch it under another name."
        raise VeraError("unreadable", "this was a feed, and now it is not", hint)


def _place(url: str) -> str:
    """Without the query, which a signed download has anew each time."""
    return identity(without_sessions(url)).partition("?")[0]


def _redirect(page: Page, last_url: str, old: list[Line], new: list[Line], changes: str) -> str:
    """Where the two pages have little in common, a diff would only bury that."""
    url = page.final_url or page.url
    is_back = _place(url) == _place(typed_url(page.url) or url)
    told = (
        f"@@ {'No longer redirects' if is_back else 'Redirects to another page'} @@\n- {last_url}\n+ {url}\n"
    )
    before, after = ({text for text, area in lines if area == Area.CONTENT} for lines in (old, new))
    return told + (changes if 2 * len(before & after) >= len(before) else changes_between(old[:1], new[:1]))


def lines_of(article: Article, with_title: bool) -> list[Line]:
    lines = [Line(*line) for line in article.lines] or text_lines(article.content or "")
    return [Line(headline(article.title, "").rstrip()), *lines] if with_title and article.title else lines


def text_lines(content: str) -> list[Line]:
    """JSON, also a value a line, is written anew with its keys in order."""
    texts = [text for text in map(str.rstrip, content.split("\n")) if text]
    if content.lstrip().startswith(("{", "[")):
        texts = _json_lines(content) or [line for text in texts for line in _json_lines(text) or [text]]
    return list(map(Line, texts))


def _json_lines(text: str) -> list[str]:
    try:
        return list(map(printable, _written(json.loads(text, parse_float=Decimal), "", "")))
    except ValueError, RecursionError:
        return []


def _written(value: object, label: str, indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        brackets, parts = "{}", [(f"{_scalar(key)}: ", value[key]) for key in sorted(value)]
    elif isinstance(value, list):
        brackets, parts = "[]", [("", one) for one in value]
    else:
        yield f"{indent}{label}{_scalar(value)}"
        return
    lines = [line for key, one in parts for line in _written(one, key, f"{indent}  ")]
    if len(lines) == len(parts) and len(record := ", ".join(map(str.lstrip, lines))) <= _RECORD_CHARS:
        yield f"{indent}{label}{record.join(brackets)}"
    else:
        yield from (f"{indent}{label}{brackets[0]}", *lines, f"{indent}{brackets[1]}")


def _scalar(value: object) -> str:
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
