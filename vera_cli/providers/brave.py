"""Brave Search: https://github.com/brave/brave-search-skills/tree/main/skills"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

# Brave takes only these values, and some of its language codes are its own.
COUNTRIES = (
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW "
    "US ZA"
)
LANGUAGES = (
    "ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl pa "
    "pl pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
)
ALIASES = {
    "ja": "jp",
    "no": "nb",
    "pt": "pt-br",
    "zh": "zh-hans",
    "zh-tw": "zh-hant",
    "zh-hk": "zh-hant",
    "zh-mo": "zh-hant",
}
STATUSES = {
    "SUBSCRIPTION_TOKEN_INVALID": "key_rejected",
    "OPTION_NOT_IN_PLAN": "key_rejected",
    "USAGE_LIMIT_EXCEEDED": "quota",
    "QUOTA_LIMITED": "quota",
    "RATE_LIMITED": "rate_limited",
}


def search(request: Request) -> list[Result]:
    filters = request.filters
    regional = (
        f"{filters.language}-{filters.country}".lower() if filters.language and filters.country else None
    )
    response = request.http.get(
        f"{request.base_url}/res/v1/{request.type}/search",
        headers={"X-Subscription-Token": request.key, "Accept": "application/json"},
        params=compact(
            q=request.query_with_sites(*((600, 75) if request.type == "web" else (400, 50))),
            count=request.count,
            **({"result_filter": "web,query", "text_decorations": "false"} if request.type == "web" else {}),
            **(image_filters(request) if request.type == "images" else page_filters(request)),
            country=listed(request, "country", COUNTRIES, filters.country),
            search_lang=listed(
                request, "language", LANGUAGES, regional, filters.language, filters.base_language
            ),
        ),
    )
    body = read_json(response, classify)
    no_more = dig(body, "query", "more_results_available") is False
    request.is_last_page = no_more or request.type == "images"
    if request.type == "web":
        no_hits = (body.get("type") == "search" or "web" in body) and not body.get("web")
        return [page(row) for row in rows(dig(body.get("web"), "results"), empty_if_absent=no_hits)]
    found = rows(body.get("results"), empty_if_absent=body.get("type") == request.type)
    return [image(row) if request.type == "images" else page(row) for row in found]


def page_filters(request: Request) -> dict[str, Any]:
    since, period = request.filters.since, request.closest_period()
    return {
        "freshness": f"p{period[0]}" if period else since and f"{since}to{request.last_day()}",
        "safesearch": request.filters.safe,
        "offset": request.page - 1 or None,
    }


def image_filters(request: Request) -> dict[str, Any]:
    request.cannot_apply("since", "site", "exclude_site")  # `site:` is sent, but not documented for images
    if request.filters.safe == "moderate":
        request.cannot_apply("safe")
        return {"safesearch": "strict"}
    return {"safesearch": request.filters.safe}


def page(row: dict[str, Any]) -> Result:
    written = row.get("page_age")
    lacks_zone = isinstance(written, str) and len(written) == len("2020-03-05T01:02:03")
    return Result(
        row.get("title"),
        row.get("url"),
        row.get("description"),
        f"{written}Z" if lacks_zone else written or row.get("age"),
        dig(row, "meta_url", "favicon"),
        source=dig(row, "profile", "name"),
    )


def image(row: dict[str, Any]) -> Result:
    return Result(
        row.get("title"),
        dig(row, "properties", "url"),
        favicon=dig(row, "meta_url", "favicon"),
        page_url=row.get("url"),
        width=dig(row, "properties", "width"),
        height=dig(row, "properties", "height"),
        thumbnail=dig(row, "thumbnail", "src"),
    )


def listed(request: Request, name: str, choices: str, *forms: str | None) -> str | None:
    """The first form of a filter's value that Brave takes."""
    for form in filter(None, forms):
        if (choice := ALIASES.get(form, form)) in choices.split():
            return choice
    request.cannot_apply(name)
    return None


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    status = STATUSES.get(str(dig(body, "error", "code")))
    if "x-subscription-token" in str(dig(body, "error", "meta")) or (body and response.status_code == 403):
        status = status or "key_rejected"
    if status in ("rate_limited", "quota"):
        resets = response.headers.get("X-RateLimit-Reset", "").split(",")  # for the second, then the month
        reset = resets[-1 if status == "quota" else 0].strip()
        return failure(response, status, retry_after=int(reset) if reset.isdecimal() else None)
    return failure(response, status) if status else None


PROVIDER = Provider(
    id="brave",
    label="Brave",
    search=search,
    requires_key=True,
    key_env=("BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"),
    base_url="https://api.search.brave.com",
    filters=("site", "exclude_site", "since", "country", "language", "safe"),
    free_results=20,
    markup="html",
    types=("web", "news", "images"),
    page_size={"web": 20, "news": 50, "images": 200},
    max_pages=10,
)
