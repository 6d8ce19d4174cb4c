"""Questions that rank: what is ranked, by what, and whether as rows or as groups."""

from dataclasses import replace

from tabletrace.workspace import Column, is_additive

from ...reading import Unanswerable
from ..linker import table_of
from ..linker.meanings import columns_about, main_amount, names_rows, row_label, seconds_in_unit
from ..parsed import Query
from .defaults import Defaults, unique
from .judgement import better_end
from .phrases import Extreme, Measured

SEVERAL = 5
ROW_NOTIONS = ("price", "age", "weight", "height", "worth")


class Rankings(Defaults):
    def _is_ranking(self) -> bool:
        phrases = self._phrases
        by_count = any(e.notion == "count" or (e.target and e.target.function) for e in phrases.extremes)
        if len({e.order for e in phrases.extremes}) > 1 and not self._labels and not self._marks & {"who", "which"}:
            return False
        before = [
            a
            for a in self._amounts
            if not a.function and phrases.extremes and a.position < phrases.extremes[0].position
        ]
        chooses = phrases.extremes and (phrases.conditions.compared or "when" in self._marks or before)
        return phrases.ranks or bool(
            phrases.extremes and (by_count or chooses or self._names_a_row() or phrases.place or "top" in self._marks)
        )

    def _names_a_row(self) -> bool:
        """ "The cheapest dessert" and "the latest order's amount" are about one row; "the lowest price" is a figure."""
        phrases, notions = self._phrases, [extreme.notion for extreme in self._phrases.extremes if not extreme.target]
        if any(extreme.table and (extreme.notion == "date" or extreme.target) for extreme in phrases.extremes):
            return not self._groups
        if "date" in notions:
            return any(amount.column and not amount.function for amount in self._amounts)
        is_bare = not (self._amounts or self._groups or phrases.chart)
        return len(notions) == 1 and notions[0] in ROW_NOTIONS and is_bare and bool(phrases.conditions.tests)

    def _subjects(self) -> list[Column]:
        workspace, phrases = self._workspace, self._phrases
        if self._labels:
            return self._labels
        if "when" in self._marks and phrases.date:
            return [phrases.date]
        if self._asks_for_a_person() and not self._groups:
            return [self._person()]
        if self._groups and not phrases.subject:
            subjects, self._groups = self._groups, []
            return subjects
        return [row_label(workspace.tables[phrases.subject or phrases.table])]

    def _is_time_taken(self, column: Column | None) -> bool:
        spans = columns_about(self._workspace, table_of(column), "long") if column else []
        return column is not None and (column in spans or bool(seconds_in_unit(column)))

    def _ranking(self) -> None:
        workspace, phrases, query = self._workspace, self._phrases, self._query
        if (
            len(
                {
                    (e.order, e.notion)
                    for e in phrases.extremes
                    if e.notion or e.target or (len(phrases.extremes) == 2 and "top" not in self._marks)
                }
            )
            > 1
        ):
            raise Unanswerable("I can rank one way at a time. Ask for the highest, then for the lowest.")
        if {"difference", "versus"} <= self._marks and not phrases.conditions.compared:
            raise Unanswerable("I cannot compare rows with a highest or lowest value. Ask for that value first.")
        extreme = max(phrases.extremes, key=lambda e: (bool(e.target or e.notion), e.order == "lowest"))
        if self._sums_up_the_winner(extreme):
            return
        subjects = self._subjects()
        later = [amount for amount in self._amounts if amount.position > extreme.position]
        summaries = [amount for amount in self._amounts if amount.function]
        measured = extreme.target or next(iter(later or summaries or self._amounts[-1:] * (not extreme.notion)), None)
        if measured and not measured.function:
            measured = next((amount for amount in summaries if amount.column is measured.column), measured)
        if measured is None and (phrases.share_tests or extreme.notion == "count" or self._ranks_by_size(extreme)):
            measured = Measured("count")
        if measured and measured.function == "count":
            parts = [
                word for test in phrases.share_tests for word in (test.column.label, *test.values[:1]) if word != "No"
            ]
            if parts and extreme.judged and not better_end(" ".join(parts)):
                raise Unanswerable("Is a high or a low rate better here? Ask for the highest or the lowest.", ask=True)
            column, order = None, self._judged(extreme, extreme.order, " ".join(parts))
            measured = self._counted_among(subjects, measured)
        else:
            column, order = self._ranked_by(extreme, measured.column if measured else None)
        if extreme.of_speed and extreme.notion and not self._is_time_taken(column):
            # The slowest job has the most minutes, but the slowest month has the least revenue.
            raise Unanswerable("That figure is no time taken. Do you want its highest or its lowest?", ask=True)
        home = phrases.subject or phrases.table
        if extreme.notion == "date" and column and table_of(column) != home and not self._is_parent(table_of(column)):
            raise Unanswerable(f"{home} has no date of its own. Name the date column to go by.")
        measured = Measured(measured.function if measured else "", column, measured.table if measured else "")
        others = [
            a for a in self._amounts if (a.column, a.function or measured.function) != (column, measured.function)
        ]
        others = [a for a in others if a.column or a.function != measured.function]
        query.order = order
        query.limit = phrases.limit or (SEVERAL if "plural" in self._marks and self._marks & {"top", "which"} else 1)
        if phrases.place:
            if phrases.limit or self._groups:
                raise Unanswerable("I can give one place of one ranking. Ask for the top few instead.")
            query.limit, query.lead = phrases.place, f"place {phrases.place}"
        query.within = self._groups[0] if self._groups else None
        if len(self._groups) > 1 or (self._groups and "growth" in self._marks):
            raise Unanswerable("I can rank within one grouping, and not yet by growth. Ask for the change by group.")
        same_rows = column is not None and (
            not phrases.subject or phrases.subject == table_of(column) or self._is_parent(table_of(column))
        )
        are_rows = (
            any(names_rows(workspace, s) and table_of(s) == table_of(column) for s in subjects) if column else False
        )
        if (
            column
            and measured.function in ("", "sum")
            and same_rows
            and (
                are_rows
                or (phrases.subject and not measured.function)
                or (extreme.notion not in ("", "amount", "count", "long") and len(others))
                or not column.numeric
            )
        ):
            if any(amount.function for amount in others):
                raise Unanswerable("I cannot both rank single rows and summarise them in one step. Ask in two.")
            query.rank_by, query.table = column, phrases.subject or table_of(column)
            query.shown = unique([*subjects, *(amount.column for amount in others if amount.column)])
            return
        if column and not measured.function and (extreme.of_one_row or extreme.notion not in ("", "amount", "long")):
            measured = replace(measured, function="max" if order == "highest" else "min")
        if any(not amount.function for amount in others if amount.column and not is_additive(amount.column)):
            subjects, others = (
                subjects + [a.column for a in others if a.column and not a.function],
                [a for a in others if a.function],
            )
        query.groups = self._with_keys(subjects)
        self._set_amounts([measured, *others])

    def _sums_up_the_winner(self, extreme: Extreme) -> bool:
        """ "How many chefs work at the best rated restaurant" first finds that row, and then counts."""
        phrases, query, amounts = self._phrases, self._query, self._amounts
        opens = amounts and all(a.function and a.position < extreme.position for a in amounts)
        target = extreme.target.column if extreme.target else None
        if not opens or self._labels or self._groups or phrases.limit or self._marks & {"which", "who"}:
            return False
        if not (target or (extreme.table and extreme.notion not in ("", "count", "amount"))):
            return False
        column, order = self._ranked_by(extreme, None)
        table = self._workspace.tables[table_of(column)] if column else None
        key = next((c for c in table.columns if table.is_unique(c) and c.role == "id"), None) if table else None
        owners = {a.table or (table_of(a.column) if a.column else "") for a in amounts}
        if not table or not key or owners & {table.name, ""} or table.name not in phrases.tables:
            return False
        tests = [test for test in query.tests if table_of(test.column) == table.name]
        shown = unique([key, row_label(table)])
        query.winner_of = Query(table.name, tests, rank_by=column, order=order, limit=1, shown=shown)
        self._set_amounts(amounts)
        return True

    def _counted_among(self, subjects: list[Column], measured: Measured) -> Measured:
        """Each book is one row of books, so "the book lent most often" counts the rows that refer to it."""
        table = self._workspace.tables[measured.table or self._phrases.subject or self._phrases.table]
        if not any(
            table_of(column) == table.name and table.is_unique(column) and not column.temporal for column in subjects
        ):
            return measured
        children = {link.table for link in self._workspace.relationships if link.parent == table.name}
        children = children & set(self._phrases.tables) or children
        if len(children) != 1:
            raise Unanswerable(f"Each of those has one row in {table.name}. Name the figure to rank by.", ask=True)
        self._query.noun = ""
        self._query.notes.append(f"The rows counted are those of {min(children)}.")
        return replace(measured, table=min(children))

    def _is_parent(self, table: str) -> bool:
        return any(
            link.parent == table and link.table == (self._phrases.subject or self._phrases.table)
            for link in self._workspace.relationships
        )

    def _ranks_by_size(self, extreme: Extreme) -> bool:
        """ "Top 5 sources" in a table with no sum of money, and "which plan has the most", go by rows."""
        by_size = "most" in self._marks and not self._marks & {"buys", "sells"}
        return not extreme.notion and (by_size or not main_amount(self._workspace, self._phrases.table))
