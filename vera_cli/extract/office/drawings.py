"""The text and the charts that Word, PowerPoint and Excel all write in the same way."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta

from lxml import etree

from vera_cli import limits
from vera_cli.extract.office.marks import LOWERED, RAISED, as_drawn, linked, marked
from vera_cli.extract.office.number_formats import is_date
from vera_cli.extract.office.package import Package, Xml, attribute


def mark_runs(root: Xml) -> None:
    for properties in root.iterfind(".//{*}r/{*}rPr"):
        if (text := properties.getparent().find("{*}t")) is not None and text.text:
            shift = attribute(properties, "baseline")
            pair = "" if not shift.strip("-0.%") else LOWERED if shift[0] == "-" else RAISED
            fonts = (attribute(properties.find(tag), "typeface") for tag in ("{*}latin", "{*}sym"))
            text.text = marked(as_drawn(text.text, *fonts), pair)


def words(element: Xml, links: dict[str, str] | None = None) -> str:
    """Its text as one line. `links` are the targets of its part's relationships."""
    pieces = []
    for one in () if element is None else element.iter("{*}t", "{*}p", "{*}br", "{*}tab", "{*}ptab"):
        run = one.getparent()
        if not one.tag.endswith("}t"):
            pieces.append(" ")
        elif next(one.iterancestors("{*}Fallback", "{*}rPh", "{*}moveFrom"), None) is None:
            link = next(run.iterancestors("{*}hyperlink"), run.find("{*}rPr/{*}hlinkClick"))
            pieces.append(linked(one.text or "", (links or {}).get(attribute(link, "id"), "")))
    return "".join(pieces).strip()


def align_charts(package: Package) -> None:
    """anydoc moves the values after a gap to the wrong category, and reads no series of x and y."""
    for name in package.matching(r"\w+/charts/[^/]+\.xml"):
        root = package.xml(name)
        series = root.findall(".//{*}ser")
        columns = [_values(one) for one in series]
        categories = dict.fromkeys(key for column in columns for key in column)
        package.count_cells(len(categories) * len(columns))
        for one, column in zip(series, columns, strict=True):
            namespace = one.tag.removesuffix("ser")
            etree.strip_elements(one, "{*}cat", "{*}val")
            labels, values = (etree.SubElement(one, namespace + tag) for tag in ("cat", "val"))
            for key in categories:
                etree.SubElement(labels, f"{namespace}v").text = key[0]
                etree.SubElement(values, f"{namespace}v").text = column.get(key)
        package[name] = root


def _values(series: Xml) -> dict[tuple[str, int], str]:
    """By category, and by how often that has come before."""
    labels, values = (
        next(series.iterchildren(*tags), etree.Element("absent"))
        for tags in (("{*}cat", "{*}xVal"), ("{*}val", "{*}yVal"))
    )
    own, *groups = [_points(level) for level in labels.findall(".//{*}lvl") or [labels]]
    numbers, seen, column = _points(values), Counter[str](), {}
    names = [""] * len(groups)
    for at in sorted(own.keys() | numbers.keys()):
        names = [group.get(at, name) for group, name in zip(groups, names, strict=True)]
        label = " ".join([*names[::-1], own.get(at, "" if own else str(at + 1))])[: limits.TITLE_CHARS]
        seen[label] += 1
        column[label, seen[label]] = numbers.get(at, "")
    return column


def _points(holder: Xml) -> dict[int, str]:
    points = {
        int(at): point.findtext("{*}v") or ""
        for point in holder.iter("{*}pt")
        if re.fullmatch(r"\d{1,9}", at := point.get("idx", ""))
    }
    if is_date(code := holder.findtext(".//{*}formatCode") or "") and re.search("[dy]", code, re.IGNORECASE):
        with suppress(ValueError, OverflowError):
            days = {at: datetime(1899, 12, 30) + timedelta(float(day)) for at, day in points.items()}
            return {at: f"{day:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for at, day in days.items()}
    return points
