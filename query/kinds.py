"""What a formula's values are: their type, their unit, and whether they add up."""

from sqlglot import exp

from tabletrace.workspace import Nature, nature_of

from .formulas import OF_FIGURES, bare, is_constant, is_figure, ours
from .scope import Scope

KEEP_THEIR_KIND = (
    exp.Paren, exp.Filter, exp.Window, exp.IgnoreNulls, exp.Min, exp.Max, exp.Median, exp.PercentileCont,
    exp.PercentileDisc, exp.Quantile, exp.Mode, exp.ArgMax, exp.ArgMin, exp.AnyValue, exp.First, exp.Last, exp.Coalesce,
    exp.Nullif, exp.Greatest, exp.Least, exp.Lag, exp.Lead,
)  # fmt: skip
KEEP_THEIR_UNIT = (
    exp.Sum, exp.Avg, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Round, exp.Abs, exp.Neg, exp.Floor, exp.Ceil,
    exp.Cast,
)  # fmt: skip
PASSING = ("overall", "latest", "net", "raw", "per", "running", "moving", "previous")
TESTS = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean, exp.Contains, exp.StartsWith, exp.EndsWith, exp.RegexpLike)
NUMBERS = (
    exp.Count, exp.CountIf, exp.Sum, exp.Avg, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Round, exp.Abs, exp.Neg,
    exp.Year, exp.Month, exp.Quarter, exp.Day, exp.Hour, exp.DateDiff, exp.Extract, exp.Length, exp.Stddev, exp.Corr,
)  # fmt: skip
TEXTS = (exp.Dayname, exp.Monthname, exp.TimeToStr, exp.Lower, exp.Upper, exp.Trim, exp.DPipe, exp.Concat, exp.Left)
OUR_KINDS = {
    **dict.fromkeys(("during", "top", "bottom", "has", "in_group"), "boolean"),
    **dict.fromkeys(("rate", "outliers", "share", "change", "growth", "days", "hours", "minutes"), "number"),
    "band": "text",
}
MOMENTS = ("date", "timestamp")


def _inner(node: exp.Expr) -> exp.Expr | None:
    """The part of a formula that its values come from unchanged."""
    if isinstance(node, KEEP_THEIR_KIND):
        return node.this  # type: ignore[no-any-return]
    if isinstance(node, exp.Case | exp.If):
        branches = [branch.args["true"] for branch in node.args.get("ifs") or [node]]
        branches += filter(None, [node.args.get("default"), node.args.get("false")])
        return next((branch for branch in branches if not is_constant(branch)), branches[0])  # type: ignore[no-any-return]
    return node.expressions[0] if ours(node) in PASSING else None


def kind_of(scope: Scope, node: exp.Expr) -> str:
    """number, text, date, timestamp or boolean; nothing where only DuckDB can tell."""
    if column := scope.plain_column(node):
        return "number" if column.numeric else column.kind
    if inner := _inner(node):
        return kind_of(scope, inner)
    if ours(node) == "period" and kind_of(scope, node.expressions[0]) == "number":
        return "number"
    if ours(node) == "period":
        return {"weekday": "text", "hour": "number", "month name": "text"}.get(node.expressions[1].name.lower(), "date")
    if isinstance(node, exp.Cast):
        moment = "date" if node.to.is_type("date") else "timestamp"
        if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return "" if node.to.is_type("time") else moment
        return "number" if node.to.is_type(*exp.DataType.NUMERIC_TYPES) else ""
    if isinstance(node, exp.Add | exp.Sub):
        left, right = kind_of(scope, node.this), kind_of(scope, node.expression)
        return left if left in MOMENTS and right not in MOMENTS else "number"
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc | exp.CurrentDate):
        return "date"
    if node.is_string or isinstance(node, TEXTS):
        return "text"
    if node.is_number or isinstance(node, NUMBERS):
        return "number"
    return "boolean" if isinstance(node, TESTS) else OUR_KINDS.get(ours(node), "")


def is_time_between(scope: Scope, node: exp.Expr) -> bool:
    return isinstance(node, exp.Sub) and all(kind_of(scope, side) in MOMENTS for side in (node.this, node.expression))


def unit_of(scope: Scope, node: exp.Expr) -> str:
    if column := scope.plain_column(node):
        return column.unit
    if inner := _inner(node) or (node.this if isinstance(node, KEEP_THEIR_UNIT) else None):
        return unit_of(scope, inner)
    if name := ours(node):
        units = {"rate": "%", "share": "%", "growth": "%", "days": "days", "hours": "hours", "minutes": "minutes"}
        moved = unit_of(scope, node.expressions[0]) if name == "change" else ""
        return units.get(name, "points" if moved == "%" else moved)
    if isinstance(node, exp.DateDiff):
        return f"{node.text('unit').lower().removesuffix('s')}s"
    if is_time_between(scope, node):
        return "days"
    return _unit_of_arithmetic(scope, node) if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div) else ""


def _unit_of_arithmetic(scope: Scope, node: exp.Expr) -> str:
    left, right = unit_of(scope, node.this), unit_of(scope, node.expression)
    if isinstance(node, exp.Add | exp.Sub):
        if left == right == "%" and isinstance(node, exp.Sub):
            return "points"
        return left or right if left == right or is_constant(node.this) or is_constant(node.expression) else ""
    above, below = _factors(node)
    numbers = [float(factor.to_py()) for factor in above if factor.is_number]
    upper, lower = ([u for f in factors if (u := unit_of(scope, f))] for factors in (above, below))
    if numbers == [100] and upper == lower and (any(not is_constant(f) for f in below) or node.find(exp.Avg, exp.Div)):
        return "%"
    if "%" in upper and len(upper) > 1:
        upper.remove("%")
    # Hours times 60 are no longer hours, nor dollars over 1000 dollars.
    rescaled = any(factor.is_number and float(factor.to_py()) not in (1, 100) for factor in below) or (
        bool(numbers) and numbers != [1] and bool(upper) and upper[0][-1].islower()
    )
    return upper[0] if len(upper) == 1 and not lower and not rescaled else ""


def _factors(node: exp.Expr) -> tuple[list[exp.Expr], list[exp.Expr]]:
    node = bare(node)
    if not isinstance(node, exp.Mul | exp.Div):
        return [node], []
    (above, below), (more_above, more_below) = _factors(node.this), _factors(node.expression)
    if isinstance(node, exp.Div):
        more_above, more_below = more_below, more_above
    return above + more_above, below + more_below


def nature_of_formula(scope: Scope, node: exp.Expr) -> Nature:
    """How a row's values combine: quantity × price adds up, while price × 1.2 does not."""
    if found := scope.traits(node):
        return found[0].nature(found[1])
    if column := scope.plain_column(node):
        return nature_of(column)
    if is_time_between(scope, node) or ours(node) in ("days", "hours", "minutes") or isinstance(node, exp.DateDiff):
        return "typical"
    if ours(node) == "raw":
        nature = nature_of_formula(scope, node.expressions[0])
        return "amount" if nature == "level" else nature
    if ours(node) == "per":
        return "typical"
    if inner := _inner(node) or (node.this if isinstance(node, KEEP_THEIR_UNIT) else None):
        return "amount" if is_constant(inner) else nature_of_formula(scope, inner)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        sides = (node.this, node.expression)
        natures = [nature_of_formula(scope, side) for side in sides if not is_constant(side)] or ["amount"]
        if isinstance(node, exp.Div) and not is_constant(node.expression):
            return natures[0] if len(natures) == 2 and natures[1] == "rate" else "rate"
        order: tuple[Nature, ...] = ("level", "amount", "typical", "rate")
        return next((nature for nature in order if nature in natures), "rate")
    return "rate" if kind_of(scope, node) in ("number", "") else "label"


def adds_up(figure: exp.Expr) -> bool:
    """Whether the figure for two groups together is the sum of theirs."""
    figure = bare(figure)
    if isinstance(figure, exp.Filter | exp.Neg):
        return adds_up(figure.this)
    if isinstance(figure, exp.Add | exp.Sub):
        return adds_up(figure.this) and adds_up(figure.expression)
    plain = isinstance(figure, exp.Sum | exp.Count | exp.CountIf) and not isinstance(figure.this, exp.Distinct)
    return plain and not is_figure(figure.this) and ours(figure.this) not in OF_FIGURES
