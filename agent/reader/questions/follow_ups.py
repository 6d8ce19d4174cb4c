"""A frame that changes the query before it, rather than asking anew."""

import re
from dataclasses import replace

from tabletrace.query import MONTHS_IN, Period, Query, add_months, changes, is_figure, parse, period_named, text_of

from ...reading import Reading
from ..frame import Candidate, Frame, Misfit
from ..phrase import Phrase
from .building import COLUMNS, Builder
from .charts import redrawn
from .inquiries import inquiry_parts
from .rankings import DOWN
from .summary import Summary

ONE_PERIOD = re.compile(r"(?i)during\(([^,()]+), '([^']+)'\)")
ASKING = (
    "inquiry",
    "figure",
    "per_each",
    "number",
    "count",
    "much",
    "share",
    "rows",
    "record",
    "label",
    "date",
    "grain",
    "key",
    "flag",
    "analysis",
    "overview",
)


def asks_for_nothing(frame: Frame) -> bool:
    """ "In 2024", "by category", "top 3", "median instead"."""
    return not frame.peek(*ASKING) and not any(ranking.parts for ranking in frame.peek("ranking"))


def year_of(query: Query) -> str:
    years = set(re.findall(r"'((?:19|20)\d\d)[-']", query.innermost.where))
    return years.pop() if len(years) == 1 else ""


def about_winner(query: Query) -> str:
    """The condition for the rows of whatever a ranking put first. It is worked out anew on other data."""
    sort = parse(query.order[0])[0]
    high = query.order[0].endswith(" DESC")
    aliases = {tree.alias: text_of(tree.unalias()) for text in query.show for tree in parse(text) if tree.alias}
    figure = text_of(sort.this) if high else query.order[0]
    figure = aliases.get(figure.strip('"'), figure)
    keys = [text_of(parse(key)[0].unalias()) for key in query.by] or [query.show[0]]
    if keys == ["*"] or query.within:
        raise Misfit
    figure = figure if is_figure(parse(figure)[0]) else f"{'max' if high else 'min'}({figure})"
    figure += f" FILTER (WHERE {query.where})" if query.where else ""
    key = keys[0] if len(keys) == 1 else f"({', '.join(keys)})"
    return f"{'top' if high else 'bottom'}({key}, {figure}, {query.limit})"


def changed(b: Builder, earlier: Reading) -> Candidate:
    frame, query = b.frame, earlier.query
    if earlier.tool == "lookup":
        raise Misfit
    reading = replace(earlier, notes=(), warnings=(), place=0)
    if earlier.tool == "chart" and (earlier.arguments.get("x") or earlier.arguments.get("y")):
        reading = replace(reading, arguments=redrawn(b, earlier))
    elif earlier.tool == "statistics":
        groups = [key for group in frame.take("group") for noun in group.parts for key in b.key(noun)]
        reading = replace(reading, arguments=earlier.arguments | ({"group_by": groups[0]} if groups else {}))
    elif earlier.tool == "analyse":
        reading = replace(reading, arguments=earlier.arguments | inquiry_parts(b, earlier.arguments["analysis"]))
    else:
        query, reading = _reshaped(b, query, reading)
    for shift in frame.take("shift"):
        query = _shifted(b, query, shift)
    # "And for Canada" is about the column that the last question tested.
    if any(test.field and test.field.name in earlier.query.innermost.where for test in frame.peek("test")):
        b.chooser.cost -= 0.25
    for test in b.conditions.taken():
        query = changes.narrowed(query, test)
    for phrase in frame.take("group_test"):
        # A bare column stands for its total only where totals are what is shown.
        if not query.by or (phrase.values == ("bare",) and not "".join(query.show).startswith(("sum(", "overall("))):
            raise Misfit
        query = changes.narrowed(query, phrase.formula)
    if all(rows.table in ("", b.table) for rows in frame.peek("rows")):
        frame.take("rows", "record")
    (done,) = b.done(query).readings
    if (query, reading.tool, reading.arguments) == (earlier.query, earlier.tool, earlier.arguments):
        raise Misfit
    return Candidate((replace(reading, query=query, notes=done.notes),))


def _shifted(b: Builder, query: Query, shift: Phrase) -> Query:
    """The same question about the period before or after the one that it names."""
    found = ONE_PERIOD.findall(query.innermost.where)
    column = b.workspace.tables[b.table].find(found[0][0]) if len(found) == 1 else None
    column = column or b.dates.column()
    profile = b.workspace.profile(column)
    if len(found) != 1 or not column.temporal or not profile:
        raise Misfit("The last question has no single period to count from.")
    period, steps = period_named(found[0][1], profile.low, profile.high), int(shift.number or 0)
    if period.count > 1 or period.grain == "week":
        raise Misfit("The last question has no single month, quarter or year to count from.")
    if period.grain == shift.meaning:
        period = period.back(-steps)
    elif period.grain in MONTHS_IN and MONTHS_IN.get(shift.meaning, 0) > MONTHS_IN[period.grain]:
        period = Period.around(add_months(period.start, steps * MONTHS_IN[shift.meaning]), period.grain)
    else:
        raise Misfit
    return changes.narrowed(query, f"during({found[0][0]}, '{period.code}')")


def _reshaped(b: Builder, query: Query, reading: Reading) -> tuple[Query, Reading]:
    frame, summary = b.frame, Summary(b)
    if isinstance(query.table, Query):
        return query, reading
    if charts := frame.take("chart"):
        reading = replace(reading, tool="chart", arguments={"kind": "".join(word.meaning for word in charts)})
    rankings = frame.take("ranking")
    measures = [
        g
        for g in frame.peek("group")
        if g.parts[0].kind in ("number", "figure") and query.by and (query.limit or rankings)
    ]
    figures = [
        b.shown(noun)
        for noun in (*(g.parts[0] for g in frame.use(*measures)), *(r.parts[0] for r in rankings if r.parts))
    ]
    summary.take_groups()
    if query.by and frame.peek("label", "grain") and not frame.peek("figure", "number"):
        b.chooser.cost += 0.2
        summary.take_keys(frame.take("label", "grain"))
    if frame.peek("function") and not frame.peek("number", "figure") and query.show:
        query = changes.with_function(query, frame.take("function")[0].meaning)
    if frame.peek("figure", "number", "count"):
        figures += [shown for _, shown in summary.take_figures()]
        reading = replace(reading, noun=summary.noun)
    if figures:
        query = (
            query.but(show=[*query.show, *figures])
            if frame.says("add", "also", "too")
            else changes.showing(query, figures)
        )
    if summary.keys:
        query = changes.grouped_by(
            query,
            summary.keys,
            also=frame.says("also", "too", "split", "break", "further", "segregate", "separate")
            and not frame.says("instead"),
        )
    if query.where and not query.by and len(query.show) == 1 and not frame.peek("test", "when") and frame.take("share"):
        # "As a share of the total": what was kept becomes the part.
        figure = text_of(parse(query.show[0])[0].unalias())
        query = query.but(
            show=[f"share({figure}, {query.where})", f"{figure} FILTER (WHERE {query.where})", figure], where=""
        )
    if query.show and frame.peek("share", "running", "moving", "growth"):
        summary.keys = list(query.by)
        summary.time_key = next((key for key in query.by if key.startswith("period(")), "")
        first = text_of(parse(query.show[0])[0].unalias())
        query = query.but(
            show=[shown for _, shown in summary.along_time(summary.shares([(first, query.show[0])]))], by=summary.keys
        )
    for ranking in rankings:
        if (
            ranking.meaning not in DOWN
            or not query.show
            or (query.show == ("*",) and not query.order)
            or not (query.by or query.order)
        ):
            raise Misfit
        query = changes.ranked(query, int(ranking.number or query.limit or 1), DOWN[ranking.meaning])
    if (ways := [word.meaning for word in frame.take("direction", "sort")]) and query.by and query.show:
        query = (
            query.but(order=query.by) if "alphabet" in ways else changes.ranked(query, query.limit, "up" not in ways)
        )
    if (
        not query.by
        and frame.says("add", "also", "show", "include", "list", "their")
        and (columns := frame.take(*COLUMNS))
    ):
        query = query.but(
            show=[
                *(
                    query.show
                    if not any(is_figure(parse(text)[0]) for text in query.show) and query.show != ("*",)
                    else ()
                ),
                *(noun.formula for noun in columns),
            ]
        )
    return query, reading
