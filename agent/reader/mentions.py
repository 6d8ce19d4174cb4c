"""What surely stands in a text that need not be a whole question, such as a plan's goal or a definition."""

from dataclasses import dataclass, field

from tabletrace.workspace import Column, Workspace

from .candidates import Search
from .frame import CONDITIONS, SILENT, USEFUL, Frame, Misfit
from .phrase import Phrase
from .questions.building import Builder
from .questions.choices import Chooser
from .rules.figures import alias_of

SURE_LABEL = 0.4


@dataclass
class Mentions:
    table: str
    where: str = ""
    columns: list[Column] = field(default_factory=list)
    """Those named outside any condition."""
    formulas: list[str] = field(default_factory=list)
    """Definitions, and business terms with their names."""
    tables: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    grain: str = ""
    unplaced: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: list[tuple[str, str]] = field(default_factory=list)
    """Each label that is surely named, after its column."""


def _inside(phrase: Phrase) -> list[Phrase]:
    return [phrase, *(deeper for part in phrase.parts for deeper in _inside(part))]


def _named(phrase: Phrase) -> str:
    return f"{phrase.formula} AS {alias}" if (alias := alias_of(phrase)) else phrase.formula


def mentions_in(workspace: Workspace, text: str, conditions: bool = True) -> Mentions:
    search = Search(workspace, text)
    largest = max(search.context.matcher.tables.values(), key=lambda table: table.rows).name
    covers = search.parser.covers(
        (USEFUL - {"group_test"} if conditions else USEFUL - set(CONDITIONS)) | {"beyond_data", "inquiry"},
        SILENT,
        0,
        len(search.words),
    )
    # A guess is no better than a word passed over.
    covers.sort(key=lambda cover: cover[0] + 3 * sum(not g.skipped for phrase in cover[1] for g in phrase.guesses))
    values = [
        value
        for value in search.parser.phrases("value")
        if value.field and value.cost < SURE_LABEL and not value.guesses
    ]
    labels = list(dict.fromkeys((value.field.name, label) for value in values if value.field for label in value.values))
    for _, cover in covers:
        frame = Frame.of(cover, search.words)
        try:
            builder = Builder(search.context, frame, Chooser([]), "" if any(p.tables for p in cover) else largest)

            where = builder.rows().where
        except Misfit:
            continue
        rest = [part for phrase in frame.peek(*USEFUL) for part in _inside(phrase)]
        columns = [column for part in rest if (column := search.context.column(part))]
        return Mentions(
            builder.table,
            where,
            list({column.origin: column for column in columns}.values()),
            [_named(part) for part in rest if part.kind in ("number", "figure") and not (part.field or part.parts)],
            [part.table for part in rest if part.kind == "rows"],
            {phrase.kind for phrase in cover},
            next((part.meaning for part in rest if part.kind in ("grain", "every", "growth")), ""),
            [guess.words for phrase in cover for guess in phrase.guesses if guess.words],
            builder.notes + builder.dates.notes,
            labels,
        )
    return Mentions(largest, unplaced=[text] if text.strip() else [], labels=labels)
