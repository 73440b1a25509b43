"""Designs and studies that use all that the task can do."""

from conftest import make_study
from ibre.experiment import load_design
from ibre.experiment.task.session import Scripted
from PIL import Image

CAT = "#C81E8C"


def shortened(name, **phases):
    """A built-in design, with some keys of its phases changed: ``first``, ``last``, or `every` one."""
    design = load_design(name)
    old = [phase.model_dump() | phases.get("every", {}) for phase in design.phases]
    old[0] |= phases.get("first", {})
    old[-1] |= phases.get("last", {})
    return design.changed(phases=old, comparisons=[])


def picture_study(folder, blocks=2, **keys):
    """Dome and Wills's arrangement: shapes and a file are watched, and then tested, once with no cue."""
    tested = [{"cues": cues} for cues in ("PC+PR", "I+PC", "")]
    design = shortened("ibre-basic", first={"watch": True, "blocks": blocks}, last={"items": tested, "blocks": 1})
    names = {"cue_names": ["shape:star", "shape:circle", "pictures/cat.png"], "outcome_names": ["shape:sun", "Zeta"]}
    names["shuffle_outcomes"] = True
    make_study(folder, [design.changed(name="watched")], words=names, **keys)
    (folder / "pictures").mkdir()
    Image.new("RGB", (40, 30), CAT).save(folder / "pictures" / "cat.png")
    return folder


class Recording(Scripted):
    """Keeps all that it is shown. Pages get the buttons in `presses` first, and then the expected ones."""

    def __init__(self, boxes, presses=()):
        super().__init__(boxes)
        self.seen, self.presses = [], list(presses)

    def of(self, kind):
        return [shown for seen_kind, shown in self.seen if seen_kind == kind]

    def read(self, page):
        self.seen.append(("page", page))
        return self.presses.pop(0) if self.presses else super().read(page)

    def enter(self, asked):
        self.seen.append(("entry", asked))
        return super().enter(asked)

    def ready(self, screen):
        self.seen.append(("ready", screen))

    def choose(self, trial):
        self.seen.append(("trial", trial))
        return super().choose(trial)

    def watch(self, trial):
        self.seen.append(("watched", trial))
        return super().watch(trial)

    def rate(self, scale):
        self.seen.append(("rating", scale))
        return super().rate(scale)

    def tell(self, reply, ms, can_leave, shown):
        self.seen.append(("reply", (reply, ms, can_leave)))
