"""One pass over a sheet: store its cells as text, count their shapes, and hold back doubtful records."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import limits
from .cells import cell_kind
from .layout import Layout
from .shapes import MAX_SHAPES, count_shapes, shape_of
from .sheet import Block, Flags, Ints, Record, Sheet
from .totals import LABEL_PATTERN, OF_WHICH_PATTERN, RESULT_PATTERN

TAIL_RECORDS = 40
BREAKDOWN_RECORDS = 100
SPECIAL_LABEL = f"{LABEL_PATTERN}|{RESULT_PATTERN}|{OF_WHICH_PATTERN.removeprefix('(?i)')}"
MAX_SHOWN = 1000
BATCH_ROWS = 32_768


def _schema(width: int) -> pa.Schema:
    return pa.schema([("line", pa.int64()), *((f"c{at}", pa.string()) for at in range(width))])


def _flags(found: pa.Array) -> Flags:
    return np.asarray(found.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)


class Staged:
    """Columns are named c0, c1 and so on. Held records are stored too, but their shapes are not yet counted."""

    def __init__(self, path: Path, layout: Layout, sheet: Sheet, restore: list[int]) -> None:
        self._path, self._layout, self._restore = path, layout, restore
        self._tidy, self._is_grid = sheet.headers is not None, sheet.separator is None
        self.width = self.read_width = len(layout.labels)
        """Columns may be added to those that were read."""
        self.schema = _schema(self.width)
        self.shapes: list[Counter[str] | None] = [Counter() for _ in range(self.width)]
        self.filled = [0] * self.width
        self.held: list[Record] = []
        self.held_all = True
        self.remarks: dict[int, str] = {}
        """By line, what stands to the right of the table."""
        self.side_notes: list[Record] = []
        """Records that have nothing but that."""
        self.too_wide: list[Record] = []
        self.too_wide_lines = 0
        self.blank_lines: list[int] = []
        self.blank_count = 0
        self.short_rows = 0
        self.rows = 0
        self.row_lines = 0
        self.last_line = 0
        self.last_sure_line = 0
        self._like_label: dict[str, bool] = {}

    def fill(self, blocks: Iterator[Block]) -> None:
        with pa.OSFile(str(self._path), "wb") as file, pa.ipc.new_file(file, self.schema) as writer:
            for block in blocks:
                if not self._tidy and block.lines[0] > (seen := max(self.last_line + 1, self._layout.first_line)):
                    self.blank_count += int(block.lines[0]) - seen
                self.last_line = int(block.lines[-1] + block.spans[-1] - 1)
                writer.write_table(pa.table(self._take(block), schema=self.schema), BATCH_ROWS)

    def _take(self, block: Block) -> list[pa.Array]:
        has_text, filled = block.has_text, block.filled
        within = filled
        if block.widths.max() > self.width:
            running = np.concatenate(([0], np.cumsum(has_text, dtype=np.int32)))
            within = running[block.starts + np.minimum(block.widths, self.width)] - running[block.starts]
        in_body = block.lines >= self._layout.first_line
        blank, too_wide = in_body & (filled == 0) & (not self._tidy), in_body & (filled > within)
        aside = np.zeros(len(block), bool)
        for index in np.flatnonzero(too_wide).tolist():
            if self._has_remark(record := block.record(index)):
                too_wide[index], aside[index] = False, not within[index]
                self.side_notes += [record] if aside[index] else []
                self.remarks |= (
                    {} if aside[index] else {record.line: " ".join(filter(None, record.cells[self.width :]))}
                )
        filled = within
        self.blank_count += int(block.spans[blank].sum())
        self.blank_lines += block.lines[blank][: limits.TOTAL_ROWS - len(self.blank_lines)].tolist()
        self.too_wide_lines += int(block.spans[too_wide].sum())
        self.too_wide += map(block.record, np.flatnonzero(too_wide)[: MAX_SHOWN - len(self.too_wide)].tolist())

        rows = np.flatnonzero(in_body & ~blank & ~too_wide & ~aside)
        starts, widths = block.starts[rows], block.widths[rows]
        columns, full = [], bool((filled[rows] == self.width).all())
        for at in range(self.width):
            if full:
                columns.append(block.cells.take(starts + at))
                continue
            places = np.minimum(starts + at, len(has_text) - 1)
            columns.append(block.cells.take(pa.array(places, mask=(widths <= at) | ~has_text[places])))
        shapes = self._count_shapes(columns)
        self.rows += len(rows)
        self.row_lines += int(block.spans[rows].sum())
        self.short_rows += int((widths < self.width).sum())
        if len(rows) and not self._tidy:
            self._hold(block, rows, self._doubtful(columns, shapes, filled[rows], block.last))
        return [pa.array(block.lines[rows]), *columns]

    def _has_remark(self, record: Record) -> bool:
        """As opposed to a cell that an unquoted separator has torn, which moves the later ones along."""
        layout = self._layout
        if any(kind != "text" and cell_kind(record.cell(at)) == "text" for at, kind in enumerate(layout.kinds)):
            return self._is_grid
        padded = bool(layout.header) and len(record.cells) == len(layout.header[0].cells)
        in_words = all(cell_kind(cell) == "text" for cell in record.cells[self.width :] if cell)
        return self._is_grid or padded or (in_words and layout.kinds[-1] != "text")

    def _doubtful(self, columns: list[pa.Array], shapes: list[Counter[str] | None], filled: Ints, last: bool) -> Flags:
        """Rows that might be totals, notes or a repeated header. Cheap to find, and few."""
        doubtful = np.zeros(len(filled), bool)
        # The pattern takes longer to compile than to run, so each shape is tried once, and all columns' together.
        if fresh := [shape for known in shapes for shape in known or () if shape not in self._like_label]:
            found = _flags(pc.match_substring_regex(pa.array(fresh, pa.string()), SPECIAL_LABEL))
            self._like_label.update(zip(fresh, found.tolist(), strict=True))
        for cells, known in zip(columns, shapes, strict=True):
            if known is None or any(map(self._like_label.get, known)):
                special = _flags(pc.match_substring_regex(cells, SPECIAL_LABEL))
                doubtful |= special
                if special.any():
                    marked = _flags(pc.match_substring_regex(cells.filter(special), OF_WHICH_PATTERN))
                    for row in np.flatnonzero(special)[marked].tolist():
                        doubtful[max(0, row - 1) : row + BREAKDOWN_RECORDS] = True
        for record in (*self._layout.header, *self._layout.above[:5]):
            at = next(at for at, cell in enumerate(record.cells) if cell)
            if at < self.width:
                doubtful |= _flags(pc.equal(columns[at], record.cells[at]))
        unlabelled = np.ones(len(filled), bool)
        for cells, kind in zip(columns, self._layout.kinds, strict=True):
            if kind != "number":
                unlabelled &= _flags(cells.is_null())
        # A table that starts with a heading may have one for every row.
        headed = any(record.filled == 1 for record in self._layout.body[:1])
        for rare, share in ((unlabelled, 1 / 3), (filled == 1, 2 / 3 if headed else 1 / 3)):
            if rare.sum() <= max(3, share * len(filled)) and self.width > 1:
                doubtful |= rare
        if last:
            doubtful[-TAIL_RECORDS:] = True
        return doubtful

    def _hold(self, block: Block, rows: Ints, doubtful: Flags) -> None:
        if self._restore:
            doubtful &= ~np.isin(block.lines[rows], self._restore)
        chosen = np.flatnonzero(doubtful)
        if len(self.held) + len(chosen) > limits.TOTAL_ROWS + TAIL_RECORDS:
            # Those with blank cells are the likeliest totals, so they get room of their own.
            self.held_all, room = False, limits.TOTAL_ROWS - len(self.held)
            sparse = chosen[block.filled[rows[chosen]] < self.width][: max(0, room + limits.TOTAL_ROWS)]
            chosen = np.unique(np.concatenate((chosen[: max(0, room)], sparse, chosen[-TAIL_RECORDS:])))
        if len(sure := rows[~doubtful]):
            self.last_sure_line = int(block.lines[sure[-1]])
        records = block.picked(rows[chosen], 0, self.width).records(0, len(chosen)) if len(chosen) else []
        self.held += records
        self.count(records, -1)

    def count(self, records: list[Record], sign: int) -> None:
        """Add these records to the shape counts, or take them out."""
        for at, shapes in enumerate(self.shapes):
            cells = [cell for record in records if (cell := record.cell(at))]
            self.filled[at] += sign * len(cells)
            if shapes is not None:
                found = Counter(map(shape_of, cells))
                self.shapes[at] = shapes + found if sign > 0 else shapes - found

    def batches(self, columns: list[int], without: Ints) -> Iterator[pa.RecordBatch]:
        """The line numbers and these columns, leaving out the given lines."""
        options = pa.ipc.IpcReadOptions(included_fields=[0, *(at + 1 for at in columns)])
        with pa.OSFile(str(self._path)) as file, pa.ipc.open_file(file, options=options) as reader:
            for index in range(reader.num_record_batches):
                batch = reader.get_batch(index)
                dropped = np.isin(batch["line"].to_numpy(), without)
                yield batch.filter(~dropped) if dropped.any() else batch

    def records(self, without: Collection[int]) -> Iterator[Record]:
        for batch in self.batches(list(range(self.width)), np.array(list(without), np.int64)):
            for line, *cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield Record(line, 1, [cell or "" for cell in cells])

    def rewrite(
        self, change: Callable[[pa.RecordBatch], dict[int, pa.Array]], width: int, without: Collection[int] = ()
    ) -> None:
        """Replace or add some columns. Their shapes are then out of date."""
        target, schema = self._path.with_name(f"{self._path.name}+"), _schema(width)
        with pa.OSFile(str(target), "wb") as file, pa.ipc.new_file(file, schema) as writer:
            for batch in filter(len, self.batches(list(range(self.width)), np.array(list(without), np.int64))):
                cells = dict(enumerate(batch.columns[1:])) | change(batch)
                writer.write_batch(pa.record_batch([batch["line"], *map(cells.get, range(width))], schema=schema))
        target.replace(self._path)
        self.width, self.schema = width, schema

    def recount(self, without: Collection[int]) -> None:
        self.shapes, self.filled = [Counter() for _ in range(self.width)], [0] * self.width
        for batch in self.batches(list(range(self.width)), np.array(list(without), np.int64)):
            self._count_shapes(batch.columns[1:])

    def _count_shapes(self, columns: list[pa.Array]) -> list[Counter[str] | None]:
        shapes = [count_shapes(cells) if self.shapes[at] is not None else None for at, cells in enumerate(columns)]
        for at, (known, found) in enumerate(zip(self.shapes, shapes, strict=True)):
            self.shapes[at] = None if known is None or found is None or len(known) > MAX_SHAPES else known + found
            self.filled[at] += len(columns[at]) - columns[at].null_count
        return shapes

    def schema_of(self, columns: list[int]) -> pa.Schema:
        return pa.schema([self.schema.field(0), *(self.schema.field(at + 1) for at in columns)])
