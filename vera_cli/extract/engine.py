"""Cuts a page's body down to its main content."""

from collections.abc import Callable
from itertools import accumulate

from turbohtml import Element

from vera_cli.extract.article import Article
from vera_cli.extract.content.blocks import BLOCK_TAGS, BlockTree, read_layout
from vera_cli.extract.content.boilerplate import remove_boilerplate
from vera_cli.extract.content.choice import choose_blocks, choose_pictures
from vera_cli.extract.content.selection import Selection
from vera_cli.extract.content.subject import find_subject
from vera_cli.extract.model.classifier import Model, shipped_model


def keep_content(
    body: Element,
    article: Article,
    model: Model | None = None,
    with_pictures: bool = False,
) -> bool:
    """Removes all but the main content from `body`. Returns False if nothing in it looks like content."""
    remove_boilerplate(body)
    layout = read_layout(body)
    if not layout.blocks:
        return False
    subject = find_subject(layout, article)
    verdict = (model or shipped_model()).judge(layout, subject)
    page = Selection(layout, verdict.chances, subject)
    choose_blocks(page, verdict.manual_score)
    if not any(page.kept):
        return False
    if with_pictures:
        _remove_unkept_around(choose_pictures(page), layout, page.kept)
    else:
        remove_unkept(layout, page.kept)
    return True


def _remove_unkept_around(pictures: set[Element], layout: BlockTree, kept: list[bool]) -> None:
    for picture in layout.boxes[0].element.select("img"):
        if picture not in pictures:
            picture.extract()
    remove_unkept(layout, kept, lambda element: element.select_one("img") is not None)


def remove_unkept(
    layout: BlockTree, kept: list[bool], spares: Callable[[Element], bool] | None = None
) -> None:
    """Empties the blocks that are not kept, in the tree that `layout` was read from.

    An element that `spares` accepts loses only its text.
    """
    totals = [0, *accumulate(kept)]
    emptied = [False] * len(layout.boxes)
    for index, box in enumerate(layout.boxes):
        if emptied[box.parent]:
            emptied[index] = True
        elif (
            totals[box.start] == totals[box.end]
            and box.tag in BLOCK_TAGS
            and not (spares and spares(box.element))
        ):
            # The element stays, to keep the text on its two sides apart and a table's columns in line.
            box.element.clear()
            emptied[index] = True
    for block, keep in zip(layout.blocks, kept, strict=True):
        if not keep and not emptied[block.box]:
            for node in block.nodes:
                node.data = ""
