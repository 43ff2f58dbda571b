"""The counts of a run."""

from collections import Counter


class Summary:
    """Without an output folder, every result that is no failure is new."""

    def __init__(self) -> None:
        self.new = self.changed = self.unchanged = self.gone = self.failed = 0
        self.done = self.saved = 0  # results so far, and those of them that an earlier run had finished
        self.total: int | None = None  # where it is known
        self._exit_codes: set[int] = set()
        self.scope = ""  # the URL of the folder that a crawl kept to
        self.skipped: Counter[str] = Counter()  # URLs that a crawl passed over, by the reason
        self.bounds: list[str] = []  # those that kept a crawl from a page: max_pages, depth, sitemaps, time

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in vars(self).items() if name[0] != "_")
        return f"Summary({', '.join(fields)})"

    @property
    def pages(self) -> int:
        return self.new + self.changed + self.unchanged + self.gone + self.failed

    def count(self, status: str | None, has_failed: bool) -> None:
        vars(self)[status or ("failed" if has_failed else "new")] += 1

    def note(self, exit_code: int, is_saved: bool) -> None:
        self.done += 1
        self.saved += is_saved
        self._exit_codes.add(exit_code)

    @property
    def exit_code(self) -> int:
        """The one that all results share, or else 1."""
        return 1 if len(self._exit_codes) > 1 else max(self._exit_codes, default=0)
