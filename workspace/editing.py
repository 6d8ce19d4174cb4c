"""Every change to the loaded tables: loading, reading again, cleaning, describing, linking and removing."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import IO, Literal
from uuid import uuid4

from .catalog.profile import profile_columns, role_of
from .catalog.relationships import best_named, guess_links, infer_links, measure_link
from .catalog.stored import Change
from .catalog.tables import Cleaning, CleaningStep, Privacy, Relationship, Table
from .catalog.workspace import Workspace
from .cleaning.rewrites import Formulas
from .cleaning.working_copy import WorkingCopy
from .errors import IntakeError, QueryError
from .intake import Incoming, Progress, limits, read_file
from .names import quoted, safe_name
from .privacy import hidden_in
from .receipt import ReadOptions
from .schema import Column, Nature, Relation, Role


def _silent(fraction: float, doing: str) -> None:
    pass


def load(
    workspace: Workspace,
    source: Path | IO[bytes],
    file: str,
    options: ReadOptions,
    progress: Progress | None = None,
    *,
    part: str | None = None,
    table: str = "",
) -> list[Table]:
    """Add the file's tables: all of them, or none. `part` picks one of them, and `table` names it."""
    upload = workspace.folder / "uploads" / uuid4().hex
    try:
        with _naming(file):
            _copy(source, upload)
            with _scratch(workspace) as scratch, workspace.change() as change:
                found = read_file(upload, options, scratch, change.cursor, progress or _silent, part)
                tables = []
                for incoming in found:
                    name = _table_name(table or (incoming.receipt.part if len(found) > 1 else file), change)
                    tables.append(_store(change, incoming, name, file, upload.name, options))
                return tables
    except BaseException:
        upload.unlink(missing_ok=True)
        raise


def read_again(workspace: Workspace, name: str, options: ReadOptions, progress: Progress | None = None) -> Table:
    """Read a table's file with other choices. Its cleaning steps must be undone first."""
    old = workspace.table(name)
    if old.steps:
        raise QueryError(f"Undo the cleaning steps of {old.name} first: they were made for the present reading.")
    upload = workspace.folder / "uploads" / old.upload
    with _naming(old.receipt.file), _scratch(workspace) as scratch, workspace.change() as change:
        incoming = read_file(upload, options, scratch, change.cursor, progress or _silent, old.receipt.part)[0]
        _drop_readable(change, old)
        change.cursor.execute(f"DROP TABLE uploaded.{quoted(old.name)}")
        table = _store(change, incoming, old.name, old.receipt.file, old.upload, options)
        if hidden_in(workspace.privacy, old) - hidden_in(workspace.privacy, table):
            raise QueryError("that would rename a column that is hidden from the model. Show the column first.")
        return table


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except (IntakeError, QueryError) as error:
        raise IntakeError(f"{file} cannot be read: {error}") from error
    except OSError as error:
        raise IntakeError(f"{file} cannot be read: {(error.strerror or str(error)).lower()}.") from error


@contextmanager
def _scratch(workspace: Workspace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=workspace.folder, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _copy(source: Path | IO[bytes], upload: Path) -> None:
    size = source.stat().st_size if isinstance(source, Path) else source.seek(0, 2)
    if size > limits.FILE_BYTES:
        raise IntakeError(f"it is larger than the limit of {limits.FILE_BYTES // limits.MB:,} MB.")
    upload.parent.mkdir(exist_ok=True)
    if isinstance(source, Path):
        shutil.copyfile(source, upload)
    else:
        source.seek(0)
        with upload.open("wb") as target:
            shutil.copyfileobj(source, target)


def _table_name(file: str, change: Change) -> str:
    stem = re.sub(r"(?i)(\.(csv|tsv|txt|dat|json\w?|ndjson|parquet|xls\w?|ods|gz|zip))+$", "", PurePath(file).name)
    # r1, r2 and so on are the names of results.
    return safe_name(f"table {stem}" if re.fullmatch(r"(?i)\W*r\d+\W*", stem) else stem, change.tables, "table")


def _store(change: Change, incoming: Incoming, name: str, file: str, upload: str, options: ReadOptions) -> Table:
    columns = incoming.store(change.cursor, f"uploaded.{quoted(name)}")
    columns = _renamed(change, name, columns, options.rename)
    incoming.receipt.notices += [f"{old} was read as {new}." for old, new in options.rename.items()]
    change.cursor.execute(f"CREATE VIEW {quoted(name)} AS FROM uploaded.{quoted(name)}")
    table = Table(
        name=name,
        columns=[],
        rows=0,
        profiles={},
        receipt=incoming.receipt.model_copy(update={"table": name, "file": file}),
        upload=upload,
        options=options,
        # These get their roles below, being the same objects.
        uploaded_columns=columns,
        description=change.tables[name].description if name in change.tables else "",
    )
    return _publish(change, table, columns)


def _renamed(change: Change, table: str, columns: list[Column], headers: dict[str, str]) -> list[Column]:
    if absent := headers.keys() - {column.label for column in columns}:
        raise IntakeError(f"it has no column {min(absent)!r} to rename.")
    renamed = list(columns)
    for at, column in enumerate(columns):
        if label := headers.get(column.label):
            name = safe_name(label, {other.name for other in renamed if other is not column})
            change.cursor.execute(
                f"ALTER TABLE uploaded.{quoted(table)} RENAME {quoted(column.name)} TO {quoted(name)}"
            )
            renamed[at] = column.but(name=name, label=label, sources=(label,))
    return renamed


def _publish(change: Change, table: Table, columns: list[Column]) -> Table:
    """Profile the table's new rows, give it a new version, and bring its links up to date."""
    rows, profiles = profile_columns(change.cursor, quoted(table.name), columns)
    old = change.tables.get(table.name)
    for column in columns:
        before = next((other for other in old.columns if other.name == column.name), column) if old else column
        column.description, column.as_is = before.description, before.as_is
        column.nature = before.nature if before.numeric == column.numeric else ""
        column.role = _corrected_role(column) or role_of(column, profiles[column.name], rows)
        column.origin = table.name, column.name
    version = change.knowledge.last_version + 1
    table = table.model_copy(update={"columns": columns, "rows": rows, "profiles": profiles, "version": version})
    change.put_table(table)
    links = []
    for link in change.knowledge.relationships:
        if table.name not in (link.table, link.parent):
            links.append(link)
        elif all(change.tables[name].find(column) for name, column in link.ends):
            again = _measured(change, link.table, link.column, link.parent, link.key, link.also)
            links.append(again.model_copy(update={"guessed": link.guessed}))
    if old is None or not any(table.name in (link.table, link.parent) for link in change.knowledge.relationships):
        links += infer_links(change.cursor, table, [other for other in change.tables.values() if other is not table])
        links = best_named([link for link in links if not link.guessed])
        links += guess_links(change.cursor, list(change.tables.values()), links)
        removed = {link.ends for link in change.knowledge.removed_relationships}
        links = [link for link in links if link.ends not in removed]
    change.learn(relationships=links, last_version=version)
    _mark_references(change)
    return change.tables[table.name]


def _corrected_role(column: Column) -> Role | None:
    roles: dict[str, Role | None] = {"": None, "id": "id", "label": "category"}
    return roles.get(column.nature, "measure")


def correct(workspace: Workspace, name: str, column: str, nature: Nature | Literal[""], as_is: bool = False) -> None:
    """Say what a column is. No nature leaves it to the catalog, and `as_is` turns the catalog's traits off."""
    table = workspace.table(name)
    target = table.column(column)
    if nature not in ("", "id", "label") and not target.numeric:
        raise QueryError(f"{target.label} holds no numbers. Change its type first.")
    corrected = target.but(nature=nature, as_is=as_is)
    corrected.role = _corrected_role(corrected) or role_of(corrected, table.profiles[target.name], table.rows)
    with workspace.change() as change:
        # Earlier answers may have added up what is now averaged.
        version = change.knowledge.last_version + 1
        columns = [corrected if other is target else other for other in table.columns]
        change.put_table(table.model_copy(update={"columns": columns, "version": version}))
        change.learn(last_version=version)


def profile_again(workspace: Workspace, name: str) -> None:
    with workspace.change() as change:
        table = change.tables[name]
        change.put_table(
            table.model_copy(update={"profiles": profile_columns(change.cursor, quoted(name), table.columns)[1]})
        )


def _mark_references(change: Change) -> None:
    """A number that refers to another table is an id, whatever its name."""
    for link in change.knowledge.relationships:
        table = change.tables[link.table]
        referring = table.column(link.column)
        if (
            referring.role == "measure"
            and not referring.nature
            and not link.also
            and change.tables[link.parent].column(link.key).role == "id"
        ):
            columns = [column.but(role="id") if column is referring else column for column in table.columns]
            change.put_table(table.model_copy(update={"columns": columns}))


def _drop_readable(change: Change, table: Table) -> None:
    change.freeze_results_of(table.name)
    change.cursor.execute(f"DROP {'TABLE' if table.steps else 'VIEW'} {quoted(table.name)}")


def remove(workspace: Workspace, name: str) -> None:
    table = workspace.table(name)
    with workspace.change() as change:
        _drop_readable(change, table)
        change.cursor.execute(f"DROP TABLE uploaded.{quoted(table.name)}")
        change.forget_table(table.name)
        change.learn(
            relationships=[link for link in workspace.relationships if table.name not in (link.table, link.parent)],
            definitions=[found for found in workspace.definitions if found.table != table.name],
        )
    if all(other.upload != table.upload for other in workspace.tables.values()):
        (workspace.folder / "uploads" / table.upload).unlink(missing_ok=True)


def preview_cleaning(workspace: Workspace, name: str, cleaning: Cleaning, formulas: Formulas) -> CleaningStep:
    table = workspace.table(name)
    with closing(WorkingCopy(workspace, formulas, quoted(table.name), table, table)) as copy:
        return copy.apply(cleaning)


def clean(workspace: Workspace, name: str, cleaning: Cleaning, formulas: Formulas) -> CleaningStep:
    table = workspace.table(name)
    with closing(WorkingCopy(workspace, formulas, quoted(table.name), table, table)) as copy:
        step = copy.apply(cleaning)
        _adopt(workspace, table, copy, [*table.steps, step])
    return step


def undo(workspace: Workspace, name: str, index: int, formulas: Formulas) -> None:
    """Take out one step, and run the others again from the uploaded table."""
    table = workspace.table(name)
    if not 0 <= index < len(table.steps):
        raise QueryError(f"{table.name} has no cleaning step {index + 1}.")
    uploaded = Relation(name=table.name, columns=table.uploaded_columns, rows=table.receipt.rows)
    with closing(WorkingCopy(workspace, formulas, f"uploaded.{quoted(table.name)}", uploaded, table)) as copy:
        steps = []
        for step in table.steps[:index] + table.steps[index + 1 :]:
            try:
                steps.append(copy.apply(step.cleaning))
            except QueryError as error:
                raise QueryError(f"A later step needs this one. Undo “{step.description}” first. {error}") from error
        _adopt(workspace, table, copy, steps)


def _adopt(workspace: Workspace, table: Table, copy: WorkingCopy, steps: list[CleaningStep]) -> None:
    with workspace.change() as change:
        if change.tables.get(table.name) is not table:
            raise QueryError(f"{table.name} was changed meanwhile. Try again.")
        _drop_readable(change, table)
        if steps:
            copy.adopt(change.cursor, table.name)
        else:
            change.cursor.execute(f"CREATE VIEW {quoted(table.name)} AS FROM uploaded.{quoted(table.name)}")
        _publish(change, table.model_copy(update={"steps": steps}), [column.but() for column in copy.relation.columns])


def describe(workspace: Workspace, name: str, text: str, column: str | None = None) -> None:
    table = workspace.table(name)
    if column is None:
        table = table.model_copy(update={"description": text})
    else:
        target = table.column(column)
        columns = [other.but(description=text) if other is target else other for other in table.columns]
        table = table.model_copy(update={"columns": columns})
    with workspace.change() as change:
        change.put_table(table)


def withhold(workspace: Workspace, hidden: list[tuple[str, str]], send_values: bool) -> None:
    tables = [(workspace.table(table), column) for table, column in hidden]
    names = sorted({(table.name, table.column(column).name) for table, column in tables})
    with workspace.change() as change:
        change.learn(privacy=Privacy(hidden=names, send_values=send_values, edition=workspace.privacy.edition + 1))


Pairs = Sequence[tuple[str, str]]


def _measured(change: Change, table: str, column: str, parent: str, key: str, also: Pairs) -> Relationship:
    child, holder = change.tables[table], change.tables[parent]
    further = [(child.column(ours), holder.column(theirs)) for ours, theirs in also]
    return measure_link(change.cursor, child, child.column(column), holder, holder.column(key), further)


def link(workspace: Workspace, table: str, column: str, parent: str, key: str, also: Pairs = ()) -> Relationship:
    """`also` holds the further columns of a key of several."""
    table, parent = workspace.table(table).name, workspace.table(parent).name
    if table == parent:
        raise QueryError("A relationship needs two different tables.")
    with workspace.change() as change:
        added = _measured(change, table, column, parent, key, also)
        if not added.matched:
            raise QueryError(f"No value of {table}.{added.column} is in {parent}.{added.key}, so they cannot join.")
        change.learn(
            relationships=[added, *_apart_from(added, workspace.relationships)],
            removed_relationships=_apart_from(added, workspace.knowledge.removed_relationships),
        )
        _mark_references(change)
    return added


def unlink(workspace: Workspace, relationship: Relationship) -> None:
    with workspace.change() as change:
        change.learn(
            relationships=_apart_from(relationship, workspace.relationships),
            removed_relationships=[relationship, *workspace.knowledge.removed_relationships],
        )


def _apart_from(link: Relationship, links: list[Relationship]) -> list[Relationship]:
    return [other for other in links if other.ends != link.ends]
