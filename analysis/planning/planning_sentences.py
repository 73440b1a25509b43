"""What the reports of the planning commands say about their simulations."""

from collections.abc import Mapping
from typing import Any

from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...models.core.model_titles import all_in_prose
from ..fitting.fit_setup import estimator_for
from ..report.apa import listed, people, share


def simulation_cautions(settings: Mapping[str, Any]) -> list[str]:
    """Warn that the results are simulated, and say from which pilot if there is one."""
    pilot = settings["pilot"]
    if not pilot:
        return ["Everything here is simulated. It holds only as far as real people behave like the models."]
    doubt = "were themselves simulated" if pilot["simulated"] else "may not be like yours"
    return [
        f"Everything here is simulated, from a fit to {people(pilot['participants'])} in {listed(pilot['designs'])}, "
        f"who {doubt}. An effect that was overestimated there is overestimated here."
    ]


def how_people_differ(settings: Mapping[str, Any]) -> str:
    """Say how the simulated people differ from each other."""
    sentences = []
    if settings["populations"]:
        sentences.append("Each person is drawn from the fitted population, with their own parameters and lapse rate.")
    if settings["correlation"]:
        sentences.append(
            "Each simulated person leans towards one side of each item and comparison (ibre’s extension), aiming at a "
            f"correlation of {share(settings['correlation'])} between their repeated responses."
        )
    if not sentences:
        return "Simulated people have no personal lean, so their responses are more independent than real people’s."
    return " ".join(sentences)


def how_each_models_people_differ(settings: Mapping[str, Any]) -> str:
    """Say how simulated people differ, where some of the models may have populations and others not."""
    text = how_people_differ(settings)
    populations = settings["populations"]
    if len(populations) in (0, len(settings["models"])):
        return text
    text += f" Here only the people of {listed(all_in_prose(populations))} come from a population"
    if 0 < len(settings["leaning"]) < len(settings["models"]):
        text += f", and only those of {listed(all_in_prose(settings['leaning']))} have a lean"
    return f"{text}."


def whose_parameters(settings: Mapping[str, Any]) -> str:
    """Say whose parameters each model has, in a simulation that also varies them from study to study."""
    varied = "Each simulated study draws its true values around these, or from any that were given."
    return " ".join([*settings[WHOSE_PARAMETERS], varied])


def likelihood_tested(settings: Mapping[str, Any]) -> str:
    """Say which likelihood a recovery study tested."""
    return estimator_for(settings["likelihood"]).describe_recovery()
