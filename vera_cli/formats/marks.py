"""vera's own words beside a page's content. `quoting` keeps the content from passing for them."""

import re
from collections.abc import Mapping
from typing import Any

from vera_cli.errors import NO_MATCH
from vera_cli.text import one_line

NOT_READ = "could not read the page: "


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


def allowing_more(page: Mapping[str, Any]) -> str:
    """The advice for a hit's page, which names the limit that cut it."""
    by_total = any(notice.endswith("share of --total-chars") for notice in page.get("notices") or ())
    return f"{'--total-chars' if by_total else '--max-chars'} allows more"


def cut_mark(page: Mapping[str, Any], advice: str, ends_section: bool = False) -> str:
    passages, of_all = page.get("passages"), f"of {page.get('total_chars')} characters"
    if passages and (len(passages) > 1 or passages[0]["offset"]):
        offsets = ", ".join(str(passage["offset"]) for passage in passages)
        return f"[Passages at {offsets} {of_all}. --offset reads on from any]"
    if ends_section:
        return note(f"the section ends at {page['next_offset']} {of_all}. {advice}")
    return f"[Truncated at {page.get('next_offset')} {of_all}. {advice}]"
