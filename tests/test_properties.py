"""Seeded properties. These call the library, since a process an example is too slow."""

import json
from pathlib import Path

import pytest
import responses
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from tests.providers.test_contract import CONTRACTS, UNPACED, as_body
from vera_cli.api import Vera
from vera_cli.errors import VeraError
from vera_cli.net.client import as_failure
from vera_cli.net.urls import identity, web_url
from vera_cli.registry.catalog import BUILT_IN
from vera_cli.runs.inputs.items import ItemMaker
from vera_cli.search import session
from vera_cli.search.results import FAILURES
from vera_cli.store.config import parse_config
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


def noting_crash(error, crashes):
    """vera reports a provider that crashes as a service error, which would hide it from this test."""
    if not isinstance(error, VeraError):
        crashes.append(error)
    return as_failure(error)


@given(
    st.sampled_from(BUILT_IN),
    st.sampled_from([200, 200, 200, 400, 429]),
    json_values,
    st.booleans(),
    st.text("0123456789.e-², GMT"),
)
def test_any_reply_gives_clean_hits_or_a_known_failure(tmp_path, provider, http, value, as_row, retry_after):
    crashes = []
    (tmp_path / "config.toml").write_text(UNPACED)
    address, _, wrap, row = CONTRACTS[provider]
    body = wrap([row | value if isinstance(value, dict) else value]) if as_row else value
    with (
        pytest.MonkeyPatch.context() as patch,
        responses.RequestsMock(assert_all_requests_are_fired=False) as service,
    ):
        patch.setenv(f"{provider.upper()}_API_KEY", "a-long-key")
        patch.setenv("VERA_SEARXNG_BASE_URL", "https://searx.example")
        patch.setattr(session, "as_failure", lambda error: noting_crash(error, crashes))
        for method in ("GET", "POST"):
            service.add(method, address, as_body(body), status=http, headers={"Retry-After": retry_after})
        with Vera(tmp_path) as vera:
            (attempt,) = vera.verify(provider)
    assert crashes == []
    assert attempt.sent and attempt.status in ("ok", *FAILURES)
    if as_row and http == 200 and value == {}:
        assert [hit.url for hit in attempt.hits] != []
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
        assert parse_config(text, Path("config.toml")).mode in ("ask", "auto", "readonly")
    except VeraError as error:
        assert error.exit_code == 2 and "config.toml" in error.message


@given(
    any_text | st.fixed_dictionaries({}, optional={"query": json_values, "id": json_values}).map(json.dumps)
)
def test_any_batch_line_gives_a_query_or_an_error(line):
    item = ItemMaker("query").from_line(7, line)
    assert (
        "line 7" in item.error.message
        if item.error
        else item.text.encode() and item.text == one_line(item.text)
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


STORY = (
    "The harbour fills and empties twice a day, and the pilots still write the times down by hand. " * 3
    + "So."
)


@given(
    st.lists(markup | st.text(max_size=20), max_size=60).map("".join),
    st.sampled_from([{}, {"text": True}, {"extractor": "readability"}, {"selector": "p"}]),
    st.integers(60, 400),
)
def test_paging_any_page_gives_back_its_whole_text(library, html, options, size):
    html = f"<html><p>{STORY}</p>{html}"
    whole = library.extract(html, max_chars=0, **options).content
    assert STORY in whole and printable(whole) == whole
    parts, offset = [], 0
    while offset is not None:
        page = library.extract(html, max_chars=size, offset=offset, **options)
        parts.append(page.content)
        offset = page.next_offset
    assert "".join(parts) == whole
