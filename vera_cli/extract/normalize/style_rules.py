"""Applies the simple rules of a page's own style sheets, where nothing on the page could undo them."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Document, Element

from vera_cli.extract.normalize.inventory import Inventory, class_of

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_COMPOUND = r"(?:[a-z][a-z0-9]*+)?(?:[.#]-?[A-Za-z_][\w-]*+)*+"
_SIMPLE_SELECTOR = re.compile(rf"{_COMPOUND}(?:(?: > ?|> ?| ){_COMPOUND}){{0,3}}(?<=[\w-])", re.ASCII)
_CLASS = re.compile(r"\.([\w-]+)")
_NAME = re.compile(r"[.#][\w-]+")
# Classes that a script changes as soon as the page is ready.
_PASSING_STATE = re.compile(r"js\b|script|cloak|load|lazy|ready|reveal|anim|fade|wow|aos|init|wf-", re.I)
_STATE = re.compile(r":[\w-]+")
_ON_HOVER = re.compile(
    r":hover[\s>+~]+[a-z]*\.([A-Za-z_][\w-]*+)[^{}]{0,200}+\{[^}]{0,300}?"
    r"(?:display\s*:\s*+(?!none)|visibility\s*:\s*visible|opacity\s*:\s*1)"
)
_SCRIPTED = "@scripted;"
_LONGEST_SELECTOR = 200
_LONGEST_RULE = 600
_MOST_SELECTORS = 60  # each costs a pass over the page
_MOST_LOOKUPS = 200  # each costs a pass over the style sheet


def own_css(document: Document) -> str:
    """The style that applies on any screen. Rules at its end say if the page has more, and scripts."""
    styles = (style for style in document.iter_elements("style") if not style.closest("noscript, template"))
    # A sheet for some screens can still show what another hides.
    own = "".join(
        style.text if style.attr("media") in (None, "", "all", "screen") else f"@media x{{{style.text}}}"
        for style in styles
    )
    own += "@import;" * bool(document.select_one("link[rel~=stylesheet i]"))
    return own + _SCRIPTED * bool(document.select_one("script[src]"))


class StyleSheet:
    """Says which elements the page's own CSS styles so. For speed it parses only near what is sought."""

    def __init__(self, css: str, page: Inventory) -> None:
        self._css = css
        self._page = page
        self.is_partial = "@import" in css
        self.is_scripted = css.endswith(_SCRIPTED)
        self._blocks: dict[str, list[str]] = {}
        self._reached: dict[tuple[str, re.Pattern[str]], set[Element]] = {}
        self._undone: dict[tuple[str, re.Pattern[str]], bool] = {}

    def elements_with(self, declaration: re.Pattern[str], word: str = "") -> list[Element]:
        """The elements that a simple, unconditional rule gives the declaration.

        `word` is a rare part of it, which is quicker to look for.
        """
        if word not in self._css:
            return []
        selectors = set(islice(self._selectors(declaration), _MOST_SELECTORS))
        return self._page.root.select(", ".join(selectors)) if selectors else []

    def may_have(self, element: Element, declaration: re.Pattern[str]) -> bool:
        """Whether any rule that reaches the element, in whatever state or screen, makes the declaration."""
        names = [f".{name}" for name in class_of(element).split()]
        names += [f"#{name}"] if (name := element.attr("id")) else []
        names += [f"[{name}" for name in element.attrs if name.startswith(("data-", "aria-"))]
        return (
            bool(declaration.search((element.attr("style") or "").lower()))
            or any(self._is_declared_for(name, declaration) for name in names)
            or any(element in self._reached_by_tag(tag, declaration) for tag in (element.tag, "*"))
        )

    def declaration_of(self, element: Element, declaration: re.Pattern[str]) -> re.Match[str] | None:
        """The declaration in the element's own style, or else in the first rule for one of its classes."""
        blocks = [(element.attr("style") or "").lower()]
        for name in class_of(element).split():
            if self._is_declared_for(f".{name}", declaration):
                blocks += self._blocks.get(f".{name}", ())
        return next(filter(None, map(declaration.search, blocks)), None)

    def shown_on_hover(self) -> list[Element]:
        return self._page.with_class(set(_ON_HOVER.findall(self._css)))

    def is_declared_for_tag(self, tag: str, declaration: re.Pattern[str]) -> bool:
        """Whether any rule with the tag in its selector makes the declaration."""
        return self._is_declared_for(tag, declaration) or self._is_declared_for("*", declaration)

    def _reached_by_tag(self, tag: str, declaration: re.Pattern[str]) -> set[Element]:
        """The elements that a rule such as `.open p` gives the declaration."""
        key = tag, declaration
        if key not in self._reached and len(self._reached) < _MOST_LOOKUPS:
            selectors = set(islice(self._selectors_ending_in(tag, declaration), _MOST_SELECTORS))
            self._reached[key] = set(self._page.root.select(", ".join(selectors)) if selectors else ())
        return self._reached.get(key, set())

    def _selectors_ending_in(self, tag: str, declaration: re.Pattern[str]) -> Iterator[str]:
        css, name = self._css, re.escape(tag)
        for found in re.finditer(rf"{name}(?<=[ >]{name})(?::[\w-]++)?\s*+(?=[,{{])", css):
            at = found.start()
            if declaration.search(css[at : at + _LONGEST_RULE].partition("}")[0]):
                before = css[max(0, at - _LONGEST_SELECTOR) : at]
                outer = " ".join(_STATE.sub("", before[max(map(before.rfind, ",{}/")) + 1 :]).split())
                # A tag alone does not outweigh a name.
                if _NAME.search(outer) and self._is_simple(outer.removesuffix(">").strip()):
                    yield f"{outer} {tag}"

    def _selectors(self, declaration: re.Pattern[str]) -> Iterator[str]:
        css, classes = self._css, self._page.classes
        depth = counted = seen = 0
        in_comment = False
        for found in declaration.finditer(css):
            at = found.start()
            brace = css.rfind("{", seen, at)
            start, seen = css.rfind("}", seen, max(brace, 0)) + 1 or seen, at
            prelude = css[start:brace]
            if (
                brace < 0
                or "{" in prelude
                or ("#" not in prelude and classes.isdisjoint(_CLASS.findall(prelude)))
            ):
                continue
            prelude = _COMMENT.sub("", prelude).rpartition(";")[2]
            is_other_property = css[at - 1] == "-" and not css.endswith(("max-", "margin-", "fill-"), 0, at)
            parts = () if "(" in prelude or is_other_property else prelude.split(",")
            if usable := [selector for part in parts if self._is_usable(selector := " ".join(part.split()))]:
                passed = css[counted:at]
                opened, closed = passed.rfind("/*"), passed.rfind("*/")
                in_comment = in_comment if opened == closed else opened > closed
                depth += passed.count("{") - passed.count("}")
                counted = at
                if depth == 1 and not in_comment:
                    yield from usable

    def _is_simple(self, selector: str) -> bool:
        return bool(
            self._page.classes.issuperset(_CLASS.findall(selector))
            and _SIMPLE_SELECTOR.fullmatch(selector)
            and not selector.startswith(">")
            and not re.search(r">\s*>", selector)
        )

    def _is_usable(self, selector: str) -> bool:
        return bool(
            self._is_simple(selector)
            # `may_have` can follow only an element that the rule calls by name.
            and _NAME.search(selector.replace(">", " ").rpartition(" ")[2])
            and not _PASSING_STATE.search(selector)
            and ("#" not in selector or all(map(self._page.with_id, re.findall(r"#([\w-]+)", selector))))
        )

    def _is_declared_for(self, name: str, declaration: re.Pattern[str]) -> bool:
        key = name, declaration
        if key not in self._undone:
            if name not in self._blocks and len(self._blocks) < _MOST_LOOKUPS:
                self._blocks[name] = list(self._blocks_naming(name))
            self._undone[key] = name not in self._blocks or any(map(declaration.search, self._blocks[name]))
        return self._undone[key]

    def _blocks_naming(self, name: str) -> Iterator[str]:
        css, end = self._css, 0
        while (at := css.find(name, end)) >= 0:
            end = at + len(name)
            is_start = name[0] in ".#[" or css[at - 1 : at] in " \n\t,>+~{}"
            if is_start and not (css[end : end + 1].isalnum() or css[end : end + 1] in "-_"):
                end = css.find("}", end) + 1 or len(css)
                yield css[at:end]
