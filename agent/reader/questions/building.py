"""From a frame to a query: what is asked, of whose rows, split how. Whatever does not fit makes the frame a misfit."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tabletrace.query import Compiled, Query, compile_query
from tabletrace.workspace import Column, QueryError, listed

from ...reading import Lead, Reading
from ..defaults import hops_between, is_of_class, lines_within, looked_up_from, main_amounts, names_of_rows, words_of
from ..frame import Candidate, Frame, Misfit
from ..matches.headers import MONEY, SYNONYM
from ..matches.lexicon import canonical
from ..parsing import Context
from ..phrase import Field, Phrase, on_column
from ..rules.figures import alias_of, figure_of
from ..rules.groups import is_few_numbers
from .choices import Chooser
from .conditions import Conditions, Dates

EACH_HOP = 0.25
IN_PERCENT = re.compile(r"share\(|rate\(|growth\(|100 \*")
COLUMNS = ("label", "number", "date", "flag")


class Builder:
    """The parts that every kind of question needs."""

    def __init__(self, context: Context, frame: Frame, chooser: Chooser, near: str = "", year: str = "") -> None:
        self.context, self.frame, self.chooser, self.workspace = context, frame, chooser, context.workspace
        self.notes = [note for phrase in frame.phrases for note in phrase.notes]
        self.tables = context.matcher.tables
        self.table = self._table(near)
        if (rivals := self.workspace.rivals_of(self.table)) and self.tables.keys().isdisjoint(rivals):
            self.notes.append(f"This is from {self.table}, and not from {listed(rivals, 'or')}.")
        self._check_owners()
        self._check_grain()
        self.dates = Dates(context, frame, chooser, self.table, year)
        self.conditions = Conditions(context, frame, chooser, self.table, self.dates)

    def _table(self, near: str) -> str:
        """Whose rows are counted, added up or listed."""
        phrases, workspace = self.frame.phrases, self.workspace
        named = list(dict.fromkeys(table for phrase in phrases for table in sorted(phrase.tables)))
        if (
            hops := hops_between(workspace, [*named, *filter(None, [near])] if near in named or not named else named)
        ) is None:
            raise Misfit(f"No known key joins {' and '.join(named)}.")
        # Where a label is found does not make it likelier: a band's name may be an album's too.
        asked = {table for phrase in phrases if not phrase.values or phrase.kind != "test" for table in phrase.tables}
        for_labels = hops - (hops_between(workspace, sorted(asked)) or 0) if asked else 0
        self.chooser.cost += EACH_HOP * (hops - 0.7 * for_labels + (bool(near) and bool(named) and near not in named))
        measured = [
            part
            for p in phrases
            if p.kind in ("figure", "per_each", "ranking", "group_test", "number")
            for part in (*p.parts, p)
        ]
        inner = [deeper for part in measured for deeper in (*part.parts, part)]
        owners = [
            part.table if part.kind == "rows" else part.field.table if part.field else min(part.tables, default="")
            for part in inner
        ]
        subjects = [p.field.table if p.field else p.table for p in phrases if p.kind == "rows" or p.kind in COLUMNS]
        lists = not any(p.kind in ("figure", "per_each", "ranking", "group_test", "group", "much") for p in phrases)
        found = [
            table
            for table in (*(subjects if lists else []), *owners, *subjects, near, *named)
            if table in workspace.tables
        ]
        return found[0] if found else self.chooser.pick(sorted(self.tables, key=lambda name: -self.tables[name].rows))

    def _check_owners(self) -> None:
        """ "The names of the cartoons" are not another table's names."""
        for noun, rows in pairwise(self.frame.peek("label", "rows")):
            between = set(self.frame.words[noun.end : rows.start])
            is_of = noun.field and rows.kind == "rows" and "of" in between and between <= {"of", "the", "all", "every"}
            if is_of and noun.field and noun.field.table != rows.table and noun.cost > 0.25:
                self.chooser.guess(self.context.said(noun))

    def _named_tables(self) -> set[str]:
        return {table for phrase in self.frame.phrases for table in phrase.tables}

    def _check_grain(self) -> None:
        """ "Spend on footwear" is that of the lines, and not all of each order that has some."""
        nouns = [
            inner for phrase in self.frame.phrases for part in (phrase, *phrase.parts) for inner in (part, *part.parts)
        ]
        for noun in nouns:
            if noun.kind == "number" and noun.field and noun.cost >= SYNONYM:
                is_main = self.context.column(noun) in main_amounts(self.workspace.tables[noun.field.table])
                if is_main and lines_within(self.workspace, noun.field.table, self._named_tables()):
                    self.chooser.guess(self.context.said(noun))

    def rows(self, leave: list[Phrase] | None = None) -> Query:
        tests = self.conditions.taken(leave)
        return Query(table=self.table, show=("*",), where=" AND ".join(tests))

    def names_of(self, table: str) -> list[str]:
        names = [str(Field.of(column)) for column in names_of_rows(self.workspace.tables[table])]
        if not names:
            raise Misfit
        return names

    def key(self, noun: Phrase) -> list[str]:
        """What to group by."""
        column = self.context.column(noun)
        if noun.kind == "grain":
            return [self.dates.key(noun.meaning)]
        if noun.kind == "rows":
            return self.names_of(noun.table)
        if noun.kind == "date" and column and column.kind == "timestamp":
            return [f"period({noun.formula}, 'day')"]
        if noun.kind == "number" and not is_few_numbers(self.context, noun):
            self.chooser.guess()
        if noun.kind in ("figure", "record"):
            raise Misfit
        link = next(
            (found for found in self.workspace.relationships if Field(found.table, found.column) == noun.field), None
        )
        # "Customer" means the customer's name, where the id only refers to it.
        if link and {"id", "ids", "code", "codes", "number"}.isdisjoint(self.context.said(noun).split()):
            names = self.names_of(link.parent)
            twins = [
                other
                for other in self.workspace.relationships
                if (other.table, other.parent) == (link.table, link.parent)
            ]
            return [f"{link.column}.{name.partition('.')[2]}" for name in names] if twins[1:] else names
        return [noun.formula]

    def default_amount(self) -> Phrase:
        """What "how much" is about."""
        workspace = self.workspace
        children = [workspace.tables[name] for name in self.context.children(self.table)]
        tables = [workspace.tables[self.table], *children, *looked_up_from(workspace, self.table)]
        holder = next((table for table in tables if main_amounts(table)), tables[0])
        for _ in workspace.tables:
            holder = lines_within(workspace, holder.name, self._named_tables() - {self.table}) or holder
        amounts = main_amounts(holder)
        if len(amounts) == 1 and (is_of_class(amounts[0], "amount") or amounts[0].unit):
            self.notes.append(f"The amount is {amounts[0].label}.")
        else:
            self.chooser.guess()
        return on_column("number", self.chooser.pick(amounts))

    def figure(self, phrase: Phrase, function: str = "") -> str:
        formula = figure_of(self.context, phrase, function)
        counts_periods = phrase.parts and phrase.parts[0].kind == "grain"
        return (
            re.sub(r"@(\w+(?: name)?)", lambda grain: self.dates.key(grain[1]), formula) if counts_periods else formula
        )

    def as_rows(self, nouns: list[Phrase]) -> None:
        """With no word for counting, "sales" are sooner the amount than the rows."""
        table = self.workspace.tables[self.table]
        amounts = {*(MONEY if main_amounts(table) else ()), *(" ".join(words_of(column)) for column in table.measures)}
        if any(canonical(noun.meaning or "-") in amounts for noun in nouns):
            self.chooser.cost += 0.9

    def shown(self, phrase: Phrase, function: str = "") -> str:
        alias = alias_of(phrase) if function in ("", "sum") else ""
        return self.figure(phrase, function) + (f" AS {alias}" if alias else "")

    def other_tables(self, query: Query) -> Query:
        """A table that is only mentioned, as in "customers with orders", keeps the rows that have some."""
        near = {table.name for table in looked_up_from(self.workspace, self.table)}
        text = query.model_dump_json()
        for rows in self.frame.take("rows", "record"):
            if rows.number:
                raise Misfit
            if (
                rows.table
                and rows.table not in near
                and f"{rows.table}." not in text
                and f"has({rows.table}" not in text
            ):
                if "NOT has(" in text:
                    self.chooser.guess()
                query = query.but(where=[*filter(None, [query.where]), f"has({rows.table})"])
        return query

    def done(self, *queries: Query, noun: str = "", lead: Lead = "", **more: Any) -> Candidate:
        if lead == "growth" or all(IN_PERCENT.search(" ".join(query.show)) for query in queries):
            self.frame.take("in_percent")
        self.frame.check_all_used()
        for event in self.frame.phrases:
            # "Contracts that ended" need not be all that have an end date.
            if (event.kind, event.meaning) == ("event", "verb") and self.dates.chosen is None:
                self.chooser.guess(self.context.said(event))
        reading = Reading(queries[0], noun=noun, lead=lead, notes=tuple(dict.fromkeys(self.notes + self.dates.notes)))
        return Candidate(tuple(replace(reading, query=query, **more) for query in queries))


def names_rows(builder: Builder, column: Column | None) -> bool:
    profile = builder.workspace.profile(column) if column else None
    return bool(
        column
        and profile
        and profile.distinct >= 0.8 * (builder.workspace.tables[Field.of(column).table].rows - profile.blanks)
    )


def checked(builder: Builder, query: Query) -> Compiled:
    try:
        return compile_query(builder.workspace, query)
    except QueryError as error:
        raise Misfit(str(error)) from error
