"""The names of the cache's files. They are hashes, since a URL may hold a secret."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import urlsplit

from vera_cli import __version__
from vera_cli.pages.given_url import request_target, typed_url
from vera_cli.store.home import Home

OWN_NAME = re.compile(r"[0-9a-f]{40}\.(reply|body|article)(\.[0-9a-f]{16}\.new)?")


def record_name(kind: Literal["reply", "body", "article"], *key: object) -> str:
    """The version is part of it, since another may ask, store and extract differently."""
    text = json.dumps([__version__, *key], sort_keys=True, default=repr)
    return f"{hashlib.sha256(text.encode()).hexdigest()[:40]}.{kind}"


def response_name(url: str) -> str:
    parts = urlsplit(url)
    return record_name("reply", parts.scheme, parts.netloc.lower(), request_target(url))


def all_seem_cached(words: Iterable[str]) -> bool:
    """A quick guess, from arguments not yet parsed, that every URL among them has been read before."""
    urls, folder = list(filter(None, map(typed_url, words))), Home().cache_path
    return bool(urls) and all(os.path.exists(folder / response_name(url)) for url in urls)
