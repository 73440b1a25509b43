"""Time each model on one core beside plain Python. Then time whole fits, and simulations of many participants.

uv run python benchmarks/speed.py --out speed.csv
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.analysis import fit
from ibre.analysis.fitting.likelihood import Target
from ibre.analysis.fitting.pooled_fits import fit_targets
from ibre.analysis.fitting.search import QUICK, THOROUGH
from ibre.experiment import KALISH, Dataset, Design, Sample, load_design
from ibre.models import Learner, Model, get_model, simulate
from ibre.models.core.registry import RIVALS
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import loops  # noqa: E402

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
WITH_A_LOOP = ("corner", "novelty", "exit", "adit", "rescorla-wagner", "novelty:thermometer", "exit:thermometer")
OWN_MODELS = [str(EXAMPLES / name) for name in ("novel_exit.py", "fading.py", "my_model.py")]
MODELS = (*WITH_A_LOOP, *(rival.name for rival in RIVALS), *OWN_MODELS)
FITTED_ALONE = (
    ("corner", KALISH[1]),
    ("novelty", "kruschke1996-exp1"),
    ("exit", "kruschke1996-exp1"),
    ("exit", "chen2023-ibre"),
)
PEOPLE = 96
FEW_PEOPLE = 8
SETS = 32
PEOPLE_FITTED_ALONE = 20
SPELLS = 3
SPELL_S = 0.1


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Time some work by the clock, and give the fastest of the repeats."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def processor_seconds(work: Callable[[], object]) -> float:
    """Give the CPU time of one call, which other programs hardly affect. It is the least mean of a few spells."""
    work()  # compiles the model
    means = []
    for _ in range(SPELLS):
        began = time.process_time()
        calls = 0
        while (spent := time.process_time() - began) < SPELL_S:
            work()
            calls += 1
        means.append(spent / calls)
    return min(means)


def scoring_speed(model: Model, sample: Sample, sets: int) -> float:
    """Give the trials a second at which a model scores each person under some sets near its defaults."""
    values = model.vector() * np.random.default_rng(0).uniform(0.9, 1, (sets, len(model.parameters)))
    scoring = partial(model.replay(sample).log_likelihood, values, sample.slots >= 0)
    return sets * sample.slots.size / processor_seconds(scoring)


def loop_speed(name: str, design: Design, trials: pd.DataFrame) -> float:
    """Give the trials a second of a model's hand-written NumPy loop."""
    people = [own for _, own in trials.groupby("participant")][:FEW_PEOPLE]
    sessions = [loops.for_person(name, design, own, get_model(name).settle()) for own in people]
    return sum(map(len, people)) / processor_seconds(lambda: [session() for session in sessions])


def kernel_speeds() -> pd.DataFrame:
    """Time each model on Kalish's Experiment 2. All start from prepared arrays, and work out every trial.

    ``trials_per_second`` is for many parameter sets a person, as in a fit, and ``one_set_trials_per_second`` for
    one, as in a simulation. ``speedup`` compares the first with a hand-written loop, and ``speedup_over_plain`` with
    the model's own steps when they are not compiled.
    """
    design = load_design(KALISH[1])
    trials = simulate(design, "corner", PEOPLE)
    (sample,) = Dataset.from_table(trials).samples
    rows = []
    for name in MODELS:
        model = get_model(name)
        many_sets = scoring_speed(model, sample.take(slice(FEW_PEOPLE)), SETS)
        predicting = partial(model.bind(sample, sample.slots >= 0), model.vector())
        loop = loop_speed(name, design, trials) if name in WITH_A_LOOP else np.nan
        plain = scoring_speed(model.plain(), sample.take(slice(1)), sets=1) if isinstance(model, Learner) else np.nan
        rows.append(
            {
                "model": model.label,
                "speedup": many_sets / loop,
                "trials_per_second": many_sets,
                "one_set_trials_per_second": len(trials) / processor_seconds(predicting),
                "loop_trials_per_second": loop,
                "speedup_over_plain": many_sets / plain,
            }
        )
    return pd.DataFrame(rows).round().convert_dtypes()


def personal_fits() -> pd.DataFrame:
    """Fit simulated people one by one, with the quick search and with the full one, and give the means."""
    rows = []
    for name, design in FITTED_ALONE:
        model = get_model(name)
        model = model.changed(starts=(model.settle(),))  # in place of the group's fit
        (sample,) = Dataset.from_table(simulate(design, model, PEOPLE_FITTED_ALONE, population="defaults")).samples
        people = [Target(sample.take(slice(person, person + 1))) for person in range(len(sample))]
        fit_targets([model], people[:1], "all-trials", 0, QUICK)  # compiles the model
        milliseconds = []
        g2 = []
        for effort in (QUICK, THOROUGH):
            began = time.perf_counter()
            fits = [fit_targets([model], [person], "all-trials", 0, effort)[0] for person in people]
            milliseconds.append(1000 * (time.perf_counter() - began) / len(people))
            g2.append(np.mean([fitted.g2 for fitted in fits]))
        rows.append((name, design, *milliseconds, g2[0] - g2[1]))
    return pd.DataFrame(rows, columns=["model", "design", "quick_ms", "thorough_ms", "quick_g2_above"]).round(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    with threadpool_limits(1):
        table = kernel_speeds()
    table.to_csv(out, index=False)
    print(table.to_string(index=False))
    with threadpool_limits(1):
        print(personal_fits().to_string(index=False))
    for people in (15, 150):
        work = partial(fit, Dataset.from_table(simulate(KALISH, "corner", people)), likelihood="table")
        print(f"The four nested Corner fits to the tables of {3 * people} participants: {seconds(work):.1f} s")
    for people in (1000, 10_000):
        work = partial(simulate, KALISH[1], "corner", people)
        print(f"Simulating {people} participants: {seconds(work, repeats=3):.2f} s")


if __name__ == "__main__":
    main()
