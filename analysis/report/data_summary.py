"""What any report says about its data: the titles of the designs, a subtitle, and cautions."""

from collections.abc import Iterable

from ...experiment import Dataset, Design
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...experiment.wording import count_of
from ...models.core.model_titles import all_in_prose
from ..published.printed_results import Published
from ..sources import Data
from .apa import listed

SIMULATED_KINDS = {"simulated", "autopilot"}
"""The kinds of run in which a model answered."""


def titles(designs: Iterable[Design]) -> dict[str, str]:
    """Choose what to call each design in prose: its title, or its name if the title is missing or shared."""
    designs = list(designs)
    given = [design.title for design in designs]
    chosen = {}
    for design in designs:
        has_own_title = design.title and given.count(design.title) == 1
        chosen[design.name] = design.title if has_own_title else design.name
    return chosen


def data_subtitle(data: Data, analysed: int | None = None) -> str:
    """Say in one line what the data are. Give the number of participants `analysed` if some may be left out."""
    if isinstance(data, Published):
        return f"Published counts from {data.citation}"
    everyone = len(data.participants)
    if analysed is None:
        analysed = everyone
    is_simulated = bool(data.kinds) and data.kinds <= SIMULATED_KINDS
    who = count_of(analysed, "simulated participant" if is_simulated else "participant")
    if analysed < everyone:
        who += f" analysed, of {everyone:,}"
    return f"{who}, in {listed(design.name for design in data.designs)}"


def data_cautions(data: Data) -> list[str]:
    """List what a reader should know about the data before trusting any result."""
    if not isinstance(data, Dataset):
        return []
    cautions = []
    if data.kinds & SIMULATED_KINDS:
        which = "These data are" if data.kinds <= SIMULATED_KINDS else "Some of these data are"
        models = sorted({str(record.about["model"]) for record in data.records if "model" in record.about})
        source = f" from {listed(all_in_prose(models))}" if models else ""
        cautions.append(f"{which} simulated{source}. They are not evidence about people.")
        whose = [str(record.about[WHOSE_PARAMETERS]) for record in data.records if WHOSE_PARAMETERS in record.about]
        cautions += [f"How these data were simulated: {sentence}" for sentence in dict.fromkeys(whose)]
    if "pilot" in data.kinds:
        cautions.append("Pilot runs are included. Their bars may not have been at true size.")
    return [*cautions, *data.notes]
