"""A page as vera reports it."""

import os
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.wording import Audience

Source = str | bytes | os.PathLike[str]  # a saved document: its path, its bytes or its HTML


class Page(NamedTuple):
    """What a page says about itself and a part of its content, or with `error`, why it could not be read."""

    url: str  # as given, with any password masked
    final_url: str | None = None
    title: str | None = None
    favicon: str | None = None
    description: str | None = None
    image: str | None = None
    site: str | None = None
    author: str | None = None
    published: str | None = None  # YYYY-MM-DD
    language: str | None = None
    content: str | None = None
    truncated: bool = False
    total_chars: int | None = None
    next_offset: int | None = None  # the `offset` that reads on from the cut
    error: VeraError | None = None

    def to_dict(self, audience: Audience = "command") -> dict[str, Any]:
        """What `--json` prints."""
        return self._asdict() | {"error": self.error and self.error.to_dict(audience)}
