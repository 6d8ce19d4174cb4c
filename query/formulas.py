"""Formulas as trees: reading and writing their text, and telling our own functions from DuckDB's."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

import sqlglot
from sqlglot import exp

from tabletrace.workspace import QueryError, clipped, function_kinds, nearest, quoted

MAX_CHARACTERS = 4000
# The least and the most arguments of each.
OURS = {
    "overall": (1, 1), "outliers": (1, 1), "rate": (1, 1), "share": (1, 9), "latest": (1, 2), "net": (1, 1),
    "raw": (1, 1), "period": (2, 2), "during": (2, 3), "band": (2, 40), "days": (2, 2), "hours": (2, 2),
    "minutes": (2, 2), "running": (1, 2), "moving": (2, 2), "previous": (1, 2), "change": (1, 2), "growth": (1, 2),
    "per": (1, 9), "top": (2, 3), "bottom": (2, 3), "has": (1, 2), "in_group": (2, 2),
}  # fmt: skip
ALONG_TIME = ("running", "moving", "previous", "change", "growth")
OF_ROWS = ("overall", "rate", "latest", "outliers")
"""Like sum, these combine rows."""
OF_FIGURES = ("share", *ALONG_TIME)
AT_ANOTHER_LEVEL = ("per", "top", "bottom", "has")
OTHER_SPELLINGS = {
    "mean": "AVG({})",
    "average": "AVG({})",
    "total": "SUM({})",
    "std": "STDDEV({})",
    "count_distinct": "COUNT(DISTINCT {})",
}
COMPARISONS: dict[type[exp.Expr], str] = {
    exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=",
}  # fmt: skip
QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`"""


def ours(node: exp.Expr) -> str:
    """The name of one of our functions, or nothing."""
    return node.name if type(node) is exp.Anonymous and node.name in OURS else ""


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])


def parse(text: str, headers: Collection[str] = ()) -> list[exp.Expr]:
    """The formulas in `text`, which commas part. Each may have an alias, or a direction to sort in."""
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"A formula can have up to {MAX_CHARACTERS:,} characters.")
    awkward = [header for header in headers if not header.isidentifier() and not _is_number(header)]
    # A header such as End or Order is a word of SQL too, so it is quoted only where the formula fails without that.
    words = [header for header in headers if header.isidentifier()]
    for names in (awkward, awkward + [word for word in words if word.lower() not in ("and", "or", "as", "not")]):
        if (trees := _parsed(_with_quotes(text, names))) is not None:
            return [_with_known_functions(tree.copy()) for tree in trees]
    raise QueryError(f"“{clipped(text, 80)}” cannot be read as a formula. {_likely_slip(text)}")


def parse_one(text: str, headers: Collection[str] = ()) -> exp.Expr:
    trees = parse(text, headers)
    if len(trees) != 1 or isinstance(trees[0], exp.Alias | exp.Ordered):
        raise QueryError(f"“{clipped(text, 80)}” must be one formula. Join conditions with and, or with or.")
    return trees[0]


def _is_number(header: str) -> bool:
    return bool(re.fullmatch(r"[\d\s.,+*/()=<>-]*", header))


def _with_quotes(text: str, headers: list[str]) -> str:
    present = sorted((header for header in headers if header.casefold() in text.casefold()), key=len, reverse=True)
    names = "|".join(map(re.escape, present)) or "(?!)"

    def mended(match: re.Match[str]) -> str:
        return quoted(match["name"] or match[0][1:-1]) if match["name"] or match[0][0] == "`" else match[0]

    return re.sub(rf"(?i){QUOTED}|(?<!\w)(?P<name>{names})(?![\w(])", mended, text)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[exp.Expr, ...] | None:
    for template, part in (("SELECT {}\n", "expressions"), ("SELECT 1 ORDER BY {}\n", "order")):
        try:
            (tree,) = sqlglot.parse(template.format(text), read="duckdb")
        except (sqlglot.errors.SqlglotError, RecursionError, ValueError):
            continue
        if not isinstance(tree, exp.Select) or {k for k, v in tree.args.items() if v} != {"expressions", part}:
            continue
        found = tree.expressions if part == "expressions" else tree.args["order"].expressions
        # SQL takes a stray word for an alias, which would turn "unit price" into unit.
        stray = sum(isinstance(node, exp.Alias) for node in found) > len(re.findall(r"(?i)\bas\b|:(?!:)", text))
        if not stray:
            return tuple(found)
    return None


def _likely_slip(text: str) -> str:
    bare = re.sub(QUOTED, "", text)
    if "'" in bare or '"' in bare:
        return "A quotation mark is not closed."
    if bare.count("(") != bare.count(")"):
        return "Its brackets do not pair up."
    return "Check its column names. Text goes in single quotes, as in region = 'North'."


def _with_known_functions(tree: exp.Expr) -> exp.Expr:
    holder = exp.Tuple(expressions=[tree])
    for node in reversed(list(holder.find_all(exp.Anonymous))):
        name, arguments = node.name.lower(), node.expressions
        node.set("this", name)
        if name in OTHER_SPELLINGS and len(arguments) == 1:
            node.replace(sqlglot.parse_one(OTHER_SPELLINGS[name].format(arguments[0].sql("duckdb")), read="duckdb"))
        elif name in OURS:
            least, most = OURS[name]
            if not least <= len(arguments) <= most:
                wanted = least if least == most else f"{least} to {most}"
                raise QueryError(f"{name} takes {wanted} arguments, not {len(arguments)}.")
        elif name not in function_kinds():
            close = nearest(name, [*OURS, "sum", "avg", "count", "median", "min", "max"], 1)
            raise QueryError(f"There is no function {name}. The nearest is {close[0]}.")
        elif function_kinds()[name] == "aggregate":
            node.replace(exp.AnonymousAggFunc(this=name, expressions=arguments))
    return holder.expressions[0].pop()  # type: ignore[no-any-return]


def text_of(tree: exp.Expr) -> str:
    return tree.sql("duckdb", normalize_functions="lower", comments=False)


def bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    """The parts that "and" joins. A definition stays in one piece, so that it keeps its name."""
    if isinstance(condition, exp.Paren) and not condition.meta:
        return conjuncts(condition.this)
    if isinstance(condition, exp.And):
        return conjuncts(condition.this) + conjuncts(condition.expression)
    return [condition]


def own_level(tree: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes of a formula, without the insides of those that look at other rows."""
    return tree.walk(prune=lambda node: ours(node) in AT_ANOTHER_LEVEL or isinstance(node, exp.Query))


def combines_rows(node: exp.Expr) -> bool:
    if not isinstance(node, exp.AggFunc):
        return ours(node) in OF_ROWS
    outer = node.parent
    while isinstance(outer, exp.Filter | exp.IgnoreNulls) and outer.this is node:
        node, outer = outer, outer.parent
    return not (isinstance(outer, exp.Window) and outer.this is node)


def is_figure(tree: exp.Expr) -> bool:
    """Whether it has one value for a group of rows, rather than one for each row."""
    return any(combines_rows(node) or ours(node) in OF_FIGURES for node in own_level(tree))


def columns_in(tree: exp.Expr) -> list[exp.Column]:
    """In the order written. Those of a subquery belong to its own tables."""
    nodes = tree.walk(bfs=False, prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if isinstance(node, exp.Column)]


def is_constant(tree: exp.Expr) -> bool:
    return not tree.find(exp.Column, exp.Star, exp.AggFunc, exp.Query)


def compared(test: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]] | None:
    """What a test is about, and the fixed values that it holds that against."""
    if type(test) in COMPARISONS:
        values = [test.expression]
    elif isinstance(test, exp.In):
        values = test.expressions
    elif isinstance(test, exp.Between):
        values = [test.args["low"], test.args["high"]]
    elif ours(test) == "during":
        return bare(test.expressions[0]), test.expressions[1:]
    else:
        return None
    return (bare(test.this), values) if values and all(map(is_constant, values)) else None


def only_where(figure: exp.Expr, condition: exp.Expr) -> exp.Expr:
    """The same figure over the rows that meet a condition."""

    def narrowed(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Filter):
            return only_where(node.this, exp.and_(node.expression.this, condition))
        if combines_rows(node):
            return exp.Filter(this=node.copy(), expression=exp.Where(this=condition.copy()))
        return node

    return figure.transform(narrowed)


def word(node: exp.Expr, allowed: Collection[str], function: str) -> str:
    """An argument that is one of a few words, such as 'month'."""
    if not node.is_string or node.name.lower() not in allowed:
        raise QueryError(f"{function} takes one of these, in quotes: {', '.join(allowed)}.")
    return node.name.lower()


def whole_number(node: exp.Expr, function: str) -> int:
    if not node.is_int or int(node.to_py()) < 1:
        raise QueryError(f"{function} needs a whole number from 1 up, not {text_of(node)}.")
    return int(node.to_py())
