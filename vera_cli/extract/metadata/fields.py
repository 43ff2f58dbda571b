"""Reads what a page says about itself: title, icon, description, author and so on."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

from turbohtml import Document, Element, Namespace

from vera_cli import limits
from vera_cli.extract.article import Article
from vera_cli.extract.content.furniture import name_words
from vera_cli.extract.metadata.authors import Byline, find_author, first_texts
from vera_cli.extract.metadata.dates import find_published
from vera_cli.extract.metadata.linked_data import LinkedData
from vera_cli.text import one_line, shorten

_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,3}(?![\w-])", re.I | re.A)
_READ_FROM = (
    'title, meta, base[href], link[rel~=icon i], link[rel~=canonical i], h1, script[type*="ld+json" i]'
)
# Chinese and Japanese titles have no spaces around their separators.
_SEPARATOR = re.compile(
    r"( [-–—·•»«›>/~:]{1,2} | ?[|｜] ?|: |(?<=[^\x00-\u2e7f])[-_]|[-_](?=[^\x00-\u2e7f]))"
)
_SITE_SEPARATOR = re.compile(r" [-–—·•»«›>/~:]{1,2} |[|｜]")
_HOME = re.compile(r"(?:https?://[^/]+/?|/|(?:\.\.?/?)+|(?=index))(?:index\.\w+)?")
_LOGO = ".site-title, #site-title, .site-name, .brand, .navbar-brand"
_CONTENT = "main, article, [role=main]"
_WORD = re.compile(r"\w+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def read_metadata(document: Document, url: str | None) -> Article:
    """An Article with every field that the page gives, except its content."""
    elements: defaultdict[str, list[Element]] = defaultdict(list)
    for element in document.select(_READ_FROM):
        if element.namespace is Namespace.HTML:
            elements[element.tag].append(element)
    tags = _meta_tags(elements["meta"])
    linked = LinkedData(script.text for script in elements["script"])

    def tagged(*names: str) -> list[str]:
        return [tags[name] for name in names if name in tags]

    def links(relation: str) -> list[str]:
        return [
            link.attr("href") or ""
            for link in elements["link"]
            if relation in (link.attr("rel") or "").lower().split()
        ]

    page_url = _first_url([url or "", *links("canonical"), *tagged("og:url")], None)
    # Not `URLs.base_url`, which would escape and normalise the URLs that are reported here.
    base = _first_url((base.attr("href") or "" for base in elements["base"][:1]), page_url) or page_url
    site_names = tagged("og:site_name") + linked.site_names() + tagged("application-name")
    headings = [(h1, first_texts(h1, 12)) for h1 in elements["h1"][:8] or document.select("h2")[:8]]
    social_titles = tagged("og:title", "twitter:title")
    title = _first_line([title.text for title in elements["title"][:1]] + social_titles, 500)
    if title:
        shown = [text for _, texts in headings for text in (" ".join(texts), *texts[:1])]
        logos = _logos([heading for heading, _ in headings], title, document)
        if logos:
            shown += [own.text for own in document.select("h2")[:8]]
        sites = site_names + [" ".join(first_texts(logo, 12)) for logo in logos]
        title = _trim_title(title, shown + social_titles + linked.values("headline"), sites, page_url)
        if elements["title"]:
            title = _as_shown(title, [h1 for h1 in elements["h1"][:4] if h1 not in logos], sites, page_url)
    root_language = document.root.attr("lang") if document.root else None
    language = _language(
        [root_language or "", *tagged("content-language", "og:locale", "dc.language", "language")]
    )
    byline = Byline(document, tags, linked, _headline(headings, title))
    descriptions = tagged("og:description", "description", "twitter:description")
    images = tagged("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src")
    return Article(
        title=title,
        favicon=_first_url(links("icon"), base),
        description=_first_line(descriptions + linked.values("description"), 1000),
        image=_first_url(images + linked.values("image", "url"), base),
        site=_first_line(site_names, 200),
        author=_first_line([find_author(byline, site_names) or ""], 300),
        published=find_published(byline, page_url, language),
        language=language,
    )


def _meta_tags(elements: list[Element]) -> dict[str, str]:
    """The `<meta>` tags, as the first value under each lower-cased name."""
    tags: dict[str, str] = {}
    for element in elements:
        if content := (element.attr("content") or "").strip():
            for attribute in ("property", "name", "itemprop", "http-equiv"):
                if name := element.attr(attribute):
                    tags.setdefault(name.lower(), content)
    # A paper has one tag for each of its authors, often as "Family, Given".
    authors = [
        element.attr("content") or "" for element in elements if element.attr("name") == "citation_author"
    ]
    if any(authors):
        tags["citation_author"] = ", ".join(
            " ".join(reversed(name.split(", ", 1))) for name in authors if name
        )
    return tags


def _headline(headings: list[tuple[Element, list[str]]], title: str | None) -> Element | None:
    """The heading that shares the most words with the title."""
    words = set((title or "").lower().split())
    shared = [len(words.intersection(" ".join(texts).lower().split())) for _, texts in headings]
    return headings[shared.index(max(shared))][0] if headings else None


def _as_shown(title: str, headings: list[Element], sites: list[str], url: str | None) -> str:
    """The title as a heading shows it, if one is plainly the same. Sites reword it for search engines."""
    words = set(_WORD.findall(title.casefold()))
    is_shared = _comparable(title) in map(_comparable, sites) and not _HOME.fullmatch(url or "/")
    is_shared &= all(_comparable(heading.text) != _comparable(title) for heading in headings)
    for heading in headings:
        shown = one_line(heading.text[:2000]).rstrip("¶#§\uf0c1 ")
        own = set(_WORD.findall(shown.casefold()))
        if own == words:
            break
        if 0 < len(shown) <= 500 and (is_shared or len(own & words) >= max(3, len(own) / 2, len(words) / 2)):
            return shown
    return title


def _trim_title(title: str, headlines: list[str], site_names: list[str], page_url: str | None) -> str:
    """Cuts the title at its separators, where the page confirms which part is the headline or the site."""
    pieces = _SEPARATOR.split(title, maxsplit=12)
    if len(pieces) == 1:
        return title
    parts, separators = [_comparable(part) for part in pieces[::2]], pieces[1::2]
    url = urlsplit(page_url or "")
    labels = (url.hostname or "").removeprefix("www.").split(".")
    hosts = ["".join(labels), "".join(labels[-2:]), *labels[:-1]]
    sites = set(filter(None, map(_comparable, site_names + hosts)))
    slug = url.path.rstrip("/").rpartition("/")[2].partition(".")[0]
    confirmed = [
        headline for headline in map(_comparable, [*headlines, slug]) if headline and headline not in sites
    ]

    start, end = _span_without_site(parts, separators, sites)
    if span := _span_of_headline(parts, start, end, confirmed):
        start, end = span
    elif start and url.netloc and url.path in ("", "/"):  # a home page is about its site
        return title
    elif end < len(parts) and "|" in separators[0] and parts[0] == max(parts[:end], key=len):
        end = 1  # in "Headline | Section | Site" the section is part of the site's signature
    return "".join(pieces[2 * start : 2 * end - 1]).strip() or title


def _span_without_site(parts: list[str], separators: list[str], sites: set[str]) -> tuple[int, int]:
    count = len(parts)
    for cut in range(1, count):
        if parts[cut] in sites or "".join(parts[cut:]) in sites:
            return 0, cut
    if separators[-1] != ": " and any(_resembles(parts[-1], site) for site in sites):
        return 0, count - 1
    return next((cut for cut in range(count - 1, 0, -1) if "".join(parts[:cut]) in sites), 0), count


def _span_of_headline(parts: list[str], start: int, end: int, headlines: list[str]) -> tuple[int, int] | None:
    spans = {
        "".join(parts[first:last]): (first, last)
        for first in range(start, end)
        for last in range(first + 1, end + 1)
    }
    matches = [headline for headline in headlines if headline in spans]
    for headline in matches:
        first, last = spans[headline]
        # A heading may name the site or a section. Then a longer part precedes it, or is confirmed too.
        if len(headline) < max(map(len, parts[start:first]), default=0):
            continue
        if not any(len(other) > len(headline) and headline not in other for other in matches):
            return first, last
    return None


def _resembles(part: str, site: str) -> bool:
    shorter, longer = sorted((part, site), key=len)
    return (
        len(shorter) > 2
        and len(part) < len(site) + 20
        and (longer.startswith(shorter) or longer.endswith(shorter))
    )


def _comparable(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text[:500].casefold())


def _logos(headings: list[Element], title: str, document: Document) -> list[Element]:
    """The headings that name the site, and not the page."""
    first, *others = (_comparable(part) for part in _SITE_SEPARATOR.split(title))
    logos = []
    for index, heading in enumerate(headings):
        link = heading.select_one("a[href]") or heading.closest("a[href]")
        is_logo = bool(link and _HOME.fullmatch(link.attr("href") or "")) or _is_named_logo(heading)
        if not is_logo and index == 0 and heading.tag == "h1" and others and not heading.closest(_CONTENT):
            # The title has both names, and the site's comes first on the page.
            own, rest = _comparable(heading.text), _comparable(title)
            if own == others[-1]:
                later = document.select("h1, h2")[1:12]
                is_logo = rest.removesuffix(own) in (_comparable(other.text) for other in later) or bool(
                    heading.closest(":is(header, #header, [role=banner]):has(nav)")
                )
            elif own == first:
                is_logo = rest.removeprefix(own) in (_comparable(other.text) for other in headings[1:])
        logos += [heading] * is_logo
    return logos


def _is_named_logo(heading: Element) -> bool:
    # An ID may be made of the heading's own words.
    words = name_words(f"{heading.attr('class')} {heading.attr('id')}") - name_words(heading.text)
    is_named = "logo" in words and words.isdisjoint(("has", "with", "no"))
    return (is_named or heading.matches(_LOGO)) and not heading.closest(_CONTENT)


def _first_line(texts: Iterable[str], length: int) -> str | None:
    return next((shorten(line, length) for text in texts if (line := one_line(text))), None)


def _first_url(references: Iterable[str], base: str | None) -> str | None:
    for reference in references:
        if len(reference) > limits.URL_CHARS or not (reference := one_line(reference)):
            continue
        try:
            url = urljoin(base or "https:", reference)
            parts = urlsplit(url)
        except ValueError:
            continue
        if parts.scheme in ("http", "https") and parts.hostname:
            return one_line(url).replace(" ", "%20")
    return None


def _language(candidates: list[str]) -> str | None:
    matches = (_LANGUAGE.match(candidate.strip().replace("_", "-")) for candidate in candidates)
    return next((match[0] for match in matches if match), None)
