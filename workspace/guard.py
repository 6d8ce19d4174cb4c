"""The parse-tree check that every query passes before it runs."""

from collections.abc import Collection
from typing import Any

from .errors import QueryError

READ_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
# These outlast the time limit, outgrow the memory limit, or read the host or the catalog.
DENIED_FUNCTIONS = {
    *("sleep_ms", "repeat", "range", "generate_series", "list_resize", "array_resize", "bitstring"),
    *("getenv", "getvariable", "current_setting", "nextval", "setval", "write_log", "json_serialize_plan"),
}
READ_ONLY = "Only a single read-only SELECT can run."


def tables_read(tree: dict[str, Any], known: Collection[str]) -> list[str]:
    """The known tables that a query reads, from DuckDB's own parse of it. Refuses anything but plain reading."""
    if tree["error"]:
        raise QueryError(f"Syntax error: {tree['error_message']}" if tree["error_type"] == "parser" else READ_ONLY)
    if len(tree["statements"]) != 1:
        raise QueryError(READ_ONLY)
    found: dict[str, None] = {}
    pending: list[tuple[Any, frozenset[str]]] = [(tree["statements"], frozenset())]
    while pending:
        node, defined = pending.pop()
        if isinstance(node, list):
            pending.extend((child, defined) for child in reversed(node))
        elif isinstance(node, dict):
            # A CTE's name counts only after its definition, so it cannot stand in for a system view.
            for cte in node.get("cte_map", {}).get("map", []):
                pending.append((cte["value"], defined))
                defined |= {cte["key"].lower()}
            if node.get("type") == "RECURSIVE_CTE_NODE":
                pending.append((node["right"], defined | {node["cte_name"].lower()}))
                node = {**node, "right": None}
            if node.get("type") == "BASE_TABLE":
                path = [node[part] for part in ("catalog_name", "schema_name", "table_name") if node.get(part)]
                name = ".".join(path).lower()
                if name in known and name not in defined:
                    found[name] = None
                elif name not in defined or len(path) > 1:
                    raise QueryError(f"There is no table {name!r}. The tables are: {', '.join(known) or 'none'}.")
            pending.extend((child, defined) for child in reversed(_allowed_children(node)))
    return list(found)


def _allowed_children(node: dict[str, Any]) -> list[Any]:
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in READ_NODES:
        raise QueryError(READ_ONLY)
    if kind == "SHOW_REF" and not node.get("query"):
        raise QueryError("SHOW is not available. Use the lookup tool, or DESCRIBE a table.")
    if kind == "TABLE_FUNCTION":
        name = node["function"].get("function_name", "").lower()
        if name not in TABLE_FUNCTIONS:
            raise QueryError(f"The table function {name} is not allowed. Query the loaded tables only.")
        node = {**node, "function": {**node["function"], "function_name": ""}}
    name = str(node.get("function_name", "")).lower()
    if name in DENIED_FUNCTIONS or name.startswith("pg_"):
        raise QueryError(f"The function {name} is not allowed.")
    return [child for key, child in node.items() if key != "cte_map" and isinstance(child, dict | list)]
