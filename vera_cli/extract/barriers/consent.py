"""Recognises a page that only asks for consent to cookies."""

from vera_cli.extract.barriers.phrases import mentions
from vera_cli.extract.screen import Line, Screen, weight

_FEW_LINKS = 200
_TRACKING = (
    r"cookie|consent|einwillig|tracking|personal(?:i[sz]ed| data)|partners|çerez|eväste|ciastecz|süti|kakor"
    r"|informasjonskaps|slapuk|küpsis|sīkdat|kolačić|piškot|куки|бисквитк|쿠키|クッキー|คุกกี้|कुकी|עוגיות|کوکی"
    r"|تعريف الارتباط"
)
_PRIVACY = (
    rf"{_TRACKING}|priva[ct]|privée|partner|partenaire|socios|\bdat(?:a|en|os|i)\b|données|dados|danych|данн"
    r"|advert|\bads\b|werbung|publici|settings|einstellungen|choices?|preferen|accept|reject|zustimm"
    r"|widerruf|隐私|隱私|同意|数据|データ|개인정보"
)
_AGREES = (
    r"^(?:(?:yes|ja|oui|sí),? )?(?:i |ich |j.|alle?s? |tout |tümünü |hepsini |모두 |全部|すべて[にを]?"
    r"|我)?(?:acc?e[pti]|accett|agree|allow|consent|reject|decline|akzeptier|zustimm|stimme zu|einverstanden"
    r"|ablehnen|autoriser|refuser|rechazar|concordo|akkoord|a?za?akceptuj|akceptuj|zgadzam|souhlas|přijmout"
    r"|godk[äe]nn?|godta|hyväksy|elfogad|kabul|setuju|terima|chấp nhận|đồng ý|αποδοχή|συμφωνώ|принять"
    r"|принимаю|согла[сш]|прийняти|قبول|أوافق|אישור|स्वीकार|ยอมรับ|同意|接受|受け入れ|許可|동의|수락)"
)
_CONSENT_FORM = "form[action*=consent i]"
_CONSENT_MARKUP = ", ".join(
    f"[{attribute}*={word} i]"
    for attribute in ("id", "name", "value", "class")
    for word in ("accept", "agree", "consent", "reject")
)
_EXPLAINS = (
    r"^(?:how|why|what)\b|policy|statement|about|richtlinie|erklärung|politique|política|политика|政策"
)


def is_consent_page(screen: Screen) -> bool:
    """A banner over a page is no wall, however short that page is. Nor is a site's policy on cookies."""
    choices = [line for line in screen.lines if line.role in ("control", "link") and weight(line.text) < 50]
    if not choices or screen.has_samples or screen.amount("link") > _FEW_LINKS:
        return False
    in_consent_form = any(line.holder.closest(_CONSENT_FORM) for line in choices)
    said = (line for line in screen.lines if line.role == "text")
    if not (in_consent_form or any(line.in_banner or mentions(_TRACKING, line.text) for line in said)):
        return False
    if not (agreeing := [line for line in choices if _agrees(line)]):
        return False
    if all(line.in_banner for line in agreeing):
        return screen.amount("text") < 20 and not screen.sentences and len(screen.having("heading")) < 2
    if any(mentions(_EXPLAINS, name) for name in screen.names):
        return False
    # A sentence on another subject, at the very start or after the buttons, is the page's own.
    after = screen.lines[screen.lines.index(agreeing[-1]) :]
    if any(line.is_sentence and not mentions(_PRIVACY, line.text) for line in after):
        return False
    on_topic = [mentions(_PRIVACY, line.text) for line in screen.sentences]
    if not any(on_topic):  # in a language that is not listed
        return in_consent_form
    is_mostly = 2 * sum(on_topic) >= len(on_topic)
    return is_mostly and (on_topic[0] or 3 * sum(on_topic) >= 2 * len(on_topic) > 6)


def _agrees(line: Line) -> bool:
    holder = line.holder
    is_marked = holder.matches(_CONSENT_MARKUP) or holder.closest(_CONSENT_FORM)
    return bool(is_marked and line.role == "control") or mentions(_AGREES, line.text)
