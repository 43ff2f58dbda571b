"""Keeps the pictures that belong to the content, each with its caption."""

from turbohtml import Element

from vera_cli.extract.content.furniture import is_around_the_story
from vera_cli.extract.content.selection import LINE, Selection, span
from vera_cli.extract.content.trimming import captions

_LONGEST_CAPTION = 3  # blocks


def choose_pictures(page: Selection) -> set[Element]:
    """Adds their captions to `page`, and returns the pictures."""
    area = page.box_around(0.9)
    headline = page.subject.headline
    if headline is not None and headline < area.start:  # the leading picture is often beside the headline
        wider = next(box for box in page.ancestors(area) if box.start <= headline)
        area = (
            wider
            if page.size(wider) < 1.5 * page.size(area) + 2 * LINE and wider is not page.boxes[0]
            else area
        )
    totals = page.kept_size_before()
    box_of = {box.element: box for box in page.boxes}
    known_captions = set(captions(page))
    pictures = set()
    for picture in area.element.select("img"):
        holders = []  # from the picture up to the first element that holds content
        for element in picture.ancestors:
            box = box_of.get(element) if isinstance(element, Element) else None
            if (
                not isinstance(element, Element)
                or box is area
                or (box and totals[box.start] < totals[box.end])
            ):
                break
            holders.append(element)
        if any(map(is_around_the_story, (picture, *holders))):
            continue
        beside = next((box_of[element] for element in holders if element in box_of), None)
        if beside and not (headline is not None and headline in span(beside)):
            own = [index for index in span(beside) if index in known_captions]
            is_small = beside.end - beside.start <= _LONGEST_CAPTION and page.link_share(beside) < 0.5
            if not (own or is_small):
                continue  # a teaser
            page.mark(own or span(beside), True)
        pictures.add(picture)
    return pictures
