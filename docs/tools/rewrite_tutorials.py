"""Runs the tutorials, and writes what they print and draw into their pages and docs/images.

    uv run python docs/tools/rewrite_tutorials.py [run] [analyse] [predict]

With no names it takes all three. `run` needs Xvfb and xdotool. Afterwards, read the difference: the sentences that
explain an output are not rewritten.
"""

import shutil
import sys
import tempfile
from contextlib import chdir, nullcontext
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(DOCS.parent / "tests"))

from desktop import Desktop  # noqa: E402
from tutorial_steps import PICTURES, TUTORIALS, follow  # noqa: E402


def rewrite(name):
    page = TUTORIALS[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with Desktop(Path(folder, "home")) if name == "run" else nullcontext() as desktop:
            outputs = list(follow(page, desktop))
        for picture, pattern in PICTURES[name].items():
            (made,) = Path().glob(pattern)
            shutil.copyfile(made, DOCS / "images" / picture)
    text = page.read_text("utf-8")
    for output in reversed(outputs):  # from the end, so that the earlier places stay where they are
        start, end = output.span
        text = text[:start] + output.made + text[end:]
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or TUTORIALS:
        rewrite(name)
