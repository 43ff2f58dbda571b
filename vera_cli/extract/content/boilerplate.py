"""Removes the menus, footers and pop-ups that a page marks as such: about a third of its blocks."""

import re
from itertools import pairwise

from turbohtml import Document, Element

from vera_cli.extract.content.furniture import is_navigation
from vera_cli.extract.content.subject import repeats_title

_BOILERPLATE = (
    "nav, footer, [role=navigation], [role=banner], [role=contentinfo], ul[class*=menu i], ul[class*=nav i]"
)
_POP_UPS = "dialog, [role=dialog], [role=alertdialog], [role=tooltip], [aria-modal=true], .modal"
SIGNS_OF_CONTENT = "h1, main, article, pre, [role=main]"
_NOTES = "[class*=footnote i], [id*=footnote i], [id^=fn], [role^=doc-][role*=note]"
_SIGNS = "meta[name=generator], script[src*=documentation_options], link[href*=swagger-ui]"
_GENERATOR = re.compile(r"docutils|sphinx|mkdocs|rustdoc|javadoc|documentation_options", re.IGNORECASE)
_MAYBE_BARS = ":is(div, ul, table):is({})".format(
    ", ".join(f"[class*={name}]" for name in ("nav", "foot", "prev", "crumb", "feedback"))
)
_SHORTEST_MAIN = 200
_LONGEST_BAR = 600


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


def generated_main(document: Document) -> Element | None:
    """The main element, if the page names a generator of manuals and has just one."""
    head = document.select_one("head")
    names = " ".join(
        sign.attr("content") or sign.attr("src") or sign.attr("href") or ""
        for sign in (head.select(_SIGNS) if head else ())
    )
    if "swagger-ui" in names and (application := document.select_one(".swagger-ui:has(.opblock)")):
        return application
    if not _GENERATOR.search(names):
        return None
    # Themes put their side bars in the outer ones.
    nested = document.select("main, [role=main], main > * article")
    if not nested or any(outer not in inner.ancestors for outer, inner in pairwise(nested)):
        return None
    return nested[-1] if len(nested[-1].text.strip()) >= _SHORTEST_MAIN else None


def trim_main(main: Element, title: str) -> None:
    """Removes the bars of links, and the headline if the title repeats it."""
    remove_boilerplate(main)
    for bar in main.select(_MAYBE_BARS):
        if (
            is_navigation(bar)
            and bar.select_one("a")
            and not bar.select_one("pre")
            and len(bar.text.strip()) < _LONGEST_BAR
        ):
            bar.clear()
    if (headline := main.select_one("h1")) and repeats_title(headline.remove("button").text, title):
        headline.clear()
