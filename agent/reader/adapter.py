"""From what the grammar parsed to a query."""

from dataclasses import replace
from typing import Any, cast

from tabletrace.query import Query, compile_query, writing
from tabletrace.workspace import Column, Workspace, quoted, traits_of

from ..reading import Lead, Reading
from . import parsed
from .linker import table_of


def reading_of(workspace: Workspace, found: parsed.Query) -> Reading:
    return _Adapter(workspace, found).reading()


def condition_of(workspace: Workspace, table: str, tests: list[parsed.Test]) -> str:
    return _Adapter(workspace, parsed.Query(table, tests))._where()


class _Adapter:
    def __init__(self, workspace: Workspace, found: parsed.Query) -> None:
        self._workspace, self._found = workspace, found

    def _name(self, column: Column) -> str:
        table = table_of(column)
        if column.function == parsed.DEFINED:
            return quoted(column.label)
        chosen = [link.column for link in self._found.keys if link.parent == table != self._found.table]
        return f"{chosen[0] if chosen else table}.{column.name}"

    def _test(self, test: parsed.Test) -> str:
        name = self._name(test.column)
        if test.column.function == parsed.DEFINED and test.column.kind == "boolean":
            return name
        if test.against or test.against_mean:
            return f"{name} {test.operator} {self._name(test.against) if test.against else f'per(avg({name}))'}"
        return writing.condition(name, test.operator, test.values)

    def _all(self, tests: list[parsed.Test], joiner: str = " AND ") -> str:
        return joiner.join(f"({self._test(test)})" for test in tests)

    def _where(self) -> str:
        found = self._found
        own = [test for test in found.tests if not found.absent or table_of(test.column) == found.table]
        tests = [self._all(own, " OR " if found.any_test else " AND ")]
        if found.absent:
            others = self._all([test for test in found.tests if test not in own])
            tests.append(f"NOT has({found.absent}{f', {others}' if others else ''})")
        if found.without:
            tests.append(f"per(count_if({self._all(found.without[1])}), {self._name(found.without[0])}) = 0")
        if ranking := found.winner_of:
            tests.append(_Adapter(self._workspace, replace(ranking, table=found.table))._winners())
        return " AND ".join(f"({test})" for test in tests if test)

    def _winners(self) -> str:
        found = self._found
        keys = self._keys(found.groups) or [self._name(found.shown[0])]
        end = "max" if found.order == "highest" else "min"
        figure = f"{end}({self._name(found.rank_by)})" if found.rank_by else self._figures()[0]
        figure += f" FILTER (WHERE {where})" if (where := self._where()) else ""
        return f"{'top' if end == 'max' else 'bottom'}(({', '.join(keys)}), {figure}, {found.limit or 1})"

    def _keys(self, columns: list[Column]) -> list[str]:
        grain = self._found.grain
        return [
            f"period({self._name(c)}, '{grain}')" if c.temporal and grain != "none" else self._name(c) for c in columns
        ]

    def _figure(self, amount: parsed.Amount) -> str:
        column, function = amount.column, amount.function
        if column and function in ("sum", "mean"):
            table = self._workspace.tables[table_of(column)]
            if column.function == parsed.DEFINED:
                function = "auto" if function == "sum" or column.nature == "rate" else function
            elif (traits := traits_of(self._workspace, table)).ratio(column) or (
                function == "sum" and traits.level(column)
            ):
                function = "auto"
        return writing.figure(function, self._name(column) if column else "", amount.percentile)

    def _figures(self) -> list[str]:
        found = self._found
        figures = [self._figure(amount) for amount in found.amounts] or ["count(*)"]
        first = figures[0]
        if found.ratio:
            return [f"{'100 * ' if found.in_percent else ''}{first} / {figures[1]}"]
        if found.share_tests:
            test = self._all(found.share_tests)
            return [f"share({first}, {test})", f"{first} FILTER (WHERE {test})", *figures]
        return (
            figures
            + ([f"share({first})"] if found.share else [])
            + ([f"change({first})", f"growth({first})"] if found.change else [])
        )

    def reading(self) -> Reading:
        found = self._found
        place = int(found.lead.removeprefix("place ")) if found.lead.startswith("place ") else 0
        lead = cast("Lead", "" if place else found.lead)
        rows = Query(table=found.table, show=("*",), where=self._where())
        reading = Reading(
            rows, noun=found.noun, lead=lead, place=place, notes=tuple(found.notes), warnings=tuple(found.warnings)
        )
        if found.describe:
            return replace(reading, tool="lookup", arguments={"column": found.shown[0].name} if found.shown else {})
        chart = {
            k: self._name(v) if isinstance(v, Column) else v for k, v in (found.chart or {}).items() if v != "auto"
        }
        if chart.get("x") or chart.get("y"):
            return replace(reading, tool="chart", arguments=chart)
        if found.analysis:
            return replace(reading, tool="statistics", arguments=self._analysis())
        return replace(reading, query=self._query(rows), tool="chart" if found.chart else "", arguments=chart)

    def _analysis(self) -> dict[str, Any]:
        found = self._found
        single = found.analysis in ("outliers", "skew")
        return {
            "analysis": "summary" if single else found.analysis,
            "columns": list(map(self._name, found.shown)),
            "group_by": self._name(found.groups[0]) if found.groups else "",
            "statistics": [found.analysis] if single else [],
            "method": "" if found.method == "pearson" else found.method,
        }

    def _query(self, rows: Query) -> Query:
        found = self._found
        down, within = " DESC" if found.order == "highest" else "", self._keys([found.within] if found.within else [])
        shown = list(map(self._name, found.shown))
        if found.rank_by:
            key = self._name(found.rank_by)
            show = list(dict.fromkeys([*within, *shown, key])) if shown else "*"
            return rows.but(show=show, order=key + down, limit=found.limit, within=within)
        if found.shown:
            return rows.but(show=(), by=shown) if found.distinct else rows.but(show=shown)
        figures, keys = self._figures(), self._keys(found.groups)
        query, ranked = rows.but(show=figures, by=keys), figures[-1 if found.change else 0]
        if found.per:
            inner = rows.but(show=figures[:1], by=[*keys, *self._keys(found.per)])
            names = [column.name for column in compile_query(self._workspace, inner).columns]
            ranked = writing.figure(found.outer, names[-1])
            query = Query(table=inner, show=(ranked,), by=tuple(names[: len(keys)]))
        if found.having:
            query = query.but(
                having=writing.condition(ranked, *found.having), show=() if found.lead == "names" else query.show
            )
        if found.count_groups:
            return Query(table=query, show=("count(*)",))
        return query.but(order=ranked + down, limit=found.limit, within=within) if found.order and keys else query
