"""The cache's part in reading one page. Nothing new is stored until the page has proved readable."""

from collections.abc import Callable

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.options import FetchOptions
from vera_cli.pages.cache.articles import Outcome, article_name, decoded, encoded
from vera_cli.pages.cache.folder import CacheFolder
from vera_cli.pages.cache.hop import Hop
from vera_cli.pages.document import Document, Refresh

_NOT_THE_PAGES_FAULT = ("usage", "timeout", "cancelled")


class Trail:
    """The hops that have led to a page so far, and the articles made of them."""

    def __init__(
        self, folder: CacheFolder, limit_bytes: int, options: FetchOptions, metadata_only: bool
    ) -> None:
        self._folder, self._limit_bytes = folder, limit_bytes
        self._options, self._metadata_only = options, metadata_only
        self._hops: dict[Hop, dict[str, bytes]] = {}
        self._visited: set[str] = set()

    def hop_to(self, url: str) -> Hop:
        hop = Hop(url, self._folder, self._options, self._limit_bytes)
        if hop.name not in self._visited:  # whoever is sent back is meant to get another answer
            self._visited.add(hop.name)
            hop.load()
        return hop

    def add(self, hop: Hop) -> None:
        if hop.is_storable:
            self._hops[hop] = {}
        else:
            self.abandon()

    def abandon(self) -> None:
        """For when the way goes on where the cache cannot: what led there may hold secrets, or work once."""
        for hop in self._hops:
            hop.forget()
        self._hops.clear()

    def has_article(self, hop: Hop, document: Document) -> bool:
        return self._folder.has(self._article_name(hop, document))

    def article(self, document: Document, extract: Callable[[], Article]) -> Article:
        """What `extract` gives or raises, from the cache if it has been done before."""
        hop = next((hop for hop in reversed(self._hops) if _holds(hop, document)), None)
        if not hop:
            return extract()
        name = self._article_name(hop, document)
        outcome: Outcome
        if record := self._folder.load(name):
            self._folder.mark_used(name)
            outcome = decoded(record.data)
        else:
            outcome = self._extracted(hop, extract)
            if isinstance(outcome, Refresh) or not outcome.is_partial:
                self._hops[hop][name] = encoded(outcome)
        if isinstance(outcome, Refresh):
            raise outcome
        self._keep_up_to(hop)
        return outcome

    def _extracted(self, hop: Hop, extract: Callable[[], Article]) -> Outcome:
        try:
            return extract()
        except Refresh as refresh:
            return refresh
        except VeraError as error:
            if error.kind == "no_content" and self._options["selector"]:  # another selector will follow
                self._keep_up_to(hop)
            elif error.kind not in _NOT_THE_PAGES_FAULT:
                hop.forget()
            raise

    def _keep_up_to(self, last: Hop) -> None:
        for hop, articles in self._hops.items():
            hop.keep(articles, forwards=hop is not last)
            if hop is last:
                break

    def _article_name(self, hop: Hop, document: Document) -> str:
        return article_name(document, hop.digest, self._options, self._metadata_only)


def _holds(hop: Hop, document: Document) -> bool:
    return isinstance(hop.reply, Document) and hop.reply.body is document.body and not document.refusal
