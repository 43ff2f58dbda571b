"""Finds what lies on the cells of an Excel sheet, which anydoc skips: links, comments, boxes and charts."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import product

from vera_cli.extract.office.drawings import mark_runs, words
from vera_cli.extract.office.extras import EMBEDDED, Extras, Overlay, Place, comment, named_chart
from vera_cli.extract.office.package import Package, Xml, attribute, parsed

COMPUTED_LINKS = "the URLs of links that a formula puts together are left out"

_CELLS = re.compile(rb"(?s)<((?:\w+:)?sheetData)>.*</\1>")
_LINK_FORMULA = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="(\w+)"[^<>]*+>\s*<(?:\w+:)?f\b[^<>]*+>([^<]*+)')
_STYLED = re.compile(rb'<(?:\w+:)?c (?=[^<>]*?\br="(\w+)")[^<>]*?\bs="(\d+)"')
# In a page header: a font, a size, a colour or a style; else a place or a field, which parts words.
_HEADER_CODE = re.compile(r'&(?:(&)|"[^"]*"|\d+|K[\w+-]{6}|[BIUESXYOH]|([A-Z]))')


def read_overlay(
    package: Package, name: str, people: dict[str, str], struck: set[bytes], extras: Extras
) -> Overlay:
    """`struck` are the styles whose font is struck out."""
    overlay, sheet = Overlay(), parsed(_CELLS.sub(b"", package[name], count=1))
    targets = package.related(name, "hyperlink")
    for link in sheet.iterfind("{*}hyperlinks/{*}hyperlink"):
        if url := targets.get(attribute(link, "id")):
            url += f"#{fragment}" if (fragment := link.get("location")) else ""
            (top, left), (bottom, right) = (_place(link.get("ref", "").split(":")[at]) for at in (0, -1))
            rows, columns = range(top, bottom + 1), range(left, right + 1)
            package.count_cells(len(rows) * len(columns) * (1 + len(url) // 200))
            overlay.links |= dict.fromkeys(product(rows, columns), url)
    for cell, formula in _LINK_FORMULA.findall(package[name]) if b"HYPERLINK(" in package[name] else ():
        if url := formula_link(unescape(formula.decode(errors="replace")), extras):
            overlay.links[_place(cell.decode())] = url
    if struck:
        cells = (cell for cell, style in _STYLED.findall(package[name]) if style in struck)
        overlay.struck = {_place(cell.decode()) for cell in cells}
    for cell, text in _comments(package, name, people):
        overlay.comments[_place(cell)].append(text)
    for drawing in set(package.related(name, "drawing").values()):
        overlay.boxes += filter(None, _boxes(package, drawing))
    if sheet.find("{*}oleObjects") is not None:
        extras.notices.append(EMBEDDED)
    for margin in sheet.iterfind("{*}headerFooter/*"):
        extras.add_margin(
            "header" if margin.tag.endswith("Header") else "footer", margin_text(margin.text or "")
        )
    return overlay


def margin_text(coded: str) -> str:
    return _HEADER_CODE.sub(lambda code: code[1] or " " * bool(code[2]), coded)


def formula_link(formula: str, extras: Extras) -> str:
    """The URL that a formula links to, if it is written out there."""
    if found := re.fullmatch(r'(?s)(?:of:)?=?HYPERLINK\(\s*"((?:[^"]|"")*+)"\s*[,;)].*', formula):
        return "" if found[1].startswith("#") else found[1].replace('""', '"')
    if re.search(r'HYPERLINK\((?!"#)', formula):
        extras.notices.append(COMPUTED_LINKS)
    return ""


def _place(cell: str) -> Place:
    letters, row = found.groups() if (found := re.fullmatch(r"\$?([A-Z]{1,3})\$?(\d{1,7})", cell)) else "A0"
    return int(row) - 1, sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters[::-1])) - 1


def _comments(package: Package, name: str, people: dict[str, str]) -> Iterator[tuple[str, str]]:
    threaded = set()
    for part in set(package.related(name, "threadedComment").values()):
        for one in package.xml(part).iter("{*}threadedComment"):
            threaded.add(cell := one.get("ref", ""))
            yield cell, comment(people.get(one.get("personId"), ""), one.findtext("{*}text") or "")
    for part in set(package.related(name, "comments").values()):
        root = package.xml(part)
        authors = {str(at): author.text or "" for at, author in enumerate(root.iter("{*}author"))}
        for one in root.iter("{*}comment"):
            if (cell := one.get("ref", "")) not in threaded:  # each of those has a copy for older programs
                yield cell, comment(authors.get(one.get("authorId"), ""), words(one.find("{*}text")))


def _boxes(package: Package, name: str) -> Iterator[str]:
    """From the top down."""

    def corner(anchor: Xml) -> list[str]:
        return [(anchor.findtext(f"{{*}}from/{{*}}{axis}") or "").zfill(9) for axis in ("row", "col")]

    mark_runs(root := package.xml(name))
    targets = package.related(name)
    for anchor in sorted(root.iterfind("*"), key=corner):
        for shape in anchor.iter("{*}sp", "{*}cxnSp", "{*}chart", "{*}relIds"):
            if shape.tag.endswith("}chart"):
                chart = package.xml(targets.pop(attribute(shape, "id"), ""))
                title = words(chart.find("{*}chart/{*}title"))
                yield named_chart(title, [one.text for one in chart.iter("{*}f")])
            elif shape.tag.endswith("}relIds"):  # SmartArt
                yield from map(words, package.xml(targets.pop(attribute(shape, "dm"), "")).iter("{*}p"))
            elif attribute(shape.find("*/{*}cNvPr"), "hidden") not in ("1", "true"):
                yield from (words(paragraph, targets) for paragraph in shape.iter("{*}p"))
