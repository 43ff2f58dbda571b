"""Rewrites the number formats of Excel that anydoc would ignore or misread."""

import re

# Built-in formats that depend on the reader's country, and the nearest that do not.
NEAREST_FORMAT = {5: 37, 6: 38, 7: 39, 8: 40, 41: 37, 42: 37, 43: 39, 44: 39} | dict.fromkeys(
    [*range(27, 37), *range(50, 59)], 22
)

_LITERAL = r'"[^"]*"?|\[[^\]]*\]?|[\\_*].'
_SECTION = re.compile(rf"(?:{_LITERAL}|[^;])+")
# Its names in other languages' Excel, which some programs save as they are.
_GENERAL = re.compile(
    rf"{_LITERAL}|(G/(?:標準|通用格式|표준)|Standaa?rd|Estándar|Generale|Geral|Allmänt|Yleinen|Основной)",
    re.IGNORECASE,
)
_UNDERSTOOD = rf"{_LITERAL}|General|E[+-](?=[0#])|[\d#?.,%@$+():/ -]"
_BARE_IN_NUMBER = re.compile(rf"{_UNDERSTOOD}|(.)", re.IGNORECASE | re.ASCII)
_BARE_IN_DATE = re.compile(rf"{_UNDERSTOOD}|[ymdhs]|AM/PM|A/P|(.)", re.IGNORECASE | re.ASCII)
# A format whose only sign of a negative number is its colour. `[$$-409]` is a currency, and `_-` a space.
# With a condition such as `[>9]`, the second part is not the one for negative numbers.
_ONLY_COLOUR = re.compile(
    r"^((?:(?!\[[<=>])[^;])*;)(\[(?:Red|Blue|Green|Magenta|Cyan|Yellow|Color ?\d+)\])"
    r"((?:\[\$[^\]]*\]|[_*].|[^;(\[−–▲△▼-])*+(?:;|$))",
    re.IGNORECASE,
)


def spelled_out(code: str) -> str:
    """With a minus where only colour stood for it, and a backslash before a bare sign such as £."""

    def escaped(section: re.Match[str]) -> str:
        bare = _BARE_IN_DATE if is_date(section[0]) else _BARE_IN_NUMBER
        return bare.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], section[0])

    code = re.sub(r"(?i)\[(?:DB|Nat)Num\d+\]", "", code)  # digits in another script
    code = _GENERAL.sub(lambda found: "General" if found[1] else found[0], code)
    return _SECTION.sub(escaped, _ONLY_COLOUR.sub(r"\1-\3", code))


def is_date(section: str) -> bool:
    """Or a time. Beside digits, as in `0 USD`, those letters are only letters."""
    bare = re.sub(r"(?<=[s\]])\.0+", "", re.sub(rf"(\[[hms]+\])|{_LITERAL}", r"\1", section.lower()))
    return bool(re.search("[ymdhs]", bare)) and not re.search("[0#?@]|general", bare)
