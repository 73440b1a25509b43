"""How kernels are called: at any width, and so that Ctrl-C can stop them."""

from dataclasses import replace

import numpy as np
import pytest
from ibre.experiment import draw_sample, load_design
from ibre.models import get_model
from ibre.models.core import learner_replay
from ibre.models.engine import machine


def replay_and_values(name, people, sets):
    model = get_model(name)
    sample = draw_sample(load_design("kruschke1996-exp1"), people, seed=1)
    rng = np.random.default_rng(2)
    sample = replace(sample, responses=rng.integers(4, size=sample.slots.shape))
    values = [parameter.from_unit(rng.uniform(0.1, 0.7, (people, sets))) for parameter in model.parameters]
    return model.replay(sample), np.stack(values, axis=-1)


@pytest.mark.parametrize("name", ["exit", "novelty"])
@pytest.mark.parametrize("lanes", [16, 32])
def test_a_wide_kernel_gives_the_same_numbers_as_a_narrow_one(name, lanes, monkeypatch):
    replay, values = replay_and_values(name, people=3, sets=37)  # so some vectors hold two people, and one is not full
    cells = np.broadcast_to(np.arange(4), (*replay.shown.shape, 4))
    monkeypatch.setattr(learner_replay, "lanes_for", lambda sets, cues: 8)
    likelihoods = replay.log_likelihood(values, replay.shown)
    sums = replay.sums(values, cells, 4)
    monkeypatch.setattr(learner_replay, "lanes_for", lambda sets, cues: lanes)
    np.testing.assert_allclose(replay.log_likelihood(values, replay.shown), likelihoods, rtol=1e-12)
    np.testing.assert_allclose(replay.sums(values, cells, 4), sums, rtol=1e-12)


def test_a_long_call_gives_the_same_numbers_as_a_short_one(monkeypatch):
    replay, values = replay_and_values("exit", people=2, sets=8)
    expected = replay.log_likelihood(values, replay.shown)
    monkeypatch.setattr(machine, "_LONG_CALL", 0)
    np.testing.assert_array_equal(replay.log_likelihood(values, replay.shown), expected)


def test_after_ctrl_c_a_kernel_does_no_more_trials(monkeypatch):
    """The kernel is held back until the interruption has come, so that no timing decides the result."""
    replay, values = replay_and_values("exit", people=2, sets=8)
    seen = {}
    call = machine.Kernel.__call__

    class HeldBack(machine.ThreadPoolExecutor):
        def submit(self, function, *arguments):
            seen["start"] = lambda: function(*arguments)
            raise KeyboardInterrupt

        def __exit__(self, *error):
            seen["start"]()

    def spy(kernel, arrays, *others):
        seen["log_likelihood"] = arrays["log_likelihood"]
        call(kernel, arrays, *others)

    monkeypatch.setattr(machine, "_LONG_CALL", 0)
    monkeypatch.setattr(machine, "ThreadPoolExecutor", HeldBack)
    monkeypatch.setattr(machine.Kernel, "__call__", spy)
    with pytest.raises(KeyboardInterrupt):
        replay.log_likelihood(values, replay.shown)
    assert not seen["log_likelihood"].any()
