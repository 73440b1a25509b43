"""Published procedures in the real window, with real keys and clicks."""

import signal
import subprocess
import time

import pandas as pd
import pytest
from conftest import make_study
from desktop import BOX, lines_saved, patches, record, saved, until
from studies import CAT, picture_study, shortened

QUICK = {"gap_ms": 40, "acknowledge_ms": 20}
TEN_MINUTES_PASS_ON_A_SIGNAL = """
import signal, time
true_clock = time.perf_counter
signals = []
time.perf_counter = lambda: true_clock() + 600 * len(signals)
signal.signal(signal.SIGUSR1, lambda *_: signals.append(1))
"""
KILLED_AFTER_50_TRIALS = """
import signal
from ibre.experiment.study.runs.log import RunLog
append = RunLog.append
def append_or_die(log, row):
    if log.done == 50:
        signal.raise_signal(signal.SIGKILL)
    append(log, row)
RunLog.append = append_or_die
"""
pytestmark = pytest.mark.slow


def fourth_experiment(trials):
    tested = [{"cues": cues} for cues in ("s1", "")]
    return shortened("kruschke1996-exp4", first={"draw": {"trials": trials}}, last={"items": tested, "blocks": 1})


def finish(lab, ibre, study):
    """The debrief, the closing page and the report. Returns the trials and the run."""
    lab.press(1)
    lab.press(1)
    output, code = lab.finish(lab.task)
    assert code == 0
    assert "finished" in output
    ibre("analyse", study, "--out", study / "out")
    return saved(study, "p1"), record(study, "p1")["run"], (study / "out" / "report.html").read_text("utf-8")


def test_keys_a_held_key_another_layout_the_time_limit_and_typed_estimates(desktop, tmp_path, ibre):
    lab = desktop.calibrate()
    study = make_study(tmp_path / "s", [fourth_experiment(5)], **QUICK, limit_ms=600_000, feedback_ms=600_000)
    lab.start("run", study, "--participant", "p1", first=TEN_MINUTES_PASS_ON_A_SIGNAL)
    lab.begin()
    lab.get_ready()

    def go_on():
        lab.chosen_boxes()
        lab.keys("space")

    lab.click(lab.boxes(2)[0][1])  # the mouse does not answer, and nor does another key
    lab.do("key", "g", "keydown", "f")
    go_on()
    lab.do("keydown", "f")  # as the keyboard repeats it
    lab.boxes(2)
    time.sleep(1)
    assert lines_saved(study, "p1") == 1
    lab.do("keyup", "f")
    lab.answer(study, "p1", "shift+j", 2)
    go_on()
    subprocess.run(["setxkbmap", "ru"], env=lab.env, check=True)
    lab.answer(study, "p1", "41", 2)  # the key marked F and А
    subprocess.run(["setxkbmap", "us", "-variant", "dvorak"], env=lab.env, check=True)
    go_on()
    lab.answer(study, "p1", "41 54", 2)  # U, in F's usual place, and then J
    go_on()
    lab.boxes(2)
    lab.task.send_signal(signal.SIGUSR1)
    until(lambda: lines_saved(study, "p1") == 5)
    lab.press(1)
    lab.get_ready()
    for key in "jf":
        lab.answer(study, "p1", key, 2)
    for typed in ("2 5 0 Return BackSpace BackSpace BackSpace 7 5 Return", "x Return BackSpace 2 comma 5 Return"):
        before = len(record(study, "p1")["run"]["answers"])
        lab.see(lambda screen: not patches(screen, BOX, 60) and len(patches(screen, "#FFFFFF", 200)) == 3)
        lab.do("key", "--delay", 0, *typed.split())
        until(lambda before=before: len(record(study, "p1")["run"]["answers"]) > before, 10)
    trials, run, report = finish(lab, ibre, study)
    assert list(trials["response_key"].fillna("")) == ["F", "J", "F", "J", "", "J", "F"]
    assert list(trials["response"].map(run["outcome_names"]).fillna("")) == list(trials["response_key"].fillna(""))
    assert list(trials["timed_out"]) == [0, 0, 0, 0, 1, 0, 0]
    assert {run["outcome_names"][name[10:]]: value for name, value in run["answers"].items()} == {"F": "75", "J": "2.5"}
    assert "pressing a key (F, J), within 600" in report


def test_a_criterion_ends_training(desktop, tmp_path, ibre):
    tested = {"items": [{"cues": "PC1+PR1"}]}
    design = shortened("medin1988", first={"until": {"accuracy": 1, "blocks": 1}}, last=tested)
    lab, study = desktop.calibrate(), make_study(tmp_path / "s", [design], **QUICK, feedback_ms=20)
    lab.start("run", study, "--participant", "p1")
    lab.begin()
    run = record(study, "p1")["run"]
    for line in run["schedule"][1:13]:
        name = run["outcome_names"][line.split(",")[4]]
        lab.answer(study, "p1", run["settings"]["words"]["outcome_names"].index(name), 6)
    lab.press(1)
    lab.answer(study, "p1", 0, 6)
    assert list(finish(lab, ibre, study)[0]["phase"]) == ["training"] * 12 + ["test"]


def test_watched_pictures_a_stage_a_rating_and_long_pages(desktop, tmp_path, ibre):
    keys = {"watch_ms": 400, "answering": {"confidence": "test"}, "text": {"consent": "One\n---\nTwo"}}
    lab, study = desktop.calibrate(), picture_study(tmp_path / "s", blocks=1, **QUICK, **keys)
    lab.start("run", study, "--participant", "p1")
    lab.press(1)
    lab.begin()
    until(lambda: (saved(study, "p1")["watched"] == 1).sum() == len(record(study, "p1")["run"]["schedule"]) - 4)
    until(lambda: [top for _, top, _, _ in patches(lab.screen(), BOX, 60) if top > 650])
    lab.press(1)
    cats = []
    for box, rating in ((0, 6), (1, 0), (1, 3)):
        lab.press(2, box)
        cats += patches(lab.answer(study, "p1", rating, 7), CAT)
    left, top, right, bottom = cats[0]
    assert (right - left) / (bottom - top) == pytest.approx(4 / 3, abs=0.02)
    trials, _, report = finish(lab, ibre, study)
    assert list(trials["confidence"][-3:]) == [7, 1, 4]
    assert (trials["confidence_rt_ms"][-3:] > 0).all()
    assert list(trials["response_name"][-3:]) == ["shape:sun", "Zeta", "Zeta"]
    watched = trials["onset_s"].diff()[1:-3] * 1000 - trials["gap_ms"][1:-3]
    assert (watched >= 399).all()
    assert "A watched trial showed" in report


def test_autopilot_takes_keys_criteria_stages_ratings_and_watched_pictures(desktop, tmp_path, ibre):
    medin = shortened("medin1988", first={"until": {"accuracy": 0.5, "blocks": 1}}, last={"items": [{"cues": "I1"}]})
    designs = [fourth_experiment(8), medin, shortened("chen2023-transfer", every={"blocks": 1})]
    timing = {"timing": {"gap_ms": 0, "acknowledge_ms": 0, "watch_ms": 100}}
    studies = [make_study(tmp_path / design.name, [design], **timing) for design in designs]
    dark = {"background": "#202020", "ink": "#F0F0F0", "box": "#404040", "chosen_box": "#606060"}
    pages = {"example": True, "rest_every": 2, "progress_bar": True}
    studies.append(picture_study(tmp_path / "watched", 1, **timing, pages=pages, appearance=dark))
    for study in studies:
        output, code = desktop.calibrate().ibre("run", study, "--participant", "robot", "--autopilot", "exit")
        assert code == 0, output
        assert "robot finished" in output, output
        assert "true size and place" in output, output
    keyed, stopped, rated, watched = (saved(study, "robot") for study in studies)
    assert keyed["response_key"].isin(["F", "J"]).all()
    assert len(record(studies[0], "robot")["run"]["answers"]) == 2
    accuracy = stopped.query("phase == 'training'").groupby("block")["accuracy"].mean()
    assert accuracy.iloc[-1] >= 0.5
    assert (accuracy.iloc[:-1] < 0.5).all()
    assert list(rated["confidence"].notna()) == [False] * 20 + [True] * 8
    assert list(pd.notna(watched["response"])) == list(watched["watched"] == 0)
    assert "--include autopilot" in ibre("analyse", studies[2], "--out", tmp_path / "out", fails=True)
    assert "simulated from EXIT" in ibre("analyse", studies[2], "--include", "autopilot", "--out", tmp_path / "out")


MODEL_FILE = """
from ibre.models import Exit


class Mine(Exit):
    name = "mine"

    def probabilities(self, sample, values):
        learned = super().probabilities(sample, values)
        return {returned}
"""
GUESSING = "0 * learned + 1 / learned.shape[1]"


def interrupted_autopilot(lab, folder):
    """Kill the run of a model that only guesses, after more trials than one that learns would take in all."""
    criterion = {"blocks": 6, "until": {"accuracy": 0.75}}
    design = shortened("medin1988", first=criterion, last={"items": [{"cues": "I1"}]})
    study = make_study(folder / "study", [design], gap_ms=0, feedback_ms=0, acknowledge_ms=0)
    model = folder / "mine.py"
    model.write_text(MODEL_FILE.format(returned=GUESSING))
    output, code = lab.ibre("run", study, "--participant", "robot", "--autopilot", model, first=KILLED_AFTER_50_TRIALS)
    assert code == -signal.SIGKILL, output
    return study, model


def test_an_autopilot_is_resumed_only_by_its_own_model(desktop, tmp_path):
    study, _ = interrupted_autopilot(desktop.calibrate(), tmp_path)
    before = record(study, "robot")
    output, code = desktop.ibre("run", study, "--participant", "robot", "--autopilot", "exit", "--resume")
    assert "Traceback" not in output
    assert code
    assert "'robot' began with the model mine, so exit cannot go on with it." in output
    assert record(study, "robot") == before

    del desktop.env["DISPLAY"]  # the refusal comes before a window is needed
    assert desktop.ibre("run", study, "--participant", "robot", "--autopilot", "exit", "--resume")[0] == output


def test_an_autopilot_whose_model_was_edited_still_finishes(desktop, tmp_path):
    study, model = interrupted_autopilot(desktop.calibrate(), tmp_path)
    model.write_text(MODEL_FILE.format(returned="learned"))
    output, code = desktop.ibre("run", study, "--participant", "robot", "--autopilot", model, "--resume")
    assert code == 0, output
    assert "robot finished" in output
    trials = saved(study, "robot")
    assert list(trials["trial"]) == list(range(1, len(trials) + 1))
    assert trials["phase"].iloc[-1] == "test"
