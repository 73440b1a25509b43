"""A table gives the same result whatever its columns' types, its rows' order and its index."""

import numpy as np
import pandas as pd
import pytest
from ibre.experiment import Dataset, InputError
from ibre.models import get_model, simulate


@pytest.fixture(scope="module")
def trials():
    return simulate(["kalish2001-exp3", "ibre-basic"], "exit", participants=3, seed=4)


def test_numbers_are_read_as_their_text_would_be(trials):
    trials = trials.query("design == 'kalish2001-exp3'")
    as_text = trials.astype(str)
    pd.testing.assert_frame_equal(
        Dataset.from_table(as_text).trials.filter(regex="^(trial|block|height_)"),
        Dataset.from_table(trials).trials.filter(regex="^(trial|block|height_)"),
    )


@pytest.mark.parametrize(
    ("column", "value"), [("trial", -3), ("block", -1), ("height_I1", -0.5), ("height_I1", np.inf)]
)
def test_a_number_that_is_refused_as_text_is_refused_as_a_number(trials, column, value):
    damaged = trials.copy()
    damaged.loc[4, column] = value
    with pytest.raises(InputError, match=f"row 5: {column} "):
        Dataset.from_table(damaged)


def test_predictions_follow_their_rows_in_a_shuffled_table_with_a_repeated_index(trials):
    model = get_model("exit")
    order = np.random.default_rng(0).permutation(len(trials))
    shuffled = trials.iloc[order].set_axis(order % 7)
    predicted = model.predict(shuffled)
    assert list(predicted.index) == list(order % 7)
    np.testing.assert_array_equal(predicted.filter(regex="^p_"), model.predict(trials).filter(regex="^p_").iloc[order])
    from_dataset = model.predict(Dataset.from_table(shuffled))
    np.testing.assert_array_equal(from_dataset.filter(regex="^p_"), predicted.filter(regex="^p_"))


def test_reading_a_table_leaves_it_as_it_was(trials):
    before = trials.copy()
    get_model("exit").predict(trials)
    pd.testing.assert_frame_equal(trials, before)
    assert trials.attrs == before.attrs


def test_two_columns_with_one_meaning_are_refused(trials):
    with pytest.raises(InputError, match="two columns named 'response'"):
        Dataset.from_table(trials.assign(Response="C"))
