"""However a service echoes the key, it is not printed."""

import json
from urllib.parse import quote

import pytest

from tests.runner import KEY
from tests.servers import hits, reply

HEAD, TAIL = KEY[:6], KEY[6:]
ECHOES = {
    "tags": f"<b>{HEAD}</b>{TAIL}",
    "unknown tags": f'<x-hit class="a">{HEAD}</x-hit><!-- c -->{TAIL}',
    "escaped tags": f"&lt;b&gt;{HEAD}&lt;/b&gt;{TAIL}",
    "attribute": f'<a href="/?k=%73{KEY[1:]}">{KEY}</a>',
    "entities": f"&#115;&#x65;{KEY[2:]}",
    "entities twice": f"&amp;#115;{KEY[1:]}",
    "emphasis": f"**{HEAD}**{TAIL}",
    "link": f"[{HEAD}](https://a.example/x_(y)){TAIL}",
    "controls": f"{HEAD}\x00\u202e\u200b\n{TAIL}",
    "colours": f"\x1b[1m{HEAD}\x1b[0m{TAIL}",
    "percent": "".join(f"%{ord(letter):02x}" for letter in KEY),
    "percent twice": f"%2573{KEY[1:]}",
    "backslashes": f"\\u0073{KEY[1:]}",
    "capitals": KEY.upper(),
    "two ways": f"%73{KEY[1:]} <b>{HEAD}</b>{TAIL}",
}


def ask_each(vera, serve, provider, answer):
    """One outcome for each echo, from a single batch."""
    vera.use(**{provider: serve(lambda handler: answer(ECHOES[handler.query])(handler))})
    run = vera("search", "-p", provider, "--batch", "-", stdin="\n".join(ECHOES))
    assert len(run.lines) == len(ECHOES) and KEY[-8:] not in run.out + run.err
    return run.lines


@pytest.mark.parametrize("provider", ["brave", "tavily"])
def test_in_a_hit(vera, serve, provider):
    def answer(echo):
        url = f"https://a.example/?k={echo}"
        return hits({"url": url, "favicon": url, "title": echo, "description": echo, "content": echo})

    for line in ask_each(vera, serve, provider, answer):
        assert all("[key]" in line["results"][0][name] for name in ("title", "snippet", "url")), line


def test_in_an_error(vera, serve):
    for line in ask_each(vera, serve, "exa", lambda echo: reply({"error": f"not {echo}"}, 400)):
        assert "[key]" in line["attempts"][0]["message"], line


def test_in_a_warning(vera, serve):
    for line in ask_each(vera, serve, "exa", lambda echo: reply({"results": [], "notices": [echo]})):
        assert "[key]" in line["warnings"][0], line


def test_where_shortening_cuts_through_it(vera, serve):
    echo = f"{KEY[:2]}<b>{KEY[2:8]}</b>{KEY[8:]}"
    row = {"url": "https://a.example/", "title": "x" * 290 + echo, "description": "<i>" * 1327 + echo}
    vera.use(exa=serve(reply({"error": "x" * 372 + echo}, 400)), brave=serve(hits(row)))
    run = vera("search", "q", "-p", "exa", "-p", "brave")
    assert run.out.count("[key]") == 3 and KEY[2:6] not in run.out


@pytest.mark.parametrize("key", ["a+b/c=d%41&amp;efgh", "k3y+/1"])
def test_a_key_with_punctuation(vera, serve, key):
    row = {"url": f"https://a.example/?k={quote(key, safe='')}", "title": json.dumps(key)}
    vera.use(brave=serve(hits(row)))
    (hit,) = vera("search", "q", env={"BRAVE_API_KEY": key}).json["results"]
    assert (hit["url"], hit["title"]) == ("https://a.example/?k=[key]", '"[key]"')


def test_text_without_the_key_is_left_as_it_is(vera, serve):
    row = {"url": "https://a.example/a%2Fb?x=1&amp;y", "title": "A secret key: 100%25 <div> C:\\new"}
    vera.use(tavily=serve(hits(row)))
    (hit,) = vera("search", "q").json["results"]
    assert (hit["url"], hit["title"]) == (row["url"], row["title"])
