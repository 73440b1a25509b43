"""Clicks, taps and keys, without a window: which of them are meant, and what they do to a slider."""

import ctypes
import sys
from types import SimpleNamespace
from unittest.mock import Mock, call

import pytest
from ibre.experiment.study.settings.sections import Question
from ibre.experiment.study.settings.study_file import default_settings
from ibre.experiment.task.desktop import system_quirks
from ibre.experiment.task.desktop.aiming import Aim
from ibre.experiment.task.desktop.input_events import InputEvent, InputQueue
from ibre.experiment.task.desktop.layout import Layout
from ibre.experiment.task.desktop.page_responder import PageResponder
from ibre.experiment.task.desktop.rating_input import RatingInput
from ibre.experiment.task.screens import QuestionScreen, Scale, TrialScreen
from ibre.experiment.task.typed_answers import accepted, entry_rule

BUTTON = (560, 680)
HOME = (683, 612)


def second_press(place, seconds, by_way_of=(), pointer_moves=True):
    """Press a button, let the task send the pointer home, and say whether another press is aimed."""
    aim = Aim(768)
    aim.double_tap_s = 0.6
    assert aim.pressed(BUTTON, 10)
    aim.sent_home(HOME)
    if pointer_moves:
        aim.moved(HOME)
    for stop in (*by_way_of, place):
        aim.moved(stop)
    return aim.pressed(place, 10 + seconds)


@pytest.mark.parametrize("place", [BUTTON, (563, 678), (585, 700)])
def test_a_double_tap_is_not_aimed_but_a_later_tap_there_is(place):
    assert not second_press(place, 0.2)
    assert not second_press(place, 0.5)
    assert second_press(place, 0.8)


def test_a_quick_tap_on_another_button_is_aimed():
    assert second_press((800, 680), 0.2)


def test_a_mouse_that_travels_back_to_the_same_place_is_aimed_however_quick():
    assert second_press(BUTTON, 0.1, by_way_of=[(620, 650)])


def test_a_mouse_that_stays_where_it_clicked_is_never_aimed():
    assert not second_press((562, 681), 30, pointer_moves=False)


def new_slider(low=0, high=100, decimals=0, mouse=False):
    scale = Scale(low, high, "never", "always", slider=True, confirm="Confirm", decimals=decimals)
    scene = Layout((1366, 768), 1, default_settings()).trial(TrialScreen(1, ("fish",), None, "", (), scale=scale), 0)
    return RatingInput(scale, scene, mouse), scene


def typed(keys, **scale):
    slider, _ = new_slider(**scale)
    for key in keys.split():
        slider.apply(InputEvent("key", 0, names=(key,)))
        if len(key) == 1:
            slider.apply(InputEvent("text", 0, text=key))
    return slider.value


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ("", None),
        ("right left up", None),
        ("7 3", 73),
        ("٧ ٣", 73),
        ("0", 0),
        ("1 5 0", None),
        ("1 0 0 0", None),
        ("1 5 0 backspace", 15),
        ("9 9 right right", 100),
        ("5 0 left 2", 2),
        ("x 4", 4),
        ("- 4", None),
        ("2 . 5", None),
        ("2 , 5", None),
        ("٢ ٫ ٥", None),
        ("1 , 0 0 0", None),
        ("2 .", 2),
        ("2 . 5 backspace backspace", 2),
        ("2 . 5 return 3", 3),
        ("0 0 0 0 0 0 0 5", None),
        (". .", None),
        ("1 5 0 return 2 0", 20),
    ],
)
def test_a_slider_has_a_value_only_once_a_number_on_its_scale_is_typed(keys, value):
    assert typed(keys) == value


def test_a_slider_takes_a_negative_number_if_its_scale_has_one():
    assert typed("- 4 0", low=-100) == -40
    assert typed("-", low=-100) is None
    assert typed("- 2 . 5", low=-100) is None


def test_a_french_keyboards_minus_sign_is_not_taken_for_the_6_on_its_key():
    slider, _ = new_slider(low=-100)
    slider.apply(InputEvent("key", 0, names=("-", "6")))
    slider.apply(InputEvent("text", 0, text="-"))
    slider.apply(InputEvent("key", 0, names=('"', "3")))
    assert slider.value == -3


def test_a_short_slider_takes_a_decimal_point_or_comma():
    assert typed("7 . 3", high=10, decimals=1) == 7.3
    assert typed("7 , 3 right", high=10, decimals=1) == 7.4
    assert typed("7 . 2 5", high=10, decimals=1) is None
    assert typed(". 2 9", high=1, decimals=2) == 0.29
    assert typed("- 9 9 9 . 9 9", low=-1000, high=-999, decimals=2) == -999.99


def test_a_click_on_each_values_handle_gives_that_value_and_a_drag_stops_at_the_ends():
    slider, scene = new_slider(-5, 5, decimals=1, mouse=True)
    for tenths in range(-50, 51):
        value = tenths / 10
        slider.apply(InputEvent("click", 0, *scene.slider.handle_at(value).centre, aimed=True))
        assert slider.value == value
    slider.apply(InputEvent("drag", 0, -500, 0))
    assert slider.value == -5
    slider.apply(InputEvent("click", 0, 5, 5, aimed=True))
    slider.apply(InputEvent("drag", 0, 700, 5))
    assert slider.value == -5


@pytest.mark.parametrize(("text", "ends"), [("-1,500", (-5000, 0)), ("+1.500", (0, 5000)), ("-1,500", (-5000, 5000))])
def test_a_signed_number_that_may_be_in_thousands_is_not_stored_as_a_fraction(text, ends):
    assert accepted(Question(text="How much?", range=ends), text) == ""


def test_an_earlier_answer_is_in_the_field_and_can_be_edited():
    settings = default_settings()
    question = Question(text="Age?", range=(18, 99))
    asked = QuestionScreen("age", question, entry_rule(question, settings.text), earlier="25")
    layout = Mock(wraps=Layout((1366, 768), 1, settings), settings=settings)
    window = Mock()
    window.wait.side_effect = [
        InputEvent("key", 0, names=("backspace",)),
        InputEvent("text", 0, text="6"),
        InputEvent("key", 0, names=("return",)),
    ]
    assert PageResponder(window, layout, Mock()).enter(asked) == "26"
    assert layout.entry.call_args_list[0] == call(asked, "25", acceptable=True)


# These stand in for macOS and Windows, so they show which calls are made and not what those systems then do.


def test_on_a_macs_second_screen_the_pointer_goes_to_global_coordinates_and_is_freed(monkeypatch):
    mac = Mock()
    mac.quartz.CGDisplayBounds.return_value.size.height = 900
    # A screen 1080 points high stands to the right of the main one, with their top edges level.
    mac.handle._nswindow.frame.return_value.origin = SimpleNamespace(x=1440, y=-180)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyglet.libs.darwin.cocoapy", mac)
        patch.setattr(sys, "platform", "darwin")
        system_quirks.move_pointer(mac.handle, 960, 80)
        system_quirks.claim_keyboard(mac.handle)
    moved_then_freed = [
        call.handle.set_mouse_position(2400, 1000, absolute=True),
        call.quartz.CGAssociateMouseAndMouseCursorPosition(True),
    ]
    mac.assert_has_calls(moved_then_freed)
    assert mac.handle._is_keyboard_exclusive is True


def test_on_windows_the_input_method_is_turned_off(monkeypatch):
    windll = Mock()
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "windll", windll, raising=False)
        patch.setattr(sys, "platform", "win32")
        system_quirks.claim_keyboard(Mock(_hwnd=11, _view_hwnd=12))
    calls = windll.imm32.ImmAssociateContext.call_args_list
    assert [(window.value, context) for (window, context), _ in calls] == [(11, None), (12, None)]


@pytest.mark.parametrize(("locked", "asks"), [(False, True), (True, False)])
def test_command_q_asks_whether_to_stop_unless_the_study_is_locked(locked, asks):
    key = SimpleNamespace(LSHIFT=1000, ROPTION=1010, MOD_SHIFT=1, MOD_CTRL=2, MOD_COMMAND=64, symbol_string=chr)
    handle = Mock(width=1366)
    queue = InputQueue(SimpleNamespace(window=SimpleNamespace(key=key)), handle, (1366, 768))
    queue.locked = locked
    handle.push_handlers.call_args.kwargs["on_key_press"](ord("q"), key.MOD_COMMAND)
    event = queue.pop()
    assert bool(event and event.is_escape) == asks
