"""Choose the separator under which a file's lines look most like a table."""

import csv
import re
from collections import Counter

from .cells import looks_typed

USUAL = (",", ";", "\t", "|")
IN_PROSE = " :@&$€£%#*+="
SAMPLE_LINES = 300


def detect_separator(text: str) -> str:
    lines = [line[:50_000] for line in text.split("\n") if line.strip()][:SAMPLE_LINES]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    if _is_one_column_of_numbers(lines):
        return ";" if any("," in line for line in lines) else ","
    best = max(USUAL, key=lambda separator: _score(lines, separator))
    convincing = _score(lines, best) >= 0.6
    if convincing and _width(lines[0], best) > 1:
        return _repeated(lines, best)
    # Any other mark must stand on nearly every line, the first included.
    marks = [mark for mark in dict.fromkeys(re.findall(r"[^\w\"'.\-/()]", lines[0] if lines else "")) if mark != " "]
    for mark in [*marks, " "]:
        if mark not in USUAL and not (convincing and mark in IN_PROSE) and _splits_evenly(lines, mark):
            return _repeated(lines, mark)
    return _repeated(lines, best) if _score(lines, best) > 0 else ","


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])


def _width(line: str, separator: str) -> int:
    return len(_cells(line, separator))


def _score(lines: list[str], separator: str) -> float:
    """High where the lines, the header among them, have one width and their cells come out whole."""
    try:
        rows = list(csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        rows = [line.split(separator) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    regular = [row for row in rows if len(row) == width]
    cells = [cell for row in regular for cell in row]
    others = re.compile("[" + ';\t|"'.replace(separator, "") + "]")
    torn = sum(map(bool, map(others.search, cells))) / len(cells)
    has_header = not any(map(looks_typed, regular[0]))
    evenness = (count + 0.5 * (widths.total() - count)) / len(rows)
    return evenness * (1 - 0.8 * torn) * (1 + 0.1 * has_header + 0.01 * min(width, 10) + 0.03 * (separator != ","))


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Such as "Amount" over 1,50 and 2,75, where the comma is no separator."""
    return (
        len(lines) > 1
        and not any(mark in lines[0] for mark in USUAL)
        and all(looks_typed(line.strip('" ')) for line in lines[1:])
    )


def _splits_evenly(lines: list[str], mark: str) -> bool:
    rows = [_cells(line, mark) for line in lines]
    even = sum(len(row) == len(rows[0]) for row in rows) >= 0.9 * len(rows)
    if len(rows) < 2 or len(rows[0]) < 2 or not even or looks_typed(lines[1]):
        return False
    return mark not in IN_PROSE or (any(map(looks_typed, rows[1])) and not any(map(looks_typed, rows[0])))


def _repeated(lines: list[str], mark: str) -> str:
    """ "||" or "::" where the mark only ever stands doubled."""
    doubled = mark not in ",;\t " and all(mark not in line.replace(mark * 2, "") for line in lines)
    return mark * 2 if doubled else mark
