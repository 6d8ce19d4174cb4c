"""Find headings that name the rows under them, and give each of those rows its heading."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pyarrow as pa

from .cells import cell_kind, figure_of
from .layout import Layout
from .sheet import Record
from .staging import Staged
from .strays import NOTE, is_labelled
from .totals import OF_WHICH, total_label

MAX_LEVELS = 4
MAX_WORDS = 10
MAX_SUMMED_ROWS = 100_000
STYLES: tuple[Callable[[str], bool], ...] = str.isupper, lambda text: ":" in text


@dataclass(frozen=True)
class Headings:
    records: list[Record]
    """Those to set aside."""
    starts: list[int]
    paths: list[list[str]]
    """From each of `starts` on: the headings in force, outermost first."""
    columns: list[int]
    """The columns that hold nothing but headings, which then go there."""

    @property
    def levels(self) -> int:
        return max(map(len, self.paths))

    def of_level(self, level: int, lines: pa.Array) -> pa.Array:
        names = pa.array([None, *(path[level] if level < len(path) else None for path in self.paths)], pa.string())
        return names.take(np.searchsorted(self.starts, lines.to_numpy(), "right"))


def _text(record: Record) -> str:
    return next(filter(None, record.cells))


def _column(record: Record) -> int:
    return record.cells.index(_text(record))


def _can_head(record: Record, kinds: list[str]) -> bool:
    if record.filled != 1:
        return False
    text, at = _text(record), _column(record)
    worded = cell_kind(text) != "" and len(text.split()) <= MAX_WORDS and bool(re.search(r"\w", text))
    reserved = NOTE.match(text) or OF_WHICH.match(text) or total_label(text) == "exact"
    return worded and not reserved and "number" not in kinds[1 : at + 1] and at < min(MAX_LEVELS, len(kinds) - 1)


def _closes(total: Record, heading: str) -> bool:
    return any(total_label(cell) and heading.casefold().rstrip(":") in cell.casefold() for cell in total.cells)


def find_headings(staged: Staged, layout: Layout, strays: dict[int, str], totals: list[Record]) -> Headings | None:
    dropped = {*strays, *(total.line for total in totals)}
    titles = {record.content for record in layout.above}
    lone = [r for r in staged.held if _can_head(r, layout.kinds) and r.content not in titles]
    unsure = {*dropped, *(record.line for record in lone)}
    last_row = max([staged.last_sure_line, *(record.line for record in staged.held if record.line not in unsure)])
    lone = [record for record in lone if record.line < last_row]
    if not lone:
        return None
    # Where each group repeats the header, the first group's heading stands above the table.
    if all(strays.get(record.line + 1) == "repeated header" for record in lone):
        titled = [record for record in layout.above[-1:] if _can_head(record, layout.kinds)]
        if titled and not re.search(r"(?i)\b(page|continued|cont'?d)\b", _text(lone[0])):
            return _nested([*titled, *lone], totals, [], lone)
        return None
    columns = sorted({_column(record) for record in lone})
    others = [record for record in layout.body if record.line not in unsure and not is_labelled(record)]
    own = [at for at in columns if not any(record.cell(at) for record in others)]
    sure = _sure_headings(staged, layout, lone, totals, others, bool(own))
    return _nested(sure, totals, own, sure) if sure else None


def _sure_headings(
    staged: Staged, layout: Layout, lone: list[Record], totals: list[Record], rows: list[Record], apart: bool
) -> list[Record]:
    """A name with nothing beside it may be just a row of blanks, so it takes more than that."""
    if apart:
        return lone
    lines, blanks = {record.line for record in lone}, set(staged.blank_lines)
    labels = {_text(record).casefold() for record in lone}
    names = {" ".join(cell.casefold().split()) for total in totals for cell in total.cells if total_label(cell)}
    closed = labels & {re.sub(r"^(sub)?total( for| -|:)? | (sub)?total$", "", name) for name in names}
    if len(closed) >= len(labels) / 2:
        return [record for record in lone if _text(record).casefold() in closed or record.line + 1 in lines]
    if len(lone) < 2 or not rows or lone[0].line > rows[0].line:
        return []
    breaks = {*blanks, *lines, *(total.line for total in totals)}
    spaced = [record for record in lone if record.line - 1 in breaks or record is lone[0]]
    if len(spaced) > max(1, 0.7 * len(lone)) and (blanks or totals):
        return spaced
    at = _column(lone[0])
    items = [row.cell(at) for row in rows]
    misfit = all(cell_kind(_text(record)) != layout.kinds[at] for record in lone)
    styled = any(all(style(_text(r)) for r in lone) and not any(map(style, items)) for style in STYLES)
    repeating = len(set(items)) <= 0.7 * len(items) and labels.isdisjoint(map(str.casefold, items))
    sizes = [after - line - 1 for line, after in pairwise([*sorted(lines), staged.last_line + 1])]
    wide = staged.width > 2 and staged.rows >= 2.5 * len(lone) and all(row.filled > 2 for row in rows)
    roomy = wide or (min(sizes) > 1 and staged.width == 2)
    return lone if misfit or styled or repeating or (roomy and labels.isdisjoint(map(str.casefold, items))) else []


def _nested(headings: list[Record], totals: list[Record], columns: list[int], in_body: list[Record]) -> Headings:
    """A heading's level shows in its column, in the total that closes it, or else in how many stand together."""
    heading_lines = {record.line for record in headings}
    places = sorted({_column(record) for record in headings})
    depth = next(n for n in range(1, len(headings) + 1) if headings[0].line + n not in heading_lines)
    named = sum(any(_closes(total, _text(h)) for total in totals[:200]) for h in headings[:20])
    by_totals = named == len(headings[:20])
    starts, paths, path = [], [], list[str]()
    for record in sorted([*headings, *totals], key=lambda record: record.line):
        if record.line not in heading_lines:
            closed = [level for level, heading in enumerate(path) if _closes(record, heading)]
            path = path[: closed[-1] if closed else max(0, len(path) - 1)]
        else:
            to_come = next(n for n in range(1, len(headings) + 1) if record.line + n not in heading_lines)
            level = places.index(_column(record)) if len(places) > 1 else len(path) if by_totals else depth - to_come
            path = [*path[: min(max(level, 0), MAX_LEVELS - 1)], _text(record).rstrip(":")]
        starts.append(record.line)
        paths.append(path)
    return Headings(in_body, starts, paths, columns)


def summing_headings(staged: Staged, layout: Layout, strays: dict[int, str]) -> Headings | None:
    """As in a pivot table, each heading holds the sum of its rows. Only all of the table fitting that proves it."""
    if layout.kinds[0] != "text" or staged.rows > MAX_SUMMED_ROWS:
        return None
    dropped = {*strays, *(record.line for record in staged.held if is_labelled(record))}
    numbers = [at for at, kind in enumerate(layout.kinds) if kind == "number"][-3:]
    body = [record for record in layout.body if record.line not in dropped]
    for at in [at for at in numbers if _sums_of_rows(body, at, complete=False)]:
        if found := _sums_of_rows(staged.records(dropped), at, complete=True):
            return Headings(found, [record.line for record in found], [[record.cells[0]] for record in found], [])
    return None


def _sums_of_rows(records: Iterable[Record], at: int, complete: bool) -> list[Record]:
    headings: list[Record] = []
    left, rows, figures, items = Decimal(0), 0, set(), set()
    for record in records:
        figure = figure_of(record.cell(at)) or Decimal(0)
        if not left and figure:
            headings.append(record)
            left = figure
        elif (left := left - figure) < 0 or not headings:
            return []
        else:
            rows += 1
            figures.add(figure)
            items.add(record.cells[0])
    named = all(record.cells[0] and record.cells[0] not in items for record in headings)
    # A few small numbers can add up by chance.
    telling = rows >= 2 * len(headings) - 1 and len(figures) > 3 and max(figures) > 20
    return headings if len(headings) > 1 and named and telling and not (complete and left) else []
