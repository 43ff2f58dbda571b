"""Replaces typeset mathematics, which is usually in the page twice, with its TeX source."""

import re

from turbohtml import Element, Text, parse_fragment

from vera_cli.extract.normalize.inventory import Inventory, class_of, parent_of, replace, words_of
from vera_cli.extract.normalize.mathml import tex_of_mathml
from vera_cli.extract.normalize.typeset import mathml_of_mathjax, tex_of_katex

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
