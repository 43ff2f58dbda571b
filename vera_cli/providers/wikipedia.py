"""Wikipedia's own search: https://www.mediawiki.org/wiki/API:Search"""

from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from vera_cli.sdk import Provider, ProviderError, Request, Result, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

STATUSES = {"ratelimited": "rate_limited", "cirrussearch-query-too-long": "unsupported"}
# The editions that are not named by their language's code.
EDITIONS = {
    "fil": "tl",
    "gsw": "als",
    "lzh": "zh-classical",
    "nan": "zh-min-nan",
    "nb": "no",
    "rup": "roa-rup",
    "sgs": "bat-smg",
    "vro": "fiu-vro",
    "yue": "zh-yue",
}


def search(request: Request) -> list[Result]:
    language = request.filters.base_language or "en"
    wiki = f"https://{EDITIONS.get(language, language)}.wikipedia.org"
    response = request.http.get(
        f"{request.base_url or wiki}/w/api.php",
        headers={"User-Agent": request.user_agent_with_contact()},
        params={
            "action": "query",
            "list": "search",
            "format": "json",
            "srsearch": request.query,
            "srlimit": request.count,
        },
    )
    body = read_json(response, classify)
    # `timestamp` is the last edit, not a date of publication.
    return [
        Result(escape(row["title"]), f"{wiki}/wiki/{page_name(row['title'])}", row.get("snippet"))
        if isinstance(row.get("title"), str)
        else Result(None, None)
        for row in rows(dig(body, "query", "search"))
    ]


def page_name(title: str) -> str:
    return quote(title.replace(" ", "_"), safe="/:(),")


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    status = STATUSES.get(str(dig(body, "error", "code")))  # errors come with HTTP 200
    return failure(response, status) if status else None


PROVIDER = Provider(
    id="wikipedia",
    label="Wikipedia",
    search=search,
    filters=("language",),
    free_results=20,
    markup="html",
    page_size=500,
)
