"""A user's own typed function as a tool."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import create_model

from tabletrace.workspace import Facts, QueryError, TabletraceError, Workspace, to_frame

from .base import Arguments, Outcome, Source, Tool, summarise
from .sandbox.handed import cells_of, keep_cells


def own_tool(function: Callable[..., Any], owner: str) -> Tool[Any]:
    """A DataFrame parameter is given to the model as the name of a table or result."""
    import pandas as pd

    from .sandbox.frames import frame_cells

    name, hints = function.__name__, get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    if not name.isidentifier() or not function.__doc__:
        raise TabletraceError(f"The tool {name} needs a name and a docstring, which tell the model what it is for.")
    for parameter in parameters:
        if parameter.name not in hints or parameter.kind not in (
            parameter.POSITIONAL_OR_KEYWORD,
            parameter.KEYWORD_ONLY,
        ):
            raise TabletraceError(f"The parameter {parameter.name} of {name} must be a named one with a type.")
    tables = [parameter.name for parameter in parameters if hints[parameter.name] is pd.DataFrame]
    fields: dict[str, Any] = {
        p.name: (Source, "") if p.name in tables else (hints[p.name], ... if p.default is p.empty else p.default)
        for p in parameters
    }

    def run(workspace: Workspace, arguments: Arguments) -> Outcome:
        sources = {table: workspace.relation(getattr(arguments, table)) for table in tables}
        frames = {table: to_frame(workspace, source) for table, source in sources.items()}
        try:
            value = function(**(dict(arguments) | frames))
        except Exception as error:
            raise QueryError(f"{name} raised {type(error).__name__}: {error}") from error
        facts = Facts(title=name.replace("_", " ").capitalize(), from_own_tool=True)
        cells = cells_of(frame_cells(value), facts.title)
        return summarise(keep_cells(workspace, cells, facts, [source.name for source in sources.values()]))

    return Tool(name, inspect.cleandoc(function.__doc__), create_model(name, __base__=Arguments, **fields), run, owner)
