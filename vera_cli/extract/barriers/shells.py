"""Recognises a shell: a page that has nothing to read until its JavaScript runs."""

from turbohtml import Document, Element

from vera_cli.extract.barriers.phrases import mentions, pattern, says
from vera_cli.extract.screen import Screen, ScreenLine, shown_text, weight

_LONGEST_NOTICE = 500
_FEW_LINKS = 120
_ELLIPSES = ("…", "...")
_SCRIPTS = "script:not([type*=json i]), link[rel=modulepreload]"
_MOUNT_POINTS = (
    "#app, #root, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, #application, "
    "#swagger-ui, #redoc, redoc, app-root, [ng-view], [ui-view], [data-reactroot], [data-v-app]"
)
_PLACES_FOR_CONTENT = "main, [role=main], #main, #content, #main-content"
_PLACES_AFTER_HEADING = (
    ":is(h1, h2, header, :has(> h1)) ~ :is(div[id], div[class]:not([class*=clear]), section, ul, table)"
)
_BUSY = (
    "[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i], .loading, .loader, "
    "#loading, #loader"
)
_ONLY_WAITING = (
    r"(?![1-9]\d? ?%$)"  # a share by itself may be a reading
    r"(?:(?:(?:page|app|application|content) (?:is )?)?loading(?: (?:the |your )?(?:application|app|page"
    r"|content|data))?|please wait|one moment|just a moment|initiali[sz]ing|(?:wird ge)?laden|lädt"
    r"|bitte warten|chargement(?: en cours)?|veuillez patienter|cargando|carregando|a carregar"
    r"|caricamento(?: in corso)?|bezig met laden|ładowanie|wczytywanie|načítání|laddar|laster|indlæser"
    r"|ladataan|betöltés|se încarcă|yükleniyor|memuat|đang tải|φόρτωση|загрузка|подождите|завантаження"
    r"|جاري? التحميل|جارٍ التحميل|טוען|लोड हो रहा है|กำลังโหลด|(?:页面|正在)?加载中?|请稍[候后等]|載入中"
    r"|読み込み中|로딩 ?중|불러오는 중|skip to (?:main )?content|\d+ ?%|[\s.…,，!。·-])*+"
)
_ASKS_FOR_SCRIPTS = (
    r"(?:you (?:need|have) to |you must |please |^)(?:enable|turn on|activate|allow) javascript(?:[.!]|$"
    r"| to (?:run|use|continue|view|see|access|proceed)| in your| and | or )|(?:this|our) (?:\w+ )?(?:app"
    r"|application|page|site|website) (?:requires|needs) javascript|(?:^|\. |detected that )javascript (?:is"
    r"|must be|seems to be|appears to be) (?:required|disabled|enabled|not (?:enabled|available)"
    r"|turned off)(?:[.!]|$| to | in (?:your|this)| for this)|(?:doesn.t|does not"
    r"|won.t) work (?:properly )?without javascript|aktivieren? (?:sie )?(?:bitte )?javascript"
    r"|bitte.{0,20}javascript.{0,20}aktivieren|(?:veuillez activer|devez activer|activez) (?:le )?javascript"
    r"|(?:habilit|activ|ativ|abilit|attiv)[ae]r?e? (?:el |o )?javascript(?: (?:para|en|no|per|nel)|[.!]|$)"
    r"|javascript (?:ist|est|está|è|is|jest|je|är|er|on) (?:deaktiviert|désactivé|deshabilitado|desactivado"
    r"|desativado|disabilitato|disattivato|uitgeschakeld|wyłączony|vypnutý|inaktiverat|deaktivert?|pois)"
    r"|(?:schakel|włącz|zapněte|povolte|aktiver[ae]?|aktifkan|bật|включите|увімкніть"
    r"|ενεργοποιήστε) (?:\w+ )?javascript|javascript (?:отключ[её]н|вимкнено|devre dışı)"
    r"|javascript.{0,4} etkinleştir|(?:[请請].{0,8}(?:启用|开启|啟用|開啟|打开)|禁用了?|停用) ?javascript"
    r"|javascript ?(?:已被?|被)?(?:禁用|停用|不可用)|javascript ?[をが](?:有効にして|無効)|(?:javascript"
    r"|자바스크립트)[를가] ?(?:활성화|비활성화|사용)|(?:تفعيل|تمكين) (?:javascript|جافا)"
)


def is_shell(screen: Screen, content: str) -> bool:
    """`content` is what was extracted, which may come from `<noscript>` or a hidden part, and be real."""
    document = screen.document
    said = [line for line in screen.having("text") if not _is_placeholder(line)]
    scripted = document.select_one(_SCRIPTS) is not None
    if scripted and _is_frame_around_mount_point(screen, said):
        return not _has_unshown_text(screen, content)
    if said:
        return _is_notice(screen, said, scripted)
    if screen.amount("link") > _FEW_LINKS or len(screen.having("heading")) > 2:
        return False
    if _has_unshown_text(screen, content):
        return False
    if not scripted:
        return any(map(asks_for_scripts, _fallbacks(screen) + screen.names[:1])) and not screen.having("link")
    if screen.having("text") or _has_empty(screen, _MOUNT_POINTS):
        return True
    if screen.having("link") or screen.headline:
        return asks_for_scripts(screen.headline) or _is_heading_over_nothing(screen)
    if any(line.in_banner for line in screen.lines) or screen.having("control"):
        return False
    # All that is left is menus. A site map is that too, but has no empty place for its content.
    has_little = len(shown_text(document) or "." * _LONGEST_NOTICE) < _FEW_LINKS or not content
    if _has_empty(screen, _PLACES_FOR_CONTENT):
        return True
    paragraphs = document.select("p:not(footer *, nav *, noscript *, .footer *, #footer *)")[:10]
    return has_little and not any(one.text.strip() and "©" not in one.text for one in paragraphs)


def only_waits(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and pattern(_ONLY_WAITING).fullmatch(text) is not None


def asks_for_scripts(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and says(_ASKS_FOR_SCRIPTS, text) is not None


def is_script_notice(document: Document, content: str) -> bool:
    """Whether what was extracted may be just a `<noscript>`'s plea to turn JavaScript on."""
    return _is_plea(content) and document.select_one("noscript") is not None


def without_script_notices(root: Element) -> Element:
    for fallback in root.select("noscript"):
        if _is_plea(" ".join(fallback.text.split())):
            fallback.clear()
    return root


def _is_plea(fallback: str) -> bool:
    return len(fallback) <= _LONGEST_NOTICE and mentions("javascript|자바스크립트", fallback)


def _is_frame_around_mount_point(screen: Screen, said: list[ScreenLine]) -> bool:
    """Where the header and the footer are plain `<div>`s, they show as links and a few scraps."""
    if screen.having("heading") or screen.amount("link") > 3 * _FEW_LINKS or screen.amount("text") > 80:
        return False
    has_own = any(
        line.is_sentence or (line.holder.tag != "div" and not screen.having("link")) for line in said
    )
    return not has_own and _has_empty(screen, _MOUNT_POINTS)


def _is_heading_over_nothing(screen: Screen) -> bool:
    """A heading can be all that a page has to say, but then it has no place for more."""
    document = screen.document
    if screen.having("link"):
        is_last = [line for line in screen.lines if not line.in_banner][-1].role == "heading"
        return is_last and _has_empty(screen, _PLACES_AFTER_HEADING)
    if document.select_one("body :is(img, video, iframe):not(header *, nav *, footer *, noscript *)"):
        return _has_empty(screen, _BUSY)
    return _has_empty(screen, f"{_BUSY}, {_PLACES_FOR_CONTENT}, {_PLACES_AFTER_HEADING}")


def _is_notice(screen: Screen, said: list[ScreenLine], scripted: bool) -> bool:
    if screen.amount("text") > (350 if scripted else 160) or screen.has_samples:
        return False
    if screen.document.select_one("article") or screen.amount("link") > 2 * _FEW_LINKS:
        return False
    about_scripts = [line for line in said if mentions("javascript|자바스크립트", line.text)]
    others = [line for line in screen.sentences if line not in about_scripts and not _is_placeholder(line)]
    if asks_for_scripts(screen.headline):
        return len(others) <= 1
    if others or not about_scripts:
        return False
    is_alone = not screen.headline and len(about_scripts) == 1 and _has_empty(screen, _MOUNT_POINTS)
    return is_alone or any(asks_for_scripts(line.text) for line in about_scripts)


def _is_placeholder(line: ScreenLine) -> bool:
    if weight(line.text) > 60:
        return False
    if line.holder.closest(_BUSY) and line.holder.tag != "body":
        return True
    trails_off = line.text.endswith(_ELLIPSES) and (
        line.holder.closest(_MOUNT_POINTS) or mentions(r"^(?:please wait|loading)\b", line.text)
    )
    return bool(trails_off) or only_waits(line.text)


def _has_unshown_text(screen: Screen, content: str) -> bool:
    """Whether what was extracted is a fallback for readers without scripts, or waits to be revealed."""
    if not content:
        return False
    if any(not _is_plea(text) for text in _fallbacks(screen)):
        return True
    hidden = screen.document.select("[hidden], [style*=none i], [style*=hidden i]")[:20]
    start = content.strip("#*-> ")[:25]
    return any(start in " ".join(part.text.split()) for part in hidden) and not only_waits(content)


def _fallbacks(screen: Screen) -> list[str]:
    texts = (" ".join(part.to_text().split()) for part in screen.document.select("noscript")[:5])
    return [text for text in texts if text]


def _has_empty(screen: Screen, selector: str) -> bool:
    places = screen.document.select(selector)[:5]
    return any(not one.to_text().strip() and not one.select_one("img, video, canvas") for one in places)
