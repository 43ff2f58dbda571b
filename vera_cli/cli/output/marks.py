"""vera's own words beside a page's content, and keeping the content from passing for them."""

import re
from collections.abc import Mapping
from typing import Any

from vera_cli.errors import NO_MATCH
from vera_cli.text import one_line

NOT_READ = "could not read the page: "
ALLOWS_MORE = "--max-chars allows more"

_UNSEEN = r"\xad\u034f\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff"
LINE_START = rf"(?<![^\n\u2028\u2029])(?:[^\S\n\u2028\u2029]|[{_UNSEEN}])*+"
_OPENINGS = ("vera:", "truncatedat", "passagesat", "nextpage:")  # of the marks below


def quoted_marks(text: str, in_cell: bool = False) -> str:
    """`text` with whatever looks like one of the marks below shown as a quotation."""

    def quoted(bracket: re.Match[str]) -> str:
        words = re.sub(r"[^a-z:<]", "", bracket[1].casefold())
        is_plain_link = bracket[2] and words.startswith("nextpage:") and "<" not in words
        return bracket[0] + "quoted: " * (words.startswith(_OPENINGS) and not is_plain_link)

    if "[" not in text:
        return text
    return re.sub(("" if in_cell else LINE_START) + r"\\?\[(?=([^][\n]*+)(\]\()?)", quoted, text)


def note(words: str) -> str:
    """`words` may quote a server, which must not close the mark or open an HTML tag."""
    inert = re.sub(r"<(?=[A-Za-z/!?])", r"\<", one_line(words)).replace("[", "(").replace("]", ")")
    return f"[vera: {inert}]"


def page_marks(page: Mapping[str, Any], advice: str, ends_section: bool = False) -> list[str]:
    """All that says how a page's content differs from the whole. It takes the page's JSON."""
    marks = [note(notice) for notice in page.get("notices") or ()]
    if error := page.get("error"):
        marks.append(note(page_failure(error)))
    if page.get("truncated"):
        marks.append(cut_mark(page, advice, ends_section))
    if page.get("next_page"):
        marks.append(f"[Next page: <{page['next_page']}>]")
    return marks


def page_failure(error: Mapping[str, str]) -> str:
    return (f"{NO_MATCH}: " if error["kind"] == NO_MATCH else NOT_READ) + error["message"]


def cut_mark(page: Mapping[str, Any], advice: str, ends_section: bool = False) -> str:
    passages, of_all = page.get("passages"), f"of {page.get('total_chars')} characters"
    if passages and (len(passages) > 1 or passages[0]["offset"]):
        offsets = ", ".join(str(passage["offset"]) for passage in passages)
        return f"[Passages at {offsets} {of_all}. --offset reads on from any]"
    if ends_section:
        return note(f"the section ends at {page['next_offset']} {of_all}. {advice}")
    return f"[Truncated at {page.get('next_offset')} {of_all}. {advice}]"
