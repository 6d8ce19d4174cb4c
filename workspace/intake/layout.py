"""Find the header among a sheet's first records, with any titles above it and units below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import IntakeError, NoTableError
from ..formatting import counted, listed
from ..names import distinct_labels, name_words
from .cells import IN_PLACE_OF_FIGURE, cell_kind, is_year
from .facts import are_facts, is_fact
from .headers import adjacent, describes, groups_names, is_import_ids, is_units, joined, names_subcolumns, series_header
from .numbers import CURRENCY
from .sheet import Merge, Record, check_width
from .totals import total_label

HEAD_RECORDS = 300
MAX_PREAMBLE = 150
MAX_HEADER_ROWS = 3
ONLY_BLANKS = "it holds only blank lines."


@dataclass
class Layout:
    labels: list[str]
    kinds: list[str]
    """What each column seems to hold, judging by the first records: number, date or text."""
    first_line: int
    """The line on which data may start."""
    header: list[Record] = field(default_factory=list)
    above: list[Record] = field(default_factory=list)
    facts: list[Record] = field(default_factory=list)
    """Between the header and the data."""
    body: list[Record] = field(default_factory=list)
    """The first records after those, without blank ones."""
    descriptions: dict[int, str] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    unnamed: set[int] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)
    header_row: int = 0


class _Head:
    def __init__(self, records: list[Record]) -> None:
        self.rows = [record for record in records if record.filled]
        if not self.rows:
            raise NoTableError(ONLY_BLANKS)
        table = [row for row in self.rows if not is_comment(row)] or self.rows
        filled = Counter(row.filled for row in table)
        self.typical = max(filled, key=lambda count: (filled[count] * count, count))
        bulk = [row for row in table if row.filled >= 0.6 * self.typical]
        self.extent = Counter(row.extent for row in bulk).most_common(1)[0][0]
        check_width(self.extent)
        bulk = bulk[max(1, len(bulk) // 3) :] or bulk
        self.kinds = [_commonest_kind(bulk, index) for index in range(min(max(row.extent for row in table), 5000))]
        self.typed = [index for index, kind in enumerate(self.kinds) if kind != "text"]

    def is_full(self, row: Record) -> bool:
        enough = row.filled >= max(0.6 * self.typical, min(2, self.typical))
        return (enough and not is_comment(row)) or (row.extent >= self.extent and row.filled >= self.typical - 1 > 0)

    def is_data(self, row: Record) -> bool:
        kinds = [(cell_kind(row.cell(index)), self.kinds[index]) for index in self.typed]
        fitting = sum(kind == wanted for kind, wanted in kinds)
        return fitting > sum(kind not in ("", wanted) for kind, wanted in kinds) / 2 and not self._names_periods(row)

    def _names_periods(self, row: Record) -> bool:
        """2022, 2023, 2024 across the top are names, although they are numbers."""
        numbers = [cell for cell in row.cells if cell_kind(cell) == "number"]
        if not numbers or not all(cell.isdecimal() for cell in numbers) or "date" in map(cell_kind, row.cells):
            return False
        values = [int(cell) for cell in numbers]
        # The same years may come again under each of several labels.
        cycle = values[: len(set(values))]
        steps = {b - a for a, b in pairwise(cycle if values == cycle * (len(values) // len(cycle)) else values)}
        below = [other for other in self.rows if other.line > row.line][:10]
        columns = [index for index, cell in enumerate(row.cells) if cell in numbers]
        above = [other for other in self.rows if other.line < row.line][-2:]
        named_above = len({cell for other in above for cell in other.cells if cell_kind(cell) == "text"}) >= row.filled
        if all(1900 <= value <= 2100 for value in values):
            years_below = all(re.fullmatch(r"(19|20)\d\d|", other.cell(columns[0])) for other in below)
            regular = len(steps) == 1 and abs(min(steps)) in (1, 5, 10)
            return (regular and not (years_below and (len(values) < 3 or named_above))) or (
                not years_below and row is self.rows[0]
            )
        return len(values) > 2 and steps == {1} and values[0] in (0, 1) and not named_above

    def is_header(self, row: Record) -> bool:
        named = any(cell_kind(cell) and not IN_PLACE_OF_FIGURE.fullmatch(cell) for cell in map(row.cell, self.typed))
        return self.is_full(row) and named and not self.is_data(row)

    def header_index(self) -> int | None:
        if not self.typed:
            return self._text_header_index()
        best: int | None = None
        for index, row in enumerate(self.rows[:MAX_PREAMBLE]):
            below = self.rows[index + 1 : index + 2]
            if not self.is_header(row) or (below and self.is_header(below[0])):
                continue
            earlier = [other for other in self.rows[:index] if self.is_full(other) and self.is_data(other)]
            if best is None and not earlier:
                best = index
            elif self._starts_table(index, earlier) and (best is None or row.cells != self.rows[best].cells):
                best = index if best is None or row.filled >= self.rows[best].filled else best
        return best

    def _starts_table(self, index: int, earlier: list[Record]) -> bool:
        """Whether the data-like rows above this one are only a preamble, such as an opening balance."""
        row, above = self.rows[index], self.rows[index - 1]
        narrower = all(other.filled < min(row.filled, self.typical) for other in earlier)
        apart = row.line > above.line + above.span and len(earlier) < min(8, len(self.rows) - index - 1)
        return (narrower or apart or are_facts(self.rows[:index])) and not any(map(total_label, row.cells[:1]))

    def _text_header_index(self) -> int | None:
        full = [index for index, row in enumerate(self.rows[:MAX_PREAMBLE]) if self.is_full(row)] or [0]
        widest = next((index for index in full[:10] if self.rows[index].filled >= self.typical), full[0])
        index = full[0] if self.rows[full[0]].extent >= self.extent else widest
        row, below = (
            self.rows[index],
            [other for other in self.rows[index + 1 :] if other.cells != self.rows[index].cells],
        )
        recurring = sum(any(other.cell(at) == cell for other in below) for at, cell in enumerate(row.cells) if cell)
        return None if recurring >= max(1, row.filled / 2) else index


def is_comment(row: Record) -> bool:
    return bool(re.match(r"#(?:[ #=-].|[^\d\s].*:)|//", row.cells[0])) and " of " not in row.cells[0][:6]


def _commonest_kind(rows: list[Record], index: int) -> str:
    kinds = Counter(kind for row in rows if (kind := cell_kind(row.cell(index))))
    kind, count = kinds.most_common(1)[0] if kinds else ("text", 0)
    return kind if count >= 0.6 * kinds.total() else "text"


def find_layout(records: list[Record], header_row: int | None, merges: Sequence[Merge] = ()) -> Layout:
    head = _Head(records)
    rows = head.rows
    if header_row is None and (series := series_header(rows)):
        return _with_facts(rows, *series)
    if header_row is None and len(rows) > 3 and rows[0].filled > 1 and is_import_ids(rows[2]) > is_import_ids(rows[1]):
        return _with_header(_Head(rows[3:]), rows, 0, 1, 2, [])
    if header_row is None:
        index = head.header_index()
        if index is None and len(rows) == 1 and not head.typed:
            index = 0
    elif header_row:
        index = next((index for index, row in enumerate(rows) if row.line == header_row), None)
        if index is None:
            raise IntakeError(f"line {header_row} is blank or not among the first {HEAD_RECORDS}, so it is no header.")
    else:
        index = None
    if index is None:
        return _without_header(head, everything=header_row == 0)

    if header_row is None:
        return _with_header(head, rows, *_header_rows(head, index, list(merges)), list(merges))
    return _with_header(head, rows, index, index + 1, 0, [])


def _header_rows(head: _Head, index: int, merges: list[Merge]) -> tuple[int, int, int]:
    """Where the rows of names around this one start and end, and how many rows of descriptions follow them."""
    rows = head.rows
    if index and adjacent(rows[index - 1], rows[index]) and is_units(rows[index]):
        index -= head.is_full(rows[index - 1])
    for top in range(max(0, index - 2), min(index + 1, len(rows) - 2)):
        if (
            head.typed
            and not head.is_data(rows[top])
            and describes(rows[top], rows[top + 1])
            and not is_units(rows[top + 1])
        ):
            return top, top + 1, 2 if head.is_header(rows[top + 2]) else 1
    start, end = index, index + 1
    while end - start < MAX_HEADER_ROWS and end < len(rows) - 1 and not is_units(rows[end]):
        if not names_subcolumns(rows[end - 1], rows[end], head.kinds):
            break
        end += 1
    while start and end - start < MAX_HEADER_ROWS and not is_comment(rows[start - 1]):
        if not groups_names(rows[start - 1], rows[start:end], merges):
            break
        start -= 1
    return start, end, 0


def _with_header(head: _Head, rows: list[Record], start: int, end: int, described: int, merges: list[Merge]) -> Layout:
    after = end + described
    units = [row for row in rows[after : after + 1] if head.typed and not head.is_data(row) and is_units(row)]
    layout = _named(joined(rows[start:end], merges), head, rows[after + len(units) :])
    layout.header, layout.above = rows[start : after + len(units)], rows[:start]
    layout.header_row, layout.first_line = rows[end - 1].line, layout.header[-1].line + layout.header[-1].span
    if end - start > 1:
        layout.notices.append(
            f"Lines {listed([str(row.line) for row in rows[start:end]])} were joined into one header."
        )
    if described:
        wording = [] if is_import_ids(rows[end]) else zip(layout.labels, rows[end].cells, strict=False)
        layout.descriptions = {
            at: text for at, (name, text) in enumerate(wording) if name_words(name) != name_words(text)
        }
        layout.notices.append(f"Line {rows[start].line} names the columns. What follows it only describes them.")
    for row in units:
        layout.units = {
            at: cell.strip("()[]").removeprefix("in ") for at, cell in enumerate(row.cells) if cell.strip("-")
        }
        layout.notices.append(f"Line {row.line} was read as the columns' units.")
    return layout


def _with_facts(rows: list[Record], top: int, start: int) -> Layout:
    first, *names = rows[top].cells[: rows[top].extent]
    layout = _named(
        [first if first and not is_fact(rows[top]) else "Period", *names], _Head(rows[start:]), rows[start:]
    )
    layout.header, layout.above, layout.facts = [rows[top]], rows[:top], rows[top + 1 : start]
    layout.header_row, layout.first_line = rows[top].line, rows[start].line
    layout.notices.append(
        f"Set aside {counted(len(layout.facts), 'line')} of facts about the series, under the header."
    )
    if len({is_year(row.cells[0]) for row in layout.body if row.filled > 1}) > 1:
        layout.notices.append(f"{layout.labels[0]} has years and parts of years. Pick one kind before adding up.")
    for row in [row for row in layout.facts if re.fullmatch(r"(?i)units?:?", row.cells[0])]:
        cells = {at: cell for at, cell in enumerate(row.cells) if at and cell}
        layout.descriptions = {at: f"Unit: {cell}" for at, cell in cells.items()}
        layout.units = {at: cell for at, cell in cells.items() if re.fullmatch(f"%|{CURRENCY}", cell)}
        layout.units |= {at: "%" for at, cell in cells.items() if re.fullmatch("(?i)per ?cent", cell)}
    return layout


def _without_header(head: _Head, everything: bool) -> Layout:
    start = 0 if everything else next((at for at, row in enumerate(head.rows) if head.is_full(row)), 0)
    layout = _named([], head, head.rows[start:])
    layout.above, layout.first_line = head.rows[:start], head.rows[start].line
    if not everything:
        layout.notices.append("No header was found, so the columns were named Column 1, Column 2 and so on.")
    return layout


def _named(names: list[str], head: _Head, below: list[Record]) -> Layout:
    """Columns past the header's end count only where the rows use them as a rule."""
    width = len(names)
    wider = [row.extent for row in below if row.extent > width]
    if len(wider) > len(below) / 2:
        width = max(wider) if not names else Counter(wider).most_common(1)[0][0]
    check_width(width)
    names = [" ".join(name.split()) for name in names] + [""] * (width - len(names))
    labels = distinct_labels(name or f"Column {at + 1}" for at, name in enumerate(names))
    layout = Layout(labels, (head.kinds + ["text"] * width)[:width], 1, body=below)
    layout.unnamed = {at for at, name in enumerate(names) if not name}
    if renamed := [label for name, label in zip(names, labels, strict=True) if name and name != label]:
        layout.notices.append(f"Repeated headers were numbered: {', '.join(renamed[:8])}.")
    return layout
