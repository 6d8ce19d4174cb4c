"""Plain sentences for correlations, tests and regressions."""

from typing import Any

from tabletrace.workspace import Result, Row, counted, format_number, listed

SIGNIFICANCE = 0.05


def _number(value: Any) -> str:
    return "undefined" if value is None else format_number(value)


def _p(row: dict[str, Any]) -> str:
    p = row["p-value"]
    return "p undefined" if p is None else "p < 0.001" if p < 0.001 else f"p = {_number(p)}"


def _interval(row: dict[str, Any]) -> str:
    return f"95% interval {_number(row['95% low'])} to {_number(row['95% high'])}"


def _significant(row: dict[str, Any]) -> bool:
    return row["p-value"] is not None and row["p-value"] < SIGNIFICANCE


def narrate_test(result: Result, cells: list[Row], where: str) -> str:
    rows = [dict(zip((column.label for column in result.columns), row, strict=True)) for row in cells]
    first = rows[0]
    if "p-value" not in first:
        return f"{result.title}: {listed([str(row[0]) for row in cells[:15]])}."
    verdict = "statistically significant" if _significant(first) else "not statistically significant"
    if "Correlation" in first:
        return " ".join(_correlation(row, result.columns[0].label, where) for row in rows[:6])
    if "Difference" in first:
        means = [
            f"{_number(value)} for {label.removeprefix('Mean in ')}"
            for label, value in first.items()
            if label.startswith("Mean in")
        ]
        sizes = listed([f"{value:,}" for label, value in first.items() if label.startswith("Rows in")])
        return (
            f"The difference of {_number(first['Difference'])} is {verdict} ({_p(first)}; {_interval(first)}){where}."
            f" The means are {listed(means)}, from {sizes} rows ({result.title})."
        )
    if "F" in first:
        means = [f"{row['Group']} {_number(row['Mean'])} ({counted(row['Rows'], 'row')})" for row in rows[:8]]
        figures = f"F = {_number(first['F'])}, {_p(first)}"
        return f"The differences are {verdict} ({figures}){where}. {result.title}, means: {'; '.join(means)}."
    if "Chi-square" in first:
        figures = f"chi-square {_number(first['Chi-square'])}, {_p(first)}, {counted(first['Rows'], 'row')}"
        return f"The association is {verdict} ({figures}){where}. {result.title}."
    if "W" in first:
        finding = "are unlikely to be" if _significant(first) else "could be"
        figures = f"W = {_number(first['W'])}, {_p(first)}"
        return f"The values {finding} normally distributed ({figures}){where}. {result.title}."
    terms = [f"{row['Term']} {_number(row['Coefficient'])} ({_interval(row)}; {_p(row)})" for row in rows]
    fit = f"R squared is {_number(first['R squared'])}, over {counted(first['Rows'], 'row')}"
    return f"{result.title}{where}: {'; '.join(terms)}. {fit}."


def _correlation(row: dict[str, Any], first_column: str, where: str) -> str:
    r, group = row["Correlation"], f" for {row[first_column]}" if first_column != "First" else ""
    opening = f"The correlation between {row['First']} and {row['Second']}{group} is {_number(r)}{where}"
    if r is None:
        return f"{opening}."
    strength = "strong" if abs(r) >= 0.7 else "moderate" if abs(r) >= 0.3 else "weak"
    kind = "practically none" if abs(r) < 0.1 else f"{strength} and {'positive' if r > 0 else 'negative'}"
    return f"{opening}: {kind} ({_interval(row)}; {counted(row['Rows'], 'row')})."
