"""The aggregate tool."""

from pydantic import Field

from tabletrace.query import Condition, Formulas, Query, run_query
from tabletrace.workspace import Workspace

from ..base import Arguments, Outcome, Tool, summarise


class AggregateArguments(Arguments):
    source: str = ""
    show: Formulas = Field((), description="Like: sum(qty * price) as revenue")
    by: Formulas = ()
    where: Condition = ""
    having: Condition = ""
    order: Formulas = Field((), description="Like: revenue desc")


def _aggregate(workspace: Workspace, arguments: AggregateArguments) -> Outcome:
    query = Query(**arguments.model_dump(exclude={"source"}))
    return summarise(
        run_query(workspace, query if query.show or query.by else query.but(show="count(*)"), arguments.source)
    )


AGGREGATE = Tool("aggregate", "Compute figures, overall or by group.", AggregateArguments, _aggregate)
