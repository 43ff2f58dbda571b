"""The error for a page whose content is at another address. Unlike `frames`, this loads no parser."""

from vera_cli.errors import VeraError


class ContentElsewhere(VeraError):
    next_page: str


def in_a_frame(address: str) -> ContentElsewhere:
    error = ContentElsewhere("no_content", f"The page only shows a frame: {address}", "Fetch that instead.")
    error.next_page = address
    return error
