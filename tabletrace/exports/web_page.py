"""One HTML file with live charts, which opens offline."""

import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from tabletrace.agent import layout

from ..control_codes import printable
from .contents import Contents, cautions, remarks, trace
from .drafts import Drafts


def _shown(value: object) -> object:
    """The chart library and its figures are marked safe, and pass unchanged."""
    return printable(value) if type(value) is str else value


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    template = Environment(autoescape=True, finalize=_shown).from_string(
        (files(__package__) / "report.html").read_text(encoding="utf-8")
    )
    figures = [json.loads(chart.figure().to_json()) for turn in contents.turns for chart in turn.charts]
    library = get_plotlyjs() if figures else ""
    page = template.render(
        layout=layout,
        contents=contents,
        figures=figures,
        library=library,
        cautions=cautions,
        remarks=remarks,
        trace=trace,
    )
    drafts.write(path, page)
    return []
