"""Withdrawn people stay out, and an erasure removes all that is theirs and nothing else."""

import shlex
import shutil
import zipfile

import pandas as pd
import pytest
from conftest import ROOT, complete_run, edit_study, make_study
from ibre.analysis import Runner, analyse, fit, trace, write_report
from ibre.experiment import InputError, export_study, load_data, merge_studies, rename, study_status, withdraw
from labs import assert_stops, contents, imported_study, resave, run, sample, study_of

pytestmark = pytest.mark.usefixtures("no_syncs")
OTHERS = ["001", "003", "004", "005", "006"]


def format2(tmp_path, name):
    return shutil.copytree(ROOT / "tests" / "format2" / name, tmp_path / name)


def test_a_withdrawal_holds_after_a_spreadsheet_turns_002_into_2(tmp_path):
    study = imported_study(tmp_path / "study")
    withdraw(study, "002")
    resave(study / "data" / "imported.csv")
    assert sample(study) == OTHERS
    assert len(sample(export_study(study, tmp_path / "export"))) == 5
    withdraw(study, "002", erase=True)
    assert set(pd.read_csv(study / "data" / "imported.csv")["participant"]) == {1, 3, 4, 5, 6}
    assert not study_status(study).problems


@pytest.mark.parametrize("ids", [("01", "001", "3"), ("1", "01", "3"), ("12345678901234567", "2", "3")])
def test_ids_that_a_spreadsheet_has_made_unrecognisable_stop_the_analysis(tmp_path, ids):
    file = imported_study(tmp_path, ids) / "data" / "imported.csv"
    pd.read_csv(file, dtype={"participant": float}).to_csv(file, index=False, float_format="%.6g")
    assert_stops(tmp_path, "imported.csv holds", "backup")


def test_a_withdrawal_that_matches_nobody_in_a_table_of_format_2_stops_everything(tmp_path, ibre):
    study = format2(tmp_path, "imported")
    resave(study / "data" / "imported.csv")
    before = contents(study)
    assert_stops(study, "'002' was withdrawn or renamed", "now has '2'")
    assert "spreadsheet" in ibre("export", study, "--out", tmp_path / "export", fails=True)
    assert "spreadsheet" in ibre("withdraw", study, "002", "--erase", "--yes", fails=True)
    assert contents(study) == before


@pytest.mark.parametrize("change", ["withdraw", "rename"])
def test_a_change_whose_run_has_gone_stops_the_analysis_until_it_is_known_to_be_erased(tmp_path, change):
    study = study_of(tmp_path, "a", "b")
    withdraw(study, "b") if change == "withdraw" else rename(study, "b", "c")
    for path in study.rglob("[bc]_*.*"):
        path.unlink()
    assert_stops(study, "nobody in this study matches")
    withdraw(study, "b" if change == "withdraw" else "c", erase=True)
    assert sample(study) == ["a"]


def test_a_dated_backup_takes_nobody_elses_file_with_it(tmp_path):
    study = study_of(tmp_path)
    (study / "backup").mkdir()
    backups = {}
    for person in ("ann", "bob"):
        file = run(study, person).with_suffix(".csv")
        backups[person] = shutil.copy(file, study / "backup" / f"{file.stem}_20270102.csv")
        shutil.copy(file.with_suffix(".json"), backups[person].with_suffix(".json"))
    (study / "consent-forms_20270102.pdf").write_bytes(b"%PDF")
    before = contents(study)
    withdraw(study, "ann", erase=True)
    gone = before.keys() - contents(study).keys()
    assert len(gone) == 4
    assert all("ann_" in name for name in gone)


def test_only_the_content_of_a_file_makes_it_theirs(tmp_path):
    study = study_of(tmp_path)
    theirs = run(study, "002").with_suffix(".csv")
    other = run(study, "003").with_suffix(".csv")
    (study / ".versions").mkdir()
    renamed = shutil.copy(theirs, study / ".versions" / "tuesday.csv")
    resave(renamed, sep=";")
    pd.read_csv(theirs).to_excel(study / "one.xlsx", index=False)
    misnamed = shutil.copy(other, study / f"{theirs.stem} copy.csv")
    pd.concat(map(pd.read_csv, (theirs, other))).to_excel(study / "both.xlsx", index=False)
    left = withdraw(study, "002", erase=True).may_remain
    assert not renamed.exists()
    assert not (study / "one.xlsx").exists()
    assert set(left) == {misnamed, study / "both.xlsx"}
    assert all(path.exists() for path in left)
    assert sample(study) == ["003"]


@pytest.mark.slow
def test_after_an_erasure_a_search_finds_the_person_only_in_what_was_listed(tmp_path, ibre):
    study = make_study(tmp_path, ["ibre-basic"], questions={"town": {"text": "Where do you live?"}})
    for person in ("ann", "bob", "cat"):
        complete_run(study, person)
    ibre("analyse", study, "--out", study / "before-they-came")
    with complete_run(study, "Zelda7") as log:
        log.update(answers={"town": "Llanfair"})
    ibre("analyse", study, "--out", study / "results")
    ibre("fit", study, "--model", "rescorla-wagner", "--quick", "--workers", 1, "--out", study / "results")
    ibre("trace", study, "--model", "exit", "--population", "defaults", "--out", study / "edited")
    with (study / "edited" / "trace.csv").open("a") as file:
        file.write("my own note\n")
    fit(study, "rescorla-wagner", quick=True, runner=Runner(1, checkpoints=study / "stopped" / ".progress"))
    ibre("predict", study, "--model", "exit", "--out", study / "predicted.csv")
    ibre("export", study, "--out", study / "public")
    edit_study(study, participants={"Zelda7": "had a migraine", "cat": "asleep"})
    with zipfile.ZipFile(study / "old.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(log.path, "record")
    (study / "notes.txt").write_text("zelda7 was late", "utf-16")
    before = contents(study)

    shown = ibre("withdraw", study, "Zelda7", "--erase", "--yes")

    after = contents(study)
    listed = {"edited/trace.csv", "predicted.csv", "public", "old.zip", "notes.txt"}
    deleted, _, left = shown.partition("These were left")
    assert {line[2:].partition(" (")[0] for line in left.splitlines() if line.startswith("- ")} == {
        str(study / name) for name in listed
    }
    for name, raw in after.items():
        if name not in listed and not name.endswith(".change.json"):
            assert not any(word in raw for word in (b"Zelda7", b"Llanfair", b"migraine")), name
    assert not list(study.rglob("*Zelda7*"))
    assert not [name for name in after if name.startswith(("results/", "stopped/"))]
    for name, raw in before.items():
        if name.startswith(("data/Zelda7", "results/", "stopped/", "edited/", "study.toml")) and name not in listed:
            assert str(study / name) in deleted
        else:
            assert after[name] == raw
    assert load_data(study).excluded() == {"cat": "asleep"}


def test_results_of_other_people_with_the_same_ids_are_kept(tmp_path):
    study = imported_study(tmp_path / "study", ["001", "002"])
    other = study_of(tmp_path / "other", "001", "002")
    write_report(study / "other-results", trace(other, "exit", population="defaults"))
    write_report(study / "from-a-frame", trace(load_data(study).trials, "exit", population="defaults"))
    before = contents(study / "other-results")
    withdraw(study, "002", erase=True)
    assert contents(study / "other-results") == before
    assert not (study / "from-a-frame").exists()


def test_a_result_made_after_the_withdrawal_only_loses_the_list_that_names_them(tmp_path):
    study = study_of(tmp_path, "a", "b", "c")
    withdraw(study, "b")
    write_report(study / "results", analyse(study))
    before = contents(study / "results")
    withdraw(study, "b", erase=True)
    assert before.keys() - contents(study / "results").keys() == {"private/left_out.csv"}


def test_erasing_from_a_study_of_format_2_takes_its_results_lock_and_reason(tmp_path):
    study = format2(tmp_path, "study")
    withdraw(study, "003", erase=True)
    assert not (study / "analysis").exists()
    assert not list(study.rglob("003_*"))
    assert not [name for name, raw in contents(study).items() if b"fire alarm" in raw]
    assert sample(study) == ["001", "002", "004", "005", "006", "090"]


def test_erasing_from_a_table_of_format_2_takes_its_fit_and_saved_jobs(tmp_path):
    study = format2(tmp_path, "simulated")
    first, *others = sample(study)
    assert withdraw(study, first, erase=True).may_remain == {}
    assert not (study / "fit").exists()
    assert sample(study) == others


def test_a_merge_does_not_bring_an_erased_reason_back(tmp_path):
    booth = study_of(tmp_path / "booth", "a", "b")
    edit_study(booth, participants={"b": "had a migraine"})
    everyone = shutil.copytree(booth, tmp_path / "everyone")
    withdraw(everyone, "b", erase=True)
    merge_studies([everyone, booth], everyone)
    assert not [name for name, raw in contents(everyone).items() if b"migraine" in raw or b"\nb," in raw]


def test_a_studys_table_given_by_name_keeps_the_exclusion_rule(tmp_path):
    study = imported_study(tmp_path / "study")
    edit_study(study, participants={"002": "asleep"}, last_blocks=3)
    withdraw(study, "003")
    export = export_study(study, tmp_path / "export")
    pd.read_csv(study / "data" / "imported.csv").to_excel(study / "data" / "imported.xlsx", index=False)
    for file in (study / "data" / "imported.csv", study / "data" / "imported.xlsx", *export.glob("data/*.csv")):
        analysis = analyse(file)
        assert sum(map(len, analysis.samples)) == 4
        assert analysis.rule.last_blocks == 3


def test_one_run_given_by_name_is_under_the_rule_and_knows_nothing_of_the_others(tmp_path):
    study = study_of(tmp_path, "gone")
    kept = run(study, "a").with_suffix(".csv")
    excluded = run(study, "b").with_suffix(".csv")
    edit_study(study, participants={"b": "asleep"})
    withdraw(study, "gone")
    assert load_data(kept).excluded() == {}
    with pytest.raises(InputError, match="leaves nobody"):
        analyse(excluded)


def test_the_advice_to_erase_in_a_booth_picks_the_right_person_after_two_ids_were_swapped(tmp_path, ibre):
    booth = study_of(tmp_path / "booth", "001", "002")
    everyone = tmp_path / "everyone"
    merge_studies([booth], everyone)
    for old, new in (("001", "spare"), ("002", "001"), ("spare", "002")):
        rename(everyone, old, new)
    assert "may know them as 002" in ibre("withdraw", everyone, "001", "--erase", "--yes")
    (note,) = merge_studies([booth], everyone).notes
    ibre(*shlex.split(note.split("`")[1])[1:], "--yes")
    assert sample(booth) == ["001"]
    assert merge_studies([booth], everyone).notes == ()
    assert sample(everyone) == ["002"]


def test_an_id_within_a_name_and_an_archive_that_cannot_be_read_are_listed(tmp_path):
    study = study_of(tmp_path, "007", "008")
    for name, text in {"P007.pdf": "", "a.txt": "sub007 late", "b.txt": "1007 0.007", "old.tar.gz": ""}.items():
        (study / name).write_text(text, "utf-8")
    assert {path.name for path in withdraw(study, "007", erase=True).may_remain} == {"P007.pdf", "a.txt", "old.tar.gz"}


def test_a_backup_of_the_whole_study_inside_it_hears_of_a_withdrawal(tmp_path):
    study = study_of(tmp_path / "study", "a", "b")
    shutil.move(shutil.copytree(study, tmp_path / "copy"), study / "backup")
    withdraw(study, "b")
    assert sample(study / "backup") == ["a"]


def test_a_report_hides_a_former_id_in_a_reason(tmp_path):
    study = study_of(tmp_path / "study", "a", "JSmith")
    rename(study, "JSmith", "003")
    edit_study(study, participants={"003": "was typed as JSmith"})
    write_report(tmp_path / "results", analyse(study))
    assert "was typed as […]" in (tmp_path / "results" / "report.html").read_text("utf-8")


def test_a_finished_run_whose_file_is_gone_is_called_missing(tmp_path):
    run(study_of(tmp_path), "a").with_suffix(".csv").unlink()
    assert_stops(tmp_path, "is missing, though its run finished")


def test_an_erasure_lists_a_link_to_a_drive_that_is_not_connected(tmp_path):
    study = study_of(tmp_path / "study", "a", "b")
    try:
        (study / "backup").symlink_to(tmp_path / "drive", target_is_directory=True)
    except OSError:
        pytest.skip("this user may not make links")
    if not (study / "backup").is_symlink():
        pytest.skip("this system does not make links")
    assert withdraw(study, "b", erase=True).may_remain == {study / "backup": "could not be searched"}


def test_a_damaged_workbook_does_not_stop_an_erasure_and_is_listed(tmp_path):
    study = study_of(tmp_path, "ann", "bob")
    workbook = study / "scores.xlsx"
    pd.DataFrame({"score": [1]}).to_excel(workbook)
    raw = workbook.read_bytes()
    last_entry = raw.rindex(b"PK\x01\x02")
    workbook.write_bytes(raw[:last_entry] + b"XX" + raw[last_entry + 2 :])
    assert withdraw(study, "bob", erase=True).may_remain == {workbook: "could not be searched"}


def test_an_erasure_does_not_take_letters_in_a_locks_random_name_for_the_id(tmp_path):
    study = study_of(tmp_path / "study", "a", "b")
    (study / ".locks" / "444a4b3b5fb3f69d.lock").touch()
    assert withdraw(study, "b", erase=True).may_remain == {}
