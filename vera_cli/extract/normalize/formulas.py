"""Replaces typeset mathematics, which is usually in the page twice, with its TeX source."""

import copy
import re
from html import escape
from itertools import zip_longest
from unicodedata import normalize

from turbohtml import Element, Text, parse_fragment

from vera_cli.extract.normalize.inventory import (
    Inventory,
    children_of,
    class_of,
    parent_of,
    replace,
    words_of,
)

_TEX_ATTRIBUTES = ("data-math", "data-tex", "data-latex", "data-formula", "data-equation")
_WRAPPERS = ".katex, .mwe-math-element, mjx-container, .MathJax, .MathJax_CHTML, .MathJax_SVG"
_DISPLAYS = (
    "[display=block], [display=true], .katex-display, .math-display, .math-block, .math.display, div.math, "
    "div.arithmatex, .formulaDsp, [type*='mode=display'], d-math[block]"
)
_SOURCE_CLASSES = {"math", "arithmatex", "math-container", "math-tex", "mathjax", "katex-eq", "latex", "tex"}
_IMAGE_CLASSES = {
    "math", "latex", "tex", "equation", "equation_image", "formulaInl", "formulaDsp", "latexcenter",
    "ql-img-inline-formula", "ql-img-displayed-equation", "mwe-math-fallback-image-inline",
    "mwe-math-fallback-image-display",
}  # fmt: skip
_TYPESETTER = re.compile(r"latex|tex=|mathtex|mimetex|/equation|/math/")
_FORMULA_CLASS = re.compile(r"(?<![a-z])(?:math|(?:la|ka)?tex(?![a-z])|formula|equation)", re.I)
_RESULT = re.compile(r"[-$€£]?\d[\d,.]*%?")
_DELIMITED = re.compile(r"\$\$(.+)\$\$|\\\[(.+)\\\]|\$([^$]+)\$|\\\((.+)\\\)|(\\begin\{.+\})")
_STYLE_GROUP = re.compile(r"\{\\(?:display|text)style (.*)\}")
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_LONE_BRACKET = re.compile(r"\\left(\\?[(\[{|])\\right\.|\\left\.\\right(\\?[)\]}|])")
_ARGUMENTS = {
    "mfrac": 2, "mroot": 2, "msup": 2, "msub": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3,
}  # fmt: skip
_TOKENS = {"mi", "mn", "mo", "mtext"}
_GROUPS = {"math", "mrow", "texatom", "mstyle", "mpadded", "menclose", "mfenced"}
_SCHEMATA = {
    "mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder", "munderover", "mtable",
    "mtr", "mtd",
}  # fmt: skip
_CODE_POINT = re.compile(r"(?:^|\bmjx-c)([0-9A-F]{2,5})\b")
_HEIGHT = re.compile(r"translate\([^,)]*, ?(-?\d+)")
_DEEPEST = 120


def write_formulas_as_tex(page: Inventory) -> None:
    for script in page.tagged("script"):
        if (kind := script.attr("type") or "").startswith("math/"):
            _remove_typeset_copies(script)
            _write(script, _from_markup(script.text) if "mml" in kind else script.text)
    for holder in page.with_attribute(*_TEX_ATTRIBUTES, "data-mathml"):
        # MathJax 4 also gives each part of a formula its own source.
        if not holder.closest("math, mjx-container"):
            _write_holder(holder)
    for formula in page.tagged("math", "mml:math", "m:math"):
        _write(formula, tex_of_mathml(formula))
    for container in page.tagged("mjx-container"):
        if container.parent:
            source = container.select_one("[data-latex]")
            _write(
                container,
                (source and source.attr("data-latex")) or _from_markup(mathml_of_mathjax(container)),
            )
    for drawing in page.with_class({"katex"}):
        if drawing.select_one(":scope > .katex-html"):
            _write(drawing, tex_of_katex(drawing))
    for element in page.tagged("math-renderer", "d-math"):
        _write(element, element.text)
    for element in page.with_class(_SOURCE_CLASSES | _IMAGE_CLASSES):
        if element.tag == "img":
            _write(element, element.attr("alt") or "")
        elif len(element) <= 3 and (image := element.select_one(":scope > img, :scope > p > img")):
            _write(image, image.attr("alt") or "")
        elif not element.select_one("code, p + p") and element.tag != "code" and not element.closest("pre"):
            _write_source(element)
    for image in page.tagged("img"):
        alt = image.attr("alt")
        if alt and ("\\" in alt or "^" in alt or "=" in alt) and _TYPESETTER.search(image.attr("src") or ""):
            _write(image, alt)


def _write_holder(holder: Element) -> None:
    if markup := holder.attr("data-mathml"):
        _write(holder, _from_markup(markup))
        return
    tex = next(filter(None, map(holder.attr, _TEX_ATTRIBUTES)), "")
    # Spreadsheets and calculators use the same names.
    if tex.startswith("=") or (
        _RESULT.fullmatch(words_of(holder)) and not holder.select_one(_WRAPPERS) and "\\" not in tex
    ):
        return
    if re.search(r"[\\^]", tex) or _FORMULA_CLASS.search(class_of(holder)):
        if tex not in ("true", "false") and not holder.select_one("p, td") and holder.tag != "td":
            _write(holder, tex)
    elif holder.select_one(_WRAPPERS):
        _write(holder, tex)


def _write_source(element: Element) -> None:
    """TeX that a script would have typeset."""
    number = element.select_one(".eqno")
    label = words_of(number).rstrip("¶#") if number else ""
    tex = words_of(element).removeprefix(words_of(number) if number else "").strip()
    if _DELIMITED.fullmatch(tex) and tex.count("\\(") < 2:
        if label:
            element.insert_after(Text(f" {label}"))
        _write(element, tex)


def _from_markup(markup: str) -> str:
    formula = parse_fragment(markup).select_one("math")
    return tex_of_mathml(formula) if formula else ""


def _remove_typeset_copies(script: Element) -> None:
    """MathJax 2 puts a preview and its drawing before the script that holds the source."""
    for _ in range(4):
        before = script.previous_sibling
        if type(before) is Element and "MathJax" in class_of(before):
            before.clear()
            before.extract()


def _write(formula: Element, tex: str) -> None:
    tex = " ".join(tex.split())
    if delimited := _DELIMITED.fullmatch(tex):
        tex = next(filter(None, delimited.groups())).strip()
    if group := _STYLE_GROUP.fullmatch(tex):
        tex = group[1].strip()
    if not tex or not parent_of(formula):
        return
    display = formula.closest(_DISPLAYS) is not None or bool(delimited and (delimited[1] or delimited[2]))
    # As code, so that Markdown leaves the backslashes alone.
    code = Element("code", None, [Text(f"$${tex}$$" if display else f"${tex}$")])
    wrapper = formula.closest(_WRAPPERS) or formula
    if wrapper.tag in ("div", "p", "td", "li"):
        wrapper.clear()
        wrapper.append(code)
    else:
        replace(wrapper, *((Text(" "), code, Text(" ")) if display else (code,)))


def tex_of_mathml(formula: Element) -> str:
    """The author's own TeX if the page has it, or else a conversion."""
    annotation = formula.select_one('annotation[encoding*="tex" i]')
    if source := (annotation and annotation.text.strip()) or formula.attr("data-latex"):
        return source
    # Some publishers put speech or a placeholder in `alttext`.
    stated = formula.attr("alttext") or ""
    if stated and ("\\" in stated or not re.search("[A-Za-z]{4}", stated) or not formula.text.strip()):
        return stated
    return _converted(formula)


def _converted(formula: Element) -> str:
    from mathml_to_latex.converter import MathMLToLaTeX  # type: ignore[import-untyped]

    formula = copy.deepcopy(formula).remove("annotation, annotation-xml")
    symbols = " ".join(formula.stripped_strings)
    for element in list(formula.iter_elements(include_self=True)):
        _mend(element)
    try:
        tex = MathMLToLaTeX.convert(formula.html.replace("&nbsp;", " "))
    except Exception:  # the library has no base class for its errors, and recurses on depth
        tex = ""
    return _LONE_BRACKET.sub(lambda found: found[1] or found[2], _INVISIBLE_OPERATORS.sub("", tex or symbols))


def _mend(element: Element) -> None:
    """Makes up for what a browser forgives and the library does not."""
    element.tag = tag = element.tag.rpartition(":")[2]
    for name in [name for name in element.attrs if ":" in name or name == "xmlns"]:
        del element.attrs[name]
    for _ in range(_ARGUMENTS.get(tag, 0) - len(children_of(element))):
        element.append(Element("mrow"))
    if tag == "mfrac" and re.fullmatch(r"0+(?:\.0*)?[a-z%]*", element.attr("linethickness") or ""):
        element.tag = tag = "mtable"  # a stack, as in a binomial coefficient
        for part in children_of(element):
            part.wrap(Element("mtd")).wrap(Element("mtr"))
    if tag == "mtable" and (parent := element.parent) and not parent.closest("mfenced, mtable"):
        # The library writes the rows of a table that is not fenced with no environment around them.
        element.insert_before(Element("mi", None, [Text(r"\begin{matrix}")]))
        element.insert_after(Element("mi", None, [Text(r"\end{matrix}")]))


def mathml_of_mathjax(drawing: Element) -> str:
    """MathJax names each part of a drawing after the MathML element that it stands for."""
    return f"<math>{''.join(_mathml(part, 0) for part in _parts(drawing))}</math>"


def _kind(element: Element) -> str:
    return (element.attr("data-mml-node") or element.tag.removeprefix("mjx-")).lower()


def _parts(element: Element) -> list[Element]:
    """The nearest descendants that stand for MathML, past those that only place them."""
    parts, waiting = [], children_of(element)[::-1]
    while waiting:
        child = waiting.pop()
        if child.matches("mjx-munderover > mjx-box > mjx-munder"):
            waiting += children_of(child)[::-1]  # it only places the base and what is under it
        elif (kind := _kind(child)) in _TOKENS or kind in _GROUPS or kind in _SCHEMATA:
            parts.append(child)
        elif kind not in ("surd", "defs"):
            waiting += children_of(child)[::-1]
    return parts


def _mathml(element: Element, depth: int) -> str:
    kind = _kind(element)
    if kind in _TOKENS or depth > _DEEPEST:
        glyphs = element.select("[data-c], [class*=mjx-c]")
        points = [_CODE_POINT.search(glyph.attr("data-c") or class_of(glyph)) for glyph in glyphs]
        text = element.text or "".join(chr(int(point[1], 16)) for point in points if point)
        return f"<{kind}>{escape(normalize('NFKC', text))}</{kind}>"
    inner = "".join(_mathml(part, depth + 1) for part in _in_order(element, kind, _parts(element)))
    return f"<{kind}>{inner}</{kind}>" if kind in _SCHEMATA else f"<mrow>{inner}</mrow>"


def _in_order(element: Element, kind: str, parts: list[Element]) -> list[Element]:
    """From the order of drawing to MathML's."""
    if element.tag == "g":
        if kind in ("msubsup", "munderover"):
            return parts[:1] + sorted(parts[1:], key=_height)
        return parts[:-1] if kind in ("msqrt", "mroot") else parts  # the last is the root sign
    if kind in ("mover", "munderover") and element.select_one(":scope > mjx-over"):
        return parts[1:] + parts[:1]
    if kind in ("msubsup", "munderover"):
        return parts[:1] + parts[:0:-1]
    return parts[::-1] if kind == "mroot" else parts


def _height(part: Element) -> int:
    found = _HEIGHT.search((part.attr("transform") or "")[:60])
    return int(found[1]) if found else 0


def tex_of_katex(drawing: Element, depth: int = 0) -> str:
    """KaTeX stacks the parts of a fraction, or a pair of scripts, from the bottom up."""
    if depth > _DEEPEST:
        return drawing.text
    classes = class_of(drawing).split()
    if {"mfrac", "msupsub", "sqrt"}.intersection(classes) and (
        stack := drawing.select_one(":scope > * > * > .vlist")
    ):
        rows = [tex for row in children_of(stack) if (tex := tex_of_katex(row, depth + 4))]
        if "mfrac" in classes and len(rows) == 2:
            return rf"\frac{{{rows[1]}}}{{{rows[0]}}}"
        if "sqrt" in classes:
            index = drawing.select_one(":scope > [class*=root]")
            return rf"\sqrt{f'[{tex_of_katex(index, depth + 4)}]' if index else ''}{{{''.join(rows)}}}"
        signs = "_^" if drawing.select_one(":scope > .vlist-t2") else "^"
        return "".join(f"{sign}{{{row}}}" for sign, row in zip(signs, rows, strict=False))
    if "mtable" in classes:
        columns = [_stacked(column, depth) for column in drawing.select(":scope > [class*=col-align]")]
        lines = (" & ".join(cells) for cells in zip_longest(*columns, fillvalue=""))
        return rf"\begin{{matrix}}{r' \\ '.join(lines)}\end{{matrix}}"
    if "op-limits" in classes:
        rows = _stacked(drawing, depth)
        stack = drawing.select_one(".vlist")
        places = [row for row in children_of(stack) if row.text.strip("\u200b")] if stack else []
        # The limits are the rows in small type.
        base = next((at for at, row in enumerate(places) if not row.select_one(":scope > .mtight")), None)
        if base is not None and len(rows) == len(places):
            return rows[base] + "".join(
                f"{'_' if at < base else '^'}{{{row}}}" for at, row in enumerate(rows) if at != base
            )
    parts = (
        tex_of_katex(node, depth + 1) if type(node) is Element else node.text.replace("\u200b", "")
        for node in drawing
        if type(node) in (Element, Text)
    )
    return (" " if "vlist" in classes else "").join(filter(None, parts))


def _stacked(holder: Element, depth: int) -> list[str]:
    stack = holder.select_one(".vlist")
    return [tex_of_katex(row, depth + 4) for row in children_of(stack)] if stack else []
