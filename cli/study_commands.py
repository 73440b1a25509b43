"""Commands that keep a study: making it, checking on it, putting it right, and sharing it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..experiment import KALISH, InputError, export_study, init_study, load_data, merge_studies, study_status
from ..experiment.exchange.exporting import check_export, linkable, linking_warning
from ..experiment.study.roster import withdrawal as amending
from . import options as o
from .printing import agreed, say, show_table

Person = Annotated[str, Argument(help="The participant's ID, or the name of the run's file if two runs share it.")]


def init(
    study: o.Study,
    design: o.Designs = None,
    seed: Annotated[int | None, Option(min=0, help="The study's seed. By default a random one.")] = None,
) -> None:
    """Make a study folder. By default its conditions are Kalish's three experiments."""
    init_study(study, design or KALISH, seed)
    say(f"Made {study}. Edit {study / 'study.toml'}, and try the task with:")
    say(f'  ibre run "{study}" --participant try1 --pilot')


def status(study: o.Study) -> None:
    """Show who has been run, in which condition, how far, and any problem."""
    found = study_status(study)
    if len(found.runs):
        show_table(found.runs.drop(columns=["left_out", *([] if any(found.runs["group"]) else ["group"])]))
        say()
    show_table(found.counts())
    left_out = [
        f"{who}: {why}" for who, why in zip(found.runs["participant"], found.runs["left_out"], strict=True) if why
    ]
    _list("Not analysed", left_out)
    _list("Notes", found.notes)
    _list("Analysed, but worth a look", found.concerns)
    _list("Problems", found.problems)
    if not found.problems and not found.concerns:
        say("\nNo problems.")


def withdraw(
    study: o.Study,
    participant: Person,
    reason: Annotated[str, Option(help="Kept in the study, and shown only by `ibre status`.")] = "",
    erase: Annotated[bool, Option("--erase", help="Also delete their files and backups, after asking.")] = False,
    yes: Annotated[bool, Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Take a person out of every analysis and export, for good."""

    def confirm(files: Sequence[Path]) -> bool:
        _list(f"The trials and answers of {participant} will be deleted from", [str(file) for file in files])
        return yes or agreed("This cannot be undone. Erase them?", "--yes")

    amending.withdraw(study, participant, reason, erase, confirm)
    say(f"{participant} is withdrawn" + (", and erased." if erase else ". Their files are kept; --erase deletes them."))
    say("Reports and exports made before now still hold them, so make those again.")
    if erase:
        say("So do copies outside this folder: erase them on each computer and in each backup.")


def rename(study: o.Study, old: Person, new: Annotated[str, Argument(help="The right ID.")]) -> None:
    """Correct a mistyped ID, and record that."""
    amending.rename(study, old, new)
    say(f"{old} is now {new.strip()}.")


def merge(
    studies: Annotated[list[Path], Argument(help="Study folders. The first one's settings are kept.")],
    out: Annotated[Path, Option(help="A new folder, or one of the studies, which then takes in the others.")],
) -> None:
    """Bring the folders of several computers together into one study."""
    merged = merge_studies(studies, out)
    say(f"{out} now holds {merged.runs:,} run(s), each once. `ibre status` lists them.")
    _list("Notes", merged.notes)


def export(
    study: o.Study,
    out: Annotated[Path, Option(help="The folder to make.")],
    include: o.Include = None,
    answer: Annotated[list[str] | None, Option(help="Export the answers to this question. May be repeated.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Makes the new IDs repeatable. Keep it secret.")] = None,
    allow_linkable: Annotated[
        bool, Option("--allow-linkable", help="Export runs of format 1, which can be linked to IDs, without asking.")
    ] = False,
) -> None:
    """Write a Psych-DS data set to share, with new IDs and no dates."""
    data, answers = load_data(study, include=include or ()), list(dict.fromkeys(answer or ()))
    check_export(data, out, answers)
    if linkable(data) and allow_linkable:
        say(linking_warning(data))
    elif linkable(data) and not agreed("Export them all the same?", "--allow-linkable", linking_warning(data)):
        raise InputError("Nothing was exported.")
    export_study(data, out, seed, answers, allow_linkable=True)
    say(f"Exported {len(data.participants):,} participants to {out}.")
    for participant, reason in data.left_out:
        say(f"Left out {participant} ({reason}).")
    if private := [question for question in data.answers if question not in answers]:
        say(f"Left out the answers to {', '.join(private)}. To export one, add --answer {private[0]}.")


def _list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say("\n".join([f"\n{title}:", *(f"- {line}" for line in lines)]))


COMMANDS = (init, status, withdraw, rename, merge, export)
