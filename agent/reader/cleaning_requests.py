"""Plain requests to clean a table. Only whole, unmistakable commands count."""

import re
from typing import Any

from tabletrace.workspace import Workspace, singular

from ..reading import Unanswerable
from ..run import Call, Run
from .mentions import mentions_in
from .phrase import Field

_DROP, _BLANKS = r"(?:remove|drop|delete)(?: all| the| any)*", r"(?:blanks?|missing|empty|nulls?)(?: values| cells)?"
_WHERE = r"(?: (?:in|from|of|on|by|for) (?P<where>.+?))?"
COMMANDS = {
    "remove_duplicates": rf"(?:{_DROP} duplicate[sd]?(?: rows)?|de-?dup\w*){_WHERE}",
    "drop_blanks": rf"{_DROP} (?:rows with (?:an? )?)?{_BLANKS}(?: rows)?(?: (?:in |from )?(?P<where>.+))?",
    "fill_blanks": rf"(?:fill|replace)(?: in)?(?: the)? {_BLANKS}(?: (?:in |of )?(?P<where>.+?))?"
    r" with (?:the )?(?P<value>.+)",
    "drop_outliers": rf"{_DROP} outliers{_WHERE}",
    "cap_outliers": rf"cap(?: the)? outliers{_WHERE}",
    "merge_labels": rf"(?:merge|unify|standardi[sz]e)(?: the)?(?: similar)? (?:labels|spellings){_WHERE}",
    "change_type": r"(?:change|convert) (?P<where>.+?) (?:to|into) (?:an? )?(?P<value>text|number|date|boolean)s?",
    "unpivot": r"(?:turn|unpivot|melt)(?: the)? (?P<where>.+?)(?: columns)? (?:into|to) rows",
}
PERIOD_HEADERS = {
    "month": r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?\W*\d*"
    r"|\d{4}-\d\d(-01)?",
    "quarter": r"(?i)(\d{4}\W*)?Q[1-4](\W*\d+)?",
    "year": r"(?i)(FY ?)?(19|20)\d\d",
}


def _bare(question: str) -> str:
    return re.sub(r"(?i)^please |[.!]$", "", question.strip())


def is_cleaning_command(question: str) -> bool:
    return any(re.fullmatch(pattern, _bare(question), re.IGNORECASE) for pattern in COMMANDS.values())


def cleaning_call(run: Run) -> Call | None:
    """Inside a plan, it is the plan's own copy that is cleaned."""
    arguments = _arguments(run.workspace, run.question)
    if arguments and "clean_copy" in run.tools:
        return Call("clean_copy", {"source": arguments.pop("table"), **arguments}, "This asks for a cleaning step.")
    return Call("clean", arguments, "This asks for a cleaning step, which can be undone.") if arguments else None


def _periods_as_rows(workspace: Workspace, period: str) -> dict[str, Any]:
    headers = {
        table.name: [column.name for column in table.columns if re.fullmatch(PERIOD_HEADERS[period], column.label)]
        for table in workspace.tables.values()
    }
    found = [name for name, columns in headers.items() if len(columns) > 1]
    if len(found) != 1:
        raise Unanswerable(f"{'Several tables have' if found else 'No table has'} a column for each {period}.")
    return {"table": found[0], "operation": "unpivot", "columns": headers[found[0]], "name": period.capitalize()}


def _arguments(workspace: Workspace, question: str) -> dict[str, Any] | None:
    """Arguments for the clean tool."""
    text = _bare(question)
    for operation, pattern in COMMANDS.items():
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            if operation == "unpivot" and (period := singular(match["where"].lower())) in PERIOD_HEADERS:
                return _periods_as_rows(workspace, period)
            found = mentions_in(workspace, match["where"] or "", conditions=False)
            columns, tables = found.columns, found.tables or [Field.of(column).table for column in found.columns]
            if found.unplaced or not found.kinds <= {"number", "label", "date", "flag", "rows", "record", "group"}:
                raise Unanswerable(
                    f"I could not match “{match['where']}” to a table or column, so nothing was changed."
                )
            if not tables and len(workspace.tables) > 1:
                options = [f"{text} in {name}" for name in list(workspace.tables)[:3]]
                raise Unanswerable("In which table?", options, ask=True)
            value = (match.groupdict().get("value") or "").strip("\"'")
            arguments = {
                "table": (tables or [found.table])[0],
                "operation": operation,
                "columns": [c.name for c in columns],
            }
            return arguments | ({"value": "mean" if value == "average" else value} if value else {})
    return None
