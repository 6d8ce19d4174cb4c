"""Pandas and numpy values as plain ones. The confined process imports this too, so it imports nothing of ours."""

from typing import Any

import numpy as np
import pandas as pd


def frame_cells(value: Any) -> Any:
    """A DataFrame or Series becomes a dict of lists. An index that says something becomes columns."""
    if isinstance(value, pd.Series):
        value = value.to_frame("value" if value.name is None or value.name in value.index.names else value.name)
    if isinstance(value, pd.DataFrame):
        if any(value.index.names) or not pd.api.types.is_integer_dtype(value.index):
            value = value.reset_index(allow_duplicates=True)
        cells: dict[str, list[Any]] = {}
        for key, column in value.items():
            label = " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)
            cells[f"{label} {len(cells) + 1}" if label in cells else label] = _column(column)
        return cells
    if isinstance(value, dict):
        return {str(key): frame_cells(cell) for key, cell in value.items()}
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        return [frame_cells(cell) for cell in value]
    if value is pd.NA or value is pd.NaT:
        return None
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str | None) else str(value)


def _column(column: "pd.Series[Any]") -> list[Any]:
    if pd.api.types.is_datetime64_any_dtype(column) and (column.dropna() == column.dropna().dt.normalize()).all():
        column = column.dt.date
    return [frame_cells(cell) for cell in column]
