"""Drops the addresses from a document that was written in Markdown, and keeps the words."""

import re

_FENCED = r"^[ \t>]*+(?P<fence>```++|~~~++).*?(?:^[ \t>]*+(?P=fence)|\Z)"
_INDENTED = r"^(?: {4}|\t)[ \t]*+(?![-*+] |\d+[.)] )[^\n]*"
# A label may hold an image, as a badge does. After a name, as in `calls[0](x)`, brackets are code.
_LINK = (
    r"(?<![A-Za-z0-9_\]])!?\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]"
    r'\((?:[^()\s]|\([^()\s]*+\))++(?: "[^"\n]*+")?\)'
)
_DEFINITION = r'^ {0,3}\[(?!\^)[^\[\]\n]++\]: +<?(?:https?:|[./#])\S*+(?: "[^"\n]*+")? *(?:\n|\Z)'
# Code is matched only to be stepped over.
_CODE_OR_LINK = re.compile(
    rf"(?P<code>{_FENCED}|{_INDENTED}|`[^`\n]*+`)|{_LINK}|{_DEFINITION}", re.MULTILINE | re.DOTALL
)


def without_links(markdown: str) -> str:
    return _CODE_OR_LINK.sub(lambda found: found["code"] or without_links(found["label"] or ""), markdown)
