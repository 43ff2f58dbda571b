"""Keenable search, with or without a key: https://github.com/keenableai/keenable-sdk"""

from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Rate, Request, Result, compact, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response


def search(request: Request) -> list[Result]:
    filters, start = request.filters, request.exact_since()
    if len(filters.site) > 1:
        request.cannot_apply("site")
    response = request.http.post(
        f"{request.base_url}/v1/search{'' if request.key else '/public'}",
        headers=compact(**{"X-Keenable-Title": "vera", "X-API-Key": request.key}),
        json=compact(
            query=request.query,
            mode=request.settings["engine"] or ("realtime" if request.key else "pro"),  # that needs a key
            max_results=request.count,
            snippet_max_length=500,
            disable_cards=True,  # a card's URL expires after a day
            site=filters.site[0] if len(filters.site) == 1 else None,
            exclude_domains=filters.exclude_site,
            published_after=start
            and (f"{start:%Y-%m-%dT%H:%M:%SZ}" if filters.since_time else str(filters.since)),
            moderation=None if filters.safe == "off" else filters.safe,
        ),
    )
    return [
        Result(
            row.get("title"),
            row.get("url"),
            row.get("snippet") or row.get("description"),
            row.get("published_at"),
        )
        for row in rows(read_json(response, partial(classify, bool(request.key))).get("results"))
    ]


def classify(has_key: bool, response: Response, body: dict[str, Any]) -> ProviderError | None:
    if response.status_code in (401, 403):
        return failure(response, "key_rejected" if has_key else "blocked")
    if response.status_code == 429:
        # The service's words may tell the reader to sign up. An agent may be the reader, so these are ours.
        message = None if has_key else "the keyless limit is reached"
        return failure(response, message=message, retry_after=until_reset(response))
    return None


def until_reset(response: Response) -> float | None:
    if response.headers.get("X-RateLimit-Remaining") != "0":
        return None
    try:
        reset = datetime.fromisoformat(response.headers.get("X-RateLimit-Reset", ""))
    except ValueError:
        return None
    return (reset.replace(tzinfo=reset.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


PROVIDER = Provider(
    id="keenable",
    label="Keenable",
    search=search,
    key_env="KEENABLE_API_KEY",
    base_url="https://api.keenable.ai",
    filters=("site", "exclude_site", "since", "safe"),
    free_results=10,
    markup="markdown",
    page_size=50,
    rates=(Rate(10, 1),),
    keyless_rates=(Rate(1000, 3600),),
)
