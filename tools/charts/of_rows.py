"""Charts of single rows' values: scatter, histogram and box."""

import math
from typing import Any

from sqlglot import exp

from tabletrace.query import WEEKDAYS, as_day
from tabletrace.workspace import (
    Column,
    Facts,
    QueryError,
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
from ..analyses.numbers import columns_for, number_sql, row_count, rows_once
from ..base import Outcome
from .arguments import MAX_BARS, ChartArguments, check_series, drawn, grain_for
from .spec import MAX_POINTS

INSIDE = "_value BETWEEN _q[1] - 1.5 * (_q[3] - _q[1]) AND _q[3] + 1.5 * (_q[3] - _q[1])"
BOX = {
    "median": ("Median", "MIN(_q[2])"),
    "q1": ("Lower quartile of", "MIN(_q[1])"),
    "q3": ("Upper quartile of", "MIN(_q[3])"),
    "low": ("Lower whisker of", f"MIN(_value) FILTER (WHERE {INSIDE})"),
    "high": ("Upper whisker of", f"MAX(_value) FILTER (WHERE {INSIDE})"),
    "outliers": ("Outliers in", f"COUNT(*) FILTER (WHERE NOT {INSIDE})"),
}


class RowChart:
    def __init__(self, workspace: Workspace, arguments: ChartArguments) -> None:
        self._workspace, self._arguments, self._notes = workspace, arguments, list[str]()
        names = arguments.x, arguments.y, arguments.color, arguments.facet
        self._source, columns = columns_for(workspace, arguments.source, list(filter(None, names)))
        self._x, self._y, self._color, self._facet = (columns.pop(0) if name else None for name in names)
        if not self._source.rows:
            raise QueryError(f"{self._source.name} has no rows to draw.")

    def _splits(self) -> list[Column]:
        splits = list({c.name: c for c in (self._color, self._facet) if c and c != self._x}.values())
        check_series(self._workspace, self._source, splits)
        return [column.but(role="category", row_key="") for column in splits]

    def _chart(self, result: Result, x: str, y: str, points: exp.Select | None = None, **fields: Any) -> Outcome:
        splits = {name: column.name for name, column in (("color", self._color), ("facet", self._facet)) if column}
        return drawn(self._workspace, self._arguments, result, self._notes, points, x=x, y=y, **splits, **fields)

    def _keep(self, query: exp.Select, columns: list[Column], title: str, notes: list[str]) -> Result:
        setting = self._source.setting if isinstance(self._source, Result) else ""
        return self._workspace.keep(
            query, columns, Facts(title=title, rows_used=self._source.rows, notes=notes, setting=setting)
        )

    def _cut(self, x: Column) -> tuple[exp.Expr, Column]:
        """One box for each label, or for each period of a date."""
        grain = self._arguments.grain
        if x.temporal and grain == "none" and not x.period:
            extent = select(self._source.name, *(build(f, x=x) for f in ("MIN($x)", "MAX($x)", "COUNT(DISTINCT $x)")))
            low, high, count = self._workspace.fetch(extent)[0]
            grain = grain_for((as_day(high) - as_day(low)).days if count else 0, count)
        if not x.temporal or grain == "none":
            return term(x), x.but(role="category" if x.role == "measure" else x.role, row_key="")
        cut = Column(name=f"{x.name}_{grain}", label=f"{x.label} ({grain})", sources=x.sources, role="time")
        if grain in ("weekday", "hour"):
            return build("DAYNAME($x)" if grain == "weekday" else "HOUR($x)", x=x), cut.but(
                order=WEEKDAYS if grain == "weekday" else ()
            )
        return build(f"CAST(DATE_TRUNC('{grain}', $x) AS DATE)", x=x), cut.but(period=grain)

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
        count = row_count()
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
        cut = [self._cut(x)] if x else []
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
