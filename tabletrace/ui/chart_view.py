"""A chart that fits any width, reports a click, and can be drawn another way."""

from typing import Any

import streamlit as st

from tabletrace.agent import Action, Observation
from tabletrace.query import Cells
from tabletrace.tools import MAX_POINTS, Chart
from tabletrace.workspace import TabletraceError

from ..explore.chart_kinds import Restyling
from ..hosting import Session
from ..turn import Turn
from .drill_view import Click, selection_key, show_drill
from .figures import FONT, HEIGHT, fitted
from .text import literal, paragraph

CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
}


@st.cache_resource(max_entries=40, ttl=600, show_spinner=False)
def _figure(description: str, height: int, font: int, _chart: Chart) -> Any:
    """A page is redrawn several times a second while a turn runs."""
    return fitted(_chart, height, font)


def _drawn(chart: Chart, height: int = HEIGHT, font: int = FONT) -> Any:
    return _figure(chart.model_dump_json(), height, font, chart)


def draw_chart(
    chart: Chart, key: str, selectable: bool = False, height: int = HEIGHT, font: int = FONT
) -> tuple[Cells, str] | None:
    """Gives the cells of the mark that is selected, and the name of its figure."""
    figure = _drawn(chart, height, font)
    if not selectable:
        st.plotly_chart(figure, key=key, config=CONFIG, alt=chart.title)
        return None
    event = st.plotly_chart(figure, key=key, config=CONFIG, alt=chart.title, on_select="rerun", selection_mode="points")
    for point in event.selection.points[-1:]:
        place = point.get("customdata")
        while isinstance(place, list | dict) and place:
            place = next(iter(place.values() if isinstance(place, dict) else place))
        if isinstance(place, int | float) and 0 <= place < len(chart.rows):
            cells = dict(zip((column.name for column in chart.columns), chart.rows[int(place)], strict=True))
            if chart.also:
                return cells, chart.measures[point["curve_number"] - len(chart.band)]
            return cells, chart.color if chart.kind == "heatmap" else chart.y
    return None


def show_heading(chart: Chart) -> None:
    with st.container(gap=None):
        paragraph(chart.title, "tt-chart-title")
        if chart.note:
            paragraph(chart.note, "tt-quiet")


def show_chart(session: Session, turn: Turn, step: tuple[int, Action, Observation], key: str, editable: bool) -> None:
    number, action, observation = step
    chart, result = observation.chart, session.workspace_of(turn).results.get(getattr(observation.chart, "result", ""))
    assert chart is not None
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show_heading(chart)
            if editable and result and action.tool == "chart":
                look = {"icon": ":material/tune:", "type": "tertiary", "key": f"tune-{key}", "on_change": "rerun"}
                with st.popover("Change chart", **look) as menu:  # type: ignore[arg-type]
                    if menu.open:
                        rows = session.workspace.rows(result, MAX_POINTS)
                        _restyle(session, turn, number, action, Restyling(action.arguments, chart, result, rows), key)
        above = st.container()
        mark = draw_chart(chart, selection_key(f"chart-{key}"), editable and bool(result))
        if mark and result:
            with above:
                show_drill(session, turn, Click(result, *mark), f"chart-{key}")
        elif editable and any(trace.customdata is not None for trace in _drawn(chart).data):
            above.caption("Click the chart to drill in.")


def _restyle(session: Session, turn: Turn, step: int, action: Action, ways: Restyling, key: str) -> None:
    def pick(label: str, among: list[Any]) -> int:
        labels = [series.column.label for series in among]
        places = range(len(labels))
        return st.selectbox(label, places, format_func=labels.__getitem__, key=f"{label}-{key}") if labels[1:] else 0

    axis, figure = pick("Along the axis", [s for s in ways.keys if s.argument]), pick("Figure", ways.figures)
    if not (kinds := ways.kinds(axis, figure)):
        st.caption("No chart fits that.")
        return
    start = ways.current if ways.current in kinds else next(iter(kinds))
    kind = st.pills("Kind", kinds, default=start, required=True, key=f"kind-{key}-{list(kinds)}")
    log_y = ways.takes_log(kind, figure) and st.toggle(
        "Log scale", bool(action.arguments.get("log_y")), key=f"log-{key}"
    )
    if st.button("Apply", f"apply-{key}", type="primary"):
        chosen: dict[str, Any] = {name: value for name, value in (kinds[kind] | {"log_y": log_y}).items() if value}
        try:
            session.chat.rerun(turn, step, **{**dict.fromkeys(action.arguments), **chosen})
        except TabletraceError as error:
            st.error(literal(str(error)), icon=":material/error:")
        else:
            st.rerun()
