"""The pdfium calls that are made for every word or object.

pypdfium2's own bindings check each argument and wrap each pointer, which costs several times the call itself.
"""

from collections.abc import Callable, Sequence
from ctypes import (
    POINTER,
    PYFUNCTYPE,
    byref,
    c_double,
    c_float,
    c_int,
    c_uint,
    c_void_p,
    cast,
    create_string_buffer,
)
from itertools import repeat
from typing import Any

from pypdfium2 import raw


def _unchecked(function: Any, result: Any) -> Callable[..., Any]:
    bare = PYFUNCTYPE(result)(cast(function, c_void_p).value or 0)
    bare.argtypes = None  # type: ignore[assignment]
    return bare


unicode_at = _unchecked(raw.FPDFText_GetUnicode, c_uint)
object_at = _unchecked(raw.FPDFText_GetTextObject, c_void_p)
font_size_at = _unchecked(raw.FPDFText_GetFontSize, c_double)
origin_at = _unchecked(raw.FPDFText_GetCharOrigin, c_int)
matrix_at = _unchecked(raw.FPDFText_GetMatrix, c_int)
is_unmapped_at = _unchecked(raw.FPDFText_HasUnicodeMapError, c_int)
font_of = _unchecked(raw.FPDFTextObj_GetFont, c_void_p)
content_id_of = _unchecked(raw.FPDFPageObj_GetMarkedContentID, c_int)
page_object = _unchecked(raw.FPDFPage_GetObject, c_void_p)
form_object = _unchecked(raw.FPDFFormObj_GetObject, c_void_p)
type_of = _unchecked(raw.FPDFPageObj_GetType, c_int)
bounds_of = _unchecked(raw.FPDFPageObj_GetBounds, c_int)
segment_count = _unchecked(raw.FPDFPath_CountSegments, c_int)
draw_mode_of = _unchecked(raw.FPDFPath_GetDrawMode, c_int)
render_mode_of = _unchecked(raw.FPDFTextObj_GetTextRenderMode, c_int)
fill_colour_of = _unchecked(raw.FPDFPageObj_GetFillColor, c_int)
stroke_colour_of = _unchecked(raw.FPDFPageObj_GetStrokeColor, c_int)
clip_of = _unchecked(raw.FPDFPageObj_GetClipPath, c_void_p)
clip_path_count = _unchecked(raw.FPDFClipPath_CountPaths, c_int)
clip_segment_count = _unchecked(raw.FPDFClipPath_CountPathSegments, c_int)
clip_segment = _unchecked(raw.FPDFClipPath_GetPathSegment, c_void_p)
segment_point = _unchecked(raw.FPDFPathSegment_GetPoint, c_int)
mark_count = _unchecked(raw.FPDFPageObj_CountMarks, c_int)
mark_of = _unchecked(raw.FPDFPageObj_GetMark, c_void_p)
mark_name = _unchecked(raw.FPDFPageObjMark_GetName, c_int)
set_active = _unchecked(raw.FPDFPageObj_SetIsActive, c_int)
_box_at = _unchecked(raw.FPDFText_GetLooseCharBox, c_int)


def handle(wrapper: Any) -> c_void_p:
    """A pypdfium2 object, as these calls take it."""
    return cast(wrapper.raw, c_void_p)


def boxes_at(text_page: c_void_p, indexes: Sequence[int]) -> list[float]:
    """The left, top, right and bottom of each character, one after another, with y growing upward."""
    boxes = (c_float * (4 * len(indexes)))()
    places = map(byref, repeat(boxes), range(0, 16 * len(indexes), 16))
    list(map(_box_at, repeat(text_page), indexes, places))
    return boxes[:]


def wide_string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls a pdfium function whose last arguments are a buffer for UTF-16 and its length."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw[:-2].decode("utf-16-le", "ignore")
