"""The real PsychoPy window under Xvfb, with real mouse clicks."""

import json
import time

import numpy as np
import pandas as pd
import pytest
from conftest import edit_study, make_study
from desktop import CHOSEN, Desktop, lines_saved, patches, saved, until
from ibre.experiment import KALISH, load_design

NAMES = ["quokka", "koala", "wallaby", "numbat"]
FAST = {"feedback_ms": 20, "gap_ms": 60, "double_click_ms": 0}


@pytest.fixture
def lab(desktop):
    """A desktop that is calibrated at 4.1 pixels a millimetre."""
    assert desktop.ibre("calibrate", "--px-per-mm", 4.1)[1] == 0
    return desktop


def record(study, participant):
    return json.loads(next((study / "data").glob(f"{participant}_*.json")).read_text("utf-8"))


def check_bars(screen, row, colours):
    """Each cue's bar, found by its colour, has its logged height and place."""
    bars = {cue: patches(screen, colour, least=20) for cue, colour in colours.items()}
    for cue, ((_, top, _, bottom),) in bars.items():
        assert abs(bottom - top - row[f"height_{cue}"] * 4.1) <= 1
    assert "+".join(sorted(bars, key=bars.get)) == row["cue_order"]


@pytest.mark.parametrize("design", [KALISH[0], KALISH[2]])
def test_clicks_reach_the_file_and_bars_have_their_logged_height(lab, tmp_path, design):
    study = make_study(tmp_path / "study", **FAST)
    run = lab.start("run", study, "--participant", "007", "--design", design)
    lab.begin()
    clicks = np.random.default_rng(0).integers(4, size=10)
    screens = [lab.answer(study, "007", box) for box in clicks]
    lab.boxes(4)
    lab.do("key", "Escape")
    lab.press(2)
    output, code = lab.finish(run)
    assert code == 0 and "stopped" in output
    trials, run = saved(study, "007"), record(study, "007")["run"]
    assert list(trials["response"].map(run["outcome_names"])) == [NAMES[box] for box in clicks]
    assert set(trials["participant"]) == {"007"} and run["status"] == "stopped"
    assert run["sittings"][0]["screen"]["size"] == [1366, 768] and "psychopy-lib" in run["sittings"][0]["software"]
    for screen, row in zip(screens, trials.to_dict("records"), strict=True):
        check_bars(screen, row, run["cue_looks"])


def test_a_whole_run_of_instant_clicks_goes_on_into_analyse_and_fit(lab, tmp_path, ibre):
    study = make_study(tmp_path / "study", [KALISH[1]], ask="true", **FAST)
    run = lab.start("run", study, "--participant", "p1")
    lab.press(2)
    lab.press(4, 2)
    lab.press(1)
    clicks, screens = np.random.default_rng(1).integers(4, size=156), {}
    for index, box in enumerate(clicks):
        if index == 120:
            lab.press(1)
        screen = lab.answer(study, "p1", box)
        screens |= {index: screen} if index % 12 == 0 else {}
    lab.press(1)
    lab.press(1)
    assert lab.finish(run)[1] == 0
    trials, run = saved(study, "p1"), record(study, "p1")["run"]
    assert list(trials["response"].map(run["outcome_names"])) == [NAMES[box] for box in clicks]
    assert (run["status"], run["colour_vision"]) == ("complete", "Not sure")
    assert trials["onset_s"].is_monotonic_increasing and (trials["gap_ms"] >= 60).all() and (trials["rt_ms"] > 0).all()
    for index, screen in screens.items():
        check_bars(screen, trials.iloc[index], run["cue_looks"])

    ibre("analyse", study, "--out", tmp_path / "analysis")
    assert pd.read_csv(tmp_path / "analysis" / "transfer.csv")["responses"].sum() == 36
    assert "a blank screen of 60 ms" in (tmp_path / "analysis" / "results.txt").read_text("utf-8")
    ibre("fit", study, "--model", "corner", "--quick", "--out", tmp_path / "fit")
    assert pd.read_csv(tmp_path / "fit" / "fits.csv")["responses"].item() == 36


def test_stray_held_and_double_clicks_answer_nothing(lab, tmp_path):
    # With no feedback and no gap, the next trial is up at once, and only the guards protect it.
    study = make_study(tmp_path / "study", [KALISH[0]], feedback_ms=0, gap_ms=0, double_click_ms=900)
    lab.start("run", study, "--participant", "p1")
    lab.begin()
    boxes, _ = lab.boxes(4)

    def after(*actions):
        lab.do(*actions)
        time.sleep(1.2)
        return lines_saved(study, "p1")

    between = (boxes[0][2], boxes[0][1], boxes[1][0], boxes[0][3])
    assert after("mousemove", 5, 5, "click", 1, *lab.point(between), "click", 1, *lab.point(boxes[0]), "click", 3) == 0
    assert after(*lab.point(boxes[1]), "mousedown", 1) == 1
    assert after(*lab.point(boxes[2]), "mouseup", 1) == 1
    assert after(*lab.point(boxes[3]), "click", "--repeat", 2, "--delay", 300, 1) == 2
    assert list(saved(study, "p1")["response_name"]) == [NAMES[1], NAMES[3]]


def test_a_click_ends_feedback_and_escape_asks_first(lab, tmp_path):
    study = make_study(tmp_path / "study", [KALISH[0]], feedback_ms=60000, gap_ms=50, double_click_ms=0)
    run = lab.start("run", study, "--participant", "p1")
    lab.begin()
    lab.boxes(4)
    lab.do("key", "Escape")
    lab.press(2, 1)
    lab.answer(study, "p1", 0)
    assert len(until(lambda: patches(lab.screen(), CHOSEN, least=60))) == 1
    lab.click((0, 0, 20, 20))
    lab.answer(study, "p1", 1)
    lab.do("key", "Escape")
    lab.boxes(2)
    lab.do("key", "y")
    assert lab.finish(run)[1] == 0
    assert list(saved(study, "p1")["paused"]) == [1, 0]


def test_a_killed_window_resumes_with_the_same_schedule_and_looks(lab, tmp_path):
    design = tmp_path / "short.toml"
    design.write_text(load_design(KALISH[1]).with_blocks(2).to_toml())
    study = make_study(tmp_path / "study", [design], **FAST)
    run, clicks, rng = lab.start("run", study, "--participant", "p1"), [], np.random.default_rng(2)
    lab.begin()
    planned = record(study, "p1")["run"]
    edit_study(study, seed=99, colours='["#111111", "#222222"]')
    for count in rng.integers(1, 6, size=3):
        for box in rng.integers(4, size=count):
            screen = lab.answer(study, "p1", box)
            check_bars(screen, saved(study, "p1").iloc[-1], planned["cue_looks"])
            clicks.append(NAMES[box])
        run.kill()
        run.wait()
        with next((study / "data").glob("*.csv")).open("ab") as file:
            file.write(b"p1,kalish2001-exp2,train")
        run = lab.start("run", study, "--participant", "p1", "--resume")
        lab.press(1)
    while len(clicks) < 52:
        if len(clicks) == 16:
            lab.press(1)
        lab.answer(study, "p1", 0)
        clicks.append(NAMES[0])
    lab.press(1)
    lab.press(1)
    assert lab.finish(run)[1] == 0
    trials = saved(study, "p1")
    assert list(trials["trial"]) == list(range(1, 53)) and list(trials["response_name"]) == clicks
    assert list(trials["item"]) == [line.split(",")[3] for line in planned["schedule"][1:]]
    assert len(record(study, "p1")["run"]["sittings"]) == trials["sitting"].max() == 4


def test_declining_consent_stores_no_responses(desktop, tmp_path):
    study = make_study(tmp_path / "study", **FAST)
    run = desktop.start("run", study, "--participant", "p1", "--pilot")
    desktop.press(2, 1)
    desktop.press(1)
    assert "declined" in desktop.finish(run)[0]
    stored = record(study, "p1")
    assert saved(study, "p1").empty and (stored["kind"], stored["run"]["status"]) == ("pilot", "declined")


def test_autopilot_takes_a_staged_word_design_through_the_window(lab, tmp_path, ibre):
    design = tmp_path / "short.toml"
    design.write_text(load_design("chen2023-transfer").with_blocks(1).to_toml())
    study = make_study(tmp_path / "study", [design], feedback_ms=0, gap_ms=0)
    output, code = lab.ibre("run", study, "--participant", "robot", "--autopilot", "novelty")
    assert code == 0 and "36 of 36" in output
    trials, words = saved(study, "robot"), record(study, "robot")["run"]["cue_looks"]
    assert list(trials["phase"].unique()) == ["stage1", "stage2", "test"]
    assert list(trials["cues_shown"]) == ["|".join(map(words.get, order.split("+"))) for order in trials["cue_order"]]
    assert "--include autopilot" in ibre("analyse", study, "--out", tmp_path / "out", fails=True)
    assert "simulated from novelty" in ibre("analyse", study, "--include", "autopilot", "--out", tmp_path / "out")


def test_calibration_stores_the_matched_card_once_the_targets_are_hit(desktop, tmp_path):
    def match():
        run = desktop.start("calibrate")
        desktop.press(5, 3)
        desktop.press(5, 1)
        ((left, top, right, bottom),) = patches(desktop.boxes(5)[1], "#0072B2")
        assert (right - left) / (bottom - top) == pytest.approx(85.6 / 53.98, rel=0.01)
        desktop.press(5, 4)
        return run, right - left

    run, _ = match()
    for x in (300, 400, 500):
        until(lambda: patches(desktop.screen(), "#D55E00"))
        time.sleep(0.3)
        desktop.click((x, 300, x, 300))
    assert "did not land" in desktop.finish(run)[0] and not list((tmp_path / "home").rglob("*screen0.json"))

    run, width = match()
    hit = []
    while len(hit) < 4:
        hit.extend(until(lambda: [each for each in patches(desktop.screen(), "#D55E00") if each not in hit]))
        time.sleep(0.1)
        desktop.click(hit[-1])
    assert desktop.finish(run)[1] == 0
    stored = json.loads(next((tmp_path / "home").rglob("*screen0.json")).read_text())
    assert stored["px_per_mm"] == pytest.approx(width / 85.6, abs=1e-3) and stored["resolution"] == [1366, 768]


def test_a_screen_that_would_give_wrong_heights_is_refused(desktop, tmp_path):
    study = make_study(tmp_path / "study")

    def refusal(where):
        output, code = where.ibre("run", study, "--participant", "p1")
        assert code and "Traceback" not in output
        return output

    assert "not calibrated" in refusal(desktop)
    desktop.ibre("calibrate", "--px-per-mm", 5.5)
    assert "too small for kalish2001-exp3" in refusal(desktop)
    with Desktop(tmp_path / "home", (1920, 1080)) as other:
        assert "calibrated at 1366 x 768" in refusal(other)
    assert not list((study / "data").iterdir())
