"""Charts of figures for each group: bar, line, area, pie, heatmap and waterfall."""

import math

from sqlglot import exp

from tabletrace.query import Query, as_day, compile_query, on_source, run_query, writing
from tabletrace.workspace import NO_END, Column, QueryError, Result, Workspace, build, nature_of, ordered, select, term

from ..analyses.numbers import is_name
from ..base import Outcome
from .arguments import MAX_BARS, ChartArguments, check_series, drawn, grain_for
from .spec import MAX_POINTS

MAX_SLICES = 12


class GroupChart:
    def __init__(self, workspace: Workspace, arguments: ChartArguments) -> None:
        self._workspace, self._arguments, self._notes = workspace, arguments, list[str]()
        kind, x, value, color = arguments.kind, arguments.x, arguments.y, arguments.color
        if not x or (kind == "heatmap" and not value):
            raise QueryError(f"A {kind} chart needs x{' and y' if kind == 'heatmap' else ''}.")
        self._source = workspace.results.get(arguments.source)
        if self._source and not self._source.rows:
            raise QueryError(f"{self._source.name} has no rows to draw.")
        if kind == "bar" and value and arguments.function == "auto":
            x, value = (value, x) if self._column(x).numeric and not self._column(value).numeric else (x, value)
        # A heatmap's second category is on y, and its number is the colour.
        channels = {"x": x, "y": value} if kind == "heatmap" else {"x": x, "color": "" if kind == "pie" else color}
        self._values = [color if kind == "heatmap" else value, *arguments.also, *filter(None, [arguments.y2])]
        self._values += arguments.band
        channels["facet"] = arguments.facet
        self._keys = {name: key for name, key in channels.items() if key and (name == "x" or key != x)}

    def _column(self, formula: str) -> Column:
        if self._source and is_name(formula, self._source):
            return self._source.column(formula)
        keys = [key for key in (self._arguments.x,) if key != formula]
        try:
            query, rows = on_source(self._workspace, self._arguments.source, Query(show=(formula,)))
            return compile_query(self._workspace, query, rows).columns[-1]
        except QueryError:
            # A share, or a figure along time, means nothing without its groups.
            query, rows = on_source(self._workspace, self._arguments.source, Query(show=(formula,), by=tuple(keys)))
            return compile_query(self._workspace, query, rows).columns[-1]

    def outcome(self) -> Outcome:
        keys, source = self._keys, self._source
        if source and self._is_ready(source):
            result, values = source, list(map(source.column, self._values))
            fields = {channel: source.column(key).name for channel, key in keys.items()}
        else:
            result, different = self._aggregated(), list(dict.fromkeys(keys.values()))
            values = [column for column in result.columns[len(different) :] if column.function][: len(self._values)]
            fields = {channel: result.columns[different.index(key)].name for channel, key in keys.items()}
            for added in result.columns[len(different) : result.columns.index(values[0])]:
                # The catalog has split the figure, as by currency.
                if "facet" in fields or values[1:] or self._arguments.kind == "waterfall":
                    raise QueryError(f"The figures differ in {added.label}. Keep to one, or use it for the panels.")
                fields["facet"] = added.name
        check_series(
            self._workspace, result, [result.column(fields[name]) for name in ("color", "facet") if name in fields]
        )
        arguments, (first, *others) = self._arguments, [column.name for column in values]
        self._check_parts(result, values[: 1 + len(arguments.also)])
        points = self._points(result, result.column(fields["x"]), values[0])
        fields["color" if arguments.kind == "heatmap" else "y"] = first
        also, rest = others[: len(arguments.also)], others[len(arguments.also) :]
        y2 = rest.pop(0) if arguments.y2 else ""
        return drawn(self._workspace, arguments, result, self._notes, points, also=also, y2=y2, band=rest, **fields)

    def _check_parts(self, result: Result, values: list[Column]) -> None:
        """A waterfall and a 100% stack both add their figures up."""
        arguments = self._arguments
        for value in values if arguments.percent or arguments.kind == "waterfall" else []:
            if nature_of(value) != "amount" and value.function not in ("change", "share", "formula"):
                raise QueryError(f"{value.label} does not add up over groups, so it has no whole to be part of.")
            if arguments.percent and self._has_negatives(result, value):
                raise QueryError(f"A 100% stack cannot show the negative values of {value.label}.")
        if arguments.kind == "waterfall" and result.rows > MAX_BARS:
            raise QueryError(f"That makes {result.rows:,} steps, too many for a waterfall. Group more coarsely.")

    def _has_negatives(self, result: Result, value: Column) -> bool:
        return bool(self._workspace.fetch(select(result.name, build("MIN($x) < 0", x=value)))[0][0])

    def _is_ready(self, source: Result) -> bool:
        """Whether the source has one row for each point already."""
        arguments, names = self._arguments, [*self._keys.values(), *self._values]
        if source.rows > MAX_POINTS or arguments.grain != "none" or arguments.sort != "auto":
            return False
        if not all(name and is_name(name, source) for name in names):
            return False
        places = [source.columns.index(source.column(key)) for key in self._keys.values()]
        points = {tuple(row[at] for at in places) for row in self._workspace.rows(source, MAX_POINTS)}
        return bool(source.column(self._values[0]).function or source.ranked_by) and len(points) == source.rows

    def _figure(self, value: str) -> str:
        function = self._arguments.function
        if not value:
            return "count(*)"
        column = self._column(value)
        if not (self._source and is_name(value, self._source)) and column.function:
            return value
        if function == "auto" and column.function and nature_of(column) != "amount":
            raise QueryError(f"Several rows share an x, and {column.label} cannot be added up. Split them with color.")
        return writing.figure("count" if function == "auto" and not column.numeric else function, value)

    def _aggregated(self) -> Result:
        arguments, keys = self._arguments, list(dict.fromkeys(self._keys.values()))
        if dates := next((key for key in keys if self._column(key).temporal), ""):
            grain = arguments.grain if arguments.grain != "none" or self._column(dates).period else self._grain(dates)
            keys = [f"period({key}, '{grain}')" if key == dates and grain != "none" else key for key in keys]
        figures = tuple(map(self._figure, self._values))
        by_label = arguments.sort == "label" or (
            arguments.sort == "auto" and arguments.kind in ("line", "area", "heatmap")
        )
        order = (
            keys
            if by_label
            else {"descending": [f"{len(keys) + 1} DESC"], "ascending": [f"{len(keys) + 1}"]}.get(arguments.sort, [])
        )
        return run_query(self._workspace, Query(show=figures, by=tuple(keys), order=tuple(order)), arguments.source)

    def _grain(self, dates: str) -> str:
        extent = Query(show=(f"min({dates})", f"max({dates})", f"count(DISTINCT {dates})"))
        low, high, count = self._workspace.fetch(
            compile_query(self._workspace, *on_source(self._workspace, self._arguments.source, extent)).visible
        )[0]
        return grain_for((as_day(high) - as_day(low)).days if low else 0, count)

    def _points(self, result: Result, x: Column, value: Column) -> exp.Select:
        kind, query = self._arguments.kind, select(result.name)
        if x.temporal and self._workspace.fetch(select(result.name, build("MAX($x) >= $end", x=x, end=NO_END)))[0][0]:
            query = query.where(build("$x < $end", x=x, end=NO_END))
            self._notes.append(f"Rows whose {x.label} means “no end” are not drawn.")
        most = (
            MAX_SLICES if kind == "pie" else MAX_BARS if kind in ("bar", "heatmap") and x.kind == "text" else MAX_POINTS
        )
        if kind == "pie" and self._has_negatives(result, value):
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
