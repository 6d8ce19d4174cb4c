"""What rows are or lack: yes-or-no columns, blanks, negations and rows with no match."""

from dataclasses import replace

from tabletrace.workspace import Column, join_path, singular

from ...reading import Unanswerable
from ..parsed import Test
from .condition_base import ConditionBase, is_number, is_time
from .meanings import acted_in, flag_values
from .stream import GLUE
from .tokens import Token, table_of
from .words import is_past, key_of

NAMING = ("table", "column")


def _are_apart(held: Test, lacked: Test) -> bool:
    """Whether the second test could leave out none of the first one's rows. A period's code starts with its year's."""
    is_within = any(inner.startswith(outer) for inner in lacked.values for outer in held.values)
    return held.column is lacked.column and (held.operator, lacked.operator) == ("=", "!=") and not is_within


class StateReader(ConditionBase):
    def _lacking(self, token: Token) -> None:
        """ "Customers who did not order in May" have no such row. Having some other row is not enough."""
        stream = self._stream
        named = stream.before(token, "column", skipping=("filler", "be", "have", "ask", "it"))
        column = named.column() if named and not named.soft else None
        if not named or not column or column.role in ("measure", "time") or flag_values(self._workspace, column):
            return
        table = self._workspace.tables[table_of(column)]
        earlier = stream.tokens[: stream.tokens.index(named)]
        asks_which = any(t.tag in ("ask", "count", "list") for t in earlier) or singular(named.text) != named.text
        figures = any(t.tag in (*NAMING, "rows", "function", "extreme", "much", "share") for t in earlier)
        acts = token.text.lower() in ("no", "never", "without") or (
            (helper := stream.before(token, "be", "have", skipping=())) and helper.text.lower() not in ("is", "are")
        )
        rest = stream.tokens[stream.tokens.index(token) + 1 :]
        states = any(
            t.tag in ("value", "period", "number") or (t.columns and flag_values(self._workspace, t.columns[0].column))
            for t in rest
        )
        elsewhere = any(t.tag == "table" and t.table != table.name and not t.soft for t in rest)
        if not (asks_which and acts and states) or figures or elsewhere or table.is_unique(column):
            return
        token.used, self.found.without = True, (column, token.start)
        noun = stream.after(token, "table", "rows", "column")
        if noun and (noun.tag != "column" or not stream.after(noun, "compare", "between", "value", "number")):
            noun.used = not (noun.columns and flag_values(self._workspace, noun.columns[0].column))

    def _against_the_rest(self, token: Token) -> None:
        """ "Remote vs not" splits by the yes-or-no column."""
        stream = self._stream
        named, negation = stream.before(token, "column", skipping=()), stream.after(token, "not", skipping=())
        column = named.column() if named else None
        if named and negation and column and (flags := flag_values(self._workspace, column)):
            again = stream.after(negation, "column", skipping=())
            stream.use(named, negation, again if again and again.column() is column else None)
            self.found.tests.append(Test(column, "=", flags, position=named.start))
            self.found.compared = column

    def _negate_across_tables(self) -> None:
        """ "Customers who did not buy online" have no such order. Having some other order is not enough."""
        tokens, tests = self._stream.tokens, self.found.tests
        word = next(
            (t for t in tokens if t.tag == "not" and t.text.lower().endswith(("no", "not", "n't", "never"))), None
        )
        negated = [test for test in tests if test.operator == "!=" and word and test.position >= word.start]
        if word is None or len(negated) != 1 or self.found.absent or self.found.without:
            return
        child, earlier = table_of(negated[0].column), tokens[: tokens.index(word)]
        named = {t.table if t.tag == "table" else table_of(t.columns[0].column) for t in earlier if t.tag in NAMING}
        paths = {name: join_path(self._workspace.relationships, [name], child) for name in named}
        if child not in named and any(path and path[0].parent == name for name, path in paths.items()):
            self.found.absent = child
            tests[tests.index(negated[0])] = replace(negated[0], operator="=")

    def _refuse_one_but_not_another(self) -> None:
        """ "Bought in May but not in June" is about two sets of rows, and no single filter gives it."""
        stream, found = self._stream, self.found
        for word in [token for token in stream.tokens if token.tag == "not"]:
            joint = stream.before(word, "and", skipping=(*GLUE, "ask", "it"))
            if not joint:
                continue
            held = [test for test in found.tests if 0 <= test.position < joint.start]
            lacked = [test for test in found.tests if test.position > joint.start]
            if any(table_of(test.column) == found.absent for test in held) or any(
                _are_apart(one, other) for one in held for other in lacked if not found.without
            ):
                raise Unanswerable(
                    f"“{stream.question[joint.start : word.end]}” sets two groups of rows against each other, which I"
                    " cannot do in one question. Ask about one at a time."
                )

    def _blank(self, token: Token) -> None:
        stream = self._stream
        named = stream.after(token, "column") or stream.before(token, "column", skipping=(*GLUE, "not"))
        if named and named.start > token.start and (owned := stream.after(named, "column", skipping=("filler",))):
            # "Missing the customer's age".
            owner = named.column()
            if owner and owner.role in ("id", "text") and not owned.soft:
                named.used, named = True, owned
        if named and (column := named.column()) and not (named.soft and named.score < 0.8):
            stream.use(token, named)
            self._add(token, column, "blank")

    def _negation(self, token: Token) -> None:
        stream = self._stream
        named = stream.after(token, "column", "table", skipping=(*GLUE, "by"))
        if named and (named.soft or (is_past(named.text) and named.column(is_time))):
            verb, named = named, stream.after(named, "table", skipping=(*GLUE, "by")) or named
            verb.soft = verb.soft or named is not verb
        if named is None:
            self._never_acted(token)
            return
        earlier = [other for other in stream.each("table", "column") if other.start < token.start and not other.soft]
        for other in earlier:
            self._prefer_the_parent(other)
        subjects = [other.table if other.tag == "table" else table_of(other.columns[0].column) for other in earlier]
        if named.tag == "table" and subjects and named.table not in subjects:
            self.found.absent = named.table
            stream.use(token, named)
        elif (
            named.tag == "column"
            and named.column(is_number)
            and not flag_values(self._workspace, named.columns[0].column)
            and (
                token.text.lower() in ("ignoring", "ignore")
                or stream.question[token.end : named.start].strip() == "the"
            )
        ):
            # "Without the VAT" may subtract it, or keep the rows that have none.
            return
        elif child := self._child_named(named, subjects):
            self.found.absent = child
            stream.use(token, named)
        elif (column := named.column()) and (named.tag == "column" or column.role == "measure"):
            self.state(named, column)

    def _prefer_the_parent(self, token: Token) -> None:
        """The "ids of boats never hired" are in the table of boats. Its hires hold only those that were."""
        column = token.column() if token.tag == "column" else None
        links = self._workspace.relationships
        parents = [(link.parent, link.key) for link in links if column and (link.table, link.column) == column.origin]
        token.columns.sort(key=lambda match: match.column.origin not in parents)

    def _child_named(self, token: Token, subjects: list[str]) -> str:
        """Bridges "never inspected" have no inspection, since every inspection has an inspector."""
        column = token.column() if token.tag == "column" else None
        profile = self._workspace.profile(column) if column else None
        if (
            not column
            or not profile
            or profile.blanks
            or flag_values(self._workspace, column)
            or column.role == "measure"
        ):
            return ""
        links, table = self._workspace.relationships, table_of(column)
        return table * (table not in subjects and any(r.table == table and r.parent in subjects for r in links))

    def _never_acted(self, token: Token) -> None:
        """ "Donors who never gave anything" have no row in the one table that refers to them."""
        subject = next((t for t in self._stream.each("table") if t.start < token.start), None)
        child = acted_in(self._workspace, subject.table, self._stream.tokens) if subject else ""
        if child:
            token.used, self.found.absent = True, child

    def _flag(self, token: Token) -> None:
        stream, column = self._stream, token.column()
        is_named = stream.before(token, "by", "function", "colour", "facet", "axis", skipping=("filler", "of"))
        if column is None or is_named or stream.has("analysis") or token.score < 0.7:
            return
        # "Leavers" are the rows that have a leaving date.
        is_event = column.temporal and not {"date", "dates", "dt", "time"} & set(key_of(token.text.replace("_", " ")))
        if flag_values(self._workspace, column) or (
            is_event and not any(t.meaning == "when" for t in stream.each("ask"))
        ):
            self.state(token, column)

    def state(self, token: Token, column: Column) -> bool:
        """A column named on its own as a state: "remote", "had a discount", "without a coupon"."""
        flags, profile = flag_values(self._workspace, column), self._workspace.profile(column)
        if flags:
            negation = self._stream.before(token, "not")
            self._stream.use(negation)
            self.found.tests.append(Test(column, "=", (flags[bool(negation)],), position=token.start))
        elif profile and column.role == "measure" and profile.low == 0:
            self._add(token, column, ">", "0")
            if self.found.tests[-1].operator == "<=" and profile.blanks:
                self.found.tests[-1] = replace(self.found.tests[-1], operator="blank")
                self.found.notes.append(f"Rows where {column.label} is 0 are not counted as lacking one.")
        elif profile and (profile.blanks or self._stream.before(token, "not")):
            self._add(token, column, "not_blank")
        else:
            return False
        token.used = True
        return True
