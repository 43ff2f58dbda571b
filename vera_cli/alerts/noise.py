"""What differs from one visit to the next though the page has not changed: ages, trackers and sessions."""

import re

from vera_cli.net.urls import TRACKING
from vera_cli.pages.spelling import without_sessions

# A value ends where a cell of a table or a string of JSON would.
_TRACKER = re.compile(
    rf"[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk|_wpnonce|_?csrf\w*)=[\w%.+~:/=!*@-]*",
    re.IGNORECASE,
)
_SCRAMBLED_EMAIL = re.compile(r"(?<=/cdn-cgi/l/email-protection#)\w+")
_LINK_TARGET = re.compile(r"\]\([^\s()]*")
_UNITS = (
    "s|m|h|d|w|y|mo|(?:sec|min|hr|hour|day|wk|week|mon|yr|year|moment|sek|std|stund|tag|woch|jahr|heur|jour"
    r"|sem|mois|an|año|seg|hora|or[ae]|d[ií]a|giorn|settim|mes|mês|uur|dag|maand|jaar|tim|veck|mån|år"
    r"|godz|dn|dzie|tyg|tydz|mies|lat|rok|сек|мин|час"
    r"|дн|день|недел|месяц|год|лет)[^\W\d]{0,7}"
)
_AMOUNT = r"\d{1,3} ?|(?:an?|one|a few|few|eine[mr]|une?|una|uma?|een|en) "
_SPAN = rf"(?:(?:about|over|almost|less than|etwa|environ) )?(?:{_AMOUNT})(?:{_UNITS})\b\.?"
_SPANS = rf"{_SPAN}(?:,? (?:and )?{_SPAN}){{0,2}}"
_AGE = re.compile(
    rf"\b(?:{_SPANS} (?:ago|fa|geleden|sedan|siden|temu|назад|atrás)|(?:vor|il y a|hace|há) {_SPANS}"
    r"|just now|moments ago|yesterday|last (?:week|month|year)|gerade eben|gestern)(?!\w)"
    r"|\d{1,3} ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日|周|週間?|[个個かヶ]月|年|초|분|시간|일|주|개월|년) ?[前전]|刚刚",
    re.IGNORECASE,
)


def essence(line: str) -> str:
    """Equal for lines that differ only in noise."""
    line = _AGE.sub("…", line)
    if "://" not in line:
        return line
    return without_trackers(_LINK_TARGET.sub(lambda link: without_sessions(link[0]), line))


def without_trackers(text: str) -> str:
    plain = _TRACKER.sub("", _SCRAMBLED_EMAIL.sub("", text))
    return plain.replace("&", "?")  # where the first parameter goes, the second is left with its `&`
