"""Finds the next page of the same content.

Sites also mark the next article or chapter as "next". So the URL has to be this page's own, with its
page number one higher, unless the page counts its pages aloud.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from turbohtml import Document, Element, Text

from vera_cli.extract.urls import resolved_url

_MOST_LINKS = 60
_PAGE = r"(?:paged?|pg|pagina|seite|strona|sayfa|page_?(?:no|num|number|index)|pn)"
_OFFSETS = ("start", "offset", "from", "skip", "st")
_CURSORS = ("after", "cursor", "pagetoken")
_NO_COUNTER = r"(?:\w+_)?id|size|rating|stars?|qty|quantity|year|month|sort|order|replytocom"
_IDLE_PARAMETER = r"utm_.*|fbclid|gclid|ref|sid|phpsessid"
_NEXT_PAGE = (
    r"next page|nächste seite|page suivante|página siguiente|próxima página|pagina successiva|volgende pagina"
    r"|następna strona|следующая страница|下一?[页頁]|次の?ページ|다음 ?페이지"
)
_NEXT = r"next|older|more|continue|weiter|nächste|suivant|siguiente|próxim|далее|次へ|다음|^[›»>→]+$"
_OF = "of|von|sur|de|di|van|z|из|/"
_COUNT_WORD = "(?:[Pp](?:age|AGE|[aá]gina)|Seite|[Ss]trona|[Сс]траница)"
_COUNT = rf"{_COUNT_WORD}:?\s*(\d{{1,4}})\s*(?:{_OF}|OF)\s*(\d{{1,4}})\b"
_BARE_COUNT = rf"(\d{{1,3}})\s*(?:{_OF})\s*(\d{{1,3}})"
_OTHER_CONTENT = (
    r"\b(?:article|story|post|chapter|topic|thread|prev\w*|more(?= (?!page)\w))\b"
    r"(?<!the story)(?<!the article)"
)
_LEAVES = "a[href]:not([href^='#'])"
_LONGEST_PAGER = 200
_PAGER_LABEL = re.compile(rf"^\W*(?:\w+ )?\d{{1,4}}(?: ?(?:{_OF}) ?\d+)?\W*$|{_NEXT}|{_NEXT_PAGE}")
_COMMENT_PAGER = "#comments .pager, [class*=comment-pag], [class*=comments-pag], .comment-navigation"
_NO_PAGER = f"{_COMMENT_PAGER}, #comments, aside, script, figure"
_OTHER_LISTS = "[class*=related i], [id*=related i], [class*=recommend i], [class*=carousel i]"
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|zip|jpe?g|png)$", re.I)
_SERIES = r"(?:chapter|ch|chap|kapitel|lesson|step|section|episode|day|week|vol|issue|v|\d\.)\W?$"


class _Place(NamedTuple):
    """One way to read a URL: as page `number` of `content`, with `counter` before the number."""

    content: tuple[str, ...]
    number: int
    counter: str  # "page", "offset", "cursor", a separator, or nothing where the URL has no number


def find_next_page(document: Document, url: str | None, base: str) -> str | None:
    if not (own := url or _stated_url(document)):
        return None
    here = list(_places(own))
    found: list[tuple[int, str]] = []
    for link in _links(document, here):
        target = resolved_url(link.attr("href"), base or own)
        if not target or link.closest(_COMMENT_PAGER):
            continue
        found += [
            (there.number, target)
            for there in _places(target)
            for place in here
            if place.content == there.content and _follows(place, there, link)
        ]
    if found:
        return min(found, key=lambda pair: pair[0])[1]
    for link, is_sure in _links_of_counted_pagers(document):
        target = resolved_url(link.attr("href"), base or own) or own
        there, start = urlsplit(target), urlsplit(own)
        if (
            there.hostname == start.hostname
            and target.partition("#")[0] != own.partition("#")[0]
            and not _FILE.search(there.path)
            and (is_sure or (here[-1].content[1] and unquote(there.path).startswith(here[-1].content[1])))
        ):
            return target
    return None


def _stated_url(document: Document) -> str | None:
    link = document.select_one("link[rel~=canonical i]")
    return resolved_url(link.attr("href"), "") if link else None


def _links(document: Document, here: list[_Place]) -> list[Element]:
    """The few links that could lead on. Reading every link would cost a good part of the page's time."""
    stems = {f'[href*="{_stem(place)}"]' for place in here}
    starts = {f'[href^="{start}"]' for start in ("?", "/?", *(place.number + 1 for place in here))}
    links = document.select(f"link[rel~=next i], a:is([rel~=next i], {', '.join(stems | starts)})")
    return list(islice(filter(_has_pager_label, links), _MOST_LINKS))


def _stem(place: _Place) -> str:
    """A part of the URL that a link to another of its pages has too."""
    words = re.findall("[A-Za-z]{2,}|[0-9]{4,}", place.content[1].rpartition("/")[2])
    return max(words, key=len, default="page")


def _has_pager_label(link: Element) -> bool:
    label = link.text.strip().lower()
    return _is_marked_next(link) or (len(label) < 40 and _PAGER_LABEL.search(label) is not None)


def _links_of_counted_pagers(document: Document) -> Iterator[tuple[Element, bool]]:
    """A page that says "Page 1 of 3" goes on at the link beside that, however the URL is made.

    A link that is not sure counts only if its URL starts with the page's own.
    """
    short = "\n".join(text for text in document.stripped_strings if len(text) < 60)
    if not re.search(_COUNT, short) and not re.search(f"\n{_BARE_COUNT}\n", short):
        return
    is_start = re.compile(rf"{_COUNT_WORD}|^\s*{_BARE_COUNT}\s*$").search
    starts = (node for node in document.descendants if type(node) is Text and len(node.data.strip()) < 60)
    for start in islice((node for node in starts if is_start(node.data)), _MOST_LINKS):
        if (other := start.closest(_OTHER_LISTS)) and not other.select_one("h1"):
            continue
        for pager in islice(start.ancestors, 3):
            said = " ".join(islice(pager.stripped_strings, 40))
            if type(pager) is not Element or len(said) > _LONGEST_PAGER or pager.closest(_NO_PAGER):
                break
            if not (count := re.search(_COUNT, said) or re.fullmatch(_BARE_COUNT, start.data.strip())):
                continue
            number, last, is_sure = int(count[1]), int(count[2]), count.re.pattern == _COUNT
            if pager.tag == "a":
                if _is_marked_next(pager) or re.search(f"{_NEXT}|[›»→]$", said.lower()):
                    yield pager, is_sure
                elif number == 2 and said == count[0]:
                    yield pager, is_sure and last == 2
                break
            if number >= last:
                break
            links = pager.select(_LEAVES)
            is_alone = not links and pager.parent and len(pager.parent.text) > _LONGEST_PAGER
            if is_alone:
                beside = next((node for node in pager.next_siblings if type(node) is Element), None)
                if beside and len(beside.text.strip()) < 60:
                    links = [beside] if beside.matches(_LEAVES) else beside.select(_LEAVES)
            yield from ((link, is_sure) for link in links if _leads_on(link, number + 1))
            if is_alone and number == 1 and is_sure:
                yield from ((link, True) for link in document.select("link[rel~=next i]"))


def _leads_on(link: Element, number: int) -> bool:
    label = f"{' '.join(link.text.split())} {link.attr('title') or ''}".strip().lower()
    if re.search(_OTHER_CONTENT, label):
        return False
    return _is_marked_next(link) or bool(re.search(rf"{_NEXT}|{_NEXT_PAGE}|^(?:\w+ )?{number}\b", label))


def _places(url: str) -> Iterator[_Place]:
    parts = urlsplit(url)
    host = (parts.hostname or "").removeprefix("www.")
    path = _bare(re.sub(r"\.(?:s?html?|php|aspx?|jsp)$", "", unquote(parts.path)))
    pairs = sorted(pair for pair in parse_qsl(parts.query)[:30] if not re.fullmatch(_IDLE_PARAMETER, pair[0]))

    def content(path: str, without: str = "") -> tuple[str, ...]:
        return host, path, *(f"{name}={value}" for name, value in pairs if name != without)

    for name, value in pairs:
        key, is_number = name.lower(), re.fullmatch("[0-9]{1,6}", value)
        if key in _CURSORS:
            yield _Place(content(path, name), 0, "cursor")
        elif is_number and not re.match(f"{_SERIES}|(?:{_NO_COUNTER})$", key):
            counter = "offset" if key in _OFFSETS else "page" if re.fullmatch(_PAGE, key) else "="
            yield _Place(content(path, name), int(value), counter)
    for found in list(re.finditer(rf"(?i)[-_/,.]({_PAGE}[-_/]?|p)?([0-9]{{1,3}})(?=$|[-_/,])", path))[-2:]:
        before = path[: found.start()]
        if found[1] or not re.search(_SERIES, before + found[0][0], re.I):
            counter = "page" if found[1] else found[0][0]
            yield _Place(content(_bare(before + path[found.end() :])), int(found[2]), counter)
    yield _Place(content(path), 1, "")


def _bare(path: str) -> str:
    return path.removesuffix("/index").rstrip("/")


def _follows(here: _Place, there: _Place, link: Element) -> bool:
    label = " ".join(link.text.split()).lower()
    says_next = _is_marked_next(link) or bool(re.search(_NEXT, label))
    numbered = rf"^\W*(?:(?:page|seite|p[aá]gina) )?{there.number}(?: ?(?:{_OF}) ?\d+)?\W*$"
    says_page = bool(
        re.search(numbered, label)
        or re.search(_COUNT, link.text)
        or re.search(_NEXT_PAGE, f"{label} {link.attr('aria-label') or ''}".lower())
    )
    if there.counter == "cursor":
        return _is_marked_next(link)
    if there.counter == "offset":
        start = here.number if here.counter else 0
        # A link that is labelled with its own value, as `?from=2019` is, filters.
        is_numbered = (says_page or label.isdigit()) and (label != str(there.number) or there.number == 2)
        return there.number > start and (says_next or is_numbered)
    if there.counter == "page" and not here.counter and there.number == 1:  # some count from zero
        return _is_marked_next(link) or label == "2"
    if not there.counter or there.number != here.number + 1:
        return False
    if there.counter == "page":
        return says_next or says_page or label.isdigit()
    # A bare number may be an article's, and `-2` is how a second post of the same name is told apart.
    if there.counter == "-":
        return says_page
    return says_page or (says_next and (not here.counter or _first_page_is_bare(here, link)))


def _first_page_is_bare(here: _Place, link: Element) -> bool:
    """Page 2 leads back to a URL without a number, as the second of numbered articles does not."""
    document = list(link.ancestors)[-1]
    back = document.select_one("[rel~=prev i], link[rel~=canonical i]") if here.number > 1 else None
    path = _bare(urlsplit(resolved_url(back.attr("href"), "https://host/") or "").path) if back else None
    return path == here.content[1]


def _is_marked_next(link: Element) -> bool:
    return "next" in f"{link.attr('rel')} {link.attr('class')} {link.attr('aria-label')}".lower()
