"""Turn a sheet of text cells into a typed table, with a receipt that accounts for every line."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..database import Cursor
from ..errors import IntakeError, NoTableError
from ..formatting import counted
from ..names import distinct_labels, quoted
from ..receipt import ReadOptions, Receipt
from ..schema import Column, Row
from . import limits
from .accounting import Account
from .cells import cell_kind
from .column_types import decide_types
from .conversion import Conversion, TextColumn
from .fills import merged_rows
from .headings import summing_headings
from .incoming import Incoming, columns_for, run_over
from .layout import HEAD_RECORDS, Layout, find_layout
from .regrouping import Regrouper
from .sections import title_in
from .sheet import Progress, Record, Sheet, check_width
from .staging import Staged
from .strays import find_results, find_strays, is_labelled, reads_like_notes
from .totals import Sums, Suspect, Total, TotalJudge, total_label

MANY_SET_ASIDE = 1000
"""More than a title or a footer explains, so the rows that were not tested hold totals too."""


class Grid:
    def __init__(self, sheet: Sheet, options: ReadOptions, scratch_file: Path, cursor: Cursor) -> None:
        self._sheet, self._options, self._cursor = sheet, options, cursor
        self._layout = self._find_layout(sheet.peek(HEAD_RECORDS))
        self._staged = Staged(scratch_file, self._layout, sheet, options.restore)
        self._staged.fill(sheet.blocks)
        self._strays = find_strays(self._staged, self._layout)
        # These hold figures, so they must be out of the way before the totals are checked.
        summing = (
            None if "group_headings" in options.without else summing_headings(self._staged, self._layout, self._strays)
        )
        self._strays |= {record.line: "heading" for record in summing.records} if summing else {}
        self._totals = self._find_totals()
        totals = [total.record for total in self._totals]
        results = find_results(self._staged.held, totals)
        self._staged.count([r for r in self._staged.held if r.line in results and r.line not in self._strays], -1)
        self._strays |= results
        regrouper = Regrouper(self._staged, self._layout, self._strays, totals)
        if sheet.headers is None:
            regrouper.run(sheet.merges, options.without, summing)
        if not self._staged.held_all and len(self._strays) + len(self._totals) > MANY_SET_ASIDE:
            raise IntakeError(
                f"it has more than the limit of {limits.TOTAL_ROWS:,} totals and headings among its rows."
                " Export it without them."
            )
        self._guesses = [*sheet.guesses, *regrouper.guesses]
        self._conversions = self._decide_types({total.record.line for total in self._totals})

    def _find_layout(self, head: list[Record]) -> Layout:
        if self._sheet.headers is not None:
            check_width(len(self._sheet.headers))
            labels = distinct_labels(name or f"Column {at + 1}" for at, name in enumerate(self._sheet.headers))
            return Layout(labels, ["text"] * len(labels), 1)
        return find_layout(head, self._options.header_row, self._sheet.merges)

    def _find_totals(self) -> list[Total]:
        """Settle which held records are data, and count their shapes."""
        staged, kinds = self._staged, self._layout.kinds
        held = [record for record in staged.held if record.line not in self._strays]
        labelled = [at for at, kind in enumerate(kinds) if kind != "number"]
        merged = [
            m for at, found in merged_rows(self._sheet.merges, self._layout).items() if at in labelled for m in found
        ]
        covered = {line for m in merged for line in range(m.top, min(m.bottom, staged.last_line) + 1)}
        suspects = [
            record
            for record in held
            if is_labelled(record) or (labelled and record.line not in covered and not any(map(record.cell, labelled)))
        ]
        lines = {record.line for record in suspects}
        staged.count([record for record in held if record.line not in lines], 1)
        if not suspects:
            return []
        # A total's figures take part in the types, so that they can be read; its label does not.
        figures = [_figures_only(record, kinds) for record in suspects]
        staged.count(figures, 1)
        conversions = self._decide_types(lines)
        staged.count(figures, -1)
        totals = self._judge(suspects, held, conversions)
        lines = {total.record.line for total in totals}
        staged.count([record for record in suspects if record.line not in lines], 1)
        return totals

    def _decide_types(self, without: set[int]) -> list[Conversion]:
        lines = np.array([*self._strays, *without], np.int64)

        def query(at: int, sql: str) -> list[Row]:
            cells = f"SELECT c{at} AS value, count(*) AS copies FROM incoming WHERE c{at} IS NOT NULL GROUP BY 1"
            batches = self._staged.batches([at], lines)
            return run_over(self._cursor, f"WITH cells AS ({cells}) {sql}", self._staged.schema_of([at]), batches)

        columns = [
            TextColumn(label, self._staged.shapes[at], partial(query, at))
            for at, label in enumerate(self._layout.labels)
        ]
        return decide_types(columns, self._options, self._sheet)

    def _judge(self, suspects: list[Record], held: list[Record], conversions: list[Conversion]) -> list[Total]:
        stretches = self._sum_stretches([record.line for record in suspects], conversions)
        staged, lines = self._staged, {record.line for record in suspects}
        sure_rows = staged.rows - len(self._strays) - len(suspects)
        usual = [at for at, kind in enumerate(self._layout.kinds) if kind != "number"]
        usual = [at for at in usual if staged.filled[at] >= 0.9 * sure_rows]
        last_sure = max([staged.last_sure_line, *(record.line for record in held if record.line not in lines)])
        before, cases = Sums(), []
        for index, record in enumerate(suspects):
            before += stretches.get(2 * index, Sums())
            figures = _figures_only(record, self._layout.kinds)
            sparse = any(not record.cell(at) for at in usual) or _label_displaces(record, self._layout.kinds)
            values = {at: value for at, value in stretches[2 * index + 1].totals.items() if figures.cell(at)}
            cases.append(Suspect(record, values, before, sparse, record.line > last_sure))
        everything = before + stretches.get(2 * len(suspects), Sums())
        return TotalJudge(self._layout.labels, conversions, everything).judge(cases)

    def _sum_stretches(self, lines: list[int], conversions: list[Conversion]) -> dict[int, Sums]:
        """Stretch 2n lies above suspect n, and stretch 2n + 1 is that suspect."""
        numeric = [at for at, conversion in enumerate(conversions) if conversion.type == "number"]

        def numbered() -> Iterator[pa.RecordBatch]:
            for batch in self._staged.batches(numeric, np.array(list(self._strays), np.int64)):
                here = batch["line"].to_numpy()
                stretch = np.searchsorted(lines, here) + np.searchsorted(lines, here, "right")
                yield batch.set_column(0, "line", pa.array(stretch))

        sums = "".join(f", sum({conversions[at].sql(f'c{at}')})" for at in numeric)
        sql = f"SELECT line, count(*){sums} FROM incoming GROUP BY 1"
        return {
            stretch: Sums(rows, {at: Decimal(str(v)) for at, v in zip(numeric, totals, strict=True) if v is not None})
            for stretch, rows, *totals in run_over(self._cursor, sql, self._staged.schema_of(numeric), numbered())
        }

    def incoming(self, part: str, progress: Progress) -> Incoming:
        layout, staged = self._layout, self._staged
        account = Account(self._sheet, layout, staged, self._strays, self._totals)
        if not account.rows:
            first = f" Line {staged.too_wide[0].line} has more cells than the header." if staged.too_wide else ""
            raise NoTableError(f"it has {counted(staged.width, 'column')} but no rows of data.{first}")
        used = [at for at in range(staged.width) if staged.filled[at] or at not in layout.unnamed]
        columns = columns_for([layout.labels[at] for at in used])
        for at, column in zip(used, columns, strict=True):
            self._describe(column, at)
        outputs = [
            f"{self._conversions[at].sql(f'c{at}')} AS {quoted(column.name)}"
            for at, column in zip(used, columns, strict=True)
        ]

        def batches() -> Iterator[pa.RecordBatch]:
            done = 0
            for batch in staged.batches(used, np.array(account.dropped_lines, np.int64)):
                progress((done := done + batch.num_rows) / account.rows, "Storing rows")
                yield batch

        receipt, expected = self._receipt(account, part, used), [self._conversions[at].expected for at in used]
        title = self._sheet.title or title_in(layout.above)
        notes = reads_like_notes(layout, len(used))
        return Incoming(columns, outputs, staged.schema_of(used), batches(), receipt, expected, title, notes)

    def _describe(self, column: Column, at: int) -> None:
        conversion = self._conversions[at]
        column.places, column.period = conversion.places, conversion.period
        column.description = self._layout.descriptions.get(at, "")
        if conversion.type == "number":
            column.unit = conversion.unit or self._layout.units.get(at, "")

    def _receipt(self, account: Account, part: str, used: list[int]) -> Receipt:
        conversions, layout = self._conversions, self._layout
        reading = ReadOptions(
            encoding=self._sheet.encoding,
            separator=self._sheet.separator,
            header_row=layout.header_row if self._sheet.headers is None else None,
            date_order=next((found.date_order for found in conversions if found.date_order), None),
            decimal_mark=next((found.decimal_mark for found in conversions if found.decimal_mark), None),
            negative=next((found.negative for found in conversions if found.negative), None),
            elapsed=next((found.elapsed for found in conversions if found.elapsed), None),
            without=self._options.without,
            types={layout.labels[at]: conversions[at].type for at in used},
            restore=self._options.restore,
        )
        receipt = account.receipt(part, reading)
        receipt.guesses = self._guesses
        if layout.header and (unnamed := [layout.labels[at] for at in used if at in layout.unnamed]):
            receipt.notices.append(f"Columns with no header were named: {', '.join(unnamed[:8])}.")
        receipt.notices += [notice for at in used for notice in conversions[at].notices]
        return receipt


def _figures_only(record: Record, kinds: list[str]) -> Record:
    cells = [
        cell if kind == "number" and cell_kind(cell) == "number" else ""
        for cell, kind in zip(record.cells, kinds, strict=False)
    ]
    return Record(record.line, record.span, cells)


def _label_displaces(record: Record, kinds: list[str]) -> bool:
    """Whether the label stands where data has a date or a number."""
    return any(kind != "text" and total_label(cell) for cell, kind in zip(record.cells, kinds, strict=False))
