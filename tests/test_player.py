"""The player in real Chromium: its walker, its screens, its input, and whom it turns away."""

import io
import json
import random
import time
from pathlib import Path

import numpy as np
import pytest
from browser import CARD_MM, AtBrowser, Visitor, online_study
from browser import chromium as chromium
from desktop import BOX, patches
from ibre.experiment import design_names
from ibre.experiment.study.runs.log import RunState
from ibre.experiment.study.settings.sections import Question
from ibre.experiment.study.settings.study_file import default_settings
from ibre.experiment.task.online.serving.server import StudyServer
from ibre.experiment.task.screens import BACK, QuestionScreen
from ibre.experiment.task.session import Response, Stopped, run_session
from ibre.experiment.task.timeline import timeline_of
from ibre.experiment.task.typed_answers import entry_rule, objection
from PIL import Image
from studies import shortened

pytestmark = pytest.mark.slow

INK = (0x1A, 0x1A, 0x1A)
QUESTIONS = {
    "age": {"text": "Your age?", "range": [18, 99]},
    "hand": {"text": "Which hand?", "answers": ["Left", "Right"], "optional": True},
    "comment": {"text": "Any comment?", "when": "after", "optional": True},
}


@pytest.fixture
def serve(tmp_path):
    """Publishes and serves a study, and returns its bundle and a participant's link."""
    server = StudyServer(tmp_path, port=0)

    def start(designs, people=1, **keys):
        bundle = online_study(tmp_path, designs, people, **keys)
        return bundle, f"{server.start().url}?id=someone"

    yield start
    server.stop()


def up_to_first_trial(visitor, bundle, folder):
    """Go through the pages, and return the responder, with the first trial's screen and scene."""

    class Stopping(AtBrowser):
        def choose(self, trial):
            self.first = trial, self.await_trial(trial, "first")
            raise Stopped

    lab = Stopping(visitor, bundle, folder, answer=None)
    lab.take_part()
    return lab, *lab.first


def answers_so_far(visitor, count):
    """Wait until the browser has kept so many trials, and return their responses."""
    trials = "keptJournal().events.filter((event) => event.kind === 'trial')"
    visitor.until(f"(count) => {trials}.length >= count", count)
    return [event["response"] for event in visitor.page.evaluate(trials)]


def served_lines(folder):
    files = folder.glob("online/journals/*/*.jsonl")
    return [json.loads(line) for file in files for line in file.read_text("ascii").splitlines() if line]


# The two walkers


class Erratic:
    """Answers at random, and notes each screen and each answer in the form that the player uses."""

    def __init__(self, timeline, seed):
        self.timeline = timeline
        self.index_of = {name: index for index, name in enumerate(timeline.steps)}
        self.rng = random.Random(seed)
        self.skill = self.rng.choice([0.3, 0.9, 0.97])
        self.learns_after = self.rng.randrange(40, 100)  # So that every criterion is met in the end.
        self.shown = []
        self.answers = []

    def read(self, page):
        self.shown.append(["page", self.index_of[page.step]])
        button = page.expected
        if self.rng.random() < 0.3:
            button = self.rng.randrange(BACK if page.back else 0, len(page.buttons))
        if self.timeline.steps[page.step].kind != "rest":
            self.answers.append({"answer": button})
        return button

    def enter(self, asked):
        self.shown.append(["entry", self.index_of[asked.step]])
        answer = None if asked.back and self.rng.random() < 0.3 else "20"
        self.answers.append({"answer": answer})
        return answer

    def ready(self, screen):
        self.shown.append(["ready"])

    def choose(self, trial):
        form = self.timeline.forms[self.timeline.steps[trial.step].form]
        box = self.rng.randrange(trial.options)
        knows = trial.number > self.learns_after or self.rng.random() < self.skill
        if form.right_box >= 0 and knows:
            box = form.right_box
        if trial.limit_ms and self.rng.random() < 0.02:
            box = None
        return self._note(trial, box)

    def watch(self, trial):
        return self._note(trial, None)

    def rate(self, scale):
        return Response(0)

    def tell(self, reply, ms, can_leave, shown):
        if ms:
            self.shown.append(["reply", ms, can_leave])

    def _note(self, trial, box):
        self.shown.append(["trial", self.index_of[trial.step]])
        self.answers.append({"response": {"box": box}})
        return Response(box)


WALK_WITHOUT_DRAWING = Path(__file__).with_name("walk_without_drawing.js").read_text("utf-8")


def test_both_walkers_agree_on_random_answers_in_every_design(chromium, serve):
    watched = shortened("ibre-basic", first={"watch": True}).changed(name="watched")
    each_rated = shortened("ibre-basic", last={"rate": {"scale": [1, 7]}}).changed(name="rated")
    designs = [*design_names(), watched, each_rated]
    keys = {"answering": {"by": "keys", "confidence": "test"}, "pages": {"rest_every": 7, "example": True}}
    bundle, link = serve(
        designs,
        people=2 * len(designs),
        timing={"limit_ms": 5000, "warning_ms": 900, "feedback_ms": 800},
        questions=QUESTIONS,
        checks={"task": {"text": "What will you do?", "answers": ["Learn", "Sleep"], "correct": "Learn"}},
        conditions={"plain": {}, "keys": keys},
    )
    ended_early = 0
    with Visitor(chromium, link) as visitor:
        for place in range(1, bundle.places + 1):
            state = RunState(bundle.record(place))
            person = Erratic(timeline_of(state.run, state.design), seed=place)
            run_session(state, person, person.timeline)
            given = {"place": place, "answers": person.answers, "cut": person.rng.randrange(len(person.answers))}
            whole, resumed = json.loads(visitor.page.evaluate(WALK_WITHOUT_DRAWING, given))
            assert whole["shown"] == person.shown, bundle.conditions[place - 1]
            assert resumed["events"] == whole["events"], bundle.conditions[place - 1]
            ended_early += 0 < state.done < state.design.length
    assert ended_early > 0


def test_both_languages_accept_the_same_typed_numbers(chromium, serve):
    _, link = serve("ibre-basic")
    rng = random.Random(1)
    typed = ["".join(rng.choices("0119.,-+e ", k=rng.randint(1, 6))).strip() or "1,500" for _ in range(500)]
    question = Question(text="How many?", range=(-1100, 10))
    rule = entry_rule(question, default_settings().text)
    expected = [objection(QuestionScreen("count", question, rule), text) for text in typed]
    in_browser = """async ([entry, typed]) => {
      const {objection, tidied} = await import("./typing.js");
      return typed.map((text) => objection(entry, tidied(entry, text)) ?? "");
    }"""
    with Visitor(chromium, link) as visitor:
        assert visitor.page.evaluate(in_browser, [vars(rule) | {"range": question.range}, typed]) == expected
    assert len(set(expected)) == 3


# The stage


@pytest.mark.parametrize(("ratio", "px_per_mm"), [(1, 4.41), (1.25, 5.2), (1.5, 6.63), (2, 9.01)])
def test_bars_are_within_a_pixel_of_their_true_size(chromium, serve, tmp_path, ratio, px_per_mm):
    bundle, link = serve("kalish2001-exp3")
    # At each of these ratios, this window has a whole number of device pixels, as a real screen does.
    with Visitor(chromium, link, size=(1360, 768), ratio=ratio, px_per_mm=px_per_mm) as visitor:
        lab, trial, _ = up_to_first_trial(visitor, bundle, tmp_path)
        picture = Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGBA")

    screen = np.asarray(picture).view(np.uint32)[..., 0]
    true_scale = round(CARD_MM * px_per_mm) / CARD_MM  # A card can be matched only to a whole pixel.
    for colour, mm in zip(trial.looks, trial.heights, strict=True):
        ((left, top, right, bottom),) = patches(screen, colour, least=20)
        assert bottom - top == pytest.approx(mm * true_scale, abs=1)
        assert right - left == pytest.approx(lab.settings.appearance.bar_width_mm * true_scale, abs=1)
        assert picture.getpixel((left, bottom))[:3] == INK
    boxes = patches(screen, BOX, least=100)
    assert len(boxes) == len(trial.boxes)
    for left, top, right, bottom in boxes:
        for corner in ((left - 1, top), (left, top - 1), (right, bottom - 1), (right - 1, bottom)):
            assert picture.getpixel(corner)[:3] == INK


def test_the_card_is_drawn_at_the_size_that_is_stored_and_must_be_matched_alike_twice(chromium, serve):
    _, link = serve("kalish2001-exp2")
    with Visitor(chromium, link, ratio=1.5) as visitor:
        visitor.begin()
        visitor.match_card("Hold a bank card", 6)
        visitor.match_card("once more", 6.5)
        visitor.sees("not the same")
        visitor.page.get_by_role("slider").fill("549")
        visitor.press("Larger")
        assert visitor.page.locator(".card").bounding_box()["width"] == pytest.approx(550 / 1.5, abs=0.1)
        visitor.button("It matches").press("Enter")
        visitor.sees("Do you agree")
        screen = visitor.page.evaluate("keptJournal().events[0].screen")
    assert screen["px_per_mm"] == pytest.approx((556 + 550) / 2 / CARD_MM)


def test_a_click_from_habit_chooses_nothing_and_is_explained(chromium, serve, tmp_path):
    bundle, link = serve("ibre-basic")
    with Visitor(chromium, link) as visitor:
        lab, _, scene = up_to_first_trial(visitor, bundle, tmp_path)
        visitor.click(*lab.on_canvas(scene.buttons[0]))
        answers_so_far(visitor, 1)
        visitor.until("() => stageIsUp()")
        visitor.page.mouse.down()
        visitor.page.mouse.up()
        visitor.page.get_by_role("status").get_by_text("Move the pointer").wait_for()
        visitor.click(*lab.on_canvas(scene.buttons[1]))
        assert [response["box"] for response in answers_so_far(visitor, 2)] == [0, 1]


def test_a_held_key_answers_once(chromium, serve, tmp_path):
    bundle, link = serve("ibre-basic", answering={"by": "keys"})
    with Visitor(chromium, link) as visitor:
        up_to_first_trial(visitor, bundle, tmp_path)
        visitor.page.keyboard.down("f")
        answers_so_far(visitor, 1)
        visitor.until("() => stageIsUp()")
        visitor.page.keyboard.down("f")
        visitor.page.keyboard.press("Shift+J")
        assert [response["box"] for response in answers_so_far(visitor, 2)] == [0, 1]


def test_a_rating_can_be_typed_and_adjusted_but_not_confirmed_empty_or_off_the_scale(chromium, serve, tmp_path):
    design = shortened("ibre-basic", first={"rate": {"outcome": "C", "scale": [-5, 5], "style": "slider"}})
    bundle, link = serve([design], answering={"by": "keys"})
    with Visitor(chromium, link) as visitor:
        up_to_first_trial(visitor, bundle, tmp_path)
        visitor.page.keyboard.press("ArrowRight")
        visitor.page.keyboard.type("\n6\n-2,5")
        visitor.page.keyboard.press("ArrowRight")
        visitor.page.keyboard.press("Enter")
        assert answers_so_far(visitor, 1)[0]["box"] == 26  # -2.4 is so many tenths above -5.


def test_leaving_full_screen_pauses_a_trial_and_a_new_screen_is_measured_again(chromium, serve, tmp_path):
    bundle, link = serve("kalish2001-exp2")
    with Visitor(chromium, link) as visitor:
        lab, trial, _ = up_to_first_trial(visitor, bundle, tmp_path)
        visitor.page.evaluate("document.exitFullscreen()")
        visitor.sees("The study is paused")
        visitor.page.set_viewport_size({"width": 1920, "height": 1080})
        visitor.size = [1920, 1080]
        visitor.px_per_mm = 5.5
        visitor.begin(has_bars=True)
        visitor.click(*lab.on_canvas(lab.await_trial(trial, "again").buttons[0]))
        assert answers_so_far(visitor, 1)[0]["paused"] is True
        assert visitor.page.evaluate("keptJournal().events.at(-2).screen.width") == 1920


def test_losing_the_focus_pauses_a_trial(chromium, serve, tmp_path):
    """Playwright keeps every page in focus, so this sends the event that a switch of windows would."""
    bundle, link = serve("ibre-basic")
    with Visitor(chromium, link) as visitor:
        lab, trial, _ = up_to_first_trial(visitor, bundle, tmp_path)
        visitor.page.evaluate("dispatchEvent(new FocusEvent('blur'))")
        visitor.sees("The study is paused")
        visitor.begin()
        visitor.click(*lab.on_canvas(lab.await_trial(trial, "again").buttons[0]))
        assert answers_so_far(visitor, 1)[0]["paused"] is True


# Pages


def test_pages_work_by_keyboard_and_say_what_is_wrong(chromium, serve):
    consent = "<b>Plain</b> text. See https://example.org/info.\n\nDo you agree?"
    _, link = serve("ibre-basic", text={"consent": consent}, questions=QUESTIONS)
    with Visitor(chromium, link) as visitor:
        page = visitor.page
        visitor.begin()
        visitor.sees("<b>Plain</b> text.")
        assert page.get_by_role("link").get_attribute("href") == "https://example.org/info"
        for key in ("Enter", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        field = page.get_by_role("textbox", name="Your age?")
        field.wait_for()
        page.keyboard.type("7\n")
        assert page.get_by_role("alert").inner_text() == "That number is out of range. Type one from 18 to 99."
        field.fill("٢٥")
        page.keyboard.press("Enter")
        page.get_by_role("group", name="Which hand?").wait_for()
        assert page.evaluate("keptJournal().events.at(-1).answer") == "25"


def test_a_double_click_answers_only_one_page(chromium, serve):
    questions = {name: {"text": f"Question {name}", "answers": ["Yes", "No"]} for name in "abc"}
    _, link = serve("ibre-basic", text={"consent": ""}, questions=questions)
    with Visitor(chromium, link) as visitor:
        visitor.begin()
        visitor.sees("Question a")
        visitor.button("Yes").press("Enter")
        visitor.sees("Question b")
        box = visitor.button("Yes").bounding_box()
        # The presses carry their own times, so a busy computer cannot part them.
        mouse = visitor.context.new_cdp_session(visitor.page)
        press = {"x": box["x"] + 20, "y": box["y"] + 20, "button": "left", "timestamp": time.time()}
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                mouse.send("Input.dispatchMouseEvent", {"type": kind, "clickCount": count, **press})
        assert "Question c" in visitor.page.inner_text("main")


def test_a_hebrew_page_runs_from_right_to_left_though_it_begins_in_latin(chromium, serve):
    _, link = serve("ibre-basic", text={"consent": "F ו-J הם מקשי התשובה."}, online={"language": "he"})
    with Visitor(chromium, link) as visitor:
        visitor.sees("Welcome")
        assert visitor.page.locator("main p").first.get_attribute("dir") == "ltr"
        visitor.begin()
        assert visitor.page.get_by_text("מקשי").get_attribute("dir") == "rtl"
        assert visitor.page.locator("html").get_attribute("lang") == "he"


def test_someone_who_goes_back_and_declines_sends_no_answer(chromium, serve, tmp_path):
    _, link = serve("ibre-basic", questions={"hand": QUESTIONS["hand"]})
    with Visitor(chromium, link) as visitor:
        visitor.begin()
        steps = [("agree", "I agree"), ("hand?", "Left"), ("symptoms", "Back"), ("hand?", "Back")]
        for text, button in [*steps, ("agree", "I do not agree")]:
            visitor.sees(text)
            visitor.press(button)
        visitor.sees("None of your responses have been stored")
        visitor.page.reload()
        visitor.sees("Continue in full screen")
        assert "have been kept" not in visitor.page.inner_text("main")
        visitor.begin()
        visitor.press("Finish")
        assert visitor.exit_link() == "https://recruiter.invalid/declined?who=someone"
        assert visitor.page.evaluate("keptJournal().events") == []
    assert [event["kind"] for event in served_lines(tmp_path)] == ["declined"]


# Who is turned away


def assert_turned_away(visitor, folder, reason):
    visitor.sees(reason)
    assert visitor.exit_link() == "https://recruiter.invalid/unsuitable?who=someone"
    assert [url for url in visitor.requests if "api/runs" in url] == []
    assert served_lines(folder) == []


def test_a_phone_is_told_before_it_begins(chromium, serve, tmp_path):
    _, link = serve("ibre-basic")
    with Visitor(chromium, link, size=(390, 844), ratio=3, is_mobile=True, has_touch=True) as visitor:
        assert_turned_away(visitor, tmp_path, "It does not work on a phone")
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_screen_too_small_for_one_condition_is_refused_for_all(chromium, serve, tmp_path):
    """This screen is 150 mm high, which would do for the second experiment but not for the third."""
    _, link = serve(["kalish2001-exp2", "kalish2001-exp3"], people=2)
    with Visitor(chromium, link, px_per_mm=768 / 150) as visitor:
        visitor.begin(has_bars=True)
        assert_turned_away(visitor, tmp_path, "This screen is too small")


def test_a_small_window_is_refused_for_words(chromium, serve, tmp_path):
    _, link = serve("ibre-basic")
    with Visitor(chromium, link, size=(800, 600)) as visitor:
        visitor.begin()
        assert_turned_away(visitor, tmp_path, "This screen is too small")


def test_a_second_tab_and_a_link_without_its_id_are_refused(chromium, serve):
    _, link = serve("ibre-basic")
    with Visitor(chromium, link) as visitor:
        visitor.sees("Welcome")
        visitor.page = visitor.new_tab()
        visitor.sees("already open in another tab")
        visitor.page.goto(link.partition("?")[0])
        visitor.sees("This link is not complete")
        assert visitor.page.get_by_role("button").count() == 0


# Answers that must be neither changed nor lost


def test_a_rating_between_two_points_is_refused_and_not_rounded(chromium, serve, tmp_path):
    design = shortened("ibre-basic", first={"rate": {"outcome": "C", "scale": [0, 100]}})
    bundle, link = serve([design], answering={"by": "keys"})
    with Visitor(chromium, link) as visitor:
        up_to_first_trial(visitor, bundle, tmp_path)
        visitor.page.keyboard.type("2.5\n1,000\n-4\n00000005\n7\n")
        assert answers_so_far(visitor, 1)[0]["box"] == 7


def test_back_shows_a_typed_answer_even_after_a_reload_but_not_after_declining(chromium, serve):
    _, link = serve("ibre-basic", questions={"age": QUESTIONS["age"]})
    with Visitor(chromium, link) as visitor:

        def press_after(text, button):
            visitor.sees(text)
            visitor.button(button).press("Enter")

        field = visitor.page.get_by_role("textbox")
        visitor.begin()
        press_after("Do you agree", "I agree")
        field.fill("25")
        press_after("Your age?", "Continue")
        press_after("symptoms", "Back")
        assert field.input_value() == "25"
        visitor.page.reload()
        visitor.begin()
        assert field.input_value() == "25"
        press_after("Your age?", "Back")
        press_after("Do you agree", "I do not agree")
        press_after("None of your responses", "Back")
        press_after("Do you agree", "I agree")
        assert field.input_value() == ""


# Messages


def test_a_host_that_does_not_answer_gets_advice_and_a_full_study_leaves_full_screen(chromium, serve):
    _, link = serve("ibre-basic")
    with Visitor(chromium, link) as visitor:
        page = visitor.page
        page.clock.install()
        page.route("**/api/study", lambda route: route.abort())
        page.reload()
        page.get_by_text("Loading the study…").wait_for()
        page.clock.fast_forward(15_000)
        page.get_by_text("This is taking longer than usual").wait_for()
        page.unroute("**/api/study")
        page.route("**/api/runs", lambda route: route.fulfill(json={"outcome": "full"}))
        visitor.begin()
        page.get_by_text("cannot take any more people").wait_for()
        visitor.until("() => document.fullscreenElement === null")


def test_someone_who_declines_is_never_told_that_their_answers_are_being_saved(chromium, serve):
    _, link = serve("ibre-basic")
    with Visitor(chromium, link) as visitor:
        visitor.page.route("**/journal", lambda route: route.abort())
        visitor.begin()
        visitor.button("I do not agree").press("Enter")
        with visitor.page.expect_request("**/journal"):
            visitor.button("Finish").press("Enter")
        assert visitor.page.inner_text("main") == "You have chosen not to take part."
