"""Who is in the sample: folders as labs leave them, withdrawing, renaming and merging."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, edit_study, make_study, start_run
from ibre.experiment import InputError, load_data, merge_studies, rename, study_status, withdraw
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.settings.study_file import read_settings, write_excluded
from ibre.experiment.task.session import Scripted, run_session
from labs import SHORT, assert_stops, contents, go, move, run, sample, study_of

STORED = ROOT / "tests" / "format1"


pytestmark = pytest.mark.usefixtures("no_syncs")


@pytest.mark.parametrize("place", ["data/withdrawn", "data 2", "data/booth/data", "old-pilot/data"])
def test_a_run_that_is_near_the_data_but_not_in_it_stops_with_its_name(tmp_path, place):
    study = study_of(tmp_path / "study", "a")
    if place.startswith("old-pilot"):
        study_of(study / "old-pilot")
    path = run(study, "b")
    move(path, study / place)
    assert_stops(study, path.stem, "unclear")
    withdrawn = shutil.copytree(study, tmp_path / "other")
    withdraw(withdrawn, "b")
    assert sample(withdrawn) == ["a"]
    assert not study_status(withdrawn).problems
    merge_studies([study, study / place], study)
    assert sample(study) == ["a", "b"]
    assert not study_status(study).problems


def test_a_data_folder_without_its_study_file_is_not_dropped(tmp_path):
    study_of(tmp_path / "all" / "one", "a")
    (study_of(tmp_path / "all" / "two", "b") / "study.toml").unlink()
    assert_stops(tmp_path / "all", "two", "unclear")
    merge_studies([tmp_path / "all" / "one", tmp_path / "all" / "two"], tmp_path / "merged")
    assert sample(tmp_path / "merged") == ["a", "b"]


def test_a_linked_study_is_followed_and_a_broken_link_is_named(tmp_path):
    study_of(tmp_path / "all" / "one", "a")
    try:
        (tmp_path / "all" / "two").symlink_to(study_of(tmp_path / "drive", "b"), target_is_directory=True)
        (tmp_path / "drive" / "circle").symlink_to(tmp_path / "all", target_is_directory=True)
    except OSError:
        pytest.skip("this user may not make links")
    if not (tmp_path / "all" / "two").is_dir():
        pytest.skip("this system does not make links")
    assert sample(tmp_path / "all") == ["a", "b"]
    shutil.rmtree(tmp_path / "drive")
    assert_stops(tmp_path / "all", "two is a link that leads nowhere")


@pytest.mark.parametrize(("name", "cause"), [(".b_1a2b3c4d.json.icloud", "iCloud"), ("booth.lnk", "shortcut")])
def test_a_stand_in_for_data_that_is_elsewhere_stops(tmp_path, name, cause):
    (study_of(tmp_path, "a") / "data" / name).touch()
    assert_stops(tmp_path, cause)


def test_backups_rehearsals_and_results_inside_a_study_change_nothing(tmp_path):
    study = study_of(tmp_path, "a")
    move(run(study, "b", 3), study / "backup", shutil.copy)
    go(RunLog.resume(study, "b"))
    shutil.copytree(STORED / "simulated", study / "rehearsal")
    shutil.copytree(STORED / "export", study / "shared")
    (study / "notes.json").write_text('{"format": 1}', "utf-8")
    data = load_data(study)
    assert data.participants == ["a", "b"]
    assert data.left_out == (("simulated.csv", "simulated"),)
    status = study_status(study)
    assert not status.problems
    assert ".csv is a further copy of a run" in status.notes[0]
    assert "export" in status.notes[1]


def test_a_fuller_copy_beside_the_data_is_not_passed_over(tmp_path):
    study = study_of(tmp_path / "study", "a")
    run(study, "b", 3)
    go(RunLog.resume(shutil.copytree(study, tmp_path / "booth"), "b"))
    shutil.copytree(tmp_path / "booth" / "data", study / "data 2")
    assert_stops(study, "is a fuller copy of")


def test_a_withdrawal_holds_everywhere_and_an_older_copy_cannot_undo_it(tmp_path, ibre):
    study = study_of(tmp_path / "study", "a", "007")
    older = shutil.copytree(study, tmp_path / "older")
    assert "leading zeros" in ibre("withdraw", study, "7", fails=True)
    ibre("withdraw", study, "007", "--reason", "asked by letter")
    (kept,) = (study / "data" / "withdrawn").glob("*.csv")
    assert kept.read_bytes() == (older / "data" / kept.name).read_bytes()
    assert not list(study.glob("data/007*.csv"))
    assert "007: withdrawn: asked by letter" in ibre("status", study)
    assert load_data(study).left_out == (("007", "withdrawn"),)
    assert "withdrawn" in ibre("analyse", kept, "--out", tmp_path / "results", fails=True)
    with pytest.raises(InputError, match="was withdrawn"):
        start_run(study, "007")
    ibre("merge", older, study, "--out", tmp_path / "merged")
    ibre("export", tmp_path / "merged", "--out", tmp_path / "export")
    shutil.copytree(older, study, dirs_exist_ok=True)
    assert [len(sample(each)) for each in (study, tmp_path / "merged", tmp_path / "export")] == [1, 1, 1]


def test_erasing_asks_and_then_leaves_no_trial_in_any_copy_or_backup(tmp_path, ibre, monkeypatch):
    study = study_of(tmp_path / "study", "a")
    file = run(study, "b", 3).with_suffix(".csv")
    file.write_bytes(file.read_bytes() + b"b,cut")
    go(RunLog.resume(study, "b"))
    shutil.copytree(study / "data", study / "backup")
    shutil.copy(file, study / f"{file.stem} (1).xlsx")
    booth, before = shutil.copytree(study, tmp_path / "booth"), contents(study)
    assert "--yes" in ibre("withdraw", study, "b", "--erase", fails=True)
    monkeypatch.setattr("builtins.input", lambda _: "")
    ibre("withdraw", study, "b", "--erase", fails=True)
    assert contents(study) == before
    monkeypatch.setattr("builtins.input", lambda _: "y")
    assert ".bak" in ibre("withdraw", study, "b", "--erase")
    merge_studies([booth, study], tmp_path / "merged")
    for folder in (study, tmp_path / "merged"):
        assert not [path for path, raw in contents(folder).items() if b"\nb," in raw or file.stem in path]
        assert load_data(folder).left_out == (("b", "withdrawn, and erased"),)
    shutil.copytree(booth, study, dirs_exist_ok=True)
    assert sample(study) == ["a"]
    assert "--erase again" in study_status(study).problems[0]


def test_a_withdrawn_id_that_turns_up_on_another_computer_is_a_question(tmp_path):
    withdraw(study_of(tmp_path / "one", "a", "b"), "b")
    study_of(tmp_path / "two", "B")
    assert_stops(tmp_path, "'b' was withdrawn", "another run")
    rename(tmp_path, "b", "c")
    assert sample(tmp_path) == ["a", "c"]


def test_a_running_person_cannot_be_withdrawn_or_renamed(tmp_path):
    with start_run(study_of(tmp_path), "a"):
        for change in (lambda: withdraw(tmp_path, "a", erase=True), lambda: rename(tmp_path, "a", "b")):
            with pytest.raises(InputError, match="right now"):
                change()


def test_people_in_an_imported_table_can_be_renamed_withdrawn_and_erased(tmp_path):
    study, older = (shutil.copytree(STORED / "imported", tmp_path / name) for name in ("study", "older"))
    first, second, third = sample(study)
    rename(study, first, "x")
    withdraw(study, second)
    assert sample(study) == [third, "x"]
    edited = shutil.copytree(study, tmp_path / "edited") / "data" / "imported.csv"
    pd.read_csv(edited).assign(response="C").to_csv(edited, index=False)
    assert sample(edited) == [third, "x"]
    withdraw(study, second, erase=True)
    merge_studies([older, study], tmp_path / "merged")
    for folder in (study, tmp_path / "merged"):
        assert sample(folder) == [third, "x"]
        assert not study_status(folder).problems
        assert second not in set(pd.read_csv(folder / "data" / "imported.csv")["participant"])


def test_a_rename_reaches_the_files_and_the_rule_and_frees_the_old_id(tmp_path, ibre):
    study = study_of(tmp_path / "study", "a", "070")
    write_excluded(study, {"070": "fire alarm"})
    comments = (study / "study.toml").read_text("utf-8").count("#")
    older, before = shutil.copytree(study, tmp_path / "older"), load_data(study).trials
    assert "already used" in ibre("rename", study, "070", "A", fails=True)
    ibre("rename", study, "070", "007")
    pd.testing.assert_frame_equal(load_data(study).trials, before.replace({"participant": {"070": "007"}}))
    assert set(pd.read_csv(next(study.glob("data/007_*.csv")), dtype=str)["participant"]) == {"007"}
    assert (study / "study.toml").read_text("utf-8").count("#") == comments
    run(study, "070")
    merge_studies([older, study], tmp_path / "merged")
    for folder in (study, tmp_path / "merged", tmp_path):
        data = load_data(folder)
        assert data.participants == ["007", "070", "a"]
        assert data.excluded() == {"007": "fire alarm"}
    shown = ibre("status", study)
    assert "070 was renamed to 007" in shown
    assert "007: excluded: fire alarm" in shown


@pytest.mark.parametrize(
    "rule",
    [
        '[exclusion]\nparticipants = { b = "kept", 070 = "asleep" }',
        '[exclusion.participants]\n"070" = "asleep"\nb = "kept"',
        '[exclusion]\nparticipants.070 = "asleep"\nparticipants.b = "kept"\nlast_blocks = 5',
    ],
)
def test_the_rule_is_rewritten_however_it_was_typed(tmp_path, rule):
    (tmp_path / "study.toml").write_text(f'designs = ["ibre-basic"]\n{rule}\n', "utf-16", newline="\r\n")
    write_excluded(tmp_path, {"007": "asleep", "b": "kept"})
    assert read_settings(tmp_path).exclusion.participants == {"007": "asleep", "b": "kept"}


def test_two_people_with_one_id_are_refused_until_one_is_renamed(tmp_path):
    one, two = study_of(tmp_path / "one", "p1"), study_of(tmp_path / "two", "p1")
    write_excluded(one, {"p1": "asleep"})
    with pytest.raises(InputError, match="'p1' is used more than once"):
        merge_studies([one, two], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
    with pytest.raises(InputError, match="more than one run"):
        rename(tmp_path, "p1", "p2")
    rename(tmp_path, next(two.glob("data/*.csv")).name, "p2")
    merge_studies([two, one], tmp_path / "merged")
    assert sample(tmp_path / "merged") == ["p1", "p2"]
    assert load_data(tmp_path / "merged").excluded() == {"p1": "asleep"}


def test_an_id_edited_by_hand_in_one_copy_never_counts_twice(tmp_path):
    one = study_of(tmp_path / "one", "a")
    (path,) = shutil.copytree(one, tmp_path / "two").glob("data/*.json")
    record = json.loads(path.read_text("utf-8"))
    record["run"]["participant"] = "b"
    path.write_text(json.dumps(record), "utf-8")
    assert_stops(tmp_path, "one run under two IDs")
    rename(tmp_path, path.stem, "b")
    assert sample(tmp_path) == ["b"]


def test_renames_that_disagree_are_a_conflict(tmp_path):
    one = study_of(tmp_path / "one", "a")
    two = shutil.copytree(one, tmp_path / "two")
    rename(one, "a", "b"), rename(two, "a", "c")
    assert_stops(tmp_path, "renamed to 'b' in one place, and to 'c'")
    rename(two, "c", "b")
    assert sample(tmp_path) == ["b"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_fuller_copy_wins_in_either_order_and_the_sources_stay_as_they_were(tmp_path, order):
    older = study_of(tmp_path / "in" / "older")
    run(older, "a", 4)
    newer = shutil.copytree(older, tmp_path / "in" / "newer")
    go(RunLog.resume(newer, "a"))
    (file,) = older.glob("data/*.csv")
    pd.read_csv(file).assign(onset_utc="31.12.2026 12:00").to_csv(file, sep=";", index=False)
    (newer / "pictures").mkdir(), (newer / "pictures" / "cat.png").write_bytes(b"cat")
    before = contents(tmp_path / "in")
    merge_studies([older, newer][::order], tmp_path / "merged")
    assert len(load_data(tmp_path / "merged").trials) == SHORT.length
    assert contents(tmp_path / "in") == before
    assert (tmp_path / "merged" / "pictures" / "cat.png").exists()
    with pytest.raises(InputError, match="not empty"):
        merge_studies([older], newer / "pictures")
    run(tmp_path / "merged", "b")


@pytest.mark.parametrize("box", [0, 1])
def test_a_run_that_was_resumed_in_two_places_is_refused(tmp_path, box):
    one = study_of(tmp_path / "one")
    run(one, "a", 4)
    go(RunLog.resume(shutil.copytree(one, tmp_path / "two"), "a"), box=box)
    go(RunLog.resume(one, "a"), 6)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="differ from trial 5 on"):
        merge_studies([one, tmp_path / "two"], one)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
def test_a_run_is_read_whatever_its_line_ends_have_become(tmp_path, line_end):
    file = run(study_of(tmp_path), "a").with_suffix(".csv")
    file.write_bytes(file.read_bytes().replace(b"\n", line_end))
    assert len(load_data(tmp_path).trials) == SHORT.length


def test_a_run_that_lacks_only_its_last_trial_is_unfinished(tmp_path):
    study = study_of(tmp_path, "a")
    run(study, "b", SHORT.length - 1)
    assert load_data(study).left_out == (("b", f"unfinished: {SHORT.length - 1} of {SHORT.length} trials"),)


@pytest.mark.parametrize("key", [{"min_accuracy": 0.5}, {"last_blocks": 2}, {"missing": '"keep"'}])
def test_studies_side_by_side_must_agree_on_exclusions(tmp_path, key):
    edit_study(shutil.copytree(study_of(tmp_path / "a", "p1"), tmp_path / "b"), **key)
    assert_stops(tmp_path, "different [exclusion] settings")


def test_an_excluded_id_that_nobody_has_is_a_problem(tmp_path):
    write_excluded(study_of(tmp_path, "007"), {"7": "asleep"})
    assert "'7', who is not in these data" in study_status(tmp_path).problems[0]


def test_status_shows_someone_at_chance_who_is_too_fast(tmp_path, ibre):
    study = make_study(tmp_path, ["kalish2001-exp1"])
    file = run(study, "hasty", 999).with_suffix(".csv")
    pd.read_csv(file).assign(rt_ms=80).to_csv(file, index=False)
    shown = ibre("status", study)
    assert "hasty was not reliably above chance" in shown
    assert "hasty was too fast" in shown
    assert "No problems" not in shown


def test_labels_never_split_a_design_and_the_original_is_the_first_version(tmp_path):
    study = study_of(tmp_path, "z")
    file = study / "designs" / "short.toml"
    phases = SHORT.model_dump()["phases"]
    phases[-1]["items"][0]["type"] = "relabelled"
    file.write_text(SHORT.changed(title="New", phases=phases).to_toml(), "utf-8")
    run(study, "y")
    file.write_text(SHORT.with_blocks(2).to_toml(), "utf-8")
    run(study, "a", 99)
    data = load_data(study)
    assert {each.name: list(each.participants) for each in data.samples} == {
        "short": ["y", "z"],
        "short (version 2)": ["a"],
    }
    assert data.designs[0].title == "New"
    assert "labels" in data.notes[0]


def test_a_design_file_stands_in_for_the_stored_one_or_is_refused(tmp_path):
    study, file = study_of(tmp_path / "study", "a"), tmp_path / "fixed.toml"
    fixed = SHORT.changed(roles={"common": "early", "rare": "late"})
    file.write_text(fixed.to_toml(), "utf-8")
    assert load_data(study, [str(file)]).designs == [fixed]
    for design, cause in ((SHORT.with_blocks(2), "blocks or items differ"), (fixed.changed(name="x"), "its name key")):
        file.write_text(design.to_toml(), "utf-8")
        with pytest.raises(InputError, match=cause):
            load_data(study, [file])


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
def test_whatever_a_lab_does_every_trial_is_there_once_and_every_run_is_accounted_for(tmp_path, seed):
    """Each folder's expected content is kept in plain dicts: for each run its trials, ID and withdrawal."""
    rng, names = np.random.default_rng(seed), (f"n{number}" for number in range(999))
    folders = {study_of(tmp_path / "first"): {}}
    answers, ids = {}, {}  # for each run, every answer given and every ID had, in order

    def pick(options):
        return options[rng.integers(len(options))] if options else None

    def sit(log, person, known):
        last, box = len(answers[person]) + rng.choice([1, 2, 3, SHORT.length]), int(rng.integers(2))
        go(log, last, box)
        rows = pd.read_csv(log.path.with_suffix(".csv"))
        answers[person] += list(rows["response"][len(answers[person]) :])
        known[person] = known.get(person, {"id": 0, "gone": 0}) | {"trials": min(last, SHORT.length)}

    def joined(sources):
        runs = {person: [folders[each][person] for each in sources if person in folders[each]] for person in answers}
        return {who: {key: max(each[key] for each in seen) for key in seen[0]} for who, seen in runs.items() if seen}

    steps = 5 * ["resume"] + 2 * ["run", "copy", "merge", "rename"] + ["withdraw"]
    for step in ["run", "run", "copy", *rng.permutation(2 * steps)]:
        folder = pick(list(folders))
        known = folders[folder]
        live = [who for who, facts in known.items() if not facts["gone"]]
        # Going on from a stale copy, or renaming one, would be a true conflict.
        newest = [who for who in live if known[who]["trials"] == len(answers[who]) < SHORT.length]
        if step == "run":
            person = next(names)
            answers[person], ids[person] = [], [person]
            sit(start_run(folder, person), person, known)
        elif step == "resume" and (person := pick(newest)):
            sit(RunLog.resume(folder, ids[person][known[person]["id"]]), person, known)
        elif step == "copy":
            folders[shutil.copytree(folder, tmp_path / next(names))] = joined([folder])
        elif step == "withdraw" and (person := pick(live)):
            withdraw(folder, ids[person][known[person]["id"]], erase=bool(rng.integers(2)))
            known[person]["gone"] = 1
        elif step == "rename" and (person := pick([who for who in live if known[who]["id"] == len(ids[who]) - 1])):
            ids[person].append(next(names))
            rename(folder, *ids[person][-2:])
            known[person]["id"] += 1
        elif step == "merge":
            sources, out = [pick(list(folders)), folder], pick([folder, tmp_path / next(names)])
            merge_studies(sources, out)
            folders[out] = joined(sources)
    folder, person = pick(list(folders)), next(names)
    answers[person], ids[person] = list(pd.read_csv(run(folder, person).with_suffix(".csv"))["response"]), [person]
    folders[folder][person] = {"id": 0, "gone": 0, "trials": SHORT.length}
    expected = joined(list(folders))
    merge_studies(rng.permutation(list(folders)).tolist(), tmp_path / "all")

    assert expected.keys() == answers.keys()
    for source in (tmp_path / "all", tmp_path):
        data, status = load_data(source, include=["unfinished"]), study_status(source).runs
        got = data.trials.groupby("participant")["response"].agg(list).to_dict()
        assert got == {ids[who][-1]: answers[who] for who, facts in expected.items() if not facts["gone"]}
        assert sorted(status["participant"]) == sorted(names[-1] for names in ids.values())
        assert sorted([*got, *(who for who, _ in data.left_out)]) == sorted(status["participant"])
    assert read_settings(tmp_path / "all").designs == read_settings(tmp_path / "first").designs


def test_status_counts_every_condition_and_names_open_questions(tmp_path):
    study = study_of(tmp_path)
    edit_study(
        study,
        conditions={"slow": {}, "fast": {}},
        questions={"age": {"text": "Age?", "when": "after"}},
    )
    with start_run(study, "a") as log:
        run_session(log, Scripted([0] * SHORT.length))
        log.update(answers={})
    status = study_status(study)
    assert status.counts().set_index("group")["finished"].to_dict() == {"slow": 0, "fast": 0} | {log.run.condition: 1}
    assert "closing questions" in status.problems[0]
    assert set(load_data(study).trials["group"]) == {log.run.condition}


def test_someone_who_declines_is_not_counted_as_a_dropout(tmp_path):
    study = study_of(tmp_path / "study", "a")
    with start_run(study, "b") as log:
        log.update(status="declined")
    counts = study_status(study).counts()
    assert counts["not finished"].sum() == 0
    assert counts["declined"].sum() == 1
