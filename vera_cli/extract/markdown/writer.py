"""Writes a tree in the plain form as Markdown or plain text."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from turbohtml import Element, Node, Text

from vera_cli.extract.markdown import inline, tables
from vera_cli.extract.markdown.inline import BOLD, ITALIC, STRUCK
from vera_cli.extract.markdown.outline import Numbering, OneLine, Outline
from vera_cli.extract.markdown.run import InlineRun, Leave, gap_between
from vera_cli.extract.markdown.style import Style
from vera_cli.text import one_line, printable

__all__ = ["Style", "render"]

_PLAIN_BLOCKS = frozenset((
    "address", "article", "aside", "body", "caption", "center", "dd", "details", "dialog", "div", "dl",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "nav",
    "p", "search", "section", "summary", "tbody", "td", "tfoot", "th", "thead", "tr",
))  # fmt: skip
_LANGUAGE = re.compile(r"language-([\w+#-]+)")
_CLOSING_HASHES = re.compile(r"(?:^| )(?=#+$)")
_LONGEST_HEADING = 300
_SIGNATURES = (
    "dt.sig, dt:has(> .descname), div.member-signature, div.type-signature, h3.code-header, h4.code-header, "
    "div.tsd-signature, div.doc-signature, table.memname tr"
)


def render(root: Element, style: Style) -> str:
    """The tree as Markdown or plain text. Changes `root`."""
    _clear_of_controls(root)
    if not style.as_text:
        set_signatures_as_code(root)
    writer = _MarkdownWriter(style)
    writer.walk([root])
    return writer.outline.text()


def _clear_of_controls(root: Element) -> None:
    """Comes first, since taking a character out afterwards could join the two around it into markup."""
    text = root.text
    if "\xad" in text or len(printable(text)) < len(text):
        for node in root.descendants:
            if type(node) is Text:
                node.data = printable(node.data.replace("\f", " ")).replace("\xad", "")


class _MarkdownWriter:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.outline = Outline()
        self._run = run = InlineRun(style)
        self._lists = [Numbering(None)]
        self._in_line = False
        self._unclosed = ""  # signs in the earlier paragraphs of a line
        self._set_aside: list[Element] = []  # what a table's cells cannot hold, each after its label
        self._labels = 0
        self._handlers: dict[str, Callable[[Element], Leave]] = {
            **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), self._heading),
            **dict.fromkeys(("ul", "ol", "menu", "dir"), self._list),
            **dict.fromkeys(("b", "strong"), lambda _: run.span(BOLD)),
            **dict.fromkeys(("i", "em"), lambda _: run.span(ITALIC)),
            **dict.fromkeys(("del", "s", "strike"), lambda _: run.span(STRUCK)),
            **dict.fromkeys(("code", "kbd", "samp", "tt"), run.code),
            "a": run.link,
            "br": run.line_break,
            "img": run.picture,
            "q": run.quotation,
            "li": self._item,
            "dt": self._term,
            "pre": self._code_block,
            "table": self._table,
            "blockquote": self._quotation,
        }

    def walk(self, nodes: Iterable[Node]) -> None:
        """Visits every node, so it keeps its state in locals, and does not recurse, as pages nest deeply."""
        run, handlers, end_block = self._run, self._handlers, self._end_block
        pieces = run.pieces
        children = iter(nodes)
        leave: Leave = None
        stack: list[tuple[Iterator[Node], Leave]] = []
        while True:
            for node in children:
                if type(node) is Text:
                    if not (text := node.data) or (not pieces and text.isspace()):
                        continue
                    if run.touching and (text[0].isalnum() or text[0] in "$€£"):
                        pieces.append(gap_between(run.touching, node))
                    pieces.append(text)
                    run.touching = None if text[-1].isspace() else node
                elif type(node) is Element:
                    then: Leave = None
                    if (tag := node.tag) in _PLAIN_BLOCKS:
                        if pieces:
                            end_block()
                        if not len(node):  # as most are, once the engine has cut the page
                            continue
                        then = True
                    elif tag in handlers and (then := handlers[tag](node)) is False:
                        continue
                    stack.append((children, leave))
                    children, leave = iter(node), then
                    break
            else:
                if leave is True:
                    if pieces:
                        end_block()
                elif leave:
                    leave()
                if not stack:
                    return end_block()
                children, leave = stack.pop()

    def _end_block(self) -> None:
        if not self._run.pieces:
            return
        for lines in self._run.take(self._unclosed):
            if self._in_line:
                for line in lines:
                    self.outline.add(line)
                    if "_" in line or "~" in line:
                        self._unclosed = "".join({*self._unclosed, *inline.unclosed_signs(line)})
            elif self.style.as_text:
                self.outline.add("\n".join(lines), True)
            elif len(lines) == 1:
                self.outline.add(inline.escaped_line(lines[0]), True)
            else:
                self.outline.add("  \n".join(map(inline.escaped_line, lines)), True)

    def _line(self, element: Element) -> str:
        """All that is in the element, on one line."""
        outline, self.outline, self._in_line = self.outline, OneLine(), True
        self.walk(element)
        line, self.outline, self._in_line = self.outline.text(), outline, False
        self._unclosed = ""
        return line

    def _heading(self, heading: Element) -> Leave:
        self._end_block()
        if not len(heading):
            return False
        # A heading that was never closed holds the rest of the page.
        is_unclosed = len(heading.text.strip()) > _LONGEST_HEADING and heading.select_one("p, br")
        if self._in_line or is_unclosed or heading.select_one("pre, table"):
            return True
        if line := self._line(heading):
            if not self.style.as_text:
                line = _CLOSING_HASHES.sub(r"\g<0>\\", line) if line[-1] == "#" else line
                line = f"{'#' * int(heading.tag[1])} {line}"
            self.outline.add(line)
        return False

    def _term(self, term: Element) -> Leave:
        self._end_block()
        is_label = len(term.text) <= _LONGEST_HEADING and not term.select_one("code, tt, p, div, img")
        close = self._run.span(BOLD) if is_label else None

        def leave() -> None:
            if callable(close):
                close()
            self._end_block()

        return leave

    def _list(self, element: Element) -> Leave:
        self._end_block()
        # A list straight inside another belongs to the item before it.
        is_stray = (parent := element.parent) is not None and parent.matches("ul, ol")
        if is_stray:
            self.outline.enter("", " " * self._lists[-1].width)
        self._lists.append(Numbering(element))

        def leave() -> None:
            self._end_block()
            self._lists.pop()
            if is_stray:
                self.outline.leave()

        return leave

    def _item(self, item: Element) -> Leave:
        self._end_block()
        numbering = self._lists[-1]
        marker = numbering.marker(item)
        if not len(item):
            return False
        self.outline.enter(marker, " " * (marker.index(" ") + 1), numbering)
        return self._leave_level

    def _quotation(self, _: Element) -> Leave:
        self._end_block()
        if self.style.as_text:
            return True
        self.outline.enter("> ", "> ")
        return self._leave_level

    def _leave_level(self) -> None:
        self._end_block()
        self.outline.leave()

    def _code_block(self, pre: Element) -> Leave:
        self._end_block()
        code = pre.text.strip("\n").rstrip()
        if self._in_line and "\n" not in code:
            return True
        if self._in_line:
            self._put_after_table(pre, "code")
        elif code and self.style.as_text:
            self.outline.add(code)
        elif code:
            inner = pre.select_one("code")
            language = _LANGUAGE.match(inner.attr("class") or "") if inner else None
            fence = inline.fence_for(code, 3)
            self.outline.add(f"{fence}{language[1] if language else ''}\n{code}\n{fence}")
        return False

    def _table(self, table: Element) -> Leave:
        self._end_block()
        rows = tables.data_rows(table)
        if not rows or (self._in_line and len(rows) < 2):
            return True
        if self._in_line:
            self._put_after_table(table, "table")
            return False
        self.walk(child for child in table if type(child) is Element and child.tag == "caption")
        for is_heading, group in groupby(rows, tables.is_heading):
            part = list(group)
            if is_heading:
                self.walk(cells[0] for cells in part)
            elif grid := tables.grid_of(part, self._cell):
                self.outline.add(
                    tables.as_text(grid) if self.style.as_text else tables.as_markdown(grid, part)
                )
            set_aside, self._set_aside = self._set_aside, []
            self.walk(set_aside)
        return False

    def _cell(self, cell: Element) -> str:
        if len(cell) == 1 and type(only := cell[0]) is Text and not self._run.is_in_span:
            words = " ".join(only.data.split())
            return words if self.style.as_text else inline.escaped(words)
        line = self._line(cell)
        if not line and (image := cell.select_one("img[alt]")) and not tables.is_callout(cell):
            alt = one_line(image.attr("alt") or "")
            return alt if self.style.as_text else inline.escaped(alt)
        return line

    def _put_after_table(self, element: Element, kind: str) -> None:
        """A row is one line, so what needs several follows the table, and the cell points to it."""
        self._labels += 1
        label = f"[{kind} {self._labels}]"
        self.outline.add(label)
        self._set_aside += (Element("p", None, [Text(label)]), element)


def set_signatures_as_code(root: Element) -> None:
    for signature in root.select(_SIGNATURES):
        if signature.select_one("pre"):
            continue
        sources = [link.extract() for link in signature.select("a:has(.viewcode-link)")]
        words = " ".join(signature.remove(".headerlink").to_text().split())
        parts: list[Node] = [Element("code", None, [Text(words)])]
        for link in sources:
            link.text = link.text.strip("[] ")
            parts += (Text(" ("), link, Text(")"))
        signature.clear()
        # Doxygen spreads a line over cells. One cell of it is a header, to keep the lines together.
        signature.extend([Element("th", None, parts), Element("th")] if signature.tag == "tr" else parts)
