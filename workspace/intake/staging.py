"""One pass over a sheet: store its cells as text, count their shapes, and hold back doubtful records."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .layout import Layout
from .shapes import MAX_SHAPES, count_shapes, shape_of
from .sheet import Block, Flags, Ints, Record
from .totals import LABEL_PATTERN

TAIL_RECORDS = 40
MAX_HELD = 50_000
MAX_SHOWN = 1000
BATCH_ROWS = 32_768


class Staged:
    """Columns are named c0, c1 and so on. Held records are stored too, but their shapes are not yet counted."""

    def __init__(self, path: Path, layout: Layout, tidy: bool, restore: list[int]) -> None:
        self._path, self._layout, self._tidy, self._restore = path, layout, tidy, restore
        self.width = len(layout.labels)
        self.schema = pa.schema([("line", pa.int64()), *((f"c{at}", pa.string()) for at in range(self.width))])
        self.shapes: list[Counter[str] | None] = [Counter() for _ in range(self.width)]
        self.filled = [0] * self.width
        self.held: list[Record] = []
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
                self.last_line = int(block.lines[-1] + block.spans[-1] - 1)
                writer.write_table(pa.table(self._take(block), schema=self.schema), BATCH_ROWS)

    def _take(self, block: Block) -> list[pa.Array]:
        has_text = pc.binary_length(block.cells).to_numpy() > 0
        filled = np.add.reduceat(has_text, block.starts, dtype=np.int64)
        within = filled
        if block.widths.max() > self.width:
            running = np.concatenate(([0], np.cumsum(has_text, dtype=np.int32)))
            within = running[block.starts + np.minimum(block.widths, self.width)] - running[block.starts]
        in_body = block.lines >= self._layout.first_line
        blank, too_wide = in_body & (filled == 0) & (not self._tidy), in_body & (filled > within)
        self.blank_count += int(block.spans[blank].sum())
        self.blank_lines += block.lines[blank][: MAX_HELD - len(self.blank_lines)].tolist()
        self.too_wide_lines += int(block.spans[too_wide].sum())
        self.too_wide += map(block.record, np.flatnonzero(too_wide)[: MAX_SHOWN - len(self.too_wide)].tolist())

        rows = np.flatnonzero(in_body & ~blank & ~too_wide)
        starts, widths = block.starts[rows], block.widths[rows]
        columns, full = [], bool((filled[rows] == self.width).all())
        for at in range(self.width):
            if full:
                columns.append(block.cells.take(starts + at))
                continue
            places = np.minimum(starts + at, len(has_text) - 1)
            columns.append(block.cells.take(pa.array(places, mask=(widths <= at) | ~has_text[places])))
        shapes = [count_shapes(cells) if self.shapes[at] is not None else None for at, cells in enumerate(columns)]
        for at, (known, found) in enumerate(zip(self.shapes, shapes, strict=True)):
            self.shapes[at] = None if known is None or found is None or len(known) > MAX_SHAPES else known + found
            self.filled[at] += len(rows) - columns[at].null_count
        self.rows += len(rows)
        self.row_lines += int(block.spans[rows].sum())
        self.short_rows += int((widths < self.width).sum())
        if len(rows) and not self._tidy:
            self._hold(block, rows, self._doubtful(columns, shapes, filled[rows], block.last))
        return [pa.array(block.lines[rows]), *columns]

    def _doubtful(self, columns: list[pa.Array], shapes: list[Counter[str] | None], filled: Ints, last: bool) -> Flags:
        """Rows that might be totals, notes or a repeated header. Cheap to find, and few."""

        def flags(found: pa.Array) -> Flags:
            return np.asarray(found.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)

        doubtful = np.zeros(len(filled), bool)
        # The pattern takes longer to compile than to run, so each shape is tried once, and all columns' together.
        if fresh := [shape for known in shapes for shape in known or () if shape not in self._like_label]:
            found = flags(pc.match_substring_regex(pa.array(fresh, pa.string()), LABEL_PATTERN))
            self._like_label.update(zip(fresh, found.tolist(), strict=True))
        for cells, known in zip(columns, shapes, strict=True):
            if known is None or any(map(self._like_label.get, known)):
                doubtful |= flags(pc.match_substring_regex(cells, LABEL_PATTERN))
        for record in (*self._layout.header, *self._layout.above[:5]):
            at = next(at for at, cell in enumerate(record.cells) if cell)
            if at < self.width:
                doubtful |= flags(pc.equal(columns[at], record.cells[at]))
        unlabelled = np.ones(len(filled), bool)
        for cells, kind in zip(columns, self._layout.kinds, strict=True):
            if kind != "number":
                unlabelled &= flags(cells.is_null())
        for rare in (unlabelled, filled == 1):
            if rare.sum() <= max(3, len(filled) / 3) and self.width > 1:
                doubtful |= rare
        if last:
            doubtful[-TAIL_RECORDS:] = True
        return doubtful

    def _hold(self, block: Block, rows: Ints, doubtful: Flags) -> None:
        if self._restore:
            doubtful &= ~np.isin(block.lines[rows], self._restore)
        chosen = np.flatnonzero(doubtful)
        room = max(0, MAX_HELD - len(self.held))
        if len(chosen) > room + TAIL_RECORDS:
            chosen = np.concatenate((chosen[:room], chosen[-TAIL_RECORDS:]))
        if len(sure := rows[~doubtful]):
            self.last_sure_line = int(block.lines[sure[-1]])
        records = [block.record(index) for index in rows[chosen].tolist()]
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

    def schema_of(self, columns: list[int]) -> pa.Schema:
        return pa.schema([self.schema.field(0), *(self.schema.field(at + 1) for at in columns)])
