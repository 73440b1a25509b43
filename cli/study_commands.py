"""Commands that keep a study: making it, checking on it, putting it right, and sharing it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import experiment
from ..experiment import InputError
from ..experiment.study.names import STUDY_FILE
from ..experiment.wording import count_of
from . import options
from .printing import agreed, say, show_table

Participant = Annotated[str, Argument(help="The participant's ID, or the name of the run's file if two runs share it.")]


def init(
    study: options.Study,
    design: options.Designs = None,
    seed: Annotated[int | None, Option(min=0, help="The study's seed. By default a random one.")] = None,
) -> None:
    """Make a study folder. By default its conditions are Kalish's three experiments."""
    from ..experiment import KALISH

    experiment.init_study(study, design or KALISH, seed)
    say(f"Made {study}. Edit {study / STUDY_FILE}, and try the task with:")
    say(f'  ibre run "{study}" --participant try1 --pilot')


def status(study: options.Study) -> None:
    """Show who has been run, in which condition, how far, and any problem."""
    found = experiment.study_status(study)
    runs = found.runs
    if len(runs):
        hidden = ["left_out"] if any(runs["group"]) else ["left_out", "group"]
        show_table(runs.drop(columns=hidden))
        say()
    show_table(found.counts())
    for sentence in found.progress():
        say(sentence)
    reasons = zip(runs["participant"], runs["left_out"], strict=True)
    _show_list("Not analysed", [f"{participant}: {reason}" for participant, reason in reasons if reason])
    _show_list("Notes", found.notes)
    _show_list("Analysed, but worth a look", found.concerns)
    _show_list("Problems", found.problems)
    if not found.problems and not found.concerns:
        say("\nNo problems.")


def withdraw(
    study: options.Study,
    participant: Annotated[
        str, Argument(help="Their ID or their recruitment ID, or the name of the run's file if two runs share an ID.")
    ],
    reason: Annotated[str, Option(help="Kept in the study, and shown only by `ibre status`.")] = "",
    erase: Annotated[
        bool, Option("--erase", help="Also delete their files, and results that hold them, after asking.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Take a person out of every analysis and export, for good."""

    def confirm(files: Sequence[Path]) -> bool:
        if not files:
            say(f"No file in {study} is known to hold the trials or answers of {participant}.")
        _show_list(f"To erase {participant}, these will be deleted, or lose what is theirs", list(map(str, files)))
        return yes or agreed("This cannot be undone. Erase them?", "--yes")

    files = experiment.withdraw(study, participant, reason, erase, confirm)
    if files.former_ids:
        earlier = " or ".join(files.former_ids)
        say(f"{participant} was renamed. Another computer may know them as {earlier}, so check the ID there.")
    if not erase:
        say(f"{participant} is withdrawn. Their files are kept; --erase deletes them.")
        say("Reports and exports made before now still hold them, so make those again.")
        return
    say(f"{participant} is withdrawn, and erased.")
    remaining = [f"{path} ({why})" for path, why in files.may_remain.items()]
    _show_list("These were left, and may still hold them", remaining)
    say(f"\nOnly {study} was searched. Erase them on each computer, in each backup, and in results kept elsewhere.")
    if files.was_online:
        say("They took part online. Erase them also on the server or in JATOS, and in any archive or list of payments.")


def rename(study: options.Study, old: Participant, new: Annotated[str, Argument(help="The right ID.")]) -> None:
    """Correct a mistyped ID, and record that."""
    experiment.rename(study, old, new)
    say(f"{old} is now {new.strip()}.")


def merge(
    studies: Annotated[list[Path], Argument(help="Study folders. They are only read.")],
    out: Annotated[Path, Option(help="A study to add to, or a new folder, which gets the first study's settings.")],
) -> None:
    """Bring the folders of several computers together into one study."""
    merged = experiment.merge_studies(studies, out)
    say(f"{out} now holds {count_of(merged.runs, 'run')}, with no duplicates. `ibre status` lists them.")
    _show_list("Notes", merged.notes)


def export(
    study: options.Study,
    out: Annotated[Path, Option(help="The folder to make.")],
    include: options.Include = None,
    answer: Annotated[list[str] | None, Option(help="Export the answers to this question. May be repeated.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Makes the new IDs repeatable. Keep it secret.")] = None,
    allow_linkable: Annotated[
        bool, Option("--allow-linkable", help="Export runs of format 1, which can be linked to IDs, without asking.")
    ] = False,
) -> None:
    """Write a Psych-DS data set to share, with new IDs and no dates."""
    from ..experiment.exchange.exporting import check_export, linkable, linking_warning

    data = experiment.load_data(study, include=include or ())
    answers = list(dict.fromkeys(answer or ()))
    check_export(data, out, answers)
    if linkable(data):
        if allow_linkable:
            say(linking_warning(data))
        elif not agreed("Export them all the same?", "--allow-linkable", linking_warning(data)):
            raise InputError("Nothing was exported.")
    experiment.export_study(data, out, seed, answers, allow_linkable=True)
    say(f"Exported {count_of(len(data.participants), 'participant')} to {out}.")
    for participant, reason in data.left_out:
        say(f"Left out {participant} ({reason}).")
    private = [question for question in data.answers if question not in answers]
    if private:
        say(f"Left out the answers to {', '.join(private)}. To export one, add --answer {private[0]}.")


def _show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{title}:")
        for line in lines:
            say(f"- {line}")


COMMANDS = (init, status, withdraw, rename, merge, export)
