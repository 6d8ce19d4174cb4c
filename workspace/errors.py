"""Errors whose message is written for the person or model that caused them."""


class TabletraceError(Exception):
    """Base of every error that names its cause and is safe to show."""


class IntakeError(TabletraceError):
    """A file cannot be read as a table."""


class NoTableError(IntakeError):
    """A sheet holds no rows, which spoils no other sheet."""


class QueryError(TabletraceError):
    """A query or a tool call was refused or failed."""


class StorageError(TabletraceError):
    """Saved work cannot be opened or written."""


class InUseError(StorageError):
    """Saved work is open somewhere else."""
