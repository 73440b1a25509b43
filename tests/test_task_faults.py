"""Ways in which the task once told participants the wrong thing, or gave them no way back."""

import pytest
from conftest import edit_study, make_study, start_run
from desktop import saved
from ibre.experiment import InputError, load_design
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.task.screens import BACK
from ibre.experiment.task.session import Stopped, run_session
from ibre.experiment.task.study_checks import open_study
from ibre.experiment.task.typed_answers import objection
from PIL import Image
from studies import Recording, picture_study

SHORT = load_design("ibre-basic").with_blocks(1).changed(name="short")
COMMON, RARE = SHORT.outcomes
NAMES = ["Allergic reaction", "No reaction"]
QUESTIONS = {
    "gender": {"text": "Gender?", "answers": ["Woman", "Man"]},
    "hand": {"text": "Hand?", "answers": ["Left", "Right"]},
}


def take(study, presses=(), participant="p1"):
    person = Recording([0] * 999, presses)
    open_study(study)
    with start_run(study, participant, "pilot") as log:
        run_session(log, person)
    return log, person


def names_given(study):
    """The different ways in which twelve people are given the outcomes' names."""
    open_study(study)
    given = set()
    for number in range(12):
        with start_run(study, f"p{number}", "pilot") as log:
            given.add((log.run.outcome_names[COMMON], log.run.outcome_names[RARE]))
    return given


def first_words(person):
    return [page.text.split()[0] for page in person.of("page")]


@pytest.mark.parametrize(
    "words",
    [
        {"outcome_names": {RARE.lower(): NAMES[1], COMMON: NAMES[0]}},
        {"outcome_names": NAMES, "shuffle_outcomes": False},
    ],
)
def test_names_that_have_a_meaning_are_the_same_for_everyone(tmp_path, no_syncs, words):
    assert names_given(make_study(tmp_path, [SHORT], words=words)) == {tuple(NAMES)}


def test_a_list_is_shuffled_if_the_study_says_so(tmp_path, no_syncs):
    study = make_study(tmp_path, [SHORT], words={"outcome_names": NAMES, "shuffle_outcomes": True})
    assert len(names_given(study)) == 2


@pytest.mark.parametrize(
    "keys", [{"words": {"outcome_names": NAMES}}, {"conditions": {"own": {"words": {"outcome_names": NAMES}}}}]
)
def test_a_new_study_must_say_whether_its_list_is_shuffled(tmp_path, keys):
    with pytest.raises(InputError, match="say whether words.outcome_names is shuffled"):
        open_study(make_study(tmp_path, [SHORT], **keys))


def test_a_study_that_began_with_a_shuffled_list_goes_on_so(tmp_path, no_syncs):
    study = make_study(tmp_path, [SHORT], words={"outcome_names": NAMES})
    with start_run(study, "first") as log:
        log.update(consented=True)
    assert len(names_given(study)) == 2


def test_a_study_that_began_in_order_does_not_slip_into_shuffling(tmp_path):
    study = make_study(tmp_path, [SHORT], words={"outcome_names": NAMES, "shuffle_outcomes": False})
    with start_run(study, "first") as log:
        log.update(consented=True)
    file = study / "study.toml"
    file.write_text(file.read_text("utf-8").replace("shuffle_outcomes = false", ""), "utf-8")
    with pytest.raises(InputError, match="say whether"):
        open_study(study)


@pytest.mark.parametrize(
    ("design", "names", "message"),
    [
        (SHORT, {COMMON: "Ill"}, f"has no name for {RARE}"),
        (SHORT, {COMMON: "Ill", RARE: "ill"}, "to two outcomes"),
        ("allergist-blocking", {"il": "Sick"}, "Unknown outcome in words.outcome_names"),
    ],
)
def test_a_mistake_in_names_by_label_is_named(tmp_path, design, names, message):
    with pytest.raises(InputError, match=message):
        open_study(make_study(tmp_path, [design], words={"outcome_names": names}))


@pytest.mark.parametrize("text", [{}, {"confidence": "Sure?"}])
def test_the_confidence_screen_shows_the_answer(tmp_path, text):
    _, person = take(make_study(tmp_path, [SHORT], answering={"confidence": "test"}, text=text))
    assert person.of("trial")[-1].boxes[0] in person.of("rating")[-1].message


def test_each_end_of_the_confidence_scale_has_its_own_label(tmp_path):
    _, person = take(make_study(tmp_path, [SHORT], answering={"confidence": "test"}))
    screen = person.of("rating")[0]
    assert "not at all" not in screen.hint
    assert (screen.scale.low_label, screen.scale.high_label) == ("not at all", "completely")


@pytest.mark.parametrize(("when", "mentions"), [("test", [False, True]), ("always", [True, True])])
@pytest.mark.parametrize("procedure", ["kalish2001", "kruschke2001-exp1", "kruschke1996-exp4"])
def test_the_instructions_mention_confidence_where_it_is_rated(tmp_path, no_syncs, procedure, when, mentions):
    _, person = take(make_study(tmp_path, [SHORT.changed(procedure=procedure)], answering={"confidence": when}))
    pages = person.of("page")[1:3]
    assert ["from 1 (not at all) to 7 (completely)" in page.text for page in pages] == mentions


def test_people_can_go_back_over_questions(tmp_path):
    log, person = take(make_study(tmp_path, [SHORT], questions=QUESTIONS), presses=[0, 0, 0, BACK, BACK, 1, 1])
    assert first_words(person)[:8] == ["This", "Gender?", "Hand?", "You", "Hand?", "Gender?", "Hand?", "You"]
    assert all(page.back for page in person.of("page")[1:8])
    assert log.run.answers == {"gender": "Man", "hand": "Right"}


def test_a_typed_question_has_its_earlier_answer_unless_consent_was_taken_back(tmp_path):
    class GoingBack(Recording):
        def enter(self, asked):
            super().enter(asked)
            return typed.pop(0)

    typed = ["25", None, "31"]
    study = make_study(tmp_path, [SHORT], questions={"age": {"text": "Age?", "range": [18, 99]}})
    # They go back from the instructions to the question, and from there they decline, go back and agree.
    person = GoingBack([0] * 999, [0, BACK, 1, BACK, 0])
    with start_run(study, "p1", "pilot") as log:
        run_session(log, person)
    assert [asked.earlier for asked in person.of("entry")] == ["", "25", ""]


def test_consent_that_was_given_by_a_double_tap_can_be_taken_back(tmp_path):
    log, _ = take(make_study(tmp_path, [SHORT], questions=QUESTIONS), presses=[0, 0, BACK, BACK, 1])
    assert log.run.status == "declined"
    assert not log.run.consented
    assert log.run.answers == {}


def test_rereading_from_a_check_does_not_count_as_a_try(tmp_path):
    checks = {"aim": {"text": "Aim?", "answers": ["Learn", "Wait"], "correct": "Learn"}}
    log, person = take(make_study(tmp_path, [SHORT], checks=checks), presses=[0, 0, BACK])
    assert first_words(person)[:5] == ["This", "You", "Aim?", "You", "Aim?"]
    assert log.run.answers == {"check_attempts": "1"}


def test_with_keys_a_ready_screen_stands_between_each_page_and_a_trial(tmp_path):
    _, person = take(make_study(tmp_path, [SHORT], answering={"by": "keys"}, pages={"rest_every": 10}))
    kinds = " ".join(kind for kind, _ in person.seen)
    rests = (SHORT.length - 1) // 10
    assert kinds.count("page ready trial") == 2 + rests
    assert kinds.count("ready") == 2 + rests


def test_no_page_says_to_press_the_space_bar(tmp_path):
    _, person = take(make_study(tmp_path, [SHORT], answering={"by": "keys"}))
    assert "Press the space bar" not in " ".join(page.text for page in person.of("page"))


def test_the_example_of_a_design_of_pictures_has_other_pictures(tmp_path):
    _, person = take(picture_study(tmp_path, pages={"example": True}))
    (example,) = [page.example for page in person.of("page") if page.example]
    assert example.looks == ("shape:square", "shape:triangle")


class StopsAtTheTest(Recording):
    def choose(self, trial):
        raise Stopped


def test_a_replaced_picture_is_noticed(tmp_path):
    study = picture_study(tmp_path)
    with start_run(study, "p1") as log:
        run_session(log, StopsAtTheTest([]))
    cat = study / "pictures" / "cat.png"
    original = cat.read_bytes()
    Image.new("RGB", (40, 30), "blue").save(cat)
    with pytest.raises(InputError, match="cat.png has changed since earlier participants saw it"):
        open_study(study)
    with pytest.raises(InputError, match="cat.png has changed since 'p1' saw it"):
        RunLog.resume(study, "p1")

    cat.rename(cat.with_name("blue.png"))
    edit_study(study, words={"cue_names": ["shape:star", "shape:circle", "pictures/blue.png"]})
    open_study(study)
    cat.write_bytes(original)
    with RunLog.resume(study, "p1") as log:
        run_session(log, Recording([0] * 99))
    assert len(saved(study, "p1")) == log.design.length


def test_a_pilot_does_not_fix_the_pictures(tmp_path):
    study = picture_study(tmp_path)
    take(study)
    Image.new("RGB", (40, 30), "blue").save(study / "pictures" / "cat.png")
    open_study(study)


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("age", "150", "That number is out of range. Type one from 16 to 110."),
        ("age", "old", "Type the number in digits, with no mark between the thousands."),
        ("age", "16,5", ""),
        ("age", "", ""),
        ("note", "a" * 501, "There is room for only 500 characters."),
        ("note", "a" * 500, ""),
    ],
    ids=lambda value: value[:8],
)
def test_a_typed_answer_that_cannot_be_taken_gets_a_message(tmp_path, no_syncs, name, typed, message):
    questions = {"age": {"text": "Age?", "range": [16, 110]}, "note": {"text": "Anything else?"}}
    _, person = take(make_study(tmp_path, [SHORT], questions=questions))
    (asked,) = [asked for asked in person.of("entry") if asked.name == name]
    assert objection(asked, typed) == message
