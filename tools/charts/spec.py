"""A chart: a description over a result, with the few points that it draws."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, model_validator

from tabletrace.workspace import Column, Row, decode_rows

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

ChartKind = Literal["bar", "line", "area", "scatter", "histogram", "box", "pie", "heatmap", "waterfall"]
MAX_POINTS = 5000


class Chart(BaseModel):
    kind: ChartKind
    title: str
    result: str
    columns: list[Column]
    rows: list[Row]
    x: str
    y: str
    also: list[str] = []
    """Further measures on the axis of `y`."""
    y2: str = ""
    """A measure drawn as a line, on an axis of its own."""
    band: list[str] = []
    """The low and the high edge of a band around the last line."""
    marked: list[int] = []
    """The rows whose points are ringed."""
    color: str = ""
    facet: str = ""
    log_y: bool = False
    stacked: bool = False
    percent: bool = False
    """Each stack is drawn as 100%."""
    has_ends: bool = False
    """A waterfall's first and last rows are levels. Otherwise every row is a step, and their total is added."""
    bin_width: float = 0
    note: str = ""
    """What was sampled or left out."""

    @model_validator(mode="after")
    def _decode_rows(self) -> Self:
        self.rows = decode_rows(self.rows, self.columns)
        return self

    @property
    def measures(self) -> list[str]:
        return [self.y, *self.also, *filter(None, [self.y2])]

    @property
    def source_columns(self) -> list[str]:
        """The file's headers that the chart draws on."""
        names = (self.x, self.color, self.facet, *self.measures, *self.band)
        return list(dict.fromkeys(header for c in self.columns if c.name in names for header in c.sources))

    def figure(self) -> "Figure":
        from .drawing import draw

        return draw(self)
