"""One contract for every built-in provider.

The replies in this file are written from each service's documentation, not recorded.
"""

import json
from datetime import date, timedelta
from html import escape
from urllib.parse import unquote_plus

import pytest
import responses

from tests.runner import KEY, SHARED
from tests.servers import reply
from vera_cli import __version__
from vera_cli.api import Vera
from vera_cli.registry.catalog import BUILT_IN

URL = "https://en.wikipedia.org/wiki/Tide_table"
TITLE, SNIPPET = "Tide table", "High water at noon"


def under(*path):
    def wrap(rows):
        for name in reversed(path):
            rows = {name: rows}
        return rows

    return wrap


def atom(rows, total=None):
    """A feed as arXiv writes it, with an element for each field of a row."""
    entries = "".join(
        "<entry>" + "".join(f"<{name}>{escape(str(row[name]))}</{name}>" for name in row) + "</entry>"
        if isinstance(row, dict)
        else "<entry/>"
        for row in rows
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"><title>arXiv Query</title>'
        f"<opensearch:totalResults>{total or len(rows)}</opensearch:totalResults>{entries}</feed>"
    )


def as_body(reply):
    return reply.encode(errors="replace") if isinstance(reply, str) else json.dumps(reply)


UNPACED = "".join(f'[providers.{name}]\nrate = "1000/s"\n' for name in ("arxiv", "hackernews", "keenable"))

# id: (URL, key header, the response around the rows, one row)
CONTRACTS = {
    "brave": (
        "https://api.search.brave.com/res/v1/web/search",
        "X-Subscription-Token",
        under("web", "results"),
        {"title": TITLE, "url": URL, "description": "<strong>High</strong> water at noon"},
    ),
    "exa": (
        "https://api.exa.ai/search",
        "x-api-key",
        under("results"),
        {"title": TITLE, "url": URL, "highlights": ["High water", "at noon"]},
    ),
    "tavily": (
        "https://api.tavily.com/search",
        "Authorization",
        under("results"),
        {"title": TITLE, "url": URL, "content": "## **High** water at noon"},
    ),
    "tavily-keyless": (
        "https://api.tavily.com/search",
        None,
        under("results"),
        {"title": TITLE, "url": URL, "content": SNIPPET},
    ),
    "bigmodel": (
        "https://open.bigmodel.cn/api/paas/v4/web_search",
        "Authorization",
        under("search_result"),
        {"title": TITLE, "link": URL, "content": SNIPPET},
    ),
    "searxng": (
        "https://searx.example/search",
        None,
        under("results"),
        {"title": TITLE, "url": URL, "content": SNIPPET},
    ),
    "serper": (
        "https://google.serper.dev/search",
        "X-API-KEY",
        under("organic"),
        {"title": TITLE, "link": URL, "snippet": SNIPPET},
    ),
    "kagi": (
        "https://kagi.com/api/v1/search",
        "Authorization",
        under("data", "search"),
        {"title": TITLE, "url": URL, "snippet": SNIPPET},
    ),
    "perplexity": (
        "https://api.perplexity.ai/search",
        "Authorization",
        under("results"),
        {"title": TITLE, "url": URL, "snippet": SNIPPET},
    ),
    "parallel": (
        "https://api.parallel.ai/v1/search",
        "x-api-key",
        under("results"),
        {"title": TITLE, "url": URL, "excerpts": [SNIPPET]},
    ),
    "firecrawl": (
        "https://api.firecrawl.dev/v2/search",
        "Authorization",
        under("data", "web"),
        {"title": TITLE, "url": URL, "description": SNIPPET},
    ),
    "marginalia": (
        "https://api2.marginalia-search.com/search",
        "API-Key",
        under("results"),
        {"title": TITLE, "url": URL, "description": SNIPPET},
    ),
    "wikipedia": (
        "https://en.wikipedia.org/w/api.php",
        None,
        under("query", "search"),
        {"title": TITLE, "snippet": '<span class="searchmatch">High</span> water at noon'},
    ),
    "hackernews": (
        "https://hn.algolia.com/api/v1/search",
        None,
        under("hits"),
        {"title": TITLE, "url": URL, "objectID": "1", "story_text": "High <i>water</i><p>at noon"},
    ),
    "arxiv": (
        "https://export.arxiv.org/api/query",
        None,
        atom,
        {"title": "Tide\n  table", "id": URL, "summary": SNIPPET},
    ),
    "keenable": (
        "https://api.keenable.ai/v1/search",
        "X-API-Key",
        under("results"),
        {"title": TITLE, "url": URL, "description": "", "snippet": SNIPPET},
    ),
}


def search(vera, server, provider, *options, query="tides"):
    name = provider.replace("-", "_")
    vera.use(**{name: server})
    return vera("search", "-p", provider, query, *options)


def sent(server):
    return unquote_plus(server.requests[-1].path) + server.requests[-1].body.decode()


def test_every_provider_has_a_contract():
    assert sorted(CONTRACTS) == BUILT_IN


@pytest.mark.parametrize("provider", BUILT_IN)
def test_contract(vera, serve, provider):
    _, key_header, wrap, row = CONTRACTS[provider]
    vera.config.write_text(UNPACED)
    server = serve(reply(wrap([row])))
    (hit,) = search(vera, server, provider).json["results"]
    assert (hit["title"], hit["url"], hit["snippet"]) == (TITLE, URL, SNIPPET)
    assert "tides" in sent(server) and KEY not in sent(server)
    holding_key = [name.lower() for name, value in server.requests[0].headers.items() if KEY in value]
    assert holding_key == ([key_header.lower()] if key_header else [])

    server.routes["*"] = reply(wrap([]))
    empty = search(vera, server, provider)
    assert (empty.code, empty.json["provider"], empty.urls) == (0, provider, [])

    # A batch meets each bad response in one process.
    bad = {
        "html": reply("<h1>Proxy</h1>"),
        "bare": reply({}),
        "shape": reply(wrap("x")),
        "rows": reply(wrap([7])),
        "down": reply("", 503),
    }
    server.routes["*"] = lambda handler: next(
        bad[name] for name in bad if f"q-{name}" in handler.path + handler.body.decode()
    )(handler)
    run = vera("search", "-p", provider, "--batch", "-", stdin="\n".join(f"q-{name}" for name in bad))
    assert [line["error"]["kind"] for line in run.lines] == ["service_error"] * len(bad)

    if key_header:
        server.routes["*"] = reply({"message": f"bad key {KEY}"}, 401)
        assert search(vera, server, provider).code == 4
    server.routes["*"] = reply("slow down", 429)
    assert search(vera, server, provider).code == 5


def ask(provider, monkeypatch, tmp_path, base_url=None, query="tides"):
    """Calls the provider in this process, the only way to see a request to its real URL."""
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"VERA_{provider.upper()}_BASE_URL", base_url or "")
    with Vera(tmp_path) as library:
        return library.search(query, provider=provider, no_rank=True).results


@responses.activate
@pytest.mark.parametrize("provider", BUILT_IN)
def test_real_address(provider, monkeypatch, tmp_path):
    address, _, wrap, row = CONTRACTS[provider]
    for method in ("GET", "POST"):
        responses.add(method, address, as_body(wrap([row])))
    base_url = "https://searx.example" if provider == "searxng" else None
    assert [result.url for result in ask(provider, monkeypatch, tmp_path, base_url)] == [URL]


@responses.activate
def test_bigmodel_speaks_the_international_hosts_dialect(monkeypatch, tmp_path):
    responses.post("https://api.z.ai/api/paas/v4/web_search", json={"search_result": []})
    ask("bigmodel", monkeypatch, tmp_path, "https://api.z.ai", query="x" * 100)
    body = json.loads(responses.calls[0].request.body)
    assert body == {"search_engine": "search-prime", "search_query": "x" * 100, "count": 5}


def coded(code):
    return {"error": {"code": code, "detail": "quota detail", "message": "why"}}


def invalid(*place):
    return {"error": {"code": "VALIDATION", "meta": {"errors": [{"loc": place, "type": "missing"}]}}}


@pytest.mark.parametrize(
    ("provider", "http", "body", "status"),
    [
        ("brave", 422, coded("SUBSCRIPTION_TOKEN_INVALID"), "key_rejected"),
        ("brave", 422, coded("VALIDATION"), "service_error"),
        ("brave", 422, invalid("header", "x-subscription-token"), "key_rejected"),
        ("brave", 422, invalid("query", "count"), "service_error"),
        ("brave", 429, coded("RATE_LIMITED"), "rate_limited"),
        ("brave", 429, {"error": {"code": "RATE_LIMITED", "meta": {"quota_limit": 9}}}, "rate_limited"),
        ("exa", 401, {"error": "who?", "tag": "INVALID_API_KEY"}, "key_rejected"),
        ("tavily", 401, {"detail": {"error": "who?"}}, "key_rejected"),
        ("tavily", 422, {"detail": [{"loc": ["body", "query"], "msg": "not text"}]}, "service_error"),
        ("tavily", 432, coded("plan_spent"), "quota"),
        ("brave", 429, coded("QUOTA_LIMITED"), "quota"),
        ("brave", 402, coded("USAGE_LIMIT_EXCEEDED"), "quota"),
        ("brave", 200, {"type": "search"}, "ok"),
        ("brave", 200, {"type": "search", "web": None}, "ok"),
        ("exa", 402, {"error": "pay", "tag": "X402_PAYMENT_REQUIRED"}, "key_rejected"),
        ("exa", 402, {"error": "spent", "tag": "NO_MORE_CREDITS"}, "quota"),
        ("exa", 403, {"error": "no", "tag": "PROHIBITED_CONTENT"}, "unsupported"),
        ("tavily", 432, {"detail": {"error": "spent"}}, "quota"),
        ("tavily", 433, {"detail": {"error": "spent"}}, "quota"),
        ("tavily", 200, {"query": "tides"}, "ok"),
        ("tavily-keyless", 429, coded("daily_cap_reached"), "quota"),
        ("bigmodel", 429, coded("1113"), "quota"),
        ("bigmodel", 429, coded("1302"), "rate_limited"),
        ("bigmodel", 200, coded("1000"), "key_rejected"),
        ("bigmodel", 200, coded("1703"), "service_error"),
        ("searxng", 403, "<h1>Forbidden</h1>", "blocked"),
        ("searxng", 200, {"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]}, "service_error"),
        ("serper", 403, {"message": "Unauthorized."}, "key_rejected"),
        ("serper", 400, {"message": "Not enough credits"}, "quota"),
        ("perplexity", 401, {"error": {"type": "insufficient_quota", "code": 401}}, "quota"),
        ("perplexity", 401, coded("insufficient_quota"), "quota"),
        ("perplexity", 401, {"error": {"type": "invalid_api_key", "code": 401}}, "key_rejected"),
        ("kagi", 400, {"data": None, "errors": [{"code": "general.invalid_token"}]}, "key_rejected"),
        ("kagi", 400, {"error": [{"code": "general.invalid_token"}]}, "key_rejected"),
        ("kagi", 400, {"errors": [{"code": "search.bad_filter"}]}, "service_error"),
        ("firecrawl", 429, {"error": "spent", "reason": "requests"}, "quota"),
        ("firecrawl", 429, {"error": "too fast"}, "rate_limited"),
        ("marginalia", 429, "Daily Limit Exceeded", "quota"),
        ("marginalia", 429, "QPM Limit Exceeded", "rate_limited"),
        ("wikipedia", 200, coded("cirrussearch-query-too-long"), "unsupported"),
    ],
)
def test_services_own_codes(vera, serve, provider, http, body, status):
    run = search(vera, serve(reply(body, http)), provider)
    assert run.statuses == [(provider, status)]
    if body == coded("VALIDATION"):
        assert "quota detail" in run.err


@pytest.mark.skipif(not SHARED.exists(), reason="needs the recorded replies")
@pytest.mark.parametrize(
    ("provider", "sample", "status"),
    [
        ("brave", "brave/search_200", "ok"),
        ("brave", "brave/error_422_bad_key", "key_rejected"),
        ("brave", "brave/error_422_missing_key", "key_rejected"),
        ("brave", "brave/error_429_rate_limited", "rate_limited"),
        ("exa", "exa/search_200_highlights", "ok"),
        ("exa", "exa/search_200_no_contents", "ok"),
        ("exa", "exa/error_401_bad_key", "key_rejected"),
        ("tavily", "tavily/search_200_basic", "ok"),
        ("tavily", "tavily/error_401_bad_key", "key_rejected"),
        ("tavily", "tavily/error_422_validation", "service_error"),
        ("tavily-keyless", "tavily/error_429_keyless_cap", "quota"),
    ],
)
def test_recorded_replies(vera, serve, provider, sample, status):
    body = json.loads((SHARED / "samples" / f"{sample}.json").read_text())
    run = search(vera, serve(reply(body, int(sample.split("_")[1]))), provider)
    assert run.statuses == [(provider, status)]
    assert bool(run.urls) == (status == "ok")
    assert "<strong>" not in run.out and "x402" not in run.out


@pytest.mark.parametrize(
    ("provider", "expected", "unapplied"),
    [
        (
            "brave",
            ["site:wikipedia.org", "freshness=pw", "country=JP", "search_lang=jp", "safesearch=strict"],
            [],
        ),
        (
            "exa",
            ['"includeDomains": ["wikipedia.org"]', f"{date.today() - timedelta(7)}T", '"moderation": true'],
            ["language"],
        ),
        (
            "tavily",
            ['"time_range": "week"', '"country": "japan"', '"language": "ja"', '"safe_search": true'],
            [],
        ),
        ("bigmodel", ['"search_domain_filter": "wikipedia.org"', "oneWeek"], ["country", "language", "safe"]),
        ("searxng", ["site:wikipedia.org", "time_range=week", "language=ja-JP", "safesearch=2"], []),
        ("serper", ["site:wikipedia.org", "qdr:w", '"gl": "jp"', '"hl": "ja"'], ["safe"]),
        (
            "kagi",
            [
                '"sites_included": ["wikipedia.org"]',
                "tides site:wikipedia.org",
                '"region": "jp"',
                '"safe_search": true',
            ],
            ["language"],
        ),
        ("perplexity", ['"search_recency_filter": "week"', '"search_language_filter": ["ja"]'], ["safe"]),
        ("parallel", ['"include_domains": ["wikipedia.org"]', "after_date"], ["language", "safe"]),
        ("firecrawl", ['"includeDomains": ["wikipedia.org"]', "qdr:w", '"safe": true'], ["language"]),
        ("marginalia", ["nsfw=1", "lang=ja"], ["site", "since", "country"]),
        ("wikipedia", [], ["site", "since", "country", "safe"]),
        ("hackernews", ["search_by_date", "created_at_i>="], ["site", "country", "language", "safe"]),
        ("arxiv", ["submittedDate:[", "sortBy=submittedDate"], ["site", "country", "language", "safe"]),
        (
            "keenable",
            ['"site": "wikipedia.org"', f'"{date.today() - timedelta(7)}"', '"moderation": "strict"'],
            ["country", "language"],
        ),
    ],
)
def test_filters_are_translated_or_named(vera, serve, provider, expected, unapplied):
    _, _, wrap, row = CONTRACTS[provider]
    server = serve(reply(wrap([row])))
    filters = "--site Wikipedia.org --since week --country jp --language JA --safe strict"
    run = search(vera, server, provider, *filters.split())
    assert [part for part in expected if part not in sent(server)] == []
    assert [warning.split("--")[1].split()[0].strip(";") for warning in run.json["warnings"]] == unapplied
    assert all(warning in run.err for warning in run.json["warnings"])


def test_a_value_outside_a_closed_list_is_named_and_not_sent(vera, serve):
    server = serve(reply({"type": "search"}))
    run = search(vera, server, "brave", "--country", "IS")
    assert run.json["warnings"] == ["brave cannot apply --country"]
    assert "country" not in server.requests[0].params


def test_searxng_does_not_read_the_query_as_commands(vera, serve):
    server = serve(reply({"results": []}))
    search(vera, server, "searxng", query="css !important :de !!g a != b")
    assert server.requests[0].query == 'css "!important" ":de" "!!g" a "!=" b'


@pytest.mark.parametrize(
    ("provider", "length"), [("tavily", 401), ("bigmodel", 71), ("firecrawl", 501), ("parallel", 201)]
)
def test_a_query_is_never_cut_to_fit(vera, serve, provider, length):
    server = serve()
    run = search(vera, server, provider, query="x" * length)
    assert (run.code, run.statuses, server.requests) == (2, [(provider, "unsupported")], [])


def answering(serve, provider, **more):
    """A server that gives the provider's one good hit, with `more` beside it."""
    _, _, wrap, row = CONTRACTS[provider]
    return serve(reply(wrap([row]) | more))


def test_optional_fields_may_be_missing_or_null(vera, serve):
    rows = [{"id": URL, "url": URL}, {"url": "https://b.example/", "title": "", "publishedDate": None}]
    found = search(vera, serve(reply({"results": rows})), "exa", "--no-rank").json["results"]
    assert [(hit["title"], hit["snippet"], hit["published"]) for hit in found] == [
        ("en.wikipedia.org", "", None),
        ("b.example", "", None),
    ]


def test_brave_reads_entities_icons_and_either_date(vera, serve):
    icon = "https://icons.example/a.png"
    rows = [
        {"url": URL, "title": "Jo&#x27;s", "page_age": "2020-03-05T01:02:03", "meta_url": {"favicon": icon}},
        {"url": "https://b.example/", "title": "B", "age": "March 6, 2020"},
    ]
    body = {
        "type": "search",
        "web": {"results": rows},
        "videos": {"results": [{"url": "https://v.example/"}]},
    }
    first, second = search(vera, serve(reply(body)), "brave").json["results"]
    assert (first["title"], first["published"], first["favicon"]) == ("Jo's", "2020-03-05", icon)
    assert second["published"] == "2020-03-06"


def test_perplexity_is_asked_in_its_cheap_mode_unless_engine_is_set(vera, serve):
    search(vera, server := answering(serve, "perplexity"), "perplexity")
    vera.config.write_text('[providers.perplexity]\nengine = "web"')
    search(vera, server, "perplexity")
    asked = [(seen.json["search_type"], seen.json["search_context_size"]) for seen in server.requests]
    assert asked == [("fast", "low"), ("web", "low")]


@pytest.mark.parametrize(
    ("option", "given", "asked"),
    [("--site", 20, 20), ("--site", 21, 0), ("--exclude-site", 20, 20), ("--exclude-site", 21, 20)],
)
def test_perplexity_gets_at_most_20_domains(vera, serve, option, given, asked):
    domains = ",".join(f"site{number}.example" for number in range(given))
    run = search(vera, server := answering(serve, "perplexity"), "perplexity", option, domains)
    assert len(server.requests[0].json.get("search_domain_filter", ())) == asked
    assert (f"cannot apply {option};" in run.err) == (given > asked)


def test_kagi_can_turn_safe_search_off(vera, serve):
    search(vera, server := answering(serve, "kagi"), "kagi", "--safe", "off")
    assert server.requests[0].json["safe_search"] is False


def test_firecrawl_takes_a_date(vera, serve):
    run = search(vera, server := answering(serve, "firecrawl"), "firecrawl", "--since", "2020-03-05")
    assert server.requests[0].json["tbs"] == f"cdr:1,cd_min:03/05/2020,cd_max:{date.today():%m/%d/%Y}"
    assert run.json["warnings"] == []


PITCH = {"message": "Sign up and pay", "retry_after_seconds": 600, "next_actions": [{"type": "signup"}]}


@pytest.mark.parametrize(
    ("provider", "body", "status"),
    [
        ("firecrawl", {"error": "Sign up", "reason": "credits", "retry_after_seconds": 600}, "quota"),
        ("tavily-keyless", {"error": {"code": "daily_cap_reached", **PITCH}}, "quota"),
        ("tavily-keyless", {"error": {"code": "hourly_cap_reached", **PITCH}}, "quota"),
        ("tavily-keyless", {"error": {"code": "monthly_cap_reached_bonus_eligible", **PITCH}}, "quota"),
        ("tavily-keyless", {"error": {"code": "over_capacity", **PITCH}}, "rate_limited"),
    ],
)
def test_a_keyless_cap_is_waited_out_and_its_sales_pitch_left_out(vera, serve, provider, body, status):
    server = serve(reply(body, 429))
    for _ in range(2):
        run = search(vera, server, provider)
        assert run.statuses == [(provider, status)] and "Sign up" not in run.out + run.err
    assert len(server.requests) == 1


def test_tavily_keeps_the_message_beside_a_code(vera, serve):
    assert "bad_country, why" in search(vera, serve(reply(coded("bad_country"), 400)), "tavily").err


def test_a_batch_does_not_retry_marginalias_daily_limit(vera, serve):
    vera.use(marginalia=(server := serve(reply("Daily Limit Exceeded", 429))))
    run = vera("search", "-p", "marginalia", "--batch", "-", "--jobs", "1", stdin="a\nb\n", timeout=20)
    assert ([line["error"]["kind"] for line in run.lines], len(server.requests)) == (["quota"] * 2, 1)


@pytest.mark.parametrize(
    ("options", "language", "warned"),
    [
        ("", None, False),
        ("--country DE", None, True),
        ("--language zh-hans", "zh-CN", False),
        ("--language zh-Hant --country TW", "zh-TW", False),
        ("--language zh-hant --country US", "zh-TW", True),
        ("--language pt-br", "pt-BR", False),
        ("--language sr-latn", "sr", False),
    ],
)
def test_searxng_gets_a_language_only_in_a_form_that_it_takes(vera, serve, options, language, warned):
    run = search(vera, server := answering(serve, "searxng"), "searxng", *options.split())
    (seen,) = server.requests
    assert (seen.params.get("language"), seen.headers["Accept-Language"]) == (language, language or "*")
    assert bool(run.json["warnings"]) == warned


@pytest.mark.parametrize(
    ("options", "language"),
    [
        ("pt --country PT", "pt-pt"),
        ("pt", "pt-br"),
        ("pt-br --country PT", "pt-br"),
        ("zh --country TW", "zh-hant"),
        ("en --country GB", "en-gb"),
        ("de --country AT", "de"),
    ],
)
def test_the_country_picks_braves_variant_of_a_language(vera, serve, options, language):
    search(vera, server := answering(serve, "brave"), "brave", "--language", *options.split())
    assert server.requests[0].params["search_lang"] == language


@pytest.mark.parametrize(
    ("provider", "field"), [("parallel", "warnings"), ("exa", "notices"), ("exa", "warnings")]
)
def test_a_services_warnings_are_passed_on(vera, serve, provider, field):
    notes = [
        {"message": f"Ignored\nthe filter of {KEY}\x07"},
        {"code": "RELAXED"},
        "plain",
        None,
        {"message": 7},
    ]
    run = search(vera, answering(serve, provider, **{field: notes}), provider)
    said = [f"{provider}: {text}" for text in ("Ignored the filter of [key]", "RELAXED", "plain")]
    assert (run.urls, run.json["warnings"]) == ([URL], said) and said[0] in run.err


def test_warnings_are_few_and_short(vera, serve):
    run = search(vera, answering(serve, "exa", notices=[f"{n} {'x' * 900}" for n in range(50)]), "exa")
    assert len(run.json["warnings"]) == 5 and max(map(len, run.json["warnings"])) < 450


@pytest.mark.parametrize(
    ("language", "edition"), [("nb", "no"), ("fil-ph", "tl"), ("yue", "zh-yue"), ("pt-br", "pt")]
)
def test_wikipedias_editions(vera, serve, language, edition):
    run = search(vera, answering(serve, "wikipedia"), "wikipedia", "--language", language)
    assert run.urls == [f"https://{edition}.wikipedia.org/wiki/Tide_table"]


@pytest.mark.parametrize(
    ("config", "comment"),
    [
        ("", ""),
        ('contact = "ann@a.example"', " (ann@a.example)"),
        (
            'contact = "ann@a.example"\n[providers.wikipedia]\ncontact = "https://b.example"',
            " (https://b.example)",
        ),
    ],
)
def test_wikipedia_gets_the_contact(vera, serve, config, comment):
    vera.config.write_text(config)
    search(vera, server := answering(serve, "wikipedia"), "wikipedia")
    assert server.requests[0].headers["User-Agent"] == f"vera/{__version__}{comment}"


def test_no_other_provider_gets_the_contact(vera, serve):
    vera.config.write_text('contact = "ann@a.example"')
    others, server = [name for name in BUILT_IN if name != "wikipedia"], serve(reply("", 500))
    vera.use(**{name.replace("-", "_"): server for name in others})
    vera("search", "q", *(f"--provider={name}" for name in others))
    assert len(server.requests) == len(others)
    assert not [seen for seen in server.requests if "a.example" in f"{seen.path}{seen.headers}{seen.body}"]


@pytest.mark.parametrize("contact", ["a\\r\\nX-More: b", "ann (home)", "änn@a.example"])
def test_a_contact_that_would_break_the_header_is_refused(vera, serve, contact):
    vera.config.write_text(f'contact = "{contact}"')
    run = search(vera, server := serve(), "wikipedia")
    assert (run.code, server.requests) == (2, []) and "contact" in run.err


def test_parallel_applies_both_lists_of_sites(vera, serve):
    options = ("--site", "wikipedia.org", "--exclude-site", "de.wikipedia.org")
    run = search(vera, server := answering(serve, "parallel"), "parallel", *options)
    assert run.json["warnings"] == [] and '"exclude_domains": ["de.wikipedia.org"]' in sent(server)


def test_kagi_is_asked_for_whole_pages_and_cut_here(vera, serve):
    server = serve(reply({"data": {"search": [{"url": f"{URL}{number}"} for number in range(30)]}}))
    assert len(search(vera, server, "kagi", "-n", 3).urls) == 3 and "limit" not in server.requests[0].json


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("searxng", {"infoboxes": [{"infobox": TITLE, "id": URL, "content": SNIPPET}]}),
        ("searxng", {"infoboxes": [{"id": "Q23384", "content": SNIPPET, "urls": [{"url": URL}]}]}),
        ("searxng", {"answers": [{"answer": SNIPPET, "url": URL}], "unresponsive_engines": [["a", "down"]]}),
        ("kagi", {"data": {"infobox": [{"url": "/search?q=x"}, {"url": URL, "snippet": SNIPPET}]}}),
    ],
)
def test_an_infobox_is_a_hit(vera, serve, provider, body):
    run = search(vera, serve(reply({"results": [], **body})), provider)
    assert [(hit["url"], hit["snippet"]) for hit in run.json["results"]] == [(URL, SNIPPET)]
    assert bool(run.json["warnings"]) == ("unresponsive_engines" in body)


def test_an_answer_with_no_page_is_passed_on(vera, serve):
    run = search(vera, serve(reply({"results": [], "answers": ["42"]})), "searxng")
    assert (run.urls, run.json["warnings"]) == ([], ["searxng: an answer with no page: 42"])
