"""Chooses the page's own story from its embedded data, where the page itself shows only a teaser or menus."""

import html
import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element

from vera_cli.extract.article import Article
from vera_cli.extract.content.visibility import visible_body
from vera_cli.extract.embedded.bodies import body_html
from vera_cli.extract.embedded.payloads import SHORTEST_STORY, payloads
from vera_cli.extract.embedded.records import StoryRecord, find_records
from vera_cli.extract.parsing import parse_html
from vera_cli.extract.screen import TITLE_SEPARATOR, Screen, weight
from vera_cli.markdown_syntax import TARGET
from vera_cli.text import one_line

_MOST_RECORDS = 30
_LONGEST_STANDFIRST = 220
_LONGEST_SITE_NAME = 20
_LONGEST_TEASER = 1200
_SAMPLE = 40


class EmbeddedStory(NamedTuple):
    root: Element
    title: str | None  # if the page's own title is only its site's


def find_story(screen: Screen, article: Article, url: str | None) -> EmbeddedStory | None:
    if sum(weight(line.text) for line in screen.sentences) > _LONGEST_TEASER:
        return None
    names = _names(*screen.names[:1], article.title or "")
    path = _path(url or "")
    records = (record for data in payloads(screen.document) for record in find_records(data))
    found: list[tuple[tuple[bool, int, int], EmbeddedStory]] = []
    # A story that nothing names is taken only on a page that names no other.
    is_untitled = article.title == article.site or weight(article.title or "") <= _LONGEST_SITE_NAME
    is_blank = is_untitled and not (screen.headline or screen.sentences) and bool(path or not url)
    for record in islice((one for one in records if _may_be_own(one, names, path)), _MOST_RECORDS):
        if record.is_restricted or (root := _richest_body(record)) is None:
            continue
        words = _letters(root.text)
        is_named = _is_titled(record, names) or _is_at(record, path)
        goes_on = any(
            _letters(line.text)[:_SAMPLE] in words for line in screen.sentences if weight(line.text) > 60
        )
        is_unopposed = is_blank or (not record.title and not screen.sentences)
        if (is_named or goes_on or is_unopposed) and _adds_to(screen, article, words):
            renames = record.title and not screen.headline and not _is_titled(record, names)
            title = one_line(html.unescape(record.title)) if renames else None
            closeness = (
                len(_letters(html.unescape(record.title)))
                if _is_titled(record, names)
                else int(is_named or goes_on)
            )
            found.append(((_is_at(record, path), closeness, _worth(root)), EmbeddedStory(root, title)))
    if not found:
        return None
    story = max(found, key=lambda one: one[0])[1]
    headline = story.root.select_one("h1")
    if headline and _letters(headline.text) in {*names, _letters(story.title or "")}:
        headline.decompose()
    return story


def _may_be_own(record: StoryRecord, names: set[str], path: str) -> bool:
    if _is_at(record, path) or _is_titled(record, names):
        return True
    return record.is_singled_out and not (path and record.urls)


def _names(*titles: str) -> set[str]:
    """Each title, and what comes before a separator in it, since the site's name may follow."""
    starts = (_letters(title[: cut.start()]) for title in titles for cut in TITLE_SEPARATOR.finditer(title))
    return {*map(_letters, titles), *(start for start in starts if weight(start) >= 12)} - {""}


def _is_titled(record: StoryRecord, names: set[str]) -> bool:
    return bool(record.title) and _letters(html.unescape(record.title)) in names


def _is_at(record: StoryRecord, path: str) -> bool:
    ends = filter(None, map(_path, record.urls))
    return any(f"/{path}".endswith(f"/{end}") for end in ends)


def _path(url: str) -> str:
    """With the query, where that names the story."""
    bare = re.sub(r"^\w+://[^/?#]*|#.*|\?utm_.*", "", url)
    return unquote(bare).strip("/").removesuffix(".html")


def _richest_body(record: StoryRecord) -> Element | None:
    roots = [visible_body(parse_html(body_html(body))) for body in record.bodies[:4]]
    best = max(roots, key=_worth)
    text = " ".join(best.text.split())
    in_links = sum(len(link.text) for link in best.select("a"))
    is_prose = len(re.findall(r"[.!?。！？।؟]|[ก-๛] ", text)) > 1 and not text.startswith(("{", "[{", "[["))
    return best if is_prose and weight(text) >= SHORTEST_STORY and 2 * in_links < len(text) else None


def _worth(root: Element) -> int:
    """Its length, with a little more for a form that has kept its paragraphs."""
    return len(root.text) + 20 * len(root.select("p, li, h2, h3, pre, a"))


def _adds_to(screen: Screen, article: Article, words: str) -> bool:
    """Whether the page shows no more than a teaser of this story, and no story of its own."""
    summary = _letters(article.description or "")
    lines = [(_letters(line.text), line) for line in screen.having("text")]
    others = [
        weight(line.text)
        for letters, line in lines
        if weight(line.text) > 60 and letters[:_SAMPLE] not in words and letters[:_SAMPLE] not in summary
    ]
    is_in_hand = words[-2 * _SAMPLE :] in _letters(article.content or "", skipping=f"{TARGET}|")
    return not is_in_hand and len(others) < 2 and sum(others) <= _LONGEST_STANDFIRST


def _letters(text: str, skipping: str = "") -> str:
    return re.sub(rf"{skipping}[^\w\]]+|[\]_]", "", text.casefold())
