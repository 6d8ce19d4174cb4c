"""The top performers tool."""

from collections import Counter
from typing import Literal

from pydantic import Field
from sqlglot import exp

from tabletrace.workspace import (
    STORED_ROWS,
    Column,
    Facts,
    QueryError,
    Relation,
    Result,
    Texts,
    Workspace,
    build,
    listed,
    ordered,
    term,
)

from ..base import Arguments, Outcome, Source, Tool
from .aggregate import AggregateArguments, Aggregation, summarise
from .measures import Function, Measure, rows_once
from .periods import Grain
from .ranking import cut_at, rows_to_fetch


class TopArguments(Arguments):
    source: Source = ""
    by: str = Field("", description="Column to rank by. With group_by, leave it out to rank by number of rows.")
    n: int = Field(5, ge=0, description="How many to keep; 0 sorts them all.")
    order: Literal["highest", "lowest"] = "highest"
    group_by: Texts = Field([], description="Rank these groups instead of single rows.")
    function: Function = Field("sum", description="How `by` is combined within a group.")
    grain: Grain = Field("none", description="Cuts a date column in group_by or within to this period.")
    within: str = Field("", description="Give the top N separately for each value of this column.")
    columns: Texts = Field([], description="When ranking rows: the columns to show; none shows all.")


def _top(workspace: Workspace, arguments: TopArguments) -> Outcome:
    source = workspace.relation(arguments.source)
    within = source.column(arguments.within) if arguments.within else None
    if not arguments.group_by:
        if not arguments.by:
            raise QueryError("top needs `by`, the column to rank rows by, or group_by to rank groups by size.")
        shown = [source.column(name) for name in arguments.columns]
        return summarise(_top_rows(workspace, source, source.column(arguments.by), within, shown, arguments))
    grouping = AggregateArguments(
        measures=[Measure(function=arguments.function if arguments.by else "count", column=arguments.by)],
        group_by=[within.name, *arguments.group_by] if within else arguments.group_by,
        grain=arguments.grain,
        sort="descending" if arguments.order == "highest" else "ascending",
        limit=0 if within else arguments.n,
    )
    groups = Aggregation(workspace, source, grouping).run()
    if within:
        groups = _top_rows(workspace, groups, groups.columns[-1], groups.columns[0], [], arguments)
    return summarise(groups)


def _top_rows(
    workspace: Workspace,
    source: Relation,
    by: Column,
    within: Column | None,
    shown: list[Column],
    arguments: TopArguments,
) -> Result:
    descending, limit = arguments.order == "highest", arguments.n
    chosen = {column.name: column for column in (*filter(None, [within]), *(shown or source.columns), by)}
    columns = [column.but(row_key="") for column in chosen.values()]
    rows, notes = rows_once(source, [by], list(chosen.values()) if shown else [within] if within else [])
    query = exp.select(*map(term, columns)).from_(rows.subquery() if notes else exp.table_(source.name))
    if limit:
        query = query.where(build("NOT $x IS NULL", x=by))
    facts = Facts(
        title=f"{arguments.order.capitalize()} {f'{limit} ' if limit else ''}by {by.label}",
        rows_used=source.rows_used if isinstance(source, Result) and by.function else source.rows,
        ranked_by=by.name,
        descending=descending,
    )
    order = [ordered(by, descending), *(ordered(column) for column in columns[:3] if column.name != by.name)]
    if within:
        rank = exp.Window(this=exp.Rank(), partition_by=[term(within)], order=exp.Order(expressions=order[:1]))
        query = query.qualify(rank <= limit) if limit else query
        facts.title += f" for each {within.label}"
        facts.ranked_by = ""
        result_query = query.order_by(ordered(within), *order)
        data = workspace.read(result_query, STORED_ROWS + 1)
        groups = data[within.name].to_pylist()
        if limit and (crowded := [str(group) for group, count in Counter(groups).items() if count > limit]):
            facts.notes.append(f"There is a tie at the cut in {listed(crowded[:5])}; all tied rows are shown.")
        return workspace.keep(result_query, columns, facts, data=data)
    query = query.order_by(*order)
    if not limit or limit > STORED_ROWS:
        return workspace.keep(query.limit(limit) if limit else query, columns, facts)
    data = workspace.read(query.limit(rows_to_fetch(limit)))
    limit, facts.notes = cut_at(data[by.name].to_pylist(), limit, by)
    return workspace.keep(query.limit(limit), columns, facts, data=data.slice(0, limit))


TOP = Tool(
    "top",
    "Find the best or worst N rows, or N groups, by a column: overall, or within each value of another column.",
    TopArguments,
    _top,
)
