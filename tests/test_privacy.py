"""The reports of `analyse` and `trace` give counts and reasons, and name nobody."""

import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, complete_run, edit_study, make_study
from ibre.analysis import analyse, trace, write_report
from ibre.experiment import KALISH, import_study, rename, schedule
from ibre.models import simulate


def public_text(out):
    """Join all that is passed round: the page, the drafted paper, the figures, the settings and the files' names."""
    texts = [re.sub(r'src="[^"]*"', "", (out / "report.html").read_text("utf-8"))]
    texts += [file.read_text("utf-8") for file in (*out.glob("results.txt"), *out.glob("figures/*.svg"))]
    manifest = json.loads((out / "ibre-results.json").read_text("utf-8"))
    texts += [json.dumps(command["settings"], ensure_ascii=False) for command in manifest["commands"].values()]
    texts += [file.name for file in out.rglob("*")]
    return html.unescape("\n".join(texts))


def page_rows(out):
    """List the cells of every row of the page's tables."""
    rows = re.findall("<tr>(.*?)</tr>", (out / "report.html").read_text("utf-8"))
    return [[html.unescape(cell) for cell in re.findall("<td[^>]*>(.*?)</td>", row)] for row in rows]


def named(trials):
    """Give everyone an ID that no report could hold by chance: Zebra-a, Zebra-b and so on."""
    ids = {old: f"Zebra-{letter}" for old, letter in zip(trials["participant"].unique(), "abcdefghij", strict=False)}
    return trials.assign(participant=trials["participant"].map(ids))


@pytest.fixture
def study(tmp_path):
    """Make a study with an exclusion, withdrawals, a pilot, a declined consent and an unfinished run."""
    folder = shutil.copytree(ROOT / "tests" / "format2" / "study", tmp_path / "study")
    for old, new in (("003", "Zebra-excluded"), ("010", "Zebra-unfinished"), ("try1", "Zebra-pilot")):
        rename(folder, old, new)
    return folder


def test_a_study_report_counts_people_and_private_tables_name_them(study, tmp_path, ibre):
    out = tmp_path / "out"
    ibre("analyse", study, "--out", out)
    assert "Zebra" not in public_text(out)
    rows = page_rows(out)
    assert ["fire alarm", "1"] in [row[1:] for row in rows]
    assert ["unfinished", "1"] in rows
    assert ["pilot", "1"] in rows
    assert not {"007", "008", "011"} & {cell for row in rows for cell in row}
    assert "fire alarm" not in (out / "ibre-results.json").read_text("utf-8")
    for name in ("exclusions", "left_out", "participants"):
        assert f"private/{name}.csv" in (out / "report.html").read_text("utf-8")
        assert "Zebra" in (out / "private" / f"{name}.csv").read_text("utf-8")
        assert not (out / f"{name}.csv").exists()


def test_a_report_replaces_the_tables_that_an_earlier_release_left_in_the_open(study):
    out = study / "analysis"
    assert (out / "exclusions.csv").exists()
    write_report(out, analyse(study))
    assert not (out / "exclusions.csv").exists()
    assert (out / "private" / "exclusions.csv").exists()


def test_the_path_of_a_run_outside_the_data_folder_is_not_shown(tmp_path):
    study = make_study(tmp_path / "study", ["ibre-basic"])
    complete_run(study, "first")
    other = make_study(tmp_path / "other", ["ibre-basic"])
    complete_run(other, "Zebra", kind="pilot")
    shutil.copytree(other / "data", study / "spare")
    analysis = analyse(study, include="pilot")
    assert "Zebra" in dict(analysis.data.left_out)["Zebra"]
    write_report(tmp_path / "out", analysis)
    assert "Zebra" not in public_text(tmp_path / "out")
    assert ["outside the data folder", "1"] in page_rows(tmp_path / "out")


def test_people_at_chance_or_too_fast_or_inaccurate_are_counted_by_kind(tmp_path):
    trials = named(schedule("ibre-basic", participants=6))
    trials["response"] = trials["correct"].replace("", "R")
    trials["rt_ms"] = np.where(trials["participant"] == "Zebra-a", 80, 900)
    trials.loc[trials["participant"] == "Zebra-b", "response"] = "C"
    trials.loc[trials["participant"] == "Zebra-c", "response"] = "R"
    report = write_report(tmp_path, analyse(trials, min_accuracy=0.5))
    assert "Zebra" not in public_text(tmp_path)
    assert (
        "1 participant in the analysis may not have learned or done the task: they were too fast" in report.cautions[-1]
    )
    rows = page_rows(tmp_path)
    assert ["ibre-basic", "did not reach 50% correct on every trained item", "2"] in rows
    assert ["not reliably above chance on trained items", "0", "2"] in rows


def test_a_typed_reason_does_not_give_away_an_id(tmp_path):
    trials = named(simulate("ibre-basic", "exit", 4))
    trials["participant"] = trials["participant"].replace("Zebra-d", "04817")
    reasons = {"Zebra-a": "copied from zebra-B's screen, and talked to P4817"}
    analysis = analyse(trials, participants=reasons)
    write_report(tmp_path, analysis)
    assert "zebra" not in public_text(tmp_path).casefold()
    assert ["ibre-basic", "copied from […]'s screen, and talked to […]", "1"] in page_rows(tmp_path)
    assert list(analysis.exclusions["reason"]) == list(reasons.values())


def test_heights_in_the_wrong_unit_are_remarked_on_without_an_id(tmp_path):
    trials = named(simulate(KALISH[1], "corner", 2))
    write_report(tmp_path, analyse(trials.assign(**trials.filter(like="height_") / 10)))
    assert "Give heights in millimetres" in public_text(tmp_path)
    assert "Zebra" not in public_text(tmp_path)


def test_an_answer_that_was_typed_is_not_shown_when_its_question_becomes_a_choice(tmp_path):
    study = make_study(tmp_path / "study", ["ibre-basic"], questions={"job": {"text": "What is your job?"}})
    complete_run(study, "a")
    record = next((study / "data").glob("a_*.json"))
    content = json.loads(record.read_text("utf-8"))
    content["run"]["answers"]["job"] = "keeper of the Zebra"
    record.write_text(json.dumps(content), "utf-8")
    edit_study(study, questions={"job": {"answers": ["Student", "Other"]}})
    complete_run(study, "b")
    write_report(tmp_path / "out", analyse(study))
    assert "Zebra" not in public_text(tmp_path / "out")
    assert "job, “Student” (1)" in public_text(tmp_path / "out")
    assert "keeper of the Zebra" in set(pd.read_csv(tmp_path / "out" / "private" / "participants.csv")["job"])


def test_the_report_of_a_trace_names_nobody(tmp_path):
    write_report(tmp_path, trace(named(schedule("ibre-basic", participants=2)), "adit", participant="Zebra-b"))
    assert "Zebra" not in public_text(tmp_path)


def test_the_remarks_of_an_import_are_printed_but_do_not_reach_a_report(tmp_path):
    trials = named(simulate("ibre-basic", "exit", participants=6, seed=1))
    twice = trials.loc[trials["participant"] == "Zebra-c"].assign(participant="Zebra-z")
    trials = pd.concat([trials, twice], ignore_index=True)
    columns = {name: name for name in ("participant", "phase", "trial", "item", "response")}
    imported = import_study(trials, {"design": "ibre-basic", "columns": columns})
    assert "Zebra-z" in str(imported).partition("No row was left out.")[2]
    write_report(tmp_path, analyse(imported))
    assert "Zebra" not in public_text(tmp_path)
