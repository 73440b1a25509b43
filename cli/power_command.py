"""The command that finds a sample size. If it is interrupted, the same command goes on from where it stopped."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import options
from .planning_commands import Correlation, SimulatedModel
from .printing import show_report, working


def power(
    out: options.Out,
    design: options.Designs = None,
    model: SimulatedModel = None,
    participants: Annotated[
        list[int] | None, Option(help="Sizes to try, for each design. By default 10 to 100.")
    ] = None,
    param: options.Params = None,
    population: options.Population = None,
    correlation: Correlation = None,
    rating_noise: Annotated[
        float | None,
        Option(help="Noise in simulated ratings. By default 0.6: an SD of up to a fifth of the scale."),
    ] = None,
    studies: Annotated[
        int | None,
        Option(help="Simulated studies for each size. By default 1,000, or 500 for each of several populations."),
    ] = None,
    target: Annotated[float, options.proportion_option("target", "The power to find a sample size for.")] = 0.8,
    study: Annotated[Path | None, Option(help="Take the designs and the exclusion rule from this study.")] = None,
    min_accuracy: options.MinAccuracy = None,
    min_overall_accuracy: options.MinOverallAccuracy = None,
    accuracy_on: options.AccuracyOn = None,
    last_blocks: options.LastBlocks = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find how many participants each test needs. On words, under each of the built-in populations."""
    from ..analysis import power, write_report
    from ..analysis.planning.power import SIZES
    from ..experiment import KALISH, load_designs
    from ..experiment.study.settings.study_file import read_settings
    from ..experiment.trials.response_kinds import RATING_NOISE

    designs = design or KALISH
    rule = None
    if study:
        settings = read_settings(study)
        designs = design or load_designs(settings.designs, study)
        rule = settings.exclusion
    with working(out, workers, scheduler) as runner:
        result = power(
            designs,
            model,
            participants or SIZES,
            parameters=options.parameters(param),
            population=population,
            correlation=correlation,
            rating_noise=RATING_NOISE if rating_noise is None else rating_noise,
            studies=studies,
            target=target,
            rule=rule,
            seed=seed,
            runner=runner,
            min_accuracy=min_accuracy,
            min_overall_accuracy=min_overall_accuracy,
            accuracy_on=accuracy_on,
            last_blocks=last_blocks,
        )
    show_report(write_report(out, result), out)


COMMANDS = (power,)
