"""A page in output other than JSON."""

from vera_cli.api import Page


def page_text(page: Page, titled: bool) -> str:
    content = (page.content or "") if page.outline is None else _outline(page)
    heading = f"# {page.title}"
    title = f"{heading}\n\n" if titled and page.title and content != heading else ""
    line_end = "" if content[-1:] in ("", "\n") else "\n"
    return title + content + line_end + cut_mark(page, f"Read on with --offset {page.next_offset}")


def cut_mark(page: Page, advice: str = "--max-chars allows more") -> str:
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
