"""From phrases to a query: fill the gaps with stated defaults, and refuse what does not hang together."""

import datetime as dt
from dataclasses import replace

from tabletrace.tools import Period, is_additive
from tabletrace.workspace import Column, Workspace, join_path, listed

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
from ..query import Amount, Query, Test, Unanswerable
from .chart_choice import choose_chart
from .phrases import Extreme, Measured, Phrases

SEVERAL = 5
LOWER_IS_BETTER = {"cost", "delay", "wait", "tim", "durat", "error", "defect", "churn"}
SUMMARIES = ("summary", "outliers", "skew")


class Completion:
    def __init__(self, workspace: Workspace, phrases: Phrases) -> None:
        self._workspace, self._phrases, self._marks = workspace, phrases, phrases.marks
        found = phrases.conditions
        self._query = Query(phrases.table, list(found.tests), found.any_test, found.absent, noun=phrases.noun)
        self._query.notes = [*found.notes, *phrases.notes]
        self._amounts = list(phrases.amounts)
        self._groups = _unique(phrases.groups)
        self._labels = [column for column in _unique(phrases.labels) if column not in self._groups]

    def query(self) -> Query:
        phrases, query = self._phrases, self._query
        self._add_implied_groups()
        if phrases.analysis or "describe" in self._marks or any(a.function in SUMMARIES for a in self._amounts):
            self._analysis()
        elif self._is_ranking():
            self._ranking()
        elif phrases.chart and not phrases.share_tests and not phrases.conditions.having:
            self._chart()
        elif self._is_listing():
            self._listing()
        else:
            self._totals()
        if phrases.chart and query.chart is None:
            query.chart = {"kind": phrases.chart.kind, **phrases.chart.options}
        query.grain = self._grain() if any(c.temporal for c in [*query.groups, *query.per]) else "none"
        self._settle_tables()
        return query

    def _add_implied_groups(self) -> None:
        phrases, compared = self._phrases, self._phrases.conditions.compared
        side_by_side = self._marks & {"versus", "difference", "growth", "each"} or phrases.analysis or phrases.chart
        if compared and compared not in self._groups + self._labels:
            if (
                side_by_side
                or (phrases.extremes and not phrases.ranks)
                or (self._marks & {"which", "who"} and not self._labels and not phrases.subject)
            ):
                self._groups.append(compared)
        timed = any(map(is_time, self._groups))
        if (
            "growth" in self._marks
            and not timed
            and not (compared and "difference" in self._marks and not is_time(compared))
        ):
            if phrases.date is None:
                raise Unanswerable("I cannot show a change over time: the data has no date column.")
            self._groups.append(phrases.date)

    def _grain(self) -> str:
        phrases = self._phrases
        if phrases.grain not in ("", "auto"):
            return phrases.grain
        if phrases.conditions.compared and phrases.conditions.compared.temporal:
            if phrases.conditions.grain == "half":
                raise Unanswerable("I cannot set half years side by side. Ask by quarter, or for each half in turn.")
            return phrases.conditions.grain
        column = next(column for column in [*self._query.groups, *self._query.per] if column.temporal)
        profile = self._workspace.profile(column)
        days = (profile.high - profile.low).days if profile and profile.low else 0
        named_date = not phrases.grain and "growth" not in self._marks
        return column.period or ("day" if days < 62 or named_date else "month" if days < 1900 else "year")

    def _default_amount(self) -> Column:
        """The measure that is meant where the question names none."""
        table = self._phrases.table
        notion = next((notion for notion in ("long", "age", "weight", "price") if notion in self._marks), "")
        return self._about(notion) if notion else self._chosen(main_amount(self._workspace, table))

    def _chosen(self, column: Column | None) -> Column:
        if column is None:
            measures = self._workspace.tables[self._phrases.table].measures
            if len(measures) != 1:
                names = listed([measure.label for measure in measures[:4]], "or")
                raise Unanswerable(f"Which figure do you mean{f': {names}' if names else ''}?", ask=True)
            column = measures[0]
        self._query.notes.append(f"No figure was named, so {column.label} was used.")
        return column

    def _about(self, notion: str) -> Column:
        columns = columns_about(self._workspace, self._phrases.subject or self._phrases.table, notion)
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
                or "share" in self._marks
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
        if extreme.target:
            column = extreme.target.column
        elif extreme.notion == "count":
            column = None
        elif extreme.notion == "date" or (extreme.notion == "age" and not columns_about(workspace, table, "age")):
            dates = [c for c in workspace.tables[table].columns if is_time(c) and "birth" in words_of(c)]
            column = next((c for c in self._labels if is_time(c)), None) or (dates or [main_date(workspace, table)])[0]
            if column is None or (
                extreme.notion == "age"
                and not dates
                and people_columns(workspace, table)[:1] == [row_label(workspace.tables[table])]
            ):
                raise Unanswerable(f"The data has no column for {extreme.notion}.")
            order = flipped if extreme.notion == "age" else order
        elif extreme.notion in ("amount", "long") and fallback:
            column = fallback
        elif extreme.notion and extreme.notion != "amount":
            column = self._about(extreme.notion)
        else:
            column = fallback or self._chosen(main_amount(workspace, table))
        return column, flipped if extreme.judged and column and LOWER_IS_BETTER & set(words_of(column)) else order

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
        return phrases.ranks or bool(phrases.extremes and (by_count or chooses or "top" in self._marks))

    def _subjects(self) -> list[Column]:
        workspace, phrases = self._workspace, self._phrases
        if self._labels:
            return self._labels
        if "when" in self._marks and phrases.date:
            return [phrases.date]
        if "who" in self._marks and not phrases.subject and not self._groups:
            return [self._person()]
        if self._groups and not phrases.subject:
            subjects, self._groups = self._groups, []
            return subjects
        return [row_label(workspace.tables[phrases.subject or phrases.table])]

    def _person(self) -> Column:
        """ "Who spent" is a customer and "who sold" a seller, where a table has both."""
        people = people_columns(self._workspace, self._phrases.table)
        buyers = [column for column in people if {"customer", "client", "buyer", "guest"} & set(words_of(column))]
        if len(people) > 1 and buyers and self._marks & {"buys", "sells"}:
            people = buyers if "buys" in self._marks else [column for column in people if column not in buyers]
        if len(people) > 1:
            raise Unanswerable(f"Who do you mean: {listed([column.label for column in people[:3]], 'or')}?", ask=True)
        return people[0] if people else row_label(self._workspace.tables[self._phrases.table])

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
        extreme = max(phrases.extremes, key=lambda e: (bool(e.target or e.notion), e.order == "lowest"))
        subjects = self._subjects()
        later = [amount for amount in self._amounts if amount.position > extreme.position]
        summaries = [amount for amount in self._amounts if amount.function]
        measured = extreme.target or next(iter(later or summaries or self._amounts[-1:] * (not extreme.notion)), None)
        if measured and not measured.function:
            measured = next((amount for amount in summaries if amount.column is measured.column), measured)
        if measured is None and (phrases.share_tests or extreme.notion == "count" or self._ranks_by_size(extreme)):
            measured = Measured("count")
        if measured and measured.function == "count":
            column, order = None, extreme.order
        else:
            column, order = self._ranked_by(extreme, measured.column if measured else None)
        measured = Measured(measured.function if measured else "", column, measured.table if measured else "")
        others = [
            a for a in self._amounts if (a.column, a.function or measured.function) != (column, measured.function)
        ]
        query.order = order
        query.limit = phrases.limit or (SEVERAL if "plural" in self._marks and self._marks & {"top", "which"} else 1)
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
            query.shown = _unique([*subjects, *(amount.column for amount in others if amount.column)])
            return
        if column and not measured.function and extreme.notion not in ("", "amount", "long"):
            measured = replace(measured, function="max" if order == "highest" else "min")
        if any(not amount.function for amount in others if amount.column and not is_additive(amount.column)):
            subjects, others = (
                subjects + [a.column for a in others if a.column and not a.function],
                [a for a in others if a.function],
            )
        query.groups = self._with_keys(subjects)
        self._set_amounts([measured, *others])

    def _is_parent(self, table: str) -> bool:
        return any(
            link.parent == table and link.table == self._phrases.subject for link in self._workspace.relationships
        )

    def _ranks_by_size(self, extreme: Extreme) -> bool:
        """ "Top 5 sources" in a table with no sum of money, and "which plan has the most", go by rows."""
        return not extreme.notion and ("most" in self._marks or not main_amount(self._workspace, self._phrases.table))

    def _with_keys(self, groups: list[Column]) -> list[Column]:
        """Two customers may share a name, so a looked-up name is grouped together with its id."""
        keys = []
        for column in groups:
            table = self._workspace.tables[table_of(column)]
            if names_rows(self._workspace, column) and not table.is_unique(column):
                keys += [key for key in table.columns if key.role == "id" and table.is_unique(key)][:1]
        return _unique([*groups, *keys])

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
        query.share_tests, query.ratio = phrases.share_tests, "ratio" in self._marks
        query.share = "share" in self._marks and not phrases.share_tests
        if query.ratio:
            if len(query.amounts) != 2 or not all(amount.column for amount in query.amounts):
                raise Unanswerable("For a ratio, name two number columns, as in “cost per unit”.")
            query.amounts = [replace(amount, function="sum") for amount in query.amounts]
        if query.share and not query.groups:
            raise Unanswerable("A percentage of what, within what? Name the part, or a column to split by.", ask=True)

    def _is_listing(self) -> bool:
        phrases = self._phrases
        if any(a.function for a in self._amounts) or phrases.extremes or phrases.conditions.having:
            return False
        if self._marks & {"share", "growth", "versus", "difference", "ratio"} or (self._groups and not phrases.sort_by):
            return False
        one_thing = any(t.operator == "=" and names_rows(self._workspace, t.column) for t in self._query.tests)
        if self._amounts:
            named_rows = phrases.subject and (
                self._marks & {"list", "which", "who"} or len(self._amounts) > 1 or phrases.sort
            )
            itemised = self._labels and (not phrases.sort or any(names_rows(self._workspace, c) for c in self._labels))
            return bool(one_thing or named_rows or itemised or self._marks & {"list", "distinct", "who"})
        wanted = self._labels or phrases.subject or self._marks & {"who", "when"}
        return bool(wanted) and not self._marks & {"much", "long", "age"}

    def _listing(self) -> None:
        workspace, phrases, query = self._workspace, self._phrases, self._query
        shown = [*self._labels, *self._groups]
        if "when" in self._marks and phrases.date:
            shown.append(phrases.date)
        if not shown and (not self._amounts or self._marks & {"which", "who"} or phrases.sort):
            shown.append(
                self._person()
                if "who" in self._marks and not phrases.subject
                else row_label(workspace.tables[phrases.subject or phrases.table])
            )
        query.shown = _unique([*shown, *(amount.column for amount in self._amounts if amount.column)])
        query.table = phrases.subject or table_of(query.shown[0])
        query.distinct = "distinct" in self._marks or all(
            c.role != "measure" and not names_rows(workspace, c) for c in query.shown
        )
        if phrases.sort:
            query.rank_by = phrases.sort_by or query.shown[-1]
            query.order = "highest" if phrases.sort == "descending" else "lowest"

    def _totals(self) -> None:
        phrases, query = self._phrases, self._query
        amounts, having = self._measured(), phrases.conditions.having
        groups = self._groups + self._labels
        if having:
            amounts, groups = self._having(amounts, groups)
        elif self._labels and not (
            self._marks & {"each", "versus", "difference", "share", "which"}
            or phrases.sort
            or self._groups
            or self._marks & {"refers", "leading label"}
        ):
            raise Unanswerable(
                f"I could not tell what to do with {self._labels[0].label}. Try “by {self._labels[0].label}”."
            )
        if not amounts and (
            self._marks & {"much", "long", "age", "weight", "price"}
            or not (groups or query.tests or phrases.share_tests)
        ):
            amounts = [Measured()]
        elif (
            not amounts
            and not (phrases.subject or phrases.share_tests or self._marks & {"share", "plural"})
            and all(test.column.kind == "text" and test.values for test in query.tests)
            and query.tests
            and not groups
        ):
            raise Unanswerable(
                "What would you like to know about those rows: how many there are, or a total?", ask=True
            )
        query.groups, query.per = (
            self._with_keys(groups),
            [
                c
                for c in phrases.per
                if not self._workspace.tables[table_of(c)].is_unique(c) or table_of(c) != phrases.table
            ],
        )
        self._set_amounts(amounts or [Measured("count", table=phrases.subject)])
        if outer := next((mark.split()[0] for mark in self._marks if mark.endswith(" of")), ""):
            if not query.per:
                raise Unanswerable("An average count needs something to count within, as in “per customer”.", ask=True)
            query.outer = outer
        elif query.per:
            query.outer, query.amounts = query.amounts[0].function, [replace(query.amounts[0], function="sum")]
        if phrases.sort in ("descending", "ascending", "default") and phrases.sort_by not in groups:
            query.order = "lowest" if phrases.sort == "ascending" else "highest"
        self._comparison()

    def _having(self, amounts: list[Measured], groups: list[Column]) -> tuple[list[Measured], list[Column]]:
        query, subject = self._query, self._phrases.subject
        query.having = self._phrases.conditions.having
        if len(amounts) > 1 and amounts[0].function.startswith("count") and not groups:
            query.count_groups, outer = True, amounts[0]
            return amounts[1:], [outer.column or row_label(self._workspace.tables[outer.table or query.table])]
        if not groups and not subject:
            raise Unanswerable("Which groups should meet that condition?", ask=True)
        plain = [amount.column for amount in amounts if amount.column and not amount.function]
        return [amount for amount in amounts if amount.function], [
            *(groups or [row_label(self._workspace.tables[subject])]),
            *plain,
        ]

    def _comparison(self) -> None:
        query, marks, compared = self._query, self._marks, self._phrases.conditions.compared
        query.lead = "growth" if "growth" in marks else "difference" if "difference" in marks else ""
        if marks & {"difference", "versus"} and not query.groups and len(query.amounts) < 2:
            raise Unanswerable("Compare what with what?", ask=True)
        if "growth" in marks and not compared and any(map(is_time, query.groups)):
            dated = [test for test in query.tests if is_time(test.column) and test.values]
            if dated and self._phrases.grain in ("", self._phrases.conditions.grain):
                query.tests = [test for test in query.tests if test not in dated] + [self._with_period_before(dated[0])]
            query.change = True

    def _with_period_before(self, test: Test) -> Test:
        """Growth "in 2024" needs 2023 too."""
        if test.operator != "=":
            return test
        if not test.column.temporal:
            return replace(test, values=(str(int(test.values[0]) - 1), test.values[0]))
        period = Period.parse(test.values[0])
        self._phrases.grain = period.grain
        return replace(test, values=(Period.around(period.start - dt.timedelta(1), period.grain).code, test.values[0]))

    def _chart(self) -> None:
        amounts, query = self._measured(), self._query
        if not amounts and "much" in self._marks:
            amounts = [Measured("", self._default_amount())]
        query.chart = choose_chart(self._workspace, self._phrases, self._groups, amounts)
        drawn = query.chart.get("y") or query.chart["x"]
        counted = next((amount.table for amount in amounts if amount.table), self._phrases.subject)
        query.table = (
            counted if counted and "y" not in query.chart and query.chart["kind"] != "histogram" else table_of(drawn)
        )

    def _analysis(self) -> None:
        phrases, query = self._phrases, self._query
        numbers = _unique([amount.column for amount in self._amounts if amount.column])
        labels = self._groups + self._labels
        query.analysis = phrases.analysis or next(
            (a.function for a in self._amounts if a.function in SUMMARIES), "summary"
        )
        if query.analysis == "spearman":
            query.analysis, query.method = "correlation", "spearman"
        if query.analysis in ("correlation", "regression"):
            steps = [
                column
                for column in self._labels
                if column.kind == "boolean" or (column.numeric and column.role != "id")
            ]
            numbers, labels = numbers + steps, [column for column in labels if column not in steps]
        if query.analysis in ("correlation", "t_test", "chi_square") and len(labels) == 2 and not numbers:
            query.analysis, numbers, labels = "chi_square", labels, []
        elif query.analysis in ("correlation", "t_test") and len(numbers) == len(labels) == 1:
            named = next(
                (test.values for test in query.tests if test.column is labels[0] and test.operator == "="), None
            )
            profile = self._workspace.profile(labels[0])
            query.analysis = "t_test" if len(named or range(profile.distinct if profile else 0)) == 2 else "anova"
        if len(labels) > 1 or phrases.extremes or (query.analysis == "correlation" and len(numbers) == 1):
            raise Unanswerable("Name the columns for that analysis, and at most one to split by.", ask=True)
        if query.analysis == "summary" and not numbers and not query.tests:
            query.describe, query.table = True, phrases.subject or query.table
            query.shown = labels
            return
        query.shown, query.groups = numbers, labels
        query.table = table_of(numbers[0]) if numbers else query.table

    def _settle_tables(self) -> None:
        """A table that is only mentioned still counts: "customers who placed an order" must have one."""
        query, links = self._query, self._workspace.relationships
        if query.absent:
            query.table = next(
                (name for name in (self._phrases.subject, query.table) if name and name != query.absent), query.table
            )
        used = {query.table, query.absent, *map(table_of, query.columns())}
        for name in [*used - {""}, *self._phrases.tables]:
            path = join_path(links, [query.table], name)
            if path is None:
                raise Unanswerable(f"No known key joins {query.table} to {name}. Add one on the Data page.")
            if name not in used and path[-1].table == name and not query.absent:
                query.tests.append(Test(self._workspace.tables[name].column(path[-1].column), "not_blank"))
        if len(query.tests) != 2 and query.any_test:
            raise Unanswerable("I cannot mix “or” with other conditions. Ask in two questions.")


def _unique(columns: list[Column]) -> list[Column]:
    return list({column.origin: column for column in columns}.values())
