"""Search results as a person reads them."""

from vera_cli.cli.output.console import Output
from vera_cli.cli.output.table import paragraph
from vera_cli.pages.page import cut_mark
from vera_cli.search.results import Hit, SearchResult

_INDENT = " " * 4


def hit_list(outcome: SearchResult, output: Output) -> str:
    return "".join(_hit(rank, hit, output) for rank, hit in enumerate(outcome.results, 1))


def _hit(rank: int, hit: Hit, output: Output) -> str:
    room = output.width - len(_INDENT)
    title, *more = (output.style(line, bold=True) for line in paragraph(hit.title, room, 2) or [""])
    article = hit.page.article if hit.page else None
    details = (
        hit.published or (article and article.published),
        article and article.site,
        article and article.author,
        hit.providers and f"found by {', '.join(hit.providers)}",
    )
    lines = [
        *more,
        output.style(hit.url, fg="cyan"),
        *paragraph(hit.snippet or (article and article.description) or "", room, 3),
        *(
            output.style(line, dim=True)
            for line in paragraph(" · ".join(map(str, filter(None, details))), room)
        ),
    ]
    text = f"{output.style(f'{rank:>2}', fg='yellow')}  {title}\n" + "".join(
        f"{_INDENT}{line}\n" for line in lines
    )
    if hit.page and hit.page.article.content:
        text += f"\n{hit.page.article.content.rstrip()}\n{cut_mark(hit.page)}"
    return text + "\n"


def footer(outcome: SearchResult, output: Output) -> str:
    """Who answered, and who failed on the way."""
    lines = [
        output.style(line, fg="yellow")
        for attempt in outcome.attempts
        if attempt.status != "ok"
        for line in paragraph(str(attempt), output.width)
    ]
    count = {0: "No results", 1: "1 result"}.get(len(outcome.results), f"{len(outcome.results)} results")
    sources = ", ".join(f"{answer.provider} ({answer.elapsed_ms} ms)" for answer in outcome.answers)
    lines += [output.style(line, dim=True) for line in paragraph(f"{count} from {sources}", output.width)]
    return "".join(f"{line}\n" for line in lines)
