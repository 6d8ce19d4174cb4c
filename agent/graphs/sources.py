"""Point a call at other tables or results than it names: a plan's cleaned copy, or a result made anew."""

from typing import Any

from sqlglot import exp

from tabletrace.tools import CLEAN_COPY, TOOLS, parse_sql
from tabletrace.workspace import Result, name_words, render

from ..run import Call, Run

SOURCES = ("source", "left", "right")


def _tree(arguments: dict[str, Any]) -> exp.Expr | None:
    return parse_sql(arguments["query"]) if isinstance(arguments.get("query"), str) else None


def sources_in(arguments: dict[str, Any]) -> set[str]:
    tree = _tree(arguments)
    named = {value for key in SOURCES if isinstance(value := arguments.get(key), str)}
    return named | ({table.name.lower() for table in tree.find_all(exp.Table)} if tree else set())


def redirected(arguments: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    changed = {
        key: names.get("_".join(name_words(value.removesuffix(".csv"))), names.get(value, value))
        if key in SOURCES and isinstance(value, str)
        else value
        for key, value in arguments.items()
    }
    if (tree := _tree(arguments)) and not sources_in({"query": arguments["query"]}).isdisjoint(names):
        tree = tree.copy()
        defined = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        for table in list(tree.find_all(exp.Table)):
            if table.name.lower() in names.keys() - defined:
                table.replace(exp.table_(names[table.name.lower()], alias=table.alias_or_name))
        changed["query"] = render(tree)
    return changed


def on_copies(run: Run, call: Call) -> dict[str, Any]:
    if not run.copies:
        return call.arguments
    tool = {**TOOLS, CLEAN_COPY.name: CLEAN_COPY}.get(call.tool)
    implied = tool and "source" in tool.arguments.model_fields and len(run.workspace.tables) == 1
    arguments = call.arguments | (
        {"source": next(iter(run.copies))} if implied and not call.arguments.get("source") else {}
    )
    return redirected(arguments, run.copies)


def note_copy(copies: dict[str, str], tool: str, result: Result | None) -> None:
    """A cleaned copy of a table, or of its copy, now stands in for it. One of any other result is just a result."""
    if tool == CLEAN_COPY.name and result and len(result.versions) == 1:
        (table,) = result.versions
        if result.inputs == [copies.get(table, table)]:
            copies[table] = result.name
