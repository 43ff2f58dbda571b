"""Pure, stable reordering of hits."""

import re
from collections.abc import Sequence

from vera_cli.net.urls import host_of, identity, within
from vera_cli.sdk.types import Filters
from vera_cli.search.results import Attempt, Hit

_OFFICIAL_DOCS = (
    "developer.mozilla.org",
    "react.dev",
    "reactjs.org",
    "nodejs.org",
    "docs.python.org",
    "peps.python.org",
    "packaging.python.org",
    "typescriptlang.org",
    "doc.rust-lang.org",
    "docs.rs",
    "go.dev",
    "golang.org",
    "kubernetes.io",
    "docs.docker.com",
)
_PLACES_UP = (
    (3, ("stackoverflow.com", "discuss.kubernetes.io")),
    (2, ("wikipedia.org", "rfc-editor.org")),
    (1, ("dev.to", "medium.com", "news.ycombinator.com")),
)
_DISCUSSION = re.compile(r"[^/]+//[^/]+/[^/]+/[^/]+/discussions(?:[/?#]|$)")
_FUSION_DAMPING = 60  # the usual constant of reciprocal rank fusion

_BOOSTED, _OFFICIAL, _OTHER = range(3)


def rank(hits: Sequence[Hit], count: int, boost: tuple[str, ...], answers: Sequence[Attempt]) -> list[Hit]:
    by_date = all(answer.newest_first for answer in answers)
    standing = [_standing(hit, boost, for_developers=hit.type == "web" and not by_date) for hit in hits]
    order = sorted(range(len(hits)), key=lambda at: (standing[at][0], at - standing[at][1], -standing[at][1]))
    # Only the user's own domains may push the provider's first hit off the list.
    if 0 in order[count:] and standing[order[count - 1]][0] != _BOOSTED:
        order.remove(0)
        order.insert(count - 1, 0)
    return [hits[at] for at in order]


def _standing(hit: Hit, boost: tuple[str, ...], for_developers: bool) -> tuple[int, int]:
    """The tier, and the places that it moves up within the tier."""
    host = _site_of(hit)
    if within(host, boost):
        return _BOOSTED, 0
    if not for_developers:
        return _OTHER, 0
    if within(host, ("github.com",)) and _DISCUSSION.match(hit.url):
        return _OTHER, 3
    for places, domains in _PLACES_UP:
        if within(host, domains):
            return _OTHER, places
    return (_OFFICIAL if within(host, _OFFICIAL_DOCS) else _OTHER), 0


def fuse(answers: Sequence[Attempt]) -> list[Hit]:
    hits: dict[str, Hit] = {}
    scores: dict[str, float] = {}
    for answer in answers:
        for place, hit in enumerate(answer.hits, 1):
            name = identity(hit.url)
            known = hits.get(name, hit)
            hits[name] = _completed(known, hit)._replace(providers=(*known.providers, answer.provider))
            scores[name] = scores.get(name, 0) + 1 / (_FUSION_DAMPING + place)
    return [hits[name] for name in sorted(hits, key=lambda name: -scores[name])]


def _completed(known: Hit, other: Hit) -> Hit:
    dated = max(known, other, key=lambda hit: (bool(hit.published_at), bool(hit.published)))
    sized = known if known.width else other
    return known._replace(
        snippet=known.snippet or other.snippet,
        published=dated.published,
        published_at=dated.published_at,
        published_by=dated.published_by,
        source=other.source if known.source == host_of(known.url) else known.source,
        page_url=known.page_url or other.page_url,
        width=sized.width,
        height=sized.height,
        thumbnail=known.thumbnail or other.thumbnail,
    )


def passes(hit: Hit, filters: Filters, blocked: tuple[str, ...]) -> bool:
    site, unwanted = _site_of(hit), filters.exclude_site + blocked
    elsewhere = filters.site and not within(site, filters.site)
    shunned = within(site, unwanted) or (hit.page_url and within(host_of(hit.url), unwanted))
    return not (elsewhere or shunned or _is_too_old(hit, filters))


def _is_too_old(hit: Hit, filters: Filters) -> bool:
    if filters.since_time and hit.published_by:
        return hit.published_by < filters.since_time.timestamp()
    return bool(filters.since and hit.published and hit.published < filters.since.isoformat())


def _site_of(hit: Hit) -> str:
    """An image belongs to the site of its page, wherever its file is kept."""
    return host_of(hit.page_url or hit.url)
