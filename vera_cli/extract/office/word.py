"""Rewrites what anydoc would misread in a Word file: it would give 10⁶ as 106, and drop some hyphens."""

import re

from lxml import etree

from vera_cli.extract.office.marks import LOWERED, RAISED, as_drawn, marked
from vera_cli.extract.office.package import Package, Xml, attribute, remove

Look = dict[str, str]

_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_FIGURE = re.compile(r"[\d+−-]{1,4} ?")
_OFF = ("0", "false", "off")
_DEEPEST_STYLE = 20
_EMBEDDED = "a part that is embedded in another format is left out; saving the file in Word converts it"


def prepare_word(package: Package) -> list[str]:
    styles = _style_looks(package.xml("word/styles.xml"))
    notices = []
    for name in package.matching(r"word/(?:document\d*|footnotes|endnotes)\.xml"):
        root = package.xml(name)
        for deletion in root.findall(".//{*}trPr/{*}del"):
            remove(deletion.getparent().getparent())
        if root.find(".//{*}altChunk") is not None:
            notices = [_EMBEDDED]
        _unwrap_what_would_be_lost(root)
        for paragraph in root.iter("{*}p"):
            inherited = styles.get(attribute(paragraph.find("{*}pPr/{*}pStyle"), "val"), {})
            for run in paragraph.iter("{*}r"):
                if next(run.iterancestors("{*}p")) is paragraph:  # and not in a text box of it
                    _rewrite(run, inherited, styles)
        package[name] = root
    return notices


def _unwrap_what_would_be_lost(root: Xml) -> None:
    """The rows of a form's repeating section, and words that have their reading written above them."""
    for row in root.iter("{*}tr"):
        wrapper = row.getparent()
        while wrapper is not None and wrapper.tag.endswith(("}sdt", "}sdtContent", "}customXml")):
            wrapper.tag, wrapper = "wrapper", wrapper.getparent()
    etree.strip_tags(root, "wrapper")
    for ruby in root.findall(".//{*}r/{*}ruby"):
        for run in reversed(ruby.findall("{*}rubyBase/*")):
            ruby.getparent().addnext(run)


def _rewrite(run: Xml, look: Look, styles: dict[str, Look]) -> None:
    if (properties := next(run.iterchildren("{*}rPr"), None)) is not None:
        own = _look(properties)
        look = look | styles.get(own.get("rStyle", ""), {}) | own
    for piece in run.iterchildren("{*}t", "{*}noBreakHyphen", "{*}sym"):
        namespace, _, tag = piece.tag.rpartition("}")
        if tag == "t" and not look:
            continue
        if tag == "t":
            text = as_drawn(piece.text or "", look.get("font", ""))
        else:
            text = _symbol(piece) if tag == "sym" else "-"
            piece.tag = f"{namespace}}}t"
        is_hidden = look.get("vanish", "0") not in _OFF
        piece.text = "" if is_hidden else marked(text, _shift(look, text))


def _shift(look: Look, text: str) -> str:
    """Besides true superscripts, a figure may be moved off the line by hand, in half points."""
    moved = re.fullmatch(r"(-?)(?:[4-9]|[1-9]\d)", look.get("position", ""))
    by_hand = (LOWERED if moved[1] else RAISED) if moved and _FIGURE.fullmatch(text) else ""
    return _SHIFTS.get(look.get("vertAlign", ""), by_hand)


def _symbol(element: Xml) -> str:
    code = attribute(element, "char")
    sign = chr(int(code, 16)) if re.fullmatch(r"(?!00[01]|[dD][89a-fA-F])[0-9a-fA-F]{4}", code) else "\ufffd"
    drawn = as_drawn(sign, attribute(element, "font"))
    return drawn if drawn.isprintable() else "\ufffd"


def _look(properties: Xml) -> Look:
    look = {}
    for one in properties.iterchildren("{*}vertAlign", "{*}position", "{*}vanish", "{*}rStyle", "{*}rFonts"):
        if (tag := one.tag.rpartition("}")[2]) != "rFonts":
            look[tag] = attribute(one, "val")
        elif font := attribute(one, "ascii") or attribute(one, "asciiTheme"):
            look["font"] = font
    return look


def _style_looks(root: Xml) -> dict[str, Look]:
    """By the style's id, with what it takes from those that it is based on."""
    styles = {attribute(style, "styleId"): style for style in root.iter("{*}style")}
    looks: dict[str, Look] = {}
    for name, style in styles.items():
        looks[name] = {}
        for _ in range(_DEEPEST_STYLE):
            if (properties := style.find("{*}rPr")) is not None:
                looks[name] = _look(properties) | looks[name]
            if (style := styles.get(attribute(style.find("{*}basedOn"), "val"))) is None:
                break
    return looks
