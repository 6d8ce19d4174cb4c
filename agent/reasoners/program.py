"""Answer a typed query with tool calls, each building on the result before it."""

from dataclasses import replace
from typing import Any

from tabletrace.tools import Period, obvious_chart
from tabletrace.workspace import (
    Column,
    QueryError,
    Relation,
    Workspace,
    build,
    join_path,
    listed,
    named,
    render,
    select,
)

from ..answers.narration import narrate_observation, narrate_overview
from ..events import Observation
from ..reader.linker import table_of
from ..reader.parsed import Amount, Query, Test
from ..run import Call, Finish
from .stepwise import Steps

STATISTICS_ONLY = ("median", "std")


def answer_queries(workspace: Workspace, queries: list[Query], preface: str = "") -> Steps[Finish]:
    """`preface` goes before the first thought."""
    sentences, results, notes = [], [], []
    for index, query in enumerate(queries):
        program = Program(workspace, query, preface * (not index))
        observation = yield from program.steps()
        assert observation.result is not None
        sentences.append(program.answer(observation))
        results.append(observation.result.name)
        notes += query.notes
    warnings = [warning for query in queries for warning in query.warnings]
    return Finish(" ".join(sentences), results=results, notes=notes, warnings=warnings, composed=True)


class Program:
    def __init__(self, workspace: Workspace, query: Query, preface: str = "") -> None:
        self._workspace, self._query, self._preface = workspace, query, preface
        self._links = query.keys + workspace.relationships
        self._source: Relation = workspace.tables[query.table]
        self._joined = [query.table]
        self._last: tuple[str, dict[str, Any]] = "", {}

    def _call(self, tool: str, thought: str, **arguments: Any) -> Steps[Observation]:
        arguments = {
            name: value for name, value in arguments.items() if value not in ("", [], False, "none") or name == "n"
        }
        thought, self._preface = f"{self._preface}\n{thought}".strip(), ""
        observation: Observation = yield Call(tool, arguments, thought)
        self._source, self._last = observation.result or self._source, (tool, arguments)
        return observation

    def _name(self, column: Column | None) -> str:
        """What the column is called in the current source, since a join may have renamed it."""
        if column is None:
            return ""
        return next((other.name for other in self._source.columns if other.origin == column.origin), column.name)

    def _names(self, columns: list[Column]) -> list[str]:
        return [self._name(column) for column in columns]

    def _conditions(self, tests: list[Test]) -> list[dict[str, Any]]:
        return [{"column": self._name(t.column), "operator": t.operator, "values": list(t.values)} for t in tests]

    def steps(self) -> Steps[Observation]:
        query = self._query
        tests = yield from self._settled_tests()
        observation = None
        for test in [test for test in tests if test.against]:
            yield from self._join(self._joined, [table_of(test.column)])
            observation = yield from self._compare_columns(test)
            tests.remove(test)
        if query.absent:
            observation = yield from self._without([test for test in tests if table_of(test.column) != query.table])
            tests = [test for test in tests if table_of(test.column) == query.table]
        elsewhere = query.columns() if not query.absent else replace(query, tests=tests).columns()
        others = [*query.inner_joins, *map(table_of, elsewhere)]
        own_tests = tests and all(table_of(test.column) == query.table for test in tests)
        if own_tests and set(others) != {query.table} and not (query.shown or query.absent or query.inner_joins):
            # Filtering first keeps the join's account of unmatched rows to those that the answer is about.
            observation, tests = (yield from self._filter(tests, listing=False)), []
            if not self._source.rows:
                return observation
        yield from self._join(self._joined, others)
        if query.without:
            observation = yield from self._lacking(*query.without)
        if query.describe:
            column = self._name(query.shown[0] if query.shown else None)
            return (
                yield from self._call(
                    "lookup", f"I will look at what {query.table} holds.", source=query.table, column=column
                )
            )
        listing = bool(query.shown) and not (query.analysis or query.rank_by)
        if tests or listing:
            observation = yield from self._filter(tests, listing)
        if observation and (listing or not self._source.rows):
            return observation
        if query.chart and (query.chart.get("x") or query.chart.get("y")):
            return (yield from self._chart(query.chart))
        observation = yield from self._compute()
        if query.chart and observation.result and (picture := obvious_chart(*self._last, observation.result)):
            chart = yield from self._chart(picture | {name: value for name, value in query.chart.items() if value})
            return observation.model_copy(update={"chart": chart.chart})
        return observation

    def _settled_tests(self) -> Steps[list[Test]]:
        """The tests, once any that depend on another result have their values."""
        query, tests = self._query, []
        for test in query.tests:
            if test.against_mean:
                mean = Query(table_of(test.column), amounts=[Amount("mean", test.column)])
                result = (yield from Program(self._workspace, mean).steps()).result
                assert result is not None
                test = replace(test, values=(str(result.preview[0][0]),))
            tests.append(test)
        if ranking := query.winner_of:
            result = (yield from Program(self._workspace, ranking).steps()).result
            assert result is not None
            for at, column in enumerate(ranking.groups or ranking.shown[:1]):
                cells, grain = [row[at] for row in result.preview], result.columns[at].period
                values = [Period.around(cell, grain).code if grain else str(cell) for cell in cells]
                if grain == "week":
                    raise QueryError("I cannot follow up on a week yet. Name its dates.")
                tests.append(Test(column, "=", tuple(values)))
        return tests

    def _join(self, joined: list[str], tables: list[str]) -> Steps[None]:
        for table in tables:
            for link in join_path(self._links, joined, table) or []:
                ends = sorted(link.ends, key=lambda end: end[0] not in joined)
                ours, (other, theirs) = self._workspace.tables[ends[0][0]].column(ends[0][1]), ends[1]
                yield from self._call(
                    "join",
                    f"Some of this is in {other}, which joins on {link}.",
                    left=self._source.name,
                    right=other,
                    left_on=self._name(ours),
                    right_on=theirs,
                    keep="matched" if self._query.inner_joins or self._query.shown else "",
                )
                joined.append(other)

    def _without(self, tests: list[Test]) -> Steps[Observation]:
        query = self._query
        path = join_path(self._links, [query.table], query.absent)
        if not path:
            raise QueryError(f"No known key joins {query.table} to {query.absent}.")
        (_, ours), (neighbour, theirs) = sorted(path[0].ends, key=lambda end: end[0] != query.table)
        self._source = self._workspace.tables[neighbour]
        key = self._source.column(theirs)
        yield from self._join([neighbour], [table_of(test.column) for test in tests])
        if tests:
            yield from self._filter(tests, listing=False)
        thought = f"I need the rows of {query.table} that have no match in {query.absent}."
        keys = {"left_on": ours, "right_on": self._name(key)}
        return (
            yield from self._call(
                "join", thought, left=query.table, right=self._source.name, keep="without_match", **keys
            )
        )

    def _compare_columns(self, test: Test) -> Steps[Observation]:
        left, right = (self._source.column(self._name(column)) for column in (test.column, test.against))
        sql = select(self._source.name).where(build(f"$a {test.operator} $b", a=left, b=right))
        return (yield from self._call("sql", f"I will compare {left.label} with {right.label}.", query=render(sql)))

    def _lacking(self, column: Column, tests: list[Test]) -> Steps[Observation]:
        whole, key = self._source.name, self._name(column)
        yield from self._filter(tests, listing=False)
        thought = f"I need each {column.label} that has none of those rows."
        keys = {"left_on": key, "right_on": key}
        return (
            yield from self._call("join", thought, left=whole, right=self._source.name, keep="without_match", **keys)
        )

    def _filter(self, tests: list[Test], listing: bool) -> Steps[Observation]:
        query = self._query
        thought = f"I need only the rows that match on {listed(list(dict.fromkeys(t.column.label for t in tests)))}."
        repeats = any(column.row_key and column.name in self._names(query.shown) for column in self._source.columns)
        return (
            yield from self._call(
                "filter",
                thought if tests else f"I will list {listed([column.label for column in query.shown])}.",
                source=self._source.name,
                conditions=self._conditions(tests),
                match="any" if query.any_test else "",
                columns=self._names(query.shown) if listing else [],
                distinct=listing
                and (query.distinct or (repeats and not any(c.role == "measure" for c in query.shown))),
            )
        )

    def _chart(self, chart: dict[str, Any]) -> Steps[Observation]:
        arguments = {name: self._name(value) if isinstance(value, Column) else value for name, value in chart.items()}
        if arguments.get("function") == "auto":
            del arguments["function"]
        if "y" not in arguments and arguments["kind"] != "histogram" and (key := self._row_key()):
            arguments |= {"y": key, "function": "count"}
        return (
            yield from self._call(
                "chart", f"I will draw a {arguments['kind']} chart.", **{"source": self._source.name, **arguments}
            )
        )

    def _row_key(self) -> str:
        """After a join that repeats the query's own rows, the column by which to count them."""
        own = [column for column in self._source.columns if table_of(column) == self._query.table]
        return own[0].row_key if own and not self._query.inner_joins else ""

    def _measure(self, amount: Amount) -> dict[str, Any]:
        measure: dict[str, Any] = {"function": amount.function}
        if name := self._name(amount.column) or self._row_key():
            measure["column"] = name
        return measure | ({"percentile": amount.percentile} if amount.function == "percentile" else {})

    def _compute(self) -> Steps[Observation]:
        query, source = self._query, self._source.name
        if query.analysis:
            return (yield from self._analysis())
        if query.rank_by:
            thought = f"I will rank the rows by {query.rank_by.label}, {query.order} first."
            arguments = {
                "by": self._name(query.rank_by),
                "within": self._name(query.within),
                "columns": self._names(query.shown),
            }
            return (yield from self._call("top", thought, source=source, n=query.limit, order=query.order, **arguments))
        measures = [self._measure(amount) for amount in query.amounts]
        what = listed([_in_words(amount) for amount in query.amounts])
        splits = [query.grain if c.temporal and query.grain != "none" else c.label for c in query.groups + query.per]
        by = f" for each {listed(splits)}" if splits else ""
        if query.share_tests:
            what += ", and the share of it that matches" + "," * bool(splits)
        plain = not (query.share or query.share_tests or query.change or query.per or query.ratio or query.having)
        functions = [amount.function for amount in query.amounts]
        if plain and not query.groups and set(functions) & set(STATISTICS_ONLY):
            columns = list(dict.fromkeys(measure.get("column") for measure in measures))
            if len(columns) == 1 and not {"percentile", "count_distinct", "count"} & set(functions):
                return (
                    yield from self._call(
                        "statistics", f"I need {what}.", source=source, columns=columns, statistics=functions
                    )
                )
        if plain and query.limit and len(measures) == 1 and functions != ["percentile"]:
            ranking = {
                "by": measures[0].get("column", ""),
                "function": functions[0],
                "group_by": self._names(query.groups),
            }
            ranking |= {
                "grain": query.grain,
                "within": self._name(query.within),
                "n": query.limit,
                "order": query.order,
            }
            return (yield from self._call("top", f"I will rank by {what}{by}.", source=source, **ranking))
        if query.within:
            raise QueryError("I can rank within groups by one plain figure only.")
        later = bool(query.per or query.ratio or query.having)
        observation = yield from self._call(
            "aggregate",
            f"I need {what}{by}.",
            source=source,
            measures=measures,
            group_by=self._names(query.groups + query.per),
            grain=query.grain,
            share=query.share,
            share_where=self._conditions(query.share_tests),
            change=query.change,
            sort="" if later else {"highest": "descending", "lowest": "ascending"}.get(query.order, ""),
            limit=0 if later else query.limit,
        )
        return (yield from self._second_stage(observation)) if later else observation

    def _second_stage(self, observation: Observation) -> Steps[Observation]:
        query, columns = self._query, self._source.columns
        groups, value = columns[: len(query.groups)], columns[len(query.groups + query.per)]
        if query.per:
            measures = [{"function": query.outer, "column": value.name}]
            thought = f"Now the {query.outer} of those."
            observation = yield from self._call(
                "aggregate", thought, source=self._source.name, measures=measures, group_by=[g.name for g in groups]
            )
        if query.ratio:
            divisor = columns[len(groups) + 1]
            per, scale = ("as_percent_of", "100 * ") if query.in_percent else ("per", "")
            name = f"{value.name}_{per}_{divisor.name}".replace("total_", "")
            ratio = build(f"{scale}$a / NULLIF($b, 0)", a=value, b=divisor)
            sql = select(self._source.name, *groups, named(ratio, name))
            observation = yield from self._call("sql", "Now I divide the one total by the other.", query=render(sql))
        if query.having:
            condition = {"column": value.name, "operator": query.having[0], "values": list(query.having[1])}
            observation = yield from self._call(
                "filter",
                "Now only the groups that pass.",
                source=self._source.name,
                conditions=[condition],
                columns=[group.name for group in groups] * (query.lead == "names"),
            )
        if query.count_groups:
            observation = yield from self._call("aggregate", "Now I count them.", source=self._source.name)
        elif query.order and groups and self._source.rows:
            by = self._source.columns[len(groups)].name
            observation = yield from self._call(
                "top", "Now I rank them.", source=self._source.name, by=by, n=query.limit, order=query.order
            )
        return observation

    def _analysis(self) -> Steps[Observation]:
        query = self._query
        single = query.analysis in ("outliers", "skew")
        return (
            yield from self._call(
                "statistics",
                f"This calls for statistics: {query.analysis.replace('_', '-')}.",
                source=self._source.name,
                analysis="summary" if single else query.analysis,
                columns=self._names(query.shown),
                group_by=self._name(query.groups[0] if query.groups else None),
                statistics=[query.analysis] * single,
                method=query.method * (query.method != "pearson"),
            )
        )

    def answer(self, observation: Observation) -> str:
        query = self._query
        if query.describe and not query.shown:
            return narrate_overview(self._workspace.tables[query.table])
        return narrate_observation(self._workspace, observation, query.noun, query.lead)


def _in_words(amount: Amount) -> str:
    words = {
        "sum": "total",
        "count_distinct": "number of distinct",
        "std": "standard deviation of",
        "min": "lowest",
        "max": "highest",
    }
    return (
        f"the {words.get(amount.function, amount.function)} {amount.column.label}"
        if amount.column
        else "the number of rows"
    )
