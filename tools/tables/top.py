"""The top performers tool."""

from pydantic import Field

from tabletrace.query import Condition, Formulas, Query, compile_query, on_source, run_query
from tabletrace.workspace import QueryError, Workspace

from ..base import Arguments, Outcome, Tool, summarise


class TopArguments(Arguments):
    source: str = ""
    show: Formulas = ()
    by: Formulas = Field((), description="Groups; none ranks rows")
    where: Condition = ""
    having: Condition = ""
    order: Formulas = ()
    n: int = Field(5, ge=0)
    within: Formulas = Field((), description="Top n for each of these")


def _top(workspace: Workspace, arguments: TopArguments) -> Outcome:
    query = Query(**arguments.model_dump(exclude={"source", "n"}), limit=arguments.n)
    if query.by and not (query.show or query.order):
        rows = Query(show=query.by)
        key = compile_query(workspace, *on_source(workspace, arguments.source, rows)).columns[-1]
        # "Top by revenue" never means the most common amounts.
        if key.role == "measure" and key.name in query.by:
            raise QueryError(f"by names groups. To rank single rows, leave it out and give order “{key.name} desc”.")
    if not query.show and not (query.by and query.order):
        query = query.but(show="count(*)" if query.by else "*")
    if not (query.order or query.by or query.limit):
        raise QueryError("top needs order, such as “revenue desc”, or groups to rank in by.")
    return summarise(run_query(workspace, query, arguments.source))


TOP = Tool("top", "The first n by order, or by the highest figure.", TopArguments, _top)
