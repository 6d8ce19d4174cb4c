"""What the catalog knows about a column, applied to a query. Each rule says so, and raw(column) lifts it."""

from dataclasses import replace

from sqlglot import exp

from tabletrace.workspace import QueryError, build, label_key, listed, name_words, term

from .formulas import (
    AT_ANOTHER_LEVEL,
    OF_FIGURES,
    bare,
    call,
    columns_in,
    combines_rows,
    is_constant,
    is_figure,
    only_where,
    ours,
    own_level,
    text_of,
)
from .kinds import kind_of, nature_of_formula, unit_of
from .names import DEFINITION, spelled
from .scope import Scope
from .shape import Part, Shape

STANDS_FOR = "stands_for"
"""In the `meta` of a ratio of sums: the label and unit of the rate that it is."""
BY_RULE = "by_rule"
"""In the `meta` of a condition that nobody asked for."""
NEED_NUMBERS = (exp.Sum, exp.Avg, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance, exp.Corr)
COUNTING = (exp.Count, exp.CountIf)


def with_usual_functions(scope: Scope, shape: Shape) -> Shape:
    """A number that is shown for a group with no function gets the one that suits it."""
    shape = shape.with_formulas(lambda tree: _with_figures_inside(scope, tree, shape.keys))
    if not shape.is_grouped:
        return shape
    # A label beside a total can only mean one more group.
    labels = [
        part
        for part in shape.show
        if not is_figure(part.formula) and not is_constant(part.formula) and _is_label(scope, part.formula)
    ]
    shape = replace(shape, by=shape.by + tuple(labels), show=tuple(p for p in shape.show if p not in labels))
    return shape.with_figures(lambda tree: _figure(scope, tree, shape.keys))


def _is_label(scope: Scope, tree: exp.Expr) -> bool:
    return ours(bare(tree)) != "per" and nature_of_formula(scope, tree) in ("id", "label")


def _with_figures_inside(scope: Scope, tree: exp.Expr, keys: list[exp.Expr]) -> exp.Expr:
    holder = exp.Tuple(expressions=[tree.copy()])
    for node in reversed(list(holder.walk(prune=lambda node: isinstance(node, exp.Query)))):
        name = ours(node)
        if name == "overall":
            inner = node.expressions[0]
            node.replace(_figure(scope, inner, []) if is_figure(inner) else _usual(scope, inner))
        elif name in (*OF_FIGURES, "per", "top", "bottom"):
            figure = node.expressions[name in ("top", "bottom")]
            figure.replace(_figure(scope, figure, []))
        elif isinstance(node, exp.Filter) and not combines_rows(node.this) and not isinstance(node.parent, exp.Window):
            node.replace(exp.paren(only_where(_figure(scope, node.this, keys), node.expression.this)))
        elif isinstance(node, exp.Sum) and DEFINITION in node.this.meta and is_figure(node.this):
            # "Total margin", where margin is a figure already.
            node.replace(node.this)
    return holder.expressions[0].pop()  # type: ignore[no-any-return]


def _figure(scope: Scope, tree: exp.Expr, keys: list[exp.Expr]) -> exp.Expr:
    bare_keys = list(map(bare, keys))

    def step(node: exp.Expr) -> exp.Expr:
        settled = combines_rows(node) or isinstance(node, exp.Filter | exp.Query) or ours(node) in (*OF_FIGURES, "per")
        if settled or bare(node) in bare_keys or is_constant(node):
            return node.copy()
        inside = list(own_level(node))
        mixed = is_figure(node) or any(bare(n) in bare_keys or ours(n) == "per" for n in inside)
        if mixed or isinstance(node, exp.Window) or (kind_of(scope, node) == "boolean" and not _is_flag(node)):
            return node
        return _usual(scope, node) if isinstance(node, exp.Condition) else node

    return tree.transform(step)


def _is_flag(node: exp.Expr) -> bool:
    return isinstance(bare(node), exp.Column) and not isinstance(node.parent, exp.Predicate)


def _usual(scope: Scope, tree: exp.Expr) -> exp.Expr:
    node, kind = bare(tree), kind_of(scope, tree)
    if kind == "boolean":
        return call("rate", tree)
    if ratio := _ratio_of_sums(scope, node):
        return ratio
    sides = (node.this, node.expression) if isinstance(node, exp.Div) else ()
    if sides and all(not is_constant(side) and nature_of_formula(scope, side) == "amount" for side in sides):
        ratio = exp.paren(build("SUM($a) / SUM($b)", a=sides[0], b=sides[1]))
        ratio.meta.update(tree.meta)
        return ratio
    nature = nature_of_formula(scope, tree)
    if nature in ("id", "label"):
        name = text_of(spelled(scope, tree))
        raise QueryError(
            f"{name} is not an amount, so it has no total. Group by it, or count it: count(distinct {name})."
        )
    if nature == "level":
        return call("latest", tree)
    return build("SUM($x)" if nature == "amount" else "AVG($x)", x=tree)


def _ratio_of_sums(scope: Scope, node: exp.Expr) -> exp.Expr | None:
    found = scope.traits(node)
    ratio = found[0].ratio(found[1]) if found else None
    above, below = (scope.beside(node, part) for part in (ratio.above, ratio.below)) if ratio else (None, None)
    if not (found and ratio and above and below):
        return None
    label = found[1].label
    scope.note(f"{label} is total {ratio.above.label} over total {ratio.below.label}, not the average of its rows.")
    sums: list[exp.Expr] = [exp.Sum(this=part) for part in (above, below)]
    if any((profile := scope.profile(part)) and profile.blanks for part in (above, below)):
        both = build("NOT $a IS NULL AND NOT $b IS NULL", a=above, b=below)
        sums = [only_where(total, both) for total in sums]
    figure = exp.paren(build("$a / $b" if ratio.scale == 1 else "$k * $a / $b", k=ratio.scale, a=sums[0], b=sums[1]))
    figure.meta[STANDS_FOR] = label, found[1].unit or ("%" if ratio.scale == 100 else "")
    return figure


def _is_raw(node: exp.Expr) -> bool:
    return node.parent is not None and (ours(node.parent) == "raw" or _is_raw(node.parent))


def _measured(shape: Shape) -> list[exp.Column]:
    """The columns whose values a query adds up, averages or ranks rows by."""
    if not shape.is_grouped:
        return [column for sort in shape.order[:1] for column in columns_in(sort.formula) if shape.limit]
    figures = [node for tree in shape.figures() for node in own_level(tree) if combines_rows(node)]
    values = [f for f in figures if not isinstance(f, COUNTING) and ours(f) != "rate"]
    return [
        n for figure in values for n in own_level(figure) if isinstance(n, exp.Column) and not _is_tested(n, figure)
    ]


def _is_tested(node: exp.Expr, top: exp.Expr) -> bool:
    return node is not top and (isinstance(node, exp.Predicate) or _is_tested(node.parent or top, top))


def with_catalog_rules(scope: Scope, shape: Shape) -> Shape:
    return _without_total_members(scope, _by_currency(scope, shape))


def _by_currency(scope: Scope, shape: Shape) -> Shape:
    for amount in _measured(shape):
        found = None if _is_raw(amount) or _is_converted(scope, amount) else scope.traits(amount)
        loaded = found[0].currency(found[1]) if found else None
        currency = scope.beside(amount, loaded) if loaded else None
        if not (found and loaded and currency):
            continue
        one = [t for t in shape.where if isinstance(t, exp.EQ) and t.this == currency]
        told_apart = [f for f in shape.figures() if currency in columns_in(f) and shape.is_grouped]
        if one or told_apart:
            continue
        if shape.is_grouped and currency not in map(bare, shape.keys):
            shape = replace(shape, by=(*shape.by, Part(currency)))
        elif not shape.is_grouped and Part(currency) not in shape.show:
            shape = replace(shape, show=(*shape.show, Part(currency)))
        if shape.limit and currency not in shape.within and shape.keys != [currency]:
            shape = replace(shape, within=(*shape.within, currency))
        scope.note(f"{found[1].label} is in several currencies, so each {loaded.label} has its own figure.")
    return shape


def _is_converted(scope: Scope, amount: exp.Expr) -> bool:
    """An amount times an exchange rate is in one currency."""
    product = amount.find_ancestor(exp.Mul, exp.Div)
    others = [scope.column(c) for c in columns_in(product) if c != amount and not c.is_star] if product else []
    return any({"fx", "exchange", "usd", "eur", "gbp", "rate"} & set(name_words(other.label)) for other in others) and (
        not any({"tax", "vat", "discount", "commission", "fee"} & set(name_words(other.label)) for other in others)
    )


def _without_total_members(scope: Scope, shape: Shape) -> Shape:
    measured = _measured(shape)
    if any(map(_is_raw, measured)):
        return shape
    counted = [c for f in shape.figures() for d in f.find_all(exp.Distinct) for c in columns_in(d) if not _is_raw(c)]
    named = {label_key(value.name) for tree in shape.formulas() for value in tree.find_all(exp.Literal)}
    for column in [*measured, *counted]:
        found = scope.traits(column) if not column.is_star else None
        for loaded, member in found[0].total_members() if found else []:
            holder = scope.beside(column, loaded)
            lifted = holder is None or call("raw", holder) in shape.keys or label_key(member) in named
            if lifted or (column not in measured and holder != column):
                continue
            test = build("$x IS DISTINCT FROM $member", x=holder, member=member)
            test.meta[BY_RULE] = True
            if test not in shape.where:
                shape = replace(shape, where=(*shape.where, test))
                scope.note(f"{member} is the sum of the others in {loaded.label}, so it is left out.")
    return shape


def check_functions(scope: Scope, shape: Shape) -> None:
    """Refuses what cannot be computed, and records where a formula goes against what a column is."""
    for node in [n for tree in shape.formulas() for n in tree.walk(prune=lambda n: isinstance(n, exp.Query))]:
        if isinstance(node, NEED_NUMBERS):
            _check_numbers(scope, [node.this])
            if breach := breach_in(scope, node):
                scope.breaches.append(breach)
        elif isinstance(node, exp.Mul | exp.Div | exp.Add | exp.Sub):
            _check_numbers(scope, [node.this, node.expression], dates=isinstance(node, exp.Add | exp.Sub))
            _check_percentages(scope, node)
        elif ours(node) == "band":
            _check_numbers(scope, node.expressions[:1])
    for test in (*shape.where, *shape.having):
        if kind_of(scope, test) not in ("boolean", ""):
            raise QueryError(f"“{text_of(spelled(scope, test))}” is not a condition. Compare it with a value.")
    for tree in (*shape.keys, *shape.where):
        if is_figure(tree) or any(isinstance(node, exp.Window) for node in own_level(tree)):
            raise QueryError(
                f"“{text_of(spelled(scope, tree))}” is a figure for many rows. Put it in per() to use it here."
            )
    if shape.where and any(ours(n) in AT_ANOTHER_LEVEL[:3] for tree in _on_rows(shape) for n in tree.walk()):
        others = [test for test in shape.where if not any(ours(n) in AT_ANOTHER_LEVEL for n in test.walk())]
        if others:
            scope.note("The figure that rows are held against is taken over all rows, not only those kept.")


def _on_rows(shape: Shape) -> list[exp.Expr]:
    inside = [n for tree in shape.figures() for n in own_level(tree) if combines_rows(n) or not shape.is_grouped]
    return [*shape.keys, *shape.where, *inside]


def _check_numbers(scope: Scope, operands: list[exp.Expr], dates: bool = False) -> None:
    for operand in operands:
        column = scope.plain_column(bare(operand))
        if column and (column.kind == "text" or (column.temporal and not dates)):
            raise QueryError(
                f"{column.label} holds {column.kind} values, not numbers. Count it, or change its type on the Data"
                " page."
            )


def _check_percentages(scope: Scope, node: exp.Expr) -> None:
    """A file's 10% is held as 10, so 1 - discount would be -9."""
    for side, other in ((node.this, node.expression), (node.expression, node.this)):
        column = scope.plain_column(bare(side))
        if column and column.unit == "%":
            from_one = isinstance(node, exp.Add | exp.Sub) and other.is_number and float(other.to_py()) == 1
            root = node.find_ancestor(exp.AggFunc) or node.root()
            scaled = any(n.is_number and float(n.to_py()) in (100, 0.01) for n in root.find_all(exp.Literal))
            if from_one or (isinstance(node, exp.Mul) and unit_of(scope, other) not in ("", "%") and not scaled):
                scope.warnings.append(f"{column.label} is in percent, where 10 means 10%. Divide it by 100.")


def breach_in(scope: Scope, figure: exp.Expr) -> str:
    found = scope.traits(bare(figure.this))
    if not found:
        return ""
    (traits, column), label = found, found[1].label
    if isinstance(figure, exp.Avg) and (ratio := traits.ratio(column)):
        return (
            f"This is the average of the rows' {label}, in which a small row counts as much as a large one."
            f" The overall figure is total {ratio.above.label} over total {ratio.below.label}."
        )
    if not isinstance(figure, exp.Sum):
        return ""
    if (direction := traits.direction(column)) and not _is_split_by(figure, direction.column.name):
        sides = listed([repr(value) for value in scope.workspace.profile(direction.column).values])  # type: ignore[union-attr]
        scope.note(f"This total of {label} adds {sides} together. Ask for the net {label} to set them off.")
    reasons = {
        "id": f"{label} is an id or a code, so its total means nothing.",
        "rate": f"{label} is a rate, a price or a score, so its total means nothing.",
    }
    return reasons.get(traits.nature(column), "")


def summed_levels(scope: Scope, shape: Shape) -> list[tuple[exp.Expr, str]]:
    """For each level that is added up: its date, and what to say if a group has several of them."""
    found = []
    for total in [node for tree in shape.figures() for node in own_level(tree) if isinstance(node, exp.Sum)]:
        traits = scope.traits(bare(total.this))
        level = traits[0].level(traits[1]) if traits else None
        if traits and level and (date := scope.beside(bare(total.this), level.date)):
            dates: exp.Expr = exp.Count(this=exp.Star() if level.several_a_day else exp.Distinct(expressions=[date]))
            dates = only_where(dates, total.parent.expression.this) if isinstance(total.parent, exp.Filter) else dates
            found.append(
                (dates, f"{traits[1].label} is a level at a date, so its total over several dates means nothing.")
            )
    return found


def _is_split_by(figure: exp.Expr, name: str) -> bool:
    return any(column.name == name for column in columns_in(figure.root()))


def signed(scope: Scope, net: exp.Expr) -> exp.Expr:
    """net(amount): the amount, negative on the debit side."""
    amount = bare(net.expressions[0])
    found = scope.traits(amount)
    direction = found[0].direction(found[1]) if found else None
    side = scope.beside(amount, direction.column) if direction else None
    if not (found and direction and side):
        raise QueryError("net() needs an amount beside a column that says debit or credit, or in or out.")
    scope.note(
        f"Net {found[1].label} is {listed(direction.positive, 'or')} less {listed(direction.negative, 'or')},"
        f" by {direction.column.label}."
    )
    sides = [side.isin(*map(term, labels)) for labels in (direction.positive, direction.negative)]
    return build("CASE WHEN $plus THEN $x WHEN $minus THEN -$x END", plus=sides[0], minus=sides[1], x=amount)
