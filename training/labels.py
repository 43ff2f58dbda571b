"""Works out from a page's right answer which of its blocks belong to the content."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from training.corpus import Page
from vera_cli.extract.content.blocks import Block

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
_SEED = 3  # words that start a match
_OFTEN_CUT_SHORT = ("documentation", "forum")
_RUNNING_TEXT = ("p", "pre", "dt", "dd", "tr", "li", "h2", "h3", "h4")
_LONG_OMISSION = 2000
_MOST_REPEATS = 30
_PASSAGE_WEIGHT = 0.04
_MOZILLA_WEIGHT = 0.7
_HEAVIEST_PAGE = 2  # so that a long page with a short answer cannot outvote the others


class Labels(NamedTuple):
    """For each block: the share of it that is content, and how much a mistake on it costs."""

    targets: list[float]
    weights: list[float]

    def scaled(self, factor: float) -> Labels:
        return Labels(self.targets, [weight * factor for weight in self.weights])


def label_blocks(page: Page, blocks: list[Block]) -> Labels:
    """Labels the blocks by matching their text with the page's right answer."""
    if page.collection == "snippets":
        return _label_passages(blocks, page.truth["with"], page.truth["without"])
    content = page.truth["content"] or ""
    words = [_words(block.text) for block in blocks]
    matched = _match_runs(words, _words(content))
    _match_short_lines(words, matched, content)
    wanted = len(_words(content))
    # An answer that is mostly not in the page's text teaches nothing.
    scale = 1 / (wanted + 100) if sum(matched) > 0.4 * wanted > 0 else 0.0
    scale *= _MOZILLA_WEIGHT if page.collection == "mozilla" else 1
    weights = [min((len(own) + 2) * scale, 0.3) for own in words]
    if page.truth.get("type") in _OFTEN_CUT_SHORT:
        _doubt_omissions(blocks, matched, weights)
    excess = max(sum(weights) / _HEAVIEST_PAGE, 1)
    return Labels(
        [count / max(len(own), 1) for count, own in zip(matched, words, strict=True)],
        [weight / excess for weight in weights],
    )


def _doubt_omissions(blocks: list[Block], matched: list[int], weights: list[float]) -> None:
    """Lowers the weight of running text, where the answer leaves much of it out.

    Answers for long manuals and threads skip or stop early, and a reader must not learn to do that.
    """
    start = next((index for index, count in enumerate(matched) if count), len(blocks))
    omitted = [
        index
        for index, block in enumerate(blocks[start:], start)
        if not matched[index] and block.tag in _RUNNING_TEXT and block.linked < 0.5
    ]
    if sum(blocks[index].size for index in omitted) > _LONG_OMISSION:
        for index in omitted:
            weights[index] *= 0.1


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _label_passages(blocks: list[Block], wanted: list[str], unwanted: list[str]) -> Labels:
    labels = Labels([0.0] * len(blocks), [0.0] * len(blocks))
    for target, passages in ((0.0, unwanted), (1.0, wanted)):
        for passage in passages:
            passage = " ".join(passage.split())
            holders = [index for index, block in enumerate(blocks) if passage in block.text]
            if target and len(holders) > 1:  # only one of the copies is content
                continue
            for index in holders:
                labels.targets[index] = target
                labels.weights[index] = _PASSAGE_WEIGHT / len(holders)
    return labels


def _match_runs(blocks: list[list[str]], answer: list[str]) -> list[int]:
    """Counts each block's words in runs shared with the answer. Longer runs claim its words first."""
    page = [word for block in blocks for word in block]
    owners = [index for index, block in enumerate(blocks) for _ in block]
    places = defaultdict(list)
    for place in range(len(answer) - _SEED + 1):
        places[tuple(answer[place : place + _SEED])].append(place)
    runs = []
    for start in range(len(page) - _SEED + 1):
        for place in places.get(tuple(page[start : start + _SEED]), [])[:_MOST_REPEATS]:
            if start and place and page[start - 1] == answer[place - 1]:
                continue
            length, longest = _SEED, min(len(page) - start, len(answer) - place)
            while length < longest and page[start + length] == answer[place + length]:
                length += 1
            runs.append((-length, start, place))
    page_free, answer_free = [True] * len(page), [True] * len(answer)
    matched = [0] * len(blocks)
    for negative_length, start, place in sorted(runs):
        free = [
            step for step in range(-negative_length) if page_free[start + step] and answer_free[place + step]
        ]
        if len(free) >= _SEED:
            for step in free:
                page_free[start + step] = answer_free[place + step] = False
                matched[owners[start + step]] += 1
    return matched


def _match_short_lines(blocks: list[list[str]], matched: list[int], answer: str) -> None:
    """Gives lines too short for a run to the equal blocks that are nearest to other content."""
    lines = Counter(tuple(words) for line in answer.splitlines() if 0 < len(words := _words(line)) < _SEED)
    lines.subtract(tuple(block) for block, count in zip(blocks, matched, strict=True) if count)
    candidates = [
        index for index, block in enumerate(blocks) if not matched[index] and lines[tuple(block)] > 0
    ]
    support = {index: sum(matched[max(index - 4, 0) : index + 5]) for index in candidates}
    for index in sorted(candidates, key=support.__getitem__, reverse=True):
        if support[index] and lines[tuple(blocks[index])] > 0:
            lines[tuple(blocks[index])] -= 1
            matched[index] = len(blocks[index])
