"""Models in the place of people, in study folders."""

from functools import partial

import pandas as pd

from ...experiment import Dataset
from ...experiment.study.runs.log import RunLog
from ...experiment.task.script import Script
from .model import Model
from .simulation import take_part


def model_boxes(model: Model, log: RunLog) -> list[int]:
    """The box that a model picks on each trial of a run, and 0 on one that is only watched.

    The models learn from the feedback alone, so all can be drawn beforehand. Their choices decide where a
    criterion stops training, and what follows is answered with only that much of it.
    """
    plan = pd.DataFrame(log.plan).assign(participant="model", design=log.design.name, response="")
    (sample,) = Dataset.from_table(plan, [log.design]).samples
    taken = take_part(sample, partial(model.probabilities, values=model.vector()), log.run.seed).table()
    script, names = Script(log.run, log.design), log.run.outcome_names
    return [
        script.boxes(phase).index(names[response]) if response else 0
        for phase, response in zip(taken["phase"], taken["response"], strict=True)
    ]
