"""Among several tables, the one that a question is about, and the matches that lie nearest to it."""

from dataclasses import replace

from tabletrace.workspace import Column, Workspace, join_path, singular

from .tokens import ColumnMatch, Token, table_of

HOP_COST = 0.06

FAN_OUT_COST = 0.1


def reach_cost(workspace: Workspace, start: str, goal: str) -> float:
    """What it takes to bring `goal` to the rows of `start`. A join that repeats those rows costs more."""
    path, here, cost = join_path(workspace.relationships, [start], goal), start, 0.0
    if path is None:
        return 1
    for step in path:
        cost += HOP_COST + FAN_OUT_COST * (step.parent == here and step.cardinality != "one-to-one")
        here = step.table if step.parent == here else step.parent
    return cost


def settle_table(workspace: Workspace, tokens: list[Token], near: str) -> str:
    """Choose the table that reaches the most matches most directly, and prefer the matches near it."""
    names = list(workspace.tables)
    if len(names) < 2:
        return names[0] if names else ""
    options: list[list[tuple[float, str]]] = []
    for token in tokens:
        if token.tag == "table":
            options.append([(token.score * (0.5 if token.soft else 1), token.table)])
        elif token.tag in ("column", "value"):
            matches = token.columns if token.tag == "column" else token.values
            options.append([(match.score, table_of(match.column)) for match in matches])
    goals = {table for found in options for _, table in found}
    costs = {name: {goal: reach_cost(workspace, name, goal) for goal in goals} for name in names}

    def fit(name: str) -> tuple[float, bool, int]:
        total = sum(max(score - costs[name][table] for score, table in found) for found in options)
        return round(total, 3), name == near, names.index(name)

    table = max(names, key=fit)
    named = {token.table for token in tokens if token.tag == "table" and not token.soft}

    def cost(column: Column) -> float:
        owner = table_of(column)
        return (costs[table].get(owner) or reach_cost(workspace, table, owner)) - 0.05 * (owner in named)

    for token in tokens:
        token.columns = sorted(
            (replace(m, score=m.score - cost(m.column)) for m in token.columns), key=lambda m: -m.score
        )
        token.values.sort(key=lambda match: cost(match.column))
    for at, token in enumerate(tokens):
        _prefer_in_context(workspace, token, tokens[at + 1 :] + tokens[:at][::-1])
    return table


def _prefer_in_context(workspace: Workspace, token: Token, others: list[Token]) -> None:
    """ "Name" belongs to the table named next, and "revenue" to the table that needs no repeating join."""
    if token.tag != "column" or len({table_of(match.column) for match in token.columns}) < 2:
        return
    named = [other for other in others if _table_named(other)]
    previous = max((other for other in others if other.start < token.start), key=lambda t: t.start, default=None)
    owned = next((other for other in others if other.tag != "filler"), None)
    after_of = next((o for o in others if o.tag not in ("filler", "of")), None) if owned and owned.tag == "of" else None
    if previous and previous.tag == "them":
        named.sort(key=lambda other: other.start)
    owner = _table_named(named[0]) if named else ""
    if after_of and after_of.tag == "value" and singular(after_of.text) != after_of.text:
        owner = table_of(after_of.values[0].column)
    splits = [
        o.values[0].column if o.tag == "value" else o.column()
        for o in others
        if o.tag in ("value", "column") and not o.soft
    ]
    goals = {table_of(column) for column in splits if column} | {
        other.table for other in others if other.tag == "table"
    }

    def adjusted(match: ColumnMatch) -> ColumnMatch:
        home = table_of(match.column)
        if match.column.role != "measure":
            return replace(match, score=match.score + 0.3 * (home == owner and len(token.text.split()) == 1))
        repeats = any(_fans_out(workspace, home, goal) for goal in goals)
        return replace(match, score=match.score - 0.3 * (repeats and match.score < 0.9))

    token.columns = sorted(map(adjusted, token.columns), key=lambda match: -match.score)


def _table_named(token: Token) -> str:
    """The table in "orders", or in "name of the order"."""
    if token.tag == "column" and " of " in token.text and token.columns[0].column.role != "measure":
        return table_of(token.columns[0].column)
    return token.table if token.tag == "table" and not token.soft else ""


def _fans_out(workspace: Workspace, start: str, goal: str) -> bool:
    path = join_path(workspace.relationships, [start], goal) or []
    return reach_cost(workspace, start, goal) > HOP_COST * len(path) + 0.01
