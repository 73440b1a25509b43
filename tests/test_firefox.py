"""One session in real Firefox, with real clicks and keys."""

import pytest
from browser import AtBrowser, assert_same_rows, at_random, collected, online_study
from firefox import FirefoxVisitor, launched_firefox
from ibre.experiment.task.online.serving.server import StudyServer
from studies import shortened


@pytest.mark.slow
def test_a_session_with_bars_gives_the_labs_rows(tmp_path):
    folder = tmp_path / "study"
    design = shortened("kalish2001-exp2", every={"blocks": 1})
    bundle = online_study(folder, [design], questions={"age": {"text": "Your age?", "range": [18, 99]}})
    with StudyServer(folder, port=0) as server, launched_firefox(tmp_path / "profile") as tab:
        visitor = FirefoxVisitor(tab, f"{server.url}?id=a")
        lab = AtBrowser(visitor, bundle, folder, at_random())
        lab.take_part()
        assert visitor.exit_link() == "https://recruiter.invalid/completed?who=a"
        assert tab.errors == []

    rows, run = collected(folder)
    assert run["status"] == "complete"
    assert len(rows) == design.length
    assert_same_rows(rows, lab.state.rows)
    assert run["answers"] == lab.state.run.answers
    assert rows["rt_ms"].astype(float).min() >= 0
