"""What a page has in it, looked up once, so that a step costs nothing on a page that does not need it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import cast

from turbohtml import Element, Node, Text

HIDDEN = "data-vera-hidden"  # a reader would not see this element
UNREADABLE = f"[{HIDDEN}=unreadable]"  # nor would pointing at anything show it
WHOLE = "data-vera-whole"  # this element makes sense only with all of its parts
POINTERS = ("aria-controls", "data-bs-target", "data-target", "href")  # from a control to its panel
BUTTON = "data-vera-button"  # a form's button with this label was here

_TAGS = (
    "template", "math", "script", "img", "svg", "i", "input", "dialog", "sup", "sub", "pre", "code", "table",
    "xmp", "listing", "mml:math", "m:math", "mjx-container", "math-renderer", "d-math",
    "h1", "h2", "h3", "h4", "h5", "h6", "button", "textarea", "kbd", "small", "samp", "tt", "font",
)  # fmt: skip
# A pass over the page costs about the same for many attributes as for one.
_ATTRIBUTES = (
    "hidden", "data-cfemail", "data-math", "data-tex", "data-latex", "data-formula", "data-equation",
    "data-mathml", "data-checked", "data-a-strike", "aria-expanded",
)  # fmt: skip
_ATTRIBUTES_SOUGHT = frozenset(_ATTRIBUTES)
_NOTABLE = ", ".join((*(f"[{name}]" for name in _ATTRIBUTES), "[role]", "[data-toggle]", "[data-bs-toggle]"))
_PLAIN_NAME = re.compile(r"-?[A-Za-z_][\w-]*")
_INLINE = frozenset((
    "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "label", "mark",
    "nobr", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "img", "svg",
    "picture", "wbr",
))  # fmt: skip
_MOST_IN_A_SELECTOR = 24  # each name is tried on every element
_MOST_IN_A_PLACE = 16
_NEARBY = 12  # nodes; a bound keeps a long run of empty elements from costing its square


class Inventory:
    """An index of a page's elements as it was at first, so one may since have been taken out."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self.classes = set(" ".join(set(cast("list[str]", root.xpath(".//@class")))).split())
        self._class_names = f" {' '.join(self.classes)} "
        self._tags: dict[str, list[Element]] = defaultdict(list)
        for element in root.iter_elements(_TAGS):
            self._tags[element.tag].append(element)
        self._roles: dict[str | None, list[Element]] = defaultdict(list)
        self._attributes: dict[str, list[Element]] = defaultdict(list)
        for element in root.select(_NOTABLE):
            role = element.attr("role") or element.attr("data-toggle") or element.attr("data-bs-toggle")
            self._roles[role].append(element)
            if role in (None, "math", "presentation", "button") or "hidden" in element.attrs:
                for name in _ATTRIBUTES_SOUGHT.intersection(element.attrs):
                    self._attributes[name].append(element)
        self._styles = [(e, (e.attr("style") or "").lower()) for e in root.select("[style]")]
        for at, (element, style) in enumerate(self._styles):
            if "/*" in style:
                element.attrs["style"] = style = re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", style)
                self._styles[at] = element, style
        self._distinct_styles = {style for _, style in self._styles}
        self._ids: dict[str | None, Element] | None = None

    def tagged(self, *tags: str) -> list[Element]:
        return [element for tag in tags for element in self._tags[tag]]

    def retag(self, element: Element, tag: str) -> None:
        element.tag = tag
        self._tags[tag].append(element)

    def with_role(self, *roles: str) -> list[Element]:
        return [element for role in roles for element in self._roles[role]]

    def with_attribute(self, *names: str) -> list[Element]:
        return [element for name in names for element in self._attributes[name]]

    def styled(self, declaration: re.Pattern[str]) -> list[Element]:
        found = set(filter(declaration.search, self._distinct_styles))
        return [element for element, style in self._styles if style in found] if found else []

    def with_class(self, names: Set[str]) -> list[Element]:
        present = self.classes & names
        if len(present) > _MOST_IN_A_SELECTOR:
            return [e for e in self.root.select("[class]") if not present.isdisjoint(class_of(e).split())]
        return self.root.select(", ".join(f".{name}" for name in present)) if present else []

    def classes_like(self, word: str, pattern: re.Pattern[str]) -> set[str]:
        """The page's class names that hold `word`, which is quick to find, and are all of `pattern`."""
        names, found = self._class_names, set()
        at = names.find(word)
        while at >= 0:
            end = names.find(" ", at)
            name = names[names.rfind(" ", 0, at) + 1 : end]
            if pattern.fullmatch(name) and _PLAIN_NAME.fullmatch(name):
                found.add(name)
            at = names.find(word, end)
        return found

    def with_id(self, name: str) -> Element | None:
        if self._ids is None:
            self._ids = {element.attr("id"): element for element in reversed(self.root.select("[id]"))}
        return self._ids.get(name)


def words_of(node: Node) -> str:
    return " ".join(node.text.split())


def class_of(element: Element) -> str:
    return element.attr("class") or ""


def children_of(node: Node) -> list[Element]:
    return [child for child in node if type(child) is Element]


def parent_of(node: Node) -> Element | None:
    parent = node.parent
    return parent if type(parent) is Element else None


def by_parent(elements: Iterable[Element]) -> dict[Element, list[Element]]:
    groups = defaultdict(list)
    for element in dict.fromkeys(elements):
        if parent := parent_of(element):
            groups[parent].append(element)
    return groups


def by_place(elements: Iterable[Element], places: str) -> dict[Element, list[Element]]:
    """The first few elements in each of the places. Callers look through a place once for each."""
    groups: dict[Element, list[Element]] = defaultdict(list)
    for element in elements:
        if (place := element.closest(places)) and len(group := groups[place]) < _MOST_IN_A_PLACE:
            group.append(element)
    return groups


def has_text(node: Node) -> bool:
    if type(node) is Text:
        return bool(node.data.strip())
    return next(node.stripped_strings, None) is not None


def replace(element: Element, *nodes: Node) -> None:
    """Does nothing to an element that an earlier step took out."""
    if element.parent:
        element.replace_with(*nodes)


def text_beside(node: Node, after: bool) -> str:
    """The nearest run of text on the same line, up to the first that is not blank."""
    blank = ""
    for _ in range(_NEARBY):
        if beside := node.next_sibling if after else node.previous_sibling:
            node = beside
            if type(node) is Element and node.tag not in _INLINE:
                break
            text = node.text if type(node) in (Text, Element) else ""
            if text.strip():
                return blank + text if after else text + blank
            blank += text
        elif (parent := parent_of(node)) and parent.tag in _INLINE:
            node = parent
        else:
            break
    return ""
