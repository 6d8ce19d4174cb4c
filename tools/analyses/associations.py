"""Correlation and linear regression."""

import math
from typing import Any

import numpy as np
from scipy import stats
from sqlglot import exp

from tabletrace.workspace import Column, QueryError, build, format_cell, listed, named, term

from ..base import Outcome
from .inputs import Sample
from .numbers import number_sql

NOT_CAUSE = "A correlation does not show that one causes the other."


def correlation(sample: Sample, pairs: list[tuple[Column, Column]], method: str) -> Outcome:
    if not pairs:
        raise QueryError("correlation needs at least two number columns.")
    group = sample.group
    queries = [_pair_query(sample, index, pair, method) for index, pair in enumerate(pairs)]
    query = queries[0] if len(queries) == 1 else exp.union(*queries, distinct=False)
    rows = []
    for index, label, count, r in sorted(sample.workspace.fetch(query), key=lambda row: (row[0], str(row[1]))):
        first, second = pairs[index]
        row: dict[str, Any] = {group.label: format_cell(label, group)} if group else {}
        # A constant column gives NaN, which min and max would turn into 1.
        r = math.nan if r is None else float(np.clip(r, -1, 1))
        row |= {"First": first.label, "Second": second.label, "Correlation": r, "Rows": count}
        rows.append(row | _correlation_test(r, count, method))
    if not any(math.isfinite(row["Correlation"]) for row in rows):
        raise QueryError("There is no correlation to compute: a column is constant, or too few rows have both values.")
    if not group:
        rows.sort(key=lambda row: -abs(np.nan_to_num(row["Correlation"])))
    title = f"{method.capitalize()} correlation of {listed([column.label for column in sample.columns])}"
    return sample.report(query, title, rows, [NOT_CAUSE])


def _pair_query(sample: Sample, index: int, pair: tuple[Column, Column], method: str) -> exp.Select:
    label = term(sample.group) if sample.group else exp.null()
    values = [number_sql(column) for column in pair]
    if method == "spearman":
        # Tied values share their mean rank.
        template = "RANK() OVER (PARTITION BY $g ORDER BY $x) + (COUNT(*) OVER (PARTITION BY $g, $x) - 1) / 2"
        values = [build(template, x=value, g=label) for value in values]
    cells = sample.query(named(label, "label"), named(values[0], "x"), named(values[1], "y"), complete=list(pair))
    query = exp.select(named(term(index), "pair"), "label", "COUNT(*) AS n", "CORR(x, y) AS r")
    return query.from_(cells.subquery()).group_by("label")


def _correlation_test(r: float, count: int, method: str) -> dict[str, float]:
    p = low = high = math.nan
    if count > 2 and math.isfinite(r):
        p = 2 * stats.t.sf(abs(r) * math.sqrt((count - 2) / (1 - r * r)), count - 2) if abs(r) < 1 else 0.0
    if count > 3 and abs(r) < 1:
        reach = stats.norm.ppf(0.975) * math.sqrt((1.06 if method == "spearman" else 1) / (count - 3))
        low, high = math.tanh(math.atanh(r) - reach), math.tanh(math.atanh(r) + reach)
    return {"95% low": low, "95% high": high, "p-value": float(p)}


def regression(sample: Sample) -> Outcome:
    if len(sample.columns) < 2 or sample.group:
        raise QueryError("regression needs the outcome and at least one predictor in columns, and no group_by.")
    outcome, *predictors = sample.columns
    values = [number_sql(column) for column in sample.columns]
    size = len(values)
    moments = [build("COVAR_POP($a, $b)", a=a, b=b) for a in values for b in values]
    means = [build("AVG($x)", x=value) for value in values]
    query = sample.query(build("COUNT(*)"), *means, *moments, complete=sample.columns)
    count, *cells = sample.workspace.fetch(query)[0]
    if count <= size:
        raise QueryError(f"regression needs more than {size} complete rows, and there are {count}.")
    mean, covariance = np.array(cells[:size], float), np.array(cells[size:], float).reshape(size, size)
    spread = np.sqrt(np.diag(covariance))
    if not spread.all() or np.linalg.matrix_rank((covariance / np.outer(spread, spread))[1:, 1:], 1e-10) < size - 1:
        raise QueryError("A column is constant, or one predictor follows from the others. Leave it out.")
    inverse = np.linalg.inv(covariance[1:, 1:])
    slopes = inverse @ covariance[1:, 0]
    unexplained, freedom = max(covariance[0, 0] - slopes @ covariance[1:, 0], 0), count - size
    errors = np.sqrt(unexplained / freedom * np.array([*np.diag(inverse), 1 + mean[1:] @ inverse @ mean[1:]]))
    reach = stats.t.ppf(0.975, freedom)
    terms = [*(column.label for column in predictors), "Intercept"]
    rows = [
        {
            "Term": name,
            "Coefficient": estimate,
            "95% low": estimate - reach * error,
            "95% high": estimate + reach * error,
            "p-value": 2 * stats.t.sf(abs(estimate / error), freedom) if error else 0.0,
            "R squared": 1 - unexplained / covariance[0, 0],
            "Rows": count,
        }
        for name, estimate, error in zip(terms, [*slopes, mean[0] - slopes @ mean[1:]], errors, strict=True)
    ]
    return sample.report(query, f"Linear regression of {outcome.label} on {listed(terms[:-1])}", rows, [NOT_CAUSE])
