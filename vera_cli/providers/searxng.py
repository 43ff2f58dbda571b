"""A SearXNG server of the user's choice: https://github.com/searxng/searxng"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

# A word that starts with one of these picks an engine, a language or a timeout, or redirects to another site.
COMMAND = re.compile(r"(?<!\S)[!?:<]\S+")
REGION_OF_SCRIPT = {"hans": "CN", "hant": "TW"}


def search(request: Request) -> list[Result]:
    filters = request.filters
    language = locale(request)
    response = request.http.get(
        f"{request.base_url}/search",
        # The limiter wants an Accept-Language, and one that names a language sets that of the search.
        headers={"Accept": "application/json, text/html;q=0.5", "Accept-Language": language or "*"},
        params=compact(
            q=COMMAND.sub(r'"\g<0>"', request.query_with_sites()),
            format="json",
            categories=None if request.type == "web" else request.type,
            pageno=request.page if request.page > 1 else None,
            language=language,
            time_range=request.covering_period(),
            safesearch=filters.safe and ("off", "moderate", "strict").index(filters.safe),
        ),
    )
    body = read_json(response, classify)
    found = rows(body.get("results"))
    boxes = list(answer_boxes(body)) if request.type == "web" and request.page == 1 else []
    linked = [box for box in boxes if box.url]
    if not found:
        if down := body.get("unresponsive_engines"):
            reasons = ", ".join(": ".join(map(str, engine)) for engine in down)
            if not linked:
                raise ProviderError("service_error", f"no results, and engines failed ({reasons})")
            request.warn(f"engines failed ({reasons})")
        request.warn_of(
            [f"an answer with no page: {box.snippet}" for box in boxes if box.snippet and not box.url]
        )
    if request.type != "web" and found and all(row.get("category") == "general" for row in found):
        raise ProviderError("unsupported", f"the server has no engine for {request.type}")  # it fell back
    return [image(row) if request.type == "images" else page(row) for row in found] + linked


def answer_boxes(body: dict[str, Any]) -> Iterator[Result]:
    """Infoboxes and direct answers. Some engines, Wikipedia among them, give their page only in this way."""
    for name in ("infoboxes", "answers"):
        for box in listed if isinstance(listed := body.get(name), list) else ():
            box = box if isinstance(box, dict) else {"answer": box}  # older servers give only the text
            links = [box.get("url"), box.get("id"), *(dig(link, "url") for link in box.get("urls") or ())]
            url = next((link for link in map(with_scheme, links) if re.match("https?://", str(link))), None)
            yield Result(box.get("infobox"), url, box.get("content") or box.get("answer"))


def page(row: dict[str, Any]) -> Result:
    published = row.get("pubdate") or row.get("publishedDate")  # older servers word the second for people
    return Result(row.get("title"), row.get("url"), row.get("content"), published)


def image(row: dict[str, Any]) -> Result:
    # Older servers give the size as part of the format.
    size = re.search(r"(\d{1,6}) ?[x×] ?(\d{1,6})", str(row.get("resolution") or row.get("img_format")))
    return page(row)._replace(
        url=with_scheme(row.get("img_src")),
        page_url=row.get("url"),
        width=int(size[1]) if size else None,
        height=int(size[2]) if size else None,
        thumbnail=with_scheme(row.get("thumbnail_src")),
    )


def with_scheme(url: Any) -> Any:
    return f"https:{url}" if str(url).startswith("//") else url


def locale(request: Request) -> str | None:
    """The language and country as `de` or `de-CH`. The server refuses any other form, such as a script."""
    filters = request.filters
    variant = (filters.language or "").partition("-")[2]
    region = (
        REGION_OF_SCRIPT.get(variant) or filters.country or (variant.upper() if len(variant) == 2 else None)
    )
    if not filters.language or region != filters.country:
        request.cannot_apply("country")  # a region is only ever part of a language
    return f"{filters.base_language}-{region}" if filters.language and region else filters.base_language


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    if response.status_code == 403:
        return failure(
            response, "blocked", "JSON is off; add json to search.formats in the server's settings"
        )
    if response.status_code == 401:
        return failure(response, "blocked", "the server wants a login; put user:password@ in the base URL")
    if response.status_code == 302 and response.headers.get("Location") == "/":
        return failure(response, "blocked", "the server's limiter takes vera for a bot")
    return None


PROVIDER = Provider(
    id="searxng",
    label="SearXNG",
    search=search,
    requires_base_url=True,
    filters=("site", "exclude_site", "since", "country", "language", "safe"),
    free_results=20,
    types=("web", "news", "images"),
    page_size=100,  # it takes no count, and a page holds whatever the engines gave
    max_pages=10,
)
