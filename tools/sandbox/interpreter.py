"""Inside the confined process: run each piece of code, and pass its calls on to the app."""

import ast
import io
import json
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .frames import frame_cells

FILE = "<code>"
NUMBERS = (int, float, np.integer, np.floating)
SHOWN_ROWS = 60


class Output(io.StringIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def write(self, text: str) -> int:
        super().write(text[: max(0, self._most + 1 - self.tell())])
        return len(text)


class Interpreter:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], most_output: int) -> None:
        self._requests, self._replies, self._most_output = requests, replies, most_output
        self._names: dict[str, Any] = {"pd": pd, "np": np, "__name__": "__main__"}
        self._drops: dict[tuple[int, str], str] = {}
        warnings.simplefilter("ignore")
        pd.set_option("display.width", 160, "display.max_columns", 20, "display.max_rows", 20)
        for kind in (pd.DataFrame, pd.Series):
            for method in ("dropna", "drop_duplicates", "drop"):
                self._watch(kind, method, method, lambda rows: rows)
            self._watch(kind, "__getitem__", "a filter", lambda rows: rows)
        for method in ("query", "merge", "sample"):
            self._watch(pd.DataFrame, method, method, lambda rows: rows)
        self._tables: dict[str, str] = {}
        pd.read_csv = partial(self._read_csv, pd.read_csv)
        self._watch(type(pd.DataFrame().loc), "__getitem__", "a filter", lambda indexer: indexer.obj)

    def _read_csv(self, original: Callable[..., Any], file: Any, *arguments: Any, **options: Any) -> Any:
        """Models reach for the file whatever they are told, so a table's own name gives that table."""
        table = self._tables.get(Path(file).stem.lower()) if isinstance(file, str) and not Path(file).exists() else None
        return self._call("sql", f"FROM {table}") if table else original(file, *arguments, **options)

    def _watch(self, kind: type, method: str, what: str, rows_of: Callable[[Any], Any]) -> None:
        """Count the rows that the model's own lines lose, whether or not it says so."""
        original = getattr(kind, method)

        def watched(owner: Any, *arguments: Any, **options: Any) -> Any:
            caller, rows = sys._getframe(1), rows_of(owner)
            if caller.f_code.co_filename != FILE:
                return original(owner, *arguments, **options)
            before, value = len(rows), original(owner, *arguments, **options)
            after = rows if value is None else value
            key = arguments[0] if arguments else None
            mask = key[0] if isinstance(key, tuple) and key else key
            selects = method != "__getitem__" or getattr(mask, "dtype", None) in (bool, "boolean")
            if selects and isinstance(after, pd.DataFrame | pd.Series) and len(after) != before:
                self._drops[caller.f_lineno, what] = f"{what} left {len(after):,} of {before:,} rows"
            return value

        setattr(kind, method, watched)

    def _send(self, message: dict[str, Any]) -> None:
        self._replies.write(json.dumps(message).encode() + b"\n")
        self._replies.flush()

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        message = {"call": name, "arguments": frame_cells(arguments), "options": frame_cells(options)}
        self._send(message | {"drops": self._new_drops()})
        reply = json.loads(self._requests.readline())
        if "error" in reply:
            raise ValueError(reply["error"])
        if "bytes" not in reply:
            return reply["value"]
        data = pa.ipc.open_stream(self._requests.read(reply["bytes"])).read_all()
        return data.to_pandas(date_as_object=False, use_threads=False)

    def _new_drops(self) -> list[str]:
        drops, self._drops = list(self._drops.values()), {}
        return drops

    def _host_function(self, name: str) -> Callable[..., Any]:
        return lambda *arguments, **options: self._call(name, *arguments, **options)

    def serve(self) -> None:
        for line in self._requests:
            request = json.loads(line)
            self._names |= {name: self._host_function(name) for name in request["functions"]}
            output, error, values = Output(self._most_output), "", None
            try:
                with redirect_stdout(output), redirect_stderr(output):
                    values = self._run(request["code"], request["tables"])
            except SystemExit:
                pass
            except BaseException as fault:
                error = _explained(fault, request["code"])
            self._send({"output": output.getvalue(), "error": error, "values": values, "drops": self._new_drops()})

    def _run(self, code: str, tables: dict[str, str]) -> Any:
        """Gives what the code worked out: its last expression, or else the numbers that it named."""
        tree, self._tables = ast.parse(code, FILE), tables
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        for name in {node.id for node in names if isinstance(node.ctx, ast.Load)} & tables.keys() - self._names.keys():
            self._names[name] = self._call("sql", f"FROM {tables[name]}")
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, FILE, "exec"), self._names)
        value = (
            eval(compile(ast.Expression(last.value), FILE, "eval"), self._names) if isinstance(last, ast.Expr) else None
        )
        if value is not None:
            print(value)
        if isinstance(value, NUMBERS) or (isinstance(value, pd.DataFrame | pd.Series) and len(value) <= SHOWN_ROWS):
            return frame_cells(value)
        assigned = [node.id for node in names if isinstance(node.ctx, ast.Store) and not node.id.startswith("_")]
        return frame_cells({name: self._names[name] for name in assigned if isinstance(self._names.get(name), NUMBERS)})


def _explained(fault: BaseException, code: str) -> str:
    places = [frame.lineno or 0 for frame in traceback.extract_tb(fault.__traceback__) if frame.filename == FILE]
    lines = code.splitlines()
    where = f"Line {places[0]}: {lines[places[0] - 1].strip()}\n" if places and places[0] <= len(lines) else ""
    return where + "".join(traceback.format_exception_only(fault))[-800:].strip()
