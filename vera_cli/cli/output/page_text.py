"""A page in output other than JSON."""

from vera_cli.api import Page
from vera_cli.passages.headline import headline


def page_text(page: Page, titled: bool) -> str:
    if page.changes and page.status == "changed":
        return headline(page.title if titled else None, "") + page.changes
    content = (page.whole_content or "") if page.outline is None else _outline(page)
    title = headline(page.title, page.content or "") if titled else ""
    line_end = "" if content[-1:] in ("", "\n") else "\n"
    return title + content + line_end + _last_lines(page, f"Read on with --offset {page.next_offset}")


def hit_text(page: Page) -> str:
    """The page of a search's hit."""
    return f"{(page.whole_content or '').rstrip()}\n{_last_lines(page, '--max-chars allows more')}"


def _last_lines(page: Page, advice: str) -> str:
    return _cut_mark(page, advice) + (f"\n[Next page: <{page.next_page}>]\n" if page.next_page else "")


def _cut_mark(page: Page, advice: str) -> str:
    """The line that ends a page that was cut."""
    if not page.truncated:
        return ""
    if page.passages and (len(page.passages) > 1 or page.passages[0].offset):
        offsets = ", ".join(str(passage.offset) for passage in page.passages)
        return f"\n[Passages at {offsets} of {page.total_chars} characters. --offset reads on from any]\n"
    return f"\n[Truncated at {page.next_offset} of {page.total_chars} characters. {advice}]\n"


def _outline(page: Page) -> str:
    lines = [
        f"{one.offset:>8} {one.length:>8}  {'#' * one.level} {one.heading}\n" for one in page.outline or ()
    ]
    return "".join([f"{'offset':>8} {'size':>8}  heading\n", *lines]) if lines else ""
