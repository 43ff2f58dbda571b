"""Cuts a page into units, the smallest parts worth giving, and notes what each cannot be read without."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vera_cli.passages.cutting import Span, cut_anywhere, cut_prose
from vera_cli.passages.markup import blank_link_targets
from vera_cli.passages.nesting import cut_nested, is_nested
from vera_cli.passages.structure import TextBlock, find_blocks
from vera_cli.passages.types import PageText

Kind = Literal["heading", "term", "frame", "prose", "item", "row", "code"]
INTRODUCING = frozenset({"heading", "term", "frame"})

_LONGEST_UNIT = 2500
_LONGEST_TERM = 400
_LONGEST_LABEL = 60
_LONGEST_SCRAP = 20
_VAGUE_HEADING = 16  # "Examples" and "Parameters" say little without their parent
_TERM_RANK = 10  # below every heading
_SIGNATURE = re.compile(
    r"(?:(?:\*|<em>)[a-z ]+(?:\*|</em>) +\S"  # *class* name
    r"|\\?--?\w|\*\*[^*]+\*\*$|\*\*`|\[?`[^`]+`(?:\]\0+)?(?:$|,| \(| *:)"  # an option, or a name alone
    r"|(?:[\w\\*]+ ){0,3}[\w.:@*\\]+\((?:.*\)|.*(?:→|->))"  # a call
    r"|(?=[\w\\]+?[._][\w\\])[\w\\]++(?:\.[\w\\]++)*+(?:$| =|:)"  # a name with dots or underscores
    r"|\\?<[\w -]+>(?!.*</)"  # a placeholder
    r"|(?:class|exception|type) [\w.]+$"
    r"|[a-z_][a-z0-9_\\]*$)"  # a name in lower case
)
_SYNTAX = re.compile(
    r"(?![A-Z][a-z]* )(?:[\\%$@:]\S|[a-z]+-[a-z-]+$|.*(?:[<\[|^]|\w[._]\w|\.\.)|[A-Z]{2,} .*[a-z])"
)
_ONE_WORD = re.compile(r"(?=\S*\w)[^\s\0]{0,40}[^\s\0.!?,;。]")
_CALL = re.compile(r"[^`*]*(?:\w\(| = )")
_ASSIGNMENT = re.compile(r"[^`*(]* = ")
_DEFINITION = re.compile(r"(?:[ \t]*@.*\n){0,5}[ \t]*(?:async def|def|class) \w+[(:].*(?=\n[ \t])")
_FULL_STOP = re.compile("[.。।]")
_TABLE_RULE = re.compile(r"[ \t>]*\|[ :|]*-[-:| \r]*$")


class Unit(NamedTuple):
    """A sentence, a list item, a row or the like. A `frame` is a fence's mark or a table's header."""

    start: int
    end: int
    kind: Kind
    block: int  # the first unit of its paragraph
    owner: int  # the heading or term that it is under, or -1
    needs: tuple[int, ...]  # what makes it well formed: its fence's marks, its table's header, its label


class UnitLayout:
    """A page's units in order, with none too long for a selection of `budget` characters."""

    def __init__(self, text: PageText, budget: int) -> None:
        self.text = text
        self.words = blank_link_targets(text.content)
        self.units: list[Unit] = []
        self.unclosed: tuple[int, str] | None = None  # where a fence that never ends starts, and its mark
        self._longest = max(1, min(budget * 3 // 4, budget - 20, _LONGEST_UNIT))
        self._owners: list[tuple[int, int]] = [(-1, -1)]  # rank and unit, outermost first
        self._needs: tuple[int, ...] = ()  # what the next block inherits
        self._add_blocks(self._with_terms_joined(list(find_blocks(text))))

    def context(self, index: int) -> list[int]:
        """The terms and headings to show above a unit, innermost first."""
        owners = []
        owner = self.units[index].owner
        while owner >= 0:
            unit = self.units[owner]
            owners.append(owner)
            if unit.kind == "heading" and unit.end - unit.start > _VAGUE_HEADING:
                break
            owner = unit.owner
        return owners

    def running_text(self) -> Iterator[int]:
        """The units that are sentences of paragraphs. A box of facts or a list of links often comes first."""
        for index, (_, end, kind, block, _, _) in enumerate(self.units):
            if kind == "prose":
                continued = index + 1 < len(self.units) and self.units[index + 1].block == block
                if continued or block != index or _FULL_STOP.search(self.words, end - 6, end):
                    yield index

    def paragraph(self, index: int, longest: int) -> range:
        """The units of a unit's paragraph, or only itself if that is over `longest` characters."""
        units, first, last = self.units, self.units[index].block, index
        limit = units[first].start + longest
        while units[last].end <= limit and last + 1 < len(units) and units[last + 1].block == first:
            last += 1
        return range(first, last + 1) if units[last].end <= limit else range(index, index + 1)

    def announced(self, index: int) -> int | None:
        """What a unit that ends in a colon leads up to. Of a long fence or a table, that is the start."""
        units, following = self.units, index + 1
        if self.words[units[index].end - 1] not in ":：":
            return None
        if following < len(units) and units[following].kind == "frame":
            following += 1
        return following if following < len(units) and not self.is_label(following) else None

    def is_scrap(self, index: int) -> bool:
        """Whether a unit is a few words that are no sentence, such as "Footnotes"."""
        start, end, kind, block, _, _ = self.units[index]
        is_short = kind == "prose" and block == index and end - start <= _LONGEST_SCRAP
        return is_short and self.words[start:end].replace(" ", "").isalpha()

    def only_introduces(self, index: int) -> bool:
        """Whether a unit is a frame, or the heading or term of what comes next."""
        if self.units[index].kind == "frame":
            return True
        return index + 1 < len(self.units) and self.units[index + 1].owner == index

    def is_label(self, index: int) -> bool:
        """Whether a unit names something, and says nothing by itself."""
        labels_next = index + 1 < len(self.units) and index in self.units[index + 1].needs
        return labels_next or self.units[index].kind in INTRODUCING

    def heading_over(self, index: int) -> Unit | None:
        """The heading of the section that a unit is in, which may be the unit itself."""
        while index >= 0 and self.units[index].kind != "heading":
            index = self.units[index].owner
        return self.units[index] if index >= 0 else None

    def _with_terms_joined(self, blocks: list[TextBlock]) -> list[TextBlock]:
        """Terms in a row share the definition after them, so they become one block, up to half the budget."""
        joined: list[TextBlock] = []
        is_over_term = False
        for block in reversed(blocks):
            below = joined[-1] if joined and joined[-1].kind != "heading" else None
            lines = self._term_lines(block) if below else 0
            if (
                below
                and lines
                and is_over_term
                and self._term_rank(block) == self._term_rank(below)
                and below.end - block.start <= self._longest * 2 // 3
            ):
                joined[-1] = TextBlock("terms", block.start, below.end)
            else:
                joined.append(block._replace(kind="terms") if lines > 1 else block)
            is_over_term = bool(lines)
        return joined[::-1]

    def _term_lines(self, block: TextBlock) -> int:
        """How many lines a paragraph has, if each could be a term."""
        if block.kind != "paragraph" or block.end - block.start > min(_LONGEST_TERM, self._longest):
            return 0
        lines = self._lines(block)
        is_announced = self.words[max(0, block.start - 4) : block.start].rstrip().endswith(":")
        if len(lines) > 1 and any(map((_CALL if is_announced else _ASSIGNMENT).match, lines)):
            return 0  # an example in plain text, which has no fences
        return len(lines) if all(_is_name(line) or _ONE_WORD.fullmatch(line) for line in lines) else 0

    def _lines(self, block: TextBlock) -> list[str]:
        return [line.lstrip("> \t").rstrip() for line in self.words[block.start : block.end].split("\n")]

    def _add_terms(self, block: TextBlock) -> None:
        """Bare words may as well be buttons, so they label only the next block."""
        if any(map(_is_name, self._lines(block))):
            self._add_owner(block, "term", self._term_rank(block))
        else:
            self._needs = (len(self.units),) if block.end - block.start <= _LONGEST_LABEL else ()
            self._add([(block.start, block.end)], "prose")

    def _add_blocks(self, blocks: list[TextBlock]) -> None:
        previous = None
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            needs, self._needs = self._needs, ()
            if self._owners[-1][0] > _TERM_RANK:
                self._leave_nested_terms(block)
            if block.kind == "paragraph":
                self._add_paragraph(block, following, needs)
            elif block.kind == "terms":
                self._add_terms(block)
            elif block.kind == "heading":
                self._add_owner(block, "heading", min(max(block.level, 0), _TERM_RANK - 1))
            elif block.kind == "fence":
                self._add_fence(block, needs)
            elif block.kind == "row":
                self._add_row(block, previous, following, needs)
            else:
                self._add(self._whole_if_it_fits(block), "item", needs)
            previous = block

    def _add(self, spans: list[Span], kind: Kind, needs: tuple[int, ...] = ()) -> None:
        block, owner = len(self.units), self._owners[-1][1]
        for start, end in spans:
            self.units.append(Unit(start, end, kind, block, owner, needs))

    def _add_owner(self, block: TextBlock, kind: Kind, rank: int) -> None:
        while self._owners[-1][0] >= rank:
            self._owners.pop()
        self._add([(block.start, block.end)], kind)
        self._owners.append((rank, len(self.units) - 1))

    def _leave_nested_terms(self, block: TextBlock) -> None:
        """A nested definition is quoted or indented, and ends where that does."""
        rank = self._term_rank(block)
        while self._owners[-1][0] > rank:
            self._owners.pop()

    def _term_rank(self, block: TextBlock) -> int:
        margin = self.words[block.start : block.start + 40]
        return _TERM_RANK + len(margin) - len(margin.lstrip("> \t"))

    def _add_paragraph(self, block: TextBlock, following: TextBlock | None, needs: tuple[int, ...]) -> None:
        """Markdown has no definition lists: a term or a label is a short line with more after it."""
        line = self._short_line(block) if following and following.kind != "heading" else ""
        if line and not line.endswith(":") and _SIGNATURE.match(line):
            self._add_owner(block, "term", self._term_rank(block))
        elif line and len(line) <= _LONGEST_LABEL:
            self._needs = (len(self.units),)
            self._add([(block.start, block.end)], "prose")
        elif head := _DEFINITION.match(self.words, block.start, min(block.end, block.start + _LONGEST_TERM)):
            self._add_definition(block, head.end())
        else:
            self._add_text(block.start, block.end, needs)

    def _add_definition(self, block: TextBlock, head_end: int) -> None:
        """In source code, a function's first line owns all that is indented under it."""
        rank = self._term_rank(block)
        self._add_owner(block._replace(end=head_end), "term", rank)
        self._owners[-1] = (rank + 1, self._owners[-1][1])
        self._add_text(head_end + 1, block.end, ())

    def _add_text(self, start: int, end: int, needs: tuple[int, ...]) -> None:
        if not is_nested(self.words, start, end):
            self._add(cut_prose(self.words, start, end, self._longest), "prose", needs)
            return
        owners = [self._owners[-1][1]]
        for piece in cut_nested(self.words, start, end, self._longest):
            del owners[piece.depth + 1 :]
            index = len(self.units)
            kind: Kind = "term" if piece.opens else "item"
            self.units.append(Unit(piece.start, piece.end, kind, index, owners[-1], needs))
            if piece.opens:
                owners.append(index)

    def _short_line(self, block: TextBlock) -> str:
        """A paragraph's text if it is one short line and no sentence."""
        if block.end - block.start > min(_LONGEST_TERM, self._longest):
            return ""
        line = self.words[block.start : block.end].lstrip("> \t").rstrip()
        return "" if "\n" in line or _ends_like_prose(line) else line

    def _add_row(
        self,
        block: TextBlock,
        previous: TextBlock | None,
        following: TextBlock | None,
        needs: tuple[int, ...],
    ) -> None:
        continues = previous is not None and previous.kind == "row" and previous.end + 1 == block.start
        if continues and self.units[-1].kind == "frame" and _TABLE_RULE.match(self.words, *block[1:3]):
            self.units[-1] = self.units[-1]._replace(end=block.end)
            self._needs = needs
        elif continues:
            self._add(self._whole_if_it_fits(block), "row", needs)
            self._needs = needs
        elif following and following.kind == "row" and block.end - block.start <= self._longest // 2:
            self._add([(block.start, block.end)], "frame")
            self._needs = (len(self.units) - 1,)
        else:
            self._add(self._whole_if_it_fits(block), "row")
        if following and (following.kind != "row" or following.start > block.end + 1):
            self._needs = ()

    def _add_fence(self, block: TextBlock, needs: tuple[int, ...]) -> None:
        start, end = block.start, block.end
        if not block.closed:
            self.unclosed = (start, block.fence)
        first = self.words.find("\n", start, end)
        last = self.words.rfind("\n", start, end) if block.closed else end
        if end - start <= self._longest * 2 // 3 or not 0 <= first < last:
            self._add([(start, end)], "code", needs)
            return
        if is_nested(self.words, first + 1, last):
            pieces = [piece[:2] for piece in cut_nested(self.words, first + 1, last, self._longest)]
        else:
            pieces = cut_anywhere(self.words, first + 1, last, self._longest)
        opening = len(self.units)
        self._add([(start, first)], "frame")
        self._add(pieces, "code", (opening, opening + len(pieces) + 1) if block.closed else (opening,))
        if block.closed:
            self._add([(last + 1, end)], "frame")

    def _whole_if_it_fits(self, block: TextBlock) -> list[Span]:
        if block.end - block.start <= self._longest:
            return [(block.start, block.end)]
        return cut_prose(self.words, block.start, block.end, self._longest)


def _ends_like_prose(line: str) -> bool:
    return line.endswith((".", "!", "?", "。", "।", ";", ",")) and not line.endswith(("...", "-?"))


def _is_name(line: str) -> bool:
    """Whether a line can be a term. Beside another, it needs less than the shape of a signature."""
    is_shaped = _SIGNATURE.match(line) or ("\0" not in line and _SYNTAX.match(line))
    return bool(is_shaped) and not _ends_like_prose(line) and not line.endswith(":")
