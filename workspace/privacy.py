"""The workspace as a model may know it. What is withheld is absent here, so no prompt or query can come by it."""

from dataclasses import replace

import sqlglot
from sqlglot import exp

from .catalog.tables import Definition, Privacy, Table
from .catalog.workspace import CatalogView, Workspace
from .names import name_words, safe_name

NO_EDITION = -1
"""No result has it."""


def hidden_in(privacy: Privacy, table: Table) -> set[str]:
    """The names of the hidden columns, and of those that cleaning made from them."""
    names = {column for owner, column in privacy.hidden if owner == table.name}
    headers = {column.label for column in (*table.uploaded_columns, *table.columns) if column.name in names}
    for cleaning in (step.cleaning for step in table.steps if step.cleaning.operation == "unpivot"):
        still_there = {column.name for column in table.uploaded_columns} - names
        if not set(map(safe_name, cleaning.columns)) <= still_there and names:
            headers |= {cleaning.name or "Name", cleaning.value or "Value"}
    return {column.name for column in table.columns if not headers.isdisjoint((column.label, *column.sources))}


def hidden_in_all(privacy: Privacy, tables: dict[str, Table]) -> list[tuple[str, str]]:
    """A column that is hidden in one table is hidden in its whole, its fellow parts, its duplicates and its rivals."""
    hidden = set(privacy.hidden)
    for table in [table for table in tables.values() if any(owner == table.name for owner, _ in privacy.hidden)]:
        wholes, names = {table.kin.whole or table.name, *table.kin.rivals}, hidden_in(privacy, table)
        names |= {name for owner, name in privacy.hidden if owner == table.name}
        for other in [other for other in tables.values() if other is not table]:
            if (other.kin.whole or other.name) in wholes:
                hidden |= {(other.name, c.name) for c in (*other.uploaded_columns, *other.columns) if c.name in names}
    if len(hidden) == len(set(privacy.hidden)):
        return sorted(hidden)
    return hidden_in_all(privacy.model_copy(update={"hidden": sorted(hidden)}), tables)


def model_view(whole: Workspace) -> Workspace:
    """The tables without their hidden columns, and only the results that were made through such a view."""
    hidden = {table.name: hidden_in(whole.privacy, table) for table in whole.tables.values()}
    narrowed = (_without(table, hidden[table.name]) for table in whole.tables.values())
    tables = {table.name: table for table in narrowed if table.columns}
    database = whole.database.narrowed(
        {table.name: [column.name for column in table.columns] for table in tables.values() if table.withheld}
    )
    shown = {(table.name, column.name) for table in tables.values() for column in table.columns}
    known = {
        "relationships": [link for link in whole.relationships if link.ends <= shown],
        "removed_relationships": [],
        "learned": [
            lesson
            for lesson in whole.knowledge.learned
            if (lesson.table, lesson.column) in shown or not (lesson.column or lesson.formula)
        ],
        "definitions": _not_built_on({name for names in hidden.values() for name in names}, whole.definitions),
    }
    catalog = CatalogView(whole.catalog, tables, whole.knowledge.model_copy(update=known), whole.privacy.edition)
    return Workspace(whole.folder, database, catalog)


def _not_built_on(hidden: set[str], definitions: list[Definition]) -> list[Definition]:
    """Nor on a definition that is."""
    secret = {tuple(name_words(name)) for name in hidden}
    kept = [
        definition
        for definition in definitions
        if not any(
            tuple(name_words(column.name)) in secret
            for column in sqlglot.parse_one(definition.formula, read="duckdb").find_all(exp.Column)
        )
    ]
    gone = {definition.name for definition in definitions if definition not in kept}
    return _not_built_on(hidden | gone, kept) if gone else kept


def _without(table: Table, hidden: set[str]) -> Table:
    return table.model_copy(
        update={
            "columns": [column for column in table.columns if column.name not in hidden],
            "profiles": {name: profile for name, profile in table.profiles.items() if name not in hidden},
            "withheld": len(hidden),
        }
    )


def outline_of(shown: Workspace) -> Workspace:
    """Names, types and keys, with no cell value and no rows behind them."""
    no_values: dict[str, object] = {"low": None, "high": None, "values": []}
    tables = {
        name: table.model_copy(
            update={"profiles": {key: found.model_copy(update=no_values) for key, found in table.profiles.items()}}
        )
        for name, table in shown.tables.items()
    }
    catalog = CatalogView(
        shown.catalog, tables, shown.knowledge.model_copy(update={"definitions": [], "learned": []}), NO_EDITION
    )
    return replace(shown, catalog=catalog, shows_rows=False, memo={})
