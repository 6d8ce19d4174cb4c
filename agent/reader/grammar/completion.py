"""From phrases to a query: fill the gaps with stated defaults, and refuse what does not hang together."""

import datetime as dt
from dataclasses import replace

from tabletrace.query import Period
from tabletrace.workspace import Column, is_additive

from ...reading import Unanswerable
from ..linker import is_time, table_of
from ..linker.meanings import flag_values, names_rows, row_label, tables_near
from ..parsed import Amount, Query, Test
from .analyses import SUMMARIES, Analyses
from .chart_choice import choose_chart
from .defaults import unique
from .joins import Joins
from .phrases import Measured
from .rankings import Rankings

MANY_ROWS = 100
TEXT_SEARCHES = ("contains", "starts_with", "ends_with")


class Completion(Rankings, Analyses, Joins):
    def query(self) -> Query:
        phrases, query = self._phrases, self._query
        if "combined" in self._marks or phrases.analysis:
            # "The combined budget of every project" and "per entry" split nothing.
            self._groups = [
                c
                for c in self._groups
                if not (
                    names_rows(self._workspace, c)
                    and all(table_of(a.column) == table_of(c) for a in self._amounts if a.column)
                )
            ]
        self._add_implied_groups()
        searched = [test.column for test in query.tests if test.operator in TEXT_SEARCHES]
        if searched and not (
            phrases.asks_something or self._amounts or self._groups or self._marks - {"which", "what", "list"}
        ):
            self._labels = searched[:1]
        if (
            "age" in self._marks
            and not self._amounts
            and any(e.target or e.notion not in ("", "age") for e in phrases.extremes)
        ):
            # "How old is the best paid" ranks by one figure and asks for another.
            self._amounts = [Measured("", self._about("age"), position=-1)]
            self._marks.add("which")
        self._refuse_unnamed_part()
        self._refuse_one_sided_comparison()
        if "both" in self._marks:
            self._all_of_the_values()
        elif phrases.analysis or "describe" in self._marks or any(a.function in SUMMARIES for a in self._amounts):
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
        # Naming both sides of a yes-or-no column leaves nothing to filter.
        both_sides = compared and flag_values(self._workspace, compared)
        if (
            compared
            and "both" not in self._marks
            and compared not in self._groups + self._labels
            and (
                side_by_side
                or both_sides
                or (phrases.extremes and not phrases.ranks)
                or (self._marks & {"which", "who"} and not self._labels and not phrases.subject)
            )
        ):
            self._groups.append(compared)
        timed = any(map(is_time, self._groups))
        if (
            "growth" in self._marks
            and not (timed or phrases.analysis)
            and not (compared and "difference" in self._marks and not is_time(compared))
        ):
            if phrases.date is None:
                raise Unanswerable("I cannot show a change over time: the data has no date column.")
            self._groups.append(phrases.date)

    def _refuse_unnamed_part(self) -> None:
        """ "How much of it was collected" asks for a part, which some condition must pick out."""
        phrases, query = self._phrases, self._query
        is_marked = query.tests or query.absent or query.without or self._groups
        if "part" in self._marks and not (is_marked or phrases.conditions.having or "share" in self._marks):
            raise Unanswerable("That asks for a part of the whole, and I found nothing in the data that marks it.")
        if query.without and (not query.without[1] or query.any_test):
            raise Unanswerable(f"I could not tell which rows a {query.without[0].label} must lack.")

    def _all_of_the_values(self) -> None:
        """ "Customers who bought both tea and coffee" have as many distinct values as were named."""
        phrases, query, column = self._phrases, self._query, self._phrases.conditions.compared
        subjects = [label for label in self._labels if label is not column]
        counted = [a for a in self._amounts if a.function.startswith("count")]
        owner = phrases.subject or next((amount.table for amount in counted), "")
        subjects = subjects or [a.column for a in counted if a.column]
        subjects = subjects or ([row_label(self._workspace.tables[owner])] if owner else [])
        if not column or column.temporal or not subjects or len(self._amounts) > len(counted) or phrases.extremes:
            raise Unanswerable("I did not understand how “both” fits into the question, so I have not guessed.")
        named = next(test.values for test in query.tests if test.column is column and test.operator == "=")
        query.table, query.groups = table_of(column), self._with_keys(subjects)
        query.amounts, query.having = [Amount("count_distinct", column)], ("=", (str(len(named)),))
        query.count_groups, query.noun, query.lead = bool(counted), query.noun * bool(counted), "names"
        query.tests += [Test(c, "not_blank") for c in subjects if (p := self._workspace.profile(c)) and p.blanks]

    def _refuse_one_sided_comparison(self) -> None:
        """ "Is plan B better?" names one side and no figure to judge by. A test between the groups is offered."""
        sides = [t.column for t in self._query.tests if t.operator == "=" and t.column.kind == "text"]
        sided = self._phrases.conditions.compared or self._phrases.analysis or len(self._amounts) > 1
        if "better" not in self._marks or sided or not sides or not all(map(is_time, self._groups + self._labels)):
            return
        named = [amount.column for amount in self._amounts if amount.column]
        tables = sorted(tables_near(self._workspace, table_of(sides[-1])), key=lambda table: -table.rows)
        figures = named or [c for table in tables for c in table.columns if c.role == "measure" or c.kind == "boolean"]
        options = [f"Is {column.label} significantly different by {sides[-1].label}?" for column in figures[:3]]
        raise Unanswerable(f"By which figure should I compare the values of {sides[-1].label}?", options, ask=True)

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

    def _is_listing(self) -> bool:
        phrases = self._phrases
        if any(a.function for a in self._amounts) or phrases.extremes or phrases.conditions.having:
            return False
        # "The title and author of each play" splits nothing.
        of_each_row = (
            self._labels
            and all(names_rows(self._workspace, column) for column in self._groups)
            and {*map(table_of, self._groups)} >= {*map(table_of, self._labels)}
        )
        if self._marks & {"share", "growth", "versus", "difference", "ratio", "combined"} or (
            self._groups and not phrases.sort_by and not of_each_row
        ):
            return False
        additive = all(a.column and is_additive(a.column) for a in self._amounts) and not self._labels
        is_total = self._marks & {"quantity", "adds up"} or (additive and not self._marks & {"list", "what"})
        one_thing = any(
            test.operator == "="
            and names_rows(self._workspace, test.column)
            and (
                not is_total
                or all(self._is_one_each(table_of(test.column), a.column) for a in self._amounts if a.column)
            )
            for test in self._query.tests
        )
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
        if not shown and (
            not self._amounts
            or self._marks & {"which", "who"}
            or phrases.sort
            or (phrases.subject and "list" in self._marks and "distinct" not in self._marks)
        ):
            shown.append(
                self._person()
                if self._asks_for_a_person()
                else row_label(workspace.tables[phrases.subject or phrases.table])
            )
        query.shown = unique([*shown, *(amount.column for amount in self._amounts if amount.column)])
        only_echoes = all(any(t.column is c and t.operator == "=" for t in query.tests) for c in query.shown)
        if only_echoes and not phrases.conditions.compared and (asked := self._marks & {"who", "where"}):
            raise Unanswerable(f"I found no column that says {min(asked)}. Name the column that you want to see.")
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
        self._refuse_groups_of_one()
        if outer := next((mark.split()[0] for mark in self._marks if mark.endswith(" of")), ""):
            if not query.per:
                raise Unanswerable("An average count needs something to count within, as in “per customer”.", ask=True)
            query.outer = outer
        elif query.per:
            query.outer, query.amounts = query.amounts[0].function, [replace(query.amounts[0], function="sum")]
        if phrases.sort in ("descending", "ascending", "default") and phrases.sort_by not in groups:
            query.order = "lowest" if phrases.sort == "ascending" else "highest"
        self._comparison()

    def _refuse_groups_of_one(self) -> None:
        """A total for each row of a large table sums up nothing, so some word was taken the wrong way."""
        query, table = self._query, self._workspace.tables[self._query.table]
        keys = [c for c in query.groups if table_of(c) == table.name and c.role == "id" and table.is_unique(c)]
        counts = query.amounts[0].function == "count"
        if (
            keys
            and table.rows > MANY_ROWS
            and (counts or len(query.groups) > 1)
            and not query.having
            and not any(names_rows(self._workspace, c) for c in query.groups if c not in keys)
        ):
            raise Unanswerable(f"That would give one figure for each {keys[0].label}. Name the column to split by.")

    def _having(self, amounts: list[Measured], groups: list[Column]) -> tuple[list[Measured], list[Column]]:
        query, subject = self._query, self._phrases.subject
        query.having = self._phrases.conditions.having
        if len(amounts) > 1 and amounts[0].function.startswith("count") and not groups:
            query.count_groups, outer = True, amounts[0]
            return amounts[1:], [outer.column or row_label(self._workspace.tables[outer.table or query.table])]
        if not groups and not subject:
            raise Unanswerable("Which groups should meet that condition?", ask=True)
        plain = [amount.column for amount in amounts if amount.column and not amount.function]
        groups = [*(groups or [row_label(self._workspace.tables[subject])]), *plain]
        return [self._counted_among(groups, a) if a.function == "count" else a for a in amounts if a.function], groups

    def _comparison(self) -> None:
        query, marks, compared = self._query, self._marks, self._phrases.conditions.compared
        query.lead = "growth" if "growth" in marks else "difference" if "difference" in marks else ""
        query.lead = query.lead or "list" * bool(query.having)
        if marks & {"difference", "versus"} and not query.groups and len(query.amounts) < 2:
            raise Unanswerable("Compare what with what?", ask=True)
        if "growth" in marks and not compared and any(map(is_time, query.groups)):
            dated = [test for test in query.tests if test.names_period]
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
        elif [(a.function, a.column) for a in amounts] == [("sum", None)] and not self._phrases.subject:
            amounts = [Measured("sum", self._default_amount())]
        query.chart = choose_chart(self._workspace, self._phrases, self._groups, amounts)
        drawn = query.chart.get("y") or query.chart["x"]
        counted = next((amount.table for amount in amounts if amount.table), self._phrases.subject)
        query.table = (
            counted if counted and "y" not in query.chart and query.chart["kind"] != "histogram" else table_of(drawn)
        )
