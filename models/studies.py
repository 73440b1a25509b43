"""Models in the place of people, in study folders."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ..experiment import Dataset, Design, check_participants, init_study, load_designs, stream
from ..experiment.files import FORMAT
from ..experiment.records import Record, software, write_table
from ..experiment.runs import RunLog
from ..experiment.sample import height_columns
from ..experiment.task.session import box_names
from .model import Model
from .simulation import Parameters, draw_choices, simulate_parts


def model_boxes(model: Model, log: RunLog) -> list[int]:
    """The box that a model picks on each trial of a run.

    The models learn from the feedback alone, never from their own choices, so all can be drawn beforehand.
    """
    plan = pd.DataFrame(log.plan()).assign(participant="model", design=log.design.name, response="")
    (sample,) = Dataset.from_table(plan, [log.design]).samples
    choices = draw_choices(model.probabilities(sample, model.vector()), stream(log.run.seed, "responses"))
    return [box_names(log).index(log.run.outcome_names[log.design.outcomes[choice]]) for choice in choices]


def simulate_study(
    out: Path,
    designs: Sequence[str | Path | Design],
    model: Model,
    participants: int,
    parameters: Parameters | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Write a new study of simulated people, `participants` in each design."""
    loaded, values = load_designs(designs), model.settle(parameters)
    check_participants(participants)
    folder = init_study(out, designs, seed)
    about = {"model": model.label, "parameters": values, "encoding": vars(model.encoding), "seed": seed}
    record = Record(format=FORMAT, kind="simulated", about=about | {"software": software()}, designs=tuple(loaded))
    columns = ["participant", "design", "phase", "block", "trial", "item", "correct", "response"]
    columns += dict.fromkeys(name for design in loaded for name in height_columns(design))
    columns += [f"param_{name}" for name, value in values.items() if isinstance(value, tuple)]

    def parts() -> Iterator[pd.DataFrame]:
        done = 0
        for part in simulate_parts(loaded, model, participants, parameters, seed):
            yield part
            done += len(part["participant"].unique())
            progress(done, participants * len(loaded))

    write_table(folder / "data" / "simulated.csv", record, parts(), columns)
