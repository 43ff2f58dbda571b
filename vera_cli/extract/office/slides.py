"""Rewrites what anydoc would misread in a PowerPoint file."""

from lxml import etree

from vera_cli.extract.office.marks import LOWERED, RAISED, UNTITLED_SLIDE, as_drawn, marked
from vera_cli.extract.office.package import Package, Xml, attribute

_TITLE = (
    '<sp xmlns="{}" xmlns:a="{}"><nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr>'
    f"<txBody><a:p><a:r><a:t>{UNTITLED_SLIDE}</a:t></a:r></a:p></txBody></sp>"
).format(
    "http://schemas.openxmlformats.org/presentationml/2006/main",
    "http://schemas.openxmlformats.org/drawingml/2006/main",
)


def prepare_slides(package: Package) -> list[str]:
    for name in package.matching(r"ppt/(?:slides|notesSlides)/[^/]+\.xml"):
        root = package.xml(name)
        for properties in root.iterfind(".//{*}r/{*}rPr"):
            if (text := properties.getparent().find("{*}t")) is not None and text.text:
                shift = attribute(properties, "baseline")
                pair = "" if not shift.strip("-0.%") else LOWERED if shift[0] == "-" else RAISED
                # The font for symbols draws only the private codes.
                font = "{*}sym" if "\uf000" <= text.text.strip()[:1] <= "\uf0ff" else "{*}latin"
                text.text = marked(as_drawn(text.text, attribute(properties.find(font), "typeface")), pair)
        if "/slides/" in name and (shapes := root.find(".//{*}spTree")) is not None:
            _put_title_first(shapes)
        package[name] = root
    return []


def _put_title_first(shapes: Xml) -> None:
    """Only its heading parts a slide from the one before."""
    titles = (
        shape
        for shape in shapes.iter("{*}sp")
        if attribute(shape.find(".//{*}ph"), "type") in ("title", "ctrTitle")
        and any((text.text or "").strip() for text in shape.iter("{*}t"))
    )
    shapes.insert(0, next(titles, etree.fromstring(_TITLE)))
