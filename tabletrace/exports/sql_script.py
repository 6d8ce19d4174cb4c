"""A SQL script for plain DuckDB."""

from pathlib import Path

from ..control_codes import printable, printable_sql
from .contents import Contents, cautions
from .drafts import Drafts
from .recipe import Recipe


def commented(text: str, mark: str = "--") -> str:
    return "".join(f"{mark} {printable(line)}".rstrip() + "\n" for line in text.splitlines())


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    recipe = Recipe(contents.workspace, path, drafts)
    parts = [commented(f"{contents.title}\nRun this in DuckDB, from the folder that it is in.")]
    for turn in contents.turns:
        parts.append(commented("\n".join([f"Question: {turn.question}", f"Answer: {turn.answer}", *cautions(turn)])))
        for statement in recipe.statements(turn):
            parts.append(commented(statement.comment) + (f"{printable_sql(statement.sql)};\n" if statement.sql else ""))
        parts += [f"SELECT * FROM {result.name};\n" for result in turn.results]
    drafts.write(path, "\n".join(parts))
    return recipe.files
