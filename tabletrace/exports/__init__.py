"""One answer or a whole conversation, as a file to hand on."""

from importlib import import_module
from pathlib import Path

from tabletrace.workspace import TabletraceError, listed

from .contents import Contents
from .drafts import Drafts

__all__ = ["FORMATS", "Contents", "export"]
FORMATS = {"html": "web_page", "md": "markdown", "xlsx": "workbook", "ipynb": "notebook", "sql": "sql_script"}


def export(contents: Contents, path: Path, format: str = "") -> list[Path]:
    """Gives the files written: `path`, and for a script or notebook, its tables in a folder beside it."""
    format = format or path.suffix.lower().lstrip(".")
    if format not in FORMATS:
        raise TabletraceError(f"{format!r} is not an export format. Use {listed(list(FORMATS), 'or')}.")
    if not contents.turns:
        raise TabletraceError("There is no answer to export yet.")
    try:
        with Drafts() as drafts:
            return [path, *import_module(f".{FORMATS[format]}", __name__).write(contents, path, drafts)]
    except OSError as error:
        raise TabletraceError(f"{path.name} cannot be written: {(error.strerror or str(error)).lower()}.") from error
