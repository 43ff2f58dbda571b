"""A page as vera reports it."""

from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.net.urls import fallback_favicon


class Page(NamedTuple):
    url: str
    final_url: str | None = None
    article: Article = Article()  # with only the part of the content that was asked for
    total_chars: int | None = None
    next_offset: int | None = None
    error: VeraError | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "url": self.url,
            "final_url": self.final_url,
            **self.article._asdict(),
            "favicon": self.article.favicon or (self.final_url and fallback_favicon(self.final_url)),
            "truncated": self.next_offset is not None,
            "total_chars": self.total_chars,
            "next_offset": self.next_offset,
            "error": self.error and self.error.to_dict(),
        }


def cut_page(url: str, final_url: str | None, article: Article, offset: int, max_chars: int) -> Page:
    if article.content is None:
        return Page(url, final_url, article)
    total = len(article.content)
    end = offset + max_chars if max_chars else total
    part = article._replace(content=article.content[offset:end])
    return Page(url, final_url, part, total, end if end < total else None)


def cut_mark(page: Page, advice: str = "--max-chars allows more") -> str:
    """The line that ends a cut page in output other than JSON."""
    if page.next_offset is None:
        return ""
    return f"\n[Truncated at {page.next_offset} of {page.total_chars} characters. {advice}]\n"
