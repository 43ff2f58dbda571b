"""What a product's page tells machines about its price and its stock."""

from turbohtml import Document

from vera_cli.extract.metadata.linked_data import LinkedData
from vera_cli.text import one_line

_FIELDS = ("name", "price", "lowPrice", "highPrice", "priceCurrency", "availability")


def stated_offers(document: Document) -> list[str]:
    """A line for each, such as `60.00 USD InStock`, in an order that the page's own does not change."""
    data = LinkedData(script.text for script in document.select('script[type="application/ld+json" i]'))
    lines = set()
    for offer in data.offers():
        values = (offer[name] for name in _FIELDS if isinstance(offer.get(name), str | int | float))
        lines.add(one_line(" ".join(str(value)[:200].rpartition("schema.org/")[2] for value in values)))
    return sorted(filter(None, lines))
