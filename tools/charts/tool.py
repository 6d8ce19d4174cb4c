"""The chart tool. DuckDB aggregates, bins and samples, so only a few thousand points leave it."""

import math
from typing import Any, Literal

from pydantic import Field
from sqlglot import exp

from tabletrace.workspace import (
    NO_END,
    Column,
    Facts,
    QueryError,
    Relation,
    Result,
    Workspace,
    build,
    counted,
    named,
    ordered,
    select,
    term,
)

from ..analyses.inputs import Sample, sampled
from ..base import Arguments, Outcome, Source, Tool
from ..tables.aggregate import AggregateArguments, Aggregation, group_of
from ..tables.measures import Measure, is_additive, measured_column, number_sql, rows_once
from ..tables.periods import Grain, as_day
from .spec import MAX_POINTS, Chart, ChartKind

MAX_BARS = 60
MAX_SLICES = 12
MAX_SERIES = 24
DAYS_FOR_GRAIN: dict[Grain, int] = {"day": 92, "week": 200, "month": 3700, "quarter": 7400}
INSIDE = "_value BETWEEN _q[1] - 1.5 * (_q[3] - _q[1]) AND _q[3] + 1.5 * (_q[3] - _q[1])"
BOX = {
    "median": ("Median", "MIN(_q[2])"),
    "q1": ("Lower quartile of", "MIN(_q[1])"),
    "q3": ("Upper quartile of", "MIN(_q[3])"),
    "low": ("Lower whisker of", f"MIN(_value) FILTER (WHERE {INSIDE})"),
    "high": ("Upper whisker of", f"MAX(_value) FILTER (WHERE {INSIDE})"),
    "outliers": ("Outliers in", f"COUNT(*) FILTER (WHERE NOT {INSIDE})"),
}


class ChartArguments(Arguments):
    source: Source = ""
    kind: ChartKind
    x: str = Field("", description="Categories, dates or numbers along the bottom; the slices of a pie.")
    y: str = Field("", description="The number to draw; leave out to count rows. For a heatmap, the second category.")
    function: Literal["auto", "sum", "mean", "median", "min", "max", "count", "count_distinct"] = Field(
        "auto", description="How y is combined when several rows share an x."
    )
    color: str = Field("", description="Column that splits the series. For a heatmap, the number to draw.")
    facet: str = Field("", description="Draw one panel for each value of this column.")
    grain: Grain = Field("none", description="Period for a date on x; none picks one.")
    sort: Literal["auto", "descending", "ascending", "label"] = "auto"
    bins: int = Field(0, ge=0, le=200, description="Histogram bins; 0 picks round ones.")
    bin_width: float = Field(0, ge=0)
    stacked: bool = False
    log_y: bool = False
    title: str = ""


class _Plot:
    def __init__(self, workspace: Workspace, arguments: ChartArguments) -> None:
        self._workspace, self._arguments = workspace, arguments
        self._source: Relation = workspace.relation(arguments.source)
        names = arguments.x, arguments.y, arguments.color, arguments.facet
        self._x, self._y, self._color, self._facet = (self._source.column(name) if name else None for name in names)
        self._notes: list[str] = []
        if not self._source.rows:
            raise QueryError(f"{self._source.name} has no rows to draw.")

    def _splits(self) -> list[Column]:
        splits = list({c.name: c for c in (self._color, self._facet) if c and c != self._x}.values())
        for column in splits:
            count = self._workspace.fetch(select(self._source.name, build("COUNT(DISTINCT $x)", x=column)))[0][0]
            if count > MAX_SERIES:
                raise QueryError(f"{column.label} has {count:,} values; a colour or facet takes up to {MAX_SERIES}.")
        return [column.but(role="category", row_key="") for column in splits]

    def _chart(self, result: Result, x: str, y: str, points: exp.Select | None = None, **fields: Any) -> Outcome:
        """`points` picks the rows to draw. The result, and so the answer, stays whole."""
        arguments = self._arguments
        fields = {
            "color": self._color.name if self._color else "",
            "facet": self._facet.name if self._facet else "",
        } | fields
        drawn = [
            at for at, column in enumerate(result.columns) if column.name in (x, y, fields["color"], fields["facet"])
        ]
        drawn = list(range(len(result.columns))) if arguments.kind == "box" else drawn
        rows = self._workspace.fetch(points) if points else self._workspace.rows(result, MAX_POINTS)
        chart = Chart(
            kind=arguments.kind,
            title=arguments.title or result.title,
            result=result.name,
            columns=[result.columns[at] for at in drawn],
            rows=[[row[at] for at in drawn] for row in rows],
            x=x,
            y=y,
            log_y=arguments.log_y,
            stacked=arguments.stacked,
            note=" ".join(self._notes + [note for note in result.notes if "is incomplete" in note][-1:]),
            **fields,
        )
        summary = f"Drew a {chart.kind} chart of {counted(len(chart.rows), 'point')}. {chart.note}".strip()
        return Outcome(summary, result, chart)

    def _keep(self, query: exp.Select, columns: list[Column], title: str, notes: list[str]) -> Result:
        return self._workspace.keep(query, columns, Facts(title=title, rows_used=self._source.rows, notes=notes))

    def _grain(self, x: Column) -> Grain:
        if not x.temporal or self._arguments.grain != "none" or x.period:
            return self._arguments.grain if x.temporal else "none"
        extent = select(self._source.name, *(build(f, x=x) for f in ("MIN($x)", "MAX($x)", "COUNT(DISTINCT $x)")))
        low, high, count = self._workspace.fetch(extent)[0]
        days = (as_day(high) - as_day(low)).days if count else 0
        if count <= 31 or (days < 2 and count <= MAX_POINTS):
            return "none"
        return next((grain for grain, most in DAYS_FOR_GRAIN.items() if days <= most), "year")

    def _is_ready(self, groups: list[Column], value: Column | None) -> bool:
        """Whether the source is a result with one row for each point already."""
        source = self._source
        if (
            not isinstance(source, Result)
            or value is None
            or source.rows > MAX_POINTS
            or self._arguments.grain != "none"
        ):
            return False
        if not (value.function or source.ranked_by) or self._arguments.sort != "auto":
            return False
        places = [[column.name for column in source.columns].index(group.name) for group in groups]
        return len({tuple(row[at] for at in places) for row in self._workspace.rows(source, MAX_POINTS)}) == source.rows

    def grouped(self) -> Outcome:
        kind, x, value = self._arguments.kind, self._x, self._y
        if x is None or (kind == "heatmap" and value is None):
            raise QueryError(f"A {kind} chart needs x{' and y' * (kind == 'heatmap')}.")
        if kind == "heatmap" and value:
            others, value, self._color = [value], self._color, None
            others += self._splits()
        else:
            self._color = None if kind == "pie" else self._color
            others = self._splits()
        if value and not value.numeric and x.numeric and kind == "bar" and self._arguments.function == "auto":
            x, value = value, x
        groups = [x, *others]
        if self._is_ready(groups, value) and isinstance(self._source, Result) and value:
            result, names, drawn = self._source, [group.name for group in groups], value.name
        else:
            result = self._aggregated(groups, value)
            names, drawn = [column.name for column in result.columns[: len(groups)]], result.columns[len(groups)].name
        points = self._points(result, result.column(names[0]), result.column(drawn))
        renamed = {group.name: name for group, name in zip(groups, names, strict=True)}
        facet = renamed[self._facet.name] if self._facet else ""
        if kind == "heatmap":
            return self._chart(result, names[0], names[1], points, color=drawn, facet=facet)
        color = renamed[self._color.name] if self._color else ""
        return self._chart(result, names[0], drawn, points, color=color, facet=facet)

    def _aggregated(self, groups: list[Column], value: Column | None) -> Result:
        arguments, function = self._arguments, self._arguments.function
        if function == "auto" and value and value.function and not is_additive(value):
            raise QueryError(f"Several rows share an x, and {value.label} cannot be added up. Split them with color.")
        if function == "auto":
            function = "count" if not value or not value.numeric else "sum" if is_additive(value) else "mean"
        by_label = arguments.kind in ("line", "area", "heatmap") and arguments.sort == "auto"
        grouping = AggregateArguments(
            measures=[Measure(function=function if value else "count", column=value.name if value else "")],
            group_by=[group.name for group in groups],
            grain=self._grain(next((group for group in groups if group.temporal), groups[0])),
            sort="label" if by_label else arguments.sort,
        )
        return Aggregation(self._workspace, self._source, grouping).run()

    def _points(self, result: Result, x: Column, value: Column) -> exp.Select:
        kind, query = self._arguments.kind, select(result.name)
        if x.temporal and self._workspace.fetch(select(result.name, build("MAX($x) >= $end", x=x, end=NO_END)))[0][0]:
            query = query.where(build("$x < $end", x=x, end=NO_END))
            self._notes.append(f"Rows whose {x.label} means “no end” are not drawn.")
        most = (
            MAX_SLICES if kind == "pie" else MAX_BARS if kind in ("bar", "heatmap") and x.kind == "text" else MAX_POINTS
        )
        if kind == "pie" and self._workspace.fetch(select(result.name, build("MIN($x) < 0", x=value)))[0][0]:
            raise QueryError(f"A pie cannot show the negative values of {value.label}. Use a bar chart.")
        if result.rows <= most:
            return query
        count = self._workspace.fetch(select(result.name, build("COUNT(DISTINCT $x)", x=x)))[0][0]
        if count > most and kind == "pie":
            raise QueryError(f"{x.label} has {count:,} values, too many for a pie. Use a bar chart, or the top few.")
        if count > most and most == MAX_BARS:
            largest = select(result.name, x).group_by("1").order_by(ordered(build("SUM($x)", x=value), True), "1")
            query = (
                query.where(term(x).isin(query=largest.limit(most))).order_by(ordered(value, True)).limit(MAX_POINTS)
            )
            self._notes.append(f"Only the {most} largest of {count:,} values of {x.label} are drawn.")
        elif result.rows > MAX_POINTS:
            step = math.ceil(result.rows / MAX_POINTS) + 1
            query = query.qualify(build("DENSE_RANK() OVER (ORDER BY $x) % $step = 1", x=x, step=step))
            query = query.order_by(ordered(x)).limit(MAX_POINTS)
            self._notes.append(f"Sampled: one in {step} of the {count:,} values of {x.label} is drawn.")
        return query

    def _rows(self, measured: list[Column], splits: list[Column]) -> tuple[exp.Select, list[str]]:
        """A query, still without outputs, over the rows that have every measured value."""
        rows, notes = rows_once(self._source, measured, splits)
        query = exp.Select().from_(rows.subquery() if notes else exp.table_(self._source.name))
        query = query.where(*(build("NOT $x IS NULL", x=column) for column in measured))
        return query, notes + Sample.blank_notes(self._workspace, self._source, measured)

    def scatter(self) -> Outcome:
        x, y = self._x, self._y
        if x is None or y is None:
            raise QueryError("A scatter chart needs x and y.")
        graded = self._color if self._color and self._color.role == "measure" else None
        if graded:
            self._color = None
        splits, self._color = self._splits(), self._color or graded
        columns = list({c.name: c.but(row_key="") for c in (x, y, *splits, *filter(None, [graded]))}.values())
        rows, notes = self._rows([x, y], splits)
        result = self._keep(rows.select(*map(term, columns)), columns, f"{y.label} against {x.label}", notes)
        if result.rows <= MAX_POINTS:
            return self._chart(result, x.name, y.name)
        self._notes.append(f"A random sample of {MAX_POINTS:,} of the {result.rows:,} rows is drawn.")
        return self._chart(result, x.name, y.name, sampled(select(result.name), MAX_POINTS))

    def histogram(self) -> Outcome:
        x = self._x or self._y
        if x is None:
            raise QueryError("A histogram needs x, a number column.")
        value, splits = number_sql(x, exact=True), self._splits()
        rows, notes = self._rows([x], splits)
        low, high = self._workspace.fetch(rows.select(build("MIN($x)", x=value), build("MAX($x)", x=value)))[0]
        if low is None:
            raise QueryError(f"{x.label} has no values to draw.")
        width, bins = self._bin_width(x, float(high - low), len(splits)), self._arguments.bins
        # The small nudge keeps a value on a bin's edge from slipping below it in floating point.
        start = build("FLOOR($x / $width + 1e-9) * $width", x=value, width=width)
        if bins and high > low:
            template = "$low + LEAST(FLOOR(($x - $low) / $width + 1e-9), $last) * $width"
            start = build(template, x=value, low=exp.paren(term(low)), width=width, last=bins - 1)
        edge = x.but(name="bin_start", role="category", origin=None, row_key="", function="bin")
        count = measured_column("count", None)
        query = rows.select(named(start, edge.name), *map(term, splits), named(build("COUNT(*)"), count.name))
        keys = [str(at + 1) for at in range(len(splits) + 1)]
        result = self._keep(
            query.group_by(*keys).order_by(*keys), [edge, *splits, count], f"Distribution of {x.label}", notes
        )
        if result.rows > MAX_POINTS:
            raise QueryError(f"That makes {result.rows:,} bars, and the limit is {MAX_POINTS:,}. Use fewer bins.")
        return self._chart(result, edge.name, count.name, bin_width=width)

    def _bin_width(self, x: Column, span: float, splits: int) -> float:
        if self._arguments.bins and span:
            return span / self._arguments.bins
        if self._arguments.bin_width or not span:
            return self._arguments.bin_width or 1
        rough = span / min(15 if splits else 40, max(8, math.sqrt(self._source.rows)))
        power = 10.0 ** math.floor(math.log10(rough))
        width = next(step * power for step in (1, 2, 5, 10) if step * power >= rough)
        return max(width, 1) if x.kind == "integer" else width

    def box(self) -> Outcome:
        x, y = self._x, self._y
        if x and (y is None or (x.role == "measure" and not y.numeric)):
            x, y = y, x
        if y is None:
            raise QueryError("A box chart needs y, a number column.")
        self._x, value = x, number_sql(y)
        cut = [group_of(x, self._grain(x))] if x else []
        groups = [*cut, *((term(column), column) for column in self._splits())]
        rows, notes = self._rows([y], [column for column in (x, self._color, self._facet) if column])
        keys = [column for _, column in groups]
        cells = rows.select(*(named(sql, column.name) for sql, column in groups), named(value, "_value"))
        window = exp.Window(this=build("QUANTILE_CONT(_value, [0.25, 0.5, 0.75])"), partition_by=[*map(term, keys)])
        cells = exp.select("*", named(window, "_q")).from_(cells.subquery())
        outputs = [
            y.but(name=f"box_{name}", label=f"{label} {y.label}", function=name, origin=None, row_key="")
            for name, (label, _) in BOX.items()
        ]
        outputs[-1].unit, outputs[-1].places = "", None
        query = exp.select(*map(term, keys), *(named(build(sql), f"box_{name}") for name, (_, sql) in BOX.items()))
        query = query.from_(cells.subquery())
        query = query.group_by(*map(term, keys)).order_by(*map(ordered, keys)) if keys else query
        result = self._keep(query, keys + outputs, f"Spread of {y.label}" + (f" by {x.label}" if x else ""), notes)
        if result.rows > 4 * MAX_BARS:
            raise QueryError(f"That makes {result.rows:,} boxes, too many to read. Filter or group more coarsely.")
        if outliers := sum(row[-1] for row in self._workspace.rows(result, MAX_POINTS)):
            self._notes.append(
                f"{counted(outliers, 'outlier')} beyond the whiskers {'is' if outliers == 1 else 'are'} not drawn."
            )
        return self._chart(result, keys[0].name if x else "", "box_median")


def _chart(workspace: Workspace, arguments: ChartArguments) -> Outcome:
    plot = _Plot(workspace, arguments)
    return {"scatter": plot.scatter, "histogram": plot.histogram, "box": plot.box}.get(arguments.kind, plot.grouped)()


CHART = Tool(
    "chart",
    "Draw a bar, line, area, scatter, histogram, box, pie or heatmap chart of a table or an earlier result. "
    "It aggregates and bins by itself, so raw rows are a fine source.",
    ChartArguments,
    _chart,
)
