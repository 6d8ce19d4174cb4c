"""Intake, the catalog with its profiles, and the guarded DuckDB. Knows no tool."""

from . import editing, quality
from .catalog import STORED_ROWS, Workspace
from .conditions import Condition, Operator, Texts
from .database import STORAGE_VERSION, Cancellation, Limits, current_cancellation
from .errors import IntakeError, QueryError, StorageError, TabletraceError
from .formatting import BLANK, clipped, counted, format_cell, format_number, format_period, listed
from .frames import labels_of, rows_to_frame, to_csv, to_frame
from .intake import Progress
from .names import fold, name_words, nearest, safe_name, singular
from .profile import ID_WORDS
from .receipt import ColumnType, ReadOptions, Receipt, line_account
from .relationships import join_path
from .schema import Column, Facts, Relation, Result, Row, decode_rows, rows_of, typed_columns
from .sql import as_float, build, named, ordered, render, select, term
from .tables import Cleaning, CleaningStep, Definition, Operation, Profile, Relationship, Table

__all__ = [
    "BLANK",
    "ID_WORDS",
    "STORAGE_VERSION",
    "STORED_ROWS",
    "Cancellation",
    "Cleaning",
    "CleaningStep",
    "Column",
    "ColumnType",
    "Condition",
    "Definition",
    "Facts",
    "IntakeError",
    "Limits",
    "Operation",
    "Operator",
    "Profile",
    "Progress",
    "QueryError",
    "ReadOptions",
    "Receipt",
    "Relation",
    "Relationship",
    "Result",
    "Row",
    "StorageError",
    "Table",
    "TabletraceError",
    "Texts",
    "Workspace",
    "as_float",
    "build",
    "clipped",
    "counted",
    "current_cancellation",
    "decode_rows",
    "editing",
    "fold",
    "format_cell",
    "format_number",
    "format_period",
    "join_path",
    "labels_of",
    "line_account",
    "listed",
    "name_words",
    "named",
    "nearest",
    "ordered",
    "quality",
    "render",
    "rows_of",
    "rows_to_frame",
    "safe_name",
    "select",
    "singular",
    "term",
    "to_csv",
    "to_frame",
    "typed_columns",
]
