"""Aggregate functions: their SQL, their names and what they may be applied to."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from sqlglot import exp

from tabletrace.workspace import Column, QueryError, Relation, as_float, build, name_words, select, singular, term

from ..base import Arguments

FunctionName = Literal["sum", "mean", "median", "min", "max", "count", "count_distinct", "percentile", "std", "rate"]
ALIASES = {"avg": "mean", "average": "mean", "total": "sum", "distinct": "count_distinct", "stddev": "std"}
Function = Annotated[FunctionName, BeforeValidator(lambda name: ALIASES.get(str(name).lower(), str(name).lower()))]
FUNCTIONS = {
    "sum": ("SUM($x)", "Total"),
    "mean": ("AVG($x)", "Average"),
    "median": ("MEDIAN($x)", "Median"),
    "min": ("MIN($x)", "Lowest"),
    "max": ("MAX($x)", "Highest"),
    "count": ("COUNT($x)", "Number of"),
    "count_distinct": ("COUNT(DISTINCT $x)", "Number of distinct"),
    "percentile": ("QUANTILE_CONT($x, $fraction)", "percentile of"),
    "std": ("STDDEV_SAMP($x)", "Standard deviation of"),
    "rate": ("100 * AVG(CAST($x <> 0 AS INT))", "Rate of"),
}
# Levels and rates, whose sum means nothing.
NOT_ADDITIVE = {
    *("age", "price", "rate", "ratio", "pct", "percent", "percentage", "share", "margin", "score", "rating", "rank"),
    *("avg", "average", "mean", "median", "index", "level", "grade", "temp", "temperature", "speed", "per", "year"),
    *("lat", "latitude", "lon", "lng", "longitude", "height", "experience", "tenure", "satisfaction", "star", "nps"),
    *(
        "csat",
        "month",
        "quarter",
        "week",
        "humidity",
        "pressure",
        "probability",
        "time",
        "duration",
        "wait",
        "delay",
        "latency",
        "day",
        "salary",
        "gpa",
    ),
}


class Measure(Arguments):
    function: Function = Field(description="rate is the percentage of rows that say yes, or are not 0.")
    column: str = Field("", description="Leave out with count, to count rows.")
    percentile: float = Field(50, ge=0, le=100, description="Only for the percentile function, from 0 to 100.")


def is_additive(column: Column) -> bool:
    if column.role != "measure" or column.unit == "%" or column.function not in ("", "sum", "count"):
        return False
    words = name_words(column.label)
    per_unit = words[:1] == ["unit"] and len(words) > 1
    return bool(column.function) or (NOT_ADDITIVE.isdisjoint(map(singular, words)) and not per_unit)


def ordinal(number: float) -> str:
    suffix = "th" if 10 <= number % 100 <= 20 else {"1": "st", "2": "nd", "3": "rd"}.get(f"{number:g}"[-1], "th")
    return f"{number:g}{suffix}"


def measured_column(function: str, column: Column | None, percentile: float = 50) -> Column:
    """The output column of `function` over `column`, or over rows."""
    if column is None or (function == "count" and column.row_key == column.name):
        return Column(name="row_count", label="Number of rows", kind="integer", role="measure", function="count")
    words, name = FUNCTIONS[function][1], f"{'total' if function == 'sum' else function}_{column.name}"
    if function == "percentile":
        words, name = f"{ordinal(percentile)} {words}", f"p{percentile:g}_{column.name}".replace(".", "_")
    if column.temporal and function in ("min", "max"):
        words = "Earliest" if function == "min" else "Latest"
    counts, keeps_role = function.startswith("count"), function in ("min", "max")
    repeats_word = function == "sum" and column.label.lower().startswith("total")
    return Column(
        name=name,
        label=column.label if repeats_word else f"{words} {column.label}",
        kind=column.kind,
        role=column.role if keeps_role else "measure",
        unit="%" if function == "rate" else "" if counts else column.unit,
        places=None if counts or function == "rate" else column.places,
        period=column.period if keeps_role else "",
        sources=column.sources,
        function=function,
    )


def measure_sql(measure: Measure, column: Column | None) -> exp.Expr:
    function = measure.function
    if column is None:
        if function != "count":
            raise QueryError(f"{function} needs a column.")
        return build("COUNT(*)")
    value = term(column)
    if function not in ("count", "count_distinct", "min", "max"):
        value = number_sql(column, exact=function in ("sum", "mean"))
    return build(FUNCTIONS[function][0], x=value, fraction=round(measure.percentile / 100, 10))


def number_sql(column: Column, exact: bool = False) -> exp.Expr:
    if column.kind == "boolean":
        return build("CAST($x AS INT)", x=column)
    if not column.numeric:
        raise QueryError(
            f"{column.label} holds {column.kind} values, not numbers. Count it, or choose a number column."
        )
    return term(column) if exact else as_float(column)


def rows_once(source: Relation, measured: list[Column], beside: list[Column]) -> tuple[exp.Select, list[str]]:
    """The source's rows, without the repeats that a join gave the measured columns. Also gives a note."""
    keys = {column.row_key for column in measured}
    if "" in keys or not keys:
        return select(source.name), []
    window = exp.Window(this=exp.RowNumber(), partition_by=[*map(exp.column, sorted(keys)), *map(term, beside)])
    return select(source.name).qualify(window.eq(1)), [repeat_note(measured[0])]


def repeat_note(column: Column) -> str:
    rows = f"row of {column.origin[0]}" if column.origin else "original row"
    return f"The join repeats rows, so {column.label} was counted once for each {rows}."
