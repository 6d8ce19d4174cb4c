"""One HTML file with live charts, which opens offline."""

import json
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from tabletrace.agent import charts_in, layout
from tabletrace.tools import Chart

from ..control_codes import printable
from .contents import Contents, cautions, remarks, small_grid, trace
from .drafts import Drafts

CHART_HEIGHT = 290


def _shown(value: object) -> object:
    """The chart library and its figures are marked safe, and pass unchanged."""
    return printable(value) if type(value) is str else value


def _beside_a_finding(chart: Chart) -> Any:
    """Plotly wraps no title, so the page writes that."""
    figure = chart.figure()
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "title": None}
    height = min(figure.layout.height or CHART_HEIGHT, CHART_HEIGHT + 40)
    figure.update_layout(title=None, legend=legend, margin={"t": 24}, height=height, font_size=12)
    figure.update_yaxes(title_standoff=6).update_xaxes(title_standoff=6)
    return figure.update_traces(textangle=0, selector={"type": "bar"}).update_layout(template="plotly_white")


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    template = Environment(autoescape=True, finalize=_shown).from_string(
        (files(__package__) / "report.html").read_text(encoding="utf-8")
    )
    figures: list[Any] = []

    def drawn(chart: Chart, is_small: bool = False) -> int:
        """The chart's number, by which the page's script finds its figure."""
        figures.append(json.loads((_beside_a_finding(chart) if is_small else chart.figure()).to_json()))
        return len(figures) - 1

    page = template.render(
        layout=layout,
        contents=contents,
        figures=figures,
        drawn=drawn,
        charts_in=charts_in,
        small_grid=partial(small_grid, contents.workspace),
        library=get_plotlyjs,
        cautions=cautions,
        remarks=remarks,
        trace=trace,
    )
    drafts.write(path, page)
    return []
