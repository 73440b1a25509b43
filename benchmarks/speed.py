"""Each model on one core beside a plain per-trial NumPy loop; then whole fits, and growth with participants.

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
from ibre.experiment import KALISH, Dataset, load_design
from ibre.models import get_model, simulate
from ibre.models.core.registry import RIVALS
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import loops  # noqa: E402

EXAMPLE = str(Path(__file__).parents[1] / "docs" / "examples" / "novel_exit.py")
LOOPED = ("corner", "novelty", "exit", "adit", "rescorla-wagner", "novelty:thermometer", "exit:thermometer")
MODELS = (*LOOPED, *(each.name for each in RIVALS), EXAMPLE)
ALONE = (
    ("corner", KALISH[1]),
    ("novelty", "kruschke1996-exp1"),
    ("exit", "kruschke1996-exp1"),
    ("exit", "chen2023-ibre"),
)
PEOPLE, FEW_PEOPLE, SETS = 96, 8, 32


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The fastest of the repeats."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def processor_seconds(work: Callable[[], object]) -> float:
    """For one call, which other programs hardly affect: the least mean of three spells, after a call to compile."""
    means, _ = [], work()
    for _ in range(3):
        began, calls = time.process_time(), 0
        while (spent := time.process_time() - began) < 0.1:
            work()
            calls += 1
        means.append(spent / calls)
    return min(means)


def kernel_speeds() -> pd.DataFrame:
    """On Kalish's Experiment 2. All start from prepared arrays, and work out every trial's probabilities.

    ``trials_per_second`` is for many parameter sets a person, as in a fit, and ``one_set_trials_per_second`` for
    one, as in a simulation.
    """
    design, rows = load_design(KALISH[1]), []
    trials = simulate(design, "corner", PEOPLE)
    (sample,) = Dataset.from_table(trials).samples
    few, people = sample.take(slice(FEW_PEOPLE)), [own for _, own in trials.groupby("participant")][:FEW_PEOPLE]
    for name, model in zip(MODELS, map(get_model, MODELS), strict=True):
        sets = model.vector() * np.random.default_rng(0).uniform(0.9, 1, (SETS, len(model.parameters)))
        scoring = partial(model.replay(few).log_likelihood, sets, few.slots >= 0)
        many = SETS * few.slots.size / processor_seconds(scoring)
        one = len(trials) / processor_seconds(partial(model.bind(sample, sample.slots >= 0), model.vector()))
        slow = np.nan
        if name in LOOPED:
            plain = [loops.for_person(name, design, own, model.settle()) for own in people]
            slow = few.slots.size / processor_seconds(lambda plain=plain: [each() for each in plain])
        rows.append((model.label, many / slow, many, one, slow))
    columns = ["model", "speedup", "trials_per_second", "one_set_trials_per_second", "loop_trials_per_second"]
    return pd.DataFrame(rows, columns=columns).round().convert_dtypes()


def personal_fits() -> pd.DataFrame:
    """Means over simulated people who are each fitted alone: with the quick search, and with the full one."""
    rows = []
    for name, design in ALONE:
        model = get_model(name)
        model = model.changed(starts=(model.settle(),))  # in place of the group's fit
        (sample,) = Dataset.from_table(simulate(design, model, 20)).samples
        people, times, g2 = [Target(sample.take(slice(n, n + 1))) for n in range(len(sample))], [], []
        fit_targets([model], people[:1], "all-trials", 0, QUICK)  # compiles it
        for effort in (QUICK, THOROUGH):
            began = time.perf_counter()
            g2.append(np.mean([fit_targets([model], [each], "all-trials", 0, effort)[0].g2 for each in people]))
            times.append(1000 * (time.perf_counter() - began) / len(people))
        rows.append((name, design, *times, g2[0] - g2[1]))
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
        print(f"Simulating {people} participants: {seconds(partial(simulate, KALISH[1], 'corner', people), 3):.2f} s")


if __name__ == "__main__":
    main()
