"""What a model is shown of a result: all of a small one, and the start of a larger one, marked as such."""

from itertools import accumulate

from tabletrace.workspace import Result, Workspace, clipped, counted, format_cell

from ..events import Observation

WHOLE_ROWS = 60
CUT_ROWS = 15
SAMPLE_ROWS = 5
"""Of many rows that are neither figures nor ranked, more would tell no more."""
PREVIEW_COLUMNS = 30
PREVIEW_CHARACTERS = 16_000


def _plain(cell: str) -> str:
    return clipped(" ".join(cell.replace("|", "/").split()), 60)


def _rows_to_show(result: Result, most: int) -> int:
    if result.rows <= most:
        return result.rows
    is_listing = result.rows > 200 and not result.ranked_by and not any(column.function for column in result.columns)
    return min(most, SAMPLE_ROWS if is_listing else CUT_ROWS)


def preview_of(workspace: Workspace, result: Result, most: int = WHOLE_ROWS) -> str:
    columns = result.columns[:PREVIEW_COLUMNS]
    rows = [
        " | ".join(_plain(format_cell(cell, column)) for cell, column in zip(row, columns, strict=False))
        for row in workspace.rows(result, _rows_to_show(result, most))
    ]
    rows = rows[: sum(size <= PREVIEW_CHARACTERS for size in accumulate(map(len, rows)))]
    lines = [" | ".join(column.name for column in columns), *rows]
    if len(rows) < result.rows:
        lines.append(
            f"(CUT: only the first {len(rows)} of {result.rows:,} rows are shown."
            f" Query {result.name} for a count, a total or an extreme.)"
        )
    if more := len(result.columns) - len(columns):
        lines.append(f"(CUT: {counted(more, 'more column')} not shown.)")
    return "\n".join(lines)


def observation_for_model(workspace: Workspace, observation: Observation, most: int = WHOLE_ROWS) -> str:
    result = observation.result
    if observation.failed:
        return f"{observation.output}\nError: {observation.summary}".strip()
    if observation.output:
        return f"{observation.summary} It printed:\n{observation.output}"
    if result is None or (observation.chart and result.rows > most):
        return observation.summary
    remarks = [f"Warning: {warning}" for warning in result.warnings] + [f"Note: {note}" for note in result.notes]
    return "\n".join([f"Result {result.name}. {observation.summary}", preview_of(workspace, result, most), *remarks])
