"""Writes anydoc's model of a document as HTML, so that vera's one writer makes the Markdown or the text."""

import re
from html import escape, unescape

from anydoc import Block, Cell, Document, Inline, List, Table

from vera_cli.extract.office.extras import Extras, Overlay, Place
from vera_cli.extract.office.marks import (
    FILLER,
    IN_FONT,
    LINK_END,
    LINK_START,
    LINK_TEXT,
    LOWERED,
    OWN_FONT,
    RAISED,
    STRUCK,
    UNTITLED_SLIDE,
    as_drawn,
    marked,
)

_LINK = re.compile(f"{LINK_START}([^<{LINK_START}{LINK_TEXT}]*+){LINK_TEXT}")
_IN_FONT = re.compile(f"{IN_FONT}([\\w ]+){IN_FONT}([^<{IN_FONT}]*+){IN_FONT}")
_CHARS_A_PICTURE = 300  # with less, as in a scan, the pictures are the content
_LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def as_html(document: Document, is_slides: bool, extras: Extras) -> str:
    """anydoc limits how deeply a document nests, so this may recurse. It may add a notice to `extras`."""
    markup = _Markup(is_slides, extras.overlays)
    html = markup.document(document) + _paragraphs(list(dict.fromkeys(extras.closing)))
    if len(html) < markup.pictures * _CHARS_A_PICTURE:
        extras.notices.append(f"much of the document is pictures ({markup.pictures}), which are left out")
    html = _IN_FONT.sub(lambda found: escape(as_drawn(unescape(found[2]), found[1])), html)
    html = _LINK.sub(lambda found: '<a href="{}">'.format(found[1].replace('"', "%22")), html)
    html = html.replace(LINK_END, "</a>").replace(FILLER, "").replace(OWN_FONT, "")
    for pair, tag in ((RAISED, "sup"), (LOWERED, "sub"), (STRUCK, "s")):
        opening, closing = pair[0], pair[1]
        html = html.replace(closing + opening, "").replace(opening, f"<{tag}>").replace(closing, f"</{tag}>")
    return html


def _paragraphs(texts: list[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


class _Markup:
    def __init__(self, is_slides: bool, overlays: dict[str, Overlay]) -> None:
        self._overlays = overlays
        self._sheet = next(iter(overlays), "")  # a workbook's only sheet has no heading
        self._is_slides = is_slides
        self._slides = self.pictures = 0
        self._note_numbers: dict[str | None, int] = {}

    def document(self, document: Document) -> str:
        parts = [self._blocks(document.blocks)]
        notes: dict[str | None, list[Block]] = {note.id: note.blocks for note in document.notes}
        while cited := [(name, number) for name, number in self._note_numbers.items() if name in notes]:
            parts += [self._labelled(f"[{number}]", notes.pop(name)) for name, number in cited]
        return "".join(parts)

    def _labelled(self, label: str, blocks: list[Block]) -> str:
        html, start = self._blocks(blocks), f"<p>{escape(label)} "
        return start + html[3:] if html.startswith("<p>") else f"{start}</p>{html}"

    def _blocks(self, blocks: list[Block], in_cell: bool = False) -> str:
        return "".join([self._block(block, in_cell) for block in blocks])

    def _block(self, block: Block, in_cell: bool) -> str:
        match block.kind:
            case "heading" if not in_cell:
                self._slides += 1
                self._sheet = "".join(inline.text or "" for inline in block.content or ())
                words = self._inlines(block.content).replace(UNTITLED_SLIDE, f"Slide {self._slides}")
                tag = f"h{min(block.level or 1, 6)}"  # Word has nine levels
                return f"<{tag}>{words}</{tag}>"
            case "paragraph" | "heading":
                return f"<p>{self._inlines(block.content)}</p>"
            case "list" if items := block.list:
                return self._list(items)
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote" if self._is_slides:
                return f"<blockquote>{self._labelled('Speaker notes:', block.blocks or [])}</blockquote>"
            case "block_quote":
                return f"<blockquote>{self._blocks(block.blocks or [])}</blockquote>"
            case "code_block":
                code = escape(block.text or "")
                return f'<pre><code class="language-{escape(block.lang or "")}">{code}</code></pre>'
            case "math":
                return f"<p><code>$${escape(block.text or '')}$$</code></p>"
        return "<hr>"

    def _list(self, whole: List) -> str:
        items = whole.items
        if any(item.marker_label for item in items):  # such as 2.1, which Markdown cannot count
            labels = (item.marker_label or "" for item in items)
            written = map(self._labelled, labels, (item.blocks for item in items))
            return f"<ul><li>{'</li><li>'.join(written)}</li></ul>"
        html = "".join(f"<li>{self._blocks(item.blocks)}</li>" for item in items)
        kind = _LIST_TYPES.get(whole.marker)
        return f'<ol type="{kind}" start="{whole.start}">{html}</ol>' if kind else f"<ul>{html}</ul>"

    def _table(self, table: Table) -> str:
        rows = ([(at, cell) for at, slot in enumerate(row) if (cell := slot.cell)] for row in table.grid)
        if table.kind == "layout":
            return "".join(self._blocks(cell.blocks) for row in rows for _, cell in row)
        overlay = self._overlays.pop(self._sheet, None)
        written = "<tr>".join(
            "".join([self._cell(cell, (at, column), overlay) for column, cell in row]) or "<td>"
            for at, row in enumerate(rows)
        )
        beside = (
            [*(text for texts in overlay.comments.values() for text in texts), *overlay.boxes]
            if overlay
            else []
        )
        return f"<table><tr>{written}</table>{_paragraphs(beside)}"

    def _cell(self, cell: Cell, place: Place, overlay: Overlay | None) -> str:
        blocks, tag = cell.blocks, "td" if place[0] else "th"
        is_line = len(blocks) == 1 and blocks[0].kind == "paragraph"
        html = self._inlines(blocks[0].content) if is_line else self._blocks(blocks, in_cell=True)
        if overlay:
            if place in overlay.struck:
                start, _, rest = html.replace(FILLER, "").partition(OWN_FONT)
                html = marked(start, STRUCK) + rest
            if html.strip(FILLER) and (url := overlay.links.get(place)):
                html = f'<a href="{escape(url)}">{html}</a>'
            html = " ".join([html, *map(escape, overlay.comments.pop(place, ()))])
        if cell.col_span == cell.row_span == 1:
            return f"<{tag}>{html}"
        return f"<{tag} colspan={cell.col_span} rowspan={cell.row_span}>{html}"

    def _inlines(self, inlines: list[Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "text":
                html, style = escape(inline.text or "", quote=False), inline.style
                if style and (style.bold or style.italic or style.strike or style.code):
                    for tag, is_on in (
                        ("code", style.code),
                        ("s", style.strike),
                        ("i", style.italic),
                        ("b", style.bold),
                    ):
                        html = f"<{tag}>{html}</{tag}>" if is_on else html
                return html
            case "link" if (target := inline.target) and target.kind != "anchor":
                return f'<a href="{escape(target.value)}">{self._inlines(inline.content)}</a>'
            case "link":
                return self._inlines(inline.content)
            case "image" if (source := inline.source) and source.url:
                return f'<img src="{escape(source.url)}" alt="{escape(inline.alt or "")}">'
            case "image":
                self.pictures += 1
            case "note_ref":
                return f"[{self._note_numbers.setdefault(inline.note_id, len(self._note_numbers) + 1)}]"
            case "line_break":
                return "<br>"
            case "math":
                return f"<code>${escape(inline.text or '')}$</code>"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return ""
