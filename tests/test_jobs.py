"""Long work as jobs: saved results, whose they are, and what goes wrong on a worker."""

import importlib
import json
import re
import sys
from dataclasses import replace

import pytest
from distributed import LocalCluster
from ibre.analysis import Runner, fit, load, power
from ibre.experiment import InputError
from toys import Coin, tossers

POWER = ("power", "--design", "ibre-basic", "--model", "rescorla-wagner", "--participants", 5, "--studies", 3)
POWER += ("--population", "defaults")  # One population makes one job.


def saved_results(folder):
    return sorted(folder.glob("*/[0-9]*.json"))


def listed_people(folder):
    return [json.loads((own / "people.json").read_text("utf-8")) for own in sorted(folder.iterdir())]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"\xff\xfe" + content,
        lambda content: b"{}",
        lambda content: content.replace(b'"excluded": 0.0', b'"excluded": 0.5'),
    ],
    ids=["emptied", "cut short", "not text", "other JSON", "another number"],
)
def test_a_damaged_checkpoint_is_worked_out_again(ibre, tmp_path, damage):
    ibre(*POWER, "--workers", 1, "--out", tmp_path)
    tables = {file: file.read_bytes() for file in tmp_path.glob("*.csv")}
    (checkpoint,) = saved_results(tmp_path / ".progress")
    whole = checkpoint.read_bytes()
    assert damage(whole) != whole
    checkpoint.write_bytes(damage(whole))
    ibre(*POWER, "--workers", 1, "--out", tmp_path)
    assert {file: file.read_bytes() for file in tables} == tables
    assert checkpoint.read_bytes() == whole


def test_every_folder_of_a_fit_lists_its_people(tmp_path):
    data = load(tossers(4, 0, 0.5).table())
    fit(data, Coin(), likelihood="table", quick=True, runner=Runner(1, checkpoints=tmp_path))
    lists = listed_people(tmp_path)
    from ibre.experiment.study.provenance import people_in

    assert lists == [sorted(people_in(data))] * 2  # the search, and the checks
    assert all(re.fullmatch("[0-9a-f]{16}", folder.name) for folder in tmp_path.iterdir())


def test_planning_jobs_list_nobody(tmp_path):
    power("ibre-basic", Coin(), 5, studies=2, runner=Runner(1, checkpoints=tmp_path))
    assert listed_people(tmp_path) == [[]]


def test_people_are_listed_before_the_first_result(tmp_path):
    with pytest.raises(ZeroDivisionError):
        Runner(1, checkpoints=tmp_path, people=("ann",)).map("dividing", divmod, [(1, 0)])
    assert listed_people(tmp_path) == [["ann"]]


def test_a_folder_that_is_reused_for_other_people_lists_them_too(tmp_path):
    runner = Runner(1, checkpoints=tmp_path, people=("ann",))
    runner.map("dividing", divmod, [(7, 2)])
    assert replace(runner, people=("bob",)).map("dividing", divmod, [(7, 2)]) == [[3, 1]]
    assert listed_people(tmp_path) == [["ann", "bob"]]


def test_results_whose_list_of_people_is_damaged_are_not_kept(tmp_path):
    done = []
    runner = Runner(1, checkpoints=tmp_path, progress=lambda name, count, total: done.append(count), people=("ann",))
    runner.map("dividing", divmod, [(7, 2)])
    (listing,) = tmp_path.glob("*/people.json")
    listing.write_text("")
    replace(runner, people=("bob",)).map("dividing", divmod, [(7, 2)])
    assert done == [0, 1, 0, 1]
    assert listed_people(tmp_path) == [["bob"]]


@pytest.mark.slow
def test_a_worker_spells_arguments_as_its_caller_does():
    from ibre.cli.flags import as_flag
    from ibre.experiment.errors import SPELLING, argument

    jobs = [("min_accuracy",), ("accuracy_on", "test")]
    earlier = SPELLING.set(as_flag)
    try:
        assert Runner(2).map("spelling", argument, jobs) == ["--min-accuracy", "--accuracy-on test"]
    finally:
        SPELLING.reset(earlier)
    assert Runner(2).map("spelling", argument, jobs) == ["min_accuracy", 'accuracy_on="test"']


@pytest.mark.slow
def test_a_module_that_a_dask_worker_lacks_is_named(tmp_path, monkeypatch):
    source = "from ibre.models import Adit\n\n\nclass Own(Adit):\n    name = 'own'\n"
    (tmp_path / "only_on_this_computer.py").write_text(source, "utf-8")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.syspath_prepend(tmp_path)  # the worker has started already, so it does not get this
        model = importlib.import_module("only_on_this_computer").Own()
        with pytest.raises(InputError, match="lacks a module.*only_on_this_computer.*Install it on every worker"):
            power("ibre-basic", model, 5, studies=2, runner=Runner(scheduler=cluster.scheduler_address))
    del sys.modules["only_on_this_computer"]
