"""Read Parquet, which brings its own names and types."""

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
from .sheet import Progress, check_width


def read_parquet(path: Path, part: str, progress: Progress) -> Incoming:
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
    columns = columns_for(distinct_labels(field.name or f"Column {at + 1}" for at, field in enumerate(fields)))
    outputs, notices = [], []
    for column, field in zip(columns, fields, strict=True):
        outputs.append(f"{_value_sql(quoted(column.name), field.type)} AS {quoted(column.name)}")
        if kind_of(field.type) in ("integer", "decimal", "float"):
            column.unit = unit_in_header(column.label)
        if getattr(field.type, "tz", None) not in (None, "UTC"):
            notices.append(f"{column.label}: times in {field.type.tz} were converted to UTC.")
    names = [column.name for column in columns]

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        with file:
            for batch in file.iter_batches():
                progress((done := done + batch.num_rows) / rows, "Storing rows")
                yield batch.rename_columns(names)

    receipt = Receipt(part=part, rows=rows, notices=notices, lines=rows, data_lines=rows, reading=ReadOptions())
    schema = pa.schema([field.with_name(name) for field, name in zip(fields, names, strict=True)])
    return Incoming(columns, outputs, schema, batches(), receipt)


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
