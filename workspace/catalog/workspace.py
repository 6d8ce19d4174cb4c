"""The tables, results and links of one conversation, stored beside their rows so that both change together."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel
from sqlglot import exp

from ..database import Cursor, Database, Limits
from ..errors import QueryError
from ..names import name_words, nearest, quoted
from ..schema import Column, Facts, Relation, Result, Row, decode_rows, rows_of, typed_columns
from ..sql import render, select
from .tables import Definition, Privacy, Profile, Relationship, Table

STORED_ROWS = 10_000
"""Larger results are kept as views."""
PREVIEW_ROWS = 20
COPY_PREFIX = "_copy_"


class Knowledge(BaseModel):
    """What is known about the tables taken together."""

    relationships: list[Relationship] = []
    removed_relationships: list[Relationship] = []
    """Never inferred again."""
    definitions: list[Definition] = []
    privacy: Privacy = Privacy()
    last_version: int = 0


class Workspace:
    edition: int | None = None
    """Set in a model's view, and stamped on the results made through it."""

    def __init__(self, folder: Path, limits: Limits | None = None) -> None:
        self.folder = folder
        self.database = Database(folder / "data.duckdb", limits or Limits())
        self._lock = threading.RLock()
        self.tables: dict[str, Table] = {}
        self.results: dict[str, Result] = {}
        self.knowledge = Knowledge()
        self.known_totals: dict[tuple[str, str], pa.ChunkedArray] = {}
        """Sums found on the way, by result and column. A result never changes, so they stay true."""
        try:
            with self.database.transaction() as cursor:
                self._restore(cursor)
        except BaseException:
            self.close()
            raise
        self._sweep()

    def _sweep(self) -> None:
        """Files that a crash in mid-load left behind."""
        for scratch in self.folder.glob("scratch-*"):
            shutil.rmtree(scratch, ignore_errors=True)
        kept = {table.upload for table in self.tables.values()}
        for upload in self.folder.glob("uploads/*"):
            if upload.name not in kept:
                upload.unlink()

    def _restore(self, cursor: Cursor) -> None:
        cursor.execute(
            "CREATE SCHEMA IF NOT EXISTS uploaded;"
            "CREATE SCHEMA IF NOT EXISTS tabletrace;"
            "CREATE TABLE IF NOT EXISTS tabletrace.catalog (kind VARCHAR, name VARCHAR, body VARCHAR)"
        )
        for kind, name, body in cursor.execute("FROM tabletrace.catalog ORDER BY rowid").fetchall():
            if kind == "table":
                self.tables[name] = Table.model_validate_json(body)
            elif kind == "result":
                self.results[name] = Result.model_validate_json(body)
            else:
                self.knowledge = Knowledge.model_validate_json(body)
        # Working copies that a crash in mid-cleaning left behind.
        for name, kind in cursor.execute(
            "SELECT table_name, table_type FROM information_schema.tables WHERE starts_with(table_name, ?)",
            [COPY_PREFIX],
        ).fetchall():
            cursor.execute(f"DROP {'VIEW' if kind == 'VIEW' else 'TABLE'} {quoted(name)}")

    def close(self) -> None:
        self.database.close()

    @property
    def relationships(self) -> list[Relationship]:
        return self.knowledge.relationships

    @property
    def definitions(self) -> list[Definition]:
        return self.knowledge.definitions

    @property
    def privacy(self) -> Privacy:
        return self.knowledge.privacy

    @property
    def names(self) -> list[str]:
        return [*self.tables, *self.results]

    def relation(self, name: str) -> Table | Result:
        """A table or result by name. No name means the only table."""
        if not name and len(self.tables) == 1:
            return next(iter(self.tables.values()))
        for spelling in (name, "_".join(name_words(name.removesuffix(".csv")))):
            if found := self.tables.get(spelling) or self.results.get(spelling):
                return found
        choices = nearest(name, self.tables, 12) + list(self.results)[-3:]
        raise QueryError(f"There is no table or result {name!r}. Use one of: {', '.join(choices) or 'none is loaded'}.")

    def table(self, name: str) -> Table:
        found = self.relation(name)
        if not isinstance(found, Table):
            raise QueryError(f"{name} is a result. This needs a loaded table: {', '.join(self.tables)}.")
        return found

    def profile(self, column: Column) -> Profile | None:
        """The profile of the loaded column whose values `column` still holds."""
        table = self.tables.get(column.origin[0]) if column.origin else None
        return table.profiles.get(column.origin[1]) if table and column.origin else None

    def read(self, query: exp.Expr | str, max_rows: int | None = None) -> pa.Table:
        return self.database.read(render(query), self.names, max_rows)

    def fetch(self, query: exp.Expr | str, max_rows: int | None = STORED_ROWS) -> list[Row]:
        return rows_of(self.read(query, max_rows))

    def is_current(self, result: Result) -> bool:
        """Whether the tables that the result came from are still as they were."""
        return all(name in self.tables and self.tables[name].version == at for name, at in result.versions.items())

    def keep(
        self,
        query: exp.Expr | str,
        columns: list[Column],
        facts: Facts,
        *,
        rows: int | None = None,
        data: pa.Table | None = None,
        store: bool = False,
    ) -> Result:
        """Run a query and name its result. Pass `rows` or `data` where they are known already.

        `store` keeps even a large result as rows.
        """
        sql = render(query)
        inputs = self.database.check(sql, self.names)
        if data is None and rows and rows > STORED_ROWS:
            # Without a LIMIT, DuckDB reads far ahead of the few rows that are fetched.
            data = self.read(f"SELECT * FROM (\n{sql}\n) LIMIT {PREVIEW_ROWS}")
        elif data is None:
            data = self.read(sql, STORED_ROWS + 1)
        if facts.computed or max(data.num_rows, rows or 0) <= STORED_ROWS:
            return self.keep_rows(data, columns, facts, inputs, sql)
        rows = rows or self.fetch(f"SELECT count(*) FROM (\n{sql}\n)")[0][0]
        # A view would read the whole table, hidden columns included.
        stored = store or self.edition is not None
        with self.database.stream(sql, self.names) if stored else nullcontext() as incoming:
            return self._add(self._described(data, columns, facts, inputs, sql, rows), incoming)

    def keep_rows(
        self, data: pa.Table, columns: list[Column], facts: Facts, inputs: list[str], sql: str = ""
    ) -> Result:
        result = self._described(data, columns, facts, inputs, sql, data.num_rows)
        return self._add(result, data.rename_columns([column.name for column in columns]))

    def _described(
        self, data: pa.Table, columns: list[Column], facts: Facts, inputs: list[str], sql: str, rows: int
    ) -> Result:
        versions: dict[str, int] = {}
        scope: list[str] = []
        own = facts.from_own_tool
        for source in map(self.relation, inputs):
            if isinstance(source, Table):
                versions[source.name] = source.version
            else:
                versions, own = versions | source.versions, own or source.from_own_tool
                scope += [] if source.name == facts.only_consulted else source.scope
        return Result(
            name="",
            columns=typed_columns(columns, data.schema),
            rows=rows,
            sql=sql,
            preview=rows_of(data.slice(0, PREVIEW_ROWS)),
            inputs=inputs,
            versions=versions,
            edition=self.edition,
            **{**facts.model_dump(), "scope": list(dict.fromkeys(scope + facts.scope)), "from_own_tool": own},
        )

    def _add(self, result: Result, rows: pa.Table | pa.RecordBatchReader | None) -> Result:
        """With no rows, the result is kept as a view."""
        with self.change() as change:
            result.name, result.stored = f"r{len(change.results) + 1}", rows is not None
            target = f"{result.name} ({', '.join(quoted(column.name) for column in result.columns)})"
            if rows is None:
                change.cursor.execute(f"CREATE VIEW {target} AS\n{result.sql}")
            else:
                change.cursor.register("incoming", rows)
                change.cursor.execute(f"CREATE TABLE {target} AS FROM incoming")
            change.put_result(result)
        return result

    def rows(self, relation: Relation, limit: int) -> list[Row]:
        if isinstance(relation, Result) and min(limit, relation.rows) <= len(relation.preview):
            return relation.preview[:limit]
        return decode_rows(self.fetch(select(relation.name), limit), relation.columns)

    @contextmanager
    def change(self) -> Iterator["Change"]:
        """One transaction. Readers see the old catalog until it commits, and still do if it fails."""
        with self._lock:
            with self.database.transaction() as cursor:
                change = Change(cursor, dict(self.tables), dict(self.results), self.knowledge)
                yield change
            self.tables, self.results, self.knowledge = change.tables, change.results, change.knowledge


class Change:
    def __init__(
        self, cursor: Cursor, tables: dict[str, Table], results: dict[str, Result], knowledge: Knowledge
    ) -> None:
        self.cursor, self.tables, self.results, self.knowledge = cursor, tables, results, knowledge

    def _save(self, kind: str, name: str, body: BaseModel, new: bool) -> None:
        insert = "INSERT INTO tabletrace.catalog VALUES ($kind, $name, $body)"
        update = "UPDATE tabletrace.catalog SET body = $body WHERE kind = $kind AND name = $name"
        self.cursor.execute(insert if new else update, {"kind": kind, "name": name, "body": body.model_dump_json()})

    def put_table(self, table: Table) -> None:
        self._save("table", table.name, table, table.name not in self.tables)
        self.tables[table.name] = table

    def put_result(self, result: Result) -> None:
        self._save("result", result.name, result, result.name not in self.results)
        self.results[result.name] = result

    def forget_table(self, name: str) -> None:
        self.cursor.execute("DELETE FROM tabletrace.catalog WHERE kind = 'table' AND name = ?", [name])
        del self.tables[name]

    def learn(self, **changes: object) -> None:
        self.knowledge = self.knowledge.model_copy(update=changes)
        self.cursor.execute("DELETE FROM tabletrace.catalog WHERE kind = 'knowledge'")
        self._save("knowledge", "", self.knowledge, new=True)

    def freeze_results_of(self, table: str) -> None:
        """Give views over a table rows of their own before it changes, since a result never changes."""
        for result in list(self.results.values()):
            if not result.stored and table in result.inputs:
                self.cursor.execute(
                    f"CREATE TABLE {COPY_PREFIX} AS FROM {result.name}; DROP VIEW {result.name};"
                    f"ALTER TABLE {COPY_PREFIX} RENAME TO {result.name}"
                )
                self.put_result(result.model_copy(update={"stored": True}))
