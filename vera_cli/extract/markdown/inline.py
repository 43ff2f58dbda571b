"""Turns a run of text into Markdown that says the same when it is read back.

Until then, markup is held as control characters, which a page's own text has been cleared of.
"""

import re
from collections.abc import Iterator
from operator import add
from unicodedata import category

BOLD, ITALIC, STRUCK, LINK = "\x01\x02", "\x03\x04", "\x05\x06", "\x0e\x0f"  # each an opening and a closing
# These, and the closing of a link, each stand for the next of the run's literals.
CODE, PICTURE = "\x10", "\x12"
BREAK = "\x11"

_OPENINGS, _CLOSINGS = "\x01\x03\x05\x0e", "\x02\x04\x06\x0f"
_STARS = BOLD + ITALIC
_MARKUP = re.compile("[\x01-\x06\x0e-\x12]")
_SPACE_INSIDE = re.compile(
    f"[{_OPENINGS}]++[ {BREAK}][{_OPENINGS} {BREAK}]*+"
    f"|(?<![ {BREAK}])[ {BREAK}]++[{_CLOSINGS}][{_CLOSINGS} {BREAK}]*+"
)
_EMPTY_OR_REOPENED = re.compile("\x01\x02|\x03\x04|\x05\x06|\x02\x01|\x04\x03|\x06\x05")
# Starts with a set of characters, which makes it much the quicker test.
_UNSETTLED = re.compile(
    f"[{_OPENINGS}{_CLOSINGS}](?:[\x01-\x06]|(?<=[{_OPENINGS}])[ {BREAK}]|(?<=[ {BREAK}][{_CLOSINGS}]))"
)
_SPANS = {pair: re.compile(f"{pair[0]}([^{pair[1]}]*){pair[1]}") for pair in (BOLD, ITALIC, STRUCK, LINK)}
# One kind of emphasis inside the other is read back reliably only around whole words.
_TANGLED = re.compile("(?<! )[\x01\x03]|[\x02\x04](?![.,:;]? )")
_WHOLLY_STARRED = re.compile(f"[\x01\x03][^{_STARS}]*[\x02\x04]")
_MAY_BE_SYNTAX = re.compile(r"[\\`*<&_~\]]")
_SYNTAX = re.compile(
    r"`|\\(?![^\W_]| [^\W_])|(?<! )\*|\*(?! )|<(?=[A-Za-z/!?\x01-\x12]|[^\s<>]*@)|&(?=#?\w+;)"
)
_OPENING_UNDERSCORE = re.compile(r"(?<![^\W_])(?<!_)_++(?! )")
_CLOSING_UNDERSCORE = re.compile(r"[^ _]_++(?![^\W_])")
_OUTER_UNDERSCORES = re.compile(r"(?<!\w)_+|(?<!_)_++(?!\w)")
_BLOCK_SYNTAX = re.compile(r"(?:#{1,6}|[-+*])(?= |$)|>|[-=_|:](?=[-=_|: ]*$)|\d{1,9}(?=[.)](?: |$))")
_LITERAL = re.compile(f"{CODE}+|[{PICTURE}{LINK[1]}]")
_ONE_LITERAL = re.compile(f"[{CODE}{PICTURE}{LINK[1]}]")
_BACKTICKS = re.compile("`+")
_SIGNS = ((BOLD, "**"), (ITALIC, "*"), (STRUCK, "~~"))


def as_text(run: str) -> str:
    if STRUCK[0] in run:
        run = _settled(run).replace(STRUCK[0], "~~").replace(STRUCK[1], "~~")
    return " ".join(run.split())


def as_markdown(run: str, literals: list[str], unclosed: str = "") -> str:
    """Line breaks stay as `BREAK`."""
    run = " ".join(run.split())
    if not _MARKUP.search(run):
        return escaped(run, unclosed)
    settled = _settled(run)
    for pair in (ITALIC, BOLD):
        if pair[0] in settled:
            settled = _SPANS[pair].sub(_emphasis_that_holds, settled)
    if STRUCK[0] in settled:
        settled = _SPANS[STRUCK].sub(_spaced_if_needed, _settled(settled))
    run = escaped(run if settled == run else " ".join(settled.split()), unclosed)
    if LINK[0] in run:
        run = run.replace(f"!{LINK[0]}", f"\\!{LINK[0]}").replace(LINK[0], "[")
    for pair, sign in _SIGNS:
        if pair[0] in run:
            run = run.replace(pair[0], sign).replace(pair[1], sign)
    if not literals:
        return run
    if CODE not in run and PICTURE not in run:
        return "".join(map(add, run.split(LINK[1]), [*literals, ""]))
    if CODE * 2 not in run and "`" not in "".join(literals):
        first, *rest = _ONE_LITERAL.split(run.replace(CODE, f"`{CODE}`"))
        return first + "".join(map(add, literals, rest))
    remaining = iter(literals)
    return _LITERAL.sub(lambda found: _literal(found[0], remaining), run)


def unclosed_signs(markdown: str) -> str:
    """The signs in it that later text on the same line could close."""
    return "_" * bool("_" in markdown and _OPENING_UNDERSCORE.search(markdown)) + "~" * ("~" in markdown)


def escaped(run: str, unclosed: str = "") -> str:
    """Escapes only what would be read as markup, so that names and sums can still be searched for."""
    if _MAY_BE_SYNTAX.search(run):
        run = _SYNTAX.sub(r"\\\g<0>", run)
        opening = _OPENING_UNDERSCORE.search(run) if "_" in run else None
        if "_" in unclosed or (opening and _CLOSING_UNDERSCORE.search(run, opening.end())):
            run = _OUTER_UNDERSCORES.sub(lambda found: r"\_" * len(found[0]), run)
        if "~" in run and (
            "~" in unclosed or STRUCK[0] in run or (run.count("~") > 1 and re.search(r"[^ (]~", run))
        ):
            run = run.replace("~", r"\~")
        if "](" in run or (run[0] == "[" and "]:" in run):
            return _without_brackets(run)
    if LINK[0] in run and ("[" in run or "]" in run):
        return _SPANS[LINK].sub(lambda label: _without_brackets(label[0]), run)
    return run


def escaped_line(line: str) -> str:
    """Keeps a line from being read as a heading, a list, a quotation or a rule."""
    if found := _BLOCK_SYNTAX.match(line):
        at = found.end() if line[0].isdigit() else 0
        return f"{line[:at]}\\{line[at:]}"
    return line


def picture(alt: str, url: str) -> str:
    label = re.sub(r"[\\`*_<&~\[\]]", r"\\\g<0>", alt)
    return f"![{label}]({url})"


def fence_for(code: str, shortest: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(code))) if "`" in code else 0
    return "`" * max(shortest, longest + 1)


def _without_brackets(run: str) -> str:
    return run.replace("[", r"\[").replace("]", r"\]")


def _literal(marks: str, literals: Iterator[str]) -> str:
    if marks[0] != CODE:
        return next(literals)
    # Two spans that touch would be read as one with backticks in it.
    code = "".join(next(literals) for _ in marks)
    fence = fence_for(code, 1)
    return f"{fence} {code} {fence}" if "`" in (code[0], code[-1]) else f"{fence}{code}{fence}"


def _settled(run: str) -> str:
    """Moves spaces out of the ends of spans, drops empty spans and joins those that touch."""
    count = 1 if _UNSETTLED.search(run) else 0
    while count:
        run, count = _EMPTY_OR_REOPENED.subn("", _SPACE_INSIDE.sub(_spaces_outside, run))
    return run


def _spaces_outside(found: re.Match[str]) -> str:
    marks = found[0].replace(" ", "").replace(BREAK, "")
    spaces = " " + BREAK * found[0].count(BREAK)
    return spaces + marks if marks[0] in _OPENINGS else marks + spaces


def _is_punctuation(character: str) -> bool:
    """As CommonMark has it. All markup is written with punctuation."""
    return character != BREAK and (character < " " or category(character)[0] in "PS")


def _has(text: str, *categories: str) -> bool:
    return any(category(character) in categories for character in text)


def _is_letter(character: str) -> bool:
    return character not in ("", " ", BREAK) and not _is_punctuation(character)


def _spaced_if_needed(found: re.Match[str]) -> str:
    """A line through text changes its meaning, so it is kept at the cost of a space."""
    run, start, end = found.string, found.start(), found.end()
    before = _is_letter(run[start - 1 : start]) and _is_punctuation(found[1][0])
    after = _is_letter(run[end : end + 1]) and _is_punctuation(found[1][-1])
    return " " * before + found[0] + " " * after


def _emphasis_that_holds(found: re.Match[str]) -> str:
    """Stars between punctuation and a letter are read as stars. So the punctuation moves out, or they go."""
    run, start, end, inner = found.string, found.start(), found.end(), found[1]
    before, after = run[start - 1 : start], run[end : end + 1]
    if _TANGLED.search(inner) and not _WHOLLY_STARRED.fullmatch(inner):
        inner = re.sub(f"[{_STARS}]", "", inner)
    elif before in ("", " ") and after in ("", " ") and inner[0].isalnum():
        return found[0]
    touches = before in (BOLD[1], ITALIC[1]) or after in (BOLD[0], ITALIC[0])
    before, after = run[max(0, start - 4) : start].rstrip(_STARS)[-1:], run[end : end + 4].lstrip(_STARS)[:1]
    in_word = _is_letter(before) or _is_letter(after)
    if touches or (in_word and (ITALIC[0] in inner or BOLD[0] in inner)):
        return inner
    first, last = 0, len(inner)
    if _is_letter(before):
        while first < last and inner[first] >= " " and not _is_letter(inner[first]):
            first += 1
    if _is_letter(after):
        while first < last and inner[last - 1] >= " " and not _is_letter(inner[last - 1]):
            last -= 1
    # Brackets and quotation marks move out in pairs.
    if (
        first < last < len(inner)
        and category(inner[first]) in ("Ps", "Pi")
        and _has(inner[last:], "Pe", "Pf")
    ):
        first += 1
    elif 0 < first < last and category(inner[last - 1]) in ("Pe", "Pf") and _has(inner[:first], "Ps", "Pi"):
        last -= 1
    core = inner[first:last]
    if (
        not re.search(f"[^\\W_]|{CODE}", core)
        or (_is_letter(before) and core[0] < " ")
        or (_is_letter(after) and core[-1] < " ")
    ):
        return inner
    return f"{inner[:first]}{found[0][0]}{core}{found[0][-1]}{inner[last:]}"
