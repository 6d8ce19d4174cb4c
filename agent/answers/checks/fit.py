"""Does the SQL fit the question? It must use what was named, and filter on nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from sqlglot import exp

from tabletrace.workspace import Column, fold, listed

from ...reader.hints import Hints
from ...reader.linker.words import key_of, stem
from ...reader.parsed import Test

TESTS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Like, exp.ILike, exp.Is)
TEXT_TESTS = (exp.Contains, exp.StartsWith, exp.EndsWith)
FUNCTIONS: dict[str, tuple[str, tuple[type[exp.Expr], ...]]] = {
    "mean": ("an average", (exp.Avg, exp.Div)),
    "median": ("a median", (exp.Median, exp.PercentileCont, exp.PercentileDisc, exp.Quantile)),
    "std": ("a standard deviation", (exp.Stddev, exp.StddevSamp, exp.StddevPop)),
}


@dataclass(frozen=True)
class Filter:
    sql: str
    columns: frozenset[str]
    literals: tuple[str, ...]
    negated: bool
    direction: str

    def is_on(self, column: Column) -> bool:
        """A join may have put the table's name in front."""
        return any(name == column.name or name.endswith(f"_{column.name}") for name in self.columns)


def _filters(tree: exp.Expr) -> Iterator[Filter]:
    for node in tree.find_all(*TESTS, *TEXT_TESTS, exp.Where):
        # The tools' own helper columns start with an underscore.
        if node.find_ancestor(exp.Filter) and any(part.name.startswith("_") for part in node.find_all(exp.Column)):
            continue
        if isinstance(node, exp.Where):
            flags = [
                part for part in node.find_all(exp.Column) if isinstance(part.parent, exp.Where | exp.And | exp.Not)
            ]
            yield from (Filter(flag.name, frozenset([flag.name.lower()]), ("true",), False, "") for flag in flags)
        elif not node.find_ancestor(exp.Qualify) and not node.find(exp.Window):
            own = list(node.walk(prune=lambda part: isinstance(part, exp.Subquery | exp.Select)))
            literals = [str(part.this).lower() for part in own if isinstance(part, exp.Literal | exp.Boolean)]
            names = frozenset(part.name.lower() for part in own if isinstance(part, exp.Column))
            negated = isinstance(node, exp.NEQ) != bool(node.find_ancestor(exp.Not) or node.args.get("negate"))
            direction = ">" if isinstance(node, exp.GT | exp.GTE) else "<" if isinstance(node, exp.LT | exp.LTE) else ""
            yield Filter(
                node.sql("duckdb"),
                names,
                tuple(literals),
                negated,
                direction if isinstance(node.expression, exp.Literal) else "",
            )


def _same(literal: str, value: str) -> bool:
    try:
        return Decimal(literal) == Decimal(value)
    except InvalidOperation:
        return bool(literal.strip("%")) and (
            fold(literal.strip("%")) in fold(value) if "%" in literal else fold(literal) == fold(value)
        )


def unmet_conditions(trees: list[exp.Expr], hints: Hints) -> list[str]:
    filters = [found for tree in trees for found in _filters(tree)]
    grouped = {
        column.name.lower()
        for tree in trees
        for query in tree.find_all(exp.Select)
        if query.args.get("group")
        for output in query.expressions
        if not output.find(exp.AggFunc)
        for column in output.find_all(exp.Column)
    }
    return [
        f"The question asks for {_in_words(test)}, but no step used that."
        for test in hints.conditions.tests
        if not _is_used(test, filters, grouped, trees)
    ]


def fit_faults(trees: list[exp.Expr], hints: Hints, earlier: list[Hints], derived: set[str]) -> list[str]:
    """`earlier` are the questions before, and `derived` the cells of results so far: both count as asked."""
    faults = unmet_conditions(trees, hints) + [
        f"A step filters on {found.sql}, which the question did not ask for."
        for tree in trees
        for found in _filters(tree)
        if found.columns and found.literals and not any(_is_asked(found, asked) for asked in (hints, *earlier))
        if not all(literal in derived for literal in found.literals)
    ]
    for meaning, (words, nodes) in FUNCTIONS.items():
        if any(t.tag == "function" and t.meaning == meaning and not t.used for t in hints.linked.tokens) and not any(
            tree.find(*nodes) for tree in trees
        ):
            faults.append(f"The question asks for {words}, but no step computed one.")
    return list(dict.fromkeys(faults))


def _in_words(test: Test) -> str:
    values = "its average" if test.against_mean else listed(test.values, "and" if test.operator == "between" else "or")
    return f"{test.column.label} {test.operator.replace('_', ' ')} {values}".strip()


def _is_used(test: Test, filters: list[Filter], grouped: set[str], trees: list[exp.Expr]) -> bool:
    column = test.column
    on_column = [found for found in filters if found.is_on(column)]
    if not on_column:
        # One row of a grouping answers for that value. A value may also sit in another column than the linker's.
        elsewhere = (
            column.kind == "text"
            and test.values
            and all(any(_same(lit, v) for f in filters for lit in f.literals) for v in test.values)
        )
        counted = test.operator == "not_blank" and any(
            c.name == column.name for t in trees for f in t.find_all(exp.Count) for c in f.find_all(exp.Column)
        )
        flag_summed = test.values in (("true",), ("1",)) and any(
            c.name == column.name for t in trees for c in t.find_all(exp.Column)
        )
        picks_row = column.name in grouped and (test.operator == "=" or not test.values)
        return bool(picks_row or elsewhere or counted or flag_summed or _number_used(test, filters))
    literals = [literal for found in on_column for literal in found.literals]
    if not test.values or column.kind == "boolean" or test.operator == "weekday":
        return True
    if column.temporal:
        years = {value[:4] for value in test.values}
        years |= {str(int(year) + 1) for year in years if test.operator in (">", "<=")}
        return any(year in literal for year in years for literal in literals) or column.name in grouped
    if test.operator in ("=", "!="):
        said = [f for f in on_column if any(_same(literal, value) for literal in f.literals for value in test.values)]
        if test.operator == "!=":
            return not said or any(found.negated for found in said)
        return (
            len(said) > 0
            and not all(found.negated for found in said)
            and all(any(_same(lit, v) for lit in literals) for v in test.values)
        ) or (column.name in grouped and not said and not literals)
    if test.operator[0] in "<>":
        return any(f.direction in (test.operator[0], "") or f.negated for f in on_column) and _number_used(
            test, on_column
        )
    return any(_same(literal, value) or fold(value) in literal for literal in literals for value in test.values)


def _number_used(test: Test, filters: list[Filter]) -> bool:
    """ "At least 3" may be written as > 2."""
    if not test.column.numeric or not test.values or test.operator in ("=", "!="):
        return False
    near = [test.values[0], *(str(Decimal(test.values[0]) + step) for step in (-1, 1) if test.column.kind == "integer")]
    return any(_same(literal, value) for found in filters for literal in found.literals for value in near)


def _is_asked(found: Filter, hints: Hints) -> bool:
    tokens = hints.linked.tokens
    for test in hints.conditions.tests:
        if found.is_on(test.column) and (
            test.column.kind != "text"
            or test.operator != "="
            or all(any(_same(lit, v) for v in test.values) for lit in found.literals)
        ):
            return True
    if hints.has("both") and all(name.startswith("count") for name in found.columns):
        return True
    said = {stem(word) for word in key_of(hints.linked.question)}
    said |= {fold(match.value) for token in tokens for match in token.values}
    numbers = [str(token.number) for token in tokens if token.number is not None]
    named = any(found.is_on(match.column) for token in tokens for match in token.columns[:2])
    if any(token.period for token in tokens) and all(
        literal[:4].isdigit() and len(literal) >= 4 for literal in found.literals
    ):
        return True
    return all(
        literal in said
        or any(_same(literal, number) for number in numbers)
        or (bool(words := key_of(literal)) and all(stem(word) in said for word in words))
        or (literal in ("0", "1", "", "true", "false") and (named or literal == ""))
        for literal in found.literals
    )
