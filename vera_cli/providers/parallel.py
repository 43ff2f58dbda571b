"""Parallel Search: https://github.com/parallel-web/parallel-sdk-python"""

from typing import Any

from vera_cli.sdk import Provider, Request, Result, compact, read_json, rows


def search(request: Request) -> list[Result]:
    filters, for_images = request.filters, request.type == "images"
    mode = request.settings["engine"] or "fast"  # the default mode is the slowest
    if for_images:
        request.cannot_apply("since")
        mode = mode if mode == "advanced" else "fast"
    response = request.http.post(
        f"{request.base_url}/v1/{'images/' if for_images else ''}search",
        headers={"x-api-key": request.key},
        json=compact(
            search_queries=[request.query],
            mode=mode,
            advanced_settings=compact(
                max_results=request.count,
                location=filters.country and filters.country.lower(),
                source_policy=compact(
                    include_domains=filters.site,
                    exclude_domains=filters.exclude_site,
                    after_date=None if for_images else filters.since and str(filters.since),
                ),
            ),
        ),
    )
    body = read_json(response)
    request.warn_of(body.get("warnings"))
    return [image(row) if for_images else page(row) for row in rows(body.get("results"))]


def page(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"), row.get("url"), "\n".join(row.get("excerpts") or ()), row.get("publish_date")
    )


def image(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"),
        row.get("image_url"),
        page_url=row.get("source_page_url"),
        width=row.get("width"),
        height=row.get("height"),
    )


PROVIDER = Provider(
    id="parallel",
    label="Parallel",
    search=search,
    requires_key=True,
    key_env="PARALLEL_API_KEY",
    base_url="https://api.parallel.ai",
    filters=("site", "exclude_site", "since", "country"),
    free_results=10,
    max_query_chars=200,
    markup="markdown",
    types=("web", "images"),
    page_size=20,
)
