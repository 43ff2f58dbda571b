"""Gives the TeX for a MathML formula."""

import copy
import re

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import children_of

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_LONE_BRACKET = re.compile(r"\\left(\\?[(\[{|])\\right\.|\\left\.\\right(\\?[)\]}|])")
_ARGUMENTS = {
    "mfrac": 2, "mroot": 2, "msup": 2, "msub": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3,
}  # fmt: skip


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
