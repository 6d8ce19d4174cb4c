"""Charts that are built trace by trace: several measures, a second axis, a band, and the waterfall."""

from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from tabletrace.workspace import format_cell

from .points import PLACE, Points, wrapped
from .style import PALETTE, plain_label

LABELLED_BARS, UPRIGHT_STEPS = 16, 5
MARKED_POINTS = 60
BAND = "rgba(230, 159, 0, 0.2)"
RING, RISE, FALL, LEVEL = "#D55E00", "#009E73", "#D55E00", "#0072B2"
SMALL_STEPS = 0.2
"""Of the highest level. Smaller steps cannot be seen on an axis that starts at zero."""


def layered(points: Points) -> go.Figure:
    chart, frame, figure = points.chart, points.frame, go.Figure()
    rows = frame if chart.x in points.orders else frame.dropna(subset=chart.x).sort_values(chart.x)
    measures = [chart.y, *chart.also]
    for at, edge in enumerate(chart.band):
        known = rows.dropna(subset=chart.band)
        figure.add_scatter(
            x=known[chart.x],
            y=known[edge],
            name=points.labels[edge],
            mode="lines",
            line_width=0,
            fill="tonexty" if at else None,
            fillcolor=BAND,
            showlegend=False,
        )
    for at, name in enumerate(measures):
        shared: dict[str, Any] = {"x": rows[chart.x], "y": rows[name], "name": points.labels[name]}
        shared["customdata"] = rows[[PLACE]]
        colour = PALETTE[at % len(PALETTE)]
        if chart.kind == "bar":
            few = len(rows) * len(measures) <= LABELLED_BARS and not (chart.y2 or chart.percent)
            figure.add_bar(**shared, marker_color=colour, text=points.texts(name) if few else None, cliponaxis=False)
            continue
        figure.add_scatter(
            **shared,
            mode="lines+markers" if rows[name].count() <= MARKED_POINTS else "lines",
            line={"color": colour, "dash": "dash" if chart.band and at else "solid"},
            stackgroup="all" if chart.kind == "area" else None,
        )
    if chart.marked:
        ringed = frame.iloc[chart.marked]
        ring = {"symbol": "circle-open", "size": 13, "color": RING, "line_width": 2.5}
        figure.add_scatter(x=ringed[chart.x], y=ringed[chart.y], name="Unusual", mode="markers", marker=ring)
    figure.update_xaxes(title_text=points.labels[chart.x])
    if chart.x in points.orders:
        figure.update_xaxes(categoryorder="array", categoryarray=points.orders[chart.x])
    figure.update_yaxes(title_text=points.labels[chart.y] if chart.band or not chart.also else "")
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    return figure.update_layout(barmode="relative" if chart.stacked else "group", legend=legend)


def add_second_axis(figure: go.Figure, points: Points) -> None:
    chart, name = points.chart, points.chart.y2
    rows = points.frame if chart.x in points.orders else points.frame.dropna(subset=chart.x).sort_values(chart.x)
    colour = PALETTE[(len(chart.also) + 1) % len(PALETTE)]
    mode = "lines+markers" if len(rows) <= MARKED_POINTS else "lines"
    figure.add_scatter(
        x=rows[chart.x], y=rows[name], name=points.labels[name], mode=mode, line_color=colour, yaxis="y2"
    )
    side = {"overlaying": "y", "side": "right", "showgrid": False, "rangemode": "tozero", "tickmode": "auto"}
    figure.update_layout(
        yaxis_rangemode="tozero",
        yaxis2={**side, "title": {"text": points.labels[name]}, "automargin": True, **points.axis(name)},
    )


def waterfall(points: Points) -> go.Figure:
    chart = points.chart
    names, texts = list(points.frame[chart.x]), points.texts(chart.y)
    values = [float(cell or 0) for cell in points.cells(chart.y)]
    if not chart.has_ends:
        total = sum(cell or 0 for cell in points.cells(chart.y))
        names, values = [*names, "Total"], [*values, float(total)]
        texts.append(plain_label(format_cell(round(total) if abs(total) >= 1000 else total, points.columns[chart.y])))
    roles = ["absolute" if chart.has_ends else "relative", *["relative"] * (len(names) - 2), "absolute"]
    steps = zip(roles, values, texts, strict=True)
    # Bars go by position, since a member may be called as one of the ends is.
    places = list(range(len(names)))
    is_sideways = len(names) > UPRIGHT_STEPS
    figure = go.Figure(
        go.Waterfall(
            **({"y": places, "x": values, "orientation": "h"} if is_sideways else {"x": places, "y": values}),
            measure=roles,
            text=[f"+{text}" if role == "relative" and value > 0 else text for role, value, text in steps],
            customdata=[[place] if place < len(chart.rows) else [None] for place in places],
            hovertext=names,
            hovertemplate="%{hovertext}: %{text}<extra></extra>",
            textposition="outside",
            cliponaxis=False,
            increasing_marker_color=RISE,
            decreasing_marker_color=FALL,
            totals_marker_color=LEVEL,
            connector_line={"color": "#9aa5b1", "width": 1},
        )
    )
    axes = (figure.update_xaxes, figure.update_yaxes)
    labels, amounts = reversed(axes) if is_sideways else axes
    ticks = [wrapped(name, 28, 1) if is_sideways else wrapped(name, 12) for name in names]
    labels(tickvals=places, ticktext=ticks, automargin=True, showgrid=False, zeroline=False)
    amounts(title_text=points.labels[chart.y], automargin=True, **points.axis(chart.y))
    if is_sideways:
        figure.update_layout(yaxis_autorange="reversed", height=max(380, 110 + 22 * len(names)))
    levels = list(accumulate(values[:-1]))
    low, high = min(levels), max(levels)
    # The figures stand beyond the ends of the bars, and need room there.
    room = 0.2 * (max(high, 0) - min(low, 0))
    if chart.has_ends and 0 < high - low < SMALL_STEPS * high:
        amounts(range=[low - (high - low), high + (high - low) / 2], title_text=f"{points.labels[chart.y]} (axis cut)")
    elif room:
        amounts(range=[low - room if low < room else 0, max(high, 0) + room])
    return figure
