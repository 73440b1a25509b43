"""A lab's marker function gets every event in order, and nothing that it does can hold the task up."""

import sys
import threading

import pytest
from ibre.experiment import InputError
from ibre.experiment.task.markers import MarkerEvent, Markers, check_marker_file

SAMPLE = [MarkerEvent("display", "p1"), MarkerEvent("feedback", "p1")]


@pytest.fixture
def open_markers(tmp_path, monkeypatch):
    """Loads a markers file with the given text, and gives the file's module as well."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def open_with(text):
        (tmp_path / "markers.py").write_text(text, "utf-8")
        check_marker_file(tmp_path, "markers.py")
        return Markers(tmp_path / "markers.py", "p1"), sys.modules["ibre_markers"]

    return open_with


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def on_event(event)\n    pass", "not valid Python.*line 1"),
        ("def marker(event):\n    pass", "must define"),
        ("on_event = 3", "must define"),
        ("async def on_event(event):\n    pass", "must define a plain function"),
        ("import no_such_driver\ndef on_event(event):\n    pass", "line 1, ModuleNotFoundError"),
        ("def on_event(event):\n    pass\nraise SystemExit(0)", "line 3, SystemExit"),
        ("def on_event():\n    pass", "'start'.*takes 0 positional arguments"),
        ("def on_event(event):\n    if event.name == 'feedback':\n        event.nmae", "'feedback' .line 3, Attrib"),
    ],
)
def test_a_mistake_in_the_file_is_refused_with_its_line(open_markers, text, message):
    with pytest.raises(InputError, match=message):  # noqa: PT012
        markers, _ = open_markers(text)
        with markers:
            markers.check(SAMPLE)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="tracker.py is missing"):
        check_marker_file(tmp_path, "tracker.py")


def test_a_file_from_notepad_can_import_the_file_beside_it(open_markers, tmp_path):
    (tmp_path / "codes_of_our_lab.py").write_text("DISPLAY = 7")
    _, module = open_markers("\ufefffrom codes_of_our_lab import DISPLAY\r\ndef on_event(event):\r\n    pass\r\n")
    assert module.DISPLAY == 7


def test_events_go_on_after_a_failure_and_the_first_is_described(open_markers):
    text = "seen = []\ndef on_event(event):\n    if event.trial in (2, 3):\n        raise SystemExit('unplugged')\n"
    markers, module = open_markers(text + "    seen.append((event.name, event.trial))")
    with markers:
        markers.check([])
        for trial in range(1, 5):
            markers.send(MarkerEvent("display", "p1", trial=trial))
    assert module.seen == [("start", 0), ("display", 1), ("display", 4), ("end", 0)]
    assert "failed: 2, first at the event 'display' of trial 2 (line 4, SystemExit: unplugged)" in markers.faults()


def test_a_function_that_hangs_holds_nothing_up_and_gets_its_events_afterwards(open_markers):
    markers, module = open_markers("seen = []\ndef on_event(event):\n    port.wait()\n    seen.append(event.trial)")
    module.port = threading.Event()
    with markers:
        for trial in (1, 2, 3):
            assert not markers.send(MarkerEvent("display", "p1", trial=trial))
        assert markers.faults() == "Calls that never finished: 3."
        threading.Timer(0.1, module.port.set).start()
    assert module.seen == [1, 2, 3, 0]
    assert "began late" in markers.faults()
    assert "never finished" not in markers.faults()
