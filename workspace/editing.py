"""Every change to the loaded tables: loading, reading again, cleaning, describing, linking and removing."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Literal
from uuid import uuid4

from .catalog.profile import profile_columns, role_of
from .catalog.publishing import Pairs, corrected_role, drop_readable, forget, mark_references, measured, publish
from .catalog.stored import Change
from .catalog.tables import Cleaning, CleaningStep, Privacy, Relationship, Table
from .catalog.wholes import compare, lost_step, regroup
from .catalog.workspace import Workspace
from .cleaning.repeating import formula_of
from .cleaning.rewrites import Formulas
from .cleaning.working_copy import WorkingCopy
from .errors import IntakeError, QueryError
from .intake import Incoming, Progress, limits, read_file, sheet_of
from .names import quoted, safe_name
from .privacy import hidden_in, hidden_in_all
from .receipt import ReadOptions, Receipt
from .schema import Column, Nature, Relation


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
            with _scratch(workspace) as scratch, _regrouping(workspace) as change:
                found = read_file(upload, options, scratch, change.cursor, progress or _silent, part)
                names = [table or _title(incoming, found, file) for incoming in found]
                tables = [
                    _store(change, incoming, _table_name(name, change), file, upload.name, options)
                    for incoming, name in zip(found, names, strict=True)
                    if part is None or incoming is _the_one(found, part)
                ]
        return [workspace.tables[loaded.name] for loaded in tables]
    except BaseException:
        upload.unlink(missing_ok=True)
        raise


def read_again(workspace: Workspace, name: str, options: ReadOptions, progress: Progress | None = None) -> Table:
    """Read a table's file with other choices. Its cleaning steps must be undone first."""
    old = workspace.table(name)
    if old.parts:
        raise QueryError(f"{old.name} has no file of its own. Read one of its parts again.")
    if old.steps:
        raise QueryError(f"Undo the cleaning steps of {old.name} first: they were made for the present reading.")
    upload = workspace.folder / "uploads" / old.upload
    with _naming(old.receipt.file), _scratch(workspace) as scratch, _regrouping(workspace) as change:
        found = read_file(upload, options, scratch, change.cursor, progress or _silent, old.receipt.part)
        incoming = _the_one(found, old.receipt.part)
        drop_readable(change, old)
        change.cursor.execute(f"DROP TABLE uploaded.{quoted(old.name)}")
        table = _store(change, incoming, old.name, old.receipt.file, old.upload, options)
        if ("several_tables" in options.without) != ("several_tables" in old.options.without):
            _replace_neighbours(change, table, found)
        if hidden_in(workspace.privacy, old) - hidden_in(workspace.privacy, table):
            raise QueryError("that would rename a column that is hidden from the model. Show the column first.")
    return workspace.tables[table.name]


def _the_one(found: list[Incoming], part: str) -> Incoming:
    if incoming := next((incoming for incoming in found if incoming.receipt.part == part), None):
        return incoming
    raise IntakeError(f"read this way, it has no {part}.")


def _title(incoming: Incoming, found: list[Incoming], file: str) -> str:
    """What to name a table after: its file, else its sheet, else its own title or number there."""
    sheet = sheet_of(incoming.receipt.part)
    beside = [other for other in found if sheet_of(other.receipt.part) == sheet]
    if len(beside) > 1 and incoming.title and [other.title for other in beside].count(incoming.title) == 1:
        return incoming.title.replace("/", " ")
    return sheet if len(beside) < len(found) else file


def _replace_neighbours(change: Change, table: Table, found: list[Incoming]) -> None:
    """The other tables of a sheet go when it is read as one, and come back when it no longer is."""
    for other in list(change.tables.values()):
        if other.upload == table.upload and other is not table and sheet_of(other.receipt.part) == table.receipt.part:
            if other.steps or hidden_in(change.knowledge.privacy, other):
                raise QueryError(f"{other.name} would go. Undo its cleaning steps and show its hidden columns first.")
            forget(change, other)
    if found[1:] and hidden_in(change.knowledge.privacy, table):
        raise QueryError("that would move hidden cells to other tables. Show the hidden columns first.")
    for incoming in found[1:]:
        name = _table_name(_title(incoming, found, table.name), change)
        _store(change, incoming, name, table.receipt.file, table.upload, table.options)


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
    options = _own_options(options, incoming)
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
    publish(change, table, columns)
    compare(change, name)
    return change.tables[name]


def _own_options(options: ReadOptions, incoming: Incoming) -> ReadOptions:
    """Of the choices for a whole file, those that concern this table."""
    labels = {column.label for column in incoming.columns}
    own = {
        "types": {label: kind for label, kind in options.types.items() if label in labels},
        "rename": {label: new for label, new in options.rename.items() if label in labels},
        "header_row": options.header_row if options.header_row == incoming.receipt.reading.header_row else None,
    }
    return options.model_copy(update=own)


def _renamed(change: Change, table: str, columns: list[Column], headers: dict[str, str]) -> list[Column]:
    renamed = list(columns)
    for at, column in enumerate(columns):
        if label := headers.get(column.label):
            name = safe_name(label, {other.name for other in renamed if other is not column})
            change.cursor.execute(
                f"ALTER TABLE uploaded.{quoted(table)} RENAME {quoted(column.name)} TO {quoted(name)}"
            )
            renamed[at] = column.but(name=name, label=label, sources=(label,))
    return renamed


def correct(workspace: Workspace, name: str, column: str, nature: Nature | Literal[""], as_is: bool = False) -> None:
    """Say what a column is. No nature leaves it to the catalog, and `as_is` turns the catalog's traits off."""
    table = workspace.table(name)
    target = table.column(column)
    if nature not in ("", "id", "label") and not target.numeric:
        raise QueryError(f"{target.label} holds no numbers. Change its type first.")
    with workspace.change() as change:
        # Earlier answers may have added up what is now averaged.
        version = change.knowledge.last_version + 1
        whole = change.tables.get(table.kin.whole)
        for holder in filter(None, (table, whole)):
            own = holder.find(target.name)
            if own and own.numeric == target.numeric:
                corrected = own.but(nature=nature, as_is=as_is)
                corrected.role = corrected_role(corrected) or role_of(corrected, holder.profiles[own.name], holder.rows)
                columns = [corrected if other is own else other for other in holder.columns]
                parts = {part: version if part == table.name else at for part, at in holder.parts.items()}
                change.put_table(holder.model_copy(update={"columns": columns, "version": version, "parts": parts}))
        change.learn(last_version=version)


def profile_again(workspace: Workspace, name: str) -> None:
    with workspace.change() as change:
        table = change.tables[name]
        change.put_table(
            table.model_copy(update={"profiles": profile_columns(change.cursor, quoted(name), table.columns)[1]})
        )


def remove(workspace: Workspace, name: str) -> None:
    """The parts of a combined table stay, and are kept apart from then on."""
    table = workspace.table(name)
    if table.parts:
        combine(workspace, list(table.parts), False)
        return
    with _regrouping(workspace) as change:
        copies = [other.name for other in change.tables.values() if other.kin.original == table.name]
        forget(change, table, heir=table.kin.whole or next(iter(copies), ""))
    if all(other.upload != table.upload for other in workspace.tables.values()):
        (workspace.folder / "uploads" / table.upload).unlink(missing_ok=True)


def combine(workspace: Workspace, names: list[str], together: bool | None) -> None:
    """Say whether these tables are parts of one whole with the others that have their columns. None detects it."""
    parts = [part for named in map(workspace.table, names) for part in named.parts or [named.name]]
    with _regrouping(workspace) as change:
        for table in [change.tables[part] for part in parts]:
            options = table.options.model_copy(update={"combine": together})
            change.put_table(table.model_copy(update={"options": options}))


def compare_all(workspace: Workspace) -> None:
    """For tables that were stored before alike ones were combined."""
    with _regrouping(workspace) as change:
        for name in [table.name for table in change.tables.values() if not table.parts]:
            compare(change, name)


@contextmanager
def _regrouping(workspace: Workspace) -> Iterator[Change]:
    """A change to the loaded tables, which their wholes and hidden columns then follow."""
    with workspace.change() as change:
        yield change
        uncleaned, privacy = regroup(change), change.knowledge.privacy
        if added := set(hidden := hidden_in_all(privacy, change.tables)) - set(privacy.hidden):
            seen = any(table in result.versions for table, _ in added for result in change.results.values())
            edition = privacy.edition + 1 if seen else privacy.edition
            change.learn(privacy=privacy.model_copy(update={"hidden": hidden, "edition": edition}))
    for old in uncleaned:
        _clean_again(workspace, old)


def _clean_again(workspace: Workspace, old: Table) -> None:
    """The receipt of a combined table that was built afresh lists each step as lost until it has run again."""
    for step in old.steps:
        with suppress(QueryError):
            table = workspace.tables[old.name]
            notices = [notice for notice in table.receipt.notices if notice != lost_step(step.description)]
            with closing(WorkingCopy(workspace, formula_of(step, old), quoted(old.name), table, table)) as copy:
                steps = [*table.steps, copy.apply(step.cleaning)]
                _adopt(workspace, table, copy, steps, table.receipt.model_copy(update={"notices": notices}))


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


def _adopt(
    workspace: Workspace, table: Table, copy: WorkingCopy, steps: list[CleaningStep], receipt: Receipt | None = None
) -> None:
    with _regrouping(workspace) as change:
        if change.tables.get(table.name) is not table:
            raise QueryError(f"{table.name} was changed meanwhile. Try again.")
        drop_readable(change, table)
        if steps:
            copy.adopt(change.cursor, table.name)
        else:
            change.cursor.execute(f"CREATE VIEW {quoted(table.name)} AS FROM uploaded.{quoted(table.name)}")
        cleaned = table.model_copy(update={"steps": steps, "receipt": receipt or table.receipt})
        publish(change, cleaned, [column.but() for column in copy.relation.columns])
        if not table.parts:
            compare(change, table.name)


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
    names = hidden_in_all(Privacy(hidden=names), workspace.tables)
    with workspace.change() as change:
        change.learn(privacy=Privacy(hidden=names, send_values=send_values, edition=workspace.privacy.edition + 1))


def link(workspace: Workspace, table: str, column: str, parent: str, key: str, also: Pairs = ()) -> Relationship:
    """`also` holds the further columns of a key of several."""
    table, parent = workspace.table(table).name, workspace.table(parent).name
    if table == parent:
        raise QueryError("A relationship needs two different tables.")
    with workspace.change() as change:
        added = measured(change, table, column, parent, key, also)
        if not added.matched:
            raise QueryError(f"No value of {table}.{added.column} is in {parent}.{added.key}, so they cannot join.")
        change.learn(
            relationships=[added, *_apart_from(added, workspace.relationships)],
            removed_relationships=_apart_from(added, workspace.knowledge.removed_relationships),
        )
        mark_references(change)
    return added


def unlink(workspace: Workspace, relationship: Relationship) -> None:
    with workspace.change() as change:
        change.learn(
            relationships=_apart_from(relationship, workspace.relationships),
            removed_relationships=[relationship, *workspace.knowledge.removed_relationships],
        )


def _apart_from(link: Relationship, links: list[Relationship]) -> list[Relationship]:
    return [other for other in links if other.ends != link.ends]
