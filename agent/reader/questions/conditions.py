"""A frame's conditions as formulas, once it is known whose rows the question is about."""

import re
from dataclasses import dataclass, field

from tabletrace.query import MONTH_NUMBERS, Period, as_day, is_relative, writing
from tabletrace.workspace import Column, Profile, QueryError, join_path

from ..defaults import looked_up_from, main_amounts, main_dates, words_of
from ..frame import Frame, Misfit
from ..matches.lexicon import canonical
from ..parsing import Context
from ..phrase import Field, Phrase, on_column
from ..rules.bounds import bounded
from .choices import Chooser

BOUND = re.compile(r"([\w.]+) ([<>])=? (-?[\d.]+)")


@dataclass
class Dates:
    """The date column that periods and grains go by."""

    context: Context
    frame: Frame
    chooser: Chooser
    table: str
    year: str = ""
    """From the question before."""
    chosen: Column | None = None
    notes: list[str] = field(default_factory=list)

    def column(self) -> Column:
        self.chosen = self.chosen or self._named() or self._usual()
        return self.chosen

    def _named(self) -> Column | None:
        bound = [
            phrase
            for phrase in self.frame.phrases
            if phrase.kind == "event" or (phrase.kind in ("when", "key") and phrase.field and phrase.meaning)
        ]
        loose = [date for date in self.frame.peek("date") if (column := self.context.column(date)) and column.temporal]
        if bound:
            return self.context.column(bound[0])
        # In "how many were hired in 2022", the verb only says which date is meant.
        is_asked = bool(loose) and (self.context.said(loose[0]).endswith(("date", "dates")) or self.frame.says("when"))
        return (
            self.context.column(self.frame.use(loose[0])[0])
            if loose and not (is_asked and len(self.frame.peek("label", "number", "date")) > 1)
            else None
        )

    def _usual(self) -> Column:
        workspace = self.context.workspace
        others = [
            p.table
            for p in self.frame.phrases
            if p.kind in ("rows", "absent")
            and p.table not in ("", "*", *(t.name for t in looked_up_from(workspace, self.table)))
        ]
        children = self.context.children(self.table)
        acting = children if any(phrase.kind in ("act", "first_in") for phrase in self.frame.phrases) else []
        dates = next(
            (found for table in (*others, *acting, self.table, *children) if (found := main_dates(workspace, table))),
            [],
        )
        if not dates:
            raise Misfit(f"{self.table} has no column of dates.")
        months = [p for p in self.frame.phrases if p.kind == "test" and "".join(p.values[:1]).lower() in MONTH_NUMBERS]
        years = [c for c in workspace.tables[self.table].columns if c.role == "time" and not c.temporal]
        # A month that is kept as a label goes with the year that is kept beside it.
        dates = years if months and years else dates
        if (
            len(dates) == 1
            and sum(column.temporal for column in workspace.tables[Field.of(dates[0]).table].columns) > 1
        ):
            self.notes.append(f"Dates go by {dates[0].label}.")
        return self.chooser.pick(dates)

    def key(self, grain: str) -> str:
        column = self.column()
        if not column.temporal and grain != "year":
            raise Misfit(f"{column.label} holds only years.")
        return f"period({Field.of(column)}, {writing.text(grain)})" if column.temporal else str(Field.of(column))

    def fitting_grain(self, days: int | None = None) -> str:
        column = self.column()
        profile = self.context.workspace.profile(column)
        if not column.temporal or not profile:
            return "year"
        days = days or (profile.high - profile.low).days
        return column.period or ("day" if days < 93 else "month" if days < 2200 else "year")

    def text_of(self, period: Phrase, column: Column) -> str:
        """A period with no year takes the question's, or else the one in which the data has it."""
        text = period.values[0]
        if not text.startswith("-"):
            return text
        periods = [
            part for when in self.frame.phrases if when.kind == "when" for part in when.parts if part.kind == "period"
        ]
        said = [other.values[0][:4] for other in periods if other.values[0][:4].isdigit()]
        if len(set(said)) == 1 or self.year:
            return (said[0] if said else self.year) + text
        profile = self.context.workspace.profile(column)
        if not profile or not column.temporal or profile.low is None:
            raise Misfit
        low, high = as_day(profile.low), as_day(profile.high)
        try:
            years = [(str(year), Period.parse(f"{year}{text}")) for year in range(high.year, low.year - 1, -1)]
        except QueryError as error:
            raise Misfit(str(error)) from error
        covered = [year for year, span in years if span.start <= high and span.end > low]
        self.year = self.chooser.pick(covered or [str(high.year)])
        return self.year + text

    def tests(self, when: Phrase) -> list[str]:
        """One for each period that is named."""
        if when.meaning == "either":
            return [f"({' OR '.join(self.tests(part.but(field=part.field or when.field))[0] for part in when.parts)})"]
        column = self.context.column(when) or self.column()
        name, texts = Field.of(column), [self.text_of(period, column) for period in when.parts]
        if not column.temporal and any(period.meaning not in ("year", "") for period in when.parts):
            raise Misfit(f"{column.label} holds only years.")
        quoted = list(map(writing.text, texts))
        if column.role != "time" and when.meaning in ("between", "=", "or", "and", "versus"):
            return (
                [f"{name} BETWEEN {texts[0]} AND {texts[1]}"]
                if when.meaning == "between"
                else [f"{name} = {text}" for text in texts]
            )
        if when.meaning == "between":
            return [f"during({name}, {quoted[0]}, {quoted[1]})"]
        if when.meaning in (">", ">=", "<", "<=", "as of"):
            value = quoted[0] if column.temporal or is_relative(texts[0]) else texts[0]
            return [f"{name} {'<=' if when.meaning == 'as of' else when.meaning} {value}"]
        return [f"during({name}, {text})" for text in quoted]

    def test(self, when: Phrase) -> str:
        if when.kind == "recurring" and when.formula:
            column = self.column()
            if column.kind != "timestamp":
                raise Misfit(f"{column.label} has no times of day.")
            return f"hour({Field.of(column)}) {when.formula}"
        if when.kind == "recurring":
            days = writing.condition(str(Field.of(self.column())), "weekday", when.values)
            return f"NOT {days}" if when.meaning == "not" else days
        if when.kind == "event":
            return f"{when.field} IS NOT NULL"
        tests = self.tests(when)
        either = f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0]
        return f"NOT ({either})" if when.number else either


def _cannot_all_hold(formulas: list[str]) -> bool:
    """ "A singer above 40 and a singer below 30" are two singers."""
    bounds = [match.groups() for formula in formulas if (match := BOUND.fullmatch(formula))]
    return any(
        one[0] == other[0] and (one[1], other[1]) == (">", "<") and float(one[2]) > float(other[2])
        for one in bounds
        for other in bounds
    )


def _is_split_by(profile: Profile, bound: Phrase) -> bool:
    return profile.low is not None and all(profile.low <= float(value) <= profile.high for value in bound.values)


class Conditions:
    def __init__(self, context: Context, frame: Frame, chooser: Chooser, table: str, dates: Dates) -> None:
        self._context, self._frame, self._chooser, self._table, self._dates = context, frame, chooser, table, dates
        self._near = {near.name for near in looked_up_from(context.workspace, table)}

    def _table_of(self, test: Phrase) -> str:
        tables = test.tables or (
            frozenset([Field.of(self._dates.column()).table]) if test.kind != "test" else frozenset()
        )
        return (
            test.field.table
            if test.field
            else next((table for table in sorted(tables) if table not in self._near), self._table)
        )

    def formula(self, test: Phrase) -> str:
        if test.kind == "bound":
            return self._bound(test)
        formula = test.formula if test.kind == "test" else self._dates.test(test)
        table = self._table_of(test)
        if table in self._near:
            if test.meaning == "both":
                raise Misfit
            return formula
        # Of the many rows that belong to this one, "not" means none, and "both" one of each.
        if test.meaning == "not" and test.parts:
            return f"NOT has({table}, {test.parts[0].formula})"
        if test.meaning == "both" or (test.meaning == "and" and self._chooser.pick([False, True])):
            return " AND ".join(f"has({table}, {one})" for one in self.each_of(test))
        return formula

    def each_of(self, test: Phrase) -> list[str]:
        """A condition for each value or period that is named."""
        if test.kind == "when":
            return self._dates.tests(test)
        return [writing.condition(str(test.field), "=", [value]) for value in test.values]

    def _bound(self, bound: Phrase) -> str:
        """ "Over $100", with no column beside it."""
        workspace, unit = self._context.workspace, canonical(bound.table or "-")
        table = workspace.tables[self._table]
        named = [
            part
            for phrase in self._frame.phrases
            for part in (phrase, *phrase.parts)
            if part.kind == "number" and part.field
        ]
        in_unit = [column for column in table.measures if unit in words_of(column)]
        if in_unit or (bound.table == "$" and not named):
            subjects = [on_column("number", column) for column in in_unit or main_amounts(table)]
        else:
            splits = [c for c in (*main_amounts(table), *table.measures) if _is_split_by(table.profiles[c.name], bound)]
            splits.sort(key=lambda column: "age" not in words_of(column))
            own = [
                part
                for part in named
                if part.field and _is_split_by(workspace.tables[part.field.table].profiles[part.field.name], bound)
            ]
            others = [on_column("number", column) for column in splits or main_amounts(table)]
            subjects = list({part.formula: part for part in own or named or others}.values())
            if not named or bound.table not in ("", "$", "%"):
                self._chooser.guess()
        subject = self._chooser.pick(subjects)
        self._chooser.cost += 0.3
        loose = [phrase for phrase in self._frame.peek("number") if phrase.formula == subject.formula]
        if loose and any(phrase.kind in ("figure", "share", "count") for phrase in self._frame.phrases):
            self._frame.use(*loose)
        return bounded(self._context, subject.formula, bound, subject)

    def _child(self) -> str:
        return self._chooser.pick(self._context.children(self._table))

    def lacking(self, absent: Phrase) -> str:
        """The condition for having no row in another table, of those that the words after `absent` describe."""
        table = absent.table or self._child()
        if (
            table in (self._table, "*")
            or join_path(self._context.workspace.relationships, [self._table], table) is None
        ):
            raise Misfit
        later = [test for test in self._frame.peek("test", "when", "recurring") if test.start > absent.start]
        inside = [*absent.parts, *self._frame.use(*(test for test in later if self._table_of(test) not in self._near))]
        inner = " AND ".join(test.formula if test.kind == "test" else self._dates.test(test) for test in inside)
        return f"NOT has({table}{f', {inner}' if inner else ''})"

    def taken(self, leave: list[Phrase] | None = None) -> list[str]:
        """All the conditions on rows, but for those in `leave`."""
        frame = self._frame
        formulas = [self.lacking(absent) for absent in frame.take("absent")]
        tests = frame.use(
            *(test for test in frame.peek("test", "when", "recurring", "bound") if test not in (leave or []))
        )
        tests = self._with_year_so_far(tests)
        if len({test.field for test in tests if test.meaning == "=" and test.kind == "test"}) < len(
            [t for t in tests if t.meaning == "=" and t.kind == "test"]
        ):
            # No row is both North and South.
            raise Misfit
        if any(test.table == "versus" for test in tests):
            raise Misfit
        formulas += [self.formula(test) for test in tests] + self._events()
        if _cannot_all_hold(formulas):
            raise Misfit
        if (
            frame.take("act")
            and not formulas[: len(formulas) - len(tests)]
            and self._context.children(self._table)
            and not any(self._table_of(t) not in self._near for t in tests)
        ):
            formulas.append(f"has({self._child()})")
        return formulas

    def _events(self) -> list[str]:
        """Only some rows may have such a date."""
        events = {event.field: event for event in self._frame.take("event") if event.field}
        if not events:
            return []
        if len(events) > 1:
            # Hires and leavers are each counted by a date of their own, and are not the rows that are both.
            raise Misfit
        ((date, event),) = events.items()
        for when in self._frame.phrases:
            if when.kind == "when" and when.field and when.field != date:
                self._chooser.guess(self._context.said(when))
        profile = self._context.workspace.tables[date.table].profiles[date.name]
        return [self._dates.test(event)] if profile.blanks or profile.open_ended else []

    def _with_year_so_far(self, tests: list[Phrase]) -> list[Phrase]:
        """ "Year to date through June 2014" starts in January 2014."""
        ends = [
            test
            for test in tests
            if test.kind == "when" and test.meaning in ("<=", "as of", "=") and test.parts[0].values[0][:4].isdigit()
        ]
        if ends and any(test.kind == "when" and test.parts[0].values[0] in ("ytd", "year to date") for test in tests):
            raise Misfit
        if not ends or not self._frame.take("so_far"):
            return tests
        year = Phrase("period", values=(ends[0].parts[0].values[0][:4] + "-01",), meaning="month")
        return [test.but(meaning="between", parts=(year, test.parts[0])) if test is ends[0] else test for test in tests]
