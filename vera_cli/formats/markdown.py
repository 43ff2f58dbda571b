"""Search results as Markdown, in which no page can pass for another hit or swallow the next."""

import re
from collections.abc import Iterator, Sequence

from vera_cli.formats.marks import note
from vera_cli.formats.page_text import hit_parts
from vera_cli.formats.sheet import hit_cells
from vera_cli.passages.headline import escaped
from vera_cli.quoting import LINE_START, outside_fences, quoted_marks
from vera_cli.search.results import Hit, SearchResult

_HEADING = re.compile(rf"{LINE_START}(?:>\s*+|[-+*]\s++|\d++[.)]\s++)*+(?=(#{{1,6}})(?:\s+(.?)|$))")
_NUMBERED_LINK = re.compile(rf"({LINE_START}(?:#+\s+)?\d+)\\?\.(?=\s+\[)")
_UNDERLINE = re.compile(r"[\s>]*+(?:=+|-+)\s*")
_INERT = re.compile(r"\\.|`[^`]+`|<(?:br|/?su[bp])>|<[a-z]+:[^\s<>]*>")


def search_markdown(found: SearchResult, fields: Sequence[str], is_in_batch: bool) -> str:
    blocks = [f"# {escaped(found.query)}"] if is_in_batch else []
    # Below a page's content, an item of a list would look like part of it.
    as_sections = any(hit.page and hit.page.content is not None for hit in found.results)
    for hit in sorted((*found.results, *found.passed_over), key=lambda hit: hit.rank):
        if hit in found.passed_over and hit.read_error:
            blocks.append(note(f"hit {hit.rank}, {hit.url}, could not be read: {hit.read_error.text}"))
        else:
            blocks += _chosen(found, hit, fields) if fields else _hit(hit, as_sections)
    blocks += map(note, found.own_warnings())
    if found.error:
        blocks.append(note(f"the search failed: {found.error.text}"))
    return "".join(f"{block.rstrip()}\n\n" for block in blocks if block)


def _chosen(found: SearchResult, hit: Hit, fields: Sequence[str]) -> Iterator[str]:
    cells = zip(fields, hit_cells(found.shared | hit.to_dict(), fields), strict=True)
    parts = (
        f"<{_target(hit.url)}>"
        if name == "url"
        else escaped(text if name.startswith("page") else quoted_marks(text, in_cell=True))
        for name, text in cells
    )
    yield f"{hit.rank}. {' · '.join(filter(None, parts))}"


def _hit(hit: Hit, as_section: bool) -> list[str]:
    content, *marks = hit_parts(hit.page, fences_source=True)
    title = escaped(quoted_marks(hit.title, in_cell=True))
    start = f"{'## ' * as_section}{hit.rank}. [{title}]({_target(hit.url)})"
    if hit.page and content:
        return [start, _contained(content, is_markdown=hit.page.headings is None), *marks]
    details = (
        hit.source and escaped(hit.source),
        hit.width and hit.height and f"{hit.width}x{hit.height}",
        hit.page_url and f"<{_target(hit.page_url)}>",
        hit.published,
        ", ".join(hit.providers),
        hit.query and f"found for {escaped(hit.query)}",
    )
    start += "".join(f" ({detail})" for detail in details if detail)
    snippet = escaped(quoted_marks(hit.snippet, in_cell=True))
    if as_section:
        return [start, _contained(snippet, is_markdown=True), *marks]
    return [start + (snippet and f": {snippet}"), *marks]


def _contained(content: str, is_markdown: bool) -> str:
    """Content that keeps to its own section. What is not plain Markdown goes into a code block."""
    lines = content.split("\n")
    prose = _prose_lines(lines) if is_markdown else None
    if prose is None:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", content)), default=0))
        return f"{fence}\n{content}\n{fence}"
    prose = [at for at in prose if not lines[at].startswith(("    ", "\t"))]  # which may be code
    headings = {at: found for at in prose if (found := _HEADING.match(lines[at]))}
    if any(map(_is_like_veras, headings.values())):
        for at, one in headings.items():
            lines[at] = one[0] + "#" * min(2, 6 - len(one[1])) + lines[at][one.end() :]
    for at in prose:
        lines[at] = _NUMBERED_LINK.sub(r"\1)", lines[at])
    return "\n".join(lines)


def _is_like_veras(heading: re.Match[str]) -> bool:
    """A query has `#`, and a hit `##` and a number."""
    return heading[1] == "#" or (heading[1] == "##" and not (heading[2] or "").isalpha())


def _prose_lines(lines: Sequence[str]) -> list[int] | None:
    """The lines outside fences. None if it is in doubt where a fence or a heading is."""
    prose, is_sure = outside_fences(lines)
    for at in prose:
        line = lines[at]
        if (
            ("<" in line and re.search("<[A-Za-z/!?]", _INERT.sub("", line)))
            or (at and lines[at - 1].strip(" \t") and _UNDERLINE.fullmatch(line))
            or ((heading := _HEADING.match(line)) and heading[0] and _is_like_veras(heading))
        ):
            return None
    return prose if is_sure else None


def _target(url: str) -> str:
    return re.sub(r"[()<>\\]", lambda mark: f"%{ord(mark[0]):02X}", url)
