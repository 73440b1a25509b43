"""Whenever a command is stopped, nothing is lost, nobody comes back, and the same command finishes the job."""

import os
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, edit_study
from ibre.experiment import InputError, export_study, load_data, study_status
from labs import contents, imported_study, raw_trials, resave, run, sample, stopped_at_every_write, study_of

pytestmark = pytest.mark.usefixtures("no_syncs")
MAPPING_FILE = """design = "ibre-basic"
[columns]
participant = "participant"
phase = "phase"
trial = "trial"
item = "item"
response = "response"
"""


def outcome(study):
    """Who is analysed, with how many trials; who is excluded; and what is wrong."""
    data = load_data(study)
    return data.trials["participant"].value_counts().to_dict(), data.excluded(), study_status(study).problems


def names(folder):
    """The files and folders, with each change under the name of its action."""
    paths = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if ".locks" not in path.parts]
    return sorted(path.rpartition("-")[0] if path.endswith(".change.json") else path for path in paths)


def may_be_analysed(study):
    """The people whom an analysis or an export would take in. A study that is refused gives nobody."""
    with suppress(InputError):
        data = load_data(study)
        return set(data.participants) - set(data.excluded())
    return set()


@pytest.fixture
def lab(tmp_path):
    lab = tmp_path / "lab"
    study_of(lab / "b1", "a", "b")
    edit_study(lab / "b1", participants={"b": "asleep"})
    study_of(lab / "b2", "c", "d")
    edit_study(lab / "b2", participants={"d": "late"})
    imported_study(lab / "table", ["001", "002", "003"])
    shutil.copytree(ROOT / "tests" / "format2" / "imported", lab / "older")
    raw_trials(["x", "y"]).to_csv(lab / "raw.csv", index=False)
    (lab / "mapping.toml").write_text(MAPPING_FILE, "utf-8")
    return lab


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "init new --design b1/designs/short.toml --seed 1",
        "simulate --design ibre-basic --model exit --participants 2 --out new",
        "import raw.csv --mapping mapping.toml --out new",
        "export b1 --out new --seed 1",
        "merge b1 b2 table --out new",
        "predict b1 --model exit --out new/predicted.csv",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_that_makes_something_new_makes_the_same_after_any_stop(lab, ibre, tmp_path, command):
    before = contents(lab)
    stops = stopped_at_every_write(lab, lambda: ibre(*command.split()), tmp_path)
    assert stops
    for stopped in stops:
        assert may_be_analysed(stopped / "new") in (set(), may_be_analysed(lab / "new"))
        with chdir(stopped):
            ibre(*command.split())
        assert contents(stopped) == contents(lab)
    assert before.items() <= contents(lab).items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "study"),
    [
        ("withdraw b1 b", "b1"),
        ("withdraw b1 b --erase --yes", "b1"),
        ("withdraw table 002 --erase --yes", "table"),
        ("withdraw older 003 --erase --yes", "older"),
        ("rename b1 b z", "b1"),
        ("rename b1 b B", "b1"),
        ("rename table 002 020", "table"),
    ],
)
def test_a_change_to_a_study_leaves_it_readable_and_is_finished_after_any_stop(lab, ibre, tmp_path, command, study):
    before = outcome(lab / study)[:2]
    stops = stopped_at_every_write(lab, lambda: ibre(*command.split()), tmp_path)
    after = outcome(lab / study)
    assert stops
    for stopped in stops:
        assert outcome(stopped / study)[:2] in (before, after[:2])
    for stopped in stops:
        with chdir(stopped):
            ibre(*command.split())
        assert outcome(stopped / study) == after
        assert names(stopped) == names(lab)


@pytest.mark.slow
def test_a_merge_that_adds_to_a_study_is_never_analysed_in_part(lab, ibre, tmp_path):
    command = ["merge", "b2", "table", "--out", "b1"]
    stops = stopped_at_every_write(lab, lambda: ibre(*command), tmp_path)
    assert may_be_analysed(lab / "b1") == {"a", "c", "001", "002", "003"}
    for stopped in stops:
        assert may_be_analysed(stopped / "b1") in (set(), {"a"})
        with chdir(stopped):
            ibre(*command)
        assert contents(stopped) == contents(lab)


@pytest.mark.slow
def test_a_report_that_moves_another_aside_is_finished_after_any_stop(tmp_path, ibre):
    lab = tmp_path / "lab"
    imported_study(lab / "study", ["001", "002"])
    command = ["trace", "study", "--model", "rescorla-wagner", "--population", "defaults"]
    command += ["--first", 1, "--out", "study/results"]
    with chdir(lab):
        ibre("analyse", "study", "--out", "study/results")
    stops = stopped_at_every_write(lab, lambda: ibre(*command), tmp_path)
    for stopped in stops:
        erased = shutil.copytree(stopped, tmp_path / f"erased-{stopped.name}")
        assert "were left" not in ibre("withdraw", erased / "study", "001", "--erase", "--yes")
        assert [name for name in contents(erased) if name.startswith("study/results/") and name.endswith(".csv")] == []
    for stopped in stops[::4]:  # Drawing the figures again takes most of a second.
        with chdir(stopped):
            ibre(*command)
        assert names(stopped) == names(lab)


def test_an_export_takes_a_folder_that_holds_only_what_a_file_manager_left(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / ".DS_Store").touch()
    (tmp_path / "out" / "Thumbs.db").touch()
    assert len(sample(export_study(study_of(tmp_path / "study", "a"), tmp_path / "out"))) == 1


class RandomLab:
    """Does what a lab might, at random, and keeps in plain sets who should be in each study."""

    def __init__(self, root, rng, ibre):
        self.root = root
        self.rng = rng
        self.ibre = ibre
        self.lab = root / "lab"
        self.fresh = (f"{number:03}" for number in range(10, 999))
        study_of(self.lab / "first", "a")
        imported_study(self.lab / "table", ["001", "002", "003"])
        self.people = {"first": {"a"}, "table": {"001", "002", "003"}}
        self.withdrawn = {"first": set(), "table": set()}

    def pick(self, options):
        return sorted(options)[self.rng.integers(len(options))]

    def spelt(self, study, here):
        """One of the ways to type a study's path from the folder `here`, both relative to the lab."""
        plain = os.path.relpath(study, here)
        ways = [plain, f"./{plain}/", "{lab}/" + study]
        if study in self.people:
            ways += [f"{plain}/data/..", f"{plain}/../{study}"]
        return self.pick(ways)

    def expected(self, study):
        return self.people[study] - self.withdrawn[study]

    def command(self, here, words, target):
        """Run a command, stopped at every write, and return the copies of the lab in which it was run again."""

        def run_in(lab):
            with chdir(lab / here):
                self.ibre(*(word.format(lab=lab) for word in words))

        before = {study: contents(self.lab / study) for study in self.people if study != target}
        gone = set(self.withdrawn.get(target, ()))
        stops = stopped_at_every_write(self.lab, lambda: run_in(self.lab), self.root / next(self.fresh))
        for stopped in stops:
            assert not may_be_analysed(stopped / target) & gone
            run_in(stopped)
        for lab in (self.lab, *stops):
            assert {study: contents(lab / study) for study in before} == before
        return [self.lab, *stops]

    def check(self, labs, study):
        for lab in labs:
            assert may_be_analysed(lab / study) == self.expected(study)

    def run(self):
        study = self.pick(self.people)
        person = "p" + next(self.fresh)
        run(self.lab / study, person, last=999)
        self.people[study].add(person)

    def resave(self):
        files = list(self.lab.glob("*/data/**/*.csv"))
        for file in (path for path in files if path.name == "imported.csv" or self.rng.random() < 0.5):
            if "export" not in file.relative_to(self.lab).parts[0]:
                resave(file, sep=self.pick(",;"))

    def withdraw(self, *flags):
        study = self.pick([study for study in self.people if len(self.expected(study)) > 1])
        person = self.pick(self.expected(study))
        here = self.pick([".", *self.people])
        labs = self.command(here, ["withdraw", self.spelt(study, here), person, *flags], study)
        self.withdrawn[study].add(person)
        self.check(labs, study)

    def erase(self):
        self.withdraw("--erase", "--yes")

    def merge(self):
        sources = list(self.rng.permutation(sorted(self.people))[:2])
        out = self.pick([*self.people, "merged" + next(self.fresh)])
        here = self.pick([".", out]) if out in self.people else "."
        paths = [self.spelt(source, here) for source in sources]
        labs = self.command(here, ["merge", *paths, "--out", self.spelt(out, here)], out)
        for facts in (self.people, self.withdrawn):
            facts[out] = facts.get(out, set()).union(*(facts[source] for source in sources))
        self.check(labs, out)

    def export(self):
        study = self.pick([study for study in self.people if self.expected(study)])
        out = "export" + next(self.fresh)
        trials = load_data(self.lab / study).trials
        for lab in self.command(".", ["export", self.spelt(study, "."), "--out", out], out):
            exported = pd.read_csv(Path(lab, out, "data", "study-ibre_data.csv"))
            assert exported["participant"].nunique() == len(self.expected(study))
            assert len(exported) == trials["participant"].isin(self.expected(study)).sum()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_however_paths_are_spelt_tables_are_saved_and_commands_are_stopped_the_sample_is_right(tmp_path, ibre, seed):
    rng = np.random.default_rng(seed)
    lab = RandomLab(tmp_path, rng, ibre)
    for step in ["run", "withdraw", "resave", *rng.permutation(["run", "resave", "erase", "merge", "merge", "export"])]:
        getattr(lab, step)()
    for study in lab.people:
        lab.check([lab.lab], study)
