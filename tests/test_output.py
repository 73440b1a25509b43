"""Output folders, saved jobs and clusters: nothing stale, nothing lost, and no late refusal."""

import os
from contextlib import contextmanager

import pandas as pd
import pytest
from ibre.analysis import Runner, jobs
from ibre.analysis.planning import simulated_study as rehearsal
from ibre.analysis.report import output_folder as output
from ibre.analysis.report.page import Report
from ibre.experiment import InputError, load_data
from ibre.models import get_model
from ibre.models.core.simulation import GivenParameters
from labs import stopped_at_every_write

SIMULATE = ("simulate", "--design", "ibre-basic", "--model", "adit", "--participants")


def report(command, *tables, value=1):
    frames = {name: pd.DataFrame({"value": [value]}) for name in tables}
    return Report(command, f"{command} {value}", "", [], [], frames, {}, files={"screens/first.png": b"\x89PNG"})


def names(folder):
    return sorted(path.name for path in folder.glob("*.csv"))


def test_a_second_command_sets_the_firsts_tables_aside_with_their_report(tmp_path):
    output.save(report("fit", "fits", "shared"), tmp_path)
    (tmp_path / "mine.csv").write_text("mine", "utf-8")
    page = (tmp_path / "report.html").read_bytes()
    output.save(report("analyse", "transfer", "shared", value=2), tmp_path)
    assert names(tmp_path) == ["mine.csv", "shared.csv", "transfer.csv"]
    assert names(tmp_path / "earlier-fit") == ["fits.csv", "shared.csv"]
    assert (tmp_path / "earlier-fit" / "report.html").read_bytes() == page != (tmp_path / "report.html").read_bytes()
    assert (tmp_path / "screens" / "first.png").read_bytes() == b"\x89PNG"


@pytest.mark.parametrize("name", ["report.html", "fits.csv", "own.csv"])
def test_a_clash_is_found_before_the_work(tmp_path, ibre, monkeypatch, name):
    if name == "own.csv":
        output.save(report("fit", "own"), tmp_path)
    (tmp_path / name).write_text("mine", "utf-8")
    monkeypatch.setattr(Runner, "map", lambda *_: pytest.fail("the work began"))
    assert f"{name} was not made by ibre" in ibre("fit", "published:kalish2001", "--out", tmp_path, fails=True)


@pytest.mark.parametrize("first", ["fit", "analyse"])
def test_an_interruption_at_any_write_never_blocks_the_retry(tmp_path, first):
    out = tmp_path / "out"
    output.save(report(first, "a", "old"), out)
    stops = stopped_at_every_write(out, lambda: output.save(report("fit", "a", "b", value=2), out), tmp_path)
    assert len(stops) > 5
    for stopped in stops:
        output.check_folder(stopped)
        output.save(report("fit", "a", "c", value=3), stopped)
        assert names(stopped) == ["a.csv", "c.csv"]
        assert not list(stopped.rglob("*.tmp"))
        assert [names(folder) for folder in stopped.glob("earlier-*")] == [["a.csv", "old.csv"]] * (first != "fit")


def test_an_interrupted_simulation_leaves_nothing(tmp_path, ibre):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rehearsal.simulate_study(
            tmp_path / "s", ["ibre-basic"], GivenParameters(get_model("adit")), 2, progress=interrupt
        )
    ibre(*SIMULATE, 2, "--out", tmp_path / "s")
    before = sorted(tmp_path.rglob("*"))
    assert "already holds" in ibre(*SIMULATE, 2, "--out", tmp_path / "s", fails=True)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 4000), ("MAX_BYTES", 200_000)])
def test_simulate_refuses_what_could_not_be_read_and_names_a_size_that_can(tmp_path, ibre, monkeypatch, limit, value):
    monkeypatch.setattr(rehearsal, limit, value)
    message = ibre(*SIMULATE, 100_000, "--out", tmp_path / "s", fails=True)
    assert "too many to analyse" in message
    assert not (tmp_path / "s").exists()
    ibre(*SIMULATE, message.rstrip(".").split()[-1], "--out", tmp_path / "s")
    size = len(load_data(tmp_path / "s").trials)
    size = size if limit == "MAX_ROWS" else (tmp_path / "s" / "data" / "simulated.csv").stat().st_size
    assert 0.8 * value < size <= value


def test_saved_jobs_are_not_reused_for_another_class_of_the_same_name(tmp_path):
    base = type(get_model("adit"))

    class First(base):
        def answer(self):
            return 1

    class Second(base):
        def answer(self):
            return 2

    First.__name__ = First.__qualname__ = Second.__name__ = Second.__qualname__ = "Mine"
    calls = []

    def job(models):
        calls.append(models)
        return models["only"].answer()

    runner = Runner(workers=1, checkpoints=tmp_path)
    assert [runner.map("job", job, [({"only": each()},)])[0] for each in (First, Second, First)] == [1, 2, 1]
    assert len(calls) == 2


@contextmanager
def cluster(workers):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local.scheduler_address


@pytest.mark.slow
def test_a_cluster_with_no_worker_says_so_and_one_worker_does_the_work(monkeypatch):
    monkeypatch.setattr(jobs, "WORKER_WAIT_S", 0.2)
    with cluster(0) as address, pytest.raises(InputError, match="no worker"):
        Runner(scheduler=address).map("job", os.getpid, [()])
    monkeypatch.undo()
    with cluster(1) as address:
        assert os.getpid() not in Runner(scheduler=address).map("job", os.getpid, [(), (), ()])
