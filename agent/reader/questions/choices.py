"""Where a question leaves something open, each way to fill it in gives a candidate of its own."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..frame import Candidate, Misfit
from ..phrase import GUESS, Guess

T = TypeVar("T")
MAX_WAYS = 12
MAX_OPTIONS = 4


class Chooser:
    """Plays a builder again for each combination of its picks."""

    def __init__(self, picks: list[int]) -> None:
        self.picks, self.sizes = picks, list[int]()
        self.cost, self.guesses = 0.0, list[Guess]()

    def pick(self, options: Sequence[T], step: float = 0.01) -> T:
        """One of these, the likeliest first. With a small `step` they are rivals, which must agree or be offered."""
        if not options:
            raise Misfit
        at = self.picks[len(self.sizes)] if len(self.sizes) < len(self.picks) else 0
        self.sizes.append(min(len(options), MAX_OPTIONS))
        self.cost += step * at
        return options[at]

    def guess(self, what: str = "") -> None:
        self.cost += GUESS
        self.guesses.append(Guess(what))


def every_way(build: Callable[[Chooser], Candidate], misfits: list[str]) -> Iterator[Candidate]:
    waiting: list[list[int]] = [[]]
    for picks in waiting:
        chooser = Chooser(picks)
        try:
            yield build(chooser).plus(chooser.cost, chooser.guesses)
        except Misfit as misfit:
            misfits += misfit.args
        padded = picks + [0] * (len(chooser.sizes) - len(picks))
        waiting += [
            [*padded[:place], other]
            for place in range(len(picks), len(padded))
            for other in range(1, chooser.sizes[place])
        ][: MAX_WAYS - len(waiting)]
