"""What has been filled in or typed onto a page, which is kept apart from the page's own text."""

from typing import Any

from pypdfium2 import raw

from vera_cli.extract.pdf.calls import wide_string
from vera_cli.extract.pdf.types import Box, TextStyle, Word
from vera_cli.extract.pdf.words import upright

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13


def read_entries(page: Any, form: Any, direction: int, size: float) -> list[Word]:
    """Each entry as one word, where it stands. `form` is the document's form environment, if it has one."""
    entries = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        try:
            if text := " ".join(_entry(note, form).split()):
                box = raw.FS_RECTF()
                raw.FPDFAnnot_GetRect(note, box)
                (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
                left, top, right, bottom = upright((left, top, right, bottom), direction)
                y = min((top + bottom) / 2 + 0.35 * size, top + 1.4 * size)
                right = min(right, left + len(text) * size / 2)
                entries.append(Word(left, right, y, text, TextStyle(size), True))
        finally:
            raw.FPDFPage_CloseAnnot(note)
    return entries


def read_strikes(page: Any) -> list[Box]:
    """The lines that a reviewer has put through words."""
    lines = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, quad = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        if (
            raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT
            and not raw.FPDFAnnot_GetFlags(note) & _UNSEEN
        ):
            for at in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, at, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                x, y = sum(xs) / 4, sum(ys) / 4
                lines += [(min(xs), y, max(xs), y), (x, max(ys), x, min(ys))]  # whichever way the text runs
        raw.FPDFPage_CloseAnnot(note)
    return lines


def _entry(note: Any, form: Any) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(note)
    if (
        subtype not in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
        or raw.FPDFAnnot_GetFlags(note) & _UNSEEN
    ):
        return ""
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return wide_string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
    kind = raw.FPDFAnnot_GetFormFieldType(form, note) if form else -1
    if kind < 0:  # a field that the document's form does not list
        return wide_string(raw.FPDFAnnot_GetStringValue, note, b"V")
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, note))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, note, option)]:
            return ", ".join(
                wide_string(raw.FPDFAnnot_GetOptionLabel, form, note, option) for option in chosen
            )
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD:
        return ""
    return wide_string(raw.FPDFAnnot_GetFormFieldValue, form, note)
