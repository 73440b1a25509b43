"""Follows a tutorial as its reader would. The tests and docs/tools/rewrite_tutorials.py both use this.

A tutorial's steps are its fenced blocks:

- ``sh`` holds one command, and ``python`` a program. The ``text`` block after either is what it prints.
- ``toml`` comes after "Save this as `FILE`:" or "Add this to the end of `FILE`:".

To show only a part of what is printed, put ``<!-- only what matches: PATTERN -->`` above the ``text`` block.
"""

import io
import re
import shlex
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

from conftest import ROOT, edit_study
from desktop import BOX, patches, until
from ibre.cli import main

TUTORIALS = {name: ROOT / "docs" / f"tutorial-{name}.md" for name in ("run", "analyse", "predict")}
PICTURES = {
    "run": {"tutorial-trial.png": "screens/*/*-training-feedback-when-wrong.png"},
    "analyse": {
        "tutorial-conflict-items.svg": "results/figures/conflict_items.svg",
        "tutorial-learning.svg": "results/figures/learning.svg",
    },
    "predict": {
        "tutorial-predicted-effects.svg": "predicted/figures/predicted_effects.svg",
        "tutorial-predicted-choices.svg": "predicted/figures/*_choices.svg",
        "tutorial-power.svg": "power/figures/power.svg",
    },
}
"""For each tutorial, its pictures in docs/images, and the files of which they are copies."""
LINE_WIDTH = 84
STEP = re.compile(
    r"(?P<verb>Save this as|Add this to the end of) `(?P<file>[^`]+)`:\n\n```toml\n(?P<content>.*?)```"
    r"|```(?P<language>sh|python)\n(?P<code>.*?)```\n\n"
    r"(?:<!-- only what matches: (?P<pattern>[^\n]*) -->\n)?```text\n(?P<shown>.*?)```",
    re.DOTALL,
)
RANDOM_TAG = re.compile(r"(?<=_)[0-9a-f]{8}\b")


class Output(NamedTuple):
    """What one step printed, beside what the page shows for it and where."""

    code: str
    made: str
    shown: str
    span: tuple[int, int]


def follow(page, desktop=None):
    """Take a page's steps in the working folder, and yield each output. `desktop` is needed for `ibre run`."""
    for step in STEP.finditer(page.read_text("utf-8")):
        if step["file"]:
            mode = "w" if step["verb"] == "Save this as" else "a"
            with Path(step["file"]).open(mode, encoding="utf-8") as file:
                file.write(step["content"] + "\n")
        else:
            printed = _run(step["language"], step["code"], desktop)
            yield Output(step["code"], _as_shown(printed, step["pattern"]), step["shown"], step.span("shown"))


def _run(language, code, desktop):
    if code.startswith("ibre run"):
        return _take_part(desktop, shlex.split(code)[1:])
    with redirect_stdout(io.StringIO()) as printed:
        if language == "python":
            exec(code, {})
        else:
            try:
                main(shlex.split(code)[1:])
            except SystemExit as ended:
                assert not ended.code, ended.code
    return printed.getvalue()


def _take_part(desktop, arguments):
    """Run the task with no waits between its screens. A person always takes the first box."""
    edit_study(Path(arguments[1]), feedback_ms=0, gap_ms=0, acknowledge_ms=0, double_click_ms=0)
    process = desktop.start(*arguments)

    def answer_unless_ended():
        if "--autopilot" not in arguments and (seen := desktop.look(lambda screen: patches(screen, BOX, least=60))):
            boxes, _ = seen
            with desktop.changing_screen():
                desktop.click(boxes[0])
        return process.poll() is not None

    until(answer_unless_ended, seconds=600)
    printed, code = desktop.finish(process)
    assert code == 0, printed
    return printed


def _as_shown(printed, pattern):
    """Keep what the page shows, give the files' random tags one value, and wrap long lines."""
    printed = RANDOM_TAG.sub("2cdc1e74", printed)
    if pattern:
        printed = "\n".join(re.findall(pattern, printed, re.MULTILINE))
    lines = printed.strip("\n").splitlines()
    wrapped = [textwrap.fill(line, LINE_WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines]
    return "\n".join(wrapped) + "\n"
