"""Formulas that are kept under a name, or as a column. Each is tried on the data first."""

from dataclasses import replace

from sqlglot import exp

from tabletrace.workspace import Column, Definition, QueryError, Relation, Workspace, name_words, quoted

from .compiler import compile_shape, prepared
from .formulas import is_figure, ours, own_level, text_of
from .kinds import kind_of
from .model import Query
from .names import resolve, spelled
from .running import plainly
from .shape import Part
from .words import Words


def check_definition(workspace: Workspace, definition: Definition) -> None:
    """Raises QueryError if a name in it is not there, or if it leads back to itself."""
    resolve(workspace, Query(table=definition.table, show=(quoted(definition.name),)))


def definition_of(workspace: Workspace, name: str, formula: str, table: str = "") -> Definition:
    """Raises QueryError unless the formula runs, and every value that it names is in the data."""
    trial = Definition(name=name, table=table, formula=formula, meaning=formula)
    others = [found for found in workspace.definitions if name_words(found.name) != name_words(name)]
    scope, shape = resolve(workspace.with_definitions(others), Query(table=table, show=(formula,)))
    if len(shape.show) != 1 or shape.show[0].alias:
        raise QueryError("A definition is one formula, such as sum(profit) / sum(sales).")
    tree = shape.show[0].formula
    trial = trial.model_copy(update={"table": scope.base.name, "formula": text_of(spelled(scope, tree))})
    check_definition(workspace.with_definitions([*others, trial]), trial)
    ready = prepared(scope, shape, strict=True)
    # Figures along time and shares need the groups of a question, so only their parts can be tried here.
    if not any(
        ours(node) in ("share", "running", "moving", "previous", "change", "growth") for node in own_level(tree)
    ):
        try:
            workspace.read(compile_shape(scope, ready, Query()).visible, 1)
        except QueryError as error:
            raise QueryError(plainly(str(error))) from error
    kind = "figure" if is_figure(tree) else "condition" if kind_of(scope, tree) == "boolean" else "value"
    words = Words(scope, ready).of(ready.show[0].formula if ready.show else tree)
    meaning = f"rows of {trial.table} where {words}" if kind == "condition" else words
    return trial.model_copy(update={"meaning": meaning, "kind": kind})


def computed_column(workspace: Workspace, source: Relation, label: str, formula: str) -> tuple[exp.Select, Column]:
    """The rows of `source` with one more column, and that column."""
    # Earlier cleaning steps may have changed the rows since the table was profiled.
    source = Relation(
        name=source.name, rows=source.rows, columns=[column.but(origin=None) for column in source.columns]
    )
    scope, shape = resolve(workspace, Query(show=("*", formula)), source)
    added = shape.show[-1].formula
    if len(shape.show) != len(source.columns) + 1 or is_figure(added):
        raise QueryError(
            "A column needs one formula with a value for each row. Put a total in per(), as in per(sum(amount))."
        )
    shape = replace(shape, show=(*shape.show[:-1], Part(added, label)))
    compiled = compile_shape(scope, prepared(scope, shape, strict=True), Query())
    try:
        workspace.read(compiled.visible, 1)
    except QueryError as error:
        raise QueryError(plainly(str(error))) from error
    return compiled.visible, compiled.columns[-1]
