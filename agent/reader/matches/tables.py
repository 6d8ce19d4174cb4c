"""Which of several like tables a question is about."""

from tabletrace.workspace import Learned, Table, Workspace, listed, name_words, spoken


def _is_named(name: str, text: str) -> bool:
    return f" {' '.join(name_words(name))} " in f" {' '.join(name_words(text))} "


def choice_of(workspace: Workspace, table: str) -> Learned:
    """What it teaches when the user picks this table from among its rivals."""
    names = listed([spoken(name) for name in sorted([table, *workspace.rivals_of(table)])], "or")
    return Learned(words=names, table=table, meaning=f"the table {table}")


def tables_in_play(workspace: Workspace, question: str, near: str = "") -> dict[str, Table]:
    """Wholes stand for their parts. Of tables that overlap, all stay unless one is named, followed up or chosen."""
    kept = {}
    for name, table in workspace.whole_tables.items():
        alike = [name, *workspace.rivals_of(name)]
        # "Total sales" does not pick sales over sales_full, nor a table over one that has a column of its name.
        others = " ".join(column.label for column in table.columns)
        named = [
            one
            for one in alike
            if _is_named(one, question)
            and not _is_named(one, others)
            and not any(_is_named(one, other) for other in alike if other != one)
        ]
        chosen = [one for one in alike if choice_of(workspace, one) in workspace.knowledge.learned]
        if name in (named or [one for one in alike if one == near] or chosen or alike):
            kept[name] = table
    return kept
