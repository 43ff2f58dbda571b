"""Recognises a page that only asks for consent to cookies."""

from vera_cli.extract.barriers.phrases import mentions, pattern
from vera_cli.extract.screen import Screen, ScreenLine, weight

_FEW_LINKS = 200
_COOKIES = (
    r"cookie|consent|einwillig|personal data|çerez|eväste|ciastecz|süti|kakor"
    r"|informasjonskaps|slapuk|küpsis|sīkdat|kolačić|piškot|куки|бисквитк|쿠키|クッキー|คุกกี้|कुकी|עוגיות|کوکی"
    r"|تعريف الارتباط"
)
TRACKING = rf"{_COOKIES}|tracking|personali[sz]ed|partners"
PRIVACY = (
    rf"{TRACKING}|priva[ct]|privée|partner|partenaire|socios|\bdat(?:a|en|os|i)\b|données|dados|danych|данн"
    r"|advert|\bads\b|werbung|rekl[aā]m|реклам|publici|settings|einstellungen|choices?|preferen|accept"
    r"|reject|zustimm|widerruf|隐私|隱私|同意|数据|データ|개인정보"
)
AGREES = (
    r"^(?!accepta(?:ble|nce)|agreement|allowance)"
    r"(?:(?:yes|ja|oui|sí),? )?(?:i |ich |j.|alle?s? |tout |tümünü |hepsini |모두 |全部|すべて[にを]?"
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
    r"^(?:how|why|what)\b|^cookies$|policy|statement|about|richtlinie|erklärung|politique|política"
    r"|политика|政策"
)


def is_consent_page(screen: Screen) -> bool:
    """A banner over a page is no wall, however short that page is. Nor is a site's policy on cookies."""
    choices = [line for line in screen.lines if line.role in ("control", "link") and weight(line.text) < 50]
    if not choices or screen.has_samples or screen.amount("link") > _FEW_LINKS:
        return False
    said = " ".join(line.text for line in screen.lines if line.role in ("text", "link"))
    in_consent_form = any(line.holder.closest(_CONSENT_FORM) for line in choices)
    if not (in_consent_form or mentions(TRACKING, said) or any(line.in_banner for line in choices)):
        return False
    topics = {topic.lower() for topic in pattern(PRIVACY).findall(said)}
    buttons = [line for line in choices if line.holder.tag in ("button", "input")]
    # Where the buttons' language is not listed, a pair of them under talk of privacy is the choice.
    is_choice = len(buttons) > 1 and len(topics) > 1 and mentions(f"{_COOKIES}|priva[ct]", said)
    agreeing = [line for line in choices if _agrees(line)] or buttons * is_choice
    if not agreeing:
        return False
    if all(line.in_banner for line in agreeing):
        return screen.amount("text") < 20 and not screen.sentences and len(screen.having("heading")) < 2
    if any(mentions(_EXPLAINS, name) for name in screen.names) or screen.has_story_without(
        agreeing[0].holder
    ):
        return False
    return not _has_other_subject(screen, agreeing[-1]) if topics else in_consent_form


def _has_other_subject(screen: Screen, last_button: ScreenLine) -> bool:
    """A page's own text comes before its banner's, or after the buttons."""
    lines = [line for line in screen.lines if not line.in_banner]
    on_topic = [line.role != "heading" and mentions(PRIVACY, line.text) for line in lines]
    first = on_topic.index(True) if any(on_topic) else len(lines)
    last = lines.index(last_button) if last_button in lines else len(lines)
    # A link in a sentence parts it, so the words just before the link are no text of their own.
    before = lines[: first - 1] if lines[first:] and lines[first].role == "link" else lines[:first]
    if any(line.is_sentence or (line.role == "text" and line.holder.tag != "div") for line in before):
        return True
    if any(line.is_sentence and not on_topic[at] for at, line in enumerate(lines) if at > last):
        return True
    return 3 * sum(on_topic) < len(screen.sentences)


def _agrees(line: ScreenLine) -> bool:
    holder = line.holder
    is_marked = line.in_banner or holder.matches(_CONSENT_MARKUP) or holder.closest(_CONSENT_FORM)
    return bool(is_marked and line.role == "control") or mentions(AGREES, line.text)
