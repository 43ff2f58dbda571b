"""Word lists for reading a query."""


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
