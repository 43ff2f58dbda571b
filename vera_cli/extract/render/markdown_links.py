"""Drops the addresses from a document that was written in Markdown, and keeps the words."""

import re

_ADDRESS = (
    r"<?(?:https?:|mailto:|[./#]|[\w./-]+\.(?:md|html?|rst|png|svg|jpe?g|gif)\b)(?:[^()\s]|\([^()\s]*\))*+"
)
# Code is matched only to be stepped over. A label may hold an image, as a badge does.
_CODE_OR_LINK = re.compile(
    r"^(?P<fence>```+|~~~+).*?(?:^(?P=fence)|\Z)|`[^`\n]*`"
    rf'|!?\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]\({_ADDRESS}(?: "[^"\n]*")?\)',
    re.MULTILINE | re.DOTALL,
)


def without_links(markdown: str) -> str:
    return _CODE_OR_LINK.sub(
        lambda found: found[0] if found["label"] is None else without_links(found["label"]), markdown
    )
