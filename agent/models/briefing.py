"""What a model is told about the data, within a budget whatever the size of the tables."""

import datetime as dt

from tabletrace.workspace import (
    Column,
    Table,
    Workspace,
    clipped,
    counted,
    join_path,
    kin_remark,
    name_words,
    quoted,
    singular,
    traits_of,
)

SCHEMA_CHARACTERS = 3400
NARROW_COLUMNS = 16
CHARACTERS_A_NARROW_COLUMN = 300
NARROW_TABLES = 4
LISTED_VALUES = 8
SQL_TYPES = {"integer": "INT", "decimal": "DECIMAL", "float": "DOUBLE"}
FORMULAS = """\
Tools take formulas: DuckDB expressions over columns, each optionally named with "as". Tables join by themselves. Also:
rate(condition), share(figure), share(figure, condition): percentages.
period(date, 'month'), or day, week, quarter, year, weekday, hour.
band(age, 30, 40), days(start, end), hours(start, end).
during(date, '2024-Q3'), or '2024-03', 'this month', 'last 3 months': these count from the end of the data.
By period: running(figure), moving(figure, 3), previous(figure), change(figure), growth(figure, 'year').
per(figure, column...): a figure at another level, as in pay > per(avg(pay), department).
top(column, figure, n), bottom(...), has(table, condition): conditions on rows.
latest(balance): at its last date. net(amount): credits less debits. raw(column): without the catalog's rules.
Write these rather than copy a figure or a date from an earlier result."""
ASK_WHICH = " Never add them together. Unless the question says which is meant, ask."
Chosen = list[tuple[Table, list[Column]]]


def _one_line(text: str, length: int) -> str:
    return clipped(" ".join(text.split()), length)


def _contents(table: Table, column: Column) -> str:
    """Its few labels, or its span of time."""
    profile = table.profiles[column.name]
    if column.role == "time" and profile.low is not None:
        return f"{profile.low} to {profile.high}"
    if column.role == "category" and 0 < len(profile.values) <= LISTED_VALUES and len(profile.values) < table.rows:
        return ", ".join(repr(_one_line(value, 30)) for value in sorted(profile.values))
    return ""


def _column_line(column: Column, contents: str, known: list[str]) -> str:
    remarks = [f"{column.role}: {contents}" if contents else column.role]
    remarks += [_one_line(remark, 120) for remark in (*known, column.description) if remark]
    return f"  {column.name} {SQL_TYPES.get(column.kind, column.kind.upper())}, -- {'; '.join(remarks)}"


def _schema(workspace: Workspace, chosen: Chosen, with_traits: bool) -> str:
    lines, with_values = [], workspace.shows_rows and workspace.privacy.send_values
    for table, columns in chosen:
        hidden, traits = len(table.columns) - len(columns), traits_of(workspace, table)
        if table.description:
            lines.append(f"-- {_one_line(table.description, 300)}")
        if remark := kin_remark(table, workspace.tables):
            lines.append(f"-- {remark}{ASK_WHICH if workspace.rivals_of(table.name) else ''}")
        lines.append(f"CREATE TABLE {table.name} (")
        for column in columns:
            known = traits.remarks(column, with_values) if with_traits else []
            lines.append(_column_line(column, _contents(table, column) if with_values else "", known))
        lines.append(f"); -- and {hidden} more columns" if hidden else ");")
        if with_values:
            lines.append(f"-- {table.name} has {counted(table.rows, 'row')}")
    names = {table.name for table, _ in chosen}
    joins = [f"-- join: {link}" for link in workspace.relationships if {link.table, link.parent} <= names]
    return "\n".join(lines + joins)


def _words(text: str) -> set[str]:
    return {singular(word) for word in name_words(text)}


def _overlap(asked: set[str], table: Table, column: Column) -> float:
    """The part of the column's name that the question holds, and half a point if it holds one of its labels."""
    named = _words(column.label)
    labels = table.profiles[column.name].values if column.role == "category" else []
    has_label = any(words and words <= asked for words in map(_words, labels))
    return len(named & asked) / max(1, len(named)) + (0.5 if has_label else 0)


def relevant_tables(workspace: Workspace, question: str) -> list[Table]:
    """The tables that share most words with the question, best first, with the tables that join them."""
    asked = _words(question)
    scores = {
        table.name: 2 * len(_words(table.name) & asked) / max(1, len(_words(table.name)))
        + sum(sorted((_overlap(asked, table, column) for column in table.columns), reverse=True)[:3])
        for table in workspace.tables.values()
        if not workspace.whole_of(table.name) or _words(table.name) <= asked
    }
    ranked = sorted(scores, key=lambda name: (-scores[name], -workspace.tables[name].rows))
    names = ranked[:1]
    for name in (name for name in ranked[1:] if scores[name]):
        path = join_path(workspace.relationships, names, name) or []
        names += [end for link in path for end in (link.table, link.parent)] + [name]
    return [workspace.tables[name] for name in dict.fromkeys(names)]


def _chosen(workspace: Workspace, question: str, characters: int) -> Chosen:
    """All of it where that is short, which keeps the text the same between questions. Otherwise what matters."""
    tables = relevant_tables(workspace, question)[:NARROW_TABLES]
    for candidates in (workspace.whole_tables.values(), tables):
        whole = [(table, table.columns) for table in candidates]
        # Traits take queries to find, so only the columns that are sent get them.
        if len(_schema(workspace, whole, with_traits=False)) <= characters:
            return whole
    asked, keys = _words(question), {end for link in workspace.relationships for end in link.ends}
    chosen, most = [], max(NARROW_COLUMNS, characters // CHARACTERS_A_NARROW_COLUMN)
    for table in tables:
        ranked = sorted(table.columns, key=lambda column: (column.origin not in keys, -_overlap(asked, table, column)))
        chosen.append((table, [column for column in table.columns if column in ranked[:most]]))
    return chosen


def schema_for(workspace: Workspace, question: str, formulas: bool = False, characters: int = SCHEMA_CHARACTERS) -> str:
    """`formulas` is for a model that calls tools. One that writes SQL or Python has no such functions."""
    chosen = _chosen(workspace, question, characters)
    schema = _schema(workspace, chosen, with_traits=True)
    if others := [name for name in workspace.tables if all(name != table.name for table, _ in chosen)]:
        schema += f"\n-- other tables: {clipped(', '.join(others), 400)}"
    schema += f"\n-- today is {dt.date.today()}; the data may end earlier"
    return f"{FORMULAS}\n\n{schema}" if formulas else schema


def definitions_for(workspace: Workspace) -> str:
    return "\n".join(
        f"-- {quoted(definition.name)} means {definition.formula}, in {definition.table}. Formulas can use it by name."
        for definition in workspace.definitions
    )
