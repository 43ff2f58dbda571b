"""The step after extraction: chooses what to give of a page, which arrives here with its whole content."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from vera_cli.errors import NO_MATCH, VeraError
from vera_cli.extract.article import Entry
from vera_cli.net.urls import fragment_of
from vera_cli.options import ReadingOptions
from vera_cli.pages.page import Page, Section
from vera_cli.passages.edges import clean_end, margins
from vera_cli.passages.types import ChosenPassages, Heading, PageText
from vera_cli.wording import naming, option_name, worded

# These name the top, a route of a single-page site, or words for a browser to highlight.
_NAMES_NO_SECTION = re.compile(r"(?:top|[/!].*)?", re.IGNORECASE)
_GAP_LINE = re.compile(r"^([^\S\n]*)\[…\](?=[^\S\n]*$)", re.MULTILINE)


def excerpt(page: Page, fragment_offset: int | None, options: ReadingOptions) -> Page:
    """The outline, the passages, or the stretch of one page that the options ask for."""
    if (content := page.content) is None:
        return page
    if options["outline"]:
        return _outline(page)
    start, size, fragment = options["offset"], options["max_chars"] or 0, fragment_of(page.final_url)
    if options["find"] is not None and not start:
        return with_passages([page], options["find"], size, selector=options["selector"] or "")[0]
    if start is None and not _NAMES_NO_SECTION.fullmatch(fragment):
        return _section(page, fragment, fragment_offset, size or len(content))
    if start and start >= len(content):
        page = page._replace(notices=(*page.notices, f"the content has only {len(content)} characters"))
    if not (start or size):  # a whole page has no section to end, so this keeps its start for `opening`
        page = page._replace(fragment_end=fragment_offset)
    return stretch(page, start or 0, size or None)


def _section(page: Page, fragment: str, start: int | None, size: int) -> Page:
    content, end = page.content or "", page.fragment_end
    if start is None and (named := _section_named(fragment, page)):
        start, end = named.offset, named.offset + named.length
    if start is None:
        return stretch(_lacking(page, fragment), 0, size)
    end = clean_end(content, start, end or len(content), page.headings is None)
    return stretch(page._replace(fragment_end=end), start, min(size, end - start))


def _lacking(page: Page, fragment: str) -> Page:
    notice = f"the content has no section #{fragment[:200]}, so this starts at its top"
    return page._replace(notices=(*page.notices, notice))


def opening(page: Page, size: int | None, is_budget: bool = False) -> Page:
    """A stretch of a hit's whole page, from the section that its URL names or else from its top."""
    fragment, start = fragment_of(page.final_url), page.fragment_end
    if size == 0 or _NAMES_NO_SECTION.fullmatch(fragment):
        return stretch(page, 0, size, is_budget)
    if start is None and (named := _section_named(fragment, page)):
        start = named.offset
    if start is None:
        page = _lacking(page, fragment)
    elif start:
        page = page._replace(notices=(*page.notices, f"this starts at #{fragment[:200]}, at offset {start}"))
    return stretch(page, start or 0, size, is_budget)


def stretch(page: Page, start: int, size: int | None, is_budget: bool = False) -> Page:
    """Up to `size` characters of the content from `start` on, or all of them.

    A link that is longer than `size` comes whole, so that paging goes on, unless the size `is_budget`.
    """
    total = len(content := page.content or "")
    is_markdown = page.headings is None
    end = total if size is None else clean_end(content, start, start + size, is_markdown)
    if is_budget and size is not None and end > start + size:
        end = start
    end = _end_of_entry(page, start, end)
    return _with_entries(page, lambda first, _: start <= first < end)._replace(
        content=content[start:end],
        margins=margins(content, start, end) if is_markdown else ("", ""),
        truncated=end < total,
        total_chars=total,
        next_offset=end if end < total else None,
    )


def _end_of_entry(page: Page, start: int, end: int) -> int:
    """A feed is cut between entries, if one starts within the stretch after its first character."""
    starts = [first for first, _ in page.entry_spans if start < first <= end]
    return starts[-1] if starts and end < len(page.content or "") else end


def _with_entries(page: Page, is_shown: Callable[[int, int], bool]) -> Page:
    """A feed's entries follow its content, so that what bounds the one bounds the other."""
    if page.entries is None:
        return page
    shown = [pair for pair in zip(page.entries, page.entry_spans, strict=True) if is_shown(*pair[1])]
    return page._replace(
        entries=tuple(Entry(*entry) for entry, _ in shown), entry_spans=[span for _, span in shown]
    )


def with_passages(
    pages: Sequence[Page],
    wanted: str,
    max_chars: int,
    total_chars: int = 0,
    or_top: bool = False,
    selector: str | None = None,
) -> list[Page]:
    """Each page with the parts that bear on `wanted`. `total_chars` is one budget for them all.

    A page that has none is the error `no_match`, or with `or_top` gives its opening.
    `selector` is the one that chose the content: empty for none, and None where none can be given.
    """
    from vera_cli.passages.choosing import choose_passages

    # A page's own gap marks become others of the same length, so that they cannot pass for vera's.
    texts = [_text(page._replace(content=_GAP_LINE.sub(r"\1(…)", page.content or ""))) for page in pages]
    selections = choose_passages(texts, wanted, max_chars, total_chars)
    cut = []
    for page, text, selection in zip(pages, texts, selections, strict=True):
        size = sum(passage.length for passage in selection.passages) if total_chars else max_chars or None
        if selection.matched:
            cut.append(_selected(page, selection, is_cut=selection.content != text.content))
        elif choose_passages([PageText(page.title or "", ())], wanted, 0)[0].matched:
            cut.append(_top_instead(page, size, f"only the title matches {wanted[:80]!r}", selector is None))
        else:
            searched = "the selected elements" if selector else "the main content"
            cause = f"nothing in {searched} matches {wanted[:80]!r}"
            cut.append(_top_instead(page, size, cause, True) if or_top else _no_match(page, cause, selector))
    return cut


def _selected(page: Page, selection: ChosenPassages, is_cut: bool) -> Page:
    total = len(page.content or "")
    ends = [passage.offset + passage.length for passage in selection.passages] or [0]
    # Reading on goes from the last passage, or if that ends the page, from the first gap.
    first_gap = ends[0] if len(ends) > 1 and not selection.passages[0].offset else 0

    def is_shown(first: int, last: int) -> bool:
        after = bisect_right(ends, first)
        return after < len(selection.passages) and selection.passages[after].offset < last

    return _with_entries(page, is_shown)._replace(
        content=selection.content if is_cut else page.content,
        margins=page.margins if is_cut else stretch(page, 0, None).margins,
        passages=selection.passages,
        truncated=is_cut,
        total_chars=total,
        next_offset=(ends[-1] if ends[-1] < total else first_gap) if is_cut else None,
    )


def _no_match(page: Page, cause: str, selector: str | None) -> Page:
    hint = naming("find", "Try other words, or leave out ", ".")
    if selector == "":
        hint = worded(
            lambda to: (
                f"Try other words, or leave out {option_name('find', to)}. "
                f"To search a web page's menus and footer too, set {option_name('selector', to)} to body."
            )
        )
    return _with_entries(page, lambda *_: False)._replace(
        content=None,
        total_chars=len(page.content or ""),
        error=VeraError(NO_MATCH, cause, hint),
    )


def _top_instead(page: Page, size: int | None, cause: str, is_hit: bool) -> Page:
    top = stretch(page, 0, size, is_budget=True)
    if is_hit and top.truncated:
        top = opening(page, size, is_budget=True)
    where = top.notices[len(page.notices) :]
    given = ", so this is its top" if top.truncated and top.content and not where else ""
    return top._replace(passages=(), notices=(*page.notices, cause + given, *where))


def _text(page: Page) -> PageText:
    return PageText(
        page.content or "", None if page.headings is None else [Heading(*one) for one in page.headings]
    )


def _headings(page: Page) -> Sequence[Heading]:
    from vera_cli.passages.structure import find_headings

    text = _text(page)
    return find_headings(text.content) if text.headings is None else text.headings


def _sections(page: Page) -> list[Section]:
    """A section runs to the next heading of its own level or above."""
    sections = []
    ends = [len(page.content or "")] * 7  # by level
    for heading in reversed(_headings(page)):
        sections.append(
            Section(heading.level, heading.text, heading.offset, ends[heading.level] - heading.offset)
        )
        ends[heading.level :] = [heading.offset] * (7 - heading.level)
    return sections[::-1]


def _outline(page: Page) -> Page:
    sections = _sections(page)
    notices = page.notices if sections else (*page.notices, "the content has no headings")
    return _with_entries(page, lambda *_: False)._replace(
        content=None, total_chars=len(page.content or ""), outline=tuple(sections), notices=notices
    )


def _section_named(fragment: str, page: Page) -> Section | None:
    """The section whose heading `fragment` spells, the way that Markdown viewers name them."""

    def letters(words: str) -> str:
        return re.sub(r"[\W_]", "", words.casefold())

    def spelling(name: str) -> list[Section]:
        return [one for one in sections if letters(name) and letters(one.heading) == letters(name)]

    sections, name = _sections(page), unquote(fragment)
    if found := spelling(name):
        return found[0]
    repeat = re.fullmatch(r"(.+)-([0-9]{1,4})", name)  # the second "Usage" is `usage-1`
    return next(iter(spelling(repeat[1])[int(repeat[2]) :]), None) if repeat else None
