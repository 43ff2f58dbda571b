"""Finds the day on which a page was published."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vera_cli.dates import ANY_YEAR, parse_date
from vera_cli.extract.metadata.authors import Byline, first_texts

_PUBLISHED_TAGS = (
    "article:published_time", "datepublished", "og:published_time", "og:article:published_time",
    "article:published", "published_time", "citation_publication_date", "citation_date", "dc.date.issued",
    "dcterms.issued", "parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish_date",
    "publish-date", "publication_date", "published", "datecreated", "dcterms.created", "dc.date.created",
    "dc.date", "dcterms.date", "ms.date", "date",
)  # fmt: skip
_MODIFIED_TAGS = ("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified")
_MARKED = (
    "time, [datetime], [itemprop~=datePublished], [class*=date i], [class*=datum i], [class*=publish i], "
    "[class*=posted i], [class*=byline i], [class*=meta i], [class*=time i], [class*=author i]"
)
_LONGEST_DATE_LINE = 90  # a date in a longer text is part of a sentence
_DATED_PATH = re.compile(r"/(\d{4}[/-]\d\d[/-]\d\d)(?!\d)")
_REVISED = re.compile(
    r"updat|modif|edited|review|aktualis|geändert|actuali[sz]|mis à jour|aggiorn|обновл|更新", re.I
)


def find_published(byline: Byline, url: str | None, language: str | None) -> str | None:
    """The day of publication as YYYY-MM-DD, if the page gives one."""
    month_first = (language or "en").lower() in ("en", "en-us")
    return next(filter(None, (parse_date(text, month_first) for text in _candidates(byline, url))), None)


def _candidates(byline: Byline, url: str | None) -> Iterator[str]:
    """Texts that may hold the date, the most trustworthy first. A revision's date is the last resort."""
    yield from (byline.tags[name] for name in _PUBLISHED_TAGS if name in byline.tags)
    if byline.linked.is_article:
        yield from byline.linked.values("datePublished") + byline.linked.values("dateCreated")
    revisions: list[str] = []
    for text, context in _shown_dates(byline):
        if _REVISED.search(context):
            revisions.append(text)
        else:
            yield text
    if match := _DATED_PATH.search(url or ""):
        yield match[1]
    yield from byline.linked.values("datePublished")
    yield from revisions
    if byline.linked.is_article:
        yield from byline.linked.values("dateModified")
    if byline.tags.get("og:type") == "article":
        yield from (byline.tags[name] for name in _MODIFIED_TAGS if name in byline.tags)


def _shown_dates(byline: Byline) -> Iterator[tuple[str, str]]:
    """Visible texts that may be dates, each with the words that say what happened on that day."""
    if byline.is_product:
        return
    yield from _date_lines(byline.after_headline)
    yield from _date_lines(byline.before_headline)
    for element in byline.marked(_MARKED):
        texts = first_texts(element, 8)
        role = f"{element.attr('itemprop') or ''} {element.attr('class') or ''}"[:200]
        if "publish" in role.lower():  # a post that was never revised is marked "published updated"
            role = ""
        if stamp := element.attr("datetime") or element.attr("content") or element.attr("title"):
            yield stamp, role + "".join(texts)[:25]
        for text, label in _date_lines(
            [*texts, " ".join(texts)]
        ):  # the day and month may be separate elements
            yield text, role + label


def _date_lines(texts: list[str]) -> Iterator[tuple[str, str]]:
    for previous, text in pairwise(["", *texts]):
        if len(text) < _LONGEST_DATE_LINE and (year := ANY_YEAR.search(text)):
            label = previous if len(previous) < 25 and not ANY_YEAR.search(previous) else ""
            yield text, label + text[: year.start()]
