"""The menu's three kinds of screen: a list to pick from, a line to type, and a wait."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import DummyHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    Container,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    VSplit,
    Window,
)
from prompt_toolkit.layout.processors import PasswordProcessor
from wcwidth import clip, ljust, width

from vera_cli.cli.menu.terminal import Terminal
from vera_cli.formats.table import paragraph
from vera_cli.text import one_line

Line = tuple[str, str]  # a style, and text that is never read as markup

_GAP = "  "
_BLANK = ("", "")


class MenuEntry(NamedTuple):
    value: str
    label: str
    details: tuple[str, ...] = ()  # further columns; a narrow window drops the last ones


class Note(NamedTuple):
    text: str = ""
    colour: str | None = None


class MenuHeading(NamedTuple):
    title: str
    subtitle: str = ""


class Dialogs:
    """`note` shows below each screen, until the user chooses something or goes back."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self.note = Note()

    def pick(
        self,
        heading: MenuHeading,
        groups: Sequence[Sequence[MenuEntry]],
        start: str | None,
        escape: str = "back",
    ) -> str | None:
        """The chosen value, or None for Escape. Dashed lines part the groups."""
        rows = [row for group in groups if group for row in (None, *group)][1:]
        row_of = {row.value: index for index, row in enumerate(rows) if row}
        values = list(row_of)
        at = values.index(start) if start in values else 0

        def go_to(index: int) -> None:
            nonlocal at
            at = index % len(values)

        answer: Future[str | None] = Future()
        keys = _escape_keys(answer, "q")
        _bind(keys, ("up", "k", "c-p"), lambda: go_to(at - 1))
        _bind(keys, ("down", "j", "c-n"), lambda: go_to(at + 1))
        _bind(keys, ("home", "c-a"), lambda: go_to(0))
        _bind(keys, ("end", "c-e"), lambda: go_to(-1))
        _bind(keys, ("enter",), lambda: answer.set_result(values[at]))
        body = _window(lambda: _list_lines(rows, values[at]), focus=lambda: row_of[values[at]])
        hints = ("Up/Down move", "Enter choose", f"Esc {escape}")
        layout = _layout(heading, body, self.note, hints, len(rows), lambda: f" ({at + 1} of {len(values)})")
        chosen = self._terminal.show(layout, keys, answer)
        self.note = Note()
        return chosen

    def ask(self, heading: MenuHeading, label: str, text: str = "", masked: bool = False) -> str | None:
        """The line that was typed, or None for Escape."""
        buffer = Buffer(document=Document(text), history=DummyHistory(), multiline=False)
        answer: Future[str | None] = Future()
        keys = _escape_keys(answer)
        _bind(keys, ("enter",), lambda: answer.set_result(buffer.text))
        _bind(keys, ("c-x",), lambda: None)  # starts a macro, which could type a key again unmasked
        keys.add(Keys.BracketedPaste)(lambda event: buffer.insert_text(one_line(event.data)))
        field = BufferControl(buffer, input_processors=[PasswordProcessor()] if masked else [])
        prompt = Window(FormattedTextControl(f"{label}: "), dont_extend_width=True)
        body = VSplit([prompt, Window(field)], height=1)
        typed = self._terminal.show(
            _layout(heading, body, self.note, ("Enter save", "Esc back")), keys, answer
        )
        self.note = Note()
        if typed is not None:
            self._terminal.discard_input()  # a paste's later lines would work the next screen
        return typed

    def wait_for(self, heading: MenuHeading, doing: str, work: Future[Any]) -> bool:
        """False if Escape came first."""
        started = time.monotonic()
        answer: Future[bool | None] = Future()
        work.add_done_callback(lambda _: _settle(answer, True))
        body = _window(lambda: [("", f"{doing}... {time.monotonic() - started:.0f} s")], focus=lambda: 0)
        layout = _layout(heading, body, self.note, ("Esc cancel",))
        return bool(self._terminal.show(layout, _escape_keys(answer), answer, ticking=True))


def _escape_keys[T](answer: Future[T | None], *others: str) -> KeyBindings:
    """The bindings that every screen starts from, which answer None."""
    keys = KeyBindings()
    _bind(keys, ("c-d", *others), lambda: _settle(answer, None))

    @keys.add("escape", eager=True)
    def escape(event: KeyPressEvent) -> None:
        following = event.key_processor.input_queue
        if following and not following[0].data.startswith("\x1b"):  # Alt with a key, or an unknown key
            following.clear()
        else:
            _settle(answer, None)

    return keys


def _bind(keys: KeyBindings, names: Sequence[str], action: Callable[[], None]) -> None:
    for name in names:
        keys.add(name, eager=True)(lambda _: action())


def _settle[T](answer: Future[T], value: T) -> None:
    with suppress(InvalidStateError):  # Escape and the end of the work can both come
        answer.set_result(value)


def _layout(
    heading: MenuHeading,
    body: Container,
    note: Note,
    hints: Sequence[str],
    height: int = 1,
    place: Callable[[], str] = str,
) -> Layout:
    """A short window gives up the blank lines and the subtitle first. Then the body scrolls, with `place`."""

    def around() -> tuple[list[Line], list[Line]]:
        columns, rows = _size()
        title = one_line(heading.title)
        top = [("bold", title), *(("dim", line) for line in paragraph(one_line(heading.subtitle), columns))]
        notes = _note_lines(note, columns, most=max(rows - 2 - min(height, 3), 1))
        hint = ("dim", _fit_hints(hints, columns))
        for above, below in (
            ([*top, _BLANK], [_BLANK, *notes, _BLANK, hint] if notes else [_BLANK, hint]),
            (top, [*notes, hint]),
            (top[:1], [*notes, hint]),
        ):
            if len(above) + height + len(below) <= rows:
                return above, below
        if len(notes) + 2 < rows:
            return [("bold", title + place())], [*notes, hint]
        return [], notes[: rows - 1]

    parts = [_window(lambda: around()[0]), body, _window(lambda: around()[1])]
    return Layout(HSplit(parts, align=VerticalAlign.TOP), focused_element=body)


def _window(lines: Callable[[], list[Line]], focus: Callable[[], int] | None = None) -> Window:
    """As high as its lines; or, with the index of a line to keep in view, as high as there is room for."""

    def fragments() -> StyleAndTextTuples:
        plain = os.environ.get("NO_COLOR")
        return [("" if plain else style, _fit(text, _size()[0]) + "\n") for style, text in lines()]

    def height() -> Dimension:
        count = len(lines())
        return Dimension(min=1 if focus else count, preferred=count, max=count)

    control = FormattedTextControl(
        fragments, focusable=bool(focus), get_cursor_position=lambda: Point(0, focus() if focus else 0)
    )
    return Window(control, height=height, always_hide_cursor=True)


def _size() -> tuple[int, int]:
    """Columns and rows. The last column stays empty, since writing there makes some terminals wrap."""
    size = get_app().output.get_size()
    return max(size.columns - 1, 4), size.rows


def _note_lines(note: Note, columns: int, most: int) -> list[Line]:
    lines = [line for part in note.text.splitlines() for line in paragraph(one_line(part), columns)]
    if len(lines) > most:
        lines[most - 1 :] = [" ".join(lines[most - 1 :])]
    return [(f"ansi{note.colour or 'default'}", line) for line in lines]


def _list_lines(rows: Sequence[MenuEntry | None], chosen: str) -> list[Line]:
    cells = {row: [one_line(cell) for cell in (row.label, *row.details)] for row in rows if row}
    tabular = [texts for texts in cells.values() if len(texts) > 1]
    widths = [max(map(width, column)) for column in zip_longest(*tabular, fillvalue="")]
    room = _size()[0] - len(_GAP)
    while len(widths) > 2 and sum(widths) + len(_GAP) * (len(widths) - 1) > room:
        widths.pop()
    if len(widths) == 2:  # a long label must not push out the column beside it
        widths[0] = min(widths[0], max(room - len(_GAP) - widths[1], room // 2))
    texts = {}
    for row, parts in cells.items():
        aligned = (ljust(_fit(part, size), size) for part, size in zip(parts, widths, strict=False))
        texts[row] = _fit(_GAP.join(aligned).rstrip() if row.details else parts[0], room)
    lines = {row: ("", _GAP + text) for row, text in texts.items()}
    lines |= {row: ("ansicyan bold", f"> {text}") for row, text in texts.items() if row.value == chosen}
    dashes = ("dim", _GAP + "-" * max(map(width, texts.values())))
    return [lines[row] if row else dashes for row in rows]


def _fit_hints(hints: Sequence[str], columns: int) -> str:
    while len(hints) > 1 and width("   ".join(hints)) > columns:
        hints = hints[1:]
    return _fit("   ".join(hints), columns)


def _fit(text: str, columns: int) -> str:
    return text if width(text) <= columns else clip(text, 0, columns - 1) + "…"
