"""Cut a sheet into the tables that stand under and beside one another in it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise, takewhile

import numpy as np

from ..catalog.likeness import are_opposed
from ..catalog.natures import MONEY_WORDS, QUANTITY_WORDS
from ..errors import IntakeError
from ..names import name_words, singular
from . import limits
from .cells import IN_PLACE_OF_FIGURE, cell_kind, is_year
from .facts import are_facts, is_fact
from .layout import HEAD_RECORDS, Layout, find_layout, is_comment
from .sheet import Block, Record, Sheet, head_of
from .totals import OF_WHICH, is_summary_label, total_label

LOOK_RECORDS = 12
SMALL_BLOCK = 2000
MAX_TRIED, MAX_TITLES_TRIED = 300, 10
"""In each block."""


def tables_in(sheet: Sheet, whole_until: int = 0) -> Iterator[Sheet]:
    """Each one must be read before the next is asked for. No table starts on or before line `whole_until`."""
    found = 0
    for section in _Stack(sheet, whole_until).sections():
        for strip in _side_by_side(section):
            for table in [strip] if strip is section else _Stack(strip, whole_until).sections():
                if (found := found + 1) > limits.SHEET_TABLES:
                    raise IntakeError(f"it holds more than the limit of {limits.SHEET_TABLES} tables.")
                yield table


def title_in(above: list[Record]) -> str:
    """The last line over a header that is just a few words."""
    lines = [next(filter(None, record.cells)).strip("#-=*: ") for record in above if record.filled == 1]
    lines = [re.sub(r"(?i)^table \d+\w?[.:] ", "", line) for line in lines]
    return next((line for line in reversed(lines) if 0 < len(line.split()) <= 5 and ":" not in line), "")


class _Stack:
    def __init__(self, sheet: Sheet, whole_until: int) -> None:
        self._sheet, self._whole_until = sheet, whole_until
        self._block, self._following = next(sheet.blocks, None), next(sheet.blocks, None)
        self._head: list[Block] = []
        self._layout: Layout | None = None
        """That of the present table, once enough of it has been seen."""
        self._is_first = True

    def sections(self) -> Iterator[Sheet]:
        section = replace(self._sheet, blocks=self._until_next_table())
        while True:
            yield section
            for _ in section.blocks:
                pass
            if self._block is None:
                return
            self._head, self._layout, self._is_first = [], None, False
            section = self._sheet.further(self._until_next_table(), int(self._block.lines[0]))

    def _until_next_table(self) -> Iterator[Block]:
        while (block := self._block) is not None:
            start = self._next_table(block)
            if start is not None:
                self._block = block.rows(start, len(block))
                yield from [replace(block.rows(0, start), last=True)] if start else []
                return
            self._head += [block] if sum(map(len, self._head)) < HEAD_RECORDS else []
            yield block
            self._block, self._following = self._following, next(self._sheet.blocks, None)

    def _next_table(self, block: Block) -> int | None:
        for index in _like_headers(block):
            start = index
            while start and index - start < LOOK_RECORDS and _is_caption(block, start - 1):
                start -= 1
            captions = block.records(start, index)
            if block.lines[index] <= self._whole_until or not (title_in(captions) or _is_names(block.record(index))):
                continue
            # What follows a table with no gap, such as its source, belongs to it.
            own = len(list(takewhile(lambda record: record.filled, captions)))
            start += own if own < len(captions) else 0
            while not block.filled[start]:
                start += 1
            below = head_of([block.rows(index, len(block)), *filter(None, [self._following])], LOOK_RECORDS)
            if (layout := self._layout_before(block, start)) and self._starts_table(layout, captions, below):
                return start
        return None

    def _layout_before(self, block: Block, end: int) -> Layout | None:
        if self._layout:
            return self._layout
        before = head_of([*self._head, block.rows(0, end)] if end else self._head, HEAD_RECORDS)
        layout = find_layout(before, None) if sum(record.filled > 1 for record in before) > 1 else None
        self._layout = layout if len(before) == HEAD_RECORDS else None
        return layout

    def _starts_table(self, layout: Layout, captions: list[Record], below: list[Record]) -> bool:
        header, apart = below[0], bool(captions)
        rows = [row for row in takewhile(lambda record: record.filled, below[1:]) if row.filled > 1]
        body = [record for record in layout.body if record.filled > 1]
        if not rows or not body or (self._is_first and _is_preamble(layout, body, header)):
            return False
        if not _is_names(header):
            return _is_other_list(layout, captions, [header, *rows])
        if any(header.content == own.content for own in layout.header):
            return _name_other_things(title_in(layout.above), title_in(captions))
        if header.filled <= 2 and are_facts([header, *rows]):
            return False
        typed = [at for at, kind in enumerate(layout.kinds) if kind != "text"]
        misfits = {
            cell
            for at in typed
            if cell_kind(cell := header.cell(at)) == "text" and not IN_PLACE_OF_FIGURE.fullmatch(cell)
        }
        reshaped = all(row.extent == header.extent != len(layout.labels) for row in rows[:3])
        if not any(_are_figures_under(header, row) for row in rows[:3]):
            has_words = any(cell_kind(row.cell(at)) == "text" for at in typed for row in rows[:1])
            even = len(rows) > 1 and all(row.filled == header.filled for row in rows[:2])
            return apart and even and bool(layout.header) and (has_words or (reshaped and not typed))
        # Where blank lines part the rows anyway, one more proves nothing.
        gaps = any(after.line > row.line + row.span for row, after in pairwise(layout.body))
        renamed = any(map(is_year, header.cells[1:])) and any(map(is_year, layout.labels[1:]))
        if apart and (not gaps or reshaped or any(record.filled for record in captions)):
            return bool(misfits) or reshaped or renamed or not typed
        return len(misfits) > 1 and len(misfits) == len([at for at in typed if header.cell(at)]) and len(body) > 1


def _like_headers(block: Block) -> list[int]:
    """The records with names and no figure, or under a title, found without looking at each in Python."""
    wanted = block.filled > 1
    if len(block) > SMALL_BLOCK:
        # Any cell that is a figure rules its record out, so one column does for nearly all of them.
        middle = block.record(len(block) // 2).cells
        at = next((at for at, cell in enumerate(middle) if cell[:1].isdigit() and not is_year(cell)), None)
        if at is not None:
            wanted &= ~block.start_with_digit(block.starts + np.minimum(at, block.widths - 1))
        wanted[1:] |= (block.filled[:-1] < 2) & (block.filled[1:] > 1)
    rows = np.flatnonzero(wanted)
    if len(rows):
        chosen = block.picked(rows)
        every = np.arange(len(chosen.cells))
        rows = rows[np.add.reduceat(chosen.start_with_digit(every), chosen.starts) == 0]
    # A header stands over something else: of a run of such records, only the first two can be one.
    rows = rows[~(np.isin(rows - 1, rows) & np.isin(rows - 2, rows))]
    filled = block.filled
    under_title = 2 + np.flatnonzero((filled[:-2] == 0) & (filled[1:-1] == 1) & (filled[2:] > 1))
    after_gap = filled[rows - 1] < 2
    tried = rows[after_gap][:MAX_TRIED], rows[~after_gap][:MAX_TRIED], under_title[:MAX_TITLES_TRIED]
    return [int(row) for row in np.unique(np.concatenate(tried))]


def _is_other_list(layout: Layout, captions: list[Record], rows: list[Record]) -> bool:
    """Under a title but no header, and narrower than every row before it."""
    firsts = [next(filter(None, row.cells)) for row in rows]
    return (
        bool(title_in(captions))
        and max(row.extent for row in rows) < min(row.extent for row in layout.body)
        and not (are_facts(rows) or any(total_label(first) or is_summary_label(first) for first in firsts))
        and not any(OF_WHICH.match(cell) for caption in captions for cell in caption.cells)
    )


def _is_caption(block: Block, index: int) -> bool:
    if block.filled[index] > 2:
        return False
    record = block.record(index)
    first = next(filter(None, record.cells), "")
    return not first or is_comment(record) or (record.filled == 1 and cell_kind(first) == "text")


def _is_names(record: Record) -> bool:
    cells = [cell for cell in record.cells if cell]
    years = [cell for cell in cells if is_year(cell)]
    return (
        all(cell_kind(cell) == "text" or cell in years or (cell[0].isalpha() and cell_kind(cell)) for cell in cells)
        and years in (sorted(set(years)), sorted(set(years), reverse=True))
        and len(set(cells)) > len(cells) / 2
        and not (is_comment(record) or total_label(cells[0]) == "exact" or OF_WHICH.match(cells[0]))
    )


def _are_figures_under(header: Record, row: Record) -> bool:
    return any(
        (name and cell_kind(cell) in ("number", "date") and cell_kind(cell) != cell_kind(name))
        or (is_year(name) and cell_kind(cell) == "number" and not is_year(cell))
        for name, cell in zip(header.cells, row.cells, strict=False)
    )


def _is_preamble(layout: Layout, body: list[Record], header: Record) -> bool:
    """A few lines about an account or a report, over its one table."""
    lines = [*layout.header, *body]
    if len(body) > 2 * LOOK_RECORDS:
        return False
    pairs = all(record.filled <= 2 for record in lines) and all(kind == "text" for kind in layout.kinds)
    slight = len(body) < 2 or (pairs and (len(body) < 3 or any(map(is_fact, lines))))
    return not layout.header or are_facts(lines) or (slight and len(layout.labels) < header.extent)


def _name_other_things(first: str, second: str) -> bool:
    """Under one header, "Budget" and "Actual" are two tables, where "North" and "South" are groups of one."""
    ours, theirs = ({singular(word) for word in name_words(title)} for title in (first, second))
    measures = [words & (MONEY_WORDS | QUANTITY_WORDS) for words in (ours, theirs)]
    return bool(ours and theirs) and (are_opposed(ours, theirs) or (all(measures) and measures[0] != measures[1]))


def _side_by_side(sheet: Sheet) -> Iterator[Sheet]:
    head = sheet.peek(HEAD_RECORDS)
    edge = _second_table_column(head)
    if edge is None:
        yield sheet
        return
    right: list[Block] = []

    def left() -> Iterator[Block]:
        for block in sheet.blocks:
            if (beside := block.picked(np.arange(len(block)), edge)).filled.any():
                right.append(beside)
            yield block.picked(np.arange(len(block)), 0, edge)

    first = replace(sheet, blocks=_without_end_blanks(left()))
    yield first
    for _ in first.blocks:
        pass
    second = sheet.further(_without_end_blanks(iter(right)), sheet.other_lines + 1, edge)
    for strip in _side_by_side(second):
        yield replace(strip) if strip is second else strip


def _without_end_blanks(blocks: Iterator[Block]) -> Iterator[Block]:
    """The shorter of two tables ends before the sheet does."""
    for block, following in pairwise(chain((block for block in blocks if block.filled.any()), [None])):
        if block:
            end = int(np.flatnonzero(block.filled)[-1]) + 1
            yield block if following else replace(block.rows(0, end), last=True)


def _second_table_column(head: list[Record]) -> int | None:
    """An empty column may only be a spacer, so each side must be a table by itself, and differ from the other."""
    used = sorted({at for record in head if record.filled > 1 for at, cell in enumerate(record.cells) if cell})
    for last, edge in [(last, edge) for last, edge in pairwise(used) if edge > last + 1]:
        end = next((at + 1 for at, after in pairwise(used) if at >= edge and after > at + 1), used[-1] + 1)
        sides = [[replace(row, cells=row.cells[a:b]) for row in head] for a, b in ((0, last + 1), (edge, end))]
        if any(sum(row.filled > 1 for row in side) < 3 for side in sides):
            continue
        ours, theirs = (find_layout([row for row in side if row.cells], None) for side in sides)
        rows = [[row.line for row in layout.body if row.filled] for layout in (ours, theirs)]
        if not (ours.header and theirs.header and all(rows)):
            continue
        labelled = theirs.kinds[0] != "number" or all(row.cells[0].isdecimal() for row in theirs.body if row.filled)
        unbroken = rows[1][:3] == [theirs.first_line + at for at in range(len(rows[1][:3]))]
        differ = (
            ours.header_row != theirs.header_row
            or (rows[0][-1] != rows[1][-1] and all(row.cells[0] for row in theirs.body if row.filled))
            or theirs.labels[0] in ours.labels
            or (edge > last + 2 and all("number" in layout.kinds for layout in (ours, theirs)))
            or all(title_in(layout.above) for layout in (ours, theirs))
        )
        if labelled and unbroken and differ and (theirs.kinds[0] != "number" or "text" in theirs.kinds):
            return edge
    return None
