"""Prepares a model's answers to a run, so that it can take the task in place of a participant.

A model learns from the feedback alone, and not from its own choices, so all its answers can be drawn beforehand.
"""

from functools import partial

import pandas as pd

from ...experiment import Dataset, Design
from ...experiment.study.runs.log import RunState
from ...experiment.task.script import Script
from ...experiment.task.trial_forms import phase_screens
from .model import Model
from .simulation import take_part


def model_boxes(model: Model, log: RunState) -> list[int]:
    """Return the box or the scale's point that a model picks on each trial of a run, and 0 on a watched trial.

    Its choices decide where a criterion ends a phase, and what follows is answered with only that much training.
    """
    by_phase = _boxes_by_phase(model, log, log.design)
    return [box for boxes in by_phase.values() for box in boxes]


def planned_boxes(model: Model, log: RunState) -> list[int]:
    """Return a model's box for every line of a run's plan, including the trials that a criterion would spare it.

    A real run can last longer than the model's own: its file may be edited before the run is resumed, or an answer
    may miss the time limit. The extra trials are answered as the model would if it were trained on. All the others
    get the boxes of `model_boxes`.
    """
    design = log.design
    if not design.has_criterion:
        return model_boxes(model, log)
    without_criteria = design.changed(phases=[phase.model_dump() | {"until": None} for phase in design.phases])
    trained_on = _boxes_by_phase(model, log, without_criteria)
    boxes = []
    for phase, own in _boxes_by_phase(model, log, design).items():
        boxes += own
        boxes += trained_on[phase][len(own) :]
    return boxes


def _boxes_by_phase(model: Model, log: RunState, design: Design) -> dict[str, list[int]]:
    """Let a model go through a run's plan under the criteria of `design`."""
    plan = pd.DataFrame(log.plan).assign(participant="model", design=design.name, response="")
    if design.has_ratings:
        plan["rating"] = ""
    (sample,) = Dataset.from_table(plan, [design]).samples
    probabilities = partial(model.probabilities, values=model.vector())
    trials = take_part(sample, probabilities, log.run.seed).table()

    script = Script(log.run, design)
    by_phase: dict[str, list[int]] = {phase.name: [] for phase in design.phases}
    screens = {phase.name: phase_screens(script, phase) for phase in design.phases}
    for row in trials.to_dict("records"):
        by_phase[row["phase"]].append(screens[row["phase"]].box_of(row))
    return by_phase
