"""Named formulas, given as a formula or in words, and tried on the data before they are kept."""

import re

from tabletrace.query import definition_of
from tabletrace.workspace import QueryError, Workspace, name_words

from .reader import formula_for

REQUESTS = (
    re.compile(r"(?i)(?:please )?define (?P<name>.{1,60}?) (?:as|to be|to mean) (?P<meaning>.+)"),
    re.compile(r"(?i)(?!wh|how)(?P<name>[^?]{1,40}?) (?:means|is defined as|should mean) (?P<meaning>[^?]+)"),
)
LIKE_A_FORMULA = re.compile(r"\w\(|[*/=<>+]| - ")


def definition_request(question: str) -> tuple[str, str] | None:
    """The name and meaning in "define revenue as amt_usd without cancelled orders"."""
    for pattern in REQUESTS:
        if match := pattern.fullmatch(question.strip().rstrip(".")):
            return match["name"].strip("\"'“” "), match["meaning"]
    return None


def define(workspace: Workspace, name: str, meaning: str) -> str:
    """Saves the definition and says how it was read. Raises QueryError unless all of it finds its place."""
    name = " ".join(name.split())
    if not name_words(name) or not meaning.strip():
        raise QueryError("A definition needs a name and a meaning.")
    try:
        saved = definition_of(workspace, name, meaning)
    except QueryError as as_formula:
        # Read as words, sum(viewz) would lose its function and be saved as the nearest column.
        if re.fullmatch(r"\w+\(.*\)", meaning.strip()):
            raise
        try:
            saved = definition_of(workspace, name, *formula_for(workspace, name, meaning))
        except QueryError as as_words:
            raise (as_formula if LIKE_A_FORMULA.search(meaning) else as_words) from None
    with workspace.change() as change:
        change.learn(definitions=[*(d for d in workspace.definitions if name_words(d.name) != name_words(name)), saved])
    return saved.meaning


def forget(workspace: Workspace, name: str) -> None:
    with workspace.change() as change:
        change.learn(definitions=[found for found in workspace.definitions if found.name != name])
