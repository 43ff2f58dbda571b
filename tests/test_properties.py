"""Seeded properties. These call the code beneath the command line, since a process an example is too slow."""

import json
from contextlib import suppress

import pytest
import responses
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from test_providers import CONTRACTS, URL

from vera_cli.errors import VeraError
from vera_cli.extract.article import Reading
from vera_cli.net.urls import identity, web_url
from vera_cli.pages.document import Document
from vera_cli.pages.page import cut_page
from vera_cli.pages.workers.reading import read_document
from vera_cli.registry.catalog import BUILT_IN, Registry
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.batch.items import parse_item
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import FAILURES
from vera_cli.search.session import ProviderSession
from vera_cli.store import ledger
from vera_cli.store.config import Config, ProviderSettings, parse_config
from vera_cli.store.state import State
from vera_cli.text import one_line, printable

any_text = st.text(st.characters(exclude_categories=()), max_size=30)
urls = st.builds("{}{}".format, st.sampled_from(["https://", "http://a.example/", "http://[", ""]), any_text)


def nested(leaves, names):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
        max_leaves=8,
    )


REPLY_NAMES = (
    "error code detail title url link snippet content description highlights date retry_after_seconds"
)
json_values = nested(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text | urls,
    st.sampled_from(REPLY_NAMES.split()),
)


@given(
    st.sampled_from(BUILT_IN),
    st.sampled_from([200, 200, 200, 400, 429]),
    json_values,
    st.booleans(),
    st.text("0123456789.e-², GMT"),
)
def test_any_reply_gives_clean_hits_or_a_known_failure(tmp_path, provider, http, value, as_row, retry_after):
    address, _, wrap, row = CONTRACTS[provider]
    body = wrap([row | value if isinstance(value, dict) else value]) if as_row else value
    with (
        pytest.MonkeyPatch.context() as patch,
        responses.RequestsMock(assert_all_requests_are_fired=False) as service,
    ):
        patch.setenv("VERA_HOME", str(tmp_path))
        patch.setenv(f"{provider.upper()}_API_KEY", "a-long-key")
        patch.setattr(ledger, "STATE", State(in_memory=True))
        for method in ("GET", "POST"):
            service.add(method, address, json.dumps(body), status=http, headers={"Retry-After": retry_after})
        config = Config(providers={"searxng": ProviderSettings(base_url="https://searx.example")})
        attempt = ProviderSession(Registry(config).get(provider), SearchPlan(), extra_hits=True)(
            "q", CancelToken(30)
        )
    assert attempt.sent and attempt.status in ("ok", *FAILURES)
    assert attempt.retry_after is None or attempt.retry_after > 0
    for hit in attempt.hits:
        assert web_url(hit.url) == hit.url and (one_line(hit.title), one_line(hit.snippet)) == (
            hit.title,
            hit.snippet,
        )


CONFIG_NAMES = (
    "mode order provider providers exa rate enabled base_url monthly_limit ranking boost extensions"
)
toml_values = nested(
    st.booleans() | st.integers(-9, 9) | st.text() | st.sampled_from(["1/s", "ask"]),
    st.sampled_from(CONFIG_NAMES.split()),
)


@given(st.dictionaries(st.sampled_from(CONFIG_NAMES.split()), toml_values).map(tomlkit.dumps) | st.text())
def test_any_config_loads_or_is_named(text):
    try:
        assert parse_config(text).mode in ("ask", "auto", "readonly")
    except VeraError as error:
        assert error.exit_code == 2 and "config.toml" in error.message


@given(
    any_text | st.fixed_dictionaries({}, optional={"query": json_values, "id": json_values}).map(json.dumps)
)
def test_any_batch_line_gives_a_query_or_an_error(line):
    item = parse_item(7, line)
    assert (
        "line 7" in item.error.message
        if item.error
        else item.query.encode() and item.query == one_line(item.query)
    )
    json.dumps(item.id, allow_nan=False)


@given(urls)
def test_identity_ignores_tracking_and_fragments_and_nothing_else(text):
    if url := web_url(text.partition("#")[0]):
        joiner = "&" if "?" in url else "?"
        assert identity(f"{url}{joiner}utm_source=x#top") == identity(url) != identity(f"{url}{joiner}page=2")


TAGS = (
    "p div h1 h2 ul li table tr td pre code article nav script noscript svg title select template blockquote"
)
markup = st.sampled_from(
    [f"<{slash}{tag}>" for tag in TAGS.split() for slash in ("", "/")]
    + [
        "<a href='http://['>",
        "<div hidden>",
        "&#27;",
        "<!--",
        "<base href=//[>",
        "A sentence, with commas, of some length. " * 3,
    ]
)


@given(
    st.lists(markup | st.text(max_size=20), max_size=60).map("".join),
    st.sampled_from([Reading(), Reading(text=True), Reading("readability"), Reading(selector="p")]),
    st.integers(1, 200),
)
def test_paging_any_page_gives_back_its_whole_text(html, reading, size):
    with suppress(VeraError):
        article = read_document(Document("html", html.encode(), URL), reading)
        assert article.content.strip() and printable(article.content) == article.content
        parts, offset = [], 0
        while offset is not None:
            page = cut_page(URL, URL, article, offset, size)
            parts.append(page.article.content)
            offset = page.next_offset
        assert "".join(parts) == article.content
