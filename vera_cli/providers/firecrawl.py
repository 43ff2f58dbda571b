"""Firecrawl search, with or without a key: https://docs.firecrawl.dev/features/search"""

from datetime import date
from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    filters = request.filters
    dates = filters.since and f"cdr:1,cd_min:{filters.since:%m/%d/%Y},cd_max:{date.today():%m/%d/%Y}"
    if filters.site:  # the service takes one list or the other
        request.cannot_apply("exclude_site")
    response = request.http.post(
        f"{request.base_url}/v2/search",
        headers=compact(Authorization=request.key and f"Bearer {request.key}"),
        json=compact(
            query=request.query,
            limit=request.count,
            highlights=False,
            includeDomains=filters.site,
            excludeDomains=None if filters.site else filters.exclude_site,
            tbs=f"qdr:{filters.period[0]}" if filters.period else dates,
            country=filters.country,
            safe=filters.safe and filters.safe != "off",
        ),
    )
    data = read_json(response, classify).get("data")
    return [
        Result(row.get("title"), row.get("url"), row.get("description"))
        for row in rows(dig(data, "web"), empty_if_absent=isinstance(data, dict))
    ]


def classify(response: "Response", body: dict[str, Any]) -> ProviderError | None:
    if response.status_code != 429:
        return None
    wait = body.get("retry_after_seconds")
    if body.get("reason") in ("requests", "credits"):
        # The service's words tell the reader to sign up. An agent may be the reader, so these are ours.
        return failure(response, "quota", "the daily keyless limit is reached", wait)
    return failure(response, retry_after=wait)


PROVIDER = Provider(
    id="firecrawl",
    label="Firecrawl",
    search=search,
    key_env="FIRECRAWL_API_KEY",
    base_url="https://api.firecrawl.dev",
    filters=("site", "exclude_site", "since", "country", "safe"),
    free_results=10,
    max_query_chars=500,
)
