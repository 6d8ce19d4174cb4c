"""Draw a chart with plotly."""

import html
from typing import TYPE_CHECKING, Any

import pandas as pd
import plotly.express as px
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabletrace.workspace import clipped

from .layers import LABELLED_BARS, add_second_axis, layered, waterfall
from .points import PLACE, Points, wrapped
from .style import PALETTE, plain_label

if TYPE_CHECKING:
    from .spec import Chart

SCALE = "Viridis"
FACETS_A_ROW = 3
UPRIGHT_BARS = 8
LABELLED_CELLS = 200


class _Drawing(Points):
    def common(self) -> dict[str, Any]:
        chart = self.chart
        options: dict[str, Any] = {
            "labels": self.labels,
            "category_orders": self.orders,
            "color_discrete_sequence": PALETTE,
            "custom_data": [PLACE],
        }
        if chart.facet:
            options |= {"facet_col": chart.facet, "facet_col_wrap": FACETS_A_ROW}
        return options if chart.kind == "pie" else {**options, "color": chart.color or None}

    def bars(self) -> go.Figure:
        chart, x = self.chart, self.columns[self.chart.x]
        mode = "relative" if chart.stacked or chart.kind == "histogram" or chart.color in ("", chart.x) else "group"
        if chart.kind == "histogram":
            figure = px.bar(self.frame, chart.x, chart.y, barmode=mode, **self.common())
            return figure.update_traces(width=chart.bin_width * 0.96, offset=chart.bin_width * 0.02)
        names = self.orders.get(chart.x, [])
        long = (
            x.kind == "text"
            and not x.order
            and (len(names) > UPRIGHT_BARS or sum(map(len, names)) > 70)
            and not chart.facet
        )
        axes = (chart.y, chart.x) if long else (chart.x, chart.y)
        figure = px.bar(
            self.frame,
            *axes,
            orientation="h" if long else "v",
            barmode=mode,
            text=self.texts(chart.y) if len(chart.rows) <= LABELLED_BARS and not chart.percent else None,
            **self.common(),
        )
        if long:
            figure.update_layout(height=min(1200, max(380, 110 + 22 * len(names))))
            figure.update_yaxes(
                tickvals=names, ticktext=[plain_label(clipped(html.unescape(name), 32)) for name in names]
            )
        elif x.kind == "text" and len(names) <= UPRIGHT_BARS and not chart.facet:
            figure.update_xaxes(tickvals=names, ticktext=[wrapped(name, 14) for name in names])
        return figure.update_traces(cliponaxis=False)

    def panels(self) -> tuple[go.Figure, list[tuple[pd.DataFrame, dict[str, int]]]]:
        """An empty figure with a panel for each facet, and each panel's rows and place."""
        facet = self.chart.facet
        names = self.orders.get(facet, [""])
        across = min(len(names), FACETS_A_ROW)
        figure = make_subplots(-(-len(names) // across), across, subplot_titles=names, shared_yaxes=True)
        return figure, [
            (
                self.frame[self.frame[facet] == name] if facet else self.frame,
                {"row": at // across + 1, "col": at % across + 1},
            )
            for at, name in enumerate(names)
        ]

    def boxes(self) -> go.Figure:
        chart, (figure, panels) = self.chart, self.panels()
        fields = {
            "q1": "box_q1",
            "median": "box_median",
            "q3": "box_q3",
            "lowerfence": "box_low",
            "upperfence": "box_high",
        }
        for index, (rows, place) in enumerate(panels):
            for at, series in enumerate(self.orders.get(chart.color, [""])):
                part = rows[rows[chart.color] == series] if chart.color else rows
                box = go.Box(
                    x=part[chart.x] if chart.x else [" "] * len(part),
                    name=series,
                    offsetgroup=series,
                    customdata=part[[PLACE]],
                    marker_color=PALETTE[at % len(PALETTE)],
                    showlegend=bool(series) and not index,
                    **{field: part[name] for field, name in fields.items()},
                )
                figure.add_trace(box, **place)
        figure.update_layout(boxmode="group" if chart.color not in ("", chart.x) else "overlay")
        figure.update_yaxes(title_text=self.labels[chart.y].removeprefix("Median "), col=1)
        return figure.update_xaxes(title_text=self.labels.get(chart.x, ""))

    def heatmap(self) -> go.Figure:
        chart, (figure, panels) = self.chart, self.panels()
        for rows, place in panels:
            axes: dict[str, Any] = {"index": self.orders[chart.y], "columns": self.orders[chart.x]}
            grid, places = (
                rows.pivot_table(of, chart.y, chart.x, "first").reindex(**axes) for of in (chart.color, PLACE)
            )
            cells = {"z": grid.to_numpy(), "customdata": places.to_numpy().tolist()}
            heat = go.Heatmap(x=grid.columns, y=grid.index, coloraxis="coloraxis", hoverongaps=False, **cells)
            if self.columns[chart.color].unit == "%" and grid.size <= LABELLED_CELLS and not chart.facet:
                heat.update(text=grid.map(lambda cell: "" if pd.isna(cell) else f"{cell:.0f}"), texttemplate="%{text}")
            figure.add_trace(heat, **place)
        figure.update_xaxes(showgrid=False).update_yaxes(showgrid=False, autorange="reversed")
        figure.update_layout(coloraxis={"colorscale": SCALE, "colorbar": {"title": {"text": self.labels[chart.color]}}})
        return figure.update_xaxes(title_text=self.labels[chart.x]).update_yaxes(title_text=self.labels[chart.y], col=1)

    def figure(self) -> go.Figure:
        chart = self.chart
        if chart.also or chart.y2 or chart.band or chart.marked:
            return layered(self)
        match chart.kind:
            case "waterfall":
                return waterfall(self)
            case "bar" | "histogram":
                return self.bars()
            case "box":
                return self.boxes()
            case "heatmap":
                return self.heatmap()
            case "pie":
                return px.pie(self.frame, chart.x, chart.y, hole=0.4, **self.common())
            case "scatter":
                options = {"opacity": 0.7, "render_mode": "svg", "color_continuous_scale": SCALE}
                return px.scatter(self.frame, chart.x, chart.y, **options, **self.common())
        rows = self.frame if chart.x in self.orders else self.frame.dropna(subset=chart.x).sort_values(chart.x)
        if chart.kind == "area":
            return px.area(rows, chart.x, chart.y, **self.common())
        return px.line(rows, chart.x, chart.y, markers=len(rows) <= 60, render_mode="svg", **self.common())


def draw(chart: "Chart") -> go.Figure:
    drawing = _Drawing(chart)
    figure = drawing.figure()
    if chart.facet and chart.kind not in ("box", "heatmap"):
        prefix = f"{drawing.labels[chart.facet]}="
        figure.for_each_annotation(lambda note: note.update(text=note.text.removeprefix(prefix)))
    if chart.kind not in ("pie", "waterfall"):
        sideways = any(getattr(trace, "orientation", None) == "h" for trace in figure.data) and chart.kind == "bar"
        axes = (figure.update_yaxes, figure.update_xaxes) if sideways else (figure.update_xaxes, figure.update_yaxes)
        for name, update in zip((chart.x, chart.y), axes, strict=True):
            if name:
                update(automargin=True, **drawing.axis(name))
        if chart.log_y and chart.y not in drawing.orders:
            axes[1](type="log")
        if chart.kind == "line" and not chart.log_y and drawing.columns[chart.y].function in ("sum", "count"):
            axes[1](rangemode="tozero")
        if chart.percent:
            figure.update_layout(barnorm="percent").update_traces(groupnorm="percent", selector={"type": "scatter"})
            axes[1](title_text="Share", tickprefix="", ticksuffix="%", tickformat="", hoverformat=".1f", range=[0, 100])
    if chart.y2:
        add_second_axis(figure, drawing)
    if chart.color and chart.color not in drawing.orders and drawing.columns[chart.color].fraction:
        figure.update_coloraxes(colorbar_tickformat=",.2~%")
    title = {
        "text": plain_label(clipped(chart.title, 80)),
        "subtitle": {"text": plain_label(chart.note)} if chart.note else None,
    }
    top = 100 if chart.also or chart.y2 else 70
    return figure.update_layout(title=title, margin={"l": 10, "r": 10, "t": top, "b": 10}, font_size=13)
