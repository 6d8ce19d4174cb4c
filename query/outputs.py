"""The columns of a query's result: their names, labels, units and roles."""

from sqlglot import exp

from tabletrace.workspace import Column, Kind, name_words, safe_name

from .along_time import calendar_of
from .formulas import bare, columns_in, is_figure, ours
from .kinds import adds_up, kind_of, nature_of_formula, unit_of
from .labels import order_of
from .names import DEFINITION
from .rules import STANDS_FOR
from .scope import Scope
from .shape import Part, Shape
from .words import FUNCTIONS, Words

KINDS: dict[str, Kind] = {"text": "text", "date": "date", "timestamp": "timestamp", "boolean": "boolean"}
PERCENT_WORDS = {"margin", "rate", "share", "pct", "percent", "percentage", "ctr", "roi", "growth", "yield"}


def output_columns(scope: Scope, shape: Shape) -> list[Column]:
    words, columns = Words(scope, shape), list[Column]()
    for part in shape.parts:
        column = _column(scope, words, part, is_key=part in shape.by)
        columns.append(
            column.but(name=safe_name(column.name, {other.name for other in columns}))
            if column.name in {c.name for c in columns}
            else column
        )
    names = {column.name for column in columns}
    return [
        column if column.row_key in names and not shape.is_grouped else column.but(row_key="") for column in columns
    ]


def _column(scope: Scope, words: Words, part: Part, is_key: bool) -> Column:
    tree, label = part.formula, part.alias or words.of(part.formula)
    if (column := scope.plain_column(bare(tree))) and not tree.meta.get(DEFINITION):
        role = "category" if is_key and column.role == "measure" else column.role
        name = safe_name(part.alias) if part.alias else column.name
        return column.but(
            name=name, label=label, role=role, order=order_of(scope, tree), function="" if is_key else column.function
        )
    used = [scope.column(reference) for reference in columns_in(tree) if not reference.is_star]
    node, function = _outermost(tree), _function(tree)
    named = part.alias or tree.meta.get(DEFINITION) or tree.meta.get(STANDS_FOR)
    starts_as_header = any(label.startswith(column.label) for column in used) and not label.startswith(
        FUNCTIONS.get(type(node), ("", "?"))[1]
    )
    unit = tree.meta[STANDS_FOR][1] if STANDS_FOR in tree.meta else unit_of(scope, tree)
    column = Column(
        name=safe_name(part.alias or _name(scope, node, function) or label),
        label=label if named or starts_as_header else label[0].upper() + label[1:],
        role="category" if is_key else "measure" if kind_of(scope, tree) in ("number", "") else "text",
        kind=KINDS.get(kind_of(scope, tree), "float"),
        unit=unit,
        places=used[0].places if len(used) == 1 and unit == used[0].unit and not function.startswith("count") else None,
        sources=tuple(dict.fromkeys(header for column in used for header in column.sources)),
        function=function,
        order=order_of(scope, tree),
        fraction=not unit
        and isinstance(node, exp.Div)
        and bool(named)
        and bool(PERCENT_WORDS.intersection(name_words(label))),
    )
    if function:
        column.nature = "amount" if adds_up(tree) or function == "latest" else "rate" if unit == "%" else "typical"
    elif column.role == "measure":
        column.nature = nature_of_formula(scope, tree)
    if isinstance(node, exp.Min | exp.Max) and (inner := scope.plain_column(node.this)):
        return column.but(role=inner.role, period=inner.period)
    dated = calendar_of(scope, tree)
    if not function and not column.order and (dated or isinstance(node, exp.Hour) or ours(node) == "period"):
        return column.but(role="time", unit="", period=dated[1] if dated and kind_of(scope, tree) == "date" else "")
    return column


def _outermost(tree: exp.Expr) -> exp.Expr:
    while isinstance(tree, exp.Paren | exp.Round | exp.Filter):
        tree = tree.this
    return tree


def _function(tree: exp.Expr) -> str:
    node = _outermost(tree)
    if not is_figure(tree):
        return ""
    if isinstance(node, exp.Count) and isinstance(node.this, exp.Distinct):
        return "count_distinct"
    if isinstance(node, exp.PercentileCont | exp.CountIf):
        return "percentile" if isinstance(node, exp.PercentileCont) else "count"
    return ours(node) or FUNCTIONS.get(type(node), ("formula",))[0]


def _name(scope: Scope, node: exp.Expr, function: str) -> str:
    """A short name that an outer query or a chart can use, where the formula is simple enough for one."""
    if isinstance(node.parent, exp.Filter) or (node.parent and node.parent.meta.get(DEFINITION)):
        return ""
    if isinstance(node, exp.Count) and node.this.is_star:
        return "row_count" if node.this.text("table") == scope.base.name else f"{node.this.text('table')}_count"
    if ours(node) in ("share", "change", "growth", "previous", "running", "moving", "rate"):
        return ours(node)
    subject = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
    column = scope.plain_column(subject) if type(node) in FUNCTIONS else None
    return f"{'total' if function == 'sum' else function}_{column.name}" if column else ""
