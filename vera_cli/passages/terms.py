"""Turns a query into the strings to look for, in any language."""

import re
from itertools import pairwise
from typing import NamedTuple

_MOST_TERMS = 64
_LONGEST_QUERY = 2000
_PAIRED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"  # kana, Han and Hangul
_TRIPLED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
_VOWEL_SIGNS = "\u0300-\u036f\u064b-\u0652\u0900-\u0963\u0970-\u0dff"  # \w leaves them out
_WORD = re.compile(rf"(?:[^\W_{_PAIRED}{_TRIPLED}]|[{_VOWEL_SIGNS}])+")
_NAME = re.compile(r"(?:(?<!\S)--?)?\w+(?:(?:[-._/]|::)\w+)*(?:\+\+|#)?", re.ASCII)
_USED_AS_NAME = re.compile(
    r"\b([a-z]+)\((?!s\))|\w\w(?:\.|::)([a-z]{2,})\b|\b(?:def|fn|func) ([a-z]+)\b"
    r"|(?<!\w)[`\"'“‘](?:\w+ )?([a-z]+)[`\"'”’](?!\w)|\bwhat does ([a-z]+) (?:do|mean|return)\W*$"
    r"|\bthe ([a-z]+) (?:function|method|keyword|statement|operator|command|clause|loop)\b"
)
_CAMEL_HUMP = re.compile(r"[A-Z]?[a-z]{3,}")
_SUFFIX = re.compile(
    r"(?:i[sz]ations?|ations?|ically|ated|ates?|ating|ments?|ities|ity|ness|ings?|ions?|ie[sd]|ive|ors?|ers?"
    r"|al|ly|e[dsn]|(?<![su])s|[eyaoi])$"
)
_ARABIC_AFFIX = re.compile("^(?:[وفبك]?ال|لل)(?=...)|(?<=...)(?:ات|ون|ين|ان|ها|يه|ه|ي|ا)$")
_FOLDED = tuple(
    zip(
        "àáâãäåąçćčèéêëęěìíîïıłñńòóôõöřśšşùúûüůýźżžёςάέήίόύώأإآىة’",
        "aaaaaaaccceeeeeeiiiiilnnooooorsssuuuuuyzzzеσαεηιουωااايه'",
        strict=True,
    )
)
_YEAR = re.compile(r"[12]\d\d\d(?!\d)")
_AMOUNT = re.compile(r"\d(?<![\da-z\[-]\d)(?![\d, ]{0,20}\])")  # not part of a name, nor a citation
_SYNONYM_WEIGHT = 0.65
_CHARACTER_WEIGHT = 0.4
_PHRASE_WEIGHT = 0.6
_LOOKUP_WORDS = 3  # a longer query is a question, whose words are not chosen to the letter


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# One language at a time, since one language's stop word is another's subject: "die", "son", "war".
STOP_WORDS = tuple(
    _words(words)
    for words in (
        """a about also am an and any are as at be been being but by can could did do does doing for from had
        has have he her his how i if in into is it its many me much my of on or our s she should so some such
        t than that the their them then there these they this those to us was we were what when where whether
        which who whom whose why will with would you your""",
        """als am an auf aus bei das dass dem den der des die ein eine einem einen einer eines es für gibt
        haben hat hatte ich im in ist kann man mit nach oder sich sie sind um und viele vom von wann war
        waren warum was welche welchem welchen welcher welches wer werden wie wird wo wurde wurden zu zum
        zur""",
        """à au aux avec ce combien comment d dans de des du en est et il je l la le les on ou où par pour
        pourquoi qu quand que quel quelle quelles quels qui quoi se sont sur un une été était""",
        """a al como con cuál cuáles cuándo cuántas cuántos cómo de del dónde el en era es fue la las lo los
        para por que quién qué se son su un una y""",
        """a ao as com como da das de do dos e em foi na no o onde os para por qual quais quando quantos que
        quem se são um uma é""",
        """a che chi come con cosa da dei del della di dove e gli i il in la le per perché qual quale quali
        quando quanti si sono un una è""",
        "de een en het hoe hoeveel ik in is met op te van voor waar waarom wanneer wat welke wie zijn",
        "co czy dlaczego do gdzie i ile jak jaka jaki jakie jest kiedy kto który na o od się są to w z że",
        """а был была были было в во где для до же за и из к как какая какие каким каких какого какое какой
        каком какую когда кто ли на о от по почему при с сколько у чем что это""",
        "από για είναι η και με να ο οι ποια ποιο ποιος πού πότε πώς σε στην στο τα την της τι το του των",
        "أن أو أي أين إلى التي الذي على عن في كان كانت كم كيف لماذا ما ماذا متى مع من هل هو هي",
        """और इस एक कब कहाँ का कि कितनी कितने किया किस किसने की के कैसे को कौन क्या क्यों गया था थी थे ने पर
        में लिए सा सी से है हैं""",
        "bir bu da de hangi için ile kaç kim mi mı nasıl ne neden nedir nerede ve",
    )
)

# In scripts without spaces, the words that only ask.
QUESTION_WORDS = (
    "什么",
    "什麼",
    "如何",
    "怎么",
    "怎麼",
    "哪一",
    "多少",
    "ですか",
    "ますか",
    "อะไร",
    "เท่าใด",
    "ใคร",
)

# How a question asks for a date, and for another figure.
_ASKING_FOR_DATE = (
    "when did|when was|when were|when is|when does|when will|what year|which year|what date|wann |jahr|quand "
    "|cuándo|когда|году|متى|कब |何年|いつ|哪一年|何時|ปีใด|เมื่อใด"
)
_ASKING_FOR_AMOUNT = (
    "how many|how much|how long|how old|how big|how large|how far|percent|number of| rate|wie viel|combien"
    "|cuánt|сколько|كم |कितन|多少|幾|几|กี่"
)
ASKING_FOR_DATE = _ASKING_FOR_DATE.split("|")
ASKING_FOR_AMOUNT = _ASKING_FOR_AMOUNT.split("|")

# Sections that repeat a page's words and answer nothing.
_BACK_MATTER = (
    "references|bibliography|external links|further reading|see also|contents|table of contents"
    "|einzelnachweise|literatur|weblinks|referencias|примечания|参考文献"
)
BACK_MATTER = frozenset(_BACK_MATTER.split("|"))

# Words that a question and its answer often use for the same thing.
_SYNONYMS = """
    delete remove erase discard; folder directory; create make build construct generate; kill terminate abort;
    stop prevent avoid disable; error exception failure; raise throw; argument parameter; option flag setting;
    run execute invoke launch; start begin; end finish complete; change modify alter; find search locate;
    get return retrieve obtain; check verify validate; show display print; big large; small little;
    fast quick speed; maximum limit largest; minimum smallest; several multiple; same identical equal;
    duplicate repeat unique; dictionary dict mapping; safe secure; empty clear; keep preserve retain;
    choose pick select; ignore suppress skip; enable allow permit; need require; config configure;
    convert transform; join combine merge concatenate; split separate divide; overwrite replace;
    save store write; load read; wait block; increase raise; reduce decrease; frequent common;
    timeout deadline; price cost fee; buy purchase; die death; born birth; wrote author written;
    found establish; locate situated; called named known; cause reason; result outcome;
    method approach technique; dataset corpus; metric measure; evaluate assess; compare baseline; film movie;
    picture image photo
"""
SYNONYMS = tuple(group.split() for group in _SYNONYMS.split(";"))


class Term(NamedTuple):
    """A string to find in folded text, and where in a word it counts."""

    stem: str
    starts_word: bool = False
    longest_ending: int | None = None  # how many more letters the word may have
    weight: float = 1.0
    stands_for: str | None = None  # the stem that this is a synonym of
    is_phrase: bool = False
    in_full: str = ""  # a long stem is cut to find its relatives, but only the whole of it is a match


class Query(NamedTuple):
    """What to look for."""

    terms: tuple[Term, ...]
    figure: re.Pattern[str] | None  # what the answer looks like, if it is a date or an amount
    names: frozenset[str]  # the stems of words with a capital, the first word aside
    is_identifier: bool  # one word with a digit, such as an order's number


def fold(text: str) -> str:
    """`text` without case and the commonest accents, and with the same length."""
    text = text.replace("İ", "i").lower()
    if not text.isascii():
        for marked, plain in _FOLDED:
            text = text.replace(marked, plain)
    return text


def read_query(query: str) -> Query:
    """The terms of a query in its own order, then its names, synonyms and phrases."""
    query = query[:_LONGEST_QUERY]
    lowered = query.replace("İ", "i").lower()
    words = _WORD.findall(lowered)
    stop_words = max(STOP_WORDS, key=lambda language: len(language.intersection(words)))
    names = stop_words.intersection(map("".join, _USED_AS_NAME.findall(lowered)))
    kept = {
        place: Term(word, True, 0) if word in names else _word_term(word)
        for place, word in enumerate(words)
        if word in names or word not in stop_words
    } or dict(enumerate(map(_word_term, words)))
    calls = [Term(f"{name}(", True) for name in sorted(names)]  # rare, where the bare word is everywhere
    terms = [*kept.values(), *_unspaced_terms(query), *_name_terms(query), *calls]
    if not terms:  # only signs, such as an operator
        terms = [Term(fold(sign)) for sign in query.split()]
    by_stem: dict[tuple[str, str], Term] = {}
    for term in (*terms, *_synonym_terms(terms), *_phrase_terms(words, kept, names)):
        by_stem.setdefault((term.stem, term.in_full if len(term.in_full) > len(term.stem) else ""), term)
    exact = [Term(fold(words[place]), True, 0, _PHRASE_WEIGHT, is_phrase=True) for place in kept]
    terms = [*by_stem.values(), *(exact if len(words) <= _LOOKUP_WORDS else ())]
    capitalised = frozenset(_word_term(word).stem for word in _WORD.findall(query)[1:] if word[0].isupper())
    is_identifier = words == lowered.split() and len(words) == 1 and any(map(str.isdigit, query))
    return Query(tuple(terms)[:_MOST_TERMS], _figure_asked_for(query.lower()), capitalised, is_identifier)


def _figure_asked_for(query: str) -> re.Pattern[str] | None:
    if any(cue in query for cue in ASKING_FOR_DATE):
        return _YEAR
    return _AMOUNT if any(cue in query for cue in ASKING_FOR_AMOUNT) else None


def _phrase_terms(words: list[str], kept: dict[int, Term], names: frozenset[str]) -> list[Term]:
    """Each word with the next, and the stop words between. Scoring sees to plain neighbours."""
    return [
        kept[last]._replace(
            stem=fold(" ".join([*words[first:last], kept[last].stem])),
            starts_word=True,
            weight=_PHRASE_WEIGHT,
            is_phrase=True,
        )
        for first, last in pairwise(kept)
        if last - first > 1 or words[last] in names
    ]


def _word_term(word: str) -> Term:
    word = fold(word)
    if word[-1].isdigit():
        return Term(word, True, 0)
    if "\u0590" <= word[0] <= "\u06ff":  # Hebrew and Arabic join small words to the front
        return Term(_ARABIC_AFFIX.sub("", word), len(word) < 3)
    stem = _stem(word)
    if len(stem) <= 3:
        return Term(stem, True, 0 if len(stem) < 3 else 4)
    root = stem if any(map(str.isdigit, stem)) else stem[: 7 if stem.isascii() else 6]
    return Term(root, len(stem) < 5, in_full=stem)  # a long stem counts in a compound too


def _stem(word: str) -> str:
    if not word.isascii():
        return word[: max(4, min(len(word) - 2, 6), len(word) - 3)]
    suffix = _SUFFIX.search(word, 3 if word.endswith(("s", "ed", "ing")) else 4)
    stem = word[: suffix.start()] if suffix else word
    if suffix and len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "ls":
        stem = stem[:-1]
    return stem


def _unspaced_terms(query: str) -> list[Term]:
    """Overlapping pairs or triples of characters stand in for the words."""
    if query.isascii():
        return []
    for word in QUESTION_WORDS:
        query = query.replace(word, " ")
    terms = []
    for script, size in ((_PAIRED, 2), (_TRIPLED, 3)):
        for run in re.findall(f"[{script}]+", query):
            grams = [run[index : index + size] for index in range(max(1, len(run) - size + 1))]
            terms += [Term(gram) for gram in grams if len(run) <= size or not _is_hiragana(gram)]
    return terms + [Term(han, weight=_CHARACTER_WEIGHT) for han in query if "\u3400" <= han <= "\u9fff"]


def _is_hiragana(gram: str) -> bool:
    return all("\u3040" <= character <= "\u309f" for character in gram)


def _name_terms(query: str) -> list[Term]:
    """Names from code count whole, as well as by their parts."""
    terms = []
    for name in _NAME.findall(query):
        if not name.isalnum() or (len(name) > 8 and not name[1:].islower()):
            terms.append(Term(name.lower(), True))
        if len(humps := _CAMEL_HUMP.findall(name)) > 1 and name.isalnum():
            terms += [_word_term(hump)._replace(weight=_SYNONYM_WEIGHT) for hump in humps]
    return terms


_SYNONYM_TERMS = [{term.stem: term for term in map(_word_term, group)} for group in SYNONYMS]


def _synonym_terms(terms: list[Term]) -> list[Term]:
    return [
        synonym._replace(weight=_SYNONYM_WEIGHT, stands_for=term.stem)
        for term in terms
        for group in _SYNONYM_TERMS
        if term.stem in group
        for synonym in group.values()
    ]
