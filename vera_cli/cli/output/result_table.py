"""Search results as a person reads them."""

from vera_cli.api import Hit, SearchResult
from vera_cli.cli.output.console import Output
from vera_cli.cli.output.page_text import hit_text
from vera_cli.cli.output.table import paragraph

_INDENT = " " * 4


def hit_list(found: SearchResult, output: Output) -> str:
    return "".join(_hit(rank, hit, output) for rank, hit in enumerate(found.results, 1))


def _hit(rank: int, hit: Hit, output: Output) -> str:
    room = output.width - len(_INDENT)
    title, *more = (output.style(line, bold=True) for line in paragraph(hit.title, room, 2) or [""])
    page = hit.page
    exact_time = hit.published_at and f"{hit.published_at[:16].replace('T', ' ')} UTC"
    details = (
        exact_time or hit.published or (page and page.published),
        hit.source or (page and page.site),
        hit.width and hit.height and f"{hit.width} x {hit.height}",
        page and page.author,
        hit.providers and f"found by {', '.join(hit.providers)}",
    )
    lines = [
        *more,
        output.style(hit.url, fg="cyan"),
        *([f"on {hit.page_url}"] if hit.page_url else []),
        *paragraph(hit.snippet or (page and page.description) or "", room, 3),
        *(
            output.style(line, dim=True)
            for line in paragraph(" · ".join(map(str, filter(None, details))), room)
        ),
    ]
    text = f"{output.style(f'{rank:>2}', fg='yellow')}  {title}\n" + "".join(
        f"{_INDENT}{line}\n" for line in lines
    )
    if hit.page and hit.page.content:
        text += f"\n{hit_text(hit.page)}"
    return text + "\n"


def footer(found: SearchResult, output: Output) -> str:
    """Who answered, and who failed on the way."""
    lines = [
        output.style(line, fg="yellow")
        for attempt in found.attempts
        if attempt.status != "ok"
        for line in paragraph(str(attempt), output.width)
    ]
    count = {0: "No results", 1: "1 result"}.get(len(found.results), f"{len(found.results)} results")
    sources = ", ".join(f"{answer.provider} ({answer.elapsed_ms} ms)" for answer in found.answers)
    lines += [output.style(line, dim=True) for line in paragraph(f"{count} from {sources}", output.width)]
    return "".join(f"{line}\n" for line in lines)
