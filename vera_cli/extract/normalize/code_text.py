"""Reduces highlighted code to its text and its language."""

import re
from itertools import islice, pairwise

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import HIDDEN, class_of

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|lang:|highlight-(?:source-)?|brush:\s*|sourceCode |mw-highlight-lang-|src-)"
    r"([\w+#-]+)"
)
# Some highlighters give the language as a bare class.
_KNOWN_LANGUAGES = {
    "bash", "c", "cpp", "csharp", "css", "diff", "go", "haskell", "html", "java", "javascript", "js", "json",
    "kotlin", "lua", "perl", "php", "powershell", "python", "ruby", "rust", "scala", "sh", "shell", "sql",
    "swift", "toml", "ts", "typescript", "xml", "yaml",
}  # fmt: skip
_NO_LANGUAGE = {"default", "none", "text", "plain", "plaintext", "auto", "container", "wrapper", "wrap", "en"}
_NOT_CODE = (
    f"button, [{HIDDEN}], .ttc, .line-numbers-rows, .CodeMirror-gutter-wrapper, .toolbar, .copy-button, "
    ".copy-code-button, .hljs-button, .code-copy, .twoslash-popup-container, a.test-arrow"
)
_NUMBERS = (
    ".ln, .lnt, .lnr, .gl, [class*=gutter], [class*=numbering], .hljs-ln-numbers, "
    "[style*=user-select][style*=none], .select-none, [aria-hidden=true], [unselectable]"
)
_MAYBE_NUMBERS = f"[class*=line i]:is([class*=num i], [class*=no i]), {_NUMBERS}"
_LINE_NUMBER = re.compile(r"(?<!\bin)line[_-]*n(?:um|os?(?![a-z]))|\bnum(?:ber)?[_-]*line", re.I)
_BLOCKS = "div, p, li, tr, pre"
_NAMED_LINES = ".line, .code-line, .token-line, .ec-line, span[data-line]"
_LINES = f"{_BLOCKS}, {_NAMED_LINES}, span[style*=block]:not([style*=inline])"
_DIFF_LINES = f"{_NAMED_LINES}, div:not(:has(div, {_NAMED_LINES}), :is({_NAMED_LINES}) *)"
_CHANGED = {
    "-": f":is({_DIFF_LINES}):is(.remove, .removed, .del, .deleted, [class*=diff-rem], [class*=diff-del])",
    "+": f":is({_DIFF_LINES}):is(.add, .added, .ins, .inserted, [class*=diff-add], [class*=diff-ins])",
}
_SOURCE_BREAK = re.compile(r"[ \t\n]+")
_TOP = re.compile(r"top:\s*(\d{1,9})")


def is_numbering(text: str) -> bool:
    """Whether the text is nothing but numbers that count up."""
    words = [word.rstrip(".:|") for word in text.split() if word != "|"]
    if not words or not all(word.isdecimal() and len(word) < 9 for word in words):
        return False
    return all(int(first) < int(second) for first, second in pairwise(words))


def write_as_pre(pre: Element, language: str | None, keeps_white_space: bool) -> None:
    """Leaves in `pre` one `code` element of plain text, without line numbers or buttons."""
    if pre.select_one("* *:not(code)"):
        _remove_extras(pre)
        _sign_changed_lines(pre, language)
        if not keeps_white_space:
            _collapse_white_space(pre)
        _break_lines(pre)
        _remove_unnamed_numbers(pre)
    code = pre.text.replace("\xa0", " ").replace("\u200b", "")
    code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :].rstrip()
    pre.clear()
    if code:
        pre.append(Element("code", {"class": f"language-{language}"} if language else None, [Text(code)]))


def _remove_extras(pre: Element) -> None:
    pre.remove(_NOT_CODE)
    for element in pre.select(_MAYBE_NUMBERS):
        if (
            element.tag != "code"
            and is_numbering(" ".join(element.stripped_strings))
            and (_LINE_NUMBER.search(class_of(element)) or element.matches(_NUMBERS))
        ):
            element.extract()
    for struck in list(pre.iter_elements(("del", "s", "strike"))):
        text = struck.text
        # A line of a diff has its own sign.
        if (words := text.strip()) and not (words[0] == "-" and not words[1:2].isdigit()):
            struck.text = text.replace(words, f"~~{words}~~", 1)


def _sign_changed_lines(pre: Element, language: str | None) -> None:
    """Writes the `-` and `+` that a style sheet draws before the lines of a diff."""
    signs = {line: sign for sign, changed in _CHANGED.items() for line in pre.select(changed)}
    if not signs:
        return
    lines = dict.fromkeys([*pre.select(_DIFF_LINES), *signs])
    # A line of code may start with a sign too, as `- item` and `++i` do.
    if all(line.text.lstrip().startswith(sign) for line, sign in signs.items()) and (
        language == "diff"
        or len(set(signs.values())) > 1
        or all(line.text[:1] in signs.get(line, " \xa0\n@") for line in lines)
    ):
        return
    for line in lines:
        line.insert(0, Text(signs.get(line, " ")))


def _remove_unnamed_numbers(pre: Element) -> None:
    """Numbers that count the lines, and that only a style keeps from running into the code."""
    if not next(pre.stripped_strings, "").isdecimal():
        return
    texts = [node for node in pre.descendants if type(node) is Text and node.data]
    firsts = [texts[0], *(node for before, node in pairwise(texts) if before.data.endswith("\n"))]
    numbers = [node for node in firsts if node.data.strip(" \xa0").isdecimal()]
    text = pre.text
    if (
        len(numbers) == text.strip().count("\n") + 1 > 1
        and is_numbering(" ".join(node.data for node in numbers))
        and int(numbers[-1].data) - int(numbers[0].data) == len(numbers) - 1
        and re.search(r"^ *+\d++[A-Za-z#<$]", text, re.MULTILINE)
    ):
        for node in numbers:
            node.data = ""


def _collapse_white_space(pre: Element) -> None:
    starts_line = True
    for node in pre.descendants:
        if type(node) is Text:
            text = _SOURCE_BREAK.sub(" ", node.data)
            node.data = text = text.lstrip(" ") if starts_line else text
            starts_line = starts_line and not text
        elif type(node) is Element and node.tag in ("br", "div", "p", "li"):
            starts_line = True


def _break_lines(pre: Element) -> None:
    for line_break in list(pre.iter_elements("br")):
        line_break.replace_with(Text("\n"))
    lines = pre.select(_LINES)
    _sort_monaco_lines([line for line in lines if line.has_class("view-line")])
    for line in reversed(lines):
        if line.matches(_BLOCKS):
            _part_from_source_layout(line)
        following = line.next_sibling
        if not line.text.endswith("\n") and not (type(following) is Text and following.data.startswith("\n")):
            line.append(Text("\n"))


def _part_from_source_layout(line: Element) -> None:
    """Removes the indentation of the page's own source from around a line, and ends the line before it."""
    before, after = line.previous_sibling, line.next_sibling
    if type(after) is Text and not after.data.strip(" \t\n") and after.data.count("\n") < 2:
        after.extract()
    if type(before) is Text:
        if not before.data.strip(" \t\n") and not before.previous_sibling:
            before.extract()
        elif before.data.strip() and not before.data.endswith("\n"):
            before.data += "\n"


def _sort_monaco_lines(lines: list[Element]) -> None:
    """Monaco places its lines by style, in any order."""
    for line in sorted(lines, key=lambda line: int((_TOP.findall(line.attr("style") or "") or [0])[0])):
        if isinstance(parent := line.parent, Element):
            parent.append(line)


def language_of(pre: Element) -> str | None:
    inner = pre.select_one("code, [data-language], [data-lang]")
    for depth, element in enumerate((inner, pre, *islice(pre.ancestors, 3))):
        if not isinstance(element, Element):
            continue
        names = (
            "data-language",
            "data-lang",
            "data-tagsearch-lang",
            "data-enlighter-language",
            "data-mode-id",
        )
        stated = next(
            filter(None, map(element.attr, (*names, "language", "lang")[: 7 if depth < 2 else 5])), ""
        )
        classes = class_of(element)
        match = _LANGUAGE.search(f"lang-{stated}" if stated else classes)
        if match and match[1].lower() not in _NO_LANGUAGE:
            return match[1].lower()
        if (depth < 2 or "highlight" in classes) and (
            known := _KNOWN_LANGUAGES.intersection(classes.split())
        ):
            return min(known)
    return None
