"""Find the header among a sheet's first records, with any titles above it and units below."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from ..errors import IntakeError
from ..names import distinct_labels
from .cells import cell_kind
from .numbers import CURRENCY, MEASURES
from .sheet import Record, check_width
from .totals import total_label

HEAD_RECORDS = 300
MAX_PREAMBLE = 150
ONLY_BLANKS = "it holds only blank lines."
UNIT = re.compile(
    rf"[(\[].{{1,20}}[)\]]|(in )?[kmT]?({CURRENCY})(/\w+| ?[km]| ?'?000s?)?|{MEASURES}|%|[a-zµ°]{{1,3}}[²³23]?(/\w+)?"
    r"|[km]?[WVAJ]|hPa|Hz|ppm|units?|count|pieces|hours|years|tonnes|percent|Stk\.?|[ymdYMD/.\-]{8,10}"
)


@dataclass
class Layout:
    labels: list[str]
    kinds: list[str]
    """What each column seems to hold, judging by the first records: number, date or text."""
    first_line: int
    """The line on which data may start."""
    header: list[Record] = field(default_factory=list)
    above: list[Record] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    unnamed: set[int] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)
    header_row: int = 0


class _Head:
    def __init__(self, records: list[Record]) -> None:
        self.rows = [record for record in records if record.filled]
        if not self.rows:
            raise IntakeError(ONLY_BLANKS)
        table = [row for row in self.rows if not _is_comment(row)] or self.rows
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
        return (enough and not _is_comment(row)) or (row.extent >= self.extent and row.filled >= self.typical - 1 > 0)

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
        steps = {after - before for before, after in pairwise(values)}
        below = [other for other in self.rows if other.line > row.line][:10]
        columns = [index for index, cell in enumerate(row.cells) if cell in numbers]
        above = next((other.cells for other in reversed(self.rows) if other.line < row.line), [])
        named_above = len({cell for cell in above if cell_kind(cell) == "text"}) >= row.filled
        if all(1900 <= value <= 2100 for value in values):
            years_below = all(re.fullmatch(r"(19|20)\d\d|", other.cell(columns[0])) for other in below)
            regular = len(steps) == 1 and abs(min(steps)) in (1, 5, 10)
            return (regular and not (years_below and (len(values) < 3 or named_above))) or (
                not years_below and row is self.rows[0]
            )
        return len(values) > 2 and steps == {1} and values[0] in (0, 1) and not named_above

    def is_header(self, row: Record) -> bool:
        named = any(cell_kind(row.cell(index)) for index in self.typed)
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
        return (narrower or apart) and not any(map(total_label, row.cells[:1]))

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


def _is_comment(row: Record) -> bool:
    return bool(re.match(r"#(?:[ #=-].|[^\d\s].*:)|//", row.cells[0])) and " of " not in row.cells[0][:6]


def _commonest_kind(rows: list[Record], index: int) -> str:
    kinds = Counter(kind for row in rows if (kind := cell_kind(row.cell(index))))
    kind, count = kinds.most_common(1)[0] if kinds else ("text", 0)
    return kind if count >= 0.6 * kinds.total() else "text"


def find_layout(records: list[Record], header_row: int | None) -> Layout:
    head = _Head(records)
    rows = head.rows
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

    units = None
    if header_row is None and index and _adjacent(rows[index - 1], rows[index]) and _is_units(rows[index]):
        index -= head.is_full(rows[index - 1])
    following = rows[index + 1 : index + 2]
    if following and head.typed and not head.is_data(following[0]) and _is_units(following[0]):
        units = following[0]
    names, header = rows[index].cells[: rows[index].extent], [rows[index]]
    if header_row is None and index and _is_upper_header(rows[index - 1], rows[index]):
        header.insert(0, rows[index - 1])
        names = _joined(*header)
    below = rows[index + 1 + bool(units) :]
    layout = _named(names, head, below)
    layout.header_row, layout.above = rows[index].line, rows[: index + 1 - len(header)]
    if len(header) > 1:
        layout.notices.append(f"Lines {header[0].line} and {header[1].line} were joined into one header.")
    if units:
        header.append(units)
        layout.units = {at: cell.strip("()[]").removeprefix("in ") for at, cell in enumerate(units.cells) if cell}
        layout.notices.append(f"Line {units.line} was read as the columns' units.")
    layout.header, layout.first_line = header, header[-1].line + header[-1].span
    return layout


def _without_header(head: _Head, everything: bool) -> Layout:
    start = 0 if everything else next((at for at, row in enumerate(head.rows) if head.is_full(row)), 0)
    layout = _named([], head, head.rows[start:])
    layout.above, layout.first_line = head.rows[:start], head.rows[start].line
    layout.notices = ["No header was found, so the columns were named Column 1, Column 2 and so on."] * (not everything)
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
    layout = Layout(labels, (head.kinds + ["text"] * width)[:width], 1)
    layout.unnamed = {at for at, name in enumerate(names) if not name}
    if renamed := [label for name, label in zip(names, labels, strict=True) if name and name != label]:
        layout.notices.append(f"Repeated headers were numbered: {', '.join(renamed[:8])}.")
    return layout


def _adjacent(upper: Record, lower: Record) -> bool:
    return upper.line + upper.span == lower.line


def _is_units(row: Record) -> bool:
    cells = [cell for cell in row.cells if cell and cell != "-"]
    plain_words = all(re.fullmatch(r"[a-z]{1,3}\d?|count|units?", cell) for cell in cells) and row.filled == row.extent
    return bool(cells) and all(UNIT.fullmatch(cell) for cell in cells) and not plain_words


def _is_upper_header(upper: Record, lower: Record) -> bool:
    """A row that groups the names below it, as opposed to a title or a "Key, value" line."""
    if not _adjacent(upper, lower) or _is_comment(upper) or upper.extent > lower.extent + 1:
        return False
    names = [cell for cell in lower.cells if cell]
    completes = any(upper.cell(at) and not lower.cell(at) for at in range(lower.extent))
    needed = len(set(names)) < len(names) or (completes and upper.filled > 1)
    spans = 1 < upper.filled < upper.extent or (not upper.cells[0] and lower.cells[0] != "")
    repeats = any(cell and cell == after for cell, after in pairwise(upper.cells))
    return upper.extent > 1 and (needed or repeats or (spans and not any(c.endswith(":") for c in upper.cells)))


def _joined(upper: Record, lower: Record) -> list[str]:
    names, group = [], ""
    for at in range(max(upper.extent, lower.extent)):
        group = upper.cell(at) or group
        names.append(" ".join(dict.fromkeys(filter(None, (group, lower.cell(at))))))
        if not lower.cell(at):
            group = ""
    return names
