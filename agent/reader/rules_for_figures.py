"""Rules that make nouns, figures, groups and rankings."""

from decimal import Decimal

from tabletrace.query import writing
from tabletrace.workspace import Column, is_additive, quoted, singular, traits_of

from .defaults import is_of_class, words_of
from .lexicon import CLASSES, canonical
from .matching import columns_about
from .parsing import Built, Context, Rule
from .phrase import GUESS, Guess, Phrase, on_column
from .words import is_past

NOUNS = "number|label|date|flag"
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800, "years": 31_557_600}
SHORT_UNITS = {"(s)": "seconds", "_s": "seconds", "(min)": "minutes", "_min": "minutes", "(h)": "hours", "_h": "hours"}
MAX_NUMBER_GROUPS = 60


def same(phrase: Phrase, **changes: object) -> Phrase:
    """A phrase's meaning again. Its cost comes with it as a part."""
    return phrase.but(**{"cost": 0, **changes})


def adds_up(context: Context, number: Phrase) -> bool:
    column = context.column(number)
    return is_additive(column) if column else number.meaning != "elapsed"


def figure_of(context: Context, phrase: Phrase, function: str = "", fraction: Decimal | None = None) -> str:
    """A noun as a figure: under `function`, or else under its usual one."""
    if phrase.kind == "figure":
        return phrase.formula
    if phrase.kind in ("rows", "record"):
        return f"count({phrase.table}.*)" if phrase.table else "count(*)"
    if phrase.kind == "flag":
        return f"count_if({phrase.values[0]})" if function == "sum" else f"rate({phrase.values[0]})"
    if phrase.kind == "label" and not function:
        return f"count(DISTINCT {phrase.formula})"
    if not function and phrase.parts and phrase.meaning in ("+", "-"):
        # Added up apart, a blank in one column does not hide the other's value.
        return f"({figure_of(context, phrase.parts[0])} {phrase.meaning} {figure_of(context, phrase.parts[1])})"
    column, name = context.column(phrase), phrase.formula
    traits = traits_of(context.workspace, context.workspace.tables[phrase.field.table]) if phrase.field else None
    if (
        column
        and traits
        and function in ("sum", "avg")
        and (traits.ratio(column) or (function == "sum" and traits.level(column)))
    ):
        function = ""
    if function == "sum" and phrase.parts and phrase.meaning in ("+", "-"):
        return figure_of(context, phrase)
    templates = {
        "": "overall({0})",
        "range": "(max({0}) - min({0}))",
        "percentile": f"quantile_cont({{0}}, {(fraction or 0) / 100})",
    }
    return templates.get(function, f"{function}({{0}})").format(name)


def alias_of(phrase: Phrase) -> str:
    return phrase.meaning if phrase.meaning.startswith('"') and phrase.kind in ("figure", "number") else ""


def _applied(context: Context, function: Phrase, noun: Phrase) -> Phrase | None:
    figures = []
    for one in function.parts or (function,):
        for part in noun.parts if noun.kind == "numbers" else (noun,):
            column = context.column(part)
            # A column that was kept as text has no total, and is never counted in place of one.
            if part.kind in ("date", "label") and (
                one.meaning not in ("min", "max", "mode") or (column and column.role == "measure")
            ):
                return None
            alias = alias_of(part) if one.meaning == "sum" else ""
            figures.append(
                Phrase(
                    "figure",
                    formula=figure_of(context, part, one.meaning, one.number),
                    meaning=alias,
                    parts=(part,),
                    values=(one.meaning,),
                )
            )
    return (
        figures[0]
        if len(figures) == 1
        else Phrase("figures", parts=tuple(figures), cost=-0.25 if noun.kind == "numbers" else 0)
    )


def _listed(kind: str) -> "Rule":
    def joined(_: Context, first: Phrase, __: Phrase, rest: Phrase) -> Phrase:
        return Phrase(f"{kind}s", parts=(first, *(rest.parts if rest.kind == f"{kind}s" else (rest,))))

    return Rule(f"{kind} !and {kind}|{kind}s", joined)


def _counted(context: Context, count: Phrase, noun: Phrase) -> Built:
    column = context.column(noun)
    if noun.kind in ("rows", "record"):
        return Phrase("figure", formula=figure_of(context, noun), parts=(noun,), values=("count",))
    if noun.kind == "number" and column and column.kind == "integer":
        # "How many units" adds them up, and "average number of units" takes them as they are.
        return same(noun, cost=0.05, values=("counted",))
    if (
        noun.kind == "date"
        and column
        and column.temporal
        and singular(said := context.said(noun)) != said
        and "date" not in said
    ):
        return Phrase("figure", cost=0.2, formula=f"count({noun.formula})", parts=(noun,), values=("count",))
    if noun.kind in ("label", "key", "grain") and not (column and column.role == "measure"):
        return Phrase(
            "figure",
            cost=0.1,
            formula=f"count(DISTINCT {noun.formula or '@' + noun.meaning})",
            parts=(noun,),
            values=("count",),
        )
    return same(noun, cost=0.2, values=("counted",)) if noun.kind == "number" else None


def _counted_after(context: Context, noun: Phrase, count: Phrase) -> Built:
    return _counted(context, count, noun) if context.said(count) in ("count", "counts", "tally", "frequency") else None


def _distinct(context: Context, *parts: Phrase) -> Phrase:
    noun = parts[-1]
    formula = figure_of(context, noun) if noun.kind == "rows" else f"count(DISTINCT {noun.formula})"
    # "Different degrees" are hardly the rows of degree_programs.
    guesses = (Guess(context.said(noun)),) if noun.kind == "rows" and noun.cost > 0.5 else ()
    return Phrase("figure", formula=formula, parts=(noun,), values=("count",), guesses=guesses)


def _described(context: Context, noun: Phrase, word: Phrase) -> Built:
    """ "Discount amount", "category name": the last word only says what kind of thing the column is."""
    return same(noun, cost=0.1) if word.meaning == noun.kind else None


def _owned(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "Customer country", "the name of the singer": the table says which column is meant."""
    rows, noun = (first, second) if first.kind == "rows" else (second, first)
    if not noun.field or noun.field.table != rows.table or noun.table or rows.number:
        return None
    is_compound = rows is first and singular(rows.meaning) == rows.meaning
    return same(noun, cost=-0.1 - 0.2 * (noun.cost > 0.3), table=rows.table) if is_compound else None


def _arithmetic(context: Context, left: Phrase, operator: Phrase, right: Phrase) -> Built:
    sign = operator.meaning
    if right.kind == "numeral":
        return (
            Phrase(left.kind, formula=f"({left.formula} {sign} {right.number})")
            if context.said(operator) != "over"
            else None
        )
    if left.kind == right.kind == "number" and sign != "/":
        return Phrase("number", formula=f"({left.formula} {sign} {right.formula})", meaning=sign, parts=(left, right))
    if sign == "/":
        return _ratio(context, left, right)
    return Phrase("figure", cost=0.02, formula=f"({figure_of(context, left)} {sign} {figure_of(context, right)})")


def _with_own_tests(context: Context, phrase: Phrase, other: Phrase) -> str:
    figure = figure_of(context, phrase, "sum" if phrase.kind == "number" and adds_up(context, phrase) else "")
    own = [test.formula for test in phrase.tests if test.kind == "test"] if other.tests else []
    return f"{figure} FILTER (WHERE {' AND '.join(own)})" if own else figure


def _ratio(context: Context, above: Phrase, below: Phrase, scale: str = "") -> Built:
    if above.tests and below.tests:
        return None
    return Phrase(
        "figure",
        formula=f"{scale}{_with_own_tests(context, above, below)} / {_with_own_tests(context, below, above)}",
        values=("ratio",),
    )


def _per(context: Context, above: Phrase, word: Phrase, below: Phrase) -> Built:
    if below.kind == "rows":
        return Phrase("per_each", parts=(above, below))
    if context.said(word) in ("a", "an"):
        return None
    # "Average fare per mile" is a ratio of totals too, not the average of each row's ratio.
    plain = above.parts[0] if above.kind == "figure" and above.values in (("avg",), ("sum",)) and above.parts else above
    ratio = _ratio(context, plain, below)
    return (
        ratio.but(cost=0 if below.kind == "figure" or adds_up(context, below) else 0.5)
        if isinstance(ratio, Phrase)
        else None
    )


def _rate(context: Context, first: Phrase, second: Phrase) -> Built:
    subject = first if second.kind == "rate" else second
    if subject.kind == "number":
        column = context.column(subject)
        return same(subject, cost=0.1) if column and column.unit == "%" else None
    test = subject.values[0] if subject.kind == "flag" else subject.formula
    return Phrase(
        "figure", cost=-0.1, formula=f"rate({test})", meaning=quoted(context.said(first, second)), values=("rate",)
    )


def elapsed(first: Phrase, last: Phrase, unit: str = "") -> Phrase:
    between = f"({first.formula}, {last.formula})"
    formula = {"days": f"days{between}", "hours": f"hours{between}", "minutes": f"minutes{between}"}.get(unit or "days")
    formula = formula or f"(days{between} / {SECONDS[unit] / SECONDS['days']})"
    return Phrase("number", formula=formula, meaning="elapsed", parts=(first, last))


def _time_between(context: Context, unit: Phrase, *rest: Phrase) -> Built:
    first, last = (part for part in rest if part.kind == "date")
    if first.field == last.field or not all(
        (column := context.column(date)) and column.temporal for date in (first, last)
    ):
        return None
    return elapsed(first, last, unit.meaning if unit.kind == "span" else _fitting_unit(context, first, last))


def _fitting_unit(context: Context, first: Phrase, last: Phrase) -> str:
    tables, columns = context.workspace.tables, [context.column(first), context.column(last)]
    if not all(column and column.kind == "timestamp" for column in columns) or not (first.field and last.field):
        return "days"
    lows = [tables[field.table].profiles[field.name].low for field in (first.field, last.field)]
    seconds = abs((lows[1] - lows[0]).total_seconds()) if all(lows) else SECONDS["days"]
    return "minutes" if seconds < 2 * SECONDS["hours"] else "hours" if seconds < SECONDS["days"] else "days"


def _duration(context: Context, word: Phrase) -> Built:
    """ "Trip duration", where a table has one start and one end."""
    found = []
    for table in context.workspace.tables.values() if context.said(word) in ("duration", "how long", "length") else ():
        starts, ends = (
            [on_column("date", c) for c in table.columns if c.temporal and is_of_class(c, side)]
            for side in ("start", "end")
        )
        if len(starts) == len(ends) == 1 and starts != ends:
            found.append(
                elapsed(starts[0], ends[0], _fitting_unit(context, starts[0], ends[0])).but(
                    cost=0.5, tables=starts[0].tables
                )
            )
    return found


def time_unit_of(column: Column) -> str:
    words = {*words_of(column), canonical(column.unit or "-")}
    words |= {canonical(full) for short, full in SHORT_UNITS.items() if column.label.lower().endswith(short)}
    return next((name for name in SECONDS if canonical(name) in words), "")


def _in_unit(context: Context, number: Phrase, unit: Phrase) -> Built:
    if number.meaning == "elapsed":
        return elapsed(*number.parts, unit=unit.meaning) if unit.kind == "span" else None
    column = context.column(number)
    if unit.kind == "money":
        return same(number) if column and not column.unit.islower() and column.unit != "%" else None
    if not column or not (own := time_unit_of(column)):
        return None
    factor = SECONDS[own] / SECONDS[unit.meaning]
    return (
        same(number)
        if factor == 1
        else Phrase("number", formula=f"({number.formula} * {factor})", meaning="elapsed_in_other_unit")
    )


def _net(context: Context, _: Phrase, number: Phrase) -> Built:
    column = context.column(number)
    signed = (
        column
        and number.field
        and traits_of(context.workspace, context.workspace.tables[number.field.table]).direction(column)
    )
    return Phrase("number", formula=f"net({number.formula})") if signed else None


def _closing(context: Context, _: Phrase, number: Phrase) -> Built:
    column = context.column(number)
    is_level = (
        column
        and number.field
        and traits_of(context.workspace, context.workspace.tables[number.field.table]).level(column)
    )
    return same(number, cost=-0.1) if is_level else None


def _period_of(context: Context, first: Phrase, second: Phrase) -> Built:
    date, grain = (first, second) if first.kind == "date" else (second, first)
    column = context.column(date)
    if not column or not column.temporal:
        return None
    return Phrase(
        "key",
        cost=-0.05,
        formula=f"period({date.formula}, {writing.text(grain.meaning)})",
        field=date.field,
        meaning=grain.meaning,
    )


def _edges(_: Context, first: Phrase, *rest: Phrase) -> Built:
    """The numbers at which bands start, from "30, 40, 50" or "0-12, 13-24, 25+"."""
    own = first.values or (str(first.number),)
    more = (
        (rest[-1].values or (str(rest[-1].number),)) if rest and rest[-1].kind in ("edges", "edge", "numeral") else ()
    )
    return (
        Phrase("edges", values=(*own, *more), meaning=first.meaning if first.kind == "edge" else "") if more else None
    )


def _banded(context: Context, number: Phrase, _: Phrase, edges: Phrase | None = None) -> Built:
    column = context.column(number)
    if not column or not number.field:
        return None
    profile = context.workspace.tables[number.field.table].profiles[column.name]
    if edges and edges.kind == "edges":
        cuts = sorted(map(Decimal, set(edges.values)))[1 if edges.meaning == "range" else 0 :]
        return Phrase("key", formula=f"band({number.formula}, {', '.join(map(str, cuts))})", field=number.field)
    if profile.low is None or profile.high == profile.low:
        return None
    rough = Decimal(str(profile.high - profile.low)) / 6
    width = (
        edges.number
        if edges and edges.number
        else next(
            s * Decimal(10) ** rough.adjusted()
            for s in (1, 2, 5, 10)
            if s * Decimal(10) ** rough.adjusted() >= rough * Decimal("0.7")
        )
    )
    steps = range(int(Decimal(str(profile.low)) // width) + 1, int(Decimal(str(profile.high)) // width) + 1)
    if not 0 < len(steps) < 39:
        return None
    guesses = () if edges else (Guess(context.said(number)),)
    return Phrase(
        "key",
        cost=0 if edges else GUESS,
        formula=f"band({number.formula}, {', '.join(f'{step * width:f}' for step in steps)})",
        field=number.field,
        guesses=guesses,
    )


def _by(context: Context, word: Phrase, noun: Phrase) -> Built:
    said = context.said(word)
    if (
        noun.kind in ("number", "figure", "record")
        and said.split()[-1] not in ("by", "on", "to", "of")
        and not is_few_numbers(context, noun)
    ):
        return None
    before = "".join(other.text for other in context.matcher.words[word.start - 1 : word.start])
    # "Held by customers" says who did it, and "per unit" is sooner a ratio.
    is_agent = (
        said == "by"
        and is_past(before)
        and canonical(before) not in CLASSES["arranging"]
        and singular(context.said(noun)) != context.said(noun)
    )
    is_divisor = (
        said == "per" and noun.kind in ("number", "label") and (column := context.column(noun)) and is_additive(column)
    )
    return Phrase("group", cost=0.6 if is_agent else 0.2 if is_divisor else -0.1, parts=(noun,), meaning=said)


def is_few_numbers(context: Context, noun: Phrase) -> bool:
    """Whether a number column can serve as labels, as cylinders can."""
    column = context.column(noun) if noun.kind == "number" else None
    profile = context.workspace.profile(column) if column else None
    return bool(
        column and profile and (profile.distinct <= 12 or (profile.distinct <= MAX_NUMBER_GROUPS and not column.places))
    )


def _by_more(_: Context, group: Phrase, __: Phrase, noun: Phrase) -> Built:
    return Phrase("group", cost=-0.1, parts=(*group.parts, noun), meaning=group.meaning)


def _ranked_by(context: Context, end: Phrase, noun: Phrase) -> Built:
    counts = end.meaning in ("most", "fewest")
    if noun.kind in ("rows", "record", "label", "date") and counts:
        figure = (
            _counted(context, end, noun)
            if singular(context.said(noun)) != context.said(noun) or "number" in context.said(end)
            else None
        )
        return same(end, kind="ranking", parts=(figure,)) if isinstance(figure, Phrase) and not end.parts else None
    if noun.kind not in ("number", "figure", "flag", "date") or end.parts or end.values:
        return None
    return same(end, kind="ranking", parts=(noun,), cost=-0.1)


def _superlative(context: Context, word: Phrase) -> Built:
    end, notion = word.meaning.split()
    if notion in ("count", "date"):
        return Phrase(
            "ranking",
            meaning=end,
            values=(notion,),
            cost=0.3 if context.said(word) in ("oldest", "last", "first") else 0,
        )
    found = [on_column("number", column) for column in columns_about(context.workspace, notion)]
    births = [
        on_column("date", c)
        for t in context.workspace.tables.values()
        for c in t.columns
        if c.role == "time" and "birth" in words_of(c)
    ]
    other = "low" if end == "high" else "high"
    rankings = [
        Phrase("ranking", meaning=end, parts=(noun,), tables=noun.tables, values=("implied",)) for noun in found
    ]
    return (
        rankings
        or [Phrase("ranking", meaning=other, parts=(date,), tables=date.tables) for date in births if notion == "age"]
        or (Phrase("ranking", meaning=end, cost=0.1) if notion == "sold" else None)
    )


def _how_many(_: Context, first: Phrase, second: Phrase) -> Built:
    """ "Top 3", "3 largest", "3 products"."""
    numeral, other = (first, second) if first.kind == "numeral" else (second, first)
    if not numeral.number or numeral.meaning or numeral.number % 1 or not 0 < numeral.number < 1001 or other.number:
        return None
    return same(other, number=numeral.number, cost=0 if other.kind == "ranking" else 0.1)


def _two_rankings(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "The top 3 highest paid" is one ranking."""
    if context.said(first).split()[0] not in ("top", "first") or first.parts:
        return None
    return same(second, number=second.number or first.number)


def _both_ends(context: Context, first: Phrase, __: Phrase, second: Phrase) -> Built:
    if first.meaning == second.meaning or (first.parts and first.parts != second.parts):
        return None
    return same(
        second,
        kind="ranking",
        formula=first.meaning,
        number=second.number or first.number,
        cost=0.3 if context.said(first).startswith(("min", "max")) else 0,
    )


def _headcount(context: Context, _: Phrase) -> Built:
    return Phrase("figure", cost=0.3, formula="count(*)", values=("count",))


RULES = [
    Rule(f"{NOUNS} !descriptor", _described),
    Rule(f"rows !{NOUNS}", _owned),
    Rule("descriptor rows", lambda c, word, rows: same(rows, cost=0.5) if c.said(word) in ("name", "names") else None),
    Rule("number span|money", _in_unit),
    Rule(
        "which !label",
        lambda c, _, label: same(label, cost=-0.35 if (column := c.column(label)) and column.role == "measure" else 0),
    ),
    Rule("net !number", _net),
    Rule("closing !number", _closing),
    Rule("nth !percentile", lambda _, nth, __: Phrase("function", meaning="percentile", number=nth.number)),
    Rule("quartile", lambda _, word: Phrase("function", meaning="percentile", number=100 * Decimal(word.meaning))),
    _listed("function"),
    _listed("number"),
    Rule("function|functions number|numbers|date|flag|label", _applied),
    Rule(
        "number !function",
        lambda c, noun, function: found.but(cost=0.1) if (found := _applied(c, function, noun)) else None,
    ),
    Rule(
        "function figure",
        lambda _, function, figure: (
            same(figure, cost=0.1)
            if function.meaning == "sum" or (function.meaning == "avg" and figure.values in (("ratio",), ("rate",), ()))
            else None
        ),
    ),
    Rule("count rows|record|label|number|date|key|grain", _counted),
    Rule("rows|record|label !count", _counted_after),
    Rule(f"count distinct rows|key|{NOUNS}", _distinct),
    Rule(
        "count distinct label !and label",
        lambda c, *parts: Phrase("figures", cost=-0.3, parts=tuple(_distinct(c, noun) for noun in parts[2::2])),
    ),
    Rule("headcount", _headcount),
    Rule("number|figure !operator number|figure|numeral", _arithmetic),
    Rule("number|figure|rows per number|figure|rows", _per),
    Rule("number|figure percent_of number|figure", lambda c, above, _, below: _ratio(c, above, below, "100 * ")),
    Rule("ratio number|figure|rows to number|figure|rows", lambda c, _, above, __, below: _ratio(c, above, below)),
    Rule("number !to number !ratio", lambda c, above, _, below, __: _ratio(c, above, below)),
    Rule("flag|test|number !rate", _rate),
    Rule("rate flag|test", lambda c, word, test: _rate(c, word, test) if c.said(word).startswith("rate") else None),
    Rule("span|elapsed between date and date", _time_between),
    Rule("span|elapsed from date to date", _time_between),
    Rule("elapsed", _duration),
    Rule("grain date", _period_of),
    Rule("date !grain", _period_of),
    Rule("numeral !to !numeral", lambda _, low, __, high: Phrase("edge", values=(str(low.number),), meaning="range")),
    Rule("numeral !or_beyond", lambda _, low, __: Phrase("edge", values=(str(low.number),), meaning="range")),
    Rule("edge|numeral !and !edge|edges|numeral", _edges),
    Rule("number !band", _banded),
    Rule("number band edges|numeral", _banded),
    Rule(f"by rows|record|grain|key|figure|{NOUNS}", _by),
    Rule(f"by distinct {NOUNS}", lambda c, word, _, noun: _by(c, word, noun)),
    Rule(f"group !and|cross rows|grain|key|{NOUNS}", _by_more),
    Rule(
        "label|flag !cross label|flag",
        lambda _, first, __, second: Phrase("group", cost=0.1, parts=(first, second), meaning="by"),
    ),
    Rule("extreme", lambda _, word: Phrase("ranking", meaning=word.meaning)),
    Rule("superlative", _superlative),
    Rule(f"ranking rows|record|figure|{NOUNS}", _ranked_by),
    Rule("ranking !numeral", _how_many),
    Rule("numeral !ranking|rows|record|label|grain", _how_many),
    Rule("ranking !ranking", _two_rankings),
    Rule("ranking !and ranking", _both_ends),
    Rule("place !ranking", lambda _, place, ranking: same(ranking, number=Decimal(place.meaning), table="place")),
    Rule(
        f"sort {NOUNS}|figure",
        lambda c, word, noun: Phrase("sorting", cost=0.1 if c.said(word).endswith("of") else 0.4, parts=(noun,)),
    ),
    Rule(
        "sort group",
        lambda _, __, group: Phrase("sorting", cost=-0.1, parts=group.parts[:1]) if len(group.parts) == 1 else None,
    ),
    Rule(
        f"direction {NOUNS}|figure",
        lambda _, direction, noun: Phrase("sorting", cost=-0.1, parts=(noun,), meaning=direction.meaning),
    ),
    Rule(
        "numeral grain|span !moving",
        lambda c, size, unit, _: Phrase("moving", number=size.number, meaning=unit.meaning.removesuffix("s")),
    ),
]
