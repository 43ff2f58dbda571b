"""Writes the marks of notes as `[1]`, and sees that each note starts with its mark."""

import re
from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import Inventory, children_of, parent_of, words_of

_MARK_CLASSES = {"footnote-reference", "footnote-ref", "footnote-anchor", "fnref", "footnoteRef", "noteref"}
_BACK_LINK_CLASSES = {
    "reversefootnote",
    "footnote-backref",
    "footnote-back",
    "mw-cite-backlink",
    "footnote-return",
}
_LONGEST_MARK = 12


def note_links(page: Inventory) -> list[Element]:
    """The links that say that they lead to a note. Removes those that lead back."""
    for link in page.with_class(_BACK_LINK_CLASSES) + page.with_role("doc-backlink"):
        # Sphinx gives that role to a heading, which leads back to the contents.
        if (link.tag != "a" or not re.search(r"\d", link.text)) and not link.closest(
            "h1, h2, h3, h4, h5, h6"
        ):
            link.extract()
    return [
        link for link in page.with_class(_MARK_CLASSES) + page.with_role("doc-noteref") if link.tag == "a"
    ]


def write_note_marks(page: Inventory, links: list[Element]) -> None:
    labelled: set[Element] = set()
    numbers: dict[Element, int] = {}
    for link in dict.fromkeys(links):
        url = link.attr("href") or ""
        mark = write_note_mark(link)
        if not url.startswith("#") or not mark:
            continue
        # The note is in the same text, so its URL would only be noise.
        link.tag = "span"
        note = page.with_id(unquote(url[1:]))
        if note and note not in labelled and len(mark) <= _LONGEST_MARK:
            labelled.add(note)
            if note.tag in ("li", "p", "div", "aside") and str(_number(note, numbers)) != mark:
                _label(note, mark)


def write_note_mark(element: Element) -> str:
    """Returns the mark without its brackets."""
    words = words_of(element)
    mark = words.strip("[]() ")
    outer = parent_of(element)
    in_brackets = outer and outer.tag == "sup" and len(outer) < 9 and outer.text.lstrip()[:1] in ("[", "(")
    if (
        re.search(r"\w", mark)
        and words[0] not in "[("
        and not (in_brackets and outer and outer[0] != element)
    ):
        element.text = f"[{mark}]"
    return mark


def _number(note: Element, numbers: dict[Element, int]) -> int | None:
    """The number that a list gives the note. `numbers` remembers those of the lists seen so far."""
    notes = parent_of(note)
    if note not in numbers and notes and notes.tag == "ol":
        numbers.update((item, number) for number, item in enumerate(children_of(notes), 1))
    return numbers.get(note)


def _label(note: Element, mark: str) -> None:
    first = next((node for node in note.descendants if type(node) is Text and node.data.strip()), None)
    start = "".join(islice(note.stripped_strings, 3)).lstrip("[(^ ")
    after = start[len(mark) :][:1]
    has_mark = start.startswith(mark) and not (after.isdigit() or (after.isalpha() and mark[-1].isalpha()))
    if first and not has_mark and not note.select_one("li, h2, h3"):
        first.data = f"[{mark}] {first.data.lstrip()}"
