"""Describes each candidate block to the trees, given a first guess at which blocks are content.

A block's features come in parts: its own, its section's, its page's and so on. A part maps names to values.
Blocks that share a part share one object, so that it is worked out and judged once.

`totals` defines mass, prose and candidates, and `story` the story and runs. A *group* is a box that holds
more blocks than any inside it. *Density* is mass over size, and a *share* is a fraction of the whole page's
amount. Any change here needs `python -m training`.
"""

import re
from collections import Counter, defaultdict
from itertools import compress
from operator import sub

from turbohtml import Element

from vera_cli.extract.content.blocks import HEADINGS, Block, BlockTree, Box
from vera_cli.extract.content.subject import PageSubject
from vera_cli.extract.model.forest import Part
from vera_cli.extract.model.linear import Guess, Linear
from vera_cli.extract.model.totals import ELLIPSIS, ENDINGS, Runs, Totals, find_story

_TAG_CODES = {
    "h1": 0, "h2": 1, "h3": 2, "h4": 3, "h5": 3, "h6": 3, "p": 4, "pre": 5, "blockquote": 5, "dd": 6, "dt": 6,
    "tr": 7, "td": 7, "th": 7, "li": 8, "button": 10, "figcaption": 11,
}  # fmt: skip
_OTHER_TAG = 9
_NEAR = 3  # blocks
_ABSENT = 1e4  # the distance to something that the page does not have
_LABEL = 60  # a size of text
_PRICE = re.compile(r"[$€£¥₹₽元]")
_TIME = re.compile(r":\d\d|20[012]\d| ago")


def feature_names() -> list[str]:
    """Every feature as `part.name`, in the order in which the trees number them.

    They are read off the description of a one-block page, so there is no second list to keep in step.
    """
    layout = BlockTree([Block("x", 1, 0.0, 0, "p", False, [])], [Box(Element("body"), "body", 0, 0)])
    layout.boxes[0].end = 1
    subject = PageSubject(None, None, frozenset(), False, False, [False])
    parts = Features(layout, Linear.blank().guess(layout), subject).parts()
    return [f"{part}.{name}" for part, (values,) in parts.items() for name in values]


class Features:
    """The features of one page's blocks. Only those of `candidates` are worked out."""

    def __init__(self, layout: BlockTree, guess: Guess, subject: PageSubject) -> None:
        self.blocks, self.boxes = layout
        self.guess = guess
        self.subject = subject
        self.totals = Totals(layout.blocks, guess.chances, subject.keywords)
        self.candidates = self.totals.candidates
        boxes = self.boxes
        self.around = around = [0]  # for each box, the group around it
        for box in boxes[1:]:
            parent = boxes[box.parent]
            around.append(
                around[box.parent] if parent.start == box.start and parent.end == box.end else box.parent
            )
        # Boxes of one slot have the same tags and first classes all the way from the root.
        numbers: dict[tuple[int, str], int] = {}
        self.slots = slots = [-1]
        for box, name in zip(boxes[1:], guess.names[1:], strict=True):
            slots.append(numbers.setdefault((slots[box.parent], name.partition(" ")[0]), len(numbers)))
        own_boxes = [block.box for block in self.blocks]
        self.groups = [own if boxes[own].end - boxes[own].start > 1 else around[own] for own in own_boxes]
        self.story = find_story(self.totals, guess.chances, self.groups)
        self.runs = Runs(self.totals, guess.chances)

    def parts(self) -> dict[str, list[Part]]:
        """For each kind of part, that part of every candidate."""
        own_boxes = [self.blocks[index].box for index in self.candidates]
        inner, middle, outer = self._group_parts()
        return {
            "block": self._block_parts(),
            "inner": inner,
            "middle": middle,
            "outer": outer,
            "branch": self._branch_parts(own_boxes),
            "kinship": self._kinship_parts(),
            "peers": self._peer_parts(own_boxes),
            "section": self._section_parts(),
            "page": [self._page_part()] * len(own_boxes),
        }

    def _block_parts(self) -> list[Part]:
        """The block itself, its neighbours, and its place on the page."""
        blocks, guess, totals = self.blocks, self.guess, self.totals
        headline, summary = self.subject.headline, self.subject.summary
        keywords = len(self.subject.keywords) + 1
        copies = Counter([block.text for block in blocks])
        page_mass, mass_before_headline = totals.page_mass, totals.mass_before[headline or 0]
        # Padded, so that a neighbour or a window may lie past the end of the page.
        chances = [*guess.chances, 0.0]
        mass = totals.mass_before + [page_mass] * _NEAR
        size = totals.size_before + [totals.page_size] * _NEAR
        runs, first, last = self.runs, self.story.start, self.story.end - 1
        rest = list(map(sub, totals.size_before, totals.mass_before))
        parts: list[Part] = []
        for index in self.candidates:
            text, own_size, linked, box, tag, _, _ = blocks[index]
            end = index + 1
            near = end + _NEAR
            parts.append({
                # The first guess, and what it was made of.
                "previous_chance": chances[index - 1],
                "chance": chances[index],
                "next_chance": chances[index + 1],
                "markup_score": guess.markup[index],
                "wording_score": guess.wording[index],
                "worst_name_score": guess.worst_name[box],  # low inside a "sidebar", however deep
                # The text.
                "size": own_size,
                "link_fraction": linked,
                "ending": ELLIPSIS if text.endswith("...") else ENDINGS.get(text[-1], 0),
                "keyword_fraction": totals.keyword_counts[index] / keywords,  # of the page's keywords
                "tag": _TAG_CODES.get(tag, _OTHER_TAG),
                "copies": copies[text],  # blocks with this text, itself included
                "blocks_since_first_copy": totals.since_first_copy[index],
                # The _NEAR blocks after it.
                "density_near_after": (mass[near] - mass[end]) / (size[near] - size[end] + 1),
                # Its place. A distance is negative above the headline or summary.
                "mass_share_before": mass[index] / page_mass,
                "mass_share_after": 1 - mass[end] / page_mass,
                "mass_since_headline": mass[index] - mass_before_headline,
                "blocks_since_headline": _ABSENT if headline is None else index - headline,
                "blocks_since_summary": _ABSENT if summary is None else index - summary,
                "blocks_since_story": index - first if index < first else index - last if index > last else 0,
                # The text between it and the story that is expected not to be content.
                "rest_to_story": rest[first] - rest[index + 1] if index < first
                                 else rest[index] - rest[last + 1] if index > last else -1,
                # As a fraction of the best run's worth.
                "run_through": (runs.before[index] + runs.worth[index] + runs.after[index]) / runs.best,
            })  # fmt: skip
        return parts

    def _group_parts(self) -> list[list[Part]]:
        """The three innermost groups around the block."""
        inner = [self.groups[index] for index in self.candidates]
        middle = [self.around[box] for box in inner]
        outer = [self.around[box] for box in middle]
        parts = {box: self._group_part(box) for box in {*inner, *middle, *outer}}
        return [[parts[box] for box in level] for level in (inner, middle, outer)]

    def _group_part(self, box: int) -> Part:
        totals = self.totals
        start, end = self.boxes[box].start, self.boxes[box].end
        count = end - start
        size = totals.size_before[end] - totals.size_before[start]
        mass = totals.mass_before[end] - totals.mass_before[start]
        return {
            "density": mass / size,
            "mass_share": mass / totals.page_mass,
            "size": size,
            "size_per_block": size / count,
            "link_fraction": (totals.linked_before[end] - totals.linked_before[start]) / size,
            "prose_share": (totals.prose_before[end] - totals.prose_before[start]) / totals.page_prose,
            # Text that already appeared higher on the page.
            "repeated_fraction": (totals.repeated_before[end] - totals.repeated_before[start]) / size,
            # The fractions of its blocks that follow an image, and that end as a sentence does.
            "images_per_block": (totals.images_before[end] - totals.images_before[start]) / count,
            "full_stops_per_block": (totals.full_stops_before[end] - totals.full_stops_before[start]) / count,
            "keyword_share": (totals.keywords_before[end] - totals.keywords_before[start])
            / totals.page_keywords,
            "best_name_score": self.guess.best_name[box],  # high inside an "article-body", however deep
        }

    def _kinship_parts(self) -> list[Part]:
        """How the block's innermost group stands to the story's."""
        around, size_before = self.around, self.totals.size_before
        story, start, end, prose = self.story
        known = {
            story: (story, 0)
        }  # by group, the innermost one around the story too, and the steps up to it
        group = story
        while group:
            group = around[group]
            known[group] = group, 0
        own_groups = [self.groups[index] for index in self.candidates]
        parts: dict[int, Part] = {}
        for own in set(own_groups):
            path = [own]
            while path[-1] not in known:
                path.append(around[path[-1]])
            common, steps = known[path.pop()]
            for group in reversed(path):
                steps += 1
                known[group] = common, steps
            box = self.boxes[common]
            parts[own] = {
                "prose_ratio": prose.get(own, 0) / prose[story],
                "common_size_ratio": (size_before[box.end] - size_before[box.start])
                / (size_before[end] - size_before[start]),
                "steps": steps,
            }
        return [parts[group] for group in own_groups]

    def _branch_parts(self, own_boxes: list[int]) -> list[Part]:
        """Where the block's ancestors leave the trunk: the boxes that hold over half of the page's mass."""
        boxes, totals = self.boxes, self.totals
        headline = self.subject.headline or 0
        root: Part = {
            "fork_mass_share": 1.0,  # the fork is the innermost ancestor that is on the trunk
            "fork_size_share": 1.0,
            "mass_share": 0.0,  # of the outermost ancestor that is off the trunk
            "depth": 0,  # steps from the fork, not counting mere wrappers
            "headline_mass_share": 1.0,  # of the innermost ancestor that also holds the headline
            "in_main": 0,  # 1 inside the main landmark, -1 outside it, 0 if there is none
            "in_article": 0,  # 1 if the nearest <article> holds the headline, -1 if it does not, 0 if none
        }
        main = self.subject.main
        root["in_main"] = -1 if main else 0
        parts = [root]
        for box in boxes[1:]:
            start, end, parent, part = box.start, box.end, boxes[box.parent], parts[box.parent]
            only_wraps = parent.start == start and parent.end == end
            if not only_wraps or box.tag == "article" or box is main:
                part = part.copy()
                if box is main:
                    part["in_main"] = 1
                share = (totals.mass_before[end] - totals.mass_before[start]) / totals.page_mass
                has_headline = start <= headline < end
                if has_headline:
                    part["headline_mass_share"] = share
                if box.tag == "article":
                    part["in_article"] = 1 if has_headline else -1
                if share > 0.5:
                    part["fork_mass_share"] = share
                    part["fork_size_share"] = (
                        totals.size_before[end] - totals.size_before[start]
                    ) / totals.page_size
                elif not only_wraps:
                    if not part["depth"]:
                        part["mass_share"] = share
                    part["depth"] += 1
            parts.append(part)
        return [parts[box] for box in own_boxes]

    def _peer_parts(self, own_boxes: list[int]) -> list[Part]:
        """The block and its peers, which one slot of the page's template made, such as teasers' titles."""
        slots = self.slots
        peers = defaultdict(list)
        for index, block in enumerate(self.blocks):
            peers[slots[block.box]].append(index)
        own_slots = [slots[box] for box in own_boxes]
        parts = {slot: self._peer_part(peers[slot]) for slot in set(own_slots)}
        return [parts[slot] for slot in own_slots]

    def _peer_part(self, peers: list[int]) -> Part:
        totals, count = self.totals, len(peers)
        mass = sum(map(totals.masses.__getitem__, peers))
        size = sum(map(totals.sizes.__getitem__, peers))
        return {
            "density": mass / size,
            "mass_share": mass / totals.page_mass,
            "count": count,
            "size_per_block": size / count,
            "spread": (peers[-1] - peers[0] + 1) / count,  # 1 if no other block comes between them
        }

    def _section_parts(self) -> list[Part]:
        """The block's section, which runs from a heading, or the top of the page, to the next heading."""
        totals = self.totals
        starts = [index for index, block in enumerate(self.blocks) if block.tag in HEADINGS or not index]
        prose_before_headline = totals.prose_before[self.subject.headline or 0]
        parts: list[Part] = []  # for each block
        for start, end in zip(starts, [*starts[1:], len(self.blocks)], strict=True):
            size = totals.size_before[end] - totals.size_before[start]
            part = {
                "heading_chance": self.guess.chances[start],
                "heading_wording_score": self.guess.wording[start],  # low for "Related posts"
                "density": (totals.mass_before[end] - totals.mass_before[start]) / size,
                "size": size,
                "prose_since_headline": totals.prose_before[start] - prose_before_headline,
                "prose_share_before": totals.prose_before[start] / totals.page_prose,
            }
            parts += [part] * (end - start)
        return [parts[index] for index in self.candidates]

    def _page_part(self) -> Part:
        """The whole page, since what counts as content depends on what kind of page it is."""
        totals, in_comments = self.totals, self.subject.comments
        mass, size = totals.page_mass, totals.page_size
        group, start, end, prose = self.story
        story_mass = totals.mass_before[end] - totals.mass_before[start]
        headline = self.subject.headline
        tags = Counter([block.tag for block in self.blocks])
        labels = "\n".join([block.text for block in self.blocks if block.size < _LABEL])
        return {
            "mass": mass,
            "density": mass / size,
            "mass_per_prose": mass / totals.page_prose,
            "heaviest_block_share": max(totals.masses) / mass,
            "blocks": len(self.blocks),
            "mass_outside_comments": mass - sum(compress(totals.masses, in_comments)),
            "comments_size_share": sum(compress(totals.sizes, in_comments)) / size,
            "has_author": self.subject.has_author,
            "has_date": self.subject.has_date,
            "headings": sum(map(tags.__getitem__, HEADINGS)),
            "buttons": tags["button"],
            "prices": len(_PRICE.findall(labels)),
            "times": len(_TIME.findall(labels)),
            "best_run": self.runs.best,
            "story_prose": prose[group],
            "story_blocks": end - start,
            "story_mass_share": story_mass / mass,
            "story_density": story_mass / (totals.size_before[end] - totals.size_before[start]),
            "story_keyword_share": (totals.keywords_before[end] - totals.keywords_before[start])
            / totals.page_keywords,
            "size_from_headline_to_story": _ABSENT
            if headline is None
            else totals.size_before[start] - totals.size_before[headline],
            "rival_story": sorted([0.0, *prose.values()])[-2] / prose[group],
            # How much its markup looks like that of each type of page, in log-odds.
            **{f"{page_type}_score": score for page_type, score in self.guess.page_types.items()},
        }
