"""Read Parquet, which brings its own names and types."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import IntakeError
from ..names import distinct_labels, quoted
from ..receipt import ReadOptions, Receipt
from ..schema import kind_of
from . import limits
from .incoming import Incoming, columns_for
from .numbers import unit_in_header
from .parquet_columns import recast_of
from .sheet import Progress, check_width

UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
YEARS = range(1900, 2100)


def read_parquet(path: Path, part: str, options: ReadOptions, progress: Progress) -> Incoming:
    try:
        file = pq.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        raise IntakeError(f"the Parquet file is damaged or cut short ({error}).") from error
    rows, fields = file.metadata.num_rows, list(file.schema_arrow)
    check_width(len(fields))
    if not rows or not fields:
        raise IntakeError("it has no rows of data.")
    if sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)) > limits.FILE_BYTES:
        raise IntakeError(f"it unpacks to more than the limit of {limits.FILE_BYTES // limits.MB:,} MB.")
    receipt = Receipt(part=part, rows=rows, notices=[], lines=rows, data_lines=rows, reading=ReadOptions())
    fields, counter = _with_index(file, options, receipt)
    labels = ["index" if UNNAMED_INDEX.fullmatch(field.name) else field.name for field in fields]
    columns = columns_for(distinct_labels(label or f"Column {at + 1}" for at, label in enumerate(labels)))
    recasts, outputs = [recast_of(file, field) for field in fields], []
    types = [recast.type if recast else field.type for field, recast in zip(fields, recasts, strict=True)]
    for column, arrow_type, recast in zip(columns, types, recasts, strict=True):
        outputs.append(f"{_value_sql(quoted(column.name), arrow_type)} AS {quoted(column.name)}")
        if kind_of(arrow_type) in ("integer", "decimal", "float"):
            column.unit = unit_in_header(column.label)
        if getattr(arrow_type, "tz", None) not in (None, "UTC"):
            receipt.notices.append(f"{column.label}: times in {arrow_type.tz} were converted to UTC.")
        if recast:
            column.unit, column.period = recast.unit or column.unit, recast.period
            receipt.notices += [f"{column.label} {recast.notice}"] if recast.notice else []
    schema = pa.schema([(column.name, arrow_type) for column, arrow_type in zip(columns, types, strict=True)])
    stored = list(file.schema_arrow)
    places = [stored.index(f) if stored.count(f) == 1 else at if f in stored else None for at, f in enumerate(fields)]

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        with file:
            for batch in file.iter_batches():
                numbers, done = counter[done : done + batch.num_rows], done + batch.num_rows
                progress(done / rows, "Storing rows")
                own = [pa.array(numbers, pa.int64()) if at is None else batch.column(at) for at in places]
                cells = [recast.convert(c) if recast else c for c, recast in zip(own, recasts, strict=True)]
                yield pa.record_batch(cells, schema=schema)

    return Incoming(columns, outputs, schema, batches(), receipt)


def _with_index(file: pq.ParquetFile, options: ReadOptions, receipt: Receipt) -> tuple[list[pa.Field], range]:
    """pandas stores its index last, or only describes it if it counts evenly. Here it comes first."""
    fields, first, counter = list(file.schema_arrow), [], range(0)
    for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict):
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == receipt.rows and (index["name"] or index["start"] in YEARS):
                first, counter = [pa.field(str(index["name"] or "index"), pa.int64())], numbers
        elif field := next((field for field in fields if field.name == index), None):
            fields.remove(field)
            if "row_index" not in options.without and fields and _numbers_rows(file, field):
                receipt.guesses.append("row_index")
                receipt.notices.append("The row numbers that pandas saved as an index were left out.")
            else:
                first.append(field)
    return [*first, *fields], counter


def _numbers_rows(file: pq.ParquetFile, field: pa.Field) -> bool:
    if not (UNNAMED_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type)) or recast_of(file, field):
        return False
    return not all(number in YEARS for number in next(file.iter_batches(100, columns=[field.name]))[0].to_pylist())


def _value_sql(cell: str, arrow_type: pa.DataType) -> str:
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    if pa.types.is_nested(arrow_type):
        return f"to_json({cell})::VARCHAR"
    match kind_of(arrow_type):
        case "float":
            # Through text for 32 bits, so that 0.1 does not become 0.10000000149.
            exact = f"{cell}::VARCHAR::DOUBLE" if arrow_type.bit_width < 64 else cell
            return f"CASE WHEN isfinite({cell}) THEN {exact} END"
        case "integer" if pa.types.is_integer(arrow_type) and arrow_type.bit_width < 64:
            return f"{cell}::BIGINT"
        case "timestamp":
            return f"{cell}::TIMESTAMP"
        case "text":
            return f"nullif({cell}::VARCHAR, '')"
    return cell
