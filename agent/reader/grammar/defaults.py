"""What a question means where it does not say: which figure, which function and which person."""

from dataclasses import replace

from tabletrace.workspace import Column, Workspace, is_additive, join_path, listed

from ...reading import Unanswerable
from ..linker import is_time, table_of
from ..linker.meanings import (
    columns_about,
    main_amount,
    main_date,
    names_rows,
    people_columns,
    row_label,
    seconds_in_unit,
    words_of,
)
from ..parsed import Amount, Query
from .judgement import better_end
from .phrases import Extreme, Measured, Phrases


def unique(columns: list[Column]) -> list[Column]:
    return list({column.origin: column for column in columns}.values())


class Defaults:
    def __init__(self, workspace: Workspace, phrases: Phrases) -> None:
        self._workspace, self._phrases, self._marks = workspace, phrases, phrases.marks
        found = phrases.conditions
        self._query = Query(phrases.table, list(found.tests), found.any_test, found.absent, noun=phrases.noun)
        if found.without:
            column, start = found.without
            self._query.tests = [test for test in found.tests if test.position < start]
            self._query.noun = phrases.noun if phrases.amounts else f"values of {column.label}"
            self._query.without = column, [test for test in found.tests if test.position >= start]
        self._query.notes = [*found.notes, *phrases.notes]
        self._amounts = list(phrases.amounts)
        self._groups = unique(phrases.groups)
        self._labels = [column for column in unique(phrases.labels) if column not in self._groups]

    def _default_amount(self) -> Column:
        """The measure that is meant where the question names none."""
        table = self._phrases.table
        notion = next((notion for notion in ("long", "age", "weight", "price") if notion in self._marks), "")
        done = main_amount(self._workspace, self._phrases.acted) if self._phrases.acted else None
        return self._about(notion) if notion else self._chosen(done or main_amount(self._workspace, table))

    def _chosen(self, column: Column | None) -> Column:
        measures = self._workspace.tables[self._phrases.table].measures
        if column is None:
            if len(measures) != 1:
                names = listed([measure.label for measure in measures[:4]], "or")
                raise Unanswerable(f"Which figure do you mean{f': {names}' if names else ''}?", ask=True)
            column = measures[0]
        self._query.notes.append(f"No figure was named, so {column.label} was used.")
        return column

    def _about(self, notion: str, table: str = "") -> Column:
        columns = columns_about(self._workspace, table or self._phrases.subject or self._phrases.table, notion)
        if table and notion == "long":
            columns = unique(
                columns + [c for c in columns_about(self._workspace, table, "distance") if table_of(c) == table]
            )
        if not columns:
            raise Unanswerable(f"The data has no column for {'duration' if notion == 'long' else notion}.")
        if len(columns) > 1:
            raise Unanswerable(f"Do you mean {listed([column.label for column in columns[:3]], 'or')}?", ask=True)
        return columns[0]

    def _amount(self, measured: Measured) -> Amount:
        function, _, percentile = measured.function.partition(" ")
        if function == "count":
            return Amount("count")
        column = measured.column or self._default_amount()
        if not function:
            adds_up = (
                is_additive(column)
                or ("quantity" in self._marks and not seconds_in_unit(column))
                or self._marks & {"share", "combined", "adds up"}
            )
            function = "sum" if adds_up and "long" not in self._marks else "mean"
        return Amount(function, column, float(percentile or 50))

    def _measured(self) -> list[Measured]:
        """The amounts, with "lowest and highest" as functions where nothing is ranked."""
        amounts = list(self._amounts)
        named = [a.column for a in [*(e.target for e in self._phrases.extremes if e.target), *amounts] if a.column]
        for extreme in self._phrases.extremes:
            column, order = self._ranked_by(extreme, named[0] if named else None)
            if column is None:
                raise Unanswerable("The most or least of what, and among which groups?", ask=True)
            amounts = [amount for amount in amounts if amount.function or amount.column is not column]
            amounts.append(Measured("max" if order == "highest" else "min", column, position=extreme.position))
        for amount in [amount for amount in amounts if amount.function == "range"]:
            amounts.remove(amount)
            amounts += [replace(amount, function="min"), replace(amount, function="max")]
        return sorted(amounts, key=lambda amount: amount.position)

    def _ranked_by(self, extreme: Extreme, fallback: Column | None) -> tuple[Column | None, str]:
        order, workspace, table = extreme.order, self._workspace, self._phrases.subject or self._phrases.table
        flipped = "lowest" if order == "highest" else "highest"
        table = extreme.table or table
        ages = columns_about(workspace, table, "age") if extreme.notion == "age" else []
        ages = [c for c in ages if not extreme.table or self._is_one_each(table, c)]
        if extreme.target:
            column = extreme.target.column
        elif extreme.notion == "count":
            column = None
        elif extreme.notion == "date" or (extreme.notion == "age" and not ages):
            dates = [c for c in workspace.tables[table].columns if is_time(c) and "birth" in words_of(c)]
            column = next((c for c in self._labels if is_time(c)), None) or (
                dates[0] if dates else main_date(workspace, table)
            )
            if column is None or (
                extreme.notion == "age"
                and not dates
                and people_columns(workspace, table)[:1] == [row_label(workspace.tables[table])]
            ):
                raise Unanswerable(f"The data has no column for {extreme.notion}.")
            order = flipped if extreme.notion == "age" else order
        elif extreme.notion in ("amount", "long") and fallback and not self._measures_another(extreme):
            column = fallback
        elif extreme.notion and extreme.notion != "amount":
            column = self._about(extreme.notion, extreme.table)
        else:
            column = fallback or self._chosen(self._size_of(table))
        return column, self._judged(extreme, order, column.label if column else "")

    def _size_of(self, table: str) -> Column | None:
        """The price of its fruit, which is in another table and does not add up, makes no orchard the largest."""
        column = main_amount(self._workspace, table)
        return column if column and (is_additive(column) or self._is_one_each(table, column)) else None

    def _measures_another(self, extreme: Extreme) -> bool:
        """In "the fees for the longest play", the fees are not what makes it long."""
        return (
            bool(extreme.table)
            and extreme.notion == "long"
            and all(a.position < extreme.position for a in self._amounts)
        )

    def _is_one_each(self, table: str, column: Column) -> bool:
        """Whether each row of the table has just one value of the column."""
        path = join_path(self._workspace.relationships, [table], table_of(column)) or []
        return not path or (path[0].table == table and path[-1].parent == table_of(column))

    def _judged(self, extreme: Extreme, order: str, figure: str) -> str:
        """The best cost is the lowest one."""
        if not extreme.judged or better_end(figure) != "lowest":
            return order
        self._query.notes.append("Lower was taken to be better.")
        return "lowest" if order == "highest" else "highest"

    def _asks_for_a_person(self) -> bool:
        """ "Who is the oldest singer" asks for the row itself, and "who owns the largest orchard" for someone else."""
        subject = self._phrases.subject
        if "who" not in self._marks or not subject:
            return "who" in self._marks
        label, people = row_label(self._workspace.tables[subject]), people_columns(self._workspace, subject)
        if "doer" in self._marks and not self._phrases.extremes:
            # Who made a clock is not told by the table of its owners.
            people = [column for column in people if table_of(column) in self._phrases.tables]
        if "doer" in self._marks and label.role == "id" and not people:
            raise Unanswerable("I found no column that says who. Name the column that you want to see.")
        return bool(people) and (label.role == "id" or ("doer" in self._marks and label not in people))

    def _person(self) -> Column:
        """ "Who spent" is a customer and "who sold" a seller, where a table has both."""
        people = people_columns(self._workspace, self._phrases.table)
        buyers = [column for column in people if {"customer", "client", "buyer", "guest"} & set(words_of(column))]
        if len(people) > 1 and buyers and self._marks & {"buys", "sells"}:
            people = buyers if "buys" in self._marks else [column for column in people if column not in buyers]
        if len(people) > 1:
            raise Unanswerable(f"Who do you mean: {listed([column.label for column in people[:3]], 'or')}?", ask=True)
        return people[0] if people else row_label(self._workspace.tables[self._phrases.table])

    def _with_keys(self, groups: list[Column]) -> list[Column]:
        """Two customers may share a name, so a looked-up name is grouped together with its id."""
        keys = []
        for column in groups:
            table = self._workspace.tables[table_of(column)]
            if names_rows(self._workspace, column) and not table.is_unique(column):
                keys += [key for key in table.columns if key.role == "id" and table.is_unique(key)][:1]
        return unique([*groups, *keys])

    def _set_amounts(self, amounts: list[Measured]) -> None:
        phrases, query = self._phrases, self._query
        counted = {amount.table for amount in amounts if amount.function == "count" and amount.table}
        if len(counted) > 1:
            raise Unanswerable(f"I can count one table at a time: {listed(sorted(counted), 'or')}.")
        query.amounts = list(
            {(a.function, a.column and a.column.origin): a for a in map(self._amount, amounts)}.values()
        )
        first = query.amounts[0].column
        query.table = min(counted) if counted else table_of(first) if first else phrases.subject or query.table
        self._doubt_totals_of_a_parent()
        query.share_tests, query.ratio = phrases.share_tests, "ratio" in self._marks
        query.share = "share" in self._marks and not phrases.share_tests
        if query.share and "of another" in self._marks:
            query.share, query.ratio, query.in_percent = False, True, True
        if query.ratio:
            if len(query.amounts) != 2 or not all(amount.column for amount in query.amounts):
                raise Unanswerable("For a ratio, name two number columns, as in “cost per unit”.")
            if rates := [a.column.label for a in query.amounts if a.column and a.column.unit == "%"]:
                raise Unanswerable(f"{rates[0]} is a percentage already, so its total means nothing.")
            query.amounts = [replace(amount, function="sum") for amount in query.amounts]
        if query.share and not query.groups:
            raise Unanswerable("A percentage of what, within what? Name the part, or a column to split by.", ask=True)

    def _doubt_totals_of_a_parent(self) -> None:
        """ "Total credits of all enrolments" may count a course once, or once for each enrolment."""
        named = self._phrases.tables
        for column in [a.column for a in self._query.amounts if a.column and a.function == "sum"]:
            links = [r for r in self._workspace.relationships if r.parent == table_of(column) and r.table in named]
            if links and links[0].parent not in named and links[0].cardinality == "many-to-one":
                self._query.warnings.append(
                    f"{column.label} was counted once for each row of {links[0].parent}. If it should count once for"
                    f" each row of {links[0].table}, this total is too low."
                )
