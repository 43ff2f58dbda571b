"""Ties each feature's name to its value, and the model file to the names."""

import json
from itertools import combinations
from pathlib import Path

import pytest

from vera_cli.extract.article import Article
from vera_cli.extract.content.blocks import read_layout
from vera_cli.extract.content.subject import find_subject
from vera_cli.extract.model.classifier import MODEL_PATH, Model
from vera_cli.extract.model.features import Features, feature_names
from vera_cli.extract.model.linear import Linear
from vera_cli.extract.parsing import parse_html

PAGE = """<body><div class=top><a href=/>The Valley Post</a></div><p>Share this bridge story.</p>
<div class=page><main><article class=story>
  <header><h1>Stone bridge to be rebuilt</h1><div>From the town hall...</div></header>
  <p>The council voted on Tuesday to rebuild the old stone bridge, closed since the spring floods came.</p>
  <p>Engineers said that the foundations could be saved, but that the work would take eighteen months and
  cost far more than the first estimate had suggested, since two of the three arches must come down.</p>
  <p>Shopkeepers on the east bank, who say that their takings have halved, welcomed the decision.</p>
  <h2>What comes next</h2>
  <p>The county will pay for two thirds of the project, and the rest is to come from the town's reserves.</p>
</article></main>
<div class=sidebar><h2>Related stories</h2><p>Chosen by the desk</p><div class=cards>
  <article class=card><img src=a.png><p>Ferry fares will rise in <a href=/a>May</a>, says the harbour
    master, who blames the price of diesel and new ropes.</p><p>Share this bridge story.</p></article>
  <article class=card><img src=b.png><p>A <a href=/b>stone wall</a> fell on the lane...</p>
    <div class=tools><img src=c.png><p>Share this bridge story.</p>
    <button>Replies: 12</button></div></article>
</div></div></div>
<div id=comments><h3>Two replies</h3><button>$$$$$$ 9:30 9:45 9:50</button>
  <p>Who pays for the stone they lost?</p></div>
Back to the top"""
ARTICLE = Article(
    title="Stone bridge to be rebuilt",
    description="The council voted on Tuesday to rebuild the old stone bridge",
    author="The desk",
)
# Weights of our own, so that retraining the shipped model moves none of the values.
LINEAR = Linear(
    markup={
        "page": [0.1, 0.1],
        "story": [0.9, 1.3],
        "sidebar": [-0.4, -0.8],
        "card": [0.3, 0.2],
        "tools": [-0.2, 0.6],
        "<p": [0.5, 0.1],
    },
    text={"the": 0.4, "share": -0.7, "related": -1.1, "next": 0.3},
    shape={},
    page_types={
        "article": {"story": 3},
        "forum": {"comments": 2},
        "listing": {"card": 1},
        "manual": {"tools": 4},
        "product": {"story": -2},
        "service": {"sidebar": -1},
    },
)
# Each feature's value for "From the town hall", "The county", "Ferry fares", the last "Share" and "Back to".
BLOCKS = (3, 8, 11, 14, 19)
PINNED = {
    "block.previous_chance": (0.732, 0.78, 0.593, 0.646, 0.674),
    "block.chance": (0.757, 0.877, 0.645, 0.616, 0.541),
    "block.next_chance": (0.878, 0.282, 0.556, 0.534, 0),
    "block.markup_score": (1.003, 1.733, 0.488, 0.736, 0),
    "block.wording_score": (0.133, 0.231, 0.111, -0.265, 0.163),
    "block.worst_name_score": (0, 0, -0.358, -0.358, 0),
    "block.size": (21, 100, 100, 24, 15),
    "block.link_fraction": (0, 0, 0.03, 0, 0),
    "block.ending": (-1, 3, 3, 3, 0),
    "block.keyword_fraction": (0, 0, 0, 0.125, 0),
    "block.tag": (9, 4, 4, 4, 9),
    "block.copies": (1, 1, 1, 3, 1),
    "block.blocks_since_first_copy": (0, 0, 0, 13, 0),
    "block.density_near_after": (0.866, 0.593, 0.603, 0.497, 0.0),
    "block.mass_share_before": (0.061, 0.603, 0.755, 0.901, 0.988),
    "block.mass_share_after": (0.915, 0.268, 0.15, 0.077, 0.0),
    "block.mass_since_headline": (19.022, 384.316, 486.906, 585.476, 644.372),
    "block.blocks_since_headline": (1, 6, 9, 12, 17),
    "block.blocks_since_summary": (-1, 4, 7, 10, 15),
    "block.blocks_since_story": (-1, 0, 3, 6, 11),
    "block.rest_to_story": (0, -1, 18.101, 75.531, 116.635),
    "block.run_through": (0.996, 0.996, 0.996, 0.996, 0.988),
    "inner.density": (0.743, 0.857, 0.628, 0.59, 0.755),
    "inner.mass_share": (0.052, 0.7, 0.115, 0.031, 1.0),
    "inner.size": (47, 551, 124, 35, 894),
    "inner.size_per_block": (23.5, 78.714, 62, 17.5, 44.7),
    "inner.link_fraction": (0, 0, 0.024, 0, 0.031),
    "inner.prose_share": (0, 0.829, 0.169, 0, 0.998),
    "inner.repeated_fraction": (0, 0, 0.194, 0.686, 0.054),
    "inner.images_per_block": (0, 0, 0.5, 0.5, 0.15),
    "inner.full_stops_per_block": (0.5, 0.714, 1, 0.5, 0.55),
    "inner.keyword_share": (0.214, 0.571, 0.071, 0.071, 0.929),
    "inner.best_name_score": (0.751, 0.751, 0.115, 0.346, 0),
    "middle.density": (0.857, 0.782, 0.624, 0.617, 0.755),
    "middle.mass_share": (0.7, 0.898, 0.177, 0.061, 1.0),
    "middle.size": (551, 775, 191, 67, 894),
    "middle.size_per_block": (78.714, 55.357, 38.2, 22.333, 44.7),
    "middle.link_fraction": (0, 0.017, 0.068, 0.149, 0.031),
    "middle.prose_share": (0.829, 0.998, 0.169, 0, 0.998),
    "middle.repeated_fraction": (0, 0.062, 0.251, 0.358, 0.054),
    "middle.images_per_block": (0, 0.214, 0.6, 0.667, 0.15),
    "middle.full_stops_per_block": (0.714, 0.643, 0.8, 0.667, 0.55),
    "middle.keyword_share": (0.571, 0.786, 0.214, 0.143, 0.929),
    "middle.best_name_score": (0.751, 0.058, 0.058, 0.115, 0),
    "outer.density": (0.782, 0.755, 0.599, 0.624, 0.755),
    "outer.mass_share": (0.898, 1.0, 0.199, 0.177, 1.0),
    "outer.size": (775, 894, 224, 191, 894),
    "outer.size_per_block": (55.357, 44.7, 32, 38.2, 44.7),
    "outer.link_fraction": (0.017, 0.031, 0.058, 0.068, 0.031),
    "outer.prose_share": (0.998, 0.998, 0.169, 0.169, 0.998),
    "outer.repeated_fraction": (0.062, 0.054, 0.214, 0.251, 0.054),
    "outer.images_per_block": (0.214, 0.15, 0.429, 0.6, 0.15),
    "outer.full_stops_per_block": (0.643, 0.55, 0.571, 0.8, 0.55),
    "outer.keyword_share": (0.786, 0.929, 0.214, 0.214, 0.929),
    "outer.best_name_score": (0.058, 0, 0.058, 0.058, 0),
    "branch.fork_mass_share": (0.7, 0.7, 0.898, 0.898, 1),
    "branch.fork_size_share": (0.616, 0.616, 0.867, 0.867, 1),
    "branch.mass_share": (0.052, 0.13, 0.199, 0.199, 0),
    "branch.depth": (2, 1, 4, 5, 0),
    "branch.headline_mass_share": (0.052, 0.7, 0.898, 0.898, 1),
    "branch.in_main": (1, 1, -1, -1, -1),
    "branch.in_article": (1, 1, -1, -1, 0),
    "kinship.prose_ratio": (0, 1, 0.157, 0, 0),
    "kinship.common_size_ratio": (1.093, 1.093, 1.538, 1.538, 1.774),
    "kinship.steps": (1, 0, 3, 4, 0),
    "peers.density": (0.757, 0.87, 0.632, 0.616, 0.541),
    "peers.mass_share": (0.024, 0.631, 0.146, 0.022, 0.012),
    "peers.count": (1, 4, 3, 1, 1),
    "peers.size_per_block": (21, 122.25, 52, 24, 15),
    "peers.spread": (1, 1.25, 1, 1, 1),
    "section.heading_chance": (0.732, 0.78, 0.282, 0.282, 0.5),
    "section.heading_wording_score": (0, 0.134, -0.55, -0.55, 0),
    "section.density": (0.855, 0.864, 0.599, 0.599, 0.579),
    "section.size": (436, 115, 224, 224, 80),
    "section.prose_since_headline": (0, 389, 489, 489, 589),
    "section.prose_share_before": (0, 0.659, 0.829, 0.829, 0.998),
    "page.mass": (674.646, 674.646, 674.646, 674.646, 674.646),
    "page.density": (0.755, 0.755, 0.755, 0.755, 0.755),
    "page.mass_per_prose": (1.143, 1.143, 1.143, 1.143, 1.143),
    "page.heaviest_block_share": (0.255, 0.255, 0.255, 0.255, 0.255),
    "page.blocks": (20, 20, 20, 20, 20),
    "page.mass_outside_comments": (636.402, 636.402, 636.402, 636.402, 636.402),
    "page.comments_size_share": (0.073, 0.073, 0.073, 0.073, 0.073),
    "page.has_author": (1, 1, 1, 1, 1),
    "page.has_date": (0, 0, 0, 0, 0),
    "page.headings": (4, 4, 4, 4, 4),
    "page.buttons": (2, 2, 2, 2, 2),
    "page.prices": (6, 6, 6, 6, 6),
    "page.times": (3, 3, 3, 3, 3),
    "page.best_run": (265.44, 265.44, 265.44, 265.44, 265.44),
    "page.story_prose": (474.285, 474.285, 474.285, 474.285, 474.285),
    "page.story_blocks": (5, 5, 5, 5, 5),
    "page.story_mass_share": (0.648, 0.648, 0.648, 0.648, 0.648),
    "page.story_density": (0.867, 0.867, 0.867, 0.867, 0.867),
    "page.story_keyword_share": (0.357, 0.357, 0.357, 0.357, 0.357),
    "page.size_from_headline_to_story": (47, 47, 47, 47, 47),
    "page.rival_story": (0.157, 0.157, 0.157, 0.157, 0.157),
    "page.article_score": (0.548, 0.548, 0.548, 0.548, 0.548),
    "page.forum_score": (0.365, 0.365, 0.365, 0.365, 0.365),
    "page.listing_score": (0.183, 0.183, 0.183, 0.183, 0.183),
    "page.manual_score": (0.73, 0.73, 0.73, 0.73, 0.73),
    "page.product_score": (-0.365, -0.365, -0.365, -0.365, -0.365),
    "page.service_score": (-0.183, -0.183, -0.183, -0.183, -0.183),
}


def features_of_page():
    layout = read_layout(parse_html(PAGE).select_one("body"))
    features = Features(layout, LINEAR.guess(layout), find_subject(layout, ARTICLE))
    features.candidates = list(BLOCKS)
    # By position, as the trees read them.
    rows = [
        [value for part in parts for value in part.values()]
        for parts in zip(*features.parts().values(), strict=True)
    ]
    return dict(zip(feature_names(), zip(*rows, strict=True), strict=True))


def close_to(values):
    return pytest.approx(values, abs=0.001)


def test_each_name_has_its_value():
    assert features_of_page() == {name: close_to(values) for name, values in PINNED.items()}


def test_the_pinned_values_would_show_any_swap():
    assert [
        (one, other)
        for one, other in combinations(PINNED, 2)
        if PINNED[one] == pytest.approx(PINNED[other], abs=0.002)
    ] == []


@pytest.fixture
def shipped():
    return json.loads(Path(MODEL_PATH).read_text(encoding="utf-8"))


def test_the_shipped_model_names_the_features(shipped):
    assert shipped["features"] == feature_names()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda names: [names[1], names[0], *names[2:]], "0 is 'block.chance' in the model and 'block.prev"),
        (lambda names: ["block.colour", *names[1:]], "0 is 'block.colour' in the model"),
        (lambda names: names[:-1], "None in the model and 'page.service_score' in the code"),
        (lambda names: [*names, "page.colour"], "'page.colour' in the model and None in the code"),
    ],
    ids=["swapped", "renamed", "missing", "extra"],
)
def test_a_model_with_other_features_is_refused(shipped, change, complaint):
    with pytest.raises(ValueError, match=complaint):
        Model.from_json(shipped | {"features": change(shipped["features"])})


def test_a_model_without_names_is_refused(shipped):
    del shipped["features"]
    with pytest.raises(ValueError, match="Rebuild the model"):
        Model.from_json(shipped)
