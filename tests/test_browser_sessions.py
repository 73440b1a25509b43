"""Whole sessions in real Chromium, from the link to the rows that are collected."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from browser import (
    AtBrowser,
    Visitor,
    assert_same_rows,
    at_random,
    collected,
    online_study,
    published,
)
from browser import chromium as chromium
from conftest import edit_study, make_study
from desktop import until
from ibre.experiment import load_design
from ibre.experiment.task.online.collecting.collection import collect
from ibre.experiment.task.online.serving.server import StudyServer
from ibre.experiment.task.screens import BACK
from playwright.sync_api import Error as PlaywrightError
from studies import picture_study, shortened

pytestmark = pytest.mark.slow


def five_trials():
    trained = [{"cues": "I+PC", "outcome": "C", "count": 3}, {"cues": "I+PR", "outcome": "R"}]
    return shortened("ibre-basic", every={"blocks": 1}, first={"items": trained}, last={"items": [{"cues": "I"}]})


def learner(bundle, guesses):
    """Guess for some trials, and then give each trial's right answer if it has one."""
    run = bundle.record(1).session
    plan = run.plan()
    guess = at_random()

    def answer(screen):
        right = run.outcome_names.get(plan[screen.line]["correct"])
        return screen.boxes.index(right) if screen.number > guesses and right in screen.boxes else guess(screen)

    return answer


@pytest.mark.parametrize(
    ("design", "trials"),
    [("kalish2001-exp2", 156), ("kruschke1996-exp4", 254), ("medin1988", 4 * 12 + 30), ("allergist-blocking", 82)],
)
def test_a_design_goes_from_the_link_to_the_analysis(chromium, ibre, tmp_path, design, trials):
    """This learner meets Medin and Edelson's criterion in the fourth block of fifteen."""
    folder = tmp_path / "study"
    bundle = online_study(folder, design)
    with StudyServer(folder, port=0) as server, Visitor(chromium, f"{server.url}?id=Recruit-77") as visitor:
        lab_rows = AtBrowser(visitor, bundle, folder, learner(bundle, guesses=24)).take_part()
        assert visitor.exit_link() == "https://recruiter.invalid/completed?who=Recruit-77"
        assert visitor.errors == []
        assert [url for url in visitor.requests if not url.removeprefix("blob:").startswith(server.url)] == []

    rows, run = collected(folder)
    assert run["status"] == "complete"
    assert len(rows) == trials
    assert_same_rows(rows, lab_rows)
    assert rows["rt_ms"].astype(float).min() >= 0
    assert rows["onset_s"].astype(float).is_monotonic_increasing
    ibre("analyse", folder, "--out", tmp_path / "results")
    assert "recruit-77" not in (tmp_path / "results" / "report.html").read_text("utf-8").lower()


def test_pictures_watched_trials_questions_checks_rests_and_confidence(chromium, tmp_path):
    folder = picture_study(
        tmp_path / "study",
        blocks=1,
        text={"consent": "About the study.\n---\nDo you agree?"},
        timing={"gap_ms": 20, "jitter_ms": 20, "fixation_ms": 40, "watch_ms": 100, "acknowledge_ms": 20},
        answering={"confidence": "test"},
        pages={"example": True, "rest_every": 5, "progress_bar": True},
        questions={
            "hand": {"text": "Which hand?", "answers": ["Left", "Right"]},
            "age": {"text": "Your age?", "range": [18, 98]},
            "often": {"text": "How often was it {outcome}?", "range": [0, 100], "when": "after"},
        },
        checks={"task": {"text": "What will you see?", "answers": ["Nothing", "Symptoms"], "correct": "Symptoms"}},
    )
    bundle = published(folder)
    # They decline, go back, agree, go back from the first question, and fail the check once.
    presses = [1, BACK, 0, BACK, 0, 1, 0, 0, 0]

    class NotWaitingForWatched(AtBrowser):
        """A busy computer could miss a screen that stays for only a tenth of a second."""

        def await_trial(self, screen, name):
            return None if name.endswith("watched") else super().await_trial(screen, name)

    with StudyServer(folder, port=0) as server, Visitor(chromium, f"{server.url}?id=a") as visitor:
        lab = NotWaitingForWatched(visitor, bundle, folder, at_random(), presses)
        lab.take_part()
        visitor.sees("Your answers have been saved.")
        visitor.sees("You may now close this page.")

    rows, run = collected(folder)
    assert_same_rows(rows, lab.state.rows)
    assert set(rows["watched"]) == {"0", "1"}
    assert run["answers"] == lab.state.run.answers
    assert run["answers"]["hand"] == "Right"
    assert run["answers"]["check_attempts"] == "2"
    assert (rows["fixation_s"].astype(float) < rows["onset_s"].astype(float)).all()
    tested = rows[rows["watched"] == "0"]
    assert (tested["response_s"].astype(float) <= tested["feedback_s"].astype(float)).all()


def test_a_time_limit_passes(chromium, tmp_path):
    folder = tmp_path / "study"
    bundle = online_study(folder, [five_trials()], timing={"limit_ms": 100, "warning_ms": 20})

    class LookingAway(AtBrowser):
        def await_trial(self, screen, name):
            pass

    with StudyServer(folder, port=0) as server, Visitor(chromium, f"{server.url}?id=a") as visitor:
        lab_rows = LookingAway(visitor, bundle, folder, lambda screen: None).take_part()
        visitor.exit_link()

    rows, _ = collected(folder)
    assert_same_rows(rows, lab_rows)
    assert set(rows["timed_out"]) == {"1"}
    assert (rows["feedback_s"].astype(float) - rows["onset_s"].astype(float)).min() >= 0.1


FAULTS = ("reload", "close_tab", "lose_connection", "restart_server", "lose_confirmations")


class Unlucky(AtBrowser):
    """Meets a fault as some trials come up. A lost connection, server or confirmation lasts until the next fault."""

    def __init__(self, visitor, bundle, folder, server, faults):
        super().__init__(visitor, bundle, folder, at_random())
        self.server = server
        self.faults = faults
        self.mend = lambda: None
        self.has_a_confirmation_to_lose = False

    def choose(self, trial):
        if trial.number in self.faults:
            self.await_trial(trial, "before a fault")
            self.mend = getattr(self, self.faults.pop(trial.number))() or (lambda: None)
        response = super().choose(trial)
        until(self._has_lost_the_confirmation)
        return response

    def reload(self):
        self.mend()
        self.visitor.page.reload()
        self.resume()

    def close_tab(self):
        self.visitor.page.close()  # It may hold answers that could not be sent.
        self.mend()
        self.visitor.page = self.visitor.new_tab()
        self.resume()

    def lose_connection(self):
        self.mend()
        self.visitor.context.set_offline(True)
        return lambda: self.visitor.context.set_offline(False)

    def restart_server(self):
        self.mend()
        self.server.stop()
        return self.server.start

    def lose_confirmations(self):
        def store_and_cut(route):
            with suppress(PlaywrightError):  # The next fault may already have closed the tab.
                route.fetch()
                route.abort()
            self.has_a_confirmation_to_lose = False

        self.mend()
        self.has_a_confirmation_to_lose = True
        self.visitor.context.route("**/journal", store_and_cut)
        return lambda: self.visitor.context.unroute_all(behavior="ignoreErrors")

    def _has_lost_the_confirmation(self):
        self.visitor.page.evaluate("0")  # Playwright handles routes only during one of its own calls.
        return not self.has_a_confirmation_to_lose


def test_under_50_faults_every_answer_arrives_once(chromium, tmp_path):
    folder = tmp_path / "study"
    bundle = online_study(folder, "allergist-blocking")
    rng = random.Random(23)
    trials = load_design("allergist-blocking").length
    faults = dict(zip(rng.sample(range(2, trials), 50), 10 * FAULTS, strict=True))
    with StudyServer(folder, port=0) as server, Visitor(chromium, f"{server.url}?id=a") as visitor:
        lab = Unlucky(visitor, bundle, folder, server, dict(faults))
        lab.take_part()
        lab.mend()
        visitor.exit_link()

    rows, run = collected(folder)
    assert lab.faults == {}
    assert_same_rows(rows, lab.state.rows, may_differ=["sitting"])
    kinds = Counter(faults.values())
    assert len(run["sittings"]) == 1 + kinds["reload"] + kinds["close_tab"]


def test_unsent_answers_pause_the_study_and_can_be_downloaded(chromium, tmp_path):
    folder = tmp_path / "study"
    bundle = online_study(folder, [five_trials()])
    download = tmp_path / "answers.jsonl"
    # Each time that the outbox looks at the clock, another minute has gone by.
    hurry_the_outbox = """() => {
      let late = performance.now();
      const now = performance.now.bind(performance);
      performance.now = () => Error().stack.includes("outbox") ? late += 61000 : now();
    }"""

    class CutOff(AtBrowser):
        def choose(self, trial):
            page = self.visitor.page
            if trial.number == 2:
                self.await_trial(trial, "before the cut")
                self.visitor.context.set_offline(True)
            if trial.number == 3:
                self.await_trial(trial, "after the cut")
                page.evaluate(hurry_the_outbox)
            if trial.number == 4:
                self.visitor.sees("have not reached us yet")
                page.evaluate("delete performance.now")
                with page.expect_download() as offered:
                    page.get_by_role("link", name="Download my answers").click()
                offered.value.save_as(download)
                assert collect(folder, download).problems == ()
                assert len(collected(folder)[0]) == 3
                self.visitor.context.set_offline(False)
                self.visitor.sees("have now been saved")
                self.visitor.press("Continue")
            return super().choose(trial)

    with StudyServer(folder, port=0) as server, Visitor(chromium, f"{server.url}?id=a") as visitor:
        lab_rows = CutOff(visitor, bundle, folder, at_random()).take_part()
        visitor.exit_link()
        visitor.page.reload()
        assert visitor.exit_link() == "https://recruiter.invalid/completed?who=a"

    assert_same_rows(collected(folder)[0], lab_rows)


def test_a_pilot_needs_no_publishing_and_a_reload_shows_an_edit(chromium, tmp_path):
    folder = make_study(tmp_path / "study", "medin1988")
    with StudyServer(folder, pilot=True, port=0) as server, Visitor(chromium, server.url) as visitor:
        visitor.begin()
        visitor.sees("Do you agree to take part?")
        server.stop()
        edit_study(folder, online={"text": {"title": "Edited"}})
        server.start()
        visitor.page.reload(wait_until="commit")
        visitor.button("Continue in full screen").wait_for()
        assert visitor.page.title() == "Edited"
