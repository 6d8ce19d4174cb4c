"""Whether "the highest" and "more than" agree with the results."""

import re

from .cues import FELL, FILLERS, LOSS, ROSE, any_of, words_in
from .evidence import Datum, Evidence, limit_of
from .passages import Mention, Passage

CLAUSE_BREAK = re.compile(r"(?i)[;,] |\b(?:and|but|while|whereas|followed by|ahead of|behind|against)\b")
HIGH = r"highest|largest|biggest|greatest|(?<=the )most|peak(?:ed|s)?|maximum"
BEST = r"top|leads?(?! to)|led(?! to)|leading(?! to)|leader|strongest|(?:is|was|ranks?|ranked|comes?|came) first"
LOW = r"lowest|smallest|least|fewest|minimum"
WORST = r"bottom(?! line)|trails?|trailed|weakest|last place|(?:ranks?|ranked|comes?|came) last"
SUPERLATIVE = re.compile(rf"(?i)\b(?:(?P<high>{HIGH})|(?P<best>{BEST})|(?P<worst>{WORST})|{LOW})\b")
QUALIFIED = re.compile(
    r"(?i)(second|third|fourth|fifth|next|2nd|3rd|\dth|one of the|among the|at|to|(?:not|n't|n’t)(?: \w+)?(?: the)?"
    r"|two|three|four|five|(?:near|from|below|behind|than|of|off) (?:the|its|their))[ -]$"
)
SOME_ROWS_ONLY = any_of(
    "among excluding except outside besides apart~from aside~from after remaining otherwise of~the~\\w+~with"
)
OTHER_FIGURE = words_in(
    "margin rate growth ratio share average per increase drop decline gap jump change gain rise fall swing spread"
    " improvement difference relative proportion percentage"
)
COMPARISON = re.compile(
    r"(?i)\b(?:(?P<high>more|higher|greater|larger|bigger)|less|lower|fewer|smaller)\b[^.;]{0,40}?\bthan\b"
    r"|\b(?P<beats>beats?|out(?:sold|sells|performe?[ds]|earn(?:ed|s))|exceed(?:s|ed)|surpass(?:es|ed))\b"
)
JOINED = re.compile(r"(?i)(?: \([^()]*\))?(?:,| and|, and| &)(?: the)? ")


def without_claims_in_headers(text: str, evidence: Evidence) -> str:
    """Lead Time and Down Payment are names, and say nothing of who leads or what fell. Positions are kept."""
    for header in {header for series in evidence.series for header in series.column.sources}:
        masked = header
        for claim in (SUPERLATIVE, ROSE, FELL):
            masked = claim.sub(lambda word: "x" * len(word[0]), masked)
        if masked != header:
            # A single word in lower case may well be the verb: "West leads in Leads".
            flags = re.IGNORECASE if " " in header else re.NOFLAG
            text = re.sub(rf"(?<!\w){re.escape(header)}(?!\w)", masked.replace("\\", r"\\"), text, flags=flags)
    return text


class Rankings:
    def __init__(self, passage: Passage, following: list[Passage], text: str, evidence: Evidence) -> None:
        self._passage, self._following, self._text, self._evidence = passage, following, text, evidence
        self._named = passage.named

    def faults(self) -> list[str]:
        span = self._text, self._passage.start, self._passage.end
        found = [*map(self._of_superlative, SUPERLATIVE.finditer(*span))]
        return [fault for fault in (*found, *map(self._of_comparison, COMPARISON.finditer(*span))) if fault]

    def _said(self, mention: Mention) -> str:
        return self._passage.whole[mention.start : mention.end]

    def _cells_of(self, mention: Mention) -> list[Datum]:
        own = [d for d in self._evidence.data if d.labels & mention.labels and d in d.series.data]
        own = [d for d in own if d.column.role == "measure" and (d.result.rows > 1 or d.result.ranked_by)]
        return [
            d for d in own if not all(other.labels & mention.labels for other in d.series.data) or d.result.rows == 1
        ]

    def _data_for(self, mention: Mention, about: str) -> list[Datum]:
        """The cells that a claim about this row can mean. `about` is the words that say in what respect."""
        own = self._cells_of(mention)
        figures = [item for item in self._passage.figures if any(d.labels & mention.labels for d in item.data)]
        stated = [item.data[0] for item in figures if item.is_cell and item.data[0] in own]
        ranked = [d for d in own if d.column.function or d.column.name == d.result.ranked_by]
        words = words_in(about) - (FILLERS - {"average", "per"})
        named = [datum for datum in ranked if datum.series.words & words]
        computed = {word for datum in ranked for word in words_in(f"{datum.column.name} {datum.column.label}")}
        is_ratio = any(len({datum.series for datum in item.data}) > 1 for item in figures if item.working)
        if words & OTHER_FIGURE - computed - {"share"} or (is_ratio and not named):
            # It is about a figure that the model worked out, which no column ranks.
            return []
        return [*named, *stated] or ranked

    def _of_superlative(self, word: re.Match[str]) -> str:
        following = self._text[word.end() : self._passage.end]
        if (
            any(mention.start <= word.start() < mention.end for mention in self._named)
            or QUALIFIED.search(self._text[: word.start()][-40:])
            or re.match(r"(?i) (recent|of)\b|-", following)
            or SOME_ROWS_ONLY.search(self._passage.text)
        ):
            return ""
        subjects = self._subjects_of(word)
        about = " ".join(CLAUSE_BREAK.split(following)[0].split()[:4])
        high = bool(word["high"] or word["best"])
        if fault := self._of_ratio(word, subjects, about, high):
            return fault
        data = [(datum, mention) for mention in subjects for datum in self._data_for(mention, about)]
        # "The lowest price" may name a MIN column rather than rank its rows.
        if not data or any(datum.column.function in ("min", "max") for datum, _ in data):
            return ""
        for datum, mention in data:
            # The best time is the lowest, and the biggest loss too.
            is_ascending = datum.column.name == datum.result.ranked_by and not datum.result.descending
            is_turned = (is_ascending and (word["best"] or word["worst"])) or (
                datum.value < 0 and (LOSS.search(self._passage.text) or FELL.search(self._passage.text))
            )
            is_turned = is_turned or (
                word["high"] and word[0].lower() == "most" and not datum.series.words & words_in(about) and is_ascending
            )
            if any(self._is_extreme(datum, mention, side) for side in ([high, not high] if is_turned else [high])):
                return ""
        return f"{self._said(subjects[0])} is not the {'highest' if high else 'lowest'} in {data[0][0].result.name}."

    def _of_ratio(self, word: re.Match[str], subjects: list[Mention], about: str, high: bool) -> str:
        """Where the model divided two cells of a row itself, the other rows are divided likewise."""
        item = next((item for item in self._passage.figures if item.numeral.start > word.end()), None)
        is_about_it = words_in(about) & {"margin", "rate", "ratio", "per"} and not (word["best"] or word["worst"])
        if not (item and is_about_it and len(subjects) == 1 and len(item.data) == 2) or "−" in item.working:
            return ""
        above, below = item.data
        is_own = above.result is below.result and above.row == below.row and above.labels & subjects[0].labels
        is_near = not re.search(r"(?i)\b(?:and|but|with|while|despite)\b", self._text[word.end() : item.numeral.start])
        if not (is_own and is_near and "÷" in item.working and len(above.labels - above.series.shared) == 1):
            return ""
        bases = {datum.row: datum.value for datum in below.series.data if datum.value}
        ratios = {datum.row: datum.value / bases[datum.row] for datum in above.series.data if datum.row in bases}
        if above.row not in ratios or ratios[above.row] == (max if high else min)(ratios.values()):
            return ""
        side, ratio = "highest" if high else "lowest", f"{above.column.label} over {below.column.label}"
        return f"{self._said(subjects[0])} is not the {side} in {ratio}."

    def _subjects_of(self, word: re.Match[str]) -> list[Mention]:
        """Several for "West and East lead"."""
        start, end = self._passage.start, self._passage.end
        ranked = [mention for mention in self._named if self._cells_of(mention)]
        listing = re.match(r"(?i) (first|to (lowest|highest)|\d+|two|three|four|five|ten)\b", self._text[word.end() :])
        words = [found.start() for found in SUPERLATIVE.finditer(self._text, start, end)]
        if "respectively" in self._text[word.end() : end] and len(words) == len(ranked):
            return [ranked[words.index(word.start())]]
        if listing and not ranked and self._text[:end].endswith(":"):
            return [mention for passage in self._following for mention in passage.named][:1]
        breaks = [found.start() for found in CLAUSE_BREAK.finditer(self._text, start, end)]

        if listing and ranked and any(ranked[-1].end <= at < word.start() for at in breaks):
            # "…with Canada 35%, and the top 5 countries 59%" names none of those five.
            return []

        def distance(mention: Mention) -> tuple[bool, int, int]:
            low, high = sorted((mention.start, word.start()))
            return bool(listing) and mention.start < word.start(), sum(low < at < high for at in breaks), high - low

        subjects = sorted(ranked, key=distance)[:1]
        for mention in [*reversed(ranked), *ranked]:
            gaps = [self._text[min(s.end, mention.end) : max(s.start, mention.start)] for s in subjects]
            # "X trails, and Y leads" has a verb in between; "ahead of X, Y leads" has no "and".
            is_listed = any(JOINED.fullmatch(gap) and ("and" in gap or listing or len(subjects) > 1) for gap in gaps)
            subjects += [mention] if is_listed and mention not in subjects else []
        # In "West leads in Laptops", either name may be the subject.
        kinds = {kind for mention in subjects for kind, _ in mention.labels}
        return subjects + [mention for mention in ranked if not kinds & {kind for kind, _ in mention.labels}]

    def _is_extreme(self, datum: Datum, mention: Mention, high: bool) -> bool:
        result, column = datum.result, datum.series.data
        if datum.column.name == result.ranked_by and limit_of(result) == 1 and result.descending != high:
            return False
        # Within its own group counts too: "Laptops lead in the West", "Q1 is the weakest in both years".
        groups = [[other for other in column if label in other.labels] for label in datum.labels]
        pick = max if high else min
        if any(datum.value == pick(o.value for o in group) for group in [column, *groups] if len(group) > 1):
            return True
        # "West: Ben leads" may come from a result that has only each region's winner.
        context = datum.labels & self._passage.labels - mention.labels - datum.series.shared
        if not datum.when and any(sum(label in other.labels for other in column) == 1 for label in context):
            return True
        totals: dict[str, float] = {}
        kind, own = min(mention.labels & datum.labels)
        for other in column:
            name = next((name for its_kind, name in other.labels if its_kind == kind), "")
            totals[name] = totals.get(name, 0) + other.value
        return totals[own] == pick(totals.values())

    def _of_comparison(self, words: re.Match[str]) -> str:
        right = next((mention for mention in self._named if 0 <= mention.start - words.end() < 16), None)
        kinds = {kind for kind, _ in right.labels} if right else set()
        lefts = [m for m in self._named if m.start < words.start() and any(kind in kinds for kind, _ in m.labels)]
        if not (right and lefts) or re.search(r"(?i)(?:\bno|\bnot|n't)(?: \w+){0,2} $", self._text[: words.start()]):
            return ""
        about = self._text[words.start() : right.start]
        # The subject may be the sentence's first name or its nearest.
        pairs = [
            (a, b)
            for left in (lefts[-1], lefts[0])
            for a in self._data_for(left, about) and [d for d in self._evidence.data if d.labels & left.labels]
            for b in a.series.data
            if a.column.function and b.labels & right.labels and b is not a
        ]
        above = bool(words["high"] or words["beats"])
        if not pairs or any((a.value > b.value) == above or max(a.value, b.value) < 0 for a, b in pairs):
            return ""
        return f"{self._said(lefts[-1])} is not {'above' if above else 'below'} {self._said(right)} in the results."
