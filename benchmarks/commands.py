"""Times whole vera processes beside other tools, against servers on loopback.

Prints a Markdown table. Exits with 1 if a command's output was wrong; a missed target is only reported.
"""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.bench import Bench, Row
from benchmarks.jobs import (
    agents,
    alerts,
    batches,
    cache,
    crawling,
    library,
    news,
    reading,
    rendering,
    searching,
    start_up,
)
from benchmarks.processes import Measure, WrongOutput
from benchmarks.venvs import PEERS, ROOT, Venvs
from tests.programs import find_program

JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "search": searching.search,
    "fetch": reading.fetch,
    "read": reading.read,
    "pages": reading.pages,
    "slow-web": reading.slow_web,
    "cache": cache.cache,
    "crawl": crawling.crawl,
    "render": rendering.render,
    "batch": batches.batch,
    "news": news.news,
    "table": alerts.table,
    "alert": alerts.alert,
    "watch": alerts.watch,
    "help": start_up.show_help,
    "tab": start_up.tab,
    "providers": start_up.providers,
    "tls": searching.tls,
    "extension": searching.extension,
    "mcp": agents.mcp,
    "library": library.library,
    "pdf": reading.pdf,
    "big-page": reading.big_page,
    "rate-limit": batches.rate_limit,
    "bulk": batches.bulk,
    "big-crawl": crawling.big_crawl,
}
_COLUMNS = ("Job", "vera", "Memory", "Against", "Its time", "Its memory", "Result", "Target")
_LIBRARIES = ("vera_cli", "click", "requests", "urllib3", "turbohtml", "pypdfium2", "mcp")
_NOTES = """
Times are medians of alternating runs; the rate-limit, bulk and big-crawl jobs run once. The servers share the
machine's cores with the commands. Memory is the peak resident size summed over a command and all its child
processes, page workers included, so a library that they share counts once for each. It is sampled during a
warm-up run, and is blank for a command that ended before the first sample."""


def main() -> int:
    options = _parse_arguments()
    venvs = Venvs(options.work.resolve())
    print(_machine(venvs), end="\n\n")
    print(_line(*_COLUMNS), _line(*["---"] * len(_COLUMNS)), sep="\n", flush=True)
    failed = False
    for name in options.only:
        try:
            with Bench(venvs, options.corpus, options.runs) as bench:
                lines = [_format(row) for row in JOBS[name](bench)]
        except WrongOutput as error:
            print(f"{name}: {error}", file=sys.stderr)
            lines, failed = [_line(name, "**failed**", *[""] * (len(_COLUMNS) - 2))], True
        print(*lines, sep="\n", flush=True)
    print(_NOTES)
    return int(failed)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.commands", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of the corpus's archives")
    parser.add_argument(
        "--work",
        type=Path,
        default=ROOT / "build" / "benchmark",
        help="where the venvs are kept between runs (default: build/benchmark)",
    )
    parser.add_argument(
        "--only", nargs="+", choices=JOBS, default=list(JOBS), metavar="NAME", help="jobs: %(choices)s"
    )
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs (default: 3 to 51, by job)")
    options = parser.parse_args()
    if not options.corpus.is_dir():
        parser.error(f"{options.corpus} is not a folder")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be 1 or more")
    if missing := [name for name in ("bash", "jq", "nginx", "xargs") if not find_program(name)]:
        parser.error(f"install {' and '.join(missing)} first")
    return options


def _machine(venvs: Venvs) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    libraries = (venvs.vera.package_file(f"{name}-*.dist-info").stem for name in _LIBRARIES)
    return (
        f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GB; "
        f"{platform.system()} {platform.release()}; Python {platform.python_version()}.\n"
        f"Installed: {', '.join(library.replace('-', ' ') for library in libraries)}.\n"
        f"Peers: {', '.join(f'{name} {version}' for name, version in PEERS.items())}."
    )


def _format(row: Row) -> str:
    target = row.target and f"{row.target}: {'met' if row.met else '**missed**'}"
    return _line(row.job, *_cells(row.vera), row.against, *_cells(row.peer), row.result, target)


def _cells(measure: Measure | None) -> tuple[str, str]:
    if not measure:
        return "", ""
    seconds, megabytes = measure
    time = f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
    return time, f"{megabytes:.0f} MB" if megabytes else ""


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    sys.exit(main())
