"""A chart: a description over a result, with the few points that it draws."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, model_validator

from tabletrace.workspace import Column, Row, decode_rows

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

ChartKind = Literal["bar", "line", "area", "scatter", "histogram", "box", "pie", "heatmap"]
MAX_POINTS = 5000


class Chart(BaseModel):
    kind: ChartKind
    title: str
    result: str
    columns: list[Column]
    rows: list[Row]
    x: str
    y: str
    color: str = ""
    facet: str = ""
    log_y: bool = False
    stacked: bool = False
    bin_width: float = 0
    note: str = ""
    """What was sampled or left out."""

    @model_validator(mode="after")
    def _decode_rows(self) -> Self:
        self.rows = decode_rows(self.rows, self.columns)
        return self

    @property
    def source_columns(self) -> list[str]:
        """The file's headers that the chart draws on."""
        drawn = [column for column in self.columns if column.name in (self.x, self.y, self.color, self.facet)]
        return list(dict.fromkeys(header for column in drawn for header in column.sources))

    def figure(self) -> "Figure":
        from .drawing import draw

        return draw(self)
