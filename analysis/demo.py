"""The whole job on simulated participants: the real trial loop, data files, analysis, fits and report."""

from pathlib import Path

from ..experiment import KALISH, InputError, init_study, load_data, load_designs
from ..experiment.study.names import STUDY_FILE
from ..experiment.study.new_folders import is_unfinished
from ..experiment.study.runs.ids import runs_in
from ..experiment.study.runs.log import RunLog
from ..experiment.study.settings.study_file import read_settings
from ..experiment.task.session import Scripted, run_session
from ..models import get_model
from ..models.core.stand_in import model_boxes
from .behaviour.analysis import analyse
from .fitting.fit import fit
from .jobs import Runner
from .report.output_folder import write_report
from .report.page import Report

DESIGNS = KALISH
PEOPLE = 60
"""So many in each experiment show the effect for more than nine seeds in ten. Kalish's 15 usually miss it."""
TRUTH = "corner"
MODELS = (TRUTH, "corner-no-shift", "novelty:threshold")
"""Kalish asked whether error must shift attention. So Corner meets a form with no shift, and the novelty model."""
LIKELIHOOD = "population-test"
"""Kalish fitted only the test's choices, and so does the demo."""


def demo(folder: Path, seed: int = 0, runner: Runner | None = None) -> Report:
    """Make a study of simulated people, analyse it and fit models. In the same folder, it keeps the people it has."""
    runner = runner or Runner()
    if is_unfinished(folder) or not (folder / STUDY_FILE).exists():
        init_study(folder, DESIGNS, seed)
    _run_participants(folder, seed, runner)
    data = load_data(folder)
    comparison = fit(data, MODELS, likelihood=LIKELIHOOD, seed=seed, quick=True, runner=runner)
    return write_report(folder, analyse(data), comparison)


def _run_participants(folder: Path, seed: int, runner: Runner) -> None:
    model = get_model(TRUTH)
    about = {"model": model.label, "demo_seed": seed}
    settings = read_settings(folder)
    records = runs_in(folder).values()
    is_same_demo = settings.designs == DESIGNS and settings.seed == seed
    if not is_same_demo or any(record.about != about for record in records):
        raise InputError(f"{folder} already holds another study, or the demo with another seed. Choose a new folder.")
    status_of = {record.session.participant: record.session.status for record in records}
    designs = load_designs(DESIGNS)
    total = PEOPLE * len(designs)
    for number in range(total):
        participant = f"sim{number + 1:03}"
        if status_of.get(participant) != "complete":
            if participant in status_of:
                log = RunLog.resume(folder, participant)
            else:
                design = designs[number % len(designs)]
                log = RunLog.start(folder, settings, [design], participant, "simulated", about=about)
            with log:
                run_session(log, Scripted(model_boxes(model, log)))
        runner.progress("Running simulated participants", number + 1, total)
