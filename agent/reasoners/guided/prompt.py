"""The prompt. Everything before the question stays the same between questions, so a server can reuse it."""

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from sqlglot import exp

from tabletrace.workspace import Column, Table, Workspace, is_additive

from ...models.briefing import LISTED_VALUES, relevant_tables, schema_for
from ...reader.hints import Hints, condition_sql
from ...reader.linker import Linked, link, table_of
from ...reader.linker.meanings import main_amount, row_label
from .draft import joined_tables

INSTRUCTIONS = """\
Write one DuckDB SQL query that answers the question, and reply with the query only.
A draft is usually right: repeat it unless it misreads the question. Add no condition that was not asked for.
If the tables cannot answer the question, reply DECLINE and what is missing. \
If it is unclear, reply ASK and a question."""


def drafted(question: str, draft: str) -> str:
    return f"Question: {question}\nDraft: {draft};"


def hinted(question: str, columns: list[str], source: str, where: str = "") -> str:
    lines = {"Question:": question, "Columns:": ", ".join(columns), "FROM": source, "WHERE": where}
    return "\n".join(f"{head} {text}" for head, text in lines.items() if text)


def _spoken(column: Column) -> str:
    return column.name.replace("_", " ")


def _examples(workspace: Workspace, table: Table) -> list[tuple[str, str]]:
    """Worked on the user's own table, in the two forms that a real question comes in."""
    name, profiles, label = table.name, table.profiles, row_label(table)
    amount = main_amount(workspace, name)
    measure = amount if amount in table.columns else next(iter(table.measures), None)
    categories = [c for c in table.columns if c.role == "category" and 1 < len(profiles[c.name].values) < table.rows]
    group = (categories or [column for column in table.columns if profiles[column.name].values] or [label])[0]
    # Only a value that the schema lists anyway may be sent.
    short = next((column for column in categories if len(profiles[column.name].values) <= LISTED_VALUES), None)
    value = min(profiles[short.name].values, key=len)[:30] if short else ""
    where = f"{short.name} = {exp.Literal.string(value).sql()}" if short and value else ""
    tail = f"FROM {name} WHERE {where}" if where else f"FROM {name}"
    total = f"{'SUM' if is_additive(measure) else 'AVG'}({measure.name})" if measure else "COUNT(*)"
    figure, used = (_spoken(measure), [measure.name]) if measure else ("count", [])
    examples = [
        (hinted(f"how many {value.lower()} do we have?", [], name, where), f"SELECT COUNT(*) {tail}"),
        (
            hinted(f"which {_spoken(group)} has the most {figure}?", [group.name, *used], name),
            f"SELECT {group.name}, {total} FROM {name} GROUP BY {group.name} ORDER BY {total} DESC LIMIT 1",
        ),
        (
            hinted(f"list the {_spoken(label)} of {value.lower() or 'all'}", [label.name], name, where),
            f"SELECT {label.name} {tail}",
        ),
    ]
    for question, sql in (
        (f"{value.lower()} {figure}".strip(), f"SELECT {total} {tail}"),
        (f"plot {figure} by {_spoken(group)}", f"SELECT {group.name}, {total} FROM {name} GROUP BY {group.name}"),
        (f"how many kinds of {_spoken(group)} are there?", f"SELECT COUNT(DISTINCT {group.name}) FROM {name}"),
    ):
        examples.append((drafted(question, sql), sql))
    return examples


def prefix(workspace: Workspace, linked: Linked) -> list[AnyMessage]:
    schema = schema_for(workspace, linked)
    shown = [table for table in workspace.tables.values() if f"CREATE TABLE {table.name} (" in schema]
    table = max(
        shown, key=lambda table: (bool(table.measures), any(c.role == "category" for c in table.columns), table.rows)
    )
    messages: list[AnyMessage] = [SystemMessage(f"{INSTRUCTIONS}\n\n{schema}")]
    for question, sql in _examples(workspace, table):
        messages += [HumanMessage(question), AIMessage(f"{sql};")]
    return messages


def with_hints(workspace: Workspace, question: str, hints: Hints) -> str:
    """For a question that the grammar cannot read: the linker's columns, keys and conditions."""
    columns = list({column.origin: column for _, column in hints.columns}.values())
    tables = [
        hints.linked.table,
        *map(table_of, columns),
        *(table.name for table in relevant_tables(workspace, hints.linked)),
    ]
    tests = [condition_sql(workspace, test).sql("duckdb") for test in hints.conditions.tests]
    where = (" OR " if hints.conditions.any_test else " AND ").join(
        f"({test})" if " OR " in test else test for test in tests
    )
    return hinted(question, [column.name for column in columns], joined_tables(workspace, tables), where)


def without_values(outline: Workspace, question: str) -> list[AnyMessage]:
    """The whole prompt, from names and types alone."""
    linked = link(outline, question)
    source = joined_tables(outline, [table.name for table in relevant_tables(outline, linked)])
    request = hinted(question, [column.name for column in linked.columns()], source)
    return [*prefix(outline, linked), HumanMessage(request)]
