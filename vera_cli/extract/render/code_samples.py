"""Reduces highlighted code to its text and its language."""

import re
from itertools import islice

from turbohtml import Element, Text

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode )([\w+#-]+)")
_NO_LANGUAGE = {"default", "none", "text", "plain", "plaintext", "auto", "container", "wrapper", "wrap"}
_NOT_CODE = "button, .linenos, .lineno, .line-number, .line-numbers-rows, .ln, .lnt"


def simplify_code_sample(pre: Element) -> None:
    """Leaves in `pre` one `code` element of plain text, without line numbers or buttons."""
    language = _language(pre)
    for extra in pre.select(_NOT_CODE):
        extra.clear()
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(pre.select("div, p, li, tr, .line, .code-line")):
        following = line.next_sibling
        if not line.text.endswith("\n") and not (following and following.text.startswith("\n")):
            line.append(Text("\n"))
    code = pre.text.replace("\xa0", " ").strip("\n").rstrip()
    pre.clear()
    if code:
        pre.append(Element("code", {"class": f"language-{language}"} if language else None, [Text(code)]))


def _language(pre: Element) -> str | None:
    for element in (pre.select_one("code"), pre, *islice(pre.ancestors, 3)):
        if not isinstance(element, Element):
            continue
        stated = element.attr("data-language") or element.attr("data-lang")
        match = _LANGUAGE.search(f"lang-{stated}" if stated else element.attr("class") or "")
        if match and match[1].lower() not in _NO_LANGUAGE:
            return match[1].lower()
    return None
