"""Sets apart the words that only a style keeps out of the text around them."""

from turbohtml import Text

from vera_cli.extract.plain.inventory import Inventory, text_beside, words_of

_NOTE_CLASSES = {
    "sidenote", "marginnote", "side-note", "margin-note", "tooltiptext", "tooltip-text", "tooltip-content",
}  # fmt: skip
_QUOTE_CLASSES = {
    "quote", "bbcode_quote", "bbcode-quote", "bbCodeQuote", "bb-quote", "bbc_quote", "forum-quote",
    "post-quote", "quotebox", "quotemain", "quoted-text", "gmail_quote",
}  # fmt: skip


def set_asides_apart(page: Inventory) -> None:
    found = page.with_class(_NOTE_CLASSES | _QUOTE_CLASSES) + page.with_role("tooltip")
    quotes = []
    for element in dict.fromkeys(found):
        if any(map(element.has_class, _QUOTE_CLASSES)):
            if element.tag == "div" and not element.select_one("blockquote, form, h1, h2, h3"):
                quotes += [] if element.matches("blockquote > *") else [element]
        elif (
            element.tag in ("span", "small")
            and text_beside(element, after=False)
            and words_of(element)[:1] not in "[("
            and not element.closest("pre, code")
        ):
            element.insert(0, Text(" ["))
            element.append(Text("]" + " " * text_beside(element, after=True)[:1].isalnum()))
    for quote in quotes:
        quote.tag = "blockquote"
