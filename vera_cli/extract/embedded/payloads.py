"""Decodes the data that frameworks leave in a page for their scripts. Nothing is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote

from turbohtml import Document

SHORTEST_STORY = 250
_MOST_ASSIGNMENTS = 8
_DECODER = json.JSONDecoder(strict=False)
_STRING = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?"""  # an unclosed one is not scanned again
_ASSIGNMENT = r"=\s*(?:(?=[{\[])|(?P<parse>JSON\.parse\(\s*(?P<encoded>decodeURIComponent\()?))"
_HOLDER = r"(?i)(?:window\.\w+|__|state|data|context|content|props|article|post|story|store)[\"'\]]{0,2}\s*$"
_NUXT_OR_SVELTE = r"return(?=\s*\{\s*(?:layout|data)\b)\s*|data:\s*(?=\[)"
_BODY_WORDS = ("ody", "ontent", "html", "HTML", "Html", "text", "Text", "locks", "arkdown", "aragraphs")
_TOKEN = rf"(?s){_STRING}|[A-Za-z_$][\w$]*+(?:\([^()]{{0,80}}\))?|![01]|-?[\d.][\w.+-]*|[{{}}\[\]:,]"
_FLIGHT_PUSH = "self.__next_f.push("


def payloads(document: Document) -> Iterator[object]:
    """Each value that could hold a story."""
    flight = []
    for script in document.select("script:not([src])"):
        source = script.text
        if source.startswith(_FLIGHT_PUSH):
            chunk = _json_at(source, len(_FLIGHT_PUSH))
            flight += [part for part in chunk[1:] if isinstance(part, str)] if isinstance(chunk, list) else []
        elif len(source) < SHORTEST_STORY or not any(word in source for word in _BODY_WORDS):
            continue
        elif "json" not in (script.attr("type") or "").lower():
            yield from _assigned(source)
        elif start := re.search(r"[\[{](?!CDATA)", source):
            value = _json_at(source, start.start())
            is_flat = script.matches("#__NUXT_DATA__, [data-nuxt-data]") and isinstance(value, list)
            yield _unflattened(value) if is_flat else value
    if flight:
        yield from _flight_rows("".join(flight))
    for element in document.select('#app[data-page^="{"]'):  # Inertia
        yield _json_at(element.attr("data-page") or "", 0)


def _json_at(source: str, start: int) -> Any:
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(source, start)[0]
    return None


def _assigned(source: str) -> Iterator[object]:
    if "__NUXT__" in source or "__sveltekit" in source:
        for found in islice(re.finditer(_NUXT_OR_SVELTE, source), _MOST_ASSIGNMENTS):
            yield _json_at(_literal_as_json(source, found.end()), 0)
    assignments = (
        found
        for found in re.finditer(_ASSIGNMENT, source)
        if re.search(_HOLDER, source[max(0, found.start() - 40) : found.start()])
    )
    for found in islice(assignments, _MOST_ASSIGNMENTS):
        if not found["parse"]:
            yield _json_at(source, found.end()) or _json_at(_literal_as_json(source, found.end()), 0)
        elif string := re.compile(_STRING, re.S).match(source, found.end()):
            text = _json_at(_string_as_json(string[0]), 0) or ""
            yield _json_at(unquote(text) if found["encoded"] else text, 0)


def _literal_as_json(source: str, start: int) -> str:
    """A JavaScript literal, with bare keys quoted and null for what only running it could tell."""
    tokens: list[str] = []
    depth = 0
    for found in re.compile(_TOKEN).finditer(source, start):
        token, last = found[0], tokens[-1] if tokens else ""
        if token in "}]" and last == ",":
            tokens.pop()
        if token == ":" and last == "null":
            break
        if token[0] in "\"'":
            tokens.append(_string_as_json(token))
        elif token in "{}[]:,":
            tokens.append(token)
        elif last in "{," and source[found.end() : found.end() + 3].lstrip().startswith(":"):
            tokens.append(json.dumps(token))
        elif last in "[:,":
            tokens.append({"true": "true", "!0": "true", "false": "false", "!1": "false"}.get(token, "null"))
        depth += (token in "{[") - (token in "}]")
        if not depth:
            break
    return "".join(tokens)


def _string_as_json(literal: str) -> str:
    def escape(found: re.Match[str]) -> str:
        if found[0] == '"':
            return '\\"'
        return "\\u00" if found[1] == "x" else found[0] if found[1] in '"\\/bfnrtu' else found[1]

    return '"' + re.sub(r'(?s)\\(.)|"', escape, literal[1:-1]) + '"'


def _unflattened(table: list[Any]) -> object:
    """Nuxt 3 lists every value once, and a container holds its members' places in that list."""
    built: list[Any] = [type(value)() if isinstance(value, dict | list) else value for value in table]

    def at(place: object) -> object:
        return built[place] if type(place) is int and 0 <= place < len(built) else None

    for value, container in zip(table, built, strict=True):
        if isinstance(value, dict):
            container.update({key: at(place) for key, place in value.items()})
        elif isinstance(value, list):
            container.extend(at(place) for place in value if not isinstance(place, str))
    return built[0] if built else None


def _flight_rows(stream: str) -> Iterator[object]:
    """React's server components come as numbered rows. A long text has a row to itself, named as `$id`."""
    data, position = stream.encode(errors="replace"), 0
    texts: dict[str, str] = {}
    rows = []
    head = re.compile(rb"([0-9a-f]{0,8}):(?:T([0-9a-f]{1,8}),)?")
    while found := head.match(data, position):
        if found[2]:
            position = found.end() + int(found[2], 16)
            texts[f"${found[1].decode()}"] = data[found.end() : position].decode(errors="replace")
        else:
            position = data.find(b"\n", found.end()) + 1 or len(data)
            rows.append(data[found.end() : position].decode(errors="replace"))

    def with_texts(members: dict[str, Any]) -> dict[str, Any]:
        return {key: texts.get(one, one) if isinstance(one, str) else one for key, one in members.items()}

    for row in rows:
        with suppress(ValueError, RecursionError):
            yield json.loads(row, object_hook=with_texts)
