"""Give each column of a chart request its place, and choose the kind where none was named."""

from typing import Any

from tabletrace.workspace import Column, Workspace

from ...reading import Unanswerable
from ..linker import is_time
from .phrases import ChartWords, Measured, Phrases

DISCRETE_VALUES = 12
MAX_SERIES = 24


def choose_chart(
    workspace: Workspace, phrases: Phrases, groups: list[Column], amounts: list[Measured]
) -> dict[str, Any]:
    words = phrases.chart or ChartWords()

    def distinct(column: Column) -> int:
        profile = workspace.profile(column)
        return profile.distinct if profile else 0

    def unique(columns: list[Column | None]) -> list[Column]:
        return list({column.origin: column for column in columns if column}.values())

    summary = next((amount for amount in amounts if amount.function), None)
    counted = summary is not None and summary.function.startswith("count")
    splits = unique([words.color, words.facet])
    numbers = unique([a.column for a in amounts if not a.function.startswith("count") and a.column not in splits])
    labels = [column for column in unique([*groups, *phrases.labels]) if column not in splits + numbers]
    kind = words.kind
    if kind != "scatter" and (summary or len(numbers) > 1):
        # In "average mpg and cylinders", the column with a few whole values is the category.
        measured = summary.column if summary and not counted else None if counted else max(numbers, key=distinct)
        steps = [
            c for c in numbers if c is not measured and (distinct(c) <= DISCRETE_VALUES or kind in ("bar", "line"))
        ]
        labels, numbers = [*steps, *labels], [column for column in numbers if column not in steps]
    if not kind:
        kind = _kind(phrases, numbers, labels + splits, summary)
    if kind == "histogram" and not numbers and labels and labels[0].numeric:
        numbers = [labels.pop(0)]
    if kind == "histogram" and (not numbers or (summary and not counted)):
        kind = "bar"
    chart: dict[str, Any] = {"kind": kind, **words.options}
    if kind == "scatter":
        numbers += [column for column in labels if column.numeric or column.temporal][: 2 - min(len(numbers), 2)]
        labels = [column for column in labels if column not in numbers and distinct(column) <= MAX_SERIES]
        if len(numbers) < 2:
            raise Unanswerable("A scatter chart needs two number columns. Which two?", ask=True)
        x = words.x or next(column for column in (numbers[1], numbers[0]) if column is not words.y)
        chart |= {"x": x, "y": words.y or next(column for column in numbers if column is not x)}
        labels += [column for column in numbers if column not in chart.values()]
    elif kind == "histogram":
        labels = [column for column in labels if distinct(column) <= MAX_SERIES]
        chart["x"] = _only(numbers, kind)
    else:
        chart |= _grouped(kind, words, labels, splits, numbers, summary)
    for place, column in (("color", words.color), ("facet", words.facet)):
        if place not in chart and (column or labels):
            chart[place] = column or labels.pop(0)
    if labels:
        raise Unanswerable(f"A {kind} chart has no place left for {labels[0].label}. Leave one column out.")
    if phrases.grain not in ("", "auto") and chart.get("x") and chart["x"].temporal:
        chart["grain"] = phrases.grain
    if phrases.sort:
        chart["sort"] = "descending" if phrases.sort == "default" else phrases.sort
    return chart


def _kind(phrases: Phrases, numbers: list[Column], labels: list[Column], summary: Measured | None) -> str:
    measured = summary is not None and not summary.function.startswith("count")
    if len(numbers) > 1 and not measured:
        return "scatter"
    if any(map(is_time, labels)):
        return "line"
    if numbers and not measured and (summary or not labels):
        return "histogram"
    if numbers and not measured and "spread" in phrases.marks:
        return "box"
    return "pie" if "share" in phrases.marks and len(labels) == 1 else "bar"


def _only(numbers: list[Column], kind: str) -> Column:
    if len(numbers) > 1:
        raise Unanswerable(
            f"A {kind} chart draws one measure. Do you want {numbers[0].label} or {numbers[1].label}?", ask=True
        )
    return numbers[0]


def _grouped(
    kind: str,
    words: ChartWords,
    labels: list[Column],
    splits: list[Column],
    numbers: list[Column],
    summary: Measured | None,
) -> dict[str, Any]:
    """Takes the columns that it places out of `labels`."""
    value = _only(numbers, kind) if numbers else summary.column if summary else None
    function = summary.function if summary else "auto"
    if function not in ("auto", "sum", "mean", "median", "min", "max", "count", "count_distinct"):
        raise Unanswerable(f"I cannot chart the {function} yet. Ask for it by group, and the result gets a chart.")
    x = (
        words.x
        if words.x in labels
        else next((c for c in labels if is_time(c) and kind != "pie"), labels[0] if labels else None)
    )
    if x:
        labels.remove(x)
    elif splits:
        x = splits[-1]
    if kind == "box" and value:
        return {"x": x, "y": value} if x else {"y": value}
    if x is None and value and function in ("auto", "count") and kind in ("bar", "pie"):
        return {"x": value}
    if x is None:
        raise Unanswerable(f"What should the {kind} chart be split by?", ask=True)
    chart: dict[str, Any] = {"x": x, "function": function}
    if x is words.facet:
        chart["facet"] = ""
    if kind == "heatmap":
        if not labels:
            raise Unanswerable("A heatmap needs two columns to split by. Which two?", ask=True)
        return chart | {"y": labels.pop(0), "color": value or ""}
    return chart | ({"y": value} if value else {})
