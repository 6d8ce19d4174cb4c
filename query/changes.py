"""Follow-ups, as changes to a stored query. Whatever a change does not touch stays as it was asked."""

from collections.abc import Sequence

from sqlglot import exp

from .formulas import bare, columns_in, combines_rows, compared, conjuncts, is_figure, ours, parse, parse_one, text_of
from .model import EVERY_COLUMN, Query

LOWER_BOUNDS, UPPER_BOUNDS = (exp.GT, exp.GTE), (exp.LT, exp.LTE)


def conditions_of(text: str) -> list[str]:
    return [text_of(test) for test in conjuncts(parse_one(text))] if text else []


def _replaces(new: exp.Expr, old: exp.Expr) -> bool:
    """ "And Sales?" takes the place of Marketing, while "without Sales" and "under 500" narrow further."""
    new, old = bare(new), bare(old)
    names = [{column.name for column in columns_in(test)} for test in (new, old)]
    tables = {column.table for test in (new, old) for column in columns_in(test)} - {""}
    if names[0] != names[1] or len(names[0]) != 1 or len(tables) > 1:
        return False
    if isinstance(new, exp.NEQ | exp.Not):
        excluded = compared(bare(new.this) if isinstance(new, exp.Not) else new)
        return isinstance(old, exp.EQ | exp.In) and bool(excluded) and len((compared(old) or (old, []))[1]) == 1
    bounds = [(isinstance(test, LOWER_BOUNDS), isinstance(test, UPPER_BOUNDS)) for test in (new, old)]
    opposite = any(bounds[0]) and any(bounds[1]) and bounds[0] != bounds[1]
    return not opposite


def narrowed(query: Query, condition: str) -> Query:
    """A condition takes the place of an earlier one on the same column, and joins all others."""
    if isinstance(query.table, Query):
        return query.but(table=narrowed(query.table, condition))
    new = conjuncts(parse_one(condition))
    part = "having" if any(map(is_figure, new)) else "where"
    old = conjuncts(parse_one(text)) if (text := getattr(query, part)) else []
    kept = [test for test in old if not any(_replaces(other, test) for other in new)]
    return query.but(**{part: text_of(exp.and_(*kept, *new))})


def grouped_by(query: Query, keys: Sequence[str], also: bool = False) -> Query:
    """A ranking of groups stays one, of the new groups."""
    by = [*(query.by if also else query.within), *keys]
    was_rows = not query.by and not any(is_figure(tree) for text in query.show for tree in parse(text))
    if not was_rows:
        dropped = [text_of(tree.unalias()) for key in query.by if key not in by for tree in parse(key)]
        order = [key for key in query.order if key.removesuffix(" DESC") not in dropped]
        return query.but(by=list(dict.fromkeys(by)), order=order, limit=query.limit if order or not query.order else 0)
    if query.limit:
        return query.but(within=keys)
    return query.but(by=keys, show="count(*)" if query.show == (EVERY_COLUMN,) else query.show, order=())


def ranked(query: Query, limit: int, descending: bool = True) -> Query:
    """By what it is sorted by already, or else by its first figure."""
    sorted_by = [key for key in query.order if key.removesuffix(" DESC") not in query.by]
    first = sorted_by[0].removesuffix(" DESC") if sorted_by else text_of(parse(query.show[0])[0].unalias())
    return query.but(order=f"{first} DESC" if descending else first, limit=limit)


def showing(query: Query, figures: Sequence[str]) -> Query:
    """Other figures for the same groups. A ranking goes by the first of them."""
    order = [
        figures[0] + (" DESC" if key.endswith(" DESC") else "") if key.removesuffix(" DESC") not in query.by else key
        for key in query.order[:1]
    ]
    aliases = {tree.alias: tree.unalias() for text in query.show for tree in parse(text) if tree.alias}
    having = (
        parse_one(query.having).transform(
            lambda n: aliases.get(n.name, n) if isinstance(n, exp.Column) and not n.find_ancestor(exp.AggFunc) else n
        )
        if query.having
        else None
    )
    return query.but(show=figures, order=order, having=text_of(having) if having else "")


def with_function(query: Query, function: str) -> Query:
    """ "Median instead": the same columns under another function."""

    def step(node: exp.Expr) -> exp.Expr:
        if not combines_rows(node) or isinstance(node, exp.Count) or ours(node) == "rate":
            return node
        return parse_one(f"{function}({text_of(node.expressions[0] if ours(node) else node.this)})")

    return showing(query, [text_of(tree.unalias().transform(step)) for text in query.show for tree in parse(text)])
