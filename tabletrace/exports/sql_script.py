"""A SQL script for plain DuckDB."""

from pathlib import Path

from .contents import Contents, cautions
from .recipe import Recipe


def commented(text: str, mark: str = "--") -> str:
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in text.replace("\0", " ").splitlines())


def write(contents: Contents, path: Path) -> list[Path]:
    recipe = Recipe(contents.workspace, path)
    parts = [commented(f"{contents.title}\nRun this in DuckDB, from the folder that it is in.")]
    for turn in contents.turns:
        parts.append(commented("\n".join([f"Question: {turn.question}", f"Answer: {turn.answer}", *cautions(turn)])))
        for statement in recipe.statements(turn):
            parts.append(commented(statement.comment) + f"{statement.sql};\n" * bool(statement.sql))
        parts += [f"SELECT * FROM {result.name};\n" for result in turn.results]
    path.write_text("\n".join(parts), encoding="utf-8")
    return recipe.files
