"""Tavily search: https://docs.tavily.com/documentation/api-reference/endpoint/search"""

from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

# Tavily takes a country's English name. For any other country the user gets a warning.
COUNTRIES = dict(
    entry.split(" ", 1)
    for entry in [
        "AE united arab emirates",
        "AR argentina",
        "AT austria",
        "AU australia",
        "BD bangladesh",
        "BE belgium",
        "BG bulgaria",
        "BR brazil",
        "CA canada",
        "CH switzerland",
        "CL chile",
        "CN china",
        "CO colombia",
        "CZ czech republic",
        "DE germany",
        "DK denmark",
        "EE estonia",
        "EG egypt",
        "ES spain",
        "FI finland",
        "FR france",
        "GB united kingdom",
        "GR greece",
        "HR croatia",
        "HU hungary",
        "ID indonesia",
        "IE ireland",
        "IL israel",
        "IN india",
        "IS iceland",
        "IT italy",
        "JP japan",
        "KE kenya",
        "KR south korea",
        "LT lithuania",
        "LU luxembourg",
        "LV latvia",
        "MA morocco",
        "MX mexico",
        "MY malaysia",
        "NG nigeria",
        "NL netherlands",
        "NO norway",
        "NZ new zealand",
        "PE peru",
        "PH philippines",
        "PK pakistan",
        "PL poland",
        "PT portugal",
        "RO romania",
        "RS serbia",
        "RU russia",
        "SA saudi arabia",
        "SE sweden",
        "SG singapore",
        "SI slovenia",
        "SK slovakia",
        "TH thailand",
        "TR turkey",
        "TW taiwan",
        "UA ukraine",
        "US united states",
        "VN vietnam",
        "ZA south africa",
    ]
)
OF_TYPE: dict[str, dict[str, object]] = {
    "news": {"topic": "news"},
    "images": {"include_images": True, "include_image_descriptions": True},
}


def search(request: Request) -> list[Result]:
    filters, period = request.filters, request.closest_period()
    country = None if request.type == "news" else COUNTRIES.get(filters.country or "")
    if not country:
        request.cannot_apply("country")
    keyless = {"X-Tavily-Access-Mode": "keyless"}
    response = request.http.post(
        f"{request.base_url}/search",
        headers={"Authorization": f"Bearer {request.key}"} if request.key else keyless,
        json=compact(
            query=request.query,
            search_depth="basic",
            max_results=request.count,
            include_favicon=True,
            include_published_date=True,
            include_domains=filters.site,
            exclude_domains=filters.exclude_site,
            time_range=period,
            start_date=None if period else filters.since and str(filters.since),
            country=country,
            language=filters.base_language,
            filter_by_language=filters.language and True,
            safe_search=filters.safe and filters.safe != "off",
            **OF_TYPE.get(request.type, {}),
        ),
    )
    body = read_json(response, classify)
    if request.type == "images":
        return images(request, body)
    return [
        Result(
            row.get("title"),
            row.get("url"),
            row.get("content"),
            row.get("published_date"),
            row.get("favicon"),
        )
        for row in rows(body.get("results"), empty_if_absent="query" in body)
    ]


def images(request: Request, body: dict[str, Any]) -> list[Result]:
    """They come beside a web search, with no page and no size, and nothing says that its filters hold."""
    request.cannot_apply("site", "exclude_site", "since")
    found = body.get("images")
    if isinstance(found, list):
        found = [{"url": one} if isinstance(one, str) else one for one in found]
    return [Result(row.get("description"), row.get("url")) for row in rows(found, "query" in body)]


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    code, message, wait = (dig(body, "error", name) for name in ("code", "message", "retry_after_seconds"))
    # A keyless refusal tells its reader to pay. An agent may be the reader, so those words are left out.
    if "cap" in (words := str(code).split("_")):
        span = next((f"{word} " for word in words if word in ("hourly", "daily", "weekly", "monthly")), "")
        return failure(response, "quota", f"the {span}keyless limit is reached", wait)
    if dig(body, "error", "next_actions"):
        message = None
    status = "quota" if response.status_code in (432, 433) else None
    if response.status_code == 400 and "too long" in str(body.get("detail") or message):
        status = "unsupported"
    if code:
        return failure(response, status, f"{code}, {message}" if message else str(code), wait)
    return failure(response, status) if status else None


PROVIDER = Provider(
    id="tavily",
    label="Tavily",
    search=search,
    requires_key=True,
    key_env="TAVILY_API_KEY",
    base_url="https://api.tavily.com",
    filters=("site", "exclude_site", "since", "country", "language", "safe"),
    free_results=20,
    max_query_chars=400,
    markup="markdown",
    types=("web", "news", "images"),
    page_size=20,
)
