"""Google's results through Serper, as a third party describes it: https://github.com/api-evangelist/serper"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    period = request.covering_period(has_hour=True)
    response = request.http.post(
        f"{request.base_url}/{'search' if request.type == 'web' else request.type}",
        headers={"X-API-KEY": request.key},
        json=compact(
            q=request.query_with_sites(),
            num=request.count,
            page=request.page if request.page > 1 else None,
            tbs=period and f"qdr:{period[0]}",
            gl=request.filters.country and request.filters.country.lower(),
            hl=request.filters.language,
        ),
    )
    body = read_json(response, classify)
    found = body.get("organic" if request.type == "web" else request.type)
    read = image if request.type == "images" else page
    return [read(row) for row in rows(found, empty_if_absent="searchParameters" in body)]


def page(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"), row.get("link"), row.get("snippet"), row.get("date"), source=row.get("source")
    )


def image(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"),
        row.get("imageUrl"),
        page_url=row.get("link"),
        width=row.get("imageWidth"),
        height=row.get("imageHeight"),
        thumbnail=row.get("thumbnailUrl"),
    )


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    if response.status_code == 403 and body:
        return failure(response, "key_rejected")
    if response.status_code == 400 and "not enough credits" in str(body.get("message")).lower():
        return failure(response, "quota")
    return None


PROVIDER = Provider(
    id="serper",
    label="Serper",
    search=search,
    requires_key=True,
    key_env="SERPER_API_KEY",
    base_url="https://google.serper.dev",
    filters=("site", "exclude_site", "since", "country", "language"),
    free_results=10,
    types=("web", "news", "images"),
    page_size=10,  # free accounts are refused more when the query has operators
    max_pages=10,
)
