"""How a file was read, and what became of each of its lines."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from .errors import IntakeError
from .formatting import counted

ColumnType = Literal["text", "number", "date", "boolean"]
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]
Side = Literal["DR", "CR"]
ElapsedUnit = Literal["hours", "minutes"]
Guess = Literal["several_tables", "merged_cells", "group_headings", "first_line_fields", "single_quotes", "row_index"]


class ReadOptions(BaseModel):
    """Choices that override what intake would detect. None means detect."""

    model_config = ConfigDict(extra="forbid")

    encoding: str | None = None
    separator: str | None = None
    header_row: NonNegativeInt | None = None
    """The header's line number, from 1; 0 for a file with no header."""
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    types: dict[str, ColumnType] = {}
    """By the file's header."""
    restore: list[int] = []
    """Line numbers to keep as data although they would be set aside."""
    rename: dict[str, str] = {}
    """The header to use in place of each of these."""
    negative: Side | None = None
    """Which of the marks DR and CR makes an amount negative."""
    elapsed: ElapsedUnit | None = None
    """The unit of elapsed times, and so of the 1 in 1:30."""
    without: list[Guess] = []
    """Guesses about the file's shape that are not to be made."""
    combine: bool | None = None
    """Whether the table is a part of one whole with those before it that have the same columns."""

    @classmethod
    def checked(cls, **options: Any) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise IntakeError(f"The option {fault['loc'][0]} is not valid: {fault['msg']}.") from error


class Line(BaseModel):
    """A record of the file that is not data."""

    number: int
    reason: str
    text: str
    restorable: bool = False


class Receipt(BaseModel):
    """`lines` always equals the data, header, set-aside and rejected lines together."""

    table: str = ""
    file: str = ""
    part: str = ""
    """The sheet of a workbook or the member of an archive, and the number of a table that is not the first there."""
    rows: int
    notices: list[str]
    lines: int
    data_lines: int
    header_lines: int = 0
    set_aside_lines: int = 0
    rejected_lines: int = 0
    set_aside: list[Line] = []
    rejected: list[Line] = []
    adds_up: bool | None = None
    """Whether the rows add up to the file's own totals; None where it has none."""
    reading: ReadOptions
    """The choices that were used, whether detected or given."""
    guesses: list[Guess] = []
    """Those that were made about the file's shape."""


def line_account(receipt: Receipt) -> str:
    parts = {
        "data": receipt.data_lines,
        "header": receipt.header_lines,
        "set aside": receipt.set_aside_lines,
        "rejected": receipt.rejected_lines,
    }
    fates = ", ".join(f"{count:,} {fate}" for fate, count in parts.items() if count)
    return f"{counted(receipt.rows, 'row')} from {counted(receipt.lines, 'line')}: {fates}."
