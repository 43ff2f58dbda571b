"""Recognises bot challenges.

Wording alone would condemn an article about them, and a widget alone a contact form with a CAPTCHA.
So a challenge has little text, and either markup that only interstitials use or two weaker signs.
"""

import re

from turbohtml import Document

from vera_cli.extract.barriers.phrases import pattern, says
from vera_cli.extract.screen import shown_text

_LONGEST_NOTICE = 500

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


def is_challenge(document: Document) -> bool:
    """Whether the page is a bot challenge. A plain "403 Forbidden" page is not."""
    if (shown := shown_text(document)) is None:
        return False
    if document.select_one(_INTERSTITIAL_MARKUP):
        return True
    titled = _has_challenge_title(document)
    if titled or len(shown) < 100:
        scripts = document.select("script:not([src])")
        if any(pattern(_INTERSTITIAL_SCRIPT).search(script.text) for script in scripts):
            return True
    if document.select_one(_ORDINARY_MARKUP) or len(shown) > _LONGEST_NOTICE * (4 if titled else 2):
        return False
    if len(shown) < _LONGEST_NOTICE and _is_cloudflares(document, shown):
        return True
    demand = says(_TO_THE_VISITOR, shown)
    if not (titled or demand):
        return False
    if pattern(_INCIDENT_NUMBER).search(shown):
        return bool(demand) or len(shown) < _LONGEST_NOTICE
    if document.select_one(_WIDGET_MARKUP):
        return bool(demand) or len(shown) < 200
    # With no machinery in sight, the demand has to be most of what the page says.
    return demand is not None and (
        len(shown) < _LONGEST_NOTICE if titled else len(shown) < 2.5 * len(demand[0])
    )


def _is_cloudflares(document: Document, shown: str) -> bool:
    """Its words follow the reader's language, but its script and the name of its number do not."""
    if "Ray ID" in shown and document.select_one(_WIDGET_MARKUP):
        return True
    return any("_cf_chl_opt" in script.text for script in document.select("script:not([src])"))


def _has_challenge_title(document: Document) -> bool:
    names = (" ".join(element.text[:300].split()) for element in document.select("title, h1")[:3])
    parts = (part for name in names for part in re.split(" [|–-] ", name))
    return any(pattern(_CHALLENGE_TITLE).fullmatch(part) for part in parts)
