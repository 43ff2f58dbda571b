"""The step after extraction: chooses the part of a page to give."""

from vera_cli.options import ReadingOptions
from vera_cli.pages.page import Page


def excerpt(page: Page, options: ReadingOptions) -> Page:
    """`page`, which has its whole content, with only the part that the options ask for."""
    if page.content is None:
        return page
    start, total = options["offset"], len(page.content)
    end = start + options["max_chars"] if options["max_chars"] else total
    return page._replace(
        content=page.content[start:end],
        truncated=end < total,
        total_chars=total,
        next_offset=end if end < total else None,
    )
