"""Split a clause's conditions into the part and the whole of a percentage."""

from ..linker import Stream
from ..parsed import Test
from .phrases import Measured, Phrases


def read_share(stream: Stream, phrases: Phrases) -> None:
    words = list(stream.each("share", "rate"))
    if not words:
        return
    if phrases.marks & {"growth", "difference"} and words[0].tag == "share":
        stream.use(*words)
        phrases.marks.add("growth")
        return
    tests = [test for test in phrases.conditions.tests if test.position >= 0]
    word = words[0]
    if word.tag == "rate":
        # Only a named state has a rate: "cancellation rate".
        previous = stream.before(word, "used", skipping=())
        part = [test for test in tests if previous and test.position == previous.start]
        if not part:
            return
    else:
        part = _part(
            stream, word.start, [test for test in tests if test.column is not phrases.conditions.compared] or tests
        )
    if word.tag == "share" and all(test.position < word.start for test in tests):
        _part_named_by_verb(stream, phrases, word.start)
    sides = {amount.position < word.start for amount in phrases.amounts if amount.column}
    if word.tag == "share" and len(sides) == len(phrases.amounts) == 2 and stream.after(word, "of", skipping=()):
        # "Clicks as a percentage of views" divides two totals, and its conditions hold for both.
        stream.use(*words)
        phrases.marks |= {"share", "of another"}
        return
    stream.use(*words)
    phrases.marks.add("share")
    phrases.share_tests = part
    phrases.conditions.tests = [test for test in phrases.conditions.tests if test not in part]
    if any(test.column is phrases.conditions.compared for test in part):
        phrases.conditions.compared = None


def _part_named_by_verb(stream: Stream, phrases: Phrases, position: int) -> None:
    """In "what share of the budget did we spend", the part is a second figure."""
    wholes = [amount.column for amount in phrases.amounts if amount.column]
    for token in stream.each("column"):
        column = token.column(lambda column: column.role == "measure")
        if len(wholes) == 1 and token.soft and token.start > position and column and column not in wholes:
            token.used = True
            phrases.amounts.append(Measured("", column, position=position - 1))
            return


def _part(stream: Stream, position: int, tests: list[Test]) -> list[Test]:
    """In "what share of active staff are remote in 2024", the part is what the verb says: remote."""
    if among := stream.first("among"):
        tests = [test for test in tests if test.position < among.start] or [t for t in tests if t.position > position][
            -1:
        ]
    tests = [test for test in tests if not test.names_period] or tests
    verbs = [
        t.start for t in stream.tokens if t.start > position and (t.tag in ("be", "have", "verb", "from") or t.soft)
    ]
    said = next((after for verb in verbs if (after := [test for test in tests if test.position >= verb])), None)
    if said is None:
        return [test for test in tests if test.position < position][-1:] or tests[-1:]
    places = [token.start for token in stream.tokens if token.tag == "in" and token.start > said[0].position]
    return [test for test in said if not places or test.position < places[0]]
