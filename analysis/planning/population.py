"""Simulated people who differ from each other, as real ones do.

A model's people differ only through their trial orders, so one person's repeated responses to an item are
far less alike than in real data. Our extension adds a personal lean towards one side of each item's
comparison. It is drawn so that the group's mean probabilities stay exactly the model's.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from ...experiment import Design, InputError, Sample, derive_seed, draw_sample, stream
from ...models import Model
from ...models.simulation import Parameters, answered, draw_parameters
from ..scores import Scores
from ..statistics import ratio

REAL_CORRELATION = 0.33
"""Between one person's responses to the conflict item, in real data."""


@dataclass(frozen=True)
class Population:
    """`correlation` is the aim for two responses of one person to a conflict item; 0 adds no lean."""

    model: Model
    parameters: Parameters = field(default_factory=dict)
    correlation: float = REAL_CORRELATION

    def __post_init__(self) -> None:
        if not 0 <= self.correlation <= 0.9:
            raise InputError("--correlation must be from 0 to 0.9.")
        self.model.settle(self.parameters)

    def draw(self, design: Design, people: int, seed: int) -> Sample:
        seed = derive_seed(seed, design.name)
        sample = draw_sample(design, people, seed)
        probabilities = self._probabilities(sample, seed)
        if self.correlation:
            added = max(self.correlation - (own := self.own_correlation(design)), 0) / max(1 - own, 1e-9)
            _lean(sample, probabilities, added, stream(seed, "lean"))
        return answered(sample, probabilities, seed)

    def own_correlation(self, design: Design) -> float:
        """The part that trial orders and parameter ranges already give, from a fixed sample of 64 people."""
        sample = draw_sample(design, 64, 0)
        kinds = sample.structure.of_kind("conflict") or range(len(sample.structure.types))
        person, kind, _, mass = _sides(sample, self._probabilities(sample, 0))
        cells = np.ravel_multi_index((person, kind), (len(sample), len(sample.structure.types)))
        sums = [np.bincount(cells, side).reshape(len(sample), -1)[:, kinds] for side in mass.T]
        shares = sums[1] / np.maximum(sums[0] + sums[1], 1e-300)
        return float(shares.var(axis=0).sum() / max((shares.mean(axis=0) * (1 - shares.mean(axis=0))).sum(), 1e-9))

    def describe(self) -> dict[str, Any]:
        return {
            "model": describe_model(self.model),
            "parameters": dict(self.parameters),
            "correlation": self.correlation,
        }

    def _probabilities(self, sample: Sample, seed: int) -> np.ndarray:
        return self.model.probabilities(sample, draw_parameters(self.model, self.parameters, len(sample), seed))


def describe_model(model: Model) -> dict[str, Any]:
    """Everything about a model that results depend on, as JSON data."""
    return {
        "label": model.label,
        "parameters": [vars(each) for each in model.parameters],
        "fixed": dict(model.fixed),
        "encoding": vars(model.encoding),
        "starts": [dict(each) for each in model.starts],
        "source": model.source,
    }


def observed_correlation(scores: Scores) -> float:
    """The correlation between two of a person's responses to the same conflict item, common or rare."""
    sides = scores.sides()[:, scores.structure.of_kind("conflict")]
    n, rare = sides.sum(axis=2), sides[..., 1]
    pairs = (n * (n - 1)).sum(axis=0)
    mean, both = ratio((rare * (n - 1)).sum(axis=0), pairs), ratio((rare * (rare - 1)).sum(axis=0), pairs)
    return float(ratio(np.array((both - mean**2).sum()), np.array((mean * (1 - mean)).sum())))


def _sides(sample: Sample, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each test trial: its person, its item type, each outcome's side (outcomes x 2), and each side's mass."""
    structure = sample.structure
    person, trial = np.nonzero(structure.is_test[sample.slots])
    slots = sample.slots[person, trial]
    member = structure.sides()[structure.type[slots, None], structure.role[slots, :-1]]
    mass = np.einsum("tk,tks->ts", probabilities[structure.is_test[sample.slots].ravel()], member)
    return person, structure.type[slots], member, mass


def _lean(sample: Sample, probabilities: np.ndarray, correlation: float, rng: np.random.Generator) -> None:
    """Shift each person's share on the probit scale, in place. All conflict items share one lean."""
    person, kind, member, mass = _sides(sample, probabilities)
    leans = rng.standard_normal((len(sample), len(sample.structure.types)))
    conflict = sample.structure.of_kind("conflict")
    leans[:, conflict] = leans[:, conflict[:1]]
    latent = math.sin(math.pi * correlation / 2)  # gives exactly this correlation at a share of one half
    share = (mass[:, 1] / mass.sum(axis=1).clip(min=1e-300)).clip(1e-12, 1 - 1e-12)
    moved = special.ndtr((special.ndtri(share) + math.sqrt(latent) * leans[person, kind]) / math.sqrt(1 - latent))
    factors = np.column_stack([(1 - moved) / (1 - share), moved / share])
    probabilities[sample.structure.is_test[sample.slots].ravel()] *= 1 + np.einsum("tks,ts->tk", member, factors - 1)
