"""The real PsychoPy window under Xvfb, with real mouse clicks."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import edit_study, make_study
from desktop import Desktop, lines_saved, patches, record, saved, until
from ibre.experiment import KALISH, load_design

NAMES = ["quokka", "koala", "wallaby", "numbat"]
FAST = {"feedback_ms": 20, "gap_ms": 60, "acknowledge_ms": 20, "double_click_ms": 0}
RETINA = """
from psychopy import visual
opened = visual.Window.__init__
def as_on_a_mac(self, *arguments, **keys):
    opened(self, *arguments, **keys)
    self.useRetina = True
visual.Window.__init__ = as_on_a_mac
"""
ALWAYS_DOUBLED = "from psychopy import visual; visual.Window.useRetina = property(lambda _: True, lambda *_: None)"
IMMOVABLE_POINTER = "import pyglet.window; pyglet.window.Window.set_mouse_position = lambda *_: None"
ASTRAY_POINTER = """
import pyglet.window
move = pyglet.window.Window.set_mouse_position
pyglet.window.Window.set_mouse_position = lambda self, x, y: move(self, x + 60, y)
"""
AN_HOUR_PASSES_WHILE_HIDDEN = """
import time
true_clock = time.perf_counter
hours = []
time.perf_counter = lambda: true_clock() + 3600 * len(hours)
from ibre.experiment.task.desktop.input_events import InputQueue
on_leave = InputQueue._on_leave
def leave_for_an_hour(self):
    on_leave(self)
    hours.append(1)
InputQueue._on_leave = leave_for_an_hour
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(desktop):
    return desktop.calibrate(4.1)


def tiny(training=2, test=2):
    """Kalish's first experiment, cut to a few trials."""
    design = load_design(KALISH[0])
    items = [{"cues": "I1+PC1", "outcome": "C1", "count": training - 1}, {"cues": "I1+PR1", "outcome": "R1"}]
    phases = [
        {"name": "training", "outcomes": design.outcomes, "items": items},
        {"name": "test", "items": [{"cues": "PC1+PR1", "count": test}]},
    ]
    return design.changed(name="tiny", phases=phases, comparisons=[])


def check_bars(screen, row, colours, px_per_mm=4.1):
    """Each cue's bar, found by its colour, has its logged height and place, to the pixel."""
    bars = {cue: patches(screen, colour, least=20) for cue, colour in colours.items()}
    for cue, ((_, top, _, bottom),) in bars.items():
        assert abs(bottom - top - row[f"height_{cue}"] * px_per_mm) <= 1
    assert "+".join(sorted(bars, key=bars.get)) == row["cue_order"]
    for cue, place in zip(row["cue_order"].split("+"), row["cue_rects"].split("|"), strict=True):
        left, top, width, height = map(int, place.split())
        assert bars[cue] == [(left, top, left + width, top + height)]


def test_clicks_reach_the_file_and_bars_have_their_logged_height(lab, tmp_path):
    study = make_study(tmp_path / "study", **FAST)
    run = lab.start("run", study, "--participant", "007", "--design", KALISH[2])
    lab.begin()
    clicks = np.random.default_rng(0).integers(4, size=10)
    screens = [lab.answer(study, "007", box) for box in clicks]
    lab.boxes(4)
    lab.do("key", "Escape")
    lab.press(2)
    output, code = lab.finish(run)
    assert code == 0
    assert "stopped" in output
    trials, run = saved(study, "007"), record(study, "007")["run"]
    assert list(trials["response"].map(run["outcome_names"])) == [NAMES[box] for box in clicks]
    assert set(trials["participant"]) == {"007"}
    assert run["status"] == "stopped"
    assert run["sittings"][0]["screen"]["size"] == [1366, 768]
    assert "psychopy-lib" in run["sittings"][0]["software"]
    for screen, row in zip(screens, trials.to_dict("records"), strict=True):
        check_bars(screen, row, run["cue_looks"])


def test_a_whole_run_of_instant_clicks_goes_on_into_analyse(lab, tmp_path, ibre):
    study = make_study(tmp_path / "study", [load_design(KALISH[1]).with_blocks(2)], ask="true", **FAST)
    run = lab.start("run", study, "--participant", "p1")
    lab.press(2)
    lab.press(4, 2)
    lab.press(1)
    clicks, screens = np.random.default_rng(1).integers(4, size=52), {}
    for index, box in enumerate(clicks):
        if index == 16:
            lab.press(1)
        screen = lab.answer(study, "p1", box)
        screens |= {index: screen} if index % 12 == 0 else {}
    lab.press(1)
    lab.press(1)
    assert lab.finish(run)[1] == 0
    trials, run = saved(study, "p1"), record(study, "p1")["run"]
    assert list(trials["response"].map(run["outcome_names"])) == [NAMES[box] for box in clicks]
    assert (run["status"], run["colour_vision"]) == ("complete", "Not sure")
    assert trials["onset_s"].is_monotonic_increasing
    assert (trials["gap_ms"] >= 60).all()
    assert (trials["rt_ms"] > 0).all()
    for index, screen in screens.items():
        check_bars(screen, trials.iloc[index], run["cue_looks"])

    ibre("analyse", study, "--out", tmp_path / "analysis")
    assert pd.read_csv(tmp_path / "analysis" / "transfer.csv")["responses"].sum() == 36
    assert "a blank screen of 60 ms" in (tmp_path / "analysis" / "results.txt").read_text("utf-8")


def test_stray_and_held_presses_answer_nothing(lab, tmp_path):
    # With no feedback and no gap, the next trial is up at once, and only the guards protect it.
    study = make_study(tmp_path / "study", [KALISH[0]], feedback_ms=0, gap_ms=0)
    lab.start("run", study, "--participant", "p1")
    lab.begin()
    boxes, _ = lab.boxes(4)

    between = (boxes[0][2], boxes[0][1], boxes[1][0], boxes[0][3])
    lab.do("mousemove", 5, 5, "click", 1, *lab.point(between), "click", 1, *lab.point(boxes[0]), "click", 3)
    with lab.changing_screen():
        lab.do(*lab.point(boxes[1]), "mousedown", 1)
    lab.boxes(4)
    lab.do(*lab.point(boxes[2]), "mouseup", 1, "key", "f", "key", "space")
    lab.answer(study, "p1", 3)
    assert list(saved(study, "p1")["response_name"]) == [NAMES[1], NAMES[3]]


@pytest.mark.parametrize("computer", ["", IMMOVABLE_POINTER], ids=["pointer sent home", "pointer that stays"])
def test_habit_clicks_answer_nothing_and_turn_no_page(lab, tmp_path, computer):
    study = make_study(tmp_path / "study", [tiny()])
    run = lab.start("run", study, "--participant", "p1", first=computer)
    lab.begin()

    def answer_then_click_on(boxes_next):
        boxes, _ = lab.boxes(4)
        # The box that lies over the place of a page's button, after a small move as any hand makes.
        with lab.changing_screen():
            lab.do("mousemove", 5, 5, "mousemove", boxes[1][2] - 20, boxes[1][3] - 12, "click", 1)
        lab.do("click", "--repeat", 30, "--delay", 100, 1)
        lab.boxes(boxes_next)
        return lines_saved(study, "p1")

    assert answer_then_click_on(4) == 1
    assert answer_then_click_on(1) == 2  # the test's instructions
    lab.press(1)
    assert answer_then_click_on(4) == 3
    assert answer_then_click_on(1) == 4
    lab.press(1)  # the debrief
    lab.do("click", "--repeat", 5, "--delay", 100, 1)
    assert run.poll() is None
    assert lab.boxes(1)


def test_the_pointer_starts_in_one_place_and_quick_repeats_are_caught(lab, tmp_path):
    study = make_study(tmp_path / "study", [tiny(12)], feedback_ms=0, gap_ms=30, acknowledge_ms=60000)
    lab.start("run", study, "--participant", "p1")
    lab.begin()
    clicks, starts = [0, 0, 0, 3, 3, 1, 1, 1, 2, 2, 0, 0], set()
    for box in clicks:
        boxes, _ = lab.boxes(4)
        starts.add(lab.pointer())
        lab.answer(study, "p1", box)
    ((x, y),) = starts
    assert x == 1366 // 2
    assert y < boxes[0][1]
    assert list(saved(study, "p1")["response_name"]) == [NAMES[box] for box in clicks]
    lab.press(1)
    lab.answer(study, "p1", 2)
    assert lab.chosen_boxes() == [boxes[2]]  # a test answer is acknowledged


def test_the_window_repaints_after_a_pop_up_or_minimising_and_marks_the_trial(lab, tmp_path):
    study = make_study(tmp_path / "study", [tiny(6)], **FAST, limit_ms=600_000)
    lab.start("run", study, "--participant", "p1", first=AN_HOUR_PASSES_WHILE_HIDDEN)
    lab.begin()
    lab.answer(study, "p1", 0)
    _, before = lab.boxes(4)
    window = lab.do("getwindowfocus", "-f").strip()
    pop_up = "import pyglet, time; window = pyglet.window.Window(600, 500); window.flip(); time.sleep(0.3)"
    subprocess.run([sys.executable, "-c", pop_up], env=lab.env, check=True)
    until(lambda: (lab.screen() == before).all())
    lab.answer(study, "p1", 0)
    lab.answer(study, "p1", 0)

    _, before = lab.boxes(4)
    lab.do("windowunmap", "--sync", window, "sleep", 0.3)
    assert (lab.screen() != before).any()
    lab.do("windowmap", "--sync", window)
    until(lambda: (lab.screen() == before).all())
    lab.answer(study, "p1", 0)
    lab.answer(study, "p1", 0)
    assert list(saved(study, "p1")["paused"]) == [0, 1, 0, 1, 0]
    assert not saved(study, "p1")["timed_out"].any()  # the time limit waits


def test_on_a_retina_screen_bars_measure_true_and_every_button_is_there(tmp_path):
    study = make_study(tmp_path / "study", [tiny()], **FAST)
    with Desktop(tmp_path / "home", (2560, 1600)) as mac:
        mac.calibrate(8.9).start("run", study, "--participant", "p1", first=RETINA)
        mac.begin()
        screen = mac.answer(study, "p1", 3)
        check_bars(screen, saved(study, "p1").iloc[0], record(study, "p1")["run"]["cue_looks"], 8.9)


def test_calibration_and_autopilot_refuse_a_window_that_draws_wrongly(lab, tmp_path):
    study = make_study(tmp_path / "study", [tiny()], **FAST)
    for command in (("calibrate", "--px-per-mm", 4), ("run", study, "--participant", "a", "--autopilot", "corner")):
        output, code = lab.ibre(*command, first=ALWAYS_DOUBLED)
        assert code
        assert "does not draw the task truly" in output
        assert "finished" not in output


def test_a_click_ends_feedback_and_escape_asks_first(lab, tmp_path):
    study = make_study(tmp_path / "study", [KALISH[0]], feedback_ms=60000, gap_ms=50, double_click_ms=0)
    run = lab.start("run", study, "--participant", "p1")
    lab.begin()
    lab.boxes(4)
    lab.do("key", "Escape")
    lab.press(2, 1)
    lab.answer(study, "p1", 0)
    assert len(lab.chosen_boxes()) == 1
    lab.click((0, 0, 20, 20))
    lab.answer(study, "p1", 1)
    lab.do("key", "Escape")
    lab.boxes(2)
    lab.do("key", "y")
    assert lab.finish(run)[1] == 0
    assert list(saved(study, "p1")["paused"]) == [1, 0]


def test_a_killed_window_resumes_with_the_same_schedule_and_looks(lab, tmp_path):
    study = make_study(tmp_path / "study", [tiny(4)], **FAST)
    run = lab.start("run", study, "--participant", "p1")
    lab.begin()
    planned = record(study, "p1")["run"]
    edit_study(study, seed=99, colours='["#111111", "#222222"]')
    for box in (2, 0):
        lab.answer(study, "p1", box)
    run.kill()
    run.wait()
    with next((study / "data").glob("*.csv")).open("ab") as file:
        file.write(b"p1,tiny,train")
    run = lab.start("run", study, "--participant", "p1", "--resume")
    for box in (None, 3, 1, None, 1, 2, None, None):
        if box is None:
            lab.press(1)
        else:
            check_bars(lab.answer(study, "p1", box), saved(study, "p1").iloc[-1], planned["cue_looks"])
    assert lab.finish(run)[1] == 0
    trials = saved(study, "p1")
    assert list(trials["response_name"]) == [NAMES[box] for box in (2, 0, 3, 1, 1, 2)]
    assert list(trials["item"]) == [line.split(",")[3] for line in planned["schedule"][1:]]
    assert list(trials["sitting"]) == [1, 1, 2, 2, 2, 2]


def test_declining_consent_stores_no_responses_and_can_be_taken_back(desktop, tmp_path):
    study = make_study(tmp_path / "study", **FAST)
    run = desktop.start("run", study, "--participant", "p1", "--pilot")
    desktop.press(2, 1)
    _, screen = desktop.boxes(1)
    desktop.click(patches(screen, "#FFFFFF", least=100)[1])  # Back is hollow
    desktop.press(2, 1)
    desktop.press(1)
    assert "declined" in desktop.finish(run)[0]
    stored = record(study, "p1")
    assert saved(study, "p1").empty
    assert (stored["kind"], stored["run"]["status"]) == ("pilot", "declined")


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
        desktop.see(lambda screen: patches(screen, "#D55E00"))
        with desktop.changing_screen():
            desktop.click((x, 300, x, 300))
    assert "did not land" in desktop.finish(run)[0]
    assert not list((tmp_path / "home").rglob("*screen0.json"))

    run, width = match()
    for _ in range(4):
        (target,), _ = desktop.see(lambda screen: patches(screen, "#D55E00"))
        with desktop.changing_screen():
            desktop.click(target)
    assert desktop.finish(run)[1] == 0
    stored = json.loads(next((tmp_path / "home").rglob("*screen0.json")).read_text())
    assert stored["px_per_mm"] == pytest.approx(width / 85.6, abs=1e-3)
    assert stored["resolution"] == [1366, 768]
    assert stored["moves_pointer"]


def test_a_pointer_that_lands_in_the_wrong_place_is_found_and_then_left_alone(desktop, tmp_path):
    output, code = desktop.ibre("calibrate", "--px-per-mm", 4.1, first=ASTRAY_POINTER)
    assert code == 0
    assert "The pointer did not land" in output
    desktop.start("run", make_study(tmp_path / "study", [tiny()]), "--participant", "p1", first=ASTRAY_POINTER)
    (agree, _), _ = desktop.boxes(2)
    desktop.press(2)
    desktop.boxes(1)
    assert desktop.pointer() == desktop.point(agree)[1:]


def test_a_double_tap_answers_one_screen_and_back_undoes_an_answer(desktop, tmp_path):
    questions = {
        "gender": {"text": "Gender?", "answers": ["Woman", "Man"]},
        "age": {"text": "Age?", "range": [18, 99]},
    }
    # Any second tap in this test is soon enough to be half of a double tap. Words need no calibration.
    study = make_study(tmp_path / "study", ["ibre-basic"], double_click_ms=600_000, questions=questions)
    desktop.start("run", study, "--participant", "p1")
    (agree, _), _ = desktop.boxes(2)
    with desktop.changing_screen():
        desktop.tap(agree)
    (_, man), _ = desktop.boxes(2)
    desktop.tap((agree[0] + 24, *agree[1:]))
    with desktop.changing_screen():
        desktop.tap(man)
    assert record(study, "p1")["run"]["answers"] == {"gender": "Man"}

    back = patches(desktop.screen(), "#FFFFFF", least=100)[1]
    desktop.keys(*"123456789012")
    when_full = desktop.screen()
    desktop.keys("3")
    assert (desktop.screen() != when_full).any()  # it says that there is no more room
    with desktop.changing_screen():
        desktop.tap(back)
    desktop.press(2, 0)
    desktop.keys("7")
    before_enter = desktop.screen()
    desktop.keys("Return")
    assert (desktop.screen() != before_enter).any()  # it says that 7 is out of range
    desktop.keys("0", "Return")
    desktop.boxes(1)
    assert record(study, "p1")["run"]["answers"] == {"gender": "Woman", "age": "70"}


def test_a_screen_that_would_give_wrong_heights_is_refused(desktop, tmp_path):
    study = make_study(tmp_path / "study")

    def refusal(where):
        output, code = where.ibre("run", study, "--participant", "p1")
        assert code
        assert "Traceback" not in output
        return output

    assert "not calibrated" in refusal(desktop)
    output, code = desktop.ibre("calibrate", "--px-per-mm", 1)
    assert code
    assert "137 cm wide" in output
    assert "not calibrated" in refusal(desktop)
    assert "137 cm wide" in refusal(desktop.calibrate(1))  # as the first release would store it
    desktop.calibrate(5.5)
    assert "too small for kalish2001-exp3" in refusal(desktop)
    with Desktop(tmp_path / "home", (1920, 1080)) as other:
        assert "calibrated at 1366 x 768" in refusal(other)
    assert not list((study / "data").iterdir())
