"""A query whose formulas are trees, with every name resolved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from .formulas import is_figure


@dataclass(frozen=True)
class Part:
    formula: exp.Expr
    alias: str = ""


@dataclass(frozen=True)
class Sort:
    formula: exp.Expr
    descending: bool = False


@dataclass(frozen=True)
class Shape:
    show: tuple[Part, ...] = ()
    by: tuple[Part, ...] = ()
    where: tuple[exp.Expr, ...] = ()
    having: tuple[exp.Expr, ...] = ()
    order: tuple[Sort, ...] = ()
    within: tuple[exp.Expr, ...] = ()
    limit: int = 0
    own_rows: str = ""
    """For a list of rows: whose, if not the base table's."""

    @property
    def keys(self) -> list[exp.Expr]:
        return [part.formula for part in self.by]

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.by + self.show

    @property
    def is_grouped(self) -> bool:
        return bool(self.by) or any(is_figure(part.formula) for part in self.show)

    def figures(self) -> list[exp.Expr]:
        """The formulas that are worked out last: for each group, where there are groups."""
        return [*(part.formula for part in self.show), *self.having, *(sort.formula for sort in self.order)]

    def formulas(self) -> Iterator[exp.Expr]:
        yield from (*self.keys, *self.figures(), *self.where, *self.within)

    def with_figures(self, change: Callable[[exp.Expr], exp.Expr]) -> "Shape":
        return replace(
            self,
            show=tuple(replace(part, formula=change(part.formula)) for part in self.show),
            having=tuple(map(change, self.having)),
            order=tuple(replace(sort, formula=change(sort.formula)) for sort in self.order),
        )

    def with_formulas(self, change: Callable[[exp.Expr], exp.Expr]) -> "Shape":
        return replace(
            self.with_figures(change),
            by=tuple(replace(part, formula=change(part.formula)) for part in self.by),
            where=tuple(map(change, self.where)),
            within=tuple(map(change, self.within)),
        )
