"""Finds code, however it is built, and leaves each sample as one `<pre>` without its tool bar."""

import re
from itertools import islice

from turbohtml import Element

from vera_cli.extract.plain.code_text import is_numbering, language_of, write_as_pre
from vera_cli.extract.plain.inventory import (
    HIDDEN,
    Inventory,
    children_of,
    class_of,
    has_text,
    parent_of,
    text_beside,
    words_of,
)

# The element around a sample, and the one in it that holds the lines.
_WIDGETS = {
    "syntaxhighlighter": "td.code",
    "crayon-syntax": ".crayon-pre",
    "urvanov-syntax-highlighter-syntax": ".urvanov-syntax-highlighter-pre, .crayon-pre",
    "dp-highlighter": "ol",
    "enlighter-default": ".enlighter",
    "CodeMirror": ".CodeMirror-code",
    "cm-editor": ".cm-content",
    "monaco-editor": ".view-lines",
    "ace_editor": ".ace_text-layer",
    "fragment": ":scope:has(> div.line)",
    "react-code-lines": ":scope",
}
_CODE_CLASSES = {
    "code", "codeblock", "code-block", "codeBlock", "code_block", "codebox", "sourcecode", "source-code",
    "w3-code", "codecolorer", "geshi", "hljs", "prettyprint", "programlisting", "prism-code", "shiki",
    "cnblogs_code", "ql-code-block-container", "notion-code",
}  # fmt: skip
_PRESERVES = re.compile(r"white-space\s*:\s*(?:pre(?!-line)|break-spaces)")
_MONOSPACE = re.compile(r"font(?:-family)?\s*:[^;]{0,200}(?:monospace|courier|consolas|menlo)")
_CODE_CELL = re.compile(r"code|source|blob|line-?content|hljs|\bline\b", re.I)
_GUTTER = re.compile(r"gutter|(?<!in)line-?_?n(?:o(?!t)|um)|numbering|blob-num|ln-n", re.I)
_MAYBE_GUTTER = re.compile(r"\bnums?\b", re.I)
# "Copy" is also a word for prose, as in `body-copy`.
_TOOL = re.compile(
    r"(?:^|\s)copy\b|copy[_-]*(?:b[ut]|code|icon|to)|(?:code|btn|button)[_-]*copy|clipboard|tool-?bar|tooltip"
    r"|\bbuttons\b",
    re.I,
)
_TOOL_LABEL = re.compile(
    r"copy(?: code| to clipboard)?|copied!?|(?:复制|複製)(?:代码)?|コピー|view raw", re.I
)
_ADVERTISEMENT = re.compile(r"\bcode-block-\d")  # as a WordPress plug-in names them
_PROSE = "p, h1, h2, h3, h4, h5, h6, ul, ol, dl, table, blockquote"
_LONGEST_TOOL_BAR = 120
_MOST_BESIDE = 12


def flatten_code(page: Inventory) -> None:
    samples = {}  # in order, each with whether a browser keeps its white space
    for widget in page.with_class(_WIDGETS.keys()):
        selector = next(lines for name, lines in _WIDGETS.items() if widget.has_class(name))
        if lines := widget if widget.matches(selector) else widget.select_one(selector):
            _keep_only(widget, [lines])
            samples[widget] = True
    for table in page.tagged("table"):
        if cells := _code_cells(table):
            _keep_only(table, cells)
            samples[table] = True
    preserving = page.styled(_PRESERVES) + page.with_class({"whitespace-pre", "whitespace-pre-wrap"})
    monospaced = page.styled(_MONOSPACE) + page.with_class({"font-mono"})
    both = {*preserving} & {*monospaced}
    for element in [
        *(e for e in monospaced if e in both),
        *page.with_class(_CODE_CLASSES),
        *page.tagged("code"),
    ]:
        if element not in samples and _is_sample(element, element in both):
            samples[element] = element in both or not element.select_one("br")
    samples.update(dict.fromkeys(page.tagged("pre", "xmp", "listing"), True))
    for element in samples:
        element.tag = "pre"
    for pre in page.root.select("pre:not(pre pre)") if samples else ():
        language = language_of(pre)
        write_as_pre(pre, language, samples.get(pre, True))
        _remove_tools(pre, language)


def _keep_only(holder: Element, parts: list[Element]) -> None:
    if parts != [holder]:
        for part in parts:
            part.extract()
            part.tag = "div"
        holder.clear()
        holder.extend(parts)


def _code_cells(table: Element) -> list[Element]:
    """The cells that hold the code, if the table only sets it beside its line numbers."""
    first = table.select_one("tr")
    cells = children_of(first) if first else []
    if len(cells) != 2 or table.select_one("th, table"):
        return []
    gutter, code = cells
    if not (_CODE_CELL.search(class_of(code)) or code.select_one("pre, code, [class*=code]")):
        return []
    rows = [children_of(row) for row in table.select("tr")]
    if any(len(row) != 2 for row in rows):
        return []
    numbers = " ".join(text for row in rows for text in row[0].stripped_strings)
    if _GUTTER.search(class_of(gutter)) or "data-line-number" in gutter.attrs:
        is_gutter = not numbers or is_numbering(numbers)
    elif _MAYBE_GUTTER.search(class_of(gutter)) and (
        _CODE_CELL.search(class_of(code)) or code.select_one("pre")
    ):
        is_gutter = not numbers or (is_numbering(numbers) and numbers.split()[0] == "1")
    else:  # a list of numbered codes is a table
        is_gutter = (
            len(rows) == 1
            and is_numbering(numbers)
            and (" " in numbers or "\n" in numbers or bool(gutter.select_one("pre")))
        )
    return [row[1] for row in rows] if is_gutter else []


def _is_sample(element: Element, is_styled_as_code: bool) -> bool:
    """Whether an element that is no `<pre>` shows several lines of code."""
    if element.tag not in ("code", "div", "p", "span", "tt", "blockquote"):
        return False
    has_lines = element.select_one("br, div + div, li + li, .line + .line") is not None
    if not has_lines and "\n" not in element.text.strip():
        return False
    if element.closest("pre") or element.select_one("pre, h1, h2, h3, h4, table, img, p + p"):
        return False
    if element.tag != "code" and (inner := element.select_one("code")) and _is_sample(inner, False):
        return False
    if is_styled_as_code or _PRESERVES.search(element.attr("style") or ""):
        return True
    if text_beside(element, after=False) or text_beside(element, after=True) or element.closest("td"):
        return len(element.select("br, div" if element.closest("td") else "code br")) > 1
    if _ADVERTISEMENT.search(class_of(element)):
        return False
    return has_lines or (element.tag == "code" and not element.closest("p, td, li, dt, a, h2, h3, h4, h5"))


def _remove_tools(pre: Element, language: str | None) -> None:
    """Removes the buttons, line numbers and language name around a sample. A file's name stays."""
    inner = pre
    for _ in range(3):
        wrapper = parent_of(inner)
        if wrapper is None or wrapper.tag not in ("div", "figure", "span", "td"):
            return
        beside = [*islice(inner.previous_siblings, _MOST_BESIDE), *islice(inner.next_siblings, _MOST_BESIDE)]
        if len(beside) >= _MOST_BESIDE:
            return
        others = list(filter(has_text, beside))
        for other in others:
            if type(other) is not Element:
                return
            if _is_gutter(other, pre):
                other.extract()
            elif other.matches(_PROSE) or other.tag == "pre" or other.select_one("pre"):
                return
        for other in others:
            if (
                type(other) is Element
                and HIDDEN not in other.attrs
                and len(words_of(other)) <= _LONGEST_TOOL_BAR
            ):
                for part in reversed(list(other.iter_elements(include_self=True))):
                    if _is_tool(part, language):
                        part.clear()
        inner = wrapper


def _is_gutter(element: Element, pre: Element) -> bool:
    if not next(element.stripped_strings, "x")[0].isdigit():
        return False
    numbers = " ".join(element.stripped_strings)
    classes = class_of(element)
    named = _GUTTER.search(classes) or _MAYBE_GUTTER.search(classes) or element.attr("aria-hidden") == "true"
    if element.tag == "pre" and not named:
        return False  # it may be what the sample prints
    as_many = len(numbers.split()) == pre.text.count("\n") + 1 > 1 and not element.select_one("pre")
    return is_numbering(numbers) and bool(named or as_many)


def _is_tool(part: Element, language: str | None) -> bool:
    words = words_of(part)
    if part.tag == "button" or part.attr("role") == "button":
        return part.attr("role") != "tab"
    if _TOOL_LABEL.fullmatch(words) or (
        words.lower() == language and not part.closest("p, label, h2, h3, h4")
    ):
        return True
    is_label = len(words) < 40 and words.count(" ") < 4 and not re.search(r"\w\.\w|©|[.:：。]$", words)
    return is_label and bool(_TOOL.search(class_of(part)))
