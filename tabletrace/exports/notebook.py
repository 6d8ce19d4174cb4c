"""A Jupyter notebook that needs only duckdb, pandas and plotly."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tabletrace.tools import PALETTE, Chart, plain_label

from .contents import Contents
from .drafts import Drafts
from .markdown import answer_section, assumptions_section, escaped
from .recipe import Recipe
from .sql_script import commented

SET_UP = f'''import duckdb
import plotly.express as px

px.defaults.color_discrete_sequence = {PALETTE}
db = duckdb.connect()


def points(result):
    """Plotly reads tags in labels, so they are escaped."""
    return db.table(result).df().replace({{"<": "&lt;"}}, regex=True)'''


def _string(sql: str) -> str:
    readable = sql.replace("\n", "").isprintable() and "\\" not in sql and '"""' not in sql
    return f'"""\n{sql.strip()}\n"""' if readable else repr(sql)


def _drawing(chart: Chart) -> str:
    """A chart's result holds its points, already binned or summarised."""
    options: dict[str, object] = {"x": chart.x, "y": chart.y, "color": chart.color, "facet_col": chart.facet}
    function: str = chart.kind
    if chart.kind == "pie":
        options = {"names": chart.x, "values": chart.y, "facet_col": chart.facet}
    elif chart.kind == "heatmap":
        function, options["z"] = "density_heatmap", options.pop("color")
    elif chart.kind in ("bar", "histogram", "box", "waterfall"):
        function, options["barmode"] = "bar", "relative" if chart.stacked else "group"
    if chart.also or chart.y2 or chart.band:
        options["y"] = [*chart.measures, *chart.band]
    options |= {
        "log_y": chart.log_y and chart.kind != "pie",
        "labels": {c.name: plain_label(c.label) for c in chart.columns},
    }
    options["title"] = plain_label(chart.title) + (" (medians)" if chart.kind == "box" else "")
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items() if value)
    return f"px.{function}(points({chart.result!r}), {arguments})"


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    recipe = Recipe(contents.workspace, path, drafts)
    cells = [new_markdown_cell(f"# {escaped(contents.title)}"), new_code_cell(SET_UP)]
    for turn in contents.turns:
        cells.append(new_markdown_cell(answer_section(turn)))
        for statement in recipe.statements(turn):
            run = f"db.sql({_string(statement.sql)})" if statement.sql else ""
            cells.append(new_code_cell(commented(statement.comment, "#") + run))
        cells += [new_code_cell(f"db.table({result.name!r}).df()") for result in turn.results]
        cells += [new_code_cell(_drawing(chart)) for chart in turn.charts]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(
        cells=[*cells, new_markdown_cell(assumptions_section(contents))], metadata={"kernelspec": kernel}
    )
    drafts.write(path, nbformat.writes(notebook))
    return recipe.files
