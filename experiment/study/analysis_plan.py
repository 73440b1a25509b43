"""The analysis plan: what a study said about its analysis when its first real participant agreed to take part."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from ..design.schema import Design
from ..trials.exclusion import ExclusionRule
from ..validation import FORMAT, Strict

PlanSource = Literal["study", "records", "simulation"]
_UNDATED = datetime.max.replace(tzinfo=UTC)


class AnalysisPlan(Strict):
    """Everything that decides a planned number. It names no participant.

    Attributes
    ----------
    source : ``study`` if the plan was stored as the study began. Formats 1 and 2 stored none, so theirs is put
        together from ``records``. That of a ``simulation`` is what the people were simulated with.
    fixed : when the first participant began. A draft has no time, and nor has the plan in an export.
    designs : the whole designs, since their item types, factors and pairs decide what a test counts
    conditions : each condition, as the names of its design and its group. They are known only for a ``study``.
    exclusion : the exclusion rule, without IDs
    target_n : how many participants were to finish, in all conditions together
    """

    format: int = FORMAT
    source: PlanSource = "study"
    fixed: AwareDatetime | None = None
    designs: tuple[Design, ...] = Field(min_length=1)
    conditions: tuple[tuple[str, str], ...] = ()
    exclusion: ExclusionRule = ExclusionRule()
    target_n: int | None = None

    def fixed_at(self, time: str) -> "AnalysisPlan":
        """Date a draft. The `time` is in ISO 8601, with its time zone."""
        return self.model_copy(update={"fixed": datetime.fromisoformat(time).astimezone(UTC)})

    def design_named(self, name: str) -> Design | None:
        """Find one of the plan's designs, in any letter case."""
        return next((design for design in self.designs if design.name.casefold() == name.casefold()), None)

    def covers(self, design: Design, group: str) -> bool:
        """Say whether someone who was run in this design and group was in one of the plan's conditions."""
        planned = self.design_named(design.name)
        if planned is None or not (planned == design or planned.same_experiment(design)):
            return False
        groups = [name.casefold() for design_name, name in self.conditions if design_name == planned.name]
        return not self.conditions or group.casefold() in groups


def deciding_plans(plans: Iterable[AnalysisPlan]) -> list[AnalysisPlan]:
    """Pick those of a study's plans that have a say, the earliest first. Of two with one time, the first given wins.

    A plan that was stored as the study began stands alone. A record of format 1 or 2 knows only its own design, so
    each other design is taken from the earliest plan that has it.
    """
    deciding = []
    known_designs: set[str] = set()
    for plan in sorted(plans, key=lambda plan: plan.fixed or _UNDATED):
        names = {design.name.casefold() for design in plan.designs}
        if not names <= known_designs:
            deciding.append(plan)
            known_designs |= names
        if plan.source == "study":
            break
    return deciding


def combined_plan(plans: Iterable[AnalysisPlan]) -> AnalysisPlan | None:
    """Make the one plan that holds for a study, from all those that its files and records have."""
    deciding = deciding_plans(plans)
    if not deciding:
        return None
    designs: dict[str, Design] = {}
    for plan in deciding:
        for design in plan.designs:
            designs.setdefault(design.name.casefold(), design)
    return deciding[0].model_copy(update={"designs": tuple(designs.values())})
