"""What a result, or a model, is told about combined tables, their parts, duplicates and rivals."""

from ..formatting import some_of
from .tables import Table


def kin_remark(table: Table, tables: dict[str, Table]) -> str:
    """Names of tables only, since it may be sent to a model that sees no values."""
    said = []
    if table.parts:
        said.append(f"{table.name} combines {some_of(list(table.parts))}.")
    if table.kin.original:
        said.append(f"{table.name} has the same rows as {table.kin.original}.")
    elif table.kin.whole in tables:
        said.append(f"{table.name} is only one part of {table.kin.whole}.")
    if not table.kin.whole and (rivals := [name for name in table.kin.rivals if name in tables]):
        said.append(f"{table.name} is separate from {some_of(rivals)}, which may overlap it.")
    return " ".join(said)


def remarks_on(used: list[Table], tables: dict[str, Table]) -> tuple[list[str], list[str]]:
    """Notes and warnings for a result that rests on the tables in `used`."""
    names = {table.name for table in used}
    warnings = [
        f"The rows of {table.name} are in {holder} too, so they may have been counted twice."
        for table in used
        for holder in names & {table.kin.whole, table.kin.original}
    ]
    complete = {whole.name for whole in tables.values() if whole.parts and names >= whole.parts.keys()}
    notes = [kin_remark(table, tables) for table in used if table.kin.whole not in complete]
    return [note for note in notes if note], warnings
