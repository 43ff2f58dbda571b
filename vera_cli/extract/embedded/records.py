"""Finds what looks like a story in decoded data, and what each says about itself."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from vera_cli.extract.embedded.payloads import SHORTEST_STORY

_DEEPEST = 25
# In order of preference, as compared: in lower case and without underscores.
_BODY_KEYS = tuple(
    f"{owner}{form}"
    for form in (
        "html",
        "body",
        "content",
        "elements",
        "blocks",
        "sections",
        "markdown",
        "paragraphs",
        "text",
    )
    for owner in ("article", "story", "post", "body", "content", "html", "rich", "full", "main", "raw", "")
    if owner or form != "elements"
)
_BODY_RANKS = {key: rank for rank, key in enumerate(_BODY_KEYS)}
_TITLE_KEYS = ("headline", "title", "headlines", "name")
_URL_KEYS = (
    "slug",
    "url",
    "canonicalUrl",
    "canonical_url",
    "path",
    "permalink",
    "link",
    "mainEntityOfPage",
)
_OTHER_THINGS = re.compile(
    r"related|recommend|popular|trending|suggest|similar|more_?(?:stories|posts|articles)|^(?:next"
    r"|prev)(?:ious)?_?(?:$|post|article|story)|i18n|translations?$|^messages$|locales?$|dictionary|consent"
    r"|cookie|gdpr|privacy"
    r"|legal|terms|footer|sidebar|navigation|menu|comments?$|replies|reviews?$|authors?$|newsletter|promo|modal"
    r"|^site_?(?:settings|config|meta(?:data)?|info)?$",
    re.I,
)
_ONE_STORY = re.compile(
    r"(?:current|initial|active|main)?_?(?:article|post|story|entry|news|blogpost|markdownremark|mdx"
    r"|pageProps)"
    r"_?(?:data|details?|info)?",
    re.I,
)
_WORK = "Article|Posting|Report|CreativeWork"


class StoryRecord(NamedTuple):
    bodies: list[object]  # the same story in several forms, the richest first
    title: str
    urls: list[str]
    is_singled_out: bool  # it is "the article" of its data, and not one of a list
    is_restricted: bool


def find_records(data: object) -> Iterator[StoryRecord]:
    seen = set()  # decoded data can be circular
    pending: list[tuple[object, int, StoryRecord, bool]] = [
        (data, 0, StoryRecord([], "", [], False, False), False)
    ]
    while pending:
        node, depth, outer, in_list = pending.pop()
        if id(node) in seen or depth > _DEEPEST:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            members = [one for one in node if isinstance(one, dict | list)]
            is_many = len(members) > 1 and sum(map(_could_be_story, members)) > 1
            inner = StoryRecord([], "", [], False, outer.is_restricted) if is_many else outer
            pending += [(one, depth + 1, inner, in_list or is_many) for one in reversed(members)]
        elif isinstance(node, dict):
            record = _record(node, outer, in_list)
            if record.bodies:
                yield record
            for key, value in reversed(node.items()):
                if isinstance(value, dict | list) and value and not _OTHER_THINGS.search(key):
                    pending.append((value, depth + 1, _handed_down(record, key, in_list), in_list))


def _could_be_story(member: object) -> bool:
    """JSON-LD lists a page's article with its site, its author and so on."""
    kind = member.get("@type") if isinstance(member, dict) else None
    return kind is None or re.search(_WORK, str(kind)[:200]) is not None


def _handed_down(record: StoryRecord, key: str, in_list: bool) -> StoryRecord:
    """A title covers the bodies in its own wrappers, and not all else that is stored beside it."""
    if _ONE_STORY.fullmatch(key):
        return StoryRecord([], "", [], not in_list, record.is_restricted)
    if key in ("fields", "attributes", "data", "content"):
        return record
    return StoryRecord([], "", [], False, record.is_restricted)


def _record(node: dict[str, Any], outer: StoryRecord, in_list: bool) -> StoryRecord:
    ranked = [
        (rank, value)
        for key, value in node.items()
        if (isinstance(value, dict | list) or (isinstance(value, str) and len(value) >= SHORTEST_STORY // 3))
        and (rank := _BODY_RANKS.get(key.replace("_", "").lower())) is not None
    ]
    title = _title(node) or _title(node.get("frontmatter")) or _title(node.get("meta"))
    urls = [text for key in _URL_KEYS if key in node and (text := _text(node[key]))]
    is_work = "@type" in node and not in_list and re.search(_WORK, str(node["@type"])[:200])
    return StoryRecord(
        [value for _, value in sorted(ranked, key=lambda pair: pair[0])],
        title or outer.title,
        urls or outer.urls,
        bool(is_work) or outer.is_singled_out,
        outer.is_restricted or node.get("isAccessibleForFree") in (False, "false", "False"),
    )


def _title(node: object) -> str:
    if not isinstance(node, dict):
        return ""
    return next((text for key in _TITLE_KEYS if key in node and (text := _text(node[key]))), "")


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = next(
            (value[key] for key in ("rendered", "basic", "current", "text", "@id") if key in value), ""
        )
    return value[:500] if isinstance(value, str) else ""
