"""Run cleaning steps into a working copy, and measure what each one does."""

from dataclasses import replace
from uuid import uuid4

from sqlglot import exp

from ..catalog.stored import COPY_PREFIX
from ..catalog.tables import Cleaning, CleaningStep, Table, TotalChange
from ..catalog.workspace import Workspace
from ..database import Cursor
from ..formatting import format_cell
from ..names import quoted
from ..schema import Relation, Row, rows_of, typed_columns
from ..sql import build, named, render, select
from .rewrites import Fetch, Formulas, Rewrite, rewrite

MAX_TOTALS = 12


class Measurement:
    """What a step does to the rows and totals. It is begun before the step runs."""

    def __init__(self, before: Relation, change: Rewrite, fetch: Fetch) -> None:
        self._rows, self._description, self._fetch = before.rows, change.description, fetch
        self._before, self._changed = self._totals(before), None
        if change.changed is not None:
            flags = select(before.name, named(change.changed, "changed")).subquery()
            self._changed = fetch(exp.select("COUNT(*)").from_(flags).where("changed"))[0][0]

    def _totals(self, relation: Relation) -> dict[str, str]:
        measures = relation.measures[:MAX_TOTALS]
        if not measures:
            return {}
        totals = self._fetch(select(relation.name, *(build("SUM($x)", x=column) for column in measures)))[0]
        return {column.label: format_cell(total, column) for column, total in zip(measures, totals, strict=True)}

    def step(self, cleaning: Cleaning, after: Relation, sql: str) -> CleaningStep:
        before, totals = self._before, self._totals(after)
        return CleaningStep(
            cleaning=cleaning,
            description=self._description,
            sql=sql,
            rows_before=self._rows,
            rows_after=after.rows,
            rows_changed=self._rows - after.rows if self._changed is None else self._changed,
            totals=[
                TotalChange(label=label, before=before.get(label, "none"), after=totals.get(label, "none"))
                for label in before | totals
                if before.get(label) != totals.get(label)
            ],
        )


class WorkingCopy:
    """A table in the course of cleaning. Until it is adopted, nothing that others read has changed."""

    def __init__(
        self, workspace: Workspace, formulas: Formulas, source: str, relation: Relation, loaded: Table
    ) -> None:
        self._workspace, self._database, self._formulas, self._loaded = workspace, workspace.database, formulas, loaded
        self._is_view = True
        self.relation = Relation(name=COPY_PREFIX + uuid4().hex, columns=relation.columns, rows=relation.rows)
        self._table = relation.name
        with self._database.transaction() as cursor:
            cursor.execute(f"CREATE VIEW {self.relation.name} AS FROM {source}")

    def _fetch(self, query: exp.Expr) -> list[Row]:
        return rows_of(self._database.read(render(query), [self.relation.name]))

    def apply(self, cleaning: Cleaning) -> CleaningStep:
        before = self.relation
        change = rewrite(
            cleaning, before, replace(self._workspace, working_copy=before.name), self._loaded, self._formulas
        )
        measurement = Measurement(before, change, self._fetch)
        name, sql = COPY_PREFIX + uuid4().hex, render(change.query)
        with self._database.stream(sql, [before.name], timed=False) as rows, self._database.transaction() as cursor:
            columns = typed_columns(change.columns, rows.schema)
            cursor.register("incoming", rows)
            count = cursor.execute(f"CREATE TABLE {name} AS FROM incoming").fetchall()[0][0]
            self._drop(cursor)
        self.relation, self._is_view = Relation(name=name, columns=columns, rows=count), False
        return measurement.step(cleaning, self.relation, sql.replace(before.name, self._table))

    def adopt(self, cursor: Cursor, name: str) -> None:
        cursor.execute(f"ALTER TABLE {self.relation.name} RENAME TO {quoted(name)}")

    def _drop(self, cursor: Cursor) -> None:
        cursor.execute(f"DROP {'VIEW' if self._is_view else 'TABLE'} IF EXISTS {self.relation.name}")

    def close(self) -> None:
        with self._database.transaction() as cursor:
            self._drop(cursor)
