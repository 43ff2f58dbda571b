"""Kagi Search, v1: https://github.com/kagisearch/kagi-openapi-python/tree/main/docs"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

LISTS = {"web": "search", "news": "news", "images": "image"}


def search(request: Request) -> list[Result]:
    """Sends no `limit`, which only trims a page: the next would start after the hits that were cut."""
    filters, region = request.filters, (request.filters.country or "").lower()
    response = request.http.post(
        f"{request.base_url}/api/v1/search",
        headers={"Authorization": f"Bearer {request.key}"},
        json=compact(
            query=request.query_with_sites(),  # the lens is documented, but reported to be ignored
            workflow=None if request.type == "web" else request.type,
            page=request.page if request.page > 1 else None,
            safe_search=filters.safe and filters.safe != "off",
            filters=compact(after=filters.since and str(filters.since), region=region),
            lens=compact(sites_included=filters.site, sites_excluded=filters.exclude_site),
        ),
    )
    data = read_json(response, classify).get("data")
    found = rows(dig(data, LISTS[request.type]), empty_if_absent=isinstance(data, dict))
    if request.type == "web":  # it may be the whole answer
        boxes = rows(dig(data, "infobox"), empty_if_absent=True)
        found += [box for box in boxes if str(box.get("url")).startswith("http")]
    return [image(row) if request.type == "images" else page(row) for row in found]


def page(row: dict[str, Any]) -> Result:
    return Result(row.get("title"), row.get("url"), row.get("snippet"), row.get("time"))


def image(row: dict[str, Any]) -> Result:
    return page(row)._replace(
        url=dig(row, "image", "url"),
        page_url=row.get("url"),
        width=dig(row, "image", "width"),
        height=dig(row, "image", "height"),
    )


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    errors = body.get("errors") or body.get("error")  # it is reported under both names
    codes = [dig(error, "code") for error in (errors if isinstance(errors, list) else [errors])]
    return failure(response, "key_rejected") if "general.invalid_token" in codes else None


PROVIDER = Provider(
    id="kagi",
    label="Kagi",
    search=search,
    requires_key=True,
    key_env="KAGI_API_KEY",
    base_url="https://kagi.com",
    filters=("site", "exclude_site", "since", "country", "safe"),
    free_results=20,
    types=("web", "news", "images"),
    page_size=1024,
    max_pages=10,
)
