"""Rules that make conditions: on rows, on periods, and on groups."""

from decimal import Decimal

from tabletrace.query import writing
from tabletrace.workspace import traits_of

from ..defaults import is_of_class
from ..matches.matcher import labelled
from ..parsing import Built, Context, Rule
from ..phrase import GUESS, Field, Guess, Phrase, same
from .figures import NOUNS


def new_test(formula: str, about: Phrase | None = None, **more: object) -> Phrase:
    return Phrase("test", formula=formula, field=about.field if about else None).but(**more)


def _named_value(context: Context, first: Phrase, *rest: Phrase) -> Built:
    """ "Status open", "the North region": the column's name settles a value, and the value settles a loose name."""
    value, label = (first, rest[-1]) if first.kind.endswith("value") else (rest[-1], first)
    if label.field != value.field or value.table or label.tests:
        return None
    return same(value, kind="value", cost=-label.cost - 0.2, table="named", meaning=value.meaning)


def _more_values(context: Context, first: Phrase, word: Phrase, rest: Phrase) -> Built:
    if first.field != rest.field or set(first.values) & set(rest.values):
        return None
    joined = rest.meaning or ("versus" if word.kind == "versus" else "or" if word.kind == "or" else "and")
    kind = "value" if "value" in (first.kind, rest.kind) else "bare_value"
    return same(
        first, kind=kind, values=first.values + rest.values, meaning=joined, cost=-0.05, table=first.table or rest.table
    )


def _value_test(_: Context, value: Phrase) -> Built:
    return new_test(labelled(value), value, values=value.values, meaning=value.meaning or "=")


def _range_of_values(context: Context, *parts: Phrase) -> Built:
    """ "From February to April", in a column of month names."""
    first, last = (part for part in parts if part.kind == "value")
    column = context.column(first)
    if first.field != last.field or not first.field or not column:
        return None
    ordered = traits_of(context.workspace, context.workspace.tables[first.field.table]).order(column)
    return (
        new_test(writing.condition(first.formula, "between", first.values + last.values), first, cost=0.1)
        if ordered
        else None
    )


def _directed(context: Context, word: Phrase, value: Phrase) -> Built:
    """ "From Manhattan to Queens" tells the two columns apart."""
    column = context.column(value)
    if column and is_of_class(column, word.meaning):
        return same(value, cost=-0.3, table="named")
    return None


def _negated(context: Context, word: Phrase, *rest: Phrase) -> Built:
    test = rest[-1]
    if word.kind == "none" and context.said(word) in ("zero", "lacking"):
        return None
    if test.kind == "when":
        return same(test, number=Decimal(-1))
    no = test.parts[0].values[1] if test.meaning == "flag" else f"NOT ({test.formula})"
    # "Never visited Leeds" is about all of someone's rows, where "not in Leeds" is about each row.
    ever = ("ever",) if context.said(word) == "never" or rest[0].kind == "act" else ()
    return new_test(no, test, meaning="not", parts=(test,), values=ever)


def _joined(context: Context, first: Phrase, word: Phrase, second: Phrase) -> Built:
    if second.meaning == "not" and second.parts and second.parts[0].formula == first.formula:
        # "Cancelled or not cancelled" names two groups.
        return first.parts[0].but(cost=-0.3) if first.meaning == "flag" else None
    if word.kind == "or":
        return new_test(f"({first.formula} OR {second.formula})", cost=0.02) if context.said(word) != "/" else None
    # Only to stand inside an "or", or inside brackets: at the top, two tests are both met anyway.
    return (
        Phrase("both_tests", formula=f"({first.formula} AND {second.formula})") if first.field != second.field else None
    )


def _blank(context: Context, first: Phrase, second: Phrase) -> Built:
    word, noun = (first, second) if first.kind in ("blank", "none") else (second, first)
    if word.kind == "none" and noun.kind == "number":
        return new_test(f"coalesce({noun.formula}, 0) = 0", noun) if context.said(word) != "zero" else None
    if word.kind == "none" and (noun.kind == "flag" or context.said(word) == "zero"):
        return None
    return new_test(f"{noun.formula} IS NULL", noun, cost=0.1 if word.kind == "none" else 0)


def _filled(context: Context, word: Phrase, noun: Phrase) -> Built:
    """ "Had any discount", "used a promo code"."""
    column = context.column(noun)
    profile = context.workspace.profile(column) if column else None
    if not column or not profile:
        return None
    cost = 0.1 if context.said(word) in ("any", "some", "at least one") else 0.35
    if noun.kind == "number" and (profile.blanks or profile.low == 0):
        return new_test(
            f"{noun.formula} <> 0 AND {noun.formula} IS NOT NULL" if profile.low < 0 else f"{noun.formula} > 0",
            noun,
            cost=cost,
        )
    return (
        new_test(f"{noun.formula} IS NOT NULL", noun, cost=cost)
        if noun.kind in ("label", "date") and (profile.blanks or profile.open_ended)
        else None
    )


def _either_filled(context: Context, word: Phrase, first: Phrase, _: Phrase, second: Phrase) -> Built:
    """ "Had children or babies"."""
    one, other = (_filled(context, word, noun) for noun in (first, second))
    both = isinstance(one, Phrase) and isinstance(other, Phrase) and f"({one.formula} OR {other.formula})"
    return new_test(both, cost=0.35) if both else None


def _containing(_: Context, *parts: Phrase) -> Built:
    """ "Heart failure in the description", which several labels have."""
    text = next(part for part in parts if part.kind == "part_of_label")
    if any(part.kind == "label" and part.field != text.field for part in parts):
        return None
    return new_test(writing.condition(text.formula, "contains", text.values), text, cost=-text.cost if parts[1:] else 0)


def _text_test(context: Context, label: Phrase, word: Phrase, text: Phrase) -> Built:
    wanted = text.values[0] if text.kind != "value" else context.said(text)
    test = new_test(writing.condition(label.formula, word.meaning, [wanted]), label, cost=-text.cost)
    if text.kind == "unknown" and wanted.islower():
        return test.but(cost=GUESS, guesses=(Guess(wanted),))
    return test if text.kind != "value" or text.field == label.field else None


def _absent_label(context: Context, label: Phrase, text: Phrase) -> Built:
    """A quoted label that the column lacks, so that the error can name the nearest that it has."""
    return new_test(writing.condition(label.formula, "=", text.values), label, cost=GUESS - 0.2)


def _before_noun(context: Context, test: Phrase, noun: Phrase) -> Built:
    """ "Urgent tickets", "2024 sales"."""
    if (
        noun.number
        or (test.meaning in ("not", "average") and noun.kind not in ("rows", "record"))
        or (test.field and test.field == noun.field)
    ):
        return None
    return same(noun, tests=(test.but(cost=0, guesses=(), tests=()),), cost=0.03)


def _join_on(context: Context, *parts: Phrase) -> Built:
    """ "Join sales with products on product_id" asks for what would be done anyway."""
    keys = [Field(link.table, link.column) for link in context.workspace.relationships]
    return Phrase("filler", cost=-0.1) if parts[-1].field in keys else None


def _lacking(context: Context, word: Phrase, *rest: Phrase) -> Built:
    rows = rest[-1]
    if rest[0].kind == "rows" and len(rest) > 1 and (rest[0].tests or rest[0].table == rows.table):
        return None
    table = rows.table or ("*" if rows.kind == "record" else "")
    return Phrase("absent", cost=-0.1, table=table, parts=rows.tests)


RULES = [
    Rule("label|flag value|bare_value", _named_value, confirms="label"),
    Rule("label|flag equals value|bare_value", _named_value),
    Rule("label verb value", _named_value),
    Rule("value|bare_value !label|flag", _named_value, confirms="label"),
    Rule("value|bare_value !and|or|versus value|bare_value", _more_values),
    Rule("either value|when|test", lambda _, __, phrase: same(phrase)),
    Rule("both value|when", lambda _, __, phrase: same(phrase, meaning="both") if phrase.meaning == "and" else None),
    Rule("value", _value_test),
    Rule("from value to value", _range_of_values),
    Rule("between value and value", _range_of_values),
    Rule("way value", _directed),
    Rule("flag", lambda _, flag: new_test(flag.values[0], flag, cost=0.1, meaning="flag", parts=(flag,))),
    Rule("not|none test|when", _negated),
    Rule("not|none verb|act test|when", _negated),
    Rule("not|none from test", _negated),
    # "Including returns" may keep only those, or merely say that they are not left out.
    Rule("including test", lambda _, __, test: [same(test, cost=0.2), Phrase("filler", cost=0.4)]),
    Rule("join rows and|to rows", lambda *_: Phrase("filler")),
    Rule("join rows rows", lambda *_: Phrase("filler")),
    Rule("join rows rows label", _join_on),
    Rule("join rows and|to rows label", _join_on),
    Rule(
        "label not value",
        lambda c, label, word, value: (
            new_test(
                f"NOT ({labelled(value)})",
                value,
                cost=-0.2,
                meaning="not",
                parts=(new_test(labelled(value), value, tables=value.tables),),
            )
            if label.field == value.field
            else None
        ),
    ),
    Rule("test|both_tests !or test|both_tests", _joined),
    Rule("test !and test", _joined),
    Rule("test !versus test", lambda c, *parts: _joined(c, *parts) if parts[-1].meaning == "not" else None),
    Rule("some|verb number|label !or number|label", _either_filled),
    Rule("part_of_label", _containing),
    Rule("part_of_label label", _containing, confirms="part_of_label"),
    Rule("label text part_of_label", _containing, confirms="part_of_label"),
    Rule("and test included", lambda *_: Phrase("filler")),
    Rule("and including test", lambda *_: Phrase("filler", cost=-0.1)),
    Rule(
        "open test|both_tests close",
        lambda _, __, test, ___: new_test(f"({test.formula})", cost=-0.3) if test.field is None else None,
    ),
    Rule(f"blank|none {NOUNS}", _blank),
    Rule(f"{NOUNS} blank", _blank),
    Rule("some|verb number|label|date", _filled),
    Rule("label text quotation|unknown|value", _text_test),
    Rule("label quotation", _absent_label),
    Rule("versus when|test", lambda _, __, other: same(other, table="versus") if other.meaning == "=" else None),
    Rule("flag versus not", lambda _, flag, *__: Phrase("group", parts=(flag,), meaning="by")),
    Rule("test|when !rows|record|number|label", _before_noun),
    Rule("none rows|act", _lacking, takes_tests=True),
    Rule("none verb|act|rows rows", _lacking, takes_tests=True),
    Rule("none verb|act|rows by rows", _lacking, takes_tests=True),
    Rule("not pointer|rows !some rows", _lacking, takes_tests=True),
    Rule("none record", _lacking, takes_tests=True),
]
