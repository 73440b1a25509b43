"""`simulate`: the trial table of simulated participants."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...experiment import Design, Designs, check_participants, derive_seed, draw_sample, load_designs
from ...experiment.trials.dataset import SIMULATED_FROM, WHOSE_PARAMETERS
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...experiment.trials.sample import with_designs
from .choosing_people import choose_people
from .model import CHUNK
from .registry import Named
from .simulation import LAPSE_NAME, Parameters, SimulatedPeople, take_part


def simulate_parts(
    designs: Sequence[Design], people: SimulatedPeople, participants: int, seed: int
) -> Iterator[pd.DataFrame]:
    """Yield the table of `simulate`, a few hundred participants at a time."""
    check_participants(participants)
    digits = len(str(participants * len(designs)))
    for index, design in enumerate(designs):
        for start in range(0, participants, CHUNK):
            count = min(CHUNK, participants - start)
            first_number = index * participants + start + 1
            ids = [f"sim{number:0{digits}}" for number in range(first_number, first_number + count)]
            yield _simulated_table(design, people, ids, derive_seed(seed, design.name, start))


def how_simulated(people: SimulatedPeople, designs: Sequence[Design]) -> str:
    """Say whose parameters a simulation had, and what any ratings in it rest on."""
    if not any(design.has_ratings for design in designs):
        return people.whose
    return f"{people.whose} {RATING_ASSUMPTION} The noise in the ratings is assumed too."


def _simulated_table(design: Design, people: SimulatedPeople, ids: Sequence[str], seed: int) -> pd.DataFrame:
    sample = replace(draw_sample(design, len(ids), seed), participants=np.array(ids))
    values, lapse = people.draw(len(ids), seed)
    sample = take_part(sample, partial(people.probabilities, values, lapse), seed)

    drawn = {LAPSE_NAME: lapse}
    for column, parameter in enumerate(people.model.parameters):
        drawn[parameter.name] = values[:, column]
    trial_counts = (sample.slots >= 0).sum(axis=1)
    logged = {f"param_{name}": drawn[name].repeat(trial_counts) for name in people.varying_names()}
    return sample.table().assign(**logged)


def simulate(
    designs: Designs,
    model: Named | SimulatedPeople | None,
    participants: int,
    parameters: Parameters | None = None,
    seed: int = 0,
    *,
    population: str | Path | None = None,
) -> pd.DataFrame:
    """Simulate participants.

    Parameters
    ----------
    designs : one design or several, each a built-in name or a file
    model : a name from `model_names`, ``NAME:ENCODING``, a file or a `Model`; or a population, from
        `ibre.analysis.load_population`. None gives the default model.
    participants : how many in each design
    parameters : values in place of the defaults. ``(low, high)`` is drawn for each person. With a `population`,
        each is one value, which is fixed for everyone.
    seed : fixes every random step
    population : ``reference``, ``dome2025``, ``kruschke2009``, a fit's folder, or ``defaults`` for the model's single
        learner. By default ``reference``; but ``defaults`` on bars, with `parameters`, and for your own model.

    Returns
    -------
    A trial table, which remembers its designs and that it is simulated. Each parameter in which people differ is
    logged as ``param_<name>``, and ``attrs["whose_parameters"]`` says whose parameters they are. A rating is
    the model's probability on the scale, plus noise. Both are our assumptions, which docs/models.md explains.

    Examples
    --------
    >>> trials = simulate("ibre-basic", "adit", 3, {"learning_rate": (0.1, 0.3)})
    >>> trials["param_learning_rate"].nunique()
    3
    """
    loaded = load_designs(designs)
    people = choose_people(loaded, model, parameters, population)
    table = pd.concat(simulate_parts(loaded, people, participants, seed), ignore_index=True)
    table["kind"] = "simulated"
    table.attrs[SIMULATED_FROM] = people.model.label
    table.attrs[WHOSE_PARAMETERS] = how_simulated(people, loaded)
    return with_designs(table, loaded)
