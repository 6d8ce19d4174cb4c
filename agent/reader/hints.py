"""What the linker found in a question, for a model's prompt and for the checks afterwards."""

from dataclasses import dataclass, replace

from sqlglot import exp

from tabletrace.query import Query, compile_query
from tabletrace.workspace import Column, Workspace, build

from ..reading import Unanswerable
from .adapter import condition_of
from .linker import ConditionReader, Conditions, Linked, Stream, link, settle_readings, table_of
from .linker.readings import settle_chart_words
from .parsed import Test


@dataclass
class Hints:
    linked: Linked
    conditions: Conditions
    columns: list[tuple[str, Column]]
    """Words that name a column outside any condition, with that column."""
    unknown: list[str]
    doubt: Unanswerable | None = None

    def has(self, tag: str, *meanings: str) -> bool:
        return any(t.tag == tag and (not meanings or t.meaning.split(" ")[0] in meanings) for t in self.linked.tokens)

    def after(self, earlier: "Hints") -> "Hints":
        """These as a follow-up's, with the earlier question's columns and the conditions that still hold."""
        linked = replace(self.linked, tokens=earlier.linked.tokens + self.linked.tokens)
        conditions = self.conditions.after(earlier.conditions)
        return replace(self, linked=linked, conditions=conditions, columns=earlier.columns + self.columns)

    def for_tools(self) -> str:
        lines = [
            f"{words!r}: {'.'.join(column.origin or [])}"
            for words, column in self.columns
            if words.lower() != column.name
        ]
        lines += [
            f"{test.column.name} {test.operator} {', '.join(test.values)}".strip()
            for test in self.conditions.tests
            if not (test.against_mean or test.against)
        ]
        lines += self.conditions.notes + ([self.doubt.text] if self.doubt else [])
        return "Likely matches in the data:\n" + "\n".join(f"- {line}" for line in lines) if lines else ""


def hints_for(workspace: Workspace, question: str, earlier: Hints | None = None, near: str = "") -> Hints:
    linked = link(workspace, question, earlier.linked.table if earlier else near)
    year = earlier.conditions.year if earlier else None
    stream = Stream(question, linked.tokens)
    settle_readings(workspace, stream, linked.table)
    if stream.has("chart", "colour", "axis"):
        settle_chart_words(workspace, stream)
    reader, doubt = ConditionReader(workspace, stream, linked.table, year), None
    try:
        reader.read()
        for token in stream.each("column"):
            column = token.column()
            if column and stream.has("count", "share") and stream.before(token, "have", skipping=("filler", "verb")):
                reader.state(token, column)
    except Unanswerable as error:
        doubt = error
    firm = [token for token in stream.each("column") if not token.soft]
    measured = any(column.role == "measure" for token in firm if (column := token.column())) or stream.has("count")
    soft = [token for token in stream.each("column") if token.soft and not measured and not stream.has("share")]
    soft = sorted(soft, key=lambda token: -token.score)[:1]
    columns = [(token.text, column) for token in firm + soft if (column := token.column())]
    return Hints(linked, reader.found, columns, [token.text for token in stream.each("unknown")], doubt)


def condition_sql(workspace: Workspace, test: Test) -> exp.Expr:
    """The shortest SQL for a test, since a small model has to copy it. Raises QueryError for absent values."""
    column, table = test.column, table_of(test.column)
    if test.against_mean:
        return build(f"$x {test.operator} (SELECT AVG($x) FROM {table})", x=column)
    rows = Query(table=table, show=("*",), where=condition_of(workspace, table, [test]))
    sql = compile_query(workspace, rows).visible.args["where"].this
    for node in list(sql.find_all(exp.Cast)):
        if node.this.is_string:
            node.replace(node.this)
    return sql  # type: ignore[no-any-return]
