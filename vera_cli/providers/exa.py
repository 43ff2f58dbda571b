"""Exa search: https://github.com/exa-labs/exa-py"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    filters, start = request.filters, request.exact_since()
    response = request.http.post(
        f"{request.base_url}/search",
        headers={"x-api-key": request.key},
        json=compact(
            query=request.query,
            type=request.settings["engine"] or "auto",
            category="news" if request.type == "news" else None,
            numResults=request.count,
            contents={"highlights": {"maxCharacters": 400}},  # without this there is no snippet
            includeDomains=filters.site,
            excludeDomains=filters.exclude_site,
            startPublishedDate=start and f"{start.date()}T{start.time()}.000Z",
            userLocation=filters.country,
            moderation=filters.safe and filters.safe != "off",
        ),
    )
    body = read_json(response, classify)
    request.warn_of(body.get("notices"))
    request.warn_of(body.get("warnings"))
    return [
        Result(
            row.get("title"),
            row.get("url"),
            "\n".join(row.get("highlights") or ()) or row.get("text"),
            row.get("publishedDate"),
            row.get("favicon"),
        )
        for row in rows(body.get("results"))
    ]


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    tag = body.get("tag")
    if tag in ("X402_PAYMENT_REQUIRED", "ACCESS_DENIED", "FEATURE_DISABLED"):
        return failure(response, "key_rejected")
    if tag in ("PROHIBITED_CONTENT", "CONTENT_FILTER_ERROR"):  # this query only; the key is fine
        return failure(response, "unsupported")
    return None


PROVIDER = Provider(
    id="exa",
    label="Exa",
    search=search,
    requires_key=True,
    key_env="EXA_API_KEY",
    base_url="https://api.exa.ai",
    filters=("site", "exclude_site", "since", "country", "safe"),
    free_results=10,
    markup="markdown",
    types=("web", "news"),
    page_size=100,
)
