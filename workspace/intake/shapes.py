"""A cell's shape is its text with every digit a 9, but a leading zero kept.

A million amounts have a few dozen shapes, so counting shapes lets plain Python decide types on the whole file.
"""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MAX_SHAPES = 5000
_NINES = bytes.maketrans(b"012345678", b"999999999")
_TEXT_NINES = str.maketrans("012345678", "999999999")
ZERO, MINUS = b"0-"


def shape_of(cell: str) -> str:
    kept = 1 if cell.startswith("0") else 2 if cell.startswith("-0") else 0
    return cell[:kept] + cell[kept:].translate(_TEXT_NINES)


def count_shapes(cells: pa.StringArray) -> Counter[str] | None:
    """None where there are too many shapes for the cells to be anything but text."""
    if cells.null_count == len(cells):
        return Counter()
    validity, offset_buffer, content = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    original = np.frombuffer(content, np.uint8)
    shaped = np.frombuffer(bytearray(content).translate(_NINES), np.uint8)
    if len(original):
        leads = original.take(offsets[:-1], mode="clip")
        zeros, signed = np.flatnonzero(leads == ZERO), np.flatnonzero(leads == MINUS)
        firsts = np.concatenate((offsets[zeros], offsets[signed] + 1))
        # A blank cell, or a lone minus, ends before that place.
        firsts = firsts[firsts < offsets[np.concatenate((zeros, signed)) + 1]]
        shaped[firsts[original[firsts] == ZERO]] = ZERO
    shapes = pa.StringArray.from_buffers(len(cells), offset_buffer, pa.py_buffer(shaped), validity, offset=cells.offset)
    counts = pc.value_counts(shapes)
    if len(counts) > MAX_SHAPES:
        return None
    found = Counter(dict(zip(counts.field("values").to_pylist(), counts.field("counts").to_pylist(), strict=True)))
    del found[None]
    return found


def shape_sql(cell: str) -> str:
    """SQL for a shape, without the leading zero."""
    return f"translate({cell}, '012345678', '999999999')"
