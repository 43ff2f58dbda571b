"""Builds small PDFs for tests and benchmarks."""

from collections.abc import Sequence

# Regular, bold, italic and monospaced. Besides these, U draws other scripts, and G has no Unicode map.
_FONTS = {"R": "Helvetica", "B": "Helvetica-Bold", "I": "Helvetica-Oblique", "M": "Courier"}
_MAPPED_PLANES = (0x00, 0x05, 0x06, 0x0E, 0x30, 0x4F, 0x53, 0x6C, 0x6E, 0xFB, 0xFE)
FIRST_EXTRA = 10  # the number of the first of the `objects` given to `draw_pdf`
PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def make_pdf(pages: list[str], title: str | None = None, **information: str) -> bytes:
    """Page text is limited to Windows-1252. `information` takes Author, CreationDate and so on."""
    if title is not None:
        information["Title"] = title
    streams = [
        "BT /R 11 Tf 14 TL 50 790 Td "
        + " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in page.splitlines())
        + " ET"
        for page in pages
    ]
    return draw_pdf(*streams, information=information)


def put(x: float, y: float, text: str, font: str = "R", size: float = 11, turn: str = "1 0 0 1") -> str:
    """Draws lines of text from a point downward."""
    encoding = "utf-16-be" if font in "UG" else "cp1252"
    lines = " ".join(f"<{line.encode(encoding).hex()}> Tj T*" for line in text.split("\n"))
    return f"BT /{font} {size} Tf {size * 1.25} TL {turn} {x} {y} Tm {lines} ET "


def draw_pdf(
    *pages: str,
    page: str = "",
    catalog: str = "",
    objects: Sequence[str] = (),
    information: dict[str, str] | None = None,
) -> bytes:
    """`pages` are content streams. `page` and `catalog` are more entries for those dictionaries.

    The pages' objects follow the extra `objects`, two numbers apart.
    """
    entries = " ".join(
        f"/{key} <feff{value.encode('utf-16-be').hex()}>" for key, value in (information or {}).items()
    )
    first = FIRST_EXTRA + len(objects)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(pages)))
    simple = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    composite = (
        "<< /Type /Font /Subtype /Type0 /BaseFont /Any /Encoding /Identity-H /DescendantFonts [7 0 R] {}>>"
    )
    fonts = " ".join(f"/{key} {simple.format(name)}" for key, name in _FONTS.items())
    ranges = " ".join(f"<{plane:02x}00> <{plane:02x}ff> <{plane:02x}00>" for plane in _MAPPED_PLANES)
    sources = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< {fonts} /U 5 0 R /G 6 0 R >>",
        f"<< {entries} >>",
        composite.format("/ToUnicode 9 0 R "),
        composite.format(""),
        "<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Any /DW 600 /FontDescriptor 8 0 R "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>",
        "<< /Type /FontDescriptor /FontName /Any /Flags 4 /Ascent 800 /Descent -200 "
        "/FontBBox [0 -200 600 800] >>",
        _stream(f"begincmap {len(_MAPPED_PLANES)} beginbfrange {ranges} endbfrange endcmap"),
        *objects,
    ]
    for content in pages:
        sources += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font 3 0 R >> "
            f"/Contents {len(sources) + 2} 0 R {page} >>",
            _stream(content),
        ]

    parts = ["%PDF-1.4\n"]
    offset = len(parts[0])
    table = [f"xref\n0 {len(sources) + 1}\n0000000000 65535 f \n"]
    for number, source in enumerate(sources, 1):
        table.append(f"{offset:010} 00000 n \n")
        parts.append(f"{number} 0 obj\n{source}\nendobj\n")
        offset += len(parts[-1])
    trailer = f"trailer\n<< /Size {len(sources) + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{offset}\n%%EOF\n"
    return "".join([*parts, *table, trailer]).encode("ascii")


def _stream(content: str) -> str:
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"
