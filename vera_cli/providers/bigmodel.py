"""BigModel (Zhipu) and Z.ai web search: https://github.com/zai-org/z-ai-sdk-python"""

import math
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from vera_cli.sdk import Provider, ProviderError, Request, Result, compact, dig, failure, read_json, rows

if TYPE_CHECKING:
    from requests import Response

STATUSES = {
    **dict.fromkeys((*range(1000, 1006), 1110, 1111, 1112, 1121, 1220), "key_rejected"),
    **dict.fromkeys((1113, *range(1308, 1312), *range(1313, 1322)), "quota"),
    **dict.fromkeys((1302, 1305, 1701), "rate_limited"),
    1301: "unsupported",
}
INTERNATIONAL_ENGINE = "search-prime"


def search(request: Request) -> list[Result]:
    on_z_ai = urlsplit(request.base_url).hostname == "api.z.ai"
    engine = request.settings["engine"] or (INTERNATIONAL_ENGINE if on_z_ai else "search_std")
    in_china = engine != INTERNATIONAL_ENGINE
    if in_china and len(request.query) > 70:
        raise ProviderError("unsupported", "takes queries of at most 70 characters")
    sites, period = request.filters.site, request.covering_period()
    if len(sites) > 1:
        request.cannot_apply("site")
    tens = math.ceil(min(request.wanted, request.count) / 10) * 10  # Sogou takes nothing else
    response = request.http.post(
        f"{request.base_url}/api/paas/v4/web_search",
        headers={"Authorization": f"Bearer {request.key}"},
        json=compact(
            search_engine=engine,
            search_query=request.query,
            count=tens if engine == "search_pro_sogou" else request.count,
            search_domain_filter=sites[0] if len(sites) == 1 else None,
            search_recency_filter=period and f"one{period.title()}",
            **({"search_intent": False, "content_size": "medium"} if in_china else {}),
        ),
    )
    return [
        Result(
            row.get("title"), row.get("link"), row.get("content"), row.get("publish_date"), row.get("icon")
        )
        for row in rows(read_json(response, classify).get("search_result"))
    ]


def classify(response: Response, body: dict[str, Any]) -> ProviderError | None:
    code = str(dig(body, "error", "code"))
    if not code.isdecimal():
        return None
    return failure(response, STATUSES.get(int(code)), f"code {code}, {dig(body, 'error', 'message')}")


PROVIDER = Provider(
    id="bigmodel",
    label="BigModel",
    search=search,
    requires_key=True,
    key_env=("BIGMODEL_API_KEY", "ZHIPU_API_KEY"),
    base_url="https://open.bigmodel.cn",
    filters=("site", "since"),
    free_results=50,
    page_size=50,
)
