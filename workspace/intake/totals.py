"""Tell total and subtotal rows from data, by label, position, empty cells and sums together."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from ..formatting import format_number
from .conversion import Conversion
from .sheet import Record

_WORDS = (
    r"(?:sub[- ]?)?tota(?:l|ls|le|les|al|ux)|sous[- ]total|sum|summa|suma|soma|razem|toplam|celkem|yhteensä|i alt"
    r"|(?:zwischen|gesamt|end)?summe|(?:ins)?gesamt|(?:gesamt|teil)?ergebnis|итого|всего"
)
_CJK = r"[合総总總小][計计]|합계|총계|소계"
_SUMMARY = r"average|avg|mean|median|count|min|max|minimum|maximum|mittelwert|durchschnitt|moyenne|promedio"
# Also read by Arrow's RE2, which has no look-around and only ASCII word boundaries.
LABEL_PATTERN = rf"(?i)^[^\pL]*(?:grand |overall )?(?:{_WORDS})(?:[^\pL]|$)|[^\pL](?:{_WORDS})[^\pL]*$|{_CJK}"
OF_WHICH_PATTERN = (
    r"(?i)^[-–—•(\s]*(?:of which|of whom|o/w|thereof|davon|darunter|dont|di cui|de los cuales|waarvan|varav|w tym"
    r"|в том числе)(?:[:, ]|$)"
)
RESULT_PATTERN = r"^(?:(?:net|gross|operating) )+(?:ordinary |other )?(?:income|profit|loss|earnings|margin)$"
"""What a statement of accounts works out from its totals."""
OF_WHICH = re.compile(OF_WHICH_PATTERN)
_EXACT = re.compile(rf"(?i)[\W_]*(?:grand |overall )?(?:{_WORDS}|{_CJK})(?: g[ée]n[ée]rale?| geral)?[\W\d_]*")
_PARTIAL = re.compile(rf"(?i)^\W*(?:grand |overall )?(?:{_WORDS})\b|\b(?:{_WORDS})\W*$|{_CJK}")


def total_label(cell: str) -> str:
    """exact for "Grand total", partial for "Kitchen total" and "Total Tile Studio", otherwise empty."""
    return "exact" if _EXACT.fullmatch(cell) else "partial" if _PARTIAL.search(cell) else ""


def is_summary_label(cell: str) -> bool:
    return bool(re.fullmatch(rf"(?i)(?:{_SUMMARY})\W*", cell))


@dataclass(frozen=True)
class Sums:
    """The row count, and each number column's sum, of a stretch of rows."""

    rows: int = 0
    totals: dict[int, Decimal] = field(default_factory=dict)

    def __add__(self, other: "Sums") -> "Sums":
        columns = self.totals | other.totals
        return Sums(
            self.rows + other.rows, {at: self.totals.get(at, 0) + other.totals.get(at, Decimal(0)) for at in columns}
        )

    def __sub__(self, other: "Sums") -> "Sums":
        return self + Sums(-other.rows, {at: -total for at, total in other.totals.items()})


@dataclass(frozen=True)
class Suspect:
    record: Record
    values: dict[int, Decimal]
    before: Sums
    """All the undoubted rows above it."""
    sparse: bool
    """It leaves empty a label or date that other rows fill."""
    last: bool


@dataclass(frozen=True)
class Total:
    record: Record
    gaps: list[str]
    """Each column where the rows do not add up to it."""


class TotalJudge:
    def __init__(self, labels: list[str], conversions: list[Conversion], everything: Sums) -> None:
        self._labels, self._conversions, self._everything = labels, conversions, everything

    def judge(self, suspects: list[Suspect]) -> list[Total]:
        totals = self._find(suspects)
        # A label that recurs in full rows, such as Sex = Total, is a total everywhere or nowhere.
        by_label: dict[str, list[int]] = defaultdict(list)
        for suspect in suspects:
            if not suspect.sparse:
                by_label[self._label(suspect)].append(suspect.record.line)
        found = {total.record.line for total in totals if not total.gaps}
        mixed = {
            line
            for lines in by_label.values()
            if len(lines) > 2 and len(found.intersection(lines)) < 0.8 * len(lines)
            for line in lines
        }
        return self._find(suspects, mixed) if mixed else totals

    @staticmethod
    def _label(suspect: Suspect) -> str:
        return next((cell for cell in suspect.record.cells if total_label(cell)), "")

    def _find(self, suspects: list[Suspect], data_lines: set[int] | None = None) -> list[Total]:
        totals = []
        kept = Sums()
        cuts = [Sums()]
        for index, suspect in enumerate(suspects):
            here = suspect.before + kept
            until_next = suspects[index + 1].before if index + 1 < len(suspects) else self._everything
            # Since the last total, since an earlier one (nested groups), all so far; or, on top, the rows below.
            stretches = [here - cut for cut in (*reversed(cuts[-12:]), cuts[0])]
            stretches += [until_next - suspect.before, self._everything + kept]
            stretches = [stretch for stretch in stretches if stretch.rows] or [here]
            best = max(stretches, key=lambda stretch: self._matches(suspect, stretch))
            if suspect.record.line not in (data_lines or ()) and self._is_total(suspect, best):
                if not self._matches(suspect, best):
                    best = min(stretches, key=lambda stretch: self._distance(suspect, stretch))
                totals.append(Total(suspect.record, self._gaps(suspect, best)))
                cuts.append(here)
            else:
                kept += Sums(1, suspect.values)
        return totals

    def _slack(self, column: int, rows: int) -> Decimal:
        """Printed figures are rounded, so their sum can miss the printed total by a little."""
        places = self._conversions[column].places
        return (
            Decimal("1e-6") if places is None else Decimal(min(rows, 4)).scaleb(-places) / 2 if places else Decimal(0)
        )

    def _matches(self, suspect: Suspect, stretch: Sums) -> int:
        return sum(
            bool(value) and abs(value - stretch.totals.get(at, 0)) <= self._slack(at, stretch.rows)
            for at, value in suspect.values.items()
        )

    @staticmethod
    def _distance(suspect: Suspect, stretch: Sums) -> Decimal:
        return sum((abs(value - stretch.totals.get(at, 0)) for at, value in suspect.values.items()), Decimal(0))

    def _is_total(self, suspect: Suspect, stretch: Sums) -> bool:
        label, matches = self._label(suspect), self._matches(suspect, stretch)
        most_match = matches > 0 and matches >= sum(map(bool, suspect.values.values())) / 2
        if not label:
            return most_match and stretch.rows > 1
        if total_label(label) == "exact":
            return suspect.sparse or (suspect.last and bool(suspect.values)) or (matches > 0 and stretch.rows > 1)
        if suspect.sparse:
            ends_so = total_label(label.split()[-1]) == "exact" or bool(re.search(r"[:(]| for | of ", label))
            return matches > 0 or (
                bool(suspect.values) and (ends_so or (suspect.last and self._near(suspect, stretch)))
            )
        return most_match and (stretch.rows > 1 or total_label(label.split()[-1]) == "exact")

    def _near(self, suspect: Suspect, stretch: Sums) -> bool:
        return stretch.rows > 2 and self._distance(suspect, stretch) < sum(map(abs, suspect.values.values())) / 4

    def _gaps(self, suspect: Suspect, stretch: Sums) -> list[str]:
        gaps = []
        for at, value in suspect.values.items():
            total, unit = stretch.totals.get(at, Decimal(0)), self._conversions[at].unit
            # A total row often holds an average or a rate, which is not meant to be the sum.
            meant_as_sum = abs(value - total) <= abs(value - total / max(stretch.rows, 1)) or len(suspect.values) == 1
            if meant_as_sum and unit != "%" and abs(value - total) > Decimal("1e-6"):
                said, found = format_number(value, unit), format_number(total, unit)
                gaps.append(f"{self._labels[at]} says {said} but the rows add up to {found}")
        return gaps
