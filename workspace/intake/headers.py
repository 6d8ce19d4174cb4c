"""Headers of several rows: groups over names, a survey's questions, units, and facts about each series."""

import re
from itertools import pairwise

from rapidfuzz import fuzz

from .cells import cell_kind, is_year
from .facts import is_fact
from .numbers import CURRENCY, MEASURES
from .sheet import Merge, Record

UNIT = re.compile(
    rf"[(\[].{{1,20}}[)\]]|(in )?[kmT]?({CURRENCY})(/\w+| ?[km]| ?'?000s?)?|{MEASURES}|%|[a-zµ°]{{1,3}}[²³23]?(/\w+)?"
    r"|[km]?[WVAJ]|hPa|Hz|ppm|units?|count|pieces|hours|years|tonnes|percent|Stk\.?|[ymdYMD/.\-]{8,10}"
)
PERIOD_HEADER = re.compile(r"(?i)(date|time|period|year|quarter|month|week|day|datum|jahr|observation)\b.*")
PERIOD_CELL = re.compile(r"(?i)(19|20)\d\d([-/ ]?([qmh]\d\d?|[a-z]{3}|\d\d))?|[qh]\d[- ](19|20)\d\d")
MAX_FACTS = 25


def adjacent(upper: Record, lower: Record) -> bool:
    return upper.line + upper.span == lower.line


def is_units(row: Record) -> bool:
    cells = [cell for cell in row.cells if cell and cell != "-"]
    if not cells:
        return row.filled < row.extent
    plain_words = all(re.fullmatch(r"[a-z]{1,3}\d?|count|units?", cell) for cell in cells) and row.filled == row.extent
    return all(UNIT.fullmatch(cell) for cell in cells) and not plain_words


def groups_names(upper: Record, below: list[Record], merges: list[Merge]) -> bool:
    """Whether the row groups the names under it, as opposed to being a title or a "Key, value" line."""
    names, labels = joined(below, merges), [cell for cell in upper.cells if cell]
    completes = any(upper.cell(at) and not name for at, name in enumerate(names))
    if not adjacent(upper, below[0]) or upper.extent < 2 or (upper.extent > len(names) + 1 and not completes):
        return False
    named = [name for name in names if name]
    if len(set(named)) < len(named) or (completes and upper.filled > 1):
        return True
    if len(set(labels)) == 1:
        # One label is a title, unless it is merged over only some columns, or stands over bare years.
        start = upper.cells.index(labels[0])
        spanned = [m for m in merges if m.top == upper.line and m.left == start and m.right < len(names) - 1]
        return start > 0 and len(labels[0].split()) <= 3 and (bool(spanned) or is_year(names[-1]) or upper.filled > 1)
    if any(":" in label or len(label.split()) > 4 for label in labels):
        return False
    repeats = any(cell and cell == after for cell, after in pairwise(upper.cells))
    return repeats or upper.filled < upper.extent


def names_subcolumns(upper: Record, lower: Record, kinds: list[str]) -> bool:
    """Whether `lower` names only the columns under a spanning label, such as Air and Rail under Travel."""
    named = [at for at, cell in enumerate(lower.cells) if cell]
    spanned = [at for at in named if at and (not upper.cell(at) or upper.cell(at) == upper.cell(at - 1))]
    return (
        adjacent(upper, lower)
        and 1 < len(named) < max(upper.extent, lower.extent)
        and bool(spanned)
        and all(cell_kind(lower.cells[at]) == "text" or is_year(lower.cells[at]) for at in named)
        and (any(kinds[at : at + 1] not in ([], ["text"]) for at in named) or not lower.cells[0])
        and not (any(is_year(cell) for cell in lower.cells) and lower.cells[0])
    )


def describes(names: Record, row: Record) -> bool:
    """Whether `row` gives the wording, or the import ids, of a survey's columns."""
    complete = names.filled == names.extent == len(set(names.cells[: names.extent])) > 2
    if not (complete and adjacent(names, row) and row.filled == row.extent == names.extent):
        return False
    pairs = list(zip(names.cells[: names.extent], row.cells, strict=False))
    return all(cell_kind(cell) == "text" for _, cell in pairs) and (
        is_import_ids(row)
        or any(fuzz.ratio(name.lower(), cell.lower()) >= 85 for name, cell in pairs)
        or any(cell.endswith("?") and " " not in name for name, cell in pairs)
        or all(" " not in name and cell.count(" ") > 1 for name, cell in pairs[-3:])
    )


def is_import_ids(row: Record) -> bool:
    return all(cell.startswith("{") and cell.endswith("}") for cell in row.cells if cell)


def series_header(rows: list[Record]) -> tuple[int, int] | None:
    """Where a statistics office puts facts between the names and the figures: the header's index, and the data's."""
    periods = [cell_kind(row.cells[0]) == "date" or bool(PERIOD_CELL.fullmatch(row.cells[0])) for row in rows]
    start = next(
        (at for at, (row, is_period) in enumerate(zip(rows, periods, strict=True)) if is_period and row.filled > 1), 0
    )
    if (
        start < 3
        or sum(periods[start:]) < 0.7 * (len(rows) - start)
        or PERIOD_HEADER.fullmatch(rows[start - 1].cells[0])
    ):
        return None
    width = max(row.extent for row in rows[start:])
    run = range(max(0, start - MAX_FACTS), start - 2)
    top = next((at for at in run if _are_names(rows[at], width)), None)
    if top is None:
        return None
    facts = rows[top + 1 : start]
    known = sum(map(is_fact, facts))
    return (
        (top, start) if all(row.cells[0] for row in facts) and is_fact(facts[-1]) and known >= len(facts) / 2 else None
    )


def _are_names(row: Record, width: int) -> bool:
    return row.extent == width and all(cell_kind(cell) == "text" for cell in row.cells[1:width])


def joined(rows: list[Record], merges: list[Merge]) -> list[str]:
    """One name for each column. A label covers the blank cells to its right, as far as there are names under them."""
    width = max(row.extent for row in rows)
    names = [[rows[-1].cell(at)] for at in range(width)]
    for level, row in reversed(list(enumerate(rows[:-1]))):
        ends = {merge.left: merge.right for merge in merges if merge.top <= row.line <= merge.bottom}
        group, end = "", width
        for at in range(width):
            if row.cell(at):
                group, end = row.cell(at), ends.get(at, at if ends else width)
            elif at > end or not any(names[at]) or any(upper.cell(at) for upper in rows[:level]):
                group = ""
            spans = any(names[at])
            names[at].insert(0, group)
            group = group if spans else ""
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in names]
