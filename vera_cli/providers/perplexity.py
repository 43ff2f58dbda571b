"""Perplexity Search: https://docs.perplexity.ai/docs/search/fast-search"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

MOST_DOMAINS = 20


def search(request: Request) -> list[Result]:
    filters, period = request.filters, request.closest_period(has_hour=True)
    response = request.http.post(
        f"{request.base_url}/search",
        headers={"Authorization": f"Bearer {request.key}"},
        json=compact(
            query=request.query,
            max_results=request.count,
            search_type=request.settings["engine"] or "fast",  # the default type costs five times as much
            search_context_size="low",
            search_domain_filter=domain_filter(request),
            search_recency_filter=period,
            search_after_date_filter=None if period else filters.since and f"{filters.since:%m/%d/%Y}",
            country=filters.country,
            search_language_filter=filters.language and [filters.base_language],
        ),
    )
    return [
        Result(row.get("title"), row.get("url"), row.get("snippet"), row.get("date"))
        for row in rows(read_json(response, classify).get("results"))
    ]


def domain_filter(request: Request) -> tuple[str, ...]:
    """The service's one list of domains, which either allows or denies."""
    wanted, unwanted = request.filters.site, request.filters.exclude_site
    if 0 < len(wanted) <= MOST_DOMAINS:
        request.cannot_apply("exclude_site")
        return wanted
    request.cannot_apply("site")  # a part of that list would hide the other sites
    if len(unwanted) > MOST_DOMAINS:
        request.cannot_apply("exclude_site")
    return tuple(f"-{domain}" for domain in unwanted[:MOST_DOMAINS])


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    # Spent credit comes as a 401, like a bad key.
    spent = "insufficient_quota" in (dig(body, "error", "type"), dig(body, "error", "code"))
    return failure(response, "quota") if spent else None


PROVIDER = Provider(
    id="perplexity",
    label="Perplexity",
    search=search,
    requires_key=True,
    key_env="PERPLEXITY_API_KEY",
    base_url="https://api.perplexity.ai",
    filters=("site", "exclude_site", "since", "country", "language"),
    free_results=20,
    markup="markdown",
    page_size=20,
)
