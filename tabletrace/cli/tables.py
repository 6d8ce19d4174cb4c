"""A table's receipt and profile in the terminal."""

from rich.console import Console
from rich.table import Table as Grid

from tabletrace.tools import contents
from tabletrace.workspace import Table, line_account

from .text import plain, print_line


def print_table(console: Console, table: Table) -> None:
    receipt = table.receipt
    print_line(console, table.name, f"{receipt.file} {receipt.part}".strip(), "bold")
    console.print(plain(line_account(receipt)), soft_wrap=True)
    for notice in receipt.notices:
        print_line(console, "Notice", notice, "yellow")
    for heading, lines in (("Set aside", receipt.set_aside), ("Rejected", receipt.rejected)):
        for line in lines[:20]:
            print_line(console, f"{heading}, line {line.number} ({line.reason})", line.text, "dim")
    grid = Grid("Column", "Type", "Blanks", "Distinct", "Values", box=None, header_style="bold")
    for column in table.columns:
        profile = table.profiles[column.name]
        cells = column.label, column.kind, f"{profile.blanks:,}", f"{'' if profile.exact else '~'}{profile.distinct:,}"
        grid.add_row(*map(plain, (*cells, contents(column, profile))))
    console.print(grid)
