"""A replay on the command line: its --map options, and its report."""

import json
from dataclasses import asdict

from rich.console import Console

from tabletrace.workspace import TabletraceError

from ..conversation import Replay
from ..replay.matching import Match
from .text import print_line


def apply_mapping(matches: list[Match], pairs: list[str]) -> list[Match]:
    for pair in pairs:
        new, equals, old = pair.partition("=")
        match = next((match for match in matches if new in match.added and (not old or old in match.missing)), None)
        if not equals or match is None:
            raise TabletraceError(f"--map {pair} must name a header that is new, then = and one that is missing.")
        match.rename = {after: before for after, before in match.rename.items() if after != new and before != old}
        match.rename |= {new: old} if old else {}
    return matches


def print_replay(replay: Replay, saved_as: str | None, as_json: bool) -> None:
    if as_json:
        turns = [asdict(turn) for turn in replay.turns]
        print(json.dumps({"id": saved_as, "changes": replay.changes, "misfits": replay.misfits, "turns": turns}))
        return
    lines = [
        *(("Data", text, "yellow") for text in replay.changes),
        *(("Misfit", text, "red") for text in replay.misfits),
    ]
    for turn in replay.turns:
        lines += [("\nQuestion", turn.question, "bold"), ("Answer", turn.answer, "green" if turn.fits else "red")]
        lines += [("Warning", text, "red") for text in turn.warnings]
        lines += [("  Change", text, "dim") for text in turn.changes or (["No figure changed."] if turn.fits else [])]
    for line in lines + ([("\nSaved as", saved_as, "bold")] if saved_as else []):
        print_line(Console(), *line)
