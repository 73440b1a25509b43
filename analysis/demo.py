"""The whole job on simulated participants: the real trial loop, data files, analysis, fits and report."""

from pathlib import Path

from ..experiment import KALISH, InputError, init_study, load_data, load_designs
from ..experiment.study.runs.log import RunLog, runs_in
from ..experiment.study.settings.study_file import read_settings
from ..experiment.task.session import Scripted, run_session
from ..models import get_model
from ..models.core.stand_in import model_boxes
from .behaviour.analysis import analyse
from .fitting.fit import fit
from .jobs import Runner
from .report.output_folder import write_report
from .report.page import Report

DESIGNS = (KALISH[0], KALISH[2])
"""The experiment in which Kalish found the effect, and the one in which it vanished."""
PEOPLE = 60
"""In each experiment: enough for more than nine seeds in ten to show the effect. Kalish's 15 usually miss it."""
TRUTH = "corner"
MODELS = (TRUTH, "corner-no-shift", "novelty:threshold")


def demo(folder: Path, seed: int = 0, runner: Runner | None = None) -> Report:
    """Run again in the same folder, it keeps the participants that it has."""
    runner, model = runner or Runner(), get_model(TRUTH)
    about, runs = {"model": model.label, "demo_seed": seed}, runs_in(folder)
    if not (folder / "study.toml").exists():
        init_study(folder, DESIGNS, seed)
    settings, designs = read_settings(folder), load_designs(DESIGNS)
    if (tuple(settings.designs), settings.seed) != (DESIGNS, seed) or any(
        each.about != about for each in runs.values()
    ):
        raise InputError(f"{folder} already holds another study, or the demo with another seed. Choose a new folder.")
    saved = {record.run.participant: record.run.status for record in runs.values() if record.run}
    for number in range(total := PEOPLE * len(designs)):
        participant, design = f"sim{number + 1:03}", designs[number % len(designs)]
        if saved.get(participant) != "complete":
            log = (
                RunLog.resume(folder, participant)
                if participant in saved
                else RunLog.start(folder, settings, [design], participant, "simulated", about=about)
            )
            with log:
                run_session(log, Scripted(model_boxes(model, log)))
        runner.progress("Running simulated participants", number + 1, total)
    data = load_data(folder)
    return write_report(folder, analyse(data), fit(data, MODELS, seed=seed, quick=True, runner=runner))
