"""Sets the declarations in a reference manual as code, where stars and underscores need no escapes."""

from turbohtml import Element, Node, Text

_SIGNATURES = (
    "dt.sig, dt:has(> .descname), div.member-signature, div.type-signature, h3.code-header, h4.code-header, "
    "div.tsd-signature, div.doc-signature, table.memname tr"
)


def set_signatures_as_code(root: Element) -> None:
    for signature in root.select(_SIGNATURES):
        if signature.select_one("pre"):
            continue
        sources = [link.extract() for link in signature.select("a:has(.viewcode-link)")]
        words = " ".join(signature.remove(".headerlink").to_text().split())
        parts: list[Node] = [Element("code", None, [Text(words)])]
        for link in sources:
            link.text = link.text.strip("[] ")
            parts += (Text(" ("), link, Text(")"))
        signature.clear()
        # Doxygen spreads a line over cells. One cell of it is a header, to keep the lines together.
        signature.extend([Element("th", None, parts), Element("th")] if signature.tag == "tr" else parts)
