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
    terms, unwanted = search_terms(request)
    start, now = request.exact_since(), datetime.now(UTC)
    if start:
        terms.append(f"submittedDate:[{max(start, FIRST_DAY):%Y%m%d%H%M} TO {now + timedelta(1):%Y%m%d%H%M}]")
        request.newest_first = True
        if now - start < USUAL_DELAY:
            request.warn("papers are listed days after they are submitted, so a short span misses many")
    query = f"{group(terms, 'AND')} ANDNOT {group(unwanted, 'OR')}" if unwanted else " AND ".join(terms)
    response = request.http.get(
        f"{request.base_url}/api/query",
        headers={"Accept": "application/atom+xml"},
        params={
            "search_query": query,
            "max_results": request.count,
            "sortBy": "submittedDate" if start else "relevance",
            "sortOrder": "descending",
        },
    )
    return [paper(entry) for entry in entries(response)]


def search_terms(request: Request) -> tuple[list[str], list[str]]:
    """What a paper must have, and what it must not. Only `-` and `OR` are operators; the rest is text."""
    parts = [part for part in re.findall(r'-?"[^"]*"|\S+', request.query) if re.search(r"\w", part)]
    is_plain = [part != "OR" and not re.match(r'-["\w]', part) for part in parts]
    choices: list[list[str]] = []
    unwanted, altered, after_or = [], [], False
    for at, part in enumerate(parts):
        if part == "OR" and is_plain[max(at - 1, 0) : at + 2] == [True, False, True]:
            after_or = True
            continue
        is_unwanted = not is_plain[at] and part != "OR"
        typed = part[1:] if is_unwanted else part
        phrase = " ".join(re.sub(SYNTAX, " ", typed.lower()).split()).strip(".,;")
        if part in ("OR", "NOT", "ANDNOT") or re.search(SYNTAX, typed.strip('"').rstrip("?!:")):
            altered.append(part)
        if is_unwanted:
            unwanted.append(phrase)
        elif after_or:
            choices[-1].append(phrase)
        else:
            choices.append([phrase])
        after_or = False
    if not choices:
        raise ProviderError("unsupported", "takes only queries that have a word to find")
    if altered:
        request.warn(f"searched as plain words, without signs or operators: {', '.join(altered)}")
    telling = [choice for choice in choices if len(choice) > 1 or choice[0] not in STOP_WORDS.split()]
    wanted = telling or [[" ".join(choice[0] for choice in choices)]]
    return [group(anywhere(choice), "OR") for choice in wanted], anywhere(unwanted)


def anywhere(phrases: list[str]) -> list[str]:
    return [f'all:"{phrase}"' for phrase in phrases]


def group(terms: list[str], operator: str) -> str:
    """In brackets, since the manual does not say which operator binds first."""
    return f"({f' {operator} '.join(terms)})" if len(terms) > 1 else terms[0]


def entries(response: Response) -> list[Element]:
    from xml.etree import ElementTree

    try:
        feed = ElementTree.fromstring(response.content)
    except ElementTree.ParseError, ValueError, LookupError:
        feed = None
    if feed is None or feed.tag != f"{ATOM}feed":
        if response.text.startswith("Rate exceeded"):  # under several statuses
            raise failure(response, "rate_limited")
        raise failure(response, message="the response is not an Atom feed" if response.ok else None)
    found = feed.findall(f"{ATOM}entry")
    for entry in found:
        if "/api/errors" in entry.findtext(f"{ATOM}id", ""):
            raise failure(response, message=entry.findtext(f"{ATOM}summary") or "an error with no reason")
    if response.status_code != 200:
        raise failure(response)
    if not found and feed.findtext("{*}totalResults", "0").strip() != "0":
        raise failure(response, message="the feed counts results, but lists none")
    return found


def paper(entry: Element) -> Result:
    """Its URL has no version, so that a revision is not a new hit."""
    title, href, summary, published = (
        entry.findtext(ATOM + name, "").strip() for name in ("title", "id", "summary", "published")
    )
    url = re.sub(r"^https?(://arxiv\.org/abs/.+?)(?:v\d+)?$", r"https\1", href)
    return Result(title, url, summary, published)


PROVIDER = Provider(
    id="arxiv",
    label="arXiv",
    search=search,
    base_url="https://export.arxiv.org",
    filters=("since",),
    page_size=2000,
    rates=(Rate(1, 3),),
    one_at_a_time=True,
)
