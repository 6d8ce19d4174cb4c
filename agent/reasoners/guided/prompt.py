"""The prompt. Everything before the question stays the same between questions, so a server can reuse it."""

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from sqlglot import exp

from tabletrace.workspace import Table, Workspace, is_additive, spoken

from ...models.briefing import LISTED_VALUES, definitions_for, schema_for
from ...reader import main_amounts, names_of_rows

INSTRUCTIONS = """\
Write one DuckDB SQL query that answers the question, and reply with the query only.
Add no condition that was not asked for. If the tables cannot answer the question, reply DECLINE and what is missing. \
If it is unclear, reply ASK and a question."""


def _examples(table: Table) -> list[tuple[str, str]]:
    """Worked on the user's own table."""
    name, profiles, label = table.name, table.profiles, (names_of_rows(table) or table.columns)[0]
    measure = next(iter(main_amounts(table) or table.measures), None)
    categories = [c for c in table.columns if c.role == "category" and 1 < profiles[c.name].distinct < table.rows]
    group = (categories or [label])[0]
    # Only a value that the schema lists anyway may be sent.
    short = next((column for column in categories if 0 < len(profiles[column.name].values) <= LISTED_VALUES), None)
    value = min(profiles[short.name].values, key=len)[:30] if short else ""
    rows = f"FROM {name} WHERE {short.name} = {exp.Literal.string(value).sql()}" if short else f"FROM {name}"
    total = f"{'SUM' if is_additive(measure) else 'AVG'}({measure.name})" if measure else "COUNT(*)"
    figure, kind = spoken(measure.name) if measure else "rows", spoken(group.name)
    return [
        (f"how many {value.lower() or 'rows'} do we have?", f"SELECT COUNT(*) {rows}"),
        (
            f"which {kind} has the most {figure}?",
            f"SELECT {group.name}, {total} FROM {name} GROUP BY {group.name} ORDER BY {total} DESC LIMIT 1",
        ),
        (f"list the {spoken(label.name)} of {value.lower() or 'all'}", f"SELECT {label.name} {rows}"),
        (f"plot {figure} by {kind}", f"SELECT {group.name}, {total} FROM {name} GROUP BY {group.name}"),
    ]


def prefix(shown: Workspace, question: str) -> list[AnyMessage]:
    schema = "\n".join(filter(None, [schema_for(shown, question), definitions_for(shown)]))
    listed = [table for table in shown.tables.values() if f"CREATE TABLE {table.name} (" in schema]
    table = max(listed or shown.tables.values(), key=lambda table: (bool(table.measures), table.rows))
    messages: list[AnyMessage] = [SystemMessage(f"{INSTRUCTIONS}\n\n{schema}")]
    for example, sql in _examples(table):
        messages += [HumanMessage(example), AIMessage(f"{sql};")]
    return messages
