"""Nothing on any screen is cut off or overlaps, long text takes more pages, and the preview shows it all."""

import tomllib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from conftest import edit_study, make_study
from ibre.experiment import InputError, load_design
from ibre.experiment.study.settings.sections import Question
from ibre.experiment.study.settings.study_file import default_settings
from ibre.experiment.task.desktop.calibration import match_scene, target_scene
from ibre.experiment.task.desktop.keyboard import _MAC, _X11, us_letter
from ibre.experiment.task.desktop.layout import Layout
from ibre.experiment.task.desktop.lettering import LEADING, paginate, render
from ibre.experiment.task.desktop.preflight import fitting_scale, sample_scenes, sample_script
from ibre.experiment.task.desktop.preview import preview
from ibre.experiment.task.desktop.scene import Rect, Scene, check_drawn, paint
from ibre.experiment.task.screens import Page, QuestionScreen, Scale, TrialScreen
from ibre.experiment.task.study_checks import open_study
from ibre.experiment.task.text_direction import embedded, with_ends
from ibre.experiment.task.typed_answers import accepted, entry_rule
from PIL import Image
from studies import picture_study

EVERYTHING = {
    "timing": {"limit_ms": 5000, "feedback_ms": 5000},
    "answering": {"confidence": "always"},
    "pages": {"example": True, "rest_every": 20, "progress_bar": True},
    "checks": {"aim": {"text": "What should you do?", "answers": ["Learn", "Wait"], "correct": "Learn"}},
    "questions": {
        "often": {"text": "How often did you see {outcome}?", "range": [0, 100], "optional": True},
        "month": {"text": "When were you born?", "answers": [f"Month {number}" for number in range(12)]},
        "gender": {"text": "Gender?", "answers": ["Woman", "Man", "I describe myself in another way"]},
    },
}


def overlap(a, b):
    return a.left < b.left + b.width and b.left < a.left + a.width and a.top < b.bottom and b.top < a.bottom


@pytest.mark.parametrize(
    "size", [(1366, 768), *(pytest.param(size, marks=pytest.mark.slow) for size in [(1024, 768), (1920, 1080)])]
)
def test_screens_fit(tmp_path, size):
    keyed = EVERYTHING | {"answering": {"by": "keys", "confidence": "test"}}
    studies = [picture_study(tmp_path / "a", **EVERYTHING)]
    for name, scale in (("kalish2001-exp3", (-1000, 1000)), ("ibre-basic", (-10, 10))):
        design = load_design(name)
        style = "slider" if design.tallest_mm else "points"
        rated = {"name": "rated", "rate": {"scale": scale, "style": style}, "items": [{"cues": design.cues[0]}]}
        design = design.changed(phases=[*(phase.model_dump() for phase in design.phases), rated], comparisons=[])
        studies.append(make_study(tmp_path / name, [design], **keyed))
    layout = Layout(size, 1, default_settings())
    crowded = TrialScreen(1, layout.settings.words.cue_names, None, "symptoms", layout.settings.words.outcome_names)
    scenes = [match_scene(layout, 4 * layout.zoom), target_scene(layout, 2), layout.trial(crowded, 0)]
    for study in studies:
        settings, designs = open_study(study)
        (condition,) = settings.conditions(designs)
        layout = Layout(size, fitting_scale(size, 99, [condition])[0], condition.settings, study)
        scenes += dict(sample_scenes(sample_script(condition), layout)).values()
    for scene in scenes:
        images, fills = [rect for rect, _ in scene.images], [rect for rect, _ in scene.rectangles()]
        for rect in images + fills:
            assert 0 <= rect.left <= size[0] - rect.width
            assert 0 <= rect.top <= size[1] - rect.height
        assert not any(overlap(a, b) for a, b in combinations(images, 2))
        for image, fill in ((image, fill) for image in images for fill in fills if overlap(image, fill)):
            assert fill.holds(image.left, image.top)
            assert fill.holds(image.left + image.width - 1, image.bottom - 1)
        if scene.home:
            margin = Rect(*scene.home, 0, 0).inset(-layout.px(30))
            assert not any(overlap(margin, button) for button in scene.buttons)


def test_long_text_takes_more_pages_at_full_size_and_loses_no_word():
    words = [f"word{number % 47}" for number in range(700)]
    text = " ".join(words[:400]) + "\n\n" + " ".join(words[400:690]) + "\n---\n" + " ".join(words[690:])
    parts = paginate(text, "DejaVu Sans", 24, 960, 578)
    assert " ".join(parts).split() == words
    assert parts[-1].split() == words[690:]
    scenes = Layout((1366, 768), 1, default_settings()).pages(Page(text, ("Yes", "No")))
    assert [len(scene.buttons) for scene in scenes] == [1] * (len(parts) - 1) + [2]
    assert [bool(scene.back) for scene in scenes] == [False] + [True] * (len(parts) - 1)
    for scene, part in zip(scenes, parts, strict=True):
        assert int((part.count("\n") + 1) * 24 * LEADING) in [rect.height for rect, _ in scene.images]


def test_a_read_back_allows_one_pixel_and_no_more():
    look = default_settings().appearance
    meant, near, far = (Scene([(Rect(10, 100 - height, 20, height), "#0072B2")]) for height in (50, 51, 52))
    check_drawn(meant, paint(near, (99, 120), look), look)
    with pytest.raises(InputError, match="20 x 50 pixels .* came out as 20 x 52"):
        check_drawn(meant, paint(far, (99, 120), look), look)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [(" 2,5", "2.5"), ("٢١", "21"), ("9999", ""), ("x", ""), ("nan", ""), ("1,500", "")],
)
def test_a_typed_number_is_stored_only_if_it_is_plain_and_in_range(typed, stored):
    assert accepted(Question(text="?", range=(1, 2000)), typed) == stored


def test_hardware_key_codes_are_those_of_a_us_keyboard():
    # From Linux's input-event-codes.h, plus 8, and from Apple's Events.h.
    assert [us_letter(_X11, code + 8) for code in (33, 36, 2, 11, 50, 57)] == ["f", "j", "1", "0", "m", ""]
    assert [us_letter(_MAC, code) for code in (0x03, 0x26, 0x17, 0x1D, 0x2E, 0x31)] == ["f", "j", "5", "0", "m", ""]


@pytest.mark.slow
def test_the_preview_pictures_each_screen_and_lists_settings_that_a_study_takes(tmp_path, ibre):
    study = make_study(tmp_path / "study", [load_design("medin1988"), "kruschke1996-exp4"])
    output = ibre("preview", study, "--out", tmp_path / "out", "--size", "1920x1080")
    medin, kruschke = pd.read_csv(tmp_path / "out" / "duration.csv").to_dict("records")
    assert (medin["fewest_trials"], medin["most_trials"]) == (54, load_design("medin1988").length)
    assert "kruschke1996-exp4: 254 trials, in about" in output
    assert 0 < kruschke["most_minutes"] - (200 * 4.75 + 54 * 3.75) / 60 < 3  # the rest is reading
    pictures = {path.stem[3:]: path for path in (tmp_path / "out" / "2-kruschke1996-exp4").glob("*.png")}
    assert {"consent", "training-too-slow", "test-acknowledgement", "after-Escape"} < set(pictures)
    assert Image.open(pictures["consent"]).size == (1920, 1080)
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("data:image/png") >= len(pictures)

    before = open_study(study)[0].conditions(open_study(study)[1])[1].settings
    listed = tomllib.loads((tmp_path / "out" / "2-kruschke1996-exp4" / "settings.toml").read_text("utf-8"))
    edit_study(study, designs=["kruschke1996-exp4"], **listed | {"procedure": '"kalish2001"'})
    (after,) = open_study(study)[0].conditions(open_study(study)[1])
    assert after.settings == before.model_copy(update={"procedure": "kalish2001", "designs": after.settings.designs})


@pytest.mark.slow
def test_the_previews_estimate_allows_a_choice_no_more_than_the_time_limit(tmp_path):
    minutes = {}
    for limit_ms in (1000, 2000, 9000):
        study = make_study(tmp_path / str(limit_ms), ["ibre-basic"], limit_ms=limit_ms)
        (walkthrough,) = preview(study).walkthroughs
        minutes[limit_ms], _ = walkthrough.minutes
    trials = load_design("ibre-basic").length
    assert minutes[2000] - minutes[1000] == pytest.approx(trials * 1 / 60)
    assert minutes[9000] - minutes[2000] == pytest.approx(trials * 0.5 / 60)  # a choice is guessed to take 2.5 s


def layout_of(size=(1366, 768), **text):
    settings = default_settings()
    return Layout(size, 1, settings.model_copy(update={"text": settings.text.model_copy(update=text)}))


def column_of(letter, image):
    """Find where a Latin letter stands in a line of text, by matching its own picture."""
    line = np.asarray(image, float)[..., 3]
    alone = render(letter, "DejaVu Sans", 24, 100, 100).astype(float)
    alone = alone[:, alone.any(axis=0)]
    last_line = line[-len(alone) :]
    places = np.lib.stride_tricks.sliding_window_view(last_line, alone.shape)[0]
    return abs(places - alone).sum(axis=(1, 2)).argmin()


@pytest.mark.parametrize("words", ["אבל אם זו המחלה השנייה לחצו על", "وإذا كان المرض الثاني فاضغط على"])
def test_a_right_to_left_line_that_begins_with_a_key_keeps_that_key_on_the_right(words):
    layout = layout_of(consent=words)
    for text in (f"F {words} K", f"{words}\nF {words} K"):
        (scene,) = layout.pages(Page(text, ("OK",)))
        _, image = scene.images[-1]
        assert column_of("F", image) > column_of("K", image)


def test_an_english_line_that_begins_with_a_hebrew_name_still_runs_from_the_left():
    (scene,) = layout_of().pages(Page("שפעת has F, and חזרת has K", ("OK",)))
    _, image = scene.images[-1]
    assert column_of("F", image) < column_of("K", image)


def test_a_negative_end_of_a_scale_keeps_its_sign_in_front_in_right_to_left_text():
    hebrew = render(with_ends("א {low}", -8, 8), "DejaVu Sans", 40, 600, 100, right_to_left=True)
    columns = np.flatnonzero(hebrew.any(axis=0))
    rows_of_first_mark = np.count_nonzero(hebrew[:, columns[0] + 3])
    assert rows_of_first_mark < 8  # a minus sign is thin, and the side of an 8 is tall


def test_two_latin_names_side_by_side_keep_their_order_in_right_to_left_feedback():
    text = f"לא {embedded('F', True)}. {embedded('K', True)} היא התשובה"
    (scene,) = layout_of(consent="הסכמה").pages(Page(text, ("OK",)))
    _, image = scene.images[-1]
    assert column_of("F", image) > column_of("K", image)


@pytest.mark.parametrize("labels", [("no", "completely certain"), ("לא", "בטוח לגמרי ובהחלט")])
@pytest.mark.parametrize("tallest_mm", [0, 616])
def test_each_label_of_a_scale_stands_under_its_own_end(labels, tallest_mm):
    points = tuple("1234567")
    cues = (("#0072B2",), (tallest_mm,)) if tallest_mm else (("fish",), None)
    screen = TrialScreen(1, *cues, "", points, scale=Scale(1, 7, *labels))
    scene = layout_of(consent=labels[1]).trial(screen, tallest_mm)
    under_boxes = [rect for rect, _ in scene.images if rect.top >= scene.buttons[0].bottom]
    short, long = sorted(under_boxes, key=lambda rect: rect.width)
    assert short.centre[0] == scene.buttons[0].centre[0]
    assert long.centre[0] == scene.buttons[-1].centre[0]
    assert long.bottom <= 768


@pytest.mark.parametrize("size", [(800, 600), (1366, 768)])
def test_the_longest_typed_answer_fits_its_field(size):
    layout = layout_of(size)
    question = Question(text="Any comments?")
    asked = QuestionScreen("comments", question, entry_rule(question, layout.settings.text))
    typed = ("I went by the first symptom. " * 100)[: asked.rule.longest]
    assert layout.entry(asked, typed, acceptable=True, objection=asked.rule.too_long).images


def test_right_to_left_text_is_reordered_and_joined():
    def ink(text):
        return render(text, "DejaVu Sans", 40, 600, 100)

    first_half = [text[:, : text.shape[1] // 2].sum() for text in (ink("שׁ     י"), ink("י     שׁ"))]
    assert first_half[0] < first_half[1]  # the large letter, written first, is on the right
    assert ink("ببب").shape[1] < 2 * ink("ب").shape[1]  # joined letters are narrower than lone ones


def test_text_shrinks_to_fit_and_is_literal():
    assert render("a long name for a box", "DejaVu Sans", 30, 120, 50).shape[1] <= 120
    assert np.any(render(r"$\bad{$", "DejaVu Sans", 20, 300, 50))


@pytest.mark.parametrize(
    ("text", "font", "message"),
    [
        ("word " * 500, "DejaVu Sans", "does not fit"),
        ("a", "Nonesuch", "not installed"),
        ("\U0001da85", "DejaVu Sans", "No installed font"),
    ],
)
def test_text_that_cannot_be_shown_is_refused(text, font, message, monkeypatch):
    monkeypatch.setattr("ibre.experiment.task.desktop.lettering._installed", lambda: ["DejaVu Sans"])
    with pytest.raises(InputError, match=message):
        render(text, font, 24, 400, 100)
