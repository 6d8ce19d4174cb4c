"""A condition taken apart into what `writing.condition` takes."""

from sqlglot import exp

from .formulas import COMPARISONS, bare, compared, conjuncts, ours, parse_one, text_of


def taken_apart(condition: str) -> list[tuple[str, str, tuple[str, ...], str]]:
    """For each part that "and" joins: its subject, operator, values and text. A complex one has no subject."""
    tests = conjuncts(parse_one(condition)) if condition.strip() else []
    return [(*_pieces(bare(test)), text_of(test)) for test in tests]


def _pieces(test: exp.Expr) -> tuple[str, str, tuple[str, ...]]:
    whole = "", "=", ()
    if isinstance(test, exp.Not):
        subject, operator, values = _pieces(bare(test.this))
        opposite = {"=": "<>", "blank": "not_blank"}.get(operator)
        return (subject, opposite, values) if subject and opposite else whole
    if isinstance(test, exp.Or):
        parts = [_pieces(bare(part)) for part in test.flatten()]
        alike = all(part[:2] == (parts[0][0], "=") for part in parts)
        return (parts[0][0], "=", tuple(value for part in parts for value in part[2])) if alike else whole
    if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
        return text_of(bare(test.this)), "not_blank" if test.args.get("negate") else "blank", ()
    about, literals = compared(test) or (test, [])
    if not literals or not all(value.is_string or value.is_number for value in literals):
        return whole
    is_span = isinstance(test, exp.Between) or (ours(test) == "during" and len(literals) == 2)
    values = tuple(value.name if value.is_string else text_of(value) for value in literals)
    return text_of(about), "between" if is_span else COMPARISONS.get(type(test), "="), values
