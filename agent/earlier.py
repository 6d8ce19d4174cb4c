"""An earlier turn as a follow-up needs it, read off its steps so that edits to them count."""

from tabletrace.query import Query, changes, query_of
from tabletrace.workspace import Result, Workspace

from .answers.checks.evidence import lineage
from .answers.concluding import UNASKED_CHART
from .events import Answer, Event, Thought, steps_in
from .reading import Reading
from .run import Exchange


def exchange_of(workspace: Workspace, question: str, events: list[Event], answer: Answer) -> Exchange:
    results = lineage(workspace, answer.results)
    return Exchange(question, answer.text, answer.status, results, _reading(workspace, events, answer), answer.offers)


def _reading(workspace: Workspace, events: list[Event], answer: Answer) -> Reading | None:
    steps = [
        (action, seen.result)
        for action, seen in steps_in(events)
        if seen.result and [seen.result.name] == answer.results[-1:]
    ]
    if not steps:
        return None
    (action, result), query = steps[0], query_of(steps[0][1])
    if action.tool in ("chart", "lookup", "analyse") or (action.tool == "statistics" and not query):
        source = workspace.results.get(name := action.arguments.get("source", "")) or workspace.tables.get(
            name or next(iter(result.versions), "")
        )
        if source is None:
            return None
        rows = query_of(source) if isinstance(source, Result) else Query(table=source.name, show=("*",))
        arguments = {key: value for key, value in action.arguments.items() if key not in ("source", "where")}
        if rows and (where := action.arguments.get("where")):
            rows = changes.narrowed(rows, where)
        return Reading(rows, action.tool, arguments) if rows else None
    charts = [step.arguments for step, _ in steps[1:] if step.tool == "chart"]
    asked = charts and not any(isinstance(event, Thought) and event.text == UNASKED_CHART for event in events)
    if query is None:
        return None
    return Reading(query, "chart" if asked else "", {"kind": charts[0]["kind"]} if asked else {}, answer.noun)
