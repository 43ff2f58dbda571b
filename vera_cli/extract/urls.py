"""URLs that a page gives, made absolute."""

import re
from urllib.parse import quote, urljoin

from turbohtml import Document

from vera_cli.net.urls import web_url


def base_url(document: Document, url: str | None) -> str:
    """The URL that the page's links are relative to, as a browser resolves `<base>`. It may be empty."""
    try:
        base = document.base_url(url or "")
    except ValueError:
        base = ""
    return base if base.lower().startswith(("http://", "https://")) else url or ""


def resolved_url(reference: str | None, base: str) -> str | None:
    """An absolute http(s) URL without any login, and without signs that would end it in Markdown."""
    try:
        url = web_url(urljoin(base, (reference or "").strip())) if reference else None
    except ValueError:
        return None
    if url is None:
        return None
    without_login = re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)
    return re.sub(r'[<>"`]', lambda sign: quote(sign[0]), without_login)
