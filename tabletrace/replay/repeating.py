"""Repeat a conversation's cleaning and queries on new files, with no model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from tabletrace.agent import Answer, Event, Rerun, moved_periods
from tabletrace.query import check_definition, computed_column
from tabletrace.workspace import (
    Definition,
    Privacy,
    QueryError,
    ReadOptions,
    StorageError,
    Table,
    TabletraceError,
    Workspace,
    editing,
    hidden_in_all,
    listed,
)

from ..background import heeding_stop
from ..dialogue import Dialogue
from ..turn import Turn
from .differences import result_changes, table_changes
from .matching import Match

REPLAY_FILE = "replay.json"


@dataclass(frozen=True)
class ReplayedTurn:
    question: str
    fits: bool
    """False where a step no longer runs. `answer` then says why."""
    answer: str
    warnings: list[str]
    changes: list[str]


class ReplayRecord(BaseModel):
    """A replay as it is saved, with the new conversation's id."""

    conversation: str
    changes: list[str]
    misfits: list[str]
    turns: list[ReplayedTurn]

    @classmethod
    def saved_in(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / REPLAY_FILE).read_bytes())
        except (OSError, ValueError):
            return None

    def save_in(self, folder: Path) -> None:
        try:
            (fresh := folder / "replay.new").write_text(self.model_dump_json(), encoding="utf-8")
            fresh.replace(folder / REPLAY_FILE)
        except OSError as error:
            reason = (error.strerror or str(error)).lower()
            raise StorageError(f"The list of changes cannot be saved: {reason}.") from error


def replay(original: Dialogue, matches: Sequence[Match], into: Dialogue) -> ReplayRecord:
    old, new = original.workspace, into.workspace
    by_table = {old.table(match.table).name: match for match in matches}
    if not by_table:
        raise TabletraceError("A replay needs at least one new file.")
    changes, misfits = [], []
    wholes = [table for table in old.tables.values() if table.parts]
    if named := [whole.name for whole in wholes if whole.name in by_table]:
        raise TabletraceError(f"{named[0]} is combined from other tables. Match the file to one of its parts.")
    with new.change() as change:
        change.learn(whole_names=old.knowledge.whole_names)
    for table in [table for table in old.tables.values() if not table.parts]:
        _load(old, table, by_table.get(table.name), new)
        misfits += _clean(table, new)
        if table.name in by_table:
            changes += table_changes(table, new.tables[table.name])
    for whole in wholes:
        if left := [part for part in whole.parts if new.whole_of(part) != whole.name]:
            misfits.append(f"{whole.name} no longer holds {listed(left)}, which may overlap another part.")
        if whole.name in new.tables:
            misfits += _clean(whole, new)
    misfits += _carry_knowledge(old, new)
    rerun, replayed = Rerun(new, into.own_tools, elsewhere=True), []
    for replaced in [*by_table, *(whole.name for whole in wholes if whole.name in new.tables)]:
        rerun.periods |= moved_periods(old.tables[replaced], new.tables[replaced])
    for turn in [turn for turn in original.turns if turn.status == "answered" and turn.ending.results]:
        events: list[Event]
        try:
            events = rerun.turn(turn.events)
        except QueryError as error:
            events = [turn.asked, Answer(status="failed", text=f"This no longer fits the data. {error}")]
        if isinstance(events[-1], Answer) and events[-1].status == "answered":
            events[-1].warnings += misfits
        into.turns.append(fresh := Turn(new, events))
        pairs = [(result, new.results[name]) for result in turn.results if (name := rerun.renamed.get(result.name))]
        moved = [line for before, after in pairs for line in result_changes(old, before, new, after)]
        replayed.append(ReplayedTurn(turn.question, fresh.status == "answered", fresh.answer, fresh.warnings, moved))
    return ReplayRecord(conversation=into.store.about.id, changes=changes, misfits=misfits, turns=replayed)


def _load(old: Workspace, table: Table, match: Match | None, new: Workspace) -> None:
    if match:
        # Choices about the content carry over. Those about line numbers or bytes belong to the one file.
        headers = {before: after for after, before in match.rename.items()}
        types = {
            headers.get(header, header): kind
            for header, kind in table.options.types.items()
            if header in headers or header not in match.missing
        }
        kept = table.options.model_dump(
            include={"date_order", "decimal_mark", "negative", "elapsed", "without", "combine"}
        )
        options = ReadOptions(**kept, types=types, rename=match.rename)
        editing.load(new, match.file, match.name, options, heeding_stop(), part=match.part, table=table.name)
    else:
        upload, receipt = old.folder / "uploads" / table.upload, table.receipt
        editing.load(new, upload, receipt.file, table.options, heeding_stop(), part=receipt.part, table=table.name)


def _clean(table: Table, new: Workspace) -> list[str]:
    misfits = []
    for step in table.steps:
        cleaning = step.cleaning
        try:
            if cleaning.labels:
                # A misspelling that this file does not have needs no merging.
                now = new.table(table.name)
                known = now.profiles[now.column(cleaning.columns[0]).name].values
                cleaning = cleaning.model_copy(
                    update={"labels": [x for x in cleaning.labels if x in known or not known]}
                )
                if not cleaning.labels:
                    continue
            editing.clean(new, table.name, cleaning, computed_column)
        except QueryError as error:
            misfits.append(f"The cleaning step “{step.description}” no longer fits {table.name}. {error}")
    for corrected in [column for column in table.columns if column.nature or column.as_is]:
        with suppress(QueryError):
            editing.correct(new, table.name, corrected.name, corrected.nature, corrected.as_is)
    for column in [None, *table.columns]:
        text = column.description if column else table.description
        if text and (column is None or new.tables[table.name].find(column.name)):
            editing.describe(new, table.name, text, column.name if column else None)
    return misfits


def _carry_knowledge(old: Workspace, new: Workspace) -> list[str]:
    def exists(table: str, column: str) -> bool:
        return table in new.tables and (not column or bool(new.tables[table].find(column)))

    misfits = []
    for link in old.knowledge.removed_relationships:
        editing.unlink(new, link)
    sure = {link.ends for link in new.relationships if not link.guessed}
    for link in [link for link in old.relationships if not link.guessed and link.ends not in sure]:
        try:
            editing.link(new, link.table, link.column, link.parent, link.key, link.also)
        except QueryError as error:
            misfits.append(f"The key {link} no longer fits. {error}")
    kept: list[Definition] = []
    for definition in old.definitions:
        try:
            check_definition(new.with_definitions(old.definitions), definition)
            kept.append(definition)
        except QueryError as error:
            misfits.append(f"The definition of “{definition.name}” no longer fits. {error}")
    hidden = list(old.privacy.hidden)
    for table in {table for table, column in old.privacy.hidden if table in new.tables and not exists(table, column)}:
        # A hidden column may be here under a name that nobody matched.
        hidden += [
            (table, column.name) for column in new.tables[table].columns if not old.tables[table].find(column.name)
        ]
    privacy = Privacy(hidden=hidden, send_values=old.privacy.send_values, edition=old.privacy.edition + 1)
    with new.change() as change:
        change.learn(
            definitions=kept,
            learned=[
                lesson
                for lesson in old.knowledge.learned
                if lesson.table in new.tables and exists(lesson.table, lesson.column)
            ],
            privacy=privacy.model_copy(update={"hidden": hidden_in_all(privacy, new.tables)}),
        )
    return misfits
