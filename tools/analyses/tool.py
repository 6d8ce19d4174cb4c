"""The analyse tool: one set of arguments for the seven analyses."""

from tabletrace.query import plainly
from tabletrace.workspace import QueryError, Workspace

from ..base import Outcome, Tool
from .arguments import AnalysisArguments


def _analyse(workspace: Workspace, arguments: AnalysisArguments) -> Outcome:
    # scipy takes half a second to import, and most questions never need it.
    from . import change, cohorts, concentration, drivers, forecast, review, unusual
    from .study import Study

    analyses = {
        "change": change.explain_change,
        "drivers": drivers.find_drivers,
        "review": review.review_period,
        "cohorts": cohorts.follow_cohorts,
        "concentration": concentration.measure_concentration,
        "forecast": forecast.forecast,
        "unusual": unusual.find_unusual,
    }
    try:
        return analyses[arguments.analysis](Study(workspace, arguments))
    except QueryError as error:
        raise QueryError(plainly(str(error))) from error


ANALYSE = Tool("analyse", "Why a figure moved, what drives it, and the like.", AnalysisArguments, _analyse)
