"""Marginalia Search: https://about.marginalia-search.com/article/api"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    filters = request.filters
    response = request.http.get(
        f"{request.base_url}/search",
        headers={"API-Key": request.key or "public"},
        params=compact(
            query=request.query,
            count=request.count,
            nsfw=filters.safe and int(filters.safe != "off"),
            lang=filters.base_language,
        ),
    )
    return [
        Result(row.get("title"), row.get("url"), row.get("description"))
        for row in rows(read_json(response, classify).get("results"))
    ]


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    spent = response.status_code == 429 and "Daily Limit Exceeded" in response.text
    return failure(response, "quota") if spent else None


PROVIDER = Provider(
    id="marginalia",
    label="Marginalia",
    search=search,
    key_env="MARGINALIA_API_KEY",
    base_url="https://api2.marginalia-search.com",
    filters=("language", "safe"),
    free_results=20,
    page_size=100,
)
