"""Rewrites what anydoc would misread in a Word file: it would give 10⁶ as 106, and drop some hyphens."""

import re
from itertools import chain

from lxml import etree

from vera_cli.extract.office.drawings import align_charts, words
from vera_cli.extract.office.extras import EMBEDDED, QUOTED_CHARS, Extras, comment
from vera_cli.extract.office.marks import LOWERED, RAISED, as_drawn, marked, tick
from vera_cli.extract.office.package import Package, Xml, attribute, remove

Look = dict[str, str]

_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_FIGURE = re.compile(r"[\d+−-]{1,4} ?")
_OFF = ("0", "false", "off")
_DEEPEST_STYLE = 20
_CHUNK = "a part that is embedded in another format is left out; saving the file in Word converts it"
_COMMENTS = "word/comments.xml"
_PAGE_FIELD = re.compile(r"\b(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)
_INSTRUCTIONS = "//*[local-name() = 'instrText']/text() | //@*[local-name() = 'instr']"
_BEHIND_TEXT = re.compile(rb'behindDoc="[1t]|z-index: ?-|:background\b')
_LOOKS = tuple(
    f"{{*}}{tag}" for tag in ("vertAlign", "position", "vanish", "rStyle", "rFonts", "color", "sz")
)
_TINY = ("1", "2")  # in half points
_WHITE = "ffffff"
_PAGE = "the page"  # among the styles, whose ids have no spaces


def prepare_word(package: Package) -> Extras:
    extras, styles = Extras(), _style_looks(package.xml("word/styles.xml"))
    align_charts(package)
    if any(
        _BEHIND_TEXT.search(package[name])
        for name in package.matching(r"word/(?:document|header|footer)\d*\.xml")
    ):
        styles[_PAGE] = {"shaded": "1"}
    links = package.related(_COMMENTS, "hyperlink")
    comments = {
        attribute(one, "id"): (attribute(one, "author"), words(one, links))
        for one in _rewritten(package, _COMMENTS, styles).iter("{*}comment")
    }
    for name in package.matching(r"word/(?:document\d*|footnotes|endnotes)\.xml"):
        root = _rewritten(package, name, styles)
        if root.find(".//{*}altChunk") is not None:
            extras.notices.append(_CHUNK)
        if next(root.iter("{*}OLEObject", "{*}control"), None) is not None or package.related(
            name, "chartEx"
        ):
            extras.notices.append(EMBEDDED)
        if comments:
            _place_comments(root, comments)
        parts = package.related(name)
        for margin in root.iter("{*}headerReference", "{*}footerReference"):
            if _is_printed(margin, package) and (part := parts.pop(attribute(margin, "id"), None)):
                content = _rewritten(package, part, styles)
                text = words(content, package.related(part, "hyperlink"))
                fields = len(_PAGE_FIELD.findall(" ".join(content.xpath(_INSTRUCTIONS))))
                extras.add_margin("header" if "}header" in margin.tag else "footer", text, fields)
        package[name] = root
    extras.closing += [comment(*one) for one in comments.values()]
    return extras


def _rewritten(package: Package, name: str, styles: dict[str, Look]) -> Xml:
    root = package.xml(name)
    for deletion in root.findall(".//{*}trPr/{*}del"):
        remove(deletion.getparent().getparent())
    _unwrap_what_would_be_lost(root)
    for field in root.findall(".//{*}r/{*}fldChar/{*}ffData"):
        _show_answer(field)
    for paragraph in root.iter("{*}p"):
        inherited = styles.get(attribute(paragraph.find("{*}pPr/{*}pStyle"), "val"), {})
        for run in paragraph.iter("{*}r"):
            if next(run.iterancestors("{*}p")) is paragraph:  # and not in a text box of it
                _rewrite(run, inherited, styles)
    for box in root.iterfind(".//{*}sdtPr/{*}checkbox"):  # its sign can be any, in any font
        for at, text in enumerate(box.getparent().getparent().iterfind("{*}sdtContent//{*}t")):
            if not at and len((text.text or "").strip()) < 2:
                checked = box.find("{*}checked")
                text.text = tick(checked is not None and attribute(checked, "val") not in _OFF)
    return root


def _is_printed(margin: Xml, package: Package) -> bool:
    """A file keeps the headers of first and even pages after they are switched off."""
    if (kind := attribute(margin, "type")) not in ("first", "even"):
        return True
    holder = margin.getparent() if kind == "first" else package.xml("word/settings.xml")
    switches = holder.iterchildren("{*}titlePg", "{*}evenAndOddHeaders")
    return any(attribute(switch, "val") not in _OFF for switch in switches)


def _show_answer(field: Xml) -> None:
    """A form's tick box or list has its state in its settings, and no text."""
    kind = next(field.iterchildren("{*}checkBox", "{*}ddList"), None)
    if kind is None:
        return
    states = [one for tag in ("checked", "result", "default") for one in kind.iterchildren(f"{{*}}{tag}")]
    state = attribute(states[0], "val") if states else "0"
    choices = {str(at): attribute(one, "val") for at, one in enumerate(kind.iterchildren("{*}listEntry"))}
    start = field.getparent()
    result: list[Xml] = []  # which some programs do write out
    for run in chain([start.getparent()], start.getparent().itersiblings()):
        ends = [attribute(one, "fldCharType") for one in run.iter("{*}fldChar") if one is not start]
        if "begin" in ends or "end" in ends:
            for written in result if "end" in ends else ():
                written.text = ""
            break
        result += run.iter("{*}t")
    start.addprevious(text := etree.Element(field.tag.replace("}ffData", "}t")))
    text.text = tick(state not in _OFF) if kind.tag.endswith("Box") else choices.get(state, "")


def _place_comments(root: Xml, comments: dict[str, tuple[str, str]]) -> None:
    """Takes each from `comments`, and puts it in a box after its paragraph, which keeps a list whole."""
    texts, starts, ends = list[str](), dict[str, int](), dict[str, int]()
    for one in list(
        root.iter("{*}t", "{*}p", "{*}commentRangeStart", "{*}commentRangeEnd", "{*}commentReference")
    ):
        namespace, _, tag = one.tag.rpartition("}")
        if tag in ("t", "p"):
            texts.append(one.text or "" if tag == "t" else " ")
        elif tag != "commentReference":
            (starts if tag == "commentRangeStart" else ends)[attribute(one, "id")] = len(texts)
        elif (key := attribute(one, "id")) in comments and (
            box := next(one.iterancestors("{*}p"), None)
        ) is not None:
            start = starts.get(key, len(texts))
            about = "".join(texts[start : min(ends.get(key, start), start + QUOTED_CHARS)])
            for inner in ("r", "pict", "txbxContent", "p", "r", "t"):
                box = etree.SubElement(box, f"{namespace}}}{inner}")
            box.text = comment(*comments.pop(key), about)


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
        piece.text = "" if _is_hidden(run, look, styles) else marked(text, _shift(look, text))


def _is_hidden(run: Xml, look: Look, styles: dict[str, Look]) -> bool:
    if look.get("vanish", "0") not in _OFF or look.get("sz") in _TINY:
        return True
    if look.get("color", "").lower() != _WHITE or _PAGE in styles:
        return False
    for holder in (run, *run.iterancestors()):
        if holder.tag.endswith("}txbxContent"):
            return False
        for properties in holder[:2]:
            if str(properties.tag).endswith(("Pr", "PrEx")):
                named = properties.iterchildren("{*}rStyle", "{*}pStyle", "{*}tblStyle")
                if _is_shaded(properties) or any(
                    "shaded" in styles.get(attribute(one, "val"), {}) for one in named
                ):
                    return False
    return True


def _is_shaded(properties: Xml) -> bool:
    return any(
        attribute(one, "fill").lower() not in ("", "auto", _WHITE)
        or attribute(one, "val") not in ("", "clear", "nil", "none")
        for one in properties.iter("{*}shd", "{*}highlight")
    )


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
    for one in properties.iterchildren(*_LOOKS):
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
            if _is_shaded(style):
                looks[name]["shaded"] = "1"
            if (properties := style.find("{*}rPr")) is not None:
                looks[name] = _look(properties) | looks[name]
            if (style := styles.get(attribute(style.find("{*}basedOn"), "val"))) is None:
                break
    return looks
