"""Copy a workspace that is in use, for work that must leave it as it is."""

from contextlib import closing
from pathlib import Path

from ..database import BATCH_ROWS
from ..names import quoted
from .stored import COPY_PREFIX
from .workspace import Workspace, open_workspace

TABLES = """
SELECT schema_name, table_name, sql FROM duckdb_tables()
WHERE NOT temporary AND schema_name != 'tabletrace' AND NOT starts_with(table_name, ?)
"""
VIEWS = "SELECT view_name, sql FROM duckdb_views() WHERE NOT internal AND NOT temporary ORDER BY schema_name = 'main'"


def copy_workspace(workspace: Workspace, folder: Path) -> None:
    """Fill an empty folder with the tables, the results and all that is known of them, but not the uploaded files.

    The rows go through Arrow: opening the live file would drop DuckDB's lock on it.
    """
    with (
        closing(open_workspace(folder, workspace.database.limits)) as copy,
        workspace.change() as source,
        copy.change() as target,
    ):
        for schema, name, create in source.cursor.execute(TABLES, [COPY_PREFIX]).fetchall():
            table = f"{quoted(schema)}.{quoted(name)}"
            target.cursor.execute(create)
            target.cursor.register("_incoming", source.cursor.sql(f"FROM {table}").to_arrow_reader(BATCH_ROWS))
            target.cursor.execute(f"INSERT INTO {table} FROM _incoming")
        views = source.cursor.execute(VIEWS).fetchall()
        # In this order, each view comes after those that it reads.
        for name in [*sorted(source.tables, key=lambda name: bool(source.tables[name].parts)), *source.results]:
            for create in [create for view, create in views if view == name]:
                target.cursor.execute(create)
        for loaded in source.tables.values():
            target.put_table(loaded)
        for result in source.results.values():
            target.put_result(result)
        target.learn(**dict(source.knowledge))
