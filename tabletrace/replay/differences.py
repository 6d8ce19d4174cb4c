"""What changed between a table or result and its counterpart from a newer file, in words."""

from tabletrace.workspace import STORED_ROWS, Column, Result, Row, Table, Workspace, format_cell, format_number, listed

MOST_LINES = 12


def _some(items: list[str]) -> str:
    return listed(items[:MOST_LINES] + ([f"{len(items) - MOST_LINES:,} more"] if len(items) > MOST_LINES else []))


def table_changes(old: Table, new: Table) -> list[str]:
    lines = [f"{new.receipt.file} replaces {old.receipt.file}: {new.rows:,} rows, against {old.rows:,}."]
    lines += new.receipt.notices
    for heading, table, other in (("New columns", new, old), ("Missing columns", old, new)):
        if labels := [column.label for column in table.columns if not other.find(column.name)]:
            lines.append(f"{heading}: {_some(labels)}.")
    for column in old.columns:
        if (after := new.find(column.name)) and (column.numeric, column.temporal, column.unit) != (
            after.numeric,
            after.temporal,
            after.unit,
        ):
            kinds = [f"{c.kind} {c.unit}".strip() for c in (column, after)]
            lines.append(f"{column.label} was {kinds[0]}, and is now {kinds[1]}.")
        elif after and column.role == "category":
            before, now = old.profiles[column.name].values, new.profiles[after.name].values
            for heading, values, others in (("New in", now, set(before)), ("Gone from", before, set(now))):
                if only := [value for value in values if value not in others]:
                    lines.append(f"{heading} {column.label}: {_some(only)}.")
    return lines


def _by_label(workspace: Workspace, result: Result) -> dict[str, Row]:
    keys = [at for at, column in enumerate(result.columns) if column.role != "measure"]
    rows = workspace.rows(result, STORED_ROWS)
    return {", ".join(format_cell(row[at], result.columns[at]) for at in keys): row for row in rows}


def _move(label: str, column: Column, before: float | None, after: float | None) -> str:
    name = f"{column.label} for {label}" if label else column.label
    text = f"{name}: {format_cell(before, column)} → {format_cell(after, column)}"
    if not before or after is None or column.unit == "%" or column.fraction:
        return text
    percent = 100 * (float(after) - float(before)) / abs(float(before))
    return f"{text} ({'+' if percent > 0 else ''}{format_number(percent, '%')})"


def result_changes(old: Workspace, before: Result, new: Workspace, after: Result) -> list[str]:
    was, now = _by_label(old, before), _by_label(new, after)
    same_shape = [(c.name, c.numeric) for c in before.columns] == [(c.name, c.numeric) for c in after.columns]
    if not same_shape or len(was) < before.rows or len(now) < after.rows:
        return [f"{after.title}: {before.rows:,} → {after.rows:,} rows, not compared one by one."]
    lines = [
        _move(label, column, was[label][at], row[at])
        for label, row in now.items()
        if label in was
        for at, column in enumerate(after.columns)
        if column.role == "measure" and format_cell(was[label][at], column) != format_cell(row[at], column)
    ]
    lines = lines[:MOST_LINES] + (
        [f"{len(lines) - MOST_LINES:,} more figures changed."] if len(lines) > MOST_LINES else []
    )
    for heading, labels, others in (("New rows", now, was), ("Rows gone", was, now)):
        if only := [label for label in labels if label not in others]:
            lines.append(f"{heading}: {_some(only)}.")
    return lines
