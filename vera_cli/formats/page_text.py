"""A page in output other than JSON."""

import re
from collections.abc import Sequence

from vera_cli.formats.marks import allowing_more, cut_mark, page_marks
from vera_cli.pages.page import Page
from vera_cli.passages.headline import escaped, headline
from vera_cli.quoting import LINE_START, outside_fences, quoted_marks


def page_text(page: Page, titled: bool, is_one_of_many: bool) -> str:
    """A whole document by itself stays as it is, unless it has a line like one of vera's marks."""
    marks = page_marks(page.to_dict(), *_reading_on(page))
    title = quoted_marks(page.title, in_cell=True) if titled and page.title else None
    if page.changes and page.status == "changed":
        text = headline(title, "") + quoted_marks(page.changes)
        marks = page_marks({"notices": page.notices}, "")  # the changes are never cut
    elif page.outline is not None:
        text = headline(title, "") + quoted_marks(_outline(page))
    else:
        is_as_it_came = not (is_one_of_many or marks or page.margins[0])
        content = (page.content if is_as_it_came else page.whole_content) or ""
        text = headline(title, page.content or "") + quoted_marks(content, page.headings is None)
    if is_one_of_many:
        text = re.sub(rf"({LINE_START})(?===>.*<==)", r"\1\\", text) if "==>" in text else text
    text += "" if text[-1:] in ("", "\n") else "\n"
    text = "\n".join(filter(None, [text, *(f"{mark}\n" for mark in marks)]))
    return f"==> {page.url} <==\n\n{text}\n" if is_one_of_many else text


def fields_text(page: Page, fields: Sequence[str], is_one_of_many: bool) -> str:
    """The chosen fields as a list, with the error if there is one."""
    from vera_cli.formats.sheet import page_cells

    names = list(dict.fromkeys([*fields, *["error"] * bool(page.error)]))
    text = "".join(
        f"- {name}: {escaped(cell)}\n" for name, cell in zip(names, page_cells(page, names), strict=True)
    )
    return f"==> {page.url} <==\n\n{text}\n" if is_one_of_many else text


def cut_notice(page: Page, of_hit: bool = False) -> str:
    """The words of the mark on a page that was cut, for stderr."""
    data = page.to_dict()
    mark = cut_mark(data, *((allowing_more(data), False) if of_hit else _reading_on(page)))
    return mark.strip("[]").removeprefix("vera: ")


def hit_parts(page: Page | None, fences_source: bool = False) -> list[str]:
    """The content of a hit's page, which may be empty, and then its marks."""
    if not page:
        return [""]
    content, is_markdown = (page.whole_content or "").rstrip(), page.headings is None
    if is_markdown or not fences_source:
        lines = quoted_marks(content, is_markdown).split("\n")
        if "[…]" in content and not (page.truncated and page.passages):  # in passages, they are vera's
            for at in outside_fences(lines)[0]:
                lines[at] = re.sub(rf"({LINE_START})\[…\]$", r"\1(…)", lines[at])
        content = "\n".join(lines)
    data = page.to_dict()
    return [content, *page_marks(data, allowing_more(data))]


def _reading_on(page: Page) -> tuple[str, bool]:
    return f"Read on with --offset {page.next_offset}", page.next_offset == page.fragment_end


def _outline(page: Page) -> str:
    lines = [
        f"{one.offset:>8} {one.length:>8}  {'#' * one.level} {one.heading}\n" for one in page.outline or ()
    ]
    return "".join([f"{'offset':>8} {'size':>8}  heading\n", *lines]) if lines else ""
