"""Recognises an error page that came with the status of a success."""

from vera_cli.extract.barriers.phrases import is_only, mentions, says
from vera_cli.extract.screen import Screen, weight

_LONGEST_APOLOGY = 350
_LONGEST_WITH_SUGGESTIONS = 1500
_MISSING_MARKUP = (
    "body.error404, body.page-404, body.error-404, meta[name=prerender-status-code][content='404'], "
    "meta[name=next-error][content=not-found]"
)
_ERROR = (
    r"(?:(?:http|error|fehler|erreur|errore|erro|eroare|fout|fel|fejl|feil|virhe|hiba|błąd|chyba|greška|hata"
    r"|σφάλμα|ошибка|помилка|грешка|lỗi|kesalahan|خطأ|خطای|שגיאה|错误|錯誤|エラー|오류) ?)"
)
_NUMBER = rf"(?!410$){_ERROR}{{0,2}}(?:404|410)(?:[ -]?(?:error|fehler|错误|エラー))?"
_SORRY = r"(?:(?:o+ps|whoops|sorry|uh.oh|hmm+|we.re sorry|ups|oups|lo sentimos|извините|抱歉|对不起)\W+)?"
_MISSING = (
    r"(?:page|file|article|content|post|product|resource|document|user|item|topic|video)? ?not found"
    r"|nothing (?:was )?found|(?:this |that |the )?page (?:is |has been )?(?:unavailable|missing|gone|removed"
    r"|(?:is)?n[o'’]t available|does ?n.t exist|no longer (?:exists|available)"
    r"|(?:can|could) ?n?[o'’]t be found)|no such page|we (?:can|could) ?n?[o'’]t find (?:that|it)"
    r"|(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada"
    r"|pagina non trovata|pagina niet gevonden|nie znaleziono strony|strona nie (?:istnieje"
    r"|została znaleziona)|stránka nenalezena|sidan (?:hittades inte|kunde inte hittas)"
    r"|siden (?:blev ikke fundet|finnes ikke|ble ikke funnet)|sivua ei löy(?:dy|tynyt)"
    r"|az oldal nem található|pagina nu a fost găsită|sayfa bulunamadı|halaman tidak ditemukan"
    r"|không tìm thấy trang|η σελίδα δεν? βρέθηκε|страница не найдена|ничего не найдено|сторінку не знайдено"
    r"|الصفحة غير موجودة|صفحه (?:پیدا|یافت) نشد|ה(?:דף|עמוד) לא נמצא|(?:पेज|पृष्ठ) नहीं मिला"
    r"|ไม่พบหน้า\S{0,15}|[页頁网網][面页頁](?:不存在|未找到|找不到|没有找到|走丢)了?|(?:找不到"
    r"|未找到).{0,4}[页頁]面?|ページが見つかりません(?:でした)?|페이지를 찾을 수 없(?:습니다|음)"
    r"|bladsy nie gevind nie|تعذر العثور على الصفحة|səhifə tapılmadı|страница(?:та)? н(?:е е|ије) \w+ена"
    r"|পৃষ্ঠা পাওয়া যায়নি|no s.ha (?:pogut trobar|trobat) la pàgina|pàgina no trobada|lehte ei leitud"
    r"|páxina non atopada|דף לא (?:קיים|נמצא)|nincs ilyen oldal|(?:ha)?laman tidak di(?:temukan|jumpai)"
    r"|síða fannst ekki|lapa nav atrasta|puslapis nerastas|fan[tn] ikkj?e sid(?:en|a)|pagină inexistentă"
    r"|stránka (?:nebola )?(?:ne)?nájdená|strani ni mogoče najti|stranica nije pronađena|s.u gjet faqe"
    r"|ukurasa haujapatikana|сторінка не знайдена|không tìm thấy trang nào|ez da orririk aurkitu"
)
_APOLOGY = (
    r"(?:can.?t|cannot|could ?n.t|could not|unable to) (?:seem to )?(?:find|locate) (?:th(?:e|at"
    r"|is) (?:\w+ )?(?:page|article)|what you)|(?:(?:page|article|content|url|resource) (?:that )?you(?:.re"
    r"| are| were| have|.ve)? (?:looking for|requested|trying to \w+|asked for)|(?:this|that"
    r"|the requested) (?:page|url|article|content|resource)(?: /\S*)?) "
    r"(?:\w+ ){0,2}(?:does ?n.t exist|does not exist"
    r"|(?:can.?t|cannot|could ?n.t|not) (?:be )?found|no longer (?:exists|available)"
    r"|(?:n.t|not) (?:here|available)|(?:been|was) (?:removed|deleted)(?! for| bec| at| by)"
    r"|moved or (?:been )?deleted)"
    r"|(?:this|that) page can.t be found|nothing (?:was found )?at this (?:address|location|url)"
    r"|link you followed (?:may be|is) broken"
    r"|seite [^.]{0,40}(?:nicht gefunden|existiert (?:leider )?nicht)|page [^.]{0,40}(?:n.existe p"
    r"|introuvable)|página [^.]{0,40}(?:no|não) (?:existe|se (?:ha )?enc|foi encontrada)"
    r"|pagina [^.]{0,40}(?:non esiste|bestaat niet)|страниц[аы] [^.]{0,40}не (?:существует|найдена)"
    r"|[您你].{0,8}[页頁]面.{0,6}(?:不存在|删除|刪除)|お探しのページ.{0,12}(?:見つかりません|存在しません)"
    r"|page (?:\w+ ){0,3}(?:moved|removed) or never existed"
    r"|stron[ay],? [^.]{0,40}nie (?:istnieje|została znal)"
    r"|페이지를 찾을 수 없|страницы не существует"
)
_EXPLAINS = (
    r"status code|\bhttp (?:\d+ )?(?:status|response)|response code|statuscode|code d.état|código de estado"
    r"|код (?:ответа|состояния)|状态码|ステータスコード|\b(?:means|indicates|returns|returned|raised?|occurs"
    r"|configure)\b"
)
_FAILURE = (
    r"(?:error )?(?:50[0234]\W+)(?:internal server error|bad gateway|service (?:temporarily )?unavailable"
    r"|gateway time-?out)|internal server error|service (?:temporarily )?unavailable"
    r"|error establishing a database connection"
)
# These are also names of films and stories, so the text must bear them out.
_CLOSED = (
    r"(?:(?:this |the )?(?:web)?site (?:is )?)?(?:(?:currently |temporarily )?(?:down for|under(?:going)?) "
    r"(?:scheduled )?maintenance)|maintenance mode|we(?:.ll| will) be (?:right )?back(?: soon| shortly)?"
    r"|wartungsarbeiten|(?:site )?en maintenance|en mantenimiento|технические работы"
    r"|(?:系统|网站)维护中|メンテナンス中"
    r"|welcome to nginx|it works|apache2 \w+ default page|iis windows server"  # a server with no site
)
_REFUSAL = (
    r"(?:error )?(?:40[13]\W+(?:forbidden|unauthori[sz]ed|authorization required|access denied)"
    r"(?:: access is denied)?|429\W+too many requests)"
)
_DENIED = r"access (?:is )?denied|forbidden|permission denied"
_ABOUT_THE_SITE = r"\b(?:(?:web)?site|seite|sitio|server|maintenance|page|wartung)|сайт|维护|メンテナンス"
_ABOUT_ACCESS = r"permission|authori[sz]|allowed|\baccess\b"


def is_not_found(screen: Screen) -> bool:
    """A page that explains the error has the same name, but no apology to its own reader."""
    amount = screen.amount("text")
    if screen.document.select_one(_MISSING_MARKUP):
        return True
    if amount > _LONGEST_WITH_SUGGESTIONS or screen.has_samples:
        return False
    opening = " ".join(line.text for line in screen.lines[:12] if line.role != "control")[:400]
    is_brief = amount <= _LONGEST_APOLOGY
    first_words = [line.text for line in screen.lines[:2] if line.role != "link"] if is_brief else []
    if not any(_names_the_error(name) for name in screen.names + first_words):
        first = screen.sentences[0].text if screen.sentences else ""
        is_all = is_brief and len(screen.sentences) <= 3 and screen.amount("link") < 300
        if (
            is_all
            and not _explains(screen)
            and (says(_APOLOGY, screen.headline) or _opens_with_apology(first))
        ):
            return True
        return is_all and amount < 200 and _has_number_and_way_home(screen)
    if _explains(screen):
        return is_brief and says(_APOLOGY, opening) is not None and not screen.document.select_one("article")
    offers_a_way_on = bool(screen.having("link") or screen.fields)
    return (is_brief and (amount < 200 or offers_a_way_on)) or says(_APOLOGY, opening) is not None


def is_server_failure(screen: Screen) -> bool:
    return _is_status_page(screen, _FAILURE) or _is_borne_out(screen, _CLOSED, _ABOUT_THE_SITE)


def is_refusal(screen: Screen) -> bool:
    return _is_status_page(screen, _REFUSAL) or _is_borne_out(screen, _DENIED, _ABOUT_ACCESS)


def _is_borne_out(screen: Screen, wording: str, subject: str) -> bool:
    said = " ".join(line.text for line in screen.sentences)
    return _is_status_page(screen, wording) and (not said or bool(mentions(subject, said)))


def _is_status_page(screen: Screen, wording: str) -> bool:
    if screen.amount("text") > _LONGEST_APOLOGY or screen.has_samples:
        return False
    return any(is_only(wording, name) for name in screen.names) and not _explains(screen)


def _names_the_error(name: str) -> bool:
    return len(name) < 80 and is_only(
        rf"{_SORRY}(?:{_NUMBER}|(?:{_NUMBER}\W*)?(?:{_MISSING})(?:\W*404)?)", name
    )


def _opens_with_apology(sentence: str) -> bool:
    found = says(_APOLOGY, sentence)
    return found is not None and found.start() < 30 and not mentions(r"^if\b", sentence)


def _has_number_and_way_home(screen: Screen) -> bool:
    """In any language, the name starts or ends with the number, and a link leads to the front page."""
    is_numbered = any(mentions(r"^404\b|[(\[]404[)\]]$", name) for name in screen.names)
    if not is_numbered or any(mentions(r"\d", line.text.replace("404", "")) for line in screen.sentences):
        return False  # with a price or a time, it is a house or a bus
    return any(line.holder.attr("href") == "/" for line in screen.having("link"))


def _explains(screen: Screen) -> bool:
    """In any language, an error page gives its number as a label, and an explanation in a long sentence."""
    texts = [line.text for line in screen.having("text")]
    return any(mentions(_EXPLAINS, text) or ("404" in text[10:] and weight(text) > 70) for text in texts)
