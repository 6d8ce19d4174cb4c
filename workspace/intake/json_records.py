"""Read JSON records and JSON Lines as text cells, with nested objects spread over columns."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import IntakeError
from ..formatting import clipped
from ..names import text_literal
from ..receipt import Line
from . import limits
from .encoding import text_chunks
from .pandas_json import frame_records
from .sheet import Block, Ints, Progress, Sheet, check_width

Paths = dict[tuple[str, ...], None]
JSON_START = re.compile(rb'\s*(\{\s*("(?:[^"\\]|\\.)*"\s*:|\})|\[\s*[\[{\]])')


def looks_like_json(path: Path, encoding: str) -> bool:
    return bool(JSON_START.match(next(text_chunks(path, encoding, lambda *_: None, 4096))))


def read_json(path: Path, encoding: str, progress: Progress) -> Iterator[Sheet]:
    start = next(text_chunks(path, encoding, progress, 2 * limits.MB)).lstrip().split(b"\n", 3)
    if sum(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in start[:3]) > 1:
        yield _sheet(path, encoding, None, progress)
        return
    for key, records in _document_records(path, encoding, progress).items():
        sheet = _sheet(path, encoding, records, progress)
        if key:
            sheet.title = key.rpartition(".")[2]
            sheet.notices.append(f"The records were taken from {key!r}. What is in no list of records was left out.")
        yield sheet


def _sheet(path: Path, encoding: str, document: pa.Array | None, progress: Progress) -> Sheet:
    """With no document, the file has one record a line."""
    sheet = Sheet(iter(()), encoding=encoding)

    def records(account: Sheet) -> Iterator[tuple[pa.Array, Ints]]:
        if document is None:
            yield from _line_records(path, encoding, account, progress)
        else:
            yield document, np.arange(1, len(document) + 1)

    paths: Paths = {}
    for texts, _ in records(sheet):
        _add_paths(texts, (), paths)
    # A key that is null in some records and an object in others is only a parent.
    leaves = [
        path for path in paths if not any(other[: len(path)] == path != other for other in paths if len(other) > 1)
    ]
    if not leaves:
        raise IntakeError("its JSON holds no records. It needs a list of objects, or one object a line.")
    sheet.headers = [".".join(path) for path in leaves]
    outputs = ", ".join(f"cells[{at + 1}]" for at in range(len(leaves)))
    pointers = ", ".join(map(_pointer, leaves))
    sql = f"SELECT {outputs} FROM (SELECT json_extract_string(record, [{pointers}]) AS cells FROM records)"
    sheet.blocks = (
        Block.from_columns([column.combine_chunks() for column in _query(sql, texts).columns], lines)
        for texts, lines in records(Sheet(iter(())))
        if len(lines)
    )
    return sheet


def _query(sql: str, records: pa.Array) -> pa.Table:
    with duckdb.connect(config={"enable_external_access": False}) as connection:
        connection.register("records", pa.table({"record": records}))
        return connection.sql(sql).to_arrow_table()


def _pointer(path: tuple[str, ...]) -> str:
    return text_literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path) or "$")


def _add_paths(records: pa.Array, parent: tuple[str, ...], paths: Paths) -> None:
    if len(parent) > limits.JSON_DEPTH:
        raise IntakeError(f"its JSON is nested more than the limit of {limits.JSON_DEPTH} deep.")
    keys = _query(
        "SELECT key, bool_or(kind = 'OBJECT') AND bool_and(kind IN ('OBJECT', 'NULL')) FROM (SELECT key, row, place,"
        " json_type(node, '/' || replace(replace(key, '~', '~0'), '/', '~1')) AS kind FROM (SELECT node, row,"
        " unnest(json_keys(node)) AS key, generate_subscripts(json_keys(node), 1) AS place FROM (SELECT"
        f" json_extract(record, {_pointer(parent)}) AS node, row_number() OVER () AS row FROM records)))"
        " GROUP BY key ORDER BY min((row, place))",
        records,
    )
    for key, nested in zip(*(column.to_pylist() for column in keys.columns), strict=True):
        if nested:
            _add_paths(records, (*parent, key), paths)
        else:
            paths[(*parent, key)] = None
        check_width(len(paths))


def _line_records(path: Path, encoding: str, sheet: Sheet, progress: Progress) -> Iterator[tuple[pa.Array, Ints]]:
    for text in _whole_lines(path, encoding, progress):
        texts = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([text.decode()]), "\n").values)
        lines = np.arange(len(texts)) + sheet.last_line + 1
        sheet.last_line += len(texts)
        verdicts = _query("SELECT record = '', starts_with(record, '{') AND json_valid(record) FROM records", texts)
        blank, valid = (column.to_numpy() for column in verdicts.columns)
        sheet.blank_lines += int(blank.sum())
        sheet.rejected += [
            Line(number=lines[index], reason="not a JSON object", text=clipped(texts[index].as_py(), 500))
            for index in np.flatnonzero(~blank & ~valid).tolist()
        ]
        yield texts.filter(valid), lines[valid]


def _whole_lines(path: Path, encoding: str, progress: Progress) -> Iterator[bytes]:
    rest = b""
    for chunk in text_chunks(path, encoding, progress):
        whole, newline, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > limits.LINE_BYTES:
            raise IntakeError(f"a line is longer than the limit of {limits.LINE_BYTES // limits.MB} MB.")
        if newline:
            yield whole
    if rest:
        yield rest


def _document_records(path: Path, encoding: str, progress: Progress) -> dict[str, pa.Array]:
    """Each list of records by its key, the longest first."""
    if path.stat().st_size > limits.JSON_DOCUMENT_BYTES:
        limit = limits.JSON_DOCUMENT_BYTES // limits.MB
        raise IntakeError(f"one JSON document may be up to {limit} MB. Save it as JSON Lines, one record a line.")
    try:
        # Numbers stay as written, so that money and long ids keep every digit.
        document = json.loads(b"".join(text_chunks(path, encoding, progress)), parse_float=str, parse_constant=str)
    except RecursionError as error:
        raise IntakeError(f"its JSON is nested more than the limit of {limits.JSON_DEPTH} deep.") from error
    except ValueError as error:
        raise IntakeError(f"its JSON is not valid: {error}.") from error
    frame = frame_records(document)
    lists = {"": frame} if frame else dict(_record_lists(document, "")) or {"": [document]}
    if not all(isinstance(record, dict) for record in max(lists.values(), key=len)):
        raise IntakeError("its JSON holds no records. It needs a list of objects, or one object a line.")
    if len(lists) > limits.SHEET_TABLES:
        raise IntakeError(f"it holds more than the limit of {limits.SHEET_TABLES} lists of records.")
    keys = sorted(lists, key=lambda key: -len(lists[key]))
    # The schema that pandas can write beside its rows is no table.
    others = [k for k in keys if k != "schema.fields" and all(isinstance(r, dict) and r for r in lists[k])] or keys[:1]
    return {key: pa.array(map(json.JSONEncoder(ensure_ascii=False).encode, lists[key]), pa.string()) for key in others}


def _record_lists(node: Any, path: str, depth: int = 3) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(node, list) and (not path or (node and isinstance(node[0], dict))):
        yield path, node
    elif isinstance(node, dict) and depth:
        for key, child in node.items():
            yield from _record_lists(child, f"{path}.{key}".lstrip("."), depth - 1)
