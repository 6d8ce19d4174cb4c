"""A catalog together with the database that holds its rows: what every query and tool works on."""

import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlglot import exp

from ..database import Database, Limits
from ..errors import QueryError
from ..names import name_words, nearest, quoted
from ..schema import Column, Facts, Relation, Result, Row, decode_rows, rows_of, typed_columns
from ..sql import render, select
from .kin_remarks import remarks_on
from .stored import Change, Knowledge, StoredCatalog
from .tables import Definition, Privacy, Profile, Relationship, Table, definition_premise, key_premise

STORED_ROWS = 10_000
"""Larger results are kept as views."""
PREVIEW_ROWS = 20


@dataclass(frozen=True)
class CatalogView:
    """Part of a catalog, or the catalog as it might be."""

    whole: "StoredCatalog | CatalogView"
    tables: dict[str, Table]
    knowledge: Knowledge
    edition: int | None
    """With one, only the results made under that edition of the privacy choices are seen, and new ones get it."""

    @property
    def results(self) -> dict[str, Result]:
        return {name: result for name, result in self.whole.results.items() if self.edition in (None, result.edition)}

    def change(self) -> AbstractContextManager[Change]:
        return self.whole.change()


@dataclass(eq=False)
class Workspace:
    folder: Path
    database: Database
    catalog: StoredCatalog | CatalogView
    shows_rows: bool = True
    """False in an outline, where every query comes back empty."""
    working_copy: str = ""
    """A table in the course of cleaning, which queries may read too."""
    memo: dict[tuple[str, int], dict[tuple[str, str], Any]] = field(default_factory=dict)
    """The traits found so far, by table and version."""

    def close(self) -> None:
        self.database.close()

    @property
    def tables(self) -> dict[str, Table]:
        return self.catalog.tables

    @property
    def results(self) -> dict[str, Result]:
        return self.catalog.results

    @property
    def knowledge(self) -> Knowledge:
        return self.catalog.knowledge

    @property
    def edition(self) -> int | None:
        return self.catalog.edition

    def with_definitions(self, definitions: list[Definition]) -> "Workspace":
        knowledge = self.knowledge.model_copy(update={"definitions": definitions})
        return replace(self, catalog=CatalogView(self.catalog, self.tables, knowledge, self.edition))

    @property
    def relationships(self) -> list[Relationship]:
        """Those of wholes come first, so that a join which could go through a whole or its part takes the whole."""
        links = self.knowledge.relationships
        return sorted(links, key=lambda link: sum(bool(self.whole_of(name)) for name in (link.table, link.parent)))

    def whole_of(self, table_name: str) -> str | None:
        """The combined table that this one is a part of, or else the table that it merely duplicates."""
        table = self.tables.get(table_name)
        return table.kin.whole if table and table.kin.whole in self.tables else None

    def rivals_of(self, table_name: str) -> list[str]:
        """Tables with the same columns, or nearly, that overlap this one or its whole. No part is among them."""
        table = self.tables.get(table_name)
        return [name for name in table.kin.rivals if name in self.tables] if table else []

    def kin_of(self, table_name: str) -> list[str]:
        """The table itself, its whole and its rivals, with all their parts and duplicates."""
        wholes = {self.whole_of(table_name) or table_name, *self.rivals_of(table_name)}
        return [name for name in self.tables if (self.whole_of(name) or name) in wholes]

    @property
    def whole_tables(self) -> dict[str, Table]:
        """All but the parts and duplicates."""
        return {name: table for name, table in self.tables.items() if not self.whole_of(name)}

    @property
    def definitions(self) -> list[Definition]:
        return self.knowledge.definitions

    @property
    def privacy(self) -> Privacy:
        return self.knowledge.privacy

    @property
    def names(self) -> list[str]:
        return [*self.tables, *self.results, *filter(None, [self.working_copy])] if self.shows_rows else []

    def relation(self, name: str) -> Table | Result:
        """A table or result by name. No name means the only table."""
        if not name and len(self.whole_tables) == 1:
            return next(iter(self.whole_tables.values()))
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
        return rows_of(self.read(query, max_rows)) if self.shows_rows else []

    def is_current(self, result: Result) -> bool:
        """Whether the tables, keys and definitions that the result rests on are still as they were."""
        if not all(name in self.tables and self.tables[name].version == at for name, at in result.versions.items()):
            return False
        standing = (
            [*map(key_premise, self.relationships), *map(definition_premise, self.definitions)]
            if result.premises
            else []
        )
        return all({name: meaning} in standing for name, meaning in result.premises.items())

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
        own, premises = facts.from_own_tool, facts.premises
        for source in map(self.relation, inputs):
            if isinstance(source, Table):
                versions[source.name] = source.version
            else:
                versions, own = versions | source.versions, own or source.from_own_tool
                premises = premises | source.premises
                scope += [] if source.name == facts.only_consulted else source.scope
        notes, warnings = remarks_on([self.tables[name] for name in versions if name in self.tables], self.tables)
        return Result(
            name="",
            columns=typed_columns(columns, data.schema),
            rows=rows,
            sql=sql,
            preview=rows_of(data.slice(0, PREVIEW_ROWS)),
            inputs=inputs,
            versions=versions,
            edition=self.edition,
            **{
                **facts.model_dump(),
                "scope": list(dict.fromkeys(scope + facts.scope)),
                "notes": list(dict.fromkeys(facts.notes + notes)),
                "warnings": list(dict.fromkeys(facts.warnings + warnings)),
                "from_own_tool": own,
                "premises": premises,
            },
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

    def change(self) -> AbstractContextManager[Change]:
        return self.catalog.change()


def open_workspace(folder: Path, limits: Limits | None = None) -> Workspace:
    database = Database(folder / "data.duckdb", limits or Limits())
    try:
        workspace = Workspace(folder, database, StoredCatalog(database))
    except BaseException:
        database.close()
        raise
    # Files that a crash in mid-load left behind.
    for scratch in folder.glob("scratch-*"):
        shutil.rmtree(scratch, ignore_errors=True)
    kept = {table.upload for table in workspace.tables.values()}
    for upload in folder.glob("uploads/*"):
        if upload.name not in kept:
            upload.unlink()
    return workspace
