"""Recognises pages that stand in front of the content: bot challenges and empty JavaScript shells.

Wording alone would condemn an article about such pages, and a widget alone a contact form with a CAPTCHA.
So a challenge has little text, and either markup that only interstitials use or two weaker signs.
"""

import re
from collections.abc import Iterator
from functools import cache

from turbohtml import Document, Element, Node, Text

from vera_cli.errors import VeraError
from vera_cli.wording import by_audience

SAVE_FROM_A_BROWSER = by_audience(
    "Save the page from a browser and give the file to `vera extract`.",
    "Save the page from a browser and give the file to extract().",
    "Try another source.",
)
_LONGEST_CHALLENGE = 2500
_LONGEST_NOTICE = 500
_UNSEEN = frozenset({"script", "style", "title", "noscript", "noframes", "iframe", "template"})
_QUOTATION = r"""["“«„「][^"“”»」]*["“”»」]|(?<!\w)['‘].*?['’](?!\w)"""

_INTERSTITIAL_MARKUP = (
    "#cf-challenge-running, #challenge-error-text, #challenge-running, #cf-please-wait, "  # Cloudflare
    '.cf-browser-verification, form[action*="__cf_chl"], [data-translate=block_headline], '
    'script[src*="/orchestrate/chl_page"], '
    'iframe[src*="captcha-delivery.com"], script[src*="ct.captcha-delivery.com"], '  # DataDome
    "#px-captcha, .px-captcha-container, "  # PerimeterX
    "#sec-if-cpt-container, #sec-cpt-if, "  # Akamai
    'iframe[src*="_Incapsula_Resource"], '  # Imperva
    "#anubis_challenge, "
    'form[action*="/anomaly.js"], '  # DuckDuckGo
    'form[action*="/validateCaptcha"], '  # Amazon
    'meta[http-equiv=refresh i][content*="captcha" i]'
)
_INTERSTITIAL_SCRIPT = r"_cf_chl_opt|\bgokuProps\b|geo\.captcha-delivery\.com|sucuri_cloudproxy_js|\bKPSDK\b"
# Ordinary pages have these too.
_WIDGET_MARKUP = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form, #challenge-container, [id*=captcha i], "
    '[src*=captcha i], [src*="challenges.cloudflare.com"], [src*="awswaf.com"], [src*="/.within.website/"], '
    "[src*=ddos-guard]"
)
_ORDINARY_MARKUP = "article, textarea:not([name*=captcha]), input[type=password], input[type=email]"
_CHALLENGE_TITLE = (
    r"(?:just a moment|one moment,? please|one more step|please wait|attention required"
    r"|(?:\w+ )?security check(?:point)?|access (?:to this (?:page|site) (?:has been|is) )?(?:denied|blocked)"
    r"|request (?:rejected|blocked)|(?:(?:sorry, )?you have been )?blocked"
    r"|(?:human|bot|security) verification|verification required"
    r"|(?:re)?captcha|robot check|robot or human|are you (?:a )?(?:robot|human)"
    r"|pardon our interruption|checking your browser|ddos-guard|client challenge|making sure you.re not a bot"
    r"|(?:nur )?einen moment|zugriff verweigert|un instant|accès refusé|un momento|acceso denegado|um momento"
    r"|один момент|доступ (?:запрещ[её]н|ограничен)|вы не робот|请稍候|安全验证|访问被拒绝"
    r"|しばらくお待ちください)\W*"
)
_TO_THE_VISITOR = (
    r"(?:verify|verifying|confirm|prove|make sure|making sure)(?: that)? you(?: are|.re) (?:a |not a )?"
    r"(?:human|robot|bot|real person)|checking (?:your browser|if the site connection)"
    r"|(?:verifying|checking) your (?:browser|connection|request)|press (?:&|and) hold to confirm"
    r"|enable (?:javascript|js) and (?:cookies to continue|disable any ad ?blocker)"
    r"|(?:complete|solve) the (?:following )?(?:security check|captcha|challenge)"
    r"|unusual (?:traffic|activity) from your|you(?: have|.ve) been blocked|think you were a bot"
    r"|your (?:request|access|ip(?: address)?) (?:has been|was|is being) (?:blocked|denied|verified)"
    r"|you (?:don.t|do not) have permission to access|the requested url was rejected"
    r"|request unsuccessful\. incapsula|are you a (?:robot|human)|request blocked\. we can.t connect"
    r"|dass sie (?:ein mensch|kein roboter) sind|que vous (?:êtes (?:un )?humain|n.êtes pas un robot)"
    r"|que (?:eres|usted es) (?:un )?(?:ser )?humano|que no eres un robot|что вы (?:не робот|человек)"
    r"|请完成.{0,6}验证|确认您是真人|人間であることを確認|ロボットではない"
)
_INCIDENT_NUMBER = (
    r"\b(?:ray|incident|support|reference|request|block) ?(?:id|#|number)(?: is)?"
    r"[:\s#]*(?=[\w.-]*\d)[\w.-]{8}"
)

_ONLY_WAITING = (
    r"(?:(?:(?:page|app|application|content) (?:is )?)?loading"
    r"(?: (?:the |your )?(?:application|app|page|content|data))?|please wait|one moment|just a moment"
    r"|initiali[sz]ing|(?:wird ge)?laden|lädt|chargement(?: en cours)?|cargando|carregando|caricamento"
    r"|загрузка|(?:正在)?加载中?|載入中|読み込み中|로딩 ?중|\d+ ?%|[\s.…,!·-])*+"
)
_ASKS_FOR_SCRIPTS = (
    r"(?:you (?:need|have) to |you must |please |^)(?:enable|turn on|activate|allow) javascript"
    r"(?:[.!]|$| to (?:run|use|continue|view|see|access|proceed)| in your| and )"
    r"|(?:this|our) (?:\w+ )?(?:app|application|page|site|website) (?:requires|needs) javascript"
    r"|(?:^|\. )javascript (?:is|must be|seems to be|appears to be) "
    r"(?:required|disabled|enabled|not (?:enabled|available)|turned off)"
    r"(?:[.!]|$| to | in (?:your|this)| for this)"
    r"|(?:doesn.t|does not|won.t) work properly without javascript"
    r"|aktivieren sie (?:bitte )?javascript|bitte.{0,20}javascript.{0,20}aktivieren"
    r"|(?:veuillez activer|activez) javascript"
    r"|(?:habilit|activ|ativ)[ae] (?:el |o )?javascript (?:para|en|no)"
    r"|включите javascript|请(?:启用|开启) ?javascript|javascript ?を有効にして"
)


def check_barrier(document: Document, text: str) -> None:
    """Raises if the page is a barrier. `text` is the content that was extracted from it."""
    if len(text) > _LONGEST_CHALLENGE or (shown := shown_text(document)) is None:
        return
    if _is_challenge(document, shown):
        raise VeraError(
            "blocked",
            "The site answered with a bot challenge or refused access.",
            SAVE_FROM_A_BROWSER,
        )
    if _is_shell(document, shown, text):
        raise VeraError(
            "javascript_required",
            "The page has no readable text until its JavaScript runs.",
            SAVE_FROM_A_BROWSER,
        )


def is_challenge(document: Document) -> bool:
    """Whether the body of an error reply is a bot challenge. A plain "403 Forbidden" page is not."""
    shown = shown_text(document)
    return shown is not None and _is_challenge(document, shown)


def _is_challenge(document: Document, shown: str) -> bool:
    if document.select_one(_INTERSTITIAL_MARKUP):
        return True
    titled = _has_challenge_title(document)
    if titled or len(shown) < 100:
        scripts = document.select("script:not([src])")
        if any(_pattern(_INTERSTITIAL_SCRIPT).search(script.text) for script in scripts):
            return True
    if document.select_one(_ORDINARY_MARKUP) or len(shown) > _LONGEST_NOTICE * (4 if titled else 2):
        return False
    demand = _says(_TO_THE_VISITOR, shown)
    if not (titled or demand):
        return False
    if _pattern(_INCIDENT_NUMBER).search(shown):
        return bool(demand) or len(shown) < _LONGEST_NOTICE
    if document.select_one(_WIDGET_MARKUP):
        return bool(demand) or len(shown) < 200
    # With no machinery in sight, the demand has to be most of what the page says.
    return demand is not None and (
        len(shown) < _LONGEST_NOTICE if titled else len(shown) < 2.5 * len(demand[0])
    )


def _has_challenge_title(document: Document) -> bool:
    names = (" ".join(element.text[:300].split()) for element in document.select("title, h1")[:3])
    parts = (part for name in names for part in re.split(" [|–-] ", name))
    return any(_pattern(_CHALLENGE_TITLE).fullmatch(part) for part in parts)


def _is_shell(document: Document, shown: str, text: str) -> bool:
    if max(len(text), len(shown)) > _LONGEST_NOTICE:
        return False
    scripted = document.select_one("script:not([type*=json i]), link[rel=modulepreload]") is not None
    if not shown:
        # What was extracted then comes from <noscript>, and may be real content.
        fallback = " ".join((text or " ".join(part.text for part in document.select("noscript")[:5])).split())
        return (scripted and _only_waits(text)) or _says(
            _ASKS_FOR_SCRIPTS, fallback[:_LONGEST_NOTICE]
        ) is not None
    if scripted and (_only_waits(shown) or (text and _only_waits(text))):
        return True
    is_notice = len(shown) < (300 if scripted else 120) and not document.select_one("article")
    return is_notice and _says(_ASKS_FOR_SCRIPTS, shown) is not None


def _only_waits(text: str) -> bool:
    return _pattern(_ONLY_WAITING).fullmatch(text) is not None


def _says(wording: str, text: str) -> re.Match[str] | None:
    """The first use of the wording that is the page's own, and not a quotation."""
    return _pattern(wording).search(_pattern(_QUOTATION).sub("…", text))


def shown_text(document: Document) -> str | None:
    """The text that a browser would show, or None as soon as there is too much of it for a barrier."""
    texts: list[str] = []
    length = 0
    pending: list[Iterator[Node]] = [iter(document)]
    while pending:
        node = next(pending[-1], None)
        if node is None:
            pending.pop()
        elif type(node) is Element and node.tag not in _UNSEEN:
            pending.append(iter(node))
        elif type(node) is Text and (text := " ".join(node.data.split())):
            texts.append(text)
            length += len(text)
            if length > _LONGEST_CHALLENGE:
                return None
    return " ".join(texts)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """The compiled pattern. It is made on first use, since an ordinary page needs none of them."""
    return re.compile(source, re.I)
