"""The counts of a crawl, or of a list that was saved."""

from collections import Counter

from vera_cli.pages.page import Page


class Summary:
    """Without an output folder, every page that was read is new."""

    def __init__(self) -> None:
        self.new = self.changed = self.unchanged = self.gone = self.failed = 0
        self.scope = ""  # the address of the folder that a crawl kept to
        self.skipped: Counter[str] = Counter()  # addresses that a crawl passed over, by the reason
        self.bounds: list[str] = []  # those that kept a crawl from a page: max_pages, depth, sitemaps, time

    def __repr__(self) -> str:
        return f"Summary({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    @property
    def pages(self) -> int:
        return self.new + self.changed + self.unchanged + self.gone + self.failed

    def count(self, page: Page) -> None:
        vars(self)[page.status or ("failed" if page.error else "new")] += 1
