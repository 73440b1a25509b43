"""Importing other labs' tables."""

import json
import re
import shutil
import tomllib

import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from ibre.analysis import analyse
from ibre.experiment import InputError, import_study, load_data
from ibre.models import simulate

EXAMPLES = ROOT / "docs" / "examples"
RAW = ROOT / "tests" / "imports"
MAPPINGS = {path.stem: path for path in RAW.glob("*.toml")} | {
    "jspsych-csv": EXAMPLES / "jspsych.toml",
    "jspsych-json": EXAMPLES / "jspsych.toml",
    "psychopy-builder": EXAMPLES / "psychopy.toml",
    "gorilla": EXAMPLES / "gorilla.toml",
    "r-write-table": RAW / "tidy.toml",
    "unused-column-twice": RAW / "tidy.toml",
}
OTHER_PEOPLE = {"groups", "other-base-rate", "eprime-log", "faults"}
SAME_PEOPLE = sorted({path.name for path in RAW.iterdir() if path.is_dir()} - OTHER_PEOPLE)
FACTS = ["participant", "phase", "trial", "item", "response"]


def table_of(folder):
    return pd.read_csv(RAW / folder / "all.csv", dtype=str, keep_default_na=False)


def mapping(folder="tidy", **changes):
    """A folder's mapping as a dict. Keys of [columns] are merged, and None takes a key out."""
    keys = tomllib.loads(MAPPINGS[folder].read_text("utf-8"))
    columns = {key: name for key, name in (keys["columns"] | changes.pop("columns", {})).items() if name is not None}
    return {key: value for key, value in (keys | changes | {"columns": columns}).items() if value is not None}


def facts(data):
    return data.trials[FACTS].to_numpy().tolist()


def tidy_facts():
    """The tidy table in our names, by a plain loop."""
    cues = {"A": "I", "B": "PC", "C": "PR"}
    outcomes = {"common": "C", "rare": "R", "none": ""}
    return [
        [row.id, row.phase, int(row.trial), "+".join(cues[cue] for cue in row.item), outcomes[row.choice]]
        for row in table_of("tidy").itertuples()
    ]


def rare_shares(result):
    return result.choice_tests.query("item == 'PC+PR'")["rare_share"].round(4).tolist()


@pytest.mark.parametrize("folder", SAME_PEOPLE)
def test_each_shape_gives_the_trials_of_the_tidy_table(tmp_path, folder):
    import_study(RAW / folder, MAPPINGS[folder], tmp_path / "study")
    data = load_data(tmp_path / "study")
    assert facts(data) == tidy_facts()
    assert not data.notes
    if "rt_ms" in data.trials:
        assert data.trials["rt_ms"].head(3).tolist() == [2619, 891, 2506]


def test_the_tidy_table_has_its_stated_share():
    result = analyse(import_study(RAW / "tidy", MAPPINGS["tidy"]))
    assert len(result.data.participants) == 6
    assert rare_shares(result) == [0.7889]


@pytest.mark.parametrize("named", ["group", None])
def test_groups_are_analysed_apart_unless_the_mapping_pools_them(named):
    result = analyse(import_study(RAW / "groups", mapping(columns={"group": named})))
    assert [(sample.group, len(sample)) for sample in result.data.samples] == [("control", 3), ("load", 3)]
    assert rare_shares(result) == [0.2444, 1.0]
    assert len(result.contrasts)
    assert len(import_study(RAW / "groups", mapping(columns={"group": ""})).samples) == 1


@pytest.mark.parametrize("named", ["other-base-rate", "tidy"])
def test_another_base_rate_keeps_its_blocks_and_is_described_as_it_was(tmp_path, ibre, named):
    ibre("import", RAW / "other-base-rate", "--mapping", MAPPINGS[named], "--out", tmp_path / "study")
    result = analyse(tmp_path / "study", min_accuracy=0.6, last_blocks=1)
    assert result.exclusions["participant"].tolist() == ["p1"]
    assert rare_shares(analyse(tmp_path / "study")) == [0.6833]


def test_other_formats_are_refused_with_the_way_in(tmp_path):
    with pytest.raises(InputError, match="p1.txt is an E-Prime log.*Export a table.*DataFrame"):
        import_study(RAW / "eprime-log", MAPPINGS["tidy"])
    for name in ("all.sav", "all.xml"):
        (tmp_path / name).write_text("<trials/>")
        with pytest.raises(InputError, match="pandas and give the DataFrame"):
            import_study(tmp_path / name, MAPPINGS["tidy"])


def test_a_dataframe_imports_as_its_file_does():
    table = pd.read_csv(RAW / "rt-null" / "all.csv").assign(trial=lambda rows: rows["trial"].astype(float))
    table = table.assign(item=table["item"].map(list), rt=523.417).set_index("id")
    data = import_study(table, MAPPINGS["rt-null"])
    assert facts(data) == tidy_facts()
    assert set(data.trials["rt_ms"]) == {523.417}
    with pytest.raises(InputError, match="The DataFrame, row 1: choice 'left'"):
        import_study(table.assign(choice="left"), MAPPINGS["rt-null"])


@pytest.mark.parametrize("form", ["a list a line", "a trial a line", "wrapped", "nested"])
def test_json_as_servers_store_it(tmp_path, form):
    people = [json.loads(path.read_text("utf-8")) for path in sorted((RAW / "jspsych-json").iterdir())]
    values = {
        "a list a line": people,
        "a trial a line": [trial for own in people for trial in own],
        "wrapped": [{"who": own[0]["id"], "trials": own} for own in people],
        "nested": [[trial | {"choice": {"Q0": trial["choice"]}} for own in people for trial in own]],
    }
    (tmp_path / "results.txt").write_text("\n".join(map(json.dumps, values[form])), "utf-8")
    columns = {"wrapped": {"participant": "who"}, "nested": {"response": "choice.Q0"}}.get(form, {})
    assert facts(import_study(tmp_path / "results.txt", mapping("jspsych-json", columns=columns))) == tidy_facts()


def test_an_id_on_one_row_holds_for_its_file_and_runs_that_stopped_are_listed(tmp_path):
    for path in (RAW / "psychopy-builder").iterdir():
        table = pd.read_csv(path, dtype=str)
        table.assign(participant=table["participant"].head(1)).to_csv(tmp_path / f"x{path.name}", index=False)
    table.iloc[:9].assign(participant="p7").dropna(axis=1, how="all").to_csv(tmp_path / "left.csv", index=False)
    (tmp_path / "quit.csv").write_text("intro.started,participant,\n0.02,p8,\n")
    (tmp_path / "void.csv").touch()
    data = import_study(tmp_path, MAPPINGS["psychopy-builder"])
    assert facts(data)[:-8] == tidy_facts()
    assert "no test trials for p7" in str(data)
    assert "2 of the 9 imported files held no trials" in str(data)
    assert "quit.csv" in str(data)
    assert "p7" not in data.records[0].model_dump_json()


def test_several_clicks_take_the_last_time_but_never_a_guess_at_the_answer():
    table = table_of("psychopy-list-rt")
    table.loc[0, "time"] = "[0.4, 2.5]"
    assert import_study(table, MAPPINGS["psychopy-list-rt"]).trials["rt_ms"].iloc[0] == 2500
    table.loc[0, "choice"] = "['box2', 'box1']"
    with pytest.raises(InputError, match="row 1: .* holds several answers"):
        import_study(table, MAPPINGS["psychopy-list-rt"])


def test_codes_for_no_cue_and_for_a_phase_that_is_left_out():
    table = table_of("tidy").assign(item=lambda rows: rows["item"].str.pad(2, fillchar="D"))
    table = pd.concat([table.head(3).assign(phase="practice"), table])
    phases = {"practice": "", "training": "training", "test": "TEST"}
    data = import_study(table, mapping(cues=mapping()["cues"] | {"D": ""}, phases=phases))
    assert facts(data) == tidy_facts()
    assert data.rows_left_out == {"the phase is practice": 3}


def test_watched_phases_are_marked_and_their_key_presses_are_no_responses(tmp_path):
    import_study(RAW / "tidy", mapping(watched_phases=["training"]), tmp_path)
    (sample,) = load_data(tmp_path).samples
    assert (sample.watched == (sample.phases == 0)).all()
    assert (sample.responses[sample.watched] == -1).all()


@settings(max_examples=8)
@given(st.randoms(), st.sampled_from([(), ("phase",), ("phase", "block")]), st.integers(0, 1), st.integers(1, 4))
def test_however_rows_are_numbered_shuffled_and_shared_out_the_trials_are_the_same(random, restart, first, files):
    table = table_of("trials-restart-by-block")
    table["n"] = table.groupby(["id", *restart]).cumcount() + first
    table = table.sample(frac=1, random_state=random.randrange(1000))
    parts = [table.iloc[index::files] for index in range(files)]
    assert facts(import_study(parts, mapping("trials-restart-by-block", columns={"trial": "n"}))) == tidy_facts()


def test_a_persons_files_need_no_trial_numbers_and_a_file_given_twice_counts_once():
    files = [RAW / "two-files-a-person" / "*_test.csv", RAW / "two-files-a-person"]
    assert facts(import_study(files, mapping(columns={"trial": None}))) == tidy_facts()


def test_a_lost_row_stays_a_gap_where_numbers_restart():
    data = import_study(table_of("trials-restart-by-block").drop(index=18), MAPPINGS["trials-restart-by-block"])
    assert facts(data) == tidy_facts()[:18] + tidy_facts()[19:]
    assert "rows may be missing" in str(data)


SWAPPED_CUES = {"A": "I", "B": "PR", "C": "PC"}
SWAPPED_KEYS = {"common": "R", "rare": "C"}
WRONG = {
    "responses swapped": ("tidy", {"responses": SWAPPED_KEYS}, "far below chance"),
    "cues swapped": ("tidy", {"cues": SWAPPED_CUES}, "saw a rare outcome more often"),
    "both swapped": ("tidy", {"cues": SWAPPED_CUES, "responses": SWAPPED_KEYS}, "saw a rare outcome more often"),
    "one table of keys": ("keys-differ-by-person", {"responses": {"f": "C", "j": "R"}}, "3 of 6 .*differ by person"),
    "a person a file": ("two-files-a-person", {"columns": {"participant": None}}, "name the participant column"),
    "no filter": ("gorilla", {"rows": None}, r"row 4: training trial 1 is a duplicate.*\[rows\]"),
    "no filter or numbers": ("gorilla", {"rows": None, "columns": {"trial": None}}, r"50% .* no response.*\[rows\]"),
    "a misspelt filter": ("gorilla", {"rows": {"Zone Type": "button"}}, "No row passes.* is response_button_text"),
    "one loop": ("psychopy-builder", {"columns": {"response": "mouse.clicked_name"}}, "100% of the test trials"),
    "seconds as ms": ("psychopy-list-rt", {"rt_unit": "ms"}, "median response time would be 1.. ms. Check rt_unit"),
    "ms as seconds": ("rt-null", {"rt_unit": "s"}, "Check rt_unit"),
    "no blocks": ("trials-restart-by-block", {"columns": {"block": ""}}, "name the block column"),
    "a misspelt column": ("tidy", {"columns": {"response": "choise"}}, "no column 'choise'. Did you mean 'choice'"),
    "a misspelt time": ("rt-null", {"columns": {"rt": "rtt"}}, "None of the files has a column 'rtt'"),
    "sides exchanged": ("tidy", {"cues": {"I": "A"}}, "'A' is not among the cues.*code goes on the left"),
    "a key in a section": ("tidy", {"responses": {"missing": ["none"]}}, "above the first"),
    "a point unquoted": ("tidy", {"cues": {"a": {"png": "I"}}}, 'needs quotes, as in "a.png"'),
    "no code for none": ("tidy", {"missing": None}, "row 56: choice 'none' is not in .* or to missing"),
}


@pytest.mark.parametrize("mistake", WRONG)
def test_a_wrong_mapping_is_refused_with_its_cause(tmp_path, mistake):
    folder, changes, message = WRONG[mistake]
    with pytest.raises(InputError, match=message):
        import_study(RAW / folder, mapping(folder, **changes), tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_keys_reversed_for_a_third_of_the_people_are_refused_and_for_one_are_noted():
    def reversed_for(*people):
        table = table_of("other-base-rate")
        swapped = table["choice"].replace({"common": "rare", "rare": "common"})
        return import_study(table.assign(choice=swapped.where(table["id"].isin(people), table["choice"])), mapping())

    with pytest.raises(InputError, match=r"2 of 6 participants \(p2, p5\) scored far below chance"):
        reversed_for("p2", "p5")
    assert "p2 scored far below chance" in str(reversed_for("p2"))


def test_someone_whose_responses_are_in_another_column_is_noted(tmp_path):
    file = shutil.copytree(RAW / "psychopy-builder", tmp_path / "raw") / "p3.csv"
    file.write_bytes(file.read_bytes().replace(b"mouse_2", b"mouse_3"))
    assert "No test trial has a response for p3" in str(import_study(file.parent, MAPPINGS["psychopy-builder"]))


def test_heights_are_read_in_millimetres_only():
    trials = simulate("kalish2001-exp2", "corner", 2)
    heights = trials.filter(like="height_")
    keys = {"design": "kalish2001-exp2", "columns": {name: name for name in FACTS}}
    keys["height_columns"] = {name: name.removeprefix("height_") for name in heights}
    assert (import_study(trials, keys).trials[heights.columns].to_numpy() == heights.to_numpy()).all()
    with pytest.raises(InputError, match="millimetres"):
        import_study(trials.assign(**(heights / 10)), keys)


def test_a_copied_file_is_refused_under_one_id_and_noted_under_two(tmp_path):
    for folder in ("no-trial-column", "jspsych-csv"):
        shutil.copy(shutil.copytree(RAW / folder, tmp_path / folder) / "p1.csv", tmp_path / folder / "p1 copy.csv")
    with pytest.raises(InputError, match="'p1' appears twice, with training trials also in .*p1 copy.csv"):
        import_study(tmp_path / "jspsych-csv", MAPPINGS["jspsych-csv"])
    assert "p1 and p1 copy" in str(import_study(tmp_path / "no-trial-column", MAPPINGS["no-trial-column"]))


def test_a_bad_row_among_many_files_is_named_by_file_and_line(tmp_path, ibre):
    file = shutil.copytree(RAW / "jspsych-csv", tmp_path / "raw") / "p4.csv"
    lines = file.read_text("utf-8").splitlines()
    lines[6] = lines[6].replace('"training"', '"trainig"')
    file.write_text("\n".join(lines), "utf-8")
    options = ("--mapping", MAPPINGS["jspsych-csv"], "--out", tmp_path / "study")
    assert "p4.csv, row 6 (line 7): phase 'trainig'" in ibre("import", tmp_path / "raw" / "*.csv", *options, fails=True)
    assert not (tmp_path / "study").exists()


def test_a_full_disk_leaves_nothing_to_block_the_next_try(tmp_path, monkeypatch):
    def full(*_):
        raise OSError

    monkeypatch.setattr("ibre.experiment.exchange.importing.importer.write_table", full)
    (tmp_path / "notes.txt").touch()
    for out in (tmp_path, tmp_path / "new"):
        with pytest.raises(OSError):
            import_study(RAW / "tidy", MAPPINGS["tidy"], out)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_summary_says_what_was_understood_and_keeps_text_as_text():
    data = import_study(RAW / "gorilla", MAPPINGS["gorilla"])
    training = table_of("tidy").query("phase == 'training' and item == 'AC'")
    row = data.items.set_index(["phase", "item"]).loc[("training", "I+PR")]
    assert (row["trials each"], row["feedback"]) == ("4", "R")
    assert row["accuracy"] == f"{(training['choice'] == 'rare').mean():.0%}"
    assert data.rows_left_out == {"Zone Type is fixation": 192, "Zone Type is empty": 13}
    page = import_study(table_of("groups").replace("load", "<b>"), MAPPINGS["groups"])._repr_html_()
    assert "<table" in page
    assert "&lt;b&gt; (3)" in page
    assert "<b>" not in page


def setting(column, value):
    return lambda table: table.assign(**{column: table[column].astype(object).mask(table.index == 4, value)})


def theirs():
    rows = [
        ("training", 1, "AB", "common"),
        ("training", 2, "CA", "none"),
        ("test", 1, "BC", "rare"),
        ("test", 2, "A", "common"),
    ]
    return pd.DataFrame(
        [(person, *row) for person in ("a", "b") for row in rows], columns=["ppt", "phase", "trial", "abstim", "abresp"]
    )


@pytest.mark.parametrize("form", ["tsv", "txt", "xlsx", "one each"])
def test_import_reads_each_form(tmp_path, form):
    table = theirs()
    text = (EXAMPLES / "dome2025.toml").read_text()
    files = [tmp_path / f"theirs.{form}"]
    if form == "one each":
        text = text.replace('participant = "ppt"', "")
        files = [tmp_path / "a.csv", tmp_path / "b.csv"]
        for file in files:
            table[table["ppt"] == file.stem].drop(columns="ppt").to_csv(file, index=False)
    elif form == "xlsx":
        with pd.ExcelWriter(files[0]) as book:
            pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
            table.to_excel(book, startrow=2, index=False)
    else:
        table.to_csv(files[0], sep={"tsv": "\t", "txt": " "}[form], index=False)
    (tmp_path / "map.toml").write_text(text)
    import_study(files, tmp_path / "map.toml", tmp_path / "study")
    trials = load_data(tmp_path / "study").trials[["participant", "trial", "item", "response"]]
    own = [[1, "I+PC", "C"], [2, "I+PR", ""], [3, "PC+PR", "R"], [4, "I", "C"]]
    assert trials.to_numpy().tolist() == [[person, *row] for person in "ab" for row in own]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (setting("abresp", "maybe"), r"row 6: abresp 'maybe' is not in the mapping's \[responses\]"),
        (setting("abstim", "AZ"), "row 6: abstim 'AZ' is not made of"),
        (setting("trial", 2), "row 7: training trial 2 is a duplicate"),
    ],
)
def test_a_failed_import_names_the_row_and_writes_nothing(tmp_path, damage, message):
    damage(theirs()).to_csv(tmp_path / "theirs.csv", index=False)
    with pytest.raises(InputError, match=message):
        import_study([tmp_path / "theirs.csv"], EXAMPLES / "dome2025.toml", tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_the_manual_shows_only_mappings_that_are_tested():
    page = (ROOT / "docs" / "importing.md").read_text("utf-8")
    shown = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    tested = [path.read_text("utf-8") for path in (*MAPPINGS.values(), EXAMPLES / "dome2025.toml")]
    tested.append((EXAMPLES / "ratings.toml").read_text("utf-8"))  # test_ratings.py imports with it
    assert all(any(block in text for text in tested) for block in shown)
    assert all((EXAMPLES / f"{name}.toml").read_text("utf-8") in shown for name in ("jspsych", "psychopy", "gorilla"))


def test_ratings_are_imported(tmp_path):
    table = table_of("tidy").assign(sure=lambda t: t["choice"].map({"common": "2", "rare": "5", "none": "null"}))
    import_study(table, mapping(columns={"confidence": "sure"}), tmp_path / "study")
    trials = load_data(tmp_path / "study").trials
    assert trials.groupby("response")["confidence"].mean().dropna().to_dict() == {"C": 2, "R": 5}
