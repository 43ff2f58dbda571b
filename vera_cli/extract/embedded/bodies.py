"""Writes a story's body as HTML, whether it is stored as HTML, Markdown, plain text or an editor's blocks."""

import html
import json
import re
from contextlib import suppress
from typing import Any

from vera_cli.markdown_syntax import TARGET

_DEEPEST = 30
_MOST_NODES = 50_000  # decoded data can share its parts, and so stand for far more than it holds
_BLOCK_HTML = r"(?i)</(?:p|div|h[1-6]|li|table|section|blockquote|pre)>|<(?:br|p)\s*/?>"
_INLINE_HTML = r"(?i)</(?:a|b|i|em|strong|span|code|su[bp]|u|mark)>"
_BULLET = r"(?m)^[-*] "
_MARKDOWN = rf"(?m)^(?:#{{1,6}} |```|\|.*\|$)|{TARGET}|\*\*\w[^*\n]*\*\*"
_KIND_KEYS = ("listItem", "style", "type", "nodeType", "_type", "blockType", "__typename", "component", "tag")
_INNER_KEYS = (
    *("html", "rendered", "processed", "children", "content", "text", "value", "code", "markdown", "json"),
    *("blocks", "items", "rows", "cells", "paragraphs", "body", "data", "model", "attributes", "root", "raw"),
)
_NOT_THE_STORY = (
    r"related|recommend|promo|advert|^ads?(?:$|[-_]|slot|block)|newsletter|teaser|read.?more|share|social"
    r"|embed|image|video|gallery|interstitial|consent|cta$"
)
_TAGS = (
    (r"^h[1-6]$|head(?:ing|er|line)(?!.?cell)|subhead|crosshead", "h2"),
    (r"list.?item|^li$|^bullet$|^number$", "li"),
    (r"^(?:ordered|numbered).?list|^ol$", "ol"),
    (r"list|^u?l$|^(?:un)?ordered$", "ul"),
    (r"quote", "blockquote"),
    (r"^inline.?code", "code"),
    (r"code|^pre", "pre"),
    (r"cell|table.?header", "td"),
    (r"(?:table.?|^)row", "tr"),
    (r"table", "table"),
    (r"link|^a$", "a"),
    (r"^(?:hard.?|line.?)?break$", "br"),
    (r"^(?:span|fragment|strong|em|bold|italic|emphasis)$", "span"),
    (r"paragraph|^p$|normal|unstyled|^block$", "p"),
)
_MARKS = {
    "bold": "strong",
    "strong": "strong",
    "italic": "em",
    "em": "em",
    "code": "code",
    "superscript": "sup",
    "sup": "sup",
    "subscript": "sub",
    "sub": "sub",
    "strike": "del",
    "strikethrough": "del",
    "strike-through": "del",
}
_LEXICAL_FORMATS = {1: "bold", 2: "italic", 4: "strike", 16: "code", 32: "sub", 64: "sup"}


def body_html(body: object) -> str:
    if isinstance(body, str) and body.startswith(("{", "[")):  # blocks, stored as a string
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    return _text_html(body) if isinstance(body, str) else _Blocks().html(body, 0, "")


def _text_html(text: str) -> str:
    if re.search(r"&lt;/p&gt;", text) and "<" not in text:
        text = html.unescape(text)
    if re.search(_BLOCK_HTML, text) and not re.search(r"(?m)^(?:```|#{1,6} )", text):
        return text
    if (is_markdown := re.search(_MARKDOWN, text)) or re.search(_BULLET, text):
        from markdown_it import MarkdownIt

        # Plain text has bullets too, and there `2*3*4` and `List<String>` are no markup.
        has_html = re.search(r"</\w+>|<(?:br|hr|img|!--)|/>", text) is not None
        reader = MarkdownIt("commonmark", {"html": has_html}).enable(["table", "strikethrough"])
        return str(reader.disable([] if is_markdown else ["emphasis"]).render(text))
    # Blank lines part paragraphs where there are any, and single line ends may then be only wrapping.
    paragraphs = re.split(r"\n\s*\n" if re.search(r"\n\r?\n", text) else r"\n", text)
    return "".join(f"<p>{_inline_html(paragraph)}</p>" for paragraph in paragraphs)


def _inline_html(text: str) -> str:
    is_html = re.search(_INLINE_HTML, text) or re.search(_BLOCK_HTML, text)
    return text if is_html else re.sub(r"&(?!#?\w+;)", "&amp;", text).replace("<", "&lt;")


class _Blocks:
    """Writes an editor's blocks as HTML. Their names differ, but all nest typed blocks around text."""

    def __init__(self) -> None:
        self._nodes = 0

    def html(self, node: object, depth: int, within: str) -> str:
        self._nodes += 1 + (len(node) // 100 if isinstance(node, str) else 0)
        if depth > _DEEPEST or self._nodes > _MOST_NODES:
            return ""
        if isinstance(node, str):
            if within in ("pre", "code"):
                return html.escape(node)
            return _inline_html(node) if within else _text_html(node)
        if type(node) in (int, float) and within:
            return str(node)
        if isinstance(node, list) and len(node) == 4 and node[0] in ("$", "$r") and type(node[3]) is dict:
            node = {"type": node[1], "children": node[3].get("children")}  # an element of React's
        if isinstance(node, list):
            return "".join(self._member(one, depth + 1, within) for one in node)
        return self._block(node, depth + 1, within) if isinstance(node, dict) else ""

    def _member(self, node: object, depth: int, within: str) -> str:
        tag = {"ul": "li", "ol": "li", "table": "tr", "tr": "td"}.get(within)
        if not tag or (isinstance(node, dict) and _tag(_kind(node)) == tag):
            return self.html(node, depth, within)
        return f"<{tag}>{self.html(node, depth, tag)}</{tag}>"

    def _block(self, node: dict[str, Any], depth: int, within: str) -> str:
        if re.search(_NOT_THE_STORY, kind := _kind(node)):
            return ""
        tag = _tag(kind)
        if tag == "ul" and re.search(
            r"(?<!un)ordered|number", str(_detail(node, "list_type", "listType", "style"))
        ):
            tag = "ol"
        key = next((key for key in _INNER_KEYS if node.get(key) and type(node[key]) in (str, list, dict)), "")
        if not key and "td" in (tag, within):
            key = next((key for key in _INNER_KEYS if type(node.get(key)) in (int, float)), "")
        inner = self.html(node.get(key), depth, tag or within)
        if not kind and not within and isinstance(heading := node.get("heading") or node.get("title"), str):
            inner = f"<h2>{html.escape(heading)}</h2>{inner}"
        for mark in _marks(node) if not tag or tag == "span" else ():
            inner = f"<{mark}>{inner}</{mark}>"
        if tag == "h2":
            level = re.search("[2-6]", f"{kind} {_detail(node, 'level', 'depth', 'tag')}")
            tag = f"h{level[0]}" if level else tag
        if tag == "a":
            return f'<a href="{html.escape(str(_detail(node, "url", "uri", "href")))}">{inner}</a>'
        if tag == "ol" and type(start := _detail(node, "start")) is int:
            return f'<ol start="{start}">{inner}</ol>'
        if tag == "br":
            return "<br>"
        return f"<{tag}>{inner}</{tag}>" if tag and tag != within else inner


def _kind(node: dict[str, Any]) -> str:
    kinds = [node[key].lower()[:60] for key in _KIND_KEYS if isinstance(node.get(key), str)]
    return next((kind for kind in kinds if _tag(kind) or re.search(_NOT_THE_STORY, kind)), "")


def _tag(kind: str) -> str:
    return next((tag for names, tag in _TAGS if kind and re.search(names, kind)), "")


def _detail(node: dict[str, Any], *keys: str) -> object:
    holders = (one for one in (node, node.get("data"), node.get("attrs")) if isinstance(one, dict))
    return next((one[key] for one in holders for key in keys if isinstance(one.get(key), str | int)), "")


def _marks(node: dict[str, Any]) -> list[str]:
    listed = node["marks"] if isinstance(node.get("marks"), list) else []
    names = [mark.get("type") if isinstance(mark, dict) else mark for mark in listed[:10]]
    names += [name for name in _MARKS if node.get(name) is True]
    if type(bits := node.get("format")) is int:
        names += [name for bit, name in _LEXICAL_FORMATS.items() if bits & bit]
    return [_MARKS[name] for name in names if isinstance(name, str) and name in _MARKS]
