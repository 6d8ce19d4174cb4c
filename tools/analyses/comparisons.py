"""Tests that compare groups or a distribution: t-test, ANOVA, chi-square and normality."""

import math
from typing import Any

import numpy as np
from scipy import stats
from sqlglot import exp

from tabletrace.workspace import Column, QueryError, build, format_cell, listed, named, ordered, term

from ..base import Outcome
from .inputs import Sample, sampled
from .numbers import number_sql

MAX_GROUPS = 200
SHAPIRO_ROWS = 5000


def _group_moments(sample: Sample, analysis: str) -> tuple[exp.Select, Column, list[tuple[str, int, float, float]]]:
    """Each group's label, size, mean and variance."""
    group = sample.group
    if group is None or len(sample.columns) != 1:
        raise QueryError(f"{analysis} needs one number column in columns, and the groups' column as group_by.")
    value = number_sql(sample.columns[0])
    moments = (build(template, x=value) for template in ("COUNT(*)", "AVG($x)", "COALESCE(VAR_SAMP($x), 0)"))
    query = (
        sample.query(term(group), *moments, complete=[*sample.columns, group]).group_by("1").order_by(ordered(group))
    )
    rows = sample.workspace.fetch(query, MAX_GROUPS + 1)
    if not 2 <= len(rows) <= MAX_GROUPS:
        raise QueryError(f"{analysis} needs from 2 to {MAX_GROUPS} groups of {group.label} with values.")
    if not any(row[3] for row in rows):
        raise QueryError(f"{sample.columns[0].label} does not vary within the groups, so there is nothing to test.")
    return query, group, [(format_cell(label, group), count, mean, variance) for label, count, mean, variance in rows]


def t_test(sample: Sample) -> Outcome:
    query, group, groups = _group_moments(sample, "t_test")
    if len(groups) != 2:
        labels = listed([label for label, *_ in groups[:8]])
        raise QueryError(f"t_test compares two groups, but {group.label} has {labels}. Filter to two, or use anova.")
    (first, n1, mean1, variance1), (second, n2, mean2, variance2) = groups
    if min(n1, n2) < 2:
        raise QueryError("t_test needs at least two rows in each group.")
    error = math.sqrt(variance1 / n1 + variance2 / n2)
    freedom = error**4 / ((variance1 / n1) ** 2 / (n1 - 1) + (variance2 / n2) ** 2 / (n2 - 1))
    test = stats.ttest_ind_from_stats(mean1, variance1**0.5, n1, mean2, variance2**0.5, n2, equal_var=False)
    difference, reach = mean1 - mean2, stats.t.ppf(0.975, freedom) * error
    pooled = math.sqrt(((n1 - 1) * variance1 + (n2 - 1) * variance2) / (n1 + n2 - 2))
    row = {
        **{f"Mean in {first}": mean1, f"Mean in {second}": mean2, "Difference": difference},
        **{"95% low": difference - reach, "95% high": difference + reach, "p-value": test.pvalue},
        **{"t": test.statistic, "Cohen's d": difference / pooled, f"Rows in {first}": n1, f"Rows in {second}": n2},
    }
    return sample.report(query, f"Welch's t-test of {sample.columns[0].label} by {group.label}", [row], [])


def anova(sample: Sample) -> Outcome:
    query, group, groups = _group_moments(sample, "anova")
    sizes, means, variances = (np.array([row[at] for row in groups], float) for at in (1, 2, 3))
    between, within = sizes @ (means - sizes @ means / sizes.sum()) ** 2, (sizes - 1) @ variances
    freedom = len(groups) - 1, sizes.sum() - len(groups)
    f = between / freedom[0] / (within / freedom[1])
    overall = {"F": f, "p-value": stats.f.sf(f, *freedom), "Eta squared": between / (between + within)}
    rows = []
    for label, count, mean, variance in groups:
        reach = stats.t.ppf(0.975, count - 1) * math.sqrt(variance / count) if count > 1 else math.nan
        rows.append(
            {"Group": label, "Rows": count, "Mean": mean, "95% low": mean - reach, "95% high": mean + reach} | overall
        )
    return sample.report(query, f"One-way ANOVA of {sample.columns[0].label} by {group.label}", rows, [])


def chi_square(sample: Sample) -> Outcome:
    pair = [*sample.columns, *filter(None, [sample.group])]
    if len(pair) != 2:
        raise QueryError("chi_square needs exactly two category columns.")
    query = sample.query(*map(term, pair), build("COUNT(*)"), complete=pair).group_by("1", "2").order_by("1", "2")
    cells = sample.workspace.fetch(query, MAX_GROUPS**2 + 1)
    firsts, seconds = (list(dict.fromkeys(cell[at] for cell in cells)) for at in (0, 1))
    if not all(2 <= len(labels) <= MAX_GROUPS for labels in (firsts, seconds)):
        raise QueryError(f"chi_square needs from 2 to {MAX_GROUPS} different values in each column.")
    counts = np.zeros((len(firsts), len(seconds)), int)
    for first, second, count in cells:
        counts[firsts.index(first), seconds.index(second)] = count
    test = stats.chi2_contingency(counts)
    row: dict[str, Any] = {"Chi-square": test.statistic, "p-value": test.pvalue, "Degrees of freedom": int(test.dof)}
    row |= {"Cramér's V": stats.contingency.association(counts), "Rows": int(counts.sum())}
    if len(firsts) <= 8:
        row |= {
            f"Rows in {format_cell(label, pair[0])}": int(n) for label, n in zip(firsts, counts.sum(1), strict=True)
        }
    notes = ["Yates' continuity correction was applied."] if test.dof == 1 else []
    notes += ["Some cells expect fewer than 5 rows, so the p-value is rough."] if (test.expected_freq < 5).any() else []
    return sample.report(query, f"Chi-square test of {pair[0].label} against {pair[1].label}", [row], notes)


def normality(sample: Sample) -> Outcome:
    if len(sample.columns) != 1 or sample.group:
        raise QueryError("normality takes one number column, and no group_by. Filter to a group first.")
    column = sample.columns[0]
    values = sample.query(named(number_sql(column), "x"), complete=[column])
    query = sampled(values, SHAPIRO_ROWS)
    numbers = np.array(sample.workspace.read(query)["x"].to_pylist(), float)
    if len(numbers) < 3 or not np.ptp(numbers):
        raise QueryError(f"normality needs at least three values of {column.label}, not all the same.")
    test = stats.shapiro(numbers)
    row: dict[str, Any] = {"W": test.statistic, "p-value": test.pvalue, "Skew": stats.skew(numbers)}
    row |= {"Excess kurtosis": stats.kurtosis(numbers), "Rows": len(numbers)}
    notes = (
        [f"Tested on a random sample of {SHAPIRO_ROWS:,} rows."]
        if sample.source.rows > len(numbers) == SHAPIRO_ROWS
        else []
    )
    return sample.report(query, f"Shapiro-Wilk normality test of {column.label}", [row], notes)
