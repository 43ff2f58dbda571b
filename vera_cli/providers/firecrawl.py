"""Firecrawl search, with or without a key: https://docs.firecrawl.dev/features/search"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    filters = request.filters
    if filters.site:  # the service takes one list or the other
        request.cannot_apply("exclude_site")
    response = request.http.post(
        f"{request.base_url}/v2/search",
        headers=compact(Authorization=request.key and f"Bearer {request.key}"),
        json=compact(
            query=request.query,
            limit=request.count,
            sources=None if request.type == "web" else [request.type],
            highlights=False,
            includeDomains=filters.site,
            excludeDomains=None if filters.site else filters.exclude_site,
            tbs=time_filter(request),
            country=filters.country,
            safe=filters.safe and filters.safe != "off",
        ),
    )
    data = read_json(response, classify).get("data")
    found = rows(dig(data, request.type), empty_if_absent=isinstance(data, dict))
    return [image(row) if request.type == "images" else page(row) for row in found]


def time_filter(request: Request) -> str | None:
    if request.type != "web":
        request.cannot_apply("since")
        return None
    if period := request.closest_period(has_hour=True):
        return f"qdr:{period[0]}"
    since = request.filters.since
    return f"cdr:1,cd_min:{since:%m/%d/%Y},cd_max:{request.last_day():%m/%d/%Y}" if since else None


def page(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"), row.get("url"), row.get("description") or row.get("snippet"), row.get("date")
    )


def image(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"),
        row.get("imageUrl"),
        page_url=row.get("url"),
        width=row.get("imageWidth"),
        height=row.get("imageHeight"),
    )


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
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
    types=("web", "news", "images"),
    page_size=100,
)
