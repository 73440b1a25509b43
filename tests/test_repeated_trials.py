"""A kernel that reuses the likelihood of a repeated trial gives what working out every trial gives."""

from dataclasses import replace

import numpy as np
import pytest
from ibre.experiment import KALISH, draw_sample, load_design
from ibre.models import get_model
from ibre.models.core.repeated_trials import first_alike_trials

SETS = 32
"""With so many, all of a kernel's lanes share a person, and so can skip that person's repeats."""


def test_a_repeat_has_the_same_item_and_response_and_no_feedback_since():
    sample = draw_sample(load_design("ibre-basic"), 1, seed=0)
    first, second = np.flatnonzero(sample.structure.is_test)[:2]
    trained = np.flatnonzero(sample.structure.is_training)[0]
    slots = [trained, trained, first, second, first, first, trained, first, first]
    responses = [0, 0, 0, 0, 0, 1, 0, 0, 0]
    short = replace(sample, slots=np.array([slots]), responses=np.array([responses]), logged={})
    assert first_alike_trials(short).tolist() == [[0, 1, 2, 3, 2, 5, 6, 7, 7]]


@pytest.mark.parametrize(
    ("name", "design"),
    [("exit", "ibre-basic"), ("novelty", "ibre-basic"), ("adit", "kruschke1996-exp1"), ("adit:graded", KALISH[1])],
)
def test_likelihoods_equal_those_from_every_trials_probabilities(name, design):
    rng = np.random.default_rng(0)
    model = get_model(name)
    sample = draw_sample(load_design(design), 3, seed=0)
    offered = sample.offered.copy()
    is_test = sample.structure.is_test[sample.slots]
    offered[..., -1] &= ~is_test | (rng.random(is_test.shape) < 0.7)
    responses = (rng.random(offered.shape) * offered).argmax(axis=2)
    sample = replace(sample, responses=responses, logged={**sample.logged, "offered": offered})
    scored = rng.random(sample.slots.shape) < 0.8

    probabilities = model.probabilities(sample, model.vector()).reshape(offered.shape)
    of_responses = np.take_along_axis(probabilities, responses[..., None], axis=2)[..., 0]
    expected = np.log(of_responses, where=scored, out=np.zeros(scored.shape)).sum(axis=1)
    found = model.replay(sample).log_likelihood(np.tile(model.vector(), (SETS, 1)), scored)
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-10)
