"""Compile a query into tool calls, so that the trace shows it step by step."""

from typing import Any

from tabletrace.query import Compiled, Query, compile_query
from tabletrace.tools import STATISTICS, Prose, obvious_chart
from tabletrace.workspace import Workspace, listed

from ..answers.narration import narrate_observation, narrate_overview
from ..events import Observation
from ..reading import Reading
from ..run import Call, Finish, Run
from .stepwise import Steps, StepwiseReasoner

ANALYSES = {
    "change": "I will compare the two periods, and split the change by each label.",
    "drivers": "I will test each other column against the outcome.",
    "review": "I will set the period against the one before, and against a year before.",
    "cohorts": "I will group them by their first period, and see who came back.",
    "concentration": "I will rank them, and add up their shares.",
    "forecast": "I will try a few methods on the past, and forecast with the best.",
    "unusual": "I will hold each period against the trend and the season.",
}


class QueryReasoner(StepwiseReasoner):
    """For a query that a program or the form gave."""

    def __init__(self, run: Run, reading: Reading) -> None:
        self._reading = reading
        super().__init__(run)

    def solve(self) -> Steps[Finish]:
        return (yield from answer_readings(self.run.workspace, [self._reading]))


def answer_readings(workspace: Workspace, readings: list[Reading], preface: str = "") -> Steps[Finish]:
    """`preface` goes before the first thought."""
    parts, results = list[Prose](), []
    for reading in readings:
        observation = yield from Program(workspace, "" if parts else preface).read(reading)
        assert observation.result is not None
        if reading.tool == "lookup" and not reading.arguments:
            parts.append(narrate_overview(workspace.table(str(reading.query.table))))
        else:
            parts.append(narrate_observation(workspace, observation, reading))
        results.append(observation.result.name)
    prose = Prose.joined(parts)
    return Finish(
        prose.text,
        figures=prose.figures,
        results=results,
        noun=readings[-1].noun,
        notes=[note for reading in readings for note in reading.notes],
        warnings=[warning for reading in readings for warning in reading.warnings],
        composed=True,
    )


class Program:
    def __init__(self, workspace: Workspace, preface: str = "") -> None:
        self._workspace, self._preface = workspace, preface
        self._last = Call("", {})

    def _call(self, tool: str, thought: str, **arguments: Any) -> Steps[Observation]:
        given = {k: list(v) if isinstance(v, tuple) else v for k, v in arguments.items() if v or k == "n"}
        self._last, self._preface = Call(tool, given, f"{self._preface}\n{thought}".strip()), ""
        observation: Observation = yield self._last
        return observation

    def read(self, reading: Reading) -> Steps[Observation]:
        query, arguments = reading.query, reading.arguments
        if not reading.tool:
            return (yield from self.steps(query))
        if reading.tool == "sql":
            return (yield from self._call("sql", "I will run the model's query.", **arguments))
        if reading.tool == "analyse" and query.only_filters and isinstance(query.table, str):
            # With no filter before it, since it may need the rows of other periods too.
            given = {"source": query.table, "where": query.where, **arguments}
            return (yield from self._call("analyse", ANALYSES[arguments["analysis"]], **given))
        if reading.tool == "chart" and not (arguments.get("x") or arguments.get("y")):
            observation = yield from self.steps(query)
            picture = (
                obvious_chart(self._last.tool, self._last.arguments, observation.result) if observation.result else None
            )
            if not picture:
                return observation
            drawn = picture | {name: value for name, value in arguments.items() if value}
            if drawn["kind"] not in ("bar", "line", "area") or drawn.get("color") or drawn.get("facet"):
                drawn = {name: value for name, value in drawn.items() if name not in ("also", "y2")}
            chart = yield from self._call("chart", f"I will draw a {drawn['kind']} chart.", **drawn)
            return observation.model_copy(update={"chart": chart.chart})
        source = query.table
        if query.where or not query.only_filters or isinstance(source, Query):
            rows = yield from self.steps(query)
            if not rows.result or not rows.result.rows:
                return rows
            source = rows.result.name
        thoughts = {
            "chart": f"I will draw a {arguments.get('kind')} chart.",
            "statistics": f"This calls for statistics: {str(arguments.get('analysis', 'summary')).replace('_', '-')}.",
            "analyse": ANALYSES.get(arguments.get("analysis", ""), ""),
            "lookup": f"I will look at what {source} holds.",
        }
        return (yield from self._call(reading.tool, thoughts[reading.tool], source=source, **arguments))

    def steps(self, query: Query) -> Steps[Observation]:
        inner = (yield from self.steps(query.table)).result if isinstance(query.table, Query) else None
        compiled = compile_query(self._workspace, query, inner)
        query, shape, words = compiled.query, compiled.shape, compiled.words
        source, wanted = compiled.scope.base.name, listed([words.condition(test) for test in compiled.asked])
        keeps = f"I need only the rows where {wanted}."
        labels = [words.of(part.formula) for part in shape.show]
        if not (shape.is_grouped or query.order or query.limit):
            show = () if query.only_filters and query.where else query.show
            thought = keeps if query.where else f"I will list {'the rows' if query.only_filters else listed(labels)}."
            return (yield from self._call("filter", thought, source=source, where=query.where, show=show))
        if query.where:
            rows = (yield from self._call("filter", keeps, source=source, where=query.where)).result
            source = rows.name if rows else source
        each = f" for each {listed([words.of(key) for key in shape.keys])}" if shape.by else ""
        joins = "".join(f" {hop.table.name} joins on {hop.link}." for hop in compiled.scope.hops.values())
        parts = {"source": source, "show": query.show, "by": query.by, "having": query.having, "order": query.order}
        if query.limit or not shape.is_grouped:
            by = f" by {words.of(shape.order[0].formula)}" if shape.order else ""
            thought = f"I will rank {listed([words.of(key) for key in shape.keys]) or 'the rows'}{by}.{joins}"
            return (yield from self._call("top", thought, **parts, n=query.limit, within=query.within))
        thought = f"I need the {listed(labels)}{each}.{joins}" if labels else f"I need one row{each}.{joins}"
        if summary := _as_summary(compiled):
            return (yield from self._call("statistics", thought, source=source, **summary))
        return (yield from self._call("aggregate", thought, **parts))


def _as_summary(compiled: Compiled) -> dict[str, list[str]]:
    """Arguments for the statistics tool, where one column's spread is all that is asked."""
    query = compiled.query
    for column in compiled.scope.base.measures if not (query.by or query.having or query.order) else []:
        names = {template.format(x=column.name): name for name, (template, _) in STATISTICS.items()}
        wanted = [names.get(formula, "") for formula in query.show]
        if all(wanted) and not {"median", "std", "skew", "outliers", "q1", "q3"}.isdisjoint(wanted):
            return {"columns": [column.name], "statistics": list(wanted)}
    return {}
