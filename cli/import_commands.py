"""The command that brings in another lab's files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..experiment import InputError, draft_mapping, import_study
from ..experiment.exchange.importing.draft import unfinished
from .printing import say


def import_(
    files: Annotated[list[Path], Argument(help="CSV, TSV, space-separated, xlsx or JSON files, or folders of them.")],
    mapping: Annotated[Path, Option(help="The TOML file that says what the columns and codes mean.")] = Path(
        "mapping.toml"
    ),
    out: Annotated[Path | None, Option(help="The study folder to make. Without it, nothing is written.")] = None,
    draft: Annotated[
        bool, Option("--draft", help="Write the mapping, and a design if there is none, to finish.")
    ] = False,
    design: Annotated[str | None, Option(help="With --draft: the built-in design or the design file.")] = None,
) -> None:
    """Turn another lab's files into a study."""
    if draft:
        if out:
            raise InputError("A draft makes no study, so it takes no --out. Name the file to write with --mapping.")
        _draft(files, mapping, design)
        return
    if design:
        raise InputError("--design goes with --draft. For an import, the mapping's design key names the design.")
    if not mapping.exists():
        raise InputError(f"There is no mapping {mapping}. Give its path with --mapping, or write one with --draft.")
    say(f"{'Imported' if out else 'Read'} {import_study(files, mapping, out)}\n")
    say(f"The study is in {out}." if out else "Nothing was written. To make the study, add --out and a new folder.")


def _draft(files: list[Path], mapping: Path, design: str | None) -> None:
    written = draft_mapping(files, mapping, design)
    say(f"Drafted {' and '.join(map(str, written))}.")
    if not unfinished(mapping):
        say("Check the guesses, then import without --draft.")
    elif design and (Path(design).exists() or not design.lower().endswith(".toml")):
        say('Check the guesses and replace each "?", then import without --draft.')
    else:
        say('Check the guesses and replace each "?", then run this command again to draft the design.')


COMMANDS = (import_,)
