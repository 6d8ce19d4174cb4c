"""The rows that a statistical analysis runs on. DuckDB reduces them; scipy sees only the sums."""

import math
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from sqlglot import exp

from tabletrace.workspace import Column, Facts, Relation, Result, Workspace, build, counted, listed, safe_name, select

from ..base import Outcome
from .numbers import rows_once

SMALL_SAMPLE = 10


@dataclass(frozen=True)
class Sample:
    workspace: Workspace
    source: Relation
    columns: list[Column]
    group: Column | None

    @staticmethod
    def blank_notes(workspace: Workspace, source: Relation, columns: list[Column]) -> list[str]:
        doubtful = [c for c in columns if not (profile := workspace.profile(c)) or profile.blanks]
        if not doubtful:
            return []
        blank = exp.or_(*(build("$x IS NULL", x=column) for column in doubtful))
        count = workspace.fetch(select(source.name, build("COUNT(*)")).where(blank))[0][0]
        labels = listed([column.label for column in doubtful], "or")
        return [f"Skipped {counted(count, 'row')} with a blank {labels}."] if count else []

    def query(self, *outputs: exp.Expr, complete: list[Column]) -> exp.Select:
        """A query over the rows that have a value in each of the `complete` columns."""
        rows, repeated = rows_once(self.source, self.columns, [self.group] if self.group else [])
        query = exp.select(*outputs).from_(rows.subquery() if repeated else exp.table_(self.source.name))
        return query.where(*(build("NOT $x IS NULL", x=column) for column in complete))

    def report(
        self, query: exp.Expr, title: str, rows: list[dict[str, Any]], notes: list[str], summary: str = ""
    ) -> Outcome:
        """Keep rows that were computed from the query's output. Their keys are the column labels."""
        used = [*self.columns, *filter(None, [self.group])]
        headers = tuple(header for column in used for header in column.sources)
        cells = {label: [_finite(row[label]) for row in rows] for label in rows[0]}
        columns: list[Column] = []
        for label in cells:
            name = safe_name(label, {column.name for column in columns})
            columns.append(Column(name=name, label=label, sources=headers, function="test"))
        sizes = [size for label, values in cells.items() if label.startswith("Rows") for size in values]
        if sizes and min(sizes) < SMALL_SAMPLE:
            notes = [*notes, f"This rests on as few as {counted(min(sizes), 'row')}."]
        notes = [
            *notes,
            *rows_once(self.source, self.columns, [])[1],
            *self.blank_notes(self.workspace, self.source, used),
        ]
        facts = Facts(
            title=title,
            notes=notes,
            computed=True,
            rows_used=self.source.rows,
            setting=self.source.setting if isinstance(self.source, Result) else "",
        )
        result = self.workspace.keep(query, columns, facts, data=pa.table(cells))
        return Outcome(summary or f"{title}.", result)


def _finite(value: Any) -> Any:
    return (float(value) if math.isfinite(value) else None) if isinstance(value, float) else value


def sampled(query: exp.Select, rows: int) -> exp.Select:
    """A repeatable random sample. Ordering by a hash gives the same rows on any number of threads."""
    numbered = query.select(build("ROW_NUMBER() OVER () AS _row"))
    return (
        exp.select("* EXCLUDE (_row)", dialect="duckdb").from_(numbered.subquery()).order_by("HASH(_row)").limit(rows)
    )
