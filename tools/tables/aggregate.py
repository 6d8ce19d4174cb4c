"""The aggregate tool."""

from pydantic import Field

from tabletrace.query import Condition, Formulas, Query, run_query
from tabletrace.workspace import Workspace

from ..base import Arguments, Outcome, Source, Tool, summarise


class AggregateArguments(Arguments):
    source: Source = ""
    show: Formulas = Field((), description="Figures, such as: sum(qty * price) as revenue")
    by: Formulas = Field((), description="What to group by; none gives one overall row.")
    where: Condition = ""
    having: Condition = Field("", description="A condition on the groups.")
    order: Formulas = Field((), description="Such as: revenue desc")


def _aggregate(workspace: Workspace, arguments: AggregateArguments) -> Outcome:
    query = Query(**arguments.model_dump(exclude={"source"}))
    return summarise(
        run_query(workspace, query if query.show or query.by else query.but(show="count(*)"), arguments.source)
    )


AGGREGATE = Tool("aggregate", "Compute figures, overall or by group.", AggregateArguments, _aggregate)
