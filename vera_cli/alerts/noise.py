"""What differs from one visit to the next though the page has not changed: ages, trackers and sessions."""

import re

from vera_cli.markdown_syntax import UP_TO_URL_END
from vera_cli.net.urls import TRACKING
from vera_cli.pages.canonical_url import without_sessions

# A value ends where a cell of a table or a string of JSON would.
_TRACKER = re.compile(
    rf"[?&](?:{TRACKING.pattern}|(?:pk|mtm|hsa)_\w+|spm|trk|_wpnonce|_?csrf\w*)=[\w%.+~:/=!*@-]*",
    re.IGNORECASE,
)
_SCRAMBLED_EMAIL = re.compile(r"(?<=/cdn-cgi/l/email-protection#)\w+")
_LINK_TARGET = re.compile(UP_TO_URL_END)
_UNITS = (
    "[smhdwy]|mo|(?:sec|second|min|minute|hr|hour|day|wk|week|month|yr|year)s?",
    "(?:sekunde|minute|stunde|woche)n?|(?:tag|monat|jahr)(?:en)?|std",
    "(?:seconde|heure|jour|semaine|an)s?|mois",
    "(?:segundo|minuto|hora|d[ií]a|semana|a[nñ]o)s?|m[eê]s(?:es|[ei])?|(?:second|minut|giorn|ann)[oi]|or[ae]",
    "settiman[ae]|uur|(?:dag|maand)(?:en)?|weken|jaar|minuut",
    "(?:sekund|minut|godzin)[ęy]?|dni|dzień|tygodni[e]?|miesi[ąę]c[ey]?|lata?",
    "(?:секунд|минут|недел)[уыюиь]?|(?:час|месяц|год)(?:а|[ое]в)?|день|дн(?:я|ей)|лет",
)
_AMOUNT = r"\d{1,3} ?|(?:an?|one|a few|eine[mr]|un[ae]?|uma?|een) "
_SPAN = rf"(?:(?:about|over|almost|less than|etwa|environ) )?(?:{_AMOUNT})(?:{'|'.join(_UNITS)})\b\.?"
_SPANS = rf"{_SPAN}(?:,? (?:and )?{_SPAN}){{0,2}}"
# Within a Chinese sentence, the same signs give a deadline.
_EAST_ASIAN = (
    r"\d{1,3} ?(?:秒|分[钟鐘]?|小[时時]|時間|天|日|周|週間?|[个個かヶ]月|年|초|분|시간|일|주|개월|년) ?[前전]"
)
_AGE = re.compile(
    r"^[-\s]*\d{1,3}[hd]$|(?<!than )(?<!least )"  # "more than 30 days ago" is a rule
    rf"\b(?:{_SPANS} (?:ago|fa|geleden|temu|назад|atrás)|(?:vor|il y a|hace|há) {_SPANS}|{_EAST_ASIAN}"
    r"|just now|moments ago|yesterday|last (?:week|month|year)|gerade eben|gestern|刚刚)(?!\w)",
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
