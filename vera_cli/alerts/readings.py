"""The lines that a watch compares, for any kind of document."""

import json
from collections.abc import Iterator
from decimal import Decimal

from vera_cli.extract.article import Article, Line
from vera_cli.passages.headline import headline
from vera_cli.text import printable

_RECORD_CHARS = 200  # a value up to this long stays on one line, where its keys say what has changed


def lines_of(article: Article, with_title: bool) -> list[Line]:
    lines = [Line(*line) for line in article.lines] or text_lines(article.content or "")
    return [Line(headline(article.title, "").rstrip()), *lines] if with_title and article.title else lines


def text_lines(content: str) -> list[Line]:
    """JSON, also a value a line, is written anew with its keys in order."""
    texts = [text for text in map(str.rstrip, content.split("\n")) if text]
    if content.lstrip().startswith(("{", "[")):
        texts = _json_lines(content) or [line for text in texts for line in _json_lines(text) or [text]]
    return list(map(Line, texts))


def _json_lines(text: str) -> list[str]:
    try:
        return list(map(printable, _written(json.loads(text, parse_float=Decimal), "", "")))
    except ValueError, RecursionError:
        return []


def _written(value: object, label: str, indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        brackets, parts = "{}", [(f"{_scalar(key)}: ", value[key]) for key in sorted(value)]
    elif isinstance(value, list):
        brackets, parts = "[]", [("", one) for one in value]
    else:
        yield f"{indent}{label}{_scalar(value)}"
        return
    lines = [line for key, one in parts for line in _written(one, key, f"{indent}  ")]
    if len(lines) == len(parts) and len(record := ", ".join(map(str.lstrip, lines))) <= _RECORD_CHARS:
        yield f"{indent}{label}{record.join(brackets)}"
    else:
        yield from (f"{indent}{label}{brackets[0]}", *lines, f"{indent}{brackets[1]}")


def _scalar(value: object) -> str:
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
