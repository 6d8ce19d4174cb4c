"""The aggregate tool, which the top and chart tools build on."""

from typing import Literal

import pyarrow as pa
from pydantic import Field
from sqlglot import exp

from tabletrace.workspace import (
    NO_END,
    STORED_ROWS,
    Column,
    Condition,
    Facts,
    QueryError,
    Relation,
    Result,
    Texts,
    Workspace,
    build,
    counted,
    label_key,
    listed,
    named,
    ordered,
    safe_name,
    select,
    term,
)

from ..base import Arguments, Outcome, Source, Tool
from .measures import Measure, measure_sql, measured_column, repeat_note
from .periods import Grain, Period, partial_period_notes
from .predicates import predicate_for
from .ranking import cut_at, rows_to_fetch

TINY_GROUP = 5
ONE_PERIOD = {"day": "1 DAY", "week": "7 DAY", "month": "1 MONTH", "quarter": "3 MONTH", "year": "1 YEAR"}


class AggregateArguments(Arguments):
    source: Source = ""
    measures: list[Measure] = Field([], description="What to compute; none counts rows.")
    group_by: Texts = Field([], description="Columns to group by; none gives one overall row.")
    grain: Grain = Field("none", description="Cuts a date column in group_by to this period.")
    share: bool = Field(False, description="Add each group's percentage of the first measure's total.")
    share_where: list[Condition] = Field(
        [], description="Add the percentage of the first measure that comes from rows meeting these conditions."
    )
    change: bool = Field(False, description="Add the first measure's change on the period before.")
    sort: Literal["auto", "descending", "ascending", "label"] = Field(
        "auto", description="By the first measure (or its share_where or change), or by the groups' labels."
    )
    limit: int = Field(0, ge=0, description="Keep only this many groups; 0 keeps all.")


def group_of(column: Column, grain: str) -> tuple[exp.Expr, Column]:
    """The SQL and the output column for grouping by `column`."""
    if not column.temporal or grain == "none":
        return term(column), column.but(role="category" if column.role == "measure" else column.role, row_key="")
    cut = Column(name=f"{column.name}_{grain}", label=f"{column.label} ({grain})", sources=column.sources, role="time")
    if grain == "weekday":
        return build("DAYNAME($x)", x=column), cut.but(role="category")
    if grain == "hour":
        return build("HOUR($x)", x=column), cut.but(kind="integer")
    return build(f"CAST(DATE_TRUNC('{grain}', $x) AS DATE)", x=column), cut.but(kind="date", period=grain)


class Aggregation:
    def __init__(self, workspace: Workspace, source: Relation, arguments: AggregateArguments) -> None:
        self._workspace, self._source, self._arguments = workspace, source, arguments
        self._grouped = [source.column(name) for name in dict.fromkeys(arguments.group_by)]
        if arguments.grain != "none" and not any(column.role == "time" for column in self._grouped):
            dates = [column.name for column in source.columns if column.temporal]
            raise QueryError(f"grain needs a date column in group_by. Dates here: {', '.join(dates) or 'none'}.")
        self._outputs: list[tuple[exp.Expr, Column]] = []
        self._flags: dict[str, exp.Expr] = {}
        self._notes: list[str] = []
        self._groups = [self._output(*group_of(column, arguments.grain)) for column in self._grouped]
        self._measures = arguments.measures or [Measure(function="count")]
        self._inputs = [source.column(m.column) if m.column not in ("", "*") else None for m in self._measures]
        self._values = [
            self._output(self._sql(measure, column), measured_column(measure.function, column, measure.percentile))
            for measure, column in zip(self._measures, self._inputs, strict=True)
        ]
        self._rank = self._values[0][1]
        self._title = listed([column.label for _, column in self._values])
        if arguments.share_where:
            self._add_share_where()
        if arguments.share:
            self._add_share()
        if arguments.change:
            self._add_change()

    def _output(self, sql: exp.Expr, column: Column) -> tuple[exp.Expr, Column]:
        taken = {other.name for _, other in self._outputs}
        if sql != term(column):
            taken |= {other.name for other in self._source.columns}
        self._outputs.append(
            (sql, column.but(name=safe_name(column.name, taken) if column.name in taken else column.name))
        )
        return self._outputs[-1]

    def _sql(self, measure: Measure, column: Column | None, only: exp.Expr | None = None) -> exp.Expr:
        if column and column.row_key and measure.function not in ("min", "max", "count_distinct"):
            self._notes += [repeat_note(column)] * (measure.function != "count")
            partition = [*(sql for sql, _ in self._groups), exp.column(column.row_key), *filter(None, [only])]
            flag = f"_first_{column.row_key}{'_matching' * bool(only)}"
            self._flags[flag] = exp.Window(this=exp.RowNumber(), partition_by=[*map(term, partition)]).eq(1)
            only = exp.and_(only, exp.column(flag))
        sql = measure_sql(measure, column)
        return exp.Filter(this=sql, expression=exp.Where(this=term(only))) if only else sql

    def _percent(self, name: str, label: str, part: exp.Expr, whole: exp.Expr) -> Column:
        sql = build("100.0 * ($part) / NULLIF($whole, 0)", part=part, whole=whole)
        sources = self._values[0][1].sources
        return self._output(sql, Column(name=name, label=label, unit="%", sources=sources, function=name))[1]

    def _add_share(self) -> None:
        sql, column = self._values[0]
        if column.function not in ("sum", "count") or not self._groups:
            raise QueryError("share needs group_by, and a sum or a count as the first measure.")
        self._percent("share", "Share of total", sql, build("SUM($x) OVER ()", x=sql))
        if self._flags:
            self._notes.append(
                "A row can fall in several groups. Shares are of the groups' sum, not of the true total."
            )

    def _add_share_where(self) -> None:
        whole, column = self._values[0]
        if column.function not in ("sum", "count", "count_distinct"):
            raise QueryError("share_where needs a sum or a count as the first measure.")
        test = predicate_for(self._workspace, self._source, self._arguments.share_where)
        where = f"where {listed(test.words)}"
        part = build("COALESCE($x, 0)", x=self._sql(self._measures[0], self._inputs[0], test.sql))
        self._output(part, column.but(name=f"matching_{column.name}", label=f"{column.label} {where}", function="part"))
        self._rank = self._percent("share", f"Share {where}", part, whole)
        self._rank.sources += tuple(
            header for test in self._arguments.share_where for header in self._source.column(test.column).sources
        )
        self._title, self._notes = self._rank.label, self._notes + test.notes

    def _add_change(self) -> None:
        value, column = self._values[0]
        timed = next((group for group in self._groups if group[1].role == "time"), None)
        if not timed or (timed[1].temporal and not timed[1].period):
            raise QueryError("change needs a date column in group_by, and a grain such as month or year.")
        when, period = timed[0], timed[1].period

        def earlier(sql: exp.Expr) -> exp.Expr:
            others = [term(other) for other, _ in self._groups if other is not when]
            order = exp.Order(expressions=[ordered(when)])
            return exp.Window(this=exp.Lag(this=term(sql)), partition_by=others, order=order)

        # After a gap, the row before is not the period before.
        step = f"INTERVAL {ONE_PERIOD[period]}" if period else "1"
        template = f"CASE WHEN $then = $now - {step} THEN $value END"
        before = build(template, then=earlier(when), now=when, value=earlier(value))
        difference = build("$now - $before", now=value, before=before)
        self._output(difference, column.but(name="change", label="Change", function="change"))
        self._rank = self._percent("change_pct", "Change in percent", difference, build("ABS($x)", x=before))

    def _query(self) -> tuple[exp.Select, bool]:
        """The query, and whether it is sorted by the measure."""
        query = select(self._source.name, *(named(sql, column.name) for sql, column in self._outputs))
        if self._flags:
            flagged = select(self._source.name, exp.Star(), *(named(sql, name) for name, sql in self._flags.items()))
            query = query.from_(flagged.subquery())
        if not self._groups:
            return query, False
        sort, limit = self._arguments.sort, self._arguments.limit
        natural = any(column.temporal or column.numeric for column in self._grouped) or len(self._groups) > 1
        by_measure = sort in ("descending", "ascending") or (sort == "auto" and (bool(limit) or not natural))
        order = [ordered(self._rank, sort != "ascending")] if by_measure else []
        for source, (_, column) in zip(self._grouped, self._groups, strict=True):
            is_weekday = source.temporal and self._arguments.grain == "weekday"
            order.append(ordered(build("MIN(ISODOW($x))", x=source) if is_weekday else column))
        return query.group_by(*(term(sql) for sql, _ in self._groups)).order_by(*order), by_measure

    def run(self) -> Result:
        (query, by_measure), limit = self._query(), self._arguments.limit
        columns = [column for _, column in self._outputs]
        if by_measure and limit:
            # A blank is no group to crown, and a blank measure has no rank.
            query = query.where(
                *(build("NOT $x IS NULL", x=column) for column in self._grouped if self._may_be_blank(column))
            )
        watched = list(
            {column.name: column for column in self._inputs if column and self._may_be_blank(column)}.values()
        )
        # The same scan also counts each group's rows and blanks, for the notes.
        probe = query.select("COUNT(*) AS _rows", *(named(build("COUNT($x)", x=c), f"_{c.name}") for c in watched))
        data = None if watched else self._known_total()
        if data is None:
            data = self._workspace.read(probe.limit(rows_to_fetch(limit)) if limit else probe, STORED_ROWS + 1)
        if limit and self._groups:
            if by_measure:
                limit, ties = cut_at(data[self._rank.name].to_pylist(), limit, self._rank)
                self._notes += ties
            query, data = query.limit(limit), data.slice(0, limit)
        self._note_gaps(data, watched)
        by = listed([column.label for _, column in self._groups])
        facts = Facts(
            title=f"{self._title} by {by}" if by else self._title,
            rows_used=self._source.rows,
            ranked_by=self._rank.name if by_measure and (limit or self._arguments.sort != "auto") else "",
            descending=self._arguments.sort != "ascending",
            notes=list(dict.fromkeys(self._notes)),
        )
        return self._workspace.keep(query, columns, facts, data=data.select(range(len(columns))))

    def _known_total(self) -> pa.Table | None:
        """A filter has added up its rows already, which saves a second scan."""
        source, column, output = self._source, self._inputs[0], self._outputs[0][1]
        if len(self._outputs) > 1 or output.function != "sum" or not column:
            return None
        total = self._workspace.known_totals.get((source.name, column.name))
        return None if total is None else pa.table({output.name: total, "_rows": [source.rows]})

    def _may_be_blank(self, column: Column) -> bool:
        profile = self._workspace.profile(column)
        joined = len({other.origin[0] for other in self._source.columns if other.origin}) > 1
        return not profile or bool(profile.blanks) or joined

    def _note_gaps(self, data: pa.Table, watched: list[Column]) -> None:
        sizes = data["_rows"].to_pylist()
        for column in watched:
            blanks = sum(sizes) - sum(data[f"_{column.name}"].to_pylist())
            if blanks and column.role == "measure":
                self._notes.append(f"Skipped {counted(blanks, 'row')} with a blank {column.label}.")
        averaged = self._rank.function in ("mean", "median", "percentile", "std", "share", "rate")
        tiny = sum(size < TINY_GROUP for size in sizes)
        if averaged and tiny and self._source.rows >= 10 * TINY_GROUP and self._groups:
            self._notes.append(
                f"{counted(tiny, 'group')} here {'rests' if tiny == 1 else 'rest'} on fewer than {TINY_GROUP} rows."
            )
        for source, (_, column) in zip(self._grouped, self._groups, strict=True):
            if column.kind == "text" and (twins := _spelt_alike(data[column.name].to_pylist())):
                self._notes.append(f"{listed(list(map(repr, twins)))} are counted apart. Merge them on the Data page.")
            profile = self._workspace.profile(source)
            if profile and column.period not in ("", "day", source.period):
                periods = [
                    Period.around(day, column.period)
                    for day in set(data[column.name].to_pylist())
                    if day and day.year < NO_END.year
                ]
                periods.sort(key=lambda period: period.start)
                self._notes += partial_period_notes(profile.low, profile.high, profile.distinct, periods, source.label)


def _spelt_alike(labels: list[str | None]) -> list[str]:
    """The first labels that differ only in case or spacing."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(filter(None, labels)):
        spellings.setdefault(label_key(label), []).append(label)
    return next((twins for twins in spellings.values() if len(twins) > 1), [])


def summarise(result: Result) -> Outcome:
    return Outcome(f"{result.title}: {counted(result.rows, 'row')}.", result)


def _aggregate(workspace: Workspace, arguments: AggregateArguments) -> Outcome:
    return summarise(Aggregation(workspace, workspace.relation(arguments.source), arguments).run())


AGGREGATE = Tool(
    "aggregate",
    "Compute sums, means, medians, minimums, maximums, counts, distinct counts or percentiles, overall or by groups "
    "and date periods. Can add shares of the total, the change on the period before, and a ranking.",
    AggregateArguments,
    _aggregate,
)
