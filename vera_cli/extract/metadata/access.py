"""Reads whether a publisher keeps a page for its subscribers."""

import re

from turbohtml import Document

_NOT_FREE = re.compile(r'isAccessibleForFree"\s*:\s*"?(?:https?://schema\.org/)?[Ff]alse')


def is_for_subscribers(document: Document) -> bool:
    return any(
        _NOT_FREE.search(element.text) or (element.attr("content") or "").lower() == "false"
        for element in document.select('script[type*="ld+json" i], meta[itemprop=isAccessibleForFree]')
    )
