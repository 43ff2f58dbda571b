"""Builds small office files and books from the XML of their content."""

import io
import struct
import zipfile

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATION}"'
SHEET = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
SLIDE = f'xmlns="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATION}"'
DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
PROPERTIES = "<dc:title>Tides</dc:title><dc:creator>Ann</dc:creator><dc:date>2024-03-04T10:00:00Z</dc:date>"
OPEN = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table", "drawing")
)


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return packed.getvalue()


def relations(*pairs):
    listed = "".join(
        f'<Relationship Id="r{at}" Type="{RELATION}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for at, (kind, target) in enumerate(pairs)
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{listed}</Relationships>'


def ooxml(parts):
    """The first part is the main one."""
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", next(iter(parts)))),
            "docProps/core.xml": f"<coreProperties {DUBLIN_CORE}>{PROPERTIES}</coreProperties>",
        }
        | parts
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def amended(file, parts):
    """With further parts, or without those that are None."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()} | parts
    return zipped({name: part for name, part in parts.items() if part is not None})


def docx(body):
    """It has the footnote 7, the style Up, the links r2 and r3, and a place for the header r4."""
    return ooxml(
        {
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f'<w:footnotes {WORD}><w:footnote w:id="7"><w:p>{run("Net.")}</w:p>'
            "</w:footnote></w:footnotes>",
            "word/styles.xml": f'<w:styles {WORD}><w:style w:type="character" w:styleId="Up"><w:rPr>'
            '<w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>',
            "word/_rels/document.xml.rels": relations(
                ("footnotes", "footnotes.xml"),
                ("styles", "styles.xml"),
                ("hyperlink", "https://a.example/"),
                ("hyperlink", "javascript:alert(1)"),
                ("header", "header.xml"),
            ),
        }
    )


def xlsx(rows, number_format="General", after="", calculation=""):
    """Style 1 has the format. A second sheet is hidden."""
    return ooxml(
        {
            "xl/workbook.xml": f'<workbook {SHEET}><sheets><sheet name="Main" r:id="r0"/>'
            f'<sheet name="Old" state="hidden" r:id="r1"/></sheets>{calculation}</workbook>',
            "xl/_rels/workbook.xml.rels": relations(
                ("worksheet", "worksheets/a.xml"), ("worksheet", "worksheets/b.xml"), ("styles", "styles.xml")
            ),
            "xl/worksheets/a.xml": f"<worksheet {SHEET}><sheetData>{rows}</sheetData>{after}</worksheet>",
            "xl/worksheets/b.xml": f"<worksheet {SHEET}><sheetData><row><c><v>99</v></c></row></sheetData>"
            "</worksheet>",
            "xl/styles.xml": f'<styleSheet {SHEET}><numFmts><numFmt numFmtId="164" '
            f'formatCode="{number_format}"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/>'
            "</cellXfs></styleSheet>",
        }
    )


def shape(role, runs):
    return f'<sp><nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr><txBody><a:p>{runs}</a:p></txBody></sp>'


def box(text, left, top, width=400, height=50):
    place = f'<a:xfrm><a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
    return f"<sp><spPr>{place}</spPr><txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody></sp>"


def xls(number_format, *records):
    """A1 is -1234.5 in the format. The records are the sheet's, and a second sheet is hidden."""

    def part(kind, *inside):
        whole = [(0x809, struct.pack("<HH12x", 0x600, kind)), *inside, (0x0A, b"")]
        return b"".join(struct.pack("<HH", number, len(data)) + data for number, data in whole)

    code = struct.pack("<HHB", 164, len(number_format), 0) + number_format.encode("latin-1")
    sheets = [(0x85, struct.pack("<IBxBx3s", 2048, state, 3, b"Old")) for state in (0, 1)]
    common = part(5, (0x5C, bytes(112)), (0x41E, code), (0xE0, struct.pack("<2xH16x", 164)), *sheets)
    stream = common.ljust(2048, b"\0") + part(0x10, (0x203, struct.pack("<6xd", -1234.5)), *records)
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x2I4x5I109I", 62, 3, 0xFFFE, 9, 6, 1, 1, 4096, end, 0, end, 0, 0, *[free] * 108
    )
    table = struct.pack("<128I", 0xFFFFFFFD, end, *range(3, 10), end, *[free] * 118)
    entries = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, free, *rest)
        for name, kind, *rest in (("Root Entry", 5, 1, end, 0), ("Workbook", 2, free, 2, 4096))
    )
    return head + table + entries.ljust(512, b"\0") + stream.ljust(4096, b"\0")


def pptx(first, second, notes):
    """The notes are those of the first slide."""
    return ooxml(
        {
            "ppt/presentation.xml": f'<presentation {SLIDE}><sldIdLst><sldId r:id="r0"/><sldId r:id="r1"/>'
            "</sldIdLst></presentation>",
            "ppt/_rels/presentation.xml.rels": relations(
                ("slide", "slides/a.xml"), ("slide", "slides/b.xml")
            ),
            "ppt/slides/a.xml": f"<sld {SLIDE}><cSld><spTree>{first}</spTree></cSld></sld>",
            "ppt/slides/b.xml": f"<sld {SLIDE}><cSld><spTree>{second}</spTree></cSld></sld>",
            "ppt/slides/_rels/a.xml.rels": relations(("notesSlide", "../notesSlides/a.xml")),
            "ppt/notesSlides/a.xml": f"<notes {SLIDE}><cSld><spTree>{notes}</spTree></cSld></notes>",
        }
    )


def opendocument(kind, body, styles="", manifest="<manifest/>"):
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": manifest,
            "meta.xml": f"<meta {DUBLIN_CORE}>{PROPERTIES}</meta>",
            "content.xml": f"<office:document-content {OPEN}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
            "</office:document-content>",
        }
    )


STYLE_LINK = '<link rel="stylesheet" href="look.css"/>'


def epub(first, second="<p/>", encrypted="font.otf"):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
            "META-INF/encryption.xml": f'<encryption><CipherReference URI="book/{encrypted}"/></encryption>',
            "book/all.opf": f'<package {DUBLIN_CORE}>{PROPERTIES}<manifest><item id="b" href="b.xhtml"/>'
            '<item id="a" href="a%201.xhtml"/></manifest><spine><itemref idref="a"/><itemref idref="b"/>'
            "</spine></package>",
            "book/b.xhtml": f"<html><body>{second}</body></html>",
            "book/a 1.xhtml": f"<html><head><title/>{STYLE_LINK}</head><body>{first}</body></html>",
            "book/look.css": ".up {top: -0.33em; vertical-align: baseline} "
            ".was {text-decoration: line-through}",
        }
    )
