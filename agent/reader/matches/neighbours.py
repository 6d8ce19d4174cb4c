"""What a match is worth, given the words and the matches beside it."""

from ..frame import SILENT
from ..phrase import GUESS, Guess, Phrase

INSIDE_A_LONGER = 0.25
PLACING = {"in", "into", "under", "within", "between", "below", "above", "on", "outside"}
TAKE_A_PARTICLE = {"sum", "break", "split"}
"""In "break revenue down", the last word is part of the verb."""


def longest_first(found: list[Phrase]) -> list[Phrase]:
    """The "least" of "at least" and the 30 of the label 30-34 are seldom meant on their own."""
    wholes = [
        p
        for p in found
        if p.end - p.start > 1 and p.cost < 0.11 and p.kind not in (*SILENT, "drawing", "inquiring", "quotation")
    ]
    return [
        p.but(cost=p.cost + INSIDE_A_LONGER * (2 if p.kind == "extreme" else 1))
        if not p.tables
        and p.kind not in (*SILENT, "period")
        and any(w.start <= p.start and p.end <= w.end and w.end - w.start > p.end - p.start for w in wholes)
        else p
        for p in found
    ]


def minding_movement(found: list[Phrase], words: list[str]) -> list[Phrase]:
    """To pass over "fall" or "up" would give a plain total where its change was asked for."""
    ends = {p.end for p in found if p.kind in ("number", "figure") and not p.guesses}
    particles = {at for at in ends if words[at : at + 1] in (["up"], ["down"])}
    if words and words[0] in TAKE_A_PARTICLE:
        return found + [Phrase("filler", at, at + 1) for at in sorted(particles)]
    moves = {at for p in found if p.kind == "growth" and not p.meaning for at in range(p.start, p.end)}
    counts = [p.start for p in found if p.kind == "count" and words[p.start] == "how"]
    kept = [Phrase("growth", at, at + 1, GUESS, guesses=(Guess(words[at]),)) for at in sorted(particles)]
    for phrase in found:
        is_placed = not PLACING.isdisjoint(words[phrase.end : phrase.end + 1]) and phrase.start not in particles
        if phrase.kind not in SILENT or phrase.end > phrase.start + 1 or phrase.start not in moves | particles:
            kept.append(phrase)
        elif is_placed and words[phrase.start] != "up" and {"did", "why"}.isdisjoint(words):
            # Orders may fall in a month, and so may revenue. It is the orders that are counted.
            kept.append(phrase.but(cost=phrase.cost + (-0.5 if counts else 0.25)))
    return kept


def without_idle_minus(found: list[Phrase], words: list[str]) -> list[Phrase]:
    """A dash between two number columns subtracts."""
    numbers = [p for p in found if p.kind == "number" and p.cost < 0.4]
    starts, ends = {p.start for p in numbers}, {p.end for p in numbers}
    between = {at for at in ends if at + 1 in starts and words[at] == "-"}
    return [p for p in found if p.kind != "glue" or p.start not in between]
