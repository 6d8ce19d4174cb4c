"""The figure that an analysis is about, and how it comes apart."""

import re
from dataclasses import dataclass

from sqlglot import exp

from tabletrace.query import Compiled, is_figure, text_of
from tabletrace.workspace import Column, build, format_cell

from .defaults import yes_condition
from .wording import capital, plain, plural

ACROSS_GROUPS = ("share", "running", "moving", "previous", "change", "growth")


@dataclass(frozen=True)
class Measure:
    formula: str
    name: str
    column: Column
    """Its unit and decimals."""
    weight: str
    """For a ratio: its denominator, by which the groups' figures average to the whole's."""
    is_total: bool
    """It is 0 where there are no rows."""
    adds_over_time: bool
    """Its parts for a month are the sums of those for the days."""
    inputs: tuple[Column, ...]
    tree: exp.Expr

    @property
    def subject(self) -> str:
        """With an article where it needs one."""
        return (
            f"the {self.name}"
            if re.search(r"^(number|rate|share|average|median) |(rate|margin|^total)$", self.name)
            else self.name
        )

    @property
    def parts(self) -> list[str]:
        return [self.formula, *filter(None, [self.weight])]

    def headed(self, label: str = "") -> Column:
        return self.column.but(label=label or capital(self.name))

    def difference(self, label: str) -> Column:
        return self.column.but(label=label, unit="points" if self.column.unit == "%" else self.column.unit)

    def size_of(self, change: float) -> str:
        places = 2 if self.column.unit == "%" and abs(change) >= 0.1 else 8
        return format_cell(abs(round(change, places)), self.column).replace("%", " percentage points")


def unbracketed(tree: exp.Expr) -> exp.Expr:
    while isinstance(tree, exp.Paren | exp.Round):
        tree = tree.this
    return tree


def function_of(tree: exp.Expr) -> str:
    """The name of one of the formulas' own functions."""
    return tree.name if isinstance(tree, exp.Anonymous) else ""


def measure_of(compiled: Compiled, noun: str) -> Measure:
    """From a query that shows just the figure. `noun` is what a row is."""
    tree, column = compiled.shape.show[0].formula, compiled.columns[-1]
    inputs = tuple(compiled.scope.column(node) for node in tree.find_all(exp.Column) if not node.is_star)
    formula, weight = text_of(tree), _weight(tree)
    if column.fraction:
        formula, column = f"100 * ({formula})", column.but(fraction=False, unit="%")
    aggregates = [node for node in tree.walk() if isinstance(node, exp.AggFunc) or function_of(node) == "latest"]
    by_row = all(isinstance(node, exp.Sum | exp.Count | exp.CountIf | exp.Avg) for node in aggregates)
    is_total = not weight and all(isinstance(node, exp.Sum | exp.Count | exp.CountIf) for node in aggregates)
    if column.places is None and column.unit != "%" and any(own.places == 2 for own in inputs) and is_total:
        column = column.but(places=2)
    name = _name(compiled, inputs, noun)
    adds = by_row and not tree.find(exp.Distinct)
    return Measure(formula, name, column.but(origin=None), weight, is_total, adds, inputs, tree)


def _weight(tree: exp.Expr) -> str:
    for node in tree.walk():
        if isinstance(node, exp.Div) and is_figure(node.expression):
            return text_of(node.expression)
        if isinstance(node, exp.Avg) or function_of(node) == "rate":
            count = build("COUNT($x)", x=node.this if isinstance(node, exp.Avg) else node.expressions[0])
            only = node.parent.expression.this if isinstance(node.parent, exp.Filter) else None
            return text_of(build("$count FILTER (WHERE $only)", count=count, only=only) if only else count)
    return ""


def _name(compiled: Compiled, inputs: tuple[Column, ...], noun: str) -> str:
    part, label = compiled.shape.show[0], compiled.columns[-1].label
    tree = unbracketed(part.formula)
    if part.alias or (isinstance(part.formula, exp.Paren) and part.formula.meta):
        return plain(label)
    if label == "Number of rows":
        return f"number of {plural(noun)}"
    if function_of(tree) == "rate" and len(inputs) == 1:
        test, header = unbracketed(tree.expressions[0]), plain(inputs[0].label)
        yes = yes_condition(compiled.scope.workspace, inputs[0]).rpartition(".")[2]
        if yes and text_of(test).lower().endswith((yes.lower(), f"{yes.lower()} = true")):
            return f"{header.removeprefix('is ')} rate"
        if isinstance(test, exp.EQ) and test.expression.is_string and not yes:
            return f"{plain(test.expression.name)} rate"
    # A header may open with "Total" itself.
    is_sum = isinstance(tree, exp.Sum) and not any(column.label == label for column in inputs)
    label = label.removeprefix("Total ") if is_sum else label
    for column in inputs:
        label = plain(column.label).join(re.split(re.escape(column.label), label, flags=re.IGNORECASE))
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]
