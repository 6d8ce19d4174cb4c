"""The prompt. Everything before the question stays the same between questions, so a server can reuse it."""

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from tabletrace.query import writing
from tabletrace.workspace import Table, Workspace, is_additive, spoken

from ...models.briefing import LISTED_VALUES, definitions_for, schema_for
from ...reader import Mentions, main_amounts, names_of_rows
from ...run import Run

INSTRUCTIONS = """\
Answer the question with one DuckDB SQL query. Reply with one short Thought, then the SQL.
Use only the columns below. Add no condition that was not asked for.
If no column holds what is asked, reply DECLINE and what is missing."""
MAX_LABELS = 6
EARLIER_SQL = 400


def reply_of(thought: str, sql: str) -> AIMessage:
    return AIMessage(f"Thought: {thought}\nSQL: {sql};")


def _examples(table: Table) -> list[AnyMessage]:
    """Worked on the user's own table."""
    name, profiles, label = table.name, table.profiles, (names_of_rows(table) or table.columns)[0]
    measure = next(iter(main_amounts(table) or table.measures), None)
    categories = [c for c in table.columns if c.role == "category" and 1 < profiles[c.name].distinct < table.rows]
    group = (categories or [label])[0].name
    # Only a value that the schema lists anyway may be sent.
    short = next((column for column in categories if 0 < len(profiles[column.name].values) <= LISTED_VALUES), None)
    value = min(profiles[short.name].values, key=len)[:30] if short else ""
    test = f"{short.name} = {writing.text(value)}" if short else f"{group} IS NULL"
    total = f"{'SUM' if is_additive(measure) else 'AVG'}({measure.name})" if measure else "COUNT(*)"
    figure = spoken(measure.name) if measure else "rows"
    return [
        HumanMessage(f"which {spoken(group)} has the most {figure}?"),
        reply_of(
            f"I group by {group} and keep the highest.",
            f"SELECT {group}, {total} FROM {name} GROUP BY {group} ORDER BY {total} DESC LIMIT 1",
        ),
        HumanMessage(f"what percent {f'are {value.lower()}' if short else f'have no {spoken(group)}'}?"),
        reply_of(
            f"I need the share of rows where {test}.",
            f"SELECT 100.0 * AVG(CASE WHEN {test} THEN 1 ELSE 0 END) AS percent FROM {name}",
        ),
        HumanMessage("what was the average moon phase?"),
        AIMessage("Thought: No column holds the moon phase.\nDECLINE: The data has no moon phase."),
    ]


def prefix(shown: Workspace, question: str) -> list[AnyMessage]:
    schema = "\n".join(filter(None, [schema_for(shown, question), definitions_for(shown)]))
    listed = [table for table in shown.tables.values() if f"CREATE TABLE {table.name} (" in schema]
    table = max(listed or shown.tables.values(), key=lambda table: (bool(table.measures), table.rows))
    return [SystemMessage(f"{INSTRUCTIONS}\n\n{schema}"), *_examples(table)]


def opening(run: Run, mentions: Mentions) -> list[AnyMessage]:
    """The prefix, the turn before, and the question with the labels that its words surely name."""
    messages, may_quote = prefix(run.shown, run.question), run.shown is run.workspace
    for past in run.history[-1:] if may_quote else []:
        rests_on_tables = past.results and set(past.results[-1].inputs) <= run.workspace.tables.keys()
        if past.status == "answered" and rests_on_tables and past.results[-1].sql:
            sql = " ".join(past.results[-1].sql.split())[:EARLIER_SQL]
            messages += [HumanMessage(past.question), reply_of("I query the table.", sql)]
        else:
            messages += [HumanMessage(past.question), AIMessage("Thought: I will keep that in mind.")]
    labels = [f"{field} = {writing.text(label)}" for field, label in mentions.labels[:MAX_LABELS] if may_quote]
    return [*messages, HumanMessage(run.question + (f"\n(In the data: {'; '.join(labels)})" if labels else ""))]


def observation(run: Run, fault: str, is_error: bool) -> HumanMessage:
    """An error or a check can quote cells, so only its kind is told where no value may be sent."""
    if run.shown is not run.workspace:
        fault = "The query failed." if is_error else "The result does not fit the question."
    return HumanMessage(f"Observation: {fault[:400]}\nWrite a Thought and the corrected SQL for: {run.question}")
