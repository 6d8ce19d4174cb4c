"""The analyse tool: one set of arguments for the seven analyses."""

from importlib import import_module

from tabletrace.query import plainly
from tabletrace.workspace import QueryError, Workspace

from ..base import Outcome, Tool
from .arguments import AnalysisArguments
from .study import Study


def _analyse(workspace: Workspace, arguments: AnalysisArguments) -> Outcome:
    # Each is the `run` of the module of its name. scipy and statsmodels are slow to import, so that waits until now.
    module = import_module(f".{arguments.analysis}", __package__)
    try:
        outcome: Outcome = module.run(Study(workspace, arguments))
    except QueryError as error:
        raise QueryError(plainly(str(error))) from error
    return outcome


ANALYSE = Tool("analyse", "Why a figure moved, what drives it, and the like.", AnalysisArguments, _analyse)
