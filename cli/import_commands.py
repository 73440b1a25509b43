"""The command that brings in another lab's files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..experiment import InputError
from ..experiment.files import read_toml
from .printing import say

DEFAULT_MAPPING = Path("mapping.toml")


def import_(
    files: Annotated[list[Path], Argument(help="CSV, TSV, space-separated, xlsx or JSON files, or folders of them.")],
    mapping: Annotated[Path, Option(help="The TOML file that says what the columns and codes mean.")] = DEFAULT_MAPPING,
    out: Annotated[Path | None, Option(help="The study folder to make. Without it, nothing is written.")] = None,
    draft: Annotated[
        bool, Option("--draft", help="Write the mapping, and a design if there is none, to finish.")
    ] = False,
    design: Annotated[str | None, Option(help="With --draft: the built-in design or the design file.")] = None,
) -> None:
    """Turn another lab's files into a study."""
    from ..experiment import import_study

    if draft:
        if out:
            raise InputError("A draft makes no study, so it takes no --out. Name the file to write with --mapping.")
        _draft(files, mapping, design)
        return
    if design:
        raise InputError("--design goes with --draft. For an import, the mapping's design key names the design.")
    if not mapping.exists():
        raise InputError(f"There is no mapping {mapping}. Give its path with --mapping, or write one with --draft.")
    imported = import_study(files, mapping, out)
    if out:
        say(f"Imported {imported}\n")
        say(f"The study is in {out}.")
    else:
        say(f"Read {imported}\n")
        say("Nothing was written. To make the study, add --out and a new folder.")


def _draft(files: list[Path], mapping: Path, design: str | None) -> None:
    """Write the drafts, and say what the user has to do next."""
    from ..experiment import draft_mapping
    from ..experiment.design.catalogue import design_path
    from ..experiment.exchange.importing.design_files import is_unfinished

    written = draft_mapping(files, mapping, design)
    say(f"Drafted {' and '.join(map(str, written))}.")
    unfinished = [file for file in written if is_unfinished(file)]
    if not unfinished:
        say("Check the guesses, then import without --draft.")
        return
    if mapping in unfinished and not design_path(read_toml(mapping)["design"], mapping.parent).exists():
        next_step = "run this command again to draft the design"
    else:
        next_step = "import without --draft"
    say(f'Check the guesses and replace each "?" in {" and ".join(map(str, unfinished))}, then {next_step}.')


COMMANDS = (import_,)
