"""The command line. Heavy imports wait inside the commands, so that --help is instant."""

import atexit
import gc
import io
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Files = Annotated[list[Path] | None, typer.Argument(help="CSV, Excel, Parquet or JSON files.", show_default=False)]
UNFINISHED = ("failed", "step_limit", "stopped")


class ModeName(StrEnum):
    single = "single"
    supervisor = "supervisor"
    plan = "plan"
    code = "code"


ModeOption = Annotated[ModeName, typer.Option(help="One agent, a supervised team, a planned report, or Python.")]
ModelOption = Annotated[str | None, typer.Option(help="builtin, ollama:NAME or openai:NAME.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
SaveOption = Annotated[bool, typer.Option("--save", help="Keep the conversation. Otherwise nothing is left on disk.")]
Saved = Annotated[str, typer.Argument(help="A saved conversation's id, as `tabletrace history` lists it.")]


@contextmanager
def _command() -> Iterator[None]:
    """An error becomes one line, and SIGTERM unwinds as Ctrl-C does, so that nothing unsaved is left behind."""
    from rich.console import Console

    from tabletrace.workspace import TabletraceError, sweep

    from .text import plain

    sweep()
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except TabletraceError as error:
        Console(stderr=True).print(plain(f"Error: {error}"), soft_wrap=True)
        raise typer.Exit(1) from error
    finally:
        signal.signal(signal.SIGTERM, before)


def _hint_at_model(model: str | None) -> None:
    from ..settings import load_settings

    if not model and (hint := load_settings().hint):
        print(hint, file=sys.stderr)


@app.callback(invoke_without_command=True)
def main(context: typer.Context) -> None:
    """Ask questions of your own tables, and see every step behind the answer. With no command, opens the web app."""
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe or a file its old code page, which cannot hold most of Unicode.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if context.invoked_subcommand is None:
        ui()
    elif context.invoked_subcommand != "ui":
        # Imports make most of a short run's objects. Searching them for cycles takes a third of its time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)


@app.command()
def ui(
    files: Files = None,
    port: Annotated[int, typer.Option(help="Port to serve on.")] = 8501,
    host: Annotated[str, typer.Option(help="Address to bind. Beyond loopback, each visitor is private.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
) -> None:
    """Serve the web app, with these files loaded."""
    from ..control_codes import printable
    from ..hosting.launcher import serve

    for file in files or []:
        if not file.is_file():
            raise typer.BadParameter(printable(f"there is no file {file}."))
    serve(files or [], host, port, browser)


@app.command()
def ask(
    question: Annotated[str, typer.Option("--question", "-q", help="The question, in plain words.")],
    files: Files = None,
    mode: ModeOption = ModeName.single,
    model: ModelOption = None,
    as_json: JsonOption = False,
    save: SaveOption = False,
) -> None:
    """Print the trace and then the answer. With no file, uses DATA_PATH or else the sales sample."""
    from rich.console import Console

    from ..conversation import Conversation
    from ..samples import SALES
    from ..settings import load_settings
    from .text import plain
    from .turns import print_events

    with _command(), Conversation(model, save) as chat:
        _hint_at_model(model)
        data_path = load_settings().data_path
        receipts = [
            receipt for file in files or ([data_path] if data_path else SALES.files) for receipt in chat.load(file)
        ]
        console, notices = (
            Console(),
            [f"{receipt.file}: {notice}" for receipt in receipts for notice in receipt.notices],
        )
        for notice in [] if as_json else notices:
            console.print(plain(f"Notice: {notice}", "yellow"), soft_wrap=True)
        if as_json:
            chat.ask(question, mode.value)
        else:
            print_events(console, chat.stream(question, mode.value), lambda: chat.dialogue.writing)
        turn = chat.turns[-1]
        if as_json:
            table = (
                turn.table.to_json(orient="split", index=False, date_format="iso", double_precision=15)
                if turn.table is not None
                else "null"
            )
            fields = {
                name: getattr(turn, name) for name in ("question", "status", "answer", "warnings", "notes", "options")
            }
            events = [event.model_dump(mode="json") for event in turn.events]
            print(
                json.dumps(
                    {
                        "id": chat.id if save else None,
                        **fields,
                        "notices": notices,
                        "table": json.loads(table),
                        "events": events,
                    }
                )
            )
        elif save:
            print(f"Saved as {chat.id}")
    raise typer.Exit(turn.status in UNFINISHED)


@app.command()
def task(
    request: Annotated[
        typer.FileBinaryRead, typer.Argument(help="A JSON file with a task and tables, or - for stdin.")
    ],
    mode: ModeOption = ModeName.single,
    model: ModelOption = None,
    save: SaveOption = False,
) -> None:
    """Run a task given as JSON, and print only JSON: success, iterations and result_table."""
    from tabletrace.workspace import TabletraceError

    from ..task import run_task

    with _command():
        try:
            given = json.load(request)
        except (ValueError, RecursionError) as error:
            raise TabletraceError(f"The request is not JSON: {error}.") from error
        _hint_at_model(model)
        response = run_task(given, model, mode.value, save)
    print(json.dumps(response, indent=2))
    raise typer.Exit(not response["success"])


@app.command()
def history(search: Annotated[str, typer.Argument(help="Words to look for.")] = "") -> None:
    """List saved conversations, the latest first."""
    from ..conversation import Conversation
    from .text import plain

    with _command():
        for saved in Conversation.saved(search):
            print(plain(f"{saved.id}  {saved.updated:%Y-%m-%d %H:%M}  {' '.join(saved.title.split())}").plain)


@app.command()
def export(
    id: Saved,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    format: Annotated[str, typer.Option(help="html, md, xlsx, ipynb or sql. By default, the file's ending.")] = "",
    turn: Annotated[int | None, typer.Option(min=1, help="Only this answer, counted from 1.")] = None,
) -> None:
    """Write a saved conversation as a report, workbook, notebook or SQL script."""
    from ..control_codes import printable
    from ..conversation import Conversation

    with _command(), Conversation.open(id, "builtin") as chat:
        if turn and turn > len(chat.turns):
            raise typer.BadParameter(f"the conversation has {len(chat.turns)} turns.", param_hint="--turn")
        for file in chat.export(output, format, [chat.turns[turn - 1]] if turn else None):
            print(printable(str(file)))


@app.command()
def replay(
    id: Saved,
    files: Annotated[list[Path], typer.Argument(help="The new files.")],
    mapping: Annotated[
        list[str] | None, typer.Option("--map", help="NEW=OLD reads a header as an old one; NEW= drops a proposal.")
    ] = None,
    as_json: JsonOption = False,
    save: SaveOption = False,
) -> None:
    """Repeat a saved conversation's cleaning and queries on new files, with no model, and show what changed."""
    from ..conversation import Conversation
    from .replays import apply_mapping, print_replay

    with _command(), Conversation.open(id, "builtin") as chat:
        outcome = chat.replay(apply_mapping(chat.match(files), mapping or []), save)
        with outcome.conversation as fresh:
            print_replay(outcome, fresh.id if save else None, as_json)
    raise typer.Exit(bool(outcome.misfits) or not all(turn.fits for turn in outcome.turns))


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="A CSV, Excel, Parquet or JSON file.")],
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print the first table as it was read, and notices to stderr.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(help="Such as utf-8 or cp1252.")] = None,
    separator: Annotated[str | None, typer.Option(help="The mark between cells; \\t for a tab.")] = None,
    header_row: Annotated[int | None, typer.Option(help="The header's line number; 0 for none.")] = None,
    date_order: Annotated[str | None, typer.Option(help="day_first or month_first.")] = None,
    decimal_mark: Annotated[str | None, typer.Option(help="A point or a comma.")] = None,
) -> None:
    """Show how a file is read: its receipt and profile."""
    from contextlib import closing

    from rich.console import Console

    from tabletrace.workspace import ReadOptions, TemporaryFolder, editing, open_workspace, to_csv

    from ..background import Job, heeding_stop
    from .tables import print_table
    from .text import plain

    with _command(), TemporaryFolder() as folder, closing(open_workspace(folder)) as workspace:
        options = ReadOptions.checked(
            encoding=encoding,
            separator=separator,
            header_row=header_row,
            date_order=date_order,
            decimal_mark=decimal_mark,
        )
        tables = Job().run(lambda: editing.load(workspace, file, file.name, options, heeding_stop()))
        if not as_csv:
            for table in tables:
                print_table(Console(), table)
            return
        text = to_csv(workspace, tables[0], for_spreadsheets=False)
        sys.stdout.buffer.write((plain(text).plain if sys.stdout.isatty() else text).encode())
        others = [f"Only the first of {len(tables)} tables is printed."] if len(tables) > 1 else []
        for notice in tables[0].receipt.notices + others:
            Console(stderr=True).print(plain(f"Notice: {notice}"), soft_wrap=True)
