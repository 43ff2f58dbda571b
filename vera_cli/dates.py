"""Reads dates as pages, search services and HTTP headers write them."""

import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache

# The months as dates spell them. An abbreviation is any start of a name.
_CALENDARS = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "ledna února března dubna května června července srpna září října listopadu prosince",
    "január február március április május június július augusztus szeptember október november december",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta "
    "lokakuuta marraskuuta joulukuuta",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου "
    "νοεμβρίου δεκεμβρίου",
    "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
    "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर",
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAME = r"(?P<month>[^\s\d.,/:|()-]{2,14})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
ANY_YEAR = re.compile(r"(?:19|20)\d\d")
_FORMS = (
    rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
    rf"(?<!\d){_DAY}\.?[ -]?(?:de |of |tháng )?{_NAME},?[ -](?:del? )?{_YEAR}(?!\d)",
    rf"{_NAME} {_DAY}(?: ?, ?| ){_YEAR}(?!\d)",
    rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[./-]| tháng ) ?(?P<month>\d\d?)(?:[./-] ?|,? năm |, ){_YEAR}(?!\d)",
    rf"{_YEAR}\. {_NAME} {_DAY}",
    rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:$|T|\d{{4}}(?:\d\d)?$)",
)
_UNSET_TIMESTAMP = date(1970, 1, 1)

_AGE = r"(?:about )?(\d{1,4}|an?|one) ?([a-z]+?)s?\.? ago"
_NAMED_AGES = {"just now": "0 days ago", "today": "0 days ago", "yesterday": "1 day ago"}
_DAY_SECONDS = 86_400
_UNIT_SECONDS = {
    **dict.fromkeys(("second", "sec", "s"), 1),
    **dict.fromkeys(("minute", "min"), 60),
    **dict.fromkeys(("hour", "hr", "h"), 3600),
    **dict.fromkeys(("day", "d"), _DAY_SECONDS),
    **dict.fromkeys(("week", "wk", "w"), 7 * _DAY_SECONDS),
    **dict.fromkeys(("month", "mo"), 30 * _DAY_SECONDS),
    **dict.fromkeys(("year", "yr", "y"), 365 * _DAY_SECONDS),
}


def parse_date(text: str, month_first: bool = False) -> str | None:
    """The date in a short text as YYYY-MM-DD. `month_first` settles how 03/04/2025 is read."""
    if not ANY_YEAR.search(text):
        return None
    text = " ".join(text[:200].split())
    for form in _FORMS:  # compiled on first use, as most pages need only the first
        for match in re.finditer(form, text):
            day, month = int(match["day"]), _month_number(match["month"])
            mark = match.groupdict().get("mark")
            if mark and (month > 12 or (month_first and day <= 12 and mark in "/-")):
                day, month = month, day
            try:
                found = date(int(match["year"]), month, day)
            except ValueError:
                continue
            if found != _UNSET_TIMESTAMP:
                return found.isoformat()
    return None


def parse_hit_date(text: str) -> str | None:
    """The date that a search service gives a hit, as YYYY-MM-DD. It may be an age, such as "3 days ago"."""
    text = " ".join(text[:200].split())
    with suppress(ValueError):  # the usual form, which needs no pattern compiled
        day = date.fromisoformat(text[:10])
        return None if day in (_UNSET_TIMESTAMP, date.min) else day.isoformat()
    if moment := _moment_of_age(text.lower()) or moment_of_header(text):
        return None if moment.date() == _UNSET_TIMESTAMP else moment.date().isoformat()
    # Nothing says how to read 03/04/2025, and a wrong guess would let --since drop the hit.
    found = parse_date(text)
    return found if found == parse_date(text, month_first=True) else None


def parse_hit_time(text: str) -> float | None:
    """The latest Unix time that a hit's date can mean, or None if it says no more than the day."""
    text = " ".join(text[:200].split())
    if text.lower() != "yesterday" and (moment := _moment_of_age(text.lower())):
        return (moment - datetime.now()).total_seconds() + time.time()  # a change of clocks adds no age
    if not (moment := _written_time(text)):
        return None
    # Without a zone it may be in UTC, or from a server in the user's own zone.
    return max(moment.timestamp(), moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def exact_hit_time(text: str) -> str | None:
    """A hit's time as ISO text in UTC. An age is too rough for that, and so is a time without a zone."""
    text = " ".join(text[:200].split())
    moment = _written_time(text) if re.search(r"(Z|GMT|UTC|[+-]\d\d(:?\d\d)?)$", text) else None
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment and moment.tzinfo else None


def _written_time(text: str) -> datetime | None:
    moment: datetime | None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = moment_of_header(text)
    # Midnight is how services pad a bare date.
    if not moment or not (moment.hour or moment.minute or moment.second) or not 1970 < moment.year < 3000:
        return None
    return moment


def retry_after_seconds(header: str) -> float | None:
    """The wait that a Retry-After header asks for: 0 if its date has passed, None if it is unreadable."""
    header = header.strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    moment = moment_of_header(header)
    return max(moment.timestamp() - time.time(), 0.0) if moment else None


def moment_of_header(text: str) -> datetime | None:
    """A date as mail and HTTP write it. One without a zone is in UTC (RFC 9110, 5.6.7)."""
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _moment_of_age(text: str) -> datetime | None:
    age = re.fullmatch(_AGE, _NAMED_AGES.get(text, text))
    if not age or age[2] not in _UNIT_SECONDS:
        return None
    amount = int(age[1]) if age[1].isdecimal() else 1
    try:
        return datetime.now() - timedelta(seconds=amount * _UNIT_SECONDS[age[2]])  # local, as --since is
    except OverflowError:
        return None


def _month_number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    return _months().get(word.lower(), 0)


@cache
def _months() -> dict[str, int]:
    return {
        name[:size]: month
        for calendar in reversed(_CALENDARS)  # where abbreviations clash, the earlier language wins
        for month, name in enumerate(calendar.split(), 1)
        for size in range(3, max(len(name), 3) + 1)
    }
