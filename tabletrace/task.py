"""Tasks as JSON: described tables and a task in, the iterations and the result table out."""

import csv
import io
import json
import math
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from tabletrace.agent import Action, Mode, Observation, Thought
from tabletrace.workspace import Guess, IntakeError, ReadOptions, TabletraceError, editing, labels_of

from .background import heeding_stop
from .conversation import Conversation
from .turn import Turn

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Cells(_Strict):
    headers: list[str] = Field(min_length=1)
    rows: list[list[JsonValue]] = Field(min_length=1)

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        for at, row in enumerate(self.rows):
            if len(row) != len(self.headers):
                raise ValueError(f"rows.{at} has {len(row)} cells for {len(self.headers)} headers")
        return self


class DescribedTable(_Strict):
    name: str = Field(pattern=r"\S")
    description: str
    table: Cells


class TaskRequest(_Strict):
    task: str = Field(pattern=r"\S")
    tables: list[DescribedTable] = Field(min_length=1)


def run_task(
    request: dict[str, Any], model: "str | BaseChatModel | None" = None, mode: Mode = "single", save: bool = False
) -> dict[str, Any]:
    """Gives `success`, `iterations` and `result_table`. A bad request raises TabletraceError, naming the field."""
    try:
        task = TaskRequest.model_validate(request)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'request'}: {fault['msg']}" for fault in error.errors()[:5])
        raise TabletraceError(f"The request is not valid. {'; '.join(faults)}.") from error
    with _Task(model, save) as chat:
        notices = [notice for at, table in enumerate(task.tables) for notice in chat.add(at, table)]
        return chat.response(chat.ask(task.task, mode), notices)


class _Task(Conversation):
    def add(self, at: int, described: DescribedTable) -> list[str]:
        cells, text = described.table, io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
            [cells.headers, *([*map(_written, row)] for row in cells.rows)]
        )
        # JSON's own numbers settle the decimal mark, whatever the text cells look like.
        has_fractions = any(isinstance(cell, float) for row in cells.rows for cell in row)
        options = ReadOptions(
            encoding="utf-8",
            separator=",",
            header_row=1,
            decimal_mark="." if has_fractions else None,
            without=list(get_args(Guess)),
        )
        name = described.name.replace("/", " ")
        try:
            source = io.BytesIO(text.getvalue().encode(errors="replace"))
            (table,) = self._as_job(
                lambda: editing.load(self._workspace, source, described.name, options, heeding_stop(), table=name)
            )
        except IntakeError as error:
            raise TabletraceError(f"The request is not valid. tables.{at}.table: {error}") from error
        editing.describe(self._workspace, table.name, described.description)
        return [f"{table.name}: {notice}" for notice in table.receipt.notices]

    def response(self, turn: Turn, notices: list[str]) -> dict[str, Any]:
        iterations, thought = [], ""

        def add(tool: str, given: str, observation: str) -> None:
            action = {"tool": tool, "input": given}
            iterations.append(
                {"user_input": turn.question, "observation": observation, "thought": thought, "action": action}
            )

        for before, event in pairwise(turn.events):
            if isinstance(event, Thought):
                thought = event.text
            elif isinstance(before, Action) and isinstance(event, Observation):
                name = f"{event.result.name}: " if event.result else ""
                add(before.tool, json.dumps(before.arguments, ensure_ascii=False), name + event.summary)
                thought = ""
        final = turn.results[-1] if turn.status == "answered" and turn.results else None
        remarks = [*(f"Warning: {text}" for text in turn.warnings), *(f"Note: {text}" for text in turn.notes + notices)]
        thought = f"The final table is {final.name}." if final else f"There is no final table: {turn.status}."
        add("finish", final.name if final else "", "\n".join([turn.answer, *remarks]))
        rows = self._workspace.rows(final, final.rows) if final else []
        table = {"headers": labels_of(final.columns) if final else [], "rows": [[*map(_json, row)] for row in rows]}
        return {"success": bool(final) and not turn.warnings, "iterations": iterations, "result_table": table}


def _written(cell: Any) -> str:
    if isinstance(cell, float):
        return format(Decimal(repr(cell)), "f") if math.isfinite(cell) else ""
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _json(cell: Any) -> Any:
    if isinstance(cell, Decimal | float):
        return float(cell) if math.isfinite(cell) else None
    return cell if isinstance(cell, int | str | None) else cell.isoformat()
