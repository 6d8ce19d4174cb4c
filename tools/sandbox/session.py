"""The Python tool: code runs in a sandbox, and reaches the data only through the functions here."""

import inspect
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pydantic import Field

from tabletrace.workspace import Facts, QueryError, Workspace, clipped, counted, listed, select, without_decimals

from ..analyses.statistics import STATISTICS_TOOL
from ..base import Arguments, Outcome, Tool, summarise
from ..charts.tool import CHART
from ..tables.lineage import parse_sql
from ..tables.sql_audit import filters_in, join_faults
from .base import HOST_FUNCTIONS, OUTPUT_CHARACTERS, Sandbox
from .handed import cells_of, keep_cells

MAX_HANDED_BACK = 8
LITERAL = re.compile(r"(?<![\w.])\d[\d_]*\.?\d*")


class PythonArguments(Arguments):
    code: str = Field(description="Python to run.")


class PythonSession:
    """One turn's code. It remembers what was read and dropped, since variables carry that from run to run."""

    def __init__(self, workspace: Workspace, sandbox: Sandbox) -> None:
        self._workspace, self._sandbox = workspace, sandbox
        self.tables = {name: name for name in workspace.tables}
        self.tables |= {"df": next(iter(self.tables))} if len(self.tables) == 1 else {}
        self.drops: list[str] = []
        self._read: list[str] = []
        self._warnings: list[str] = []
        self._literals: set[float] = set()
        self._handed: list[tuple[str, dict[str, Any], Outcome]] = []
        self.tool = Tool("python", "Run Python in a sandbox.", PythonArguments, self._run)

    def _run(self, _: Workspace, arguments: PythonArguments) -> Outcome:
        self._handed, known = [], len(self.drops)
        self._literals |= {float(digits.replace("_", "")) for digits in LITERAL.findall(arguments.code)}
        ran = self._sandbox.run(arguments.code, self)
        if ran.values not in (None, {}, []) and not self._handed and self._read:
            with suppress(QueryError):
                self.result("Value" if isinstance(ran.values, int | float) else "Values", ran.values)
        lines = [ran.error.strip() or "The code ran."]
        lines += filter(None, [self.renamed_in(ran.error)])
        lines += [f"Rows dropped: {'; '.join(self.drops[known:])}."] if len(self.drops) > known else []
        output = clipped(ran.output, OUTPUT_CHARACTERS).rstrip()
        return Outcome("\n".join(lines), output=output, failed=bool(ran.error), handed_back=tuple(self._handed))

    def renamed_in(self, text: str) -> str:
        """What to write in code for each of the file's own headers that the text quotes."""
        names = {
            column.label: column.name
            for table in self._workspace.tables.values()
            for column in table.columns
            if column.label != column.name and re.search(rf"(?<!\w){re.escape(column.label)}(?!\w)", text)
        }
        pairs = [f"{name!r} for {label}" for label, name in list(names.items())[:12]]
        return f"In code, write {listed(pairs)}." if pairs else ""

    def note_drop(self, what: str) -> None:
        if len(self.drops) < 50:
            self.drops.append(clipped(what, 200))

    def call(self, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        if name not in HOST_FUNCTIONS:
            raise QueryError(f"There is no function {name}.")
        if len(self._handed) >= MAX_HANDED_BACK and name not in ("sql", "dropped"):
            raise QueryError(f"One piece of code may hand back {MAX_HANDED_BACK} tables and charts.")
        function = getattr(self, name)
        try:
            inspect.signature(function).bind(*arguments, **options)
        except TypeError as error:
            raise QueryError(
                f"{name}: {error}. It takes {listed(list(inspect.signature(function).parameters))}."
            ) from error
        return function(*arguments, **options)

    def sql(self, query: str) -> pa.Table:
        workspace, most, query = self._workspace, self._sandbox.max_rows, str(query).strip().rstrip(";")
        inputs, data = workspace.database.check(query, workspace.names), workspace.read(query, most + 1)
        if data.num_rows > most:
            raise QueryError(f"That is over {most:,} rows. Filter or aggregate with sql(query) first.")
        self._read = list(dict.fromkeys(self._read + inputs))
        if tree := parse_sql(query):
            self._warnings += join_faults(workspace, tree)[0]
            for test in filters_in(tree):
                self.note_drop(f"SQL kept only rows where {test}")
        return pa.table(list(map(without_decimals, data.columns)), data.column_names)

    def result(self, title: str, table: Any) -> str:
        title, table = (title, table) if isinstance(title, str) else (table, title)
        facts = Facts(title=clipped(str(title), 100), warnings=list(dict.fromkeys(self._warnings)))
        cells = cells_of(table, facts.title)
        numbers = [abs(cell) for column in cells.values() for cell in column if type(cell) in (int, float)]
        # Small whole numbers match a literal by chance. Others that all stand in the code were typed, not found.
        typed_in = any(n % 1 or n > 100 for n in numbers) and self._literals.issuperset(numbers)
        result = keep_cells(self._workspace, cells, facts, [] if typed_in else self._read)
        self._handed.append(("result", {"title": facts.title}, summarise(result)))
        return result.name

    def _through(self, tool: Tool[Any], table: Any, **arguments: Any) -> Outcome:
        source = table if isinstance(table, str) else self.result(arguments.get("title") or "Rows", table)
        arguments = {name: value for name, value in {"source": source, **arguments}.items() if value}
        outcome = tool.call(self._workspace, arguments)
        self._handed.append((tool.name, arguments, outcome))
        return outcome

    def chart(self, kind: str, table: Any, x: str = "", y: str = "", color: str = "", title: str = "") -> None:
        self._through(CHART, table, kind=kind, x=x, y=y, color=color, title=title)

    def statistics(self, analysis: str, table: Any, columns: list[str], group_by: str = "") -> pa.Table:
        result = self._through(STATISTICS_TOOL, table, analysis=analysis, columns=columns, group_by=group_by).result
        assert result is not None
        data = self._workspace.read(select(result.name))
        return pa.table(list(map(without_decimals, data.columns)), data.column_names)

    def dropped(self, count: int, reason: str) -> None:
        if not isinstance(count, int):
            raise QueryError("dropped takes a whole number of rows, then the reason.")
        self.note_drop(f"{counted(count, 'row')} dropped: {reason}")
