"""Reads what a page's JSON-LD says about the page."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from turbohtml import Document

from vera_cli.text import one_line

Entity = dict[str, Any]

_WORK = re.compile(r"Article|Posting|Report|Recipe|HowTo$|Question|Episode|Course$|Dataset|CreativeWork$")
_PAGE = re.compile(r"Page$|Product|Review$")
_NOT_FREE = re.compile(r'isAccessibleForFree"\s*:\s*"?(?:https?://schema\.org/)?[Ff]alse')
_FIELDS = ("name", "price", "lowPrice", "highPrice", "priceCurrency", "availability")


class LinkedData:
    """The entities in a page's JSON-LD scripts.

    Only top-level and main entities count: deeper ones are comments, reviews and related pages.
    """

    def __init__(self, scripts: Iterable[str]) -> None:
        entities = [entity for script in scripts for entity in _entities(_decode(script))]
        self._by_id = {e["@id"]: e for e in entities if isinstance(e.get("@id"), str) and len(e) > 1}
        works = [e for e in entities if _WORK.search(_type(e))]
        self._subjects = works + [e for e in entities if _PAGE.search(_type(e))]
        self._sites = [e for e in entities if _type(e).endswith(("WebSite", "Organization"))]
        self.is_article = bool(works)
        self.is_product = any("Product" in _type(e) for e in entities)

    def values(self, key: str, field: str = "name") -> list[str]:
        """The texts under `key` of the first entity that has any. An object stands for its `field`."""
        for subject in self._subjects:
            if found := [text for item in _as_list(subject.get(key)) if (text := self._text(item, field))]:
                return found
        return []

    def offers(self) -> list[Entity]:
        """Those of the page's own product, and of its variants."""
        main = [subject for subject in self._subjects if "Product" in _type(subject)][:1]
        products = [*main, *(variant for one in main for variant in _entities(one.get("hasVariant"), 2))]
        return [offer for product in products for offer in _entities(product.get("offers"), 2)]

    def site_names(self) -> list[str]:
        return [name for site in self._sites if (name := self._text(site, "name"))] + self.values("publisher")

    def _text(self, item: object, field: str) -> str:
        if isinstance(item, dict):
            if field not in item and isinstance(reference := item.get("@id"), str):
                item = self._by_id.get(reference, item)
            item = item.get(field)
        # Script text is not entity-decoded by the parser, yet publishing systems escape it.
        return html.unescape(item[:2000]).strip() if isinstance(item, str) else ""


def _decode(source: str) -> object:
    """The JSON in a script, or None.

    Comment and CDATA wrappers, raw newlines in strings and trailing text are all common.
    """
    start = re.search(r'\[\s*\{|\{\s*"', source)
    try:
        return json.JSONDecoder(strict=False).raw_decode(source, start.start())[0] if start else None
    except ValueError, RecursionError:
        return None


def _entities(value: object, depth: int = 0) -> Iterator[Entity]:
    for item in _as_list(value):
        if isinstance(item, dict):
            yield item
            if depth < 2:
                yield from _entities(item.get("@graph"), depth + 1)
                if isinstance(main := item.get("mainEntity"), dict):
                    yield from _entities(main, depth + 1)


def _type(entity: Entity) -> str:
    return " ".join(name for name in _as_list(entity.get("@type")) if isinstance(name, str))


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def is_for_subscribers(document: Document) -> bool:
    return any(
        _NOT_FREE.search(element.text) or (element.attr("content") or "").lower() == "false"
        for element in document.select('script[type*="ld+json" i], meta[itemprop=isAccessibleForFree]')
    )


def stated_offers(document: Document) -> list[str]:
    """A line for each, such as `60.00 USD InStock`, in an order that the page's own does not change."""
    data = LinkedData(script.text for script in document.select('script[type="application/ld+json" i]'))
    lines = set()
    for offer in data.offers():
        values = (offer[name] for name in _FIELDS if isinstance(offer.get(name), str | int | float))
        lines.add(one_line(" ".join(str(value)[:200].rpartition("schema.org/")[2] for value in values)))
    return sorted(filter(None, lines))
