"""How what a worker made of a document is named and stored."""

import json

from vera_cli.extract.article import Article
from vera_cli.options import FetchManyOptions, FetchOptions, SearchManyOptions, declared
from vera_cli.pages.cache.names import record_name
from vera_cli.pages.document import Document, Refresh

Outcome = Article | Refresh

_WITHOUT_EFFECT = {
    name
    for group in (FetchManyOptions, SearchManyOptions)
    for name, option in declared(group).items()
    if not option.shapes_article
}


def article_name(document: Document, digest: str, options: FetchOptions, metadata_only: bool) -> str:
    """From everything that the worker is given. `digest` stands for the body."""
    shaping = {name: value for name, value in options.items() if name not in _WITHOUT_EFFECT}
    return record_name(
        "article", Article._fields, document._replace(body=b""), digest, shaping, metadata_only
    )


def encoded(outcome: Outcome) -> bytes:
    fields = outcome._asdict() if isinstance(outcome, Article) else [outcome.kind, outcome.message]
    return json.dumps(fields).encode()


def decoded(data: bytes) -> Outcome:
    fields = json.loads(data)
    return Article(**fields) if isinstance(fields, dict) else Refresh(*fields)
