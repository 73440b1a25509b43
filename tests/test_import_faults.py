"""Files that were once misread or wrongly refused. No import may store a guess, or lose a person without a word."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from ibre.experiment import InputError, draft_mapping, import_study, load_data, load_design
from ibre.experiment.tables.tabular import read_cells

FAULTS = ROOT / "tests" / "imports" / "faults"
OUTCOMES = {"common": "C", "rare": "R", "": ""}
CUES = {"A": "I", "B": "PC", "C": "PR"}
FACTS = ["participant", "phase", "item", "response"]


@pytest.fixture
def case(tmp_path, monkeypatch):
    """Copies a case's folder, and makes it the working directory."""

    def enter(name):
        monkeypatch.chdir(shutil.copytree(FAULTS / name, tmp_path / name))

    return enter


@pytest.fixture
def stored(ibre):
    """Imports the working directory's raw files by the command, and loads the study."""

    def run():
        ibre("import", "raw", "--out", "study")
        return load_data("study")

    return run


def edit(old, new, file="mapping.toml"):
    text = Path(file).read_text("utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), "utf-8")


def raw(file="raw/all.csv", **options):
    return pd.read_csv(file, dtype=str, keep_default_na=False, **options)


def keys(**changes):
    """The working directory's mapping as a dict, with `columns` merged into its section."""
    mapping = tomllib.loads(Path("mapping.toml").read_text("utf-8"))
    return mapping | changes | {"columns": mapping["columns"] | changes.get("columns", {})}


def facts(data):
    return data.trials[FACTS].to_numpy().tolist()


def facts_of(table):
    """A raw table in the design's names, person by person, by a plain loop."""
    rows = table.sort_values("subject", kind="stable").itertuples()
    return [[row.subject, row.phase, "+".join(map(CUES.get, row.item)), OUTCOMES[row.response]] for row in rows]


def group_sizes(data):
    return {sample.group: len(sample) for sample in data.samples}


def taught(data):
    """The outcomes that each training item was stored with."""
    return data.trials.query("phase == 'training'").groupby("item")["correct"].agg(set).to_dict()


# Feedback


def test_feedback_that_the_files_do_not_tell_is_left_to_the_user(case, ibre, stored):
    case("draft-guesses-feedback")
    assert 'replace each "?" in drafted.toml' in ibre("import", "raw", "--draft")
    assert 'drafted.toml still has "?"' in ibre("import", "raw", fails=True)
    edit('"I+PC", outcome = "?"', '"I+PC", outcome = "C"', "drafted.toml")
    edit('"I+PR", outcome = "?"', '"I+PR", outcome = "R"', "drafted.toml")
    assert taught(stored()) == {"I+PC": {"C"}, "I+PR": {"R"}}


def test_an_accuracy_gives_the_feedback_of_an_item_that_most_people_got_wrong(case, ibre, stored):
    case("draft-guesses-feedback")
    edit("[columns]", '[columns]\naccuracy = "acc"')
    ibre("import", "raw", "--draft")
    data = stored()
    assert taught(data) == {"I+PC": {"C"}, "I+PR": {"R"}}
    training = data.trials.query("phase == 'training'")
    assert (training["response"] == training["correct"]).sum() == (raw()["acc"] == "1.0").sum()


def test_a_draft_with_no_mapping_finds_the_accuracy(case):
    case("draft-guesses-feedback")
    mapping, _ = draft_mapping("raw", "new.toml")
    assert taught(import_study("raw", mapping)) == {"A+B": {"common"}, "A+C": {"rare"}}


def test_a_draft_does_not_take_the_right_answer_for_the_response(case):
    case("right-answer-at-test")
    mapping, _ = draft_mapping("raw", "new.toml")
    assert import_study("raw", mapping).trials["response"].tolist() == raw()["response"].tolist()


def test_an_accuracy_gives_probabilistic_feedback_trial_by_trial(case):
    case("groups-with-two-designs")
    table = raw("raw/groups.csv").query("group == 'uncertain'")
    table["acc"] = table["response"] == table["correct"]
    mapping = keys(design="probabilistic.toml", columns={"correct": "", "accuracy": "acc"})
    assert import_study(table, mapping).trials.sort_index()["correct"].tolist() == table["correct"].tolist()
    table.loc[table.index[3], "response"] = ""
    with pytest.raises(InputError, match="row 4: .* its accuracy does not tell which came"):
        import_study(table, mapping)


def test_an_accuracy_that_contradicts_the_design_or_the_feedback_is_refused(case):
    case("right-answer-at-test")
    table = raw().assign(acc=lambda rows: rows["answer"] == rows["response"])
    table.loc[0, "acc"] = False
    with pytest.raises(InputError, match="row 1: the accuracy does not agree"):
        import_study(table, keys(design="ibre-basic", columns={"accuracy": "acc"}))
    with pytest.raises(InputError, match="row 1: correct is R, which is not what ibre-basic teaches"):
        import_study(table, keys(design="ibre-basic", columns={"accuracy": "acc", "correct": ""}))


def test_an_accuracy_says_nothing_of_trials_that_were_only_watched(case):
    case("draft-guesses-feedback")
    table = raw().assign(acc=0)
    mapping = keys(design="ibre-basic", watched_phases=["training"], expect_chance=True, columns={"accuracy": "acc"})
    assert taught(import_study(table, mapping)) == {"I+PC": {"C"}, "I+PR": {"R"}}


def test_with_three_outcomes_an_accuracy_tells_only_the_feedback_that_was_chosen(tmp_path):
    training = [("A", "x", 1), ("A", "y", 0), ("B", "y", 1), ("B", "x", 0), ("C", "z", 0), ("C", "x", 0)]
    rows = [("training", *trial) for trial in training] + [("test", "A+B", "z", 0), ("test", "A+C", "x", 0)]
    table = pd.DataFrame(rows, columns=["phase", "item", "response", "acc"]).assign(id="p1")
    _, design = draft_mapping(table, tmp_path / "map.toml")
    items = tomllib.loads(design.read_text("utf-8"))["phases"][0]["items"]
    assert {item["cues"]: item["outcome"] for item in items} == {"A": "x", "B": "y", "C": "?"}


def test_an_answer_logged_at_test_is_not_feedback(case, ibre, stored):
    case("right-answer-at-test")
    ibre("import", "raw", "--draft")
    data = stored()
    assert facts(data) == facts_of(raw())
    assert len(data.trials) == 336
    assert set(data.trials.query("phase == 'test'")["correct"]) == {""}
    assert "not taken as feedback" in ibre("import", "raw")


def test_counterbalanced_labels_are_not_drafted_as_chance(case, ibre, stored):
    case("counterbalance-as-probabilistic")
    message = ibre("import", "raw", "--draft", fails=True)
    assert "Within each person, it is certain. The labels look swapped" in message
    assert not Path("drafted.toml").exists()
    tables = '[responses.version.1]\nred = "C"\nblue = "R"\n[responses.version.2]\nred = "R"\nblue = "C"'
    edit('[responses]\nred = "red"\nblue = "blue"', tables)
    ibre("import", "raw", "--draft")
    assert taught(stored()) == {"I+PC": {"C"}, "I+PR": {"R"}}


def test_counterbalanced_labels_do_not_pass_under_a_probabilistic_design(case):
    case("groups-with-two-designs")
    table = raw("raw/groups.csv").query("group == 'certain'")
    swapped = table["participant"].isin(["0", "1"])
    table.loc[swapped, ["correct", "response"]] = table.replace({"o1": "o2", "o2": "o1"})
    with pytest.raises(InputError, match="always o1 for 2, 3, 4 and 1 more, and always o2 for 0, 1"):
        import_study(table, keys(design="probabilistic.toml"))


def test_counterbalanced_labels_are_found_where_feedback_is_probabilistic(case):
    case("groups-with-two-designs")
    table = raw("raw/groups.csv").query("group == 'uncertain'")
    swapped = table["participant"].isin(["6", "7", "8"])
    table.loc[swapped, ["correct", "response"]] = table.replace({"o1": "o2", "o2": "o1"})
    with pytest.raises(InputError, match="mostly o2 for 6, 7, 8. The labels look swapped"):
        draft_mapping(table, "mapping.toml")


@pytest.mark.parametrize("people", [6, 60])
def test_people_who_are_all_at_chance_are_refused_unless_that_is_expected(case, people):
    case("draft-multiline-cells")
    one = raw().query("subject == 'p1'")
    table = pd.concat([one.assign(subject=f"p{number}") for number in range(people)])
    table["response"] = np.random.default_rng(1).choice(["common", "rare"], len(table))
    with pytest.raises(InputError, match="at chance on items that they could have learned"):
        import_study(table, keys())
    assert len(import_study(table, keys(expect_chance=True)).participants) == people


def test_a_group_at_chance_beside_one_that_learned_is_imported(case):
    case("ids-restart-by-group")
    table = raw().assign(subject=lambda rows: rows["grp"] + rows["subject"])
    table.loc[table["grp"] == "load", "response"] = "common"
    assert group_sizes(import_study(table, keys())) == {"control": 3, "load": 3}


# Order


def test_phases_that_alternate_are_refused_or_kept_in_the_order_of_the_file(case, ibre, stored):
    case("interleaved-reordered")
    assert "row 16: participant 'p1' has a training trial after a later phase" in ibre("import", "raw", fails=True)
    edit('phase = "phase"', 'phase = "{phase}{block}"')
    edit('[phases]\ntraining = "training"\ntest = "test"\n', "")
    edit("ibre-basic", "drafted.toml")
    edit("[columns]", '[columns]\ncorrect = "answer"')
    ibre("import", "raw", "--draft")
    data = stored()
    assert facts(data) == facts_of(raw().assign(phase=lambda rows: rows["phase"] + rows["block"]))
    assert data.trials.query("phase == 'test1'")["trial"].unique().tolist() == [9, 10, 11, 12, 13, 14]


def test_blocks_are_not_sorted_against_the_file(case):
    case("right-answer-at-test")
    table = raw().replace({"block": {"1": "2", "2": "1"}}).drop(columns="answer")
    mapping = keys(design="ibre-basic", columns={"block": "block", "trial": "trial", "correct": ""})
    with pytest.raises(InputError, match="row 9: participant 'p1' has block 1 after a later block"):
        import_study(table, mapping)


def test_rows_that_are_put_in_the_order_of_their_numbers_are_remarked_on(case):
    case("draft-multiline-cells")
    table = raw()
    data = import_study(table.iloc[[1, 0, *range(2, len(table))]], keys(columns={"block": "block", "trial": "trial"}))
    assert facts(data) == facts_of(table)
    assert "Some rows are not in the order of their trial numbers" in str(data)


def test_a_test_that_counts_from_zero_after_training_that_counts_from_one_leaves_no_gaps(case):
    case("draft-multiline-cells")
    table = raw()
    table["trial"] = table["trial"].astype(int) - (table["phase"] == "test")
    data = import_study(table, keys(columns={"block": "block", "trial": "trial"}))
    assert data.trials["trial"].tolist() == (table.groupby("subject").cumcount() + 1).tolist()


def test_a_test_whose_file_is_listed_first_is_not_drafted_as_coming_first(case):
    case("ids-restart-merged")
    tables = [raw(f"raw/{phase}.csv").query("group == 'load'") for phase in ("test", "training")]
    tables = [table.rename(columns={"answer": "feedback"}) for table in tables]
    mapping, _ = draft_mapping(tables, "new.toml")
    assert import_study(tables, mapping).trials["phase"].unique().tolist() == ["training", "test"]


# Files


def test_every_file_in_a_folder_is_read_or_named(case, ibre):
    case("folder-skips-files")
    Path("raw/p7.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(500))
    Path("raw/p8.out").write_text("anything")
    Path("raw/.DS_Store").touch()
    output = ibre("import", "raw")
    assert "Participants: p1, p2, p3, p5, p6." in output
    assert f"Not read (in a subfolder): {Path('raw/late/p4.csv')}." in output
    assert "p7.xls" in output
    assert "p8.out" in output
    assert ".DS_Store" not in output
    assert "No row was left out" not in output


def test_a_path_reads_the_files_that_match_at_any_depth_and_names_the_rest(case):
    case("folder-skips-files")
    assert import_study("raw", keys(path="p*")).participants == ["p1", "p2", "p3", "p4", "p5", "p6"]
    data = import_study("raw", keys(path="*.csv"))
    assert data.participants == ["p1", "p2", "p3", "p4"]
    assert [Path(file).name for file in data.files_left_out] == ["p5.iqdat", "p6.xls"]


def test_an_id_is_taken_from_the_name_of_a_file(case, stored):
    case("id-in-file-name")
    edit("[columns]", 'path = "sub-{person}_run-{run}.tsv"\n[columns]\nparticipant = "person"')
    tables = [raw(file, sep="\t").assign(subject=file.name[4:6]) for file in sorted(Path("raw").iterdir())]
    data = stored()
    assert facts(data) == facts_of(pd.concat(tables))
    assert len(data.trials) == 224


def test_an_id_is_taken_from_the_name_of_a_folder(case, ibre, stored):
    case("jatos-archive")
    assert "give the mapping a path" in ibre("import", "raw", fails=True)
    edit("[columns]", 'path = "study_result_{person}/*/data.txt"\n[columns]\nparticipant = "person"')
    tables = [pd.read_json(file).assign(subject=file.parts[1][-1]) for file in Path("raw").rglob("data.txt")]
    data = stored()
    assert facts(data) == facts_of(pd.concat(tables))
    assert len(data.trials) == 224
    assert "metadata.json" in ibre("import", "raw")


def test_a_file_with_no_header_needs_names(case, ibre, stored):
    case("no-header")
    assert "has no header" in ibre("import", "raw", fails=True)
    names = ["subject", "phase", "item", "answer", "response", "rt"]
    columns = 'participant = "subject"\nphase = "phase"\nitem = "item"\nresponse = "response"'
    edit('participant = "p1"\nphase = "training"\nitem = "AB"\nresponse = "rare"', columns)
    with pytest.raises(InputError, match="has 6 columns, but names lists 5"):
        import_study("raw", keys(names=names[:5]))
    edit("[columns]", f"names = {json.dumps(names)}\n[columns]")
    data = stored()
    assert facts(data) == facts_of(raw("raw/all.txt", sep="\t", names=names))
    assert len(data.trials) == 336


def test_a_draft_names_the_columns_of_a_file_with_no_header(case):
    case("no-header")
    (mapping,) = draft_mapping("raw", "new.toml", "ibre-basic")
    drafted = tomllib.loads(mapping.read_text("utf-8"))
    assert len(drafted["names"]) == 6
    assert drafted["columns"]["item"] == "?"


def test_lines_of_types_above_the_header_are_passed_over(case, stored):
    case("eprime-text-export")
    data = stored()
    assert facts(data) == facts_of(raw("raw/export.txt", sep="\t", skiprows=3))
    assert len(data.trials) == 336
    mapping, _ = draft_mapping("raw", "new.toml")
    assert len(import_study("raw", mapping).trials) == 336


def test_a_trial_on_two_rows_is_joined_as_the_manual_shows(case):
    case("draft-multiline-cells")
    table = raw()
    shown = table[["subject", "phase", "item"]].assign(event="cues")
    answered = table[["subject", "response"]].assign(event="choice")
    pd.concat([shown, answered]).sort_index(kind="stable").to_csv("events.csv", index=False)
    page = (ROOT / "docs" / "importing.md").read_text("utf-8")
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "events.csv" in block]
    exec(code, {})
    assert facts(load_data("their-study")) == facts_of(table)


# People and groups


def test_ids_that_start_again_in_each_group_are_not_merged(case, ibre, stored):
    case("ids-restart-merged")
    assert "participant '1' is in group control here, and in group load in" in ibre("import", "raw", fails=True)
    with pytest.raises(InputError, match="participant '1' comes back"):
        import_study("raw", keys(columns={"group": ""}))
    edit('participant = "subject"', 'participant = "{group}-{subject}"')
    assert group_sizes(stored()) == {"control": 3, "load": 3}


def test_a_template_gives_each_group_its_own_ids(case, ibre, stored):
    case("ids-restart-by-group")
    assert 'participant = "{group}-{id}"' in ibre("import", "raw", fails=True)
    edit('participant = "subject"', 'participant = "{grp}-{subject}"')
    data = stored()
    assert group_sizes(data) == {"control": 3, "load": 3}
    assert facts(data) == facts_of(raw().assign(subject=lambda rows: rows["grp"] + "-" + rows["subject"]))


def test_a_column_named_group_that_describes_the_stimuli_is_ignored(case):
    case("draft-multiline-cells")
    assert facts(import_study(raw().assign(group=lambda rows: rows["item"]), keys())) == facts_of(raw())


def test_someone_with_no_group_is_named_and_is_no_third_group(case, ibre, stored):
    case("group-na")
    assert group_sizes(stored()) == {"control": 4, "load": 3}
    assert "No group is stated for p8" in ibre("import", "raw")
    assert "The import left out 1 participant with no group." in load_data("study").notes


@pytest.mark.parametrize("blank", ["", "NA"])
def test_an_id_and_group_stated_once_for_each_person_of_a_joined_file(case, blank):
    case("group-na")
    table = raw().query("subject != 'p8'")
    joined = table.copy()
    joined.loc[table["subject"].duplicated(), ["subject", "grp"]] = blank
    data = import_study(joined, keys())
    assert facts(data) == facts_of(table)
    assert group_sizes(data) == {"control": 4, "load": 3}


def test_ids_are_not_filled_in_where_that_would_be_a_guess(case):
    case("draft-multiline-cells")
    table = raw()
    at_the_end = table["subject"].mask(table["subject"].duplicated(keep="last"), "")
    with pytest.raises(InputError, match="row 1: subject is empty"):
        import_study(table.assign(subject=at_the_end), keys())
    with pytest.raises(InputError, match="row 57: subject is empty"):
        import_study(table.assign(subject=table["subject"].mask(table.index == 56, "")), keys())


def test_the_stored_mapping_names_nobody(case):
    case("draft-multiline-cells")
    people = sorted(set(raw()["subject"]))
    by_person = {"subject": {person: {"common": "C", "rare": "R"} for person in people}}
    import_study("raw", keys(rows={"subject": people}, responses=by_person, source="Made up (2020)"), "study")
    (record,) = load_data("study").records
    assert "p2" not in json.dumps(record.about)
    assert record.about["source"] == "Made up (2020)"


# Drafts


def test_a_column_for_each_dimension_is_mapped_with_templates(case, ibre, stored):
    case("feature-columns")
    assert 'item = ["shape{shape}", "size{size}"]' in ibre("import", "raw", "--draft", fails=True)
    edit('["shape", "size"]', '["shape{shape}", "size{size}"]')
    cues = [f'{name}0 = ""\n{name}1 = "{name}1"\n{name}2 = "{name}2"' for name in ("shape", "size")]
    edit('0 = ""\n1 = "one"\n2 = "two"', "\n".join(cues))
    ibre("import", "raw", "--draft")
    data = stored()
    assert data.designs[0].cues == ("shape1", "shape2", "size1", "size2")
    assert len(data.participants) == 4
    items = ("shape" + raw()["shape"] + "+size" + raw()["size"]).str.replace(r"shape0\+|\+size0", "", regex=True)
    assert data.trials["item"].tolist() == items.tolist()
    assert len(items) == 160


def test_loop_counters_are_not_drafted_as_cues(case, ibre):
    case("draft-loop-counters-as-cues")
    ibre("import", "raw", "--draft")
    assert keys()["columns"]["item"] == "?"
    assert "cue_columns" not in keys()


def test_a_table_whose_cells_hold_line_breaks_is_drafted(case, ibre):
    case("draft-multiline-cells")
    ibre("import", "raw", "--draft", "--mapping", "new.toml")
    assert len(import_study("raw", "new.toml").trials) == len(raw())


def test_groups_with_different_designs_are_drafted_and_imported_apart(case, ibre, stored):
    case("groups-with-two-designs")
    ibre("import", "raw", "--draft")

    def shares(group):
        items = [item for item in load_design(f"groups-{group}.toml").phases[0].items if item.cues == "A"]
        return {item.outcome: item.count / sum(item.count for item in items) for item in items}

    assert shares("certain") == {"o1": 1}
    assert shares("uncertain") == {"o1": 0.8, "o2": 0.2}
    data = stored()
    assert {sample.design.name: len(sample) for sample in data.samples} == {"groups-certain": 6, "groups-uncertain": 6}
    table = raw("raw/groups.csv").query("phase == 'training'").sort_values(["group", "participant"], kind="stable")
    assert data.trials.query("phase == 'training'")["correct"].tolist() == table["correct"].tolist()
    assert "replaces nothing" in ibre("import", "raw", "--draft", fails=True)


def test_groups_with_the_same_design_share_its_draft(case):
    case("group-na")
    assert [file.name for file in draft_mapping(raw().rename(columns={"grp": "group"}), "new.toml")] == [
        "new.toml",
        "new-design.toml",
    ]


def test_no_design_is_written_that_would_refuse_its_own_data(case):
    case("right-answer-at-test")
    edit("[columns]", 'rt_unit = "s"\n[columns]\nrt = "rt"')
    with pytest.raises(InputError, match="Check rt_unit"):
        draft_mapping("raw")
    assert not Path("drafted.toml").exists()


@pytest.mark.parametrize("stop_at", range(6))
def test_a_draft_that_was_stopped_is_finished_by_the_same_command(case, ibre, monkeypatch, stop_at):
    case("groups-with-two-designs")
    table = raw("raw/groups.csv")
    compounds = table["item"].map({"A": "AX", "B": "BY"})
    table.assign(item=table["item"].mask(table["phase"] == "training", compounds)).to_csv("raw/groups.csv", index=False)
    before = set(Path().iterdir())
    syncs = iter(range(100))

    def sync(_):
        if next(syncs) == stop_at:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(os, "fsync", sync)
        draft_mapping("raw", "new.toml")
    ibre("import", "raw", "--draft", "--mapping", "new.toml")
    written = {file.name for file in set(Path().iterdir()) - before}
    assert written == {"new.toml", "new-design-certain.toml", "new-design-uncertain.toml"}
    assert len(import_study("raw", "new.toml").designs) == 2


# Workbooks


@pytest.mark.parametrize("name", ["cut-short.xlsx", "empty-fill.xlsx"])
@pytest.mark.parametrize("command", [["analyse", "--out", "results"], ["import", "--draft"]])
def test_a_damaged_workbook_gets_one_message(case, ibre, name, command):
    case("workbooks")
    assert f"{name} is not a readable xlsx workbook" in ibre(command[0], name, *command[1:], fails=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="limits memory with ulimit")
@pytest.mark.parametrize("remark", [" ", "checked"])
def test_a_stray_cell_at_the_end_of_a_sheet_takes_no_memory(case, remark):
    case("workbooks")
    book = openpyxl.load_workbook("stray-last-cell.xlsx")
    book.active["XFD1048576"] = remark
    book.save("stray-last-cell.xlsx")
    program = (
        "from ibre.experiment import draft_mapping\n"
        "print(draft_mapping('stray-last-cell.xlsx', design='ibre-basic')[0].read_text())"
    )
    limited = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", sys.executable, "-c", program]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(limited, capture_output=True, text=True, env=one_thread)
    assert result.stderr == ""
    assert set(tomllib.loads(result.stdout)["responses"]) == {"Flu", "Mumps"}
    assert len(read_cells(Path("stray-last-cell.xlsx"), ["subject", "choice"])) == 208
