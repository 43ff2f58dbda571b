"""Reads a formula back from the way that MathJax 3 or KaTeX drew it, for pages that keep no source."""

import re
from html import escape
from itertools import zip_longest
from unicodedata import normalize

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import children_of, class_of

_TOKENS = {"mi", "mn", "mo", "mtext"}
_GROUPS = {"math", "mrow", "texatom", "mstyle", "mpadded", "menclose", "mfenced"}
_SCHEMATA = {
    "mfrac", "msqrt", "mroot", "msup", "msub", "msubsup", "mover", "munder", "munderover", "mtable",
    "mtr", "mtd",
}  # fmt: skip
_CODE_POINT = re.compile(r"(?:^|\bmjx-c)([0-9A-F]{2,5})\b")
_HEIGHT = re.compile(r"translate\([^,)]*, ?(-?\d+)")
_DEEPEST = 120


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
