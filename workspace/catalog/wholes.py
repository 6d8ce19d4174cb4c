"""Keep combined tables, duplicates and rivals in step with the loaded tables."""

from ..formatting import some_of
from ..names import quoted
from ..receipt import ReadOptions
from ..schema import typed_columns
from .grouping import group, judged
from .likeness import likeness
from .profile import FEW_ROWS
from .publishing import drop_readable, drop_uploaded, forget, forget_likeness, measured, publish
from .stored import Change
from .tables import Kin, Table
from .union import name_for, union_of


def compare(change: Change, name: str) -> None:
    """Judge a table that is new or changed against each of the others."""
    forget_likeness(change, name)
    table, found = change.tables[name], {}
    for other in [other for other in change.tables.values() if other is not table and not other.parts]:
        if verdict := likeness(change.cursor, other, table):
            found[other.name] = verdict
    if found != table.likeness:
        change.put_table(table.model_copy(update={"likeness": found}))


def regroup(change: Change) -> list[Table]:
    """Gives, as they were, the combined tables that were built afresh and so lost their cleaning steps."""
    grouping = group([table for table in change.tables.values() if not table.parts])
    names: list[str] = []
    for parts in grouping.groups:
        names.append(_whole_name(change, parts, names) if len(parts) > 1 else parts[0].name)
    wanted = {name: parts for name, parts in zip(names, grouping.groups, strict=True) if len(parts) > 1}
    for gone in [table for table in change.tables.values() if table.parts and table.name not in wanted]:
        forget(change, gone, heir=next((part for part in gone.parts if part in change.tables), ""))
    homes = {part.name: name for name, parts in zip(names, grouping.groups, strict=True) for part in parts}
    homes |= {copy: homes[original] for copy, original in grouping.originals.items()}
    rivals = {
        name: [
            other
            for other, others in zip(names, grouping.groups, strict=True)
            if other != name and any(judged(ours, theirs) for ours in parts for theirs in others)
        ]
        for name, parts in zip(names, grouping.groups, strict=True)
    }
    kin = {
        name: Kin(whole="" if home == name else home, original=grouping.originals.get(name, ""), rivals=rivals[home])
        for name, home in (homes | {name: name for name in wanted}).items()
    }
    for name in homes:
        _set_kin(change, change.tables[name], kin[name])
    uncleaned = []
    for name, parts in wanted.items():
        old = change.tables.get(name)
        if old is None or old.parts != {part.name: part.version for part in parts}:
            _build(change, name, parts, kin[name])
            uncleaned += [old] if old and old.steps else []
        _set_kin(change, change.tables[name], kin[name])
    return uncleaned


def _whole_name(change: Change, parts: list[Table], used: list[str]) -> str:
    """A whole keeps its name as parts come and go, since stored queries refer to it."""
    known = change.knowledge.whole_names
    taken = {*used, *(table.name for table in change.tables.values() if not table.parts)}
    earlier = (known[part.name] for part in parts if part.name in known)
    name = next((name for name in earlier if name not in taken), "") or name_for(parts, {*taken, *known.values()})
    if any(known.get(part.name) != name for part in parts):
        change.learn(whole_names=known | {part.name: name for part in parts})
    return name


def _notices(name: str, kin: Kin) -> list[str]:
    if kin.original:
        return [f"{name} has the same rows as {kin.original}, so they count once."]
    if kin.rivals and not kin.whole:
        return [f"{name} is like {some_of(kin.rivals)}, but they may overlap, so they were not combined."]
    return []


def _set_kin(change: Change, table: Table, kin: Kin) -> None:
    outdated = _notices(table.name, table.kin)
    notices = [notice for notice in table.receipt.notices if notice not in outdated] + _notices(table.name, kin)
    if table.kin != kin or notices != table.receipt.notices:
        receipt = table.receipt.model_copy(update={"notices": notices})
        change.put_table(table.model_copy(update={"kin": kin, "receipt": receipt}))


def _build(change: Change, name: str, parts: list[Table], kin: Kin) -> None:
    old, cursor, union = change.tables.get(name), change.cursor, union_of(parts, name)
    if old:
        drop_readable(change, old)
        drop_uploaded(change, name)
    # A view takes no room. It cannot read a cleaned part, though, whose name a model's view of that part hides.
    # And planning it, part by part, takes longer than copying a few rows.
    is_small = sum(part.rows for part in parts) <= FEW_ROWS
    kind = "TABLE" if is_small or any(part.steps for part in parts) else "VIEW"
    cursor.execute(f"CREATE {kind} uploaded.{quoted(name)} AS {union.sql}")
    cursor.execute(f"CREATE VIEW {quoted(name)} AS FROM uploaded.{quoted(name)}")
    columns = typed_columns(union.columns, cursor.sql(f"FROM {quoted(name)} LIMIT 0").to_arrow_table().schema)
    union.receipt.notices += [lost_step(step.description) for step in (old.steps if old else [])]
    table = Table(
        name=name,
        columns=[],
        rows=0,
        profiles={},
        receipt=union.receipt,
        upload="",
        options=ReadOptions(),
        uploaded_columns=columns,
        description=old.description if old else "",
        parts={part.name: part.version for part in parts},
        kin=kin,
    )
    _inherit_links(change, publish(change, table, columns))


def lost_step(description: str) -> str:
    return f"Since its parts changed, the cleaning step “{description}” is no longer in force."


def _inherit_links(change: Change, whole: Table) -> None:
    """A key that joins a part joins the whole too."""
    links = list(change.knowledge.relationships)
    settled = {link.ends for link in (*links, *change.knowledge.removed_relationships)}
    for link in change.knowledge.relationships:
        ends = {end: whole.name for end in ("table", "parent") if getattr(link, end) in whole.parts}
        lifted = link.model_copy(update=ends)
        if lifted.ends not in settled and all(change.tables[name].find(column) for name, column in lifted.ends):
            settled.add(lifted.ends)
            again = measured(change, lifted.table, lifted.column, lifted.parent, lifted.key, lifted.also)
            links.append(again.model_copy(update={"guessed": link.guessed}))
    change.learn(relationships=[link for link in links if link.table != link.parent])
