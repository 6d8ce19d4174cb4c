"""Intake, the catalog with its profiles, and the guarded DuckDB. Knows no tool."""

from . import editing
from .catalog import quality
from .catalog.copying import copy_workspace
from .catalog.profile import ID_WORDS
from .catalog.relationships import join_path
from .catalog.tables import Cleaning, CleaningStep, Definition, Operation, Privacy, Profile, Relationship, Table
from .catalog.workspace import STORED_ROWS, Workspace
from .cleaning.rewrites import rewrite
from .cleaning.working_copy import Measurement
from .conditions import Condition, Operator, Texts
from .database import READ_ONLY, STORAGE_VERSION, Cancellation, Database, Limits, current_cancellation, stoppable
from .errors import IntakeError, InUseError, QueryError, StorageError, TabletraceError
from .formatting import BLANK, clipped, counted, format_cell, format_number, format_period, listed
from .frames import arrow_to_frame, labels_of, rows_to_frame, to_csv, to_frame, to_parquet, without_decimals
from .intake import Progress
from .intake.limits import MB
from .names import distinct_labels, fold, label_key, name_words, nearest, quoted, safe_name, shortens, singular
from .privacy import ModelView, Outline, hidden_in
from .receipt import ColumnType, ReadOptions, Receipt, line_account
from .schema import NO_END, Column, Facts, Relation, Result, Row, decode_rows, rows_of, typed_columns
from .sql import as_float, build, named, ordered, render, select, term
from .temporary import TemporaryFolder, remove_all, sweep

__all__ = [
    "BLANK",
    "ID_WORDS",
    "MB",
    "NO_END",
    "READ_ONLY",
    "STORAGE_VERSION",
    "STORED_ROWS",
    "Cancellation",
    "Cleaning",
    "CleaningStep",
    "Column",
    "ColumnType",
    "Condition",
    "Database",
    "Definition",
    "Facts",
    "InUseError",
    "IntakeError",
    "Limits",
    "Measurement",
    "ModelView",
    "Operation",
    "Operator",
    "Outline",
    "Privacy",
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
    "TemporaryFolder",
    "Texts",
    "Workspace",
    "arrow_to_frame",
    "as_float",
    "build",
    "clipped",
    "copy_workspace",
    "counted",
    "current_cancellation",
    "decode_rows",
    "distinct_labels",
    "editing",
    "fold",
    "format_cell",
    "format_number",
    "format_period",
    "hidden_in",
    "join_path",
    "label_key",
    "labels_of",
    "line_account",
    "listed",
    "name_words",
    "named",
    "nearest",
    "ordered",
    "quality",
    "quoted",
    "remove_all",
    "render",
    "rewrite",
    "rows_of",
    "rows_to_frame",
    "safe_name",
    "select",
    "shortens",
    "singular",
    "stoppable",
    "sweep",
    "term",
    "to_csv",
    "to_frame",
    "to_parquet",
    "typed_columns",
    "without_decimals",
]
