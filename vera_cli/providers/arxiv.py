"""Papers on arXiv: https://info.arxiv.org/help/api/user-manual.html"""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from vera_cli.sdk import Provider, ProviderError, Rate, Request, Result, failure

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from requests import Response

ATOM = "{http://www.w3.org/2005/Atom}"
# Every term must match, and an index may leave these out.
STOP_WORDS = "a an and are as at be by for from how in is it not of on or that the to what with"
SYNTAX = r"""["\\()\[\]{}:*?^~$!&|<>=+]|(?<!\w)[-/]"""
FIRST_DAY = datetime(1991, 1, 1, tzinfo=UTC)
USUAL_DELAY = timedelta(days=4)  # from submission to announcement, over a weekend


def search(request: Request) -> list[Result]:
    terms, start, now = search_terms(request.query), request.exact_since(), datetime.now(UTC)
    if start:
        terms.append(f"submittedDate:[{max(start, FIRST_DAY):%Y%m%d%H%M} TO {now + timedelta(1):%Y%m%d%H%M}]")
        request.newest_first = True
        if now - start < USUAL_DELAY:
            request.warn("papers are listed days after they are submitted, so a short span misses many")
    response = request.http.get(
        f"{request.base_url}/api/query",
        headers={"Accept": "application/atom+xml"},
        params={
            "search_query": " AND ".join(terms),
            "max_results": request.count,
            "sortBy": "submittedDate" if start else "relevance",
            "sortOrder": "descending",
        },
    )
    return [paper(entry) for entry in entries(response)]


def search_terms(query: str) -> list[str]:
    """Each word or quoted phrase, with nothing left that arXiv would read as a field or an operator."""
    parts = (re.sub(SYNTAX, " ", part) for part in re.findall(r'"[^"]*"|\S+', query.lower()))
    phrases = [" ".join(part.split()).strip(".,;") for part in parts if re.search(r"\w", part)]
    if not phrases:
        raise ProviderError("unsupported", "takes only queries that have a word")
    telling = [phrase for phrase in phrases if phrase not in STOP_WORDS.split()]
    return [f'all:"{phrase}"' for phrase in telling or [" ".join(phrases)]]


def entries(response: "Response") -> list["Element"]:
    from xml.etree import ElementTree

    try:
        feed = ElementTree.fromstring(response.content)
    except (ElementTree.ParseError, ValueError, LookupError):
        feed = None
    if feed is None or feed.tag != f"{ATOM}feed":
        if response.text.startswith("Rate exceeded"):  # under several statuses
            raise failure(response, "rate_limited")
        raise failure(response, message="the reply is not an Atom feed" if response.ok else None)
    found = feed.findall(f"{ATOM}entry")
    for entry in found:
        if "/api/errors" in entry.findtext(f"{ATOM}id", ""):
            raise failure(response, message=entry.findtext(f"{ATOM}summary") or "an error with no reason")
    if response.status_code != 200:
        raise failure(response)
    if not found and feed.findtext("{*}totalResults", "0").strip() != "0":
        raise failure(response, message="the feed counts results, but lists none")
    return found


def paper(entry: "Element") -> Result:
    """Its address has no version, so that a revision is not a new hit."""
    title, address, summary, published = (
        entry.findtext(ATOM + name, "").strip() for name in ("title", "id", "summary", "published")
    )
    url = re.sub(r"^https?(://arxiv\.org/abs/.+?)(?:v\d+)?$", r"https\1", address)
    return Result(title, url, summary, published)


PROVIDER = Provider(
    id="arxiv",
    label="arXiv",
    search=search,
    base_url="https://export.arxiv.org",
    filters=("since",),
    page_size=2000,
    rates=(Rate(1, 3),),
)
