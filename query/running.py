"""Run a compiled query, and keep its result with all that the answer should say about it."""

import math
import re
from collections import Counter
from typing import Any

import pyarrow as pa
from sqlglot import exp

from tabletrace.workspace import (
    STORED_ROWS,
    Facts,
    QueryError,
    Relation,
    Result,
    Workspace,
    build,
    counted,
    format_cell,
    key_premise,
    listed,
    rows_of,
    spoken,
)

from .along_time import calendar_of
from .compiler import GROUP_SIZE, Compiled, compile_query, count_of_rows
from .formulas import bare, columns_in, ours, text_of
from .joins import key_test
from .model import Query, query_of
from .names import spelled
from .periods import Period, partial_period_notes

MAX_TIED = 10
TINY_GROUP = 5
AVERAGES = ("mean", "median", "percentile", "std", "rate")
PLAIN_CAUSES = (
    (r"No function matches the given name and argument types '(.+?)\(", "{} does not work on that kind of value."),
    (r"Could not convert (?:string )?(['\"].*?['\"])", "{} cannot be read as the kind of value that is needed there."),
    (r"Cannot (?:compare|mix) values of type (\w+\W* and (?:type )?\w+)", "It mixes values of different kinds ({})."),
    (r"Function with name (\w+) does not exist", "There is no function {}."),
    (r"(must appear in the GROUP BY)", "It mixes single rows with figures for groups."),
    (
        r"(calls cannot be nested|cannot contain (?:aggregates|window))",
        "It has a figure for many rows where one cannot stand.",
    ),
    (r"(Out of Range|Overflow)", "A number in it is out of range."),
)


def on_source(workspace: Workspace, name: str, query: Query) -> tuple[Query, Relation | None]:
    """A tool's query, completed with what made its source, and the result whose rows it then reads, if any.

    After a filter it reads the table again, so that a figure along time can see the rows that were left out.
    """
    if not name:
        return query, None
    source = workspace.relation(name)
    made_by = query_of(source) if isinstance(source, Result) and workspace.is_current(source) else None
    if not isinstance(source, Result):
        return query.but(table=source.name), None
    if made_by and made_by.only_filters and isinstance(made_by.table, str):
        return query.but(table=made_by.table, where=[*filter(None, (made_by.where, query.where))]), None
    return query.but(table=made_by or source.name), source


def run_query(workspace: Workspace, query: Query, source: str = "", title: str = "") -> Result:
    """`source` names the table or the earlier result that the query builds on."""
    whole, rows = on_source(workspace, source, query)
    earlier = workspace.results.get(workspace.relation(source).name) if source else None
    compiled = compile_query(workspace, whole, rows)
    try:
        return _Run(workspace, compiled, earlier, counted_already=bool(earlier) and not query.where).result(title)
    except QueryError as error:
        raise QueryError(plainly(str(error))) from error


def plainly(message: str) -> str:
    """DuckDB's errors are about SQL that the user did not write."""
    if not re.match(r"[\w ]+ Error:", message):
        return message
    causes = (
        words.format(*found.groups()) for pattern, words in PLAIN_CAUSES if (found := re.search(pattern, message))
    )
    return f"The formula cannot be worked out. {next(causes, 'Check its functions, and the kinds of its columns.')}"


class _Run:
    def __init__(self, workspace: Workspace, compiled: Compiled, earlier: Result | None, counted_already: bool) -> None:
        self._workspace, self._compiled, self._earlier = workspace, compiled, earlier
        self._scope, self._shape, self._columns = compiled.scope, compiled.shape, compiled.columns
        self._asked = compiled.asked
        self._counted_already = counted_already and len(self._asked) == len(self._shape.where)

    def result(self, title: str) -> Result:
        compiled, shape, workspace = self._compiled, self._shape, self._workspace
        sql, rows_used, rows = compiled.visible, self._rows_used(), None
        if shape.limit and not shape.within:
            data = workspace.read(compiled.select.limit(shape.limit + MAX_TIED + 1), STORED_ROWS + 1)
            kept = self._cut(data)
            sql, data = sql.limit(kept), data.slice(0, kept)
        elif compiled.query.only_filters and rows_used > STORED_ROWS:
            data, rows = None, rows_used
        else:
            data = workspace.read(compiled.select, STORED_ROWS + 1)
        if data is not None:
            self._note_groups(data)
            data = data.select(range(len(self._columns)))
        self._note_joins()
        return workspace.keep(sql, self._columns, self._facts(title, rows_used), rows=rows, data=data)

    def _rows_used(self) -> int:
        if self._counted_already and self._earlier:
            return self._earlier.rows
        if not self._shape.where:
            return self._scope.base.rows
        return int(self._workspace.fetch(count_of_rows(self._scope, self._shape))[0][0])

    def _facts(self, title: str, rows_used: int) -> Facts:
        compiled, scope, shape, words = self._compiled, self._scope, self._shape, self._compiled.words
        ranked = (
            compiled.sort_keys[0] if shape.order and bare(shape.order[0].formula) not in map(bare, shape.keys) else ""
        )
        standalone = compiled.query.innermost.table in self._workspace.tables
        inherited = self._earlier.setting if self._earlier and scope.base is self._earlier else ""
        return Facts(
            title=title or self._title(),
            scope=[words.condition(test) for test in (*self._asked, *shape.having)],
            setting=" ".join(filter(None, [inherited, words.setting(self._asked)])),
            passing=listed([words.condition(test) for test in shape.having]),
            rows_used=rows_used,
            ranked_by=ranked if ranked in [column.name for column in self._columns] else "",
            descending=bool(shape.order) and shape.order[0].descending,
            within=[
                column.name
                for part, column in zip(shape.parts, self._columns, strict=True)
                if part.formula in shape.within
            ],
            notes=scope.notes,
            warnings=list(dict.fromkeys(scope.warnings)),
            breaches=list(dict.fromkeys(scope.breaches)),
            premises=scope.premises,
            query=compiled.query.model_dump(mode="json", exclude_defaults=True) if standalone else None,
            follows=self._earlier.name if self._earlier else "",
        )

    def _title(self) -> str:
        shape, words = self._shape, self._compiled.words
        labels = [column.label for column in self._columns]
        keys, values = listed(labels[: len(shape.by)]), listed(labels[len(shape.by) :])
        if shape.is_grouped:
            return f"{values} by {keys}" if keys and values else values or f"Distinct {keys}"
        if shape.order:
            end = "Highest" if shape.order[0].descending else "Lowest"
            each = f" for each {listed([words.of(key) for key in shape.within])}" if shape.within else ""
            return f"{end} {f'{shape.limit} ' if shape.limit else ''}by {words.of(shape.order[0].formula)}{each}"
        tests = [words.condition(test) for test in self._asked]
        return (
            f"Rows where {listed(tests)}"
            if tests and self._compiled.query.only_filters
            else f"Rows of {self._scope.base.name}"
            if len(labels) > 4
            else listed(labels)
        )

    def _cut(self, data: pa.Table) -> int:
        """How many of the sorted rows to keep. A few that tie at the cut are all kept."""
        limit, keys = self._shape.limit, self._compiled.sort_keys
        values = rows_of(data.select(list(dict.fromkeys(keys)))) if self._shape.order else []
        if len(values) <= limit or not _same(values[limit], values[limit - 1]):
            return limit
        tied = [at for at, value in enumerate(values) if _same(value, values[limit - 1])]
        column = next((column for column in self._columns if column.name == keys[0]), None)
        at = f" at {format_cell(values[limit][0], column)}" if column else ""
        if tied[-1] - limit >= MAX_TIED:
            self._scope.note(f"More than {MAX_TIED} others tie{at} and are not shown, so the cut is arbitrary.")
            return limit
        self._scope.note(f"{len(tied)} tie{at} for place {tied[0] + 1}; all are shown.")
        return tied[-1] + 1

    def _note_groups(self, data: pa.Table) -> None:
        scope, shape, columns = self._scope, self._shape, self._columns
        within = [c for part, c in zip(shape.parts, columns, strict=True) if part.formula in shape.within]
        if within and shape.limit:
            sizes = Counter(
                ", ".join(map(format_cell, row, within)) for row in rows_of(data.select([c.name for c in within]))
            )
            if crowded := [label for label, size in sizes.items() if size > shape.limit]:
                scope.note(f"There is a tie at the cut in {listed(crowded[:5])}; all tied rows are shown.")
        if not shape.is_grouped:
            return
        for name, column in self._compiled.blank_counts.items():
            if blanks := sum(filter(None, data[name].to_pylist())):
                scope.note(f"Skipped {counted(int(blanks), 'row')} with a blank {column.label}.")
        tiny = sum((size or 0) < TINY_GROUP for size in data[GROUP_SIZE].to_pylist())
        averaged = any(column.function in AVERAGES for column in columns[len(shape.by) :][:1])
        if averaged and tiny and shape.by and scope.base.rows >= 10 * TINY_GROUP:
            scope.note(
                f"{counted(tiny, 'group')} here {'rests' if tiny == 1 else 'rest'} on fewer than {TINY_GROUP} rows."
            )
        for key, column in zip(shape.keys, columns, strict=False):
            dates = (calendar_of(scope, key) or (key,))[0]
            profile = scope.profile(dates)
            if profile and profile.low and column.period not in ("", "day", scope.column(dates).period):
                days = sorted(set(filter(None, data[column.name].to_pylist())))
                periods = [Period.around(day, column.period) for day in days]
                for note in partial_period_notes(
                    profile.low, profile.high, profile.distinct, periods, scope.column(dates).label
                ):
                    scope.note(note)

    def _note_joins(self) -> None:
        scope, workspace = self._scope, self._workspace
        used = {c.table for tree in self._shape.formulas() for c in columns_in(tree)}
        only_tested = {
            n.expressions[0].text("table") for t in self._shape.formulas() for n in t.walk() if ours(n) == "has"
        }
        for rows in dict.fromkeys(rows for table in sorted(used) for rows in scope.way_to(table)):
            hop = scope.hops[rows]
            scope.premises |= key_premise(hop.link)
            if (
                sum(
                    {other.table, other.parent} == {hop.link.table, hop.link.parent}
                    for other in workspace.relationships
                )
                > 1
            ):
                scope.note(f"Several keys join these tables. This uses {hop.link}.")
            if hop.looks_up and hop.fans_out:
                scope.note(f"{hop.table.name} has repeated values of {hop.keys[0][1].label}.")
            blank_keys = any(not (profile := workspace.profile(key)) or profile.blanks for key, _ in hop.keys)
            if hop.looks_up and (hop.link.matched < 1 or blank_keys) and rows not in only_tested:
                self._note_unmatched(rows)

    def _note_unmatched(self, rows: str) -> None:
        scope, hop = self._scope, self._scope.hops[rows]
        match = exp.select("1").from_(exp.table_(hop.table.name, alias=rows)).where(key_test(hop, rows))
        own = [
            t for t in self._asked if {c.table for c in columns_in(t)} == {hop.start} and hop.start == scope.base.name
        ]
        source: exp.Expr = exp.table_(scope.relation(hop.start).name, alias=hop.start)
        if own:
            whole = compile_query(
                self._workspace, Query(table=scope.base.name, show="*", where=self._own_conditions(own)), scope.base
            )
            source = whole.visible.subquery(hop.start)
        sums = [bare(p.formula).this for p in self._shape.show if isinstance(bare(p.formula), exp.Sum)]
        amount = next((c for c in sums if isinstance(c, exp.Column) and c.table == hop.start), None)
        total = build("SUM($x)", x=amount) if amount else exp.null()
        count, held = self._workspace.fetch(
            exp.select("COUNT(*)", total).from_(source).where(exp.not_(exp.Exists(this=match)))
        )[0]
        if count:
            holding = (
                f", with {scope.column(amount).label} of {format_cell(held, scope.column(amount))}," if amount else ""
            )
            tested = any(c.table == rows for test in self._asked for c in columns_in(test))
            fate = "so the conditions on it cannot be told" if tested else "and so blanks for its columns"
            scope.note(f"{counted(count, 'row')}{holding} had no match in {spoken(hop.table.name)}, {fate}.")

    def _own_conditions(self, tests: list[exp.Expr]) -> str:
        return text_of(exp.and_(*(spelled(self._scope, test) for test in tests)))


def _same(first: list[Any], second: list[Any]) -> bool:
    """Two sums of the same floats can differ in their last digit."""
    return all(
        math.isclose(a, b, rel_tol=1e-12) if isinstance(a, float) and isinstance(b, float) else a == b
        for a, b in zip(first, second, strict=True)
    )
