"""The workspace as a model may know it. What is withheld is absent here, so no prompt or query can come by it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp

from .catalog.tables import Privacy, Table
from .catalog.workspace import Change, Workspace
from .names import safe_name
from .schema import Row


def hidden_in(privacy: Privacy, table: Table) -> set[str]:
    """The names of the hidden columns, and of those that cleaning made from them."""
    names = {column for owner, column in privacy.hidden if owner == table.name}
    headers = {column.label for column in (*table.uploaded_columns, *table.columns) if column.name in names}
    for cleaning in (step.cleaning for step in table.steps if step.cleaning.operation == "unpivot"):
        still_there = {column.name for column in table.uploaded_columns} - names
        if not set(map(safe_name, cleaning.columns)) <= still_there and names:
            headers |= {cleaning.name or "Name", cleaning.value or "Value"}
    return {column.name for column in table.columns if not headers.isdisjoint((column.label, *column.sources))}


class ModelView(Workspace):
    """The tables without their hidden columns, and only the results that were made through such a view."""

    def __init__(self, whole: Workspace) -> None:
        self._whole, self.folder, self.edition = whole, whole.folder, whole.privacy.edition
        self.known_totals = {}
        narrowed = (_without(table, hidden_in(whole.privacy, table)) for table in whole.tables.values())
        self.tables = {table.name: table for table in narrowed if table.columns}
        self.database = whole.database.narrowed(
            {table.name: [column.name for column in table.columns] for table in self.tables.values() if table.withheld}
        )
        shown = {(table.name, column.name) for table in self.tables.values() for column in table.columns}
        definitions = [
            definition
            for definition in whole.definitions
            if not definition.column or (definition.table, definition.column) in shown
            if all((table, condition.column) in shown for table, condition in definition.conditions)
        ]
        links = [link for link in whole.relationships if link.ends <= shown]
        self.knowledge = whole.knowledge.model_copy(update={"relationships": links, "definitions": definitions})
        self._catch_up()

    def _catch_up(self) -> None:
        self.results = {name: result for name, result in self._whole.results.items() if result.edition == self.edition}

    @contextmanager
    def change(self) -> Iterator[Change]:
        with self._whole.change() as change:
            yield change
        self._catch_up()


def _without(table: Table, hidden: set[str]) -> Table:
    return table.model_copy(
        update={
            "columns": [column for column in table.columns if column.name not in hidden],
            "profiles": {name: profile for name, profile in table.profiles.items() if name not in hidden},
            "withheld": len(hidden),
        }
    )


class Outline(Workspace):
    """Names, types and keys, with no cell value and no database behind them."""

    def __init__(self, shown: Workspace) -> None:
        no_values: dict[str, object] = {"low": None, "high": None, "values": []}
        self.tables = {
            name: table.model_copy(
                update={"profiles": {key: found.model_copy(update=no_values) for key, found in table.profiles.items()}}
            )
            for name, table in shown.tables.items()
        }
        self.results, self.knowledge = {}, shown.knowledge.model_copy(update={"definitions": []})

    def fetch(self, query: exp.Expr | str, max_rows: int | None = None) -> list[Row]:
        return []
