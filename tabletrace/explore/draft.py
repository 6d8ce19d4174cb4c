"""A query while it is being edited in the form."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from uuid import uuid4

from tabletrace.query import Query, parse, plainly, preview, text_of
from tabletrace.workspace import QueryError, Workspace

from .choices import Choices, Field, Options, is_a_figure
from .conditions import Condition, conditions_in
from .parts import sort_words

DESCENDING = " DESC"


@dataclass
class Draft:
    workspace: Workspace
    table: "str | Draft"
    show: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    conditions: list[Condition] = field(default_factory=list)
    order: tuple[str, ...] = ()
    limit: int = 0
    within: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: uuid4().hex)
    lists: dict[str, Options] = field(default_factory=dict)
    """What each of the form's boxes offers."""
    _choices: dict[str | Query, Choices] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace, query: Query) -> Self:
        # As it is stored, each formula stands alone, under its safe name, with its table known.
        with suppress(QueryError):
            query = preview(workspace, query).query
        table = cls.of(workspace, query.table) if isinstance(query.table, Query) else query.table
        if isinstance(table, str) and table not in workspace.tables:
            table = next(iter(workspace.tables))
        conditions = conditions_in(query.where) + conditions_in(query.having, on_groups=True)
        return cls(workspace, table, query.show, query.by, conditions, query.order, query.limit, query.within)

    def start_over(self, table: str) -> None:
        """On another table, the same names could mean other columns."""
        vars(self).update(vars(Draft(self.workspace, table)))

    @property
    def choices(self) -> Choices:
        """Raises QueryError while an inner query is unfinished."""
        table = self.table.query() if isinstance(self.table, Draft) else self.table
        if table not in self._choices:
            self._choices[table] = Choices(self.workspace, table)
        return self._choices[table]

    @property
    def lists_rows(self) -> bool:
        return not self.by and not any(figure.column.function for figure in self._fields(self.show))

    def _fields(self, formulas: tuple[str, ...]) -> list[Field]:
        described = (self.choices.described(formula, self.by) for formula in formulas if formula != "*")
        return [found for found in described if found]

    def choose(self, show: tuple[str, ...], by: tuple[str, ...]) -> None:
        """A ranking by a figure that has gone passes to the first one, in the same direction."""
        gone = {name for formula in (*self.show, *self.by) if formula not in (*show, *by) for name in _names(formula)}
        was_figure, listed_rows = {name for formula in self.show for name in _names(formula)}, self.lists_rows
        self.show, self.by = show, by
        first = [_names(formula)[0] for formula in show[:1] if formula != "*"]
        order = []
        for sort in self.order if listed_rows == self.lists_rows else ():
            subject = sort.removesuffix(DESCENDING)
            if subject not in gone:
                order.append(sort)
            elif subject in was_figure and first:
                order.append(first[0] + sort.removeprefix(subject))
        self.order = tuple(order)
        self.within = tuple(key for key in self.within if key not in gone)

    @property
    def orders(self) -> dict[str, tuple[str, ...]]:
        """The ways to sort, by their words."""
        fields = self.choices.fields if self.lists_rows else self._fields((*self.show, *self.by))
        orders: dict[str, tuple[str, ...]] = {"The usual order": ()}
        for found in fields:
            names = _names(found.formula)
            name = next((name for name in names if self.order in [(name,), (name + DESCENDING,)]), names[0])
            orders |= {sort_words(found.label, True): (name + DESCENDING,), sort_words(found.label, False): (name,)}
        return orders if self.order in orders.values() else orders | {", ".join(self.order): self.order}

    @property
    def subjects(self) -> Options:
        """What a new condition can be about."""
        figures = (
            {} if self.lists_rows else {found.label: _names(found.formula)[0] for found in self._fields(self.show)}
        )
        return {found.label: found.formula for found in self.choices.fields if found.label not in figures} | figures

    def subject_of(self, condition: Condition) -> Field | None:
        known = (found for found in self.choices.fields if found.formula == condition.subject)
        aliased = (formula for formula in self.show if condition.subject in _names(formula))
        if condition.on_groups and (formula := next(aliased, "")):
            return self.choices.described(formula, self.by)
        return next(known, None) or (self.choices.described(condition.subject, self.by) if condition.subject else None)

    def add_condition(self, chosen: str) -> None:
        """`chosen` is one of the subjects, or else a formula."""
        subject = self.subjects.get(chosen, "")
        self.conditions.append(Condition(subject, "", (), "" if subject else chosen, is_a_figure(subject or chosen)))

    def remove_condition(self, id: str) -> None:
        self.conditions = [condition for condition in self.conditions if condition.id != id]

    def query(self) -> Query:
        """Raises QueryError while a part is unfinished."""
        if not self.show and not self.by:
            raise QueryError("Choose a figure, or columns to list.")
        tests: dict[bool, list[str]] = {False: [], True: []}
        for condition in self.conditions:
            subject = None if condition.formula else self.subject_of(condition)
            tests[condition.on_groups].append(condition.text(subject.column if subject else None))
        # Every column cannot stand beside a group or a figure, so it gives way.
        show = self.show if self.lists_rows else tuple(f for f in self.show if f != "*")
        return Query.checked(
            table=self.table.query() if isinstance(self.table, Draft) else self.table,
            show=show or (("count(*)",) if self.show else ()),
            by=self.by,
            where=tests[False],
            having=tests[True],
            order=self.order,
            limit=self.limit,
            within=self.within if self.limit else (),
        )

    def checked(self) -> Query:
        """The query as it is stored, once DuckDB has agreed that it can run."""
        compiled = preview(self.workspace, self.query())
        try:
            self.workspace.read(compiled.visible.limit(0))
        except QueryError as error:
            raise QueryError(plainly(str(error))) from error
        return compiled.query


def _names(formula: str) -> list[str]:
    """The ways to refer to a part: its formula, and then any alias."""
    try:
        tree = parse(formula)[0]
    except QueryError:
        return [formula]
    return [text_of(tree.unalias()), *([text_of(tree.args["alias"])] if tree.alias else [])]
