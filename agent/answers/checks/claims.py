"""What a sentence says about its figures: whose they are, what they measure, and which is highest."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .evidence import Datum, Evidence, Label
from .figures import Traced, mentions

SENTENCE = re.compile(r"(?:[^.!?;\n]|[.!?](?=\S))+")
CLAUSE_BREAK = re.compile(r"(?i)[;,] |\b(?:and|but|while|whereas|followed by|ahead of|behind|against)\b")
POINTS_FORWARD = re.compile(r"(?i)\)? ?(?:\w+ ){0,3}?(?:for|in|from|at|by|of|on|to|with|among|under)(?: the)? | ?\(| ")
HIGH = r"highest|largest|biggest|greatest|most|top|leads?|led|leading|leader|peak(?:ed|s)?|maximum|strongest"
HIGH += r"|(?:is|was|ranks?|ranked|comes?|came) first"
LOW = (
    r"lowest|smallest|least|fewest|bottom|trails?|trailed|minimum|weakest|last place|(?:ranks?|ranked|comes?|came) last"
)
SUPERLATIVE = re.compile(rf"(?i)\b(?:(?P<high>{HIGH})|{LOW})\b")
QUALIFIED = re.compile(
    r"(?i)(second|third|fourth|fifth|next|2nd|3rd|\dth|one of the|among the|at|to|not(?: the)?|two|three)[ -]$"
)
COMPARISON = re.compile(
    r"(?i)\b(?:(?P<high>more|higher|greater|larger|bigger)|less|lower|fewer|smaller)\b[^.;]{0,40}?\bthan\b"
    r"|\b(?P<beats>beats?|out(?:sold|sells|performe?[ds]|earn(?:ed|s))|exceed(?:s|ed)|surpass(?:es|ed))\b"
)
ROSE, FELL = (
    re.compile(r"(?i)\b(rose|grew|increas\w+|up|climbed|jumped)\b"),
    re.compile(r"(?i)\b(fell|decreas\w+|down|dropp?\w*|declin\w+|shrank)\b"),
)
MEASURE_WORDS = {"sum": r"total|sum|overall|combined", "mean": r"average|mean|avg|averaged", "median": "median"}


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    labels: set[Label]


def check_claims(text: str, traced: list[Traced], evidence: Evidence) -> list[str]:
    """Marks the figures that are misplaced, and returns the faults that belong to no one figure."""
    named, faults = [Mention(*found) for found in mentions(text, evidence)], []
    text = _without_claims_in_headers(text, evidence)
    for match in SENTENCE.finditer(text):
        start, end = match.span()
        sentence = _Sentence(
            text,
            (start, end),
            [mention for mention in named if start <= mention.start < end],
            [item for item in traced if start <= item.numeral.start < end and not item.fault],
            evidence,
        )
        sentence.check_labels()
        sentence.check_measures()
        faults += sentence.ranking_faults() + sentence.comparison_faults()
    return faults


def _without_claims_in_headers(text: str, evidence: Evidence) -> str:
    """Lead Time and Down Payment are names, and say nothing of who leads or what fell. Positions are kept."""
    for header in {header for datum in evidence.data for header in datum.column.sources}:
        masked = header
        for claim in (SUPERLATIVE, ROSE, FELL):
            masked = claim.sub(lambda word: "x" * len(word[0]), masked)
        if masked != header:
            # A single word in lower case may well be the verb: "West leads in Leads".
            flags = re.IGNORECASE if " " in header else re.NOFLAG
            text = re.sub(rf"(?<!\w){re.escape(header)}(?!\w)", masked.replace("\\", r"\\"), text, flags=flags)
    return text


class _Sentence:
    def __init__(
        self, text: str, span: tuple[int, int], named: list[Mention], traced: list[Traced], evidence: Evidence
    ) -> None:
        self._text, (self._start, self._end), self._named, self._evidence = text, span, named, evidence
        self._words = text[self._start : self._end]
        self._traced = traced
        self._cells = [item for item in traced if item.data and not item.working]

    def check_labels(self) -> None:
        """Figures and labels must pair up in one consistent way, for each kind of label."""
        for kind in sorted({kind for mention in self._named for kind, _ in mention.labels}):
            named = [mention for mention in self._named if any(k == kind for k, _ in mention.labels)]
            items = [
                item for item in self._cells if all(any(k == kind for k, _ in datum.labels) for datum in item.data)
            ]
            # A change lies between two periods, so it goes with either.
            items = [
                i
                for i in items
                if not (i.data[0].column.function.startswith("change") and any(_own(i, m, kind) for m in named))
            ]
            if not items:
                continue

            def before(item: Traced, named: list[Mention] = named) -> Mention | None:
                return next((mention for mention in reversed(named) if mention.start < item.numeral.start), None)

            def after(item: Traced, named: list[Mention] = named) -> Mention | None:
                return next((mention for mention in named if mention.start >= item.numeral.end), None)

            def linked(item: Traced) -> Mention | None:
                following = after(item)
                points = following and POINTS_FORWARD.fullmatch(self._text[item.numeral.end : following.start])
                return following if points else before(item) or following

            pairings: list[Callable[[Traced], Mention | None]] = [linked, before, after]
            readings = [[pair(item) for item in items] for pair in pairings]
            in_order = [mention for mention in named if mention.start < items[0].numeral.start]
            readings += [list(order) for order in (named, in_order) if len(order) == len(items) > 1]
            fitting = [
                [_own(item, mention, kind) for item, mention in zip(items, reading, strict=True)]
                for reading in readings
            ]
            # With one figure, "North beat East with X" fits the label after it, but says the opposite.
            best = next(
                (fits for at, fits in enumerate(fitting) if all(fits) and (len(items) > 1 or not at)), fitting[0]
            )
            for item, own, mention in zip(items, best, readings[0], strict=True):
                if own:
                    item.data = own
                elif (
                    mention
                    and not item.fault
                    and not self._is_subject(item, named, kind)
                    and not self._is_carried_over(item, kind)
                ):
                    owner = next(name for k, name in item.data[0].labels if k == kind)
                    said = self._text[mention.start : mention.end]
                    item.fault = f"{item.numeral.text} is the figure for {owner.title()}, not for {said}."

    def _is_subject(self, item: Traced, named: list[Mention], kind: str) -> bool:
        """In "West leads, ahead of East, with X", the figure is still West's."""
        aside = re.search(
            r"(?i)\b(ahead of|than|beat\w*|behind|above|below)\b", self._text[named[0].end : item.numeral.start]
        )
        return bool(aside and _own(item, named[0], kind) and item is self._cells[0])

    def _is_carried_over(self, item: Traced, kind: str) -> bool:
        """In "West leads. It made X, against Y for East", X goes with the sentence before."""
        earlier = [Mention(*found) for found in mentions(self._text[: self._start], self._evidence)]
        opening = self._text[self._start : item.numeral.start]
        unnamed = all(mention.start > item.numeral.start for mention in self._named)
        return bool(
            unnamed
            and earlier
            and re.match(r"(?i)\s*(its?|they|their|that|this)\b", opening)
            and _own(item, earlier[-1], kind)
        )

    def check_measures(self) -> None:
        for item in self._cells:
            functions = {datum.column.function for datum in item.data}
            if not functions <= MEASURE_WORDS.keys() or item.fault:
                continue
            words = self._words
            for header in item.data[0].column.sources:
                words = re.sub(re.escape(header).replace("_", "[_ ]"), "", words, flags=re.IGNORECASE)
            said = {
                function for function, pattern in MEASURE_WORDS.items() if re.search(rf"(?i)\b({pattern})\b", words)
            }
            own_header = re.search(r"(?i)\b(total|sum|average|mean|median)\b", " ".join(item.data[0].column.sources))
            if (
                (said - {"sum"} or re.search(r"(?i)\btotal\b", words))
                and not said & functions
                and len(self._traced) == 1
                and not own_header
            ):
                item.fault = f"{item.numeral.text} is the {item.data[0].column.label.lower()}, not the {min(said)}."
        for item in self._traced:
            signed = item.data and not item.working and item.data[0].column.function in ("change", "change_pct")
            change = item.data[0].value if signed else item.change
            rose, fell = ROSE.search(self._words), FELL.search(self._words)
            if change and bool(rose) != bool(fell) and (change > 0) != bool(rose):
                item.fault = f"{item.numeral.text} is {'a rise, not a fall' if change > 0 else 'a fall, not a rise'}."

    def _data_for(self, mention: Mention) -> list[Datum]:
        """The cells that the sentence can mean for this row: those that it states, or else the row's summaries."""
        stated = [item.data[0] for item in self._cells if item.data[0].labels & mention.labels]
        ranked = [
            d
            for d in self._evidence.data
            if d.labels & mention.labels and (d.column.function or d.column.name == d.result.ranked_by)
        ]
        return [datum for datum in stated or ranked if datum.result.rows > 1 or datum.result.ranked_by]

    def ranking_faults(self) -> list[str]:
        faults = []
        for word in SUPERLATIVE.finditer(self._text, self._start, self._end):
            following = self._text[word.end() : word.end() + 14]
            inside_label = any(mention.start <= word.start() < mention.end for mention in self._named)
            if (
                inside_label
                or QUALIFIED.search(self._text[: word.start()])
                or re.match(r"(?i) (recent|of)\b|-", following)
            ):
                continue
            mention = self._subject_of(word)
            data = self._data_for(mention) if mention else []
            # "The lowest price" may name a MIN column rather than rank its rows.
            if not mention or not data or any(datum.column.function in ("min", "max") for datum in data):
                continue
            if not any(self._is_extreme(datum, mention, bool(word["high"])) for datum in data):
                place = "highest" if word["high"] else "lowest"
                faults.append(f"{self._text[mention.start : mention.end]} is not the {place} in {data[0].result.name}.")
        return faults

    def _subject_of(self, word: re.Match[str]) -> Mention | None:
        ranked = [mention for mention in self._named if self._data_for(mention)]
        breaks = [found.start() for found in CLAUSE_BREAK.finditer(self._text, self._start, self._end)]
        listing = re.match(r"(?i) (first|to (lowest|highest)|\d+|two|three|four|five|ten)\b", self._text[word.end() :])
        words = [found.start() for found in SUPERLATIVE.finditer(self._text, self._start, self._end)]
        if "respectively" in self._text[word.end() : self._end] and len(words) == len(ranked):
            return ranked[words.index(word.start())]
        if listing and not ranked and self._text[: self._end].endswith(":"):
            # The list follows on lines of its own.
            following = [Mention(*found) for found in mentions(self._text, self._evidence) if found[0] > self._end]
            return next(iter(following), None)
        if listing:
            return next((mention for mention in ranked if mention.start > word.start()), ranked[0] if ranked else None)

        def distance(mention: Mention) -> tuple[int, int]:
            low, high = sorted((mention.start, word.start()))
            return sum(low < place < high for place in breaks), high - low

        return min(ranked, key=distance, default=None)

    def _is_extreme(self, datum: Datum, mention: Mention, high: bool) -> bool:
        result = datum.result
        cut = datum.column.name == result.ranked_by and "LIMIT" in result.sql.upper() and result.descending != high
        if cut and result.rows == 1:
            return False
        own_kinds = {kind for kind, _ in mention.labels}
        column = self._evidence.column_of(datum)
        # Within its own group counts too: "Laptops lead in the West".
        context = {label for other in self._named for label in other.labels if label in datum.labels}
        peers = [
            [other for other in column if shared <= other.labels]
            for shared in (
                set(),
                {label for label in context if label[0] not in own_kinds},
                mention.labels & datum.labels,
            )
        ]
        pick = max if high else min
        return any(
            datum.value == pick(o.value for o in group)
            for at, group in enumerate(peers)
            if not at or 1 < len(group) < len(column)
        )

    def comparison_faults(self) -> list[str]:
        faults = []
        for words in COMPARISON.finditer(self._text, self._start, self._end):
            left = next((mention for mention in reversed(self._named) if mention.start < words.start()), None)
            right = next((mention for mention in self._named if 0 <= mention.start - words.end() < 16), None)
            above = bool(words["high"] or words["beats"])
            pairs = [
                (a.value, b.value)
                for a in self._evidence.data
                if left and right and a.labels & left.labels and a.column.function
                for b in self._evidence.column_of(a)
                if b.labels & right.labels and b is not a
            ]
            if left and right and pairs and not any((a > b) == above for a, b in pairs):
                names = [self._text[mention.start : mention.end] for mention in (left, right)]
                faults.append(f"{names[0]} is not {'above' if above else 'below'} {names[1]} in the results.")
        return faults


def _own(item: Traced, mention: Mention | None, kind: str) -> list[Datum]:
    return [d for d in item.data if mention and any(label in d.labels for label in mention.labels if label[0] == kind)]
