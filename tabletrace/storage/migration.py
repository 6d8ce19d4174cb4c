"""Bring a conversation of format 1 up to date. It stays whole in the old format until the last step."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sqlglot import exp

from tabletrace.agent import EVENT, Action, Answer, Event, Finding, Observation, Section, steps_in
from tabletrace.query import Query, compile_query, query_from_sql
from tabletrace.tools import parse_sql
from tabletrace.workspace import Database, Limits, QueryError, Result, Workspace, editing, open_workspace

from .format_1_steps import OldTurn, condition_of

HEADINGS = ("Key findings", "Recommendations (suggestions, not findings)", "What was cleaned", "Steps")


def migrated(folder: Path, lines: list[bytes], limits: Limits) -> list[bytes]:
    """The events' lines in today's format. The catalog is changed in place, in ways that can be repeated."""
    with closing(Database(folder / "data.duckdb", limits)) as database:
        _definitions_as_formulas(database)
    with closing(open_workspace(folder, limits)) as workspace:
        for table in workspace.tables.values():
            if any(column.temporal for column in table.columns):
                # Its ranges may end in 9999.
                editing.profile_again(workspace, table.name)
        events = [_parsed(line) for line in lines]
        turn: list[Event] = []
        queries = _Queries(workspace)
        for event in [*events, None]:
            if isinstance(event, bytes):
                continue
            if event is None or event.type == "question":
                _migrate_turn(queries, turn)
                turn = []
            turn += [event] if event else []
        queries.save()
        editing.compare_all(workspace)
    return [event if isinstance(event, bytes) else EVENT.dump_json(event) for event in events]


def _parsed(line: bytes) -> Event | bytes:
    """A line that cannot be read is kept as it is."""
    try:
        return EVENT.validate_json(line)
    except ValidationError:
        return line


def _definitions_as_formulas(database: Database) -> None:
    with database.transaction() as cursor:
        if not cursor.execute("FROM duckdb_tables() WHERE schema_name = 'tabletrace'").fetchall():
            return
        for (body,) in cursor.execute("SELECT body FROM tabletrace.catalog WHERE kind = 'knowledge'").fetchall():
            knowledge = json.loads(body)
            for old in [found for found in knowledge["definitions"] if "formula" not in found]:
                where = " AND ".join(
                    condition_of(test, f"{table}.{test['column']}") for table, test in old["conditions"]
                )
                column = f"{old['table']}.{old['column']}"
                narrowed = f"CASE WHEN {where} THEN {column} END" if where else column
                old.update(
                    {"formula": narrowed, "kind": "value"} if old["column"] else {"formula": where, "kind": "condition"}
                )
            cursor.execute("UPDATE tabletrace.catalog SET body = ? WHERE kind = 'knowledge'", [json.dumps(knowledge)])


def _migrate_turn(queries: "_Queries", events: list[Event]) -> None:
    answers = [event.answer if isinstance(event, Finding) else event for event in events]
    turn = OldTurn([note for answer in answers if isinstance(answer, Answer) for note in answer.notes])
    for action, observation in steps_in(events):
        old, source = action.arguments, None
        with suppress(QueryError):
            source = queries.workspace.relation(str(old.get("source", "")))
        # A model's call that was refused then has no meaning to carry over.
        with suppress(KeyError, IndexError, TypeError, AttributeError):
            action.tool, action.arguments = (
                turn.step(action.tool, old, source) if not observation.failed else (action.tool, old)
            )
        if observation.result and observation.result.name != old.get("source"):
            turn.saw(old, observation.result, whole_table=not isinstance(source, Result))
            queries.add(action, observation)
    findings = [event.answer for event in events if isinstance(event, Finding)]
    if findings and isinstance(events[-1], Answer):
        events[-1].sections = _sections(events[-1].text, findings)


def _sections(text: str, findings: list[Answer]) -> list[Section]:
    places = sorted((at, heading) for heading in HEADINGS if (at := text.find(f"\n\n{heading}\n")) >= 0)
    starts = [(0, ""), *((at + len(heading) + 3, heading) for at, heading in places)]
    ends = [*(at for at, _ in places), len(text)]
    sections = []
    for (start, heading), end in zip(starts, ends, strict=True):
        results = [name for found in findings if found.text in text[start:end] for name in found.results]
        sections.append(Section(heading=heading, start=start, end=end, results=list(dict.fromkeys(results))))
    return sections


class _Queries:
    """The query behind each old result, from its step or else from its SQL."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._found: dict[str, Query] = {}
        self._rows: dict[str, Query] = {}
        """For the results that later steps can be read as filters of, joins among them."""

    def add(self, action: Action, observation: Observation) -> None:
        result = observation.result
        assert result is not None
        with suppress(QueryError):
            if (
                action.tool == "join"
                and action.arguments.get("keep", "all") == "all"
                and (left := self._rows_of(action.arguments["left"]))
            ):
                self._rows[result.name] = left
            elif not result.computed and (query := self._from_step(action) or self._from_sql(result)):
                self._found[result.name] = query
                self._rows |= {result.name: query} if query.only_filters and isinstance(query.table, str) else {}
                result.query = query.model_dump(mode="json", exclude_defaults=True)

    def _rows_of(self, name: str) -> Query | None:
        relation = self.workspace.relation(name)
        return (
            self._rows.get(relation.name) if isinstance(relation, Result) else Query(table=relation.name, show=("*",))
        )

    def _from_step(self, action: Action) -> Query | None:
        if action.tool not in ("filter", "aggregate", "top"):
            return None
        parts: dict[str, Any] = {"limit" if name == "n" else name: value for name, value in action.arguments.items()}
        source = parts.pop("source", "")
        query = Query.checked(**parts)
        query = query if query.show or query.by else query.but(show="*")
        if rows := self._rows_of(source):
            return compile_query(
                self.workspace, query.but(table=rows.table, where=[*filter(None, (rows.where, query.where))])
            ).query
        inner = self._found.get(source)
        return (
            compile_query(self.workspace, query.but(table=inner), self.workspace.relation(source)).query
            if inner
            else None
        )

    def _from_sql(self, result: Result) -> Query | None:
        tree = parse_sql(result.sql)
        rows = self._rows_of(result.inputs[0]) if tree and len(result.inputs) == 1 else None
        if tree is None or rows is None:
            return query_from_sql(self.workspace, tree) if tree else None
        on_table = tree.transform(lambda node: exp.table_(str(rows.table)) if isinstance(node, exp.Table) else node)
        query = query_from_sql(self.workspace, on_table)
        return (
            query and compile_query(self.workspace, query.but(where=[*filter(None, (rows.where, query.where))])).query
        )

    def save(self) -> None:
        with self.workspace.change() as change:
            for name in self._found.keys() & change.results.keys():
                query = self._found[name].model_dump(mode="json", exclude_defaults=True)
                change.put_result(change.results[name].model_copy(update={"query": query}))
