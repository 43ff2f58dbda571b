"""Replaces typeset mathematics, which is usually in the page twice, with its TeX source."""

from turbohtml import Element, Text

_SOURCES = 'math, script[type^="math/tex"], img.math[alt], img.latex[alt]'
_WRAPPERS = ".katex, .mwe-math-element, mjx-container"


def write_formulas_as_tex(root: Element) -> None:
    for formula in root.select(_SOURCES):
        if formula.tag == "math":
            annotation = formula.select_one('annotation[encoding*="tex" i]')
            tex = formula.attr("alttext") or (annotation or formula).text
        else:
            tex = formula.attr("alt") or formula.text
        wrapper = formula.closest(_WRAPPERS) or formula
        if wrapper.parent and tex.strip():
            # As code, so that Markdown leaves the backslashes alone.
            wrapper.replace_with(Element("code", None, [Text(f"${' '.join(tex.split())}$")]))
