"""The statements that make a conversation's results again in plain DuckDB, from tables written beside them."""

from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from tabletrace.agent import lineage, steps_in
from tabletrace.workspace import Result, Workspace, quoted, safe_name, to_parquet

from ..turn import Turn
from .drafts import Drafts


@dataclass(frozen=True)
class Statement:
    comment: str
    sql: str


class Recipe:
    def __init__(self, workspace: Workspace, script: Path, drafts: Drafts) -> None:
        self._workspace, self._folder = workspace, script.parent / f"{safe_name(script.stem, fallback='export')}_data"
        self._drafts = drafts
        self._made: set[str] = set()
        self.files: list[Path] = []

    def _from_file(self, name: str, comment: str) -> Statement:
        self._drafts.folder(self._folder)
        self.files.append(file := self._folder / f"{name}.parquet")
        to_parquet(self._workspace, name, self._drafts.of(file))
        address = exp.Literal.string(f"{self._folder.name}/{file.name}").sql("duckdb")
        return Statement(comment, f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM read_parquet({address})")

    def statements(self, turn: Turn) -> list[Statement]:
        """Whatever this turn needs that no earlier one has made."""
        made = [observation for _, observation in steps_in(turn.events) if observation.result]
        names = [observation.result.name for observation in made if observation.result] + turn.ending.results
        steps = [(action.arguments["code"]) for action, _ in steps_in(turn.events) if action.tool == "python"]
        found = [Statement(f"Not SQL. This Python ran:\n{code}", "") for code in steps]
        for result in lineage(self._workspace, names):
            if result.name not in self._made:
                self._made.add(result.name)
                found += self._result(result)
        return found

    def _result(self, result: Result) -> list[Statement]:
        if reason := self._why_not_a_query(result):
            return [
                self._from_file(
                    result.name, f"{result.title}. {reason}, so its saved rows are loaded.\n{result.sql}".strip()
                )
            ]
        found = [statement for name in result.inputs for statement in self._table(name)]
        columns = ", ".join(quoted(column.name) for column in result.columns)
        return [
            *found,
            Statement(result.title, f"CREATE OR REPLACE TABLE {result.name} ({columns}) AS\n{result.sql}\n"),
        ]

    def _why_not_a_query(self, result: Result) -> str:
        workspace = self._workspace
        if result.computed or not result.sql:
            return "This step is not SQL"
        if not workspace.is_current(result):
            return "Its table has changed since"
        if result.edition is not None and workspace.read(
            f"SELECT * FROM (\n{result.sql}\n) LIMIT 0"
        ).num_columns != len(result.columns):
            return "It was made with some columns hidden"
        return ""

    def _table(self, name: str) -> list[Statement]:
        table = self._workspace.tables.get(name)
        if table is None or name in self._made:
            return []
        self._made.add(name)
        steps = [
            Statement(step.description, f"CREATE OR REPLACE TABLE {quoted(name)} AS\n{step.sql}")
            for step in table.steps
        ]
        return [self._from_file(name, f"{table.receipt.file}, as it was read"), *steps]
