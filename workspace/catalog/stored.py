"""The tables, results and links of one conversation, stored beside their rows so that both change together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel

from ..database import Cursor, Database
from ..names import quoted
from ..schema import Result
from .tables import Definition, Learned, Privacy, Relationship, Table

COPY_PREFIX = "_copy_"


class Knowledge(BaseModel):
    """What is known about the tables taken together."""

    relationships: list[Relationship] = []
    removed_relationships: list[Relationship] = []
    """Never inferred again."""
    definitions: list[Definition] = []
    learned: list[Learned] = []
    privacy: Privacy = Privacy()
    last_version: int = 0
    whole_names: dict[str, str] = {}
    """For each table that is or was a part, the name of its whole."""


class StoredCatalog:
    edition: int | None = None

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.RLock()
        self.tables: dict[str, Table] = {}
        self.results: dict[str, Result] = {}
        self.knowledge = Knowledge()
        with database.transaction() as cursor:
            self._restore(cursor)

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

    @contextmanager
    def change(self) -> Iterator["Change"]:
        """One transaction. Readers see the old catalog until it commits, and still do if it fails."""
        with self._lock:
            with self._database.transaction() as cursor:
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
