"""Settle words with two readings by their neighbours: "total sales" against "staff in Sales"."""

import re

from tabletrace.workspace import Column, Workspace, is_additive, name_words, singular

from .condition_base import is_time
from .lexicon import CHART_WORDS, LIGHT_STEMS
from .meanings import is_money, main_amount, people_columns, row_label, seconds_in_unit, words_of
from .stream import GLUE, Stream
from .tokens import ColumnMatch, Token, is_plural, table_of
from .vocabulary import AMOUNT_WORDS, MONEY_NOUNS, TIME_UNITS, canonical
from .words import is_past, key_of, stem

COMPARATIVES = dict.fromkeys(("more", "higher", "larger", "bigger", "greater"), ">")
COMPARATIVES |= dict.fromkeys(("less", "fewer", "lower", "smaller"), "<")
SPANS = (canonical("length"), canonical("duration"))
DATE_WORDS = ("date", "time", "day", "week", "month", "quarter", "year", "period", "timestamp")
NOUNS = ("table", "column")
OPENING = ("list", "filler", "pause", "period", "in", "and")
CURRENCIES = {"dollar": {"$", "USD"}, "euro": {"€", "EUR"}, "pound": {"£", "GBP"}}
EMPTY_NOUNS = {"results", "figures", "numbers", "values", "details", "us", "'s"}
MASS_NOUNS = {"revenue", "turnover", "takings", "proceeds", "spend", "spending", "expenditure", "salary"}
SORTS = {"type", "category", "class", "kind", "status", "segment", "group"}
MONEY_VERBS = set(map(stem, ("bill", "charge", "earn", "invoice", "pay", "spend")))
PERSONAL_COLUMNS = {"age", "gender", "sex", "salary"}


def is_measure(column: Column) -> bool:
    return column.role == "measure"


def settle_readings(workspace: Workspace, stream: Stream, table: str) -> None:
    for token in list(stream.tokens):
        previous = stream.previous(token)
        token.soft = _is_a_verb(token, previous)
        if tag := _by_spelling(stream, token, previous):
            token.tag = tag
        elif token.tag == "table":
            _settle_table(workspace, stream, token)
        elif token.tag == "column":
            _settle_column(workspace, stream, token)
        elif token.tag == "value":
            _settle_value(stream, token)
        elif token.tag == "rows" and token.meaning == "people" and not _rows_are_people(workspace, table):
            token.tag = "unknown"
        else:
            token.tag = _word_of_asking(workspace, stream, token, previous)


def _by_spelling(stream: Stream, token: Token, previous: Token | None) -> str:
    """The tag of a small word whose sense hangs on its place, if this is one."""
    word, before = token.text.lower(), previous.tag if previous else ""
    following = stream.after(token, *NOUNS, skipping=())
    if word == "excluded" and previous and before in ("column", "value") and token.tag != "value":
        stream.move_before(token, previous)
        return "not"
    if word in ("first", "last") and token.tag in ("column", "unknown", "verb"):
        token.soft = False
        return _first_or_last(stream, token)
    if word in ("down", "off", "out") and previous and previous.text.lower() in ("is", "are", "was", "were"):
        return "filler" if stream.after(token, "to", "of", skipping=()) else "unknown"
    if word == "whose" and all(other.tag in OPENING for other in stream.tokens if other.start < token.start):
        # With no noun before it to describe, it asks who. A plural after it is all of that person's rows.
        if following and following.tag == "table" and is_plural(following):
            following.tag = "filler"
        token.meaning = "who"
        return "ask"
    if word == "name" and not previous and not stream.after(token, "of", "and", "pause", "by", skipping=()):
        token.columns = []
        return "list"
    if word == "over" and before == "period" and stream.after(token, "period", skipping=()):
        token.meaning = ""
        return "versus"
    if word == "number" and token.tag == "filler" and stream.after(token, "and", skipping=()):
        token.meaning = "rows"
        return "count"
    if word == "x" and following and before == "column":
        return "and" if stream.has("chart", "by") else "unknown"
    if word == "+" and before not in ("number", "period"):
        return "and"
    if word == "out of" and following and singular(following.text) == following.text and not stream.has("share"):
        # "Out of stock" is a state, not a whole.
        return "unknown"
    return ""


def _settle_table(workspace: Workspace, stream: Stream, token: Token) -> None:
    totalled = is_past(token.text) and stream.before(token, "function", skipping=())
    if _table_as_measure(stream, token):
        token.tag, token.columns = "column", [match for match in token.columns if is_measure(match.column)]
    elif totalled and (amount := main_amount(workspace, token.table)) and table_of(amount) == token.table:
        # "Total invoiced" is the amount of the invoices.
        token.tag, token.columns, token.soft = "column", [ColumnMatch(1, amount)], False
    elif token.text.lower() in MASS_NOUNS and stem(token.text.lower()) not in map(stem, token.table.split("_")):
        # The rows of a table of sales are sales, but their number is no revenue.
        token.tag, token.soft = "unknown", False
    elif token.score <= 0.6 and _is_asked_for(stream, token, "by"):
        token.tag = "unknown"


def _settle_column(workspace: Workspace, stream: Stream, token: Token) -> None:
    if _is_only_a_verb(stream, token) or _takes_time(stream, token):
        token.tag, token.columns = "verb", []
    elif events := _events_named(workspace, stream, token):
        token.tag, token.table, token.soft = "table", events, False
    elif _continues_a_name(stream, token):
        token.tag, token.columns = "filler", []
    elif not token.soft and (_is_far_fetched(token) or _counts_the_owners(stream, token) or _is_per(stream, token)):
        token.tag = "unknown"


def _settle_value(stream: Stream, token: Token) -> None:
    if re.search(r"(?i)\b(we|i) (\w+ly )?$", stream.question[: token.start]) and token.column(is_time):
        # "Did we open" is about the opening date, not the status Open.
        token.tag, token.soft = "column", True
    elif token.columns and _value_is_column(stream, token):
        token.tag = "column"
    elif token.score < 0.8 and _is_asked_for(stream, token):
        token.tag = "unknown"


def _word_of_asking(workspace: Workspace, stream: Stream, token: Token, previous: Token | None) -> str:
    word, before = token.text.lower(), previous.tag if previous else ""
    if token.values and _is_a_value(stream, token):
        return "value"
    if token.columns and _is_column(workspace, stream, token):
        return "column"
    if token.tag == "difference" and _makes_a_comparison(stream, token):
        return "filler"
    if word == "times" and before == "column" and previous and not previous.soft and not is_past(previous.text):
        # "Delivery times" are spans, not a number of rows.
        return "unknown"
    if token.tag == "growth" and _is_an_act(stream, token, previous):
        return "unknown"
    if token.tag in ("grain", "count") and _repeats_a_unit(stream, token):
        return "filler"
    if token.tag == "unknown":
        return _by_neighbours(stream, token)
    if (
        token.tag == "verb"
        and word in MONEY_NOUNS
        and before in ("table", "value")
        and not stream.after(token, "column", skipping=())
    ):
        # "The fuel bill".
        return "much"
    if token.tag == "ask" and token.meaning == "what" and _asks_for_money(stream, token):
        token.meaning = ""
        return "much"
    # Where only a noun can stand, a word that is otherwise passed over names something.
    is_subject = token.tag == "verb" and not previous and word.endswith("s")
    is_counted = token.tag == "filler" and before in ("extreme", "number", "count") and singular(word) != word
    return "unknown" if is_subject or (is_counted and word not in EMPTY_NOUNS) else token.tag


def _is_an_act(stream: Stream, token: Token, previous: Token | None) -> bool:
    """With an object or in the passive, as in "dropped a course" or "were declined", it is no change over time."""
    is_passive = previous and previous.text.lower() in ("is", "are", "was", "were") and is_past(token.text)
    is_verb = not token.meaning and token.text.isalpha() and token.text.lower() != "growth"
    return bool(is_passive or (is_verb and stream.after(token, "value", "table", skipping=("filler",))))


def _continues_a_name(stream: Stream, token: Token) -> bool:
    """ "Left during probation" names Left in Probation once, not twice."""
    start = stream.before(token, "column", skipping=("filler", "in"))
    if not start or start.column() is not token.column() or max(start.score, token.score) > 0.9:
        return False
    own = words_of(token.columns[0].column)
    if not all(canonical(part.text.lower()) in own for part in (start, token)):
        return False
    start.score, start.soft = 0.95, False
    return True


def _asks_for_money(stream: Stream, token: Token) -> bool:
    """ "What did we charge" asks how much."""
    helper = stream.after(token, "be", "have", skipping=())
    verb = stream.after(helper, "verb", skipping=("filler",)) if helper else None
    return bool(verb and stem(verb.text.lower()) in MONEY_VERBS)


def _counts_the_owners(stream: Stream, token: Token) -> bool:
    """A count of "customers" is no count of Customer Type, and is not split by it."""
    words = name_words(token.columns[0].column.label)
    is_sort = len(words) > 1 and words[-1] in SORTS and token.score < 0.75
    return is_sort and stream.has("count") and not stream.before(token, "by", "ask", "distinct", skipping=("filler",))


def _is_per(stream: Stream, token: Token) -> bool:
    """In "200 an hour" or "ten a head", the noun divides the number, which is no limit on that noun's column."""
    article = stream.previous(token)
    return bool(article and article.text.lower() in ("a", "an") and stream.before(article, "number", skipping=()))


def _is_a_verb(token: Token, previous: Token | None) -> bool:
    word = token.text.lower()
    if token.tag == "table" and word.isalpha() and is_past(word) and not is_past(token.table):
        return True
    if token.tag == "column" and previous and previous.text.lower() in ("we", "i") and stem(word) in LIGHT_STEMS:
        return True
    if previous and previous.tag == "versus" and token.score > 0.9:
        return False
    if previous and previous.text.lower() == "by" and token.tag == "column" and token.columns[0].column.numeric:
        return token.soft and token.score <= 0.7
    as_noun = (
        not previous
        or previous.tag in ("function", "extreme", "of", "by", "versus", "distinct")
        or previous.text.lower() in ("the", "our", "which")
        or (token.tag == "table" and word.endswith("s") and previous.tag not in ("ask", "it", "table"))
        or (previous.tag == "number" and word.endswith("s"))
    )
    return token.soft and not (as_noun and token.score > 0.7 and not is_past(word))


def _first_or_last(stream: Stream, token: Token) -> str:
    """ "Started first" and "the last order" go by date. Only beside "name" is the word short for first_name."""
    before, after = stream.before(token, "column", skipping=()), stream.after(token, *NOUNS, skipping=("number",))
    dated = next((near for near in (after, before) if near and near.tag == "column" and near.column(is_time)), None)
    if dated or (after and after.tag == "table"):
        token.meaning, token.columns = "low date" if token.text.lower() == "first" else "high date", []
        if dated:
            stream.move_before(token, dated)
        return "extreme"
    is_name = token.columns and (token.columns[0].score >= 1 or "name" in map(singular, key_of(stream.question)))
    return token.tag if is_name or token.tag == "verb" else "unknown"


def _repeats_a_unit(stream: Stream, token: Token) -> bool:
    """ "Monthly fee" for Fee (EUR/mo), and "page count" for Pages."""
    near = (stream.after if token.tag == "grain" else stream.before)(token, "column", skipping=())
    column = near.column(is_measure) if near else None
    if column and token.tag == "grain":
        return token.text.lower().endswith("ly") and canonical(token.meaning) in words_of(column)
    return bool(column and token.text.lower() == "count" and column.name != singular(column.name))


def _is_asked_for(stream: Stream, token: Token, *more: str) -> bool:
    """ "Which stores" and "top 3 stores" ask for stores, and do not mean the channel In-Store."""
    before = stream.before(token, "ask", "by", "number", skipping=())
    if before and before.tag == "number":
        return bool(stream.before(before, "extreme", skipping=())) and token.text.islower()
    return before is not None and before.text.lower() in ("which", "each", "for each", "per", *more)


def _is_a_value(stream: Stream, token: Token) -> bool:
    """A word of asking that stands before the name of its own column: "day shift"."""
    if token.tag == "chart" and stream.question[: token.start].lower().endswith(("at the ", "from the ")):
        return True
    named = stream.after(token, "column", skipping=())
    return bool(named and token.tag != "filler" and any(match.column is named.column() for match in token.values))


def _makes_a_comparison(stream: Stream, token: Token) -> bool:
    """Reads "more sales than the average" as "sales above the average"."""
    named = stream.after(token, "column", skipping=())
    than = stream.after(named, "versus", skipping=("verb",)) if named and named.column(is_measure) else None
    other = stream.after(than, "function", "column", "value", skipping=("filler", "them")) if than else None
    operator = COMPARATIVES.get(token.text.lower())
    if (
        not (than and other and operator)
        or than.text.lower() != "than"
        or stream.before(token, "count", "much", skipping=())
    ):
        return False
    if (
        other.tag == "value"
        and sum(t.tag == "value" and t.values[0].column is other.values[0].column for t in stream.tokens) > 1
    ):
        return False
    than.tag, than.meaning = "compare", operator
    return True


def _is_only_a_verb(stream: Stream, token: Token) -> bool:
    """ "Built by Arcline" and "built the most bridges" say nothing of year_built."""
    word, column = token.text.lower(), token.column()
    if not column or not is_time(column) or column.temporal or not is_past(word):
        return False
    following = stream.after(token, "by", "table", "extreme", skipping=("filler",))
    has_object = following is not None and following.text.lower() not in ("earliest", "latest")
    closes = stream.before(token, "it", "them", "be", skipping=()) and not stream.next(token, ("stop", "pause"))
    asks_when = stream.has("grain", "period") or any(other.meaning == "when" for other in stream.each("ask"))
    return bool(has_object or (closes and stream.has("count", "compare"))) and not asks_when


def _takes_time(stream: Stream, token: Token) -> bool:
    """In "how long does a job take", nothing is said of takings."""
    last, column = token.text.lower().split()[-1], token.column()
    asks_how_long = any(other.meaning == "long" for other in stream.each("ask", "difference"))
    return asks_how_long and last in ("take", "takes", "took") and column is not None and is_money(column)


def _events_named(workspace: Workspace, stream: Stream, token: Token) -> str:
    """ "Visits" are the rows that each have a Visit Date. Gives their table."""
    word, column = token.text.lower(), token.column()
    profile = workspace.profile(column) if column and column.temporal else None
    lead = stream.before(token, "by", "function", skipping=())
    is_noun = singular(word) != word or (lead and lead.meaning != "by") or stream.after(token, "count", skipping=())
    if not column or not profile or profile.blanks or not is_noun or not word.isalpha() or singular(word) in DATE_WORDS:
        return ""
    return table_of(column) * (len(name_words(column.label)) > 1 and not is_past(word) and not word.endswith("ing"))


def _is_far_fetched(token: Token) -> bool:
    """A word that is only a small part of a label's name, such as "degree" of a degree_program_id."""
    best = token.columns[0]
    if is_measure(best.column):
        # A "length" of stay is not a Lead Time, though both are spans.
        word = canonical(token.text.lower())
        return token.score < 0.68 and word in SPANS and word not in words_of(best.column)
    return best.score < (0.68 if best.column.role == "id" else 0.5)


def _by_neighbours(stream: Stream, token: Token) -> str:
    """ "Order volume" is their number, and "in minutes" may only repeat a column's own unit."""
    word = singular(token.text.lower())
    if word in ("$", "€", "£") and stream.before(token, "column", skipping=("in",)):
        named = [column for other in stream.each("column") if (column := other.column(is_measure))]
        return "filler" if named and all(column.unit in ("", word) for column in named) else "unknown"
    if word in ("amount", "amt") and (measured := _measure_beside(stream, token)):
        # "The amount billed" and "the amount of rain" are those columns.
        measured.soft = False
        return "filler"
    if word == "volume" and stream.before(token, "table", "rows", skipping=()):
        return "count"
    currencies = {column.unit for other in stream.each("column") if (column := other.column(is_measure))}
    if stream.before(token, "in", "count", skipping=()) and currencies & CURRENCIES.get(word, set()):
        if counted := stream.before(token, "count", skipping=()):
            counted.tag = "much"
        return "filler"
    units = [seconds_in_unit(column) for other in stream.each("column") if (column := other.column(is_measure))]
    return "filler" if stream.before(token, "in", skipping=()) and TIME_UNITS.get(word, -1) in units else "unknown"


def _measure_beside(stream: Stream, token: Token) -> Token | None:
    near = stream.after(token, "column", skipping=("of", "filler")) or stream.before(token, "column", skipping=())
    column = near.column() if near else None
    return near if column and is_measure(column) and is_additive(column) else None


def settle_chart_words(workspace: Workspace, stream: Stream) -> None:
    """In a chart request, "points" and "marks" describe the drawing, and listing every value asks for a series each."""
    for token in stream.tokens:
        weak = token.tag in ("unknown", "verb", "rows", "distinct") or (
            token.tag in ("column", "value") and token.score < 0.8
        )
        if weak and all(stem(word) in CHART_WORDS for word in key_of(token.text) or ["-"]):
            token.tag, token.columns = "filler", []
    by_column: dict[str, list[Token]] = {}
    for token in stream.each("value"):
        by_column.setdefault(token.values[0].column.name, []).append(token)
    for tokens in by_column.values():
        column = tokens[0].values[0].column
        profile = workspace.profile(column)
        if profile and len({token.values[0].value for token in tokens}) == profile.distinct > 1:
            stream.use(*tokens[1:])
            tokens[0].tag, tokens[0].columns = "column", [ColumnMatch(1, column)]


def _table_as_measure(stream: Stream, token: Token) -> bool:
    """A table called sales holds sales, but "orders" is not the order total."""
    measure = token.column(is_measure)
    if not measure or stream.before(token, "count", skipping=("filler", "value", "distinct", "period")):
        return False
    is_whole = stream.before(token, "share", skipping=("of", "filler")) and stream.after(token, "have", skipping=())
    if is_whole or (stream.before(token, "value", skipping=()) and stream.after(token, "only", skipping=())):
        # In "what share of sales had a discount" and "online sales only", they are the rows.
        return False
    if canonical(token.text.lower()) in map(canonical, AMOUNT_WORDS):
        return not token.soft or stem(token.text.lower()) not in map(stem, token.table.split("_"))
    if token.soft:
        return False
    shares_word = not set(map(singular, token.table.split("_"))).isdisjoint(map(singular, measure.name.split("_")))
    says_money = singular(token.text.lower()) in MONEY_NOUNS
    return token.columns[0].score > (0.95 if shares_word or not says_money else 0.65)


def _value_is_column(stream: Stream, token: Token) -> bool:
    best, measure = token.columns[0], token.column(is_measure)
    if stream.before(token, "by", skipping=("filler",)) and best.score > 0.9:
        return True
    if not measure or best.score <= 0.65 or stream.after(token, "table", skipping=()):
        return False
    if stream.before(token, "function", skipping=()) and not stream.next(token, ("stop", "pause")):
        # A closing "total refunded" needs something to add up, whatever else is asked.
        return True
    has_figure = stream.has("count") or any(t.tag == "column" and t.column(is_measure) for t in stream.tokens)
    return not has_figure and not stream.before(token, "in", skipping=("filler",))


def _is_column(workspace: Workspace, stream: Stream, token: Token) -> bool:
    best, measure = token.columns[0], token.column(is_measure)
    if token.tag in ("chart", "why"):
        lead = stream.before(token, "by", "ask", "extreme", skipping=())
        return bool(lead and lead.meaning != "what" and not stream.after(token, "chart", skipping=()))
    if token.tag in ("function", "extreme", "count"):
        between = (*GLUE, "and", "pause", "extreme")
        return (
            bool(measure)
            and best.score > 1
            and not stream.after(token, "column", "table", "count", "function", skipping=between)
        )
    if token.tag == "grain":
        has_dates = any(column.temporal for column in workspace.tables[table_of(best.column)].columns)
        measured = (
            measure and token.text.endswith("s") and stream.before(token, "function", "count", skipping=("filler",))
        )
        return (best.score > 0.95 and not has_dates) or bool(measured)
    return False


def _rows_are_people(workspace: Workspace, name: str) -> bool:
    table = workspace.tables[name]
    named = row_label(table) in people_columns(workspace, name)
    return named or any(column.name.split("_")[-1] in PERSONAL_COLUMNS for column in table.columns)
