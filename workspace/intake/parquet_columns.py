"""Parquet columns that DuckDB would misread or refuse: periods, elapsed times and 256-bit decimals."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

PERIODS = {"Y": "year", "A": "year", "Q": "quarter", "M": "month", "W": "week", "D": "", "B": ""}
PER_HOUR = {"s": 3600, "ms": 3600e3, "us": 3600e6, "ns": 3600e9}
MAX_EXACT_PLACES = 18


@dataclass(frozen=True)
class Recast:
    type: pa.DataType
    convert: Callable[[pa.Array], pa.Array]
    unit: str = ""
    period: str = ""
    notice: str = ""


def recast_of(file: pq.ParquetFile, field: pa.Field) -> Recast | None:
    if frequency := _frequency(field):
        return _periods(frequency)
    if pa.types.is_duration(field.type):
        size = float(PER_HOUR[field.type.unit])
        return Recast(
            pa.float64(), lambda cells: pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), size), "hours"
        )
    return _narrowed(file, field) if pa.types.is_decimal256(field.type) else None


def _frequency(field: pa.Field) -> str:
    """The type is known to Arrow only once pandas has registered it."""
    if getattr(field.type, "extension_name", "") == "pandas.period":
        return str(field.type.freq)
    about = field.metadata or {}
    is_period = about.get(b"ARROW:extension:name") == b"pandas.period"
    return str(json.loads(about[b"ARROW:extension:metadata"])["freq"]) if is_period else ""


def _periods(frequency: str) -> Recast:
    import pandas as pd

    period = PERIODS.get(frequency.split("-")[0])
    target = pa.timestamp("us") if period is None else pa.date32()

    def convert(cells: pa.Array) -> pa.Array:
        ordinals = getattr(cells, "storage", cells).fill_null(pd.NaT.value).to_numpy()
        return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).start_time).cast(target, safe=False)

    # A year or a quarter that ends in another month is no calendar one.
    return Recast(target, convert, period=period if period and frequency[1:] in ("", "-DEC", "-SUN") else "")


def _narrowed(file: pq.ParquetFile, field: pa.Field) -> Recast:
    """Warehouses declare 76 digits for figures that have a few."""
    places = 0
    for batch in file.iter_batches(columns=[field.name]):
        while places <= MAX_EXACT_PLACES and not _fits(batch.column(0), places):
            places += 1
    if places <= MAX_EXACT_PLACES:
        return Recast(pa.decimal128(38, places), lambda cells: cells.cast(pa.decimal128(38, places)))
    notice = "has too many digits for exact decimals, so it was read as floating point."
    return Recast(pa.float64(), lambda cells: cells.cast(pa.string()).cast(pa.float64()), notice=notice)


def _fits(cells: pa.Array, places: int) -> bool:
    try:
        cells.cast(pa.decimal128(38, places))
    except pa.ArrowInvalid:
        return False
    return True
