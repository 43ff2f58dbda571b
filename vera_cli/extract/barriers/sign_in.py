"""Recognises a page that only asks its reader to sign in or to pay."""

from turbohtml import Element

from vera_cli.extract.barriers.phrases import is_only, mentions, pattern, says
from vera_cli.extract.metadata.linked_data import is_for_subscribers
from vera_cli.extract.screen import Screen, ScreenLine, weight

_LONGEST_SIGN_IN = 900
_LONGEST_OFFER = 700
_LONGEST_BARE_OFFER = 80
_LONGEST_SLOGAN = 80
_FEW_LINKS = 200
_SIGN_IN = (
    r"(?:sign|log)(?:g?ed|g?ing)?[ -]?(?:in|on)(?:to)?\b|anmeld(?:en|ung)|einloggen|melden sie sich"
    r"|connexion|(?:se |vous )connecter|(?:connectez|identifiez)-vous|s.identifier|inici(?:ar?|e"
    r"|o de) (?:sesión|sessão)|acceder|entrar|accedi|inloggen|aanmelden|zaloguj(?: się)?|logowanie"
    r"|přihlá(?:sit se|šení)|logga in|logg? inn?d?\b|kirjaudu(?: sisään)?|bejelentkezés|autentificare"
    r"|giriş(?: yap(?:ın)?)?|oturum aç|masuk|đăng nhập|σύνδεση|вход|войти|войдите|авторизация|увійти|вхід"
    r"|تسجيل الدخول|ورود|התחברות|लॉग ?इन|साइन इन|เข้าสู่ระบบ|登录|登錄|登入|ログイン|サインイン|로그인"
)
_SIGN_IN_NAME = (
    rf"(?:please |bitte |\S+ |[请請]|用户|会员|账号)?(?:{_SIGN_IN}|sign[ -]?up|create (?:an |your )?account)"
    r"(?: (?:to|or|with|required|bei|à|en|a|в|на)\b.{0,40}| page)?|welcome back|authentication required"
    r"|(?:password )?protected(?: (?:page|area|content))?|members only"
)
_ABOUT_ACCOUNTS = (
    rf"{_SIGN_IN}|account|pass(?:word|wort|code)|credentials|authenticat|\btoken|sign[ -]?up|regist"
    r"|members?\b|session|terms of|konto|compte|mot de passe|cuenta|contraseña|senha|wachtwoord|hasł|парол"
    r"|密码|密碼|パスワード|비밀번호"
)
_ABOUT_PAYING = (
    r"subscri|premium|paywall|unlimited|full access|free (?:trial|articles?)|cancel any|(?:per|a"
    r"|/) ?(?:month|week)|journalism|[$€£¥₽] ?\d|\d ?[$€£₽元円]|\babo\b|abonn|abbona|suscri|assin(?:e|ante"
    r"|atura)|prenumer|tilaa|předplat|abone|подпис|передплат|订阅|訂閱|付费|会员|會員|有料|会員|購読|구독"
    r"|유료|مشترك|اشترك"
)
_DEMAND = (
    r"(?:subscribe|(?:sign|log) ?in|sign up|register|become a (?:\w+ )?member"
    r"|create an? (?:free )?account)[^.]{0,30} to (?:continue|keep reading|read|view|see|unlock|access)"
    r"|to (?:continue|keep) reading\b[^.]{0,40}(?:subscri|(?:sign|log) ?in|register)"
    r"|this (?:\w+ )?(?:article|story|content|post|page|report) is (?:\w+ ){0,3}(?:for"
    r"|to) (?:\w+ ){0,2}(?:subscribers|members)|^(?:for )?(?:subscribers|members)[ -]only\W*$|you(?: have"
    r"|.ve) (?:reached|used|read) [^.]{0,30}(?:limit|free (?:articles|stories))|you (?:must|need to"
    r"|have to) (?:be )?(?:logged|signed|log|sign) ?in|subscription (?:is )?required|(?:nur"
    r"|exklusiv) für abonnent|um weiterzulesen|weiterlesen mit|abonnieren.{0,30}weiter(?:zu)?lesen"
    r"|réservée? aux abonnés|(?:abonnez|connectez)-vous pour|(?:exclusivo|solo) para (?:suscriptores"
    r"|assinantes)|(?:suscríbete|inicia sesión|assine) para (?:seguir|continuar|leer|ler|ver)"
    r"|riservat[oa] agli abbonati|abbonati per|alleen voor abonnees|(?:tylko )?dla (?:prenumeratorów"
    r"|subskrybentów)|för prenumeranter|vain tilaajille|abonelere özel|только (?:для )?подписчик|по подписке"
    r"|(?:войдите|подпишитесь), чтобы|(?:登录|登入|订阅|訂閱|付费)[后後].{0,4}(?:查看|阅读|閱讀|继续)"
    r"|[请請]先?登[录入錄]|仅限.{0,4}(?:会员|订阅|订户)|会員限定|ログインが必要|ログインしてください"
    r"|(?:구독자|회원) 전용|로그인이 필요|للمشتركين فقط"
)
# What a page that can be read may still keep for its members.
_EXTRAS = (
    r"\bto (?:(?:post|leave|add|write|view|read|see) (?:an? |the |our )?)?(?:comment|repl[yi]|review|vote"
    r"|newsletter)|kommentier|kommentar|commenter|commentaire|comentar|коммент|评论|評論|回复|コメント|댓글"
)
_PAYWALL_MARKUP = ":is([class*=paywall i], [id*=paywall i], [class*=regwall i]):not(body, html, :has(h1))"
_NAME_FIELD = (
    "[type=email], [autocomplete~=username], [name*=user i], [name*=login i], [name*=email i], "
    "[name=identifier]"
)
_OTHER_WAY_IN = "[href*=oauth i], [href*='/sso' i], [href*=saml i], [href*='/auth/' i], [href*='/login/' i]"


def is_sign_in(screen: Screen) -> bool:
    """A login box beside a short text is no wall: the page has to be named for it, or say nothing else."""
    if screen.amount("text") > _LONGEST_SIGN_IN or not (screen.fields or screen.lines):
        return False
    password = next((field for field in screen.fields if field.matches("[type=password i]")), None)
    if password is None:
        return _is_sign_in_without_password(screen)
    form = password.closest("form")
    if _is_form_with_its_instructions(screen, form):
        return True
    if screen.has_samples and screen.amount("text") > 100 and not _is_named_for_it(screen):
        return False
    buttons = _buttons(screen, form)
    if _is_named_for_it(screen) or any(name.casefold().startswith(buttons) for name in _own_names(screen)):
        return not screen.document.select_one("article pre, pre code")
    if screen.has_story_without(password) or _has_text_before_box(screen):
        return False
    others = [line for line in screen.having("text") if not _is_about_signing_in(line, form, buttons)]
    if any(line.is_sentence or (screen.headline and line.holder.tag != "div") for line in others):
        return False
    return sum(weight(line.text) for line in others) < 150 and screen.amount("link") < _FEW_LINKS


def is_paywall(screen: Screen) -> bool:
    """Whether the page has an offer and none of the story. With a teaser, it is read."""
    if screen.amount("text") > _LONGEST_OFFER or screen.has_samples or screen.amount("link") > _FEW_LINKS:
        return False
    # The story behind a wall is often marked like the offer, so markup counts only for a few words.
    is_bare = screen.amount("text") < _LONGEST_BARE_OFFER
    unmarked = [line for line in screen.sentences if not (is_bare and line.holder.closest(_PAYWALL_MARKUP))]
    others = [line for line in unmarked if not mentions(f"{_ABOUT_PAYING}|{_ABOUT_ACCOUNTS}", line.text)]
    if len(others) > 2 or any(weight(line.text) > _LONGEST_SLOGAN for line in others):
        return False
    # A slogan may follow the demand, but what comes before it is a teaser.
    before = screen.lines[: screen.lines.index(others[0])] if others else screen.lines
    own = [line.text for line in before if not line.in_banner and (not others or line.role != "link")]
    if any(_demands(text) for text in (" ".join(own), *own)):
        return not any(mentions(r"^(?:how|why|what)\b|help|faq", name) for name in screen.names)
    return is_bare and not unmarked and (bool(screen.sentences) or is_for_subscribers(screen.document))


def _demands(text: str) -> bool:
    sentences = pattern("[^.!?。！？]+").findall(text)
    extras = [sentence for sentence in sentences if mentions(_EXTRAS, sentence)]
    if extras:
        text = ". ".join(sentence for sentence in sentences if sentence not in extras)
    return says(_DEMAND, text) is not None


def _is_sign_in_without_password(screen: Screen) -> bool:
    """The first step of many asks only for a name, or offers other sites' accounts."""
    if screen.amount("text") > 300 or screen.has_samples or not _is_named_for_it(screen):
        return False
    is_on_topic = all(mentions(_ABOUT_ACCOUNTS, line.text) for line in screen.sentences)
    if any(field.matches(_NAME_FIELD) for field in screen.fields):
        # Under other words, the field may be a newsletter's or an entry form's.
        subscribes = any(mentions(_ABOUT_PAYING, line.text) for line in screen.having("control"))
        return is_on_topic or (not subscribes and any(mentions(_SIGN_IN, name) for name in screen.names))
    return is_on_topic and (
        any(line.holder.matches(_OTHER_WAY_IN) for line in screen.having("link"))
        or any(mentions(f"{_SIGN_IN}|continue", line.text) for line in screen.having("control"))
    )


def _is_form_with_its_instructions(screen: Screen, form: Element | None) -> bool:
    if form is None or not screen.sentences or screen.lines[0].holder.closest("form") != form:
        return False
    on_topic = sum(mentions(_ABOUT_ACCOUNTS, line.text) for line in screen.sentences)
    return 3 * on_topic > 2 * len(screen.sentences) and not screen.document.select_one("h1, h2, article")


def _has_text_before_box(screen: Screen) -> bool:
    """Whether the page says something else between its own headline and the heading of a login box."""
    box = next((line for line in screen.having("heading") if is_only(_SIGN_IN_NAME, line.text)), None)
    if box is None or screen.headline in ("", box.text):
        return False
    said = [line.text for line in screen.lines[: screen.lines.index(box)] if line.is_sentence]
    return bool(said) and not any(mentions(f"{_SIGN_IN}|password|account", text) for text in said)


def _own_names(screen: Screen) -> list[str]:
    """Without the heading of a login box, where the page has other headings."""
    headings = screen.having("heading")
    is_a_boxes = len(headings) > 1 and all(line.holder.tag != "h1" for line in headings)
    return [name for name in screen.names if not (is_a_boxes and name in screen.headline)]


def _is_named_for_it(screen: Screen) -> bool:
    return any(is_only(_SIGN_IN_NAME, name) for name in _own_names(screen))


def _buttons(screen: Screen, form: Element | None) -> tuple[str, ...]:
    """The words that send the form, which are "sign in" in the page's own language."""
    return tuple(
        line.text.casefold()
        for line in screen.having("control")
        if line.holder.tag in ("button", "input")
        and line.holder.closest("form") == form
        and len(line.text) > 2
    )


def _is_about_signing_in(line: ScreenLine, form: Element | None, buttons: tuple[str, ...]) -> bool:
    # Some frameworks wrap the whole page in one form.
    in_form = form is not None and line.holder.closest("form") == form and weight(line.text) < 100
    if in_form and form is not None and not form.select_one("[name=__VIEWSTATE], main, article"):
        return True
    return weight(line.text) < 250 and (
        any(button in line.text.casefold() for button in buttons) or mentions(_ABOUT_ACCOUNTS, line.text)
    )
