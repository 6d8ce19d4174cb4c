"""Compute a column again as a stored cleaning step did, where there is no compiler of formulas at hand."""

import sqlglot
from sqlglot import exp

from ..catalog.tables import CleaningStep, Table
from ..catalog.workspace import Workspace
from ..schema import Column, Relation
from ..sql import select
from .rewrites import Computed, Formulas


def formula_of(step: CleaningStep, table: Table) -> Formulas:
    """`table` is the one that the step was made for."""

    def compute(_: Workspace, source: Relation, label: str, formula: str) -> Computed:
        query = sqlglot.parse_one(step.sql, read="duckdb", into=exp.Select)
        for rows in [rows for rows in query.find_all(exp.Table) if rows.name == table.name]:
            rows.replace(select(source.name).subquery(rows.alias_or_name))
        added = query.expressions[-1]
        kept = [exp.column(column.name) for column in source.columns]
        column = table.find(added.alias_or_name) or Column(name=added.alias_or_name, label=label)
        return query.select(*kept, added, append=False), column

    return compute
