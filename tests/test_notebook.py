"""The Python functions as someone calls them from a notebook, slips included."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from ibre.analysis import Runner, analyse, fit, power, trace, write_report
from ibre.experiment import InputError, export_study, init_study, load_data, load_design, merge_studies
from ibre.models import Adit, get_model, simulate
from ibre.models.core.simulation import GivenParameters

FILE = ROOT / "docs" / "examples" / "my_design.toml"
HERE = Runner(workers=1)
FAST = {"likelihood": "table", "quick": True, "runner": HERE}


@pytest.fixture(scope="module")
def trials():
    return simulate(FILE, "adit", 4)


@pytest.mark.parametrize("design", [FILE, str(FILE), load_design(FILE)], ids=["path", "text", "design"])
def test_one_thing_will_do_where_several_can_be_given(design, tmp_path):
    one = power(design, "adit", 12, studies=5, correlation=0, runner=HERE)
    listed = power([FILE], "adit", np.array([12]), studies=5, correlation=0, runner=HERE)
    pd.testing.assert_frame_equal(one.power, listed.power)
    merge_studies(str(init_study(tmp_path / "study", design)), tmp_path / "all")
    assert [load_design(each).name for each in (tmp_path / "all").rglob("*.toml") if each.stem != "study"] == [
        "seven-to-one"
    ]


@pytest.mark.parametrize(
    "call",
    [
        analyse,
        lambda table, **given: fit(table, "adit", **FAST, **given),
        lambda t, **given: trace(t, "adit", population="defaults", **given),
    ],
    ids=["analyse", "fit", "trace"],
)
def test_the_argument_that_a_message_names_puts_things_right(call, trials, tmp_path):
    trials.to_csv(tmp_path / "bare.csv")
    with pytest.raises(InputError, match="give its file with designs"):
        call(tmp_path / "bare.csv")
    assert len(call(tmp_path / "bare.csv", designs=FILE).data.participants) == 4


def test_power_takes_the_rule_as_its_messages_name_it():
    with pytest.raises(InputError, match="plan with min_accuracy=0"):
        power(FILE, "rescorla-wagner", 10, parameters={"learning_rate": 0.01}, min_accuracy=0.9, runner=HERE)


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda trials: analyse("nowhere", design=FILE), "argument of analyse 'design'. Did you mean 'designs'?"),
        (lambda trials: fit(trials, "adit", likelihod="table"), "Did you mean 'likelihood'?"),
        (lambda trials: power(FILE, min_acuracy=0.5), "Did you mean 'min_accuracy'?"),
        (lambda trials: trace(FILE, "exit"), "For a design, simulate people first"),
        (lambda trials: fit(trials, []), "at least one model"),
        (lambda trials: fit(trials, "adit", bootstrap=-1), "cannot be negative"),
        (lambda trials: simulate(FILE, analyse(trials), 2), "Analysis is no model"),
        (
            lambda trials: power(FILE, GivenParameters(get_model("adit")), population="reference"),
            "leave out population",
        ),
    ],
)
def test_a_slip_gets_advice(slip, advice, trials):
    with pytest.raises(InputError, match=re.escape(advice)):
        slip(trials)


def test_a_models_class_and_the_path_of_its_file_stand_for_it(trials):
    pd.testing.assert_frame_equal(simulate(FILE, Adit, 4), trials)
    assert get_model(ROOT / "docs" / "examples" / "novel_exit.py").name == "novel-exit"


def test_a_table_and_a_folder_can_be_exported_as_they_are(trials, tmp_path):
    again = export_study(export_study(trials, tmp_path / "first"), tmp_path / "second")
    assert sorted(load_data(again).trials["response"]) == sorted(trials["response"])


def test_a_dataframe_leaves_out_pilots_as_its_file_does(trials, tmp_path):
    mixed = trials.assign(kind=np.where(trials["participant"] == "sim1", "pilot", "person")).set_axis([0] * len(trials))
    mixed.to_csv(tmp_path / "mixed.csv", index=False)
    for source in (mixed, tmp_path / "mixed.csv"):
        data = load_data(source, FILE)
        assert data.participants == ["sim2", "sim3", "sim4"]
        assert data.left_out == (("sim1", "pilot"),)
        assert len(load_data(source, FILE, include="pilot").participants) == 4


def test_what_a_cell_ends_on_is_short_and_says_what_it_is(trials, tmp_path):
    report = write_report(tmp_path, analyse(trials))
    assert report.findings[0] in repr(report)
    assert len(repr(report)) < 400
    assert "<img" in report._repr_html_()
    assert "write_report" not in report._repr_html_()
    assert repr(get_model("rescorla-wagner")).startswith("<Model rescorla-wagner: learning_rate=0.")
