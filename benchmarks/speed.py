"""Each kernel on one core beside a plain per-trial NumPy loop; then whole fits, and growth with participants.

uv run python benchmarks/speed.py --out speed.csv
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from ibre.analysis import fit
from ibre.experiment import KALISH, Dataset, load_design
from ibre.models import get_model, simulate
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import loops  # noqa: E402

MODELS = ("corner", "novelty", "exit", "adit", "rescorla-wagner", "novelty:thermometer", "exit:thermometer")
PEOPLE, LOOPED_PEOPLE = 96, 8


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The fastest of the repeats."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def kernel_speeds() -> pd.DataFrame:
    """Both sides start from prepared arrays, and give every trial's probabilities, on Kalish's Experiment 2."""
    design, rows = load_design(KALISH[1]), []
    trials = simulate(design, "corner", PEOPLE)
    (sample,) = Dataset.from_table(trials).samples
    people = [own for _, own in trials.groupby("participant")][:LOOPED_PEOPLE]
    for model in map(get_model, MODELS):
        kernel = partial(model.bind(sample, sample.slots >= 0), model.vector())
        plain = [loops.for_person(model.label, design, own, model.settle()) for own in people]
        fast = len(trials) / seconds(kernel, 20)
        slow = LOOPED_PEOPLE * design.length / seconds(lambda plain=plain: [each() for each in plain], 5)
        rows.append((model.label, round(fast / slow), round(fast), round(slow)))
    return pd.DataFrame(rows, columns=["model", "speedup", "trials_per_second", "loop_trials_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    with threadpool_limits(1):
        table = kernel_speeds()
    table.to_csv(out, index=False)
    print(table.to_string(index=False))
    for people in (15, 150):
        data = Dataset.from_table(simulate(KALISH, "corner", people))
        print(f"The four nested Corner fits to {3 * people} participants: {seconds(partial(fit, data)):.1f} s")
    for people in (1000, 10_000):
        print(f"Simulating {people} participants: {seconds(partial(simulate, KALISH[1], 'corner', people), 3):.2f} s")


if __name__ == "__main__":
    main()
