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


def rank(hits: Sequence[Hit], count: int, boost: tuple[str, ...]) -> list[Hit]:
    standing = [_standing(hit.url, boost) for hit in hits]
    order = sorted(range(len(hits)), key=lambda at: (standing[at][0], at - standing[at][1], -standing[at][1]))
    # Only the user's own domains may push the provider's first hit off the list.
    if 0 in order[count:] and standing[order[count - 1]][0] != _BOOSTED:
        order.remove(0)
        order.insert(count - 1, 0)
    return [hits[at] for at in order]


def _standing(url: str, boost: tuple[str, ...]) -> tuple[int, int]:
    """The tier, and the places that it moves up within the tier."""
    host = host_of(url)
    if within(host, boost):
        return _BOOSTED, 0
    if within(host, ("github.com",)) and _DISCUSSION.match(url):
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
            hits[name] = known._replace(
                snippet=known.snippet or hit.snippet,
                published=known.published or hit.published,
                providers=(*known.providers, answer.provider),
            )
            scores[name] = scores.get(name, 0) + 1 / (_FUSION_DAMPING + place)
    return [hits[name] for name in sorted(hits, key=lambda name: -scores[name])]


def passes(hit: Hit, filters: Filters, blocked: tuple[str, ...]) -> bool:
    host = host_of(hit.url)
    too_old = filters.since and hit.published and hit.published < filters.since.isoformat()
    elsewhere = filters.site and not within(host, filters.site)
    return not (too_old or elsewhere or within(host, filters.exclude_site + blocked))
