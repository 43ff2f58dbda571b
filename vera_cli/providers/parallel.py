"""Parallel Search: https://github.com/parallel-web/parallel-sdk-python"""

from vera_cli.sdk import Provider, Request, Result, compact, read_json, rows


def search(request: Request) -> list[Result]:
    filters = request.filters
    if filters.site:  # the service then ignores exclusions
        request.cannot_apply("exclude_site")
    response = request.http.post(
        f"{request.base_url}/v1/search",
        headers={"x-api-key": request.key},
        json=compact(
            search_queries=[request.query],
            mode=request.settings["engine"] or "fast",  # the default mode is the slowest
            advanced_settings=compact(
                max_results=request.count,
                location=filters.country and filters.country.lower(),
                source_policy=compact(
                    include_domains=filters.site,
                    exclude_domains=filters.exclude_site,
                    after_date=filters.since and str(filters.since),
                ),
            ),
        ),
    )
    body = read_json(response)
    request.warn_of(body.get("warnings"))
    return [
        Result(
            row.get("title"), row.get("url"), "\n".join(row.get("excerpts") or ()), row.get("publish_date")
        )
        for row in rows(body.get("results"))
    ]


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
)
