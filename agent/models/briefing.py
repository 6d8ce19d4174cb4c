"""What a model is told about the data, within a budget whatever the size of the tables."""

import re

from tabletrace.workspace import Column, Relationship, Result, Table, Workspace, clipped, format_cell, join_path, quoted

from ..events import Observation
from ..reader.linker import Linked, table_of

FULL_SCHEMA_CHARACTERS = 2600
NARROW_COLUMNS = 16
NARROW_TABLES = 4
LISTED_VALUES = 8
PREVIEW_COLUMNS = 14
SQL_TYPES = {"integer": "INT", "decimal": "DECIMAL", "float": "DOUBLE"}


def _one_line(text: str, length: int) -> str:
    return clipped(" ".join(text.split()), length)


def _column_line(table: Table, column: Column) -> str:
    values, remarks = table.profiles[column.name].values, []
    if column.role == "category" and 0 < len(values) <= LISTED_VALUES and len(values) < table.rows:
        remarks.append(", ".join(repr(_one_line(value, 30)) for value in sorted(values)))
    if column.description:
        remarks.append(_one_line(column.description, 120))
    line = f"  {column.name} {SQL_TYPES.get(column.kind, column.kind.upper())},"
    return f"{line} -- {'; '.join(remarks)}" if remarks else line


def _schema(chosen: list[tuple[Table, list[Column]]], links: list[Relationship]) -> str:
    lines = []
    for table, columns in chosen:
        hidden = len(table.columns) - len(columns)
        lines += [f"-- {_one_line(table.description, 300)}"] * bool(table.description)
        lines += [f"CREATE TABLE {table.name} (", *(_column_line(table, column) for column in columns)]
        lines.append(f"); -- and {hidden} more columns" if hidden else ");")
    names = {table.name for table, _ in chosen}
    return "\n".join(lines + [f"-- join: {link}" for link in links if {link.table, link.parent} <= names])


def relevant_tables(workspace: Workspace, linked: Linked) -> list[Table]:
    """The question's own table first, then those that it names, with the tables that join them."""
    names = [linked.table]
    for name in [*(token.table for token in linked.tokens if token.tag == "table"), *map(table_of, linked.columns())]:
        path = join_path(workspace.relationships, names, name) or []
        names += [end for link in path for end in (link.table, link.parent)] + [name]
    return [workspace.tables[name] for name in dict.fromkeys(names)]


def schema_for(workspace: Workspace, linked: Linked) -> str:
    """All of it where that is short, which keeps the text the same between questions. Otherwise what matters."""
    links = workspace.relationships
    full = _schema([(table, table.columns) for table in workspace.tables.values()], links)
    if len(full) <= FULL_SCHEMA_CHARACTERS:
        return full
    tables = relevant_tables(workspace, linked)[:NARROW_TABLES]
    whole = _schema([(table, table.columns) for table in tables], links)
    if len(whole) > FULL_SCHEMA_CHARACTERS:
        wanted = {match.column.origin for token in linked.tokens for match in token.columns[:3]}
        wanted |= {match.column.origin for token in linked.tokens for match in token.values[:2]}
        wanted |= {end for link in links for end in link.ends}
        chosen = []
        for table in tables:
            first = sorted(table.columns, key=lambda column: column.origin not in wanted)[:NARROW_COLUMNS]
            chosen.append((table, [column for column in table.columns if column in first]))
        whole = _schema(chosen, links)
    others = [table.name for table in workspace.tables.values() if table not in tables]
    return whole + (f"\n-- other tables: {clipped(', '.join(others), 400)}" if others else "")


def definitions_for(workspace: Workspace) -> str:
    return "\n".join(
        f"-- {quoted(definition.name)} means {definition.formula}, in {definition.table}. Formulas can use it by name."
        for definition in workspace.definitions
    )


def preview_of(result: Result, rows: int = 15) -> str:
    columns = result.columns[:PREVIEW_COLUMNS]
    shown = result.preview[: rows if result.rows <= 200 else 3]
    lines = [" | ".join(column.name for column in columns)]
    lines += [
        " | ".join(_plain(format_cell(cell, column)) for cell, column in zip(row, columns, strict=False))
        for row in shown
    ]
    lines += [f"({result.rows - len(shown):,} more rows not shown)"] * (result.rows > len(shown))
    lines += [f"({len(result.columns) - len(columns)} more columns not shown)"] * (len(result.columns) > len(columns))
    return "\n".join(lines)


def _plain(cell: str) -> str:
    return _one_line(re.sub(r"\|", "/", cell), 60)


def observation_for_model(observation: Observation, rows: int = 15) -> str:
    result = observation.result
    if observation.failed:
        return f"{observation.output}\nError: {observation.summary}".strip()
    if observation.output:
        return f"{observation.summary} It printed:\n{observation.output}"
    if result is None or (observation.chart and result.rows > rows):
        return observation.summary
    remarks = [f"Warning: {warning}" for warning in result.warnings] + [f"Note: {note}" for note in result.notes]
    return "\n".join([f"Result {result.name}. {observation.summary}", preview_of(result, rows), *remarks])
