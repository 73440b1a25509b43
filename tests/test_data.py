"""Reading files as people save them."""

import shutil

import pandas as pd
import pytest
from conftest import ROOT, complete_run, make_study
from hypothesis import given
from hypothesis import strategies as st
from ibre.analysis import analyse
from ibre.experiment import KALISH, Dataset, InputError, load_data, load_design, merge_studies
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.tables.cell_text import as_text, clean
from ibre.models import get_model, simulate


@pytest.fixture(autouse=True)
def no_syncs(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


def text_of(table, **options):
    return table.to_csv(index=False, **options)


SAVINGS = {
    "semicolons": lambda table: text_of(table, sep=";", decimal=",").encode(),
    "tabs in utf-16": lambda table: text_of(table, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "byte-order mark": lambda table: text_of(table).encode("utf-8-sig"),
    "windows-1252": lambda table: text_of(table).encode("cp1252"),
    "old mac": lambda table: text_of(table, lineterminator="\r").encode(),
    "upper case": lambda table: text_of(table).upper().encode(),
    "lower case": lambda table: text_of(table).lower().encode(),
    "header in words": lambda table: text_of(
        table.rename(columns=lambda name: name.replace("_", " ").title())
    ).encode(),
    "title": lambda table: ("My study, term 1\n\n" + text_of(table)).encode(),
    "empty rows": lambda table: text_of(table).replace("\n", "\n\n,,,\n").encode(),
    "sorted": lambda table: text_of(table.sort_values(["response", "item"]).iloc[:, ::-1]).encode(),
    "padded": lambda table: text_of(table).replace(",", " , ").replace("\n", " \n").encode(),
    "no last newline": lambda table: text_of(table).rstrip().encode(),
}


def essentials(source):
    data = load_data(source)
    columns = ["phase", "trial", "item", "response", "height_I1", "height_PR2", "p_R1"]
    table = get_model("corner").predict(data).sort_values(["participant", "trial"])
    return table[columns].assign(participant=table["participant"].str.casefold()).reset_index(drop=True)


@pytest.mark.slow
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_resaved_run_or_table_reads_the_same(tmp_path, saving):
    study = make_study(tmp_path, [KALISH[1]])
    files = [complete_run(study, name).path.with_suffix(".csv") for name in ("007", "Zoë")]
    expected = essentials(study)
    tables = [pd.read_csv(file, dtype={"participant": str}) for file in files]
    (tmp_path / "table.csv").write_bytes(SAVINGS[saving](pd.concat(tables)))
    files[0].write_bytes(SAVINGS[saving](tables[0].assign(participant=7)))
    for source in (study, tmp_path / "table.csv"):
        pd.testing.assert_frame_equal(essentials(source), expected)


def setting(column, value, row=4):
    return lambda table: table.astype(object).assign(
        **{column: table[column].astype(object).mask(table.index == row, value)}
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (setting("trial", 4), "row 6: trial 4 of participant 'sim1' is a duplicate of row 5"),
        (setting("trial", "five"), "row 6: trial 'five' is not a whole number"),
        (setting("response", "koala"), "row 6: response 'koala' is not one of"),
        (setting("item", "I1+Z"), r"row 6: item 'I1\+Z' is not an item"),
        (setting("item", "I1"), "row 6: kalish2001-exp2 has no item I1 in its training phase"),
        (setting("height_PR1", ""), "row 6: height_PR1 is missing"),
        (setting("height_PR1", "-3"), "row 6: height_PR1 '-3' is not a plain number"),
        (setting("participant", ""), "row 6: participant is empty"),
        (setting("participant", "SIM1"), "participant 'sim1' appears twice"),
        (setting("design", "exp9"), "row 6: design 'exp9' is unknown"),
        (setting("trial", 999), "row 6: this trial's phase comes before"),
        (lambda table: table.assign(correct="C1"), "which is not what kalish2001-exp2 teaches"),
        (lambda table: table.assign(rt_ms="1,250"), "decimal mark or grouped thousands"),
        (lambda table: setting("rt_ms", "120.000")(table.assign(rt_ms="1.250")), "decimal mark or grouped thousands"),
        (lambda table: table.iloc[:0], "has a header but no trials"),
        (lambda table: table.drop(columns="phase"), "has no column 'phase'"),
        (lambda table: table.assign(Item="x"), "appears twice"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_place(tmp_path, damage, message):
    damage(simulate(KALISH[1], "corner", 2)).to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(InputError, match=f"mine.csv.*{message}"):
        load_data(tmp_path / "mine.csv")


@pytest.mark.parametrize(
    "cells",
    [
        ("1,737.5", "966.25", "2,000", "n/a"),
        ("1.737,5", "966,25", "2.000", ""),
        ("1\u00a0737,5", "966,250", "2 000", "NA"),
        ("1737.500", "966.250", "2000.000", ""),
    ],
)
def test_response_times_with_grouped_thousands(cells):
    trials = simulate("ibre-basic", "adit", 1).head(4).assign(rt_ms=cells)
    assert Dataset.from_table(trials).trials["rt_ms"].fillna(0).tolist() == [1737.5, 966.25, 2000, 0]


def test_keywords_take_any_letter_case_and_an_emptied_study_file_is_refused(tmp_path):
    design = load_design(KALISH[2])
    (tmp_path / "mine.toml").write_text(design.to_toml().replace('"bars"', '"BARS"').replace('"normal"', '"Normal"'))
    assert load_design(tmp_path / "mine.toml") == design
    study = make_study(tmp_path / "study", missing='"Keep"')
    assert read_settings(study).exclusion.missing == "keep"
    (study / "study.toml").write_text("")
    with pytest.raises(InputError, match="'designs' is missing"):
        read_settings(study)


def test_a_finished_run_that_lost_rows_or_its_record_is_refused(tmp_path):
    log = complete_run(make_study(tmp_path, [KALISH[0]]), "p1")
    file = log.path.with_suffix(".csv")
    file.write_text("".join(file.read_text("utf-8").splitlines(keepends=True)[:-2]), "utf-8")
    with pytest.raises(InputError, match="holds 154 trials, but its run finished with 156"):
        load_data(tmp_path)
    log.path.unlink()
    with pytest.raises(InputError, match="has no record"):
        load_data(tmp_path)


def test_heights_may_be_left_out_only_where_they_are_not_needed():
    fixed, drawn = (simulate(name, "corner", 2) for name in KALISH[:2])
    bare = [table.drop(columns=table.filter(like="height_").columns) for table in (fixed, drawn)]
    assert get_model("corner").predict(bare[0])["p_C1"].equals(get_model("corner").predict(fixed)["p_C1"])
    assert analyse(bare[1]).transfer.equals(analyse(drawn).transfer)
    with pytest.raises(InputError, match="need the bar heights"):
        get_model("corner").predict(bare[1])


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(InputError, match="limit of 500 MB"):
        load_data(tmp_path / "huge.csv")


@given(st.text("'=+-@a1", min_size=1))
def test_the_guard_against_formulas_is_undone_on_reading(text):
    assert as_text(text)[0] not in "=+-@"
    assert clean(as_text(text)) == text


@pytest.mark.parametrize("name", ["simulated", "imported", "format 1"])
def test_a_table_that_was_cut_short_is_refused(tmp_path, ibre, name):
    if name == "simulated":
        ibre("simulate", "--design", "ibre-basic", "--model", "adit", "--participants", 3, "--out", tmp_path / "s")
    else:
        shutil.copytree(
            ROOT / "tests" / "format1" / ("imported" if name == "imported" else "simulated"), tmp_path / "s"
        )
    if name == "imported":
        merge_studies([tmp_path / "s"], tmp_path / "s2")  # which writes today's format
    (file,) = sorted(tmp_path.glob("*"))[-1].glob("data/*.csv")
    lines = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(b"".join(lines[: -5 if name == "format 1" else 1 + (len(lines) - 1) // 3 * 2]))
    for source in (file, file.parents[1]):
        with pytest.raises(InputError, match="but was written with|cut short"):
            load_data(source)


def test_a_runs_csv_on_its_own_still_says_what_it_was(tmp_path):
    study = make_study(tmp_path / "study", ["ibre-basic"])
    files = {
        kind: complete_run(study, kind, kind).path.with_suffix(".csv") for kind in ("person", "pilot", "autopilot")
    }
    for kind, file in files.items():
        assert load_data(shutil.copy(file, tmp_path)).kinds == {kind}
    pd.concat(map(pd.read_csv, files.values())).to_csv(tmp_path / "pasted.csv", index=False)
    data = load_data(tmp_path / "pasted.csv")
    assert data.participants == ["person"]
    assert dict(data.left_out) == {"pilot": "pilot", "autopilot": "autopilot"}
    assert load_data(tmp_path / "pasted.csv", include=["pilot"]).kinds == {"person", "pilot"}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("confidence", "high", "low"), ("offered", "cash", "credit"), ("watched", "1", "0"), ("kind", "pilot", "")],
)
def test_a_labs_own_column_with_one_of_our_names_means_nothing_once_it_is_renamed(tmp_path, name, first, second):
    """Version 0.1.0 only carried these columns along. The changelog says to rename them."""
    trials = simulate("ibre-basic", "adit", 2)
    own = trials["participant"].map({"sim1": first, "sim2": second})

    def read(**columns):
        trials.assign(**columns).to_csv(tmp_path / "mine.csv", index=False)
        return load_data(tmp_path / "mine.csv")

    def responses(**columns):
        try:
            return read(**columns).trials["response"].tolist()
        except InputError:
            return "refused"

    renamed = {f"my_{name}": own}
    assert responses(**{name: own}) != responses()
    assert responses(**renamed) == responses()
    assert read(**renamed).trials[f"my_{name}"].tolist() == own.tolist()
    pd.testing.assert_frame_equal(analyse(read(**renamed)).transfer, analyse(read()).transfer)
