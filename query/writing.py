"""Write a formula from its parts, so that a name or a value can never become syntax."""

from collections.abc import Sequence

from sqlglot import exp

FUNCTIONS = {
    "sum": "sum({})",
    "mean": "avg({})",
    "median": "median({})",
    "min": "min({})",
    "max": "max({})",
    "count": "count({})",
    "count_distinct": "count(DISTINCT {})",
    "std": "stddev({})",
    "rate": "rate({})",
    "auto": "overall({})",
}
TEXT_TESTS = {
    "contains": "contains",
    "not_contains": "NOT contains",
    "starts_with": "starts_with",
    "ends_with": "ends_with",
}


def text(value: object) -> str:
    return exp.Literal.string(str(value)).sql("duckdb")


def figure(function: str, column: str = "", percentile: float = 50) -> str:
    if function == "percentile":
        return f"quantile_cont({column}, {round(percentile / 100, 10)})"
    return FUNCTIONS[function].format(column or "*")


def condition(column: str, operator: str, values: Sequence[object] = ()) -> str:
    """Values are written as text, which the compiler reads as the column's own kind."""
    written = list(map(text, values))
    if operator in ("blank", "not_blank"):
        return f"{column} IS {'NULL' if operator == 'blank' else 'NOT NULL'}"
    if operator in TEXT_TESTS:
        tests = [f"{TEXT_TESTS[operator]}(lower(CAST({column} AS TEXT)), {value.lower()})" for value in written]
        joined = (" AND " if operator == "not_contains" else " OR ").join(tests)
        return f"({joined})" if len(tests) > 1 else joined
    if operator == "weekday":
        return f"period({column}, 'weekday') IN ({', '.join(written)})"
    if operator == "between":
        return f"{column} BETWEEN {written[0]} AND {written[-1]}"
    if len(written) > 1:
        return f"{column} {'IN' if operator == '=' else 'NOT IN'} ({', '.join(written)})"
    return f"{column} {operator} {written[0]}"
