"""Test how strongly each factor goes with an outcome, from sums that DuckDB works out for its groups."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats
from sqlglot import exp

from tabletrace.query import text_of
from tabletrace.workspace import Column, QueryError

from .defaults import Dimension, dimensions_of, formula_of, looked_up, words_of, yes_condition
from .measure import Measure, function_of, unbracketed
from .study import Grid, Numbers, Study, unsorted
from .wording import plain, significant

FALSE_ALARMS = 0.01
"""The chance that any factor counts as clear where there is only noise."""
MOST_GROUPS, MOST_FACTORS, FEW_VALUES = 200, 40, 8
QUANTILES = (0.2, 0.4, 0.6, 0.8)
RESTATES = {True: 0.9, False: 0.99}
"""The share of the variation above which a factor is the outcome again, for a yes-or-no outcome and for others."""
NEARLY_RESTATES = 0.7
"""Enough, where one group is all yes or all no."""
SAME_NUMBER = 0.95
DERIVED_WORDS = {"band", "bucket", "range", "tier", "bracket", "group", "bin"}


@dataclass(frozen=True)
class Outcome:
    """A mean, a rate or a ratio of sums: the total of `above` over the total of `below`, or over the rows."""

    measure: Measure
    above: str
    below: str = ""
    is_flag: bool = False

    @property
    def sums(self) -> list[str]:
        a, b = f"CAST({self.above} AS DOUBLE)", f"CAST({self.below} AS DOUBLE)"
        if self.is_flag:
            return [self.measure.formula, f"count({self.above})"]
        own = [self.measure.formula, f"count({self.above})", f"sum({a})", f"sum({a} * {a})"]
        return [*own, f"sum({b})", f"sum({a} * {b})", f"sum({b} * {b})"] if self.below else own

    def moments(self, values: Numbers) -> tuple[Numbers, ...]:
        """For each group, the rows, and the totals of a, a², b, ab and b²."""
        figure, rows, *rest = np.nan_to_num(values)
        a, aa = rest[:2] or (figure * rows / 100,) * 2
        return rows, a, aa, *(rest[2:] or (rows, a, rows))


def outcome_of(study: Study) -> Outcome:
    flags = [yes for column in study.rows.columns if (yes := yes_condition(study.workspace, column))]
    if not study.arguments.show and len(flags) != 1:
        raise QueryError("Name the outcome to explain, such as a yes-or-no column or an amount.")
    measure = study.measure("" if study.arguments.show else f"rate({flags[0]})")
    tree = unbracketed(measure.tree)
    if function_of(tree) == "rate":
        return Outcome(measure, text_of(exp.paren(tree.expressions[0])), is_flag=True)
    rates = [node for node in tree.walk() if function_of(node) == "rate"]
    if isinstance(tree, exp.Sub) and text_of(tree.this) == "100" and rates == [unbracketed(tree.expression)]:
        return Outcome(measure, text_of(exp.paren(rates[0].expressions[0])), is_flag=True)
    if isinstance(tree, exp.Sum | exp.Avg | exp.Median) or function_of(tree) == "latest":
        value = text_of(exp.paren(tree.expressions[0] if function_of(tree) else tree.this))
        name = f"average {measure.name.removeprefix('average ').removeprefix('median ')}"
        return Outcome(replace(study.measure(f"avg({value[1:-1]})"), name=name), value)
    sums = list(tree.find_all(exp.Sum, bfs=False))
    if isinstance(tree, exp.Div) and not tree.find(exp.Filter, exp.Count, exp.Avg) and len(sums) > 1:
        above, below = (text_of(exp.paren(_for_one_row(side))) for side in (tree.this, tree.expression))
        return Outcome(measure, above, below)
    raise QueryError(
        f"Each row needs a value of the outcome, and {measure.subject} has none. Give a rate or an amount."
    )


def _for_one_row(total: exp.Expr) -> exp.Expr:
    return exp.paren(total).transform(lambda node: exp.paren(node.this) if isinstance(node, exp.Sum) else node)


@dataclass(frozen=True)
class Factor:
    dimension: Dimension
    members: list[Any]
    figures: Numbers
    rows: Numbers
    large: list[int]
    """The groups with rows enough to be judged."""
    strength: float
    """The share of the outcome's variation that lies between the groups, less what chance would put there."""
    chance: float
    is_material: bool
    grid: Grid
    is_banded: bool = False

    @property
    def highest(self) -> int:
        return max(self.large, key=lambda at: self.figures[at])

    @property
    def lowest(self) -> int:
        return min(self.large, key=lambda at: self.figures[at])


def smallest_group(rows: float) -> float:
    return min(30, max(5, rows / 50))


def between_groups(outcome: Outcome, values: Numbers) -> tuple[float, float, float]:
    """Strength, the chance of so much in noise, and the outcome's spread. Groups are on the last axis.

    Any axis before it holds strata, within each of which the groups are compared.
    """
    rows, a, aa, b, ab, bb = (np.atleast_2d(moment) for moment in outcome.moments(values))
    with np.errstate(all="ignore"):
        ratio = np.nan_to_num(a.sum(1, keepdims=True) / b.sum(1, keepdims=True))
        surplus, squares = a - ratio * b, np.maximum(aa - 2 * ratio * ab + ratio**2 * bb, 0)
        pooled = squares.sum(1, keepdims=True) * np.abs(b) / np.abs(b).sum(1, keepdims=True)
        large = (rows >= smallest_group(rows.sum())) & (pooled > 1e-12 * aa.sum())
        large &= large.sum(1, keepdims=True) > 1
        freedom = int(large.sum() - large.any(1).sum())
        if not freedom:
            return 0, 1, 0
        # A group's own spread counts where it is the wider, or one huge row would make a driver.
        score = (surplus**2 / np.maximum(pooled, squares))[large].sum()
        variance = squares.sum(1, keepdims=True) / rows.sum(1, keepdims=True)
        explained = ((surplus**2 / pooled - (1 - rows / rows.sum(1, keepdims=True))) * variance)[large].sum()
    spread = np.sqrt(squares.sum() / rows.sum()) * rows.sum() / abs(b.sum())
    return float(np.clip(explained / squares.sum(), 0, 1)), float(stats.chi2.sf(score, freedom)), float(spread)


class Examiner:
    def __init__(self, study: Study, outcome: Outcome) -> None:
        self._study, self._outcome = study, outcome
        self.restatements: list[str] = []

    def factors(self) -> list[Factor]:
        """The strongest first."""
        study, used = self._study, {column.origin for column in self._outcome.measure.inputs}
        if study.arguments.by:
            given = list(map(study.dimension, study.arguments.by))
        else:
            given = dimensions_of(study.workspace, study.rows, MOST_GROUPS)
            numbers = [c for near in looked_up(study.workspace, study.rows) for c in near.measures]
            given += [study.dimension(formula_of(c)) for c in numbers if not yes_condition(study.workspace, c)]
            given = [dimension for dimension in given if dimension.column.origin not in used]
            self.restatements = [d.name for d in given if self._is_named_after_outcome(d.column)]
            given = [dimension for dimension in given if dimension.name not in self.restatements]
        if given[MOST_FACTORS:]:
            study.note(f"Only {MOST_FACTORS} of the {len(given)} factors were tested. Name another to test it.")
        found = [factor for dimension in given[:MOST_FACTORS] if (factor := self._factor(dimension))]
        return sorted(found, key=lambda factor: -factor.strength)

    def _is_named_after_outcome(self, column: Column) -> bool:
        """A churn score or a churn reason is known only once there is churn."""
        inputs = self._outcome.measure.inputs
        own = words_of(inputs[0]) - {"is", "has", "flag"} if len(inputs) == 1 else set()
        is_yes_or_no = self._outcome.is_flag and bool(own) and bool(yes_condition(self._study.workspace, inputs[0]))
        earlier = words_of(column) & {"previous", "prior", "past", "last"}
        return (
            bool(own)
            and own < words_of(column)
            and not earlier
            and (is_yes_or_no or bool(words_of(column) & DERIVED_WORDS))
        )

    def _factor(self, dimension: Dimension) -> Factor | None:
        study, outcome, profile = self._study, self._outcome, self._study.workspace.profile(dimension.column)
        is_number = dimension.column.role == "measure" or (dimension.column.numeric and not dimension.column.origin)
        is_banded = is_number and (not profile or profile.distinct > FEW_VALUES)
        if is_banded and not (banded := self._banded(dimension)):
            return None
        dimension = banded or dimension if is_banded else dimension
        grid = study.scan(f"{outcome.measure.name} by {dimension.name}", outcome.sums, [dimension.formula])
        strength, chance, spread = between_groups(outcome, grid.values)
        figures, rows = grid.values[0], np.nan_to_num(grid.values[1])
        large = [at for at, size in enumerate(rows) if size >= smallest_group(rows.sum()) and np.isfinite(figures[at])]
        if len(large) < 2:
            return None
        settles_it = outcome.is_flag and strength >= NEARLY_RESTATES and np.isin(figures[large], (0, 100)).any()
        if (settles_it or strength >= RESTATES[outcome.is_flag]) and not study.arguments.by:
            self.restatements.append(dimension.name)
            return None
        gap, level = np.ptp(figures[large]), np.abs(figures[large]).mean()
        is_material = gap > 0.05 * spread * (100 if outcome.is_flag else 1) or gap > 0.1 * level
        return Factor(dimension, grid.members[0], figures, rows, large, strength, chance, is_material, grid, is_banded)

    def _banded(self, number: Dimension) -> Dimension | None:
        """Cut into about five bands of equal size, at round edges."""
        study, outcome, x = self._study, self._outcome, f"CAST({number.formula} AS DOUBLE)"
        rows = unsorted(study.compiled([f"{x} AS _x", f"CAST({outcome.above} AS DOUBLE) AS _y"]))
        own = exp.Subquery(this=rows.this, alias=exp.TableAlias(this="cells", columns=[*map(exp.to_identifier, "xy")]))
        cells = [f"QUANTILE_DISC(x, {list(QUANTILES)})", "MIN(x)", "CORR(x, y)"]
        found = study.read(f"the quintiles of {number.name}", exp.select(*cells, dialect="duckdb").from_(own))
        quantiles, low, correlation = (column[0].as_py() for column in found.columns)
        if low is None:
            return None
        if abs(correlation or 0) >= SAME_NUMBER and not (outcome.below or study.arguments.by):
            self.restatements.append(number.name)
            return None
        digits = next((n for n in range(2, 8) if len({significant(q, n) for q in quantiles}) == len(set(quantiles))), 8)
        edges = {significant(q, digits) for q in quantiles if q > low}
        if quantiles[0] == low:
            # Most rows have the lowest value, often 0, which then is a band of its own.
            above = study.scan(f"the next {number.name}", [f"min({x})"], where=[f"{x} > {low!r}"]).values[0]
            edges |= {float(above)} if np.isfinite(above) else set()
        if not edges:
            return None
        written = ", ".join(np.format_float_positional(edge, trim="-") for edge in sorted(edges))
        return replace(study.dimension(f"band({number.formula}, {written})"), name=plain(number.name))

    def holds_within(self, factor: Factor, stronger: Factor) -> bool:
        """Whether its groups still differ among rows that are alike in the stronger factor."""
        title = f"{self._outcome.measure.name} by {stronger.dimension.name} and {factor.dimension.name}"
        grid = self._study.scan(title, self._outcome.sums, [stronger.dimension.formula, factor.dimension.formula])
        rows = np.nan_to_num(grid.values[1])
        if rows[rows >= smallest_group(rows.sum())].sum() < 0.7 * rows.sum():
            # Too finely cut to tell.
            return True
        strength, chance, _ = between_groups(self._outcome, grid.values)
        return chance < FALSE_ALARMS and strength * (1 - stronger.strength) > 0.1 * factor.strength
