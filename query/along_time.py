"""Figures along time. They see the rows outside the period that is shown, so December finds last December."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from tabletrace.workspace import QueryError, build, ordered, term

from .formulas import ALONG_TIME, bare, call, combines_rows, compared, only_where, ours, own_level, whole_number, word
from .kinds import MOMENTS, adds_up, kind_of
from .labels import order_of
from .periods import GRAINS, MONTHS_IN
from .rows import RowSql
from .scope import Scope
from .shape import Shape
from .values import period_of

PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Monthname: "month",
}
NUMBERED = {
    "year": "YEAR($x)",
    "quarter": "YEAR($x) * 4 + QUARTER($x)",
    "month": "YEAR($x) * 12 + MONTH($x)",
    "week": "DATE_DIFF('day', DATE '1900-01-01', $x) // 7",
    "day": "DATE_DIFF('day', DATE '1900-01-01', $x)",
}


def calendar_of(scope: Scope, tree: exp.Expr) -> tuple[exp.Expr, str] | None:
    """The dates that a formula cuts to a period, and its grain; no grain for the dates as they are."""
    node = bare(tree)
    if ours(node) == "period":
        grain = node.expressions[1].name.lower().removesuffix(" name")
        return (bare(node.expressions[0]), grain) if grain in GRAINS else None
    if type(node) in PARTS:
        return bare(node.this), PARTS[type(node)]
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and node.text("unit").lower() in GRAINS:
        return bare(node.this), node.text("unit").lower()
    if isinstance(node, exp.Extract) and node.name.lower() in ("year", "quarter", "month"):
        return bare(node.expression), node.name.lower()
    if isinstance(node, exp.TimeToStr) and (grain := {"%Y": "year", "%Y-%m": "month"}.get(node.text("format"))):
        return bare(node.this), grain
    column = scope.plain_column(node)
    if column and column.role == "time" and column.numeric:
        return node, "year"
    return (node, column.period if column else "") if kind_of(scope, node) in MOMENTS else None


@dataclass(frozen=True)
class Axis:
    dates: exp.Expr
    grain: str
    """Empty where periods are simply the values in their order."""
    keys: list[exp.Expr]


def axis_of(scope: Scope, keys: list[exp.Expr], unit: str = "") -> Axis | None:
    dated = [(key, *found) for key in keys if (found := calendar_of(scope, key))]
    named = [key for key in keys if order_of(scope, key) and ours(bare(key)) != "band" and not calendar_of(scope, key)]
    if named and not (dated and (unit == "year" or dated[-1][2] != "year")):
        return Axis(bare(named[-1]), "", named[-1:])
    if not dated:
        return None
    own = [(key, grain) for key, dates, grain in dated if dates == dated[-1][1]]
    return Axis(dated[-1][1], min((grain for _, grain in own), key=("", *GRAINS).index), [key for key, _ in own])


def step_of(scope: Scope, shape: Shape, node: exp.Expr) -> tuple[Axis, int, str]:
    """What previous(), change() and growth() step back along, how far, and in which unit."""
    unit = word(node.expressions[1], GRAINS, ours(node)) if node.expressions[1:] else ""
    if axis := axis_of(scope, shape.keys, unit):
        return axis, 1, unit or axis.grain
    for test in shape.where:
        subject, values = compared(bare(test)) or (test, [])
        if values and (found := calendar_of(scope, subject)):
            axis = Axis(found[0], "", [])
            if unit or (found[1] and isinstance(bare(test), exp.EQ)):
                return axis, 1, unit or found[1]
            if ours(bare(test)) == "during":
                period = period_of(scope, subject, values)
                return (
                    (axis, 6 * period.count, "month") if period.grain == "half" else (axis, period.count, period.grain)
                )
    raise QueryError(f"{ours(node)}() needs a period to step back from: group by one, or keep to one with during().")


class AlongTime:
    def __init__(self, scope: Scope, shape: Shape, rows: RowSql, lower: Callable[[exp.Expr], exp.Expr]) -> None:
        self._scope, self._shape, self._rows, self._lower = scope, shape, rows, lower

    def sql(self, node: exp.Expr) -> exp.Expr:
        name, figure = ours(node), node.expressions[0]
        if name in ("running", "moving"):
            return self._windowed(node, axis_of(self._scope, self._shape.keys))
        before = self._previous(node)
        templates = {
            "previous": "$before",
            "change": "($now - $before)",
            "growth": "(100.0 * ($now - $before) / NULLIF(ABS($before), 0))",
        }
        return build(templates[name], now=exp.paren(self._lower(figure)), before=before)

    def _previous(self, node: exp.Expr) -> exp.Expr:
        if earlier := self.earlier(node):
            return exp.AnyValue(this=self._rows.side(*earlier, on=self._shape.keys))
        return self._windowed(call("previous", *node.expressions), step_of(self._scope, self._shape, node)[0])

    def earlier(self, node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr], list[exp.Expr]] | None:
        """The figure, keys and conditions that give each group its earlier period; None with no calendar."""
        axis, count, unit = step_of(self._scope, self._shape, node)
        if not unit or (not axis.grain and order_of(self._scope, axis.dates)):
            return None
        if axis.grain and GRAINS.index(unit) < GRAINS.index(axis.grain):
            raise QueryError(f"A figure for each {axis.grain} cannot be set against the {unit} before.")
        if axis.grain == "week" and unit in MONTHS_IN:
            if unit == "month":
                raise QueryError("Weeks do not line up with months. Compare with the week, quarter or year before.")
            count, unit = {"quarter": 13, "year": 52}[unit], "week"
        if kind_of(self._scope, axis.dates) == "number":
            later = build("($x + $count)", x=axis.dates, count=count)
        else:
            later = build(f"($x + INTERVAL {count} {unit})", x=axis.dates)
        # The same query with every date moved on: its December holds the rows of the December before.
        keys = [self._moved(key, axis, later) for key in self._shape.keys]
        where = [self._moved(test, axis, later, in_tests=True) for test in self._shape.where]
        if axis.keys and axis.grain in ("", "day") and unit in MONTHS_IN:
            where.append(_same_day_of_month(axis, later))
            keys = [_month_end_kept(key, axis, later) if not axis.grain else key for key in keys]
        return self._moved(node.expressions[0], axis, later, in_tests=True), keys, where

    def _moved(self, tree: exp.Expr, axis: Axis, later: exp.Expr, in_tests: bool = False) -> exp.Expr:
        def dates_moved(node: exp.Expr) -> exp.Expr:
            return node.transform(lambda part: later.copy() if part == axis.dates else part)

        def step(node: exp.Expr) -> exp.Expr:
            if self._is_about(node, axis):
                return dates_moved(node)
            return node.copy() if ours(node) in ("per", "top", "bottom", "has") else node

        found = None if in_tests else calendar_of(self._scope, tree)
        return dates_moved(tree) if found and found[0] == axis.dates else tree.transform(step)

    def _is_about(self, test: exp.Expr, axis: Axis) -> bool:
        subject = (compared(test) or (None,))[0]
        found = calendar_of(self._scope, subject) if subject else None
        return subject == axis.dates or (found is not None and found[0] == axis.dates)

    def picks_periods(self, test: exp.Expr, axis: Axis) -> bool:
        test = bare(test)
        if isinstance(test, exp.Connector):
            return all(self.picks_periods(part, axis) for part in (test.this, test.expression))
        return self._is_about(test, axis) and not isinstance(test, exp.NEQ)

    def _windowed(self, node: exp.Expr, axis: Axis | None) -> exp.Expr:
        shape, name, figure = self._shape, ours(node), node.expressions[0]
        if axis is None:
            return self._down_the_ranking(node)
        if shown := [test for test in shape.where if self.picks_periods(test, axis)]:
            where = [test for test in shape.where if test not in shown]
            if kind_of(self._scope, axis.dates) in MOMENTS:
                # A period that is shown in part counts only up to where it is cut.
                last = call("per", only_where(exp.Max(this=axis.dates.copy()), exp.and_(*shown)))
                where.append(build("$x <= $last", x=axis.dates, last=last))
            if name == "running" and not node.expressions[1:]:
                self._scope.note("The running figure starts with the data, and so takes in any earlier periods.")
            return exp.AnyValue(this=self._rows.side(node, shape.keys, where))
        others, place = [self._rows.key(key) for key in shape.keys if key not in axis.keys], self._place(axis)
        order = exp.Order(expressions=[ordered(place)])
        by_rows = not axis.grain and not order_of(self._scope, axis.dates)

        def window(value: exp.Expr, start: int = 0, end: int = 0) -> exp.Expr:
            last = {"end": term(end), "end_side": "PRECEDING"} if end else {"end": "CURRENT ROW"}
            spec = exp.WindowSpec(
                kind="ROWS" if by_rows else "RANGE", start=term(start), start_side="PRECEDING", **last
            )
            parts = [other.copy() for other in others]
            return exp.Window(
                this=value, partition_by=parts, order=order.copy(), spec=spec if name != "running" else None
            )

        if name == "running":
            if node.expressions[1:]:
                grain = term(word(node.expressions[1], GRAINS[1:], name))
                others += (
                    [exp.Min(this=self._rows.value(call("period", axis.dates, grain)))]
                    if not order_of(self._scope, axis.dates)
                    else []
                )
            return self._accumulated(figure, window)
        value = self._lower(figure)
        if value.find(exp.Window):
            value = exp.AnyValue(this=self._rows.side(figure, shape.keys, shape.where))
        if name == "previous":
            return window(exp.Max(this=value), 1, 1)
        count = whole_number(node.expressions[1], name)
        if by_rows:
            full = build("$rows = $count", rows=window(exp.Count(this=exp.Star()), count - 1), count=count)
        else:
            full = build(
                "$place - $first >= $back",
                place=place,
                first=exp.Window(this=exp.Min(this=place.copy())),
                back=count - 1,
            )
        # A period with no rows sold nothing, but has no average.
        mean = window(exp.Avg(this=value), count - 1)
        if adds_up(figure):
            mean = build("$total / $count", total=window(exp.Sum(this=value.copy()), count - 1), count=count)
        return build("CASE WHEN $full THEN $mean END", full=full, mean=mean)

    def _place(self, axis: Axis) -> exp.Expr:
        """A number that goes up by one from each period to the next, or else the dates themselves."""
        key = self._rows.key(axis.keys[0])
        if len(axis.keys) == 1 and (order := order_of(self._scope, axis.keys[0])):
            return build("LIST_POSITION($labels, $x)", labels=exp.array(*map(term, order)), x=key)
        if not axis.grain or (len(axis.keys) == 1 and kind_of(self._scope, axis.keys[0]) == "number"):
            return key
        return exp.Min(this=build(NUMBERED[axis.grain], x=self._rows.value(axis.dates)))

    def _down_the_ranking(self, node: exp.Expr) -> exp.Expr:
        """With no time to follow, a running figure goes down the rows as they are sorted, as in a Pareto chart."""
        shape, figure = self._shape, node.expressions[0]
        if ours(node) != "running" or not shape.keys:
            raise QueryError(f"{ours(node)}() needs periods to run along, such as by period(date, 'month').")
        size = next((inner for inner in own_level(figure) if combines_rows(inner)), figure)
        sorts = [
            (s.formula, s.descending)
            for s in shape.order
            if not any(ours(n) in (*ALONG_TIME, "share") for n in s.formula.walk())
        ]
        order = [ordered(self._lower(tree), down) for tree, down in sorts or [(size, True)]]
        order += [ordered(self._rows.key(key)) for key in shape.keys]
        within = [self._rows.key(key) for key in shape.within]
        return self._accumulated(
            figure,
            lambda value: exp.Window(
                this=value, partition_by=[*map(term, within)], order=exp.Order(expressions=[*map(term, order)])
            ),
        )

    def _accumulated(self, figure: exp.Expr, window: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
        """Each total in the figure runs by itself, so that a running ratio is the ratio of running totals."""
        if any(ours(node) in (*ALONG_TIME, "latest") for node in own_level(figure)):
            raise QueryError("running() cannot build on another figure along time.")

        def step(node: exp.Expr) -> exp.Expr:
            inner = node.this if isinstance(node, exp.Filter) else node
            if isinstance(node, exp.Window | exp.AnyValue):
                return node.copy()
            if not combines_rows(inner):
                return node
            if isinstance(inner, exp.Min | exp.Max):
                return window(type(inner)(this=node.copy()))
            if isinstance(inner, exp.Avg):
                total, count = (
                    node.transform(lambda n, f=f: f(this=n.this) if isinstance(n, exp.Avg) else n)
                    for f in (exp.Sum, exp.Count)
                )
                return build("($a / NULLIF($b, 0))", a=window(exp.Sum(this=total)), b=window(exp.Sum(this=count)))
            if not adds_up(inner):
                raise QueryError(
                    "running() needs totals, counts, averages or extremes, not distinct counts or medians."
                )
            return window(exp.Sum(this=node.copy()))

        return self._lower(figure).transform(step)


def _same_day_of_month(axis: Axis, later: exp.Expr) -> exp.Expr:
    """29 February has no counterpart a year on, and must not be added to the 28th."""
    template = "DAY($later) = DAY($x)" if axis.grain else "DAY($later) = DAY($x) OR $x = LAST_DAY($x)"
    return exp.paren(build(template, later=later, x=axis.dates))


def _month_end_kept(key: exp.Expr, axis: Axis, later: exp.Expr) -> exp.Expr:
    if bare(key) != bare(later):
        return key
    return build("CASE WHEN $x = LAST_DAY($x) THEN LAST_DAY($later) ELSE $later END", x=axis.dates, later=later)
