"""Choosing the passages of a page that bear on a query."""

import json
import random
import re
import textwrap
import time
from itertools import pairwise
from statistics import mean

import pytest

from benchmarks import passages as benchmark
from vera_cli.passages.choosing import choose_passages
from vera_cli.passages.structure import find_headings
from vera_cli.passages.types import ChosenPassages, Heading, PageText, Passage

GAP = "[…]"
WORDS = "amber brook cedar dune ember fjord grove heath inlet jetty knoll ledge marsh nook oasis".split()  # noqa: SIM905


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(5, 16))).capitalize() + "."


def filler(paragraphs=20, seed=0):
    rng = random.Random(seed)
    return "\n\n".join(" ".join(sentence(rng) for _ in range(4)) for _ in range(paragraphs))


def buried(part, seed=0):
    return f"{filler(seed=seed)}\n\n{part}\n\n{filler(seed=seed + 100)}"


def choose(content, query, max_chars=600, headings=None):
    (selection,) = choose_passages([PageText(content, headings)], query, max_chars)
    check(content, selection, max_chars)
    return selection


def check(content, selection, max_chars):
    assert not max_chars or len(selection.content) <= max_chars
    assert bool(selection.passages) == bool(selection.content)
    position = 0
    for offset, length, _ in selection.passages:
        assert length > 0 and 0 <= offset <= len(content) - length
        position = selection.content.index(content[offset : offset + length], position) + length
    for first, second in pairwise(selection.passages):
        assert content[first.offset + first.length : second.offset].strip()


def test_headings_are_found_outside_fences_without_their_marks():
    content = (
        "---\ntitle: x\n---\n\n# The *big* [one](http://a.test/x_(y)) #\n\n```sh\n# comment\n```\n\n"
        "Under `__init__`\n===\n\ntext\n\n---\n\nSecond\n--\n#hashtag\n\n"
        "~~~\n```\n# no\n~~~\n### C# and max_size\n"
    )
    assert find_headings(content) == [
        Heading(content.index("# The"), 1, "The big one"),
        Heading(content.index("Under"), 1, "Under __init__"),
        Heading(content.index("Second"), 2, "Second"),
        Heading(content.index("### C#"), 3, "C# and max_size"),
    ]


@pytest.mark.parametrize("max_chars", [0, 100])
def test_a_page_that_fits_comes_whole(max_chars):
    page = "# Boats\n\nA kayak floats.\n"
    assert choose(page, "kayaks", max_chars) == ChosenPassages(page, (Passage(0, len(page), "Boats"),), True)
    assert not choose(page, "zebra", max_chars).matched
    assert choose("", "zebra", max_chars) == ChosenPassages("", (), False)


@pytest.mark.parametrize("query", ["zebra", "", "  ", "???"])
def test_no_match_gives_the_top(query):
    page = filler()
    selection = choose(page, query)
    assert not selection.matched
    assert selection.content == f"{page[: selection.passages[0].length]}\n\n{GAP}"
    assert selection.content.endswith(f".\n\n{GAP}") and len(selection.content) > 400


def test_a_passage_comes_under_its_headings_after_the_opening():
    part = f"## Watercraft for hire\n\n{filler(3)}\n\n### Prices\n\n{filler(3)}\n\nA kayak costs nine pounds."
    selection = choose(f"# Lake\n\nAll about the lake.\n\n## Land\n\n{buried(part)}", "kayak cost", 800)
    order = ["# Lake\n\nAll about the lake.", GAP, "## Watercraft", "### Prices", "nine pounds", GAP]
    assert re.search(".*".join(map(re.escape, order)), selection.content, re.DOTALL)
    assert selection.passages[-1].heading == "Prices"


def test_plain_text_has_only_the_headings_it_is_given():
    page = buried(f"Boats\n\n{filler(3)}\n\n# not a heading\n\nA kayak costs nine pounds.")
    selection = choose(page, "kayak", headings=[Heading(page.index("Boats"), 2, "Boats")])
    assert "Boats\n" in selection.content
    assert selection.passages[-1].heading == "Boats"


def test_a_row_comes_with_its_header():
    rows = "\n".join(f"| part{number} | {number * 3} |" for number in range(300))
    content = choose(buried(f"| Name | Mass |\n| --- | --- |\n{rows}"), "part170", 300).content
    assert f"| Name | Mass |\n| --- | --- |\n{GAP}\n|" in content
    assert "| part170 | 510 |" in content


@pytest.mark.parametrize(
    "term", ["boat.launch(*speed=3*)", "boat.launch(<em>speed</em>)", "`--launch`", "*class* boat.Launch"]
)
def test_a_definition_comes_with_its_term(term):
    page = buried(f"boat.moor()\n\nTies up.\n\n{term}\n\n{filler(4)}\n\nIt fails at low tide.")
    content = choose(page, "low tide", 400).content
    assert term in content and "low tide" in content and "boat.moor" not in content


def test_a_sentence_that_announces_an_example_comes_with_it():
    part = "A kayak is launched from the slipway, with the paddle ready, in this way:\n\n```\ngo(1)\n```"
    assert part in choose(buried(part), "kayak", 400).content


def test_a_method_comes_with_its_class():
    part = f"*class* boat.Kayak\n\n{filler(4)}\n\n> roll(*side*)\n>\n> Rights it after a capsize."
    content = choose(buried(part), "capsize", 400).content
    assert "*class* boat.Kayak" in content and "> roll(*side*)\n>\n> Rights it" in content


@pytest.mark.parametrize("closing", ["\n```", ""])
def test_a_long_fence_is_cut_by_lines_and_closed(closing):
    lines = [f"    value{number} = compute({number})" for number in range(400)]
    content = choose("Some code.\n\n```python\n" + "\n".join(lines) + closing, "value250").content
    assert lines[250] in content
    assert re.findall("^```.*", content, re.MULTILINE) == ["```python", "```"]
    assert set(content.splitlines()) <= {*lines, "Some code.", "", GAP, "```python", "```"}


def test_link_targets_do_not_match():
    assert not choose(buried("See [the list](https://a.test/kayak_(boat)/kayak)."), "kayak").matched


def test_abbreviations_links_and_code_do_not_end_a_sentence():
    lead = "Some rather long words that come at the start of the sentence and go on for quite a while"
    whole = (
        f"{lead}, e.g. Those by Dr. Lee in [Boats. A Guide](a.html) or `a. B`, describe the kayak at length."
    )
    assert whole in choose(buried(f"{filler(1)} {whole} {filler(1)}"), "kayak", 320).content


def test_hard_line_breaks_do_not_end_a_sentence():
    answer = "The kayak, which was built in the winter by two brothers from the north, weighs twelve kilos."
    page = textwrap.fill(buried(answer), 50)
    assert answer in choose(page, "kayak weight", 400, headings=()).content.replace("\n", " ")


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_searched(indent):
    page = json.dumps([{"id": number, "name": f"item{number}x"} for number in range(900)], indent=indent)
    assert '"name": "item512x"' in choose(page, "item512x", headings=()).content


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("how are retries configured", "Configuring a retry is easy."),
        ("delete a folder", "This removes the directory of a folder."),
        ("max_workers", "Pass max\\_workers to it."),
        ("read getUserName", "Read the user name."),
        (":=", "Write a := b here."),
        ("Wie hoch ist die Brücke?", "Die Hängebrücke misst 80 Meter."),
        ("cafe", "Le CAFÉ ouvre tôt."),
        ("istanbul", "İİİ İstanbul büyüktür."),
        ("Где находится библиотека?", "Адрес библиотеки указан ниже."),
        ("أين المكتبة؟", "توجد مكتبة في الوسط."),
        ("पुस्तकालय कहाँ है?", "पुस्तकालय नदी के पास है।"),
        ("图书馆几点开门", "图书馆早上九点开门。"),
        ("図書館はいつ開きますか", "図書館は九時に開きます。"),
        ("도서관은 어디에 있나요", "도서관이 강 옆에 있다."),
        ("ห้องสมุดเปิดกี่โมง", "ห้องสมุดเปิดเก้าโมงเช้า"),
        ("API", "这个API很好用。"),
    ],
)
def test_a_query_finds_its_answer_in_other_forms_and_languages(query, answer):
    selection = choose(buried(answer), query, 300)
    assert selection.matched and answer in selection.content


def test_a_question_about_a_date_prefers_a_sentence_with_one():
    others = "\n\n".join(f"The pier was built with care.[{number}]\n\n{filler(2)}" for number in range(9))
    assert (
        "1911"
        in choose(buried(f"{others}\n\nThe pier was built in 1911."), "when was the pier built", 150).content
    )


def test_a_short_word_does_not_match_inside_another():
    assert not choose(buried("The cargo is going to Chicago in 12345."), "go 234").matched


def test_the_total_goes_where_the_evidence_is():
    answer = "A kayak costs nine pounds an hour at the north pier."
    pages = [filler(seed=1), buried("One kayak sank.", seed=2), buried(answer, seed=3)]
    chosen = choose_passages([PageText(page) for page in pages], "kayak cost at the north pier", 0, 700)
    assert [selection.matched for selection in chosen] == [False, True, True]
    assert chosen[0].content == "" and answer in chosen[2].content
    assert len(chosen[2].content) > len(chosen[1].content)


def test_a_mirror_is_not_repeated_but_what_differs_is_given():
    shared = "A kayak can be hired at the north pier on any day of the week."
    pages = [buried(f"{shared}\n\nThe kayak costs {price} pounds an hour.") for price in (9, 9, 12)]
    chosen = choose_passages([PageText(page) for page in pages], "kayak", 1000, 1200)
    assert sum(selection.content.count(shared) for selection in chosen) == 1
    assert "9 pounds" in chosen[0].content and "12 pounds" in chosen[2].content
    assert "kayak" not in chosen[1].content


def test_pages_that_fit_the_total_come_whole():
    pages = ["A kayak.", "A canoe."]
    assert [each.content for each in choose_passages([*map(PageText, pages)], "kayak", 10, 16)] == pages
    assert choose_passages([], "kayak", 10, 16) == []


def random_block(rng):
    lines = [sentence(rng) for _ in range(rng.choice([1, 3, 30]))]
    return rng.choice(
        [
            f"{'#' * rng.randint(1, 4)} {rng.choice(WORDS)}",
            " ".join(lines),
            " ".join(f"See [{line} Or not](https://a.test/{rng.choice(WORDS)}) now." for line in lines),
            "\n".join(f"- {line} {sentence(rng)}" for line in lines),
            "```text\n" + "\n".join(f"# {line}" for line in lines) + "\n```",
            "| Key | Value |\n| --- | --- |\n" + "\n".join(f"| 1 | {line} |" for line in lines),
            f"{rng.choice(WORDS)}.open(*path*)\n\n{lines[0]}",
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_selections_are_well_formed(seed):
    rng = random.Random(seed)
    pages = ["\n\n".join(random_block(rng) for _ in range(30)) for _ in range(rng.randint(1, 3))]
    max_chars, total = rng.randint(500, 4000), rng.choice([0, rng.randint(500, 6000)])
    chosen = choose_passages(
        [*map(PageText, pages)], " ".join(rng.sample([*WORDS, "zebra"], 2)), max_chars, total
    )
    assert not total or sum(len(selection.content) for selection in chosen) <= total
    for page, selection in zip(pages, chosen, strict=True):
        check(page, selection, max_chars)
        content, lines = selection.content, selection.content.splitlines()
        assert re.fullmatch(r"(?:```text```)*", "".join(line for line in lines if line.startswith("```")))
        assert content.count("[") - content.count(GAP) == len(re.findall(r"\]\(\S+\)", content))
        assert "| 1 |" not in content.partition("| Key | Value |\n| --- | --- |")[0]
        for line in filter(None, lines):
            if line[0] in "-|#":
                assert line in page.splitlines()
            elif line[0].isupper():
                assert line in page and line.endswith(".")


@pytest.mark.parametrize("seed", range(30))
def test_any_text_keeps_to_any_budget(seed):
    rng = random.Random(seed)
    scraps = [
        *"\n\n\n \t\r\0#>|-=*`[]().。İ图ก\u00a0\u2028",
        "```",
        "~~~",
        "](x)",
        "# ",
        "- ",
        "Kayak ",
        "f(x)",
        "def f():\n  ",
        "{\n  ",
        "\n}",
        "\n\n",
    ]
    for _ in range(30):
        pages = [
            "".join(rng.choices(scraps, k=rng.choice([0, 5, 80, 600]))) for _ in range(rng.randint(1, 3))
        ]
        given = [Heading(rng.randint(-5, 700), rng.randint(1, 6), "x") for _ in range(3)]
        max_chars, total = (rng.choice([0, 1, rng.randint(2, 40), rng.randint(40, 500)]) for _ in range(2))
        texts = [PageText(page, rng.choice([None, None, (), given])) for page in pages]
        chosen = choose_passages(texts, rng.choice(["kayak", "图", "x", "#", ""]), max_chars, total)
        assert not total or sum(len(selection.content) for selection in chosen) <= total
        for page, selection in zip(pages, chosen, strict=True):
            check(page, selection, max_chars)


@pytest.mark.parametrize(
    "scrap",
    ["a", "word ", "[", "](", "[a](b", "`", "*a ", " ", "\n", "> ", ". A", "a(", "图", "```\n", "# h\n", "|"],
)
def test_time_is_linear_on_monotonous_pages(scrap):
    page = "Top.\n\n" + scrap * (200_000 // len(scrap)) + "\n\nA kayak."
    start = time.process_time()
    choose(page, "kayak " + " ".join(f"word{number}" for number in range(74)), 2000)
    find_headings(page)
    assert time.process_time() - start < 5


def test_the_corpus_keeps_its_floor():
    if not benchmark.CORPUS.exists():
        pytest.skip("needs the questions in ../shared/corpus")
    sets = benchmark.load_corpus(benchmark.CORPUS).values()
    for budget, floor in ((1000, 0.65), (10000, 0.96)):
        assert mean(benchmark.measure(questions, budget)[0] for questions in sets) >= floor


@pytest.mark.parametrize(
    "query", ["def which", "tools.which", "which()", '"def which"', "`which`", "what does which do"]
)
def test_a_stop_word_that_is_a_name_is_looked_for(query):
    others = [f'def step{number}(path):\n    """One of the tools, which walks."""' for number in range(60)]
    page = "\n\n".join([*others[:40], "def which(command):\n    return find(command)", *others[40:]])
    assert "def which(command):\n    return" in choose(page, query, 300, headings=()).content


def test_a_stop_word_in_a_plain_question_is_not_looked_for():
    assert not choose(buried("Call which(x) for the path."), "which zebra is the fastest").matched


def test_the_words_of_the_query_standing_together_win():
    others = "\n\n".join(f"Each year has a day for race {number}.\n\n{filler(1)}" for number in range(9))
    answer = "The code J stands for the day of the year."
    assert answer in choose(buried(f"{others}\n\n{answer}"), "what gives day of the year", 150).content


def test_a_row_is_found_by_the_name_of_its_column():
    others = "\n\n".join(f"A kayak went by at {number}.\n\n{filler(1)}" for number in range(9))
    table = "| Boat | Draught |\n| --- | --- |\n" + "| yawl | 90 |\n" * 30 + "| kayak | 12 |"
    assert "| kayak | 12 |" in choose(buried(f"{others}\n\n{table}"), "kayak draught", 150).content


def packages(dependencies):
    needs = {f"d{number}": "1.0" for number in range(dependencies)}
    records = [{"name": f"pkg{number}", "needs": needs, "license": "MIT"} for number in range(100)]
    records[77]["license"] = "Zlib"
    return json.dumps({"packages": records}, indent=2)


@pytest.mark.parametrize("query", ["Zlib", "which package has Zlib license"])
@pytest.mark.parametrize("dependencies", [1, 12, 80])
def test_a_field_comes_with_its_own_record(query, dependencies):
    before, found, _ = choose(packages(dependencies), query, headings=()).content.partition('"Zlib"')
    assert found and re.findall(r"pkg\d+", before)[-1] == "pkg77"


def test_a_line_of_code_comes_under_its_own_function():
    bodies = [f"def step{number}(x):\n    x += 1\n\n    return x * k{number}x" for number in range(90)]
    before, found, _ = choose("\n\n".join(bodies), "k50x", 200, headings=()).content.partition("k50x")
    assert found and re.findall(r"step\d+", before)[-1] == "step50"


@pytest.mark.parametrize(("lines", "is_given"), [(25, True), (33, False)])
def test_an_announcement_comes_with_its_example_or_not_at_all(lines, is_given):
    lead = f"A kayak is launched from the slipway, with the paddle ready. {filler(1)[:100]}. Here is how:"
    example = "```\n" + "push(harder)\n" * lines + "```"
    content = choose(buried(f"{lead}\n\n{example}"), "kayak", 700 if is_given else 400).content
    assert "A kayak" in content
    assert (example in content) == is_given
    assert ("Here is how:" in content) == ("push(" in content)


def test_spare_room_is_not_spent_on_scraps():
    page = f"{filler()}\n\n1. First.\n\n   `%Z`\n\n   A zone.\n\n2. A kayak floats.\n\nFootnotes"
    assert "Footnotes" not in choose(page, "kayak", 600).content
    assert "%Z" not in choose(page, "kayak", 70).content


def test_a_name_that_occurs_once_beats_the_top_of_the_page():
    page = json.dumps(json.loads(packages(12)), separators=(",", ":"))
    assert '"Zlib"' in choose(page, "which package has Zlib license", headings=()).content


def test_a_line_to_sign_on_takes_no_time():
    start = time.process_time()
    assert "A kayak" in choose(buried(f"{'_' * 40} Signature\n\nA kayak floats."), "kayak").content
    assert time.process_time() - start < 5


@pytest.mark.parametrize("headings", [None, ()])
@pytest.mark.parametrize(
    "terms",
    [
        "**--update-refs**\n\n**--no-update-refs**",
        "-u\n\n--update[=<when>]\n\n<branch>...",
        "`os.execl(path, ...)`\n\n`os.execv(path, args)`\n\n`os.execvp(file, args)`",
        "class ast.Load\n\nclass ast.Store",
        "`-a`  \n`--echo-all`",
        "spi_commit()\nspi_rollback()",
        "ours\n\nignore-all-space",
    ],
)
def test_every_term_of_a_definition_comes_with_it(terms, headings):
    definition = "Moves the zebra along.\n\n" + filler(3) + "\n\nIt never moves a giraffe."
    page = buried(f"--quiet\n\nSay less\n\n{terms}\n\n{definition}\n\n--next\n\nAnother thing.")
    for query in ("zebra", "giraffe"):
        chosen = choose(page, query, 500, headings).content
        assert terms in chosen and query in chosen


def test_the_first_of_two_terms_finds_their_definition():
    page = buried("**--zebra**\n\n**--no-stripes**\n\nMoves it along.\n\n**--next**\n\nAnother thing.")
    assert "**--zebra**\n\n**--no-stripes**\n\nMoves it along." in choose(page, "zebra", 200).content


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
@pytest.mark.parametrize("more", [{}, {"tags": ["a}", {"b": '"['}], "note": "x " * 150}])
def test_json_on_one_line_is_cut_between_records(separators, more):
    records = [{"name": f"item{at}", **more, "price": at * 7} for at in range(300)]
    page = json.dumps({"items": records}, separators=separators)
    chosen = choose(page, "item150", 900).content
    assert json.dumps(records[150], separators=separators) in chosen
    assert chosen.count('"name"') == chosen.count('"price"')


COMPANIES = "\n".join(f"{number}\tCompany{number}\theadquarters" for number in range(600, 0, -1))


@pytest.mark.parametrize("word", ["Company51", "company512"])
def test_a_word_with_a_number_finds_its_own_row(word):
    content = choose(COMPANIES, word, 10_000).content
    assert f"\t{word.title()}\t" in content and len(content) < 2000


def test_an_absent_word_does_not_hide_one_that_starts_alike():
    assert choose(COMPANIES, "headquaxyz headquarters").matched


@pytest.mark.parametrize("word", ["Company99999", "Companyzzzz", "headquaxyz", "организмыжжжж"])
def test_a_word_that_only_starts_alike_is_no_match(word):
    assert not choose(f"{COMPANIES}\nорганизация", word).matched


@pytest.mark.parametrize(("word", "other"), [("university", "universe"), ("martin", "martinez")])
def test_the_exact_word_beats_others_with_its_stem(word, other):
    page = "\n\n".join(f"Line {at} is about the {word if at == 150 else other}." for at in range(200))
    assert "Line 150 " in choose(page, word, 200).content
