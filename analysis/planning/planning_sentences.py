"""What the reports of `power`, `recover` and `discriminate` all say about their simulated people."""

from collections.abc import Mapping
from typing import Any

from ..fitting.fit_setup import estimator_for
from ..report.apa import listed, people, share

Settings = Mapping[str, Any]


def cautions(settings: Settings) -> list[str]:
    pilot = settings["pilot"]
    if not pilot:
        return ["Everything here is simulated. It holds only as far as real people behave like the models."]
    kind = "were themselves simulated" if pilot["simulated"] else "may not be like yours"
    return [
        f"Everything here is simulated, from a fit to {people(pilot['participants'])} in {listed(pilot['designs'])}, "
        f"who {kind}. An effect that was overestimated there is overestimated here."
    ]


def who(settings: Settings) -> str:
    """How the simulated people differ from each other."""
    drawn = "Each person is drawn from the fitted population, with their own parameters and lapse rate. "
    if not settings["correlation"]:
        plain = "Simulated people have no personal lean, so their responses are more independent than real people’s."
        return drawn.strip() if settings["pilot"] else plain
    return (
        f"{drawn * bool(settings['pilot'])}Each simulated person leans towards one side of each item and comparison "
        f"(ibre’s extension), aiming at a correlation of {share(settings['correlation'])} between their repeated "
        "responses."
    )


def fitted_by(settings: Settings) -> str:
    """Which likelihood a recovery study tested."""
    return estimator_for(settings["likelihood"]).describe_recovery()
