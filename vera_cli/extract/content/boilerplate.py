"""Removes the menus, footers and pop-ups that a page marks as such: about a third of its blocks."""

from turbohtml import Element

_BOILERPLATE = (
    "nav, footer, [role=navigation], [role=banner], [role=contentinfo], ul[class*=menu i], ul[class*=nav i]"
)
_POP_UPS = "dialog, [role=dialog], [role=alertdialog], [role=tooltip], [aria-modal=true], .modal"
SIGNS_OF_CONTENT = "h1, main, article, pre, [role=main]"
_NOTES = "[class*=footnote i], [id*=footnote i], [id^=fn], [role^=doc-][role*=note]"


def remove_boilerplate(body: Element) -> None:
    """Empties the declared menus, footers and pop-ups of `body`, unless they seem to hold the content."""
    for element in body.select(_POP_UPS):
        if element.tag != "main" and not element.select_one("h1, main, [role=main]"):
            element.clear()
    paragraphs = len(body.select("p"))
    for element in body.select(_BOILERPLATE):
        # A restaurant's menu has no links, and an unclosed tag can swallow the content.
        if (
            element.select_one("a")
            and not element.select_one(SIGNS_OF_CONTENT)
            and 2 * len(element.select("p")) <= paragraphs
            and not (element.tag == "footer" and _is_part_of_the_text(element))
        ):
            element.clear()


def _is_part_of_the_text(footer: Element) -> bool:
    """Notes, or the source of a quotation."""
    return bool(footer.closest(f"blockquote, figure, {_NOTES}") or footer.select_one(_NOTES))
