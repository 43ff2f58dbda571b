"""Tells where a page's content is from what surrounds it: menus, footers and teasers for other pages.

A watch reports a change anywhere but in the surroundings, so a block that is in doubt belongs to the content.
"""

import re
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate

from vera_cli.extract.article import Area
from vera_cli.extract.content.blocks import HEADINGS, Block, BlockTree, Box
from vera_cli.extract.content.choice import PRICE
from vera_cli.extract.content.furniture import name_words

_PROSE = 80  # sizes of text
_BUTTON = 20
_STORY = 600
_NEARLY_ALL = 0.85
_ALERT_BLOCKS = 6
_CARD_BLOCKS = 15
_NO_PAGE = re.compile(r"^(?:tel|mailto):|\.(?:pdf|docx?|xlsx?|od[st]|csv|zip|ics)(?:$|[?#])", re.IGNORECASE)


class _Zone(IntEnum):  # the operators of IntFlag are far slower
    """What an element's tag, role, name or shape says of all that it holds."""

    MAIN = 1 << 0
    LANDMARK = 1 << 1  # a declared menu or footer
    MENU = 1 << 2
    SIDE = 1 << 3  # its words count, but not its links
    TEASERS = 1 << 4
    COMMENTS = 1 << 5
    FIRM = 1 << 6  # its name holds though it has no links, as that of a footer or an advertisement does
    ALERT = 1 << 7
    CARD = 1 << 8  # one of several like boxes, each with a link
    GAP = 1 << 9  # it has content on both sides, or is the like of a card that the reader kept
    BESIDE_TEXT = 1 << 10  # nothing but links, next to a paragraph


_NAMES = {
    _Zone.MENU: "breadcrumb breadcrumbs footer megamenu menu nav navbar navigation submenu",
    _Zone.TEASERS: "ads advert advertisement consent cookie gdpr outbrain popular recirc "
    "recommendations recommended related similar sponsored taboola teaser trending upsell upsells viewed",
    _Zone.SIDE: "aside complementary dialog modal popup sidebar",
    _Zone.COMMENTS: "comment comments",
    _Zone.FIRM: "ads advert advertisement consent contentinfo cookie footer form gdpr sponsored",
    _Zone.ALERT: "alert announcement announcements emergency notice warning",
}


def find_areas(layout: BlockTree, kept: list[bool]) -> list[Area]:
    """Where each block stands. `kept` says which of them the reader took for the content."""
    return list(map(_Surroundings(layout, kept).area_of, layout.blocks, kept))


class _BoxSums:
    """A sum over the blocks of any box."""

    def __init__(self, values: Iterable[int]) -> None:
        self.before = [0, *accumulate(values)]

    def __call__(self, box: Box) -> int:
        return self.before[box.end] - self.before[box.start]


class _Surroundings:
    def __init__(self, layout: BlockTree, kept: list[bool]) -> None:
        self.blocks, self.boxes = blocks, boxes = layout
        pairs = list(zip(blocks, kept, strict=True))
        self._kept = _BoxSums(block.size * (keep and block.size > _BUTTON) for block, keep in pairs)
        self._kept_prose = _BoxSums(keep and _is_prose(block) for block, keep in pairs)
        self._links = _BoxSums(map(_is_link, blocks))
        cards = [(_shape(box), box) for box in boxes if self._may_be_card(box)]
        alike = Counter((shape, box.parent) for shape, box in cards)
        self._cards = {box: shape for shape, box in cards if alike[shape, box.parent] > 1}
        self._kept_shapes = {shape for box, shape in self._cards.items() if self._kept(box)}
        self._zones = [0]
        for box in boxes[1:]:
            self._zones.append(self._zones[box.parent] | self._named(box) | self._placed(box))
        # A forum's posts are comments, and a listing's items are cards.
        story = [block for block, keep in pairs if keep and _is_prose(block)]
        self._elsewhere: int = _Zone.TEASERS
        if not any(self._zones[block.box] & _Zone.COMMENTS for block in story):
            self._elsewhere |= _Zone.COMMENTS
        in_main = _Zone.MAIN | _Zone.CARD
        listed = sum(
            one.size for one in blocks if self._zones[one.box] & (in_main | _Zone.TEASERS) == in_main
        )
        self._has_story = sum(block.size for block in story) > max(_STORY, listed)

    def area_of(self, block: Block, is_kept: bool) -> Area:
        zone, is_link = self._zones[block.box], _is_link(block)
        if zone & _Zone.LANDMARK:
            is_banner = zone & _Zone.ALERT and not (is_link or zone & _Zone.FIRM)
            return Area.CONTENT if is_banner else Area.ELSEWHERE
        is_message = block.tag == "button" or zone & (_Zone.MAIN | _Zone.ALERT)
        is_in_menu = zone & _Zone.MENU and (is_link or not is_message)
        if is_kept and not (is_in_menu and block.size <= _BUTTON):  # a word or two may match by chance
            return Area.CONTENT
        if is_in_menu or zone & self._elsewhere:
            return Area.ELSEWHERE
        target = _target(block)
        if zone & _Zone.ALERT or PRICE.search(block.text) or _NO_PAGE.search(target):
            return Area.CONTENT
        if zone & _Zone.MAIN and block.size <= _BUTTON and zone & (_Zone.SIDE | _Zone.CARD) == _Zone.SIDE:
            return Area.CONTENT
        if zone & _Zone.SIDE and (is_link or zone & _Zone.CARD):
            return Area.NEAR
        if zone & _Zone.CARD:
            return Area.NEAR if self._has_story else Area.CONTENT
        is_in_text = zone & (_Zone.GAP | _Zone.BESIDE_TEXT) or block.size <= _BUTTON
        return Area.NEAR if is_link and (not is_in_text or re.match("#.", target)) else Area.CONTENT

    def _may_be_card(self, box: Box) -> bool:
        count = box.end - box.start
        return self._links(box) > 0 and count < _CARD_BLOCKS and (count > 1 or self._is_heading(box.start))

    def _is_paragraph_of(self, box: Box, index: int) -> bool:
        if not box.start <= index < box.end or _is_link(block := self.blocks[index]):
            return False
        own = self.boxes[block.box].element.closest("p, h2, h3, h4, ul, ol")
        return own is not None and own.parent == box.element

    def _is_heading(self, index: int) -> bool:
        return self.blocks[index].tag in HEADINGS

    def _named(self, box: Box) -> int:
        """A name is overruled by the content that the box holds, as the `comment` of a forum's post is."""
        element = box.element
        zone = _declared(box.tag, element.attr("role"), element.attr("class"), element.attr("id"))
        if not zone and box.tag != "header":
            return 0
        share = self._kept(box) / (self._kept(self.boxes[0]) or 1)
        is_only_footer = box.tag == "footer" and not element.select_one("h1, main, article")
        if share > (_NEARLY_ALL if zone & _Zone.LANDMARK else 0.5) and not is_only_footer:
            return zone & _Zone.MAIN
        if box.tag == "footer" and element.closest("article, main"):
            zone &= ~_Zone.LANDMARK
        if box.tag == "header" and not element.closest("article, main, [role=main]"):
            zone |= _Zone.SIDE
        if self._links(box) < 2 and not zone & _Zone.FIRM:  # a restaurant's menu, or the popular plan
            zone &= ~(_Zone.MENU | _Zone.TEASERS)
        if box.end - box.start > _ALERT_BLOCKS:
            zone &= ~_Zone.ALERT
        return zone & ~_Zone.TEASERS if self._kept_prose(box) else zone

    def _placed(self, box: Box) -> int:
        if self._kept(box):
            return 0
        parent, before, zone = self.boxes[box.parent], self._kept.before, 0
        if box in self._cards:
            zone |= _Zone.GAP if self._cards[box] in self._kept_shapes else _Zone.CARD
        if before[parent.start] < before[box.start] and before[box.end] < before[parent.end]:
            zone |= _Zone.GAP
        if self._links(box) == box.end - box.start and any(
            self._is_paragraph_of(parent, index) for index in (box.start - 1, box.end)
        ):
            zone |= _Zone.BESIDE_TEXT
        return zone


def _is_link(block: Block) -> bool:
    return block.linked >= 0.5


def _is_prose(block: Block) -> bool:
    return block.size > _PROSE and not _is_link(block)


def _target(block: Block) -> str:
    link = block.nodes[0].closest("a[href]") if block.linked else None
    return (link and link.attr("href")) or ""


def _shape(box: Box) -> tuple[str, ...]:
    return box.tag, *(box.element.attr("class") or "").split()[:1]


@lru_cache(maxsize=4096)
def _declared(tag: str, role: str | None, classes: str | None, name: str | None) -> int:
    # The ID of a section or a heading is made of its own words.
    words = name_words(f"{tag} {role or ''} {classes or ''}") | name_words((tag == "div" and name) or "")
    zone: int = sum(named for named, names in _NAMES.items() if not words.isdisjoint(names.split()))
    if tag in ("main", "article") or role == "main":
        zone |= _Zone.MAIN
    if tag in ("nav", "footer") or role in ("navigation", "contentinfo"):
        zone |= _Zone.LANDMARK
    return zone
