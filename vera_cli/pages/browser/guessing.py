"""Guesses from a response that it is an application's shell, which only a browser can read."""

import re
from urllib.parse import unquote, urlsplit

from vera_cli.extract.article import Article

_LARGEST_BYTES = 32 * 1024
_MOST_TEXT_BYTES = 40  # as in "Loading…"
_UNSEEN = re.compile(
    rb"(?is)<(script|style|noscript|title|svg)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[^>]*>?|\s+"
)
_SHORTEST_PROSE = 200  # an apology is shorter, in any language
_SHORTEST_SENTENCE = 40
_OPENING = 300
_APOLOGY = re.compile(
    r"(?i)\b(?:404|410|(?:wh)?oops|uh.oh|not (?:be )?found|nothing (?:to see )?here|no such \w+"
    r"|(?:page|link|address|url|you.re|you are)\b[^.\n]{0,60}"
    r"\b(?:missing|lost|gone|moved|removed|deleted|broken|mistyped|exists?|looking for)"
    r"|(?:can.?t|cannot|could ?n.t|could not) (?:seem to )?find)\b"
)


def looks_like_shell(html: bytes) -> bool:
    """A wrong guess costs only time, since the browser itself starts no sooner."""
    is_small_and_scripted = len(html) <= _LARGEST_BYTES and b"<script" in html.lower()
    return is_small_and_scripted and len(_UNSEEN.sub(b"", html)) <= _MOST_TEXT_BYTES


def carries_path(url: str, target: str) -> bool:
    """Whether a script that leaves `url` for `target` passes its route on, in the query or the fragment."""
    name = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2]
    return name in unquote(target)


def shows_page(url: str, shown_at: str, text: Article) -> bool:
    """Whether `text` outweighs the status. A router that lacks a route apologises, or goes somewhere else."""
    shown, content = urlsplit(shown_at), text.content or ""
    route = unquote(f"{shown.path.rstrip('/')}/{shown.fragment.lstrip('!/')}")
    prose = sum(len(line) for line in content.split("\n") if len(line) >= _SHORTEST_SENTENCE)
    return (
        unquote(urlsplit(url).path).rstrip("/") in route
        and prose >= _SHORTEST_PROSE
        and not _APOLOGY.search(f"{text.title}\n{content[:_OPENING]}")
    )
