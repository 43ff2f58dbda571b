"""A page in output other than JSON."""

from vera_cli.api import Page


def page_text(page: Page, titled: bool) -> str:
    content = page.content or ""
    heading = f"# {page.title}"
    title = f"{heading}\n\n" if titled and page.title and content != heading else ""
    line_end = "" if content[-1:] in ("", "\n") else "\n"
    return title + content + line_end + cut_mark(page, f"Read on with --offset {page.next_offset}")


def cut_mark(page: Page, advice: str = "--max-chars allows more") -> str:
    """The line that ends a page that was cut."""
    if not page.truncated:
        return ""
    return f"\n[Truncated at {page.next_offset} of {page.total_chars} characters. {advice}]\n"
