"""Results as a person reads them."""

from collections.abc import Sequence
from textwrap import indent

from vera_cli.formats import Layout
from vera_cli.formats.page_text import hit_parts
from vera_cli.formats.sheet import hit_cells, page_cells
from vera_cli.formats.table import block, columns, paragraph
from vera_cli.pages.page import Page
from vera_cli.quoting import quoted_marks
from vera_cli.runtime.output import Output
from vera_cli.search.results import Hit, SearchResult

_INDENT = " " * 4


def search_table(found: SearchResult, layout: Layout, output: Output) -> str:
    if layout.fields and found.results:
        cells = (hit_cells(found.shared | hit.to_dict(), layout.fields) for hit in found.results)
        body = columns([dict(zip(layout.fields, row, strict=True)) for row in cells], output) + "\n"
    else:
        body = "".join(_hit(hit, output) for hit in found.results)
    text = body + _footer(found, output)
    return f"{output.style(found.query, underline=True)}\n\n{text}\n" if layout.is_list else text


def page_block(page: Page, fields: Sequence[str], output: Output) -> str:
    """Pages come one by one, so they cannot share the widths of columns."""
    names = list(dict.fromkeys([*fields, "error"]))
    cells = zip(names, page_cells(page, names), strict=True)
    return block({name: cell for name, cell in cells if cell}, output) + "\n"


def _hit(hit: Hit, output: Output) -> str:
    room = output.width - len(_INDENT)
    title, *more = (
        output.style(line, bold=True)
        for line in paragraph(quoted_marks(hit.title, in_cell=True), room, 2) or [""]
    )
    page = hit.page
    exact_time = hit.published_at and f"{hit.published_at[:16].replace('T', ' ')} UTC"
    details = (
        exact_time or hit.published or (page and page.published),
        hit.source or (page and page.site),
        hit.width and hit.height and f"{hit.width} x {hit.height}",
        page and page.author,
        hit.query and f"found for {hit.query}",
        hit.providers and f"found by {', '.join(hit.providers)}",
    )
    lines = [
        *more,
        output.style(hit.url, fg="cyan"),
        *([f"on {hit.page_url}"] if hit.page_url else []),
        *paragraph(quoted_marks(hit.snippet or (page and page.description) or "", in_cell=True), room, 3),
        *(
            output.style(line, dim=True)
            for line in paragraph(" · ".join(map(str, filter(None, details))), room)
        ),
    ]
    text = f"{output.style(f'{hit.rank:>2}', fg='yellow')}  {title}\n" + "".join(
        f"{_INDENT}{line}\n" for line in lines
    )
    # Only vera writes in the margin, so that no content can pass for a hit.
    return text + "".join(f"\n{indent(part, _INDENT)}\n" for part in hit_parts(page) if part) + "\n"


def _footer(found: SearchResult, output: Output) -> str:
    """Who answered, and what failed on the way."""
    failures = [
        *(str(attempt) for attempt in found.attempts if attempt.status != "ok"),
        *(f"Hit {hit.rank} could not be read: {hit.url}" for hit in found.passed_over),
    ]
    lines = [output.style(line, fg="yellow") for text in failures for line in paragraph(text, output.width)]
    count = {0: "No results", 1: "1 result"}.get(len(found.results), f"{len(found.results)} results")
    sources = ", ".join(f"{answer.provider} ({answer.elapsed_ms} ms)" for answer in found.answers)
    lines += [output.style(line, dim=True) for line in paragraph(f"{count} from {sources}", output.width)]
    return "".join(f"{line}\n" for line in lines)
