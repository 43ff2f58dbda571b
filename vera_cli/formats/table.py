"""Tables that fit the terminal, counting wide characters as two columns. A URL is never cut."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from wcwidth import ljust, width, wrap

from vera_cli.runtime.output import Output

_GAP = "  "
_NARROWEST = 8
_UNCUT = ("url", "favicon", "image")


def columns(rows: Sequence[Mapping[str, str]], output: Output) -> str:
    """A header and a row each, wrapped to fit; or a block each, where the columns cannot be made to fit."""
    names = list(rows[0])
    header = {name: name.replace("_", " ").upper() for name in names}
    widths = {name: max(width(row[name]) for row in (header, *rows)) for name in names}
    flexible = [name for name in names if not name.endswith(_UNCUT)]
    while sum(widths.values()) + len(_GAP) * (len(names) - 1) > output.width:
        widest = max(flexible, key=lambda name: widths[name], default=None)
        if not widest or widths[widest] <= 2 * _NARROWEST:
            return "\n".join(block(row, output) for row in rows)
        widths[widest] = min(widths[widest] - 1, output.width)
    lines = []
    for row in (header, *rows):
        cells = [wrap(row[name], widths[name]) if name in flexible else [row[name]] for name in names]
        for parts in zip_longest(*cells, fillvalue=""):
            line = _GAP.join(
                ljust(part, widths[name]) for name, part in zip(names, parts, strict=True)
            ).rstrip()
            lines.append(output.style(line, bold=True) if row is header else line)
    return "".join(f"{line}\n" for line in lines)


def block(row: Mapping[str, str], output: Output) -> str:
    lines = []
    for name, value in row.items():
        line = f"{name.replace('_', ' ')}: {value}"
        lines += [line] if name.endswith(_UNCUT) else wrap(line, output.width, subsequent_indent=_GAP)
    return "".join(f"{line}\n" for line in lines)


def paragraph(text: str, columns: int, most_lines: int | None = None) -> list[str]:
    return wrap(text, columns, max_lines=most_lines, placeholder="…", break_on_hyphens=False)
