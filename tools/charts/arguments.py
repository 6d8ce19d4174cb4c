"""What a chart is asked for with, and the outcome that every kind of chart ends in."""

from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from sqlglot import exp

from tabletrace.workspace import Column, QueryError, Relation, Result, Workspace, build, counted, select

from ..base import Arguments, Outcome, Texts
from .spec import MAX_POINTS, Chart, ChartKind

MAX_BARS = 60
MAX_SERIES = 24
Grain = Literal["none", "day", "week", "month", "quarter", "year", "weekday", "hour"]
DAYS_FOR_GRAIN: dict[Grain, int] = {"day": 92, "week": 200, "month": 3700, "quarter": 7400}


class ChartArguments(Arguments):
    source: str = ""
    kind: ChartKind
    x: str = ""
    y: str = Field("", description="None counts rows")
    also: Texts = Field([], description="More y")
    y2: str = ""
    # A model has formulas and sorted results for these four, so it is spared their tokens.
    band: SkipJsonSchema[Texts] = []
    function: SkipJsonSchema[Literal["auto", "sum", "mean", "median", "min", "max", "count", "count_distinct"]] = "auto"
    grain: SkipJsonSchema[Grain] = "none"
    sort: SkipJsonSchema[Literal["auto", "descending", "ascending", "label"]] = "auto"
    color: str = Field("", description="Series column; a heatmap's number")
    facet: str = ""
    bins: int = Field(0, ge=0, le=200)
    bin_width: float = Field(0, ge=0)
    stacked: bool = False
    percent: bool = False
    log_y: bool = False
    title: str = ""


def grain_for(days: int, dates: int) -> Grain:
    """The period that gives a readable number of points."""
    if dates <= 31 or (days < 2 and dates <= MAX_POINTS):
        return "none"
    return next((grain for grain, most in DAYS_FOR_GRAIN.items() if days <= most), "year")


def check_series(workspace: Workspace, source: Relation, splits: list[Column]) -> None:
    for column in splits:
        count = workspace.fetch(select(source.name, build("COUNT(DISTINCT $x)", x=column)))[0][0]
        if count > MAX_SERIES:
            raise QueryError(f"{column.label} has {count:,} values; a colour or facet takes up to {MAX_SERIES}.")


def drawn(
    workspace: Workspace,
    arguments: ChartArguments,
    result: Result,
    notes: list[str],
    points: exp.Select | None = None,
    **fields: Any,
) -> Outcome:
    """`points` picks the rows to draw. The result, and so the answer, stays whole."""
    names = [name for value in fields.values() for name in (value if isinstance(value, list) else [value])]
    used = [at for at, column in enumerate(result.columns) if arguments.kind == "box" or column.name in names]
    rows = workspace.fetch(points) if points else workspace.rows(result, MAX_POINTS)
    chart = Chart(
        kind=arguments.kind,
        title=arguments.title or result.title,
        result=result.name,
        columns=[result.columns[at] for at in used],
        rows=[[row[at] for at in used] for row in rows],
        log_y=arguments.log_y,
        stacked=arguments.stacked or arguments.percent,
        percent=arguments.percent,
        note=" ".join(notes + [note for note in result.notes if "is incomplete" in note][-1:]),
        **fields,
    )
    return Outcome(
        f"Drew a {chart.kind} chart of {counted(len(chart.rows), 'point')}. {chart.note}".strip(), result, chart
    )
