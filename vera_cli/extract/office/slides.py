"""Rewrites what anydoc would misread in a PowerPoint file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from html import escape

from lxml import etree

from vera_cli.extract.office.drawings import align_charts, mark_runs, words
from vera_cli.extract.office.extras import EMBEDDED, Extras, comment
from vera_cli.extract.office.marks import UNTITLED_SLIDE
from vera_cli.extract.office.package import Package, Xml, attribute, damaged
from vera_cli.extract.office.reading_order import PlacedShape, Span, around, arrange

Places = dict[str, tuple[Span, Span]]  # of a layout's placeholders, by index and by type

_SHAPE = (
    '<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"'
    ' xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
    "<nvSpPr><nvPr>{}</nvPr></nvSpPr><txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"
)
_TITLES = ("title", "ctrTitle")


def prepare_slides(package: Package) -> Extras:
    extras = Extras()
    authors = {
        author.get("id"): author.get("name", "")
        for name in package.matching(r"ppt/(?:commentA|a)uthors\.xml")
        for author in package.xml(name).iterfind("*")
    }

    @cache
    def places(layout: str) -> Places:
        masters = package.related(layout, "slideMaster").values()
        found = {key: place for master in masters for key, place in _places(package.xml(master), {}).items()}
        return _places(package.xml(layout), {key: at for key, at in found.items() if not key.isdigit()})

    align_charts(package)
    for name in package.matching(r"ppt/notesSlides/[^/]+\.xml"):
        mark_runs(root := package.xml(name))
        package[name] = root
    for name in dict.fromkeys(package.related("ppt/presentation.xml", "slide").values()):
        root = package.xml(name)
        if (shapes := root.find(".//{*}spTree")) is None:
            raise damaged()
        mark_runs(root)
        if root.find(".//{*}oleObj") is not None or package.related(name, "chartEx"):
            extras.notices.append(EMBEDDED)
        title = None
        for shape in shapes.iter("{*}sp"):
            if (role := attribute(shape.find(".//{*}ph"), "type")) == "ftr":
                extras.add_margin("footer", words(shape), len(shape.findall(".//{*}fld[@type='slidenum']")))
            elif role in _TITLES and title is None and words(shape):
                title = shape
        if title is None:  # only its heading parts a slide from the one before
            title = etree.fromstring(_SHAPE.format('<ph type="title"/>', UNTITLED_SLIDE))
        elif (parent := title.getparent()) is not None:
            parent.remove(title)
        _arrange(shapes, places(next(iter(package.related(name, "slideLayout").values()), "")))
        shapes.insert(0, title)
        for part in set(package.related(name, "comments").values()):
            shapes.extend(_comments(package.xml(part), authors))
        package[name] = root
    return extras


def _comments(root: Xml, authors: dict[str, str]) -> Iterator[Xml]:
    for one in root.iter("{*}cm", "{*}reply"):
        text = one.findtext("{*}text") or words(one.find("{*}txBody"))
        yield etree.fromstring(_SHAPE.format("", escape(comment(authors.get(one.get("authorId"), ""), text))))


def _arrange(group: Xml, places: Places) -> list[PlacedShape]:
    boxes = []
    for shape in group.iterchildren(
        "{*}sp", "{*}cxnSp", "{*}grpSp", "{*}graphicFrame", "{*}AlternateContent"
    ):
        text, place = words(shape), _place(shape, places)
        inside = _arrange(shape, places) if shape.tag.endswith("}grpSp") else []
        if place and (text or inside or shape.tag.endswith("}graphicFrame")):
            boxes.append(
                PlacedShape(shape, place, text, attribute(shape.find(".//{*}rPr"), "b") in ("1", "true"))
            )
        elif inside:
            boxes.append(around(shape, inside))
    arrange(group, boxes)
    return boxes


def _place(shape: Xml, places: Places) -> tuple[Span, Span] | None:
    """A placeholder that has not been moved is where the layout has it."""
    if (frame := shape.find(".//{*}xfrm")) is not None:
        with suppress(ValueError):
            left, top = (float(attribute(frame.find("{*}off"), key)) for key in "xy")
            width, height = (float(attribute(frame.find("{*}ext"), key)) for key in ("cx", "cy"))
            if width or height:
                return (left, left + width), (top, top + height)
    return next((places[key] for key in _keys(shape) if key in places), None)


def _places(layout: Xml, inherited: Places) -> Places:
    shapes = ((shape, _place(shape, inherited)) for shape in layout.iter("{*}sp"))
    return inherited | {key: place for shape, place in shapes if place for key in _keys(shape)}


def _keys(shape: Xml) -> list[str]:
    holder = shape.find("*/*/{*}ph")
    return [] if holder is None else [holder.get("idx", "0"), holder.get("type", "body")]
