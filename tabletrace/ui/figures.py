"""A chart's figure, fitted to a column of any width."""

import html
import textwrap
from typing import Any

from tabletrace.tools import Chart, plain_label

HEIGHT, FONT = 380, 13
LINE, LONGEST_LEGEND = 20, 30
"""In characters."""
BARS_WITH_TWO_LINES = 10
PANEL_HEIGHT, PANELS_A_ROW = 220, 3


def fitted(chart: Chart, height: int, font: int) -> Any:
    """Plotly wraps no title, so the page writes that. The legend goes below, where it takes no width."""
    figure = chart.figure()
    legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom", "font_size": font - 1}
    panels = -(-len(figure.layout.annotations) // PANELS_A_ROW) if chart.facet else 1
    figure.update_layout(
        title=None,
        legend={**legend, "title": None},
        margin={"t": 28},
        height=max(figure.layout.height or height, PANEL_HEIGHT * panels if chart.facet else 0),
        font_size=font,
        uniformtext={"minsize": font - 3, "mode": "hide"},
    )
    for axes in (figure.update_xaxes, figure.update_yaxes):
        axes(tickfont_size=font - 1, title_font_size=font, fixedrange=chart.kind not in ("line", "area", "scatter"))
        if height < HEIGHT:
            axes(title_text="")
    figure.update_traces(textangle=0, selector={"type": "bar"})
    figure.update_traces(textposition="inside", selector={"type": "pie"})
    for trace in figure.data:
        _fit_trace(figure, trace)
    return figure


def _fit_trace(figure: Any, trace: Any) -> None:
    trace.name = trace.name and _label(trace.name, LONGEST_LEGEND)
    trace.hovertemplate = trace.hovertemplate and trace.hovertemplate.replace("<br>text=%{text}", "")
    # Only a marker can be selected.
    if trace.type == "scatter" and trace.mode == "lines" and trace.customdata is not None:
        trace.update(mode="lines+markers", marker_size=2, selected_marker_size=11)
    if trace.type == "heatmap" or (trace.type == "bar" and trace.orientation == "h"):
        names = list(figure.layout.yaxis.tickvals or trace.y)
        lines = 2 if len(names) <= BARS_WITH_TWO_LINES else 1
        figure.update_yaxes(tickvals=names, ticktext=[_label(name, LINE + 4, lines) for name in names], title_text="")


def _label(label: str, length: int, lines: int = 1) -> str:
    text = html.unescape(label)
    if lines > 1 and len(wrapped := textwrap.wrap(text, LINE)) > 1:
        return f"{plain_label(wrapped[0])}<br>{plain_label(_shortened(' '.join(wrapped[1:]), LINE))}"
    return plain_label(_shortened(text, length))


def _shortened(text: str, length: int) -> str:
    """In the middle, since long labels often differ only at their ends."""
    end = length // 2
    return text if len(text) <= length else f"{text[: length - end - 1]}…{text[-end:]}"
