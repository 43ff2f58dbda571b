"""Prepares pages for fitting."""

import copy
import random
from collections import Counter
from typing import NamedTuple

from training.corpus import Page
from training.labels import Labels, label_blocks
from vera_cli.extract.article import Article
from vera_cli.extract.content.blocks import BlockTree, read_layout
from vera_cli.extract.content.boilerplate import remove_boilerplate
from vera_cli.extract.content.subject import PageSubject, find_subject
from vera_cli.extract.content.visibility import body_to_search
from vera_cli.extract.html import remove_unkept
from vera_cli.extract.metadata.fields import read_metadata
from vera_cli.extract.parsing import parse_html

_PAGES_IN_FULL = 3
_PRODUCT_WEIGHT = 2  # the type that is read worst
_SHORT_SIZES = (500, 900, 1500, 2500)
_SHORT_WEIGHT = 0.5


class Example(NamedTuple):
    """A page as the engine sees it, with a label for each block."""

    page: Page
    article: Article
    layout: BlockTree
    subject: PageSubject
    labels: Labels


def prepare(pages: list[Page]) -> list[Example]:
    """Cleans, cuts and labels each page that has any text."""
    examples = []
    pages_of_site = Counter(page.site for page in pages)
    for page in pages:
        document = parse_html(page.html)
        body = body_to_search(document)
        remove_boilerplate(body)
        layout = read_layout(body)
        if layout.blocks:
            article = read_metadata(document, page.url)
            subject = find_subject(layout, article)
            # A site with many pages is still one template.
            importance = min(_PAGES_IN_FULL / pages_of_site[page.site], 1) ** 0.5
            importance *= _PRODUCT_WEIGHT if page.truth.get("type") == "product" else 1
            labels = label_blocks(page, layout.blocks).scaled(importance)
            examples.append(Example(page, article, layout, subject, labels))
    return examples


def shortened_copy(example: Example) -> Example | None:
    """The same article cut to a few paragraphs, and sometimes without most of its surroundings.

    The corpus has mostly long articles on busy pages, while news items are short and personal pages bare.
    """
    page, article, (blocks, boxes), _, (targets, _) = example
    if page.collection == "snippets" or page.truth.get("type", "article") != "article":
        return None
    chooser = random.Random(page.truth["id"])
    content = [index for index, target in enumerate(targets) if target > 0.5]
    room = chooser.choice(_SHORT_SIZES)
    if sum(blocks[index].size for index in content) < 2 * room:
        return None
    answer = []
    for index in content:
        if room > 0:
            answer.append(index)
            room -= blocks[index].size
    reach = chooser.choice((4, 15, len(blocks), len(blocks)))
    kept = [
        answer[0] - reach <= index <= answer[-1] or content[-1] < index <= content[-1] + reach
        for index in range(len(blocks))
    ]
    body = copy.deepcopy(boxes[0].element)
    remove_unkept(read_layout(body), kept)
    layout = read_layout(body)
    page = page._replace(truth=page.truth | {"content": "\n".join(blocks[index].text for index in answer)})
    labels = label_blocks(page, layout.blocks).scaled(_SHORT_WEIGHT)
    return Example(page, article, layout, find_subject(layout, article), labels)
