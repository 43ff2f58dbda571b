"""A keyless provider that reads DuckDuckGo Lite, a page made for people. Frequent use gets blocked."""

from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit
from xml.etree.ElementTree import Element

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, failure

SITE = "https://lite.duckduckgo.com"


def search(request: Request) -> list[Result]:
    import html5lib  # here, so that commands that only list providers do not load it

    period = request.covering_period()
    response = request.http.post(
        f"{request.base_url}/lite/",
        headers={"Accept": "text/html"},
        data=compact(q=request.query_with_sites(max_chars=499), df=period and period[0]),
    )
    page = html5lib.parse(response.text, namespaceHTMLElements=False)
    results = read_rows(page) if response.status_code == 200 else []
    if results:
        return results
    # The page repeats the query, so only elements count as markers, never words.
    if response.status_code == 202 or page.find(".//form[@id='challenge-form']") is not None:
        raise failure(response, "blocked", "DuckDuckGo asks for a CAPTCHA; try again in an hour")
    if response.status_code != 200:
        raise failure(response)
    if any(
        has_class(element, "no-results") or has_class(element, "no-results__container")
        for element in page.iter()
    ):
        return []
    raise ProviderError(
        "service_error", "the page has neither results nor a no-results notice; it may have changed"
    )


def read_rows(page: Element) -> list[Result]:
    """No element wraps a result: a snippet belongs to the link in a row before it."""
    results: list[Result] = []
    wants_snippet = False
    for row in page.iter("tr"):
        link = next((link for link in row.iter("a") if has_class(link, "result-link")), None)
        snippet = next((cell for cell in row.iter("td") if has_class(cell, "result-snippet")), None)
        if has_class(row, "result-sponsored"):
            wants_snippet = False
        elif link is not None:
            url = unwrap(link.get("href", ""))
            wants_snippet = bool(url)
            if url:
                results.append(Result(title="".join(link.itertext()), url=url))
        elif snippet is not None and wants_snippet:
            results[-1] = results[-1]._replace(snippet="".join(snippet.itertext()))
            wants_snippet = False
    return results


def unwrap(href: str) -> str | None:
    """The URL behind DuckDuckGo's redirect, or None for an ad."""
    try:
        parts = urlsplit(urljoin(SITE, href))
    except ValueError:
        return None
    if not f".{parts.hostname}".endswith(".duckduckgo.com"):
        return parts.geturl()
    if target := parse_qs(parts.query).get("uddg"):
        return unwrap(target[0])
    return None if parts.path in ("", "/y.js") or "ads-by-" in parts.path else parts.geturl()


def has_class(element: Element, name: str) -> bool:
    return name in (element.get("class") or "").split()


def activate(vera: Any) -> None:
    vera.search.register_provider(
        Provider(
            id="duckduckgo",
            label="DuckDuckGo",
            search=search,
            base_url=SITE,
            filters=("site", "exclude_site", "since"),
            free_results=12,
            max_query_chars=499,
        )
    )
