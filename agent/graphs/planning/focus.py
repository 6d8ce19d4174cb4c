"""What a goal is about: its table, figures, labels and dates, from its own words and otherwise from the profile."""

from dataclasses import dataclass

from tabletrace.query import Period
from tabletrace.workspace import Column, Workspace, is_additive, name_words

from ...reader.hints import Hints, hints_for
from ...reader.linker import Stream, table_of
from ...reader.linker.meanings import counts_things, flag_values, main_amount, main_date, row_label, tables_near
from ...reader.linker.words import is_past, stem
from ...reader.parsed import Amount, Test

ANALYSIS_WORDS = """analyse analyze analysis explore investigate examine review study understand explain assess evaluate
    insight pattern performance driver drive driving drove key main interesting notable important anomaly unusual
    quality clean first full recommendation findings leader going on happening happened doing make write deep dive fall
    fell everything picture story behind column"""
ANALYSIS_STEMS = frozenset(map(stem, ANALYSIS_WORDS.split()))
GRAINS = {"day": 62, "week": 200, "month": 1900}


@dataclass(frozen=True)
class Focus:
    table: str
    tests: list[Test]
    amounts: list[Amount]
    """The first is the main one. A count of rows where there is nothing to add up."""
    labels: list[Column]
    """What to split by, the likeliest first."""
    date: Column | None
    grain: str
    hints: Hints

    @property
    def label(self) -> Column:
        return self.labels[0]

    @property
    def unplaced(self) -> list[str]:
        return [
            words
            for words in dict.fromkeys(self.hints.unknown)
            if not ANALYSIS_STEMS.issuperset(map(stem, name_words(words)))
        ]


def focus_of(workspace: Workspace, goal: str) -> Focus:
    hints = hints_for(workspace, goal)
    named = hints.linked.columns() or hints.has("table")
    table = hints.linked.table if named else max(workspace.tables.values(), key=lambda table: table.rows).name
    rates = _rates(workspace, hints)
    hints.conditions.tests = [test for test in hints.conditions.tests if test.column not in rates]
    hints.conditions.notes += [f"{c.label} was read as a rate: the percentage of rows that say yes." for c in rates]
    measures = _measures(workspace, table, hints, rates)
    table = table_of(measures[0]) if measures else table
    amounts = [Amount(_function(workspace, column), column) for column in measures] or [Amount("count")]
    date = next((column for _, column in hints.columns if column.role == "time"), None) or main_date(workspace, table)
    profile = workspace.profile(date) if date else None
    date = date if profile and profile.distinct > 1 else None
    # Filters count against a step's rounds, which leaves room for only one split.
    labels = _labels(workspace, table, hints)[: 1 if hints.conditions.tests else 2]
    return Focus(table, hints.conditions.tests, amounts, labels, date, _grain(workspace, date, hints), hints)


def _function(workspace: Workspace, column: Column) -> str:
    return "rate" if flag_values(workspace, column) else "sum" if is_additive(column) else "mean"


def _rates(workspace: Workspace, hints: Hints) -> list[Column]:
    """The yes-or-no columns that the goal is about, as in "why did conversion fall", rather than picks rows by."""
    stream, found = Stream(hints.linked.question, hints.linked.tokens), []
    others = any(column.role == "measure" for _, column in hints.columns)
    for test in hints.conditions.tests:
        token = next((token for token in stream.tokens if token.start == test.position), None)
        flags = flag_values(workspace, test.column)
        if not (token and token.tag == "column" and flags and test.column.kind != "text"):
            continue
        following, before = stream.next(token), stream.tokens[: stream.tokens.index(token)][-1:]
        picks_rows = (
            (following and following.tag in ("table", "rows", "column", "unknown"))
            or any(word.tag in ("be", "have", "only", "among") for word in before if is_past(token.text))
            or any(word.tag in ("in", "of", "from", "ask", "it") for word in before if others)
        )
        is_yes = (test.operator, test.values) == ("=", flags[:1])
        found += [test.column] * bool(is_yes and ((following and following.tag == "rate") or not picks_rows))
    return found


def _measures(workspace: Workspace, table: str, hints: Hints, rates: list[Column]) -> list[Column]:
    main, named = main_amount(workspace, table), list(rates)
    for token in hints.linked.tokens:
        column = token.column() if token.tag == "column" and not (token.soft or token.used) else None
        if column and column.role == "measure":
            named.append(
                main
                if main and any(m.column is main and m.score > token.columns[0].score - 0.15 for m in token.columns)
                else column
            )
    fixed = [test.column for test in hints.conditions.tests if test.operator == "="]
    own = [column for column in workspace.tables[table].measures if column not in fixed]
    own.sort(key=lambda column: not is_additive(column))
    first = (named or ([main] if main else own))[:1]
    beside = workspace.tables[table_of(first[0])].measures if first else []
    quantities = [column for column in beside if is_additive(column) and counts_things(column)]
    return list({column.origin: column for column in [*first, *named, *quantities]}.values())[:2]


def _labels(workspace: Workspace, table: str, hints: Hints) -> list[Column]:
    fixed = [test.column for test in hints.conditions.tests if test.operator == "=" and len(test.values) == 1]
    named = [column for _, column in hints.columns if column.role in ("category", "text", "id")]
    named += [
        row_label(workspace.tables[token.table])
        for token in hints.linked.tokens
        if token.tag == "table" and token.table != table
    ]
    found = [
        column
        for role in ("category", "text")
        for near in tables_near(workspace, table)
        for column in sorted(near.columns, key=lambda column: near.profiles[column.name].distinct < 3)
        if column.role == role and near.profiles[column.name].distinct > 1
    ]
    named, found = ([column for column in columns if column not in fixed] for columns in (named, found))
    own = [column for column in found[1:] if column.role == "category" and table_of(column) == table]
    return named[:1] or found[:1] + own[:1] or [row_label(workspace.tables[table])]


def _grain(workspace: Workspace, date: Column | None, hints: Hints) -> str:
    profile = workspace.profile(date) if date else None
    if not (date and profile and date.temporal):
        return "none"
    asked = [token.meaning for token in hints.linked.tokens if token.tag in ("grain", "growth")]
    days = (profile.high - profile.low).days
    for test in hints.conditions.tests:
        if test.column is date and test.operator == "=":
            days = min(days, sum((period.end - period.start).days for period in map(Period.parse, test.values)))
    fitting = date.period or next((grain for grain, most in GRAINS.items() if days < most), "year")
    return next((grain for grain in asked if grain in (*GRAINS, "quarter", "year")), fitting)
