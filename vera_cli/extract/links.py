"""Finds where a page leads: the links of the whole page, menus included, and its frames."""

import re
from functools import lru_cache
from itertools import islice

from turbohtml import Document

from vera_cli import limits
from vera_cli.extract.article import Links
from vera_cli.extract.urls import base_url, resolved_url

_LINKS = (
    "a[href]:not([rel~=nofollow i]), area[href]:not([rel~=nofollow i]), "
    "link[href][rel~=next i], link[href][rel~=prev i]"
)
_ROUTE_MARKS = ("/", "!")
_NO_FOLLOWING = re.compile(r"\bnofollow\b|(?:^|,)\s*none\b", re.IGNORECASE)
_LOGOUT = re.compile(
    r"\W*+(?:(?:log|sign)[ -]?(?:me )?(?:out|off)|abmelden|ausloggen|(?:se )?déconne(?:xion|cter)"
    r"|cerrar sesión|sair|esci|uitloggen|wyloguj(?: się)?|выйти|выход"
    r"|退出(?:登录)?|登出|ログアウト|로그아웃)(?: \(.{0,60})?\W*+",
    re.IGNORECASE,
)
_FOLDER = re.compile(r"[^?#]*//[^?#]*/")
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)


def find_links(document: Document, url: str | None, with_logouts: bool = False) -> Links:
    """Call this before the page is read, which changes it. Of fragments, only routes like `#/a` stay."""
    base = (resolved_url(base_url(document, url), "") or url or "").partition("#")[0]
    named = document.select_one("head link[href][rel~=canonical i]")
    canonical = None if named is None else resolved_url(named.attr("href"), base)
    rules = document.select("meta[name=robots i], meta[name=vera i]")
    if any(_NO_FOLLOWING.search(rule.attr("content") or "") for rule in rules):
        return Links(canonical=canonical, are_withheld=True)
    written = [link.attr("href") or "" for link in document.select(_LINKS)]
    written += [frame.attr("src") or "" for frame in document.select("frame[src], iframe[src]")]
    references = dict.fromkeys(map(_without_place, written))
    folder = found[0] if (found := _FOLDER.match(base)) else ""
    urls = (_absolute(reference, base, folder) for reference in islice(references, limits.PAGE_LINKS))
    labelled = (
        (link for link in document.select("a[href]") if _LOGOUT.fullmatch(link.text)) if with_logouts else ()
    )
    logouts = [resolved_url(_without_place(link.attr("href") or ""), base) for link in labelled]
    return Links(list(dict.fromkeys(filter(None, urls))), canonical, logouts=list(filter(None, logouts)))


def _without_place(reference: str) -> str:
    page, _, fragment = reference.partition("#")
    return reference if fragment.startswith(_ROUTE_MARKS) else page


def _absolute(reference: str, base: str, folder: str) -> str | None:
    if folder and _PLAIN_NAME.fullmatch(reference):
        return folder + reference
    reference = re.sub(r"[\t\r\n]", "", reference).strip()
    # The pages of one folder share most of their links, so those are resolved once.
    return _resolved(reference, folder if folder and reference[:1] not in "?#" else base)


_resolved = lru_cache(maxsize=4096)(resolved_url)
