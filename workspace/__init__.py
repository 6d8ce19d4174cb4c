"""Intake, the catalog with its profiles, and the guarded DuckDB. Knows no tool."""

from . import editing
from .catalog import quality
from .catalog.copying import copy_workspace
from .catalog.kin_remarks import kin_remark
from .catalog.natures import is_additive, nature_of
from .catalog.profile import ID_WORDS
from .catalog.relationships import join_path
from .catalog.tables import (
    Cleaning,
    CleaningStep,
    Definition,
    Learned,
    Operation,
    Privacy,
    Profile,
    Relationship,
    Table,
    definition_premise,
    key_premise,
)
from .catalog.traits import Traits, traits_of
from .catalog.workspace import STORED_ROWS, Workspace, open_workspace
from .cleaning.rewrites import Formulas, rewrite
from .cleaning.working_copy import Measurement
from .database import READ_ONLY, STORAGE_VERSION, Cancellation, Database, Limits, current_cancellation, stoppable
from .errors import IntakeError, InUseError, QueryError, StorageError, TabletraceError
from .formatting import BLANK, clipped, counted, format_cell, format_number, format_period, listed, spoken
from .frames import arrow_to_frame, labels_of, rows_to_frame, to_csv, to_frame, to_parquet, without_decimals
from .intake import Progress
from .intake.encoding import detect_encoding
from .intake.limits import MB
from .names import (
    distinct_labels,
    fold,
    function_kinds,
    label_key,
    name_words,
    nearest,
    quoted,
    safe_name,
    shortens,
    singular,
)
from .privacy import hidden_in, hidden_in_all, model_view, outline_of
from .receipt import ColumnType, Guess, ReadOptions, Receipt, line_account
from .schema import NO_END, Column, Facts, Kind, Nature, Relation, Result, Row, decode_rows, rows_of, typed_columns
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
    "Database",
    "Definition",
    "Facts",
    "Formulas",
    "Guess",
    "InUseError",
    "IntakeError",
    "Kind",
    "Learned",
    "Limits",
    "Measurement",
    "Nature",
    "Operation",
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
    "Traits",
    "Workspace",
    "arrow_to_frame",
    "as_float",
    "build",
    "clipped",
    "copy_workspace",
    "counted",
    "current_cancellation",
    "decode_rows",
    "definition_premise",
    "detect_encoding",
    "distinct_labels",
    "editing",
    "fold",
    "format_cell",
    "format_number",
    "format_period",
    "function_kinds",
    "hidden_in",
    "hidden_in_all",
    "is_additive",
    "join_path",
    "key_premise",
    "kin_remark",
    "label_key",
    "labels_of",
    "line_account",
    "listed",
    "model_view",
    "name_words",
    "named",
    "nature_of",
    "nearest",
    "open_workspace",
    "ordered",
    "outline_of",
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
    "spoken",
    "stoppable",
    "sweep",
    "term",
    "to_csv",
    "to_frame",
    "to_parquet",
    "traits_of",
    "typed_columns",
    "without_decimals",
]
