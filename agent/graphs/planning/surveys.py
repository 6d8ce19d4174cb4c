"""Findings that take only the ordinary tools: the trend, the leaders, the spread and the correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tabletrace.query import Period, Query
from tabletrace.tools import (
    AnalysisArguments,
    Cell,
    Chart,
    Dimension,
    Insight,
    Pen,
    Prose,
    Study,
    Window,
    capital,
    plain,
    plural,
)
from tabletrace.workspace import STORED_ROWS, QueryError, Result, Row, Workspace, format_cell, listed, quoted

from ...answers.narration import narrate, setting_of
from ...reading import Reading
from ...reasoners.program import Program
from ...reasoners.stepwise import Steps
from ...run import Call
from .focus import Amount, Focus, fit_to_correlate, name_of

LEADERS = 10
MAX_CORRELATED = 6
LEAST_PERIODS, SMALLEST_GROUP = 6, 10
CHANCE = 0.01


@dataclass(frozen=True)
class Found:
    insight: Insight
    gist: Prose
    """One sentence for the opening of a report."""


class Surveys:
    def __init__(self, workspace: Workspace, focus: Focus) -> None:
        self._workspace, self._focus, self._pen = workspace, focus, Pen()

    def _query(self, tool: str = "", arguments: dict[str, Any] | None = None, **parts: Any) -> Steps[Result]:
        query = Query(**{"table": self._focus.table, "where": self._focus.where, "show": "*", **parts})
        result = (yield from Program(self._workspace).read(Reading(query, tool, arguments or {}))).result
        if not result or not (result.rows or result.rows_used):
            raise QueryError(f"There are no rows{setting_of(result) if result else ''}.")
        if not result.rows or (parts and all(row[-1] is None for row in result.preview) and not result.columns[2:]):
            raise QueryError(f"There are no values{setting_of(result)}.")
        return result

    def _chart(self, result: Result, kind: str, value: int = 1) -> Steps[Chart | None]:
        if result.rows < 2:
            return None
        axes = {"x": result.columns[0].name, "y": result.columns[value].name}
        title = f"{result.columns[value].label} by {plain(result.columns[0].label)}"
        split = {"facet": result.columns[1].name} if value > 1 else {}
        arguments = {"source": result.name, "kind": kind, **axes, **split, "title": title}
        chart: Chart = (yield Call("chart", arguments, f"I will draw a {kind} chart.")).chart
        return chart

    def _cite(self, result: Result, rows: list[Row], row: int, column: int) -> str:
        cell = Cell(result=result.name, row=row, column=result.columns[column].name)
        return self._pen.figure(format_cell(rows[row][column], result.columns[column]), cell)

    def _found(
        self, heading: str, gist: str, rest: str, result: Result, chart: Chart | None, advice: str = ""
    ) -> Found:
        text = self._pen.prose(f"{gist} {rest}".strip())
        insight = Insight(heading=capital(heading), text=text, table=result.name, chart=chart, advice=advice)
        return Found(insight, self._pen.prose(gist))

    def _as_it_comes(self, heading: str, result: Result, chart: Chart | None) -> Found:
        text = narrate(self._workspace, result)
        return Found(Insight(heading=capital(heading), text=text, table=result.name, chart=chart), text)

    @property
    def _setting(self) -> str:
        return Study(self._workspace, self._arguments).aside

    @property
    def _arguments(self) -> AnalysisArguments:
        return AnalysisArguments(source=self._focus.table, analysis="review", where=self._focus.where)

    def total(self) -> Steps[list[Found]]:
        result = yield from self._query(show=_headed(self._focus.amounts[0]))
        return [self._as_it_comes(f"{self._focus.main.subject} overall", result, None)]

    def leaders(self, by: str = "") -> Steps[list[Found]]:
        focus, found = self._focus, []
        if not (by or focus.labels):
            raise QueryError("There is no label to rank.")
        label = Study(self._workspace, self._arguments).dimension(by) if by else focus.labels[0]
        for amount in focus.amounts:
            found.append((yield from self._ranking(label, amount)))
        return found

    def _ranking(self, label: Dimension, amount: Amount) -> Steps[Found]:
        measure, table = amount.measure, self._workspace.tables[self._focus.table]
        has_shares = measure.is_total and measure.adds_over_time
        show = [_headed(amount), *([f"share({measure.formula}) AS Share"] if has_shares else [])]
        # An average of a few rows leads by luck.
        having = f"count(*) >= {SMALLEST_GROUP}" if measure.weight and table.rows >= 50 * SMALLEST_GROUP else ""
        by = f"{label.formula} AS {quoted(capital(label.name))}"
        result = yield from self._query(show=show, by=by, having=having, limit=LEADERS)
        value = next(at for at, column in enumerate(result.columns) if column.function)
        chart, rows = (yield from self._chart(result, "bar", value)), result.preview
        if value > 1:
            return self._as_it_comes(f"{measure.subject} by {label.name}, in each currency", result, chart)
        top = [at for at, row in enumerate(rows) if row[1] == rows[0][1]]
        names = [label.label(row[0]) for row in rows]
        if top[1:]:
            gist = f"{listed([names[at] for at in top[:5]])}{', among others,' if top[5:] else ''} share the lead"
            gist += f" by {measure.name}{self._setting.rstrip(',')}, with {self._cite(result, rows, 0, 1)} each."
            return self._found(f"No one {label.name} leads by {measure.name}", gist, "", result, chart)

        def figures(row: int) -> str:
            share = f" ({self._cite(result, rows, row, 2)})" if has_shares and rows[row][2] is not None else ""
            return self._cite(result, rows, row, 1) + share

        called = label.called(rows[0][0])
        whole_time = " over the whole time" if self._focus.timeline and not self._setting else ""
        gist = f"The top {label.name} by {measure.name}{self._setting}{whole_time} is {names[0]}, with {figures(0)}."
        following = [f"{names[at]} with {figures(at)}" for at in range(1, min(3, len(rows)))]
        rest = f"Next {'is' if len(following) == 1 else 'are'} {listed(following)}." if following else ""
        if 3 < len(rows) < LEADERS:
            rest += f" {names[-1]} comes last, with {figures(len(rows) - 1)}."
        rest += f" {capital(plural(label.name))} with very few rows are not ranked." if having else ""
        is_most = has_shares and (rows[0][2] or 0) > 50 and len(rows) > 2
        advice = f"Keep a close eye on {called}, since most of {measure.subject} rests on it." if is_most else ""
        heading = f"{names[0]} is the top {label.name} by {measure.name}" + (", with over half" if is_most else "")
        return self._found(heading, gist, rest, result, chart, advice)

    def trend(self) -> Steps[list[Found]]:
        focus, timeline, measure = self._focus, self._focus.timeline, self._focus.main
        if not timeline:
            raise QueryError("There are no dates to follow.")
        grain = focus.mentions.grain if focus.mentions.grain in ("day", "week", "month", "quarter", "year") else ""
        grain = grain or timeline.grain(LEAST_PERIODS, coarsest="year" if timeline.years > 10 else "month")
        periods = timeline.complete(grain)
        if len(periods) < 2:
            raise QueryError(f"There are not two complete {grain}s, so there is no trend.")
        is_cut = periods[-1].end <= timeline.high or periods[0].start > timeline.low
        where = [*filter(None, [focus.where]), *([timeline.spanning(periods)] if is_cut else [])]
        by = f"{timeline.key(grain)} AS {quoted(capital(grain))}"
        result = yield from self._query(show=_headed(focus.amounts[0]), by=by, where=where)
        chart = yield from self._chart(result, "line", len(result.columns) - 1)
        rows = self._workspace.rows(result, STORED_ROWS)
        known = [at for at, row in enumerate(rows) if None not in row]
        if result.columns[2:] or len(known) < 2:
            return [self._as_it_comes(f"{measure.subject} over time", result, chart)]
        ends = dict.fromkeys(Period.around(day, grain) for day in (timeline.low, timeline.high))
        partial = [str(Window.of(period)) for period in ends if period not in periods]
        remark = f" Left out of the trend as incomplete: {listed(partial)}." if partial else ""
        if measure.is_total:
            whole = yield from self._query(show=_headed(focus.amounts[0]))
            remark += f" Over the whole time, {measure.subject} came to {self._cite(whole, whole.preview, 0, -1)}."
        return [self._course(result, rows, known, grain, chart, remark)]

    def _course(
        self, result: Result, rows: list[Row], known: list[int], grain: str, chart: Chart | None, remark: str
    ) -> Found:
        from scipy import stats

        measure, values = self._focus.main, np.array([float(rows[at][1]) for at in known])

        def window(row: int) -> Window:
            start = rows[row][0]
            return Window.of(Period.parse(str(start)) if isinstance(start, int) else Period.around(start, grain))

        def told(row: int) -> str:
            return f"{self._cite(result, rows, row, 1)} {window(row).inside}"

        subject, first, last = capital(measure.subject) + self._setting, known[0], known[-1]
        if len(known) < LEAST_PERIODS:
            verb = "rose" if values[-1] > values[0] else "fell" if values[-1] < values[0] else "went"
            gist = f"{subject} {verb} from {told(first)} to {told(last)}."
            return self._found(
                f"{measure.subject} {verb} from the first {grain} to the last", gist, remark, result, chart
            )
        span, order = len(known) // 3 if len(known) < 12 else len(known) // 4, stats.kendalltau(known, values)
        span = 12 if grain == "month" and len(known) >= 24 else span
        means = [values[:span].mean(), values[-span:].mean()]
        has_trend = bool(order.pvalue < CHANCE and order.statistic * (means[1] - means[0]) > 0)
        if span == 12 and (values[-span:] != values[:span]).any() and (len(known) - span) % 12 == 0:
            # Month against the same month, so that a season cannot hide the trend.
            has_trend = has_trend or bool(stats.wilcoxon(values[-span:] - values[:span]).pvalue < CHANCE)
        way = "upward" if means[1] > means[0] else "downward"

        def mean(at: int, places: list[int]) -> str:
            cells = [Cell(result=result.name, row=row, column=result.columns[1].name) for row in places]
            size = round(means[at]) if abs(means[at]) >= 1000 else means[at]
            return self._pen.figure(
                format_cell(size, result.columns[1]), *cells, working=f"The mean of {span} {grain}s"
            )

        course = f"trended {way}" if has_trend else "showed no clear trend"
        gist = (
            f"{subject} {course} from {window(first)} to {window(last)}: the last {span} {grain}s averaged"
            f" {mean(1, known[-span:])}, against {mean(0, known[:span])} for the first {span}."
        )
        rest = f"The high was {told(known[int(values.argmax())])}, and the low {told(known[int(values.argmin())])}."
        heading = f"{measure.subject} {course}"
        advice = (
            f"Base plans on the recent {grain}s: with {measure.subject} trending {way}, the long-run average misleads."
        )
        return self._found(heading, gist, rest + remark, result, chart, advice if has_trend else "")

    def spread(self) -> Steps[list[Found]]:
        columns = [column for column in self._focus.main.inputs if column.role == "measure"]
        if not columns:
            return (yield from self.total())
        column, name = columns[0], plain(columns[0].label)
        statistics = ["min", "median", "max", "outliers"]
        result = yield from self._query("statistics", {"columns": [name_of(column)], "statistics": statistics})
        if result.rows > 1 or None in result.preview[0]:
            return [self._as_it_comes(f"The spread of {name}", result, None)]
        drawing = Query(table=self._focus.table, show="*", where=self._focus.where)
        histogram = Reading(
            drawing, "chart", {"kind": "histogram", "x": name_of(column), "title": f"Distribution of {name}"}
        )
        chart = (yield from Program(self._workspace).read(histogram)).chart
        low, median, high, outliers = (self._cite(result, result.preview, 0, at) for at in range(-4, 0))
        gist = f"{capital(name)}{self._setting} runs from {low} to {high}, with a median of {median}."
        if not result.preview[0][-1]:
            return [self._found(f"No value of {name} lies far from the rest", gist, "", result, chart)]
        advice = f"Quote the median of {name} beside its average, since far-out values pull the average."
        rest = f"Values far from the rest: {outliers}."
        return [self._found(f"Some values of {name} lie far from the rest", gist, rest, result, chart, advice)]

    def correlations(self) -> Steps[list[Found]]:
        table, named = self._workspace.tables[self._focus.table], self._focus.mentions.columns
        varied = fit_to_correlate(self._workspace, table)
        columns = chosen if len(chosen := [c for c in named if c in varied]) > 1 else varied[:MAX_CORRELATED]
        result = yield from self._query("statistics", {"analysis": "correlation", "columns": [c.name for c in columns]})
        at = {column.label: place for place, column in enumerate(result.columns)}
        row, by_label = result.preview[0], {column.label: column for column in columns}
        first, second, strength = (row[at[label]] for label in ("First", "Second", "Correlation"))
        if strength is None:
            raise QueryError("No two number columns vary enough to be correlated.")
        drawing = Query(table=table.name, show="*", where=self._focus.where)
        pair = f"{plain(first)} and {plain(second)}"
        axes = {"x": by_label[first].name, "y": by_label[second].name, "title": capital(pair)}
        chart = (yield from Program(self._workspace).read(Reading(drawing, "chart", {"kind": "scatter", **axes}))).chart
        is_clear = abs(strength) >= 0.3 and (row[at["p-value"]] or 0) < CHANCE / result.rows
        heading = f"{pair} {'move together' if strength > 0 else 'move in opposite ways'}"
        figure = self._cite(result, result.preview, 0, at["Correlation"])
        gist = f"The closest pair{self._setting} is {pair}, with a correlation of {figure}."
        rest = "That is an association, not proof of cause." if is_clear else ""
        return [self._found(heading if is_clear else "No two numbers clearly move together", gist, rest, result, chart)]


def _headed(amount: Amount) -> str:
    return f"{amount.measure.formula} AS {quoted(capital(amount.measure.name))}"
