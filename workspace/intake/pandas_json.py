"""The ways in which pandas writes a frame as JSON other than as records."""

from typing import Any

Records = list[dict[str, Any]]


def frame_records(document: Any) -> Records | None:
    """None unless the document is a frame by columns, by index, split, or a list for each column."""
    if not isinstance(document, dict) or not document:
        return None
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"} and _are_rows(document):
        names = [str(name) for name in document["columns"]]
        return _indexed(document.get("index") or [], [dict(zip(names, row, strict=True)) for row in document["data"]])
    members = list(document.values())
    if all(isinstance(member, list) and len(member) == len(members[0]) > 0 and _is_flat(member) for member in members):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if not all(isinstance(member, dict) and member and member.keys() == members[0].keys() for member in members):
        return None
    if not all(_is_flat(list(member.values())) for member in members) and not all(map(str.isdecimal, members[0])):
        return None
    inner = list(members[0])
    across = [{name: member[key] for name, member in document.items()} for key in inner]
    if all(map(str.isdecimal, document)) != all(map(str.isdecimal, inner)):
        by_index = all(map(str.isdecimal, document)) and not all(len(key) == 4 for key in document)
    else:
        by_index = _mixed(members) > _mixed(across)
    return _indexed(list(document), members) if by_index else _indexed(inner, across)


def _are_rows(split: dict[str, Any]) -> bool:
    columns, rows, index = split["columns"], split["data"], split.get("index")
    return (
        isinstance(columns, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(columns) for row in rows)
        and (index is None or (isinstance(index, list) and len(index) == len(rows)))
    )


def _is_flat(cells: list[Any]) -> bool:
    return not any(isinstance(cell, dict) for cell in cells)


def _mixed(groups: Records) -> float:
    """The share that hold both figures and words, as a row does and a column does not."""
    kinds = ({str(cell).lstrip("-")[:1].isdigit() for cell in group.values() if cell is not None} for group in groups)
    return sum(len(found) > 1 for found in kinds) / len(groups)


def _indexed(index: list[Any], rows: Records) -> Records:
    """An index of names, years or dates is data. One of row numbers is not."""
    numbers = all(str(key).isdecimal() and len(str(key)) < 10 for key in index)
    if not index or (numbers and min(map(int, index)) < 1000):
        return rows
    name = "index" if "index" not in rows[0] else "frame index"
    return [{name: key, **row} for key, row in zip(index, rows, strict=True)]
