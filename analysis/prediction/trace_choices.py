"""A trace's choices at test, beside the participants' own and beside what `fit` predicts.

A trace gives each person parameters that were estimated from their own responses. `fit` reports what its population
predicts for new people, of whom it knows nothing. If the participants did come from that population, the two agree on
average. Where the population misses the data, the trace lies nearer to them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment import Sample
from ...models.core.population import Population
from ..fitting.likelihood import Target
from ..fitting.model_checks import check_fits
from ..jobs import Runner
from ..statistics import ratio
from .parameter_sources import AssignedParameters


def compare_choices(
    samples: Sequence[Sample], assigned: AssignedParameters, quick: bool, seed: int, runner: Runner
) -> pd.DataFrame:
    """Make the table `Trace.trace_choices`. It is empty unless people have their own estimates, and chose at test."""
    population = assigned.source
    tested = [sample for sample in samples if Target(sample).counts().any()]
    if not (tested and assigned.estimated and isinstance(population, Population)):
        return pd.DataFrame()
    _, simulations = check_fits([population], tested, seed, quick, runner)
    tables = []
    for sample, own in zip(samples, assigned.by_sample, strict=True):
        simulation = simulations.get((population.model.label, sample.name))
        if simulation:
            probabilities = population.probabilities(own.values, own.lapse, sample)
            tables.append(_shares(sample, _expected_counts(sample, probabilities), np.array(simulation["counts"])))
    return pd.concat(tables, ignore_index=True)


def _expected_counts(sample: Sample, probabilities: np.ndarray) -> np.ndarray:
    """Add up the probabilities (trials x outcomes) on the test trials that were answered, as item types x roles."""
    structure = sample.structure
    is_answered = Target(sample).scored("table")
    slots = sample.slots[is_answered]
    counts = np.zeros((len(structure.types), len(structure.roles) + 1))
    cells = (structure.type[slots, None], structure.role[slots, :-1])
    np.add.at(counts, cells, probabilities[is_answered[sample.slots >= 0]])
    return counts[:, :-1]  # the last role is that of no response


def _shares(sample: Sample, traced: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Make one condition's rows, from counts as item types x roles."""
    structure = sample.structure
    observed = Target(sample).counts()
    items, roles = np.nonzero(structure.possible_roles() & observed.any(axis=1, keepdims=True))
    table = pd.DataFrame({"item": np.array(structure.type_names)[items], "role": np.array(structure.roles)[roles]})
    for name, counts in {"observed": observed, "traced": traced, "predicted": predicted}.items():
        table[name] = ratio(counts, counts.sum(axis=1, keepdims=True))[items, roles]
    return table.assign(condition=sample.name)
