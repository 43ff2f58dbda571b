"""Writes out the icons that say something: in a cell, in a sentence, and as the ticks of a list."""

import re

from turbohtml import Element, Text

from vera_cli.extract.normalize.inventory import (
    Inventory,
    by_place,
    class_of,
    has_text,
    replace,
    text_beside,
    words_of,
)

_CELLS = "td, th, [role=cell], [role=gridcell]"
_PLACES = f"{_CELLS}, p, li, dd, button, nav, pre, li > a"
_LABELLED = "[aria-label], [title], [data-tooltip], [data-title]"
_FAMILY = (
    r"fa[srlb]?|bi|mdi|ri|ti|la|pi|bxs?|ion|md|ios|ic|ico|icons?|glyphicon|octicon|lucide|feather|dashicons|svg"
    r"|is|status|mark|feature|red|green"
)
# Anything may go before a plain name. A short one also ends `twitter-x`, `gap-x-2` and `col-no`.
_ICON_NAME = re.compile(
    r"(?:(?:^|[\s/#_-])(?<!spell-)(?<!money-)(?:(check(?:mark)?|tick|yes)|xmark|cross)"
    r"|(?:^|[\s/#]|(?:icons?|list|feature|item|plan)[_-]++)"
    rf"(?:(?:{_FAMILY}|circle|square)[_-]++){{0,3}}"
    r"(?:(done|ok|true)|times|x|close|no|false|cancel|ban))"
    r"(?:[_-](?:circle|square|mark|icon|lg|sm|fill|o|alt|solid|outline|green|red|\d+))*+(?:$|[\s.])",
    re.I,
)
_STARS = re.compile(r"[★☆⭐✩✭✮✯●○\ufe0f ]+")
_FONTS = {
    "material-icons",
    "material-icons-outlined",
    "material-symbols-outlined",
    "material-symbols-rounded",
}
_VERDICT = re.compile(r"yes|no|(?:not )?(?:included|supported|available)|[✓✔✗✘]", re.I)
_EMOJI = re.compile(r"emoji|smil(?:ey|ie)|emoticon")
_FILE_NAME = re.compile(r"[._](?:png|gif|jpe?g|svg|webp)\b|^(?:icon|image|img|spacer|bullet|\*)$", re.I)
_LARGEST_ICON = 48
_LONGEST_LABEL = 40


def write_icons(page: Inventory) -> None:
    icons = page.with_class(_FONTS)
    for icon in icons:
        # The text of these is the name of a glyph.
        icon.attrs["data-icon"] = words_of(icon)
        icon.clear()
    for image in page.tagged("img"):
        if emoji := _emoji(image):
            replace(image, Text(emoji))
    for rating in page.with_role("img"):
        # Only their colour tells the stars that count.
        if (label := _label(rating)) and _STARS.fullmatch(words_of(rating)):
            rating.text = label
    icons += page.tagged("img", "svg")
    icons += [icon for icon in page.tagged("i") + page.with_role("img") if not len(icon)]
    tables = [t for t in page.tagged("table") + page.with_role("table", "grid") if not t.select_one("table")]
    for table in tables:
        icons += table.select(":is(td, [role=cell]) :is(span, em, div)[class]:empty")
    for place, found in by_place(icons, _PLACES).items():
        if place.tag in ("button", "nav", "pre", "a"):
            continue
        for icon in found:
            if (
                words := _in_sentence(icon, place)
                if place.tag in ("p", "li", "dd")
                else _in_cell(icon, place)
            ):
                replace(icon, Text(words))
    for table in tables:
        for cell in table.select("td:empty:is([aria-label], [title], [class])"):
            cell.text = _label(cell) or _tick(cell)


def _emoji(image: Element) -> str:
    alt = image.attr("alt") or ""
    if 0 < len(alt) <= _LONGEST_LABEL and (
        (len(alt) < 12 and alt[0] >= "\u2190" and not re.search(r"\w", alt))
        or _EMOJI.search(class_of(image).lower())
    ):
        return f" {alt} " if alt[0].isalnum() else alt
    return ""


def _in_sentence(icon: Element, place: Element) -> str:
    label = _label(icon)
    if place.tag == "li" and not icon.closest("a"):
        # In a list of features, a cross turns the meaning round.
        verdict = label if _VERDICT.fullmatch(label) else _tick(icon)
        if (
            verdict
            and has_text(place)
            and not place.select_one("ul, button, label, :scope > a:only-child")
            and not (text_beside(icon, False) and text_beside(icon, True))
        ):
            return f" {verdict} "
    if icon.attr("aria-hidden") == "true" or not label or not _is_small(icon):
        return ""
    before, after = text_beside(icon, after=False), text_beside(icon, after=True)
    if not before or not after or label.lower() in f"{before[-60:]} {after[:60]}".lower():
        return ""
    if icon.closest("a") and not re.search(r"\w\s$", before[-2:]):
        return ""  # such as the arrow after an outside link
    return f"{' ' * before[-1].isalnum()}{label}{' ' * after[0].isalnum()}"


def _in_cell(icon: Element, cell: Element) -> str:
    label = _label(icon)
    if not label and (holder := icon.closest(f"{_LABELLED}, {_CELLS}")) and not has_text(holder):
        label = _label(holder)
    if not (label or _tick(icon)) or cell.select_one("table"):
        return ""
    others = words_of(cell).replace(words_of(icon), "", 1)
    if _VERDICT.fullmatch(label) and label not in others:
        return f" {label} "
    if not others:
        return f" {label or _tick(icon)} " if _is_small(icon) and not icon.closest("a") else ""
    if not label and len(others) <= 2 * _LONGEST_LABEL and not icon.closest("a"):
        return "" if cell.select_one("[class*=sr-], [class*=hidden], [class*=reader]") else f" {_tick(icon)} "
    return _in_sentence(icon, cell)


def _label(icon: Element) -> str:
    if icon.attr("alt") == "":
        return ""  # the page says that it is decoration
    label = icon.attr("alt") or icon.attr("aria-label") or icon.attr("title") or icon.attr("data-tooltip")
    if not label and icon.tag == "svg" and (title := icon.select_one("title")):
        label = title.text
    if not label or len(label) > _LONGEST_LABEL or _FILE_NAME.search(label):
        return ""
    return " ".join(label.split())


def _tick(icon: Element) -> str:
    """A tick or a cross, if the icon is named as one."""
    names = (
        f"{icon.attr('data-icon') or ''} {class_of(icon)} {(icon.attr('src') or '')[-40:].rpartition('/')[2]}"
    )
    if icon.tag == "svg" and (use := icon.select_one("use")):
        names += f" #{(use.attr('href') or use.attr('xlink:href') or '').rpartition('#')[2]}"
    found = _ICON_NAME.search(names)
    if not found:
        return ""
    return "✓" if found[1] or found[2] else "✗"


def _is_small(icon: Element) -> bool:
    if icon.tag != "img":
        return True
    sizes = [size for size in (icon.attr("width"), icon.attr("height")) if size and size.isdecimal()]
    return all(len(size) < 3 and int(size) <= _LARGEST_ICON for size in sizes) and not icon.attr("srcset")


def _is_menu(place: Element) -> bool:
    return place.select_one("ul a, label + a, a + label") is not None


def write_ticks(page: Inventory) -> None:
    """Gives the boxes of task lists, and of tables, as `[x]` and `[ ]`."""
    boxes = [box for box in page.tagged("input") if (box.attr("type") or "").lower() == "checkbox"]
    places = by_place(boxes + page.with_role("checkbox"), "li, td, p, form, nav")
    for place, (box, *_) in places.items():
        if place.tag in ("form", "nav") or text_beside(box, after=False) or has_text(box):
            continue
        ticked = "checked" in box.attrs or box.attr("aria-checked") == "true"
        # A box that can be changed and has a name belongs to a form or a menu.
        if "disabled" in box.attrs or not (box.attr("name") or box.attr("value") or _is_menu(place)):
            replace(box, Text("[x] " if ticked else "[ ] "))
    for item in page.with_attribute("data-checked") + page.with_role("checkbox"):
        state = item.attr("data-checked") or item.attr("aria-checked")
        first = next((node for node in item.descendants if type(node) is Text and node.data.strip()), None)
        if first and item.tag == "li" and not first.data.startswith(("[x]", "[ ]")):
            first.data = ("[x] " if state in ("true", "checked") else "[ ] ") + first.data
