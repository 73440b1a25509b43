"""Ratings, markers and a locked study in the real window, with real clicks and keys."""

import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, make_study
from desktop import BOX, CHOSEN, lines_saved, patches, record, saved, until
from ibre.experiment import load_design

INK = "#1A1A1A"
FAST = {"feedback_ms": 20, "gap_ms": 20, "acknowledge_ms": 20}
LOGGING_MARKERS = """
import json, pathlib
never_closed = pathlib.Path(__file__).with_name("events.jsonl").open("a")
def on_event(event):
    print(json.dumps(vars(event)), file=never_closed)
    if event.trial == 1 and event.name == "response":
        raise OSError("the cable is out")
"""

pytestmark = pytest.mark.slow


def short_allergist(**rate):
    """Two meals to learn from, and one of them to rate twice."""
    meals = [{"cues": "A+B", "outcome": "ill"}, {"cues": "C+D", "outcome": "well"}]
    test = {"name": "test", "rate": {"outcome": "ill", **rate}, "items": [{"cues": "A+B", "count": 2}]}
    phases = [{"name": "meals", "items": meals}, test]
    return load_design("allergist-blocking").changed(name="short", phases=phases, comparisons=[], anovas=[])


def slider_line(screen):
    return patches(screen, INK, least=900)


def waiting_for(screen):
    """Say what a screen asks for, by its pixels. Feedback and blank screens ask for nothing."""
    if slider_line(screen):
        return "rating"
    if patches(screen, CHOSEN, least=60):
        return None
    return {1: "page", 2: "choice"}.get(len(patches(screen, BOX, least=60)))


def point_on_slider(desktop, screen, rating):
    """Press near the middle of a slider from 0 to 100, and drag to a rating."""
    ((left, top, right, bottom),) = slider_line(screen)
    y = (top + bottom) // 2
    x = round(left + 2 + (right - left - 4) * rating / 100)  # the marks at the ends reach 2 pixels beyond the line
    with desktop.changing_screen():
        desktop.do("mousemove", 600, y, "mousedown", 1, "mousemove", x, y, "mouseup", 1)


def test_the_allergist_design_goes_from_consent_to_report_though_killed_ten_times(desktop, tmp_path, ibre):
    study = make_study(tmp_path / "study", ["allergist-blocking"], **FAST)
    choices = 72
    rng = np.random.default_rng(21)
    boxes = rng.integers(2, size=choices)
    ratings = [0, 100, *rng.integers(101, size=8)]
    killed_trials = [*rng.choice(choices, 3, replace=False), *(choices + rng.choice(10, 7, replace=False))]
    kills = {trial: rng.choice(["on display", "before confirming", "on answering"]) for trial in killed_trials}

    def killed(trial, moment):
        if kills.get(trial) != moment:
            return False
        del kills[trial]
        desktop.task.kill()
        desktop.task.wait()
        desktop.start("run", study, "--participant", "p1", "--resume")
        desktop.press(1)
        return True

    desktop.start("run", study, "--participant", "p1")
    desktop.begin()
    while (trial := lines_saved(study, "p1")) < choices + len(ratings):
        asked, screen = desktop.see(waiting_for)
        if asked == "page":
            desktop.press(1)
            continue
        if killed(trial, "on display"):
            continue
        if asked == "rating":
            assert not patches(screen, BOX, least=60)  # nothing can be confirmed yet
            rating = ratings[trial - choices]
            if trial % 2:
                desktop.keys(*str(rating))
            else:
                point_on_slider(desktop, screen, rating)
        if killed(trial, "before confirming"):
            continue
        button = desktop.boxes(1)[0][0] if asked == "rating" else desktop.boxes(2)[0][boxes[trial]]
        desktop.click(button)
        if not killed(trial, "on answering"):
            until(lambda trial=trial: lines_saved(study, "p1") > trial)
    desktop.press(1)
    desktop.press(1)
    output, code = desktop.finish(desktop.task)

    assert code == 0, output
    assert "82 of 82 trials" in output
    trials = saved(study, "p1")
    assert len(record(study, "p1")["run"]["sittings"]) == 11
    assert list(trials["trial"]) == list(range(1, 83))
    assert list(trials["response"][:choices]) == [("ill", "well")[box] for box in boxes]
    assert list(trials["rating"][choices:]) == ratings
    assert sorted(trials["item"][choices:]) == list("ABCDEFGHIK")
    ibre("analyse", study, "--out", tmp_path / "out", "--min-accuracy", 0)
    assert "blocking" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_locked_study_by_keys_marks_each_event_and_logs_where_the_cues_were(desktop, tmp_path):
    keys = {"answering": {"by": "keys", "confidence": "always"}, "lab": {"markers": "markers.py", "lock": True}}
    timing = {"feedback_ms": 600_000, "fixation_ms": 50, "jitter_ms": 40}
    study = make_study(tmp_path / "study", [short_allergist(scale=(0, 10))], **FAST | timing, **keys)
    (study / "markers.py").write_text(LOGGING_MARKERS.replace("event.trial == 1", "event.trial >= 0"), "utf-8")
    output, code = desktop.ibre("run", study, "--participant", "p1")
    assert code
    assert "failed at the event 'response' (line 7, OSError: the cable is out)" in output
    assert not list((study / "data").glob("p1*"))

    (study / "markers.py").write_text(LOGGING_MARKERS, "utf-8")
    (study / "events.jsonl").unlink()
    run = desktop.start("run", study, "--participant", "p1")
    desktop.begin()
    desktop.get_ready()
    screens = []
    for key in "fj":
        screens.append(desktop.boxes(2)[1])
        desktop.do("key", "Escape")
        desktop.keys(key)
        desktop.boxes(7)
        desktop.keys("6")
        desktop.chosen_boxes()
        desktop.keys("space")
    desktop.press(1)
    desktop.get_ready()
    for typed in ("1 5 Return 1 0 Return", "0 Return"):
        screens.append(desktop.boxes(11)[1])
        desktop.keys(*typed.split())
    desktop.press(1)
    assert not patches(desktop.see(lambda _: True)[1], BOX, least=60)
    desktop.do("key", "Escape", "Return", "space", "click", 1, "sleep", 0.3)
    assert run.poll() is None
    desktop.do("key", "ctrl+shift+q")
    output, code = desktop.finish(run)

    assert code == 0
    assert "Calls that failed: 1, first at the event 'response' of trial 1" in output
    assert "the cable is out" in record(study, "p1")["run"]["sittings"][0]["marker_faults"]
    trials = saved(study, "p1")
    assert list(trials["rating"][2:]) == [10, 0]
    assert not trials["paused"].any()
    assert (trials["onset_s"] - trials["fixation_s"] >= 0.0499).all()

    events = pd.DataFrame(map(json.loads, (study / "events.jsonl").read_text("utf-8").splitlines()))
    assert list(events["name"].iloc[[0, -1]]) == ["start", "end"]
    events = events[events["trial"] > 0]
    choice = ["fixation", "display", "response", "confidence", "confidence_response", "feedback"]
    assert list(events["name"]) == 2 * choice + 2 * ["fixation", "display", "response", "feedback"]
    assert list(events["response"].dropna()) == ["ill", 6, "well", 6, 10, 0]
    columns = {"fixation": "fixation_s", "display": "onset_s", "response": "response_s", "feedback": "feedback_s"}
    for name, column in columns.items():
        assert list(events[events["name"] == name]["time_s"]) == pytest.approx(list(trials[column]), abs=1e-6)
    displays = events[events["name"] == "display"]
    for screen, row, cues in zip(screens, trials.to_dict("records"), displays["cues"], strict=True):
        places = [list(map(int, place.split())) for place in row["cue_rects"].split("|")]
        assert cues == dict(zip(row["cue_order"].split("+"), places, strict=True))
        check_words(screen, places)


def check_words(screen, places):
    """Each place closely holds some ink, and there is no other ink in the rows around them."""
    ink = screen != screen[0, 0]
    for left, top, width, height in places:
        rows, columns = np.nonzero(ink[top : top + height, left : left + width])
        assert np.ptp(columns) > width - 16
        assert np.ptp(rows) > height / 3
        ink[top : top + height, left : left + width] = False
    tops = [top for _, top, _, _ in places]
    assert not ink[min(tops) - 60 : max(tops) + 100].any()


def test_autopilot_rates_on_a_slider_and_the_manuals_markers_reach_a_serial_port(desktop, tmp_path):
    recorder, port = os.openpty()
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "markers.md").read_text("utf-8"), re.DOTALL)[1]
    design = short_allergist(scale=(-5, 5), style="slider")
    study = make_study(tmp_path / "study", [design], **FAST, lab={"markers": "markers.py", "lock": True})
    (study / "markers.py").write_text(example.replace("COM3", os.ttyname(port)), "utf-8")
    output, code = desktop.ibre("run", study, "--participant", "robot", "--autopilot", "exit")
    assert code == 0, output
    assert "true size and place" in output
    assert saved(study, "robot")["rating"][2:].between(-5, 5).all()
    received = b""
    while not received.endswith(b"\x02"):
        received += os.read(recorder, 100)
    os.close(recorder)
    os.close(port)
    assert list(received[-13:]) == 4 * [20, 30, 40] + [2]
