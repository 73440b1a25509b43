"""What earlier releases stored still opens, and gives the results that it gave then."""

import io
import json
import shutil

import pandas as pd
import pytest
from conftest import ROOT
from desktop import saved
from ibre.analysis import analyse, load_population
from ibre.experiment import load_data
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.runs.records import Record
from ibre.experiment.task.session import Scripted, run_session
from ibre.experiment.task.timeline import timeline_of
from ibre.models import simulate


def stored(tmp_path, version, name):
    return shutil.copytree(ROOT / "tests" / f"format{version}" / name, tmp_path / name)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["study", "simulated", "imported", "export"])
def test_each_kind_of_folder_gives_the_same_results(tmp_path, version, name):
    analysis = analyse(stored(tmp_path, version, name))
    files = list((ROOT / "tests" / f"format{version}" / "results" / name).glob("*.csv"))
    assert files
    for file in files:
        then = pd.read_csv(file).drop(columns="note", errors="ignore")
        now = pd.read_csv(io.StringIO(getattr(analysis, file.stem).to_csv()))[then.columns]
        pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-8)


@pytest.mark.parametrize(
    ("version", "participant", "left_out"),
    [(1, "007", {"007", "008", "try1"}), (2, "010", {"007", "008", "010", "011", "try1"})],
)
def test_the_unfinished_run_resumes_on_its_own_schedule(tmp_path, version, participant, left_out):
    study = stored(tmp_path, version, "study")
    before = saved(study, participant)
    assert dict(load_data(study).left_out).keys() == left_out
    with RunLog.resume(study, participant) as log:
        planned = [trial["item"] for trial in log.plan]
        run_session(log, Scripted([0] * len(planned)))
    after = saved(study, participant)
    pd.testing.assert_frame_equal(after.loc[:9, before.columns], before, check_dtype=False)
    assert list(after["item"]) == planned
    assert (load_data(study).trials["participant"] == participant).sum() == len(planned)


def test_a_population_fit_of_format_2_still_gives_people(tmp_path):
    population = load_population(stored(tmp_path, 2, "simulated") / "fit")
    trials = simulate("ibre-basic", population, participants=5)
    assert trials["param_learning_rate"].nunique() == 5


def test_a_run_of_format_2_gains_no_ready_screen_and_no_jitter():
    content = json.loads(next((ROOT / "tests" / "format2" / "study" / "data").glob("010_*.json")).read_text("utf-8"))
    content["run"]["settings"]["answering"]["by"] = "keys"
    record = Record.model_validate(content)
    timeline = timeline_of(record.session, record.designs[0])
    assert {form.ready for form in timeline.forms} == {None}
    assert {trial.gap_ms for trial in timeline.trials()} == {content["run"]["settings"]["timing"]["gap_ms"]}
