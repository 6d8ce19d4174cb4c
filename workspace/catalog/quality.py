"""Quality findings and distributions, measured when someone looks at a table."""

import re
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from ..formatting import counted, format_number, listed
from ..names import fold, quoted
from ..schema import NO_END, Column
from .tables import Cleaning, Table
from .workspace import Workspace

BINS = 12
MAX_LABELS_COMPARED = 500


@dataclass(frozen=True)
class Finding:
    text: str
    remedy: Cleaning


def findings(workspace: Workspace, table: Table) -> list[Finding]:
    outliers = [found for column in table.measures for found in _outliers(workspace, table, column)]
    return repeats_in(workspace, table) + outliers


def repeats_in(workspace: Workspace, table: Table) -> list[Finding]:
    """Rows and keys that repeat, and labels that nearly do."""
    found = []
    distinct = workspace.fetch(f"SELECT count(*) FROM (SELECT DISTINCT * FROM {quoted(table.name)})")[0][0]
    # Rows that differ only in a hidden column are no duplicates.
    if (repeats := table.rows - distinct) and not table.withheld:
        text = f"Duplicates: {counted(repeats, 'row')} the same as an earlier row in every column."
        found.append(Finding(text, Cleaning(operation="remove_duplicates")))
    for link in workspace.relationships:
        if link.parent == table.name and link.cardinality == "many-to-many":
            text = f"Repeated keys: {table.column(link.key).label} is not unique, though {link.table} refers to it."
            found.append(Finding(text, Cleaning(operation="remove_duplicates", columns=[link.key])))
    for column in table.columns:
        if column.role not in ("measure", "id"):
            for keep, *others in similar_labels(table.profiles[column.name].values):
                text = f"Similar labels in {column.label}: {listed([repr(label) for label in (keep, *others)])}."
                remedy = Cleaning(operation="merge_labels", columns=[column.name], value=keep, labels=others)
                found.append(Finding(text, remedy))
    return found


def _outliers(workspace: Workspace, table: Table, column: Column) -> list[Finding]:
    name, source = quoted(column.name), quoted(table.name)
    count, low, high = workspace.fetch(
        "SELECT count(*) FILTER (value NOT BETWEEN low AND high AND low < high), min(low), min(high)"
        f" FROM (SELECT {name} AS value FROM {source}),"
        " (SELECT q[1] - 1.5 * (q[2] - q[1]) AS low, q[2] + 1.5 * (q[2] - q[1]) AS high"
        f" FROM (SELECT quantile_cont({name}::DOUBLE, [0.25, 0.75]) AS q FROM {source}))"
    )[0]
    if not count:
        return []
    span = " to ".join(format_number(fence, column.unit) for fence in (low, high))
    text = f"Outliers in {column.label}: {counted(count, 'value')} outside {span} (1.5 × the interquartile range)."
    return [Finding(text, Cleaning(operation="cap_outliers", columns=[column.name]))]


def similar_labels(labels: list[str]) -> list[list[str]]:
    """Groups that differ only in case, spacing, accents or one slip in a long label; the most frequent first."""
    groups: dict[str, list[str]] = {}
    for label in labels:
        key = re.sub(r"[\s._]+|(?<=[^\W\d])-(?=[^\W\d])", "", fold(label))
        # Labels such as "Product A" and "Store 12" differ by one character on purpose.
        wordy = len(key) >= 6 and key.isalpha() and min(map(len, label.split())) > 2
        if key not in groups and wordy and len(labels) <= MAX_LABELS_COMPARED:
            close = process.extractOne(key, list(groups), scorer=DamerauLevenshtein.distance, score_cutoff=1)
            key = close[0] if close and close[0][0] == key[0] else key
        groups.setdefault(key, []).append(label)
    return [group for group in groups.values() if len(group) > 1]


def top_values(workspace: Workspace, table: Table, column: Column, count: int = BINS) -> list[list[object]]:
    name = quoted(column.name)
    return workspace.fetch(
        f"SELECT {name}, count(*) FROM {quoted(table.name)} WHERE {name} IS NOT NULL"
        f" GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {count}"
    )


def distribution(workspace: Workspace, table: Table, column: Column) -> list[int]:
    """Row counts in equal steps across a number or date column's range."""
    name = quoted(column.name)
    value = f"CASE WHEN {name} < DATE '{NO_END}' THEN epoch({name}) END" if column.temporal else f"{name}::DOUBLE"
    rows = workspace.fetch(
        f"WITH cells AS (SELECT {value} AS value FROM {quoted(table.name)} WHERE isfinite({value}))"
        f" SELECT least({BINS - 1}, floor({BINS} * (value - low) / (high - low)))::INTEGER, count(*)"
        " FROM cells, (SELECT min(value) AS low, max(value) AS high FROM cells) WHERE high > low GROUP BY 1"
    )
    counts = {row[0]: row[1] for row in rows}
    return [counts.get(step, 0) for step in range(BINS)]
