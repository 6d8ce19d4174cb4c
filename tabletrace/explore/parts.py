"""A query in words: as a line of parts, and as a question."""

from dataclasses import dataclass

from tabletrace.agent import Reading
from tabletrace.query import Compiled, Query, preview
from tabletrace.workspace import Workspace, listed, spoken


@dataclass(frozen=True)
class Part:
    name: str
    words: str


def parts_of(workspace: Workspace, query: Query) -> list[Part]:
    """Raises QueryError if the query does not compile."""
    compiled = preview(workspace, query)
    shape, words = compiled.shape, compiled.words
    parts = [Part("From", question_of(workspace, query.table))] if isinstance(query.table, Query) else []
    parts += [Part("Figure" if shape.is_grouped else "Show", label) for label in _shown(compiled)]
    parts += [Part("By", column.label) for column in compiled.columns[: len(shape.by)]]
    parts += [Part("Where", words.condition(test)) for test in (*compiled.asked, *shape.having)]
    parts += [Part("Order", sort_words(words.of(sort.formula), sort.descending)) for sort in shape.order]
    return [*parts, Part("Limit", f"{shape.limit:,}{_each(compiled)}")] if shape.limit else parts


def sort_words(label: str, descending: bool) -> str:
    return f"{label}, {'highest' if descending else 'lowest'} first"


def question_for(workspace: Workspace, reading: Reading) -> str:
    """Raises QueryError if its query does not compile."""
    question, arguments = question_of(workspace, reading.query), reading.arguments
    if not reading.tool or list(arguments) == ["kind"]:
        return question
    if reading.tool == "analyse" and (arguments["analysis"], len(arguments.get("show", []))) == ("change", 1):
        figure = question_of(workspace, reading.query.but(show=arguments["show"]))
        period = f", {arguments['period']}" if arguments.get("period") else ""
        against = f" against {arguments['against']}".replace("year", "the year") if arguments.get("against") else ""
        return f"Explain the change{against}: {figure}{period}"
    work = spoken(str(arguments.get("analysis") or arguments.get("kind") or reading.tool)).capitalize()
    inputs = [
        *arguments.get("columns", []),
        *arguments.get("show", []),
        *filter(None, map(arguments.get, ("x", "y", "group_by"))),
    ]
    inputs = [str(formula).removeprefix(f"{reading.query.table}.") for formula in inputs]
    return f"{work}{f' of {listed(inputs)}' if inputs else ''}: {question}"


def question_of(workspace: Workspace, query: Query) -> str:
    compiled = preview(workspace, query)
    shape, words = compiled.shape, compiled.words
    keys, shown = listed([column.label for column in compiled.columns[: len(shape.by)]]), listed(_shown(compiled))
    if query.show[:1] == ("*",):
        shown = "Rows" if isinstance(query.table, Query) else f"Rows of {spoken(compiled.scope.base.name)}"
    subject = f"{shown} by {keys}" if shown and keys else shown or f"Each {keys}"
    clauses = [f"{subject} {words.setting(compiled.asked)}".strip()]
    if shape.having:
        clauses.append(f"where {listed([words.condition(test) for test in shape.having])}")
    if shape.limit:
        end = "first" if not shape.order else "top" if shape.order[0].descending else "bottom"
        first = [part.formula for part in shape.show[:1] if shape.is_grouped]
        by = "".join(f" by {words.of(sort.formula)}" for sort in shape.order[:1] if sort.formula not in first)
        clauses.append(f"{end} {shape.limit:,}{by}{_each(compiled)}")
    if isinstance(query.table, Query):
        clauses.append(f"from “{question_of(workspace, query.table)}”")
    return ", ".join(clauses)


def _shown(compiled: Compiled) -> list[str]:
    labels = [column.label for column in compiled.columns[len(compiled.shape.by) :]]
    if compiled.query.show[:1] == ("*",):
        return ["every column", *labels[len(compiled.scope.base.columns) :]]
    return labels


def _each(compiled: Compiled) -> str:
    within = [compiled.words.of(key) for key in compiled.shape.within]
    return f" for each {listed(within)}" if within else ""
