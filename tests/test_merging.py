"""A merge never changes a source, and can be made again and again."""

import shutil
from contextlib import chdir

import pytest
from conftest import RunLog, edit_study, start_run
from ibre.experiment import InputError, export_study, load_data, merge_studies, rename, study_status, withdraw
from labs import SHORT, contents, go, imported_study, run, sample, study_of

pytestmark = pytest.mark.usefixtures("no_syncs")


@pytest.mark.parametrize("here", [".", "../booth1", "data/..", "{absolute}"])
def test_merging_into_this_folder_leaves_the_other_booth_alone_while_it_is_in_use(tmp_path, ibre, here):
    booth1 = study_of(tmp_path / "booth1", "a")
    booth2 = study_of(tmp_path / "booth2", "b")
    here = here.format(absolute=booth1)
    with start_run(booth2, "c"), chdir(booth1):
        before = contents(booth2)
        ibre("merge", here, "../booth2", "--out", here)
        assert contents(booth2) == before
    assert sample(booth1) == ["a", "b"]


def test_merging_into_this_folder_takes_in_an_imported_study(tmp_path, ibre):
    imported_study(tmp_path / "theirs", ["x", "y"])
    with chdir(study_of(tmp_path / "ours", "a")):
        assert "3 runs" in ibre("merge", ".", "../theirs", "--out", ".")
    assert sample(tmp_path / "ours") == ["a", "x", "y"]


@pytest.mark.parametrize("backup", ["backup", "data/old", "backup/data"])
def test_merging_a_backup_inside_the_study_leaves_the_backup(tmp_path, backup):
    study = study_of(tmp_path / "s", "a")
    other = shutil.copytree(study, tmp_path / "other")
    run(other, "b")
    shutil.copytree(other if backup == "backup" else other / "data", study / backup)
    before = contents(study / backup)
    merge_studies([study, study / backup], study)
    assert contents(study / backup) == before
    assert sample(study) == ["a", "b"]


def test_the_same_merge_again_adds_to_the_study_and_keeps_its_withdrawal_and_settings(tmp_path, ibre):
    booths = [study_of(tmp_path / "b1", "a", "b"), study_of(tmp_path / "b2", "c")]
    everyone = tmp_path / "everyone"
    ibre("merge", *booths, "--out", everyone)
    withdraw(everyone, "b")
    edit_study(everyone, seed=77)
    run(booths[1], "d")
    ibre("merge", *booths, "--out", everyone)
    assert sample(everyone) == ["a", "c", "d"]
    assert "seed = 77" in (everyone / "study.toml").read_text("utf-8")


def test_two_imports_are_both_kept_however_often_they_are_merged(tmp_path):
    sources = [imported_study(tmp_path / "one", ["x", "y"]), imported_study(tmp_path / "two", ["z"])]
    for _ in range(2):
        merge_studies(sources, tmp_path / "both")
        assert sample(tmp_path / "both") == ["x", "y", "z"]
        assert len(list((tmp_path / "both" / "data").glob("*.csv"))) == 2


def test_an_export_is_never_added_to(tmp_path):
    study = study_of(tmp_path / "study", "a")
    export = export_study(study, tmp_path / "export")
    before = contents(export)
    with pytest.raises(InputError, match="is an export"):
        merge_studies([study], export)
    assert contents(export) == before


def test_the_rename_of_a_pilot_that_stays_behind_does_not_stop_the_merged_study(tmp_path):
    study = study_of(tmp_path / "study", "a")
    run(study, "try", kind="pilot")
    rename(study, "try", "try2")
    (study / "old").mkdir()
    for path in study.glob("data/try2_*"):
        shutil.move(path, study / "old")
    merge_studies([study], tmp_path / "merged")
    assert sample(tmp_path / "merged") == ["a"]


def conflicted(path):
    return path.with_stem(f"{path.stem} (booth's conflicted copy 2027-01-02)")


def test_a_conflicted_copy_of_one_csv_counts_once(tmp_path):
    study = study_of(tmp_path, "a")
    file = run(study, "b", 3).with_suffix(".csv")
    shutil.copy(file, conflicted(file))
    go(RunLog.resume(study, "b"))
    assert len(load_data(study).trials) == 2 * SHORT.length
    assert not study_status(study).problems
    merge_studies([study], study)
    assert not conflicted(file).exists()


def test_a_conflicted_copy_that_is_the_fuller_one_is_analysed_and_is_not_resumed_over(tmp_path):
    study = study_of(tmp_path)
    file = run(study, "b", 3).with_suffix(".csv")
    three_trials = file.read_bytes()
    go(RunLog.resume(study, "b"), 6)
    file.rename(conflicted(file))
    file.write_bytes(three_trials)
    assert len(load_data(study, include="unfinished").trials) == 6
    with pytest.raises(InputError, match="ibre merge STUDY --out STUDY"):
        RunLog.resume(study, "b")
    merge_studies([study], study)
    with RunLog.resume(study, "b") as log:
        assert log.done == 6


def test_a_conflicted_record_that_is_the_later_one_gives_its_answers(tmp_path):
    study = study_of(tmp_path)
    with start_run(study, "a") as log:
        at_the_start = log.path.read_bytes()
        log.update(answers={"age": "30"})
        go(log)
    log.path.rename(conflicted(log.path))
    log.path.write_bytes(at_the_start)
    assert load_data(study).answers.loc["a", "age"] == "30"


def test_a_conflicted_copy_of_an_imported_table_counts_once_unless_it_differs(tmp_path):
    file = imported_study(tmp_path, ["x", "y"]) / "data" / "imported.csv"
    shutil.copy(file, conflicted(file))
    assert sample(tmp_path) == ["x", "y"]
    conflicted(file).write_bytes(file.read_bytes().replace(b"\ny,", b"\nz,"))
    with pytest.raises(InputError, match="is not a copy"):
        load_data(tmp_path)


def test_another_persons_trials_under_a_known_name_are_not_taken_for_a_copy(tmp_path):
    study = study_of(tmp_path / "study")
    file = run(study, "a").with_suffix(".csv")
    other = study_of(tmp_path / "other")
    shutil.copy(go(start_run(other, "a"), box=1).with_suffix(".csv"), conflicted(file))
    with pytest.raises(InputError, match="has no record"):
        load_data(study)


@pytest.mark.parametrize("name", ["study (conflicted copy 2027-01-02).toml", "study-BOOTH2.toml"])
def test_a_conflicted_study_file_with_other_exclusions_stops_the_analysis(tmp_path, name):
    study = study_of(tmp_path, "a", "b")
    plain = (study / "study.toml").read_bytes()
    (study / name).write_bytes(plain)
    assert sample(study) == ["a", "b"]
    edit_study(study, participants={"b": "asleep"})
    (study / "study.toml").replace(study / name)
    (study / "study.toml").write_bytes(plain)
    with pytest.raises(InputError, match="second study file"):
        load_data(study)
    assert name in study_status(study).problems[0]


def test_a_conflicted_study_file_with_other_settings_stops_a_new_run(tmp_path, ibre):
    study = study_of(tmp_path, "a")
    shutil.copy(study / "study.toml", study / "study 2.toml")
    edit_study(study, feedback_ms=1234)
    assert "differs from study.toml under timing" in ibre("run", study, "--participant", "b", fails=True)
    assert sample(study) == ["a"]
