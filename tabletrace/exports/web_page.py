"""One HTML file with live charts, which opens offline."""

import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from .contents import Contents, cautions, remarks, trace


def write(contents: Contents, path: Path) -> list[Path]:
    template = Environment(autoescape=True).from_string(
        (files(__package__) / "report.html").read_text(encoding="utf-8")
    )
    figures = [json.loads(chart.figure().to_json()) for turn in contents.turns for chart in turn.charts]
    library = get_plotlyjs() if figures else ""
    page = template.render(
        contents=contents, figures=figures, library=library, cautions=cautions, remarks=remarks, trace=trace
    )
    path.write_text(page, encoding="utf-8")
    return []
