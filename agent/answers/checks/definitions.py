"""Did the steps use the definitions that the question names, by name or written out?"""

from sqlglot import exp

from tabletrace.query import parse
from tabletrace.workspace import Definition, Result, Workspace, definition_premise, name_words, singular


def named_in(workspace: Workspace, text: str) -> list[Definition]:
    """A name inside a longer one, as revenue is in net revenue, does not count."""
    words, found = f" {' '.join(map(singular, name_words(text)))} ", []
    for definition in sorted(workspace.definitions, key=lambda definition: -len(definition.name)):
        if (name := f" {' '.join(map(singular, name_words(definition.name)))} ") in words:
            words = words.replace(name, " | ")
            found.append(definition)
    return found


def _written_out(workspace: Workspace, definition: Definition, open_: tuple[Definition, ...] = ()) -> list[exp.Expr]:
    """Its columns and values, with those of the definitions inside it."""
    others = {tuple(name_words(d.name)): d for d in workspace.definitions if d not in (definition, *open_)}
    parts: list[exp.Expr] = []
    for node in parse(definition.formula)[0].find_all(exp.Column, exp.Literal):
        inner = others.get(tuple(name_words(node.name))) if isinstance(node, exp.Column) else None
        parts += _written_out(workspace, inner, (definition, *open_)) if inner else [node]
    return parts


def values_of(workspace: Workspace, named: list[Definition]) -> set[str]:
    """A filter on one of these was asked for."""
    return {part.name.lower() for d in named for part in _written_out(workspace, d) if isinstance(part, exp.Literal)}


def ignored(workspace: Workspace, named: list[Definition], used: list[Result], trees: list[exp.Expr]) -> list[str]:
    def is_used(definition: Definition) -> bool:
        if any(definition_premise(definition).items() <= result.premises.items() for result in used):
            return True
        wanted = {part.name for part in _written_out(workspace, definition) if isinstance(part, exp.Column)}
        return wanted - {"*"} <= {column.name.lower() for tree in trees for column in tree.find_all(exp.Column)}

    return [f"“{d.name}” means {d.meaning}, but no step used that." for d in named if not is_used(d)]
