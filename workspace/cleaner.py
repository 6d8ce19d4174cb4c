"""Run cleaning steps into a working copy, and measure what each one does."""

from uuid import uuid4

from sqlglot import exp

from .catalog import COPY_PREFIX
from .cleaning import rewrite
from .database import Cursor, Database
from .formatting import format_cell
from .names import quoted
from .schema import Relation, Row, rows_of, typed_columns
from .sql import build, named, render, select
from .tables import Cleaning, CleaningStep, TotalChange

MAX_TOTALS = 12


class WorkingCopy:
    """A table in the course of cleaning. Until it is adopted, nothing that others read has changed."""

    def __init__(self, database: Database, source: str, relation: Relation) -> None:
        self._database = database
        self._is_view = True
        self.relation = Relation(name=COPY_PREFIX + uuid4().hex, columns=relation.columns, rows=relation.rows)
        self._table = relation.name
        with database.transaction() as cursor:
            cursor.execute(f"CREATE VIEW {self.relation.name} AS FROM {source}")

    def _fetch(self, query: exp.Expr) -> list[Row]:
        return rows_of(self._database.read(render(query), [self.relation.name]))

    def _totals(self) -> dict[str, str]:
        measures = self.relation.measures[:MAX_TOTALS]
        if not measures:
            return {}
        totals = self._fetch(select(self.relation.name, *(build("SUM($x)", x=column) for column in measures)))[0]
        return {column.label: format_cell(total, column) for column, total in zip(measures, totals, strict=True)}

    def apply(self, cleaning: Cleaning) -> CleaningStep:
        before, totals_before = self.relation, self._totals()
        change = rewrite(cleaning, before, self._fetch)
        changed = None
        if change.changed is not None:
            flags = select(before.name, named(change.changed, "changed")).subquery()
            changed = self._fetch(exp.select("COUNT(*)").from_(flags).where("changed"))[0][0]
        name, sql = COPY_PREFIX + uuid4().hex, render(change.query)
        with self._database.stream(sql, [before.name], timed=False) as rows, self._database.transaction() as cursor:
            columns = typed_columns(change.columns, rows.schema)
            cursor.register("incoming", rows)
            count = cursor.execute(f"CREATE TABLE {name} AS FROM incoming").fetchall()[0][0]
            self._drop(cursor)
        self.relation, self._is_view = Relation(name=name, columns=columns, rows=count), False
        totals = self._totals()
        return CleaningStep(
            cleaning=cleaning,
            description=change.description,
            sql=sql.replace(before.name, self._table),
            rows_before=before.rows,
            rows_after=count,
            rows_changed=before.rows - count if changed is None else changed,
            totals=[
                TotalChange(label=label, before=totals_before.get(label, "none"), after=totals.get(label, "none"))
                for label in totals_before | totals
                if totals_before.get(label) != totals.get(label)
            ],
        )

    def adopt(self, cursor: Cursor, name: str) -> None:
        cursor.execute(f"ALTER TABLE {self.relation.name} RENAME TO {quoted(name)}")

    def _drop(self, cursor: Cursor) -> None:
        cursor.execute(f"DROP {'VIEW' if self._is_view else 'TABLE'} IF EXISTS {self.relation.name}")

    def close(self) -> None:
        with self._database.transaction() as cursor:
            self._drop(cursor)
