"""Shows the trees each page again, as if its names and language were unknown.

The corpus is mostly English, with telling class names. Without this the trees would only echo the first
guess, which has little to go on in a Russian page made of tables.
"""

import random
from collections.abc import Iterator

from training.examples import Example
from vera_cli.extract.model.linear import Linear

_TAGS_OF_ANY_PAGE = {"<a", "<div", "<h1", "<h2", "<li", "<p", "<table", "<td", "<tr", "<ul"}
_KNOWN_SHARES = (0.2, 0.5, 0.7)  # of the names, for an article
_KNOWN_SHARE_ELSEWHERE = 0.6  # of names and words
_WEIGHT = 0.6


def with_handicaps(examples: list[Example], linear: Linear) -> Iterator[tuple[Example, Linear]]:
    """Each example with `linear`, and most also with a model that has forgotten much of it."""
    chooser = random.Random(0)
    foreign = [_foreign(linear, share, chooser) for share in _KNOWN_SHARES]
    forgetful = [_forgetful(linear, chooser) for _ in range(4)]
    for example in examples:
        yield example, linear
        if example.page.collection in ("snippets", "manuals"):
            continue
        again = example._replace(labels=example.labels.scaled(_WEIGHT))
        if example.page.truth.get("type", "article") == "article":
            subject = example.subject._replace(
                has_author=False,
                has_date=example.subject.has_date and chooser.random() < 0.5,
                headline=example.subject.headline if chooser.random() < 0.8 else None,
            )
            yield again._replace(subject=subject), chooser.choice(foreign)
        else:
            yield again, chooser.choice(forgetful)


def _foreign(linear: Linear, share: float, chooser: random.Random) -> Linear:
    return linear._replace(
        markup=_some(linear.markup, share, chooser)
        | {clue: linear.markup[clue] for clue in _TAGS_OF_ANY_PAGE & linear.markup.keys()},
        text={clue: weight for clue, weight in linear.text.items() if not clue[-1].isalpha()},
        page_types={name: _some(weights, share, chooser) for name, weights in linear.page_types.items()},
    )


def _forgetful(linear: Linear, chooser: random.Random) -> Linear:
    return linear._replace(
        markup=_some(linear.markup, _KNOWN_SHARE_ELSEWHERE, chooser),
        text=_some(linear.text, _KNOWN_SHARE_ELSEWHERE, chooser),
    )


def _some[T](weights: dict[str, T], share: float, chooser: random.Random) -> dict[str, T]:
    return {clue: weights[clue] for clue in sorted(weights) if chooser.random() < share}
