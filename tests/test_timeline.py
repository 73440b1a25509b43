"""A run as plain data, ratings as a kind of response, and the times of a trial's events."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from conftest import make_study, start_run
from desktop import saved
from ibre.analysis import analyse
from ibre.experiment import KALISH, Design, load_data, load_design
from ibre.experiment.design.phases import block_accuracy
from ibre.experiment.study.runs.course import Course
from ibre.experiment.study.runs.log import RunLog, RunState
from ibre.experiment.study.runs.plan import plan_run
from ibre.experiment.study.runs.records import Record
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.task.run_length import run_length
from ibre.experiment.task.session import Response, Scripted, Stopped, run_session
from ibre.experiment.task.timeline import timeline_of
from ibre.models import get_model
from ibre.models.core.stand_in import model_boxes
from studies import Recording, shortened

TAUGHT = [{"cues": "A+B", "outcome": "x"}, {"cues": "A+C", "outcome": "y"}]
CRITERION = shortened("medin1988", first={"blocks": 5})
EVERYTHING = {
    "answering": {"by": "keys", "confidence": "test"},
    "timing": {"jitter_ms": 300, "fixation_ms": 400, "limit_ms": 2000},
    "pages": {"example": True, "rest_every": 7, "progress_bar": True},
    "checks": {"aim": {"text": "Aim?", "answers": ["Wait", "Learn"], "correct": "Learn"}},
    "questions": {
        "age": {"text": "Age?", "range": [10, 20]},
        "hand": {"text": "Hand?", "answers": ["Left", "Right"], "when": "after", "optional": True},
    },
}


def design_of(*phases):
    content = {"name": "made", "cues": list("ABC"), "outcomes": ["x", "y"], "display": {"kind": "words"}}
    return Design.model_validate({**content, "format": 3, "phases": phases})


def rated_design(rate, items=TAUGHT):
    return design_of({"name": "training", "items": TAUGHT}, {"name": "rated", "rate": rate, "items": items})


def planned(folder, design, **keys):
    """A run in memory, with nothing answered yet."""
    (condition,) = read_settings(make_study(folder, [design], **keys)).conditions([design])
    run = plan_run(condition.settings, design, "p1")
    return RunState(Record(format=3, kind="simulated", run=run, designs=(design,)))


def links(step):
    following = step.get("next", [])
    targets = [following] if isinstance(following, str) else list(following)
    return targets + [step[key] for key in ("back", "met") if step.get(key)]


@pytest.mark.parametrize("blank", [(), ("consent", "debrief"), ("declined", "closing", "read_again", "rest", "resume")])
def test_every_step_can_be_reached_and_leads_to_a_step(tmp_path, blank):
    state = planned(tmp_path, CRITERION, text=dict.fromkeys(blank, ""), **EVERYTHING)
    timeline = timeline_of(state.run, CRITERION)
    reached = set()
    waiting = [timeline.start()]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting += links(vars(timeline.steps[name]))
    assert reached == set(timeline.steps)


def test_a_long_run_is_compact_and_the_same_each_time(tmp_path):
    design = load_design(KALISH[0]).with_blocks(620)
    state = planned(tmp_path, design, **EVERYTHING)
    timeline = timeline_of(state.run, design)
    assert len(timeline.trials()) == 4996
    assert len(timeline.forms) <= 2 * (len(design.outcomes) + 1)
    assert timeline == timeline_of(state.run, design)


def test_gaps_are_drawn_in_advance_over_the_whole_range(tmp_path):
    state = planned(tmp_path, load_design(KALISH[0]), timing={"jitter_ms": 300, "fixation_ms": 400})
    person = Recording([0] * 999)
    run_session(state, person)
    gaps = [trial.gap_ms for trial in person.of("trial")]
    assert gaps == [step.gap_ms for step in timeline_of(state.run, state.design).trials()]
    assert 500 <= min(gaps) < 530
    assert 770 < max(gaps) <= 800
    assert {trial.fixation_ms for trial in person.of("trial")} == {400}


@pytest.mark.parametrize(("accuracy", "running"), [(1, 1), (0.5, 2), (2 / 3, 2), (0.01, 3)])
def test_gates_agree_with_the_criterion_for_every_pattern_of_answers(accuracy, running):
    items = [*TAUGHT, {"cues": "B", "outcome": "x"}, {"cues": "C", "outcome": ""}]
    until = {"accuracy": accuracy, "blocks": running}
    design = design_of({"name": "training", "blocks": 4, "until": until, "items": items})
    has_feedback = np.array([True, True, True, False])
    for counts in product(range(4), repeat=4):
        right = np.arange(4) < np.array(counts)[:, None]
        blocks = int(design.phases[0].until.met_after(block_accuracy(right, has_feedback))) or 4
        correct = np.tile(np.where(has_feedback, "x", ""), 4)
        course = Course(design, zip(correct, np.where(right, "x", "y").ravel(), strict=True))
        assert len(course.right) == 4 * blocks


@pytest.mark.parametrize("errors", [(), (1,), (13,), (1, 13, 25)])
def test_rests_count_the_trials_that_a_criterion_left(tmp_path, errors):
    state = planned(tmp_path, CRITERION, pages={"rest_every": 7})
    timeline = timeline_of(state.run, CRITERION)
    rests = []

    class Learner(Scripted):
        def choose(self, trial):
            assert trial.line == state.course.place
            right_box = timeline.forms[timeline.steps[trial.step].form].right_box
            return Response((right_box + (trial.number in errors)) % len(trial.boxes))

        def read(self, page):
            if "rest" in page.text:
                rests.append(state.done)
            return 0

    run_session(state, Learner([]))
    assert state.course.finished
    assert rests == list(range(7, state.done, 7))


def test_the_estimate_adds_up_a_walk(tmp_path):
    design = rated_design({"outcome": "x"}, items=[{"cues": "B"}])
    no_pages = {"consent": "", "debrief": "", "closing": ""}
    words = {"instructions": "word " * 100, "rating_instructions": ""}
    state = planned(tmp_path, design, text=no_pages, words=words, timing={"fixation_ms": 250})
    trials, minutes = run_length(state.run, design, meets_criteria=True)
    assert trials == 3
    assert 60 * minutes == pytest.approx(30 + 2 * (0.75 + 2.5 + 1.5) + (0.75 + 4 + 0.5))


@pytest.mark.parametrize(
    ("rate", "by", "boxes", "keys", "stored"),
    [
        ({"scale": [0, 100]}, "mouse", 0, 0, 3),
        ({"scale": [1, 7]}, "mouse", 7, 0, 4),
        ({"scale": [1, 7]}, "keys", 7, 7, 4),
        ({"scale": [-5, 5]}, "keys", 11, 0, -2),
        ({"scale": [1, 7], "style": "slider"}, "keys", 0, 0, 1.3),
    ],
)
def test_the_fourth_point_of_each_scale_is_stored_as_its_value(tmp_path, rate, by, boxes, keys, stored):
    study = make_study(tmp_path, [rated_design({"outcome": "y", **rate}, [{"cues": "B"}])], answering={"by": by})
    person = Recording([0, 0, 3])
    with start_run(study, "p1") as log:
        run_session(log, person)
    screen = person.of("trial")[-1]
    assert len(screen.boxes) == boxes
    assert len(screen.keys) == keys
    assert screen.message == f"How likely is {log.run.outcome_names['y']}?"
    low, high = rate["scale"]
    assert f"from {low} (very unlikely) to {high} (very likely)" in person.of("page")[2].text
    row = load_data(study).trials.iloc[-1]
    assert row["rated"] == "y"
    assert row["rating"] == stored


def test_each_outcome_is_rated_on_one_display_before_its_feedback(tmp_path):
    design = rated_design({}, [{"cues": cues, "outcome": "x", "count": 10} for cues in ("A+B", "C")])
    keys = {"answering": {"confidence": "always"}, "text": {"rating": "Likely?"}, "words": {"missing_cue": "?"}}
    state = planned(tmp_path, design, **keys)
    person = Recording([0] * 99)
    run_session(state, person)
    trials = person.of("trial")[2:]
    replies = [screen.message for screen, _, _ in person.of("reply")[2:]]
    assert [trial.looks for trial in trials[::2]] == [trial.looks for trial in trials[1::2]]
    assert {trial.message for trial in trials[:2]} == {f"{name}\nLikely?" for name in state.run.outcome_names.values()}
    assert set(replies[::2]) == {"Your answer has been recorded."}
    assert replies[1::2] == [f"The answer is {state.run.outcome_names[row['correct']]}." for row in state.rows[3::2]]
    assert len(person.of("rating")) == 2


@pytest.mark.parametrize("stop_at", range(2, 8))
def test_a_run_resumes_with_each_rating_once(tmp_path, no_syncs, stop_at):
    study = make_study(tmp_path, [rated_design({})])
    answers = [0, 0, 11, 22, 33, 44]

    class Leaving(Scripted):
        def tell(self, reply, ms, can_leave, shown):
            if reply.number == stop_at - 1:
                raise Stopped

    with start_run(study, "p1") as log:
        run_session(log, Leaving(answers))
    if not log.course.finished:
        with RunLog.resume(study, "p1") as log:
            run_session(log, Scripted(answers))
    trials = saved(study, "p1")[2:]
    assert list(trials["rating"]) == answers[2:]
    assert not trials.duplicated(["item", "rated"]).any()


class Timed(Scripted):
    """Gives made-up times, and copies the run's file just before each feedback."""

    def __init__(self, log):
        self.file = log.path.with_suffix(".csv")
        self.copies = []

    def choose(self, trial):
        return Response(0, onset_s=1, fixation_s=0.5, response_s=2, cue_rects=((1, 2, 3, 4), (5, 6, 7, 8)))

    def tell(self, reply, ms, can_leave, shown):
        self.copies.append(self.file.read_bytes())
        shown(reply.number + 0.25)


def test_the_times_of_events_and_the_places_of_cues_are_stored(tmp_path):
    study = make_study(tmp_path, [design_of({"name": "training", "items": TAUGHT})])
    with start_run(study, "p1") as log:
        run_session(log, Timed(log))
    trials = saved(study, "p1")
    assert trials[["fixation_s", "onset_s", "response_s", "feedback_s"]].values.tolist() == [
        [0.5, 1, 2, 1.25],
        [0.5, 1, 2, 2.25],
    ]
    assert trials["cue_rects"][0] == "1 2 3 4|5 6 7 8"


@pytest.mark.parametrize(("cut", "tail", "kept"), [(0, b"", 2), (0, b"\0" * 7, 2), (1, b"", 1), (9, b"\0" * 9, 1)])
def test_a_trial_is_whole_on_the_disk_before_its_feedback(tmp_path, cut, tail, kept):
    study = make_study(tmp_path, [rated_design({})])
    with start_run(study, "p1") as log:
        run_session(log, person := Timed(log))
        log.update(status="started")
    before_feedback = person.copies[1]
    person.file.write_bytes(before_feedback[: len(before_feedback) - cut] + tail)
    with RunLog.resume(study, "p1") as log:
        assert log.done == kept
    is_undamaged = not cut and not tail
    assert any(person.file.parent.glob("*.bak")) != is_undamaged


def test_the_allergist_example_goes_from_consent_to_its_analysis(tmp_path, no_syncs):
    study = make_study(tmp_path, ["allergist-blocking"])
    for number in range(12):
        with start_run(study, f"m{number}", "simulated") as log:
            run_session(log, Scripted(model_boxes(get_model("rescorla-wagner"), log)))
        assert log.run.outcome_names == {"ill": "Allergic reaction", "well": "No reaction"}
    trials = pd.concat(saved(study, f"m{number}") for number in range(12))
    ratings = trials.groupby("item")["rating"].mean()
    assert ratings[["I", "K"]].max() < 50 < ratings[["A", "E"]].min()
    assert "blocking" in analyse(study).comparisons.to_string()
