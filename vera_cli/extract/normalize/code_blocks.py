"""Finds code, however it is built, and leaves each sample as one `<pre>` without its tool bar."""

import re
from itertools import islice

from turbohtml import Element, Text

from vera_cli.extract.normalize.code_text import is_numbering, language_of, write_as_pre
from vera_cli.extract.normalize.inventory import (
    HIDDEN,
    Inventory,
    children_of,
    class_of,
    has_text,
    parent_of,
    text_beside,
    words_of,
)
from vera_cli.extract.normalize.style_rules import StyleSheet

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
_MONOSPACE = re.compile(r"font(?:-family)?\s*:[^;}]{0,200}(?i:mono|courier|consol|menlo|monaco)")
# These are also given to prose, so the text has to bear them out.
_MAYBE_CODE_CLASS = re.compile(
    r"(?:.*[_-])?(?:code|highlight|terminal|console|snippet|syntax|listing|mono(?:space)?)(?:[_-].*)?|lang(?:uage)?-\w{2,}"
)
_CLASS_WORDS = ("code", "highlight", "terminal", "console", "snippet", "syntax", "listing", "mono", "lang")
_IS_BLOCK = re.compile(r"display\s*:\s*(?:block|table-row)")
_CODE_LINE = re.compile(
    r"[{}=]|;\s*$|\w[(\[_]|\s--?[a-z]|^\s*[$#>] |\s\|\s"
    r"|^\s*+[a-z](?:[\w.-]*: \S+|.*:\s*)$"  # a label in prose has a capital
)
_OPENS = re.compile(r"[:{(\[\\;]\s*$")
_SENTENCE = re.compile(r"\w+ \w+ \w+[.!?](?:\s|$)|[。！？]")
_LINE_PARTS = (
    "br, div + div, li + li, p + p, .line + .line, .code-line + .code-line, [style*=block] + [style*=block]"
)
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
_PROSE = "p, h1, h2, h3, h4, h5, h6, ul, ol, dl, table, blockquote"
_LONGEST_TOOL_BAR = 120
_MOST_BESIDE = 12


def flatten_code(page: Inventory, sheet: StyleSheet) -> None:
    samples = {}  # in order, each with whether a browser keeps its white space
    for widget in page.with_class(_WIDGETS.keys()):
        selector = next(lines for name, lines in _WIDGETS.items() if widget.has_class(name))
        if lines := widget if widget.matches(selector) else widget.select_one(selector):
            _keep_only(widget, [lines])
            samples[widget] = True
    for table in page.tagged("table"):
        if cells := _code_cells(table):
            if name := table.select_one("caption, th"):
                table.insert_before(Element("p", None, [Text(name.text)]))
            _keep_only(table, cells)
            samples[table] = True
    for code in page.tagged("code"):
        if len(code) > 1 and not code.closest("pre"):
            _mark_rows(code, sheet)
    preserving = page.styled(_PRESERVES) + sheet.elements_with(_PRESERVES)
    preserving += page.with_class({"whitespace-pre", "whitespace-pre-wrap"})
    monospaced = page.styled(_MONOSPACE) + sheet.elements_with(_MONOSPACE, "mono") + page.tagged("tt", "samp")
    monospaced += page.with_class({"font-mono"})
    monospaced += [font for font in page.tagged("font") if _MONOSPACE.search(f"font:{font.attr('face')}")]
    keeps_spaces, is_monospaced = set(preserving), set(monospaced)
    certain = (
        [e for e in monospaced if e in keeps_spaces] + page.with_class(_CODE_CLASSES) + page.tagged("code")
    )
    named = {name for word in _CLASS_WORDS for name in page.classes_like(word, _MAYBE_CODE_CLASS)}
    doubtful = dict.fromkeys(monospaced + preserving + page.with_class(named))
    for element, is_certain in (dict.fromkeys(doubtful, False) | dict.fromkeys(certain, True)).items():
        if element in samples or not _has_lines(element):
            continue
        keeps = element in keeps_spaces
        if (is_certain and _is_sample(element, keeps)) or _reads_as_code(element, element in is_monospaced):
            samples[element] = keeps or not element.select_one("br, p")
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
    first = table.select_one("tr:has(> td)")
    cells = children_of(first) if first else []
    # The only heading that it may have is the name of the file.
    if len(cells) != 2 or table.select_one("th:not(tr:first-child > :only-child), table"):
        return []
    gutter, code = cells
    if not (_CODE_CELL.search(class_of(code)) or code.select_one("pre, code, [class*=code]")):
        return []
    rows = [children_of(row) for row in table.select("tr:has(> td)")]
    if any(len(row) != 2 for row in rows):
        return []
    numbers = " ".join(text for row in rows for text in row[0].stripped_strings)
    if _GUTTER.search(class_of(gutter)) or "data-line-number" in gutter.attrs:
        is_gutter = not numbers or is_numbering(numbers)
    else:  # a list of numbered codes is a table
        is_gutter = (
            len(rows) == 1
            and is_numbering(numbers)
            and (" " in numbers or "\n" in numbers or bool(gutter.select_one("pre")))
        )
    return [row[1] for row in rows] if is_gutter else []


def _mark_rows(code: Element, sheet: StyleSheet) -> None:
    """Lines that only a style rule sets under each other."""
    rows = children_of(code)
    if (
        len({class_of(row) for row in rows}) == 1
        and not (text_beside(code, after=False) or text_beside(code, after=True))
        and sheet.may_have(rows[0], _IS_BLOCK)
    ):
        for row in rows:
            row.attrs["style"] = "display:block"


def _has_lines(element: Element) -> bool:
    """Whether an element that is no `<pre>`, and holds none, could show several lines of code."""
    return (
        element.tag in ("code", "div", "p", "span", "tt", "samp", "font", "blockquote")
        and not element.closest("pre")
        and not element.select_one("pre, h1, h2, h3, h4, table, img")
        and ("\n" in element.text.strip() or element.select_one(_LINE_PARTS) is not None)
        and (element.tag == "code" or not any(map(_has_lines, element.select("code")[:1])))
    )


def _is_sample(element: Element, keeps_spaces: bool) -> bool:
    if element.select_one("p + p"):
        return False
    if keeps_spaces:
        return True
    if text_beside(element, after=False) or text_beside(element, after=True) or element.closest("td"):
        return len(element.select("br, div" if element.closest("td") else "code br")) > 1
    return element.select_one(_LINE_PARTS) is not None or (
        element.tag == "code" and not element.closest("p, td, li, dt, a, h2, h3, h4, h5")
    )


def _reads_as_code(element: Element, is_monospaced: bool) -> bool:
    is_in_sentence = text_beside(element, after=False) or text_beside(element, after=True)
    if is_in_sentence and not (element.tag == "code" and element.text.strip().count("\n") > 1):
        return False
    if element.closest("a, dt, h1, h2, h3, h4, h5") or element.select_one("a[href], ul, dl, label"):
        return False
    has_parts = element.select_one(_LINE_PARTS) is not None
    text = element.to_text() if has_parts else element.text
    lines = [line[:300] for line in text.splitlines()[:200] if line.strip()]
    is_hanging = all(line[0].isspace() for line in lines[1:]) and not _OPENS.search("".join(lines[:1]))
    if not has_parts and (is_hanging or element.matches("tt, font, td > code")):
        return False  # one line, wrapped in the page's source
    prose = sum(bool(_SENTENCE.search(line)) and not re.search("#|//|[\"']", line) for line in lines)
    code = sum(_CODE_LINE.search(line) is not None for line in lines)
    is_typed = is_monospaced or element.tag == "code"
    return (
        len(lines) > 1
        and not prose
        and (2 * code >= len(lines) or (is_typed and not element.select_one("div, p")))
    )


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
