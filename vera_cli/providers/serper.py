"""Google's results through Serper, as a third party describes it: https://github.com/api-evangelist/serper"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    period = request.covering_period()
    response = request.http.post(
        f"{request.base_url}/search",
        headers={"X-API-KEY": request.key},
        json=compact(
            q=request.query_with_sites(),
            num=request.count,
            tbs=period and f"qdr:{period[0]}",
            gl=request.filters.country and request.filters.country.lower(),
            hl=request.filters.language,
        ),
    )
    body = read_json(response, classify)
    return [
        Result(row.get("title"), row.get("link"), row.get("snippet"), row.get("date"))
        for row in rows(body.get("organic"), empty_if_absent="searchParameters" in body)
    ]


def classify(response: "Response", body: dict[str, Any]) -> ProviderError | None:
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
)
