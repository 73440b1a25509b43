"""The course of a session, without a window: criteria, stages, keys, ratings, questions, and breaks in them."""

import multiprocessing
import os
import signal

import numpy as np
import pandas as pd
import pytest
from conftest import complete_run, make_study, start_run
from desktop import record, saved
from ibre.analysis.behaviour.procedure_section import answers_sentence, procedure_paragraphs
from ibre.experiment import KALISH, InputError, export_study, load_data, load_design, study_status
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.task.screens import BACK
from ibre.experiment.task.script import Script
from ibre.experiment.task.session import Response, Scripted, ScriptedByPlan, Stopped, run_session
from ibre.models import get_model
from ibre.models.core.stand_in import model_boxes, planned_boxes
from studies import Recording, picture_study, shortened


def take(study, responder, participant="p1"):
    with start_run(study, participant) as log:
        run_session(log, responder)
    return log


def method_of(study):
    data = load_data(study)
    return " ".join([answers_sentence(data), *procedure_paragraphs(data)])


class KnowsTheAnswers(Scripted):
    """Is right except on the trials in `errors`. Calls `hook` at each step of a trial."""

    def __init__(self, log, errors=(), hook=lambda number, step: None):
        self.log, self.errors, self.hook = log, errors, hook

    def choose(self, trial):
        self.hook(trial.number, "choice")
        correct = self.log.run.outcome_names.get(self.log.plan[self.log.course.place]["correct"], trial.boxes[0])
        return Response((trial.boxes.index(correct) + (trial.number in self.errors)) % len(trial.boxes))

    def watch(self, trial):
        self.hook(trial.number, "choice")
        self.hook(trial.number, "later")
        return super().watch(trial)

    def rate(self, scale):
        self.hook(scale.number, "later")
        return super().rate(scale)

    def tell(self, reply, ms, can_leave, shown):
        self.hook(reply.number, "later")


@pytest.mark.parametrize(("errors", "blocks"), [((), 2), ((12,), 3), ((13,), 4), ((1, 36), 5), (range(1, 99, 24), 6)])
def test_training_ends_after_two_perfect_blocks_running(tmp_path, errors, blocks):
    study = make_study(tmp_path, [shortened("medin1988", first={"blocks": 6})])
    with start_run(study, "p1") as log:
        run_session(log, KnowsTheAnswers(log, errors))
    trials = saved(study, "p1")
    assert list(trials["phase"]) == ["training"] * 12 * blocks + ["test"] * 30
    assert list(trials["trial"]) == list(range(1, len(trials) + 1))
    assert len(load_data(study).trials) == len(trials)
    assert not study_status(study).problems
    with pytest.raises(InputError, match="already finished"):
        RunLog.resume(study, "p1")


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(20))
def test_a_run_killed_anywhere_ends_as_an_unbroken_one_does(tmp_path, seed):
    name, rng = ("kruschke1996-exp4", "medin1988", "chen2023-transfer", "")[seed % 4], np.random.default_rng(seed)
    errors, tables = (3, 20), []
    for folder in (tmp_path / "unbroken", tmp_path / "killed"):
        design = name and (load_design(name) if name != "chen2023-transfer" else shortened(name, every={"blocks": 1}))
        study = make_study(folder, [design]) if name else picture_study(folder)

        def run(hook=lambda number, step: None, study=study):
            with start_run(study, "p1", "simulated") as log:  # the same seed in both
                run_session(log, KnowsTheAnswers(log, errors, hook))

        if not tables:
            run()
        else:
            # For the criterion, within the two blocks that meet it.
            point = rng.integers(25, 49) if name == "medin1988" else rng.integers(1, len(tables[0]) + 1)
            fatal = (point, ("choice", "later")[seed // 4 % 2])
            child = multiprocessing.get_context("fork").Process(
                target=run, args=(lambda *now, fatal=fatal: now == fatal and os.kill(os.getpid(), signal.SIGKILL),)
            )
            child.start()
            child.join()
            assert child.exitcode == -signal.SIGKILL
            with RunLog.resume(study, "p1") as log:
                assert log.done in (point - 1, point)
                run_session(log, KnowsTheAnswers(log, errors))
        assert record(study, "p1")["run"]["status"] == "complete"
        tables.append(saved(study, "p1").drop(columns=["sitting", "onset_utc"]))
    pd.testing.assert_frame_equal(*tables)
    assert name != "medin1988" or len(tables[1]) == 4 * 12 + 30


def test_stages_have_their_own_boxes_and_pages_and_test_choices_are_rated(tmp_path):
    study = make_study(tmp_path, [shortened("chen2023-transfer", every={"blocks": 1})])
    person = Recording([0, 1] * 20)
    log, trials = take(study, person), saved(study, "p1")
    assert list(trials["offered"]) == ["o1+o2"] * 16 + ["o3+o4"] * 12
    for trial, offered in zip(person.of("trial"), trials["offered"], strict=True):
        assert set(trial.boxes) == {log.run.outcome_names[outcome] for outcome in offered.split("+")}
    kinds = [kind for kind, _ in person.seen if kind != "reply"]
    assert kinds[2:-2] == ["trial"] * 16 + ["page"] + ["trial"] * 4 + ["page"] + ["trial", "rating"] * 8
    assert list(trials["confidence"].fillna(0)) == [0] * 20 + [4] * 8
    assert "After each test choice they rated their confidence from 1" in method_of(study)
    exported = pd.read_csv(next(export_study(load_data(study), tmp_path / "out").rglob("*_data.csv")))
    assert exported["confidence"].sum() == 32
    assert method_of(tmp_path / "out").count("rated their confidence") == 1


def test_kruschkes_fourth_experiment_has_keys_a_limit_question_marks_and_estimates(tmp_path):
    study = make_study(tmp_path, ["kruschke1996-exp4"])
    person = Recording([None, 0, 1] + [0] * 250 + [None])
    log, trials = take(study, person), saved(study, "p1")
    assert {trial.keys for trial in person.of("trial")} == {("F", "J")}
    assert log.run.settings.timing.limit_ms == 15000
    assert list(trials["response_key"].fillna("")[:3]) == ["", "F", "J"]
    assert trials["timed_out"].sum() == 2
    assert trials["accuracy"][0] == 0
    assert pd.isna(trials["response"][0])
    (late, _, can_leave), answer = person.of("reply")[0], log.run.outcome_names[trials["correct"][0]]
    assert late.message == f"Too slow. Please answer more quickly.\nThe answer is {answer}."
    assert not can_leave
    assert "answer is" not in person.of("reply")[-1][0].message
    for trial, item in zip(person.of("trial"), trials["item"], strict=True):
        assert len(trial.looks) == 3
        assert trial.looks.count("?") == (3 if item == "none" else 2 - item.count("+"))
    assert {trial.looks.index("?") for trial in person.of("trial") if trial.looks.count("?") == 1} == {0, 1, 2}
    assert log.run.answers == {f"frequency_{outcome}": "50" for outcome in log.design.outcomes}
    method = method_of(study)
    assert "pressing a key (F, J), within 15 s" in method
    assert "click" not in method
    assert "space bar" in method


def test_feedback_says_right_or_wrong_and_a_test_answer_is_only_acknowledged(tmp_path):
    study, person = make_study(tmp_path, [load_design(KALISH[0]).with_blocks(2)]), Recording([0, 1, 2, 3] * 13)
    log, trials = take(study, person), saved(study, "p1")
    for (reply, ms, _), row in zip(person.of("reply"), trials.to_dict("records"), strict=True):
        assert reply.boxes[reply.chosen] == row["response_name"]
        if row["phase"] == "test":
            assert (reply.message, reply.correct, ms) == ("Your answer has been recorded.", -1, 500)
        else:
            assert ("Correct" if row["accuracy"] else "Wrong") in reply.message
            assert ms == 1500
            assert reply.boxes[reply.correct] == log.run.outcome_names[row["correct"]]


def test_watched_trials_show_the_outcome_and_take_no_response(tmp_path):
    study, person = picture_study(tmp_path), Recording([0] * 99)
    log, trials = take(study, person), saved(study, "p1")
    watched = trials[trials["watched"] == 1]
    assert len(watched) == len(trials) - 3
    assert watched[["response", "accuracy"]].isna().all(axis=None)
    names = watched["correct"].map(log.run.outcome_names)
    assert [trial.boxes for trial in person.of("watched")] == [(name,) for name in names]
    assert "You need not answer" in person.of("page")[1].text
    assert not trials["timed_out"].any()
    assert trials.set_index("item").loc["none", "cues_shown"] == "(no information)"
    assert "A watched trial showed" in method_of(study)
    assert "Feedback stayed" not in method_of(study)


def test_only_announced_phases_and_the_last_test_have_pages_for_kruschke_and_blair(tmp_path):
    with start_run(make_study(tmp_path, ["kruschke-blair2000"]), "p1") as log:
        script = Script(log.run, log.design)
    assert [bool(script.opening(name).text) for name in script.phases] == [False] * (len(script.phases) - 1) + [True]
    assert script.box_names == tuple("DFGHJK")


def test_checks_repeat_the_instructions_and_rests_and_own_pages_come_where_asked(tmp_path):
    study = make_study(
        tmp_path,
        [load_design(KALISH[0]).with_blocks(2)],
        pages={"example": True, "rest_every": 8, "progress_bar": True},
        checks={"aim": {"text": "Aim?", "answers": ["Wait", "Learn"], "correct": "Learn"}},
        phases={"Test": {"instructions": "Own page"}},
    )
    person = Recording([0] * 52, presses=[1, BACK, 0, 0, BACK, 0, 0, 0])
    log = take(study, person)
    starts = [shown.text.split()[0] if kind == "page" else "." for kind, shown in person.seen if kind != "reply"]
    reading = "You This Aim? "
    assert " ".join(starts).replace(". ", ".") == (
        f"This Thank This You This {reading}That {reading}........Take ........Own "
        + "........Take " * 4
        + "....We That"
    )
    assert log.run.answers == {"check_attempts": "2"}
    assert log.run.status == "complete"
    assert [trial.progress for trial in person.of("trial")] == [done / 52 for done in range(52)]


def test_questions_are_asked_once_even_across_a_break_and_can_exclude(tmp_path):
    questions = {
        "age": {"text": "Age?", "range": [10, 20]},
        "hand": {"text": "Hand?", "answers": ["Left", "Right"], "when": "after"},
        "note": {"text": "Anything else?", "when": "after"},
    }
    study = make_study(tmp_path, [load_design(KALISH[0]).with_blocks(1)], questions=questions)

    class Leaving(Scripted):
        def enter(self, asked):
            if asked.name == "note":
                raise Stopped
            return "19"

    assert take(study, Leaving([0] * 44)).run.answers == {"age": "19", "hand": "Left"}
    assert len(load_data(study).participants) == 1
    with RunLog.resume(study, "p1") as log:
        run_session(log, person := Recording([]))
    assert [asked.name for asked in person.of("entry")] == ["note"]
    assert log.run.status == "complete"
    complete_run(study, "p2")
    method = method_of(study)
    assert "age, M = 17.0, SD = 2.8, from 15 to 19" in method
    assert "hand, “Left” (2)" in method
    assert "none" not in method
    assert load_data(study).excluded(load_data(study).rule.changed(answers={"age": {"min": 18}})).keys() == {"p2"}


def test_a_model_that_meets_the_criterion_is_tested_on_only_that_much_training(tmp_path, monkeypatch):
    study, model, lengths = make_study(tmp_path, ["medin1988"]), get_model("exit"), []
    replayed = type(model).probabilities

    def noting(self, sample, values):
        lengths.append(sample.slots.shape[1])
        return replayed(self, sample, values)

    monkeypatch.setattr(type(model), "probabilities", noting)
    with start_run(study, "m1", "autopilot") as log:
        run_session(log, Scripted(boxes := model_boxes(model, log)))
    assert log.done == len(boxes) == lengths[-1] < log.design.length
    training = saved(study, "m1").query("phase == 'training'")
    assert training["accuracy"][-24:].all()
    assert not training["accuracy"][-36:].all()


@pytest.mark.parametrize("name", ["medin1988", "ibre-basic"])
def test_answers_for_the_whole_plan_give_the_models_own_run(tmp_path, name):
    model = get_model("exit")
    with start_run(make_study(tmp_path, [name]), "m1", "autopilot") as log:
        planned = planned_boxes(model, log)
        run_session(log, ScriptedByPlan(planned, log))
    assert len(planned) == log.design.length
    trials = saved(tmp_path, "m1")
    chosen = [boxes.split("|").index(box) for boxes, box in zip(trials["boxes"], trials["response_name"], strict=True)]
    assert chosen == model_boxes(model, log)
